//! What defines the scientist's operations, at sizes that reach every kernel.

mod draws;
mod factorisations;
mod functions;
mod nested;
mod order;
