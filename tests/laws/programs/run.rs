//! What the steps of a program do. They look only at shapes, so a program can be compiled.

use little_tensor::Slice;
use little_tensor::prelude::*;

use super::program::{Kind, Step};
use crate::support::Dice;

#[derive(Clone, Copy)]
pub struct Room {
    /// A larger value is averaged down.
    pub numbers: usize,
    /// How many more calls an eager `ext` may make for each one so far.
    pub cells: usize,
    /// How many gradients are being taken. A `prim1` has only one.
    pub gradients: usize,
    /// One of them may go backwards, which it cannot through a compiled `repeat_while`.
    pub goes_backwards: bool,
    /// Loops are written out in Rust.
    pub unrolls: bool,
}

/// The last value that `steps` make of `values`, mixed with another so that fewer steps are dead.
pub fn run(steps: &[Step], values: &[Tensor], room: Room) -> Tensor {
    let mut values = values.to_vec();
    for step in steps {
        let mut value = perform(step, &values, room);
        while value.size() > room.numbers || value.rank() > 4 {
            value = value.mean(0);
        }
        values.push(value);
    }
    let last = &values[values.len() - 1];
    match steps.last() {
        Some(step) if step.seed % 2 == 0 => last + fitted(&values[values.len() - 2], &last.shape()),
        _ => last.clone(),
    }
}

/// `t`, averaged along the axes that keep it from broadcasting to `shape`.
fn fitted(t: &Tensor, shape: &[usize]) -> Tensor {
    let t = t.mean((0..t.rank().saturating_sub(shape.len())).collect::<Vec<_>>());
    let clashes = |&axis: &usize| ![1, shape[shape.len() - t.rank() + axis]].contains(&t.shape()[axis]);
    t.mean(keep((0..t.rank()).filter(clashes).collect::<Vec<_>>()))
}

fn constant(dice: &mut Dice, shape: &[usize], like: &Tensor) -> Tensor {
    dice.reals(shape).cast(like.dtype())
}

/// Clear of ties and of 0, where rounding alone could choose another branch.
fn jittered(dice: &mut Dice, t: &Tensor) -> Tensor {
    t + constant(dice, &t.shape(), t)
}

fn of_rank_at_least(rank: usize, t: &Tensor) -> Tensor {
    (t.rank()..rank).fold(t.clone(), |t, _| t.unsqueeze(0))
}

/// The lowest base rank from `wanted` up that leaves no more than `cells` cells.
fn base_for(t: &Tensor, wanted: usize, cells: usize) -> (usize, usize) {
    let count = |base: usize| t.shape()[..t.rank() - base].iter().product::<usize>();
    let base = (wanted..=t.rank()).find(|&base| count(base) <= cells).expect("one cell always fits");
    (base, count(base))
}

