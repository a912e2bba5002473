//! From a table as it was read to the numbers that a model takes.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::column::Column;
use super::dates::{self, Doubt};
use super::summary::Summary;
use super::{Table, distinct};
use crate::error::Result;
use crate::io::fault::quoted;
use crate::ir::DType;
use crate::limits::MAX_ONE_HOT_LABELS;
use crate::tensor::Tensor;

impl Table {
    /// How many values each column lacks.
    ///
    /// ```
    /// # use little_tensor::{io::Table, tensor};
    /// assert_eq!(Table::new(&tensor![[1, f64::NAN], [3, 4]])?.missing_counts(), [0, 1]);
    /// # Ok::<(), little_tensor::Error>(())
    /// ```
    #[doc(alias = "isna")]
    pub fn missing_counts(&self) -> Vec<usize> {
        Vec::from_fn(self.labels.len(), |column| self.values(column).iter().filter(|x| x.is_nan()).count())
    }

    /// The rows that lack no value.
    ///
    /// ```
    /// # use little_tensor::{io::Table, tensor};
    /// assert_eq!(*Table::new(&tensor![[1, f64::NAN], [3, 4]])?.drop_missing()?.data(), tensor![[3, 4]]);
    /// # Ok::<(), little_tensor::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no memory for them.
    #[doc(alias = "dropna")]
    pub fn drop_missing(&self) -> Result<Table> {
        let (values, width) = (self.data.cast(DType::F64).to_vec::<f64>(), self.labels.len());
        let is_whole = |row: &usize| !values[row * width..][..width].iter().any(|value| value.is_nan());
        self.rows((0..self.data.shape()[0]).filter(is_whole).collect_vec())
    }

    /// The table with `value` for each gap in one column of numbers.
    ///
    /// ```
    /// # use little_tensor::{io::Table, tensor};
    /// assert_eq!(Table::new(&tensor![1, f64::NAN])?.filled_with(0, -1.0)?.column(0)?, tensor![1, -1]);
    /// # Ok::<(), little_tensor::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no such column, or it holds labels.
    pub fn filled_with(&self, column: impl Column, value: f64) -> Result<Table> {
        let column = self.position("filled_with", column)?;
        if self.labels[column].is_some() {
            return Err(self.refusal("filled_with", column, "holds labels", "use `filled`, or `one_hot`"));
        }
        self.changed(self.data.dtype(), |other| {
            Ok((other == column).then(|| self.gaps_as(column, value)).flatten())
        })
    }

    /// The table with each gap filled from `summary`: by its column's mean, or its commonest label.
    ///
    /// ```
    /// # use little_tensor::{io::Table, tensor};
    /// let (train, test) = (Table::new(&tensor![1, 5])?, Table::new(&tensor![f64::NAN, 9])?);
    /// assert_eq!(test.filled(&train.summary())?.column(0)?, tensor![3, 9]);
    /// # Ok::<(), little_tensor::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a column is not in the summary, or has a gap and the summary has no value for it.
    #[doc(alias("fillna", "impute"))]
    pub fn filled(&self, summary: &Summary) -> Result<Table> {
        let known = summary.matched("filled", self)?;
        self.changed(self.data.dtype(), |column| {
            let commonest = known[column].labels.iter().flatten().next().filter(|(_, count)| *count > 0);
            let code = commonest
                .and_then(|(label, _)| self.labels[column].iter().flatten().position(|own| own == label));
            let value = code.map_or(known[column].mean, |code| code as f64);
            let help = "leave it out, use `filled_with`, or read the table with `load_table_like`";
            let cause = "has gaps, and the summary has no value for them";
            match self.gaps_as(column, value) {
                Some(_) if value.is_nan() => Err(self.refusal("filled", column, cause, help)),
                values => Ok(values),
            }
        })
    }

