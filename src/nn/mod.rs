//! The operations of networks, composed from simpler ones.
//!
//! Where a composition would make several passes over memory, it goes through `compile`'s machinery, so it is
//! written once, plainly, and still runs fused in both directions.

mod activation;
mod norm;
mod softmax;
mod statistics;
mod window;

pub(crate) use softmax::same_shapes;

/// `$body` of the tensors, which it sees as floats under their own names. The settings are all else that it reads.
macro_rules! fused {
    ([$($setting:expr),*], |$($name:ident = $tensor:expr),+| $body:expr) => {{
        static PROGRAMS: crate::compile::Programs = crate::compile::Programs::new();
        let (mut settings, given): ([u64; 3], &[u64]) = ([0; 3], &[$($setting),*]);
        settings[..given.len()].copy_from_slice(given);
        PROGRAMS.fused(settings, &[$($tensor.clone()),+], |args| {
            let [$($name),+] = std::array::from_fn(|k| crate::error::OrPanic::or_panic(args[k].to_float()).into_owned());
            $body
        })
    }};
}
pub(crate) use fused;
