//! What a block's layers and parameters are called.

use std::fmt;

use im::OrdMap;
use itertools::Itertools;

use super::blocks::Block;
use crate::error::{Error, Result};
use crate::shape::Shape;
use crate::tensor::Tensor;
use crate::tree::in_order;

/// One layer of a block.
#[derive(Clone)]
pub(super) struct Part {
    path: String,
    kind: &'static str,
    parameters: Vec<String>,
}

fn dotted(outer: &str, inner: &str) -> String {
    [outer, inner].into_iter().filter(|name| !name.is_empty()).join(".")
}

impl Part {
    pub fn unnamed(parameters: usize) -> Part {
        Part { path: String::new(), kind: "block", parameters: Vec::from_fn(parameters, |k| k.to_string()) }
    }

    pub fn within(&self, name: &str) -> Part {
        Part { path: dotted(name, &self.path), ..self.clone() }
    }
}

#[track_caller]
pub(super) fn check_unique(op: &'static str, names: &[String]) {
    if let Some(name) = names.iter().duplicates().next() {
        Error::new(op, format!("two parameters have the name {name:?}"), "give each its own").raise();
    }
}

impl Block {
    /// The same block, called `name` in the paths to its parameters.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let net = stack_blocks([dense_block(4, 8), linear_block(8, 3).called("head")]);
    /// assert_eq!(net.names(), ["0.weight", "0.bias", "head.weight", "head.bias"]);
    /// ```
    #[must_use]
    pub fn called(&self, name: impl Into<String>) -> Block {
        let mut block = self.clone();
        block.name = Some(name.into());
        block
    }

    /// The same block as one layer of this `kind`, with these names for its parameters in place of their positions.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(block(line, &[&[], &[]]).described("line", ["w", "b"]).names(), ["w", "b"]);
    /// ```
    ///
    /// # Panics
    /// Unless each parameter gets a name of its own.
    #[must_use]
    #[track_caller]
    pub fn described<'a>(&self, kind: &'static str, names: impl IntoIterator<Item = &'a str>) -> Block {
        let (mut block, parameters) = (self.clone(), names.into_iter().map(str::to_owned).collect_vec());
        if parameters.len() != self.shapes().len() {
            let cause =
                format!("there are {} names for {} parameters", parameters.len(), self.shapes().len());
            Error::new("described", cause, "give one for each of the block's `shapes()`").raise();
        }
        check_unique("described", &parameters);
        block.parts = vec![Part { path: String::new(), kind, parameters }];
        block
    }

    /// The path to each of its parameters, with dots between the names. The library's layers use PyTorch's names.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(stack_blocks([dropout_block(0.1), linear_block(4, 3)]).names(), ["1.weight", "1.bias"]);
    /// ```
    pub fn names(&self) -> Vec<String> {
        self.layers()
            .flat_map(|part| part.parameters.iter().map(|name| dotted(&part.path, name)).collect_vec())
            .collect()
    }

    fn layers(&self) -> impl Iterator<Item = Part> {
        self.parts.iter().map(|part| part.within(self.name.as_deref().unwrap_or("")))
    }

    fn named_shapes(&self) -> Vec<(String, Shape)> {
        self.names().into_iter().zip(self.shapes().iter().map(|own| own.shape().clone())).collect()
    }

    /// The indices in theta of the parameters that are `chosen` by their name and shape.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(stack_blocks([dense_block(4, 8), linear_block(8, 3)]).places(|_, shape| shape.len() == 1), [1, 3]);
    /// ```
    pub fn places(&self, mut chosen: impl FnMut(&str, &Shape) -> bool) -> Vec<usize> {
        self.named_shapes().iter().positions(|(name, shape)| chosen(name, shape)).collect()
    }

    /// Its theta, from weights by name such as `io::load_named` gives.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let layer = linear_block(2, 1);
    /// let weights = layer.named(&[tensor![[1, 2]], tensor![3]]);
    /// assert_eq!(layer.theta_from(&weights).unwrap(), [tensor![[1, 2]], tensor![3]]);
    /// assert!(layer.theta_from(&weights.without("bias")).is_err());
    /// ```
    ///
    /// # Errors
    /// If any weight is missing, extra or of another shape. It lists them.
    #[doc(alias = "load_state_dict")]
    pub fn theta_from(&self, weights: &OrdMap<String, Tensor>) -> Result<Vec<Tensor>> {
        in_order("theta_from", &self.named_shapes(), weights)
    }

    /// Each member of `theta` by name, as `io::save_named` takes them.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert_eq!(linear_block(2, 1).named(&[tensor![[1, 2]], tensor![3]])["bias"], tensor![3]);
    /// ```
    ///
    /// # Panics
    /// Unless theta has the block's shapes.
    #[doc(alias("state_dict", "named_parameters"))]
    #[track_caller]
    pub fn named(&self, theta: &[Tensor]) -> OrdMap<String, Tensor> {
        self.check(theta);
        self.names().into_iter().zip(theta.iter().cloned()).collect()
    }
}

/// A summary, with a line for each layer: its path, its kind, how many numbers it has, and in which shapes.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let net = stack_blocks([dense_block(784, 64), dropout_block(0.1), linear_block(64, 10).called("head")]);
/// assert_eq!(net.to_string(), "\
/// 0      dense    50240  weight [64, 784], bias [64]
/// 1      dropout      0
/// head   linear     650  weight [10, 64], bias [10]
/// total           50890");
/// ```
impl fmt::Display for Block {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shapes = self.shapes().iter().map(|own| own.shape());
        let line = |Part { path, kind, parameters }| {
            let own = parameters.iter().zip(&mut shapes).collect_vec();
            let listed = own.iter().map(|(name, shape)| format!("{name} {shape}")).join(", ");
            (path, kind, own.iter().map(|(_, shape)| shape.size()).sum::<usize>(), listed)
        };
        let mut lines = self.layers().map(line).collect_vec();
        let total = lines.iter().map(|line| line.2).sum::<usize>();
        lines.push(("total".to_owned(), "", total, String::new()));
        let paths = lines.iter().map(|line| line.0.chars().count()).max().unwrap_or(0);
        let (kinds, digits) =
            (lines.iter().map(|line| line.1.len()).max().unwrap_or(0), total.to_string().len());
        let mut texts = lines.iter().map(|(path, kind, size, listed)| {
            format!("{path:paths$}  {kind:kinds$}  {size:digits$}  {listed}").trim_end().to_owned()
        });
        f.write_str(&texts.join("\n"))
    }
}
