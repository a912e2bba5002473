//! Blocks: layers that know the shapes of their parameters, and so can be put together.

use std::fmt;
use std::sync::Arc;

use super::batches::Expectant;
use super::course::is_learning;
use super::init::Parameter;
use super::names::{Part, check_unique};
use super::revision::Outcome;
use crate::api::Key;
use crate::error::{Combinator, Error};
use crate::tensor::Tensor;

/// New values for members of theta, by index.
type Statistics = Vec<(usize, Tensor)>;

/// A layer in training, where it has a key, or at inference, where it has none.
type Layer = dyn Fn(&Tensor, &[Tensor], Option<&Key>) -> (Tensor, Statistics) + Send + Sync;

/// A layer or a whole network, with the shapes of its parameters.
#[doc(alias = "Module")]
#[derive(Clone)]
pub struct Block {
    layer: Arc<Layer>,
    shapes: Vec<Parameter>,
    /// What it is called in the block around it, in place of its position.
    pub(super) name: Option<String>,
    /// The layers that it is made of, whose parameters follow each other in theta.
    pub(super) parts: Vec<Part>,
    /// It has a layer that behaves otherwise in training.
    has_training: bool,
    origin: Combinator,
}

/// A block from a layer and the shapes of its parameters, which start as [`Parameter::new`] says.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let net = stack_blocks([block(relu, &[&[8, 4], &[8]]), block(linear, &[&[3, 8], &[3]])]);
/// let theta = init_theta(net.shapes(), &Key::new(1));
/// assert_eq!(net.target()(&Tensor::ones([5, 4]), &theta).shape(), [5, 3]);
/// ```
#[track_caller]
pub fn block(
    layer: impl Fn(&Tensor, &[Tensor]) -> Tensor + Send + Sync + 'static,
    shapes: &[&[usize]],
) -> Block {
    Block::new(layer, shapes.iter().map(Parameter::new))
}

/// A block that behaves otherwise in training.
///
/// `training` also gets a fresh key. It gives its result, and new values for any of its parameters that are
/// running statistics, each with its index among them.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let noise = training_block(|t, _| t.clone(), |t, _, key| (t + key.normal(t.shape()), vec![]), []);
/// let xs = tensor![[1, 2]];
/// assert_eq!(noise.target()(&xs, &[]), xs);
/// assert!(sampling_obj(noise.training(l2_loss), &xs, &xs, 1)(&[], &Key::new(1)).loss.sum(..) > 0);
/// ```
#[track_caller]
pub fn training_block(
    inference: impl Fn(&Tensor, &[Tensor]) -> Tensor + Send + Sync + 'static,
    training: impl Fn(&Tensor, &[Tensor], &Key) -> (Tensor, Vec<(usize, Tensor)>) + Send + Sync + 'static,
    shapes: impl IntoIterator<Item = Parameter>,
) -> Block {
    let block = Block::of(shapes.into_iter().collect(), move |t, theta, key| {
        let Some(key) = key else { return (inference(t, theta), Vec::new()) };
        let (result, statistics) = training(t, theta, key);
        if let Some((index, _)) = statistics.iter().find(|(index, _)| *index >= theta.len()) {
            let cause = format!("it gave a statistic for parameter {index}, but has only {}", theta.len());
            Error::new("training_block", cause, "count from the block's own first parameter").raise();
        }
        (result, statistics)
    });
    Block { has_training: true, ..block }
}

/// Runs a block for each call, each on its own part of theta and with its own key.
struct Pass<'a> {
    theta: &'a [Tensor],
    key: Option<&'a Key>,
    blocks_run: usize,
    parameters_used: usize,
    statistics: Statistics,
}

impl Pass<'_> {
    fn run(&mut self, block: &Block, t: &Tensor) -> Tensor {
        let (first, key) = (self.parameters_used, self.key.map(|key| key.at(self.blocks_run)));
        (self.blocks_run, self.parameters_used) = (self.blocks_run + 1, first + block.shapes.len());
        let (result, statistics) = block.call(t, &self.theta[first..self.parameters_used], key.as_ref());
        self.statistics.extend(statistics.into_iter().map(|(index, value)| (first + index, value)));
        result
    }
}

