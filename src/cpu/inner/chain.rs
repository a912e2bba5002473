//! Several cheap functions in one pass. A strip of vectors stays in registers while each link changes it.

use fearless_simd::prelude::*;

use super::vectors::{all, flushed, ones_where};
use super::{Strided, Tile};
use crate::cpu::math::Math;
use crate::cpu::vector::{
    Float, Isa, Vector, can_stream, larger, load, load_first, rectified, smaller, store, store_first, stream,
};
use crate::ir::{COSTLY, Func, with_functions};

/// What happens next to the strip that is held.
#[derive(Clone, Copy, Debug)]
pub(in crate::cpu) enum Link {
    Load(Strided),
    Alone(Linked),
    /// The strip is the first argument.
    Before(Linked, Strided),
    /// The strip is the second argument.
    After(Linked, Strided),
    /// Adds the product of the two.
    AddProduct(Strided, Strided),
    /// The strip is the first of three arguments.
    BeforeTwo(Linked, Strided, Strided),
    Store(Strided),
    /// Stores past the caches, where it can. `finish_streaming` must come before any other access.
    Stream(Strided),
}

macro_rules! define_linked {
    ([] $simd:ident $smallest:ident $($func:ident($($arg:ident),+) $name:literal, cost: $cost:literal, reads: $reads:ident,
        shader: $shader:literal, float: $float:expr, vector: $vector:expr $(, integer: $integer:expr)?;)*) => {
        /// A function of the table. Only the cheap ones are ever links.
        #[derive(Clone, Copy, Debug)]
        pub(in crate::cpu) enum Linked {
            $($func),*
        }

        impl Linked {
            /// The link for `func`, and how many arguments it takes.
            pub fn of(func: &Func) -> Option<(Linked, usize)> {
                match func {
                    $(Func::$func => ($cost < COSTLY).then_some((Linked::$func, [$(stringify!($arg)),+].len())),)*
                    Func::Cast(_) | Func::Whole | Func::Position(_) | Func::Mix | Func::Prim(_) => None,
                }
            }
        }
    };
}
with_functions!(define_linked);

impl Link {
    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Strided> {
        let pair = match self {
            Link::Alone(_) => [None, None],
            Link::Load(one)
            | Link::Before(_, one)
            | Link::After(_, one)
            | Link::Store(one)
            | Link::Stream(one) => [Some(one), None],
            Link::AddProduct(a, b) | Link::BeforeTwo(_, a, b) => [Some(a), Some(b)],
        };
        pair.into_iter().flatten()
    }
}

/// Where a strip lies in its tile.
#[derive(Clone, Copy)]
struct Strip {
    row: isize,
    col: isize,
    /// Its vectors lie in successive rows, instead of along one.
    is_upright: bool,
    /// The numbers in each vector.
    count: usize,
}

/// # Safety
/// The contract of all inner loops, for the operands of each link.
pub(super) unsafe fn run<S: Isa, T: Math>(tile: Tile<'_>, rows: usize, cols: usize) -> bool {
    // SAFETY: inner loops are made only for the instruction set in use.
    let simd = unsafe { S::assume() };
    simd.vectorize(
        #[inline(always)]
        // SAFETY: each strip lies within the tile.
        || unsafe {
            let width = Vector::<S, T>::LEN;
            let is_upright = cols / width < rows.min(4);
            let (mut row, mut col) = (0, 0);
            while row < rows && col < cols {
                let count = width.min(cols - col);
                let strip = Strip { row: row as isize, col: col as isize, is_upright, count };
                // Unoptimised, each length needs a large stack frame, so they must not share one.
                macro_rules! follow {
                    ($len:literal) => {
                        simd.vectorize(
                            #[inline(always)]
                            || follow::<S, T, $len>(simd, tile, strip),
                        )
                    };
                }
                let done = match if is_upright { rows - row } else { (cols - col) / width } {
                    8.. => follow!(8),
                    7 => follow!(7),
                    6 => follow!(6),
                    4.. => follow!(4),
                    2.. => follow!(2),
                    _ => follow!(1),
                };
                (row, col) = match is_upright {
                    true if row + done < rows => (row + done, col),
                    true => (0, col + width),
                    false if col + done * width < cols => (row, col + done * width),
                    false => (row + 1, 0),
                };
            }
            true
        },
    )
}

impl Strip {
    /// Whether its vectors are whole, and follow each other along a row.
    #[inline(always)]
    fn is_run<S: Isa, T: Float>(self) -> bool {
        !self.is_upright && self.count == Vector::<S, T>::LEN
    }

    /// An operand's first number in the strip, how far it is to the next vector, and whether columns differ.
    ///
    /// # Safety
    /// The operand's base pointer must be set.
    #[inline(always)]
    unsafe fn locate<S: Isa, T: Float>(self, tile: Tile<'_>, operand: &Strided) -> (*mut T, isize, bool) {
        // SAFETY: the caller's promise.
        let (first, row, col) = unsafe { tile.locate::<T>(operand) };
        let apart = if self.is_upright { row } else { col * Vector::<S, T>::LEN as isize };
        (first.wrapping_offset(self.row * row + self.col * col), apart, col != 0)
    }

