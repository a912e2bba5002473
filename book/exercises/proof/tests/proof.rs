//! Every exercise and stage fails as given, passes with its solution, refuses wrong answers, and is in the book.
#![allow(clippy::duplicate_mod, reason = "each stage is tried on its own copy of the project")]

use std::fs;
use std::path::Path;

use checks::Verdict;
use little_tensor::prelude::*;

type Program = (&'static str, fn() -> Verdict);

include!(concat!(env!("OUT_DIR"), "/programs.rs"));

/// These ask for a quality, not for one answer, so a test below tries wrong answers on each.
const OPEN_ENDED: [&str; 8] = [
    "11b_key_bug",
    "17c_iris",
    "18d_generalise",
    "19c_rents",
    "23c_next_token",
    "26c_new_head",
    "34a_reverse_law",
    "34b_softmax_law",
];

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
    assert!(given::ALL.len() >= 90);
    for (program, main) in given::ALL {
        let verdict = main();
        assert!(matches!(&verdict, Verdict::Todo(place) if place.contains(program)), "{program}: {verdict}");
    }
}

#[test]
fn every_stage_stops_at_a_todo_of_its_own() {
    assert_eq!(GIVEN_STAGES.len(), 10);
    for (program, main) in GIVEN_STAGES {
        let (verdict, file) = (main(), format!("{}.rs:", &program[4..]));
        assert!(matches!(&verdict, Verdict::Todo(place) if place.contains(&file)), "{program}: {verdict}");
    }
}

#[test]
fn every_solution_passes_where_no_constant_could() {
    let fault = |(program, main): &Program| match main() {
        Verdict::Passed { answers, .. } if answers > 2 || OPEN_ENDED.contains(program) => None,
        Verdict::Passed { .. } => Some(format!("{program}: nearly all cases have the same answer\n")),
        verdict => Some(format!("{program}: {verdict}\n")),
    };
    let faults: String = solved::ALL.iter().chain(SOLVED_STAGES).filter_map(fault).collect();
    assert!(faults.is_empty(), "{faults}");
}

#[test]
fn a_solution_is_its_exercise_with_each_todo_filled_in() {
    let names = |all: &[Program]| all.iter().map(|(program, _)| *program).collect::<Vec<_>>();
    assert_eq!(names(given::ALL), names(solved::ALL));
    let exercises =
        names(given::ALL).into_iter().map(|it| (format!("src/bin/{it}.rs"), format!("solutions/{it}.rs")));
    let stages = names(GIVEN_STAGES)
        .into_iter()
        .map(|it| (format!("project/src/{}.rs", &it[4..]), format!("solutions/project/{}.rs", &it[4..])));
    for (file, solution) in exercises.chain(stages) {
        let (exercise, solution) = (read(&file), read(&solution));
        let (before, others) = exercise.split_once("todo!()").expect(&file);
        let rest = others
            .split("todo!()")
            .fold(solution.strip_prefix(before), |rest, piece| Some(rest?.split_once(piece)?.1));
        assert_eq!(rest, Some(""), "{file}");
    }
}

#[test]
fn every_stage_is_in_the_book_with_staged_hints() {
    let pages =
        ["tensors", "learning", "speed"].map(|page| read(&format!("../src/project/{page}.md"))).concat();
    let hints = read("hints/project.md");
    for (program, _) in GIVEN_STAGES {
        let name = &program[4..];
        assert!(given::ALL.iter().all(|(other, _)| &other[4..] != name), "{name} is taken");
        assert!(pages.contains(&format!("(../exercises.md#{name})")), "{program}");
        assert!(pages.contains(&format!("`cargo exercise {name}`")), "{program}");
        let section =
            hints.split("### ").find(|section| section.contains(&format!("{{#{name}}}"))).expect(program);
        assert!(section.contains(&format!("{{{{#include ../project/src/{name}.rs}}}}")), "{program}");
        assert!(section.matches("<details>").count() >= 2, "{program}");
    }
}

