//! Norms: `(x - mean) / sqrt(var + eps) * gamma + beta`. They differ in where the statistics come from.

use super::fused;
use super::spread::{Spread, all_units};
use crate::api::shape_from_rank;
use crate::error::{Error, OrPanic, Result};
use crate::ir::Fold;
use crate::shape::{AxisSet, Shape, keep};
use crate::tensor::Tensor;

/// Each of `rows` must have one number for each position of `axis`.
fn check_rows(op: &'static str, shape: &Shape, axis: usize, rows: &[(&str, &Tensor)]) -> Result<()> {
    let Some((name, row)) = rows.iter().find(|(_, row)| !row.has_shape(&[shape[axis]])) else {
        return Ok(());
    };
    let cause = format!("{name} has shape {}, which does not fit axis {axis} of shape {shape}", row.shape());
    Err(Error::new(op, cause, format!("give it shape [{}]", shape[axis])))
}

/// The spread of `x` along `axes`, and `sqrt(var + eps)` in its units.
fn spread_and_deviation(x: &Tensor, axes: AxisSet, eps: f64) -> (Spread, Tensor) {
    // In a smaller unit, `eps` could overflow.
    let (least, most) = all_units(x).into_inner();
    let spread = Spread::of(x, axes, least.max(eps.sqrt())..=most);
    let scale = 1.0 / &spread.unit;
    let deviation = (&spread.squares / axes.count_in(&x.shape()) as f64 + eps * &scale * &scale).sqrt();
    (spread, deviation)
}

/// A row that broadcasts along axis 1 of `x`.
fn per_channel(row: &Tensor, x: &Tensor) -> Tensor {
    row.with_shape((1..x.rank()).map(|axis| if axis == 1 { row.size() } else { 1 }).collect()).or_panic()
}

impl Tensor {
    /// Gives each innermost row mean 0 and variance 1, then scales it by `gamma` and moves it by `beta`.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let (gamma, beta) = (tensor![1, 1], tensor![0, 0]);
    /// assert_close!(tensor![[1, 3], [50, 10]].layer_norm(&gamma, &beta, 0.0), tensor![[-1, 1], [1, -1]]);
    /// ```
    ///
    /// # Panics
    /// If it is a scalar, or `gamma` or `beta` is not shaped like a row.
    #[track_caller]
    pub fn layer_norm(&self, gamma: &Tensor, beta: &Tensor, eps: f64) -> Tensor {
        let shape = shape_from_rank("layer_norm", self, 1);
        let last = shape.len() - 1;
        check_rows("layer_norm", &shape, last, &[("gamma", gamma), ("beta", beta)]).or_panic();
        fused!([eps.to_bits()], [self, gamma, beta], |[x, gamma, beta]| {
            let (spread, deviation) = spread_and_deviation(&x, AxisSet::from_iter([last]), eps);
            spread.centred * (1.0 / deviation) * gamma + beta
        })
    }

    /// Divides each innermost row by `sqrt(mean(x²) + eps)`, and scales it by `gamma`.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_close!(tensor![[1, 7], [-3, 3]].rms_norm(&tensor![10, 1], 0.0), tensor![[2, 1.4], [-10, 1]]);
    /// ```
    ///
    /// # Panics
    /// If it is a scalar, or `gamma` is not shaped like a row.
    #[doc(alias = "RMSNorm")]
    #[track_caller]
    pub fn rms_norm(&self, gamma: &Tensor, eps: f64) -> Tensor {
        let shape = shape_from_rank("rms_norm", self, 1);
        let last = shape.len() - 1;
        check_rows("rms_norm", &shape, last, &[("gamma", gamma)]).or_panic();
        fused!([eps.to_bits()], [self, gamma], |[x, gamma]| {
            // In a unit near the largest number, no square overflows or underflows.
            let largest = x.detach().abs().fold(Fold::Max, AxisSet::from_iter([last]), true).or_panic();
            let (least, most) = all_units(&x).into_inner();
            let scale = 1.0 / largest.maximum(least.max(eps.sqrt())).minimum(most);
            let scaled = &x * &scale;
            &scaled * (1.0 / (scaled.sqr().mean(keep(-1)) + eps * &scale * &scale).sqrt()) * gamma
        })
    }

