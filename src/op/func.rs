//! The functions of single numbers that a map can apply.

use std::hash::{Hash, Hasher};
use std::panic::Location;
use std::{fmt, sync::Arc};

use super::{Kind, Scalar};

/// A function of one, two or three numbers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Func {
    Neg,
    Abs,
    Sqr,
    Cube,
    Sqrt,
    Exp,
    Log,
    Sin,
    Cos,
    Tanh,
    Sigmoid,
    Softplus,
    /// The share of a standard normal distribution that lies below the number.
    NormalCdf,
    Rectify,
    /// Zero in place of a denormal number.
    Flush,
    Cast(Kind),
    /// The position that an index names among so many. One out of range is an error.
    Position(usize),
    Add,
    Sub,
    Mul,
    Div,
    Pow,
    Max,
    Min,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    /// The first number where the second is positive, else zero: the gradient of `Rectify`.
    Gate,
    /// The bits of a key, from its stream and its position.
    Mix,
    Select,
    Prim(Shared<Prim>),
}

impl Func {
    pub fn name(&self) -> &'static str {
        match self {
            Func::Neg => "neg",
            Func::Abs => "abs",
            Func::Sqr => "sqr",
            Func::Cube => "cube",
            Func::Sqrt => "sqrt",
            Func::Exp => "exp",
            Func::Log => "log",
            Func::Sin => "sin",
            Func::Cos => "cos",
            Func::Tanh => "tanh",
            Func::Sigmoid => "sigmoid",
            Func::Softplus => "softplus",
            Func::NormalCdf => "normal_cdf",
            Func::Rectify => "rectify",
            Func::Flush => "flush",
            Func::Cast(_) => "cast",
            Func::Position(_) => "position",
            Func::Add => "add",
            Func::Sub => "sub",
            Func::Mul => "mul",
            Func::Div => "div",
            Func::Pow => "pow",
            Func::Max => "maximum",
            Func::Min => "minimum",
            Func::Equal => "equal",
            Func::NotEqual => "not_equal",
            Func::Less => "less",
            Func::LessEqual => "less_equal",
            Func::Gate => "gate",
            Func::Mix => "mix",
            Func::Select => "select",
            Func::Prim(prim) => prim.0.name,
        }
    }

    pub fn is_comparison(&self) -> bool {
        matches!(self, Func::Equal | Func::NotEqual | Func::Less | Func::LessEqual)
    }

    /// Whether integers give integers. Otherwise they become floats first.
    #[inline]
    pub fn takes_integers(&self) -> bool {
        use Func::*;
        self.is_comparison()
            || matches!(
                self,
                Neg | Abs | Sqr | Rectify | Position(_) | Add | Sub | Mul | Max | Min | Mix | Select
            )
    }

    /// The answer for single numbers that combine to a float, where the standard library has it.
    pub fn on_numbers<const N: usize>(&self, args: [Scalar; N]) -> Option<Scalar> {
        let kind = Kind::join_all(args.map(|arg| arg.kind));
        self.on_floats(args.map(|arg| arg.cast(kind).unwrap_or(arg)))
    }

    /// The same, if all are floats already. Inlined, it is plain arithmetic.
    #[inline(always)]
    pub fn on_floats<const N: usize>(&self, args: [Scalar; N]) -> Option<Scalar> {
        let (mut kind, mut floats) = (Kind::PlainFloat, [0.0; N]);
        for k in 0..N {
            (kind, floats[k]) = (kind.join_floats(args[k].kind), args[k].as_float()?);
        }
        if kind == Kind::F32 {
            return Some(Scalar::float(Kind::F32, self.on_f64(floats.map(|x| f64::from(x as f32)))?));
        }
        Some(Scalar::float(kind, self.on_f64(floats)?))
    }

    #[inline(always)]
    fn on_f64<const N: usize>(&self, args: [f64; N]) -> Option<f64> {
        let at = |k: usize| args[k.min(N - 1)];
        let (a, b) = (at(0), at(1));
        Some(match self {
            Func::Neg => -a,
            Func::Abs => a.abs(),
            Func::Sqr => a * a,
            Func::Cube => a * a * a,
            Func::Sqrt => a.sqrt(),
            Func::Exp => a.exp(),
            Func::Log => a.ln(),
            Func::Sin => a.sin(),
            Func::Cos => a.cos(),
            Func::Tanh => a.tanh(),
            Func::Rectify if a <= 0.0 => 0.0,
            Func::Rectify => a,
            Func::Add => a + b,
            Func::Sub => a - b,
            Func::Mul => a * b,
            Func::Div => a / b,
            Func::Pow => a.powf(b),
            Func::Max if a > b || a.is_nan() => a,
            Func::Min if a < b || a.is_nan() => a,
            Func::Max | Func::Min => b,
            Func::Equal => f64::from(a == b),
            Func::NotEqual => f64::from(a != b),
            Func::Less => f64::from(a < b),
            Func::LessEqual => f64::from(a <= b),
            Func::Select if a != 0.0 => b,
            Func::Select => at(2),
            _ => return None,
        })
    }

    /// Whether IEEE 754 fixes each bit of its result, so that any two loops that compute it agree.
    pub fn is_exact(&self) -> bool {
        self.cost() < Func::Exp.cost()
    }

    /// Its rough cost, in additions.
    pub fn cost(&self) -> usize {
        use Func::*;
        match self {
            Pow | Prim(_) => 64,
            Exp | Log | Sin | Cos | Tanh | Sigmoid | Softplus | NormalCdf => 12,
            Sqrt | Div | Cast(_) => 4,
            _ => 1,
        }
    }
}

/// A user's function of plain numbers. Places beyond its arity repeat the first argument.
pub(crate) struct Prim {
    pub name: &'static str,
    pub value: Box<dyn Fn([f64; 3]) -> f64 + Send + Sync>,
    /// For each argument, a function of all arguments and the incoming gradient. Empty for such a function itself.
    pub gradients: Vec<Shared<Prim>>,
    pub built_at: &'static Location<'static>,
}

/// A closure inside an operation. It is equal only to itself.
pub(crate) struct Shared<T: ?Sized>(pub Arc<T>);

impl<T: ?Sized> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Shared(self.0.clone())
    }
}

impl<T: ?Sized> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<T: ?Sized> Eq for Shared<T> {}

impl<T: ?Sized> Hash for Shared<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).cast::<()>().hash(state);
    }
}

impl<T: ?Sized> fmt::Debug for Shared<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("closure")
    }
}
