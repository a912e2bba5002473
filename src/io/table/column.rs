//! Picking a column by its name or its position.

use itertools::Itertools;

use crate::error::{Error, Result};
use crate::io::fault::{listed, quoted};

/// What picks a column of a [`Table`](super::Table): its name, or its position from 0.
pub trait Column {
    #[doc(hidden)]
    fn pick(&self) -> Pick;
}

#[derive(Clone, Debug)]
pub enum Pick {
    Position(usize),
    Name(String),
}

impl Pick {
    pub(super) fn among(&self, op: &'static str, names: Option<&[String]>, width: usize) -> Result<usize> {
        let name = match self {
            Pick::Position(position) if *position < width => return Ok(*position),
            Pick::Position(position) => {
                let cause = format!("there is no column {position} in a table of {width}");
                return Err(Error::new(op, cause, "count the columns from 0"));
            }
            Pick::Name(name) => name,
        };
        let refuse = |count, help| Error::new(op, format!("{count} column is named {}", quoted(name)), help);
        let by_position = "pick it by its position, from 0";
        let names = names.ok_or_else(|| refuse("no", format!("there is no header: {by_position}")))?;
        match names.iter().positions(|known| known == name).at_most_one() {
            Ok(Some(position)) => Ok(position),
            Ok(None) => Err(refuse("no", format!("use one of {}", listed(names, 100)))),
            Err(_) => Err(refuse("more than one", by_position.to_owned())),
        }
    }
}

impl Column for usize {
    fn pick(&self) -> Pick {
        Pick::Position(*self)
    }
}

impl Column for str {
    fn pick(&self) -> Pick {
        Pick::Name(self.to_owned())
    }
}

impl Column for String {
    fn pick(&self) -> Pick {
        self.as_str().pick()
    }
}

impl<C: Column + ?Sized> Column for &C {
    fn pick(&self) -> Pick {
        (**self).pick()
    }
}
