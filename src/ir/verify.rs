//! All that a back end may take for granted about its work. A failure here is a fault of the planner.

use itertools::Itertools;

use super::DType;
use super::task::{LoopTask, MatrixTask, Mode, SortTask, SweepTask, Task, Term, Work, Write};
use crate::shape::{Shape, column_major, row_major};

/// The first and the last element that are read of an input, if any is.
pub(crate) type Reach = Option<(isize, isize)>;

impl Work {
    /// Asserts that the tasks are sound, and gives what they need of each input.
    pub fn verify(&self) -> Vec<Reach> {
        let Work { tasks, slots, inputs, results } = self;
        // For each slot, the last task that has written to it so far.
        let (mut reaches, mut writer) = (vec![None; *inputs], vec![None; slots.count()]);
        for (time, task) in tasks.iter().enumerate().filter(|(_, task)| !task.is_idle()) {
            for (access, space) in task.footprint().into_iter().filter(|(_, space)| !space.contains(&0)) {
                let (first, last) = access.reach(&space);
                assert_eq!(access.dtype, slots.dtype(access.slot), "a slot is accessed in its own type");
                match reaches.get_mut(access.slot) {
                    Some(reach) => {
                        *reach = Some(reach.map_or((first, last), |(a, b)| (first.min(a), last.max(b))))
                    }
                    None => assert!(
                        first >= 0 && (last as usize) < slots.len(access.slot),
                        "an access stays in its slot"
                    ),
                }
            }
            for write in task.writes() {
                assert!(write.slot >= *inputs, "a task writes to no input");
                writer[write.slot] = Some(time);
            }
            assert!(
                task.reads().iter().all(|read| writer[read.slot] != Some(time)),
                "a task reads nothing that it writes"
            );
            verify_task(task);
        }
        for &result in results {
            let is_written = writer[result].take().is_some() || slots.len(result) == 0;
            assert!(result >= *inputs && is_written, "each result is computed, in a slot of its own");
        }
        reaches
    }
}

fn verify_task(task: &Task) {
    let have_one_type = || task.footprint().iter().map(|(access, _)| access.dtype).all_equal();
    match task {
        Task::Sweep(sweep) => verify_terms(sweep),
        Task::Product(product) => {
            let operands = product.operands.iter().map(|operand| operand.dtype.widened());
            let mut read = operands.chain(product.bias.iter().map(|bias| bias.dtype));
            let dtype = product.to.dtype;
            assert!(read.all(|own| own == dtype) && dtype != DType::I64, "a product is of one float type")
        }
        Task::Running(running) => assert!(!running.from.dtype.is_half(), "half floats are widened first"),
        Task::Recurrence(task) => {
            assert!(
                have_one_type() && task.to.strides == row_major(&task.space),
                "a recurrence fills its rows"
            )
        }
        Task::Sort(SortTask { how, len, from, to, .. }) => {
            let dtype = if how.positions { DType::I64 } else { from.dtype };
            let are_runs = from.strides[..] == [1] && to.strides[..] == [1];
            assert!(
                are_runs && (how.count == *len || how.positions && how.count < *len) && to.dtype == dtype,
                "a sort goes from rows to rows"
            )
        }
        Task::Matrix(MatrixTask { args, to: (to, shape), .. }) => {
            let batch = |shape: &Shape| Shape::of(&shape[..shape.len() - 2]);
            assert!(have_one_type() && to.dtype != DType::I64, "matrices are of one float type");
            assert!(
                args.iter().all(|(_, own)| batch(own) == batch(shape)) && to.strides == column_major(shape),
                "each matrix has a result of its own"
            )
        }
        Task::Take(index) | Task::Put(index) => {
            assert!(
                index.positions.dtype == DType::I64 && index.table.dtype.widened() == index.selection.dtype,
                "positions are integers"
            );
            assert!(
                index.shares_positions() || !index.table.dtype.is_half(),
                "half floats are widened first"
            );
            let is_put = matches!(task, Task::Put(_));
            let has_rows =
                index.shares_positions() && index.shape[index.axis + 1..].iter().product::<usize>() > 1;
            assert!(
                index.repeats == 1
                    || (is_put
                        && has_rows
                        && index.table.dtype != DType::I64
                        && index.count.is_multiple_of(index.repeats)),
                "only rows of floats are put more than once"
            );
            assert!(
                !is_put || (index.table.strides == row_major(&index.shape) && !index.table.dtype.is_half()),
                "entries are put into a row-major table"
            );
        }
        Task::Search { task, .. } => assert!(
            task.table.dtype == task.positions.dtype && task.selection.dtype == DType::I64,
            "a search compares numbers of one type"
        ),
        Task::Draw { draw, key, to } => {
            assert!(
                key.iter().all(|word| word.dtype == DType::I64) && to.dtype == draw.dtype,
                "a key is two integers"
            )
        }
        Task::Loop(looped) => verify_loop(looped),
    }
}

fn verify_terms(sweep: &SweepTask) {
    let types = sweep.types();
    for (term, &to) in sweep.terms.iter().zip(&types) {
        let args = term.args();
        assert!(args.iter().all(|&arg| types[arg] == types[args[0]]), "a term's arguments share a type");
        assert!(
            sweep.whole_rows || !matches!(term, Term::Across(..)),
            "a row is folded where a tile holds all of it"
        );
        if let Some(&arg) = args.first() {
            let from = types[arg];
            let is_cast = from != to && [from, to].contains(&DType::F32);
            assert!(is_cast || !(from.is_half() || to.is_half()), "a half float is cast to or from f32");
        }
    }
    for Write { term, to, mode } in &sweep.writes {
        let is_copy = *mode == Mode::Store && types[*term] == to.dtype;
        assert!(is_copy || !(to.dtype.is_half() || types[*term].is_half()), "a half float is only stored");
    }
}

fn verify_loop(LoopTask { body, states, scanned, turns, stops, args, results }: &LoopTask) {
    assert!(args.len() == body.inputs && results.len() == body.results.len(), "a body fits its loop");
    for (input, ((access, shape), reach)) in args.iter().zip(body.verify()).enumerate() {
        let is_scanned = (*states..states + scanned).contains(&input);
        assert!(!is_scanned || shape[0] == *turns, "a scanned argument has an element for each turn");
        let Some((first, last)) = reach else { continue };
        let mut seen = shape.clone();
        seen.0.iter_mut().take(usize::from(is_scanned)).for_each(|len| *len = 1);
        let (least, most) = access.reach(&seen);
        let is_within = !seen.contains(&0) && least <= access.offset + first && access.offset + last <= most;
        assert!(is_within && access.dtype == body.slots.dtype(input), "a body reads only its own argument");
    }
    for (index, ((access, shape), &slot)) in results.iter().zip(&body.results).enumerate() {
        let rows = if index < *states { 1 } else { *turns };
        let mut strides = row_major(shape);
        if index >= *states {
            strides[0] = strides[0].max(access.strides[0]);
        }
        let is_whole = access.offset == 0 && access.strides == strides;
        let fits = shape.size() == rows * body.slots.len(slot) && access.dtype == body.slots.dtype(slot);
        assert!(is_whole && fits, "a body's result fills its place");
    }
    for ((start, from), (end, to)) in args.iter().zip(results).take(*states) {
        assert!(
            (start.dtype, &start.strides, from) == (end.dtype, &end.strides, to),
            "a state keeps its layout"
        );
    }
    assert!(
        !stops || (*states > 0 && args[0].0.dtype == DType::F64 && args[0].1.is_empty()),
        "a loop stops on a number"
    );
}
