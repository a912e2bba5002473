//! Files that claim, or inflate to, more than they may.

use std::io::{Cursor, Write};

use little_tensor::io;
use little_tensor::limits::{MAX_COLUMNS, MAX_HEADER_BYTES, MAX_INFLATED_BYTES, MAX_INFLATED_TABLE_BYTES};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::scratch::{Scratch, assert_refused, gzipped, npy, safetensors};

/// Gzip members that inflate to `mebibytes` of spaces.
fn endless(mebibytes: u64) -> Vec<u8> {
    gzipped(&vec![b' '; 1 << 20]).repeat(mebibytes as usize)
}

fn archive(members: &[(&str, &[u8])], method: CompressionMethod) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        zip.start_file(name, SimpleFileOptions::default().compression_method(method)).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// The archive, with each member of its directory said to be deflated from `size` bytes.
fn claiming(mut archive: Vec<u8>, size: u32) -> Vec<u8> {
    for at in 0..archive.len() {
        if archive[at..].starts_with(b"PK\x01\x02") {
            archive[at + 10] = 8;
            archive[at + 24..at + 28].copy_from_slice(&size.to_le_bytes());
        }
    }
    archive
}

#[test]
fn a_header_past_the_limit_is_refused() {
    let scratch = Scratch::new();
    let header = format!("{{}}{}", " ".repeat(MAX_HEADER_BYTES as usize - 2));
    assert!(io::load_named(scratch.file("a.safetensors", safetensors(&header, &[]))).unwrap().is_empty());
    assert_refused(
        io::load_named(scratch.file("b.safetensors", safetensors(&(header + " "), &[]))),
        &["limit"],
    );
    let long = [gzipped(b"\x93NUMPY\x02\x00\x00\x00\x00\x02"), endless(33)].concat();
    assert_refused(io::load(scratch.file("c.npy.gz", long)), &["header", "limit"]);
}

#[test]
fn a_shape_past_the_limits_is_refused_even_with_no_elements() {
    let scratch = Scratch::new();
    let deep = npy("|u1", &format!("({})", "1,".repeat(1000)), &[1]);
    assert_refused(io::load(scratch.file("a.npy", deep)), &["rank of 1000"]);
    assert_refused(io::load(scratch.file("b.npy", npy("<f4", "(0, 4611686018427387904)", &[]))), &["limit"]);
    assert_refused(io::load(scratch.file("c.npy", npy("<f4", "(-1,)", &[]))), &["shape"]);
    let nested = safetensors(&format!("{{\"a\":{}", "[".repeat(100_000)), &[]);
    assert_refused(io::load_named(scratch.file("d.safetensors", nested)), &["header"]);
}

#[test]
fn a_gzipped_tensor_is_never_inflated_past_its_header_or_the_limit() {
    let scratch = Scratch::new();
    let tail = endless((MAX_INFLATED_BYTES >> 20) + 1024);
    let small = [gzipped(&npy("|u1", "(4,)", &[])), tail.clone()].concat();
    assert_refused(io::load(scratch.file("a.npy.gz", small)), &["more data than the header"]);
    let header = gzipped(&npy("|u1", &format!("({},)", MAX_INFLATED_BYTES + 1), &[]));
    assert_refused(io::load(scratch.file("b.npy.gz", &header)), &["needs 8589934593 bytes"]);
    assert_refused(io::load(scratch.file("c.npy.gz", [header, tail].concat())), &["inflates past the limit"]);
}

#[test]
fn a_gzipped_table_is_never_inflated_past_the_limit() {
    let scratch = Scratch::new();
    let path = scratch.file("t.csv.gz", endless(8 * (MAX_INFLATED_TABLE_BYTES >> 20)));
    assert_refused(io::load_table(path), &["inflates past the limit"]);
}

#[test]
fn an_archive_is_held_to_its_own_length_and_to_the_limit() {
    let scratch = Scratch::new();
    let load = |bytes| io::load_named(scratch.file("t.npz", bytes));
    let padded = npy("|u1", "(1,)", &vec![0; 4 << 20]);
    assert_refused(
        load(archive(&[("w.npy", &padded)], CompressionMethod::Deflated)),
        &["\"w\"", "more data"],
    );
    let small = archive(&[("w.npy", &npy("|u1", "(4000000000,)", &[]))], CompressionMethod::Deflated);
    assert_refused(load(claiming(small, 4_000_000_100)), &["claims more data"]);
    let large = archive(&["a", "b", "c"].map(|name| (name, &padded[..])), CompressionMethod::Stored);
    assert_refused(load(claiming(large, 4_000_000_000)), &["inflates past the limit"]);
}

#[test]
fn no_member_of_an_archive_hides_another() {
    let (scratch, one) = (Scratch::new(), npy("|u1", "()", &[1]));
    let alike = archive(&[("w.npy", &one), ("w", &one)], CompressionMethod::Stored);
    assert_refused(io::load_named(scratch.file("a.npz", alike)), &["same name"]);
    let mut equal = archive(&[("left", &one), ("loft", &one)], CompressionMethod::Stored);
    while let Some(at) = equal.windows(4).position(|name| name == b"loft") {
        equal[at + 1] = b'e';
    }
    assert_refused(io::load_named(scratch.file("b.npz", equal)), &["same name"]);
}

#[test]
fn a_row_past_the_limit_is_refused() {
    let scratch = Scratch::new();
    let row = "1 ".repeat(MAX_COLUMNS + 1) + "\n";
    assert_refused(io::load_table(scratch.file("t.txt", row.repeat(2))), &["line 1,", "limit of 1048576"]);
    assert_refused(
        io::save(scratch.path("t.csv"), &little_tensor::Tensor::zeros([1, MAX_COLUMNS + 1])),
        &["limit"],
    );
}
