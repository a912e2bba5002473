//! Operands for any row of the table.

use little_tensor::check::Representation;
use little_tensor::check::quickcheck::{Arbitrary, Gen};
use little_tensor::prelude::*;

use super::table::Row;
use crate::support::Dice;

const LETTERS: &str = "kmnz";

/// The lengths that a row's shapes leave open. The dice decide the numbers, and how they are held.
#[derive(Clone, Debug)]
pub struct Sample {
    pub frame: Vec<usize>,
    /// One for each of `LETTERS`.
    lengths: Vec<usize>,
    pub dice: Dice,
}

impl Arbitrary for Sample {
    fn arbitrary(g: &mut Gen) -> Sample {
        let mut dice = Dice::from_gen(g);
        let mut frame: Vec<usize> =
            (0..dice.below(3)).map(|_| dice.pick(&[0, 1, 1, 2, 2, 2, 3, 3, 3, 4])).collect();
        let mut lengths: Vec<usize> =
            LETTERS.chars().map(|letter| dice.below(4) + usize::from(letter != 'z')).collect();
        // One length goes past a vector or two.
        let long = dice.pick(&[7, 9, 16, 17, 35]);
        match dice.below(8) {
            letter @ 0..4 => lengths[letter] = long,
            4 => (frame, lengths) = (vec![long], vec![2; 4]),
            _ => {}
        }
        Sample { frame, lengths, dice }
    }

    fn shrink(&self) -> Box<dyn Iterator<Item = Sample>> {
        let mut smaller: Vec<Sample> =
            self.frame.shrink().map(|frame| Sample { frame, ..self.clone() }).collect();
        for (letter, length) in self.lengths.iter().enumerate() {
            smaller.extend(length.shrink().filter(|&length| length > 0).map(|length| {
                let mut sample = self.clone();
                sample.lengths[letter] = length;
                sample
            }));
        }
        Box::new(smaller.into_iter())
    }
}

impl Sample {
    fn length(&self, symbol: char) -> usize {
        match LETTERS.find(symbol.to_ascii_lowercase()) {
            Some(letter) => self.lengths[letter].max(if symbol.is_uppercase() { 3 } else { 0 }),
            None => symbol.to_digit(10).expect("a length is a letter or a digit") as usize,
        }
    }

    /// Flat `F64` operands, whose numbers `F32` holds exactly.
    pub fn operands(&mut self, row: &Row) -> Vec<Tensor> {
        let operand = |pattern: &str| {
            let mut shape = if pattern.contains(['.', '=']) { self.frame.clone() } else { Vec::new() };
            if pattern.contains('.') && self.dice.one_in(2) {
                shape.drain(..self.dice.below(shape.len() + 1));
                shape.iter_mut().filter(|_| self.dice.one_in(3)).for_each(|len| *len = 1);
            }
            shape.extend(
                pattern.trim_start_matches(['+', '.', '=']).chars().map(|symbol| self.length(symbol)),
            );
            self.numbers(pattern, &shape)
        };
        row.operands.split(' ').map(operand).collect()
    }

    /// New numbers for an operand.
    pub fn numbers(&mut self, pattern: &str, shape: &[usize]) -> Tensor {
        let is_positive = pattern.starts_with('+');
        self.dice.reals(shape).map(|x| f64::from(if is_positive { x.abs() } else { x } as f32))
    }

    /// Each operand in a representation of its own.
    pub fn held(&mut self, operands: &[Tensor], dtype: DType) -> Vec<Tensor> {
        operands.iter().map(|t| self.dice.pick(&Representation::ALL).of(&t.cast(dtype))).collect()
    }

    /// Operands of either float type, held in any way.
    pub fn floats(&mut self, row: &Row) -> Vec<Tensor> {
        let (operands, dtype) = (self.operands(row), self.dice.pick(&[DType::F32, DType::F64]));
        self.held(&operands, dtype)
    }
}
