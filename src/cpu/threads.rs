//! Sharing a kernel's parts with rayon's threads.
//!
//! Waking a thread costs more than a small kernel, so the caller never waits for one: it starts on the
//! parts itself, and helpers join as they arrive. A helper stays for `LINGER` in case another kernel follows.

use std::any::Any;
use std::cell::{Cell, UnsafeCell};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use smallvec::SmallVec;

const LINGER: Duration = Duration::from_micros(100);

type Work<'a> = dyn Fn(usize) + Sync + 'a;

thread_local! {
    static CREW: Cell<Option<Arc<Crew>>> = const { Cell::new(None) };
    /// How many pieces of work like the present one run side by side.
    static RIVALS: Cell<usize> = const { Cell::new(1) };
}

/// One calling thread's current kernel, and the helpers that watch it.
#[derive(Default)]
struct Crew {
    /// The unclaimed parts: the first in the low half, one past the last in the high half.
    unclaimed: AtomicU64,
    unfinished: AtomicUsize,
    work: UnsafeCell<Option<*const Work<'static>>>,
    helpers: AtomicUsize,
    panicked: AtomicBool,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

// SAFETY: `work` is written only while no part is unfinished, and read only by a thread that holds a part.
unsafe impl Sync for Crew {}
// SAFETY: the closure behind `work` is `Sync`.
unsafe impl Send for Crew {}

impl Crew {
    /// Claims from one end, so that from kernel to kernel a thread meets the data that its cache holds.
    fn claim(&self, from_front: bool) -> Option<usize> {
        let ends = |range: u64| (range & u64::from(u32::MAX), range >> 32);
        let shrink = |range| {
            let (first, end) = ends(range);
            (first < end).then(|| if from_front { range + 1 } else { range - (1 << 32) })
        };
        let (first, end) =
            ends(self.unclaimed.try_update(Ordering::Acquire, Ordering::Relaxed, shrink).ok()?);
        Some(if from_front { first } else { end - 1 } as usize)
    }

    /// Runs parts until none is left, and says whether there was any.
    fn drain(&self, from_front: bool) -> bool {
        let mut done = 0;
        while let Some(part) = self.claim(from_front) {
            // SAFETY: the caller stays in `for_each`, with its closure alive, until this part is counted below.
            let work = unsafe { &*(*self.work.get()).expect("work is posted before its parts") };
            if let Err(payload) = catch_unwind(AssertUnwindSafe(|| work(part))) {
                *self.panic.lock().unwrap_or_else(PoisonError::into_inner) = Some(payload);
                self.panicked.store(true, Ordering::Relaxed);
            }
            done += 1;
        }
        if done > 0 {
            self.unfinished.fetch_sub(done, Ordering::Release);
        }
        done > 0
    }

    fn help(&self, from_front: bool) {
        let mut idle_since = Instant::now();
        while idle_since.elapsed() < LINGER {
            for _ in 0..32 {
                if self.drain(from_front) {
                    idle_since = Instant::now();
                }
                std::hint::spin_loop();
            }
        }
        self.helpers.fetch_sub(1, Ordering::Relaxed);
    }
}

/// The threads that the present work can count on.
pub(super) fn count() -> usize {
    rayon::current_num_threads().div_ceil(RIVALS.get())
}

/// Runs or plans `work` as one of so many `parts`, which share the threads.
pub(super) fn one_of<R>(parts: usize, work: impl FnOnce() -> R) -> R {
    let _restore =
        std::mem::DropGuard::new(RIVALS.replace(RIVALS.get() * parts), |before| RIVALS.set(before));
    work()
}

/// Calls `work` once for each of `parts`, on as many threads as the current rayon pool has.
#[inline]
pub(super) fn for_each(parts: usize, work: impl Fn(usize) + Sync) {
    if parts > 1 && count() > 1 { share(parts, &work) } else { (0..parts).for_each(work) }
}

/// Calls `work` once for each of `items`, which may be parts of a slice to change.
pub(super) fn for_each_of<T: Send>(items: impl IntoIterator<Item = T>, work: impl Fn(T) + Sync) {
    let items: SmallVec<_, 2> = items.into_iter().map(|item| Mutex::new(Some(item))).collect();
    for_each(items.len(), |part| {
        let item = items[part].lock().unwrap_or_else(PoisonError::into_inner).take();
        work(item.expect("each part runs once"))
    });
}

/// Calls `fill` on each run of `len` numbers in `out`, with the run's index.
pub(crate) fn for_each_run<T: Send>(out: &mut [T], len: usize, fill: impl Fn(usize, &mut [T]) + Sync) {
    let runs = (out.len() / len).div_ceil(parts_for([out.len(), 2]));
    for_each_of(out.chunks_mut(runs * len).enumerate(), |(part, out)| {
        out.chunks_mut(len).zip(part * runs..).for_each(|(run, index)| fill(index, run))
    });
}

fn share(parts: usize, work: &Work<'_>) {
    let range = u64::from(u32::try_from(parts).expect("a kernel has few parts")) << 32;
    // Taken out while in use, so that a kernel started from inside a part gets a crew of its own.
    let crew = CREW.try_with(Cell::take).ok().flatten().unwrap_or_default();
    // SAFETY: no part is unfinished, so nobody reads `work`; this call returns only when that is so again.
    unsafe { *crew.work.get() = Some(std::mem::transmute::<*const Work<'_>, *const Work<'static>>(work)) };
    crew.unfinished.store(parts, Ordering::Relaxed);
    crew.unclaimed.store(range, Ordering::Release);
    for helper in crew.helpers.load(Ordering::Relaxed)..count().min(parts) - 1 {
        crew.helpers.fetch_add(1, Ordering::Relaxed);
        let crew = crew.clone();
        rayon::spawn(move || crew.help(helper % 2 == 1));
    }
    crew.drain(true);
    let mut spins = 0u32;
    while crew.unfinished.load(Ordering::Acquire) > 0 {
        spins = spins.saturating_add(1);
        if spins < 1 << 10 { std::hint::spin_loop() } else { std::thread::yield_now() }
    }
    if crew.panicked.load(Ordering::Relaxed) {
        let payload = crew.panic.lock().unwrap_or_else(PoisonError::into_inner).take();
        resume_unwind(payload.expect("a panic leaves its payload"));
    }
    let _ = CREW.try_with(|kept| kept.set(Some(crew)));
}

/// The share of `0..len` that one of `parts` takes.
#[inline]
pub(super) fn share_of(len: usize, part: usize, parts: usize) -> std::ops::Range<usize> {
    let start = |part: usize| (len as u64 * part as u64 / parts as u64) as usize;
    if parts == 1 { 0..len } else { start(part)..start(part + 1) }
}

/// How many parts some work is worth: the product of `factors`, in additions of single numbers. It does not depend on
/// the threads, so neither do the results.
#[inline]
pub(super) fn parts_for<const N: usize>(factors: [usize; N]) -> usize {
    const PART: usize = 100_000;
    1 << (factors.into_iter().fold(1, usize::saturating_mul) / PART).clamp(1, 32).ilog2()
}
