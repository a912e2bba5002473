//! Each option settles the refusal that names it.

use little_tensor::io::{ColumnKind, Table, TableOptions};
use little_tensor::{Error, prelude::*};

use super::scratch::{Scratch, assert_refused};
use super::tables::{read, shown};

pub fn read_with(options: TableOptions, text: impl AsRef<[u8]>) -> Result<Table, Error> {
    options.load(Scratch::new().file("t.csv", text))
}

#[test]
fn the_option_that_a_refusal_names_settles_it() {
    let (with, nan) = (TableOptions::new, f64::NAN);
    let (spectrum, totals) = ("400,402\n0.5,0.25\n", "x,y\na,1\nb,2\nTotal,3\n\n");
    for (text, named, options, data) in [
        (spectrum, "header(true)", with().header(true), tensor![[0.5, 0.25]]),
        (spectrum, "header(false)", with().header(false), tensor![[400, 402], [0.5, 0.25]]),
        ("a,b\n", "header(false)", with().header(false), tensor![[0, 0]]),
        ("id,7\n1,2\n", "header(true)", with().header(true), tensor![[1, 2]]),
        (",y\n170,1\n165,0\n", "index(false)", with().index(false), tensor![[170, 1], [165, 0]]),
        (",y\n170,1\n165,0\n", "index(true)", with().index(true), tensor![[1], [0]]),
        ("x,y\n1,2,3\n4,5,6\n", "index(true)", with().index(true), tensor![[2, 3], [5, 6]]),
        (totals, "skip_lines(4..=4)", with().skip_lines(4..=4), tensor![[0, 1], [1, 2]]),
        (totals, "skip_lines", with().skip_last_lines(1), tensor![[0, 1], [1, 2]]),
        (totals, "keep_totals", with().keep_totals(), tensor![[1, 1], [2, 2], [0, 3]]),
        ("x,y\r\ncm,kg\r\n1,2\r\n", "skip_lines(2..=2)", with().skip_lines(2..=2), tensor![[1, 2]]),
        ("x,y\n1\n2,3\n", "pad_short_rows", with().pad_short_rows(), tensor![[1, nan], [2, 3]]),
        ("x,y\n,\n2,3\n", "blank_rows(true)", with().blank_rows(true), tensor![[nan, nan], [2, 3]]),
        ("x,y\n,\n2,3\n", "blank_rows(false)", with().blank_rows(false), tensor![[2, 3]]),
        ("x\n1,5\n2,5\n", "separator", with().separator(';'), tensor![[1.5], [2.5]]),
        ("x\ty\n1,250\t2\n", "decimal_mark", with().decimal_mark(','), tensor![[1.25, 2]]),
        ("x\ty\n1,250\t2\n", "decimal_mark", with().decimal_mark('.'), tensor![[1250, 2]]),
        ("x\n1\nlost\n-99.0\n", "missing", with().missing(["lost", "-99"]), tensor![[1], [nan], [nan]]),
        (
            "x\n4\n6\nrotary\n",
            "kind(0, ColumnKind::Labels)",
            with().kind(0, ColumnKind::Labels),
            tensor![[0], [1], [2]],
        ),
        ("x\ncat\nCat\n", "ColumnKind::Labels", with().kind("x", ColumnKind::Labels), tensor![[1], [0]]),
        (
            "x\n-1.5%\nNA\n.5%\n",
            "ColumnKind::Numbers",
            with().kind("x", ColumnKind::Numbers),
            tensor![[-1.5], [nan], [0.5]],
        ),
        (
            "x\n0.5\n9007199254740993\n",
            "ColumnKind::Numbers",
            with().kind(0, ColumnKind::Numbers),
            tensor![[0.5], [9007199254740992.0]],
        ),
        ("x\n01/02/2024\n02/01/2024\n", "date_format", with().date_format("%d/%m/%Y"), tensor![[1], [0]]),
    ] {
        assert_refused(read(text), &[named]);
        let table = read_with(options, text).unwrap_or_else(|error| panic!("{text:?}: {error}"));
        assert_eq!(shown(table.data()), shown(&data), "{text:?} with {named}");
    }
}

#[test]
fn an_encoding_is_named_and_never_guessed() -> Result<(), Error> {
    let bytes = b"kind\ncaf\xe9\n";
    assert_refused(read(bytes), &["`encoding`"]);
    assert_eq!(read_with(TableOptions::new().encoding("latin1"), bytes)?.labels(0)?.unwrap(), ["café"]);
    Ok(())
}

#[test]
fn a_column_that_is_left_out_may_hold_anything() -> Result<(), Error> {
    let text = ",x,price,y\n0,1,$5,2\n1,3,7,4\n";
    assert_eq!(*read_with(TableOptions::new().without("price"), text)?.data(), tensor![[1, 2], [3, 4]]);
    let table = read_with(TableOptions::new().columns([3, 0]), text)?;
    assert_eq!((table.data(), table.names().unwrap().join(" ")), (&tensor![[2, 0], [4, 1]], "y ".into()));
    Ok(())
}

#[test]
fn options_carry_over_to_a_second_table() -> Result<(), Error> {
    let options = TableOptions::new().kind("zip", ColumnKind::Labels).missing(["NA"]);
    let first = read_with(options.clone().dtype(DType::F32), "zip,kind\n020,cat\n010,NA\n")?;
    let second = read_with(options.like(&first), "kind,zip\nNA,020\n")?;
    assert_eq!((shown(second.data()), second.data().dtype()), (shown(&tensor![[1, f64::NAN]]), DType::F32));
    Ok(())
}

#[test]
fn an_option_that_does_not_fit_is_refused() {
    let with = TableOptions::new;
    for (options, cause) in [
        (with().encoding("klingon"), "no encoding"),
        (with().separator('é'), "cannot separate"),
        (with().decimal_mark('x'), "no decimal mark"),
        (with().columns(["z"]), "no column is named \"z\""),
        (with().kind(5, ColumnKind::Labels), "no column 5"),
        (with().without(0).without(1), "no columns"),
        (with().skip_lines(2..), "no rows"),
        (with().date_format("%d/%m/%Y"), "no column of text has dates"),
        (with().kind("x", ColumnKind::Dates), "not a date"),
        (with().kind("y", ColumnKind::Numbers), "line 2, column 2"),
    ] {
        assert_refused(read_with(options, "x,y\n1,5 kg\n2,7 lb\n"), &[cause]);
    }
    assert_refused(read_with(with().kind(0, ColumnKind::Numbers), "x\n(5)\n(7)\n"), &["sign"]);
}
