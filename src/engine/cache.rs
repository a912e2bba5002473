//! What has been made once and may be wanted again, within a bound on its bytes.
//!
//! A cache keeps its first entries for good, and its latest ones until newer ones push them out. The first are found
//! without a lock or a count of references, so threads that call one function do not wait for each other.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::hash::{BuildHasher, Hash};
use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::error::Result;
use crate::limits::{CACHED_BYTES, CACHED_PLANS};

#[inline(always)]
pub(crate) fn digest_of(key: impl Hash) -> u64 {
    FxBuildHasher.hash_one(key)
}

pub(crate) struct Cache<V> {
    /// Most functions never need another.
    first: OnceLock<Arc<V>>,
    /// The others that are kept for good: a hash table that is never more than half full.
    early: OnceLock<Box<[Place<V>]>>,
    latest: RwLock<Latest<V>>,
    /// The most that is kept for good, and as much again of the latest.
    most: Size,
}

/// An entry, with its digest.
type Place<V> = OnceLock<(u64, Arc<V>)>;

#[derive(Clone, Copy)]
struct Size {
    entries: usize,
    bytes: usize,
}

struct Latest<V> {
    by_digest: FxHashMap<u64, Arc<V>>,
    /// The digest and the bytes of each, oldest first.
    order: VecDeque<(u64, usize)>,
    bytes: usize,
    kept_for_good: Size,
}

impl<V> Cache<V> {
    pub const fn new() -> Self {
        Cache::within(CACHED_PLANS, CACHED_BYTES)
    }

    /// `entries` must be a power of two.
    pub const fn within(entries: usize, bytes: usize) -> Self {
        let by_digest = FxHashMap::with_hasher(FxBuildHasher);
        let kept_for_good = Size { entries: 0, bytes: 0 };
        let latest = RwLock::new(Latest { by_digest, order: VecDeque::new(), bytes: 0, kept_for_good });
        Cache { first: OnceLock::new(), early: OnceLock::new(), latest, most: Size { entries, bytes } }
    }

    /// The entry that `fits`, which must have been kept under this `digest`.
    #[inline(always)]
    pub fn find(&self, digest: impl FnOnce() -> u64, fits: impl Fn(&V) -> bool) -> Option<Cow<'_, Arc<V>>> {
        if let Some(first) = self.first.get()
            && fits(first)
        {
            return Some(Cow::Borrowed(first));
        }
        let digest = digest();
        if let Some(early) = self.early.get() {
            let mut place = digest as usize;
            while let Some((own, entry)) = early[place & (early.len() - 1)].get() {
                if *own == digest && fits(entry) {
                    return Some(Cow::Borrowed(entry));
                }
                place = place.wrapping_add(1);
            }
        }
        self.among_latest(digest).filter(|entry| fits(entry)).map(Cow::Owned)
    }

    #[inline(never)]
    fn among_latest(&self, digest: u64) -> Option<Arc<V>> {
        self.latest.read().unwrap_or_else(PoisonError::into_inner).by_digest.get(&digest).cloned()
    }

    /// `bytes` is all the memory that only this entry keeps alive. The newest entry stays, however large it is.
    pub fn keep(&self, digest: u64, entry: Arc<V>, bytes: usize) {
        // These may hold a user's closure, whose destructor must not find the lock taken. So they outlive it.
        let mut dropped = Vec::new();
        let mut latest = self.latest.write().unwrap_or_else(PoisonError::into_inner);
        let with_it = Size {
            entries: latest.kept_for_good.entries + 1,
            bytes: latest.kept_for_good.bytes.saturating_add(bytes),
        };
        if with_it.entries <= self.most.entries && with_it.bytes <= self.most.bytes {
            latest.kept_for_good = with_it;
            if let Err(entry) = self.first.set(entry) {
                let early = self
                    .early
                    .get_or_init(|| Vec::from_fn(2 * self.most.entries, |_| OnceLock::new()).into());
                let mut places = early.iter().cycle().skip(digest as usize & (early.len() - 1));
                places
                    .find(|place| place.get().is_none())
                    .expect("it is half empty")
                    .get_or_init(|| (digest, entry));
            }
            return;
        }
        dropped.extend(latest.by_digest.insert(digest, entry));
        latest.order.push_back((digest, bytes));
        latest.bytes += bytes;
        while latest.order.len() > self.most.entries
            || (latest.bytes > self.most.bytes && latest.order.len() > 1)
        {
            let (oldest, bytes) = latest.order.pop_front().expect("it is not empty");
            latest.bytes -= bytes;
            dropped.extend(latest.by_digest.remove(&oldest));
        }
    }

    /// `make` gives the entry and its bytes. No lock is held while it runs, so it may panic, or come here again.
    #[inline(always)]
    pub fn find_or_make(
        &self,
        digest: impl Fn() -> u64,
        fits: impl Fn(&V) -> bool,
        make: impl FnOnce() -> Result<(V, usize)>,
    ) -> Result<Cow<'_, Arc<V>>> {
        if let Some(found) = self.find(&digest, fits) {
            return Ok(found);
        }
        let (entry, bytes) = make()?;
        let entry = Arc::new(entry);
        self.keep(digest(), entry.clone(), bytes);
        Ok(Cow::Owned(entry))
    }
}
