//! A model in several `.safetensors` files, with a JSON index that says which holds each tensor.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde_json::{Value, from_value};

use super::bounded::{self, BoundedReader};
use super::fault::{Fault, FileResult, quoted};
use super::members::{Choice, Contents, Entry};
use super::safetensors;

pub(super) fn read(path: &Path, choose: &mut dyn FnMut(&str, &Entry) -> Choice) -> FileResult<Contents> {
    let invalid =
        |error| Fault::damaged(format!("this is no index of shards, with a \"weight_map\" ({error})"));
    let (file, len) = bounded::open(path)?;
    let index: Value =
        serde_json::from_slice(&BoundedReader::new(file, len).header(len)?).map_err(invalid)?;
    let homes: BTreeMap<String, String> = from_value(index["weight_map"].clone()).map_err(invalid)?;
    let mut shards = BTreeMap::<&str, BTreeSet<&str>>::new();
    for (name, shard) in &homes {
        check_is_beside(shard).map_err(|fault| fault.in_tensor(name))?;
        shards.entry(shard).or_default().insert(name);
    }
    let mut contents = Contents::default();
    for (shard, mut awaited) in shards {
        let in_shard = |fault: Fault| fault.at(format_args!("shard {}", quoted(shard)));
        let mut choose =
            |name: &str, entry: &Entry| if awaited.remove(name) { choose(name, entry) } else { Choice::Skip };
        contents.0.extend(safetensors::read(&path.with_file_name(shard), &mut choose).map_err(in_shard)?.0);
        if let Some(name) = awaited.first() {
            return Err(in_shard(Fault::damaged("the index lists it, but it is not there").in_tensor(name)));
        }
    }
    let texts = index["metadata"].as_object().into_iter().flatten();
    contents.1.extend(
        texts.map(|(name, value)| {
            (name.clone(), value.as_str().map_or_else(|| value.to_string(), String::from))
        }),
    );
    Ok(contents)
}

/// An index comes with a download, so it must not lead to other files. A link in its folder is the user's own, and a
/// hub's cache is made of those.
fn check_is_beside(shard: &str) -> FileResult<()> {
    if shard.contains(['/', '\\', ':']) || shard.trim_matches(['.', ' ']).is_empty() {
        let cause =
            format!("the index puts it in {}, which is not a file in the index's own folder", quoted(shard));
        return Err(Fault::new(cause, "keep the shards beside the index, and give only their names"));
    }
    Ok(())
}
