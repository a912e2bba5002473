//! The iris table, in disguise. Its credit is in the README beside it.

use little_tensor::prelude::*;

use crate::attempt::require;
use crate::property::Verdict;
use crate::secret::on_fresh_data;

const TABLE: &str = include_str!("../../../../examples/data/iris.csv");
const SPECIES: [&str; 3] = ["setosa", "versicolor", "virginica"];

/// `train` gets measurements, one-hot species and a key. Its model must name the flowers that were held back.
pub fn learns_the_irises<M: Fn(&Tensor) -> Tensor>(train: impl Fn(&Tensor, &Tensor, &Key) -> M) -> Verdict {
    on_fresh_data(|key| {
        let right_in = |fold: usize| {
            let [(xs, ys), (test_xs, test_ys)] = train_and_test(fold, &key.at(fold).at(0));
            30.0 * accuracy(train(&xs, &ys, &key.at(fold).at(1)), &test_xs, &test_ys)
        };
        require("77 or more of the 90 flowers to be named rightly", || {
            let right = (0..3).map(right_in).sum::<f64>().round();
            println!("Your model names {right} of 90 flowers rightly.");
            (right < 77.0).then(|| right.to_string())
        })
    })
}

/// Standardised measurements and one-hot species, with every fifth flower from row `first` held back.
///
/// `key` shuffles the rows, renumbers the species and mixes the measurements, so no theta can be known beforehand.
fn train_and_test(first: usize, key: &Key) -> [(Tensor, Tensor); 2] {
    let flower = |line: &str| {
        let (numbers, name) = line.rsplit_once(',').expect("each line ends with a species");
        let row: Tensor = numbers.split(',').map(|cell| cell.parse::<f64>().expect("a number")).collect();
        (row, SPECIES.iter().position(|known| *known == name).expect("a known species"))
    };
    let (rows, labels): (Vec<_>, Vec<_>) = TABLE.lines().skip(1).map(flower).unzip();
    let ys = Tensor::one_hot(key.at(0).permutation(SPECIES.len()).trefs(labels), SPECIES.len());
    let order = key.at(1).permutation(rows.len());
    let (test, train): (Vec<usize>, Vec<usize>) =
        order.iter().map(|row| row.item() as usize).partition(|row| row % 5 == first);
    let xs = Tensor::from_nested(rows);
    let xs = (&xs - xs.trefs(&train).mean(0)) / xs.trefs(&train).std(0, 0);
    // A mirror keeps all distances, so the task gets no harder.
    let mirrored = |xs: Tensor, normal: Tensor| {
        &xs - 2 * dot(&xs, &normal).unsqueeze(-1) * &normal / dot(&normal, &normal)
    };
    let xs = key.at(2).normal([4, 4]).iter().fold(xs, mirrored);
    [train, test].map(|rows| (xs.trefs(&rows), ys.trefs(&rows)))
}
