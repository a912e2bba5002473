//! Learns to predict one column of a table from the others, and tests that on rows that it has not seen.
//!
//! `cargo run --release --example fit_csv FILE COLUMN [classes|numbers] [FLAG]...`

mod flags;
mod inputs;

use std::error::Error;
use std::path::Path;
use std::process::ExitCode;

use itertools::Itertools;
use little_tensor::io::{self, Table};
use little_tensor::plot::{self, Picture};
use little_tensor::prelude::*;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const FEWEST_ROWS: usize = 5;
/// More whole numbers than this are amounts, not codes.
const MOST_CODES: usize = 20;
const MOST_CLASSES: usize = 200;
const REVS: usize = 4000;
const VALIDATED_EVERY: usize = 50;
const MOST_VALIDATION_ROWS: usize = 5000;

/// Row numbers: to learn from, to choose a model by, and to report on.
struct Split {
    training: Vec<usize>,
    validation: Vec<usize>,
    test: Vec<usize>,
}

/// Deals rows out in the order of their ys, so that each part gets its share of every class or size.
fn split(ys: &[f64], key: &Key) -> Split {
    let shuffled = key.permutation(ys.len()).to_vec::<i64>().into_iter().map(|row| row as usize);
    let ordered = shuffled.filter(|&row| ys[row].is_finite()).sorted_by(|&a, &b| ys[a].total_cmp(&ys[b]));
    let validated_every = 5 * ordered.len().div_ceil(5 * MOST_VALIDATION_ROWS).max(1);
    let mut split = Split { training: Vec::new(), validation: Vec::new(), test: Vec::new() };
    for (place, row) in ordered.enumerate() {
        match place {
            _ if place % 5 == 2 => split.test.push(row),
            _ if place % validated_every == 3 => split.validation.push(row),
            _ => split.training.push(row),
        }
    }
    split
}

fn name(table: &Table, position: usize) -> String {
    table.names().map_or(format!("column {position}"), |names| format!("{:?}", names[position]))
}

/// Trains a linear model and a network, and gives the predictions for the test rows of whichever did best on the
/// validation rows, at the revision where it did.
fn predict(xs: &Tensor, ys: &Tensor, split: &Split, loss: fn(&Tensor, &Tensor) -> Tensor) -> Result<Tensor> {
    let (key, inputs, outputs) = (Key::new(2), xs.shape()[1], ys.shape()[1]);
    let linear = Block::new(linear, [Parameter::constant([outputs, inputs], 0.0), Parameter::new([outputs])]);
    let hidden = stack_blocks([dense_block(inputs, 64), dense_block(64, 64), linear_block(64, outputs)]);
    let candidates =
        [("a linear model", linear.clone(), 0.03), ("a network", skip_block(hidden, linear), 0.005)];
    let [training, validation] =
        [&split.training, &split.validation].map(|rows| (xs.trefs(rows), ys.trefs(rows)));

    let tried = candidates.iter().flat_map(|(name, net, alpha)| {
        let expectant = |xs: &Tensor, ys: &Tensor| {
            let (xs, ys, target) = (xs.clone(), ys.clone(), net.target());
            move |theta: &[Tensor]| loss(&target(&xs, theta), &ys).mean(..)
        };
        let validation_loss = compile(expectant(&validation.0, &validation.1));
        let obj = epoch_obj(expectant, &training.0, &training.1, split.training.len().min(64));
        let start = cast_theta(&init_theta(net.shapes(), &key.at(0)), DType::F32);
        let adam = adamw_gradient_descent(cosine_schedule(*alpha, REVS), 0.9, 0.999, 0.01).compiled();
        let revisions = adam.revisions_keyed(obj, &start, &key.at(1)).with_progress(REVS + 1);
        revisions
            .step_by(VALIDATED_EVERY)
            .map(move |at| (validation_loss(at.theta()).item(), (name, net, at)))
    });
    let (name, net, at) = least(tried).ok_or("no model has a finite loss on the validation rows")?;
    println!("chose {name}, as it was at revision {}", at.number());
    Ok(net.target()(&xs.trefs(&split.test), at.theta()))
}

/// What comes with the least finite loss. A NaN with its sign set would sort below every number.
fn least<T>(tried: impl Iterator<Item = (f64, T)>) -> Option<T> {
    tried.filter(|(loss, _)| loss.is_finite()).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, best)| best)
}

/// How the model and a trivial guess did on the test rows.
struct Report {
    measure: &'static str,
    score: f64,
    guess: String,
    baseline: f64,
    picture: Picture,
}

