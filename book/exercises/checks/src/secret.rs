//! Checks of training. Their data is made afresh at each run, so only learning from it can pass.

use std::hash::{BuildHasher, RandomState};

use little_tensor::Key;

use crate::attempt::Attempt;
use crate::property::{Verdict, for_cases};

/// Names the seed, so that a run can be repeated.
const VARIABLE: &str = "CHECK_SEED";

/// Tries `property` once, with a key to make its data from.
pub(crate) fn on_fresh_data(property: impl Fn(&Key) -> Attempt) -> Verdict {
    let seed = match std::env::var(VARIABLE).map(|text| text.parse::<u64>()) {
        Ok(Ok(seed)) => seed,
        Ok(Err(error)) => return Verdict::Failed(format!("{VARIABLE} must be a whole number: {error}")),
        Err(_) => RandomState::new().hash_one(()) % 1_000_000_000,
    };
    for_cases(1, |draw| {
        draw.note("data", format!("new at each run; to have this again, set {VARIABLE}={seed}"));
        property(&Key::new(seed))
    })
}
