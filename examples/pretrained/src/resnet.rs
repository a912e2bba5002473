//! ResNet, from He and others, "Deep Residual Learning for Image Recognition" (2015), as timm publishes it.

use anyhow::{Result, ensure};
use little_tensor::prelude::*;
use serde::Deserialize;

use crate::folder::Folder;
use crate::layers::{Linear, blank};

tree! {
    pub struct ResNet {
        conv1: Conv,
        bn1: Norm,
        layer1: Vec<Residual>,
        layer2: Vec<Residual>,
        layer3: Vec<Residual>,
        layer4: Vec<Residual>,
        pub fc: Linear,
    }

    /// Two convolutions, or a bottleneck of three, beside a shortcut.
    struct Residual {
        conv1: Conv,
        bn1: Norm,
        conv2: Conv,
        bn2: Norm,
        conv3: Option<Conv>,
        bn3: Option<Norm>,
        downsample: Option<(Conv, Norm)>,
    }

    struct Conv {
        weight: Tensor,
        stride: usize,
    }

    struct Norm {
        weight: Tensor,
        bias: Tensor,
        running_mean: Tensor,
        running_var: Tensor,
    }
}

impl ResNet {
    /// A score for each class, from images of shape `[batch, 3, height, width]`.
    pub fn of(&self, images: &Tensor) -> Tensor {
        self.fc.of(&self.features(images))
    }

    /// What the last layer sees.
    pub fn features(&self, images: &Tensor) -> Tensor {
        let stem = self.conv1.normed(&self.bn1, images).rectify().max_pool2d_padded([3, 3], [2, 2], [1, 1]);
        let blocks = [&self.layer1, &self.layer2, &self.layer3, &self.layer4].into_iter().flatten();
        blocks.fold(stem, |x, block| block.of(&x)).mean([-2, -1])
    }
}

impl Residual {
    fn of(&self, x: &Tensor) -> Tensor {
        let mut y = self.conv2.normed(&self.bn2, &self.conv1.normed(&self.bn1, x).rectify());
        if let (Some(conv), Some(norm)) = (&self.conv3, &self.bn3) {
            y = conv.normed(norm, &y.rectify());
        }
        let shortcut = self.downsample.as_ref().map_or(x.clone(), |(conv, norm)| conv.normed(norm, x));
        (y + shortcut).rectify()
    }
}

impl Conv {
    /// The convolution and then the batch norm, whose running statistics only scale and move each filter's result.
    fn normed(&self, norm: &Norm, x: &Tensor) -> Tensor {
        let gain = &norm.weight / (&norm.running_var + 1e-5).sqrt();
        let shift = &norm.bias - &norm.running_mean * &gain;
        let kernel = &self.weight * gain.reshape([-1, 1, 1, 1]);
        x.conv2d(&kernel, [self.stride; 2], [self.weight.shape()[2] / 2; 2]) + shift.reshape([-1, 1, 1])
    }
}

#[derive(Deserialize)]
struct Config {
    num_classes: usize,
    global_pool: Option<String>,
}

fn conv(channels: usize, filters: usize, window: usize, stride: usize) -> (Conv, Norm) {
    let row = || blank([filters]);
    let norm = Norm { weight: row(), bias: row(), running_mean: row(), running_var: row() };
    (Conv { weight: blank([filters, channels, window, window]), stride }, norm)
}

impl Residual {
    fn blank(channels: usize, width: usize, filters: usize, stride: usize) -> Residual {
        let ((conv1, bn1), (conv2, bn2), third) = if width == filters {
            (conv(channels, width, 3, stride), conv(width, width, 3, 1), None)
        } else {
            (conv(channels, width, 1, 1), conv(width, width, 3, stride), Some(conv(width, filters, 1, 1)))
        };
        let (conv3, bn3) = third.unzip();
        let downsample = (stride > 1 || channels != filters).then(|| conv(channels, filters, 1, stride));
        Residual { conv1, bn1, conv2, bn2, conv3, bn3, downsample }
    }
}

impl ResNet {
    /// The shapes that the folder's `config.json` calls for.
    pub fn blank(folder: &Folder) -> Result<ResNet> {
        let (blocks, expansion) = match folder.architecture() {
            "resnet18" => ([2, 2, 2, 2], 1),
            "resnet34" => ([3, 4, 6, 3], 1),
            "resnet50" => ([3, 4, 6, 3], 4),
            "resnet101" => ([3, 4, 23, 3], 4),
            "resnet152" => ([3, 8, 36, 3], 4),
            _ => return Err(folder.unknown("timm's resnet18, resnet34, resnet50, resnet101 and resnet152")),
        };
        let config: Config = folder.settings()?;
        ensure!(config.global_pool.is_none_or(|pool| pool == "avg"), "a ResNet's global_pool is \"avg\"");
        let mut channels = 64;
        let [layer1, layer2, layer3, layer4] = [0, 1, 2, 3].map(|stage| {
            Vec::from_fn(blocks[stage], |block| {
                let (width, stride) = (64 << stage, if stage > 0 && block == 0 { 2 } else { 1 });
                Residual::blank(
                    std::mem::replace(&mut channels, width * expansion),
                    width,
                    width * expansion,
                    stride,
                )
            })
        });
        let ((conv1, bn1), fc) = (conv(3, 64, 7, 2), Linear::blank(channels, config.num_classes, true));
        Ok(ResNet { conv1, bn1, layer1, layer2, layer3, layer4, fc })
    }

    pub fn load(folder: &Folder) -> Result<ResNet> {
        folder
            .filled(&ResNet::blank(folder)?, &folder.weights(|name| !name.ends_with(".num_batches_tracked"))?)
    }
}
