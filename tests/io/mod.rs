//! The tests of `little_tensor::io`.

mod arrays;
mod checkpoints;
mod limits;
mod misuse;
mod samples;
mod saving;
mod scratch;
mod tables;
