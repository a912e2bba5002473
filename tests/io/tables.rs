//! Tables as people save them.

use little_tensor::io::{self, Table};
use little_tensor::{Error, prelude::*};

use super::scratch::{Scratch, assert_refused, gzipped};

pub fn read(text: impl AsRef<[u8]>) -> Result<Table, Error> {
    io::load_table(Scratch::new().file("t.csv", text))
}

#[test]
fn every_spelling_of_a_table_gives_the_same_table() {
    let clean = read("x,y,kind\n-1.5,1200,red fox\n0.25,3,café\n").unwrap();
    assert_eq!(*clean.data(), tensor![[-1.5, 1200, 1], [0.25, 3, 0]]);
    for text in [
        "x,y,kind\r-1.5,1200,red fox\r0.25,3,café",
        "x;y;kind\r\r\n-1,5;1.200;red fox\r\r\n0,25;3;café\r\r\n",
        "sep=;\nx;y;kind\n−1,5;1\u{a0}200;red fox\n,25;3;cafe\u{301}\n",
        "x\ty\tkind\n-1,5\t1200\tred fox\n\t\t\n0,25\t3\tcafé\n",
        "x,y,kind\n\"-1,5\",1200,red fox\n\"0,25\",3,café\n",
        "x,y,kind\n-1.5,\"1,200\",red fox\n0.25,+3,café\n",
        " x , \"y\" ,\tkind\n -1.5 , 1.2E3, \"red fox\" \n   \n.25,3., café\n",
        "  x     y  kind\n-1.5 1200  \"red fox\" \n0.25\t3  café\n",
        "```csv\r\nx,y,kind\r\n-1.5,1200,red fox\r\n0.25,3,café\r\n```\r\n",
        "x|y|kind\n-1.5|1200|red fox\n0.25|3|café\n",
        "x,y,kind,\n-1.5,1200,red fox,\n0.25,3,café\n\"\",\"\",\"\"\n",
        ",,,\n,Foxes,,\n,x,y,kind\n,-1.5,1200,red fox\n,0.25,3,café\n",
        "\"\",\"x\",\"y\",\"kind\"\n\"a\",-1.5,1200,\"red fox\"\n\"b\",0.25,3,\"café\"\n",
        "Foxes, 2024\nRows,2\n\nx,y,kind\n-1.5,1200,red fox\n0.25,3,café\n",
        "Foxes, cafés, and more\n\nx,y,kind\n-1.5,1200,red fox\n0.25,3,café\n",
        "A\nlong\npreamble\nof\nnotes\nx;y;kind\n-1.5;1200;red fox\n0.25;3;café\n",
        "# \"by hand\n# x,y,kind\n-1.5,1200,red fox\n# 9,9,left out\n0.25,3,café\n# the end\n",
    ] {
        assert_eq!(read(text).as_ref(), Ok(&clean), "{text:?}");
    }
    let units = "\u{feff}x\ty\tkind\r\n-1.5\t1200\tred fox\r\n0.25\t3\tcafé".encode_utf16();
    assert_eq!(read(units.clone().flat_map(u16::to_le_bytes).collect::<Vec<_>>()).unwrap(), clean);
    let big_endian: Vec<_> = units.flat_map(u16::to_be_bytes).collect();
    assert_eq!(read(gzipped(&big_endian)).unwrap(), clean);
}

