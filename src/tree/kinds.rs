//! The types that are trees from the start.

use std::collections::BTreeMap;

use im::OrdMap;

use super::{Path, Piece, Tree};
use crate::api::Key;
use crate::ir::DType;
use crate::shape::Shape;
use crate::tensor::Tensor;

impl Tree for Tensor {
    #[inline]
    fn walk<'a>(&'a self, path: &Path<'_>, visit: &mut impl FnMut(&Path<'_>, Piece<'a>)) {
        visit(path, Piece::Leaf(self));
    }

    #[inline]
    fn rebuilt(&self, next: &mut impl FnMut() -> Tensor) -> Self {
        next()
    }
}

impl Tree for Key {
    fn walk<'a>(&'a self, path: &Path<'_>, visit: &mut impl FnMut(&Path<'_>, Piece<'a>)) {
        visit(&path.then(&"stream"), Piece::KeyWord(&self.stream));
        visit(&path.then(&"position"), Piece::KeyWord(&self.position));
    }

    fn rebuilt(&self, next: &mut impl FnMut() -> Tensor) -> Self {
        Key { stream: next(), position: next() }
    }
}

macro_rules! tuples {
    ($(($($T:ident $field:tt),*))*) => {$(
        #[allow(unused_variables, clippy::unused_unit, reason = "the empty tuple has no fields")]
        impl<$($T: Tree),*> Tree for ($($T,)*) {
            fn walk<'a>(&'a self, path: &Path<'_>, visit: &mut impl FnMut(&Path<'_>, Piece<'a>)) {
                $(self.$field.walk(&path.then(&$field), visit);)*
            }

            fn rebuilt(&self, next: &mut impl FnMut() -> Tensor) -> Self {
                ($(self.$field.rebuilt(next),)*)
            }
        }
    )*};
}
tuples! {
    () (A 0) (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4) (A 0, B 1, C 2, D 3, E 4, F 5)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6) (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7)
}

impl<T: Tree, const N: usize> Tree for [T; N] {
    fn walk<'a>(&'a self, path: &Path<'_>, visit: &mut impl FnMut(&Path<'_>, Piece<'a>)) {
        self.iter().enumerate().for_each(|(index, tree)| tree.walk(&path.then(&index), visit));
    }

    fn rebuilt(&self, next: &mut impl FnMut() -> Tensor) -> Self {
        self.each_ref().map(|tree| tree.rebuilt(next))
    }
}

impl<T: Tree> Tree for Vec<T> {
    fn walk<'a>(&'a self, path: &Path<'_>, visit: &mut impl FnMut(&Path<'_>, Piece<'a>)) {
        visit(path, Piece::Plain(self.len() as u64));
        self.iter().enumerate().for_each(|(index, tree)| tree.walk(&path.then(&index), visit));
    }

    fn rebuilt(&self, next: &mut impl FnMut() -> Tensor) -> Self {
        self.iter().map(|tree| tree.rebuilt(next)).collect()
    }
}

impl<T: Tree> Tree for Option<T> {
    fn walk<'a>(&'a self, path: &Path<'_>, visit: &mut impl FnMut(&Path<'_>, Piece<'a>)) {
        visit(path, Piece::Plain(self.is_some().into()));
        self.iter().for_each(|tree| tree.walk(path, visit));
    }

    fn rebuilt(&self, next: &mut impl FnMut() -> Tensor) -> Self {
        self.as_ref().map(|tree| tree.rebuilt(next))
    }
}

impl<T: Tree> Tree for Box<T> {
    fn walk<'a>(&'a self, path: &Path<'_>, visit: &mut impl FnMut(&Path<'_>, Piece<'a>)) {
        T::walk(self, path, visit);
    }

    fn rebuilt(&self, next: &mut impl FnMut() -> Tensor) -> Self {
        Box::new(T::rebuilt(self, next))
    }
}

macro_rules! maps {
    ($([$($bound:tt)*] $Map:ident),*) => {$(
        impl<T: $($bound)*> Tree for $Map<String, T> {
            fn walk<'a>(&'a self, path: &Path<'_>, visit: &mut impl FnMut(&Path<'_>, Piece<'a>)) {
                visit(path, Piece::Plain(self.len() as u64));
                for (name, tree) in self {
                    visit(path, Piece::Text(name));
                    tree.walk(&path.then(name), visit);
                }
            }

            fn rebuilt(&self, next: &mut impl FnMut() -> Tensor) -> Self {
                self.iter().map(|(name, tree)| (name.clone(), tree.rebuilt(next))).collect()
            }
        }
    )*};
}
maps!([Tree + Clone] OrdMap, [Tree] BTreeMap);

macro_rules! plain {
    ($($($plain:ty),+ => |$value:ident| $pieces:expr;)*) => {$($(
        impl Tree for $plain {
            fn walk<'a>(&'a self, path: &Path<'_>, visit: &mut impl FnMut(&Path<'_>, Piece<'a>)) {
                let $value = self;
                $pieces.into_iter().for_each(|piece| visit(path, piece));
            }

            fn rebuilt(&self, _: &mut impl FnMut() -> Tensor) -> Self {
                Self::clone(self)
            }
        }
    )+)*};
}
plain! {
    bool, char, u8, u16, u32, usize, i8, i16, i32, i64, isize, DType => |value| [Piece::Plain(*value as u64)];
    u64 => |value| [Piece::Plain(*value)];
    f32 => |value| [Piece::Plain(value.to_bits().into())];
    f64 => |value| [Piece::Plain(value.to_bits())];
    String, &'static str => |text| [Piece::Text(text)];
    Shape => |shape| [shape.len()].into_iter().chain(shape.iter().copied()).map(|len| Piece::Plain(len as u64));
    fn(&Tensor) -> Tensor => |function| [Piece::Plain(*function as usize as u64)];
}
