//! The iris table. Its credit is in the README beside it.

use little_tensor::prelude::*;

const TABLE: &str = include_str!("../../../../examples/data/iris.csv");
const SPECIES: [&str; 3] = ["setosa", "versicolor", "virginica"];

/// Standardised measurements and one-hot species, with every fifth flower from row `first` held back.
///
/// `shift` renumbers the species, so that a theta which was typed in cannot pass.
pub(crate) fn train_and_test(first: usize, shift: usize) -> [(Tensor, Tensor); 2] {
    let flower = |line: &str| {
        let (numbers, name) = line.rsplit_once(',').expect("each line ends with a species");
        let species = SPECIES.iter().position(|known| *known == name).expect("a known species");
        let row: Tensor = numbers.split(',').map(|cell| cell.parse::<f64>().expect("a number")).collect();
        (row, (species + shift) % SPECIES.len())
    };
    let (rows, labels): (Vec<_>, Vec<_>) = TABLE.lines().skip(1).map(flower).unzip();
    let (xs, ys) = (Tensor::from_nested(rows), Tensor::one_hot(labels, SPECIES.len()));
    let (test, train): (Vec<usize>, Vec<usize>) = (0..xs.tlen()).partition(|row| row % 5 == first);
    let xs = (&xs - xs.trefs(&train).mean(0)) / xs.trefs(&train).std(0, 0);
    [train, test].map(|rows| (xs.trefs(&rows), ys.trefs(&rows)))
}