#[test]
fn a_header_is_never_data_and_no_row_is_dropped() {
    for (text, names, data) in [
        ("1,5\n2,5\n", None, tensor![[1, 5], [2, 5]]),
        ("1,5 2,5\n3,5 4,5\n", None, tensor![[1.5, 2.5], [3.5, 4.5]]),
        ("1,250;2,5\n", None, tensor![[1.25, 2.5]]),
        ("1.250;2,5\n", None, tensor![[1250, 2.5]]),
        ("1.250;2.5\n", None, tensor![[1.25, 2.5]]),
        ("x,y\n1.250,2\n3.125,4\n", Some("x y"), tensor![[1.25, 2], [3.125, 4]]),
        ("0\n0.5\n1\n", None, tensor![[0], [0.5], [1]]),
        ("0,1\n1,0\n", None, tensor![[0, 1], [1, 0]]),
        ("Results\n\n1.5,2\n", None, tensor![[1.5, 2]]),
        ("# made by hand\n1,2\n", None, tensor![[1, 2]]),
        ("a,1\nA,2\n", None, tensor![[1, 1], [0, 2]]),
        (",1,2,\n,3,4,\n", None, tensor![[1, 2], [3, 4]]),
        ("cat,1\ndog,2\n", None, tensor![[0, 1], [1, 2]]),
        ("cat\ndog\ncat\n", None, tensor![[0], [1], [0]]),
        ("city\nNew York\nSan Jose\n", Some("city"), tensor![[0], [1]]),
        ("Heights\n\nx\n1\n2\n", Some("x"), tensor![[1], [2]]),
        ("Heights\n\"\"\nx\n1\n2\n", Some("x"), tensor![[1], [2]]),
        ("sep=;\nx\n1,5\n", Some("x"), tensor![[1.5]]),
        ("My two columns\nx y\n1 2\n", Some("x y"), tensor![[1, 2]]),
        ("# 0,1\n0.5,2.5\n", Some("0 1"), tensor![[0.5, 2.5]]),
        (",x\n1,1.5\n0,2\n", Some("x"), tensor![[1.5], [2]]),
        (",x\n0.0,1.5\n1.0,2\n", Some("x"), tensor![[1.5], [2]]),
        (",0\n1,1.5\n0,2\n", Some("0"), tensor![[1.5], [2]]),
        (",2020,2021\nPeru,1,2\nChad,3,4\n", Some("2020 2021"), tensor![[1, 2], [3, 4]]),
        ("land,2020,2021\nPeru,1,2\n", Some("land 2020 2021"), tensor![[0, 1, 2]]),
        ("land,2022\nPeru,-2.5\nChad,3\n", Some("land 2022"), tensor![[1, -2.5], [0, 3]]),
        ("\"400\",\"402\"\n0.5,1\n", Some("400 402"), tensor![[0.5, 1]]),
        ("\"x\" \"y\"\n\"1\" 1.5 2\n\"2\" 3.5 4\n", Some("x y"), tensor![[1.5, 2], [3.5, 4]]),
        ("\"x\"\n\"1\" 1.5\n\"2\" 3.5\n", Some("x"), tensor![[1.5], [3.5]]),
        ("x\ty\nPeru\t1\t2\nChad\t3\t4\n", Some("x y"), tensor![[1, 2], [3, 4]]),
        (",y\n0.31,1\n0.77,0\n", Some(" y"), tensor![[0.31, 1], [0.77, 0]]),
        (",y\ncat,1\ncat,0\n", Some(" y"), tensor![[0, 1], [0, 0]]),
        ("x,y\n1.0D+00,2.5d-01\n–3,4.5D1\n", Some("x y"), tensor![[1, 0.25], [-3, 45]]),
        ("n,x\n1,5\n2,7\n3,12\n", Some("n x"), tensor![[1, 5], [2, 7], [3, 12]]),
        ("2024-01-02\n2024-01-01\n", None, tensor![[1], [0]]),
        ("18.0  8  307\t\"a b\"\n15.0  6  350\t\"c\"\n", None, tensor![[18, 8, 307, 0], [15, 6, 350, 1]]),
        ("\"x\" \"y\"\n\"r\" \"a\" \"d\"\n\"s\" \"c\" \"b\"\n", Some("x y"), tensor![[0, 1], [1, 0]]),
        ("#,NA\n1,2\n", Some("# NA"), tensor![[1, 2]]),
        ("tag,n\n# 1st,1\n#f00,2\n", Some("tag n"), tensor![[0, 1], [1, 2]]),
        ("n,note\n1,a;b\n2,\"c\n\n3,d\"\n4,5\" nail\n", Some("n note"), tensor![[1, 1], [2, 2], [4, 0]]),
        ("n,ok\n1,True\n2,True\n", Some("n ok"), tensor![[1, 1], [2, 1]]),
        ("day,n\n2024-01-02,1\n2024-01-01,2\n", Some("day n"), tensor![[1, 1], [0, 2]]),
    ] {
        let table = read(text).unwrap_or_else(|error| panic!("{text:?}: {error}"));
        let found = table.names().map(|names| names.join(" "));
        assert_eq!((found.as_deref(), table.data()), (names, &data), "{text:?}");
    }
}