    /// The table with each column of numbers less its mean in `summary`, over its deviation there.
    ///
    /// A column that was constant is only centred. Labels and gaps stay as they are, and `I64` becomes `F64`.
    ///
    /// ```
    /// # use little_tensor::{io::Table, tensor};
    /// let (train, test) = (Table::new(&tensor![1, 5])?, Table::new(&tensor![9])?);
    /// let summary = train.summary();
    /// assert_eq!(train.standardised(&summary)?.column(0)?, tensor![-1, 1]);
    /// assert_eq!(test.standardised(&summary)?.column(0)?, tensor![3]);
    /// # Ok::<(), little_tensor::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a column is not in the summary, or had no numbers there.
    #[doc(alias("standardized", "scale"))]
    pub fn standardised(&self, summary: &Summary) -> Result<Table> {
        let known = summary.matched("standardised", self)?;
        self.changed(self.float_type(), |column| match (&self.labels[column], known[column]) {
            (Some(_), _) => Ok(None),
            (_, known) if known.mean.is_nan() => {
                Err(self.refusal("standardised", column, "has no numbers in the summary", "leave it out"))
            }
            (_, known) => {
                let deviation = if known.deviation > 0.0 { known.deviation } else { 1.0 };
                Ok(Some(self.values(column).iter().map(|value| (value - known.mean) / deviation).collect()))
            }
        })
    }

    /// A column of dates as days since the start of 1970, in `F64`. A time of day is a fraction.
    ///
    /// ```
    /// # use little_tensor::{io::Table, tensor};
    /// let table = Table::new(&tensor![1, 0])?.with_labels(0, ["2 Jan 1970", "1970-02-01 18:00"])?;
    /// assert_eq!(table.days(0)?, tensor![31.75, 1]);
    /// # Ok::<(), little_tensor::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no such column, or its labels are not dates that can be read in only one way.
    pub fn days(&self, column: impl Column) -> Result<Tensor> {
        let column = self.position("days", column)?;
        let label = |index: usize| quoted(&self.labels[column].as_deref().unwrap_or_default()[index]);
        let cause = match self.day_numbers(column) {
            Ok(days) => return Tensor::try_from_vec([days.len()], days),
            Err(Doubt::NoDates) => "holds no dates in a spelling that is known".to_owned(),
            Err(Doubt::Stray(index)) => {
                format!("holds {}, which is not a date as the others are", label(index))
            }
            Err(Doubt::EitherWayRound(index)) => {
                format!("could have day and month either way round in {}", label(index))
            }
        };
        Err(self.refusal("days", column, &cause, "read it with the options `date_format` and `kind`"))
    }

    /// The table with each column of dates as its [`days`](Table::days). `I64` becomes `F64`.
    ///
    /// ```
    /// # use little_tensor::{io::Table, tensor};
    /// let table = Table::new(&tensor![[0, 7]])?.with_labels(0, ["1971-01-01"])?.with_days()?;
    /// assert_eq!((table.data(), table.labels(0)?), (&tensor![[365, 7]], None));
    /// # Ok::<(), little_tensor::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no memory for it.
    pub fn with_days(&self) -> Result<Table> {
        let mut labels = self.labels.to_vec();
        let table = self.changed(self.float_type(), |column| {
            Ok(self.day_numbers(column).ok().inspect(|_| labels[column] = None))
        })?;
        Ok(Table { labels: labels.into(), ..table })
    }

