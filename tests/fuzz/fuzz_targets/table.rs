//! No text makes the table reader panic, and a table that is saved never comes back as another.
#![no_main]

mod scratch;

use little_tensor::io::{self, Table};

/// As text, NaN equals itself.
fn shown(table: &Table) -> String {
    let labels: Vec<_> = (0..table.data().shape()[1]).map(|column| table.labels(column).unwrap()).collect();
    format!("{:?} {labels:?} {:?}", table.names(), table.data().to_vec::<f64>())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    scratch::with_file([".csv", ".tsv", ".txt"][bytes.len() % 3], bytes, |path| {
        let Ok(table) = io::load_table(path) else { return };
        assert_eq!(shown(&io::load_table_like(path, &table).unwrap()), shown(&table));
        let summary = table.summary();
        let _ = (summary.to_string(), table.filled(&summary), table.with_days().unwrap().one_hot());
        if io::save_table(path, &table).is_ok() {
            assert_eq!(shown(&io::load_table(path).unwrap()), shown(&table));
        }
    });
});
