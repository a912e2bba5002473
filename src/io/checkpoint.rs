//! What was learned, as safetensors that carry a format version.

use std::path::Path;

use im::OrdMap;
use serde_json::json;

use super::fault::{Fault, FileResult, on_file, quoted};
use super::format::Format;
use super::members::{Choice, Contents, Metadata};
use super::safetensors;
use crate::error::Result;
use crate::ir::{DType, Kind, Scalar};
use crate::learn::Revision;
use crate::tensor::Tensor;

const VERSION_KEY: &str = "little-tensor.format";
const VERSION: &str = "1";
/// The kind of descent that made a checkpoint. It may be absent.
const DESCENT_KEY: &str = "little-tensor.descent";
/// The names of theta's members, as a JSON list. It may be absent.
const NAMES_KEY: &str = "little-tensor.names";
/// Before a tensor's name, marks a scalar that has not adopted an element type. Read back as `F64`, it
/// would widen the `F32` tensors that it meets.
const PLAIN_KEY: &str = "little-tensor.plain.";

/// Saves parameters as safetensors, under the names `theta.0`, `theta.1` and so on.
///
/// ```
/// use little_tensor::{io, tensor};
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("theta.safetensors");
///
/// io::save_theta(&path, &[tensor![1, 2], tensor![3]])?;
/// assert_eq!(io::load_named(&path)?["theta.1"], tensor![3]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If the name is that of another format, or the file cannot be written. An older file is then left whole.
pub fn save_theta(path: impl AsRef<Path>, theta: &[Tensor]) -> Result<()> {
    let named = theta.iter().enumerate().map(|(index, t)| (format!("theta.{index}"), t.clone()));
    on_file("save_theta", path, |path| write(path, &named.collect(), Metadata::new()))
}

/// The parameters that [`save_theta`] saved, or those of a checkpoint, with the same types and bits.
///
/// ```
/// use little_tensor::{io, tensor};
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("theta.safetensors");
///
/// let theta = vec![tensor![1, 2], tensor![3]];
/// io::save_theta(&path, &theta)?;
/// assert_eq!(io::load_theta(&path)?, theta);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If the file is damaged, was saved by something else, or has a format newer than this release.
pub fn load_theta(path: impl AsRef<Path>) -> Result<Vec<Tensor>> {
    on_file("load_theta", path, |path| {
        let (named, _) = read(path)?;
        let count = named.keys().filter(|name| name.starts_with("theta.")).count();
        let parameter = |name: String| {
            named.get(&name).cloned().ok_or_else(|| Fault::damaged("it is missing").in_tensor(&name))
        };
        (0..count).map(|index| parameter(format!("theta.{index}"))).collect()
    })
}

/// Saves the whole state of a descent: theta, its accompaniments, the revision's number, and any names and history.
///
/// ```
/// use little_tensor::{io, prelude::*};
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("run.safetensors");
///
/// let mut revisions = naked_gradient_descent(0.25).revisions(|theta| sqr(&theta[0]), &[8.into()]);
/// io::save_checkpoint(&path, &revisions.next().unwrap())?;
/// assert_eq!(io::load_theta(&path)?[0].item(), 4.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// As [`save_theta`].
pub fn save_checkpoint(path: impl AsRef<Path>, revision: &Revision) -> Result<()> {
    let kind = revision.kind.iter().map(|kind| (DESCENT_KEY.to_owned(), kind.to_string()));
    let names = revision.names.iter().map(|names| (NAMES_KEY.to_owned(), json!(**names).to_string()));
    on_file("save_checkpoint", path, |path| write(path, &revision.to_named(), kind.chain(names).collect()))
}

/// The revision that [`save_checkpoint`] saved. A run [resumed](crate::Descent::resume) from it gives the same
/// bits as an unbroken one.
///
/// ```
/// use little_tensor::{io, prelude::*};
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("run.safetensors");
///
/// let (descent, obj) = (naked_gradient_descent(0.25), |theta: &[Tensor]| sqr(&theta[0]));
/// io::save_checkpoint(&path, &descent.revisions(obj, &[8.into()]).next().unwrap())?;
///
/// let second = descent.resume(obj, &io::load_checkpoint(&path)?).next().unwrap();
/// assert_eq!((second.number(), second.theta()[0].item()), (2, 2.0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// As [`load_theta`], or if the file holds theta alone.
pub fn load_checkpoint(path: impl AsRef<Path>) -> Result<Revision> {
    on_file("load_checkpoint", path, |path| {
        let (named, metadata) = read(path)?;
        let names = metadata.get(NAMES_KEY).map(|names| serde_json::from_str(names)).transpose();
        let names = names.map_err(|error| Fault::damaged(format!("its names are no list ({error})")))?;
        Ok(Revision::from_named(&named, metadata.get(DESCENT_KEY).map(String::as_str), names)?)
    })
}

/// Any name will do, such as `run.ckpt`, unless it promises another format.
fn check_name(path: &Path) -> FileResult<()> {
    match Format::of(path) {
        Ok(format) if format != Format::Safetensors => Err(Fault::new(
            "parameters are kept as safetensors, but the name is that of another format",
            "end the name with .safetensors",
        )),
        _ => Ok(()),
    }
}

fn write(path: &Path, named: &OrdMap<String, Tensor>, mut metadata: Metadata) -> FileResult<()> {
    check_name(path)?;
    metadata.insert(VERSION_KEY.to_owned(), VERSION.to_owned());
    for (name, t) in named {
        // The digits are kept, because the tensor is saved as `F64`, which may round them.
        let plain = match t.is_plain_number().then(|| t.at_hand("save")).transpose()?.as_deref() {
            Some(Tensor::Scalar(number)) => number.as_integer(),
            _ => continue,
        };
        metadata.insert(
            format!("{PLAIN_KEY}{name}"),
            plain.map_or("float".to_owned(), |whole| whole.to_string()),
        );
    }
    safetensors::write(path, named, &metadata)
}

fn read(path: &Path) -> FileResult<Contents> {
    check_name(path)?;
    let (named, metadata) = safetensors::read(path, &mut |_, entry| Choice::Load(entry.dtype))?;
    let version = metadata.get(VERSION_KEY).ok_or_else(|| {
        Fault::new(
            "it was not saved by `save_theta` or `save_checkpoint`",
            "read its tensors with `load_named`",
        )
    })?;
    if version != VERSION {
        let cause = format!("its format is {}, and this release reads format {VERSION}", quoted(version));
        return Err(Fault::new(cause, "update little-tensor"));
    }
    let restore = |(name, t): (String, Tensor)| {
        let Some(plain) = metadata.get(&format!("{PLAIN_KEY}{name}")) else { return Ok((name, t)) };
        let number = match (&t, plain.parse()) {
            (Tensor::Scalar(_), Ok(whole)) => Scalar::integer(Kind::PlainInteger, whole),
            (Tensor::Scalar(number), _) if plain == "float" && t.dtype() == DType::F64 => {
                Scalar::float(Kind::PlainFloat, number.to_f64())
            }
            _ => return Err(Fault::damaged("it is marked as a plain number, but is none").in_tensor(&name)),
        };
        Ok((name, Tensor::Scalar(number)))
    };
    Ok((named.into_iter().map(restore).collect::<FileResult<_>>()?, metadata))
}
