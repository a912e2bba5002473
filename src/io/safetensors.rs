//! `.safetensors`: the length of a JSON header, the header, then the tensors end to end.
//!
//! The `safetensors` crate reads only from a whole file in memory. It describes the header here, and the
//! numbers go straight between the file and their tensors.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use im::OrdMap;
use itertools::Itertools;
use safetensors::tensor::{Dtype, TensorInfo};
use serde_json::{Map, Value, from_value, json};

use super::atomic;
use super::fault::{Fault, Outcome};
use super::source::{self, Source};
use super::values::{self, Endian, Stored};
use crate::ir::DType;
use crate::tensor::Tensor;

/// The strings that a header holds beside its tensors.
pub(super) type Metadata = BTreeMap<String, String>;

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

pub(super) fn read(path: &Path, dtype: Option<DType>) -> Outcome<(OrdMap<String, Tensor>, Metadata)> {
    let (file, len) = source::open(path)?;
    let mut source = Source::new(file, len);
    let header_len = u64::from_le_bytes(source.header_field()?);
    let mut header: Map<String, Value> =
        serde_json::from_slice(&source.header(header_len)?).map_err(invalid)?;
    let metadata: Option<Metadata> =
        from_value(header.remove(METADATA).unwrap_or_default()).map_err(invalid)?;
    let describe = |(name, info): (String, Value)| match from_value::<TensorInfo>(info) {
        Ok(info) => Ok((name, info)),
        Err(error) => Err(invalid(error).in_tensor(&name)),
    };
    let infos = header.into_iter().map(describe).collect::<Outcome<Vec<_>>>()?;
    let (mut tensors, mut position) = (OrdMap::new(), 0);
    for (name, info) in infos.into_iter().sorted_by_key(|(_, info)| info.data_offsets) {
        let t = stored_type(&info, position)
            .and_then(|stored| values::read(&mut source, &info.shape, (stored, Endian::Little), dtype))
            .map_err(|fault| fault.in_tensor(&name))?;
        tensors.insert(name, t);
        position = info.data_offsets.1;
    }
    source.finish()?;
    Ok((tensors, metadata.unwrap_or_default()))
}

/// The type of a tensor, if its bytes start at `position` and are as many as its shape needs.
fn stored_type(info: &TensorInfo, position: usize) -> Outcome<Stored> {
    let TensorInfo { dtype, shape, data_offsets: (start, end) } = info;
    let Some(&(_, stored)) = TYPES.iter().find(|(known, _)| known == dtype) else {
        let held = if *dtype == Dtype::C64 { "complex numbers" } else { "floats of under 16 bits" };
        return Err(Fault::new(
            format!("it holds {held} ({dtype})"),
            "convert it to float32, and save it again",
        ));
    };
    let needed = shape.iter().try_fold(stored.bytes(), |bytes, &len| bytes.checked_mul(len));
    if needed.and_then(|bytes| start.checked_add(bytes)) != Some(*end) {
        return Err(Fault::damaged(format!(
            "shape {shape:?} of {dtype} disagrees with its bytes, {start}..{end}"
        )));
    }
    if *start != position {
        return Err(Fault::damaged(format!(
            "its bytes start at {start}, but those before it end at {position}"
        )));
    }
    Ok(stored)
}

fn invalid(error: serde_json::Error) -> Fault {
    Fault::damaged(format!("the header is not that of a safetensors file ({error})"))
}

pub(super) fn write(path: &Path, tensors: &OrdMap<String, Tensor>, metadata: &Metadata) -> Outcome<()> {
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
    source::check_header(header.len() as u64)?;
    atomic::replace(path, |out| {
        out.write_all(&(header.len() as u64).to_le_bytes())?;
        out.write_all(&header)?;
        tensors.iter().try_for_each(|(name, t)| {
            values::write(out, t, t.dtype(), Endian::Little).map_err(|fault| fault.in_tensor(name))
        })
    })
}
