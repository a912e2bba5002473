//! Randomness as a value: the same key always gives the same number.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

#[derive(Clone, Copy)]
pub struct Key(u64);

impl Key {
    pub fn new(seed: usize) -> Key {
        Key(0).at(seed)
    }

    /// Another key for each `position`. A hash scrambles the two numbers into one.
    pub fn at(self, position: usize) -> Key {
        Key(BuildHasherDefault::<DefaultHasher>::new().hash_one((self.0, position as u64)))
    }

    /// A whole number from 0 to `count - 1`.
    pub fn below(self, count: usize) -> usize {
        (self.0 % count as u64) as usize
    }

    /// A uniform number from -1 to 1. Its variance is 1/3.
    pub fn signed(self) -> f64 {
        2.0 * (self.0 as f64 / u64::MAX as f64) - 1.0
    }
}
