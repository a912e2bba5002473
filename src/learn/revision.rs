//! What an objective gives, and what a descent has reached.

use std::sync::Arc;

use crate::tensor::Tensor;

/// What an objective gives: a loss, and perhaps new running statistics. A bare tensor converts to it.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// What the descent makes small. It is summed if it is not a scalar.
    pub loss: Tensor,
    /// Members of theta, by index, that take these values instead of following a gradient.
    pub statistics: Vec<(usize, Tensor)>,
}

impl From<Tensor> for Outcome {
    fn from(loss: Tensor) -> Outcome {
        Outcome { loss, statistics: Vec::new() }
    }
}

/// The whole state of a descent after some revisions. A run can [`resume`](crate::Descent::resume) from it.
#[doc(alias("state_dict", "checkpoint"))]
#[derive(Clone, Debug)]
pub struct Revision {
    pub(super) number: usize,
    pub(super) loss: f64,
    pub(super) theta: Vec<Tensor>,
    /// Each parameter that learns, with its accompaniments.
    pub(super) state: Arc<Vec<Tensor>>,
    pub(super) history: Option<im::Vector<f64>>,
    /// The kind of descent that made it. A checkpoint need not say.
    pub(crate) kind: Option<Arc<str>>,
    pub(crate) names: Option<Arc<[String]>>,
}

impl Revision {
    /// The revised parameters.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let mut revisions = naked_gradient_descent(0.25).revisions(|theta| sqr(&theta[0]), &[8.into()]);
    /// assert_eq!(revisions.next().unwrap().theta(), [4]);
    /// ```
    pub fn theta(&self) -> &[Tensor] {
        &self.theta
    }

    /// Theta by the names that [`Descent::with_names`](crate::Descent::with_names) gave it, or else by position.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let layer = linear_block(2, 1);
    /// let at = naked_gradient_descent(0.1).with_names(layer.names()).start(&init_theta(layer.shapes(), &Key::new(1)));
    /// assert_eq!(at.named()["bias"], tensor![0]);
    /// ```
    pub fn named(&self) -> im::OrdMap<String, Tensor> {
        let name = |index: usize| {
            self.names.as_ref().map_or_else(|| index.to_string(), |names| names[index].clone())
        };
        self.theta.iter().enumerate().map(|(index, t)| (name(index), t.clone())).collect()
    }

    /// The loss whose gradient this revision followed: that of the theta before it. With no revision yet, it is NaN.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let mut revisions = naked_gradient_descent(0.25).revisions(|theta| sqr(&theta[0]), &[8.into()]);
    /// assert_eq!(revisions.next().unwrap().loss(), 64.0);
    /// ```
    pub fn loss(&self) -> f64 {
        self.loss
    }

    /// How many revisions have been made, this one included.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let revisions = naked_gradient_descent(0.25).revisions(|theta| sqr(&theta[0]), &[8.into()]);
    /// assert_eq!(revisions.run(3).number(), 3);
    /// ```
    pub fn number(&self) -> usize {
        self.number
    }

    /// The loss of each revision so far, if [`with_history`](crate::Revisions::with_history) asked for it.
    ///
    /// The vector is persistent, so all revisions share one copy.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let revisions = naked_gradient_descent(0.25).revisions(|theta| sqr(&theta[0]), &[8.into()]);
    /// assert_eq!(revisions.with_history().run(3).history().unwrap()[2], 4.0);
    /// ```
    pub fn history(&self) -> Option<&im::Vector<f64>> {
        self.history.as_ref()
    }
}

#[cfg(feature = "gpu")]
impl Revision {
    /// The same state on a GPU, so that a run which was loaded from a checkpoint resumes there.
    ///
    /// # Panics
    /// If the GPU has no room for it, or has been lost.
    #[track_caller]
    pub fn to(&self, gpu: &crate::tensor::Gpu) -> Revision {
        // Theta is most often a part of the state, and must not take its memory twice.
        let mut known = rustc_hash::FxHashMap::default();
        let mut moved = |t: &Tensor| match t.identity() {
            Some(identity) => known.entry(identity).or_insert_with(|| t.to(gpu)).clone(),
            None => t.to(gpu),
        };
        let state = Arc::new(self.state.iter().map(&mut moved).collect());
        Revision { state, theta: self.theta.iter().map(moved).collect(), ..self.clone() }
    }
}

#[cfg(feature = "io")]
impl Revision {
    pub(crate) fn to_named(&self) -> im::OrdMap<String, Tensor> {
        let listed = |name: &'static str, list: &[Tensor]| {
            list.iter().enumerate().map(|(k, t)| (format!("{name}.{k}"), t.clone())).collect::<Vec<_>>()
        };
        let history = self.history.as_ref().map(|losses| ("history", losses.iter().copied().collect()));
        let single = [("revision", Tensor::full([], self.number)), ("loss", Tensor::full([], self.loss))];
        let single = single.into_iter().chain(history).map(|(name, t)| (name.to_string(), t));
        single.chain(listed("theta", &self.theta)).chain(listed("state", &self.state)).collect()
    }

    pub(crate) fn from_named(
        named: &im::OrdMap<String, Tensor>,
        kind: Option<&str>,
        names: Option<Vec<String>>,
    ) -> crate::error::Result<Revision> {
        let listed =
            |name: &str| (0..).map_while(|k| named.get(&format!("{name}.{k}")).cloned()).collect::<Vec<_>>();
        let scalar = |name: &str| named.get(name).filter(|t| t.is_scalar()).map(Tensor::item);
        let history = named.get("history").map(|losses| losses.to_vec::<f64>().into());
        let (theta, state) = (listed("theta"), Arc::new(listed("state")));
        let is_whole = named.len() == 2 + theta.len() + state.len() + usize::from(history.is_some())
            && names.as_ref().is_none_or(|names| names.len() == theta.len());
        match (scalar("revision"), scalar("loss")) {
            (Some(number), Some(loss)) if is_whole && (0.0..2f64.powi(53)).contains(&number) => {
                Ok(Revision {
                    number: number as usize,
                    loss,
                    theta,
                    state,
                    history,
                    kind: kind.map(Arc::from),
                    names: names.map(Arc::from),
                })
            }
            _ => Err(crate::error::Error::new(
                "load_checkpoint",
                "these tensors are not the whole state of a descent",
                "give a file from `save_checkpoint`, or read theta alone with `load_theta`",
            )),
        }
    }
}
