//! A model as a hub publishes it: a folder with `config.json`, the weights, and perhaps a tokenizer.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use little_tensor::io::{self, OrdMap};
use little_tensor::prelude::*;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokenizers::Tokenizer;

pub struct Folder {
    path: PathBuf,
    pub config: Value,
}

impl Folder {
    pub fn open(path: impl AsRef<Path>) -> Result<Folder> {
        let path = path.as_ref().to_owned();
        ensure!(
            path.is_dir(),
            "{} is not a folder\n  help: download one with `hf download NAME --local-dir FOLDER`",
            path.display()
        );
        let file = one_of(&path, &["config.json"])?;
        let read = || anyhow::Ok(serde_json::from_slice(&fs::read(&file)?)?);
        Ok(Folder { config: read().with_context(|| format!("cannot read {}", file.display()))?, path })
    }

    /// What `config.json` calls it: `model_type` for transformers, and `architecture` for timm.
    pub fn architecture(&self) -> &str {
        self.config["model_type"].as_str().or(self.config["architecture"].as_str()).unwrap_or("")
    }

    /// The error for an architecture that is not among those `known`.
    pub fn unknown(&self, known: &str) -> anyhow::Error {
        let (path, name) = (self.path.display(), self.architecture());
        anyhow!(
            "{path} has the architecture {name:?}, which this program does not know\n  help: it reads {known}"
        )
    }

    pub fn settings<T: DeserializeOwned>(&self) -> Result<T> {
        T::deserialize(&self.config)
            .with_context(|| format!("cannot use {}", self.path.join("config.json").display()))
    }

    /// The weights that are `wanted`, each in the type that it was published in.
    pub fn weights(&self, wanted: impl Fn(&str) -> bool) -> Result<OrdMap<String, Tensor>> {
        let file = one_of(&self.path, &["model.safetensors", "model.safetensors.index.json"])?;
        Ok(io::load_chosen(file, |name, entry| wanted(name).then(|| entry.dtype.unwrap_or(DType::F32)))?)
    }

    /// `blank`, with each leaf from `weights`.
    pub fn filled<T: Tree>(&self, blank: &T, weights: &OrdMap<String, Tensor>) -> Result<T> {
        blank
            .with_named(weights)
            .with_context(|| format!("the weights in {} do not fit its config.json", self.path.display()))
    }

    pub fn tokenizer(&self) -> Result<Tokenizer> {
        let file = one_of(&self.path, &["tokenizer.json"])?;
        tokenizers::from_file(&file).map_err(|error| anyhow!("cannot read {}: {error}", file.display()))
    }
}

fn one_of(folder: &Path, names: &[&str]) -> Result<PathBuf> {
    match names.iter().map(|name| folder.join(name)).find(|file| file.is_file()) {
        Some(file) => Ok(file),
        None => bail!(
            "{} has no {}\n  help: download that file from the model's page",
            folder.display(),
            names.join(" or ")
        ),
    }
}
