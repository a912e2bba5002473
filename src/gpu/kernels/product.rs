//! Products in tiles. A workgroup is 16 by 16 threads, each of which keeps a few rows and columns of sums in registers.
//!
//! The axes of a product are those of its rows, its columns, its depth and its batch. Each kind may be several, so a
//! convolution is a product like any other, and copies no patches.

use std::fmt::Write;

use itertools::{Itertools, iproduct};

use super::Kernels;
use super::overlap::InTurn;
use super::shader::Shader;
use crate::error::Result;
use crate::ir::task::{Access, Mode, ProductTask, Summand, SweepTask, Term};
use crate::ir::{Fold, Func};
use crate::shape::{Shape, dense_strides};

/// The threads along each side of a workgroup, and the depth that it loads at once.
const SIDE: usize = 16;
/// The most pairs that are added in turn, so that a long sum does not drift.
const LONGEST_SUM: usize = 2048;

/// The axes of each kind, the outermost first.
struct Roles {
    /// Those that only the left operand moves along, and those of the right.
    sides: [Vec<usize>; 2],
    depth: Vec<usize>,
    batch: Vec<usize>,
}

#[derive(Clone, Copy, Debug)]
struct Tiling {
    /// The rows and the columns of one thread.
    each: [usize; 2],
    /// The depth is cut into so many, whose sums a later pass adds.
    parts: usize,
}

impl Roles {
    fn of(ProductTask { space, operands: [left, right], to, .. }: &ProductTask) -> Roles {
        let mut roles = Roles { sides: [Vec::new(), Vec::new()], depth: Vec::new(), batch: Vec::new() };
        for axis in (0..space.len()).filter(|&axis| space[axis] > 1) {
            match [to, left, right].map(|access| access.strides[axis] != 0) {
                [false, ..] => &mut roles.depth,
                [_, _, false] => &mut roles.sides[0],
                [_, false, _] => &mut roles.sides[1],
                _ => &mut roles.batch,
            }
            .push(axis);
        }
        let larger = if left.met_in(space) >= right.met_in(space) { left } else { right };
        let [rows, columns] = &mut roles.sides;
        for (axes, access) in [(rows, left), (columns, right), (&mut roles.depth, larger)] {
            axes.sort_by_key(|&axis| std::cmp::Reverse(access.strides[axis].unsigned_abs()));
        }
        roles
    }
}

/// The shortest step that an access takes along some axes.
fn finest(access: &Access, axes: &[usize]) -> usize {
    axes.iter()
        .map(|&axis| access.strides[axis].unsigned_abs())
        .filter(|&stride| stride > 0)
        .min()
        .unwrap_or(usize::MAX)
}

