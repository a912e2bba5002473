//! Takes entries from a table, adds them into one, and searches one.

use super::Kernels;
use super::sort::precedes;
use crate::error::Result;
use crate::ir::task::{Access, IndexTask, Mode, SweepTask, Term};
use crate::ir::{Among, DType, Fold, Func, Sorting};
use crate::shape::{Shape, dense_strides, row_major};

/// The most entries that a thread adds in one pass.
const FAN: usize = 16;

/// An access that stays at the start of each line.
fn line_starts(access: &Access, axis: usize) -> Access {
    let mut starts = access.clone();
    starts.strides[axis] = 0;
    starts
}

/// The shape of the selection, with the axes along which its positions only repeat cut to length 1.
fn distinct_lines(task: &IndexTask) -> Shape {
    let len = |(axis, &len): (usize, &usize)| {
        if axis != task.axis && task.positions.strides[axis] == 0 { 1 } else { len }
    };
    task.selected().iter().enumerate().map(len).collect()
}

impl Kernels<'_> {
    /// Its positions, all in range.
    fn checked(&mut self, task: &IndexTask) -> Result<Access> {
        if task.shares_positions() {
            return Ok(task.positions.clone());
        }
        let (space, check) = (distinct_lines(task), Func::Position(Among::Elements(task.shape[task.axis])));
        let (terms, to) = (
            vec![Term::Load(task.positions.clone()), Term::Apply(check, [0].into())],
            self.row_major(DType::I64, &space),
        );
        self.sweep(SweepTask::new(space, terms, to.clone(), Mode::Store)).map(|()| to)
    }

    pub(super) fn search(&mut self, task: &IndexTask, counts_equals: bool) -> Result<()> {
        self.computes("searchsorted", task.table.dtype)?;
        let (space, table, mut shader) =
            (task.selected(), line_starts(&task.table, task.axis), self.shader());
        let axes = shader.axes_of(&space, 0..space.len(), &[&table, &task.positions]);
        let at =
            format!("{} + middle * {}", axes.offset("at", 0), shader.stride(task.table.strides[task.axis]));
        let body = format!(
            "{}let x = {}; var low = 0u; var high = {};
while low < high {{
let middle = (low + high) / 2u; let y = {};
if {} {{ low = middle + 1u; }} else {{ high = middle; }}
}}
{}",
            axes.locate("at", "index"),
            shader.reader(&task.positions).get(&axes.offset("at", 1)),
            shader.count(task.shape[task.axis]),
            shader.reader(&table).get(&at),
            if counts_equals { format!("!{}", precedes("x", "y", false)) } else { precedes("y", "x", false) },
            shader.writer(&task.selection).set("index", "Pair(low, 0u)"),
        );
        let body = shader.typed(&body, task.table.dtype);
        self.for_each(shader, space.size(), &body)
    }

    pub(super) fn take(&mut self, task: &IndexTask) -> Result<()> {
        let (space, table, positions) =
            (task.selected(), line_starts(&task.table, task.axis), self.checked(task)?);
        let mut shader = self.shader();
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
        let (space, table, dtype) = (task.selected(), line_starts(&task.table, task.axis), task.table.dtype);
        self.computes("put", dtype)?;
        let (positions, count, lines) = (self.checked(task)?, &task.count, distinct_lines(task));
        let axis_last = || (0..space.len()).filter(|&axis| axis != task.axis).chain([task.axis]);
        let order =
            Access { strides: dense_strides(&lines, axis_last()), ..self.row_major(DType::I64, &lines) };
        let in_rows = |access: &Access| Access {
            strides: axis_last().map(|axis| access.strides[axis]).collect(),
            ..*access
        };
        self.order(
            &axis_last().map(|axis| lines[axis]).collect(),
            &in_rows(&positions),
            Sorting { count: *count, descending: false, positions: true },
            &in_rows(&order),
        )?;
        let (mut from, mut step) = (Access { strides: row_major(&space), ..task.selection }, 1);
        let ranks =
            Access { strides: (0..space.len()).map(|axis| (axis == task.axis).into()).collect(), ..order };
        let (pitch, starts) =
            (from.strides[task.axis], [&order, &positions].map(|access| line_starts(access, task.axis)));
        from.strides[task.axis] = 0;
        loop {
            let (is_last, mut shader) = (step * FAN >= *count, self.shader());
            let to = if is_last {
                table.clone()
            } else {
                Access { slot: self.slots.add(dtype, space.size()), offset: 0, ..from.clone() }
            };
            let axes = shader.axes_of(&space, 0..space.len(), &[&ranks, &from, &to, &starts[0], &starts[1]]);
            let [order, positions_at, entries] =
                [&order, &positions, &from].map(|access| shader.reader(access));
            let [apart, pitch, table_pitch] =
                [positions.strides[task.axis], pitch, task.table.strides[task.axis]]
                    .map(|stride| shader.stride(stride));
            let source =
                |rank: &str| format!("{}.x", order.get(&format!("{} + {rank}", axes.offset("at", 3))));
            let position = |rank: &str| {
                format!(
                    "{}.x",
                    positions_at.get(&format!("{} + {} * {apart}", axes.offset("at", 4), source(rank)))
                )
            };
            let entry = |rank: &str| {
                let row = if step == 1 { source(rank) } else { rank.into() };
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
