//! Every operation, one to a row. A new row gets all the laws of this folder.

use little_tensor::prelude::*;

pub struct Row<'a> {
    pub name: &'static str,
    /// A shape for each operand. `..` is leading axes that broadcast, and `==` leading axes that all share.
    /// A digit is that length. A letter is any length: at least 3 for a capital, and maybe 0 for `z`.
    /// `+` in front asks for positive numbers.
    pub operands: &'a str,
    pub f: fn(&[Tensor]) -> Tensor,
    /// Integers give integers. Otherwise they give `F64`.
    pub keeps_integers: bool,
    /// To which order finite differences must find its gradient.
    pub derivatives: usize,
}

pub const fn float(name: &'static str, operands: &'static str, f: fn(&[Tensor]) -> Tensor) -> Row<'static> {
    Row { name, operands, f, keeps_integers: false, derivatives: 2 }
}

pub const fn exact(name: &'static str, operands: &'static str, f: fn(&[Tensor]) -> Tensor) -> Row<'static> {
    Row { keeps_integers: true, ..float(name, operands, f) }
}

const fn to_order(derivatives: usize, row: Row) -> Row {
    Row { derivatives, ..row }
}

fn given(_: &Tensor, theta: &[Tensor]) -> Tensor {
    theta[0].clone()
}

/// Positions as numbers of the type of `like`, which the laws expect of a result.
pub fn typed(positions: Tensor, like: &Tensor) -> Tensor {
    assert_eq!(positions.dtype(), DType::I64);
    positions.cast(like.dtype())
}

