//! One shader as it is written: its buffers, and the words that give it its sizes, strides and constants.
//!
//! Those are data, and not text. So one compiled shader serves many shapes, and no compiler can fold a NaN away.

use std::fmt::Write;
use std::sync::Arc;

use itertools::Itertools;
use smallvec::SmallVec;

use super::{Kernels, THREADS};
use crate::error::{Error, Result};
use crate::gpu::device::{GRID_WIDTH, MOST_WORDS};
use crate::gpu::wgsl;
use crate::ir::task::Access;
use crate::ir::{DType, Func, Scalar};
use crate::shape::{Strides, merged};

pub(in crate::gpu) struct Kernel {
    pub source: String,
    /// The slot of each buffer.
    pub buffers: Vec<usize>,
    pub is_written: Vec<bool>,
    pub words: Vec<u32>,
    /// The words that a run fills in, each with a slot: where that begins, or the number that it is.
    pub blanks: Vec<(usize, usize)>,
    pub groups: u32,
    /// What it may fail in.
    pub funcs: Arc<[Option<Func>]>,
}

impl Kernel {
    pub fn slots(&self) -> impl Iterator<Item = usize> {
        self.blanks.iter().map(|&(_, slot)| slot)
    }
}

pub(in crate::gpu) fn words_of(number: Scalar) -> [u32; 2] {
    let (float, whole) = (number.to_f64(), number.as_integer());
    let bits = match number.kind.stored() {
        DType::F32 => (float as f32).to_bits().into(),
        DType::F64 => float.to_bits(),
        DType::I64 => whole.expect("it is an integer") as u64,
        DType::BF16 => half::bf16::from_f64(float).to_bits().into(),
        DType::F16 => half::f16::from_f64(float).to_bits().into(),
    };
    [bits as u32, (bits >> 32) as u32]
}

pub(super) struct Shader<'a> {
    has_f64: bool,
    is_number: &'a [bool],
    /// Word 0 is 0, which no compiler can know. Word 1 is the number of the cell for its faults.
    words: Vec<u32>,
    blanks: Vec<(usize, usize)>,
    buffers: Vec<(usize, DType, bool)>,
    funcs: Vec<Option<Func>>,
    /// A count that does not fit a word.
    excess: Option<usize>,
    /// Declarations, beside those of the library.
    pub globals: String,
}

impl<'a> Kernels<'a> {
    pub(super) fn shader(&self) -> Shader<'a> {
        Shader {
            has_f64: self.abilities.has_f64,
            is_number: self.is_number,
            words: vec![0; 2],
            blanks: Vec::new(),
            buffers: Vec::new(),
            funcs: Vec::new(),
            excess: None,
            globals: String::new(),
        }
    }

    /// Adds a kernel whose `body` runs once for each `index` below `count`.
    pub(super) fn for_each(&mut self, mut shader: Shader<'_>, count: usize, body: &str) -> Result<()> {
        let end = shader.count(count);
        let body =
            format!("let index = group * {THREADS}u + thread;\nif index >= {end} {{ return; }}\n{body}");
        self.in_groups(shader, count.div_ceil(THREADS), &body)
    }

    /// Adds a kernel whose `body` runs in each `thread` of each `group`.
    pub(super) fn in_groups(&mut self, mut shader: Shader<'_>, groups: usize, body: &str) -> Result<()> {
        let end = shader.count(groups);
        if let Some(count) = shader.excess.or((groups > 1 << 30).then_some(groups)) {
            let cause = format!("a pass over {count} positions is more than a shader can count");
            return Err(Error::new(
                "gpu",
                cause,
                "work on smaller batches, or bring the operands back with `to_cpu`",
            ));
        }
        assert!(shader.words.len() <= MOST_WORDS, "the planner bounds the accesses and the terms");
        let mut source = format!(
            "@group(0) @binding(0) var<uniform> words: array<vec4<u32>, {}>;\n",
            shader.words.len().div_ceil(4)
        );
        let mut is_written = Vec::new();
        let mut declare = |name: &str, element: &str, writes: bool| {
            is_written.push(writes);
            let (binding, mode) = (is_written.len(), if writes { "read_write" } else { "read" });
            _ = writeln!(
                source,
                "@group(0) @binding({binding}) var<storage, {mode}> {name}: array<{element}>;"
            );
        };
        for (k, &(_, dtype, writes)) in shader.buffers.iter().enumerate() {
            // Two threads may write the halves of one word.
            declare(
                &format!("buffer{k}"),
                if writes && dtype.is_half() { "atomic<u32>" } else { shader.ty(dtype) },
                writes,
            );
        }
        if !shader.funcs.is_empty() {
            declare("cells", "atomic<u32>", true);
        }
        _ = write!(
            source,
            "{}@compute @workgroup_size({THREADS})
fn main(@builtin(workgroup_id) grid: vec3<u32>, @builtin(local_invocation_index) thread: u32) {{
let group = grid.y * {GRID_WIDTH}u + grid.x;
if group >= {end} {{ return; }}
{body}}}\n",
            shader.globals
        );
        self.list.push(Kernel {
            source: wgsl::linked(source),
            buffers: shader.buffers.iter().map(|&(slot, ..)| slot).collect(),
            is_written,
            words: shader.words,
            blanks: shader.blanks,
            groups: groups as u32,
            funcs: shader.funcs.into(),
        });
        Ok(())
    }
}