    /// # Safety
    /// The strip must lie within the tile.
    #[inline(always)]
    unsafe fn fetch<S: Isa, T: Float, const N: usize>(
        self,
        simd: S,
        tile: Tile<'_>,
        operand: &Strided,
    ) -> [Vector<S, T>; N] {
        let (mut vectors, width) = ([Vector::<S, T>::splat(simd, T::default()); N], Vector::<S, T>::LEN);
        macro_rules! fill {
            (|$i:ident| $vector:expr) => {
                for $i in 0..N {
                    vectors[$i] = $vector
                }
            };
        }
        // SAFETY: the caller's promise, and a row may be read one vector too far.
        unsafe {
            let (first, apart, varies) = self.locate::<S, T>(tile, operand);
            match varies {
                false if apart == 0 => vectors = [Vector::<S, T>::splat(simd, *first); N],
                false => fill!(|i| Vector::<S, T>::splat(simd, *first.offset(i as isize * apart))),
                true if self.count < width => {
                    fill!(|i| load_first(simd, first.offset(i as isize * apart), self.count))
                }
                true => fill!(|i| load(simd, first.offset(i as isize * apart))),
            }
        }
        vectors
    }
}

/// Takes a strip of `N` vectors through every link, and gives `N`.
///
/// # Safety
/// The strip must lie within the tile.
#[inline(always)]
unsafe fn follow<S: Isa, T: Math, const N: usize>(simd: S, tile: Tile<'_>, strip: Strip) -> usize {
    let zero = Vector::<S, T>::splat(simd, T::default());
    let mut held = [zero; N];
    // Holds `$linked` of these strips next. Only the cheap functions of so many arguments are compiled.
    macro_rules! apply {
        ([$linked:ident $arity:literal $a:ident $b:ident $c:ident] $simd:ident $smallest:ident $($func:ident($($arg:ident),+) $name:literal, cost: $cost:literal, reads: $reads:ident,
        shader: $shader:literal, float: $float:expr, vector: $vector:expr $(, integer: $integer:expr)?;)*) => {
            match $linked {
                $(Linked::$func => if const { $cost < COSTLY && [$(stringify!($arg)),+].len() == $arity } {
                    for i in 0..N {
                        #[allow(unused_variables, reason = "few rows need `simd`")]
                        let ($simd, [$($arg,)+ ..]) = (simd, [$a[i], $b[i], $c[i]]);
                        held[i] = $vector;
                    }
                })*
            }
        };
    }
    macro_rules! fetch {
        ($operand:expr) => {
            // SAFETY: the caller's promise.
            unsafe { strip.fetch::<S, T, N>(simd, tile, $operand) }
        };
    }
    for link in &tile.operands.links {
        match link {
            Link::Load(operand) => held = fetch!(operand),
            Link::Alone(linked) => with_functions!(apply, linked, 1, held, held, held),
            Link::Before(linked, operand) => {
                let other = fetch!(operand);
                with_functions!(apply, linked, 2, held, other, other)
            }
            Link::After(linked, operand) => {
                let other = fetch!(operand);
                with_functions!(apply, linked, 2, other, held, held)
            }
            Link::BeforeTwo(linked, a, b) => {
                let (a, b) = (fetch!(a), fetch!(b));
                with_functions!(apply, linked, 3, held, a, b)
            }
            // Two whole strips beside the one that is held would not fit the registers, so each pair is used as it comes.
            // SAFETY: the caller's promise.
            Link::AddProduct(a, b) if strip.is_run::<S, T>() && (a.col, b.col) == (1, 1) => unsafe {
                let (a, b) = (strip.locate::<S, T>(tile, a).0, strip.locate::<S, T>(tile, b).0);
                for i in 0..N {
                    let at = i * Vector::<S, T>::LEN;
                    held[i] +=
                        load::<S, Vector<S, T>>(simd, a.add(at)) * load::<S, Vector<S, T>>(simd, b.add(at));
                }
            },
            Link::AddProduct(a, b) => {
                let (a, b) = (fetch!(a), fetch!(b));
                for i in 0..N {
                    held[i] += a[i] * b[i];
                }
            }
            // SAFETY: the caller's promise.
            Link::Store(operand) | Link::Stream(operand) => unsafe {
                let (first, apart, _) = strip.locate::<S, T>(tile, operand);
                let to = |i: usize| first.offset(i as isize * apart);
                let is_whole = strip.count == Vector::<S, T>::LEN;
                if matches!(link, Link::Stream(_))
                    && is_whole
                    && !strip.is_upright
                    && can_stream::<S, T>(first)
                {
                    for (i, vector) in held.into_iter().enumerate() {
                        stream::<S, T>(to(i), vector)
                    }
                } else if is_whole {
                    for (i, vector) in held.into_iter().enumerate() {
                        store(to(i), vector)
                    }
                } else {
                    for (i, vector) in held.into_iter().enumerate() {
                        store_first(to(i), vector, strip.count)
                    }
                }
            },
        }
    }
    N
}
