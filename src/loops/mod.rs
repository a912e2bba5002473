//! Loops over trees. Each means the plain Rust loop, and inside `compile` its body is recorded once.

mod recorded;
mod state;

use itertools::Itertools;

use crate::compile::lift;
use crate::error::{Combinator, Error, OrPanic, Result};
use crate::ext::Cells;
use crate::shape::Shape;
use crate::tensor::Tensor;
use crate::tree::{Misfit, Tree, lent_leaves, misfit, refilled};

/// Carries a state along the first axis of `xs`. It gives the last state, and the stack of all that the turns gave.
///
/// `f(state, x)` gives the next state and a value to stack, which may be `()`. The state keeps its structure, shapes and
/// types, except that a plain number may settle to the type that `f` gives it. With no turns, `f` is called once on
/// zeros to learn the shapes. Inside [`compile`](crate::compile()) it stays a loop, with derivatives of every order.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let (last, all) = scan(|total, x| (total + x, total + x), &Tensor::from(0), &tensor![1, 2, 3]);
/// assert_eq!((last, all), (6.into(), tensor![1, 3, 6]));
/// ```
///
/// # Panics
/// If the leaves of `xs` differ in length or there is none, or if the state or the values change their form.
#[doc(alias("fori_loop", "fold", "accumulate"))]
#[track_caller]
pub fn scan<S: Tree, X: Tree, Y: Tree>(f: impl Fn(&S, &X) -> (S, Y), start: &S, xs: &X) -> (S, Y) {
    let (op, count) = ("scan", common_length("scan", xs).or_panic());
    let run =
        || turn_by_turn(op, &f, start, xs, count)?.map_or_else(|| recorded::scan(&f, start, xs, count), Ok);
    Combinator::here(op).call(&[[]; 0], run).or_panic()
}

/// Applies `f` to a state for as long as `holds` gives a scalar that is not 0.
///
/// The state keeps its form, as in [`scan`]. Under `ext`, each cell stops at its own turn.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let power = compile1(|n| repeat_while(|p| p.less(n), |p| 2 * p, &Tensor::from(1)));
/// assert_eq!(power(&1000.into()), 1024);
/// ```
///
/// # Panics
/// If `holds` gives no scalar, or the state changes its form. Inside `compile` a gradient cannot go back through it,
/// though [`jvp`](crate::jvp) can go forwards.
#[doc(alias("while_loop", "while"))]
#[track_caller]
pub fn repeat_while<S: Tree>(holds: impl Fn(&S) -> Tensor, f: impl Fn(&S) -> S, start: &S) -> S {
    let op = "repeat_while";
    let holds = |state: &S| match holds(state) {
        answer if answer.is_scalar() => Ok(answer),
        answer => {
            let cause = format!("the condition has shape {}, but must be a scalar", answer.shape());
            Err(Error::new(
                op,
                cause,
                "reduce it with `max(..)` or `min(..)`, or give each cell its own loop with `ext1`",
            ))
        }
    };
    let run = || {
        let mut state = start.map_leaves(Tensor::clone);
        loop {
            let goes_on = holds(&state)?;
            if goes_on.is_symbolic() || is_symbolic(&state) {
                return recorded::repeat_while(&holds, &f, &state, &goes_on);
            }
            if goes_on.primal() == 0 {
                return Ok(state);
            }
            state = state::next(op, &state, f(&state))?;
        }
    };
    Combinator::here(op).call(&[[]; 0], run).or_panic()
}

