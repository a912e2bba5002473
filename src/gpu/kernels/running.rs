//! Running sums and products, and the positions of extremes. A thread takes a short stretch of a line, and long lines take
//! several passes.

use super::Kernels;
use super::shader::{Place, Shader};
use crate::error::Result;
use crate::ir::task::{Access, RecurrenceTask, RunningTask};
use crate::ir::{DType, Fold, Func, Scalar};
use crate::shape::Shape;

const STRETCH: usize = 32;
const LONGEST_RECURRENCE: usize = 4096;

/// The accesses of a shader whose threads each have a `line` along the last axis, and a `part` of that.
pub(super) struct Lines {
    /// The statements that find them.
    pub start: String,
    pub count: usize,
    places: Vec<(Place, String)>,
}

impl Lines {
    /// So many of the `accesses` are read, and the others written.
    pub fn new(
        shader: &mut Shader<'_>,
        space: &Shape,
        parts: usize,
        accesses: &[&Access],
        reads: usize,
    ) -> Lines {
        let last = space.len() - 1;
        let lines = shader.axes_of(space, 0..last, accesses);
        let count = shader.count(parts);
        let mut start = format!("let line = index / {count}; let part = index - line * {count};\n");
        start += &format!("let len = {}; {}", shader.count(space[last]), lines.locate("line", "line"));
        let place = |(k, access): (usize, &&Access)| {
            let place = if k < reads { shader.reader(access) } else { shader.writer(access) };
            (place, format!("{} + {}", lines.offset("line", k), shader.stride(access.strides[last])))
        };
        Lines { start, count: lines.count * parts, places: accesses.iter().enumerate().map(place).collect() }
    }

    pub fn get(&self, access: usize, at: &str) -> String {
        let (place, step) = &self.places[access];
        place.get(&format!("{step} * ({at})"))
    }

    pub fn set(&self, access: usize, at: &str, value: &str) -> String {
        let (place, step) = &self.places[access];
        place.set(&format!("{step} * ({at})"), value)
    }
}

/// `space`, with lines of another length.
pub(super) fn with_len(space: &Shape, len: usize) -> Shape {
    Shape::joined(&space[..space.len() - 1], &[len])
}

impl Kernels<'_> {
    pub(super) fn running(&mut self, RunningTask { space, how, from, to }: &RunningTask) -> Result<()> {
        self.computes(how.name(), from.dtype)?;
        match how {
            Fold::Sum => self.running_fold(space, *how, from, to),
            Fold::Max | Fold::Min => self.extremes(space, *how, from, None, to),
        }
    }

    /// Each number needs the last, so one thread has a whole line. It makes a bounded number of steps in each pass.
    pub(super) fn recurrence(
        &mut self,
        RecurrenceTask { space, start, from, factors, to }: &RecurrenceTask,
    ) -> Result<()> {
        self.computes("cumprod", to.dtype)?;
        for first in (0..space[space.len() - 1]).step_by(LONGEST_RECURRENCE) {
            let mut shader = self.shader();
            let lines = Lines::new(&mut shader, space, 1, &[from, factors, to], 2);
            let body = format!(
                "{}let first = {}; var total = {};
if first > 0u {{ total = {}; }}
for (var at = first; at < min(len, first + {LONGEST_RECURRENCE}u); at++) {{ {}{}{} }}\n",
                lines.start,
                shader.count(first),
                shader.number(Scalar::of(to.dtype, f64::from(*start))),
                lines.get(2, "first - 1u"),
                shader.apply("total", &Func::Mul, &["total", &lines.get(1, "at")], to.dtype),
                shader.fold_in("total", Fold::Sum, &lines.get(0, "at"), to.dtype),
                lines.set(2, "at", "total"),
            );
            self.for_each(shader, lines.count, &body)?;
        }
        Ok(())
    }

    fn running_fold(&mut self, space: &Shape, how: Fold, from: &Access, to: &Access) -> Result<()> {
        let parts = with_len(space, space[space.len() - 1].div_ceil(STRETCH));
        if parts[parts.len() - 1] == 1 {
            return self.stretches(space, how, &[from, to], true);
        }
        let [totals, before] = [(); 2].map(|()| self.row_major(from.dtype, &parts));
        self.stretches(space, how, &[from, &totals], false)?;
        self.running_fold(&parts, how, &totals, &before)?;
        self.stretches(space, how, &[from, &before, to], true)
    }

    /// Folds each stretch of the first access into the last: at each of its places if it `runs`, and else to one
    /// total. An access between them has the running totals of the stretches.
    fn stretches(&mut self, space: &Shape, how: Fold, accesses: &[&Access], runs: bool) -> Result<()> {
        let (mut shader, dtype, out) = (self.shader(), accesses[0].dtype, accesses.len() - 1);
        let lines = Lines::new(&mut shader, space, space[space.len() - 1].div_ceil(STRETCH), accesses, out);
        let (nothing, fold) =
            (shader.number(how.identity(dtype)), shader.fold_in("total", how, &lines.get(0, "at"), dtype));
        let carry = match out {
            2 => format!(
                "if part > 0u {{ {} }}",
                shader.fold_in("value", how, &lines.get(1, "part - 1u"), dtype)
            ),
            _ => String::new(),
        };
        let (each, last) = match runs {
            true => (format!("var value = total; {carry} {}", lines.set(out, "at", "value")), String::new()),
            false => (String::new(), lines.set(out, "part", "total")),
        };
        let body = format!(
            "{}var total = {nothing};
for (var at = part * {STRETCH}u; at < min(len, (part + 1u) * {STRETCH}u); at++) {{ {fold} {each} }}
{last}",
            lines.start
        );
        self.for_each(shader, lines.count, &body)
    }

    /// `places` are where the numbers came from, if an earlier pass has chosen them.
    fn extremes(
        &mut self,
        space: &Shape,
        how: Fold,
        from: &Access,
        places: Option<&Access>,
        to: &Access,
    ) -> Result<()> {
        let count = space[space.len() - 1].div_ceil(STRETCH);
        let parts = with_len(space, count);
        let chosen = (count > 1).then(|| [DType::I64, from.dtype].map(|dtype| self.row_major(dtype, &parts)));
        let mut accesses: Vec<_> = [from].into_iter().chain(places).collect();
        let (mut shader, out) = (self.shader(), accesses.len());
        accesses.extend(chosen.as_ref().map_or(vec![to], |chosen| chosen.iter().collect()));
        let lines = Lines::new(&mut shader, space, count, &accesses, out);
        let beats = if how == Fold::Max { "less_T(best, x)" } else { "less_T(x, best)" };
        let body = format!(
            "{}var found = part * {STRETCH}u; var best = {};
for (var at = found + 1u; at < min(len, (part + 1u) * {STRETCH}u); at++) {{
let x = {};
if {beats} || (nan_T(x) && !nan_T(best)) {{ best = x; found = at; }}
}}
{}{}",
            lines.start,
            lines.get(0, "found"),
            lines.get(0, "at"),
            lines.set(
                out,
                "part",
                &if places.is_some() { lines.get(1, "found") } else { "Pair(found, 0u)".into() }
            ),
            if chosen.is_some() { lines.set(out + 1, "part", "best") } else { String::new() },
        );
        let body = shader.typed(&body, from.dtype);
        self.for_each(shader, lines.count, &body)?;
        chosen.map_or(Ok(()), |[places, best]| self.extremes(&parts, how, &best, Some(&places), to))
    }
}
