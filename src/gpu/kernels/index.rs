//! Takes entries from a table, and adds them into one.

use super::Kernels;
use crate::error::Result;
use crate::ir::task::{Access, IndexTask};
use crate::ir::{DType, Fold, Sorting};
use crate::shape::{Shape, row_major};

/// The most entries that a thread adds in one pass.
const FAN: usize = 16;

/// The shape of the selection, and the table's access over it, without its steps along the axis.
fn over_selection(
    IndexTask { shape, axis, table, positions: (_, count), .. }: &IndexTask,
) -> (Shape, Access) {
    let (mut space, mut table) = (shape.clone(), table.clone());
    (space.0[*axis], table.strides[*axis]) = (*count, 0);
    (space, table)
}

/// An access that moves only along one axis of a space.
fn along(axis: usize, space: &Shape, stride: isize, access: &Access) -> Access {
    Access { strides: (0..space.len()).map(|own| if own == axis { stride } else { 0 }).collect(), ..*access }
}

impl Kernels<'_> {
    pub(super) fn take(&mut self, task: &IndexTask) -> Result<()> {
        let ((space, table), (positions, _), mut shader) =
            (over_selection(task), &task.positions, self.shader());
        let positions = along(task.axis, &space, positions.strides[0], positions);
        let axes = shader.axes_of(&space, 0..space.len(), &[&table, &positions]);
        let position = shader.reader(&positions).get(&axes.offset("at", 1));
        let offset =
            format!("{} + position * {}", axes.offset("at", 0), shader.stride(task.table.strides[task.axis]));
        let entry = shader.reader(&table).widened(&offset);
        let store = shader.writer(&task.selection).set("index", &entry);
        self.for_each(
            shader,
            space.size(),
            &format!("{}let position = {position}.x;\n{store}", axes.locate("at", "index")),
        )
    }

    /// The positions are sorted, so that equal ones are neighbours. Those are added in a tree, one level in each pass.
    pub(super) fn put(&mut self, task: &IndexTask) -> Result<()> {
        let ((space, table), (positions, count), dtype) =
            (over_selection(task), &task.positions, task.table.dtype);
        self.computes("put", dtype)?;
        let order = self.row_major(DType::I64, &[*count]);
        self.order(
            &Shape::of(&[*count]),
            positions,
            Sorting { count: *count, descending: false, positions: true },
            &order,
        )?;
        let (mut from, mut step) = (Access { strides: row_major(&space), ..task.selection }, 1);
        let (pitch, ranks) = (from.strides[task.axis], along(task.axis, &space, 1, &order));
        from.strides[task.axis] = 0;
        loop {
            let (is_last, mut shader) = (step * FAN >= *count, self.shader());
            let to = if is_last {
                table.clone()
            } else {
                Access { slot: self.slots.add(dtype, space.size()), offset: 0, ..from.clone() }
            };
            let axes = shader.axes_of(&space, 0..space.len(), &[&ranks, &from, &to]);
            let [order, positions_at, entries] =
                [&order, positions, &from].map(|access| shader.reader(access));
            let [apart, pitch, table_pitch] = [positions.strides[0], pitch, task.table.strides[task.axis]]
                .map(|stride| shader.stride(stride));
            let position =
                |rank: &str| format!("{}.x", positions_at.get(&format!("{}.x * {apart}", order.get(rank))));
            let entry = |rank: &str| {
                let row = if step == 1 { format!("{}.x", order.get(rank)) } else { rank.into() };
                entries.get(&format!("{} + {row} * {pitch}", axes.offset("at", 1)))
            };
            let (out, add) = (shader.writer(&to), shader.fold_in("total", Fold::Sum, &entry("next"), dtype));
            let store = match is_last {
                true => {
                    let at = format!("{} + position * {table_pitch}", axes.offset("at", 2));
                    shader.fold_in("total", Fold::Sum, &out.get(&at), dtype) + &out.set(&at, "total")
                }
                false => out.set("index", "total"),
            };
            let body = format!(
                "{}let rank = {}; let position = {}; let step = {}; let span = step * {FAN}u;
if rank % span != 0u {{ if {} == position {{ return; }} }}
var total = {};
for (var next = (rank / step + 1u) * step; next < min({}, (rank / span + 1u) * span); next += step) {{
if {} != position {{ break; }}
{add}}}
{store}",
                axes.locate("at", "index"),
                axes.offset("at", 0),
                position("rank"),
                shader.count(step),
                position("rank - 1u"),
                entry("rank"),
                shader.count(*count),
                position("next"),
            );
            self.for_each(shader, space.size(), &body)?;
            if is_last {
                return Ok(());
            }
            (from, step) = (to, step * FAN);
        }
    }
}