/// [`tmap`](crate::tmap) for trees: it pairs the elements of all the leaves of `xs`, and stacks what `f` gives.
///
/// Inside [`compile`](crate::compile()), `f` is recorded once and lifted over all elements.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let (sums, gaps) = tmap_tree(|(a, b)| (a + b, a - b), &(tensor![5, 6], tensor![1, 2]));
/// assert_eq!((sums, gaps), (tensor![6, 8], tensor![4, 4]));
/// ```
///
/// # Panics
/// If the leaves of `xs` differ in length or there is none, or if the results differ in form.
#[doc(alias = "vmap")]
#[track_caller]
pub fn tmap_tree<X: Tree, Y: Tree>(f: impl Fn(&X) -> Y, xs: &X) -> Y {
    let (op, count) = ("tmap_tree", common_length("tmap_tree", xs).or_panic());
    let run = || {
        if let Some(((), ys)) = turn_by_turn(op, &|(), x| ((), f(x)), &(), xs, count)? {
            return Ok(ys);
        }
        let mut y = None;
        let stacks =
            lift(&lent_leaves(xs), |elements| Ok(y.insert(f(&refilled(xs, elements.to_vec()))).leaves()))?;
        Ok(refilled(&y.expect("it was recorded"), stacks))
    };
    Combinator::here(op).call(&[[]; 0], run).or_panic()
}

/// The plain loop, unless it turns out to be inside a recording.
fn turn_by_turn<S: Tree, X: Tree, Y: Tree>(
    op: &'static str,
    f: &impl Fn(&S, &X) -> (S, Y),
    start: &S,
    xs: &X,
    count: usize,
) -> Result<Option<(S, Y)>> {
    if is_symbolic(start) || is_symbolic(xs) {
        return Ok(None);
    }
    let element = |turn: usize| xs.map_leaves(|leaf| leaf.tref(turn));
    let zeros = || xs.map_leaves(|leaf| Tensor::from(0).cast(leaf.dtype()).broadcast_to(&leaf.shape()[1..]));
    let (next, first) = f(start, &if count > 0 { element(0) } else { zeros() });
    // All of these were constants, but `f` may have captured something that is being recorded.
    if is_symbolic(&next) || is_symbolic(&first) {
        return Ok(None);
    }
    let mut state = state::next(op, start, next)?;
    let mut stacks = lent_leaves(&first).iter().map(|_| Cells::new(op, Shape::of(&[count]))).collect_vec();
    if count == 0 {
        let empty: Vec<_> =
            stacks.into_iter().zip(lent_leaves(&first)).map(|(stack, y)| stack.none_like(y)).try_collect()?;
        return Ok(Some((state::settled_like(start, &state)?, refilled(&first, empty))));
    }
    let mut stack =
        |y: &Y| stacks.iter_mut().zip(lent_leaves(y)).for_each(|(stack, leaf)| stack.gather(|| leaf.clone()));
    stack(&first);
    for turn in 1..count {
        let (next, y) = f(&state, &element(turn));
        if let Some(misfit) = misfit(&first, &y) {
            let cause = format!("the value of turn {turn} is unlike that of turn 0: {misfit}");
            return Err(Error::new(
                op,
                cause,
                "a tensor is rectangular, so give the same form at every turn",
            ));
        }
        stack(&y);
        state = state::next(op, &state, next)?;
    }
    Ok(Some((state, refilled(&first, stacks.into_iter().map(Cells::finish).collect::<Result<Vec<_>>>()?))))
}

fn is_symbolic(tree: &impl Tree) -> bool {
    lent_leaves(tree).iter().any(|leaf| leaf.is_symbolic())
}

/// The length of the first axis, which all leaves must share.
fn common_length(op: &'static str, xs: &impl Tree) -> Result<usize> {
    let lengths = lent_leaves(xs).iter().map(|leaf| leaf.lent_shape().first().copied()).collect_vec();
    let leaf = |place: usize| {
        format!("{} has shape {}", Misfit::leaf(&xs.names()[place]), lent_leaves(xs)[place].shape())
    };
    let (cause, help) = match lengths.iter().position(|len| len.is_none() || *len != lengths[0]) {
        None if lengths.is_empty() => {
            ("there is no tensor to go along".to_owned(), "give one, such as `Tensor::arange(0, turns, 1)`")
        }
        None => return Ok(lengths[0].expect("it is no scalar")),
        Some(odd) if lengths[odd].is_none() => {
            (format!("{}, so it has no elements", leaf(odd)), "capture what all turns share")
        }
        Some(odd) => (
            format!("{}, but {}", leaf(odd), leaf(0)),
            "give all leaves the same length, and capture what all turns share",
        ),
    };
    Err(Error::new(op, cause, help))
}
