//! The flag `--gpu`, for the examples that train for long enough to want one.

use std::error::Error;
use std::ffi::OsString;

use little_tensor::Tensor;

/// Takes a parameter to where the training is to run.
pub type Place = Box<dyn Fn(&Tensor) -> Tensor>;

/// The program's other arguments, and the place that they ask for.
pub fn arguments() -> Result<(Vec<OsString>, Place), Box<dyn Error>> {
    let (flags, others): (Vec<_>, _) = std::env::args_os().skip(1).partition(|argument| argument == "--gpu");
    if flags.is_empty() {
        return Ok((others, Box::new(Tensor::clone)));
    }
    #[cfg(not(feature = "gpu"))]
    return Err("--gpu needs a build with `--features gpu`".into());
    #[cfg(feature = "gpu")]
    {
        let gpu = little_tensor::Gpu::open()?;
        println!("on {gpu}");
        Ok((others, Box::new(move |parameter| parameter.to(&gpu))))
    }
}