/// `wire` must run the blocks in order. A block that has no name gets `unnamed` of its position.
#[track_caller]
fn combined(
    blocks: Vec<Block>,
    unnamed: fn(usize) -> String,
    wire: fn(&[Block], &Tensor, &mut Pass<'_>) -> Tensor,
) -> Block {
    let parts_of = |(index, block): (usize, &Block)| {
        let name = block.name.clone().unwrap_or_else(|| unnamed(index));
        block.parts.iter().map(|part| part.within(&name)).collect::<Vec<_>>()
    };
    let parts = blocks.iter().enumerate().flat_map(parts_of).collect();
    let has_training = blocks.iter().any(|block| block.has_training);
    let whole =
        Block::of(blocks.iter().flat_map(|block| block.shapes.clone()).collect(), move |t, theta, key| {
            let mut pass = Pass { theta, key, blocks_run: 0, parameters_used: 0, statistics: Vec::new() };
            (wire(&blocks, t, &mut pass), pass.statistics)
        });
    let whole = Block { parts, has_training, ..whole };
    check_unique("block", &whole.names());
    whole
}

/// One block after another. Their parameters follow each other in theta.
/// A block that has no name is called by its position.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let net = stack_blocks([dense_block(4, 8), linear_block(8, 3)]);
/// let theta = init_theta(net.shapes(), &Key::new(1));
/// assert_eq!(net.target()(&Tensor::ones([5, 4]), &theta).shape(), [5, 3]);
/// ```
#[doc(alias("stack-blocks", "Sequential"))]
#[track_caller]
pub fn stack_blocks(blocks: impl IntoIterator<Item = Block>) -> Block {
    combined(
        blocks.into_iter().collect(),
        |index| index.to_string(),
        |blocks, t, pass| blocks.iter().fold(t.clone(), |t, block| pass.run(block, &t)),
    )
}

/// Two blocks side by side on one input, with their results added. The parameters of `main` come first.
/// Unless they have names, the two are called `main` and `shortcut`.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let both = skip_block(activation_block(sqr), activation_block(abs));
/// assert_eq!(both.target()(&tensor![-3], &[]), tensor![9 + 3]);
/// ```
#[doc(alias = "skip-block")]
#[track_caller]
pub fn skip_block(main: Block, shortcut: Block) -> Block {
    let unnamed = |index: usize| ["main", "shortcut"][index].to_owned();
    combined(vec![main, shortcut], unnamed, |blocks, t, pass| {
        pass.run(&blocks[0], t) + pass.run(&blocks[1], t)
    })
}

/// A block with its input added to its result. Its parameters keep their names.
///
/// ```
/// use little_tensor::prelude::*;
///
/// assert_eq!(residual_block(activation_block(sqr)).target()(&tensor![3], &[]), tensor![9 + 3]);
/// ```
#[track_caller]
pub fn residual_block(main: Block) -> Block {
    combined(vec![main], |_| String::new(), |blocks, t, pass| pass.run(&blocks[0], t) + t)
}

impl Block {
    /// Like [`block`], with a [`Parameter`] that says how each member of theta starts.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let scale = Block::new(|t, theta| t * &theta[0], [Parameter::constant([2], 1.0)]);
    /// assert_eq!(init_theta(scale.shapes(), &Key::new(1)), [tensor![1, 1]]);
    /// ```
    #[track_caller]
    pub fn new(
        layer: impl Fn(&Tensor, &[Tensor]) -> Tensor + Send + Sync + 'static,
        shapes: impl IntoIterator<Item = Parameter>,
    ) -> Block {
        Block::of(shapes.into_iter().collect(), move |t, theta, _| (layer(t, theta), Vec::new()))
    }

    #[track_caller]
    fn of(
        shapes: Vec<Parameter>,
        layer: impl Fn(&Tensor, &[Tensor], Option<&Key>) -> (Tensor, Statistics) + Send + Sync + 'static,
    ) -> Block {
        let (parts, origin) = (vec![Part::unnamed(shapes.len())], Combinator::here("block"));
        Block { layer: Arc::new(layer), shapes, name: None, parts, has_training: false, origin }
    }

    /// The shape of each of its parameters, with how it starts. Running statistics are among them.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let layer = dense_block(4, 8);
    /// assert_eq!(layer.shapes(), [Parameter::new([8, 4]), Parameter::new([8])]);
    /// ```
    #[doc(alias("block-ls", "parameters"))]
    pub fn shapes(&self) -> &[Parameter] {
        &self.shapes
    }

    /// The block as a target, at inference: dropout does nothing, and batch norm uses its running statistics.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let target = linear_block(2, 1).target();
    /// assert_eq!(target(&tensor![1, 2], &[tensor![[10, 1]], tensor![100]]), tensor![112]);
    /// ```
    ///
    /// # Panics
    /// The target panics unless theta has the block's shapes. It also panics if a descent would train a block with
    /// dropout or batch norm through it: that takes [`training`](Block::training), or [`at_inference`](Block::at_inference).
    #[doc(alias("block-fn", "eval"))]
    pub fn target(&self) -> impl Fn(&Tensor, &[Tensor]) -> Tensor + Clone + Send + Sync + use<> {
        let block = self.clone();
        move |t, theta| {
            if block.has_training && theta.iter().any(is_learning) {
                let cause = "a descent is training through `target()`, which skips dropout and batch norm's statistics";
                let help = "train through `net.training(loss)`, or call `at_inference()` on the net to skip them on purpose";
                block.origin.call(&[t.shape()], || Error::new("block", cause, help).raise());
            }
            block.call(t, theta, None).0
        }
    }

    /// The same block, which behaves in training as it does at inference. A pretrained body often should.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let (net, xs) = (dropout_block(0.5).at_inference(), tensor![[1, 2]]);
    /// assert_eq!(sampling_obj(net.training(l2_loss), &xs, &xs, 1)(&[], &Key::new(1)).loss, tensor![0]);
    /// ```
    #[must_use]
    pub fn at_inference(&self) -> Block {
        let layer = self.layer.clone();
        Block {
            layer: Arc::new(move |t, theta, _| layer(t, theta, None)),
            has_training: false,
            ..self.clone()
        }
    }

    /// The block in training, judged by a loss such as [`l2_loss`](crate::l2_loss).
    ///
    /// Use it in place of `l2_loss(net.target())` for a network with dropout or batch norm.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let key = Key::new(1);
    /// let (xs, ys) = (5 + key.at(0).normal([64, 2]), Tensor::zeros([64, 1]));
    /// let net = stack_blocks([batch_norm_block(2), dropout_block(0.1), linear_block(2, 1)]);
    /// let obj = sampling_obj(net.training(l2_loss), &xs, &ys, 16);
    /// let theta = naked_gradient_descent(0.001).fit_keyed(obj, &init_theta(net.shapes(), &key.at(1)), 100, &key.at(2));
    /// assert_close!(theta[2], xs.mean(0), 0.1); // The running mean.
    /// ```
    #[doc(alias = "train")]
    #[track_caller]
    pub fn training<L, E>(&self, loss: L) -> impl Expectant<Outcome = Outcome> + use<L, E>
    where
        L: FnOnce(fn(&Tensor, &[Tensor]) -> Tensor) -> E,
        E: Expectant<Outcome = Tensor>,
    {
        let of_predictions = loss(|predictions, _| predictions.clone());
        Training { block: self.clone(), of_predictions, origin: Combinator::here("training loss") }
    }

    fn call(&self, t: &Tensor, theta: &[Tensor], key: Option<&Key>) -> (Tensor, Statistics) {
        self.origin.call(&[t.shape()], || {
            self.check(theta);
            (self.layer)(t, theta, key)
        })
    }

    #[track_caller]
    pub(super) fn check(&self, theta: &[Tensor]) {
        let misfit = theta.iter().zip(&self.shapes).position(|(given, own)| !given.has_shape(own.shape()));
        let cause = match misfit {
            _ if theta.len() != self.shapes.len() => {
                format!("it has {} parameters, but theta has {}", self.shapes.len(), theta.len())
            }
            Some(k) => format!(
                "its parameter {k} has shape {}, but theta's has {}",
                self.shapes[k].shape(),
                theta[k].shape()
            ),
            None => return,
        };
        Error::new("block", cause, "make theta from this block's `shapes()`, with `init_theta`").raise()
    }
}

impl fmt::Debug for Block {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Block")?;
        f.debug_list().entries(self.shapes.iter().map(Parameter::shape)).finish()
    }
}

struct Training<E> {
    block: Block,
    of_predictions: E,
    origin: Combinator,
}

impl<E: Expectant<Outcome = Tensor>> Expectant for Training<E> {
    type Outcome = Outcome;

    fn loss(&self, xs: &Tensor, ys: &Tensor, theta: &[Tensor], key: &Key) -> Outcome {
        let (predictions, statistics) = self.block.call(xs, theta, Some(key));
        let loss = || self.of_predictions.loss(&predictions, ys, theta, key);
        Outcome { loss: self.origin.call(&[xs.shape(), ys.shape()], loss), statistics }
    }
}
