//! Pictures, read back as XML, and the progress bar.

use std::cell::Cell;
use std::process::Command;

use itertools::Itertools;
use little_tensor::limits::{MAX_PLOTTED, MAX_PLOTTED_LABELS};
use little_tensor::plot::{self, Picture};
use little_tensor::prelude::*;
use little_tensor::{Error, Revisions};

type Outcome = Result<(), Error>;

const NAN: f64 = f64::NAN;
const INF: f64 = f64::INFINITY;
const FIRST_COLOUR: &str = "#0072B2";

/// What `read` makes of each element with this tag. The picture must be well formed, and placed by finite numbers.
fn elements<T>(picture: &Picture, tag: &str, read: impl Fn(roxmltree::Node) -> Option<T>) -> Vec<T> {
    let svg = picture.to_string();
    let document = roxmltree::Document::parse(&svg).expect("a picture is XML");
    for attribute in document.descendants().flat_map(|node| node.attributes()) {
        assert!(
            !["NaN", "inf", "2147483"].iter().any(|bad| attribute.value().contains(bad)),
            "{attribute:?}"
        );
    }
    document.descendants().filter(|node| node.has_tag_name(tag)).filter_map(read).collect()
}

fn texts(picture: &Picture) -> Vec<String> {
    elements(picture, "text", |node| Some(node.text()?.trim().to_owned()))
}

#[track_caller]
fn assert_says(picture: &Picture, text: &str) {
    assert!(texts(picture).iter().any(|said| said == text), "no {text:?} in {:?}", texts(picture));
}

fn number(node: roxmltree::Node, name: &str) -> Option<i32> {
    node.attribute(name)?.parse().ok()
}

/// Where the last such text stands.
fn place(picture: &Picture, text: &str) -> (i32, i32) {
    let found = |node: roxmltree::Node| {
        number(node, "x").zip(number(node, "y")).filter(|_| node.text().map(str::trim) == Some(text))
    };
    elements(picture, "text", found).pop().expect("the text is there")
}

/// The lines of the first series, crosses included.
fn lines(picture: &Picture) -> Vec<Vec<(i32, i32)>> {
    elements(picture, "polyline", |node| {
        let numbers = node.attribute("points")?.trim().split([' ', ',']).map(|n| n.parse().unwrap());
        (node.attribute("stroke") == Some(FIRST_COLOUR)).then(|| numbers.tuples().collect())
    })
}

/// The runs of cells that have this colour.
fn cells(picture: &Picture, colour: &str) -> String {
    elements(picture, "path", |node| {
        Some(node.attribute("d").filter(|_| node.attribute("stroke") == Some(colour))?.to_owned())
    })
    .concat()
}

#[track_caller]
fn assert_refused(picture: Result<Picture, Error>, cause: &str) {
    let message = picture.map(drop).unwrap_err().to_string();
    assert!(message.contains(cause) && message.contains("help:"), "{message}");
}

#[test]
fn a_point_lies_where_the_scales_say() -> Outcome {
    let picture = plot::scatter(&tensor![0, 40, 100], &tensor![-7, -3, -1])?;
    let dots = elements(&picture, "circle", |node| number(node, "cx").zip(number(node, "cy")));
    assert_eq!(dots[1], (place(&picture, "40").0, place(&picture, "-3").1));
    assert!(dots[0].0 < dots[1].0 && dots[0].1 > dots[1].1);
    Ok(())
}

#[test]
fn losses_get_a_log_scale_only_where_it_helps() -> Outcome {
    let falling = plot::loss_curve([100.0, 1.0, 0.01, 0.0])?;
    assert_says(&falling, "loss (log scale)");
    assert_says(&falling, "A loss of 0 is drawn on the bottom edge.");
    assert_eq!(lines(&falling)[0][2].1, place(&falling, "0.01").1);
    assert_says(&plot::loss_curve(tensor![3, 2, 1])?, "loss");
    assert_says(&plot::loss_curve([1e6, 1.0, -1.0])?, "loss");
    Ok(())
}

