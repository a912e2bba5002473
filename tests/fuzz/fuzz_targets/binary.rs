//! No bytes make a binary reader panic, and converting while reading agrees with casting afterwards.
#![no_main]

mod scratch;

use little_tensor::{DType, Error, Tensor, io};

type Named = Result<Vec<(String, Tensor)>, Error>;

/// As text, NaN equals itself and the two zeros differ.
fn shown(t: &Tensor) -> String {
    match t.dtype() {
        DType::I64 => format!("{:?} {:?}", t.shape(), t.to_vec::<i64>()),
        dtype => format!("{:?} {dtype} {:?}", t.shape(), t.to_vec::<f64>()),
    }
}

/// The two readings of a file give the same tensors, or are both refused.
fn agree(own: Named, converted: Named, dtype: DType) {
    // Only a float can hold a `u64` past `i64::MAX`.
    if dtype != DType::I64 && own.as_ref().is_err_and(|error| error.to_string().contains("i64 cannot hold")) {
        return;
    }
    let (own, converted) = (own.ok(), converted.ok());
    let cast = |(name, t): (String, Tensor)| Some((name, shown(&t.try_cast(dtype).ok()?)));
    let own: Option<Vec<_>> = own.and_then(|named| named.into_iter().map(cast).collect());
    assert_eq!(own, converted.map(|named| named.into_iter().map(|(name, t)| (name, shown(&t))).collect()));
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let dtype = [DType::F32, DType::F64, DType::I64][bytes.len() % 3];
    for ending in [".npy", ".idx"] {
        scratch::with_file(ending, bytes, |path| {
            let [own, converted] =
                [io::load(path), io::load_as(path, dtype)].map(|t| t.map(|t| vec![(String::new(), t)]));
            agree(own, converted, dtype);
        });
    }
    for ending in [".npz", ".safetensors"] {
        scratch::with_file(ending, bytes, |path| {
            let [own, converted] =
                [io::load_named(path), io::load_named_as(path, dtype)].map(|named| named.map(Vec::from_iter));
            agree(own, converted, dtype);
            let _ = (io::load_theta(path), io::load_checkpoint(path));
        });
    }
});
