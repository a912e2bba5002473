//! What cutting a stretch into bands would gain: numbers that are found in a nearer cache, less what is read again.

use rustc_hash::FxHashMap;

use super::cut::space_of;
use super::stretch::{Role, Stretch, accesses_of, shared_bytes};
use crate::cpu::caches::CACHES;
use crate::ir::task::{Access, Task};

/// Roughly the cycles that starting one task on one band takes.
const START: f64 = 600.0;
/// So many sums in turn do not drift.
const MOST_BANDS: usize = 256;
/// Places with fewer numbers would fill no vector, so a band takes a run of them.
const FEWEST_IN_A_PLACE: usize = 16;
const SHORTEST_RUN: usize = 256;

/// Roughly the cycles to fetch a byte again, after so many others have been touched.
fn cycles_after(bytes: usize) -> f64 {
    let share = |cache: usize| (bytes as f64 / cache as f64 - 0.5).clamp(0.0, 1.0);
    // Far past the caches, pages begin to count too. So a band that is still too large is better than none.
    let doublings = (bytes as f64 / (4 * CACHES.shared) as f64).max(1.0).log2();
    0.04 * share(CACHES.own) + 0.16 * share(CACHES.shared) + 0.04 * doublings
}

impl Stretch {
    /// As many as leave each band runs that fill vectors, in all that a sweep reads or writes whole.
    fn most_bands(&self) -> usize {
        let sweeps = self
            .tasks
            .iter()
            .filter_map(|task| if let Task::Sweep(sweep) = task { Some(sweep) } else { None });
        let whole =
            sweeps.filter(|sweep| sweep.space.size() >= FEWEST_IN_A_PLACE * self.count).flat_map(|sweep| {
                sweep.accesses().filter(|access| access.met_in(&sweep.space) == sweep.space.size())
            });
        let strides = whole.map(|access| access.strides[0].unsigned_abs()).filter(|&stride| stride > 0);
        let finest = strides.fold(self.stride, usize::min);
        self.count / if finest < FEWEST_IN_A_PLACE { SHORTEST_RUN / finest } else { 1 }
    }

    /// The best number of bands, and the cycles that it saves. With `fewest` of them, threads have even shares.
    pub fn best_bands(&self, fewest: usize) -> Option<(usize, f64)> {
        // The bytes of each access that meets a slot again, and those touched since it was last met.
        let (mut reuses, mut last_met, mut touched) = (Vec::new(), FxHashMap::default(), 0);
        for task in &self.tasks {
            let space = space_of(task).expect("it has been cut");
            let moving = || accesses_of(task).filter(|access| access.strides[0] != 0);
            // Windows meet their numbers many times, but fetch them once.
            let bytes = |access: &Access| {
                let (first, last) = access.reach(space);
                access.met_in(space).min(last.abs_diff(first) + 1) * access.dtype.bytes()
            };
            let own: usize = moving().map(bytes).sum();
            for access in moving() {
                reuses.extend(
                    last_met
                        .insert(access.slot, touched + own / 2)
                        .map(|then| (bytes(access), (touched + own / 2).saturating_sub(then))),
                );
            }
            touched += own;
        }
        // A product copies what it meets again, and a sum reads and writes it.
        let weight = |task: &Task| if matches!(task, Task::Product(_)) { 0.12 } else { 0.03 };
        let shared: usize = self.tasks.iter().map(shared_bytes).sum();
        let again = self
            .tasks
            .iter()
            .map(|task| START + shared_bytes(task) as f64 * (weight(task) + cycles_after(shared)))
            .sum::<f64>();
        let cycles = |bands: usize| {
            // A number that is written and then read crosses the same distance twice.
            let fetching: f64 =
                reuses.iter().map(|&(bytes, since)| 2.0 * bytes as f64 * cycles_after(since / bands)).sum();
            fetching + bands as f64 * again
        };
        let is_summed = self.roles.values().any(|role| *role == Role::Summed);
        let most = self.most_bands().min(if is_summed { MOST_BANDS } else { 1 << 14 });
        let doubled = std::iter::successors(Some(fewest.max(2)), |bands| Some(2 * bands))
            .take_while(|&bands| bands < most);
        // Whole, the threads already take a half each.
        let whole = cycles(fewest);
        let is_even = |bands: &usize| {
            let largest = self.count.div_ceil(*bands) * bands.next_multiple_of(fewest);
            10 * largest <= 11 * self.count || *bands >= 8 * fewest
        };
        let gains = doubled
            .chain([most])
            .filter(|&bands| bands > 1)
            .filter(is_even)
            .map(|bands| (bands, whole - cycles(bands)));
        gains.max_by(|a, b| a.1.total_cmp(&b.1))
    }
}
