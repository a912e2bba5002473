//! Several cheap functions in one pass. A strip of vectors stays in registers while each link changes it.
//!
//! An operand is read one vector at a time, as it is used. A second strip would not fit the registers of AVX2.

use fearless_simd::prelude::*;

use super::vectors::{all, flushed, ones_where};
use super::{Strided, Tile};
use crate::cpu::math::Math;
use crate::cpu::vector::{
    Float, Isa, Vector, can_stream, larger, load, load_first, rectified, smaller, store, store_first, stream,
    unrolled,
};
use crate::ir::{COSTLY, Func, with_functions};

/// What happens next to the strip that is held.
#[derive(Clone, Copy, Debug)]
pub(in crate::cpu) struct Link {
    pub step: Step,
    /// The strip is the second argument of two, and else the first.
    pub is_second: bool,
    pub operands: [Strided; 2],
}

macro_rules! define_step {
    ([] $simd:ident $smallest:ident $($func:ident($($arg:ident),+) $name:literal, cost: $cost:literal, reads: $reads:ident,
        shader: $shader:literal, float: $float:expr, vector: $vector:expr $(, integer: $integer:expr)?;)*) => {
        /// A move, or a function of the table. Only the cheap ones are ever links.
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub(in crate::cpu) enum Step {
            Load,
            Store,
            /// Stores past the caches, where it can. `finish_streaming` must come before any other access.
            Stream,
            /// Adds the product of the two operands.
            AddProduct,
            $($func),*
        }

        impl Step {
            /// The step for `func`, and how many arguments it takes.
            pub fn of(func: &Func) -> Option<(Step, usize)> {
                match func {
                    $(Func::$func => ($cost < COSTLY).then_some((Step::$func, [$(stringify!($arg)),+].len())),)*
                    Func::Cast(_) | Func::Whole | Func::Position(_) | Func::Mix | Func::Prim(_) => None,
                }
            }
        }
    };
}
with_functions!(define_step);

impl Link {
    pub fn new(step: Step, given: &[Strided]) -> Link {
        let operands = [0, 1].map(|k| given.get(k).copied().unwrap_or_default());
        Link { step, is_second: false, operands }
    }
}

/// Where a strip lies in its tile.
#[derive(Clone, Copy)]
struct Strip {
    row: isize,
    col: isize,
    /// The numbers in each vector.
    count: usize,
}

/// # Safety
/// The contract of all inner loops, for the operands of each link.
pub(super) unsafe fn run<S: Isa, T: Math>(tile: Tile<'_>, rows: usize, cols: usize) -> bool {
    let width = Vector::<S, T>::LEN;
    // Where the rows are many, what they have beyond long strips is done down the columns.
    let along = match rows {
        8.. => cols - cols % (8 * width),
        4.. => cols - cols % (4 * width),
        _ => cols,
    };
    let (mut row, mut col, mut is_upright) = (0, 0, along == 0);
    while col < cols {
        let strip = Strip { row: row as isize, col: col as isize, count: width.min(cols - col) };
        // SAFETY: each strip lies within the tile.
        let done = unsafe {
            match (is_upright, if is_upright { rows - row } else { (along - col) / width }) {
                (false, left @ 8..) => follow_all::<S, T, 8, false, true>(tile, strip, left),
                (false, left @ 4..) => follow_all::<S, T, 4, false, true>(tile, strip, left),
                (false, left @ 2..) => follow_all::<S, T, 2, false, true>(tile, strip, left),
                (true, left @ 8..) if strip.count == width => {
                    follow_all::<S, T, 8, true, true>(tile, strip, left)
                }
                (true, left @ 4..) => follow_all::<S, T, 4, true, false>(tile, strip, left),
                _ => follow_all::<S, T, 1, false, false>(tile, strip, 1),
            }
        };
        (row, col, is_upright) = match is_upright {
            true if row + done < rows => (row + done, col, true),
            true => (0, col + width, true),
            false if col + done * width < along => (row, col + done * width, false),
            false if row + 1 < rows => (row + 1, 0, false),
            false => (0, along, true),
        };
    }
    true
}

/// Takes as many strips as so many `vectors` fill, from this one on, and gives how many vectors those are.
///
/// # Safety
/// As for `follow`, for each of them.
#[inline(never)]
unsafe fn follow_all<S: Isa, T: Math, const N: usize, const UPRIGHT: bool, const WHOLE: bool>(
    tile: Tile<'_>,
    mut strip: Strip,
    vectors: usize,
) -> usize {
    // SAFETY: inner loops are made only for the instruction set in use.
    let simd = unsafe { S::assume() };
    simd.vectorize(
        #[inline(always)]
        move || {
            for _ in 0..vectors / N {
                // SAFETY: the caller's promise.
                unsafe { follow::<S, T, N, UPRIGHT, WHOLE>(simd, tile, strip) };
                if UPRIGHT {
                    strip.row += N as isize
                } else {
                    strip.col += (N * Vector::<S, T>::LEN) as isize
                }
            }
        },
    );
    vectors / N * N
}

