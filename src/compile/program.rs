//! A recorded function, and the ways to call it: as kernels, under a gradient, or inside another recording.

use std::sync::{Arc, OnceLock};

use smallvec::SmallVec;

use super::cache::Cache;
use super::lone::LoneMaps;
use super::pull_back::{Forward, call_under_gradient};
use super::record::{is_recording, record, replay};
use crate::error::Result;
use crate::kernel::{Buffer, Clocks, Datum, Feedback};
use crate::op::{Graph, Type};
use crate::ops::{bind, has_layout, layout_of, run_plan};
use crate::plan::{InputLayout, Plan};
use crate::tensor::{Recorded, Tensor, Trace};

/// Sees the last result of a call, a scalar, and gives new clocks to have the call made again.
pub(crate) type Again<'a> = dyn FnMut(f64) -> Option<Clocks> + 'a;

pub(super) struct Program {
    pub graph: Graph,
    captures: Vec<Tensor>,
    /// Shapes decide the graph, but strides decide the kernels.
    plans: Cache<Vec<InputLayout>, Plan>,
    pub forward: OnceLock<Forward>,
    /// By which inputs want a gradient, and then which results have one.
    pub pull_backs: Cache<Vec<bool>, Program>,
}

impl Program {
    pub fn new(Recorded { graph, captures, .. }: Recorded) -> Program {
        Program { graph, captures, plans: Cache::new(), forward: OnceLock::new(), pull_backs: Cache::new() }
    }

    #[inline]
    pub fn call<'a>(self: &'a Arc<Self>, args: impl IntoIterator<Item = &'a Tensor>) -> Result<Vec<Tensor>> {
        self.repeat(args, None)
    }

    #[inline]
    fn repeat<'a>(
        self: &'a Arc<Self>,
        args: impl IntoIterator<Item = &'a Tensor>,
        again: Option<&mut Again<'_>>,
    ) -> Result<Vec<Tensor>> {
        let inputs: SmallVec<[&Tensor; 8]> =
            args.into_iter().chain(&self.captures).map(Tensor::settled).collect();
        match Tensor::innermost(&inputs) {
            None => self.run(&inputs, again),
            Some(Trace::Dual(dual)) => call_under_gradient(self, &dual.tape, &inputs),
            Some(Trace::Symbol(_)) => {
                let inputs: Vec<Tensor> = inputs.into_iter().cloned().collect();
                replay(&self.graph, &inputs, |_, op, args| bind(op.clone(), args))
            }
        }
    }

    fn run(&self, inputs: &[&Tensor], again: Option<&mut Again<'_>>) -> Result<Vec<Tensor>> {
        let fits =
            |layouts: &Vec<InputLayout>| inputs.iter().zip(layouts).all(|(t, layout)| has_layout(t, layout));
        let layouts = || inputs.iter().map(|input| layout_of(input)).collect::<Result<Vec<_>>>();
        let plan = self.plans.find_or_make(fits, || {
            layouts().map(|layouts| (layouts.clone(), Plan::new(&self.graph, &layouts)))
        })?;
        let mut results = Vec::with_capacity(plan.outputs.len());
        let give = |result| results.push(result);
        let keeps_types = || {
            plan.outputs.iter().zip(inputs).rev().skip(1).all(|(output, input)| output.kind == input.kind())
        };
        if let Some(again) = again
            && keeps_types()
            && let Some([carried @ .., last]) = plan.carried(&layouts()?).as_deref()
        {
            let again = &mut |results: &[Datum<Buffer>]| match results[*last] {
                Datum::Number(number) => again(number.to_f64()),
                Datum::Buffer(..) => None,
            };
            run_plan(&plan, inputs, Some(Feedback { carried, again }), give)?;
        } else {
            run_plan(&plan, inputs, None, give)?;
        }
        Ok(results)
    }
}

/// Whatever else decides what a function does, such as its axes.
pub(crate) type Settings = [u64; 4];

/// The recordings of one function.
pub(crate) struct Programs {
    all: Cache<(Settings, Vec<Type>), Program>,
    /// Those of the default settings that are one map.
    pub(super) lone: LoneMaps,
}

impl Programs {
    pub const fn new() -> Programs {
        Programs { all: Cache::new(), lone: LoneMaps::new() }
    }

    /// The results of `f`, which is recorded unless it has been for these settings and types.
    pub fn call<'a>(
        &self,
        settings: Settings,
        args: impl IntoIterator<Item = &'a Tensor>,
        f: &dyn Fn(&[Tensor]) -> Vec<Tensor>,
    ) -> Result<Vec<Tensor>> {
        self.repeat(settings, args, f, None)
    }

    /// Like `call`, where `f` takes a state and then two clocks, and gives the next state and then a scalar.
    /// If the kernels can go on from their own results, with no tensors made between, `again` is asked whether to.
    pub fn repeat<'a>(
        &self,
        settings: Settings,
        args: impl IntoIterator<Item = &'a Tensor>,
        f: &dyn Fn(&[Tensor]) -> Vec<Tensor>,
        again: Option<&mut Again<'_>>,
    ) -> Result<Vec<Tensor>> {
        let args: SmallVec<[&Tensor; 8]> = args.into_iter().collect();
        if is_recording() {
            return Ok(f(&args.into_iter().cloned().collect::<Vec<_>>()));
        }
        let fits = |(known, types): &(Settings, Vec<Type>)| {
            *known == settings
                && types.len() == args.len()
                && args.iter().zip(types).all(|(arg, ty)| arg.has_type(ty))
        };
        if let Some(program) = self.all.find(fits) {
            return program.repeat(args.iter().copied(), again);
        }
        let types: Vec<Type> = args.iter().copied().map(Tensor::ty).collect();
        let program = Arc::new(Program::new(record(types.clone(), |args| Ok(f(args)))?));
        // A traced capture belongs to one tape, and the next call may be under another.
        if program.captures.iter().all(|capture| capture.trace().is_none()) {
            if settings == Settings::default() {
                self.lone.offer(&program.graph, &types);
            }
            self.all.keep((settings, types), program.clone());
        }
        program.repeat(args.iter().copied(), again)
    }
}
