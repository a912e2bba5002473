//! The binary formats.

use little_tensor::io;
use little_tensor::prelude::*;

use super::scratch::{Scratch, assert_refused, gzipped, npy, safetensors};

fn awkward_tensors() -> Vec<Tensor> {
    let cube = Tensor::arange(0, 24, 1).reshape([2, 3, 4]);
    let tensors = [
        Tensor::from(3),
        tensor![[1, 2, 3], [4, 5, 6]].t(),
        tensor![-1, 70000].broadcast_to([3, 2]),
        cube.permute([2, 0, 1]).tref(1),
        cube,
        Tensor::zeros([0]),
        Tensor::zeros([2, 0, 3]),
        Tensor::arange(0, 40_000, 1),
    ];
    let in_each_type = |t: &Tensor| [t.clone(), t.cast(DType::F32), t.cast(DType::F64), t.cast(DType::I64)];
    tensors.iter().flat_map(in_each_type).collect()
}

#[test]
fn any_tensor_comes_back_from_any_binary_format() {
    let scratch = Scratch::new();
    for t in awkward_tensors() {
        for path in ["t.npy", "t.NPY.gz", "t.idx", "t.idx.gz"].map(|name| scratch.path(name)) {
            io::save(&path, &t).unwrap();
            let loaded = io::load(&path).unwrap();
            assert_eq!((loaded.dtype(), &loaded), (t.dtype(), &t), "{path:?}");
        }
    }
    let named: io::OrdMap<String, Tensor> =
        awkward_tensors().into_iter().enumerate().map(|(i, t)| (format!("θ/\"{i}\".npy"), t)).collect();
    for path in ["t.npz", "t.safetensors"].map(|name| scratch.path(name)) {
        io::save_named(&path, &named).unwrap();
        let loaded = io::load_named(&path).unwrap();
        assert_eq!(loaded, named);
        assert!(loaded.iter().all(|(name, t)| t.dtype() == named[name].dtype()));
    }
}

#[test]
fn a_saved_npy_has_the_bytes_that_numpy_wrote() {
    let scratch = Scratch::new();
    for name in ["float32.npy", "float64_special.npy", "int64.npy", "scalar.npy", "empty_rows.npy"] {
        let sample = format!("{}/tests/files/{name}", env!("CARGO_MANIFEST_DIR"));
        io::save(scratch.path(name), &io::load(&sample).unwrap()).unwrap();
        assert_eq!(std::fs::read(scratch.path(name)).unwrap(), std::fs::read(sample).unwrap(), "{name}");
    }
}

#[test]
fn the_safetensors_crate_reads_a_transpose_in_row_major_order() {
    let scratch = Scratch::new();
    let t = tensor![[1, 2, 3], [4, 5, 6]].cast(DType::F32).t();
    io::save_named(scratch.path("t.safetensors"), [("a", &t), ("b", &tensor![7])]).unwrap();
    let bytes = std::fs::read(scratch.path("t.safetensors")).unwrap();
    let file = safetensors::SafeTensors::deserialize(&bytes).unwrap();
    assert_eq!(file.tensor("a").unwrap().shape(), [3, 2]);
    assert_eq!(
        file.tensor("a").unwrap().data(),
        [1f32, 4., 2., 5., 3., 6.].map(f32::to_le_bytes).as_flattened()
    );
}

#[test]
fn every_half_precision_number_has_its_value() {
    let scratch = Scratch::new();
    let bytes: Vec<u8> = (0..=u16::MAX).flat_map(u16::to_be_bytes).collect();
    let halves = io::load(scratch.file("h.npy", npy(">f2", "(65536,)", &bytes))).unwrap();
    assert_eq!(halves.dtype(), DType::F32);
    for (bits, found) in (0..).zip(halves.to_vec::<f64>()) {
        let (exponent, fraction) = (bits >> 10 & 31, f64::from(bits & 1023));
        let magnitude = match exponent {
            0 => fraction * 2f64.powi(-24),
            31 if fraction == 0.0 => f64::INFINITY,
            31 => f64::NAN,
            _ => (1024.0 + fraction) * 2f64.powi(exponent - 25),
        };
        let expected = if bits >> 15 == 1 { -magnitude } else { magnitude };
        assert_eq!(format!("{found:?}"), format!("{expected:?}"));
    }
}

