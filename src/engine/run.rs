//! Hands tensors to a plan's kernels, and makes tensors of what they give.

use std::borrow::Borrow;
use std::hash::Hasher;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHasher;

use crate::cpu::{Buffer, Datum, Finished, Routine};
use crate::error::Result;
use crate::ir::{DType, Graph, Kind, Scalar};
use crate::plan::{InputLayout, Limits, Origin, Output, plan};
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
        let layout = tensor.flat()?.map(|flat| &flat.layout).or_else(|| tensor.layout()).cloned();
        Ok(Form {
            kind: tensor.kind(),
            dtype: tensor.kind().stored(),
            digest: Form::digest_of(tensor),
            layout,
        })
    }

    pub fn of_each(tensors: &[&Tensor]) -> Result<Vec<Form>> {
        tensors.iter().map(|tensor| Form::of(tensor)).collect()
    }

    /// The same number for all lists of tensors that have the same forms.
    #[inline(always)]
    pub fn digest(seed: u64, tensors: &[impl Borrow<Tensor>]) -> u64 {
        let mut hasher = FxHasher::with_seed(seed as usize);
        for tensor in tensors {
            hasher.write_u64(Form::digest_of(tensor.borrow()).rotate_left(3) ^ tensor.borrow().kind() as u64);
        }
        hasher.finish()
    }

    #[inline(always)]
    fn digest_of(tensor: &Tensor) -> u64 {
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

/// A graph, ready to run on inputs of certain forms.
pub(crate) struct Runnable {
    pub forms: Vec<Form>,
    routine: Routine,
    outputs: Vec<Output>,
}

impl Runnable {
    pub fn new(graph: &Graph, inputs: &[&Tensor]) -> Result<Runnable> {
        let forms = Form::of_each(inputs)?;
        let (work, outputs) =
            plan(graph, &forms.iter().map(Form::input_layout).collect::<Vec<_>>(), Limits::WIDEST);
        Ok(Runnable { forms, routine: Routine::new(work), outputs })
    }

    /// Roughly the memory that keeping it costs.
    pub fn bytes(&self) -> usize {
        512 + self.routine.bytes()
    }

    /// Its results, for inputs that fit its forms. The caller is the only holder of those that are `spent`, and will
    /// not look at them again, so they may be overwritten.
    #[inline(always)]
    pub fn all<'a>(
        &self,
        input: impl Fn(usize) -> &'a Tensor + Copy,
        spent: Range<usize>,
    ) -> Result<Vec<Tensor>> {
        // A nested tensor's buffer may have other holders, through its list.
        let mut is_spent =
            Vec::from_fn(spent.end, |k| spent.contains(&k) && matches!(input(k), Tensor::Flat(_)));
        for output in self.outputs.iter().filter(|_| !spent.is_empty()) {
            if let Origin::Input(k) = output.of
                && k < spent.end
            {
                is_spent[k] = false;
            }
        }
        self.run::<8, _>(input, &is_spent, |finished| {
            let mut results = Vec::with_capacity(self.outputs.len());
            for output in &self.outputs {
                results.push(shown(output, finished, input)?);
            }
            Ok(results)
        })
    }

    /// Its only result.
    #[inline(always)]
    pub fn one<'a>(&self, input: impl Fn(usize) -> &'a Tensor + Copy) -> Result<Tensor> {
        self.run::<1, _>(
            input,
            &[],
            #[inline(always)]
            |finished| shown(&self.outputs[0], finished, input),
        )
    }

    #[inline(always)]
    fn run<'a, const N: usize, R>(
        &self,
        input: impl Fn(usize) -> &'a Tensor,
        is_spent: &[bool],
        read: impl FnOnce(&mut Finished<'_>) -> Result<R>,
    ) -> Result<R> {
        self.routine.run::<N, R>(
            #[inline(always)]
            |k| datum(input(k)),
            is_spent,
            read,
        )
    }
}

#[inline(always)]
fn shown<'a>(
    output: &Output,
    finished: &mut Finished<'_>,
    input: impl Fn(usize) -> &'a Tensor,
) -> Result<Tensor> {
    let source = match output.of {
        Origin::Input(index) => datum(input(index)).cloned(),
        Origin::Number(number) => Datum::Number(number),
        Origin::Computed(index) => finished.result(index, output.is_last),
    };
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
