//! Llama, from Touvron and others, "LLaMA: Open and Efficient Foundation Language Models" (2023).

use std::f64::consts::TAU;

use anyhow::{Result, bail, ensure};
use little_tensor::prelude::*;
use serde::Deserialize;

use crate::folder::Folder;
use crate::language::{LanguageModel, Memory, Past, Sizes};
use crate::layers::{Linear, Weight, blank, join_heads, split_heads};

tree! {
    pub struct Llama {
        embed_tokens: Weight,
        layers: Vec<Layer>,
        norm: Norm,
        /// Without one, the token embeddings serve.
        lm_head: Option<Weight>,
        /// How far each pair of a head's numbers turns from one position to the next.
        frequencies: Vec<f64>,
        positions: usize,
    }

    #[derive(Clone)]
    struct Layer {
        input_layernorm: Norm,
        self_attn: SelfAttention,
        post_attention_layernorm: Norm,
        mlp: FeedForward,
    }

    #[derive(Clone)]
    struct SelfAttention {
        q_proj: Linear,
        k_proj: Linear,
        v_proj: Linear,
        o_proj: Linear,
    }

    #[derive(Clone)]
    struct FeedForward {
        gate_proj: Linear,
        up_proj: Linear,
        down_proj: Linear,
    }

    #[derive(Clone)]
    struct Norm {
        weight: Tensor,
        eps: f64,
    }
}

impl LanguageModel for Llama {
    fn read(&self, tokens: &Tensor, past: &Past) -> (Tensor, Vec<Memory>) {
        let angles = past.positions.unsqueeze(-1) * Tensor::from(&self.frequencies[..]);
        let (mut x, mut memories) = (self.embed_tokens.weight.trefs(tokens), Vec::new());
        for (index, layer) in self.layers.iter().enumerate() {
            let SelfAttention { q_proj, k_proj, v_proj, o_proj } = &layer.self_attn;
            let normed = layer.input_layernorm.of(&x);
            let [q, k, v] =
                [q_proj, k_proj, v_proj].map(|to| split_heads(&to.of(&normed), self.sizes().head_width));
            let memory = [k.rotary(&angles), v];
            x = &x + o_proj.of(&join_heads(&past.attend(index, &q.rotary(&angles), &memory)));
            x = &x + layer.mlp.of(&layer.post_attention_layernorm.of(&x));
            memories.push(memory);
        }
        (x, memories)
    }

    fn scores(&self, states: &Tensor) -> Tensor {
        dot_2_1(&self.lm_head.as_ref().unwrap_or(&self.embed_tokens).weight, &self.norm.of(states))
    }

    fn sizes(&self) -> Sizes {
        let head_width = 2 * self.frequencies.len();
        let heads = self.layers[0].self_attn.k_proj.weight.tlen() / head_width;
        Sizes {
            layers: self.layers.len(),
            heads,
            head_width,
            positions: self.positions,
            vocabulary: self.embed_tokens.weight.tlen(),
        }
    }
}

impl FeedForward {
    /// SwiGLU.
    fn of(&self, x: &Tensor) -> Tensor {
        self.down_proj.of(&(self.gate_proj.of(x).silu() * self.up_proj.of(x)))
    }
}

impl Norm {
    fn of(&self, x: &Tensor) -> Tensor {
        x.rms_norm(&self.weight, self.eps)
    }
}

