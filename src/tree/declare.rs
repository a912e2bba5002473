//! A user's own types as trees.

/// Declares structs, and enums without fields, that are [`Tree`](crate::Tree)s. Each field must be one too.
///
/// ```
/// use little_tensor::prelude::*;
///
/// tree! {
///     /// A dense layer.
///     #[derive(Clone, Debug)]
///     pub struct Layer {
///         pub weight: Tensor,
///         pub bias: Option<Tensor>,
///         heads: usize,
///     }
/// }
///
/// let layer = Layer { weight: tensor![[1, 2]], bias: Some(tensor![3]), heads: 4 };
/// assert_eq!(layer.names(), ["weight", "bias"]);
/// assert_eq!(layer.map_leaves(|leaf| -leaf).heads, 4);
/// ```
#[macro_export]
macro_rules! tree {
    () => {};
    (
        $(#[$attribute:meta])* $visibility:vis struct $name:ident {
            $($(#[$field_attribute:meta])* $field_visibility:vis $field:ident: $kind:ty),* $(,)?
        }
        $($rest:tt)*
    ) => {
        $(#[$attribute])* $visibility struct $name {
            $($(#[$field_attribute])* $field_visibility $field: $kind),*
        }

        #[allow(unused_variables)]
        impl $crate::Tree for $name {
            fn walk<'a>(&'a self, path: &$crate::Path<'_>, visit: &mut impl FnMut(&$crate::Path<'_>, $crate::Piece<'a>)) {
                $($crate::Tree::walk(&self.$field, &path.then(&::std::stringify!($field).trim_start_matches("r#")), visit);)*
            }

            fn rebuilt(&self, next: &mut impl FnMut() -> $crate::Tensor) -> Self {
                $name { $($field: $crate::Tree::rebuilt(&self.$field, next)),* }
            }
        }

        $crate::tree! { $($rest)* }
    };
    (
        $(#[$attribute:meta])* $visibility:vis enum $name:ident {
            $($(#[$variant_attribute:meta])* $variant:ident),+ $(,)?
        }
        $($rest:tt)*
    ) => {
        $(#[$attribute])* $visibility enum $name {
            $($(#[$variant_attribute])* $variant),+
        }

        impl $crate::Tree for $name {
            fn walk<'a>(&'a self, path: &$crate::Path<'_>, visit: &mut impl FnMut(&$crate::Path<'_>, $crate::Piece<'a>)) {
                visit(path, $crate::Piece::Text(match self { $($name::$variant => ::std::stringify!($variant)),+ }));
            }

            fn rebuilt(&self, _: &mut impl FnMut() -> $crate::Tensor) -> Self {
                match self { $($name::$variant => $name::$variant),+ }
            }
        }

        $crate::tree! { $($rest)* }
    };
}
