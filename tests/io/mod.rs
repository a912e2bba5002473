//! The tests of `little_tensor::io`.

mod arrays;
mod checkpoints;
mod dates;
mod limits;
mod misuse;
mod options;
mod preparing;
mod samples;
mod saving;
mod scratch;
mod tables;
mod weights;
