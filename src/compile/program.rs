//! A recorded function, and the ways to call it: as kernels, under a gradient, or inside another recording.

use std::sync::Arc;

use smallvec::SmallVec;

use super::cache::Cache;
use super::pull_back::{RoundTrip, call_under_gradient};
use super::purity::Calls;
use super::ready::ReadyCall;
use super::record::replay_on;
use crate::error::Result;
use crate::kernel::{Buffer, Clocks, Datum, Feedback};
use crate::op::Graph;
use crate::ops::{Form, all_results};
use crate::plan::{InputLayout, Plan};
use crate::tensor::{Recorded, Tensor, Trace};

/// Sees the last result of a call, a scalar, and gives new clocks to have the call made again.
pub(crate) type Again<'a> = dyn FnMut(f64) -> Option<Clocks> + 'a;

pub(super) struct Program {
    pub graph: Graph,
    pub captures: Vec<Tensor>,
    pub calls: Calls,
    /// Shapes decide the graph, but strides decide the kernels.
    plans: Cache<Vec<Form>, Plan>,
    /// By which inputs want a gradient.
    pub round_trips: Cache<Vec<bool>, RoundTrip>,
}

impl Program {
    pub fn new(Recorded { graph, captures, .. }: Recorded) -> Program {
        Program { graph, captures, calls: Calls::default(), plans: Cache::new(), round_trips: Cache::new() }
    }

    #[inline]
    pub fn call<'a>(&'a self, args: impl IntoIterator<Item = &'a Tensor>) -> Result<Vec<Tensor>> {
        self.repeat(args, None)
    }

    #[inline]
    pub fn repeat<'a>(
        &'a self,
        args: impl IntoIterator<Item = &'a Tensor>,
        again: Option<&mut Again<'_>>,
    ) -> Result<Vec<Tensor>> {
        let inputs: SmallVec<&Tensor, 8> =
            args.into_iter().chain(&self.captures).map(Tensor::settled).collect();
        match Tensor::innermost(&inputs) {
            None => self.run(&inputs, again),
            Some(Trace::Dual(dual)) => call_under_gradient(self, &dual.tape, &inputs),
            Some(Trace::Symbol(_)) => {
                let inputs: Vec<Tensor> = inputs.into_iter().cloned().collect();
                replay_on(&self.graph, &inputs)
            }
        }
    }

    fn plan_for(&self, inputs: &[&Tensor]) -> Result<Arc<Plan>> {
        let make = || {
            let forms = forms_of(inputs)?;
            let plan = Plan::new(&self.graph, &layouts_of(&forms));
            Ok((forms, plan))
        };
        self.plans.find_or_make(|forms| Form::all_fit(forms, inputs), make)
    }

    pub fn ready_call<S>(self: &Arc<Self>, settings: S, args: &[&Tensor]) -> Result<ReadyCall<S>> {
        let plan = self.plan_for(&args.iter().copied().chain(&self.captures).collect::<Vec<_>>())?;
        Ok(ReadyCall { settings, forms: forms_of(args)?, program: self.clone(), plan })
    }

    fn run(&self, inputs: &[&Tensor], again: Option<&mut Again<'_>>) -> Result<Vec<Tensor>> {
        let (plan, input) = (self.plan_for(inputs)?, |k: usize| inputs[k]);
        let keeps_types = || {
            plan.outputs.iter().zip(inputs).rev().skip(1).all(|(output, input)| output.kind == input.kind())
        };
        if let Some(again) = again
            && keeps_types()
            && let Some([carried @ .., last]) = plan.carried(&layouts_of(&forms_of(inputs)?)).as_deref()
        {
            let again = &mut |results: &[Datum<Buffer>]| match results[*last] {
                Datum::Number(number) => again(number.to_f64()),
                Datum::Buffer(..) => None,
            };
            return all_results(&plan, input, Some(Feedback { carried, again }));
        }
        all_results(&plan, input, None)
    }
}

fn forms_of(tensors: &[&Tensor]) -> Result<Vec<Form>> {
    tensors.iter().map(|tensor| Form::of(tensor)).collect()
}

fn layouts_of(forms: &[Form]) -> Vec<InputLayout> {
    forms.iter().map(Form::input_layout).collect()
}