fn classify(xs: &Tensor, ys: &[f64], labels: Option<&[String]>, split: &Split) -> Result<Report> {
    let codes = distinct(ys);
    let names =
        codes.iter().map(|&code| labels.map_or(code.to_string(), |names| names[code as usize].clone()));
    let names = names.collect_vec();
    // A row with no y is in no part of the split, so any class will do for it.
    let classes = ys.iter().map(|y| codes.iter().position(|code| code == y).unwrap_or(0)).collect_vec();
    let ys = Tensor::one_hot_as(classes, codes.len(), DType::F32);
    let (scores, truths) = (predict(xs, &ys, split, Tensor::softmax_cross_entropy)?, ys.trefs(&split.test));
    let commonest = ys.trefs(&split.training).sum(0).argmax(0).item() as usize;
    Ok(Report {
        measure: "accuracy",
        score: accuracy(Tensor::clone, &scores, &truths),
        guess: format!("{:?}", names[commonest]),
        baseline: truths.mean(0).tref(commonest).item(),
        picture: plot::confusion_matrix(&scores, &truths, names)?,
    })
}

fn regress(xs: &Tensor, ys: &[f64], split: &Split) -> Result<Report> {
    let summary = Table::new(&ys.to_vec().into())?.rows(&split.training)?.summary();
    let &io::ColumnSummary { mean, deviation, .. } = summary.column(0)?;
    if deviation == 0.0 {
        return Err("the column is constant in the training rows".into());
    }
    let standard = (Tensor::from(ys.to_vec()).unsqueeze(1) - mean) / deviation;
    let guesses = predict(xs, &standard.cast(DType::F32), split, |guesses, ys| (guesses - ys).sqr())?;
    let (guesses, truths) = (guesses.cast(DType::F64), standard.trefs(&split.test));
    let error = |misses: &Tensor| misses.sqr().mean(..).sqrt().item() * deviation;
    let restored = |t: &Tensor| t * deviation + mean;
    let picture = plot::fitted_line(&restored(&truths), &restored(&guesses), Tensor::clone)?;
    Ok(Report {
        measure: "RMS error",
        score: error(&(&guesses - &truths)),
        guess: "the mean".into(),
        baseline: error(&truths),
        picture: picture.with_axes("true", "predicted"),
    })
}

fn distinct(ys: &[f64]) -> Vec<f64> {
    ys.iter().copied().filter(|y| y.is_finite()).sorted_by(f64::total_cmp).dedup().collect()
}

fn fit(table: &Table, target: usize, wants_classes: Option<bool>) -> Result<Report> {
    let column = table.only([target])?;
    let column = if wants_classes == Some(true) { column } else { column.with_days()? };
    let (ys, labels, name) = (column.column(0)?.to_vec::<f64>(), column.labels(0)?, name(table, target));
    let (rows, values) = (ys.iter().filter(|y| y.is_finite()).count(), distinct(&ys));
    let are_codes = values.len() <= MOST_CODES.min(rows / 3) && values.iter().all(|y| y.fract() == 0.0);
    let has_classes = wants_classes.unwrap_or(labels.is_some() || are_codes);
    match values.len() {
        _ if rows < FEWEST_ROWS => {
            Err(format!("needs {FEWEST_ROWS} rows with a value of {name}, but has {rows}"))
        }
        1 => Err(format!("{name} is the same in every row, so there is nothing to learn")),
        _ if labels.is_some() && !has_classes => Err(format!("{name} holds text, not numbers")),
        count if has_classes && count > MOST_CLASSES.min(rows - 1) => Err(format!(
            "{name} has {count} classes in {rows} rows; they must repeat, and be at most {MOST_CLASSES}"
        )),
        _ => Ok(()),
    }?;
    if rows < ys.len() {
        println!("leaving out {} rows in which {name} is missing or infinite", ys.len() - rows);
    }

    let split = split(&ys, &Key::new(1));
    let mut inputs = Vec::new();
    for position in (0..table.data().shape()[1]).filter(|&position| position != target) {
        let (matrix, note) = inputs::inputs(&table.only([position])?, &split.training)?;
        println!("{}: {note}", self::name(table, position));
        inputs.extend(matrix.map(|matrix| matrix.cast(DType::F32)));
    }
    if inputs.is_empty() {
        return Err(format!("there is no column to predict {name} from").into());
    }
    let xs = Tensor::concat(&inputs, 1);
    let task = if has_classes { format!("one of {} classes", values.len()) } else { "a number".into() };
    println!("predicting {name}, {task}, from {} inputs", xs.shape()[1]);
    let [training, validation, test] = [&split.training, &split.validation, &split.test].map(Vec::len);
    let caution = if test < 20 { " (so few that the result is rough)" } else { "" };
    println!("rows: {training} to train on, {validation} to choose a model, {test} held out{caution}");
    if has_classes { classify(&xs, &ys, labels, &split) } else { regress(&xs, &ys, &split) }
}

