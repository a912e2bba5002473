//! What a map can apply: a function of the table, or one of a few that need more than numbers.

use std::hash::{Hash, Hasher};
use std::panic::Location;
use std::{fmt, sync::Arc};

use super::{COSTLY, Kind, Reads, Scalar, with_functions};
use crate::shape::resolve_index;

macro_rules! define_func {
    ([] $simd:ident $smallest:ident $($func:ident($($arg:ident),+) $name:literal, cost: $cost:literal, reads: $reads:ident,
        shader: $shader:literal, float: $float:expr, vector: $vector:expr $(, integer: $integer:expr)?;)*) => {
        /// A function of one, two or three numbers.
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum Func {
            $($func,)*
            Cast(Kind),
            /// A float that serves as an index, unchanged. One that is not whole is an error.
            Whole,
            /// The position that an index names. One out of range is an error.
            Position(Among),
            /// The bits of a key, from its stream and its position.
            Mix,
            Prim(Shared<Prim>),
        }

        impl Func {
            /// Its name, its cost, what its derivative reads, and whether integers give integers.
            #[inline]
            fn facts(&self) -> (&'static str, usize, Reads, bool) {
                match self {
                    $(Func::$func => ($name, $cost, Reads::$reads, !concat!($(stringify!($integer))?).is_empty()),)*
                    Func::Cast(_) => ("cast", 4, Reads::Nothing, false),
                    Func::Whole => ("index", 4, Reads::Nothing, false),
                    Func::Position(_) => ("position", 1, Reads::Nothing, true),
                    Func::Mix => ("mix", 1, Reads::Nothing, true),
                    Func::Prim(prim) => (prim.0.name, 64, Reads::Args, false),
                }
            }

            /// Its value, if it is in the table. Inlined, that is plain arithmetic.
            #[inline(always)]
            fn on_f64(&self, args: [f64; 3], $smallest: f64) -> Option<f64> {
                match self {
                    $(Func::$func => {
                        let [$($arg,)+ ..] = args;
                        Some($float)
                    })*
                    Func::Cast(_) | Func::Whole | Func::Position(_) | Func::Mix | Func::Prim(_) => None,
                }
            }
        }
    };
}
with_functions!(define_func);

impl Func {
    pub fn name(&self) -> &'static str {
        self.facts().0
    }

    pub fn cost(&self) -> usize {
        self.facts().1
    }

    #[inline]
    pub fn reads(&self) -> Reads {
        self.facts().2
    }

    /// Whether integers give integers. Otherwise they become floats first.
    #[inline]
    pub fn takes_integers(&self) -> bool {
        self.facts().3
    }

    /// Whether IEEE 754 fixes each bit of its result, so that any two loops that compute it agree.
    pub fn is_exact(&self) -> bool {
        self.cost() < COSTLY
    }

    pub fn is_comparison(&self) -> bool {
        matches!(self, Func::Equal | Func::NotEqual | Func::Less | Func::LessEqual)
    }

    /// The answer for single floats, if it is in the table.
    #[inline(always)]
    pub fn on_floats<const N: usize>(&self, args: [Scalar; N]) -> Option<Scalar> {
        let (mut kind, mut floats) = (Kind::PlainFloat, [0.0; 3]);
        for k in 0..N {
            (kind, floats[k]) = (kind.join_floats(args[k].kind), args[k].as_float()?);
        }
        if kind == Kind::F32 {
            for float in &mut floats[..N] {
                *float = f64::from(*float as f32);
            }
            return Some(Scalar::float(Kind::F32, self.on_f64(floats, f32::MIN_POSITIVE.into())?));
        }
        Some(Scalar::float(kind, self.on_f64(floats, f64::MIN_POSITIVE)?))
    }
}

/// What an index chooses from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Among {
    /// A negative index counts from the end.
    Elements(usize),
    /// A negative label is out of range.
    Classes(usize),
}

impl Among {
    #[inline]
    pub fn position(self, index: i64) -> Option<usize> {
        match self {
            Among::Classes(_) if index < 0 => None,
            Among::Elements(len) | Among::Classes(len) => resolve_index(index, len),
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
