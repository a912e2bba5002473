//! A stable sort, in which each thread finds the place of one number.
//!
//! In a short run, that is a count of those that come before it. Then runs are merged in pairs: a number's place is
//! that in its own run, plus the place that a binary search finds for it in the other.

use super::Kernels;
use super::running::Lines;
use crate::error::Result;
use crate::ir::task::{Access, SortTask};
use crate::ir::{DType, Sorting};
use crate::shape::Shape;

const FIRST_RUN: usize = 256;

/// Whether `a` is sorted before `b`.
pub(super) fn precedes(a: &str, b: &str, descending: bool) -> String {
    let less = if descending { format!("less_T({b}, {a})") } else { format!("less_T({a}, {b})") };
    format!("({less} || (nan_T({b}) && !nan_T({a})))")
}

impl Kernels<'_> {
    pub(super) fn sort(&mut self, SortTask { how, rows, len, from, to }: &SortTask) -> Result<()> {
        let in_rows = |access: &Access, len: usize| Access { strides: [len as isize, 1].into(), ..*access };
        self.order(&Shape::of(&[*rows, *len]), &in_rows(from, *len), *how, &in_rows(to, how.count))
    }

    /// Sorts each line of `from`.
    pub(super) fn order(&mut self, space: &Shape, from: &Access, how: Sorting, to: &Access) -> Result<()> {
        let Sorting { count: kept, descending, positions } = how;
        self.computes("sort", from.dtype)?;
        let (len, mut run, mut earlier) = (space[space.len() - 1], FIRST_RUN, None);
        let precedes = |a, b| precedes(a, b, descending);
        loop {
            let (is_last, mut shader) = (run >= len, self.shader());
            let next = if is_last { to.clone() } else { self.row_major(DType::I64, space) };
            let accesses: Vec<_> = [from].into_iter().chain(&earlier).chain([&next]).collect();
            let lines = Lines::new(&mut shader, space, len, &accesses, accesses.len() - 1);
            let (run_len, end) = (shader.count(run), shader.count(if is_last { kept } else { len }));
            let goes_first = format!("select({}, !{}, other < part)", precedes("y", "x"), precedes("x", "y"));
            let search = match earlier {
                None => format!(
                    "let source = part; let x = {}; var place = first;
for (var other = first; other < min(len, first + {run_len}); other++) {{ let y = {}; place += u32({goes_first}); }}",
                    lines.get(0, "part"),
                    lines.get(0, "other"),
                ),
                Some(_) => format!(
                    "let source = {}.x; let x = {}; let half = {run_len} / 2u;
let beside = min(len, (part ^ half) & ~(half - 1u)); var low = beside; var high = min(len, beside + half);
while low < high {{
let other = (low + high) / 2u; let position = {}.x; let y = {};
if {goes_first} {{ low = other + 1u; }} else {{ high = other; }}
}}
let place = first + (part & (half - 1u)) + (low - beside);",
                    lines.get(1, "part"),
                    lines.get(0, "source"),
                    lines.get(1, "other"),
                    lines.get(0, "position"),
                ),
            };
            let store = lines.set(
                accesses.len() - 1,
                "place",
                if is_last && !positions { "x" } else { "Pair(source, 0u)" },
            );
            let body = format!(
                "{}let first = part & ~({run_len} - 1u);\n{search}\nif place < {end} {{ {store} }}\n",
                lines.start
            );
            let body = shader.typed(&body, from.dtype);
            self.for_each(shader, lines.count, &body)?;
            if is_last {
                return Ok(());
            }
            (run, earlier) = (2 * run, Some(next));
        }
    }
}
