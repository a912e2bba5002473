//! The largest tensors that the library accepts. Past a limit, the answer is an [`Error`](crate::Error).

/// The most axes that a tensor may have.
pub const MAX_RANK: usize = 32;

/// The most elements that a tensor may have, stored or broadcast: about 69 billion.
pub const MAX_ELEMENTS: u64 = 1 << 36;

/// How many sets of input shapes a compiled function keeps a plan for. Past that, the oldest is made again on demand.
pub const CACHED_PLANS: usize = 64;
