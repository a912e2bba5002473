//! A path or a file that does not suit the call is refused, with the cause.

use little_tensor::io::{self, Table};
use little_tensor::{Error, prelude::*};

use super::scratch::Scratch;

#[track_caller]
fn says<T>(result: Result<T, Error>, cause: &str) {
    let message = result.map(drop).unwrap_err().to_string();
    assert!(message.contains(cause) && message.contains("help:"), "{message}");
}

#[test]
fn a_path_that_does_not_suit_the_call() {
    let scratch = Scratch::new();
    let table = scratch.file("t.csv", "1,2\n");
    says(io::load(table.with_file_name("absent.npy")), "a relative one starts at the working folder");
    says(io::load(table.join("inside.npy")), "check the path");
    says(io::load_named(&table), "this format holds a table");
    says(io::load_named(scratch.file("t.npz.gz", "x")), "cannot be gzipped");
    says(Table::new(&Tensor::zeros([0, 2])).and_then(|none| io::save_table(&table, &none)), "has no cells");
}

#[test]
fn a_file_of_a_kind_that_is_not_read() {
    let scratch = Scratch::new();
    says(io::load(scratch.file("t.npy", b"\x93NUMPY\x09\x00")), "version 9.0");
    let header = br#"{"w":{"dtype":"F8_E4M3","shape":[1],"data_offsets":[0,1]}}"#;
    let bytes = [&(header.len() as u64).to_le_bytes()[..], header, &[0]].concat();
    says(io::load_named(scratch.file("t.safetensors", bytes)), "floats of under 16 bits");
    let late = format!("x,,y\n{}1,5,2\n", "1,,2\n".repeat(300));
    says(io::load_table(scratch.file("t.csv", late)), "line 302, column 2");
}
