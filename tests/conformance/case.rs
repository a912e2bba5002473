//! One line of a `.jsonl` file.

use little_tensor::prelude::*;
use serde_json::Value;

pub struct Case {
    pub id: String,
    pub op: String,
    pub attrs: Value,
    pub dtype: DType,
    pub inputs: Vec<Tensor>,
    /// `None` if the operation must be refused.
    pub output: Option<Expected>,
    pub cotangent: Option<Tensor>,
    /// `None` for an input whose gradient is not checked.
    pub grads: Vec<Option<Expected>>,
}

/// Plain numbers, so that the verdict does not rest on the library under test.
pub struct Expected {
    shape: Vec<usize>,
    data: Vec<Value>,
    dtype: DType,
    rtol: f64,
    atol: f64,
}

pub fn list<T>(value: &Value, each: impl Fn(&Value) -> T) -> Vec<T> {
    value.as_array().unwrap_or_else(|| panic!("{value} is not a list")).iter().map(each).collect()
}

pub fn integer(value: &Value) -> i64 {
    value.as_i64().unwrap_or_else(|| panic!("{value} is not an integer"))
}

pub fn length(value: &Value) -> usize {
    value.as_u64().unwrap_or_else(|| panic!("{value} is not a length")) as usize
}

pub fn float(value: &Value) -> f64 {
    let number = value.as_f64().or_else(|| value.as_str()?.parse().ok());
    number.unwrap_or_else(|| panic!("{value} is not a number"))
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text"))
}

fn tensor(value: &Value, dtype: DType) -> Tensor {
    let (shape, data) = (list(&value["shape"], length), &value["data"]);
    match dtype {
        DType::F32 => Tensor::from_vec(shape, list(data, |x| float(x) as f32)),
        DType::F64 => Tensor::from_vec(shape, list(data, float)),
        DType::I64 => Tensor::from_vec(shape, list(data, integer)),
        DType::BF16 | DType::F16 => unreachable!("no case has half floats"),
    }
}

impl Case {
    pub fn parse(line: &str) -> Case {
        let json: Value = serde_json::from_str(line).expect("each line is JSON");
        let (dtype, rtol, atol) = match text(&json["dtype"]) {
            "f32" => (DType::F32, 1e-4, 1e-5),
            "f64" => (DType::F64, 1e-9, 1e-11),
            "i64" => (DType::I64, 0.0, 0.0),
            other => panic!("unknown dtype {other}"),
        };
        let expected = |value: &Value, dtype| Expected {
            shape: list(&value["shape"], length),
            data: list(&value["data"], Value::clone),
            dtype,
            rtol: json.get("rtol").map_or(rtol, float),
            atol: json.get("atol").map_or(atol, float),
        };
        let op = text(&json["op"]).to_owned();
        let gives_indices = op == "argmax" || op == "argmin" || json["output"]["dtype"] == "i64";
        let output_type = if gives_indices { DType::I64 } else { dtype };
        let given = |field: &str| json.get(field).filter(|value| !value.is_null());
        let gradient = |value: &Value| (!value.is_null()).then(|| expected(value, dtype));
        let case = Case {
            id: text(&json["id"]).to_owned(),
            op,
            attrs: json["attrs"].clone(),
            dtype,
            inputs: list(&json["inputs"], |input| {
                tensor(input, if input["dtype"] == "i64" { DType::I64 } else { dtype })
            }),
            output: (json["error"] != true).then(|| expected(&json["output"], output_type)),
            cotangent: given("cotangent").map(|value| tensor(value, dtype)),
            grads: given("grads").map_or(Vec::new(), |grads| list(grads, gradient)),
        };
        let wanted = if case.cotangent.is_some() { case.inputs.len() } else { 0 };
        assert_eq!(case.grads.len(), wanted, "a cotangent comes with a gradient for each input");
        case
    }
}

impl Expected {
    /// How `got` falls short, if it does.
    pub fn fault(&self, got: &Tensor) -> Option<String> {
        let Expected { shape, data, dtype, rtol, atol } = self;
        if got.shape() != *shape || got.dtype() != *dtype || got.size() != data.len() {
            return Some(format!("got {} {}, but wanted {dtype} {shape:?}", got.dtype(), got.shape()));
        }
        let is_close = |got: f64, want: f64| match want.is_finite() {
            true => (got - want).abs() <= atol + rtol * want.abs(),
            false => got == want || (got.is_nan() && want.is_nan()),
        };
        let wrong = match dtype {
            DType::I64 => got.to_vec::<i64>().iter().zip(data).position(|(&x, want)| x != integer(want)),
            _ => got.to_vec::<f64>().iter().zip(data).position(|(&x, want)| !is_close(x, float(want))),
        }?;
        Some(format!("number {wrong} is {}, but should be {}", got.reshape([-1]).tref(wrong), data[wrong]))
    }
}
