//! The functions of numbers as expressions, from their one table.

use std::fmt::Write;

use super::Kernels;
use super::shader::Shader;
use crate::error::{Error, Result};
use crate::gpu::wgsl;
use crate::ir::{Among, DType, Fold, Func, Kind, Scalar, with_functions};

macro_rules! define_expression {
    ([] $simd:ident $smallest:ident $($func:ident($($arg:ident),+) $name:literal, cost: $cost:literal, reads: $reads:ident,
        shader: $shader:literal, float: $float:expr, vector: $vector:expr $(, integer: $integer:expr)?;)*) => {
        /// The names of a function's arguments, and its value.
        fn expression(func: &Func, result: &str) -> (&'static [&'static str], String) {
            match func {
                $(Func::$func => (&[$(stringify!($arg)),+], $shader.into()),)*
                Func::Cast(_) => (&["x"], format!("{result}_from_T(x)")),
                Func::Whole => (&["x"], "whole_T(x)".into()),
                Func::Position(Among::Elements(_)) => (&["x", "len"], "position_from_end(x, len)".into()),
                Func::Position(Among::Classes(_)) => (&["x", "len"], "position_among(x, len)".into()),
                Func::Mix => (&["a", "b"], "mixed(a, b)".into()),
                Func::Prim(_) => unreachable!("it has been refused"),
            }
        }
    };
}
with_functions!(define_expression);

impl Kernels<'_> {
    /// Refuses a function that the device cannot apply to this type.
    pub(super) fn applies(&self, func: &Func, dtype: DType) -> Result<()> {
        match func {
            Func::Prim(prim) => Err(Error::new(
                prim.0.name,
                "a Rust function of plain numbers cannot run on a GPU",
                "bring its operands back with `to_cpu`, or write it with tensor operations",
            )),
            Func::Cast(kind) if kind.stored() != DType::I64 => Ok(()),
            _ => self.computes(func.name(), dtype),
        }
    }
}

impl Shader<'_> {
    /// Statements that assign `func` of `args`, which have the type `dtype`, to the variable `to`.
    pub fn apply(&mut self, to: &str, func: &Func, args: &[&str], dtype: DType) -> String {
        self.assign(to, func, args, dtype, Some(func))
    }

    /// Statements that fold `value` into the variable `total`.
    pub fn fold_in(&mut self, total: &str, how: Fold, value: &str, dtype: DType) -> String {
        self.assign(total, &how.func(), &[total, value], dtype, (how != Fold::Sum).then_some(&how.func()))
    }

    fn assign(
        &mut self,
        to: &str,
        func: &Func,
        args: &[&str],
        dtype: DType,
        blamed: Option<&Func>,
    ) -> String {
        let result = if let Func::Cast(kind) = func { kind.stored() } else { dtype };
        let (names, value) = expression(func, &self.suffix(result));
        let value = if result == dtype && matches!(func, Func::Cast(_)) {
            "x".into()
        } else {
            self.typed(&value, dtype)
        };
        let len = match func {
            Func::Position(Among::Elements(len) | Among::Classes(len)) => {
                self.number(Scalar::integer(Kind::I64, *len as i64))
            }
            _ => String::new(),
        };
        let mut text = String::from("{ ");
        for (name, arg) in names.iter().zip(args.iter().chain([&&*len])) {
            _ = write!(text, "let {name} = {arg}; ");
        }
        _ = write!(text, "{to} = {value}; ");
        if wgsl::may_go_wrong(&value) {
            text += &self.report(
                blamed,
                if dtype == DType::I64 {
                    names[names.len() - 1 - usize::from(!len.is_empty())]
                } else {
                    "Pair()"
                },
            );
        }
        text + "}\n"
    }
}
