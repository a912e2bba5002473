//! Draws from a key, by the same generators as on the processor.

use std::sync::LazyLock;

use super::shader::{Shader, words_of};
use super::{Kernels, THREADS};
use crate::error::Result;
use crate::ir::generators::{BLOCK, EDGES, FEW_ROWS};
use crate::ir::task::Access;
use crate::ir::{DType, Distribution, Draw, Kind, Scalar};

/// The numbers of a block that one thread draws.
const STRETCH: usize = 32;

/// For each stretch of a block, `x` to the power of its first place, modulo the generator's characteristic polynomial.
/// The lowest coefficients come first.
static JUMPS: LazyLock<Vec<[u32; 8]>> = LazyLock::new(|| {
    const CHARACTERISTIC: [u32; 8] =
        [0xb0f0f001, 0x9d116f2b, 0xcefd1a5e, 0x0280002b, 0x26259f85, 0x04b4edcf, 0x3f3ecb19, 0x0003c03c];
    let times_x = |terms: &[u32; 8]| {
        let carried = |word: usize| word.checked_sub(1).map_or(0, |lower| terms[lower] >> 31);
        Some(std::array::from_fn(|word| {
            (terms[word] << 1 | carried(word)) ^ (CHARACTERISTIC[word] * (terms[7] >> 31))
        }))
    };
    std::iter::successors(Some([1, 0, 0, 0, 0, 0, 0, 0]), times_x).take(BLOCK).step_by(STRETCH).collect()
});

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
        let fill = |first: &str, count: usize, jump: &str| {
            format!(
                "seed_with(mixed(mixed({stream}, {position}), ~Pair(block, 0u))); {jump}
for (var at = {first}; at < min({end}, {first} + {count}u); at++) {{ {} }}\n",
                out.set("at", &number)
            )
        };
        let (whole, blocks) = (fill(&format!("block * {BLOCK}u"), BLOCK, ""), len.div_ceil(BLOCK));
        // A normal number takes any number of draws, so no thread can know where its stretch begins.
        let is_normal = matches!(draw.from, Distribution::Normal | Distribution::TruncatedNormal { .. });
        if is_normal || len <= 2 * STRETCH {
            return self.for_each(shader, blocks, &format!("let block = index;\n{whole}"));
        }
        let (jumps, lanes) = (shader.table(JUMPS.iter().flatten().copied()), BLOCK / STRETCH);
        shader.globals += &format!("var<workgroup> went_astray: array<atomic<u32>, {}>;\n", THREADS / lanes);
        // An integer is seldom drawn again. If one is, the later stretches began too early, and one thread mends them.
        let body = format!(
            "let index = group * {THREADS}u + thread; let block = index / {lanes}u; let lane = index % {lanes}u;
let astray = &went_astray[thread / {lanes}u];
if lane == 0u {{ atomicStore(astray, 0u); }}
workgroupBarrier();
{}if drew_again {{ atomicStore(astray, 1u); }}
workgroupBarrier(); storageBarrier();
if lane == 0u && atomicLoad(astray) != 0u {{ {whole} }}\n",
            fill(&format!("index * {STRETCH}u"), STRETCH, &format!("jump_by({jumps}u + 8u * lane);"))
        );
        self.in_groups(shader, (blocks * lanes).div_ceil(THREADS), &body)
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
