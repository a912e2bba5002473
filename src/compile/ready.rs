//! The short way from a call's arguments to its kernels.
//!
//! A function's first calls are kept for good. So finding one takes no lock, and counts no reference that
//! another thread could be counting.

use std::borrow::Borrow;
use std::hash::{BuildHasher, Hash};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use rustc_hash::FxBuildHasher;

use super::program::Program;
use crate::limits::CACHED_PLANS;
use crate::ops::Form;
use crate::plan::Plan;
use crate::tensor::Tensor;

/// Whatever decides what a function does, beside its arguments.
pub(crate) trait Settings: Copy + Eq + Hash {}

impl<S: Copy + Eq + Hash> Settings for S {}

/// All that a call needs, but for its arguments' numbers.
pub(super) struct ReadyCall<S> {
    pub settings: S,
    pub forms: Vec<Form>,
    pub program: Arc<Program>,
    pub plan: Arc<Plan>,
}

impl<S: Settings> ReadyCall<S> {
    #[inline(always)]
    fn fits(&self, settings: S, args: &[impl Borrow<Tensor>]) -> bool {
        self.settings == settings && Form::all_fit(&self.forms, args)
    }

    /// The plan's input at each index.
    #[inline(always)]
    pub fn inputs<'a>(&'a self, args: &'a [impl Borrow<Tensor>]) -> impl Fn(usize) -> &'a Tensor + Copy {
        #[inline(always)]
        move |k| if k < args.len() { args[k].borrow() } else { &self.program.captures[k - args.len()] }
    }
}

const PLACES: usize = 2 * CACHED_PLANS;

/// A hash table that only grows, and is never half full.
type Table<S> = [OnceLock<Box<ReadyCall<S>>>; PLACES];

pub(super) struct ReadyCalls<S> {
    /// Most functions meet no other shapes.
    first: OnceLock<ReadyCall<S>>,
    others: OnceLock<Box<Table<S>>>,
    taken: AtomicUsize,
}

impl<S: Settings> ReadyCalls<S> {
    pub const fn new() -> Self {
        ReadyCalls { first: OnceLock::new(), others: OnceLock::new(), taken: AtomicUsize::new(0) }
    }

    #[inline(always)]
    pub fn find(&self, settings: S, args: &[impl Borrow<Tensor>]) -> Option<&ReadyCall<S>> {
        let first = self.first.get()?;
        if first.fits(settings, args) {
            return Some(first);
        }
        let (others, mut place) = (self.others.get()?, first_place(settings, args));
        loop {
            let call = others[place % PLACES].get()?;
            if call.fits(settings, args) {
                return Some(call);
            }
            place += 1;
        }
    }

    /// Keeps the call that `make` gives for these arguments, if there is room.
    pub fn offer(&self, settings: S, args: &[&Tensor], make: impl FnOnce() -> Option<ReadyCall<S>>) {
        let is_new = || Tensor::innermost(args).is_none() && self.find(settings, args).is_none();
        let one_more = |taken: usize| (taken < CACHED_PLANS).then_some(taken + 1);
        if self.taken.load(Ordering::Relaxed) < CACHED_PLANS
            && is_new()
            && let Some(call) = make()
            && self.taken.try_update(Ordering::Relaxed, Ordering::Relaxed, one_more).is_ok()
            && let Err(call) = self.first.set(call)
        {
            let others = self.others.get_or_init(|| Box::new([const { OnceLock::new() }; PLACES]));
            let (mut call, mut place) = (Box::new(call), first_place(settings, args));
            while let Err(refused) = others[place % PLACES].set(call) {
                (call, place) = (refused, place + 1);
            }
        }
    }
}

/// Where to start looking. The first argument tells most calls apart.
#[inline(always)]
fn first_place(settings: impl Settings, args: &[impl Borrow<Tensor>]) -> usize {
    let digest = args.first().map_or(0, |first| Form::digest_of(first.borrow()));
    FxBuildHasher.hash_one((settings, digest)) as usize % PLACES
}
