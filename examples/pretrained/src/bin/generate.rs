//! Continues a text with a GPT-2 or Llama model.

use std::ffi::OsStr;
use std::io::{Write, stdout};

use anyhow::{Context, Result, anyhow, bail, ensure};
use lexopt::prelude::*;
use little_tensor::prelude::*;
use pretrained::folder::Folder;
use pretrained::gpt2::Gpt2;
use pretrained::language::{LanguageModel, Sizes, generate};
use pretrained::llama::Llama;
use tokenizers::{DecodeOptions, EncodeOptions};

const USAGE: &str = "\
usage: generate FOLDER PROMPT COUNT [--temperature T] [--top-k K] [--seed N] [--gpu]
  Prints the COUNT tokens that follow PROMPT. Each is the likeliest, unless a temperature or top-k is given.";

#[derive(Default)]
struct Request {
    folder: String,
    prompt: String,
    count: usize,
    temperature: Option<f64>,
    top_k: Option<usize>,
    seed: u64,
    is_on_gpu: bool,
}

impl Request {
    /// `None` if only help is wanted.
    fn from_arguments() -> Result<Option<Request>> {
        let (mut parser, mut request, mut words) =
            (lexopt::Parser::from_env(), Request::default(), Vec::new());
        loop {
            // A prompt may start with a dash, as a list does.
            let is_prompt = |word: &OsStr| words.len() == 1 && !word.as_encoded_bytes().starts_with(b"--");
            let prompt = parser.try_raw_args().and_then(|mut rest| rest.next_if(is_prompt));
            let Some(argument) = prompt.map_or_else(|| parser.next(), |word| Ok(Some(Value(word))))? else {
                break;
            };
            match argument {
                Long("temperature") => request.temperature = Some(parser.value()?.parse()?),
                Long("top-k") => request.top_k = Some(parser.value()?.parse()?),
                Long("seed") => request.seed = parser.value()?.parse()?,
                Long("gpu") => request.is_on_gpu = true,
                Long("help") | Short('h') => return Ok(None),
                Value(word) => words.push(word.string()?),
                other => bail!(other.unexpected()),
            }
        }
        let Ok([folder, prompt, count]) = <[String; 3]>::try_from(words) else {
            bail!("give a folder, a prompt and a count")
        };
        ensure!(
            request.temperature.is_none_or(|t| t >= 0.0 && t.is_finite()),
            "a temperature is a number from 0 up"
        );
        ensure!(request.top_k != Some(0), "top-k is 1 or more");
        let count = count.parse().with_context(|| format!("{count:?} is no count of tokens"))?;
        Ok(Some(Request { folder, prompt, count, ..request }))
    }

    fn choose(&self, scores: &Tensor, made: usize) -> Tensor {
        if self.temperature == Some(0.0) || (self.temperature, self.top_k) == (None, None) {
            return scores.argmax(0);
        }
        let (best, tokens) = scores.top_k(self.top_k.unwrap_or(usize::MAX).min(scores.tlen()), 0);
        let sharpened =
            Tensor::from((&best - best.tref(0)).to_vec::<f64>()) / self.temperature.unwrap_or(1.0);
        tokens.tref(Key::new(self.seed).at(made).categorical(&sharpened))
    }

    fn placed<M: Tree>(&self, model: M) -> Result<M> {
        if !self.is_on_gpu {
            return Ok(model);
        }
        #[cfg(not(feature = "gpu"))]
        bail!("--gpu needs a build with `--features gpu`");
        #[cfg(feature = "gpu")]
        {
            let gpu = little_tensor::Gpu::open()?;
            eprintln!("on {gpu}");
            let mut moved = model
                .leaves()
                .iter()
                .map(|leaf| leaf.try_to(&gpu))
                .collect::<Result<Vec<_>, _>>()?
                .into_iter();
            Ok(model.map_leaves(|_| moved.next().expect("there is one for each leaf")))
        }
    }

    fn answer(&self, folder: &Folder, model: impl LanguageModel) -> Result<()> {
        let model = &self.placed(model)?;
        let tokenizer = folder.tokenizer()?;
        let encoded = tokenizer
            .encode(&self.prompt[..], &EncodeOptions::default())
            .wait()
            .map_err(|error| anyhow!(error))?;
        let mut prompt = encoded[0].ids().to_vec();
        if prompt.is_empty() {
            let first = folder.config["bos_token_id"]
                .as_u64()
                .context("the prompt is empty, and the model has no first token")?;
            prompt.push(first.try_into()?);
        }
        let Sizes { positions, vocabulary, .. } = model.sizes();
        ensure!(
            prompt.iter().all(|&token| (token as usize) < vocabulary),
            "the tokenizer has tokens that the model lacks"
        );
        ensure!(
            prompt.len().saturating_add(self.count) <= positions,
            "the prompt's {} tokens and {} more do not fit the model's {positions} positions",
            prompt.len(),
            self.count
        );
        let mut text = tokenizer.decode_stream(prompt.clone(), DecodeOptions::keep_specials());
        for token in generate(model, &prompt, self.count, |scores, made| self.choose(scores, made)) {
            write!(stdout(), "{}", text.step(&[token]).map_err(|error| anyhow!(error))?.unwrap_or_default())?;
            stdout().flush()?;
        }
        Ok(writeln!(stdout())?)
    }
}

fn run() -> Result<()> {
    let Some(request) = Request::from_arguments().map_err(|error| anyhow!("{error:#}\n{USAGE}"))? else {
        return Ok(writeln!(stdout(), "{USAGE}")?);
    };
    let folder = Folder::open(&request.folder)?;
    match folder.architecture() {
        "gpt2" => request.answer(&folder, Gpt2::load(&folder)?),
        "llama" => request.answer(&folder, Llama::load(&folder)?),
        _ => Err(folder.unknown("gpt2 and llama")),
    }
}

fn main() -> std::process::ExitCode {
    pretrained::reported(run())
}
