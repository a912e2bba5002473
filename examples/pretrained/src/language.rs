//! What language models share: reading tokens after others, with a cache of the others' keys and values.

use little_tensor::prelude::*;

/// The sizes that a reader of a model needs to know.
#[derive(Clone, Copy)]
pub struct Sizes {
    pub layers: usize,
    /// The heads of keys and values, and the width of each.
    pub heads: usize,
    pub head_width: usize,
    pub positions: usize,
    pub vocabulary: usize,
}

/// One layer's keys and values, each `[batch, heads, positions, width]`.
pub type Memory = [Tensor; 2];

pub trait LanguageModel: Tree {
    fn sizes(&self) -> Sizes;

    /// A state for each of `tokens`, `[batch, positions]`, and what each layer remembers of them.
    fn read(&self, tokens: &Tensor, past: &Past) -> (Tensor, Vec<Memory>);

    /// From states to a score for each token that could come next.
    fn scores(&self, states: &Tensor) -> Tensor;

    /// The scores after each of `tokens`, when nothing came before them.
    fn of(&self, tokens: &Tensor) -> Tensor {
        self.scores(&self.read(tokens, &Past::none(tokens.shape()[1])).0)
    }
}

/// What came before the tokens that are being read.
pub struct Past {
    /// The position of each of the new tokens.
    pub positions: Tensor,
    /// A part of a cache, and which of its places and the new tokens' are in use.
    cached: Option<(Tensor, Tensor)>,
}

fn counting(len: usize) -> Tensor {
    Tensor::from_fn([len], |at| at[0])
}

impl Past {
    fn none(tokens: usize) -> Past {
        Past { positions: counting(tokens), cached: None }
    }

    fn cached(stored: &Tensor, count: &Tensor, tokens: usize) -> Past {
        let places = stored.shape()[4];
        let all = counting(places + tokens);
        let is_used = all.less(count) + all.greater_equal(places);
        Past { positions: counting(tokens) + count, cached: (places > 0).then(|| (stored.clone(), is_used)) }
    }

    /// Causal attention of the new tokens' queries over the earlier tokens and the `new` ones.
    pub fn attend(&self, layer: usize, queries: &Tensor, new: &Memory) -> Tensor {
        let causal = Attention { causal: true, ..Attention::default() };
        let Some((stored, is_used)) = &self.cached else {
            return queries.attention(&new[0], &new[1], causal);
        };
        let [keys, values] = [0, 1].map(|k| Tensor::concat(&[stored.slice((layer, k)), new[k].clone()], 2));
        queries.attention(&keys, &values, Attention { mask: Some(is_used.clone()), ..causal })
    }
}

/// The keys and values of the tokens that have been read.
#[derive(Clone)]
pub struct Cache {
    /// `[layers, 2, batch, heads, places, width]`.
    stored: Tensor,
    count: usize,
}

impl Cache {
    pub fn new(sizes: Sizes, batch: usize, places: usize) -> Cache {
        let shape = [sizes.layers, 2, batch, sizes.heads, places, sizes.head_width];
        Cache { stored: Tensor::full(shape, 0_f32), count: 0 }
    }

    /// The cache as it was after `count` tokens.
    pub fn rewound(self, count: usize) -> Cache {
        Cache { count: count.min(self.count), ..self }
    }
}

/// A compiled function from a cache and the next tokens, `[batch, positions]`, to the cache with those tokens and the
/// scores of the token after them. It panics if the cache has no room for them.
pub fn reader(model: &impl LanguageModel) -> impl Fn(Cache, &Tensor) -> (Cache, Tensor) {
    let step = compile_tree(|[tokens, stored, count]: &[Tensor; 3]| {
        let (states, memories) = model.read(tokens, &Past::cached(stored, count, tokens.shape()[1]));
        let new = Tensor::stack(&memories.concat(), 0);
        let shape = [&[memories.len(), 2], &new.shape()[1..]].concat();
        (new.reshape(shape), model.scores(&states.slice((.., -1))))
    });
    move |Cache { stored, count }, tokens| {
        // A step sees little more than the places in use. Rounding their count up lets one plan serve many steps.
        let seen = count.next_multiple_of((count.next_power_of_two() / 8).max(64));
        let (new, scores) =
            step(&[tokens.clone(), stored.slice((.., .., .., .., ..seen)), Tensor::full([], count)]);
        let end = count + tokens.shape()[1];
        (Cache { stored: stored.into_updated((.., .., .., .., count..end), new), count: end }, scores)
    }
}

/// The `count` tokens that follow `prompt`. `choose` picks each from its scores, and is told how many came before.
pub fn generate(
    model: &impl LanguageModel,
    prompt: &[u32],
    count: usize,
    choose: impl Fn(&Tensor, usize) -> Tensor,
) -> impl Iterator<Item = u32> {
    let read = reader(model);
    let mut state = Some((Cache::new(model.sizes(), 1, prompt.len() + count), Tensor::from(prompt)));
    (0..count).map_while(move |made| {
        let (cache, tokens) = state.take()?;
        let (cache, scores) = read(cache, &tokens.unsqueeze(0));
        let token = choose(&scores.tref(0), made).item() as u32;
        state = Some((cache, Tensor::from([token])));
        Some(token)
    })
}