impl Kernels<'_> {
    pub(super) fn product(&mut self, task: &ProductTask) -> Result<()> {
        self.computes("product", task.to.dtype)?;
        let in_turn = InTurn::of(&task.space, &task.to);
        for turn in in_turn.turns() {
            let mut task = ProductTask { space: in_turn.space.clone(), ..task.clone() };
            task.operands.iter_mut().chain([&mut task.to]).for_each(turn);
            // Neighbouring threads have neighbouring columns, so those should be neighbours in the result.
            let [rows, columns] = Roles::of(&task).sides;
            if finest(&task.to, &rows) < finest(&task.to, &columns) {
                task.operands.reverse();
            }
            self.in_parts(task)?;
        }
        Ok(())
    }

    /// The tiling that should take the least time, on a device that runs about 128 workgroups at once.
    fn tiling(&self, task: &ProductTask, roles: &Roles) -> Tiling {
        let count = |axes: &[usize]| axes.iter().map(|&axis| task.space[axis]).product::<usize>();
        let (sides, depth, batch) =
            (roles.sides.each_ref().map(|axes| count(axes)), count(&roles.depth), count(&roles.batch));
        let (results, bytes) = (task.results().size(), task.to.dtype.bytes());
        let most_parts =
            (self.abilities.binding_bytes.min(1 << 28) / bytes / results).clamp(1, depth.div_ceil(2 * SIDE));
        let fewest_parts = depth.div_ceil(LONGEST_SUM).min(most_parts);
        let fits = |each: &[usize; 2]| {
            let shared = each.iter().map(|&count| shared_len(count) * count.min(4) * bytes).sum::<usize>();
            shared <= self.abilities.shared_bytes && each[0] * each[1] * bytes <= 256
        };
        let shapes = iproduct!([1, 2, 4, 8], [1, 2, 4, 8]).map(<[usize; 2]>::from).filter(fits);
        let parts = std::iter::successors(Some(fewest_parts), |parts| Some(parts + parts.div_ceil(4)))
            .take_while(|&parts| parts <= most_parts);
        let cycles = |&Tiling { each: [rows, columns], parts }: &Tiling| {
            let groups = batch * parts * sides[0].div_ceil(SIDE * rows) * sides[1].div_ceil(SIDE * columns);
            let (rounds, stretches) = (groups.div_ceil(128), depth.div_ceil(parts * SIDE));
            let arithmetic = 32 * rows * columns + 56 * (rows + columns) + 80;
            // Workgroups that run side by side wait for their loads together.
            let waits = rounds.div_ceil(if rows * columns > 16 { 2 } else { 4 }) * 500;
            let adding = if parts > 1 { 5000 + parts * results / 100 } else { 0 };
            (stretches + 2) * (rounds * arithmetic).max(waits + arithmetic) + adding
        };
        let tilings = iproduct!(shapes, parts).map(|(each, parts)| Tiling { each, parts });
        tilings.min_by_key(cycles).expect("the smallest tile fits every device")
    }

    fn in_parts(&mut self, task: ProductTask) -> Result<()> {
        let roles = Roles::of(&task);
        let tiling = self.tiling(&task, &roles);
        if tiling.parts == 1 {
            return self.write_product(&task, &roles, tiling);
        }
        let (results, dtype) = (task.results(), task.to.dtype);
        let order =
            (0..results.len()).sorted_by_key(|&axis| std::cmp::Reverse(task.to.strides[axis].unsigned_abs()));
        let slot = self.slots.add(dtype, tiling.parts * results.size());
        let to = Access { slot, dtype, offset: 0, strides: dense_strides(&results, order) };
        self.write_product(
            &ProductTask { to: to.clone(), add_into: false, bias: None, rectify: false, ..task.clone() },
            &roles,
            tiling,
        )?;

        let last = |access: &Access, stride: usize| Access {
            strides: access.strides.iter().copied().chain([stride as isize]).collect(),
            ..*access
        };
        let (mut terms, is_finished) =
            (vec![Term::Load(last(&to, results.size()))], task.bias.is_some() || task.rectify);
        terms.extend(is_finished.then_some(Term::Across(Fold::Sum, 0)));
        if let Some(bias) = &task.bias {
            terms.extend([Term::Load(last(bias, 0)), Term::Apply(Func::Add, [1, 2].into())]);
        }
        terms.extend(task.rectify.then(|| Term::Apply(Func::Rectify, [terms.len() - 1].into())));
        let mode = match (is_finished, task.add_into) {
            (true, _) => Mode::Store,
            (_, true) => Mode::AddInto,
            _ => Mode::Fold(Fold::Sum),
        };
        let sum = SweepTask::new(Shape::joined(&results, &[tiling.parts]), terms, last(&task.to, 0), mode);
        self.sweep(SweepTask { whole_rows: is_finished, ..sum })
    }

    fn write_product(
        &mut self,
        task: &ProductTask,
        roles: &Roles,
        Tiling { each, parts }: Tiling,
    ) -> Result<()> {
        let (ProductTask { space, operands: [left, right], to, .. }, mut shader) = (task, self.shader());
        let accesses = [left, right, to].into_iter().chain(&task.bias).collect_vec();
        let [rows, columns, depth, batch] = [&roles.sides[0], &roles.sides[1], &roles.depth, &roles.batch]
            .map(|axes| shader.axes_of(space, axes.iter().copied(), &accesses));
        let (sides, operands) = ([rows, columns], [left, right].map(|operand| shader.reader(operand)));
        let tiles = [0, 1].map(|k| sides[k].count.div_ceil(SIDE * each[k]));
        let stretch = depth.count.div_ceil(parts).next_multiple_of(SIDE);
        let [high, wide, batches, stretch_len, depth_len, results] =
            [tiles[0], tiles[1], batch.count, stretch, depth.count, task.results().size()]
                .map(|count| shader.count(count));
        let lens = sides.each_ref().map(|side| shader.count(side.count));
        // 32 threads that run together own 4 by 8 places, and so read the least of shared memory.
        let mut body = format!(
            "let corner1 = group % {wide} * {}u; let above = group / {wide};
let corner0 = above % {high} * {}u; let layer = above / {high};
let part = layer / {batches}; {}
let first = part * {stretch_len}; let end = min({depth_len}, first + {stretch_len});
let slow = thread / {SIDE}u; let quick = thread % {SIDE}u;
let own0 = thread / 64u * 4u + thread / 8u % 4u; let own1 = thread / 32u % 2u * 8u + thread % 8u;\n",
            SIDE * each[1],
            SIDE * each[0],
            batch.locate("batch", &format!("layer - part * {batches}")),
        );

        // A thread loads one place of the depth, for every sixteenth row. Those lie together in shared memory.
        let (mut fetch, mut share, mut multiply) = (String::new(), String::new(), String::new());
        for k in 0..2 {
            let (width, pitch) = (each[k].min(4), shared_len(each[k]) / SIDE);
            let is_deep =
                finest(&task.operands[k], &roles.depth) < finest(&task.operands[k], &roles.sides[k]);
            let (along, down) = if is_deep { ("slow", "quick") } else { ("quick", "slow") };
            _ = writeln!(
                shader.globals,
                "var<workgroup> tile{k}: array<{}, {}>;",
                shader.typed(&vector(width), to.dtype),
                shared_len(each[k])
            );
            _ = write!(
                fetch,
                "let deep{k} = min(next + {down}, end - 1u); {}",
                depth.locate(&format!("deep{k}"), &format!("deep{k}"))
            );
            _ = writeln!(fetch, "let down{k} = {};", depth.offset(&format!("deep{k}"), k));
            for line in 0..each[k] {
                let name = format!("line{k}_{line}");
                body += &sides[k]
                    .locate(&name, &format!("min(corner{k} + {along} + {}u, {} - 1u)", SIDE * line, lens[k]));
                _ = writeln!(
                    body,
                    "let {name} = {} + {}; var got{k}_{line}: T;",
                    batch.offset("batch", k),
                    sides[k].offset(&name, k)
                );
                let number = operands[k].widened(&format!("{name} + down{k}"));
                _ = writeln!(fetch, "got{k}_{line} = select(T(), {number}, next + {down} < end);");
            }
            for run in 0..each[k] / width {
                let numbers =
                    (run * width..(run + 1) * width).map(|line| format!("got{k}_{line}")).join(", ");
                _ = writeln!(
                    share,
                    "tile{k}[{down} * {pitch}u + {along} + {}u] = {}({numbers});",
                    SIDE * run,
                    vector(width)
                );
                _ = writeln!(
                    multiply,
                    "let run{k}_{run} = tile{k}[level * {pitch}u + own{k} + {}u];",
                    SIDE * run
                );
            }
        }
        let (width, runs) = (each[1].min(4), each[1].div_ceil(4));
        for (row, run) in iproduct!(0..each[0], 0..runs) {
            let (sum, left) = (
                format!("sum{row}_{run}"),
                format!("{}({})", vector(width), number_in("run0_", row, each[0])),
            );
            _ = writeln!(body, "var {sum} = {}();", vector(width));
            _ = match task.summand {
                Summand::Product => writeln!(multiply, "{sum} = fma({left}, run1_{run}, {sum});"),
                Summand::SquaredDifference => {
                    writeln!(multiply, "{{ let gap = {left} - run1_{run}; {sum} = fma(gap, gap, {sum}); }}")
                }
            };
        }
        // The next stretch is loaded while this one is multiplied.
        _ = writeln!(
            body,
            "var next = first;
{{ {fetch} }}
while next < end {{
{share}workgroupBarrier();
next += {SIDE}u;
if next < end {{ {fetch} }}
for (var level = 0u; level < {SIDE}u; level++) {{ {multiply} }}
workgroupBarrier();
}}"
        );

        for (k, line) in (0..2).flat_map(|k| (0..each[k]).map(move |line| (k, line))) {
            let name = format!("place{k}_{line}");
            _ = write!(
                body,
                "let {name} = corner{k} + own{k} + {}u; {}",
                SIDE * line,
                sides[k].locate(&name, &name)
            );
        }
        let (out, bias) = (shader.writer(to), task.bias.as_ref().map(|bias| shader.reader(bias)));
        for (row, column) in iproduct!(0..each[0], 0..each[1]) {
            let names = [format!("place0_{row}"), format!("place1_{column}")];
            let offset = |k| {
                format!(
                    "{} + {} + {}",
                    batch.offset("batch", k),
                    sides[0].offset(&names[0], k),
                    sides[1].offset(&names[1], k)
                )
            };
            let (at, sum) = (
                format!("part * {results} + {}", offset(2)),
                number_in(&format!("sum{row}_"), column, each[1]),
            );
            let added =
                task.add_into.then(|| out.get("at")).or(bias.as_ref().map(|bias| bias.get(&offset(3))));
            _ = write!(
                body,
                "if {} < {} && {} < {} {{ let at = {at}; var value = {sum}; ",
                names[0], lens[0], names[1], lens[1]
            );
            body += &finished(&mut shader, task, added);
            body += &(out.set("at", "value") + "}\n");
        }
        let body = shader.typed(&body, to.dtype);
        self.in_groups(shader, parts * batch.count * tiles[0] * tiles[1], &body)
    }
}

/// Statements that turn the sum in `value` into the result.
fn finished(shader: &mut Shader<'_>, task: &ProductTask, added: Option<String>) -> String {
    let sum = added.map(|added| format!("value += {added}; ")).unwrap_or_default();
    if task.rectify { sum + &shader.apply("value", &Func::Rectify, &["value"], task.to.dtype) } else { sum }
}

/// The vectors in the shared tile of a side with so many lines for each thread. One more in each level of the depth
/// keeps the threads that write a column out of each other's banks.
fn shared_len(each: usize) -> usize {
    SIDE * (SIDE * each.div_ceil(4) + 1)
}

fn vector(width: usize) -> String {
    if width == 1 { "T".into() } else { format!("vec{width}<T>") }
}

/// One of `count` numbers, which lie in vectors whose names begin alike.
fn number_in(vectors: &str, index: usize, count: usize) -> String {
    format!("{vectors}{}{}", index / 4, if count == 1 { "" } else { [".x", ".y", ".z", ".w"][index % 4] })
}
