//! Linear algebra on the last two axes, for each place on the leading ones. Integers give `F64`.

use crate::engine::bind;
use crate::error::{Error, OrPanic, Result};
use crate::ir::{Kind, MatrixOp, Op};
use crate::shape::{Shape, broadcast};
use crate::tensor::Tensor;

fn of_matrices(op: MatrixOp, a: &Tensor) -> Result<Tensor> {
    a.matrices(op.name())?;
    bind(Op::Matrix(op), &[&*a.to_float()?])
}

fn of_squares(op: MatrixOp, a: &Tensor) -> Result<Tensor> {
    side_of(op.name(), a)?;
    of_matrices(op, a)
}

fn side_of(op: &'static str, a: &Tensor) -> Result<usize> {
    match a.matrices(op)? {
        (_, [m, n]) if m == n => Ok(n),
        _ => {
            let cause = format!("needs square matrices, but got shape {}", a.shape());
            Err(Error::new(
                op,
                cause,
                "make the last two axes equal; `lstsq`, `qr` and `svd` take any matrix",
            ))
        }
    }
}

/// `a x = b`, in one float type, with matrices for `b`.
struct System {
    a: Tensor,
    b: Tensor,
    /// The leading axes of both.
    batch: Shape,
}

impl System {
    /// `solve` gives matrices. They become vectors if `b` is one.
    fn solved(
        op: &'static str,
        a: &Tensor,
        b: &Tensor,
        solve: impl FnOnce(System) -> Result<Tensor>,
    ) -> Result<Tensor> {
        let refuse = |why: String, help: &str| {
            Error::new(op, format!("cannot solve shape {} for shape {}\n  {why}", a.shape(), b.shape()), help)
        };
        let ((outer, [m, _]), is_vector) = (a.matrices(op)?, b.rank() == 1);
        let columns = if is_vector { b.unsqueeze(1) } else { b.clone() };
        let (other, [rows, _]) = columns.matrices(op)?;
        if rows != m {
            let help =
                "give a vector, or a column for each right side; a batch of vectors needs `unsqueeze(-1)`";
            return Err(refuse(format!("{m} equations meet right sides of {rows}"), help));
        }
        let batch = broadcast(op, [&outer[..], &other]).map_err(|_| {
            refuse("their leading axes differ".into(), "only a missing axis or a length of 1 stretches")
        })?;
        let kind = Kind::join_all([a.kind(), b.kind()]).float();
        let system =
            System { a: a.to_kind(kind)?.into_owned(), b: columns.to_kind(kind)?.into_owned(), batch };
        let x = solve(system).map_err(|error| error.named(op))?;
        Ok(if is_vector { x.squeeze(-1) } else { x })
    }

    /// `op` of `a`, `b` and `factors`, each stretched to the whole batch.
    fn bind(&self, op: MatrixOp, factors: Option<&Tensor>) -> Result<Tensor> {
        let stretched =
            |t: &Tensor| t.stretched(op.name(), &Shape::joined(&self.batch, &t.shape()[t.rank() - 2..]));
        let args =
            [&self.a, &self.b].into_iter().chain(factors).map(stretched).collect::<Result<Vec<_>>>()?;
        bind(Op::Matrix(op), &args.iter().collect::<Vec<_>>())
    }
}

impl Tensor {
    /// The `x` with `self.matmul(x) == b`, by elimination with partial pivoting. `b` is a vector, or has a column for each
    /// right side. Leading axes broadcast.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_close!(tensor![[2, 1], [1, 3]].solve(&tensor![4, 7]), tensor![1, 2]);
    /// ```
    ///
    /// # Panics
    /// If the shapes do not fit, or a matrix is singular: a pivot is exactly 0. The message says which matrix.
    #[track_caller]
    pub fn solve(&self, b: &Tensor) -> Tensor {
        self.try_solve(b).or_panic()
    }

    /// [`solve`](Tensor::solve), with an error in place of a panic.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert!(tensor![[1, 2], [2, 4]].try_solve(&tensor![1, 1]).is_err());
    /// ```
    ///
    /// # Errors
    /// If the shapes do not fit, or a matrix is singular.
    pub fn try_solve(&self, b: &Tensor) -> Result<Tensor> {
        side_of("solve", self)?;
        System::solved("solve", self, b, |system| {
            system.bind(MatrixOp::Solve { transposed: false }, Some(&of_matrices(MatrixOp::Lu, &system.a)?))
        })
    }

    /// [`solve`](Tensor::solve) for its lower triangle. The rest is not read.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![[2, 9], [1, 3]].solve_lower(&tensor![2, 7]), tensor![1, 2]);
    /// ```
    ///
    /// # Panics
    /// If the shapes do not fit, or there is a 0 on a diagonal.
    #[doc(alias("solve_triangular", "cho_solve"))]
    #[track_caller]
    pub fn solve_lower(&self, b: &Tensor) -> Tensor {
        self.try_solve_lower(b).or_panic()
    }

