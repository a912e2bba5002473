//! The book's functions of single numbers.

use crate::tensor::Tensor;

functions! {
    /// `t + u`.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(add(&tensor![[1, 2], [3, 4]], &tensor![10, 20]), tensor![[11, 22], [13, 24]]);
    /// ```
    fn add(t: &Tensor, u: &Tensor) -> Tensor { t + u }
    /// `t - u`.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(sub(&tensor![5, 7], &tensor![1, 2]), tensor![4, 5]);
    /// ```
    fn sub(t: &Tensor, u: &Tensor) -> Tensor { t - u }
    /// `t * u`, number by number.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(mul(&tensor![2, 3], &tensor![4, 5]), tensor![8, 15]);
    /// ```
    fn mul(t: &Tensor, u: &Tensor) -> Tensor { t * u }
    /// `t / u`, number by number.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(div(&tensor![1, 6], &tensor![2, 3]), tensor![0.5, 2]);
    /// ```
    fn div(t: &Tensor, u: &Tensor) -> Tensor { t / u }
    /// Each number of `t` to the power of that of `u`.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_close!(pow(&tensor![2, 9], &tensor![3, 0.5]), tensor![8, 3]);
    /// ```
    #[doc(alias = "expt")]
    fn pow(t: &Tensor, u: &Tensor) -> Tensor { t.pow(u) }
    /// The square of each number.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(sqr(&tensor![-3, 4]), tensor![9, 16]);
    /// ```
    fn sqr(t: &Tensor) -> Tensor { t.sqr() }
    /// The square root of each number.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(sqrt(&tensor![9, 16]), tensor![3, 4]);
    /// ```
    fn sqrt(t: &Tensor) -> Tensor { t.sqrt() }
    /// `e` to the power of each number.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_close!(exp(&tensor![0, 1]), tensor![1, std::f64::consts::E]);
    /// ```
    fn exp(t: &Tensor) -> Tensor { t.exp() }
    /// The natural logarithm of each number.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_close!(log(&tensor![1, 2]), tensor![0, std::f64::consts::LN_2]);
    /// ```
    fn log(t: &Tensor) -> Tensor { t.log() }
    /// The size of each number.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(abs(&tensor![-3, 4]), tensor![3, 4]);
    /// ```
    fn abs(t: &Tensor) -> Tensor { t.abs() }
    /// Zero in place of each negative number.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(rectify(&tensor![-3, 4]), tensor![0, 4]);
    /// ```
    fn rectify(t: &Tensor) -> Tensor { t.rectify() }

    /// 1 where `t` equals `u`, else 0.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(equal(&tensor![1, 2, 3], &2.into()), tensor![0, 1, 0]);
    /// ```
    #[doc(alias = "=-1")]
    fn equal(t: &Tensor, u: &Tensor) -> Tensor { t.equal(u) }
    /// 1 where `t` differs from `u`, else 0.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(not_equal(&tensor![1, 2, 3], &2.into()), tensor![1, 0, 1]);
    /// ```
    fn not_equal(t: &Tensor, u: &Tensor) -> Tensor { t.not_equal(u) }
    /// 1 where `t` is less than `u`, else 0.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(less(&tensor![1, 2, 3], &2.into()), tensor![1, 0, 0]);
    /// ```
    fn less(t: &Tensor, u: &Tensor) -> Tensor { t.less(u) }
    /// 1 where `t` is at most `u`, else 0.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(less_equal(&tensor![1, 2, 3], &2.into()), tensor![1, 1, 0]);
    /// ```
    fn less_equal(t: &Tensor, u: &Tensor) -> Tensor { t.less_equal(u) }
    /// 1 where `t` is greater than `u`, else 0.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(greater(&tensor![1, 2, 3], &2.into()), tensor![0, 0, 1]);
    /// ```
    fn greater(t: &Tensor, u: &Tensor) -> Tensor { t.greater(u) }
    /// 1 where `t` is at least `u`, else 0.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(greater_equal(&tensor![1, 2, 3], &2.into()), tensor![0, 1, 1]);
    /// ```
    fn greater_equal(t: &Tensor, u: &Tensor) -> Tensor { t.greater_equal(u) }
}
