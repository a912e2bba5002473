//! Aligned blocks of memory, and their reuse. A fresh large block costs more in page faults than most kernels.

use std::alloc::{Layout, alloc, alloc_zeroed, dealloc};
use std::cell::{Cell, RefCell, UnsafeCell};
use std::mem::ManuallyDrop;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use crate::error::{Error, ErrorKind, Result};

/// The size of a cache line and of the widest vector. Each block may be read this far past its end.
pub(super) const LINE: usize = 64;
/// Below this, each thread keeps a few blocks of each size for itself.
const POOLED_FROM: usize = 8 << 10;
const SPARES_OF_A_SIZE: usize = 8;
/// So much is kept for reuse, unless a large block is about to be made.
/// More is kept only while work that repeats goes on asking for it.
const POOL_BYTES: usize = 128 << 20;
const POOL_BLOCKS: usize = 1024;
/// A block past `POOL_BYTES` is let go once so many others have been asked for since it was freed.
const PATIENCE: u64 = 4096;
/// The largest scratch block that a thread keeps for itself.
const KEPT_SCRATCH: usize = 1 << 20;
const PAGE_BYTES: usize = 4 << 10;

static POOL: Mutex<Pool> =
    Mutex::new(Pool { blocks: Vec::new(), bytes: 0, most_lent: 0, requests: 0, let_go: [0; _] });
/// The bytes of all large blocks, in use or in the pool.
static HELD: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// Freed blocks that are too small for the pool, by `size_class`.
    static SPARES: RefCell<[Vec<Allocation>; 33]> = const { RefCell::new([const { Vec::new() }; 33]) };
    static SCRATCH: RefCell<Vec<Allocation>> = const { RefCell::new(Vec::new()) };
    static PAGE: Page = const { Page(UnsafeCell::new([0; PAGE_BYTES + LINE])) };
    static IS_PAGE_LENT: Cell<bool> = const { Cell::new(false) };
}

/// Scratch memory for small work, which costs next to nothing to lend.
#[repr(align(64))]
struct Page(UnsafeCell<[u8; PAGE_BYTES + LINE]>);

struct Pool {
    /// Freed blocks, oldest first, each with the number of the last request before it came.
    blocks: Vec<(Allocation, u64)>,
    bytes: usize,
    /// The most bytes that have been in use at once, since a block that was let go was first wanted again.
    most_lent: usize,
    requests: u64,
    /// The sizes of the last blocks that there was no room for.
    let_go: [usize; 16],
}

impl Pool {
    fn take(&mut self, bytes: usize) -> Option<Allocation> {
        self.requests += 1;
        let found = self
            .blocks
            .iter()
            .rposition(|(block, _)| block.bytes == bytes)
            .map(|index| self.blocks.remove(index).0);
        self.bytes -= found.as_ref().map_or(0, |block| block.bytes);
        let fresh = if found.is_some() { 0 } else { bytes };
        // A step that outgrows the pool would pay for fresh pages at each call.
        if self.most_lent > 0 || self.let_go.contains(&fresh.max(1)) {
            self.most_lent = self.most_lent.max(HELD.load(Ordering::Relaxed) - self.bytes + fresh);
        }
        self.trim(fresh);
        found
    }

    /// Lets go of the oldest blocks, so that keeping the others hardly raises the peak once `coming` bytes are made.
    fn trim(&mut self, coming: usize) {
        while let Some(&(Allocation { bytes, .. }, freed_at)) = self.blocks.first() {
            let is_stale = self.requests - freed_at > PATIENCE;
            let is_past_peak = HELD.load(Ordering::Relaxed) + coming > self.most_lent + self.most_lent / 4;
            if self.blocks.len() <= POOL_BLOCKS
                && (self.bytes <= POOL_BYTES.saturating_sub(coming / 2) || !(is_stale || is_past_peak))
            {
                break;
            }
            self.blocks.remove(0);
            self.bytes -= bytes;
            self.let_go.rotate_right(1);
            self.let_go[0] = bytes;
        }
    }
}

/// Initialised memory of unspecified content.
pub(super) struct Allocation {
    allocation: NonNull<u8>,
    bytes: usize,
}

// SAFETY: a block owns its allocation, and the global allocator frees from any thread.
unsafe impl Send for Allocation {}

impl Allocation {
    #[inline]
    pub fn new(bytes: usize) -> Result<Allocation> {
        if bytes > POOLED_FROM {
            return Allocation::large(bytes);
        }
        let (class, bytes) = size_class(bytes);
        match SPARES.try_with(|spares| spares.borrow_mut()[class].pop()) {
            Ok(Some(block)) => Ok(block),
            _ => Allocation::small(bytes),
        }
    }

    fn small(bytes: usize) -> Result<Allocation> {
        // SAFETY: the layout's size is not zero.
        let allocation = NonNull::new(unsafe { alloc(Allocation::layout(bytes)) });
        let block = Allocation { allocation: allocation.ok_or_else(|| out_of_memory(bytes))?, bytes };
        // SAFETY: `layout` leaves room for `bytes + LINE` after `start`.
        unsafe { block.start().write_bytes(0, bytes + LINE) };
        Ok(block)
    }

    fn large(wanted: usize) -> Result<Allocation> {
        if wanted > isize::MAX as usize / 2 {
            return Err(out_of_memory(wanted));
        }
        // Sixteen sizes to each doubling, so that nearly equal requests share blocks.
        let bytes = wanted.next_multiple_of(1 << (wanted.ilog2() - 4));
        if let Some(block) = POOL.lock().unwrap_or_else(PoisonError::into_inner).take(bytes) {
            return Ok(block);
        }
        // SAFETY: the layout's size is not zero.
        let allocation = NonNull::new(unsafe { alloc_zeroed(Allocation::layout(bytes)) });
        let block = Allocation { allocation: allocation.ok_or_else(|| out_of_memory(wanted))?, bytes };
        HELD.fetch_add(bytes, Ordering::Relaxed);
        block.ask_for_huge_pages();
        Ok(block)
    }