    /// [`solve_lower`](Tensor::solve_lower), with an error in place of a panic.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert!(tensor![[0]].try_solve_lower(&tensor![1]).is_err());
    /// ```
    ///
    /// # Errors
    /// If the shapes do not fit, or there is a 0 on a diagonal.
    pub fn try_solve_lower(&self, b: &Tensor) -> Result<Tensor> {
        side_of("solve_lower", self)?;
        System::solved("solve_lower", self, b, |system| {
            system.bind(MatrixOp::SolveTriangular { lower: true }, None)
        })
    }

    /// [`solve`](Tensor::solve) for its upper triangle. The rest is not read.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![[2, 1], [9, 3]].solve_upper(&tensor![4, 6]), tensor![1, 2]);
    /// ```
    ///
    /// # Panics
    /// If the shapes do not fit, or there is a 0 on a diagonal.
    #[doc(alias = "solve_triangular")]
    #[track_caller]
    pub fn solve_upper(&self, b: &Tensor) -> Tensor {
        self.try_solve_upper(b).or_panic()
    }

    /// [`solve_upper`](Tensor::solve_upper), with an error in place of a panic.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert!(tensor![[0]].try_solve_upper(&tensor![1]).is_err());
    /// ```
    ///
    /// # Errors
    /// If the shapes do not fit, or there is a 0 on a diagonal.
    pub fn try_solve_upper(&self, b: &Tensor) -> Result<Tensor> {
        side_of("solve_upper", self)?;
        System::solved("solve_upper", self, b, |system| {
            system.bind(MatrixOp::SolveTriangular { lower: false }, None)
        })
    }

    /// Of the `x` that bring `self.matmul(x)` nearest to `b`, the shortest. It is the
    /// [`pseudo_inverse`](Tensor::pseudo_inverse) times `b`, which is as for [`solve`](Tensor::solve).
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// // The line through three points that do not lie on one.
    /// let ones_and_xs = tensor![[1, 0], [1, 1], [1, 2]];
    /// assert_close!(ones_and_xs.lstsq(&tensor![0, 3, 3]), tensor![0.5, 1.5]);
    /// ```
    ///
    /// # Panics
    /// If the shapes do not fit.
    #[doc(alias("least_squares", "polyfit"))]
    #[track_caller]
    pub fn lstsq(&self, b: &Tensor) -> Tensor {
        System::solved("lstsq", self, b, |System { a, b, .. }| a.try_pseudo_inverse()?.try_matmul(&b))
            .or_panic()
    }

    /// The Moore-Penrose inverse of each matrix. Singular values count as 0 up to the largest, times the type's machine
    /// epsilon, times the longer side.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_close!(tensor![[3, 4]].pseudo_inverse(), tensor![[0.12], [0.16]]);
    /// ```
    ///
    /// # Panics
    /// If its rank is below 2.
    #[doc(alias = "pinv")]
    #[track_caller]
    pub fn pseudo_inverse(&self) -> Tensor {
        self.try_pseudo_inverse().or_panic()
    }

    fn try_pseudo_inverse(&self) -> Result<Tensor> {
        match self.matrices("pseudo_inverse")? {
            (_, [m, n]) if m < n => Ok(of_matrices(MatrixOp::PseudoInverse, &self.t())?.t()),
            _ => of_matrices(MatrixOp::PseudoInverse, self),
        }
    }

    /// The inverse of each matrix. To multiply by one, [`solve`](Tensor::solve) is quicker and more accurate.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_close!(tensor![[1, 2], [3, 4]].inverse(), tensor![[-2, 1], [1.5, -0.5]]);
    /// ```
    ///
    /// # Panics
    /// Unless its matrices are square, and none is singular. The message says which one is.
    #[doc(alias = "inv")]
    #[track_caller]
    pub fn inverse(&self) -> Tensor {
        self.try_inverse().or_panic()
    }

    /// [`inverse`](Tensor::inverse), with an error in place of a panic.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert!(tensor![[1, 2], [2, 4]].try_inverse().is_err());
    /// ```
    ///
    /// # Errors
    /// Unless its matrices are square, and none is singular.
    pub fn try_inverse(&self) -> Result<Tensor> {
        of_squares(MatrixOp::Inverse, self)
    }

    /// The determinant of each matrix. That of a singular one is 0, and its gradient is refused.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_close!(tensor![[1, 2], [3, 4]].det(), -2);
    /// ```
    ///
    /// # Panics
    /// Unless its matrices are square.
    #[doc(alias = "determinant")]
    #[track_caller]
    pub fn det(&self) -> Tensor {
        self.determinant(MatrixOp::Det, 1).or_panic()
    }

    /// The logarithm of the size of each determinant. It is finite where [`det`](Tensor::det) overflows or underflows.
    /// That of a singular matrix is -∞, and its gradient is refused.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_close!((Tensor::eye(400) * 10).log_abs_det(), 400.0 * 10_f64.ln());
    /// ```
    ///
    /// # Panics
    /// Unless its matrices are square.
    #[doc(alias("slogdet", "logdet"))]
    #[track_caller]
    pub fn log_abs_det(&self) -> Tensor {
        self.determinant(MatrixOp::LogAbsDet, 0).or_panic()
    }

