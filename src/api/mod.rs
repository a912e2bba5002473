//! The operations that users call. Each checks its operands, and hands primitives to the engine.

mod along;
pub(crate) mod book;
mod cast;
mod close;
mod compare;
mod convert;
mod create;
mod create_as;
mod diagonals;
mod display;
mod distributions;
mod elements;
mod elementwise;
mod functions;
#[cfg(feature = "gpu")]
mod gpu;
mod in_place;
mod join;
mod key;
mod operand;
mod operators;
mod products;
mod read;
mod rearrange;
mod reduce;
mod reshape;
mod slice;
mod subscript;

pub(crate) use book::shape_from_rank;
pub use close::closeness;
pub use convert::Contents;
pub use elements::{Elements, Indices, View};
pub(crate) use elementwise::apply;
pub use elementwise::select;
pub(crate) use join::nest;
pub use key::Key;
pub(crate) use key::check_rate;
pub use operand::{Number, Operand};
pub(crate) use products::{ProductAxis, bind_in_one_type, contract};
pub(crate) use read::room_for;
pub use reshape::Lengths;
pub use slice::{Slice, Slices, step};
pub use subscript::Subscript;
