//! How a slot is cut into bands, and the axis of a task that walks from one band to the next.

use itertools::Itertools;

use crate::ir::task::{Access, Task};
use crate::shape::Shape;

/// Element `e` of a slot has the place `e / stride % count`. A band is a run of places.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Cut {
    pub stride: usize,
    pub count: usize,
}

impl Cut {
    pub fn period(self) -> usize {
        self.stride * self.count
    }

    /// The cut in which each position along `axis` keeps `access` to the place of the same number.
    pub fn made_by(access: &Access, space: &Shape, axis: usize) -> Option<Cut> {
        let cut = Cut {
            stride: usize::try_from(access.strides[axis]).ok().filter(|&stride| stride > 0)?,
            count: space[axis],
        };
        let period = cut.period() as isize;
        let (mut first, mut last) = (access.offset % period, access.offset % period);
        for other in (0..space.len()).filter(|&other| other != axis && access.strides[other] % period != 0) {
            let span = (space[other] as isize - 1) * access.strides[other];
            (first, last) = (first + span.min(0), last + span.max(0));
        }
        (first >= 0 && last < cut.stride as isize).then_some(cut)
    }

    /// Points an access that follows this cut into a slot that holds only one band, of so many places.
    pub fn shrink(self, access: &mut Access, places: usize) {
        let (period, own) = (self.period() as isize, (self.stride * places) as isize);
        access.offset = access.offset / period * own + access.offset % period;
        access
            .strides
            .iter_mut()
            .filter(|stride| **stride % period == 0)
            .for_each(|stride| *stride = *stride / period * own);
    }
}

/// The space of a task that can be cut.
pub(super) fn space_of(task: &Task) -> Option<&Shape> {
    match task {
        Task::Sweep(sweep) => Some(&sweep.space),
        Task::Product(product) => Some(&product.space),
        _ => None,
    }
}

/// Its space, and its reads followed by its writes.
pub(super) fn parts_of(task: &mut Task) -> (&mut Shape, Vec<&mut Access>) {
    match task {
        Task::Sweep(sweep) => {
            let loads = sweep.terms.iter_mut().filter_map(|term| term.as_load_mut());
            (&mut sweep.space, loads.chain(sweep.writes.iter_mut().map(|write| &mut write.to)).collect())
        }
        Task::Product(product) => (
            &mut product.space,
            product.operands.iter_mut().chain(&mut product.bias).chain([&mut product.to]).collect(),
        ),
        _ => unreachable!("only sweeps and products are cut"),
    }
}

/// The same task with a new first axis, along which its access number `lead` goes through the places of `cut`.
pub(super) fn along(task: &Task, lead: usize, cut: Cut) -> Option<Task> {
    // A row that is folded whole cannot be cut.
    let whole = usize::from(matches!(task, Task::Sweep(sweep) if sweep.whole_rows));
    let mut task = space_of(task).map(|_| task.clone())?;
    let (space, mut accesses) = parts_of(&mut task);
    let [stride, period] = [cut.stride, cut.period()].map(|n| n as isize);
    for edge in [stride, period] {
        let crosses = |&axis: &usize| {
            (1..edge).contains(&accesses[lead].strides[axis])
                && edge < accesses[lead].strides[axis] * space[axis] as isize
        };
        let Some(axis) = (0..space.len() - whole).find(crosses) else { continue };
        let inner = (edge / accesses[lead].strides[axis]) as usize;
        if edge % accesses[lead].strides[axis] != 0 || !space[axis].is_multiple_of(inner) {
            return None;
        }
        let outer = std::mem::replace(&mut space.0[axis], inner) / inner;
        space.0.insert(axis, outer);
        for access in &mut accesses {
            let step = access.strides[axis] * inner as isize;
            access.strides.insert(axis, step);
        }
    }
    let is_within =
        |&axis: &usize| space[axis] > 1 && (stride..period).contains(&accesses[lead].strides[axis]);
    let joined = (0..space.len() - whole)
        .filter(is_within)
        .sorted_by_key(|&axis| accesses[lead].strides[axis])
        .collect_vec();
    let follows = |(&inner, &outer): (&usize, &usize)| {
        accesses.iter().all(|access| access.strides[outer] == access.strides[inner] * space[inner] as isize)
    };
    let count: usize = joined.iter().map(|&axis| space[axis]).product();
    if count != cut.count
        || accesses[lead].strides[*joined.first()?] != stride
        || !joined.iter().tuple_windows().all(follows)
    {
        return None;
    }
    let others = (0..space.len()).filter(|axis| !joined.contains(axis)).collect_vec();
    *space = [count].into_iter().chain(others.iter().map(|&axis| space[axis])).collect();
    for access in accesses {
        access.strides = [joined[0]].iter().chain(&others).map(|&axis| access.strides[axis]).collect();
    }
    Some(task)
}