#[test]
fn every_exercise_is_listed_in_its_chapter_with_staged_hints() {
    let chapters: Vec<_> = ["tensors", "learning", "models", "inside"]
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
    assert!(report(checks::velocity_bug(solved::e12c_velocity_bug::suspect)).contains("revs  2"));
    assert!(report(checks::scaling_bug(solved::e17b_scaling_bug::suspect)).contains("NaN"));
    assert!(report(checks::mask_bug(solved::e24b_mask_bug::suspect)).contains("(shape [2, 2])"));
    assert!(report(checks::sigma_bug(solved::e28b_sigma_bug::suspect)).contains("sigma"));
    assert!(report(checks::compile_bug(solved::e32b_compile_bug::suspect)).contains("`select`"));
    assert!(report(checks::gradient_bug(solved::e34c_gradient_bug::suspect)).contains("the gradient"));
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
    report(checks::reverse_law(|_, _| false));
    report(checks::softmax_law(|_, _| false));
    assert!(report(checks::reverse_law(|_, _| true)).contains("gives zeros"));
    assert!(report(checks::softmax_law(|_, _| true)).contains("forgets to divide"));
    assert!(report(checks::reverse_law(|f, pair| f(&f(&pair.0)) == pair.0)).contains("changes nothing"));
}

#[test]
fn a_law_cannot_rewrite_its_operation() {
    assert!(
        report(checks::reverse_law(|f, pair| f(&pair.0) == pair.0.slice(step(.., -1)))).contains("honest")
    );
    assert!(
        report(checks::softmax_law(|f, t| abs(&(f(&t.0) - t.0.softmax())).max(..) < 1e-9)).contains("honest")
    );
}

#[test]
fn epsilon_must_stand_outside_the_root() {
    fn adagrad(alpha: f64, size: fn(&Tensor) -> Tensor) -> Descent<'static> {
        let update =
            move |[p, r]: &[Tensor; 2], g: &Tensor| [p - alpha * g / size(&(r + sqr(g))), r + sqr(g)];
        gradient_descent(|p| [p.clone(), zeroes(p)], |[p, _]| p.clone(), update)
    }
    assert!(checks::adagrad(|alpha| adagrad(alpha, |r| sqrt(r) + 1e-8)).is_passed());
    report(checks::adagrad(|alpha| adagrad(alpha, |r| sqrt(&(r + 1e-8)))));
    report(checks::adagrad(|alpha| adagrad(alpha, |r| sqrt(&(r + 1e-16)))));
    report(checks::adagrad(|alpha| adagrad(alpha, sqrt)));
}

#[test]
fn what_was_learned_from_other_data_does_not_pass() {
    // It learns from the first data that it is given, and answers the same ever after.
    static THETA: std::sync::OnceLock<Vec<Tensor>> = std::sync::OnceLock::new();
    let fixed = report(checks::iris(|xs, ys, key| {
        let (obj, net) = (softmax_cross_entropy_loss(linear)(xs, ys), linear_block(4, 3));
        let train = || naked_gradient_descent(0.005).fit(obj, &init_theta(net.shapes(), key), 300);
        let theta = THETA.get_or_init(train).clone();
        (net, theta)
    }));
    assert!(fixed.contains("CHECK_SEED=1") && !fixed.contains("panic"), "{fixed}");
}

#[test]
fn training_exercises_refuse_a_baseline() {
    let overfitted = |xs: &Tensor, ys: &Tensor| {
        velocity_gradient_descent(0.003, 0.95).fit(
            l2_loss(plane)(xs, ys),
            &[Tensor::zeros([30]), 0.into()],
            500,
        )
    };
    for verdict in [
        checks::generalise(|_, _| vec![Tensor::zeros([30]), 0.into()]),
        checks::generalise(overfitted),
        checks::rents(|_, rents, others| rents.mean(..).broadcast_to([others.tlen()])),
        checks::rents(|_, _, others| others.slice((.., 0)) * f64::NAN),
        checks::growth(|_| 1.0),
        checks::next_token(|_| Tensor::zeros([6, 6])),
        checks::new_head(|_, _, _| vec![Tensor::eye(8).slice(..2), Tensor::zeros([2])]),
    ] {
        let report = report(verdict);
        assert!(!report.contains("panic"), "{report}");
    }
}
