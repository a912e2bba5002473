//! The shader for one pass of a sweep: maps, and folds along one set of axes.
//!
//! The positions of the other axes are its rows. Several lanes of a workgroup share a row: each folds every so many of
//! its numbers, and then they combine their totals. A term that needs a total is computed in a further walk along the row.

use std::fmt::Write as _;

use itertools::Itertools;

use super::shader::{Axes, Place, Shader};
use super::sweep::needed_by;
use super::{BUSY, Kernels, THREADS};
use crate::error::Result;
use crate::ir::task::{Access, Mode, SweepTask, Term, Write};
use crate::ir::{DType, Fold, Scalar};
use crate::shape::{AxisSet, Shape};

/// The most numbers that a lane adds in turn, so that a long sum does not drift.
const LONGEST_STRETCH: usize = 256;
/// A row is not cut into parts that leave a lane fewer.
const SHORTEST_STRETCH: usize = 16;

pub(super) struct Pass {
    /// Here `Across` folds along all the `folded` axes.
    pub task: SweepTask,
    pub folded: AxisSet,
}

/// How the threads share a pass.
#[derive(Clone, Copy)]
struct Sharing {
    /// The threads of one row, a power of two.
    lanes: usize,
    /// Neighbouring threads are lanes of one row, and else they have neighbouring rows. That follows the memory.
    runs_along: bool,
    /// A long row is cut into so many, whose totals a later pass folds.
    parts: usize,
}

impl Pass {
    fn sharing(&self) -> Sharing {
        let Pass { task: SweepTask { space, whole_rows, .. }, folded } = self;
        let (len, lead) = (folded.count_in(space), self.task.loads().max_by_key(|load| load.met_in(space)));
        let moving = |load: &Access| {
            (0..space.len()).filter(|&axis| space[axis] > 1 && load.strides[axis] != 0).collect_vec()
        };
        let finest =
            lead.and_then(|load| moving(load).into_iter().min_by_key(|&axis| load.strides[axis].abs()));
        let (rows, runs_along) = (space.size() / len, finest.is_none_or(|axis| folded.has(axis)));
        // With many rows each lane takes more, since combining costs more than folding.
        let stretch =
            (space.size() / BUSY).clamp(if len <= 8 { 8 } else { 2 }, if runs_along { 16 } else { 64 });
        let most = if runs_along { THREADS } else { THREADS / rows.next_power_of_two().min(32) };
        let lanes = len.div_ceil(stretch).next_power_of_two().min(most);
        let longest = (space.size() / BUSY).clamp(SHORTEST_STRETCH, LONGEST_STRETCH);
        let is_long = len > lanes * (2 * longest).min(LONGEST_STRETCH) && !whole_rows;
        Sharing { lanes, runs_along, parts: if is_long { len.div_ceil(lanes * longest) } else { 1 } }
    }
}

impl Kernels<'_> {
    pub(super) fn pass(&mut self, Pass { mut task, folded }: Pass) -> Result<()> {
        if task.writes.is_empty() {
            return Ok(());
        }
        let is_needed = needed_by(&task.terms, task.writes.iter().map(|write| write.term), |_| false);
        for (term, _) in task.terms.iter_mut().zip(is_needed).filter(|(_, is_needed)| !is_needed) {
            *term = Term::Number(Scalar::ZERO);
        }
        let mut pass = Pass { task, folded };
        let (sharing, mut finishes) = (pass.sharing(), Vec::new());
        let SweepTask { space, terms, writes, .. } = &mut pass.task;
        let mut totals = Shape::joined(&[sharing.parts], &folded.reduce(space, true));
        for write in writes.iter_mut().filter(|write| write.mode != Mode::Store) {
            let how = if let Mode::Fold(how) = write.mode { how } else { Fold::Sum };
            if folded.count_in(space) > 1 {
                terms.push(Term::Across(how, write.term));
                write.term = terms.len() - 1;
            }
            if sharing.parts > 1 {
                let all = self.row_major(write.to.dtype, &totals);
                let own = Access { strides: all.strides[1..].into(), ..all };
                let mut to = std::mem::replace(&mut write.to, own);
                to.strides.insert(0, 0);
                let mode = std::mem::replace(&mut write.mode, Mode::Store);
                finishes.push(SweepTask::new(totals.clone(), vec![Term::Load(all)], to, mode));
            }
        }
        totals.0[0] = 1;
        self.write_pass(&pass, sharing, totals.size())?;
        finishes.into_iter().try_for_each(|finish| self.sweep(finish))
    }

    fn write_pass(&mut self, Pass { task, folded }: &Pass, sharing: Sharing, rows: usize) -> Result<()> {
        let (space, types, mut shader) = (&task.space, task.types(), self.shader());
        for term in &task.terms {
            match term {
                Term::Apply(func, args) => self.applies(func, types[args[0]])?,
                Term::Across(how, arg) => self.computes(how.name(), types[*arg])?,
                Term::Load(_) | Term::Number(_) => {}
            }
        }
        let mut additions = task.writes.iter().filter(|write| write.mode == Mode::AddInto);
        additions.try_for_each(|write| self.computes("add", write.to.dtype))?;
        let accesses = task.accesses().collect_vec();
        let [kept, along] = [false, true].map(|side| {
            shader.axes_of(space, (0..space.len()).filter(|&axis| folded.has(axis) == side), &accesses)
        });
        let loads = task.loads().count();
        let place = |(k, access): (usize, &&Access)| {
            if k < loads { shader.reader(access) } else { shader.writer(access) }
        };
        let places = accesses.iter().enumerate().map(place).collect();
        let moves = |access: &&Access| {
            (0..space.len()).any(|axis| folded.has(axis) && space[axis] > 1 && access.strides[axis] != 0)
        };
        let moves = accesses.iter().map(moves).collect();
        let mut text = Text { task, types, shader, kept, along, places, moves, sharing, body: String::new() };
        text.begin(rows);
        text.walks();
        self.in_groups(text.shader, (rows * sharing.parts).div_ceil(THREADS / sharing.lanes), &text.body)
    }
}