#[derive(Deserialize)]
struct Config {
    vocab_size: usize,
    max_position_embeddings: usize,
    hidden_size: usize,
    intermediate_size: usize,
    num_hidden_layers: usize,
    num_attention_heads: usize,
    num_key_value_heads: Option<usize>,
    head_dim: Option<usize>,
    hidden_act: String,
    rms_norm_eps: f64,
    rope_theta: Option<f64>,
    rope_scaling: Option<Rope>,
    /// Newer files have this in place of the two above.
    rope_parameters: Option<Rope>,
    #[serde(default)]
    attention_bias: bool,
    #[serde(default)]
    mlp_bias: bool,
    #[serde(default)]
    tie_word_embeddings: bool,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct Rope {
    rope_type: Option<String>,
    r#type: Option<String>,
    rope_theta: Option<f64>,
    factor: f64,
    low_freq_factor: f64,
    high_freq_factor: f64,
    original_max_position_embeddings: f64,
}

impl Config {
    fn frequencies(&self, head_width: usize) -> Result<Tensor> {
        let rope = self.rope_scaling.clone().or(self.rope_parameters.clone()).unwrap_or_default();
        let plain = rotary_angles(1, head_width, rope.rope_theta.or(self.rope_theta).unwrap_or(10_000.0));
        let scaled = match rope.rope_type.or(rope.r#type).as_deref() {
            None | Some("default") => plain,
            Some("linear") => plain / rope.factor,
            // Pairs that turn slowly are slowed further, and quick ones are left alone.
            Some("llama3") => {
                let turns = &plain * rope.original_max_position_embeddings / TAU;
                let kept = ((turns - rope.low_freq_factor) / (rope.high_freq_factor - rope.low_freq_factor))
                    .clamp(0, 1);
                plain * (&kept + (1 - &kept) / rope.factor)
            }
            Some(other) => bail!(
                "config.json scales its rotary positions by {other:?}, and this program knows linear and llama3"
            ),
        };
        ensure!(scaled.sum(..).item().is_finite(), "config.json lacks a factor for its rotary positions");
        Ok(scaled)
    }
}

impl Llama {
    /// The shapes that the folder's `config.json` calls for.
    pub fn blank(folder: &Folder) -> Result<Llama> {
        let config: Config = folder.settings()?;
        let (width, inner, heads) =
            (config.hidden_size, config.intermediate_size, config.num_attention_heads);
        let (shared, head_width) =
            (config.num_key_value_heads.unwrap_or(heads), config.head_dim.unwrap_or(width / heads.max(1)));
        ensure!(config.hidden_act == "silu", "Llama's activation is silu, not {:?}", config.hidden_act);
        ensure!(
            ![config.num_hidden_layers, heads, head_width].contains(&0)
                && heads.is_multiple_of(shared)
                && head_width.is_multiple_of(2),
            "config.json has no layers, or heads that do not fit together"
        );
        let to_heads = |heads: usize| Linear::blank(width, heads * head_width, config.attention_bias);
        let norm = Norm { weight: blank([width]), eps: config.rms_norm_eps };
        let layer = Layer {
            input_layernorm: norm.clone(),
            self_attn: SelfAttention {
                q_proj: to_heads(heads),
                k_proj: to_heads(shared),
                v_proj: to_heads(shared),
                o_proj: Linear::blank(heads * head_width, width, config.attention_bias),
            },
            post_attention_layernorm: norm.clone(),
            mlp: FeedForward {
                gate_proj: Linear::blank(width, inner, config.mlp_bias),
                up_proj: Linear::blank(width, inner, config.mlp_bias),
                down_proj: Linear::blank(inner, width, config.mlp_bias),
            },
        };
        let embed_tokens = Weight::blank([config.vocab_size, width]);
        Ok(Llama {
            lm_head: (!config.tie_word_embeddings).then(|| embed_tokens.clone()),
            embed_tokens,
            layers: vec![layer; config.num_hidden_layers],
            norm,
            frequencies: config.frequencies(head_width)?.to_vec(),
            positions: config.max_position_embeddings,
        })
    }

    pub fn load(folder: &Folder) -> Result<Llama> {
        let blank = Llama::blank(folder)?;
        // Older files also hold the frequencies, and a copy of the embeddings as the head.
        let weights = folder.weights(|name| {
            !name.ends_with(".inv_freq") && (name != "lm_head.weight" || blank.lm_head.is_some())
        })?;
        folder.filled(
            &blank,
            &weights.into_iter().map(|(name, t)| (name.trim_prefix("model.").to_owned(), t)).collect(),
        )
    }
}
