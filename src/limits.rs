//! The largest tensors and files that the library accepts. Past a limit, the answer is an [`Error`](crate::Error).

/// The most axes that a tensor may have.
pub const MAX_RANK: usize = 32;

/// The most elements that a tensor may have, stored or broadcast: about 69 billion.
pub const MAX_ELEMENTS: u64 = 1 << 36;

/// A compiled function keeps the plans of its first so many sets of shapes, and of its latest so many.
/// Any other is made again on demand.
pub const CACHED_PLANS: usize = 64;

/// The most memory that a compiled function's first plans may keep alive, and also its latest ones: 128 MiB.
/// That counts the constants which the function builds, but not those that it captures. The newest plan always stays.
pub const CACHED_BYTES: usize = 128 << 20;

/// The longest header of a file: 16 MiB, which describes over 100,000 tensors.
pub const MAX_HEADER_BYTES: u64 = 16 << 20;

/// The most bytes that a gzipped tensor, or all the compressed members of a `.npz`, may inflate to: 8 GiB.
pub const MAX_INFLATED_BYTES: u64 = 8 << 30;

/// The most bytes that a gzipped table may inflate to: 1 GiB. No header gives this size beforehand.
pub const MAX_INFLATED_TABLE_BYTES: u64 = 1 << 30;

/// The most cells in one row of a table: about a million.
pub const MAX_COLUMNS: usize = 1 << 20;

/// The most labels of one column that a table's `one_hot` spreads out.
pub const MAX_ONE_HOT_LABELS: usize = 4096;

/// The most numbers that a picture may take from one tensor, or from one run's losses: about 67 million.
pub const MAX_PLOTTED: usize = 1 << 26;

/// The most pixels in a grid of images: about 4 million.
pub const MAX_PLOTTED_PIXELS: usize = 1 << 22;

/// The most curves, images or classes in one picture.
pub const MAX_PLOTTED_LABELS: usize = 1024;