#[test]
fn a_long_curve_is_thinned_and_keeps_its_spike() -> Outcome {
    let picture = plot::loss_curve((0..300_000).map(|k| if k == 123_457 { 9 } else { 1 + k % 2 }))?;
    assert!(picture.to_string().len() < 60_000);
    let highest = lines(&picture).concat().into_iter().map(|(_, y)| y).min().unwrap();
    assert!(highest < place(&picture, "8").1);
    Ok(())
}

#[test]
fn what_is_not_finite_breaks_the_line_and_is_counted() -> Outcome {
    let picture = plot::loss_curve([5.0, 4.0, 3.5, NAN, INF, 3.0, 2.0, 1.5, 1.0])?;
    assert_says(&picture, "× 1 NaN and 1 infinite, first at revision 4");
    assert_eq!(lines(&picture).iter().map(Vec::len).collect_vec(), [3, 4, 2, 2, 2, 2]);

    let long = plot::loss_curve((0..100_000).map(|k| if k == 70_000 { NAN } else { 1.0 }))?;
    assert_says(&long, "× 1 NaN, first at revision 70001");

    let fit = plot::fitted_line(&tensor![-1, 1, NAN, 0.5], &tensor![0, 1, 2, -INF], Tensor::sqrt)?;
    assert_eq!(elements(&fit, "circle", |_| Some(())).len(), 2);
    assert_says(&fit, "Not drawn: 1 NaN among the xs");
    assert_says(&fit, "× 1 infinite among the ys");
    assert_says(&fit, "× 140 NaN among the model's 281 predictions");
    Ok(())
}

#[test]
fn any_two_numbers_can_be_drawn_with_distinct_marks_on_the_scale() -> Outcome {
    let awkward = [
        0.0,
        -0.0,
        1.0,
        1.0 + f64::EPSILON,
        1.0 + 1e-12,
        -3.0,
        1e18,
        5e-324,
        1e-299,
        f64::MAX,
        f64::MIN,
        NAN,
        INF,
    ];
    for (a, b) in awkward.into_iter().cartesian_product(awkward) {
        let (pair, square) = (tensor![a, b], tensor![[a, b], [b, a]]);
        for chart in [plot::loss_curve(&pair)?, plot::fitted_line(&pair, &pair, Tensor::clone)?] {
            let on_left = |node: roxmltree::Node| {
                Some(node.text().filter(|_| node.attribute("text-anchor") == Some("end"))?.to_owned())
            };
            let marks = elements(&chart, "text", on_left);
            assert!((2..=9).contains(&marks.len()) && marks.iter().all_unique(), "{a}, {b}: {marks:?}");
        }
        for cells in [
            plot::matrix(&square)?,
            plot::matrix(&square.unsqueeze(0).broadcast_to([20, 2, 2]).reshape([40, 2]))?,
            plot::images(&square)?,
        ] {
            assert!(!elements(&cells, "path", |_| Some(())).is_empty(), "{a}, {b}");
        }
    }
    Ok(())
}

#[test]
fn empty_data_gives_a_picture_that_says_so() -> Outcome {
    let none = Tensor::zeros([0]);
    assert_says(&plot::loss_curve(&none)?, "There are no losses.");
    assert_says(&plot::fitted_line(&none, &none, sqr)?, "There are no points.");
    assert_says(&plot::matrix(&Tensor::zeros([3, 0]))?, "A tensor of shape [3, 0] holds no numbers.");
    assert_says(&plot::images(&Tensor::zeros([0, 4, 4]))?, "A tensor of shape [0, 4, 4] holds no pixels.");
    assert_says(&plot::confusion_matrix(&none, &none, 0..2)?, "There are no cases.");
    assert_says(&plot::confusion_matrix(&none, &none, 0..0)?, "There are no classes.");
    Ok(())
}

#[test]
fn every_label_stays_text() -> Outcome {
    let (given, shown) = ("<b>&'\"\0\u{ffff}", "<b>&'\"\\u{0}\\u{ffff}");
    let (one, image) = (tensor![0], tensor![[0]]);
    for picture in [
        plot::matrix(&one)?.titled(given),
        plot::scatter(&one, &one)?.with_axes(given, ""),
        plot::scatter(&one, &one)?.with_axes("", given),
        plot::loss_curves([(given, [NAN])])?,
        plot::captioned_images(&image, [given])?,
        plot::confusion_matrix(&one, &one, [given])?,
    ] {
        assert_says(&picture, shown);
    }
    let long = texts(&plot::matrix(&one)?.titled("語".repeat(100_000))).pop().unwrap();
    assert!(long.ends_with("語…") && long.chars().count() < 100);
    Ok(())
}

