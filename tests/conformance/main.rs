//! Values, gradients and refusals, against those of PyTorch and NumPy. README.md describes the cases.

mod case;
mod layers;
mod operations;
mod runner;
mod science;

use std::path::Path;

use case::Case;
use little_tensor::check::Representation;
use runner::{caught, check, given_folder, lines_in, modes_of, own_folder};

/// The first way in which the case on this line fails.
fn failure(line: &str) -> Option<String> {
    let case = match caught(|| Case::parse(line)) {
        Ok(case) => case,
        Err(message) => return Some(format!("cannot read {line:.60}: {message}")),
    };
    let mut runs = modes_of(&case).iter().flat_map(|&mode| Representation::ALL.map(|way| (mode, way)));
    runs.find_map(|(mode, way)| {
        check(&case, |t| way.of(t), mode)
            .err()
            .map(|fault| format!("{} ({way:?}, {mode:?}): {fault}", case.id))
    })
}

/// How many cases the folder has, if it has some and all pass.
fn run_folder(folder: &Path) -> Result<usize, String> {
    let lines = lines_in(folder)?;
    let failures: Vec<String> = lines.iter().filter_map(|line| failure(line)).collect();
    match (lines.len(), failures.len()) {
        (count, 0) => Ok(count),
        (count, failed) => Err(format!("{}\n{failed} of {count} cases failed", failures.join("\n"))),
    }
}

#[test]
fn every_case_passes_in_every_representation_eager_and_compiled() {
    let given = given_folder();
    let folder = given.clone().unwrap_or_else(|| own_folder().join("cases"));
    let count = run_folder(&folder).unwrap_or_else(|report| panic!("{report}"));
    println!("{count} cases passed");
    assert!(given.is_some() || count == 1946, "{count} cases were found, not 1,946");
}

#[test]
fn a_folder_with_no_cases_fails() {
    assert!(run_folder(&own_folder()).unwrap_err().ends_with("has no cases"));
}

#[test]
fn a_case_that_is_not_met_fails() {
    let fault = |op: &str, rest: &str| {
        let inputs = r#""dtype":"f64","inputs":[{"shape":[1],"data":[3]}],"attrs":{}"#;
        failure(&format!(r#"{{"id":"a","op":"{op}",{inputs},{rest}}}"#)).unwrap_or_default()
    };
    let nine = r#""output":{"shape":[1],"data":[9]}"#;
    assert_eq!(fault("sqr", nine), "");
    assert!(fault("neg", nine).contains("should be 9"));
    assert!(fault("sum_1", nine).contains("wanted f64 [1]"));
    assert!(fault("cube", nine).contains("unknown operation cube"));
    assert!(fault("cube", r#""error":true"#).contains("unknown operation cube"));
    assert!(fault("sqr", r#""error":true"#).contains("should be refused"));
    let slope = r#""cotangent":{"shape":[1],"data":[1]},"grads":[{"shape":[1],"data":[5]}]"#;
    assert!(fault("sqr", &format!("{nine},{slope}")).contains("gradient 0"));
}
