//! The options that shape a table, all filled in.

use super::body::Role;
use super::cell::Notation;
use super::rows::{Row, Rows};

pub(super) struct Sheet<'a> {
    /// Of every column in the file.
    pub names: Option<Vec<String>>,
    pub roles: Vec<Role>,
    pub notation: Notation,
    pub body: Rows<'a>,
    /// Of the body. There is at least one.
    pub first_rows: Vec<Row<'a>>,
    /// It is in the form that `save_table` writes.
    pub is_saved: bool,
}
