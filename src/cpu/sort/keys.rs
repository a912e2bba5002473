//! Integers that are in the order in which numbers are to be sorted.

use fearless_simd::SimdIntElement;

use crate::cpu::Element;

/// An integer that vectors can sort.
pub(super) trait Key: SimdIntElement + bytemuck::Pod + Into<i64> + Send + Sync {
    const LAST: Self;
}

impl Key for i32 {
    const LAST: i32 = i32::MAX;
}

impl Key for i64 {
    const LAST: i64 = i64::MAX;
}

pub(super) trait Keyed: Element {
    /// It is as wide as the number.
    type Key: Key;

    fn key(self, descending: bool) -> Self::Key;

    /// Undoes `key`, for a number that does not share it.
    fn of_key(key: Self::Key, descending: bool) -> Self;

    /// Whether its key stands for another number: -0 has that of 0, and all NaNs have one.
    fn shares_key(self) -> bool;
}

macro_rules! floats {
    ($($float:ty: $key:ty),*) => {$(
        impl Keyed for $float {
            type Key = $key;

            #[inline(always)]
            fn key(self, descending: bool) -> $key {
                // Adding 0 turns -0 into 0. The bits of negative floats run the wrong way.
                let bits = (self + 0.0).to_bits() as $key;
                let ascending = if bits < 0 { bits ^ <$key>::MAX } else { bits };
                if self.is_nan() { <$key>::LAST } else { ascending ^ -<$key>::from(descending) }
            }

            #[inline(always)]
            fn of_key(key: $key, descending: bool) -> $float {
                let ascending = key ^ -<$key>::from(descending);
                <$float>::from_bits((if ascending < 0 { ascending ^ <$key>::MAX } else { ascending }) as _)
            }

            #[inline(always)]
            fn shares_key(self) -> bool {
                self.is_nan() | (self.to_bits() as $key == <$key>::MIN)
            }
        }
    )*};
}
floats!(f32: i32, f64: i64);

impl Keyed for i64 {
    type Key = i64;

    #[inline(always)]
    fn key(self, descending: bool) -> i64 {
        self ^ -i64::from(descending)
    }

    #[inline(always)]
    fn of_key(key: i64, descending: bool) -> i64 {
        key.key(descending)
    }

    #[inline(always)]
    fn shares_key(self) -> bool {
        false
    }
}