impl Shader<'_> {
    /// The type of a value. A half float is its bits, and so is an `f64` that the device can only store.
    pub fn ty(&self, dtype: DType) -> &'static str {
        match dtype {
            DType::F32 => "f32",
            DType::F64 if self.has_f64 => "f64",
            DType::F64 | DType::I64 => "Pair",
            DType::BF16 | DType::F16 => "u32",
        }
    }

    /// What the names of the library's functions for this type end in.
    pub fn suffix(&self, dtype: DType) -> String {
        if dtype == DType::F64 && !self.has_f64 { "stored".into() } else { dtype.to_string() }
    }

    /// `text`, with this type for each `T`.
    pub fn typed(&self, text: &str, dtype: DType) -> String {
        wgsl::typed(text, self.ty(dtype), &self.suffix(dtype))
    }

    pub fn word(&mut self, word: u32) -> String {
        self.words.push(word);
        let place = self.words.len() - 1;
        format!("words[{}].{}", place / 4, ["x", "y", "z", "w"][place % 4])
    }

    /// The number of the first of these words, for `word_at`.
    pub fn table(&mut self, words: impl Iterator<Item = u32>) -> usize {
        let first = self.words.len();
        self.words.extend(words);
        first
    }

    pub fn count(&mut self, count: usize) -> String {
        self.excess = self.excess.or((count > 1 << 31).then_some(count));
        self.word(count as u32)
    }

    /// Indices wrap around, so a negative stride needs no sign.
    pub fn stride(&mut self, stride: isize) -> String {
        if (0..=1).contains(&stride) { format!("{stride}u") } else { self.word(stride as u32) }
    }

    pub fn number(&mut self, number: Scalar) -> String {
        let [low, high] = words_of(number).map(|word| self.word(word));
        format!("from_words_{}({low}, {high})", self.suffix(number.kind.stored()))
    }

    pub fn reader(&mut self, access: &Access) -> Place {
        self.place(access, false)
    }

    pub fn writer(&mut self, access: &Access) -> Place {
        self.place(access, true)
    }

    fn place(&mut self, access: &Access, is_written: bool) -> Place {
        let &Access { slot, dtype, offset, .. } = access;
        self.blanks.push((self.words.len(), slot));
        if self.is_number.get(slot) == Some(&true) {
            return Place { dtype, buffer: None, start: self.number(Scalar::of(dtype, 0.0)) };
        }
        let known = self.buffers.iter().position(|&(own, ..)| own == slot);
        self.buffers.extend(known.is_none().then_some((slot, dtype, is_written)));
        Place {
            dtype,
            buffer: Some(known.unwrap_or(self.buffers.len() - 1)),
            start: self.word(offset as u32),
        }
    }

    /// A statement that reports the integer `culprit`, if what `func` has just computed went wrong.
    pub fn report(&mut self, func: Option<&Func>, culprit: &str) -> String {
        self.funcs.push(func.cloned());
        format!("report({}u, {culprit});\n", self.funcs.len() - 1)
    }

    /// Some axes as one run of positions. Each has a length, and a stride for each of several accesses.
    pub fn axes(&mut self, axes: impl Iterator<Item = (usize, Strides)>) -> Axes {
        let merged = merged(axes.filter(|(len, _)| *len > 1));
        let mut all = Axes { count: merged.iter().map(|(len, _)| len).product(), list: Vec::new() };
        for (len, strides) in merged {
            // Accesses that move alike share their arithmetic.
            let mut known = SmallVec::<(isize, String), 4>::new();
            let mut name = |stride: isize| match known.iter().find(|(own, _)| *own == stride) {
                Some((_, name)) => name.clone(),
                None => {
                    known.push((stride, self.stride(stride)));
                    known[known.len() - 1].1.clone()
                }
            };
            let strides = strides.into_iter().map(&mut name).collect();
            all.list.push((self.count(len), strides));
        }
        all
    }

    /// `axes`, for these axes of a space.
    pub fn axes_of(
        &mut self,
        space: &[usize],
        axes: impl Iterator<Item = usize>,
        accesses: &[&Access],
    ) -> Axes {
        self.axes(
            axes.map(|axis| (space[axis], accesses.iter().map(|access| access.strides[axis]).collect())),
        )
    }
}

