//! No bytes make a binary reader panic, and converting while reading agrees with casting afterwards.
#![no_main]

mod scratch;

use little_tensor::{DType, Error, Tensor, io};

fn agree(own: &Tensor, dtype: DType, converted: Result<Tensor, Error>) {
    let shown = |t: Tensor| format!("{:?} {:?}", t.shape(), t.to_vec::<f64>());
    assert_eq!(own.try_cast(dtype).ok().map(shown), converted.ok().map(shown));
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let dtype = [DType::F32, DType::F64, DType::I64][bytes.len() % 3];
    for ending in [".npy", ".idx"] {
        scratch::with_file(ending, bytes, |path| {
            if let (Ok(own), converted) = (io::load(path), io::load_as(path, dtype)) {
                agree(&own, dtype, converted);
            }
        });
    }
    for ending in [".npz", ".safetensors"] {
        scratch::with_file(ending, bytes, |path| {
            if let (Ok(own), Ok(converted)) = (io::load_named(path), io::load_named_as(path, dtype)) {
                own.iter().for_each(|(name, t)| agree(t, dtype, Ok(converted[name].clone())));
            }
            let _ = (io::load_theta(path), io::load_checkpoint(path));
        });
    }
});
