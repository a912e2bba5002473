//! The operations that users call. Each checks its operands, and hands primitives to [`bind`].

mod bind;
pub(crate) mod book;
mod cast;
mod close;
mod compare;
mod convert;
mod create;
mod display;
mod elements;
mod elementwise;
mod evaluate;
mod join;
mod key;
mod operand;
mod operators;
mod products;
mod read;
mod reduce;
mod reshape;
mod short;
mod slice;

pub(crate) use bind::{bind, bind_known, node_of};
pub(crate) use book::shape_from_rank;
pub use close::closeness;
pub use convert::Contents;
pub use elements::{Elements, Indices, View};
pub(crate) use elementwise::apply;
pub use elementwise::select;
pub(crate) use evaluate::{has_layout, layout_of, run_plan};
pub(crate) use join::nest;
pub use key::Key;
pub(crate) use key::check_rate;
pub use operand::{Number, Operand};
pub(crate) use products::{Loop, contract};
pub(crate) use read::room_for;
pub use slice::{Slice, Slices, step};
