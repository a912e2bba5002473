//! Traced values, and the tapes that they point into. All of it is passive data.
//!
//! A tape is a flat list, and holds only values of the tapes that were opened before it.
//! So there is no graph to walk, and nothing that recurses when it is dropped.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::{Derivation, Identity, Tensor};
use crate::error::Result;
use crate::ir::{Graph, Op, Type};

static TAPES_OPENED: AtomicU64 = AtomicU64::new(0);

pub(crate) struct Tape<T> {
    /// Of two tapes, the one opened later is the inner one, and has the higher level.
    pub level: u64,
    is_open: AtomicBool,
    content: Mutex<T>,
}

impl<T: Default> Tape<T> {
    pub fn open() -> OpenTape<T> {
        let level = TAPES_OPENED.fetch_add(1, Ordering::Relaxed);
        OpenTape(Arc::new(Tape { level, is_open: AtomicBool::new(true), content: Mutex::default() }))
    }

    #[inline]
    pub fn is_open(&self) -> bool {
        self.is_open.load(Ordering::Relaxed)
    }

    #[inline]
    pub fn write<R>(&self, change: impl FnOnce(&mut T) -> R) -> R {
        change(&mut self.content.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// Closes its tape when it is dropped, also by a panic.
pub(crate) struct OpenTape<T: Default>(pub Arc<Tape<T>>);

impl<T: Default> OpenTape<T> {
    pub fn close(&self) -> T {
        self.0.is_open.store(false, Ordering::Relaxed);
        self.0.write(std::mem::take)
    }
}

impl<T: Default> Drop for OpenTape<T> {
    fn drop(&mut self) {
        self.close();
    }
}

pub(crate) type GradientTape = Tape<Vec<Derivation>>;

impl GradientTape {
    /// Notes how `value` came about, and gives it as a value on this tape.
    #[inline]
    pub fn push(self: &Arc<Self>, derivation: Derivation, value: Tensor) -> Tensor {
        let index = self.write(|steps| {
            steps.push(derivation);
            steps.len() - 1
        });
        self.dual(value, Slope::Place(index))
    }

    #[inline]
    pub fn dual(self: &Arc<Self>, value: Tensor, slope: Slope) -> Tensor {
        Trace::Dual(Dual { tape: self.clone(), value, slope }).into_tensor()
    }
}

/// What `compile` has seen so far.
#[derive(Default)]
pub(crate) struct Recorded {
    pub graph: Graph,
    pub arguments: usize,
    /// The tensors from outside that the function read. They are inputs after the arguments.
    pub captures: Vec<Tensor>,
    /// The node of each of those, so that a tensor is one input however often it is read.
    pub captured: FxHashMap<Option<Identity>, usize>,
}

pub(crate) type RecordingTape = Tape<Recorded>;

/// A value whose derivative will be asked for.
#[derive(Clone)]
pub(crate) struct Dual {
    pub tape: Arc<GradientTape>,
    pub value: Tensor,
    pub slope: Slope,
}

/// All the values of one tape have the same kind of slope.
#[derive(Clone)]
pub(crate) enum Slope {
    /// For a gradient, which goes backwards: the value's place on the tape.
    Place(usize),
    /// For a derivative that goes forwards, and leaves its tape empty: how fast the value changes.
    Tangent(Tensor, TangentRule),
}

/// From an operation, its arguments, their tangents and its result, to the tangent of that.
pub(crate) type TangentRule = fn(&Op, &[&Tensor], &[Option<&Tensor>], &Tensor) -> Result<Option<Tensor>>;

/// A value of which only the type is known yet.
pub(crate) struct Symbol {
    pub tape: Arc<RecordingTape>,
    pub index: usize,
    pub ty: Type,
}

pub(crate) enum Trace {
    Dual(Dual),
    Symbol(Symbol),
}

impl Trace {
    #[inline]
    pub fn level(&self) -> u64 {
        match self {
            Trace::Dual(dual) => dual.tape.level,
            Trace::Symbol(symbol) => symbol.tape.level,
        }
    }
}

impl Tensor {
    /// The trace on the innermost tape that any of `tensors` is on.
    #[inline]
    pub(crate) fn innermost<'a>(tensors: &[&'a Tensor]) -> Option<&'a Trace> {
        tensors.iter().filter_map(|tensor| tensor.as_trace()).max_by_key(|trace| trace.level())
    }

    /// Its value below `tape`, which is the innermost.
    #[inline]
    pub(crate) fn below(&self, tape: &GradientTape) -> &Tensor {
        self.on(tape).map_or(self, |dual| &dual.value)
    }

    #[inline]
    fn on(&self, tape: &GradientTape) -> Option<&Dual> {
        match self.as_trace() {
            Some(Trace::Dual(dual)) if dual.tape.level == tape.level => Some(dual),
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn place_on(&self, tape: &GradientTape) -> Option<usize> {
        if let Slope::Place(place) = self.on(tape)?.slope { Some(place) } else { None }
    }

    #[inline]
    pub(crate) fn tangent_on(&self, tape: &GradientTape) -> Option<&Tensor> {
        if let Slope::Tangent(tangent, _) = &self.on(tape)?.slope { Some(tangent) } else { None }
    }

    /// Its value below the gradient tapes of `level` and higher.
    #[inline]
    pub(crate) fn outside(&self, level: u64) -> &Tensor {
        let mut tensor = self;
        while let Some(Trace::Dual(dual)) = tensor.as_trace()
            && dual.tape.level >= level
        {
            tensor = &dual.value;
        }
        tensor
    }

    /// Its value below all gradient tapes.
    #[inline]
    pub(crate) fn primal(&self) -> &Tensor {
        self.outside(0)
    }

    /// Whether it is being recorded, so that only its type is known.
    #[inline]
    pub(crate) fn is_symbolic(&self) -> bool {
        self.primal().as_trace().is_some()
    }

    /// Itself, without the gradient tapes that have closed since it was made.
    #[inline]
    pub(crate) fn settled(&self) -> &Tensor {
        let mut tensor = self;
        while let Some(Trace::Dual(dual)) = tensor.as_trace()
            && !dual.tape.is_open()
        {
            tensor = &dual.value;
        }
        tensor
    }
}

/// `f`, in a form that can be lent as `dyn`. What it is lent to is then compiled once, and not for each user's closure.
pub(crate) fn once<R>(f: impl FnOnce(&[Tensor]) -> R) -> impl FnMut(&[Tensor]) -> R {
    let mut f = Some(f);
    move |args| f.take().expect("it is called once")(args)
}
