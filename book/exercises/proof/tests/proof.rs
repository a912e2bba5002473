//! Every exercise fails as given, passes with its solution, refuses wrong answers, and is in the book.

use std::fs;
use std::path::Path;

use checks::Verdict;
use little_tensor::prelude::*;

type Program = (&'static str, fn() -> Verdict);

include!(concat!(env!("OUT_DIR"), "/programs.rs"));

/// These ask for a quality, not for one answer, so a test below tries wrong answers on each.
const OPEN_ENDED: [&str; 4] = ["11b_key_bug", "14c_iris", "20a_reverse_law", "20b_softmax_law"];

fn read(path: &str) -> String {
    let text = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path));
    text.unwrap_or_else(|error| panic!("{path}: {error}"))
}

#[track_caller]
fn report(verdict: Verdict) -> String {
    let Verdict::Failed(report) = verdict else { panic!("a wrong answer got this verdict: {verdict}") };
    report
}

#[test]
fn every_exercise_stops_at_its_todo() {
    assert!(given::ALL.len() >= 48);
    for (program, main) in given::ALL {
        let verdict = main();
        assert!(matches!(&verdict, Verdict::Todo(place) if place.contains(program)), "{program}: {verdict}");
    }
}

#[test]
fn every_solution_passes_where_no_constant_could() {
    let fault = |(program, main): &Program| match main() {
        Verdict::Passed { answers, .. } if answers > 2 || OPEN_ENDED.contains(program) => None,
        Verdict::Passed { .. } => Some(format!("{program}: nearly all cases have the same answer\n")),
        verdict => Some(format!("{program}: {verdict}\n")),
    };
    let faults: String = solved::ALL.iter().filter_map(fault).collect();
    assert!(faults.is_empty(), "{faults}");
}

#[test]
fn a_solution_is_its_exercise_with_the_todo_filled_in() {
    let names = |all: &[Program]| all.iter().map(|(program, _)| *program).collect::<Vec<_>>();
    assert_eq!(names(given::ALL), names(solved::ALL));
    for program in names(given::ALL) {
        let (exercise, solution) =
            (read(&format!("src/bin/{program}.rs")), read(&format!("solutions/{program}.rs")));
        let (before, after) = exercise.split_once("todo!()").expect(program);
        assert!(solution.starts_with(before) && solution.ends_with(after), "{program}");
    }
}

#[test]
fn every_exercise_is_listed_in_its_chapter_with_staged_hints() {
    let chapters: Vec<_> = ["tensors", "learning", "inside"]
        .iter()
        .flat_map(|part| {
            fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../src").join(part)).expect(part)
        })
        .map(|entry| entry.unwrap().path())
        .collect();
    for (program, _) in given::ALL {
        let (number, name) = (&program[..2], &program[4..]);
        let anchor = format!("#{}", name.replace('_', "-"));
        assert_eq!(given::ALL.iter().filter(|(other, _)| &other[4..] == name).count(), 1, "{name} is taken");

        let chapter =
            chapters.iter().find(|path| path.file_name().unwrap().to_string_lossy().starts_with(number));
        let chapter = fs::read_to_string(chapter.expect(program)).unwrap();
        assert!(
            chapter.contains(&format!("{{{{#include ../../exercises/lists/{number}.md}}}}")),
            "{program}"
        );
        let link = format!("(../exercises.md{anchor}): `cargo exercise {name}`");
        assert!(read(&format!("lists/{number}.md")).contains(&link), "{program}");

        assert!(
            read("../src/exercises.md").contains(&format!("{{{{#include ../exercises/hints/{number}.md}}}}"))
        );
        let hints = read(&format!("hints/{number}.md"));
        let section =
            hints.split("### ").find(|section| section.contains(&format!("{{{anchor}}}"))).expect(program);
        assert!(section.contains(&format!("{{{{#include ../src/bin/{program}.rs}}}}")), "{program}");
        assert!(section.matches("<details>").count() >= 2, "{program}");
    }
}

#[test]
fn the_book_shows_a_real_report() {
    let report = checks::outer(|a, b| ext2(mul, 1, 0)(a, b)).to_string();
    assert!(read("../src/exercises.md").contains(&report), "{report}");
}

#[test]
fn every_suspect_is_guilty() {
    assert!(report(checks::bias_bug(solved::e04c_bias_bug::suspect)).contains("(shape [2, 2])"));
    assert!(report(checks::loss_bug(solved::e08c_loss_bug::suspect)).contains("(shape [2, 1])"));
    assert!(report(checks::key_bug(solved::e11b_key_bug::suspect)).contains("no two steps alike"));
    assert!(report(checks::compile_bug(solved::e19b_compile_bug::suspect)).contains("`select`"));
    assert!(report(checks::gradient_bug(solved::e20c_gradient_bug::suspect)).contains("the gradient"));
}

#[test]
fn the_right_numbers_in_the_wrong_shape_fail() {
    assert!(report(checks::brightness(|t| t.mean(keep([0, 2, 3])))).ends_with("(shape [1, 1, 1, 1])"));
    report(checks::quarter_turn(|t| t.reshape(t.t().shape())));
    report(checks::scale_rows(mul));
}

#[test]
fn a_panic_is_reported_with_its_place_and_the_smallest_input() {
    let report = report(checks::rank(|t| t.tref(0).rank() + 1));
    assert!(report.starts_with("         t  1\n\n  expected  0\n       got  a panic at "), "{report}");
    assert!(report.contains("proof.rs:") && report.contains("help:"), "{report}");
}

#[test]
fn near_misses_fail() {
    report(checks::softmax(|t| exp(t) / exp(t).sum(keep(-1))));
    report(checks::softmax(|t| exp(&(t - t.max(..))) / exp(&(t - t.max(..))).sum(keep(-1))));
    report(checks::above_average(|t| t.greater_equal(t.mean(keep(-1))).sum(-1)));
    report(checks::slope(|f, x, h| (f(x + h) - f(x)) / h));
    report(checks::softsign(|t| prim1(|x| x / (1.0 + x.abs()), |x, _| (1.0 + x.abs()).powi(-2))(t)));
    report(checks::detector(|pattern| vec![pattern.reshape([1, -1, 1]), tensor![1 - sum(pattern)]]));
    report(checks::fit_plane(|xs, _| vec![Tensor::zeros([xs.shape()[1]]), 0.into()]));
    report(checks::listener(|n, m| {
        stack_blocks([recu_block(1, n, 3), block(signal_avg, &[]), linear_block(n, m)])
    }));
}

#[test]
fn open_ended_exercises_refuse_empty_answers() {
    report(checks::key_bug(|steps, _| Key::new(1).normal([steps]).cumsum(0)));
    report(checks::key_bug(|steps, key| key.normal([steps])));
    report(checks::iris(|_, _, key| (linear_block(4, 3), init_theta(linear_block(4, 3).shapes(), key))));
    report(checks::reverse_law(|_, _| false));
    report(checks::softmax_law(|_, _| false));
    assert!(report(checks::reverse_law(|_, _| true)).contains("gives zeros"));
    assert!(report(checks::softmax_law(|_, _| true)).contains("forgets to divide"));
    assert!(report(checks::reverse_law(|f, pair| f(&f(&pair.0)) == pair.0)).contains("changes nothing"));
}