#[test]
fn a_mistake_or_a_doubt_is_refused_at_its_place() {
    for (text, place, cause) in [
        ("x,y\r1,2\r\r3\r", "line 4, column 2", "too few"),
        ("x,y\n1,2,3\n4,5,6\n", "line 2, column 3", "too many"),
        ("x,y,z\n1,2\n4,5,6\n", "line 2, column 3", "too few"),
        ("1,2,3,4\n1,2,3\n1,2,3\n", "line 1, column 4", "too many"),
        ("5\n1,2\n3,4\n", "line 1, column 2", "too few"),
        ("cat\ndog,1\nfox,2\n", "line 1, column 2", "too few"),
        (",5,6\n1,2,3\n4,5,6\n", "line 1, column 1", "names"),
        ("12.5kg\n3\n", "line 1, column 1", "text"),
        ("1,cat\n2,dog\n3,Cat\n", "line 3, column 2", "nearly \"cat\" of line 1"),
        ("1,cat.\n2,ｃａｔ\n", "line 2, column 2", "nearly"),
        ("cat,NA\ndog,1\n", "line 1, column 1", "names"),
        ("1,2,oops\n1,2,3\n", "line 1, column 3", "text"),
        ("x,y\ncm,kg\n1,2\n", "line 2, column 1", "units"),
        ("x,y\n1,2\nx,y\n3,4\n", "line 3, column 1", "text"),
        (",x,y\n0,1,2\n1,#DIV/0!,4\n", "line 3, column 2", "#DIV/0!"),
        ("x,y\n1,\"cat\n2,dog\n", "line 2, column 2", "not closed"),
        ("x,y\n1,\"cat\n2,\"dog\n", "line 2, column 2", "not closed"),
        ("x\n1,5\n2,5\n", "line 2, column 1", "one number"),
        ("x\ty\n1,250\t2\n", "line 2, column 1", "decimal"),
        ("x;y\n1,5;2\n2.5;3\n", "line 3, column 1", "decimal"),
        ("x,y\n$5,1\n$6.50,2\n", "line 2, column 1", "unit"),
        ("x,y\n1,12%\n2,7%\n", "line 2, column 2", "unit"),
        ("x,y\n1,1.5 kg\n2,7 kg\n", "line 2, column 2", "unit"),
        ("0,1,2\n0.5,1.0,2.5\n", "line 1, column 1", "names"),
        ("2020,2021\n1,2\n", "line 1, column 1", "names"),
        ("400,402,404\n0.51,0.52,0.53\n0.61,0.62,0.63\n", "line 1, column 1", "names"),
        ("400.5,402.5,404.5\n0.5,0.7,0.3\n0.6,0.2,0.3\n", "line 1, column 1", "names"),
        ("0,1,2\n5.5,6.5,1\n8.5,9.5,0\n", "line 1, column 1", "names"),
        ("0\n5.5\n8.5\n", "line 1, column 1", "names"),
        ("0\n5.5\n", "line 1, column 1", "names"),
        ("0\n1e-05\n0.5\n", "line 1, column 1", "names"),
        ("0\ncat\ndog\n", "line 1, column 1", "names"),
        ("0,1\n5,cat\n7,dog\n", "line 1, column 1", "names"),
        ("x;y\n1,250;2\n", "line 2, column 1", "decimal_mark"),
        ("x;y\n1.250;2\n", "line 2, column 1", "decimal_mark"),
        ("x\n950\n1.250\n", "line 3, column 1", "decimal_mark"),
        (",y\n34,1\n71,0\n25,1\n", "line 2, column 1", "index(false)"),
        ("x\n-\n1\n", "line 2, column 1", "skip_lines(2..=2)"),
        ("x\n1\nM\n2\nM\n", "line 3, column 1", "missing([\"M\"])"),
        ("dose,10,20,50\nA,0.5,0.25,0.75\n", "line 1, column 1", "names"),
        ("item,1,2,3\nA,5,3,4\nB,1,4,2\n", "line 1, column 1", "names"),
        ("land,2022\nPeru,35000\nChad,410\n", "line 1, column 1", "names"),
        ("x\n1.5\n9007199254740993\n", "line 3, column 1", "exactly"),
        ("9007199254740993\n", "line 1, column 1", "exactly"),
        ("x,y\n1,2\n3,4\n9,1O\n11,12\n", "line 4, column 2", "1O"),
        ("age\n31\nunknown\n45\nunknown\n27\n", "line 3, column 1", "missing([\"unknown\"])"),
        ("w\n31\n12kg\n45\n15kg\n27\n", "line 3, column 1", "unit"),
        ("name,v\na,1\nb,2\nc,4\nTotal,7\n", "line 5, column 1", "totals"),
        ("name,v\nAll,7\na,1\nb,2\nc,4\n", "line 2, column 1", "totals"),
        ("name,v\na,1\nb,2.5\n,3.5\n", "line 4, column 1", "totals"),
        (",v\na,1\nb,2\nTOTAL:,100\n", "line 4, column 1", "totals"),
        ("x,y\n1,5\n7,2\n3,4\n11,11\n", "line 5, column 1", "totals"),
        (",y\n170,1\n165,0\n181,1\n", "line 2, column 1", "index(false)"),
        ("x,y\n-,-\n1,2\n", "line 2, column 1", "skip_lines(2..=2)"),
        ("g,v\na,1\nb,2\nSubtotal,3\nc,4\n", "line 4, column 1", "totals"),
        ("g,v\na,1\nb,2\nc,4\nYhteensä,7\n", "line 5, column 1", "totals"),
        ("g,v\na,1\nb,2\nSource: a survey,\n", "line 4, column 1", "footnote"),
        ("Paris,2100\nLyon,513\nNice,340\n", "line 1, column 1", "names"),
        ("name,2021,2022\nA,2000,1900\nB,1850,2100\n", "line 1, column 1", "names"),
        ("p,y\n$5,1\nfree,2\n$7,4\n", "line 2, column 1", "unit"),
        ("month\nJan-20\nFeb-21\n", "line 2, column 1", "either way round"),
        ("x,y\n,\n1,2\n", "line 2, column 1", "blank_rows"),
        ("day\n01/02/2024\n03/04/2024\n", "line 2, column 1", "either way round"),
        ("day\n2024-02-28\n2024-02-29\n2024-02-30\n", "line 4, column 1", "not a date"),
        ("x\n1e999\n", "line 2, column 1", "too large"),
    ] {
        assert_refused(read(text), &["t.csv", place, cause, "the option"]);
    }
    assert_refused(read(b"x,kind\n1,caf\xe9\n"), &["line 2", "UTF-8"]);
}

