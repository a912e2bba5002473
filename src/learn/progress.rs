//! A progress bar over the revisions of a descent.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::fit::{Divergence, Sound};
use super::revision::Revision;
use super::revisions::Revisions;
use crate::error::OrPanic;

const REDRAWN_EVERY: Duration = Duration::from_millis(100);
const LAYOUT: &str = "{wide_bar} {human_pos}/{human_len}  {msg}  {elapsed} gone, {eta} left";

/// So many revisions, under a progress bar. See [`Revisions::with_progress`].
#[must_use = "nothing is revised until it is iterated or `run`"]
pub struct Progress<'a> {
    revisions: Revisions<'a>,
    left: usize,
    sound: Sound,
    /// There is none off a terminal.
    meter: Option<Meter>,
}

/// The bar, and the losses that it has not shown yet.
struct Meter {
    bar: ProgressBar,
    drawn_at: Instant,
    /// A compiled descent shows its losses only after a stretch of revisions. This many take a short time.
    stretch: usize,
    revs: u64,
    total_loss: f64,
}

impl Meter {
    fn on_terminal(revs: usize) -> Option<Meter> {
        let style = ProgressStyle::with_template(LAYOUT).expect("the layout is valid");
        let bar = ProgressBar::new(revs as u64).with_style(style).with_finish(ProgressFinish::Abandon);
        (!bar.is_hidden()).then(|| Meter {
            bar,
            drawn_at: Instant::now(),
            stretch: 1,
            revs: 0,
            total_loss: 0.0,
        })
    }

    fn count(&mut self, loss: f64) {
        (self.revs, self.total_loss) = (self.revs + 1, self.total_loss + loss);
        if self.drawn_at.elapsed() >= REDRAWN_EVERY {
            self.draw();
        }
    }

    fn draw(&mut self) {
        if self.revs > 0 {
            let loss = self.total_loss / self.revs as f64;
            let is_moderate = (1e-3..1e5).contains(&loss.abs());
            self.bar.inc(self.revs);
            self.bar.set_message(if is_moderate {
                format!("loss {loss:.4}")
            } else {
                format!("loss {loss:.2e}")
            });
        }
        (self.drawn_at, self.revs, self.total_loss) = (Instant::now(), 0, 0.0);
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        self.draw();
    }
}

impl<'a> Revisions<'a> {
    /// The next `revs` revisions, with a bar on standard error that shows the recent mean loss and the time left.
    ///
    /// It ends sooner if its batches do. Off a terminal it prints nothing. Either way the revisions have the same bits as without it.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let revisions = || naked_gradient_descent(0.25).revisions(|theta| sqr(&theta[0]), &[8.into()]);
    /// assert_eq!(revisions().with_progress(3).run().theta()[0], 1);
    ///
    /// let losses: Vec<f64> = revisions().with_progress(3).map(|revision| revision.loss()).collect();
    /// assert_eq!(losses, [64.0, 16.0, 4.0]);
    /// ```
    ///
    /// # Panics
    /// The iterator panics as [`run`](Revisions::run) does if training diverges: at once for the loss, and for
    /// theta within 256 revisions or at the last. [`Progress::try_run`] gives an error instead.
    #[doc(alias("tqdm", "progress_bar"))]
    pub fn with_progress(self, revs: usize) -> Progress<'a> {
        let revs = self.size_hint().1.map_or(revs, |batches| batches.min(revs));
        Progress { sound: self.sound(true), revisions: self, left: revs, meter: Meter::on_terminal(revs) }
    }
}

impl Progress<'_> {
    /// Makes the revisions that are left, and gives the last.
    ///
    /// ```
    /// # use little_tensor::prelude::*;
    /// let revisions = naked_gradient_descent(0.1).revisions(|theta| sqr(&theta[0]), &[8.into()]);
    /// assert_eq!(revisions.with_history().with_progress(100).run().history().unwrap().len(), 100);
    /// ```
    ///
    /// # Panics
    /// If the loss or theta stops being finite.
    #[track_caller]
    pub fn run(self) -> Revision {
        self.try_run().map_err(|divergence| divergence.report).or_panic()
    }

    /// [`run`](Progress::run), with an error in place of a panic.
    ///
    /// ```
    /// # use little_tensor::prelude::*;
    /// let revisions = naked_gradient_descent(5.0).revisions(|theta| sqr(&theta[0]), &[8.into()]);
    /// assert!(revisions.with_progress(1000).try_run().unwrap_err().to_string().contains("smaller alpha"));
    /// ```
    ///
    /// # Errors
    /// If the loss or theta stops being finite. The error holds the last finite theta.
    pub fn try_run(mut self) -> Result<Revision, Divergence> {
        self.advance(self.left)?;
        self.revisions.try_run(0)
    }

    /// It gives false if the batches ran out first.
    fn advance(&mut self, revs: usize) -> Result<bool, Divergence> {
        let Progress { revisions, left, sound, meter } = self;
        let [goal, end] = [revs, *left].map(|revs| revisions.at.number.saturating_add(revs));
        let mut outcome = Ok(true);
        while matches!(outcome, Ok(true)) && revisions.at.number < goal {
            let (started, stretch) = (Instant::now(), meter.as_ref().map_or(revs, |meter| meter.stretch));
            let count = |loss: f64| meter.iter_mut().for_each(|meter| meter.count(loss));
            outcome = revisions.advance_soundly(
                sound,
                goal.min(revisions.at.number.saturating_add(stretch)),
                end,
                count,
            );
            if let Some(meter) = meter.as_mut().filter(|_| started.elapsed() < REDRAWN_EVERY) {
                meter.stretch = revs.min(2 * stretch);
            }
        }
        *left -= revs;
        if !matches!(outcome, Ok(true)) || *left == 0 {
            // The bar ends its line before anything else is printed.
            (*left, *meter) = (0, None);
        }
        outcome
    }
}

impl Iterator for Progress<'_> {
    type Item = Revision;

    #[track_caller]
    fn next(&mut self) -> Option<Revision> {
        self.nth(0)
    }

    #[track_caller]
    fn nth(&mut self, skipped: usize) -> Option<Revision> {
        let is_reached = skipped < self.left;
        let revs = if is_reached { skipped + 1 } else { self.left };
        let had_batches = self.advance(revs).map_err(|divergence| divergence.report).or_panic();
        (is_reached && had_batches).then(|| self.revisions.revision())
    }

    #[track_caller]
    fn last(mut self) -> Option<Revision> {
        let before = self.revisions.at.number;
        self.advance(self.left).map_err(|divergence| divergence.report).or_panic();
        (self.revisions.at.number > before).then(|| self.revisions.revision())
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left, Some(self.left))
    }
}

impl ExactSizeIterator for Progress<'_> {}
