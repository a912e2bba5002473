//! The recordings of one function, one for each set of shapes and types.

use std::borrow::{Borrow, Cow};
use std::hash::Hash;
use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;
use smallvec::SmallVec;

use super::intervals::with_masks_as_intervals;
use super::listed::{Listed, OnList, Shell};
use super::program::Program;
use super::purity::{self, Calls};
use super::record::{may_be_recording, record};
use crate::engine::{Cache, Form, Runnable, digest_of};
use crate::error::Result;
use crate::ir::Type;
use crate::tensor::Tensor;

/// `S` is whatever decides what the function does, beside its arguments.
pub(crate) struct Programs<S = ()> {
    recordings: Cache<Recording<S>>,
    /// The short way from arguments that are at hand to their kernels.
    ready: Cache<Ready<S>>,
    /// The function is a user's, and may not be pure.
    is_checked: bool,
}

struct Recording<S> {
    settings: S,
    types: Vec<Type>,
    program: Program,
    shell: Option<Arc<Shell>>,
    calls: Calls,
}

struct Ready<S> {
    settings: S,
    forms: Vec<Form>,
    recording: Arc<Recording<S>>,
    runnable: Arc<Runnable>,
}

impl<S> Ready<S> {
    #[inline(always)]
    fn inputs<'a>(&'a self, args: &'a [impl Borrow<Tensor>]) -> impl Fn(usize) -> &'a Tensor + Copy {
        #[inline(always)]
        move |k| {
            if k < args.len() { args[k].borrow() } else { &self.recording.program.captures[k - args.len()] }
        }
    }
}

impl<S: Clone + Eq + Hash> Programs<S> {
    /// For a function of the library's own.
    pub const fn trusted() -> Self {
        Programs { recordings: Cache::new(), ready: Cache::new(), is_checked: false }
    }

    pub const fn checked() -> Self {
        Programs { recordings: Cache::new(), ready: Cache::new(), is_checked: true }
    }

    /// The results of `f`, which is recorded unless it has been for these settings and types.
    /// The call stands for so many `uses` of a user's function.
    #[inline(always)]
    pub fn all(
        &self,
        settings: &S,
        args: &[impl Borrow<Tensor>],
        uses: usize,
        f: &OnList<'_>,
    ) -> Result<Listed> {
        self.spending(0..0, settings, args, uses, f)
    }

    /// Like `all`, where nobody else holds the `spent` arguments or will look at them again.
    #[inline(always)]
    pub fn spending(
        &self,
        spent: Range<usize>,
        settings: &S,
        args: &[impl Borrow<Tensor>],
        uses: usize,
        f: &OnList<'_>,
    ) -> Result<Listed> {
        match self.ready(settings, args, uses) {
            Some(ready) => Ok(Listed {
                leaves: ready.runnable.all(ready.inputs(args), spent)?,
                shell: ready.recording.shell.clone(),
            }),
            None => self.call(
                spent,
                settings,
                &args.iter().map(Borrow::borrow).collect::<SmallVec<_, 8>>(),
                uses,
                f,
            ),
        }
    }

    /// Like `all`, where `f` has one result.
    #[inline(always)]
    pub fn one(&self, settings: &S, args: &[impl Borrow<Tensor>], f: &OnList<'_>) -> Result<Tensor> {
        match self.ready(settings, args, 1) {
            Some(ready) => ready.runnable.one(ready.inputs(args)),
            None => Ok(self
                .call(0..0, settings, &args.iter().map(Borrow::borrow).collect::<SmallVec<_, 8>>(), 1, f)?
                .leaves
                .swap_remove(0)),
        }
    }

