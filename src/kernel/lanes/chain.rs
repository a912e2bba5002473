//! Several cheap functions in one pass. A strip of vectors stays in registers while each link changes it.

use fearless_simd::prelude::*;

use super::vectors::{flushed, gated, ones_where};
use super::{Operand, Tile};
use crate::kernel::vector::{
    Float, Isa, Vector, can_stream, larger, load, load_first, rectified, smaller, store, store_first, stream,
};

/// What happens next to the strip that is held.
#[derive(Clone, Copy, Debug)]
pub(in crate::kernel) enum Link {
    Load(Operand),
    Alone(Unary),
    With(Binary, Operand),
    /// Adds the product of the two.
    AddProduct(Operand, Operand),
    /// Takes the first where the strip is not 0, and the second where it is.
    Select(Operand, Operand),
    Store(Operand),
    /// Stores past the caches, where it can. `finish_streaming` must come before any other access.
    Stream(Operand),
}

#[derive(Clone, Copy, Debug)]
pub(in crate::kernel) enum Unary {
    Neg,
    Abs,
    Sqr,
    Cube,
    Sqrt,
    Rectify,
    Flush,
}

/// The strip is the first argument, except where a name ends in `Second`.
#[derive(Clone, Copy, Debug)]
pub(in crate::kernel) enum Binary {
    Add,
    Sub,
    SubSecond,
    Mul,
    Div,
    DivSecond,
    Max,
    Min,
    Equal,
    NotEqual,
    Less,
    LessSecond,
    LessEqual,
    LessEqualSecond,
    Gate,
    GateSecond,
}

impl Link {
    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Operand> {
        let pair = match self {
            Link::Alone(_) => [None, None],
            Link::Load(one) | Link::With(_, one) | Link::Store(one) | Link::Stream(one) => [Some(one), None],
            Link::AddProduct(a, b) | Link::Select(a, b) => [Some(a), Some(b)],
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
/// The contract of all lanes, for the operands of each link.
pub(super) unsafe fn run<S: Isa, T: Float>(tile: Tile<'_>, rows: usize, cols: usize) -> bool {
    // SAFETY: lanes are made only for the instruction set in use.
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
    /// An operand's first number in the strip, how far it is to the next vector, and whether columns differ.
    ///
    /// # Safety
    /// The operand's base pointer must be set.
    #[inline(always)]
    unsafe fn locate<S: Isa, T: Float>(self, tile: Tile<'_>, operand: &Operand) -> (*mut T, isize, bool) {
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
        operand: &Operand,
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
unsafe fn follow<S: Isa, T: Float, const N: usize>(simd: S, tile: Tile<'_>, strip: Strip) -> usize {
    let zero = Vector::<S, T>::splat(simd, T::default());
    let mut held = [zero; N];
    macro_rules! each {
        (|$x:pat_param $(, $other:ident)*| $body:expr) => {
            for i in 0..N {
                let $x = held[i];
                $(let $other = $other[i];)*
                held[i] = $body;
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
            Link::Alone(Unary::Neg) => each!(|x| -x),
            Link::Alone(Unary::Abs) => each!(|x| x.abs()),
            Link::Alone(Unary::Sqr) => each!(|x| x * x),
            Link::Alone(Unary::Cube) => each!(|x| x * x * x),
            Link::Alone(Unary::Sqrt) => each!(|x| x.sqrt()),
            Link::Alone(Unary::Rectify) => each!(|x| rectified(x, zero)),
            Link::Alone(Unary::Flush) => each!(|x| flushed::<S, T>(simd, x)),
            Link::With(func, operand) => {
                let y = fetch!(operand);
                match func {
                    Binary::Add => each!(|x, y| x + y),
                    Binary::Sub => each!(|x, y| x - y),
                    Binary::SubSecond => each!(|x, y| y - x),
                    Binary::Mul => each!(|x, y| x * y),
                    Binary::Div => each!(|x, y| x / y),
                    Binary::DivSecond => each!(|x, y| y / x),
                    Binary::Max => each!(|x, y| larger(x, y)),
                    Binary::Min => each!(|x, y| smaller(x, y)),
                    Binary::Equal => each!(|x, y| ones_where::<S, T>(simd, x.simd_eq(y))),
                    Binary::NotEqual => each!(|x, y| ones_where::<S, T>(simd, !x.simd_eq(y))),
                    Binary::Less => each!(|x, y| ones_where::<S, T>(simd, x.simd_lt(y))),
                    Binary::LessSecond => each!(|x, y| ones_where::<S, T>(simd, y.simd_lt(x))),
                    Binary::LessEqual => each!(|x, y| ones_where::<S, T>(simd, x.simd_le(y))),
                    Binary::LessEqualSecond => each!(|x, y| ones_where::<S, T>(simd, y.simd_le(x))),
                    Binary::Gate => each!(|x, y| gated::<S, T>(simd, x, y)),
                    Binary::GateSecond => each!(|x, y| gated::<S, T>(simd, y, x)),
                }
            }
            Link::AddProduct(a, b) => {
                let (a, b) = (fetch!(a), fetch!(b));
                each!(|x, a, b| x + a * b)
            }
            Link::Select(a, b) => {
                let (a, b) = (fetch!(a), fetch!(b));
                each!(|x, a, b| x.simd_eq(zero).select(b, a))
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
