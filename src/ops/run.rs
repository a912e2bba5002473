//! Hands tensors to a plan's kernels, and makes tensors of what they give.

use std::borrow::Borrow;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::error::Result;
use crate::kernel::{Buffer, Datum, Feedback};
use crate::op::{DType, Kind, Scalar};
use crate::plan::{InputLayout, Origin, Output, Plan};
use crate::shape::Layout;
use crate::tensor::{Flat, Tensor};

/// All that a plan depends on, of a tensor that is not traced.
pub(crate) struct Form {
    kind: Kind,
    dtype: DType,
    /// A copy of the layout's, which is all that most checks need to read.
    digest: u64,
    layout: Option<Arc<Layout>>,
}

impl Form {
    pub fn of(tensor: &Tensor) -> Result<Form> {
        let layout = tensor.flat()?.map(|flat| flat.layout.clone());
        Ok(Form {
            kind: tensor.kind(),
            dtype: tensor.kind().stored(),
            digest: Form::digest_of(tensor),
            layout,
        })
    }

    /// The same number for all tensors of one form.
    #[inline(always)]
    pub fn digest_of(tensor: &Tensor) -> u64 {
        tensor.packed_if_possible().map_or(0, |flat| flat.layout.digest())
    }

    #[inline(always)]
    fn fits(&self, tensor: &Tensor) -> bool {
        match (tensor.packed_if_possible(), tensor) {
            (Some(Flat { buffer, layout, .. }), _) => {
                layout.digest() == self.digest
                    && buffer.dtype() == self.dtype
                    && (layout.has_own_digest() || self.layout.as_ref() == Some(layout))
            }
            (_, Tensor::Scalar(number)) => self.digest == 0 && number.kind == self.kind,
            _ => false,
        }
    }

    #[inline(always)]
    pub fn all_fit(forms: &[Form], tensors: &[impl Borrow<Tensor>]) -> bool {
        // A plain loop, because `all` is not always inlined.
        for (form, tensor) in forms.iter().zip(tensors) {
            if !form.fits(tensor.borrow()) {
                return false;
            }
        }
        forms.len() == tensors.len()
    }

    pub fn input_layout(&self) -> InputLayout {
        (self.dtype, self.layout.clone())
    }
}

/// A tensor that is not traced, and has been packed if it is nested.
#[inline(always)]
fn datum(tensor: &Tensor) -> Datum<&Buffer> {
    match (tensor.already_flat(), tensor) {
        (Some(flat), _) => Datum::Buffer(&flat.buffer, flat.offset),
        (_, Tensor::Scalar(number)) => Datum::Number(*number),
        _ => unreachable!("the inputs of a kernel are numbers or buffers"),
    }
}

/// Runs `plan` on inputs with the forms that it was made for.
#[inline(always)]
pub(crate) fn all_results<'a>(
    plan: &Plan,
    input: impl Fn(usize) -> &'a Tensor + Copy,
    feedback: Option<Feedback<'_>>,
) -> Result<Vec<Tensor>> {
    let (mut computed, mut results) = (SmallVec::<_, 8>::new(), Vec::with_capacity(plan.outputs.len()));
    plan.routine.run(
        #[inline(always)]
        |k| datum(input(k)),
        &mut computed,
        feedback,
    )?;
    for output in &plan.outputs {
        let source = match output.of {
            Origin::Input(index) => datum(input(index)).cloned(),
            Origin::Number(number) => Datum::Number(number),
            Origin::Computed(index) if output.is_last => {
                std::mem::replace(&mut computed[index], Datum::BLANK)
            }
            Origin::Computed(index) => computed[index].borrowed().cloned(),
        };
        results.push(shown(output, source, input)?);
    }
    Ok(results)
}

/// Like `all_results`, for a plan with one.
#[inline(always)]
pub(crate) fn one_result<'a>(plan: &Plan, input: impl Fn(usize) -> &'a Tensor + Copy) -> Result<Tensor> {
    let output = &plan.outputs[0];
    let source = match output.of {
        Origin::Input(index) => datum(input(index)).cloned(),
        Origin::Number(number) => Datum::Number(number),
        Origin::Computed(_) => plan.routine.run_for_one(
            #[inline(always)]
            |k| datum(input(k)),
        )?,
    };
    shown(output, source, input)
}

#[inline(always)]
fn shown<'a>(output: &Output, source: Datum<Buffer>, input: impl Fn(usize) -> &'a Tensor) -> Result<Tensor> {
    let typed = |number: Scalar| match number.kind == output.kind {
        true => number,
        false => number.cast(output.kind).expect("a result is stored in its own type"),
    };
    let start = |offset: usize| offset.wrapping_add_signed(output.offset);
    // Threads that share a plan would fight over the count of its layout's owners.
    let layout = match output.laid_like.map(input) {
        Some(Tensor::Flat(flat)) => &flat.layout,
        _ => &output.layout,
    };
    Ok(match (source, output.is_scalar) {
        (Datum::Number(number), true) => Tensor::Scalar(typed(number)),
        (Datum::Number(number), false) => Tensor::repeating(typed(number), layout.clone())?,
        (Datum::Buffer(buffer, offset), true) => Tensor::Scalar(typed(buffer.get(start(offset)))),
        (Datum::Buffer(buffer, offset), false) => {
            Tensor::Flat(Flat { buffer, layout: layout.clone(), offset: start(offset) })
        }
    })
}