    // Aligning by hand keeps the allocator on its fast path, and large blocks on untouched zero pages.
    #[inline]
    fn layout(bytes: usize) -> Layout {
        Layout::from_size_align(bytes + Allocation::most_skew(bytes) + 2 * LINE, 8)
            .expect("the size was checked")
    }

    /// Large blocks all start alike within their pages, where a kernel's streams would compete for the same
    /// places in caches and memory. So each is moved along by an amount that its address picks.
    #[inline]
    fn skew(&self) -> usize {
        let scrambled = (self.allocation.addr().get() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        scrambled as usize & Allocation::most_skew(self.bytes) & !(LINE - 1)
    }

    #[inline]
    fn most_skew(bytes: usize) -> usize {
        if bytes >= 1 << 20 { (32 << 10) - 1 } else { 0 }
    }

    /// The first byte, on a cache line.
    #[inline]
    pub fn start(&self) -> *mut u8 {
        self.allocation.as_ptr().map_addr(|address| address.next_multiple_of(LINE) + self.skew())
    }

    fn ask_for_huge_pages(&self) {
        #[cfg(all(target_os = "linux", not(miri)))]
        if self.bytes >= 4 << 20 {
            const PAGES: usize = 64 << 10;
            let first = self.start().map_addr(|address| address.next_multiple_of(PAGES));
            // SAFETY: the range lies inside the allocation, and this advice never changes its content.
            unsafe { libc::madvise(first.cast(), (self.bytes / PAGES - 1) * PAGES, libc::MADV_HUGEPAGE) };
        }
    }

    /// Frees the block, or keeps it for the next request of its size.
    #[inline]
    pub fn release(self) {
        if self.bytes <= POOLED_FROM {
            let _ = SPARES.try_with(|spares| {
                let kept = &mut spares.borrow_mut()[size_class(self.bytes).0];
                if kept.len() < SPARES_OF_A_SIZE {
                    kept.push(self);
                }
            });
        } else {
            self.recycle();
        }
    }

    fn recycle(self) {
        let mut pool = POOL.lock().unwrap_or_else(PoisonError::into_inner);
        pool.bytes += self.bytes;
        let now = pool.requests;
        // One huge block would push out all the others before it went itself.
        let place = if self.bytes > POOL_BYTES && pool.most_lent == 0 { 0 } else { pool.blocks.len() };
        pool.blocks.insert(place, (self, now));
        pool.trim(0);
    }
}

/// Which spares serve a small request, and their size.
#[inline]
fn size_class(bytes: usize) -> (usize, usize) {
    if bytes <= 1024 {
        (bytes.div_ceil(LINE), bytes.next_multiple_of(LINE))
    } else {
        (16 + bytes.div_ceil(512), bytes.next_multiple_of(512))
    }
}

impl Drop for Allocation {
    #[inline]
    fn drop(&mut self) {
        if self.bytes > POOLED_FROM {
            HELD.fetch_sub(self.bytes, Ordering::Relaxed);
        }
        // SAFETY: the block was allocated with this layout, and is freed only here.
        unsafe { dealloc(self.allocation.as_ptr(), Allocation::layout(self.bytes)) };
    }
}

#[cold]
pub(crate) fn out_of_memory(bytes: usize) -> Error {
    Error::new(
        "allocate",
        format!("there is no room for {bytes} bytes"),
        "check the shapes, or work in batches",
    )
    .of_kind(ErrorKind::Memory)
}

/// Aligned memory that a thread borrows for a while.
pub(super) struct Scratch {
    start: *mut u8,
    /// Without one, it is the thread's own page.
    block: ManuallyDrop<Option<Allocation>>,
}

impl Scratch {
    #[inline(always)]
    pub fn new(bytes: usize) -> Result<Scratch> {
        if bytes <= PAGE_BYTES && !IS_PAGE_LENT.replace(true) {
            return Ok(Scratch {
                start: PAGE.with(|page| page.0.get().cast()),
                block: ManuallyDrop::new(None),
            });
        }
        Scratch::in_block(bytes)
    }

    fn in_block(bytes: usize) -> Result<Scratch> {
        // `try_with`, because a tensor may be computed in a destructor while its thread ends.
        let block = if bytes > KEPT_SCRATCH {
            Allocation::new(bytes)?
        } else {
            match SCRATCH.try_with(|kept| kept.borrow_mut().pop()) {
                Ok(Some(block)) if block.bytes >= bytes => block,
                _ => Allocation::new(bytes.next_power_of_two().min(KEPT_SCRATCH))?,
            }
        };
        Ok(Scratch { start: block.start(), block: ManuallyDrop::new(Some(block)) })
    }

    #[inline(always)]
    pub fn start(&self) -> *mut u8 {
        self.start
    }

    #[inline(never)]
    fn give_back(&mut self) {
        match self.block.take() {
            Some(block) if block.bytes > KEPT_SCRATCH => block.release(),
            block => _ = SCRATCH.try_with(|kept| kept.borrow_mut().extend(block)),
        }
    }
}

impl Drop for Scratch {
    #[inline(always)]
    fn drop(&mut self) {
        if self.block.is_some() { self.give_back() } else { IS_PAGE_LENT.set(false) }
    }
}
