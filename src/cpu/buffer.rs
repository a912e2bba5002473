//! A shared run of numbers: one allocation, and one pointer to clone.

use std::ptr::NonNull;
use std::sync::atomic::{AtomicUsize, Ordering, fence};

use super::memory::{Allocation, LINE};
use super::{Element, with_element};
use crate::error::Result;
use crate::ir::{DType, Scalar};

/// Lies in the first cache line of the block that it owns. The numbers follow.
#[repr(C)]
struct Header {
    owners: AtomicUsize,
    len: usize,
    dtype: DType,
    /// Padding would be left uninitialised, and the memory may later be read as numbers.
    filler: [u8; size_of::<usize>() - 1],
    block: Allocation,
}

const _: () = assert!(size_of::<Header>() <= LINE);

pub(crate) struct Buffer(NonNull<Header>);

// SAFETY: the count of owners is atomic, and the numbers change only while there is one owner.
unsafe impl Send for Buffer {}
// SAFETY: as above.
unsafe impl Sync for Buffer {}

impl Buffer {
    /// A buffer of unspecified numbers.
    #[inline]
    pub fn new(dtype: DType, len: usize) -> Result<Buffer> {
        let block = Allocation::new(len.saturating_mul(dtype.bytes()).saturating_add(LINE))?;
        let header = block.start().cast::<Header>();
        // SAFETY: the block starts with a whole aligned line, so it is not null and a header fits.
        unsafe {
            header.write(Header { owners: AtomicUsize::new(1), len, dtype, filler: [0; _], block });
            Ok(Buffer(NonNull::new_unchecked(header)))
        }
    }

    #[inline]
    fn header(&self) -> &Header {
        // SAFETY: the header lives as long as any owner.
        unsafe { self.0.as_ref() }
    }

    #[inline]
    pub fn dtype(&self) -> DType {
        self.header().dtype
    }

    pub fn owners(&self) -> usize {
        self.header().owners.load(Ordering::Relaxed)
    }

    #[inline]
    pub fn is_alone(&self) -> bool {
        self.header().owners.load(Ordering::Acquire) == 1
    }

    pub fn address(&self) -> usize {
        self.0.addr().get()
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.header().len
    }

    #[inline]
    pub(super) fn start(&self) -> *mut u8 {
        self.0.as_ptr().cast::<u8>().wrapping_add(LINE)
    }

    #[inline]
    pub fn values<T: Element>(&self) -> &[T] {
        assert!(self.dtype() == T::DTYPE, "a buffer is read in its own type");
        // SAFETY: the block holds `len` initialised, aligned numbers, and any bits are a valid `T`.
        unsafe { std::slice::from_raw_parts(self.start().cast(), self.len()) }
    }

    #[inline(always)]
    pub fn values_mut<T: Element>(&mut self) -> &mut [T] {
        assert!(
            self.is_alone() && self.dtype() == T::DTYPE,
            "a buffer is filled in its own type, before it is shared"
        );
        // SAFETY: as in `values`, and this is the only owner.
        unsafe { std::slice::from_raw_parts_mut(self.start().cast(), self.len()) }
    }

    #[inline]
    pub fn get(&self, index: usize) -> Scalar {
        with_element!(self.dtype(), T => self.values::<T>()[index].to_scalar())
    }
}

impl Clone for Buffer {
    #[inline]
    fn clone(&self) -> Buffer {
        if self.header().owners.fetch_add(1, Ordering::Relaxed) > isize::MAX as usize {
            std::process::abort();
        }
        Buffer(self.0)
    }
}

impl Drop for Buffer {
    #[inline]
    fn drop(&mut self) {
        let owners = &self.header().owners;
        // A sole owner cannot race with a clone, and skips the costly locked instruction.
        if owners.load(Ordering::Relaxed) == 1 || owners.fetch_sub(1, Ordering::Release) == 1 {
            fence(Ordering::Acquire);
            // SAFETY: this was the last owner, so the header can be moved out of its block.
            unsafe { self.0.read() }.block.release();
        }
    }
}