#[test]
fn gaps_are_nan_and_codes_are_labels() {
    let nan = f64::NAN;
    for (text, labels, column) in [
        ("x,y\n1,\n2,3\n", "", vec![nan, 3.0]),
        ("x,y\n1,NA\n2,N/A\n3,?\n4,NULL\n5,#N/A\n6,7\n", "", vec![nan, nan, nan, nan, nan, 7.0]),
        ("x,y\n1,NA\n2,\n", "", vec![nan, nan]),
        ("y\n1\n\"\"\n2\n", "", vec![1.0, nan, 2.0]),
        ("1,,3\n4,,6\n", "", vec![nan, nan]),
        ("n/a,n/a\n1,2\n", "", vec![nan, 2.0]),
        ("cat,?\ncat,1\n", "", vec![nan, 1.0]),
        ("x,y\n1,red\n2,\n3,NA\n4,nan\n", "NA nan red", vec![2.0, nan, 0.0, 1.0]),
        ("x,y\n7,A/5\n8,1138\n9,PC175\n10,037\n", "037 1138 A/5 PC175", vec![2.0, 1.0, 3.0, 0.0]),
        ("x,y\n1,4\n2,C\n4,5\n8,D\n9,6\n", "4 5 6 C D", vec![0.0, 3.0, 1.0, 4.0, 2.0]),
        ("x,y\n1,4\n2,4A\n4,4A\n8,5\n", "4 4A 5", vec![0.0, 1.0, 1.0, 2.0]),
        ("x,y\n1,5more\n2,4\n4,5more\n8,2\n", "2 4 5more", vec![2.0, 1.0, 2.0, 0.0]),
        ("x,y\n1,0\n2,2+\n4,1\n8,2+\n", "0 1 2+", vec![0.0, 2.0, 1.0, 2.0]),
        ("x,y\n1,4\n2,f\n4,r\n", "4 f r", vec![0.0, 1.0, 2.0]),
        ("x,y\n1,9007199254740993\n2,12\n", "12 9007199254740993", vec![1.0, 0.0]),
        (
            "x,y\n1,'38\n2,19\n4,41\n8,Up\n9,It\n5,Us\n",
            "'38 19 41 It Up Us",
            vec![0.0, 1.0, 2.0, 4.0, 3.0, 5.0],
        ),
    ] {
        let table = read(text).unwrap_or_else(|error| panic!("{text:?}: {error}"));
        let position = 1.min(table.data().shape()[1] - 1);
        assert_eq!(table.labels(position).unwrap().unwrap_or_default().join(" "), labels, "{text:?}");
        assert_eq!(shown(&table.column(position).unwrap()), shown(&column.into()), "{text:?}");
    }
    assert_refused(
        io::load_as(Scratch::new().file("t.csv", "x,y\n1,2\n3,\n"), DType::I64),
        &["line 3", "missing"],
    );
}

