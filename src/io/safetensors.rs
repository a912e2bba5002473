//! `.safetensors`: the length of a JSON header, the header, then the tensors end to end.
//!
//! The `safetensors` crate reads only from a whole file in memory. It describes the header here, and the
//! numbers go straight between the file and their tensors.

use std::cmp::Reverse;
use std::io::{Seek, SeekFrom, Write};
use std::path::Path;

use im::OrdMap;
use itertools::Itertools;
use safetensors::tensor::{Dtype, TensorInfo};
use serde_json::{Map, Value, from_value, json};

use super::atomic;
use super::bounded::{self, BoundedReader};
use super::fault::{Fault, FileResult, quoted};
use super::members::{Choice, Contents, Entry, Metadata};
use super::values::{self, Endian, Stored};
use crate::ir::DType;
use crate::tensor::Tensor;

const METADATA: &str = "__metadata__";

const TYPES: [(Dtype, Stored); 13] = [
    (Dtype::BOOL, Stored::Bool),
    (Dtype::U8, Stored::U8),
    (Dtype::I8, Stored::I8),
    (Dtype::U16, Stored::U16),
    (Dtype::I16, Stored::I16),
    (Dtype::U32, Stored::U32),
    (Dtype::I32, Stored::I32),
    (Dtype::U64, Stored::U64),
    (Dtype::I64, Stored::I64),
    (Dtype::F16, Stored::F16),
    (Dtype::BF16, Stored::BF16),
    (Dtype::F32, Stored::F32),
    (Dtype::F64, Stored::F64),
];

pub(super) fn read(path: &Path, choose: &mut dyn FnMut(&str, &Entry) -> Choice) -> FileResult<Contents> {
    let (mut file, len) = bounded::open(path)?;
    let mut source = BoundedReader::new(&mut file, len);
    let header_len = u64::from_le_bytes(source.header_field()?);
    let mut header: Map<String, Value> =
        serde_json::from_slice(&source.header(header_len)?).map_err(invalid)?;
    drop(source);
    let metadata: Option<Metadata> =
        from_value(header.remove(METADATA).unwrap_or_default()).map_err(invalid)?;
    let describe = |(name, info): (String, Value)| match Member::new(&info) {
        Ok(member) => Ok((name, member)),
        Err(error) => Err(invalid(error).in_tensor(&name)),
    };
    let members = header.into_iter().map(describe).collect::<FileResult<Vec<_>>>()?;
    let (mut tensors, first, mut position) = (OrdMap::new(), 8 + header_len, 0);
    for (name, member) in members.into_iter().sorted_by_key(|(_, member)| member.bytes) {
        let mut read = || {
            member.check(position)?;
            file.seek(SeekFrom::Start(first + position))?;
            let mut source = BoundedReader::new(&mut file, len - first - position);
            match choose(&name, &member.entry) {
                Choice::Load(dtype) => member.read(&mut source, dtype).map(Some),
                Choice::Skip => source.claim(member.bytes.1 - position, "it").map(|_| None),
            }
        };
        tensors.extend(read().map_err(|fault| fault.in_tensor(&name))?.map(|t| (name, t)));
        position = member.bytes.1;
    }
    file.seek(SeekFrom::Start(first + position))?;
    BoundedReader::new(file, len - first - position).finish()?;
    Ok((tensors, metadata.unwrap_or_default()))
}

/// A tensor as the header describes it. Its type may be one that no release of the format had when this was written.
struct Member {
    entry: Entry,
    stored: Option<Stored>,
    bytes: (u64, u64),
}

impl Member {
    fn new(info: &Value) -> serde_json::Result<Member> {
        let (shape, name): (_, String) =
            (from_value(info["shape"].clone())?, from_value(info["dtype"].clone())?);
        let stored = TYPES.iter().find(|(known, _)| known.to_string() == name).map(|&(_, stored)| stored);
        let entry = Entry { shape, stored: name, dtype: stored.map(Stored::own_dtype) };
        Ok(Member { entry, stored, bytes: from_value(info["data_offsets"].clone())? })
    }

    /// Its bytes must start at `position`, and be as many as its shape needs.
    fn check(&self, position: u64) -> FileResult<()> {
        let (Entry { shape, stored: name, .. }, (start, end)) = (&self.entry, self.bytes);
        let needed = |stored: Stored| {
            shape.iter().try_fold(stored.bytes() as u64, |bytes, &len| bytes.checked_mul(len as u64))
        };
        if end < start || self.stored.is_some_and(|stored| needed(stored) != Some(end - start)) {
            let cause =
                format!("shape {shape:?} of {} disagrees with its bytes, {start}..{end}", quoted(name));
            return Err(Fault::damaged(cause));
        }
        if start != position {
            return Err(Fault::damaged(format!(
                "its bytes start at {start}, but those before it end at {position}"
            )));
        }
        Ok(())
    }

    fn read(&self, source: &mut BoundedReader, dtype: Option<DType>) -> FileResult<Tensor> {
        let Some(stored) = self.stored else {
            let held = match &self.entry.stored[..] {
                "C64" => "complex numbers",
                name if name.starts_with('F') => "floats of under 16 bits",
                _ => "a type that no tensor has",
            };
            let help = "convert it to float32 and save it again, or pass over it with `load_chosen`";
            return Err(Fault::new(format!("it holds {held} ({})", quoted(&self.entry.stored)), help));
        };
        values::read(source, &self.entry.shape, (stored, Endian::Little), dtype)
    }
}

fn invalid(error: serde_json::Error) -> Fault {
    Fault::damaged(format!("the header is not that of a safetensors file ({error})"))
}

pub(super) fn write(path: &Path, tensors: &OrdMap<String, Tensor>, metadata: &Metadata) -> FileResult<()> {
    if tensors.contains_key(METADATA) {
        return Err(Fault::new("safetensors keeps this name for itself", "rename it").in_tensor(METADATA));
    }
    // With the widest first, each tensor is aligned for readers that map the file.
    let tensors = tensors.iter().sorted_by_key(|(_, t)| Reverse(t.dtype().bytes())).collect_vec();
    let (mut header, mut position) = (Map::new(), 0);
    for &(name, t) in &tensors {
        let &(dtype, _) =
            TYPES.iter().find(|(_, stored)| *stored == Stored::of(t.dtype())).expect("each type is listed");
        let info =
            TensorInfo { dtype, shape: t.shape().to_vec(), data_offsets: (position, position + t.bytes()) };
        header.insert(name.clone(), json!(info));
        position += t.bytes();
    }
    if !metadata.is_empty() {
        header.insert(METADATA.to_owned(), json!(metadata));
    }
    let mut header = Value::Object(header).to_string().into_bytes();
    header.resize(header.len().next_multiple_of(8), b' ');
    bounded::check_header(header.len() as u64)?;
    atomic::replace(path, |out| {
        out.write_all(&(header.len() as u64).to_le_bytes())?;
        out.write_all(&header)?;
        tensors.iter().try_for_each(|(name, t)| {
            values::write(out, t, t.dtype(), Endian::Little).map_err(|fault| fault.in_tensor(name))
        })
    })
}