/// Where the elements of an access begin: in a buffer, or as the one number that it is.
pub(super) struct Place {
    pub dtype: DType,
    buffer: Option<usize>,
    start: String,
}

impl Place {
    pub fn get(&self, offset: &str) -> String {
        let index = format!("{} + {offset}", self.start);
        match self.buffer {
            None => self.start.clone(),
            Some(k) if self.dtype.is_half() => format!("half_in(buffer{k}[({index}) >> 1u], {index})"),
            Some(k) => format!("buffer{k}[{index}]"),
        }
    }

    /// `get`, as `F32` if it is a half float.
    pub fn widened(&self, offset: &str) -> String {
        if self.dtype.is_half() {
            format!("f32_from_{}({})", self.dtype, self.get(offset))
        } else {
            self.get(offset)
        }
    }

    pub fn set(&self, offset: &str, value: &str) -> String {
        let (k, index) = (self.buffer.expect("a number is only read"), format!("{} + {offset}", self.start));
        if !self.dtype.is_half() {
            return format!("buffer{k}[{index}] = {value};\n");
        }
        format!(
            "{{ let at = {index}; let shift = 16u * (at & 1u);
atomicAnd(&buffer{k}[at >> 1u], ~(0xffffu << shift)); atomicOr(&buffer{k}[at >> 1u], ({value}) << shift); }}\n"
        )
    }
}

pub(super) struct Axes {
    pub count: usize,
    /// The length and the strides of each, the outermost first.
    list: Vec<(String, Vec<String>)>,
}

impl Axes {
    /// Statements that give the coordinates of the position at `index` a `name`.
    pub fn locate(&self, name: &str, index: &str) -> String {
        let (mut text, mut rest) = (String::new(), format!("({index})"));
        for (axis, (len, _)) in self.list.iter().enumerate().rev() {
            if axis == 0 {
                _ = writeln!(text, "let {name}_0 = {rest};");
            } else {
                _ = writeln!(
                    text,
                    "let {name}_r{axis} = {rest} / {len}; let {name}_{axis} = {rest} - {name}_r{axis} * {len};"
                );
                rest = format!("{name}_r{axis}");
            }
        }
        text
    }

    /// How far one of the accesses has moved at the position of this `name`.
    pub fn offset(&self, name: &str, access: usize) -> String {
        let moves = self.list.iter().enumerate().filter(|(_, (_, strides))| strides[access] != "0u");
        let sum =
            moves.map(|(axis, (_, strides))| format!("{name}_{axis} * {}", strides[access])).join(" + ");
        if sum.is_empty() { "0u".into() } else { sum }
    }
}
