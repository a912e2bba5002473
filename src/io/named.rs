//! Files of tensors by name: all of them, some of them, or only what they are.

use std::borrow::Borrow;
use std::path::Path;

use im::OrdMap;

use super::fault::{Fault, FileResult, on_file};
use super::format::Format;
use super::members::{Choice, Contents, Entry, Metadata};
use super::{npz, safetensors, shards};
use crate::error::Result;
use crate::ir::DType;
use crate::tensor::Tensor;

/// The tensors of a `.npz` or `.safetensors` file by name, each with the type that [`load`](super::load) would give it.
///
/// Like every reader of named tensors, it also takes the `.safetensors.index.json` of a model that comes in shards.
///
/// ```
/// use little_tensor::{io, tensor};
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("data.npz");
///
/// io::save_named(&path, [("xs", tensor![1, 2]), ("ys", tensor![3, 5])])?;
/// assert_eq!(io::load_named(&path)?["ys"], tensor![3, 5]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// As `load`. The error names the tensor at fault.
#[doc(alias("load_file", "state_dict"))]
pub fn load_named(path: impl AsRef<Path>) -> Result<OrdMap<String, Tensor>> {
    on_file("load_named", path, |path| read_all(path, None))
}

/// [`load_named`], converting every tensor to `dtype` as it reads.
///
/// ```
/// use little_tensor::{DType, io, tensor};
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("model.safetensors");
///
/// io::save_named(&path, [("w", tensor![0.5, 2])])?;
/// assert_eq!(io::load_named_as(&path, DType::F32)?["w"].dtype(), DType::F32);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// As [`load_as`](super::load_as).
pub fn load_named_as(path: impl AsRef<Path>, dtype: DType) -> Result<OrdMap<String, Tensor>> {
    on_file("load_named_as", path, |path| read_all(path, Some(dtype)))
}

/// The tensors for which `choose` names a type, each converted to that. The others are not read, so they may hold
/// anything.
///
/// ```
/// use little_tensor::{DType, io, tensor};
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("model.safetensors");
///
/// io::save_named(&path, [("body.w", tensor![0.5].cast(DType::BF16)), ("head.w", tensor![2])])?;
/// let body = io::load_chosen(&path, |name, entry| entry.dtype.filter(|_| name.starts_with("body.")))?;
/// assert_eq!((body.len(), body["body.w"].dtype()), (1, DType::BF16));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// As [`load_as`](super::load_as), for a tensor that is chosen.
#[doc(alias = "safe_open")]
pub fn load_chosen(
    path: impl AsRef<Path>,
    mut choose: impl FnMut(&str, &Entry) -> Option<DType>,
) -> Result<OrdMap<String, Tensor>> {
    on_file("load_chosen", path, |path| {
        Ok(read(path, &mut |name, entry| {
            choose(name, entry).map_or(Choice::Skip, |dtype| Choice::Load(Some(dtype)))
        })?
        .0)
    })
}

/// What a file of named tensors holds, without reading any number.
///
/// ```
/// use little_tensor::{io, tensor};
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("model.safetensors");
///
/// io::save_named(&path, [("w", tensor![[1, 2, 3]])])?;
/// assert_eq!(io::list_named(&path)?["w"].shape, [1, 3]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If the file is missing or damaged.
pub fn list_named(path: impl AsRef<Path>) -> Result<OrdMap<String, Entry>> {
    on_file("list_named", path, |path| {
        let mut entries = OrdMap::new();
        let mut note = |name: &str, entry: &Entry| {
            entries.insert(name.to_owned(), entry.clone());
            Choice::Skip
        };
        read(path, &mut note)?;
        Ok(entries)
    })
}

/// The texts that a `.safetensors` file, or an index of shards, holds beside its tensors. A `.npz` has none.
///
/// ```
/// use little_tensor::{io, tensor};
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("model.safetensors");
///
/// io::save_named(&path, [("w", tensor![1])])?;
/// assert!(io::load_metadata(&path)?.is_empty());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If the file is missing or damaged.
pub fn load_metadata(path: impl AsRef<Path>) -> Result<OrdMap<String, String>> {
    on_file("load_metadata", path, |path| Ok(read(path, &mut |_, _| Choice::Skip)?.1.into()))
}

fn read_all(path: &Path, dtype: Option<DType>) -> FileResult<OrdMap<String, Tensor>> {
    Ok(read(path, &mut |_, _| Choice::Load(dtype))?.0)
}

fn read(path: &Path, choose: &mut dyn FnMut(&str, &Entry) -> Choice) -> FileResult<Contents> {
    match Format::of(path)? {
        Format::Npz => Ok((npz::read(path, choose)?, Metadata::new())),
        Format::Safetensors => safetensors::read(path, choose),
        Format::Shards => shards::read(path, choose),
        other => Err(other.misused()),
    }
}

/// Saves tensors by name, as `.npz` or `.safetensors`. It takes a map, a borrowed map or a list of pairs.
///
/// ```
/// use little_tensor::{io, tensor};
/// # let folder = tempfile::tempdir()?;
/// # let (npz, safetensors) = (folder.path().join("m.npz"), folder.path().join("m.safetensors"));
///
/// io::save_named(&npz, [("w", tensor![[1, 2]]), ("b", tensor![0])])?;
/// let model = io::load_named(&npz)?;
/// io::save_named(&safetensors, &model)?;
/// assert_eq!(io::load_named(&safetensors)?, model);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If a name comes twice, or the file cannot be written. An older file is then left whole.
#[doc(alias("savez", "save_file"))]
pub fn save_named(
    path: impl AsRef<Path>,
    tensors: impl IntoIterator<Item = (impl AsRef<str>, impl Borrow<Tensor>)>,
) -> Result<()> {
    on_file("save_named", path, |path| write(path, tensors, &Metadata::new()))
}

/// [`save_named`] as `.safetensors`, with texts by name beside the tensors.
///
/// ```
/// use little_tensor::{io, tensor};
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("model.safetensors");
///
/// io::save_named_with(&path, [("w", tensor![1])], [("format", "pt")])?;
/// assert_eq!(io::load_metadata(&path)?["format"], "pt");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// As `save_named`, or if the format has no room for metadata.
pub fn save_named_with(
    path: impl AsRef<Path>,
    tensors: impl IntoIterator<Item = (impl AsRef<str>, impl Borrow<Tensor>)>,
    metadata: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
) -> Result<()> {
    let metadata =
        metadata.into_iter().map(|(name, text)| (name.as_ref().to_owned(), text.as_ref().to_owned()));
    on_file("save_named_with", path, |path| write(path, tensors, &metadata.collect()))
}

fn write(
    path: &Path,
    tensors: impl IntoIterator<Item = (impl AsRef<str>, impl Borrow<Tensor>)>,
    metadata: &Metadata,
) -> FileResult<()> {
    let mut named = OrdMap::new();
    for (name, t) in tensors {
        if named.insert(name.as_ref().to_owned(), t.borrow().clone()).is_some() {
            return Err(Fault::new("the name comes twice", "give each its own").in_tensor(name.as_ref()));
        }
    }
    match Format::of(path)? {
        Format::Npz if metadata.is_empty() => npz::write(path, &named),
        Format::Npz => Err(Fault::new("a .npz has no room for metadata", "end the name with .safetensors")),
        Format::Safetensors => safetensors::write(path, &named, metadata),
        other => Err(other.misused()),
    }
}
