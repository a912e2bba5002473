//! The caches of the processor at hand.

use std::sync::LazyLock;

/// In bytes.
pub(super) struct Caches {
    /// A core's own, at the second level.
    pub own: usize,
    /// What a core can count on, of the level that it shares with others.
    pub shared: usize,
}

pub(super) static CACHES: LazyLock<Caches> = LazyLock::new(|| {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it only asks.
    let told =
        [libc::_SC_LEVEL2_CACHE_SIZE, libc::_SC_LEVEL3_CACHE_SIZE].map(|name| unsafe { libc::sysconf(name) });
    #[cfg(not(all(target_os = "linux", target_env = "gnu")))]
    let told = [0; 2];
    let [second, third] = told.map(|bytes| usize::try_from(bytes).ok().filter(|&bytes| bytes > 0));
    let own = second.unwrap_or(1 << 20);
    Caches { own, shared: third.map_or(8 << 20, |bytes| bytes / 4).clamp(2 * own, own.max(4 << 20) * 2) }
});
