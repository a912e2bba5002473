//! Weights as hubs publish them: in half floats, in shards, with metadata, and beside things that are no tensors.

use little_tensor::io;
use little_tensor::prelude::*;

use super::scratch::{Scratch, assert_refused, safetensors};

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/files");

#[test]
fn half_floats_load_as_f32_unless_they_are_asked_for() {
    let scratch = Scratch::new();
    for (file, half) in [("bf16", DType::BF16), ("f16", DType::F16)] {
        let path = format!("{SAMPLES}/{file}.safetensors");
        let (single, kept) = (io::load_named(&path).unwrap(), io::load_named_as(&path, half).unwrap());
        assert_eq!((single["fc1.bias"].dtype(), kept["fc1.bias"].dtype()), (DType::F32, half));
        assert_eq!(single, kept);

        let (copy, t) = (scratch.path("copy.safetensors"), kept["fc1.weight"].t());
        io::save_named(&copy, [("w", &t)]).unwrap();
        assert_eq!(io::list_named(&copy).unwrap()["w"].stored, file.to_uppercase());
        assert_eq!(io::load_named(&copy).unwrap()["w"], t);
        for name in ["t.npy", "t.idx", "t.csv"] {
            io::save(scratch.path(name), &t).unwrap();
            assert_eq!(io::load_as(scratch.path(name), half).unwrap(), t, "{name}");
        }
        io::save(scratch.path("odd.npy"), &Tensor::from([2049_i64])).unwrap();
        assert_refused(io::load_as(scratch.path("odd.npy"), half), &["cannot hold 2049"]);
        let read_back: Tensor = serde_json::from_str(&serde_json::to_string(&t).unwrap()).unwrap();
        assert_eq!((read_back.dtype(), read_back), (half, t));
    }
}

#[test]
fn one_member_that_is_no_tensor_does_not_refuse_the_rest() {
    let scratch = Scratch::new();
    let header = r#"{"a":{"dtype":"F8_E4M3","shape":[2],"data_offsets":[0,2]},
        "b":{"dtype":"U8","shape":[1],"data_offsets":[2,3]},"c":{"dtype":"NEW","shape":[9],"data_offsets":[3,4]}}"#;
    let path = scratch.file("mixed.safetensors", safetensors(header, &[1, 2, 3, 4]));
    assert_refused(io::load_named(&path), &["\"a\"", "F8_E4M3", "load_chosen"]);
    let listed = io::list_named(&path).unwrap();
    assert_eq!((&listed["c"].shape[..], &listed["c"].stored[..], listed["c"].dtype), (&[9][..], "NEW", None));
    assert_eq!(
        io::load_chosen(&path, |_, entry| entry.dtype).unwrap(),
        io::OrdMap::unit("b".to_owned(), tensor![3])
    );
    assert_refused(
        io::list_named(scratch.file("cut.safetensors", safetensors(header, &[1, 2, 3]))),
        &["\"c\"", "ends"],
    );

    let path = format!("{SAMPLES}/object_member.npz");
    let (listed, loaded) =
        (io::list_named(&path).unwrap(), io::load_chosen(&path, |_, entry| entry.dtype).unwrap());
    assert!(io::load_named(&path).is_err() && !loaded.is_empty() && loaded.len() < listed.len());
    assert!(loaded.iter().all(|(name, t)| t.shape() == listed[name].shape));
}

#[test]
fn metadata_comes_back() {
    let (scratch, texts) = (Scratch::new(), [("format", "pt"), ("note", "a \"quoted\"\nline, é")]);
    io::save_named_with(scratch.path("m.safetensors"), [("w", tensor![1])], texts).unwrap();
    let read = io::load_metadata(scratch.path("m.safetensors")).unwrap();
    assert!(read.iter().map(|(name, text)| (&name[..], &text[..])).eq(texts));
    assert!(!io::load_metadata(format!("{SAMPLES}/metadata.safetensors")).unwrap().is_empty());
    assert_refused(io::save_named_with(scratch.path("m.npz"), [("w", tensor![1])], texts), &["metadata"]);
}

#[test]
fn shards_are_read_through_their_index_and_only_from_its_folder() {
    let scratch = Scratch::new();
    std::fs::create_dir(scratch.path("model")).unwrap();
    io::save_named(scratch.path("model/1.safetensors"), [("a", tensor![1]), ("b", tensor![-1])]).unwrap();
    for name in ["model/2.safetensors", "outside.safetensors"] {
        io::save_named(scratch.path(name), [("b", tensor![2, 3])]).unwrap();
    }
    let index = |home: &str| {
        let index = serde_json::json!({"metadata": {"total_size": 24}, "weight_map": {"a": "1.safetensors", "b": home}});
        scratch.file("model/model.safetensors.index.json", index.to_string())
    };
    let path = index("2.safetensors");
    assert_eq!(io::load_named(&path).unwrap().leaves(), [tensor![1], tensor![2, 3]]);
    assert_eq!(io::list_named(&path).unwrap()["b"].shape, [2]);
    assert_eq!(io::load_metadata(&path).unwrap()["total_size"], "24");

    let absolute = scratch.path("outside.safetensors").display().to_string();
    for home in ["../outside.safetensors", "..\\outside.safetensors", &absolute, "..", ""] {
        assert_refused(io::load_named(index(home)), &["\"b\"", "own folder"]);
    }
    assert_refused(io::load_named(index("3.safetensors")), &["shard \"3.safetensors\""]);
    io::save_named(scratch.path("model/3.safetensors"), [("c", tensor![1])]).unwrap();
    assert_refused(io::load_named(index("3.safetensors")), &["\"b\"", "not there"]);
    assert_refused(io::load_named(scratch.file("bad.safetensors.index.json", "[1]")), &["weight_map"]);
}
