//! The laws that hold for every row of the table of operations.

mod sample;
mod science;
mod table;

use little_tensor::check::{Representation, try_check_gradient};
use little_tensor::prelude::*;
use sample::Sample;
use table::{Row, TABLE};

use crate::support::{Verdict, about, agree, all_agree, holds, joined, same, weighted};

type Function<'a> = &'a dyn Fn(&[Tensor]) -> Tensor;

fn every_row(mut sample: Sample, law: fn(&Row, &mut Sample) -> Verdict) -> Verdict {
    let dice = sample.dice.clone();
    TABLE.iter().chain(science::TABLE).zip(0..).try_for_each(|(row, index)| {
        // A row's operands do not depend on those before it, so they stay put while a failure shrinks.
        sample.dice.0 = dice.0 ^ index << 32;
        about(row.name, || law(row, &mut sample))
    })
}

/// The gradients of `f`, and then its value.
fn outcome(f: Function, x: &[Tensor]) -> Vec<Tensor> {
    [gradient_of(|x| weighted(&f(x)), x), vec![f(x)]].concat()
}

/// Compiled inside and outside of its gradient, `f` has the outcome `want`.
fn compiles_to(f: Function, x: &[Tensor], want: &[Tensor]) -> Verdict {
    about("gradient_of over compile", || all_agree(&outcome(&compile(f), x), want))?;
    about("compile over gradient_of", || all_agree(&compile(|x| outcome(f, x))(x), want))
}

#[test]
fn nested_equals_flat_to_the_bit_and_strided_to_rounding() {
    fn law(row: &Row, sample: &mut Sample) -> Verdict {
        let x = sample.floats(row);
        let held = |way: Representation| outcome(&row.f, &x.iter().map(|t| way.of(t)).collect::<Vec<_>>());
        let flat = held(Representation::Flat);
        about("Nested", || held(Representation::Nested).iter().zip(&flat).try_for_each(|(a, b)| same(a, b)))?;
        for way in [Representation::Offset, Representation::Transposed, Representation::Strided] {
            about(format_args!("{way:?}"), || all_agree(&held(way), &flat))?;
        }
        about("mixed", || all_agree(&outcome(&row.f, &x), &flat))
    }
    holds(25, 1, |sample| every_row(sample, law));
}

#[test]
fn a_repeated_number_equals_its_copies() {
    fn law(row: &Row, sample: &mut Sample) -> Verdict {
        let x = sample.floats(row);
        let stretch = |t: &Tensor| match t.size() {
            size if size == 0 || t.is_scalar() || row.name == "std" => t.clone(),
            _ => {
                let axis = sample.dice.below(t.rank());
                t.take(axis, [0]).broadcast_to(t.shape())
            }
        };
        let views: Vec<Tensor> = x.iter().map(stretch).collect();
        let copies: Vec<Tensor> = views.iter().map(|t| Representation::Flat.of(t)).collect();
        let want = outcome(&row.f, &copies);
        all_agree(&outcome(&row.f, &views), &want)?;
        compiles_to(&row.f, &views, &want)
    }
    holds(10, 2, |sample| every_row(sample, law));
}

#[test]
fn compiled_equals_eager() {
    fn law(row: &Row, sample: &mut Sample) -> Verdict {
        let x = sample.floats(row);
        compiles_to(&row.f, &x, &outcome(&row.f, &x))
    }
    holds(25, 3, |sample| every_row(sample, law));
}

#[test]
fn leading_axes_are_a_batch_of_rows() {
    fn law(row: &Row, sample: &mut Sample) -> Verdict {
        let is_framed: Vec<bool> = row.operands.split(' ').map(|shape| shape.contains(['.', '='])).collect();
        if !is_framed.contains(&true) {
            return Ok(());
        }
        sample.frame.insert(0, 3);
        let x = sample.floats(&Row { operands: &row.operands.replace('.', "="), ..*row });
        sample.frame.remove(0);
        let of_row = |x: &[Tensor], index: usize| {
            let operand =
                |(t, &is_framed): (&Tensor, &bool)| if is_framed { t.tref(index) } else { t.clone() };
            (row.f)(&x.iter().zip(&is_framed).map(operand).collect::<Vec<_>>())
        };
        all_agree(&outcome(&row.f, &x), &outcome(&|x| (0..3).map(|index| of_row(x, index)).collect(), &x))
    }
    holds(15, 4, |sample| every_row(sample, law));
}