    /// For shape `[samples, channels, ..]`: standardises each sample's `groups` runs of consecutive channels,
    /// then scales and moves each channel.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let (gamma, beta) = (Tensor::ones([4]), Tensor::zeros([4]));
    /// assert_close!(tensor![[1, 3, 50, 10]].group_norm(2, &gamma, &beta, 0.0), tensor![[-1, 1, 1, -1]]);
    /// ```
    ///
    /// # Panics
    /// If its rank is below 2, `groups` does not divide the channels, or `gamma` or `beta` is not `[channels]`.
    #[track_caller]
    pub fn group_norm(&self, groups: usize, gamma: &Tensor, beta: &Tensor, eps: f64) -> Tensor {
        let shape = shape_from_rank("group_norm", self, 2);
        check_rows("group_norm", &shape, 1, &[("gamma", gamma), ("beta", beta)]).or_panic();
        if groups == 0 || !shape[1].is_multiple_of(groups) {
            let cause =
                format!("the {} channels of shape {shape} do not split into {groups} groups", shape[1]);
            Error::new("group_norm", cause, "give a count of groups that divides the channels").raise();
        }
        fused!([eps.to_bits(), groups as u64], [self, gamma, beta], |[x, gamma, beta]| {
            let grouped = x.reshape(Shape::joined(&[shape[0], groups, shape[1] / groups], &shape[2..]));
            let by_group = |row: &Tensor| {
                let ones = vec![1; shape.len() - 2];
                row.reshape(Shape::joined(&[groups, shape[1] / groups], &ones))
            };
            let (spread, deviation) = spread_and_deviation(&grouped, (2..=shape.len()).collect(), eps);
            (spread.centred * (by_group(&gamma) / deviation) + by_group(&beta)).reshape(&shape)
        })
    }

    /// For shape `[samples, channels, ..]`: standardises each channel by a given `mean` and `var`,
    /// then scales and moves it.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let [gamma, beta, mean, var] = [tensor![1], tensor![0], tensor![10], tensor![4]];
    /// assert_close!(tensor![[8], [14]].batch_norm(&gamma, &beta, &mean, &var, 0.0), tensor![[-1], [2]]);
    /// ```
    ///
    /// # Panics
    /// If its rank is below 2, or another argument is not `[channels]`.
    #[track_caller]
    pub fn batch_norm(&self, gamma: &Tensor, beta: &Tensor, mean: &Tensor, var: &Tensor, eps: f64) -> Tensor {
        let rows = [("gamma", gamma), ("beta", beta), ("mean", mean), ("var", var)];
        check_rows("batch_norm", &shape_from_rank("batch_norm", self, 2), 1, &rows).or_panic();
        fused!([eps.to_bits()], [self, gamma, beta, mean, var], |[x, gamma, beta, mean, var]| {
            let gain = gamma / (var + eps).sqrt();
            (&x - per_channel(&mean, &x)) * per_channel(&gain, &x) + per_channel(&beta, &x)
        })
    }

    /// [`batch_norm`](Tensor::batch_norm) by the batch's own statistics. It gives the result, and the new running
    /// mean and variance, which carry no gradient.
    ///
    /// As in PyTorch, each running statistic moves the share `momentum` of the way to the batch's, and the running
    /// variance is the unbiased one.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let [gamma, beta, mean, var] = [tensor![1], tensor![0], tensor![0], tensor![1]];
    /// let [y, mean, var] = tensor![[8], [12]].batch_norm_training(&gamma, &beta, &mean, &var, 0.1, 0.0);
    /// assert_close!(y, tensor![[-1], [1]]);
    /// assert_close!(tensor![mean, var], tensor![[1], [1.7]]);
    /// ```
    ///
    /// # Panics
    /// Where `batch_norm` would, or if a channel has fewer than two numbers.
    #[track_caller]
    pub fn batch_norm_training(
        &self,
        gamma: &Tensor,
        beta: &Tensor,
        mean: &Tensor,
        var: &Tensor,
        momentum: f64,
        eps: f64,
    ) -> [Tensor; 3] {
        let shape = shape_from_rank("batch_norm", self, 2);
        let rows = [("gamma", gamma), ("beta", beta), ("mean", mean), ("var", var)];
        check_rows("batch_norm", &shape, 1, &rows).or_panic();
        let axes: AxisSet = (0..shape.len()).filter(|&axis| axis != 1).collect();
        let count = axes.count_in(&shape);
        if count < 2 {
            let cause =
                format!("a batch of shape {shape} has too few numbers in each channel to have a variance");
            Error::new("batch_norm", cause, "train on batches of two or more").raise();
        }
        let [y, own_mean, own_var] = fused!([eps.to_bits()], [self, gamma, beta], |[x, gamma, beta]| {
            let (spread, deviation) = spread_and_deviation(&x, axes, eps);
            let y = &spread.centred * (per_channel(&gamma, &x) / deviation) + per_channel(&beta, &x);
            [y, spread.mean().detach(), spread.variance(count - 1).detach()]
        });
        let moved = |running: &Tensor, own: Tensor| {
            (1.0 - momentum) * running.detach() + momentum * own.reshape([shape[1]])
        };
        [y, moved(mean, own_mean), moved(var, own_var)]
    }
}
