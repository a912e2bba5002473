//! A short list of what has been made, shared between threads.

use std::collections::VecDeque;
use std::sync::{Arc, PoisonError, RwLock};

use crate::error::Result;
use crate::limits::CACHED_PLANS;

pub(super) struct Cache<K, V>(RwLock<VecDeque<(K, Arc<V>)>>);

impl<K, V> Cache<K, V> {
    pub const fn new() -> Self {
        Cache(RwLock::new(VecDeque::new()))
    }

    #[inline]
    pub fn find(&self, fits: impl Fn(&K) -> bool) -> Option<Arc<V>> {
        let entries = self.0.read().unwrap_or_else(PoisonError::into_inner);
        entries.iter().find(|(key, _)| fits(key)).map(|(_, value)| value.clone())
    }

    pub fn keep(&self, key: K, value: Arc<V>) {
        let mut entries = self.0.write().unwrap_or_else(PoisonError::into_inner);
        entries.push_front((key, value));
        let oldest = (entries.len() > CACHED_PLANS).then(|| entries.pop_back());
        // It may hold a user's closure, whose destructor must not find the lock taken.
        drop((entries, oldest));
    }

    /// No lock is held while `make` runs, so it may panic, or come here again.
    #[inline]
    pub fn find_or_make(
        &self,
        fits: impl Fn(&K) -> bool,
        make: impl FnOnce() -> Result<(K, V)>,
    ) -> Result<Arc<V>> {
        if let Some(value) = self.find(fits) {
            return Ok(value);
        }
        let (key, value) = make()?;
        let value = Arc::new(value);
        self.keep(key, value.clone());
        Ok(value)
    }
}
