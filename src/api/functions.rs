//! The wider mathematics of single numbers: rounding, angles, and the relatives of `exp` and `log`.

use super::elementwise::{apply_or_panic, binary, blame, unary};
use super::{Operand, apply};
use crate::error::OrPanic;
use crate::ir::Func;
use crate::tensor::Tensor;

unary! {
    /// The greatest whole number that is not above each number. Its gradient is 0.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![-1.5, 2.7].floor(), tensor![-2, 2]);
    /// ```
    floor => Floor;
    /// The least whole number that is not below each number. Its gradient is 0.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![-1.5, 2.2].ceil(), tensor![-1, 3]);
    /// ```
    ceil => Ceil;
    /// The whole number nearest to each number. A half goes to its even neighbour, and the gradient is 0.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![0.5, 1.5, -2.7].round(), tensor![0, 2, -3]);
    /// ```
    #[doc(alias("rint", "around"))]
    round => Round;
    /// The tangent of each number, in radians.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_close!(tensor![0, std::f64::consts::FRAC_PI_4].tan(), tensor![0, 1]);
    /// ```
    tan => Tan;
    /// The angle from -π/2 to π/2 whose sine is each number. Outside -1 to 1 it is NaN.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_close!(tensor![0, 1].asin(), tensor![0, std::f64::consts::FRAC_PI_2]);
    /// ```
    #[doc(alias = "arcsin")]
    asin => Asin;
    /// The angle from 0 to π whose cosine is each number. Outside -1 to 1 it is NaN.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_close!(tensor![1, -1].acos(), tensor![0, std::f64::consts::PI]);
    /// ```
    #[doc(alias = "arccos")]
    acos => Acos;
    /// The angle from -π/2 to π/2 whose tangent is each number.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_close!(tensor![0, 1].atan(), tensor![0, std::f64::consts::FRAC_PI_4]);
    /// ```
    #[doc(alias = "arctan")]
    atan => Atan;
    /// The hyperbolic sine of each number.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_close!(tensor![1, 2].log().sinh(), tensor![0, 0.75]);
    /// ```
    sinh => Sinh;
    /// The hyperbolic cosine of each number.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_close!(tensor![1, 2].log().cosh(), tensor![1, 1.25]);
    /// ```
    cosh => Cosh;
    /// `log(1 + x)` of each number, with all its digits near 0.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![1e-30].log1p(), tensor![1e-30]);
    /// ```
    #[doc(alias = "ln_1p")]
    log1p => Log1p;
    /// `exp(x) - 1` of each number, with all its digits near 0.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![1e-30].expm1(), tensor![1e-30]);
    /// ```
    #[doc(alias = "exp_m1")]
    expm1 => Expm1;
    /// The logarithm of each number to the base 2.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![0.5, 8].log2(), tensor![-1, 3]);
    /// ```
    log2 => Log2;
    /// The logarithm of each number to the base 10.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_close!(tensor![0.1, 1000].log10(), tensor![-1, 3]);
    /// ```
    log10 => Log10;
    /// The error function of each number.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_close!(tensor![-9, 0, 1].erf(), tensor![-1, 0, 0.842701], 1e-6);
    /// ```
    erf => Erf;
    /// The logarithm of the gamma function's magnitude at each number. Its derivative is the digamma function.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_close!(tensor![1, 5].lgamma().exp(), tensor![1, 24]);
    /// ```
    #[doc(alias("gammaln", "ln_gamma", "digamma"))]
    lgamma => Lgamma;
}

binary! {
    /// The angle from -π to π of each point whose height is its number, and whose other coordinate is the other's.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_close!(tensor![0, 1].atan2(-1) / std::f64::consts::PI, tensor![1, 0.75]);
    /// ```
    #[doc(alias = "arctan2")]
    atan2 => Atan2(0, 1);
    /// Each quotient rounded down, as Python's `//` has it, so that `a.floor_div(b) * b + a % b` is `a`. Its gradient is 0.
    /// Integers give integers, and dividing one by 0 panics.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![7, -7].floor_div(2), tensor![3, -4]);
    /// ```
    #[doc(alias("floor_divide", "//"))]
    floor_div => FloorDiv(0, 1);
}
