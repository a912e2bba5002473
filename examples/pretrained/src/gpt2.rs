//! GPT-2, from Radford and others, "Language Models are Unsupervised Multitask Learners" (2019).

use anyhow::{Result, ensure};
use little_tensor::prelude::*;
use serde::Deserialize;

use crate::folder::Folder;
use crate::language::{LanguageModel, Memory, Past, Sizes};
use crate::layers::{Weight, blank, join_heads, split_heads};

tree! {
    pub struct Gpt2 {
        wte: Weight,
        wpe: Weight,
        h: Vec<Layer>,
        ln_f: Norm,
        /// Without one, the token embeddings serve.
        lm_head: Option<Weight>,
        heads: usize,
    }

    #[derive(Clone)]
    struct Layer {
        ln_1: Norm,
        attn: SelfAttention,
        ln_2: Norm,
        mlp: FeedForward,
    }

    #[derive(Clone)]
    struct SelfAttention {
        c_attn: Affine,
        c_proj: Affine,
    }

    #[derive(Clone)]
    struct FeedForward {
        c_fc: Affine,
        c_proj: Affine,
    }

    #[derive(Clone)]
    struct Affine {
        /// `[inputs, outputs]`.
        weight: Tensor,
        bias: Tensor,
    }

    #[derive(Clone)]
    struct Norm {
        weight: Tensor,
        bias: Tensor,
        eps: f64,
    }
}

impl LanguageModel for Gpt2 {
    fn read(&self, tokens: &Tensor, past: &Past) -> (Tensor, Vec<Memory>) {
        let (width, head_width) = (self.wte.weight.shape()[1], self.sizes().head_width);
        let mut x = self.wte.weight.trefs(tokens) + self.wpe.weight.trefs(&past.positions);
        let mut memories = Vec::new();
        for (index, Layer { ln_1, attn, ln_2, mlp }) in self.h.iter().enumerate() {
            let projected = attn.c_attn.of(&ln_1.of(&x)).split([width; 3], -1);
            let [queries, memory @ ..] = [0, 1, 2].map(|k| split_heads(&projected[k], head_width));
            x = &x + attn.c_proj.of(&join_heads(&past.attend(index, &queries, &memory)));
            x = &x + mlp.c_proj.of(&mlp.c_fc.of(&ln_2.of(&x)).gelu_tanh());
            memories.push(memory);
        }
        (x, memories)
    }

    fn scores(&self, states: &Tensor) -> Tensor {
        dot_2_1(&self.lm_head.as_ref().unwrap_or(&self.wte).weight, &self.ln_f.of(states))
    }

    fn sizes(&self) -> Sizes {
        let (tokens, positions) = (self.wte.weight.shape(), self.wpe.weight.tlen());
        Sizes {
            layers: self.h.len(),
            heads: self.heads,
            head_width: tokens[1] / self.heads,
            positions,
            vocabulary: tokens[0],
        }
    }
}

impl Affine {
    fn of(&self, x: &Tensor) -> Tensor {
        x.matmul(&self.weight) + &self.bias
    }
}

impl Norm {
    fn of(&self, x: &Tensor) -> Tensor {
        x.layer_norm(&self.weight, &self.bias, self.eps)
    }
}

#[derive(Deserialize)]
struct Config {
    vocab_size: usize,
    n_positions: usize,
    n_embd: usize,
    n_inner: Option<usize>,
    n_layer: usize,
    n_head: usize,
    layer_norm_epsilon: f64,
    activation_function: String,
    tie_word_embeddings: Option<bool>,
    scale_attn_weights: Option<bool>,
    scale_attn_by_inverse_layer_idx: Option<bool>,
}

impl Gpt2 {
    /// The shapes that the folder's `config.json` calls for.
    pub fn blank(folder: &Folder) -> Result<Gpt2> {
        let config: Config = folder.settings()?;
        let (width, heads, activation) = (config.n_embd, config.n_head, &config.activation_function[..]);
        ensure!(
            ["gelu_new", "gelu_pytorch_tanh"].contains(&activation),
            "GPT-2's activation is gelu_new, not {activation:?}"
        );
        ensure!(
            config.scale_attn_weights != Some(false) && config.scale_attn_by_inverse_layer_idx != Some(true),
            "config.json scales attention otherwise than GPT-2 does"
        );
        ensure!(
            config.n_layer > 0 && width > 0 && width.is_multiple_of(heads),
            "config.json has no layers, or heads that do not divide n_embd"
        );
        let inner = config.n_inner.unwrap_or(4 * width);
        let affine = |inputs, outputs| Affine { weight: blank([inputs, outputs]), bias: blank([outputs]) };
        let norm = Norm { weight: blank([width]), bias: blank([width]), eps: config.layer_norm_epsilon };
        let layer = Layer {
            ln_1: norm.clone(),
            attn: SelfAttention { c_attn: affine(width, 3 * width), c_proj: affine(width, width) },
            ln_2: norm.clone(),
            mlp: FeedForward { c_fc: affine(width, inner), c_proj: affine(inner, width) },
        };
        let wte = Weight::blank([config.vocab_size, width]);
        let (wpe, lm_head) = (
            Weight::blank([config.n_positions, width]),
            (config.tie_word_embeddings == Some(false)).then(|| wte.clone()),
        );
        Ok(Gpt2 { wte, wpe, h: vec![layer; config.n_layer], ln_f: norm, lm_head, heads })
    }

    pub fn load(folder: &Folder) -> Result<Gpt2> {
        let blank = Gpt2::blank(folder)?;
        // Older files also hold the causal mask, and a copy of the embeddings as the head.
        let is_mask = |name: &str| name.ends_with(".attn.bias") || name.ends_with(".attn.masked_bias");
        let weights =
            folder.weights(|name| !is_mask(name) && (name != "lm_head.weight" || blank.lm_head.is_some()))?;
        folder.filled(
            &blank,
            &weights.into_iter().map(|(name, t)| (name.trim_prefix("transformer.").to_owned(), t)).collect(),
        )
    }
}
