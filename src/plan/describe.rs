//! A plan in words: what fused, and which kernel runs each step.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{InputLayout, Origin, plan};
use crate::ir::task::{Access, LoopTask, Mode, Summand, SweepTask, Task, Term, Work};
use crate::ir::{Fold, Func, Graph, MatrixOp};
use crate::shape::Shape;

/// Inputs are `x0, x1, ..`; what kernels store is `t0, t1, ..`, in order.
struct Names {
    inputs: usize,
    stored: FxHashMap<usize, usize>,
}

impl Names {
    fn of(&mut self, slot: usize) -> String {
        let next = self.stored.len();
        if slot < self.inputs {
            format!("x{slot}")
        } else {
            format!("t{}", self.stored.entry(slot).or_insert(next))
        }
    }
}

/// One line for each task, the names of the results, and the bytes of the temporaries.
pub(crate) fn describe(graph: &Graph, inputs: &[InputLayout]) -> (Vec<String>, String, usize) {
    let (work, outputs) = plan(graph, inputs, super::Limits::WIDEST);
    let (steps, mut names) = steps(&work);
    let mut returned = outputs.iter().map(|output| match output.of {
        Origin::Input(slot) => names.of(slot),
        Origin::Computed(index) => names.of(work.results[index]),
        Origin::Number(number) => number.to_f64().to_string(),
    });
    (steps, returned.join(", "), temporary_bytes(&work))
}

fn steps(work: &Work) -> (Vec<String>, Names) {
    let mut names = Names { inputs: work.inputs, stored: FxHashMap::default() };
    (work.tasks.iter().map(|task| step(task, &mut names)).collect(), names)
}

/// The memory that holds what tasks hand to each other, if all of it were alive at once.
fn temporary_bytes(work: &Work) -> usize {
    let mut bytes = vec![0; work.slots.count()];
    work.tasks
        .iter()
        .flat_map(Task::writes)
        .for_each(|write| bytes[write.slot] = work.slots.bytes(write.slot));
    work.results.iter().for_each(|&result| bytes[result] = 0);
    let bodies = work
        .tasks
        .iter()
        .map(|task| if let Task::Loop(looped) = task { temporary_bytes(&looped.body) } else { 0 });
    bytes.into_iter().chain(bodies).sum()
}

/// The loop, and under it its body, which names its own inputs and results afresh.
fn loop_step(looped: &LoopTask, names: &mut Names) -> String {
    let mut list =
        |accesses: &[(Access, _)]| accesses.iter().map(|(access, _)| names.of(access.slot)).join(", ");
    let turns = if looped.stops { "until it stops".to_owned() } else { format!("of {} turns", looped.turns) };
    let (steps, mut inner) = steps(&looped.body);
    let body = steps.iter().flat_map(|step| step.lines()).map(|line| format!("\n     {line}")).join("");
    let next = looped.body.results.iter().map(|&slot| inner.of(slot)).join(", ");
    format!("loop {turns}: {} = turns({}){body}\n     next {next}", list(&looped.results), list(&looped.args))
}

