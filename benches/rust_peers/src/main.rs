//! The benchmark's workloads in ndarray and candle. `rust-peers ndarray|candle` is a worker of compare.py.

mod candle_peer;
mod ndarray_peer;
#[path = "../../workloads/serve.rs"]
mod serve;
#[path = "../../workloads/spec.rs"]
mod spec;

fn version(package: &str) -> &'static str {
    let (_, entry) =
        include_str!("../Cargo.lock").split_once(&format!("name = \"{package}\"")).expect("locked");
    entry.split('"').nth(1).expect("the version follows the name")
}

fn main() {
    match std::env::args().nth(1).as_deref() {
        Some("ndarray") => serve::serve(version("ndarray"), ndarray_peer::variants),
        Some("candle") => serve::serve(version("candle-core"), candle_peer::variants),
        _ => panic!("usage: rust-peers ndarray|candle"),
    }
}