fn perform(step: &Step, values: &[Tensor], room: Room) -> Tensor {
    let dice = &mut Dice(step.seed.into());
    let x = &values[if dice.one_in(4) { dice.below(values.len()) } else { values.len() - 1 }];
    let y = &values[dice.below(values.len())];
    let (row, matrix) = (of_rank_at_least(1, x), of_rank_at_least(2, x));
    let (axis, axes) = (
        dice.below(row.rank()),
        dice.shuffled(x.rank())[..dice.below(x.rank().min(2) + 1).max(x.rank().min(1))].to_vec(),
    );
    let (len, beside) = (row.shape()[axis], || fitted(y, &x.shape()));
    let body = |more: &[Tensor], room: Room| run(&step.body, &[values, more].concat(), room);
    match (step.kind, dice.below(8)) {
        (Kind::Smooth, 0) => x.tanh(),
        (Kind::Smooth, 1) => x.sin().exp(),
        (Kind::Smooth, 2) => (sqr(x) + 1).log(),
        (Kind::Smooth, 3) => (sqr(x) + 0.5).sqrt(),
        (Kind::Smooth, 4) => x.sigmoid() - x.cos(),
        (Kind::Smooth, 5) => -x.softplus(),
        (Kind::Smooth, 6) => x.gelu(),
        (Kind::Smooth, _) => 0.5 * x + 1,

        (Kind::Kinked, 0..3) => rectify(&jittered(dice, x)),
        (Kind::Kinked, 3) => abs(&jittered(dice, x)),
        (Kind::Kinked, 4) => jittered(dice, x).clamp(-1, 1),
        (Kind::Kinked, _) => jittered(dice, x).maximum(beside()),
        (Kind::Select, _) => select(jittered(dice, x).greater(0), beside(), x),

        (Kind::Arithmetic, 0 | 1) => x + beside(),
        (Kind::Arithmetic, 2) => beside() - 0.5 * x,
        (Kind::Arithmetic, 3 | 4) => x * beside().tanh(),
        (Kind::Arithmetic, 5) => x / (sqr(&beside()) + 1),
        (Kind::Arithmetic, 6) => (x.sin() + 1.5).pow(beside().tanh()),
        (Kind::Arithmetic, _) if x.size() * y.size() > 4 * room.numbers => x * beside().cos(),
        (Kind::Arithmetic, _) => x.reshape([&x.shape()[..], &vec![1; y.rank()]].concat()) - y,

        (Kind::Reduce, 0) => x.mean(axes),
        (Kind::Reduce, 1) => x.mean(keep(axes)),
        (Kind::Reduce, 2) => (x * beside()).mean(axes).tanh(),
        (Kind::Reduce, 3) => jittered(dice, x).max(axes),
        (Kind::Reduce, 4) => x - jittered(dice, x).min(keep(axes)),
        (Kind::Reduce, 5) => row.cumsum(axis) / len,
        (Kind::Reduce, 6) => x.logsumexp(axes),
        (Kind::Reduce, _) => x - x.mean(keep(axes)),

        (Kind::Normalise, 0..3) => row.softmax(),
        (Kind::Normalise, 3) => row.log_softmax(),
        (Kind::Normalise, 4 | 5) => x / (x.var(keep(axes), 0) + 1).sqrt(),
        (Kind::Normalise, _) => {
            let last = &row.shape()[row.rank() - 1..];
            row.layer_norm(&fitted(y, last).tanh().broadcast_to(last), &constant(dice, last, x), 0.5)
        }

        (Kind::View, 0 | 1) => x.permute(dice.shuffled(x.rank())),
        (Kind::View, 2) => row.tref(dice.below(row.tlen())),
        (Kind::View, 3) => flatten(&matrix),
        (Kind::View, 4) => {
            x.reshape(dice.shuffled(x.rank()).iter().map(|&a| x.shape()[a]).collect::<Vec<_>>())
        }
        (Kind::View, 5) => {
            let mut wider = row.shape().to_vec();
            wider.insert(axis, 1 + dice.below(3));
            row.unsqueeze(axis).broadcast_to(wider)
        }
        (Kind::View, _) => {
            let part = |&len: &usize| step_of(dice, len);
            x.slice(x.shape().iter().map(part).collect::<Vec<_>>())
        }

        (Kind::Window, choice) => {
            let sides = [2, 1].map(|back| matrix.shape()[matrix.rank() - back]);
            let [window, stride] = [0; 2].map(|_| sides.map(|side| 1 + dice.below(side.min(3))));
            match choice {
                0..3 => matrix.avg_pool2d(window, stride),
                3..6 => jittered(dice, &matrix).max_pool2d(window, stride),
                _ => {
                    let images = of_rank_at_least(3, x);
                    let shape = [2, images.shape()[images.rank() - 3], window[0], window[1]];
                    let kernel = constant(dice, &shape, x) * fitted(y, &shape).cos();
                    images.conv2d(&kernel, stride, [dice.below(2), dice.below(2)]) / kernel.size()
                }
            }
        }

        (Kind::Take, _) => {
            row.take(axis, (0..1 + dice.below(len + 1)).map(|_| dice.below(len)).collect::<Vec<_>>())
        }
        (Kind::TakeVarying, choice) => {
            // The positions come from either value, so the table, the positions or both may vary under `ext`.
            let (table, scores) = if choice % 2 == 0 { (&row, y) } else { (&of_rank_at_least(1, y), x) };
            let axis = dice.below(table.rank());
            let shape = [&[2, 2][..dice.below(3)], &[table.shape()[axis]]].concat();
            table.take(axis, argmax(&(constant(dice, &shape, x) * (3 * fitted(scores, &shape) + 0.1).sin())))
        }

        (Kind::Join, choice) => {
            let other = fitted(y, &row.shape()).broadcast_to(row.shape());
            match choice {
                0 | 1 => Tensor::concat(&[row.clone(), other], axis),
                2 => Tensor::stack(&[other, row.clone()], axis),
                3 => tensor![row, other, row],
                4 => row.updated(dice.below(row.tlen()), other.tref(0)),
                5 => row.pad(vec![[1, 0]; row.rank()], y.mean(..)),
                _ => row.pad((0..row.rank()).map(|_| [dice.below(2), dice.below(3)]).collect::<Vec<_>>(), 0),
            }
        }

        (Kind::Product | Kind::Layer, choice) => {
            let (depth, outputs) = (row.shape()[row.rank() - 1], dice.pick(&[1, 2, 3, 5, 17]));
            let mut weights = |shape: &[usize]| constant(dice, shape, x) * fitted(y, shape).cos() / depth;
            let (w, b) = (weights(&[outputs, depth]), weights(&[outputs]));
            match (step.kind, choice) {
                (Kind::Layer, 0..3) => linear(&row, &[w, b]),
                (Kind::Layer, 3..6) => relu(&row, &[w, b + 0.137]),
                (Kind::Layer, _) => recu(&matrix, &[weights(&[outputs, 3, depth]), b + 0.137]),
                (_, 0 | 1) => row.matmul(&w.t()),
                (_, 2) => dot(&row, &weights(&row.shape())),
                (_, 3) if row.size() / depth <= 100 => (matrix.matmul(&matrix.t()) / depth).tanh(),
                (_, 4) if depth <= 100 => (matrix.t().matmul(&matrix) / matrix.size()).tanh(),
                (_, 5) => sum(&sqr(&(row.unsqueeze(-2).sin() - w))) / depth,
                _ => sum(&star_2_1(&w, &row)),
            }
        }

        (Kind::Prim, _) if room.gradients > 1 => x.sin(),
        (Kind::Prim, 0..4) => prim1(f64::atan, |x, z| z / (1.0 + x * x))(x),
        (Kind::Prim, _) => prim2(|a, b| a * b.sin(), |a, b, z| (z * b.sin(), z * a * b.cos()))(x, &beside()),
        (Kind::Custom, 0..4) => custom_gradient(|x| x.sin().mean(..), |x, z| z * x.cos() / x.size())(x),
        (Kind::Custom, _) => {
            let scaled =
                custom_gradient2(|a, b| a * b.sin(), |a, b, z| (z * b.sin(), (z * a).sum(..) * b.cos()));
            scaled(x, &y.mean(..))
        }

        (Kind::Ext1, _) => {
            let (base, count) = base_for(x, dice.below(x.rank().max(1)), room.cells);
            ext1(|cell| body(std::slice::from_ref(cell), room.shared_by(count)), base)(x)
        }
        (Kind::Ext2, _) => {
            let (base, count) = base_for(x, dice.below(x.rank() + 1), room.cells);
            let (other_base, frame) = (dice.below(y.rank() + 1), &x.shape()[..x.rank() - base]);
            let other = fitted(y, &[frame, &y.shape()[y.rank() - other_base..]].concat());
            ext2(|a, b| body(&[b.clone(), a.clone()], room.shared_by(count)), base, other_base)(x, &other)
        }
        (Kind::Gradient, _) => {
            let inner = Room { gradients: room.gradients + 1, goes_backwards: true, ..room };
            let slopes = gradient_of(|theta| body(theta, inner).sin().mean(..), &[y.clone(), x.clone()]);
            (&slopes[1] + fitted(&slopes[0], &x.shape())).tanh()
        }
        (Kind::Compile, _) => compile(|args| body(args, room))(&[y.clone(), x.clone()]),
        (Kind::Jvp, _) => {
            let inner = Room { gradients: room.gradients + 1, ..room };
            let direction = (y.cos(), constant(dice, &x.shape(), x));
            let (value, slope) =
                jvp(|(y, x)| body(&[y.clone(), x.clone()], inner), &(y.clone(), x.clone()), &direction);
            (value.sin() + slope).tanh()
        }
        (Kind::TmapTree, _) => {
            let xs = row.slice(..room.cells.min(3));
            let each = |(a, b): &(Tensor, Tensor)| {
                (body(&[a.clone(), b.clone()], room.shared_by(xs.tlen())), a.mean(..))
            };
            let (found, means) = tmap_tree(each, &(xs.clone(), xs.slice(little_tensor::step(.., -1)).cos()));
            &found + fitted(&means, &found.shape())
        }
        (Kind::Scan, choice) => {
            let xs = of_rank_at_least(1, y).slice(..room.cells.min(1 + choice % 4));
            // The states are one that changes, one that never does, and a count.
            let turn = |(h, fixed, n): &(Tensor, Tensor, Tensor), x: &Tensor| {
                let found =
                    body(&[fixed.clone(), x * xs.tref(n).cos(), h.clone()], room.shared_by(xs.tlen()));
                ((0.5 * h + fitted(&found, &h.shape()).tanh(), fixed.clone(), n + 1), found)
            };
            let start = (x.clone(), y.sin(), first_count(x));
            let ((last, ..), all) =
                if room.unrolls { unrolled(turn, start, &xs) } else { scan(turn, &start, &xs) };
            match choice {
                0..3 => last,
                3..5 => all,
                _ => &all + fitted(&last, &all.shape()),
            }
        }
        (Kind::While, _) => {
            // Under `ext`, each cell has its own number of turns, from 0 to 2.
            let turns = 1 + (7 * jittered(dice, &y.mean(..))).sin().detach() * 0.99 - 0.5;
            let turn = |(h, n): &(Tensor, Tensor)| {
                (
                    0.5 * h
                        + fitted(
                            &body(std::slice::from_ref(h), room.shared_by(room.cells.min(2))),
                            &h.shape(),
                        )
                        .tanh(),
                    n + 1,
                )
            };
            let start = (x.clone(), x.mean(..).zeros_like());
            if room.goes_backwards || room.unrolls {
                let step = |(h, n): (Tensor, Tensor), _| {
                    (select(n.less(&turns), turn(&(h.clone(), n.clone())).0, &h), n + 1)
                };
                return (0..2).fold(start, step).0;
            }
            repeat_while(|(_, n)| n.less(&turns), turn, &start).0
        }
    }
}

/// A plain number, which a loop carries as `F64`. A program in `F32` must also run on a GPU that has no such type.
fn first_count(x: &Tensor) -> Tensor {
    if x.dtype() == DType::F32 { Tensor::from(0).cast(DType::I64) } else { Tensor::from(0) }
}

/// What `scan` means.
fn unrolled<S>(f: impl Fn(&S, &Tensor) -> (S, Tensor), mut state: S, xs: &Tensor) -> (S, Tensor) {
    let turn = |x: Tensor| {
        let y;
        (state, y) = f(&state, &x);
        y
    };
    let all = xs.iter().map(turn).collect();
    (state, all)
}

/// A part of an axis that is never empty.
fn step_of(dice: &mut Dice, len: usize) -> Slice {
    match dice.below(5) {
        0 => step(.., dice.pick(&[-1, 2, -2, 3])),
        1 => (dice.below(len)..).into(),
        2 => dice.below(len).into(),
        _ => (..).into(),
    }
}

impl Room {
    fn shared_by(self, cells: usize) -> Room {
        Room { cells: self.cells / cells, numbers: (2 * self.numbers / cells).max(8), ..self }
    }
}