#[test]
fn many_unnamed_whole_numbers_are_an_index_only_if_they_could_be_drawn_from_one() {
    let table = |first: fn(usize) -> usize| {
        read(",y\n".to_owned() + &(0..40).map(|row| format!("{},0.5\n", first(row))).collect::<String>())
    };
    assert_eq!(table(|row| row * 37 % 101).unwrap().data().shape(), [40, 1]);
    assert_refused(table(|row| row * row * 1000), &["index(false)"]);
    assert_refused(table(|row| row * 5), &["index(false)"]);
}

/// As text, NaN equals itself.
pub fn shown(t: &Tensor) -> String {
    format!("{} {:?}", t.shape(), t.to_vec::<f64>())
}

#[test]
fn a_column_that_turns_to_codes_late_keeps_its_spelling() {
    let row = |i: usize| if i < 190_000 { format!("0{},1\n", i % 9) } else { format!("c{},\n", i % 2) };
    let table = read("code,n\n".to_owned() + &(0..250_000).map(row).collect::<String>()).unwrap();
    assert_eq!(table.labels("code").unwrap().unwrap().join(" "), "00 01 02 03 04 05 06 07 08 c0 c1");
    assert_eq!(table.column("code").unwrap().trefs([8, 249_999]), tensor![8, 10]);
    assert_eq!(table.missing_counts(), [0, 60_000]);
}

#[test]
fn a_file_of_another_kind_is_called_what_it_is() {
    assert_refused(read(b"PK\x03\x04..xl/workbook.xml"), &["Excel spreadsheet", "CSV"]);
    assert_refused(read(b"\xd0\xcf\x11\xe0\xa1\xb1"), &["Excel spreadsheet"]);
    assert_refused(read(b"PK\x03\x04..t.csv"), &["zip archive"]);
    assert_refused(read("<!DOCTYPE html>\n<p>Not found</p>\n"), &["web page"]);
    assert_refused(read(b"x\0\n\x001\0"), &["encoding"]);
}

#[test]
fn a_long_table_reads_the_same_across_its_parts() {
    const ROWS: usize = 150_000;
    for label in ["fox", "\"red\n1,fox\n2,fox\""] {
        let row = |i: usize| format!("{i}.5,{}\n", if i < ROWS - 1 { label } else { "ant" });
        let text: String = (0..ROWS).map(row).collect();
        let expected =
            Tensor::from_fn([ROWS, 2], |at| [at[0] as f64 + 0.5, f64::from(at[0] < ROWS - 1)][at[1]]);
        assert!(*read(&text).unwrap().data() == expected);
        let place = format!("line {}, column", text.lines().count() + 1);
        assert_refused(read(text.clone() + "oops,ant\n"), &[&place, "oops"]);
        assert_refused(read(text + "1\n"), &[&place, "too few"]);
    }
}

#[test]
fn plain_rows_have_the_bits_that_parsing_gives() {
    let draws = Key::new(3).integers(0..1_000_000_000_000_000_000_i64, [6000]).to_vec::<i64>();
    let spell = |draw: &i64| {
        let digits = &format!("{draw:018}")[..1 + *draw as usize % 17];
        let (whole, fraction) = digits.split_at(*draw as usize % 19 % (digits.len() + 1));
        format!("{}{whole}.{fraction}", ["", "-"][*draw as usize % 2])
    };
    let cells =
        Vec::from_iter(["-0.0", "0.5", "7"].map(String::from).into_iter().chain(draws.iter().map(spell)));
    let expected =
        Tensor::from_vec([2001, 3], cells.iter().map(|cell| cell.parse::<f64>().unwrap()).collect());
    for (separator, end) in [(",", "\n"), ("\t", "\r\n"), (" ", "\n")] {
        let rows = cells.chunks(3).map(|row| row.join(separator) + end).collect::<String>();
        assert_eq!(
            shown(read(["x", "y", "z"].join(separator) + end + &rows).unwrap().data()),
            shown(&expected)
        );
    }
}

