//! A shader cannot panic. It reports a bad index or an overflow in a cell of its own, and goes on.
//!
//! Each result carries a [`Check`], which stands for all the cells that it depends on. They are settled at the next
//! wait, so no number that came from a fault is ever read, and no other result is blamed for it.

use std::sync::{Arc, OnceLock};

use smallvec::SmallVec;

use crate::error::{Error, Result};
use crate::ir::{Func, failure};

/// With so many unsettled checks the stream waits, to keep its memory flat.
pub(super) const MOST_CHECKS: usize = 4096;

/// How many threads failed, in which of the shader's functions, and on what integer.
pub(super) type Cell = [u32; 4];

/// Whether some numbers on the device are sound. The default is that they are.
#[derive(Clone, Default)]
pub(crate) struct Check(Option<Arc<OnceLock<Option<Error>>>>);

impl Check {
    /// It must have been settled.
    pub(super) fn verdict(&self) -> Result<()> {
        let fault = self.0.as_ref().and_then(|fault| fault.get().expect("it is settled").clone());
        fault.map_or(Ok(()), Err)
    }

    pub(super) fn has_passed(&self) -> bool {
        self.0.as_ref().is_none_or(|fault| matches!(fault.get(), Some(None)))
    }

    pub(super) fn is(&self, other: &Check) -> bool {
        self.0.as_ref().map(Arc::as_ptr) == other.0.as_ref().map(Arc::as_ptr)
    }
}

/// The checks that are not settled yet. The place of each is the number of its cell.
#[derive(Default)]
pub(super) struct Unsettled(Vec<Pending>);

struct Pending {
    check: Check,
    earlier: SmallVec<Check, 2>,
    /// What its shader may fail in. A sum has no function.
    funcs: Arc<[Option<Func>]>,
}

impl Unsettled {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// A check that fails if an `earlier` one does, or if its own cell holds a fault.
    pub fn add(&mut self, earlier: SmallVec<Check, 2>, funcs: Arc<[Option<Func>]>) -> Check {
        let check = Check(Some(Arc::default()));
        self.0.push(Pending { check: check.clone(), earlier, funcs });
        check
    }

    pub fn settle(&mut self, cells: &[Cell]) {
        for (Pending { check, earlier, funcs }, &[count, func, low, high]) in self.0.drain(..).zip(cells) {
            let inherited = earlier.iter().find_map(|check| check.verdict().err());
            let own =
                || failure(funcs[func as usize].as_ref(), (u64::from(high) << 32 | u64::from(low)) as i64);
            check
                .0
                .expect("it was made with a place")
                .get_or_init(|| inherited.or_else(|| (count > 0).then(own)));
        }
    }
}
