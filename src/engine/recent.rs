//! Each thread keeps the plans of the operations that it has run.

use std::sync::Arc;

use super::cache::{Cache, digest_of};
use super::run::{Form, Runnable};
use crate::error::Result;
use crate::ir::{Func, Graph, Op, Source};
use crate::tensor::Tensor;

/// A graph of one step.
pub(super) struct Planned {
    name: Option<&'static str>,
    pub op: Op,
    pub runnable: Runnable,
}

thread_local! {
    static PLANNED: Cache<Planned> = const { Cache::within(1024, 4 << 20) };
}

/// How a step is known: as itself, or by a name that decides it together with its arguments' shapes.
#[derive(Clone, Copy, Hash)]
pub(super) enum Known<'a> {
    As(&'a Op),
    By(&'static str),
}

/// Lends `run` the plan of the step that `describe` gives, which is made on first use. No argument may be traced.
#[inline(always)]
pub(super) fn with_plan<R>(
    known: Known<'_>,
    args: &[&Tensor],
    describe: &dyn Fn() -> Result<Op>,
    run: impl Fn(&Planned) -> Result<R> + Copy,
) -> Result<R> {
    let digest = Form::digest(digest_of(known), args);
    let fits = |planned: &Planned| {
        let is_step = match known {
            Known::As(op) => planned.op == *op,
            Known::By(name) => planned.name == Some(name),
        };
        is_step && Form::all_fit(&planned.runnable.forms, args)
    };
    // A tensor may be computed in a destructor, after its thread has dropped the cache.
    let found = PLANNED.try_with(
        #[inline(always)]
        |cache| Some(run(&*cache.find(|| digest, fits)?)),
    );
    match found {
        Ok(Some(result)) => result,
        _ => run(&*make(known, digest, describe()?, args)?),
    }
}

/// The graph of one step.
pub(super) fn graph_of(op: &Op, args: &[&Tensor]) -> Result<Graph> {
    let mut graph = Graph::default();
    let sources =
        args.iter().enumerate().map(|(index, arg)| graph.push(arg.ty(), Source::Input(index))).collect();
    let ty = op.infer(&graph.nodes.iter().map(|node| &node.ty).collect::<Vec<_>>())?;
    graph.results = vec![graph.push(ty, Source::Step(op.clone(), sources))];
    Ok(graph)
}

#[cold]
fn make(known: Known<'_>, digest: u64, op: Op, args: &[&Tensor]) -> Result<Arc<Planned>> {
    let graph = graph_of(&op, args)?;
    let name = if let Known::By(name) = known { Some(name) } else { None };
    let planned = Arc::new(Planned { name, op, runnable: Runnable::new(&graph, args)? });
    // A plan would keep a user's closure alive, with all that it has captured.
    if !matches!(planned.op, Op::Map(Func::Prim(_))) {
        let _ = PLANNED.try_with(|cache| cache.keep(digest, planned.clone(), planned.runnable.bytes()));
    }
    Ok(planned)
}
