//! Tables as people save them.

use little_tensor::io::{self, Table};
use little_tensor::{Error, prelude::*};

use super::scratch::{Scratch, assert_refused, gzipped};

fn read(text: impl AsRef<[u8]>) -> Result<Table, Error> {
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
        ("1,250;2\n", None, tensor![[1.25, 2]]),
        ("1.250;2\n", None, tensor![[1.25, 2]]),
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
        (",x\n7,1.5\n3,2\n", Some("x"), tensor![[1.5], [2]]),
        (",0\n7,1.5\n3,2\n", Some("0"), tensor![[1.5], [2]]),
        (",2020,2021\nPeru,1,2\nChad,3,4\n", Some("2020 2021"), tensor![[1, 2], [3, 4]]),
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
        (",5,6\n1,2,3\n4,5,6\n", "line 1, column 1", "empty"),
        ("x\n1\n\"\"\n2\n", "line 3, column 1", "empty"),
        ("1,,3\n4,,6\n", "line 1, column 2", "empty"),
        (",2.5,3\n", "line 1, column 1", "empty"),
        ("12.5kg\n3\n", "line 1, column 1", "text"),
        ("1,cat\n2,dog\n3,Cat\n", "line 3, column 2", "nearly \"cat\" of line 1"),
        ("1,cat.\n2,ｃａｔ\n", "line 2, column 2", "nearly"),
        ("n/a,n/a\n1,2\n", "line 1, column 1", "text"),
        ("?,cat\n1,cat\n", "line 1, column 1", "text"),
        ("1,2,oops\n1,2,3\n", "line 1, column 3", "text"),
        ("x,y\ncm,kg\n1,2\n", "line 2, column 1", "units"),
        ("x,y\n1,2\nx,y\n3,4\n", "line 3, column 1", "text"),
        (",x,y\n0,1,2\n1,#N/A,4\n", "line 3, column 2", "#N/A"),
        ("x,y\n1,\"cat\n2,dog\n", "line 2, column 2", "not closed"),
        ("x,y\n1,\"cat\n2,\"dog\n", "line 2, column 2", "not closed"),
        ("x\n1,5\n2,5\n", "line 2, column 1", "one number"),
        ("x\ty\n1,250\t2\n", "line 2, column 1", "decimal"),
        ("x;y\n1,5;2\n2.5;3\n", "line 3, column 1", "decimal"),
        ("x,y\n$5,1\n$6.50,2\n", "line 2, column 1", "unit"),
        ("x,y\n1,12%\n2,7%\n", "line 2, column 2", "unit"),
        ("x,y\n1,1.5 kg\n2,7 kg\n", "line 2, column 2", "unit"),
        ("0,1,2\n0.5,1.0,2.5\n", "line 1, column 1", "names"),
        ("land,2020,2021\nPeru,1,2\n", "line 1, column 2", "names"),
        ("x\n9007199254740993\n", "line 2, column 1", "exactly"),
        ("x\n1e999\n", "line 2, column 1", "too large"),
    ] {
        assert_refused(read(text), &["t.csv", place, cause]);
    }
    assert_refused(read(b"x,kind\n1,caf\xe9\n"), &["line 2", "UTF-8"]);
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
