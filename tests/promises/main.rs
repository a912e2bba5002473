//! What the library promises its users, one module for each kind of promise.

#[macro_use]
mod support;

mod classes;
mod compiling;
mod derivatives;
mod descent;
mod edge_gradients;
mod edge_values;
mod element_types;
mod errors;
mod fine_tuning;
mod fitting;
mod gradients;
#[cfg(target_os = "linux")]
mod growth;
#[cfg(target_os = "linux")]
mod limits;
mod loops;
mod names;
mod networks;
mod printing;
mod purity;
mod science;
mod settings;
mod tensors;
mod threads;
mod trees;
