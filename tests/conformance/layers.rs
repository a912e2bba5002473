//! The operations that README.md lists under Layers.

use little_tensor::prelude::*;

use crate::case::{Case, float, length};
use crate::operations::pair;

/// `None` for an operation of another family.
pub fn apply(case: &Case, inputs: &[Tensor]) -> Option<Tensor> {
    let attrs = &case.attrs;
    let two = |name: &str| pair(&attrs[name]);
    let groups = || length(&attrs["groups"]);
    let sliding = || Convolution {
        stride: two("stride"),
        pad: two("pad"),
        dilation: two("dilation"),
        groups: groups(),
    };
    let biased = |t: Tensor, bias: &[Tensor]| {
        bias.iter().fold(t, |t, bias| (t.transpose(1, -1) + bias).transpose(1, -1))
    };
    Some(match (case.op.as_str(), inputs) {
        ("conv2d_grouped", [x, kernel, bias @ ..]) => biased(x.conv2d_with(kernel, sliding()), bias),
        ("conv1d", [x, kernel, bias @ ..]) => {
            let [stride, pad, dilation] = ["stride", "pad", "dilation"].map(|name| [length(&attrs[name])]);
            biased(x.conv1d(kernel, Convolution { stride, pad, dilation, groups: groups() }), bias)
        }
        ("conv_transpose2d", [x, kernel, bias @ ..]) => {
            biased(x.conv_transpose2d(kernel, sliding(), two("output_pad")), bias)
        }
        ("max_pool2d_padded", [x]) => x.max_pool2d_padded(two("kernel"), two("stride"), two("pad")),
        ("avg_pool2d_padded", [x]) => {
            x.avg_pool2d_padded(two("kernel"), two("stride"), two("pad"), attrs["count_pad"] == true)
        }
        ("adaptive_avg_pool2d", [x]) => x.adaptive_avg_pool2d(two("size")),
        ("resize", [x]) if attrs["mode"] == "nearest" => x.resize_nearest(two("size")),
        ("resize", [x]) if attrs["mode"] == "bilinear" => x.resize_bilinear(two("size")),
        ("rms_norm", [x, gamma]) => x.rms_norm(gamma, float(&attrs["eps"])),
        ("attention", [q, k, v, mask @ ..]) => {
            let (mask, causal, scale) =
                (mask.first().cloned(), attrs["causal"] == true, attrs["scale"].as_f64());
            q.attention(k, v, Attention { mask, causal, scale })
        }
        ("cross_entropy", [scores, labels]) => {
            let how =
                CrossEntropy { ignore: attrs["ignore"].as_i64(), smoothing: float(&attrs["smoothing"]) };
            if attrs["reduction"] == "mean" {
                scores.mean_cross_entropy(labels, how)
            } else {
                scores.cross_entropy_with(labels, how)
            }
        }
        ("binary_cross_entropy", [scores, targets]) => scores.binary_cross_entropy(targets),
        ("huber", [predictions, ys]) => predictions.huber(ys, float(&attrs["delta"])),
        _ => return None,
    })
}