#[test]
fn cells_lie_in_rows_and_columns_whatever_the_layout() -> Outcome {
    let t = tensor![[0, NAN], [1, 1], [INF, 0]].t();
    for picture in [plot::matrix(&t)?, plot::images(&t)?] {
        assert_eq!([cells(&picture, "#FF00FF"), cells(&picture, "#00DC00")], ["M0 1h1", "M2 0h1"]);
        assert_says(&picture, "1 NaN (magenta) and 1 infinite (green)");
    }
    let red_then_blue = plot::images(&tensor![[[[9, 0]], [[0, 0]], [[0, 9]]]])?;
    assert_eq!([cells(&red_then_blue, "#FF0000"), cells(&red_then_blue, "#0000FF")], ["M0 0h1", "M1 0h1"]);
    Ok(())
}

#[test]
fn a_large_matrix_keeps_its_outliers() -> Outcome {
    let picture = plot::matrix(&Tensor::ones([1025, 600]).updated((1024, 599), NAN).updated((4, 7), -50))?;
    assert_eq!(cells(&picture, "#FF00FF"), "M299 341h1");
    // The second is the low end of the key.
    assert_eq!(cells(&picture, "#8C1020"), ["M3 1h1", "M0 64h1"].concat());
    Ok(())
}

#[test]
fn a_confusion_matrix_has_a_row_for_each_truth_and_takes_no_nan_for_a_class() -> Outcome {
    let scores = tensor![[0, 1], [0, INF], [0, 1], [NAN, 0], [NAN, 0], [1, 0]];
    let picture = plot::confusion_matrix(&scores, &Tensor::one_hot([0, 0, 0, 1, 1, 0], 2), ["a", "b"])?;
    let [right, wrong, lost] = ["1", "3", "2"].map(|count| place(&picture, count));
    assert_eq!([right.0, wrong.0, lost.0], ["a", "b", "NaN"].map(|name| place(&picture, name).0));
    assert!(right.1 == wrong.1 && wrong.1 < lost.1);
    assert_says(&picture, "1 of 6 right (16.7%)");
    Ok(())
}

#[test]
fn a_confusion_matrix_reads_a_column_as_class_numbers() -> Outcome {
    let ys = tensor![[0], [1], [0]];
    assert_says(&plot::confusion_matrix(&tensor![[1], [1], [1]], &ys, 0..2)?, "1 of 3 right (33.3%)");
    assert_refused(plot::confusion_matrix(&tensor![[0.9], [0.1], [0.8]], &ys, ["yes"]), "hold 0.9");
    let (scores, unmarked) = (tensor![[1, 0], [1, 0]], tensor![[1, 0], [0, 0]]);
    assert_refused(plot::confusion_matrix(&scores, &unmarked, 0..2), "y 1 has no single largest");
    Ok(())
}

#[test]
fn bad_shapes_are_refused_with_their_cause() {
    let (two, three, cube) = (tensor![0, 1], tensor![0, 1, 2], Tensor::zeros([2, 2, 2]));
    assert_refused(plot::loss_curve(&cube), "loss_curve: loss 0 has shape [2, 2]");
    assert_refused(plot::scatter(&two, &three), "xs of shape [2] with ys, of shape [3]");
    assert_refused(plot::fitted_line(&two, &two, sum), "the model's predictions, of shape []");
    assert_refused(plot::matrix(&cube), "matrix: needs a matrix or a vector, but got shape [2, 2, 2]");
    assert_refused(plot::images(&Tensor::zeros([1, 8, 8, 3])), "shape [1, 8, 8, 3]");
    assert_refused(plot::captioned_images(&cube, ["one"]), "1 captions for 2 images");
    assert_refused(plot::confusion_matrix(&two, &three, 0..3), "shape [2], but the ys have shape [3]");
    assert_refused(plot::confusion_matrix(&three, &three, 0..2), "hold 2, which is the number of none");
    assert_refused(plot::confusion_matrix(&two, &tensor![0, NAN], 0..2), "y 1 is NaN");
    assert_refused(plot::confusion_matrix(&Tensor::eye(2), &two, 0..3), "[2, 2], and there are 3 names");
}

