//! Descents that treat some parameters otherwise than the rest, or all of them together.

use itertools::Itertools;

use super::descent::{Descent, Rule};
use crate::error::{Error, Result};

impl<'a> Descent<'a> {
    /// The same descent, which leaves the parameters at these `places` of theta as they are, running statistics too.
    ///
    /// A frozen parameter costs no gradient and no accompaniments, and may have any element type.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let descent = naked_gradient_descent(1.0).freezing([0]);
    /// assert_eq!(descent.fit(|theta| &theta[0] * &theta[1], &[2.into(), 5.into()], 1), [2, 3]);
    /// ```
    #[doc(alias("requires_grad", "freeze"))]
    #[must_use]
    pub fn freezing(&self, places: impl IntoIterator<Item = usize>) -> Descent<'a> {
        Descent { frozen: self.frozen.iter().copied().chain(places).collect(), ..self.clone() }
    }

    /// The same descent, except that the parameters at these `places` of theta follow `other`.
    ///
    /// Of several exceptions for one place, the last counts. What is frozen stays frozen.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let descent = naked_gradient_descent(1.0).except([1], naked_gradient_descent(10.0));
    /// assert_eq!(descent.fit(|theta| &theta[0] + &theta[1], &[0.into(), 0.into()], 1), [-1, -10]);
    /// ```
    ///
    /// # Panics
    /// If `other` is [`clipped`](Descent::clipped), which is for a whole descent.
    #[doc(alias = "param_groups")]
    #[must_use]
    #[track_caller]
    pub fn except(&self, places: impl IntoIterator<Item = usize>, other: Descent<'a>) -> Descent<'a> {
        if other.longest_gradient.is_some() {
            let cause = "the exception is clipped, but a norm is taken of all gradients together";
            Error::new("except", cause, "call `clipped` on the whole descent").raise();
        }
        let mut descent = self.clone();
        descent.exceptions.push((places.into_iter().collect(), other));
        descent
    }

    /// The same descent, with all gradients scaled down together whenever their joint norm is above `longest`.
    ///
    /// As in PyTorch, the scale is `longest / (norm + 1e-6)`.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let descent = naked_gradient_descent(1.0).clipped(1.0);
    /// assert_close!(descent.fit(|theta| tensor![30, 40] * &theta[0], &[tensor![0, 0]], 1)[0], tensor![-0.6, -0.8], 1e-6);
    /// ```
    ///
    /// # Panics
    /// Unless `longest` is above 0.
    #[doc(alias("clip_grad_norm_", "clip_by_global_norm"))]
    #[must_use]
    #[track_caller]
    pub fn clipped(&self, longest: f64) -> Descent<'a> {
        if longest.is_nan() || longest <= 0.0 {
            let cause = format!("no gradient is left with a norm of {longest}");
            Error::new("clipped", cause, "give a norm above 0, such as 1").raise();
        }
        Descent { longest_gradient: Some(longest), ..self.clone() }
    }

    /// The same descent, with a name for each parameter. Its revisions, checkpoints and errors then carry them.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let descent = naked_gradient_descent(0.25).with_names(["w"]);
    /// assert_eq!(descent.revisions(|theta| sqr(&theta[0]), &[8.into()]).run(1).named()["w"], 4);
    /// ```
    ///
    /// # Panics
    /// If a name comes twice.
    #[must_use]
    #[track_caller]
    pub fn with_names(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Descent<'a> {
        let names = names.into_iter().map(|name| name.as_ref().to_owned()).collect_vec();
        super::names::check_unique("with_names", &names);
        Descent { names: Some(names.into()), ..self.clone() }
    }

    /// `None` for a parameter that is frozen.
    pub(super) fn rule_at(&self, index: usize) -> Option<&Rule<'a>> {
        match self.exceptions.iter().rfind(|(places, _)| places.contains(&index)) {
            _ if self.frozen.contains(&index) => None,
            Some((_, other)) => other.rule_at(index),
            None => Some(&self.rule),
        }
    }

    pub(super) fn check_fits(&self, count: usize) -> Result<()> {
        let sets =
            self.exceptions.iter().map(|(places, _)| ("except", places)).chain([("freezing", &self.frozen)]);
        for (op, places) in sets {
            if let Some(place) = places.last().filter(|&&place| place >= count) {
                let cause = format!("it names parameter {place}, but theta has {count}");
                return Err(Error::new(op, cause, "give indices into theta, as `places` finds them"));
            }
        }
        if let Some(names) = self.names.as_ref().filter(|names| names.len() != count) {
            let cause = format!("there are {} names, but theta has {count} parameters", names.len());
            return Err(Error::new("with_names", cause, "give one for each, as `names()` does"));
        }
        self.exceptions.iter().try_for_each(|(_, other)| other.check_fits(count))
    }
}