#[test]
fn a_batch_under_ext_equals_its_rows_eager_and_lifted() {
    fn law(row: &Row, sample: &mut Sample) -> Verdict {
        let (mut x, len) = (sample.floats(row), sample.dice.pick(&[1, 2, 3, 5]));
        // One or two operands vary over the batch, and the others are captured.
        let [i, j] = [0; 2].map(|_| sample.dice.below(x.len()));
        let cells = x.clone();
        for k in [i, j] {
            let shape = [&[len][..], &cells[k].shape()].concat();
            let batch = sample.numbers(row.operands.split(' ').nth(k).unwrap(), &shape);
            x[k] = sample.held(&[batch], cells[k].dtype()).remove(0);
        }
        let on_cells = |x: &[Tensor], a: &Tensor, b: &Tensor| {
            let mut x = x.to_vec();
            (x[i], x[j]) = (a.clone(), b.clone());
            (row.f)(&x)
        };
        let by_rows = |x: &[Tensor]| x[i].iter().zip(&x[j]).map(|(a, b)| on_cells(x, &a, &b)).collect();
        let extended = |x: &[Tensor]| match i == j {
            true => ext1(|a| on_cells(x, a, a), cells[i].rank())(&x[i]),
            false => ext2(|a, b| on_cells(x, a, b), cells[i].rank(), cells[j].rank())(&x[i], &x[j]),
        };
        let want = outcome(&by_rows, &x);
        about("eager", || all_agree(&outcome(&extended, &x), &want))?;
        compiles_to(&extended, &x, &want)
    }
    holds(25, 5, |sample| every_row(sample, law));
}

#[test]
fn the_turns_of_a_compiled_scan_equal_a_plain_loop() {
    fn law(row: &Row, sample: &mut Sample) -> Verdict {
        let mut x = sample.floats(row);
        let k = sample.dice.below(x.len());
        let turns =
            sample.numbers(row.operands.split(' ').nth(k).unwrap(), &[&[3][..], &x[k].shape()].concat());
        x[k] = turns.cast(x[k].dtype());
        let turn = |x: &[Tensor], element: &Tensor| {
            let mut x = x.to_vec();
            x[k] = element.clone();
            (row.f)(&x)
        };
        let want = outcome(&|x| x[k].iter().map(|element| turn(x, &element)).collect(), &x);
        compiles_to(&|x| scan(|(), element| ((), turn(x, element)), &(), &x[k]).1, &x, &want)
    }
    holds(4, 11, |sample| every_row(sample, law));
}

#[test]
fn gradients_are_what_finite_differences_find() {
    fn law(row: &Row, sample: &mut Sample) -> Verdict {
        let x = sample.floats(row);
        if row.derivatives < 1 { Ok(()) } else { try_check_gradient(row.f, &x).map_err(|e| e.to_string()) }
    }
    holds(12, 6, |sample| every_row(sample, law));
}

#[test]
fn forwards_agrees_with_backwards_eager_and_compiled() {
    fn law(row: &Row, sample: &mut Sample) -> Verdict {
        let x = sample.operands(row);
        let x = sample.held(&x, DType::F64);
        let direction = x.map_leaves(|t| sample.dice.reals(&t.shape()));
        let slopes = gradient_of(|x| weighted(&(row.f)(x)), &x);
        let want: Tensor = slopes.iter().zip(&direction).map(|(slope, along)| (slope * along).sum(..)).sum();
        let forwards =
            |f: Function, x: &[Tensor]| jvp(|x| weighted(&f(x)).sum(..), &x.to_vec(), &direction).1;
        about("eager", || agree(&forwards(&row.f, &x), &want))?;
        about("jvp over compile", || agree(&forwards(&compile(row.f), &x), &want))?;
        about("compile over jvp", || agree(&compile(|x| forwards(&row.f, x))(&x), &want))
    }
    holds(12, 10, |sample| every_row(sample, law));
}

#[test]
fn second_derivatives_are_what_finite_differences_find_eager_and_compiled() {
    fn law(row: &Row, sample: &mut Sample) -> Verdict {
        if row.derivatives < 2 {
            return Ok(());
        }
        let x = sample.operands(row);
        let x = sample.held(&x, DType::F64);
        // Through `sin`, the gradient that reaches the operation depends on its operands too.
        let slopes = |f: Function, x: &[Tensor]| joined(&gradient_of(|x| weighted(&f(x).sin()), x));
        let eager = |x: &[Tensor]| slopes(&row.f, x);
        try_check_gradient(eager, &x).map_err(|error| error.to_string())?;
        let want = outcome(&eager, &x);
        about("innermost compile", || all_agree(&outcome(&|x| slopes(&compile(row.f), x), &x), &want))?;
        compiles_to(&eager, &x, &want)
    }
    holds(6, 7, |sample| every_row(sample, law));
}

#[test]
fn f32_stays_f32_and_rounds_what_f64_gives() {
    fn law(row: &Row, sample: &mut Sample) -> Verdict {
        let wide = sample.operands(row);
        let want: Vec<Tensor> = outcome(&row.f, &wide).iter().map(|t| t.cast(DType::F32)).collect();
        all_agree(&outcome(&row.f, &sample.held(&wide, DType::F32)), &want)
    }
    holds(25, 8, |sample| every_row(sample, law));
}

#[test]
fn integers_give_the_numbers_that_whole_floats_give() {
    fn law(row: &Row, sample: &mut Sample) -> Verdict {
        let whole: Vec<Tensor> = sample.operands(row).iter().map(|t| t.map(|x| (3.0 * x).round())).collect();
        let want = (row.f)(&whole).cast(if row.keeps_integers { DType::I64 } else { DType::F64 });
        let x = sample.held(&whole, DType::I64);
        agree(&(row.f)(&x), &want)?;
        about("compiled", || agree(&compile(row.f)(&x), &want))
    }
    holds(25, 9, |sample| every_row(sample, law));
}
