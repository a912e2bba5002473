//! Pictures as a timm model expects them, and the names of its classes.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use image::imageops::FilterType;
use image::{DynamicImage, ImageDecoder, ImageReader};
use little_tensor::prelude::*;
use serde::Deserialize;

use crate::folder::Folder;

#[derive(Deserialize)]
struct Config {
    num_classes: usize,
    label_names: Option<Vec<String>>,
    pretrained_cfg: Preparation,
}

/// How pictures were prepared when the model was trained.
#[derive(Clone, Deserialize)]
pub struct Preparation {
    input_size: [u32; 3],
    crop_pct: f64,
    interpolation: String,
    mean: [f32; 3],
    std: [f32; 3],
}

impl Preparation {
    pub fn of(folder: &Folder) -> Result<Preparation> {
        let own = folder.settings::<Config>()?.pretrained_cfg;
        let is_square = matches!(own.input_size, [3, height @ 1..=4096, width] if height == width);
        ensure!(
            is_square && (0.1..=1.0).contains(&own.crop_pct),
            "config.json does not ask for a square from the middle of a colour picture"
        );
        Ok(own)
    }

    /// The middle of a JPEG, PNG or WebP picture, as `[3, height, width]`.
    pub fn load(&self, path: &Path) -> Result<Tensor> {
        let picture = upright(path).with_context(|| format!("cannot read the picture {}", path.display()))?;
        let size = self.input_size[1];
        let side = (f64::from(size) / self.crop_pct) as u32;
        let filter =
            if self.interpolation == "bicubic" { FilterType::CatmullRom } else { FilterType::Triangle };
        // The ends of a very long picture go first, since they would be resized for nothing.
        let shorter = picture.width().min(picture.height());
        let lengths = [picture.width(), picture.height()].map(|len| len.min(shorter.saturating_mul(8)));
        let [width, height] =
            lengths.map(|len| (f64::from(len) * f64::from(side) / f64::from(shorter)) as u32);
        let resized = middle_of(&picture, lengths).resize_exact(width, height, filter);
        let middle = middle_of(&resized, [size, size]);
        let pixels = Tensor::from_vec([size as usize, size as usize, 3], middle.into_rgb32f().into_raw());
        Ok(((pixels - Tensor::from(self.mean)) / Tensor::from(self.std)).permute([2, 0, 1]))
    }
}

/// An odd margin is halved as torchvision does it.
fn middle_of(picture: &DynamicImage, [width, height]: [u32; 2]) -> DynamicImage {
    let half = |margin: u32| (f64::from(margin) / 2.0).round_ties_even() as u32;
    picture.crop_imm(half(picture.width() - width), half(picture.height() - height), width, height)
}

/// A camera stores a picture as its sensor lay, with a note of which way is up.
fn upright(path: &Path) -> Result<DynamicImage> {
    let mut decoder = ImageReader::open(path)?.with_guessed_format()?.into_decoder()?;
    let orientation = decoder.orientation()?;
    let mut picture = DynamicImage::from_decoder(decoder)?;
    picture.apply_orientation(orientation);
    Ok(picture)
}

/// Those that `config.json` lists. timm lists none for ImageNet's thousand classes.
pub fn class_names(folder: &Folder) -> Result<Vec<String>> {
    let Config { num_classes, label_names, .. } = folder.settings()?;
    let names = label_names.unwrap_or_else(|| match num_classes {
        1000 => include_str!("imagenet_classes.txt").lines().map(String::from).collect(),
        _ => Vec::from_fn(num_classes, |class| format!("class {class}")),
    });
    ensure!(
        names.len() == num_classes,
        "config.json has {} label_names for {num_classes} classes",
        names.len()
    );
    Ok(names)
}
