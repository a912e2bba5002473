//! The factorisations and solvers. Each gives one matrix, in which several results lie one above the other.

/// `a` is the first argument, of `m` rows and `n` columns, and `k` the lesser of those. It holds floats, and some.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(not(feature = "linalg"), expect(dead_code, reason = "only that feature binds them"))]
pub(crate) enum MatrixOp {
    /// L and U in one matrix, above the row that each row was swapped with. No gradient passes through it.
    Lu,
    /// The `x` with `a x = b`, or with `aᵀ x = b`. The arguments are `a`, which only derivatives read, `b` and `Lu`.
    Solve {
        transposed: bool,
    },
    /// The same for one triangle of `a`, from `a` and `b`.
    SolveTriangular {
        lower: bool,
    },
    Inverse,
    /// For `m` no less than `n`.
    PseudoInverse,
    Det,
    LogAbsDet,
    /// Of `(a + aᵀ) / 2`.
    Cholesky,
    /// Q above Rᵀ.
    Qr,
    /// The eigenvectors of `(a + aᵀ) / 2`, if they are wanted, above a row of its eigenvalues.
    Eigh {
        vectors: bool,
    },
    /// U above V, if they are wanted, above a row of the singular values.
    Svd {
        vectors: bool,
    },
}

impl MatrixOp {
    pub fn name(self) -> &'static str {
        match self {
            MatrixOp::Lu | MatrixOp::Solve { .. } => "solve",
            MatrixOp::SolveTriangular { .. } => "solve_triangular",
            MatrixOp::Inverse => "inverse",
            MatrixOp::PseudoInverse => "pseudo_inverse",
            MatrixOp::Det => "det",
            MatrixOp::LogAbsDet => "log_abs_det",
            MatrixOp::Cholesky => "cholesky",
            MatrixOp::Qr => "qr",
            MatrixOp::Eigh { .. } => "eigh",
            MatrixOp::Svd { .. } => "svd",
        }
    }

    /// The rows and columns of its result, from those of `a`, and the columns of `b` if it has one.
    pub fn result(self, [m, n]: [usize; 2], columns: usize) -> [usize; 2] {
        match self {
            MatrixOp::Lu | MatrixOp::Eigh { vectors: true } => [n + 1, n],
            MatrixOp::Solve { .. } | MatrixOp::SolveTriangular { .. } => [n, columns],
            MatrixOp::Inverse | MatrixOp::PseudoInverse | MatrixOp::Cholesky => [n, m],
            MatrixOp::Det | MatrixOp::LogAbsDet => [1, 1],
            MatrixOp::Qr => [m + n, m.min(n)],
            MatrixOp::Svd { vectors: true } => [m + n + 1, m.min(n)],
            MatrixOp::Eigh { vectors: false } | MatrixOp::Svd { vectors: false } => [1, m.min(n)],
        }
    }
}