#[test]
fn a_second_table_takes_the_codes_order_and_type_of_the_first() {
    let scratch = Scratch::new();
    let first =
        io::load_table_as(scratch.file("a.data", "x,y,kind\n1,1,fish\n2,2,cat\n3,3,dog\n"), DType::F32);
    let first = first.unwrap();
    assert_eq!(first.column("kind").unwrap(), tensor![2, 0, 1]);
    assert_eq!(first.column("kind").unwrap().dtype(), DType::I64);
    let like = |text| io::load_table_like(scratch.file("b.csv", text), &first);
    let second = like("kind,y,x\nfish,5,4\n").unwrap();
    assert_eq!((second.data(), second.data().dtype()), (&tensor![[4, 5, 2]], DType::F32));
    assert_eq!((second.names(), second.labels(2)), (first.names(), first.labels(2)));
    assert_eq!(*like("4,5,dog\n").unwrap().data(), tensor![[4, 5, 1]]);
    assert_eq!(*like("y,x\n5,4\n").unwrap().data(), tensor![[4, 5]]);
    assert_refused(like("x,y,kind\n4,5,dog\n4,5,newt\n"), &["line 3, column 3", "newt", "fish"]);
    assert_refused(like("x,y,kind\n4,5,6\n"), &["line 2, column 3", "labels"]);
    assert_refused(like("x,y,kind\n4,high,cat\n"), &["line 2, column 2", "numbers"]);
    assert_refused(like("x,y,Kind\n4,5,dog\n"), &["Kind"]);
    assert_refused(like("4,dog\n"), &["2 columns"]);
}

#[test]
fn a_wrong_column_name_or_label_is_refused() {
    let table = read("x,y,y\n1,2,3\n").unwrap();
    assert_refused(table.column("z"), &["\"z\"", "\"x\", \"y\""]);
    assert_refused(table.without("y"), &["more than one"]);
    assert_refused(table.labels(3), &["no column 3"]);
    assert_refused(read("1,2\n").unwrap().column("x"), &["no header"]);
    assert_refused(table.with_names(["a", "b"]), &["2 names for 3"]);
    assert_refused(table.with_names(["a", "b", "a "]), &["repeated"]);
    assert_refused(table.with_labels("x", ["only"]), &["holds 1"]);
    assert_eq!(read("x\n1\n").unwrap().without("x").unwrap().data().shape(), [1, 0]);
}

#[test]
fn saved_numbers_come_back_with_the_same_bits() {
    let scratch = Scratch::new();
    let floats =
        tensor![[0.1, 1.0 / 3.0, -0.0], [5e-324, 1e300, 1e16], [f64::NAN, f64::NEG_INFINITY, 123456789]];
    let integers = Tensor::from_vec([2, 2], vec![i64::MIN, i64::MAX, 0, 1]);
    for t in [floats.t(), floats.cast(DType::F32), integers] {
        for path in ["t.csv", "t.tsv", "t.txt", "t.csv.gz"].map(|name| scratch.path(name)) {
            io::save(&path, &t).unwrap();
            let loaded = io::load_as(&path, t.dtype()).unwrap();
            assert_eq!(loaded.shape(), t.shape());
            assert_eq!(format!("{:?}", loaded.to_vec::<f64>()), format!("{:?}", t.to_vec::<f64>()));
        }
    }
}

#[test]
fn saved_text_stays_text_and_comes_back() {
    let scratch = Scratch::new();
    let labels = ["# x", "$5", "'=x", "+1", "-a", "007", "=1+1", "@a", "a,\"b\";c\td\ne", "nan", "é"];
    let data = Tensor::from_fn([labels.len(), 2], |at| at[0] as f64);
    let table =
        Table::new(&data).unwrap().with_names(["=kind", "2020"]).unwrap().with_labels(0, labels).unwrap();
    for path in ["t.csv", "t.tsv", "t.txt"].map(|name| scratch.path(name)) {
        io::save_table(&path, &table).unwrap();
        assert_eq!(io::load_table(&path).unwrap(), table);
    }
    let text = std::fs::read_to_string(scratch.path("t.csv")).unwrap();
    assert!(text.starts_with("\u{feff}\"'=kind\",\"'2020\"\n"), "{text}");
    for label in ["+1", "-a", "007", "=1+1", "@a"] {
        assert!(text.contains(&format!("\n\"'{label}\",")), "{text}");
    }
}