fn step(task: &Task, names: &mut Names) -> String {
    let mut name = |access: &Access| names.of(access.slot);
    let (kernel, space, work) = match task {
        Task::Sweep(sweep) => {
            let folds =
                sweep.whole_rows || sweep.writes.iter().any(|write| matches!(write.mode, Mode::Fold(_)));
            (if folds { "reduce" } else { "map" }, &sweep.space, sweep_work(sweep, names))
        }
        Task::Product(product) => {
            let [a, b] = product.operands.each_ref().map(&mut name);
            let mut work = match product.summand {
                Summand::Product => format!("sum({a} * {b})"),
                Summand::SquaredDifference => format!("sum(sqr({a} - {b}))"),
            };
            if let Some(bias) = &product.bias {
                work = format!("{work} + {}", name(bias));
            }
            if product.rectify {
                work = format!("rectify({work})");
            }
            let assign = if product.add_into { "+=" } else { "=" };
            ("matrix product", &product.space, format!("{} {assign} {work}", name(&product.to)))
        }
        Task::Running(running) => {
            let what = if running.how == Fold::Sum { "cum" } else { "arg" };
            (
                "running fold",
                &running.space,
                format!("{} = {what}{}({})", name(&running.to), running.how.name(), name(&running.from)),
            )
        }
        Task::Recurrence(task) => {
            let work = format!("{} = recur({}, {})", name(&task.to), name(&task.from), name(&task.factors));
            ("running fold", &task.space, work)
        }
        Task::Sort(sort) => {
            let what = if sort.how.positions { "argsort" } else { "sort" };
            (
                "sort",
                &Shape::of(&[sort.rows, sort.len]),
                format!("{} = {what}({})", name(&sort.to), name(&sort.from)),
            )
        }
        Task::Matrix(task) => {
            let (to, args) = (name(&task.to.0), task.args.iter().map(|(access, _)| name(access)).join(", "));
            let what = if task.op == MatrixOp::Lu { "lu" } else { task.op.name() };
            ("linear algebra", &task.args[0].1, format!("{to} = {what}({args})"))
        }
        Task::Take(take) => (
            "gather",
            &take.shape,
            format!("{} = {}[{}]", name(&take.selection), name(&take.table), name(&take.positions)),
        ),
        Task::Put(put) => (
            "scatter",
            &put.shape,
            format!("{}[{}] += {}", name(&put.table), name(&put.positions), name(&put.selection)),
        ),
        Task::Search { task, .. } => (
            "search",
            &task.selected(),
            format!(
                "{} = searchsorted({}, {})",
                name(&task.selection),
                name(&task.table),
                name(&task.positions)
            ),
        ),
        Task::Loop(looped) => return loop_step(looped, names),
        Task::Draw { draw, to, .. } => ("random", &draw.shape, format!("{} = {:?}", name(to), draw.from)),
    };
    format!("{kernel} over {space}: {work}")
}

fn sweep_work(sweep: &SweepTask, names: &mut Names) -> String {
    let mut readers = vec![0; sweep.terms.len()];
    let reads = sweep.terms.iter().flat_map(Term::args).chain(sweep.writes.iter().map(|write| &write.term));
    reads.for_each(|&term| readers[term] += 1);
    let (mut texts, mut lines) = (Vec::<String>::new(), Vec::new());
    for (term, readers) in sweep.terms.iter().zip(readers) {
        let text = match term {
            Term::Load(access) => names.of(access.slot),
            Term::Number(number) => number.to_f64().to_string(),
            Term::Across(how, arg) => format!("row_{}({})", how.name(), bare(&texts[*arg])),
            Term::Apply(func, args) => match infix(func) {
                Some(sign) => format!("({} {sign} {})", texts[args[0]], texts[args[1]]),
                None => format!("{}({})", func.name(), args.iter().map(|&arg| bare(&texts[arg])).join(", ")),
            },
        };
        // A value that is read twice gets a name, as it is computed once.
        if readers > 1 && !term.args().is_empty() {
            lines.push(format!("v{} = {}", lines.len(), bare(&text)));
            texts.push(format!("v{}", lines.len() - 1));
        } else {
            texts.push(text);
        }
    }
    for write in &sweep.writes {
        let (to, value) = (names.of(write.to.slot), bare(&texts[write.term]));
        lines.push(match write.mode {
            Mode::Store => format!("{to} = {value}"),
            Mode::Fold(how) => format!("{to} = {}({value})", how.name()),
            Mode::AddInto => format!("{to} += {value}"),
        });
    }
    lines.join("; ")
}

fn infix(func: &Func) -> Option<&'static str> {
    Some(match func {
        Func::Add => "+",
        Func::Sub => "-",
        Func::Mul => "*",
        Func::Div => "/",
        _ => return None,
    })
}

/// Without the brackets around an infix operation.
fn bare(text: &str) -> &str {
    text.strip_prefix('(').and_then(|inner| inner.strip_suffix(')')).unwrap_or(text)
}
