//! Gathers the tasks that can run band by band, from one that starts them off.

use rustc_hash::{FxHashMap, FxHashSet};

use super::cut::{Cut, along, space_of};
use crate::ir::task::{Access, Mode, Task};
use crate::ir::{DType, Fold};

/// After so many tasks in a row that cannot join, none is looked at.
const PATIENCE: usize = 48;
const MOST_LOOKED_AT: usize = 512;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// Each band has a part of it.
    Cut(Cut),
    /// Every band adds to it.
    Summed,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Turn {
    Before,
    Within,
    After,
}

/// Tasks whose first axes all walk the same `count` places, and in which each place needs only its own.
pub(super) struct Stretch {
    pub count: usize,
    /// The numbers in one place of the slot that starts it.
    pub stride: usize,
    pub tasks: Vec<Task>,
    /// Of the slots that they write.
    pub roles: FxHashMap<usize, Role>,
    /// For each task that was looked at, from number `first` on. The others stay where they are.
    pub turns: Vec<Turn>,
    pub first: usize,
}

/// The task's reads, and then its writes.
pub(super) fn accesses_of(task: &Task) -> impl Iterator<Item = &Access> {
    task.reads().into_iter().chain(task.writes())
}

impl Stretch {
    /// It starts with `tasks[seed]`, whose first write is `cut`. No task joins that meets more than `most_shared`
    /// bytes again in every band. `is_last_use` holds of the results that no task reads.
    pub fn from(
        tasks: &[Task],
        seed: usize,
        cut: Cut,
        most_shared: usize,
        is_last_use: &dyn Fn(usize) -> bool,
    ) -> Option<Stretch> {
        let first = seed.saturating_sub(PATIENCE);
        let (tasks, seed) = (&tasks[first..], seed - first);
        let mut stretch = Stretch {
            first,
            count: cut.count,
            stride: cut.stride,
            tasks: Vec::new(),
            roles: FxHashMap::default(),
            turns: vec![Turn::Before; seed],
        };
        let (mut is_later, mut refused) = (FxHashSet::default(), 0);
        for (index, task) in tasks.iter().enumerate().skip(seed).take(MOST_LOOKED_AT) {
            let touches =
                |is_marked: &dyn Fn(usize) -> bool| accesses_of(task).any(|access| is_marked(access.slot));
            let lead = match index == seed {
                true => Some((task.reads().len(), cut)),
                false => accesses_of(task).enumerate().find_map(|(lead, access)| {
                    match stretch.roles.get(&access.slot)? {
                        Role::Cut(cut) => Some((lead, *cut)),
                        Role::Summed => None,
                    }
                }),
            };
            let turn = match lead {
                _ if touches(&|slot| is_later.contains(&slot)) => Turn::After,
                Some((lead, cut)) if stretch.admits(tasks, task, lead, cut, most_shared) => Turn::Within,
                _ if index == seed => return None,
                _ if touches(&|slot| stretch.roles.contains_key(&slot)) => Turn::After,
                // Nothing waits for it, and it may be about to overwrite what the stretch reads.
                _ if task.writes().iter().all(|write| is_last_use(write.slot)) => Turn::After,
                _ => Turn::Before,
            };
            is_later.extend(task.writes().iter().map(|write| write.slot).filter(|_| turn == Turn::After));
            stretch.turns.push(turn);
            refused = if turn == Turn::Within { 0 } else { refused + 1 };
            if refused == PATIENCE {
                break;
            }
        }
        Some(stretch)
    }

    /// Adds a task, if it can be cut so that its access number `lead` follows `cut`.
    fn admits(&mut self, all: &[Task], task: &Task, lead: usize, cut: Cut, most_shared: usize) -> bool {
        let Some(task) = along(task, lead, cut) else { return false };
        let Some(roles) = self.roles_in(&task).filter(|_| shared_bytes(&task) <= most_shared) else {
            return false;
        };
        for (slot, role) in roles {
            // What only fills the slot beforehand is better done band by band too.
            let fills = |index: &usize| {
                self.turns[*index] == Turn::Before
                    && all[*index].reads().is_empty()
                    && matches!(all[*index].writes()[..], [only] if only.slot == slot)
            };
            let writers = || {
                (0..self.turns.len())
                    .filter(|&index| all[index].writes().iter().any(|write| write.slot == slot))
            };
            if let (None, Role::Cut(cut)) = (self.roles.insert(slot, role), role)
                && let mut earlier = writers()
                && let (Some(index), None) = (earlier.next().filter(fills), earlier.next())
                && let Some(fill) = along(&all[index], 0, cut)
                && Cut::made_by(fill.writes()[0], space_of(&fill).expect("it is a sweep"), 0) == Some(cut)
            {
                self.turns[index] = Turn::Within;
                self.tasks.push(fill);
            }
        }
        self.tasks.push(task);
        true
    }

    /// The role of each slot that `task` writes, unless one of its places needs another's numbers.
    fn roles_in(&self, task: &Task) -> Option<Vec<(usize, Role)>> {
        let space = space_of(task)?;
        let role_of = |access: &Access| Cut::made_by(access, space, 0).map(Role::Cut);
        let agrees =
            |access: &Access, role| self.roles.get(&access.slot).is_none_or(|&known| Some(known) == role);
        let written = |(index, write): (usize, &Access)| {
            let is_summed = write.strides[0] == 0
                && is_sum(task, index)
                && !matches!(task, Task::Product(product) if product.bias.is_some());
            let role = if is_summed {
                (!self.roles.contains_key(&write.slot)).then_some(Role::Summed)?
            } else {
                role_of(write)?
            };
            agrees(write, Some(role)).then_some((write.slot, role))
        };
        let roles: Vec<_> = task.writes().into_iter().enumerate().map(written).collect::<Option<_>>()?;
        let is_of_one_mind =
            roles.iter().all(|(slot, role)| roles.iter().all(|other| other.0 != *slot || other.1 == *role));
        (is_of_one_mind && task.reads().into_iter().all(|read| agrees(read, role_of(read)))).then_some(roles)
    }
}

/// Whether a task's write number `index` is a sum of floats, to which it may add a bias.
pub(super) fn is_sum(task: &Task, index: usize) -> bool {
    match task {
        Task::Sweep(sweep) => {
            let write = &sweep.writes[index];
            matches!(write.mode, Mode::Fold(Fold::Sum) | Mode::AddInto) && write.to.dtype != DType::I64
        }
        Task::Product(product) => !product.rectify,
        _ => false,
    }
}

/// The bytes that a task meets again in each band, such as a layer's weights. A sweep would read them again anyway.
pub(super) fn shared_bytes(task: &Task) -> usize {
    let space = space_of(task).expect("it has been cut");
    accesses_of(task)
        .skip(if let Task::Sweep(_) = task { task.reads().len() } else { 0 })
        .filter(|access| access.strides[0] == 0)
        .map(|access| access.met_in(space) * access.dtype.bytes())
        .sum()
}
