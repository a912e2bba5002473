//! A little tensor library of your own. Each stage is one module, and uses only those before it.

// These two are given.
pub mod key;
pub mod number;

// Stages 1 to 3.
pub mod ext;
pub mod operations;
pub mod tensor;

// Stages 4 to 7.
pub mod descent;
pub mod dual;
pub mod gradient;
pub mod layers;

// Stages 8 to 10.
pub mod flat;
pub mod irises;
pub mod laws;
