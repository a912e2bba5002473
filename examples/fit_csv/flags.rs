//! The command line: the options for reading a table, as flags.

use little_tensor::io::{Column, ColumnKind, TableOptions};

use crate::Result;

pub const USAGE: &str = "usage: fit_csv FILE COLUMN [classes|numbers] [FLAG]...
  COLUMN is a name from the header, or a position from 0. Text, or a few whole numbers that repeat, are
  taken for classes, and anything else for numbers, unless the next argument says otherwise.
Most tables need no flags. Each is the option of the same name:
  --header true|false      --skip-lines N[-M]    --columns A,B,..   --kind A=numbers|labels|dates
  --index true|false       --skip-last-lines N   --without A        --missing MARK
  --blank-rows true|false  --keep-totals         --separator C|tab  --date-format %d/%m/%Y
  --encoding NAME          --pad-short-rows      --decimal-mark C
  Here digits are a position among the file's columns, from 0. Write a name that is digits as =2022.";

/// The arguments that are not flags, and the options that the flags give.
pub fn parse(args: impl IntoIterator<Item = String>) -> Result<(Vec<String>, TableOptions)> {
    let (mut args, mut plain, mut options) = (args.into_iter(), Vec::new(), TableOptions::new());
    while let Some(arg) = args.next() {
        match arg.strip_prefix("--") {
            None => plain.push(arg),
            Some(flag) => {
                let value = || args.next().ok_or("it needs a value");
                options =
                    with_flag(options, flag, value).map_err(|error| format!("{arg}: {error}\n{USAGE}"))?;
            }
        }
    }
    Ok((plain, options))
}

fn with_flag(
    options: TableOptions,
    flag: &str,
    value: impl FnOnce() -> std::result::Result<String, &'static str>,
) -> Result<TableOptions> {
    Ok(match flag {
        "header" => options.header(value()?.parse()?),
        "index" => options.index(value()?.parse()?),
        "blank-rows" => options.blank_rows(value()?.parse()?),
        "keep-totals" => options.keep_totals(),
        "pad-short-rows" => options.pad_short_rows(),
        "skip-last-lines" => options.skip_last_lines(value()?.parse()?),
        "separator" => options.separator(value()?.replace("tab", "\t").parse()?),
        "decimal-mark" => options.decimal_mark(value()?.parse()?),
        "missing" => options.missing([value()?]),
        "date-format" => options.date_format(&value()?),
        "encoding" => options.encoding(&value()?),
        "without" => options.without(&*column(&value()?)),
        "columns" => {
            options.columns(Vec::from_iter(value()?.split(',').map(column)).iter().map(|column| &**column))
        }
        "skip-lines" => {
            let lines = value()?;
            let (first, last) = lines.split_once('-').unwrap_or((&lines, &lines));
            options.skip_lines(first.parse::<usize>()?..=last.parse()?)
        }
        "kind" => match value()?.rsplit_once('=') {
            Some((name, "numbers")) => options.kind(&*column(name), ColumnKind::Numbers),
            Some((name, "labels")) => options.kind(&*column(name), ColumnKind::Labels),
            Some((name, "dates")) => options.kind(&*column(name), ColumnKind::Dates),
            _ => return Err("it needs a column and a kind, as in zip=labels".into()),
        },
        _ => return Err("there is no such flag".into()),
    })
}

fn column(text: &str) -> Box<dyn Column> {
    match text.parse::<usize>() {
        Ok(position) => Box::new(position),
        Err(_) => Box::new(text.trim_prefix('=').to_owned()),
    }
}

#[test]
fn flags_become_options() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("t.csv");
    std::fs::write(&path, "zip:2022:n\ncode:kg:n\n007:1,250:a\n042:x:b\n")?;
    let flags = "f --separator : --header true --skip-lines 2 --kind 0=labels --columns =2022,zip y";
    let (plain, options) =
        parse(format!("{flags} --missing x --decimal-mark ,").split(' ').map(String::from))?;
    let table = options.load(&path)?.filled_with(0, 9.0)?;
    assert_eq!(plain, ["f", "y"]);
    assert_eq!(*table.data(), little_tensor::tensor![[1.25, 0], [9, 1]]);
    assert!(parse(["--kind".into()]).is_err() && parse(["--hedaer".into()]).is_err());
    Ok(())
}