    /// The table in which one column has only these labels, in this order. Its other labels become gaps.
    ///
    /// ```
    /// # use little_tensor::{io::Table, tensor};
    /// let table = Table::new(&tensor![0, 1, 2])?.with_labels(0, ["NA", "cat", "dog"])?;
    /// let pets = table.keeping_labels(0, ["dog", "cat"])?;
    /// assert_eq!(pets.drop_missing()?.column(0)?, tensor![1, 0]);
    /// # Ok::<(), little_tensor::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no such column, or it does not have each of these labels.
    pub fn keeping_labels(
        &self,
        column: impl Column,
        kept: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Table> {
        let (column, kept) = (self.position("keeping_labels", column)?, distinct("keeping_labels", kept)?);
        let refuse = |cause: &str| self.refusal("keeping_labels", column, cause, "see what `labels` gives");
        let own = self.labels[column].as_ref().ok_or_else(|| refuse("holds numbers"))?;
        let known: FxHashSet<_> = own.iter().collect();
        if let Some(label) = kept.iter().find(|label| !known.contains(label)) {
            return Err(refuse(&format!("has no label {}", quoted(label))));
        }
        let new_codes: FxHashMap<_, _> = kept.iter().zip(0_u32..).collect();
        let code = |label| new_codes.get(label).map_or(f64::NAN, |&code| code.into());
        let codes = self.looked_up(column, &own.iter().map(code).collect_vec());
        let table = self.changed(self.float_type(), |other| Ok((other == column).then(|| codes.clone())))?;
        Ok(table.relabelled(column, kept))
    }

    /// The table with a column of 0 and 1 for each label, named like `kind=cat`. A gap is 0 in all of them.
    ///
    /// ```
    /// # use little_tensor::{io::Table, tensor};
    /// let table = Table::new(&tensor![[4, 0], [30, 1]])?.with_names(["weight", "kind"])?;
    /// let hot = table.with_labels("kind", ["cat", "dog"])?.one_hot()?;
    /// assert_eq!(hot.names().unwrap(), ["weight", "kind=cat", "kind=dog"]);
    /// assert_eq!(*hot.data(), tensor![[4, 1, 0], [30, 0, 1]]);
    /// # Ok::<(), little_tensor::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a column has more than [`MAX_ONE_HOT_LABELS`] labels.
    #[doc(alias = "get_dummies")]
    pub fn one_hot(&self) -> Result<Table> {
        let (mut parts, mut names) = (vec![self.data.try_slice((.., 0..0))?], Vec::new());
        for (column, labels) in self.labels.iter().enumerate() {
            let name = self.names().map(|names| &names[column]);
            let Some(labels) = labels else {
                parts.push(self.data.try_slice((.., column..column + 1))?);
                names.extend(name.cloned());
                continue;
            };
            if labels.len() > MAX_ONE_HOT_LABELS {
                let cause = format!("has {} labels, past the limit of {MAX_ONE_HOT_LABELS}", labels.len());
                let help = "use `without`, `keeping_labels` or `with_days`";
                return Err(self.refusal("one_hot", column, &cause, help));
            }
            let codes = self.values(column);
            let is_hot = |at: &[usize]| f32::from(codes[at[0]] == at[1] as f64);
            let hot = Tensor::try_from_fn([codes.len(), labels.len()], is_hot)?;
            parts.push(hot.try_cast(self.data.dtype())?);
            names.extend(labels.iter().filter_map(|label| Some(format!("{}={label}", name?))));
        }
        let table = Table::new(&Tensor::try_concat(&parts, 1)?)?;
        Ok(Table { names: self.names.is_some().then(|| names.into()), ..table })
    }

    fn day_numbers(&self, column: usize) -> std::result::Result<Vec<f64>, Doubt> {
        let labels = self.labels[column].as_deref().unwrap_or_default();
        Ok(self.looked_up(column, &dates::days(labels, self.date_format.as_deref())?))
    }

    /// For each code of a column, its entry in `entries`.
    fn looked_up(&self, column: usize, entries: &[f64]) -> Vec<f64> {
        let entry = |code: f64| if code.is_nan() { code } else { entries[code as usize] };
        self.values(column).into_iter().map(entry).collect()
    }

    /// The column with `value` in its gaps, if it has any.
    fn gaps_as(&self, column: usize, value: f64) -> Option<Vec<f64>> {
        let values = self.values(column);
        let filled = values.iter().map(|&own| if own.is_nan() { value } else { own });
        values.iter().any(|own| own.is_nan()).then(|| filled.collect())
    }

    fn float_type(&self) -> DType {
        if self.data.dtype() == DType::I64 { DType::F64 } else { self.data.dtype() }
    }

    /// The table as `dtype`, with each column for which `change` gives new values replaced.
    fn changed(
        &self,
        dtype: DType,
        mut change: impl FnMut(usize) -> Result<Option<Vec<f64>>>,
    ) -> Result<Table> {
        let mut parts = vec![self.data.try_slice((.., 0..0))?.try_cast(dtype)?];
        for column in 0..self.labels.len() {
            let part = match change(column)? {
                Some(values) => Tensor::try_from_vec([values.len(), 1], values)?,
                None => self.data.try_slice((.., column..column + 1))?,
            };
            parts.push(part.try_cast(dtype)?);
        }
        Ok(Table { data: Tensor::try_concat(&parts, 1)?, ..self.clone() })
    }
}