    #[inline(always)]
    fn find_ready(&self, settings: &S, args: &[impl Borrow<Tensor>]) -> Option<Cow<'_, Arc<Ready<S>>>> {
        self.ready.find(
            #[inline(always)]
            || Form::digest(digest_of(settings), args),
            #[inline(always)]
            |ready| ready.settings == *settings && Form::all_fit(&ready.forms, args),
        )
    }

    #[inline(always)]
    fn ready(
        &self,
        settings: &S,
        args: &[impl Borrow<Tensor>],
        uses: usize,
    ) -> Option<Cow<'_, Arc<Ready<S>>>> {
        let ready = self.find_ready(settings, args)?;
        let needs_check =
            self.is_checked && (may_be_recording() || ready.recording.calls.leave_to_check(uses));
        (!needs_check).then_some(ready)
    }

    #[inline(never)]
    fn call(
        &self,
        spent: Range<usize>,
        settings: &S,
        args: &[&Tensor],
        uses: usize,
        f: &OnList<'_>,
    ) -> Result<Listed> {
        if args.iter().any(|arg| arg.is_symbolic()) {
            return Ok(f(&args.iter().copied().cloned().collect_vec()));
        }
        let recording = self.recording(settings, args, uses, f)?;
        let Recording { program, shell, .. } = &**recording;
        let inputs: SmallVec<_, 8> = args.iter().copied().chain(&program.captures).collect();
        if !inputs.iter().copied().all(Tensor::is_at_hand) {
            return Ok(Listed { leaves: program.call(args.iter().copied())?, shell: shell.clone() });
        }
        let runnable = program.runnable(&inputs)?;
        if self.find_ready(settings, args).is_none() {
            let (bytes, forms) = (program.bytes() + runnable.bytes(), Form::of_each(args)?);
            let (recording, runnable) = (Arc::clone(&recording), Arc::clone(&runnable));
            let ready = Ready { settings: settings.clone(), forms, recording, runnable };
            self.ready.keep(Form::digest(digest_of(settings), args), ready.into(), bytes);
        }
        Ok(Listed { leaves: runnable.all(|k| inputs[k], spent)?, shell: shell.clone() })
    }

    fn recording(
        &self,
        settings: &S,
        args: &[&Tensor],
        uses: usize,
        f: &OnList<'_>,
    ) -> Result<Cow<'_, Arc<Recording<S>>>> {
        let digest = || {
            args.iter()
                .fold(digest_of(settings), |digest, arg| digest_of((digest, arg.kind(), arg.lent_shape())))
        };
        let fits = |known: &Recording<S>| {
            known.settings == *settings
                && known.types.len() == args.len()
                && args.iter().zip(&known.types).all(|(arg, ty)| arg.has_type(ty))
        };
        let is_due = |known: &Recording<S>| self.is_checked && known.calls.reach_a_check(uses);
        // Inside another recording, `f` may have come to read a symbol that is no argument.
        let known = match self.recordings.find(digest, fits) {
            Some(known) if !(is_due(&known) || (self.is_checked && may_be_recording())) => return Ok(known),
            known => known,
        };
        let fresh = Arc::new(Recording::new(settings, args, f)?);
        // A traced capture belongs to one tape, and the next call may be under another.
        if fresh.has_traced_captures() {
            known.inspect(|known| known.calls.start_over());
            return Ok(Cow::Owned(fresh));
        }
        if let Some(known) = known {
            return known.check(&fresh).map(|()| known);
        }
        if is_due(&fresh) {
            fresh.check(&Recording::new(settings, args, f)?)?;
        }
        self.recordings.keep(digest(), fresh.clone(), fresh.program.bytes());
        Ok(Cow::Owned(fresh))
    }
}

impl<S: Clone> Recording<S> {
    fn new(settings: &S, args: &[&Tensor], f: &OnList<'_>) -> Result<Self> {
        let (types, mut shell) = (args.iter().copied().map(Tensor::ty).collect_vec(), None);
        let recorded = record(types.clone(), |args| {
            let results = f(args);
            shell = results.shell;
            Ok(results.leaves)
        })?;
        Ok(Recording {
            settings: settings.clone(),
            types,
            program: Program::new(with_masks_as_intervals(recorded)?),
            shell,
            calls: Calls::default(),
        })
    }

    fn has_traced_captures(&self) -> bool {
        self.program.captures.iter().any(|capture| capture.as_trace().is_some())
    }

    fn check(&self, again: &Self) -> Result<()> {
        let same_outline = self.shell.as_ref().map(|shell| &shell.outline)
            == again.shell.as_ref().map(|shell| &shell.outline);
        let difference = purity::difference(self.types.len(), &self.program, &again.program);
        let Some(what) = difference.or((!same_outline).then_some("a result of another structure")) else {
            return Ok(());
        };
        self.calls.start_over();
        Err(purity::impure(what))
    }
}