pub const TABLE: &[Row] = &[
    exact("add", ".. ..", |x| add(&x[0], &x[1])),
    exact("sub", ".. ..", |x| sub(&x[0], &x[1])),
    exact("mul", ".. ..", |x| mul(&x[0], &x[1])),
    exact("mul by itself", "..", |x| mul(&x[0], &x[0])),
    exact("plain numbers", "..", |x| 2 * &x[0] - 1),
    float("div", ".. ..", |x| div(&x[0], &x[1])),
    float("reciprocal", "..", |x| 1.5 / &x[0]),
    float("pow", "+.. ..", |x| pow(&x[0], &x[1])),
    float("cube", "..", |x| x[0].pow(3)),
    float("negative power", "..", |x| x[0].pow(-2)),
    exact("maximum", ".. ..", |x| x[0].maximum(&x[1])),
    exact("minimum", ".. ..", |x| x[0].minimum(&x[1])),
    exact("equal", ".. ..", |x| equal(&x[0], &x[1])),
    exact("not_equal", ".. ..", |x| not_equal(&x[0], &x[1])),
    exact("less", ".. ..", |x| less(&x[0], &x[1])),
    exact("less_equal", ".. ..", |x| less_equal(&x[0], &x[1])),
    exact("greater", ".. ..", |x| greater(&x[0], &x[1])),
    exact("greater_equal", ".. ..", |x| greater_equal(&x[0], &x[1])),
    exact("select", ".. .. ..", |x| select(x[0].greater(0), &x[1], &x[2])),
    exact("clamp", "..", |x| x[0].clamp(-1, 1)),
    exact("neg", "..", |x| -&x[0]),
    exact("abs", "..", |x| abs(&x[0])),
    exact("sqr", "..", |x| sqr(&x[0])),
    exact("rectify", "..", |x| rectify(&x[0])),
    float("sqrt", "+..", |x| sqrt(&x[0])),
    float("exp", "..", |x| exp(&x[0])),
    float("log", "+..", |x| log(&x[0])),
    float("sin", "..", |x| x[0].sin()),
    float("cos", "..", |x| x[0].cos()),
    float("tanh", "..", |x| x[0].tanh()),
    float("sigmoid", "..", |x| x[0].sigmoid()),
    float("softplus", "..", |x| x[0].softplus()),
    float("silu", "..", |x| x[0].silu()),
    float("gelu", "..", |x| x[0].gelu()),
    float("gelu_tanh", "..", |x| x[0].gelu_tanh()),
    exact("zeroes", "..", |x| zeroes(&x[0])),
    exact("full_like", "..", |x| x[0].full_like(3)),
    to_order(0, exact("detach", "..", |x| &x[0] * detach(&x[0]))),
    to_order(1, float("prim1", "..", |x| prim1(f64::atan, |x, z| z / (1.0 + x * x))(&x[0]))),
    to_order(
        1,
        float("prim2", ".. ..", |x| {
            prim2(f64::hypot, |a, b, z| (z * a / a.hypot(b), z * b / a.hypot(b)))(&x[0], &x[1])
        }),
    ),
    float("custom_gradient", "..", |x| custom_gradient(Tensor::sin, |x, z| z * x.cos())(&x[0])),
    exact("custom_gradient2", "==n ==n", |x| {
        custom_gradient2(dot, |a, b, z| (z.unsqueeze(-1) * b, z.unsqueeze(-1) * a))(&x[0], &x[1])
    }),
    float("dropout", "mn", |x| Key::new(1).dropout(&x[0], 0.25)),
    // Reductions.
    exact("sum", "..z", |x| sum(&x[0])),
    exact("sum_cols", "..zn", |x| sum_cols(&x[0])),
    exact("sum of all", "kzn", |x| x[0].sum(..)),
    exact("sum of outer axes", "..kmn", |x| x[0].sum([-1, -3])),
    exact("sum, kept", "..mn", |x| x[0].sum(keep(-2))),
    float("mean", "..kmn", |x| x[0].mean([-3, -2])),
    exact("max", "..n", |x| max(&x[0])),
    exact("max of columns", "..mn", |x| x[0].max(keep(-2))),
    exact("min", "..kmn", |x| x[0].min([-3, -1])),
    exact("min of all", "mn", |x| x[0].min(..)),
    float("var", "..Mn", |x| x[0].var(-2, 1)),
    float("std", "..mN", |x| x[0].std(keep([-1, -2]), 0)),
    float("logsumexp", "..mn", |x| x[0].logsumexp(-2)),
    exact("argmax", "..n", |x| typed(argmax(&x[0]), &x[0])),
    exact("argmin", "..mn", |x| typed(x[0].argmin(-2), &x[0])),
    exact("cumsum", "..z", |x| x[0].cumsum(-1)),
    exact("cumsum of columns", "..mn", |x| x[0].cumsum(-2)),
    // Shapes.
    exact("tref", "Mn", |x| tref(&x[0], 1)),
    exact("tref to a scalar", "N", |x| tref(&x[0], -1)),
    exact("trefs", "Mn", |x| trefs(&x[0], [2, 0, 2, -1])),
    exact("take", "..Mn", |x| x[0].take(-2, [1, 1, 0])),
    exact("take by a matrix", "..N", |x| x[0].take(-1, tensor![[0, 2], [2, -2]])),
    exact("take by its own positions", "mn", |x| x[0].take(1, argmax(&x[0]))),
    exact("take from a table", "nk mn", |x| x[0].trefs(argmax(&x[1]))),
    exact("flatten", "..mz", |x| flatten(&x[0])),
    exact("reshape", "m2n", |x| x[0].reshape([2, -1])),
    exact("t", "..zn", |x| x[0].t()),
    exact("transpose", "..kmn", |x| x[0].transpose(-3, -1)),
    exact("permute", "kmn", |x| x[0].permute([1, 2, 0])),
    exact("squeeze", "..1n", |x| x[0].squeeze(-2)),
    exact("unsqueeze", "..n", |x| x[0].unsqueeze(-2)),
    exact("broadcast_to", "m1", |x| x[0].broadcast_to([2, x[0].tlen(), 3])),
    exact("contiguous", "..", |x| x[0].contiguous()),
    exact("slice", "kmn", |x| x[0].slice((step(.., -2), -1, 1..))),
    exact("updated", "Mn n", |x| x[0].updated(step(.., 2), &x[1])),
    exact("pad with zeros", "mz", |x| x[0].pad([[1, 0], [2, 1]], 0)),
    exact("pad with a value", "mn 1", |x| x[0].pad([[0, 2], [1, 0]], x[1].tref(0))),
    exact("split", "..5", |x| x[0].split([2, 1, 2], -1).iter().sum()),
    exact("concat of rows", "..z ..n", |x| concat(&x[0], &x[1])),
    exact("concat", "==zn ==mn", |x| Tensor::concat(&[x[0].clone(), x[1].clone(), x[0].clone()], -2)),
    exact("stack", "==n ==n", |x| Tensor::stack(x, -2)),
    exact("tensor!", "n n", |x| tensor![[x[0], x[1]], [x[1], x[1]]]),
    exact("tmap", "mn", |x| tmap(sqr, &x[0])),
    exact("tmap2", "mn m", |x| tmap2(mul, &x[0], &x[1])),
    exact("iter", "mn", |x| x[0].iter().rev().collect()),
    // Products.
    exact("dot", "..z ..z", |x| dot(&x[0], &x[1])),
    exact("star_2_1", "..mn ..n", |x| star_2_1(&x[0], &x[1])),
    exact("dot_2_1", "..mn ..n", |x| dot_2_1(&x[0], &x[1])),
    exact("correlate", "k3m ..nm", |x| correlate(&x[0], &x[1])),
    exact("correlate by many banks", "..25m ..nm", |x| correlate(&x[0], &x[1])),
    exact("matmul", "..mk ..kn", |x| x[0].matmul(&x[1])),
    exact("matmul of no depth", "mz zn", |x| x[0].matmul(&x[1])),
    exact("matmul of a row", "k ..kn", |x| x[0].matmul(&x[1])),
    exact("matmul by a column", "..mk k", |x| x[0].matmul(&x[1])),
    exact("matmul by itself", "..mn", |x| x[0].matmul(&x[0].t())),
    // Networks.
    float("softmax", "..n", |x| softmax(&x[0], &[])),
    float("log_softmax", "..n", |x| x[0].log_softmax()),
    float("softmax_cross_entropy", "==n +==n", |x| x[0].softmax_cross_entropy(&x[1])),
    exact("conv2d", "..2MN k223", |x| x[0].conv2d(&x[1], [1, 1], [0, 0])),
    exact("conv2d, strided and padded", "2kmn 2k32", |x| x[0].conv2d(&x[1], [2, 3], [1, 2])),
    float("avg_pool2d", "..MN", |x| x[0].avg_pool2d([2, 3], [1, 2])),
    exact("max_pool2d", "..MN", |x| x[0].max_pool2d([2, 2], [2, 2])),
    exact("max_pool2d, overlapping", "..MN", |x| x[0].max_pool2d([3, 2], [1, 1])),
    float("layer_norm", "..n n n", |x| x[0].layer_norm(&x[1], &x[2], 0.1)),
    float("group_norm", "m6n 6 6", |x| x[0].group_norm(2, &x[1], &x[2], 0.1)),
    float("batch_norm", "mkn k k k +k", |x| x[0].batch_norm(&x[1], &x[2], &x[3], &x[4], 0.1)),
    float("batch_norm_training", "Mkn k k", |x| {
        let [normal, ..] = x[0].batch_norm_training(&x[1], &x[2], &x[1], &x[2], 0.1, 0.1);
        normal
    }),
    exact("conv2d, grouped and dilated", "..4M5 6223", |x| {
        x[0].conv2d_with(&x[1], Convolution { stride: [1, 2], pad: [1, 0], dilation: [3, 2], groups: 2 })
    }),
    exact("conv2d, depthwise", "..kMN k133", |x| {
        x[0].conv2d_with(&x[1], Convolution { pad: [1, 1], groups: x[1].tlen(), ..Convolution::default() })
    }),
    exact("conv1d", "..kN mk2", |x| {
        x[0].conv1d(&x[1], Convolution { dilation: [2], ..Convolution::default() })
    }),
    exact("conv_transpose2d", "..4mn 4k32", |x| {
        let how = Convolution { stride: [2, 1], pad: [1, 0], dilation: [1, 2], groups: 2 };
        x[0].conv_transpose2d(&x[1], how, [1, 1])
    }),
    exact("max_pool2d_padded", "..mn", |x| x[0].max_pool2d_padded([3, 2], [2, 1], [1, 1])),
    float("avg_pool2d_padded", "..mn", |x| x[0].avg_pool2d_padded([3, 2], [2, 1], [1, 1], false)),
    float("adaptive_avg_pool2d", "..mn", |x| x[0].adaptive_avg_pool2d([2, 3])),
    exact("resize_nearest", "..mn", |x| x[0].resize_nearest([2, 5])),
    float("resize_bilinear", "..mn", |x| x[0].resize_bilinear([2, 5])),
    float("rms_norm", "..n n", |x| x[0].rms_norm(&x[1], 0.1)),
    float("attention", "..mk ..zk ..z2", |x| x[0].attention(&x[1], &x[2], Attention::default())),
    float("attention, grouped and masked", "4mk 2nk 2n2 mn", |x| {
        x[0].attention(
            &x[1],
            &x[2],
            Attention { mask: Some(x[3].greater(-1)), causal: true, scale: Some(0.5) },
        )
    }),
    float("rotary", "..m4 m2", |x| x[0].rotary(&x[1])),
    float("cross_entropy", "3N", |x| {
        x[0].cross_entropy_with([2, 9, 0], CrossEntropy { ignore: Some(9), smoothing: 0.2 })
    }),
    float("binary_cross_entropy", "== ==", |x| x[0].binary_cross_entropy(&x[1])),
    float("huber", "== ==", |x| x[0].huber(&x[1], 0.7)),
    // Targets and losses.
    exact("line", ".. .. ..", |x| line(&x[0], &x[1..])),
    exact("quad", ".. .. .. ..", |x| quad(&x[0], &x[1..])),
    exact("plane", "..n ..n ..", |x| plane(&x[0], &x[1..])),
    exact("linear", "..n mn m", |x| linear(&x[0], &x[1..])),
    exact("relu", "..n ..mn ..m", |x| relu(&x[0], &x[1..])),
    exact("k_relu", "..n mn m km k", |x| k_relu(2)(&x[0], &x[1..])),
    exact("corr", "..nm k1m k", |x| corr(&x[0], &x[1..])),
    exact("recu", "..nm k3m k", |x| recu(&x[0], &x[1..])),
    float("signal_avg", "..mn", |x| signal_avg(&x[0], &[])),
    exact("l2_loss", "==n ==n", |x| l2_loss(given)(&x[1], &x[1])(x)),
    float("cross_entropy_loss", "+==n +==n", |x| cross_entropy_loss(given)(&x[1], &x[1])(x)),
    float("kl_loss", "+==n +==n", |x| kl_loss(given)(&x[1], &x[1])(x)),
];
