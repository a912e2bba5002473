//! Picking every second, third or fourth number, by shuffling the vectors that hold them.

use fearless_simd::prelude::*;

use crate::cpu::vector::{Float, Isa, Vector, WIDEST, load};
use crate::ir::task::SPARSEST;

/// What picking every third number needs. Those lie in different lanes of three vectors, so a blend has them all.
pub(super) struct Sparse<S: Isa, T: Float> {
    /// By the first number picked: where each byte lies in the blend.
    places: [<Vector<S, T> as Bytes>::Bytes; 3],
    /// The lanes that leave each remainder by 3.
    thirds: [<Vector<S, T> as SimdBase<S>>::Mask; 3],
}

impl<S: Isa, T: Float> Sparse<S, T> {
    const PLACES: [[u8; 64]; 3] = {
        let (size, mut places, mut index) = (size_of::<T>(), [[0; 64]; 3], 0);
        while index < size_of_val(&places) {
            let (first, byte) = (index / 64, index % 64);
            places[first][byte] =
                ((first + byte / size * 3) % Vector::<S, T>::LEN * size + byte % size) as u8;
            index += 1;
        }
        places
    };

    #[inline(always)]
    pub fn suits(apart: isize) -> bool {
        !S::IS_SCALAR && (2..=SPARSEST.min(Vector::<S, T>::LEN as isize)).contains(&apart)
    }

    #[inline(always)]
    pub fn new(simd: S) -> Self {
        let (width, places) = (Vector::<S, T>::LEN, const { &Self::PLACES });
        let rests: [T; WIDEST] = std::array::from_fn(|lane| T::from(lane as u8 % 3));
        let rests = Vector::<S, T>::from_slice(simd, &rests[..width]);
        macro_rules! each {
            ($k:ident => $body:expr) => {
                [
                    {
                        let $k = 0;
                        $body
                    },
                    {
                        let $k = 1;
                        $body
                    },
                    {
                        let $k = 2;
                        $body
                    },
                ]
            };
        }
        Sparse {
            places: each!(first => SimdBase::from_slice(simd, &places[first][..width * size_of::<T>()])),
            thirds: each!(rest => rests.simd_eq(Vector::<S, T>::splat(simd, T::from(rest as u8)))),
        }
    }

    /// The columns of rows of `apart` numbers, as many rows as a vector has lanes. Those beyond `apart` are unspecified.
    ///
    /// # Safety
    /// `apart` vectors must be readable at `from`, and `apart` must suit.
    #[inline(always)]
    pub unsafe fn columns(&self, simd: S, from: *const T, apart: usize) -> [Vector<S, T>; 4] {
        let width = Vector::<S, T>::LEN;
        // SAFETY: the caller's promise.
        let [a, b, last]: [Vector<S, T>; 3] = unsafe {
            [load(simd, from), load(simd, from.add(width)), load(simd, from.add((apart - 1) * width))]
        };
        macro_rules! third {
            ($first:literal) => {
                self.thirds[$first]
                    .select(a, self.thirds[($first + 2 * width) % 3].select(b, last))
                    .swizzle_dyn(self.places[$first])
            };
        }
        if apart == 3 {
            return [third!(0), third!(1), third!(2), a];
        }
        let (even, odd) = a.deinterleave(b);
        if apart == 2 {
            return [even, odd, a, a];
        }
        // SAFETY: the caller's promise.
        let (more_even, more_odd) =
            unsafe { load::<S, Vector<S, T>>(simd, from.add(2 * width)) }.deinterleave(last);
        let ((first, third), (second, fourth)) = (even.deinterleave(more_even), odd.deinterleave(more_odd));
        [first, second, third, fourth]
    }
}
