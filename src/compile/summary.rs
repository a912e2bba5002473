//! What `compile` would do with a function, in words.

use std::fmt;

use super::intervals::with_masks_as_intervals;
use super::masked::without_hidden_work;
use super::record::record;
use crate::engine::Form;
use crate::error::{OrPanic, Result};
use crate::plan::describe;
use crate::tensor::Tensor;
use crate::tree::Tree;

/// The kernels that a compiled function runs. See [`plan_of`].
#[derive(Clone, PartialEq, Eq)]
pub struct Plan {
    inputs: Vec<String>,
    steps: Vec<String>,
    returned: String,
    temporary_bytes: usize,
}

/// The plan that [`compile`](crate::compile()) makes of `f` for these inputs. Print it to see what fused.
///
/// Inputs are named `x0, x1, ..`, captured tensors last, and what a kernel stores `t0, t1, ..`.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let plan = plan_of(|x| sqrt(&(sqr(&x[0]) + 1)), &[Tensor::ones([100])]);
/// assert_eq!(plan.to_string(), "x0: f64 [100]\n1. map over [100]: t0 = sqrt(sqr(x0) + 1)\nreturn t0");
/// ```
///
/// # Panics
/// If `f` looks at a value, or an input is itself being recorded.
#[doc(alias("make_jaxpr", "explain"))]
#[track_caller]
pub fn plan_of<R: Tree>(f: impl FnOnce(&[Tensor]) -> R, inputs: &[Tensor]) -> Plan {
    let recorded = record(inputs.iter().map(Tensor::ty).collect(), |args| Ok(f(args).leaves()))
        .and_then(with_masks_as_intervals)
        .or_panic();
    let all = || inputs.iter().chain(&recorded.captures);
    let values = all().map(|input| input.visible("plan_of")).collect::<Result<Vec<_>>>().or_panic();
    let layouts: Vec<_> = Form::of_each(&values).or_panic().iter().map(Form::input_layout).collect();
    let lighter = without_hidden_work(&recorded.graph, &values, inputs.len());
    let (steps, returned, temporary_bytes) = describe(&lighter.unwrap_or(recorded.graph), &layouts);
    let inputs =
        all().enumerate().map(|(k, input)| format!("x{k}: {} {}", input.dtype(), input.shape())).collect();
    Plan { inputs, steps, returned, temporary_bytes }
}

impl Plan {
    /// One line for each kernel, in the order in which they run.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(plan_of(|x| exp(&x[0]) * 2 + 1, &[tensor![1, 2]]).steps().len(), 1);
    /// ```
    pub fn steps(&self) -> &[String] {
        &self.steps
    }

    /// The memory of all that one kernel hands to another.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(plan_of(|x| sum(&sqr(&x[0])), &[Tensor::ones([8, 8])]).temporary_bytes(), 0);
    /// ```
    pub fn temporary_bytes(&self) -> usize {
        self.temporary_bytes
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inputs.iter().try_for_each(|input| writeln!(f, "{input}"))?;
        self.steps.iter().zip(1..).try_for_each(|(step, number)| writeln!(f, "{number}. {step}"))?;
        write!(f, "return {}", self.returned)
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