fn run() -> Result<()> {
    let args = std::env::args_os().skip(1).map(|arg| arg.to_string_lossy().into_owned());
    let (args, options) = flags::parse(args)?;
    let (file, column, wants_classes) = match &args[..] {
        [file, column] => (file, column, None),
        [file, column, kind] if kind == "classes" || kind == "numbers" => {
            (file, column, Some(kind == "classes"))
        }
        _ => return Err(format!("needs a file and a column, and perhaps its kind\n{}", flags::USAGE).into()),
    };
    let table = options.load(file).map_err(|error| {
        format!(
            "{error}\n  Each option is a flag here, such as --skip-lines. Run fit_csv alone to see them all."
        )
    })?;
    println!("{}\n", table.summary());
    let target = match (table.column(column), column.parse::<usize>()) {
        (Ok(_), _) => table.names().into_iter().flatten().take_while(|name| *name != column).count(),
        (Err(_), Ok(position)) => position,
        (Err(error), Err(_)) => return Err(error.into()),
    };
    let Report { measure, score, guess, baseline, picture } = fit(&table, target, wants_classes)?;

    let out = Path::new("target/fit_csv");
    std::fs::create_dir_all(out).map_err(|error| format!("cannot create {}: {error}", out.display()))?;
    picture
        .titled(format!("{} in the held-out rows", name(&table, target)))
        .save(out.join("held-out.svg"))?;
    println!("saved a picture in {}", out.display());
    let shown =
        |x: f64| if x == 0.0 || (0.01..1e7).contains(&x) { format!("{x:.4}") } else { format!("{x:.3e}") };
    println!("baseline {measure}: {} (always guessing {guess})", shown(baseline));
    println!("test {measure}: {}", shown(score));
    Ok(())
}

fn main() -> ExitCode {
    run().inspect_err(|error| eprintln!("fit_csv: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

#[test]
fn a_loss_of_nan_is_never_the_least() {
    assert_eq!(least([(2.0, 'a'), (-f64::NAN, 'b'), (1.0, 'c'), (f64::NAN, 'd')].into_iter()), Some('c'));
    assert_eq!(least([(f64::NAN, 'a'), (f64::INFINITY, 'b')].into_iter()), None);
}

#[test]
fn whole_numbers_that_repeat_are_classes() -> Result<()> {
    let iris = io::load_table(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/data/iris.csv"))?;
    let coded = Table::new(&iris.data().updated((.., 4), 10 * iris.column(4)? - 7))?;
    let report = fit(&coded, 4, None)?;
    assert_eq!(report.measure, "accuracy");
    assert!(report.score >= 0.9 && report.baseline < 0.34);
    Ok(())
}

#[test]
fn labels_constants_gaps_and_wild_scales_do_no_harm() -> Result<()> {
    let key = Key::new(5);
    let (a, b, kind) = (key.at(0).normal([300]), key.at(1).normal([300]), key.at(2).integers(0..3, [300]));
    let y = 1e12 + &a - &b + 2 * kind.equal(1);
    let gappy = key.at(3).normal([300]).updated(..40, f64::NAN);
    let columns = [a * 1e200, b * 1e-200, kind, Tensor::full([300], 0.1), gappy, y.updated(7, f64::NAN)];
    let report = fit(&Table::new(&Tensor::stack(&columns, 1))?.with_labels(2, ["p", "q", "r"])?, 5, None)?;
    assert!(report.score < 0.05 * report.baseline);
    Ok(())
}

#[test]
fn gaps_text_and_dates_need_no_flags() -> Result<()> {
    let row = |n: usize| {
        let (day, kind) = (n * 11 % 28 + 1, ["cat", "dog", ""][n % 3]);
        let weight = if n.is_multiple_of(7) { "NA".to_owned() } else { (n % 5).to_string() };
        format!("pet {n},{day}/2/2024,{kind},{weight},{}\n", day + 9 * kind.len())
    };
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("pets.csv");
    std::fs::write(&path, "name,born,kind,weight,fee\n".to_owned() + &(0..300).map(row).join(""))?;
    let report = fit(&io::load_table(&path)?, 4, None)?;
    assert!(report.score < 0.05 * report.baseline);
    Ok(())
}
