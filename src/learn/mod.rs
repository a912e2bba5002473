//! Learning: a target says what to compute, a loss how wrong it is, and gradient descent revises theta.

mod batches;
mod blocks;
mod classes;
mod course;
mod descent;
mod fit;
mod groups;
mod init;
mod layer_blocks;
mod losses;
mod names;
mod optimisers;
mod own_loop;
#[cfg(feature = "progress")]
mod progress;
mod revision;
mod revisions;
mod schedule;
mod score;
mod sequence_blocks;
mod stream;
mod stretch;
mod targets;

pub use batches::Expectant;
#[cfg(feature = "plot")]
pub(crate) use classes::marked_classes;
pub use fit::Divergence;
pub use losses::Objective;
#[cfg(feature = "progress")]
pub use progress::Progress;
pub use revision::{Outcome, Revision};
pub use revisions::Revisions;
pub use schedule::Schedule;
pub use score::Hyperparameters;

/// The part of this module that is in the prelude.
pub(crate) mod vocabulary {
    pub use super::batches::{epoch_obj, samples, sampling_obj};
    pub use super::blocks::{Block, block, residual_block, skip_block, stack_blocks, training_block};
    pub use super::descent::{Descent, gradient_descent, revise, scheduled_gradient_descent, smooth};
    pub use super::init::{Parameter, cast_theta, init_theta};
    pub use super::layer_blocks::*;
    pub use super::losses::{cross_entropy_loss, kl_loss, l2_loss, softmax_cross_entropy_loss};
    pub use super::optimisers::*;
    pub use super::schedule::{cosine_schedule, exponential_schedule, step_schedule, warmup_schedule};
    pub use super::score::{accuracy, grid_search, model};
    pub use super::sequence_blocks::*;
    pub use super::stream::prefetch;
    pub use super::targets::*;
}