#[test]
fn marks_inside_quotes_never_become_the_separator() -> Result<(), Error> {
    let scratch = Scratch::new();
    for label in ["plain", "a,b", "a;b", "a|b", "a\tb", "a b", "5\" nail, long"] {
        let labelled =
            |table: Table, column| table.with_labels(column, [label.to_owned(), format!("{label}s")]);
        let mixed = labelled(Table::new(&tensor![[0, 0], [1, 1]])?.with_names([label, "y"])?, 0)?;
        for (table, ending) in
            itertools::iproduct!([labelled(mixed.clone(), 1)?, mixed], ["csv", "tsv", "txt"])
        {
            let path = scratch.file(&format!("t.{ending}"), "");
            io::save_table(&path, &table)?;
            assert_eq!(io::load_table(&path)?, table, "{label:?} in {ending}");
        }
    }
    assert_eq!(*read("size, part\n1, 5\" nail\n2, The \"Best\" bolt\n")?.data(), tensor![[1, 0], [2, 1]]);
    assert_eq!(read("red fox;a\";b\";1\nold dog;c\";d\";2\n")?.data().shape(), [2, 4]);
    Ok(())
}

#[test]
fn a_first_column_with_no_name_is_not_saved_as_an_index() {
    let table = read(",,y\n,1,2\n,3,4\n").unwrap();
    assert_eq!(*table.data(), tensor![[1, 2], [3, 4]]);
    let error = io::save_table(Scratch::new().file("t.csv", ""), &table).unwrap_err();
    assert!(error.to_string().contains("the first column has no name"), "{error}");
}

#[test]
fn a_lone_column_of_labels_comes_back_or_is_not_saved() -> Result<(), Error> {
    let scratch = Scratch::new();
    let (path, labels) =
        (scratch.file("t.csv", ""), Table::new(&tensor![[0], [1]])?.with_labels(0, ["a\r\r\nb", "c"])?);
    io::save_table(&path, &labels.with_names(["20"])?)?;
    assert_eq!(io::load_table(&path)?, labels.with_names(["20"])?);
    let error = io::save_table(&path, &labels.with_names(["c"])?).unwrap_err();
    assert!(error.to_string().contains("read back as data"), "{error}");
    Ok(())
}

#[test]
fn saved_labels_open_whatever_they_look_like() -> Result<(), Error> {
    let path = Scratch::new();
    let path = path.file("t.csv", "");
    for labels in [
        ["Cat", "cat", "dog"],
        ["A", "B", "Total"],
        ["?", "NA", "None"],
        ["01/02/2024", "02/01/2024", "03/01/2024"],
        ["2024-01-01", "2024-01-02", "NA"],
        ["1.0D+00", "2.0D+00", "3.0D+00"],
        ["1 kg", "1.5 kg", "2 kg"],
    ] {
        let table = Table::new(&tensor![[0, 1], [1, 2], [2, 3]])?.with_labels(0, labels)?;
        for table in [table.with_names(["kind", "2022"])?, table] {
            io::save_table(&path, &table)?;
            assert_eq!(io::load_table(&path)?, table);
        }
    }
    Ok(())
}

#[test]
fn saved_gaps_come_back() -> Result<(), Error> {
    let scratch = Scratch::new();
    let table = read("kind,size,n\n,,\u{20}1\ncat,big,\n,,NA\n")?;
    for path in ["t.csv", "t.tsv", "t.txt"].map(|name| scratch.path(name)) {
        for table in [table.clone(), table.only([0])?, table.only([2])?] {
            io::save_table(&path, &table)?;
            let loaded = io::load_table(&path)?;
            assert_eq!((shown(loaded.data()), loaded.labels(0)), (shown(table.data()), table.labels(0)));
        }
        assert_refused(io::save_table(&path, &table.without("n")?), &["row 0", "blank line"]);
    }
    Ok(())
}
