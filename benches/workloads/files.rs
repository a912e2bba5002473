//! Loading the files that compare.py writes.

use little_tensor::io;

use crate::kernels::digest;
use crate::serve::Variant;
use crate::spec::Spec;

pub fn variant(spec: &Spec) -> Variant {
    let (path, is_table) = (spec.option("file").to_string(), spec.operation == "load_csv");
    let load =
        move || if is_table { io::load_table(&path).map(|t| t.data().clone()) } else { io::load(&path) };
    Variant::plain("eager", move || load().unwrap_or_else(|error| panic!("{error}")), |t| vec![digest(&t)])
}
