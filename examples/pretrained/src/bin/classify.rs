//! Names what a picture shows, with a ResNet.

use std::path::PathBuf;

use anyhow::{Result, bail};
use pretrained::folder::Folder;
use pretrained::pictures::{Preparation, class_names};
use pretrained::resnet::ResNet;

const SHOWN: usize = 5;

fn run() -> Result<()> {
    let arguments: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [folder, picture] = &arguments[..] else { bail!("usage: classify FOLDER IMAGE") };
    let folder = Folder::open(folder)?;
    let (net, names) = (ResNet::load(&folder)?, class_names(&folder)?);
    let image = Preparation::of(&folder)?.load(picture)?;
    let (chances, classes) = net.of(&image.unsqueeze(0)).tref(0).softmax().top_k(SHOWN.min(names.len()), 0);
    for (chance, class) in chances.iter().zip(classes.to_vec::<i64>()) {
        println!("{:5.1}%  {}", 100.0 * chance.item(), names[class as usize]);
    }
    Ok(())
}

fn main() -> std::process::ExitCode {
    pretrained::reported(run())
}
