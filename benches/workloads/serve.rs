//! A worker: it answers the requests that harness/workers.py describes.

use std::hint::black_box;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::time::Instant;

use crate::spec::Spec;

/// A result's shape and a sample of its numbers, as text.
pub struct Digest(String);

impl Digest {
    pub fn new<T: Copy + Into<f64>>(shape: &[usize], numbers: &[T]) -> Digest {
        const SAMPLES: usize = 256;
        let size = numbers.len();
        let positions =
            (0..size.min(SAMPLES)).map(|k| if size <= SAMPLES { k } else { k * 2654435761 % size });
        let lengths: Vec<String> = shape.iter().map(usize::to_string).collect();
        let mut words = vec![if shape.is_empty() { "scalar".into() } else { lengths.join("x") }];
        words.extend(positions.map(|position| format!("{:e}", numbers[position].into())));
        Digest(words.join(" "))
    }
}

/// One spelling of a workload: the call to time, and the results that it must agree on.
pub struct Variant {
    pub label: String,
    call: Box<dyn FnMut()>,
    check: Box<dyn Fn() -> Vec<Digest>>,
}

impl Variant {
    pub fn new<R>(
        label: &str,
        mut call: impl FnMut() -> R + 'static,
        check: impl Fn() -> Vec<Digest> + 'static,
    ) -> Variant {
        Variant {
            label: label.into(),
            call: Box::new(move || drop(black_box(call()))),
            check: Box::new(check),
        }
    }

    /// A variant whose check is of what the timed call gives.
    pub fn plain<R>(
        label: &str,
        call: impl Fn() -> R + 'static,
        digests: impl Fn(R) -> Vec<Digest> + 'static,
    ) -> Variant {
        let call = Rc::new(call);
        let checked = call.clone();
        Variant::new(label, move || call(), move || digests(checked()))
    }

    pub fn seconds_for(&mut self, calls: usize) -> f64 {
        let start = Instant::now();
        (0..calls).for_each(|_| (self.call)());
        start.elapsed().as_secs_f64()
    }
}

pub fn serve(version: &str, variants_of: impl Fn(&Spec) -> Vec<Variant>) {
    let mut variants: Vec<Variant> = Vec::new();
    let mut answer = |line: &str| {
        let (request, argument) = line.split_once(' ').unwrap_or((line, ""));
        let (label, calls) = argument.split_once(' ').unwrap_or((argument, ""));
        let chosen = variants.iter_mut().find(|variant| variant.label == label);
        match (request, chosen) {
            ("version", _) => version.to_string(),
            ("load", _) => {
                variants.clear();
                variants = variants_of(&Spec::parse(argument));
                variants.iter().map(|variant| variant.label.as_str()).collect::<Vec<_>>().join(" ")
            }
            ("check", Some(variant)) => {
                (variant.check)().into_iter().map(|digest| digest.0).collect::<Vec<_>>().join(" | ")
            }
            ("time", Some(variant)) => variant.seconds_for(calls.parse().expect("a count")).to_string(),
            _ => panic!("no such request or variant: `{line}`"),
        }
    };
    for line in std::io::stdin().lines() {
        let line = line.expect("requests are text");
        match catch_unwind(AssertUnwindSafe(|| answer(&line))) {
            Ok(reply) => println!("ok {reply}"),
            Err(_) => println!("error it panicked, with the message above"),
        }
    }
}
