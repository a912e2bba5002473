//! Bytes to read, with a bound on how many there are, so that no header is taken at its word.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;

use super::fault::{Fault, FileResult};
use crate::limits::{MAX_HEADER_BYTES, MAX_INFLATED_BYTES, MAX_INFLATED_TABLE_BYTES};
use crate::tensor::Tensor;

/// No byte of a deflate stream gives more bytes than this.
pub(super) const DEFLATE_RATIO: u64 = 1032;

pub(super) struct BoundedReader<'a> {
    reader: Box<dyn Read + 'a>,
    /// The most bytes that can be left: the exact count, unless it is gzipped.
    left: u64,
    is_gzipped: bool,
}

/// Opens a file, and gives its length.
pub(super) fn open(path: &Path) -> FileResult<(BufReader<File>, u64)> {
    // Asked before opening, which would wait for ever on a pipe.
    if !path.metadata()?.is_file() {
        return Err(Fault::new("this is a folder, a pipe or a device", "give the path of an ordinary file"));
    }
    let file = File::open(path)?;
    match file.metadata()?.len() {
        0 => Err(Fault::damaged("the file is empty, so it holds no data")),
        len => Ok((BufReader::new(file), len)),
    }
}

impl<'a> BoundedReader<'a> {
    pub fn new(reader: impl Read + 'a, len: u64) -> BoundedReader<'a> {
        BoundedReader { reader: Box::new(reader), left: len, is_gzipped: false }
    }

    /// Goes by content, because browsers inflate a download and keep its `.gz`.
    pub fn plain_or_gzipped(path: &Path) -> FileResult<BoundedReader<'a>> {
        let (mut file, len) = open(path)?;
        if !file.fill_buf()?.starts_with(b"\x1f\x8b") {
            return Ok(BoundedReader::new(file, len));
        }
        let most = len.saturating_mul(DEFLATE_RATIO);
        Ok(BoundedReader { is_gzipped: true, ..BoundedReader::new(MultiGzDecoder::new(file), most) })
    }

    /// The reader for the next `bytes`, which `what` needs.
    pub fn claim(&mut self, bytes: u64, what: &str) -> FileResult<&mut dyn Read> {
        if bytes > self.left {
            let held = if self.is_gzipped { "at most" } else { "only" };
            return Err(Fault::damaged(format!(
                "{what} needs {bytes} bytes, but the file ends after {held} {} more",
                self.left
            )));
        }
        if self.is_gzipped {
            check_inflated(bytes)?;
        }
        self.left -= bytes;
        Ok(&mut self.reader)
    }

    /// The next `len` bytes of a header.
    pub fn header(&mut self, len: u64) -> FileResult<Vec<u8>> {
        let reader = self.claim(len, "the header")?;
        check_header(len)?;
        let mut bytes = Vec::new();
        if reader.take(len).read_to_end(&mut bytes)? as u64 != len {
            return Err(Fault::damaged("the file ends inside the header"));
        }
        Ok(bytes)
    }

    pub fn header_field<const N: usize>(&mut self) -> FileResult<[u8; N]> {
        Ok(self.header(N as u64)?.try_into().expect("a header has the length asked for"))
    }

    /// Lends all the bytes of a table to `work`.
    pub fn with_text<R>(mut self, work: impl FnOnce(&[u8]) -> FileResult<R>) -> FileResult<R> {
        if !self.is_gzipped {
            // A tensor has huge pages. In a vector, page faults would take longer than the reading.
            let len = usize::try_from(self.left).unwrap_or(usize::MAX);
            let fill = |words: &mut [i64]| -> FileResult<()> {
                Ok(self.reader.read_exact(&mut bytemuck::cast_slice_mut(words)[..len])?)
            };
            let words = Tensor::try_filled(&[len.div_ceil(8)], fill)?;
            return words.with_values("load", |words: &[i64]| work(&bytemuck::cast_slice(words)[..len]))?;
        }
        let mut bytes = Vec::new();
        let mut reader = self.reader.take(MAX_INFLATED_TABLE_BYTES);
        reader.read_to_end(&mut bytes)?;
        if reader.into_inner().read(&mut [0])? > 0 {
            return Err(past_inflation(MAX_INFLATED_TABLE_BYTES));
        }
        work(&bytes)
    }

    /// Checks that nothing is left. Only this read makes gzip and zip compare their checksums.
    pub fn finish(mut self) -> FileResult<()> {
        match self.reader.read(&mut [0])? {
            0 => Ok(()),
            _ => Err(Fault::new(
                "there is more data than the header describes",
                "save it again, with one call for each file",
            )),
        }
    }
}

pub(super) fn check_header(len: u64) -> FileResult<()> {
    if len <= MAX_HEADER_BYTES {
        return Ok(());
    }
    let cause = format!("a header of {len} bytes is past the limit of {MAX_HEADER_BYTES}");
    Err(Fault::new(cause, "keep fewer tensors in one file"))
}

pub(super) fn check_inflated(bytes: u64) -> FileResult<()> {
    if bytes <= MAX_INFLATED_BYTES { Ok(()) } else { Err(past_inflation(MAX_INFLATED_BYTES)) }
}

fn past_inflation(limit: u64) -> Fault {
    Fault::new(
        format!("it inflates past the limit of {limit} bytes"),
        "if you trust the file, decompress it and load the result",
    )
}
