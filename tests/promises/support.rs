//! One tensor in every form, one function in every mode, and ways to watch a panic or a whole process.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::process::Command;
use std::sync::Once;

use little_tensor::prelude::*;

pub type Unary = fn(&Tensor) -> Tensor;

pub const NAN: f64 = f64::NAN;
pub const INF: f64 = f64::INFINITY;
pub const FLOATS: [DType; 2] = [DType::F32, DType::F64];

fn nested(t: &Tensor) -> Tensor {
    match t.view() {
        View::Nested(elements) if !elements.is_empty() => elements.iter().map(nested).collect(),
        _ => t.clone(),
    }
}

/// The same tensor: nested, flat, column-major, and backwards with gaps and an offset.
pub fn layouts(t: &Tensor) -> [Tensor; 4] {
    let backwards = vec![step(.., -1); t.rank()];
    let gapped = Tensor::stack(&[t.ones_like(), t.slice(&backwards[..])], -1).contiguous();
    let strided = gapped.slice([&backwards[..], &[1.into()]].concat());
    [nested(t), t.contiguous(), t.t().contiguous().t(), strided]
}

/// All `inputs` in each layout and each float type.
pub fn forms(inputs: &[Tensor]) -> impl Iterator<Item = Vec<Tensor>> {
    itertools::iproduct!(FLOATS, 0..4)
        .map(|(dtype, form)| inputs.iter().map(|t| layouts(&t.cast(dtype))[form].clone()).collect())
}

/// `f` of the inputs is `want` in every form, eager and compiled.
#[track_caller]
pub fn gives(f: impl Fn(&[Tensor]) -> Tensor, inputs: &[Tensor], want: impl Into<Tensor>) {
    gives_any(&f, inputs, want.into())
}

#[track_caller]
fn gives_any(f: &dyn Fn(&[Tensor]) -> Tensor, inputs: &[Tensor], want: Tensor) {
    let compiled = compile(f);
    for inputs in forms(inputs) {
        assert_close!(f(&inputs), want);
        assert_close!(compiled(&inputs), want);
    }
}

/// The gradient of `f` is `want` in every form: eager, over `compile` and under it.
#[track_caller]
pub fn slopes(f: impl Fn(&[Tensor]) -> Tensor, theta: &[Tensor], want: &[Tensor]) {
    slopes_any(&f, theta, want)
}

#[track_caller]
fn slopes_any(f: &dyn Fn(&[Tensor]) -> Tensor, theta: &[Tensor], want: &[Tensor]) {
    let (inner, outer) = (compile(f), compile(|theta| gradient_of(f, theta)));
    for theta in forms(theta) {
        for got in [gradient_of(f, &theta), gradient_of(&inner, &theta), outer(&theta)] {
            for (got, want, parameter) in itertools::izip!(&got, want, &theta) {
                assert_close!(got, want);
                assert_eq!(got.dtype(), parameter.dtype());
            }
            assert_eq!(got.len(), want.len());
        }
    }
}

/// A panic's text and place.
#[derive(Debug, Default)]
pub struct Panic {
    pub text: String,
    pub file: String,
    pub line: u32,
}

thread_local! {
    /// Is `Some` while this thread expects a panic.
    static EXPECTED: RefCell<Option<Panic>> = const { RefCell::new(None) };
}

#[track_caller]
pub fn panic_of<R>(f: impl FnOnce() -> R) -> Panic {
    panic_of_any(Box::new(|| drop(f())))
}

#[track_caller]
fn panic_of_any(f: Box<dyn FnOnce() + '_>) -> Panic {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            EXPECTED.with_borrow_mut(|expected| match (expected, info.location()) {
                (Some(seen), Some(place)) => (seen.file, seen.line) = (place.file().into(), place.line()),
                _ => usual(info),
            })
        }));
    });
    let outer = EXPECTED.replace(Some(Panic::default()));
    let result = panic::catch_unwind(AssertUnwindSafe(f));
    let seen = EXPECTED.replace(outer).unwrap();
    let Err(payload) = result else { panic!("it did not panic") };
    let text =
        payload.downcast_ref::<String>().cloned().or(payload.downcast_ref::<&str>().map(|s| s.to_string()));
    Panic { text: text.unwrap(), ..seen }
}

impl Panic {
    /// The text begins with the first of `parts`, holds the others, and offers help.
    #[track_caller]
    pub fn says(&self, parts: &[&str]) -> &Panic {
        println!("{}\n", self.text);
        assert!(self.text.starts_with(parts[0]), "it does not begin with {:?}:\n{}", parts[0], self.text);
        for part in parts.iter().chain(&["\n  help: "]) {
            assert!(self.text.contains(part), "it lacks {part:?}:\n{}", self.text);
        }
        self
    }
}

/// The call panics at its own line, and its message has these parts.
macro_rules! refused {
    ($call:expr, $($part:expr),+) => {{
        let panic = $crate::support::panic_of(|| $call);
        panic.says(&[$($part),+]);
        // A long call is spread over the lines after the macro's name.
        let is_here = panic.file == file!() && (line!()..line!() + 3).contains(&panic.line);
        assert!(is_here, "it panicked at {}:{}", panic.file, panic.line);
    }};
}

/// The call panics inside a combinator, and its message has these parts and says where in this file that was built.
macro_rules! refused_inside {
    ($call:expr, $($part:expr),+) => {{
        $crate::support::panic_of(|| $call).says(&[$($part),+, concat!("built at ", file!())]);
    }};
}

/// The most memory that this process has held, in kilobytes.
#[cfg(target_os = "linux")]
pub fn peak() -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    status.split("VmHWM:").nth(1).and_then(|rest| rest.split_whitespace().next()).unwrap().parse().unwrap()
}

/// Runs the current test again in a process of its own, with 2 GB of memory and a minute of processor time.
/// There it calls `body`; here it gives what that printed.
pub fn in_own_process(body: impl FnOnce()) -> Option<String> {
    const CHILD: &str = "LITTLE_TENSOR_TEST_CHILD";
    if std::env::var_os(CHILD).is_some() {
        body();
        return None;
    }
    let (program, thread) = (std::env::current_exe().unwrap(), std::thread::current());
    let mut command =
        Command::new(if cfg!(target_os = "linux") { "sh".as_ref() } else { program.as_os_str() });
    if cfg!(target_os = "linux") {
        command.args(["-c", r#"ulimit -v 2000000 && ulimit -t 60 && exec "$0" "$@""#]).arg(&program);
    }
    command.args(["--exact", thread.name().unwrap(), "--nocapture"]);
    let output = command.env(CHILD, "1").env("RAYON_NUM_THREADS", "2").output().unwrap();
    let (printed, complaints) =
        (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(
        output.status.success() && printed.contains("1 passed"),
        "{}\n{printed}\n{complaints}",
        output.status
    );
    print!("{printed}");
    Some(printed.into_owned())
}
