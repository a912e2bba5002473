//! Dates are labels in the order of time, however they are spelled.

use little_tensor::io::{self, ColumnKind, TableOptions};
use little_tensor::{Error, prelude::*};

use super::options::read_with;
use super::scratch::{Scratch, assert_refused};
use super::tables::{read, shown};

#[test]
fn every_spelling_gives_the_same_codes_and_days() -> Result<(), Error> {
    for dates in [
        ["2020-01-10", "2019-12-31", "2020-01-02"],
        ["2020/1/10", "2019/12/31", "2020/1/2"],
        ["1/10/2020", "12/31/2019", "1/2/2020"],
        ["10/01/20", "31/12/19", "02/01/20"],
        ["10.01.2020", "31.12.2019", "2.1.2020"],
        ["10JAN2020", "2019年12月31日", "Thu Jan  2 00:00:00 UTC 2020"],
        ["10-JAN-20", "31-DEC-19", "02-JAN-20"],
        ["January 10th, 2020", "Tue, 31 Dec 2019", "Jan 2 2020"],
        ["2020-01-10T00:00:00Z", "2019-12-31 02:00:00.000+02:00", "2020-01-01 19:00 -0500"],
        ["1/10/2020 12:00 AM", "12/31/2019 0:00", "1/2/2020 12:00:00 am"],
    ] {
        let table = read(format!("day;n\n{};1\nNA;2\n{};4\n{};8\n", dates[0], dates[1], dates[2]))?;
        assert_eq!(shown(&table.column("day")?), shown(&tensor![2, f64::NAN, 0, 1]), "{dates:?}");
        assert_eq!(shown(&table.days("day")?), shown(&tensor![18271, f64::NAN, 18261, 18263]), "{dates:?}");
        assert_eq!(table.labels("day")?.unwrap()[0], dates[1]);
    }
    Ok(())
}

#[test]
fn months_times_and_short_years_count() -> Result<(), Error> {
    assert_eq!(read("t\nMar 1970\nFeb 1970\n")?.days(0)?, tensor![59, 31]);
    assert_eq!(read("t\n1970-01-02 6:00 PM\n1970-01-02 09:00\n")?.days(0)?, tensor![1.75, 1.375]);
    assert_eq!(read("t\n31/12/69\n1/1/68\n1/1/70\n")?.days(0)?, tensor![-1, -731, 0]);
    let digits = TableOptions::new().kind("t", ColumnKind::Dates).date_format("%Y%m%d");
    assert_eq!(read_with(digits, "t\n19700201\n19700103\n")?.days(0)?, tensor![31, 2]);
    assert_eq!(
        read_with(TableOptions::new().date_format("%b-%y"), "t\nFeb-70\nDec-69\n")?.days(0)?,
        tensor![31, -31]
    );
    Ok(())
}

#[test]
fn what_is_no_date_has_no_days() -> Result<(), Error> {
    for text in ["v\n1.2.10\n1.3.11\n", "age\n10-19\n20-29\n", "month\nMay\nJune\n", "n\n1\n2\n"] {
        assert_refused(read(text)?.days(0), &["no dates"]);
    }
    assert_refused(read("\"t\"\n\"01/02/2024\"\n")?.days(0), &["either way round", "date_format"]);
    assert_refused(read("t\n24-01-15\n24-02-16\n"), &["line 2", "date_format"]);
    Ok(())
}

#[test]
fn a_second_table_has_later_dates_in_the_spelling_of_the_first() -> Result<(), Error> {
    let second = |first, text| io::load_table_like(Scratch::new().file("t.csv", text), &first);
    let day_first = TableOptions::new().date_format("%d/%m/%Y");
    for first in [read("t\n13/1/1970\n2/1/1970\n")?, read_with(day_first, "t\n3/1/1970\n2/1/1970\n")?] {
        let second = second(first, "t\n1/3/1970\n2/1/1970\n1/2/1970\n")?;
        assert_eq!((second.column(0)?, second.days(0)?), (tensor![3, 0, 2], tensor![59, 1, 31]));
    }
    Ok(())
}

#[test]
fn saved_dates_keep_their_codes() -> Result<(), Error> {
    let scratch = Scratch::new();
    let by_release_0_1 = read("\"day\",\"n\"\n\"12/31/2019\",1.0\n\"1/2/2020\",2.0\n")?;
    assert_eq!((by_release_0_1.column(0)?, by_release_0_1.days(0)?), (tensor![1, 0], tensor![18261, 18263]));
    let in_time = read("day,n\n12/31/2019,1\n1/2/2020,2\n")?;
    assert_eq!(in_time.column(0)?, tensor![0, 1]);
    for table in [by_release_0_1, in_time] {
        io::save_table(scratch.path("t.csv"), &table)?;
        assert_eq!(io::load_table(scratch.path("t.csv"))?, table);
    }
    Ok(())
}