    fn determinant(&self, op: MatrixOp, of_nothing: i32) -> Result<Tensor> {
        match side_of(op.name(), self)? {
            0 => self.to_float()?.sum([-2, -1]).try_add(of_nothing),
            _ => of_matrices(op, self)?.with_shape(self.matrices(op.name())?.0),
        }
    }

    /// For each symmetric matrix, the lower triangular `l` with a positive diagonal and `l.matmul(l.t()) == self`.
    /// A matrix is read as the mean of itself and its transpose.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(tensor![[4, 2], [2, 10]].cholesky(), tensor![[2, 0], [1, 3]]);
    /// ```
    ///
    /// # Panics
    /// Unless its matrices are square and positive definite. The message says which one is not.
    #[doc(alias("cho_factor", "llt"))]
    #[track_caller]
    pub fn cholesky(&self) -> Tensor {
        self.try_cholesky().or_panic()
    }

    /// [`cholesky`](Tensor::cholesky), with an error in place of a panic.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert!(tensor![[1, 2], [2, 1]].try_cholesky().is_err());
    /// ```
    ///
    /// # Errors
    /// Unless its matrices are square and positive definite.
    pub fn try_cholesky(&self) -> Result<Tensor> {
        of_squares(MatrixOp::Cholesky, self)
    }

    /// For each matrix, `(q, r)` with `q.matmul(r) == self`. `q` has orthonormal columns, as many as the shorter side, and
    /// `r` is upper triangular, with nothing negative on its diagonal.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let (q, r) = tensor![[3], [4]].qr();
    /// assert_close!(q, tensor![[0.6], [0.8]]);
    /// assert_close!(r, tensor![[5]]);
    /// ```
    ///
    /// # Panics
    /// If its rank is below 2.
    #[track_caller]
    pub fn qr(&self) -> (Tensor, Tensor) {
        let [q, rt] = of_matrices(MatrixOp::Qr, self).or_panic().unstacked(self.matrices("qr").or_panic().1);
        (q, rt.t())
    }

    /// For each symmetric matrix, its eigenvalues in ascending order, and its unit eigenvectors as the matching columns.
    /// The largest number of each vector, by size, is positive. A matrix is read as the mean of itself and its transpose.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let (values, vectors) = tensor![[8, 6], [6, 17]].eigh();
    /// assert_close!(values, tensor![5, 20]);
    /// assert_close!(vectors * 5_f64.sqrt(), tensor![[2, 1], [-1, 2]]);
    /// ```
    ///
    /// # Panics
    /// Unless its matrices are square.
    #[doc(alias("eig", "eigen", "symeig"))]
    #[track_caller]
    pub fn eigh(&self) -> (Tensor, Tensor) {
        let both = of_squares(MatrixOp::Eigh { vectors: true }, self).or_panic();
        let [vectors, values] = both.unstacked([side_of("eigh", self).or_panic(), 1]);
        (values.squeeze(-2), vectors)
    }

    /// The eigenvalues of [`eigh`](Tensor::eigh), in a fraction of its time.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_close!(tensor![[8, 6], [6, 17]].eigh_values(), tensor![5, 20]);
    /// ```
    ///
    /// # Panics
    /// Unless its matrices are square.
    #[doc(alias = "eigvalsh")]
    #[track_caller]
    pub fn eigh_values(&self) -> Tensor {
        of_squares(MatrixOp::Eigh { vectors: false }, self).or_panic().squeeze(-2)
    }

    /// For each matrix, `(u, s, vt)` with `u.matmul(s.diag()).matmul(vt) == self`. The singular values `s` descend, and are as
    /// many as the shorter side. The columns of `u` and the rows of `vt` are orthonormal, and the largest number of each of those
    /// rows, by size, is positive.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let t = tensor![[1, 2, 3], [4, 5, 6]];
    /// let (u, s, vt) = t.svd();
    /// assert_close!((u * s).matmul(&vt), t);
    /// ```
    ///
    /// # Panics
    /// If its rank is below 2.
    #[doc(alias = "pca")]
    #[track_caller]
    pub fn svd(&self) -> (Tensor, Tensor, Tensor) {
        let (_, [m, n]) = self.matrices("svd").or_panic();
        let [u, v, s] = of_matrices(MatrixOp::Svd { vectors: true }, self).or_panic().unstacked([m, n, 1]);
        (u, s.squeeze(-2), v.t())
    }

    /// The singular values of [`svd`](Tensor::svd), in a fraction of its time.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_close!(tensor![[0, -3], [4, 0]].svd_values(), tensor![4, 3]);
    /// ```
    ///
    /// # Panics
    /// If its rank is below 2.
    #[doc(alias = "svdvals")]
    #[track_caller]
    pub fn svd_values(&self) -> Tensor {
        of_matrices(MatrixOp::Svd { vectors: false }, self).or_panic().squeeze(-2)
    }
}
