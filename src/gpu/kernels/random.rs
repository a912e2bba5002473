//! Draws from a key, by the same generators as on the processor.

use super::Kernels;
use super::shader::{Shader, words_of};
use crate::error::Result;
use crate::ir::generators::{BLOCK, EDGES, FEW_ROWS};
use crate::ir::task::Access;
use crate::ir::{DType, Distribution, Draw, Kind, Scalar};

fn integer(shader: &mut Shader<'_>, value: i64) -> String {
    shader.number(Scalar::integer(Kind::I64, value))
}

impl Kernels<'_> {
    pub(super) fn draw(&mut self, draw: &Draw, key: &[Access; 2], to: &Access) -> Result<()> {
        let (len, mut shader) = (draw.shape.size(), self.shader());
        let [stream, position] = key.each_ref().map(|word| shader.reader(word).get("0u"));
        let (out, end) = (shader.writer(to), shader.count(len));
        let number = match draw.from {
            Distribution::Permutation => return self.permutation(len, key, to),
            Distribution::Epochs { rows } => {
                let shuffle = if rows <= FEW_ROWS { "row_among_few" } else { "row_among_many" };
                let body = format!(
                    "let rows = {}; let turn = turn_of({position}, {end}, index, rows);\n{}",
                    shader.count(rows),
                    out.set(
                        "index",
                        &format!("Pair({shuffle}(turn.z, rows, mixed(~{stream}, turn.xy)), 0u)")
                    )
                );
                return self.for_each(shader, len, &body);
            }
            Distribution::Uniform => format!("uniform_{}()", shader.suffix(draw.dtype)),
            Distribution::Normal => self.normal(&mut shader, draw.dtype, None)?,
            Distribution::TruncatedNormal { low, high } => {
                self.normal(&mut shader, draw.dtype, Some([low, high].map(Scalar::to_f64)))?
            }
            Distribution::Integers { low, high } => {
                format!(
                    "sum_of({}, below({}))",
                    integer(&mut shader, low),
                    integer(&mut shader, high.wrapping_sub(low))
                )
            }
            Distribution::Mask { dropped } => {
                let [zero, one] = [0.0, 1.0].map(|value| shader.number(Scalar::of(draw.dtype, value)));
                format!("select({zero}, {one}, next_bits().y >= {})", shader.word(dropped))
            }
        };
        let body = format!(
            "seed_with(mixed(mixed({stream}, {position}), ~Pair(index, 0u)));
for (var at = index * {BLOCK}u; at < min({end}, (index + 1u) * {BLOCK}u); at++) {{ {} }}\n",
            out.set("at", &number)
        );
        self.for_each(shader, len.div_ceil(BLOCK), &body)
    }

    /// The next normal number. Whether a candidate is kept is decided in the best type that the device has.
    fn normal(&self, shader: &mut Shader<'_>, dtype: DType, bounds: Option<[f64; 2]>) -> Result<String> {
        self.computes("normal", dtype)?;
        let best = if self.abilities.has_f64 { DType::F64 } else { DType::F32 };
        let edges = shader.table(EDGES.iter().flat_map(|&edge| words_of(Scalar::of(best, edge))));
        let number = match bounds {
            None => format!("normal_{best}({edges}u)"),
            Some([low, high]) => {
                let (sign, bounds) = if -low > high { ("-", [-high, -low]) } else { ("", [low, high]) };
                let [low, high] = bounds.map(|bound| shader.number(Scalar::of(best, bound)));
                format!("{sign}normal_between_{best}({edges}u, {low}, {high})")
            }
        };
        Ok(format!("{}({number})", shader.ty(dtype)))
    }

    /// One thread shuffles, a block at a time, and leaves the generator's state for the next.
    fn permutation(&mut self, len: usize, key: &[Access; 2], to: &Access) -> Result<()> {
        let saved = self.row_major(DType::I64, &[4]);
        for first in (0..len).step_by(BLOCK) {
            let mut shader = self.shader();
            let [stream, position] = key.each_ref().map(|word| shader.reader(word).get("0u"));
            let [out, saved] = [to, &saved].map(|access| shader.writer(access));
            let body = format!(
                "let first = {}; seed_with(mixed(mixed({stream}, {position}), ~Pair()));
for (var k = 0u; k < 4u && first > 0u; k++) {{ generator[k] = {}; }}
for (var at = first; at < {}; at++) {{ let other = below(Pair(at + 1u, 0u)).x; {}{} }}
for (var k = 0u; k < 4u; k++) {{ {} }}\n",
                shader.count(first),
                saved.get("k"),
                shader.count(len.min(first + BLOCK)),
                out.set("at", &out.get("other")),
                out.set("other", "Pair(at, 0u)"),
                saved.set("k", "generator[k]"),
            );
            self.for_each(shader, 1, &body)?;
        }
        Ok(())
    }
}
