//! From a table to the inputs of a model.

use little_tensor::io::{self, Table};
use little_tensor::limits::MAX_ONE_HOT_LABELS;
use little_tensor::{Error, prelude::*};

use super::scratch::{Scratch, assert_refused};
use super::tables::read;

const PETS: &str =
    "born,weight,legs,kind\n1970-01-02,1,4,dog\n1970-01-06,,4,cat\n,5,4,dog\n1970-01-04,NA,4,\n";

#[test]
fn a_second_table_is_prepared_by_the_statistics_of_the_first() -> Result<(), Error> {
    let scratch = Scratch::new();
    for dtype in [DType::F32, DType::F64] {
        let train = io::load_table_as(scratch.file("a.csv", PETS), dtype)?;
        let test = io::load_table_like(scratch.file("b.csv", "kind,legs,weight\n,2,9\ncat,4,\n"), &train)?;
        let summary = train.with_days()?.summary();
        let xs = test.filled(&summary)?.standardised(&summary)?.one_hot()?;
        assert_eq!(xs.names().unwrap(), ["weight", "legs", "kind=cat", "kind=dog"]);
        assert_eq!((xs.data(), xs.data().dtype()), (&tensor![[3, -2, 0, 1], [0, 0, 1, 0]], dtype));
    }
    Ok(())
}

#[test]
fn gaps_are_counted_dropped_or_filled() -> Result<(), Error> {
    let pets = read(PETS)?;
    assert_eq!(pets.missing_counts(), [1, 2, 0, 1]);
    assert_eq!(*pets.drop_missing()?.data(), tensor![[0, 1, 4, 1]]);
    assert_eq!(pets.rows([1, 2])?.drop_missing()?.data().shape(), [0, 4]);
    assert_eq!(pets.filled_with("weight", 0.0)?.column("weight")?, tensor![1, 0, 5, 0]);
    assert_eq!(*pets.only(["kind"])?.one_hot()?.data(), tensor![[0, 1], [1, 0], [0, 1], [0, 0]]);
    let dated = pets.with_days()?;
    assert_eq!(dated.filled(&dated.summary())?.column("born")?, tensor![1, 5, 3, 3]);
    Ok(())
}

#[test]
fn a_summary_prints_each_column() -> Result<(), Error> {
    let expected = r#"4 rows, 2 columns
column    missing        mean   deviation         min         max
"weight"        2       3.000       2.000       1.000       5.000
"kind"          1  2 labels: "dog" (2), "cat" (1)"#;
    assert_eq!(read(PETS)?.only(["weight", "kind"])?.summary().to_string(), expected);
    Ok(())
}

#[test]
fn any_scale_and_any_type_standardises() -> Result<(), Error> {
    let wild = tensor![[1e300, 1e-300, 0.1, 1e15], [-1e300, 3e-300, 0.1, 1e15 + 2.0]];
    let whole = tensor![[7, 1, 2, 0], [0, 2, 2, 1]].cast(DType::I64);
    for table in [Table::new(&wild)?, Table::new(&whole)?] {
        let misses = table.standardised(&table.summary())?.data() - tensor![[1, -1, 0, -1], [-1, 1, 0, 1]];
        assert!(misses.abs().max(..) < 1e-15, "{misses}");
    }
    Ok(())
}

#[test]
fn a_step_that_does_not_fit_the_table_is_refused() -> Result<(), Error> {
    let pets = read(PETS)?;
    assert_refused(pets.filled(&pets.without("legs")?.summary()), &["\"legs\""]);
    assert_refused(pets.standardised(&pets.with_days()?.summary()), &["\"born\"", "same steps"]);
    assert_refused(pets.filled(&pets.rows([3])?.summary()), &["\"weight\"", "no value"]);
    assert_refused(pets.standardised(&pets.rows([3])?.summary()), &["\"weight\"", "no numbers"]);
    assert_refused(pets.filled_with("kind", 0.0), &["holds labels"]);
    assert_refused(pets.keeping_labels("kind", ["fox"]), &["no label \"fox\""]);
    assert_refused(pets.rows([4]), &["rows"]);
    let names = (0..=MAX_ONE_HOT_LABELS).map(|code| format!("n{code}"));
    assert_refused(Table::new(&tensor![0])?.with_labels(0, names)?.one_hot(), &["limit"]);
    Ok(())
}
