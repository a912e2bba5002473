//! Each thread keeps the plans of its recent operations.

use std::cell::RefCell;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHasher};
use smallvec::SmallVec;

use super::run::Form;
use crate::error::Result;
use crate::op::{Graph, Op, Source};
use crate::plan::Plan;
use crate::tensor::Tensor;

const KEPT_BYTES: usize = 8 << 20;

#[derive(Default)]
struct Kept {
    by_digest: FxHashMap<u64, Rc<KeptPlan>>,
    bytes: usize,
}

pub(super) struct KeptPlan {
    name: Option<&'static str>,
    pub op: Op,
    inputs: SmallVec<Form, 3>,
    pub plan: Plan,
}

thread_local! {
    static KEPT: RefCell<Kept> = RefCell::default();
}

/// A plan of the one step, made on first use. No argument may be traced.
#[inline]
pub(super) fn plan_for(op: &Op, args: &[&Tensor]) -> Result<Rc<KeptPlan>> {
    let digest = digest_of(op, args);
    find(digest, args, |kept| kept.op == *op).map_or_else(|| make(digest, None, op.clone(), args), Ok)
}

/// The same, for a step that its name and its arguments' shapes decide, and that is slow to `describe`.
#[inline]
pub(super) fn plan_named(
    name: &'static str,
    args: &[&Tensor],
    describe: impl FnOnce() -> Result<Op>,
) -> Result<Rc<KeptPlan>> {
    let digest = digest_of(name, args);
    find(digest, args, |kept| kept.name == Some(name))
        .map_or_else(|| make(digest, Some(name), describe()?, args), Ok)
}

#[inline(always)]
fn digest_of(step: impl Hash, args: &[&Tensor]) -> u64 {
    let mut hasher = FxHasher::default();
    step.hash(&mut hasher);
    args.iter().for_each(|arg| (arg.kind(), Form::digest_of(arg)).hash(&mut hasher));
    hasher.finish()
}

#[inline(always)]
fn find(digest: u64, args: &[&Tensor], is_step: impl Fn(&KeptPlan) -> bool) -> Option<Rc<KeptPlan>> {
    let kept = KEPT.try_with(|kept| kept.borrow().by_digest.get(&digest).cloned()).ok()??;
    (is_step(&kept) && Form::all_fit(&kept.inputs, args)).then_some(kept)
}

fn make(digest: u64, name: Option<&'static str>, op: Op, args: &[&Tensor]) -> Result<Rc<KeptPlan>> {
    let mut graph = Graph::default();
    let sources =
        args.iter().enumerate().map(|(index, arg)| graph.push(arg.ty(), Source::Input(index))).collect();
    let ty = op.infer(&graph.nodes.iter().map(|node| &node.ty).collect::<Vec<_>>())?;
    graph.results = vec![graph.push(ty, Source::Step(op.clone(), sources))];
    let inputs = args.iter().map(|arg| Form::of(arg)).collect::<Result<SmallVec<_, _>>>()?;
    let plan = Plan::new(&graph, &inputs.iter().map(Form::input_layout).collect::<Vec<_>>());
    let made = Rc::new(KeptPlan { name, op, inputs, plan });
    let bytes = 512 + made.plan.routine.bytes();
    if bytes < KEPT_BYTES / 2 {
        // What is evicted may hold a user's closure, so it is dropped after the cache is released.
        let _evicted = KEPT.try_with(|kept| {
            let mut kept = kept.borrow_mut();
            let full = (kept.bytes + bytes > KEPT_BYTES).then(|| std::mem::take(&mut *kept));
            kept.bytes += bytes;
            (full, kept.by_digest.insert(digest, made.clone()))
        });
    }
    Ok(made)
}