/// Takes a strip of `N` vectors through every link. If it is `UPRIGHT`, they lie in successive rows,
/// and else along one. Unless they are `WHOLE`, they may have fewer numbers than lanes.
///
/// # Safety
/// The strip must lie within the tile.
#[inline(always)]
unsafe fn follow<S: Isa, T: Math, const N: usize, const UPRIGHT: bool, const WHOLE: bool>(
    simd: S,
    tile: Tile<'_>,
    strip: Strip,
) {
    let (width, zero) = (Vector::<S, T>::LEN as isize, Vector::<S, T>::splat(simd, T::default()));
    let mut held = [zero; N];
    macro_rules! each {
        ($i:ident => $body:expr) => {
            unrolled!($i in [0 1 2 3 4 5 6 7] below N => $body)
        };
    }
    // Evaluates `$body`, in which `$read` gives each vector of an operand.
    macro_rules! reading {
        ($operand:expr, |$read:ident| $body:expr) => {{
            // SAFETY: the caller's promise.
            let (first, row, col) = unsafe { tile.locate::<T>($operand) };
            let first = first.wrapping_offset(strip.row * row);
            if col == 0 {
                let apart = if UPRIGHT { row } else { 0 };
                let $read = inlined(
                    #[inline(always)]
                    // SAFETY: the caller's promise.
                    |i| unsafe { Vector::<S, T>::splat(simd, *first.offset(i as isize * apart)) },
                );
                $body
            } else {
                let (first, apart) = (first.wrapping_offset(strip.col), if UPRIGHT { row } else { width });
                let $read = inlined(
                    #[inline(always)]
                    // SAFETY: the caller's promise, and a row may be read one vector too far.
                    |i| unsafe {
                        let at = first.offset(i as isize * apart);
                        if WHOLE {
                            load::<S, Vector<S, T>>(simd, at)
                        } else {
                            load_first::<S, T>(simd, at, strip.count)
                        }
                    },
                );
                $body
            }
        }};
    }
    macro_rules! apply {
        ($link:ident, $vector:expr, $x:ident) => {
            each!(i => { let $x = held[i]; held[i] = $vector })
        };
        ($link:ident, $vector:expr, $x:ident, $y:ident) => {
            reading!(&$link.operands[0], |other| if $link.is_second {
                each!(i => { let ($x, $y) = (other(i), held[i]); held[i] = $vector })
            } else {
                each!(i => { let ($x, $y) = (held[i], other(i)); held[i] = $vector })
            })
        };
        ($link:ident, $vector:expr, $x:ident, $y:ident, $z:ident) => {
            reading!(&$link.operands[0], |second| reading!(&$link.operands[1], |third| {
                each!(i => { let ($x, $y, $z) = (held[i], second(i), third(i)); held[i] = $vector })
            }))
        };
    }
    macro_rules! step {
        ([$link:ident] $simd:ident $smallest:ident $($func:ident($($arg:ident),+) $name:literal, cost: $cost:literal, reads: $reads:ident,
        shader: $shader:literal, float: $float:expr, vector: $vector:expr $(, integer: $integer:expr)?;)*) => {{
            let $simd = simd;
            match $link.step {
                Step::Load => reading!(&$link.operands[0], |read| each!(i => held[i] = read(i))),
                // SAFETY: the caller's promise.
                Step::Store | Step::Stream => unsafe { put::<S, T, N, UPRIGHT, WHOLE>(tile, strip, $link, held) },
                Step::AddProduct => apply!($link, sum + a * b, sum, a, b),
                $(Step::$func => if const { $cost < COSTLY } { apply!($link, $vector, $($arg),+) })*
            }
        }};
    }
    for link in &tile.operands.links {
        with_functions!(step, link)
    }
}

/// A closure can be given an attribute only where it is an argument.
#[inline(always)]
fn inlined<V>(read: impl Fn(usize) -> V) -> impl Fn(usize) -> V {
    read
}

/// # Safety
/// As for `follow`.
#[inline(always)]
unsafe fn put<S: Isa, T: Float, const N: usize, const UPRIGHT: bool, const WHOLE: bool>(
    tile: Tile<'_>,
    strip: Strip,
    link: &Link,
    held: [Vector<S, T>; N],
) {
    // SAFETY: the caller's promise.
    unsafe {
        let (first, row, _) = tile.locate::<T>(&link.operands[0]);
        let (first, apart) = (
            first.offset(strip.row * row + strip.col),
            if UPRIGHT { row } else { Vector::<S, T>::LEN as isize },
        );
        if WHOLE && !UPRIGHT && link.step == Step::Stream && can_stream::<S, T>(first) {
            unrolled!(i in [0 1 2 3 4 5 6 7] below N => stream::<S, T>(first.offset(i as isize * apart), held[i]));
        } else if WHOLE || strip.count == Vector::<S, T>::LEN {
            unrolled!(i in [0 1 2 3 4 5 6 7] below N => store(first.offset(i as isize * apart), held[i]));
        } else {
            unrolled!(i in [0 1 2 3 4 5 6 7] below N => store_first(first.offset(i as isize * apart), held[i], strip.count));
        }
    }
}