#[test]
fn what_is_past_a_limit_is_refused_before_it_is_read() {
    let ones = |shape: &[usize]| Tensor::from(1).broadcast_to(shape);
    assert_refused(plot::loss_curve(parabola(0.1).map(|revision| revision.loss())), "at most");
    assert_refused(plot::matrix(&ones(&[2, MAX_PLOTTED])), "at most");
    assert_refused(plot::images(&ones(&[MAX_PLOTTED_LABELS + 1, 1, 1])), "at most 1024 images");
    assert_refused(plot::images(&ones(&[4096, 4096])), "pixels");
    assert_refused(plot::confusion_matrix(&ones(&[1]), &ones(&[1]), 0..), "at most 1024 classes");
}

#[test]
fn a_picture_is_saved_as_svg_or_the_error_names_the_file() -> Outcome {
    let (picture, folder) = (plot::loss_curve([2, 1])?, std::path::Path::new(env!("CARGO_TARGET_TMPDIR")));
    picture.save(folder.join("loss.svg"))?;
    assert_eq!(std::fs::read_to_string(folder.join("loss.svg")).unwrap(), picture.to_string());
    for name in ["loss.png", "no-such-folder/loss.svg"] {
        assert!(picture.save(folder.join(name)).unwrap_err().to_string().contains(name));
    }
    Ok(())
}

fn parabola(alpha: f64) -> Revisions<'static> {
    naked_gradient_descent(alpha).revisions(|theta| sqr(&theta[0]), &[8.into()])
}

#[test]
fn progress_makes_the_same_revisions_and_no_more() {
    let calls = Cell::new(0);
    let obj = |theta: &[Tensor], key: &Key| {
        calls.set(calls.get() + 1);
        sqr(&(&theta[0] - key.normal([])))
    };
    let revisions = || adam_gradient_descent(0.01, 0.9, 0.99).revisions_keyed(obj, &[8.into()], &Key::new(3));
    let watched = revisions().with_progress(600).run();
    assert_eq!(calls.get(), 600);
    assert_eq!(watched.theta(), revisions().run(600).theta());
    assert_eq!(watched.theta(), revisions().with_progress(600).last().unwrap().theta());

    let numbers = parabola(0.1).with_progress(7).step_by(3).map(|revision| revision.number());
    assert_eq!(numbers.collect_vec(), [1, 4, 7]);
    assert_eq!(parabola(0.1).with_progress(0).count(), 0);
    assert_eq!(parabola(0.1).with_progress(0).run().theta()[0], 8);
}

#[test]
fn progress_reports_a_divergence_as_fit_does() {
    let no_slope = || naked_gradient_descent(0.1).revisions(|theta| sqrt(&theta[0]), &[0.into()]);
    let bad_start = || naked_gradient_descent(0.1).revisions(|theta| sqr(&theta[0]), &[tensor![NAN]]);
    let runs: [(&dyn Fn() -> Revisions<'static>, usize); 4] =
        [(&|| parabola(1.3), 5000), (&no_slope, 1), (&no_slope, 9), (&bad_start, 0)];
    for (revisions, revs) in runs {
        let watched = revisions().with_progress(revs).try_run().unwrap_err();
        assert_eq!(watched.to_string(), revisions().try_run(revs).unwrap_err().to_string());
    }
}

#[test]
#[should_panic(expected = "try a smaller alpha")]
fn iterating_over_a_run_that_diverges_panics() {
    parabola(1.3).with_progress(5000).for_each(|revision| assert!(revision.loss().is_finite()));
}

#[test]
fn progress_is_quiet_off_a_terminal() {
    let test = ["--exact", "progress_makes_the_same_revisions_and_no_more", "--nocapture"];
    let output = Command::new(std::env::current_exe().unwrap()).args(test).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("1 passed"));
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
}
