//! A user's rule for a gradient, as a step holds it.

use std::any::Any;
use std::panic::Location;
use std::sync::Arc;

use itertools::Itertools;

use crate::engine::bind;
use crate::error::{Error, Result};
use crate::ir::{Op, Shared};
use crate::tensor::{Dual, Tensor, Trace};

type Forwards<'a> = dyn Fn(&[Tensor]) -> Tensor + 'a;
type RecordedForwards = dyn Fn(&[Tensor]) -> Tensor + Send + Sync;
type Gradient = dyn Fn(usize, &[Tensor], &Tensor) -> Tensor + Send + Sync;

/// The step's arguments are the function's value, its own arguments, and any tensors that were captured.
#[derive(Clone)]
pub(crate) struct CustomRule {
    /// How many arguments are the function's own.
    pub arity: usize,
    /// From an argument's index, all arguments but the value, and `z`, to its gradient.
    pub gradient: Arc<Gradient>,
    /// The function of all arguments but the value, if it was recorded with a parameter among its captures.
    pub forwards: Option<Arc<RecordedForwards>>,
    pub built_at: &'static Location<'static>,
}

impl CustomRule {
    pub fn new(
        built_at: &'static Location<'static>,
        arity: usize,
        gradient: impl Fn(usize, &[Tensor], &Tensor) -> Tensor + Send + Sync + 'static,
    ) -> CustomRule {
        CustomRule { arity, gradient: Arc::new(gradient), forwards: None, built_at }
    }

    pub fn of(shared: &Shared<dyn Any + Send + Sync>) -> &CustomRule {
        shared.0.downcast_ref().expect("only `bind` builds this operation")
    }

    pub fn gradient(&self, k: usize, args: &[Tensor], z: &Tensor) -> Result<Tensor> {
        let (gradient, shape) = ((self.gradient)(k, args, z), args[k].shape());
        if !gradient.has_shape(&shape) {
            let cause = format!("the rule gave shape {} for an argument of shape {shape}", gradient.shape());
            let help = "give a gradient its argument's shape; `sum` over any axis that was broadcast";
            return Err(Error::new("custom_gradient", cause, help).built_at(self.built_at));
        }
        Ok(gradient.to_kind(args[k].kind().widened())?.into_owned())
    }

    /// `value` under this rule. It came from `f`, or else from `forwards`, with the function's own arguments detached.
    pub fn bind(self, value: &Tensor, f: Option<&Forwards<'_>>, args: &[Tensor]) -> Result<Tensor> {
        let value = match f.or(self.forwards.as_deref().map(|f| f as _)) {
            Some(f) => self.reattached(value.settled(), f, args),
            None => value.clone(),
        };
        bind(Op::Custom(Shared(Arc::new(self))), &[&value].into_iter().chain(args).collect_vec())
    }

    /// Where `value` is on a tape, `f` has captured a parameter, and the gradient by that depends on the arguments.
    /// So for each tape `f` runs again, with its arguments still on the tapes outside that one.
    fn reattached(&self, value: &Tensor, f: &Forwards<'_>, args: &[Tensor]) -> Tensor {
        let Some(Trace::Dual(dual)) = value.as_trace() else { return value.clone() };
        let mut outer = args.to_vec();
        outer[..self.arity].iter_mut().for_each(|x| *x = x.settled().outside(dual.tape.level).clone());
        let again = outer[..self.arity].iter().any(|x| x.as_trace().is_some()).then(|| f(&outer));
        let on_tape = match again.as_ref().and_then(|again| again.outside(dual.tape.level + 1).as_trace()) {
            Some(Trace::Dual(again)) if again.tape.level == dual.tape.level => again,
            _ => dual,
        };
        Trace::Dual(Dual { value: self.reattached(&dual.value, f, args), ..on_tape.clone() }).into_tensor()
    }
}

/// `bind`, for a step that is replayed, perhaps under other tapes than it was recorded under.
pub(crate) fn rebind(op: &Op, args: &[&Tensor]) -> Result<Tensor> {
    match op {
        Op::Custom(rule) => CustomRule::of(rule).clone().bind(
            args[0],
            None,
            &args[1..].iter().copied().cloned().collect_vec(),
        ),
        _ => bind(op, args),
    }
}