#[test]
fn converting_never_changes_an_integer() {
    let scratch = Scratch::new();
    let huge = scratch.file("u.npy", npy("<u8", "(1,)", &(1u64 << 63).to_le_bytes()));
    assert_refused(io::load(&huge), &["i64 cannot hold 9223372036854775808"]);
    assert_eq!(io::load_as(&huge, DType::F32).unwrap(), tensor![2f64.powi(63)]);
    let largest = scratch.file("i.npy", npy("<i8", "(1,)", &i64::MAX.to_le_bytes()));
    assert_refused(io::load_as(largest, DType::F64), &["9223372036854775807"]);
    for value in [0.5, f64::NAN, 2f64.powi(63)] {
        let float = scratch.file("f.npy", npy("<f8", "()", &value.to_le_bytes()));
        assert_refused(io::load_as(float, DType::I64), &["i64 cannot hold"]);
    }
}

#[test]
fn gzip_is_told_by_content_and_checked_to_its_end() {
    let (scratch, idx) = (Scratch::new(), [0, 0, 8, 1, 0, 0, 0, 2, 7, 9]);
    let in_two_members = [gzipped(&idx[..5]), gzipped(&idx[5..])].concat();
    for (name, bytes) in
        [("a-ubyte.gz", &idx[..]), ("b-ubyte", &gzipped(&idx)), ("c.idx.gz", &in_two_members)]
    {
        assert_eq!(io::load(scratch.file(name, bytes)).unwrap(), tensor![7, 9]);
    }
    let mut bytes = gzipped(&idx);
    let checksum = bytes.len() - 8;
    bytes[checksum] ^= 1;
    assert_refused(io::load(scratch.file("d.idx.gz", bytes)), &["checksum"]);
}

#[test]
fn a_file_cut_anywhere_is_refused() {
    let scratch = Scratch::new();
    for name in ["fortran_rank3.npy", "train-images-idx3-ubyte.gz", "deflated.npz", "mixed.safetensors"] {
        let bytes = std::fs::read(format!("{}/tests/files/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        for len in 0..bytes.len() {
            let path = scratch.file(name, &bytes[..len]);
            assert_refused(io::load(&path), &[name]);
            assert_refused(io::load_named(&path), &[name]);
        }
    }
}

#[test]
fn data_that_no_header_describes_is_refused() {
    let scratch = Scratch::new();
    let twice = npy("|u1", "(1,)", &[1]).repeat(2);
    assert_refused(io::load(scratch.file("t.npy", twice)), &["more data than the header"]);
    let entry = |name, start| {
        format!(r#""{name}":{{"dtype":"U8","shape":[1],"data_offsets":[{start},{}]}}"#, start + 1)
    };
    for (entries, cause) in [
        ([entry("a", 0), entry("b", 0)], "its bytes start at 0"),
        ([entry("a", 0), entry("a", 1)], "its bytes start at 1"),
    ] {
        let bytes = safetensors(&format!("{{{}}}", entries.join(",")), &[1, 2]);
        assert_refused(io::load_named(scratch.file("t.safetensors", bytes)), &[cause]);
    }
}

#[test]
fn the_wrong_call_or_name_points_to_the_right_one() {
    let (scratch, t) = (Scratch::new(), tensor![300]);
    assert_refused(io::load(scratch.file("t.npz", "x")), &["t.npz", "load_named"]);
    assert_refused(io::load_named(scratch.file("t.npy", "x")), &["`load`"]);
    assert_refused(io::load(scratch.file("t.xlsx", "x")), &["does not tell the format", ".csv"]);
    assert_refused(io::load_table(scratch.folder()), &["folder"]);
    assert_refused(io::save(scratch.path("absent/t.npy"), &t), &["folder does not exist"]);
    assert_refused(io::save(scratch.path("t-ubyte"), &t), &["0 to 255", "300"]);
    assert_refused(io::save(scratch.path("t.idx"), &Tensor::from(vec![1i64 << 40])), &["32 bits"]);
    assert_refused(io::save(scratch.path("t.csv"), &Tensor::zeros([1, 2, 3])), &["[1, 2, 3]"]);
    assert_refused(io::save_named(scratch.path("u.npz"), [("w", &t), ("w", &t)]), &["\"w\"", "twice"]);
    assert_refused(io::save_named(scratch.path("u.safetensors"), [("__metadata__", &t)]), &["__metadata__"]);
}