/// The shader of a pass, as it is written. Its accesses are numbered with the loads first.
struct Text<'a> {
    task: &'a SweepTask,
    types: Vec<DType>,
    shader: Shader<'a>,
    kept: Axes,
    along: Axes,
    places: Vec<Place>,
    /// For each access, whether it moves along a row.
    moves: Vec<bool>,
    sharing: Sharing,
    body: String,
}

impl Text<'_> {
    /// Finds the thread's row, its lane, and the stretch of the row that its lanes share.
    fn begin(&mut self, rows: usize) {
        let (Sharing { lanes, runs_along, parts }, shader, body) =
            (self.sharing, &mut self.shader, &mut self.body);
        let (count, len) = (shader.count(rows * parts), shader.count(self.along.count));
        if lanes == 1 {
            _ = writeln!(body, "let task = group * {THREADS}u + thread; if task >= {count} {{ return; }}");
            _ = writeln!(body, "let lanes = 1u; let lane = 0u; let is_live = true;");
        } else {
            let (lane_bits, row_bits) = (shader.word(lanes.ilog2()), shader.word((THREADS / lanes).ilog2()));
            let (lane, own, gap) = match runs_along {
                true => ("thread & (lanes - 1u)".into(), format!("thread >> {lane_bits}"), "1u".into()),
                false => (
                    format!("thread >> {row_bits}"),
                    format!("thread & ((1u << {row_bits}) - 1u)"),
                    format!("1u << {row_bits}"),
                ),
            };
            // A thread past the last row repeats it, since all must reach each barrier.
            _ = writeln!(body, "let lanes = 1u << {lane_bits}; let lane = {lane}; let gap = {gap};");
            _ = writeln!(body, "let wanted = (group << {row_bits}) + ({own});");
            _ = writeln!(body, "let is_live = wanted < {count}; let task = min(wanted, {count} - 1u);");
        }
        if parts == 1 {
            _ = writeln!(body, "let row = task; let earlier = 0u; let first = 0u; let end = {len};");
        } else {
            let (rows, stretch) = (shader.count(rows), shader.count(self.along.count.div_ceil(parts)));
            _ = writeln!(
                body,
                "let part = task / {rows}; let earlier = part * {rows}; let row = task - earlier;"
            );
            _ = writeln!(body, "let first = part * {stretch}; let end = min({len}, first + {stretch});");
        }
        *body += &self.kept.locate("row", "row");
        for k in 0..self.places.len() {
            _ = writeln!(body, "let start{k} = {};", self.kept.offset("row", k));
        }
    }

    fn walks(&mut self) {
        let SweepTask { terms, writes, .. } = self.task;
        // For each term: how many walks must come before it, and whether it differs along a row.
        let (mut after, mut varies, mut loads) = (Vec::<usize>::new(), Vec::<bool>::new(), 0..);
        for term in terms {
            let (args, is_total) = (term.args().iter(), matches!(term, Term::Across(..)));
            after.push(args.clone().map(|&arg| after[arg]).max().unwrap_or(0) + usize::from(is_total));
            let moves = term.as_load().is_some_and(|_| self.moves[loads.next().expect("it is endless")]);
            varies.push(moves || (!is_total && args.clone().any(|&arg| varies[arg])));
        }
        let (spread, single): (Vec<_>, Vec<_>) =
            (loads.start..).zip(writes).partition(|(k, _)| self.moves[*k]);
        let is_needed = needed_by(terms, writes.iter().map(|write| write.term), |_| false);
        for walk in 0..=after.iter().copied().max().unwrap_or(0) {
            let fixed =
                (0..terms.len()).filter(|&index| is_needed[index] && after[index] == walk && !varies[index]);
            fixed.for_each(|index| self.term(index));
            let totals = terms.iter().enumerate().filter_map(|(index, term)| match term {
                Term::Across(how, arg) if after[index] == walk + 1 => Some((index, *how, *arg)),
                _ => None,
            });
            let (totals, stores) =
                (totals.collect_vec(), spread.iter().filter(|(_, write)| after[write.term] == walk));
            let roots =
                totals.iter().map(|&(.., arg)| arg).chain(stores.clone().map(|(_, write)| write.term));
            let is_met = needed_by(terms, roots, |index| !varies[index]);
            if !is_met.contains(&true) {
                continue;
            }
            for &(index, how, _) in &totals {
                _ = writeln!(
                    self.body,
                    "var t{index} = {};",
                    self.shader.number(how.identity(self.types[index]))
                );
            }
            self.body += "for (var step = first + lane; step < end; step += lanes) {\n";
            self.body += &self.along.locate("step", "step");
            (0..terms.len())
                .filter(|&index| is_met[index] && varies[index])
                .for_each(|index| self.term(index));
            for &(index, how, arg) in &totals {
                self.body +=
                    &self.shader.fold_in(&format!("t{index}"), how, &format!("t{arg}"), self.types[index]);
            }
            stores.for_each(|&(k, write)| self.store(k, write, "is_live"));
            self.body += "}\n";
            if self.sharing.lanes > 1 {
                totals.into_iter().for_each(|(index, how, _)| self.combine(index, how));
            }
        }
        single.into_iter().for_each(|(k, write)| self.store(k, write, "is_live && lane == 0u"));
    }

    fn offset(&self, access: usize) -> String {
        format!("start{access} + {}", self.along.offset("step", access))
    }

    fn term(&mut self, index: usize) {
        let (terms, name) = (&self.task.terms, format!("t{index}"));
        match &terms[index] {
            Term::Load(_) => {
                let k = terms[..index].iter().filter_map(Term::as_load).count();
                self.body += &format!("let {name} = {};\n", self.places[k].get(&self.offset(k)));
            }
            Term::Number(number) => _ = writeln!(self.body, "let {name} = {};", self.shader.number(*number)),
            Term::Apply(func, args) => {
                let names = args.iter().map(|arg| format!("t{arg}")).collect_vec();
                _ = write!(self.body, "var {name}: {}; ", self.shader.ty(self.types[index]));
                self.body += &self.shader.apply(
                    &name,
                    func,
                    &names.iter().map(|name| &**name).collect_vec(),
                    self.types[args[0]],
                );
            }
            // The walk before has left it.
            Term::Across(..) => {}
        }
    }

    /// Gives each lane the total of all those of its row.
    fn combine(&mut self, index: usize, how: Fold) {
        let (dtype, total) = (self.types[index], format!("t{index}"));
        let totals = format!("totals_{dtype}");
        if !self.shader.globals.contains(&totals) {
            self.shader.globals +=
                &format!("var<workgroup> {totals}: array<{}, {THREADS}>;\n", self.shader.ty(dtype));
        }
        let fold = self.shader.fold_in(&total, how, &format!("{totals}[thread + reach * gap]"), dtype);
        _ = writeln!(
            self.body,
            "{totals}[thread] = {total}; workgroupBarrier();
for (var reach = lanes >> 1u; reach > 0u; reach >>= 1u) {{
if lane < reach {{ {fold} {totals}[thread] = {total}; }}
workgroupBarrier();
}}
{total} = {totals}[thread - lane * gap]; workgroupBarrier();"
        );
    }

    fn store(&mut self, k: usize, write: &Write, condition: &str) {
        // The totals of the parts lie one after another.
        let offset = if self.moves[k] { self.offset(k) } else { format!("earlier + start{k}") };
        _ = write!(self.body, "if {condition} {{ var value = t{}; ", write.term);
        if write.mode == Mode::AddInto {
            self.body +=
                &self.shader.fold_in("value", Fold::Sum, &self.places[k].get(&offset), write.to.dtype);
        }
        self.body += &(self.places[k].set(&offset, "value") + "}\n");
    }
}
