//! Every sample file gives what `expected.json` says, both cast after loading and converted while loading.

use std::path::{Path, PathBuf};

use little_tensor::io::{self, OrdMap, Table};
use little_tensor::{DType, Error, Tensor};
use serde_json::{Map, Value, json};

enum Loaded {
    One(Tensor),
    Named(OrdMap<String, Tensor>),
    Table(Table, Tensor),
}

fn load(path: &Path, dtype: Option<DType>) -> Result<Loaded, Error> {
    Ok(match (path.extension().and_then(|extension| extension.to_str()), dtype) {
        (Some("npz" | "safetensors"), None) => Loaded::Named(io::load_named(path)?),
        (Some("npz" | "safetensors"), Some(dtype)) => Loaded::Named(io::load_named_as(path, dtype)?),
        (Some("csv" | "tsv" | "txt"), None) => Loaded::Table(io::load_table(path)?, io::load(path)?),
        (Some("csv" | "tsv" | "txt"), Some(dtype)) => {
            Loaded::Table(io::load_table_as(path, dtype)?, io::load_as(path, dtype)?)
        }
        (_, None) => Loaded::One(io::load(path)?),
        (_, Some(dtype)) => Loaded::One(io::load_as(path, dtype)?),
    })
}

fn cast(loaded: Loaded, dtype: DType) -> Result<Loaded, Error> {
    Ok(match loaded {
        Loaded::One(t) => Loaded::One(t.try_cast(dtype)?),
        Loaded::Table(table, t) => Loaded::Table(table, t.try_cast(dtype)?),
        Loaded::Named(named) => Loaded::Named(
            named
                .into_iter()
                .map(|(name, t)| Ok((name, t.try_cast(dtype)?)))
                .collect::<Result<_, Error>>()?,
        ),
    })
}

fn same<T: PartialEq + std::fmt::Debug>(what: &str, found: T, expected: T) -> Result<(), String> {
    if found == expected { Ok(()) } else { Err(format!("{what} is {found:?}, not {expected:?}")) }
}

fn check_tensor(t: &Tensor, dtype: DType, case: &Value) -> Result<(), String> {
    same("the type", t.dtype(), dtype)?;
    same("the shape", &json!(*t.shape()), &case["shape"])?;
    let data = case["data"].as_array().unwrap().iter();
    if dtype == DType::I64 {
        return same("the data", t.to_vec::<i64>(), data.map(|x| x.as_i64().unwrap()).collect());
    }
    let float = |x: &Value| x.as_f64().unwrap_or_else(|| x.as_str().unwrap().parse().unwrap());
    // As text, NaN equals itself and the two zeros differ.
    same("the data", format!("{:?}", t.to_vec::<f64>()), format!("{:?}", data.map(float).collect::<Vec<_>>()))
}

fn check_loaded(loaded: &Loaded, dtype: DType, case: &Value) -> Result<(), String> {
    match loaded {
        Loaded::One(t) => check_tensor(t, dtype, case),
        Loaded::Named(named) => {
            let expected = case["tensors"].as_object().unwrap();
            same("the names", named.keys().collect::<Vec<_>>(), expected.keys().collect())?;
            named.iter().try_for_each(|(name, t)| check_tensor(t, dtype, &expected[name]))
        }
        Loaded::Table(table, t) => {
            check_tensor(t, dtype, case)?;
            same("the header", &json!(table.names()), &case["columns"])?;
            (0..t.shape()[1]).try_for_each(|column| {
                let has_labels = case["labels"]["column"] == column + 1;
                let expected = if has_labels { &case["labels"]["names"] } else { &Value::Null };
                same("the labels", &json!(table.labels(column).unwrap()), expected)
            })
        }
    }
}

fn check_message(error: &Error, path: &Path, case: &Value) -> Result<(), String> {
    let (message, path) = (error.to_string(), path.display().to_string());
    let names_file = message.contains(&path) || message.starts_with("try_cast");
    // A file's name often holds the very words that its message must.
    let cause = message.replace(&path, "").to_lowercase();
    let mentions = case["mentions"].as_array().into_iter().flatten();
    let mut wanted: Vec<_> = mentions.map(|words| words.as_str().unwrap().to_lowercase()).collect();
    wanted.extend(case.get("row").map(|row| format!("line {row},")));
    wanted.extend(case.get("column").map(|column| format!("column {column}:")));
    if names_file && wanted.iter().all(|words| cause.contains(words)) {
        return Ok(());
    }
    Err(format!("the message should name the file and {wanted:?}: {message}"))
}

fn check(path: &Path, case: &Value) -> Result<(), String> {
    if !path.is_file() {
        return Err("the sample is missing".to_owned());
    }
    let dtype =
        [DType::F32, DType::F64, DType::I64].into_iter().find(|dtype| case["dtype"] == dtype.to_string());
    let dtype = dtype.expect("each case has a type");
    for result in [load(path, None).and_then(|loaded| cast(loaded, dtype)), load(path, Some(dtype))] {
        match (result, case.get("error")) {
            (Ok(loaded), None) => check_loaded(&loaded, dtype, case),
            (Ok(_), Some(cause)) => Err(format!("it should be refused: {cause}")),
            (Err(error), None) => Err(error.to_string()),
            (Err(error), Some(_)) => check_message(&error, path, case),
        }?;
    }
    Ok(())
}

#[test]
fn every_sample_file_reads_as_expected() {
    let own = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files");
    let folder = std::env::var_os("SAMPLE_FILES_DIR").map_or(own, PathBuf::from);
    let expected = std::fs::read(folder.join("expected.json")).expect("the folder has an expected.json");
    let cases: Map<String, Value> = serde_json::from_slice(&expected).unwrap();
    let failure =
        |(name, case): (&String, &Value)| Some(format!("{name}: {}", check(&folder.join(name), case).err()?));
    let failures: Vec<_> = cases.iter().filter_map(failure).collect();
    println!("{} of {} files pass", cases.len() - failures.len(), cases.len());
    assert!(!cases.is_empty() && failures.is_empty(), "{}", failures.join("\n"));
}
