//! Picking every second, third or fourth number, by shuffling the vectors that hold them.

use fearless_simd::prelude::*;

use crate::cpu::vector::{Float, Isa, Vector, first_lanes, load};
use crate::ir::task::SPARSEST;

pub(super) struct Sparse<S: Isa, T: Float> {
    apart: usize,
    /// For each byte that is picked, where it lies in its pair of vectors.
    places: <Vector<S, T> as Bytes>::Bytes,
    in_first_pair: <Vector<S, T> as SimdBase<S>>::Mask,
}

impl<S: Isa, T: Float> Sparse<S, T> {
    /// By spacing, and then by the first number picked.
    const PLACES: [[[u8; 64]; SPARSEST as usize]; SPARSEST as usize + 1] = {
        let (size, mut places, mut index) = (size_of::<T>(), [[[0; 64]; _]; _], 0);
        while index < size_of_val(&places) {
            let (apart, first, byte) =
                (index / 64 / SPARSEST as usize, index / 64 % SPARSEST as usize, index % 64);
            places[apart][first][byte] =
                ((first + byte / size * apart) % (2 * Vector::<S, T>::LEN) * size + byte % size) as u8;
            index += 1;
        }
        places
    };

    #[inline(always)]
    pub fn suits(apart: isize) -> bool {
        !S::IS_SCALAR && (2..=SPARSEST.min(Vector::<S, T>::LEN as isize)).contains(&apart)
    }

    /// Picks the numbers at `first`, `first + apart` and so on.
    #[inline(always)]
    pub fn new(simd: S, apart: usize, first: usize) -> Self {
        let (width, places) = (Vector::<S, T>::LEN, const { &Self::PLACES });
        Sparse {
            apart,
            places: SimdBase::from_slice(simd, &places[apart][first][..width * size_of::<T>()]),
            in_first_pair: first_lanes::<S, T, Vector<S, T>>(simd, (2 * width - first).div_ceil(apart)),
        }
    }

    /// The vectors to pick from. Those beyond `apart` repeat the last.
    ///
    /// # Safety
    /// `apart` vectors must be readable at `from`.
    #[inline(always)]
    pub unsafe fn load(&self, simd: S, from: *const T) -> [Vector<S, T>; 4] {
        let at = |k: usize| from.wrapping_add(k.min(self.apart - 1) * Vector::<S, T>::LEN);
        // SAFETY: the caller's promise.
        unsafe { [load(simd, from), load(simd, at(1)), load(simd, at(2)), load(simd, at(3))] }
    }

    #[inline(always)]
    pub fn pick(&self, [a, b, c, d]: [Vector<S, T>; 4]) -> Vector<S, T> {
        let picked = a.concat_swizzle_dyn(b, self.places);
        if self.apart > 2 {
            self.in_first_pair.select(picked, c.concat_swizzle_dyn(d, self.places))
        } else {
            picked
        }
    }
}
