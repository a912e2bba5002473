//! Tensors in any format that `serde` has.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use crate::cpu::Element;
use crate::error::Result;
use crate::ir::{DType, Scalar};
use crate::tensor::Tensor;

#[derive(Serialize, Deserialize)]
#[serde(rename = "Tensor", deny_unknown_fields)]
struct Stored {
    shape: Vec<usize>,
    data: Data,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Data {
    F32(Vec<Float<f32>>),
    F64(Vec<Float<f64>>),
    I64(Vec<i64>),
    BF16(Vec<Float<f32>>),
    F16(Vec<Float<f32>>),
}

/// JSON would write `null` for a number that is not finite, so formats for people get a word.
struct Float<T>(T);

#[derive(Deserialize)]
#[serde(untagged, expecting = r#"expected a number, "nan", "inf" or "-inf""#)]
enum Written {
    Number(f64),
    Word(Word),
}

#[derive(Deserialize)]
enum Word {
    #[serde(rename = "nan")]
    Nan,
    #[serde(rename = "inf")]
    Infinity,
    #[serde(rename = "-inf")]
    NegativeInfinity,
}

impl<T: Element + Serialize> Serialize for Float<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let number = self.0.to_scalar().to_f64();
        if number.is_finite() || !serializer.is_human_readable() {
            return self.0.serialize(serializer);
        }
        serializer.serialize_str(&number.to_string().to_lowercase())
    }
}

impl<'de, T: Element + Deserialize<'de>> Deserialize<'de> for Float<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        if !deserializer.is_human_readable() {
            return T::deserialize(deserializer).map(Float);
        }
        let number = match Written::deserialize(deserializer)? {
            Written::Number(number) => number,
            Written::Word(Word::Nan) => f64::NAN,
            Written::Word(Word::Infinity) => f64::INFINITY,
            Written::Word(Word::NegativeInfinity) => f64::NEG_INFINITY,
        };
        let held = T::from_scalar(Scalar::of(DType::F64, number));
        if number.is_finite() && !held.to_scalar().to_f64().is_finite() {
            return Err(de::Error::custom(format!("{number:e} is too large for {}", T::DTYPE)));
        }
        Ok(Float(held))
    }
}

fn floats<T: Element>(tensor: &Tensor) -> Result<Vec<Float<T>>> {
    tensor.with_values("serialize", |values: &[T]| values.iter().copied().map(Float).collect())
}

fn bare<T>(floats: Vec<Float<T>>) -> Vec<T> {
    floats.into_iter().map(|Float(number)| number).collect()
}

/// Its shape, and its numbers in row-major order under the name of their type. Needs the feature `serde`.
///
/// In a text format, numbers that are not finite are the strings `"nan"`, `"inf"` and `"-inf"`.
///
/// ```
/// use little_tensor::tensor;
///
/// let json = serde_json::to_string(&tensor![[1.5, f64::INFINITY]]).unwrap();
/// assert_eq!(json, r#"{"shape":[1,2],"data":{"f64":[1.5,"inf"]}}"#);
/// ```
///
/// # Errors
/// If it is traced by `gradient_of` or `compile`.
impl Serialize for Tensor {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let data = match self.dtype() {
            DType::F32 => floats(self).map(Data::F32),
            DType::F64 => floats(self).map(Data::F64),
            DType::I64 => self.with_values("serialize", <[i64]>::to_vec).map(Data::I64),
            DType::BF16 => floats(self).map(Data::BF16),
            DType::F16 => floats(self).map(Data::F16),
        };
        Stored { shape: self.shape().to_vec(), data: data.map_err(ser::Error::custom)? }.serialize(serializer)
    }
}

/// Reads what [`Serialize`] writes. Needs the feature `serde`.
///
/// ```
/// use little_tensor::{Tensor, tensor};
///
/// let read = serde_json::from_str::<Tensor>;
/// assert_eq!(read(r#"{"shape":[2],"data":{"i64":[4,5]}}"#).unwrap(), tensor![4, 5]);
/// assert!(read(r#"{"shape":[3],"data":{"i64":[4,5]}}"#).is_err());
/// ```
///
/// # Errors
/// If the shape holds another count of numbers, or is past the [limits](crate::limits).
impl<'de> Deserialize<'de> for Tensor {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Tensor, D::Error> {
        let Stored { shape, data } = Stored::deserialize(deserializer)?;
        let halves = |numbers, dtype| Tensor::try_from_vec(&shape, bare::<f32>(numbers))?.try_cast(dtype);
        let tensor = match data {
            Data::BF16(numbers) => halves(numbers, DType::BF16),
            Data::F16(numbers) => halves(numbers, DType::F16),
            Data::F32(numbers) => Tensor::try_from_vec(shape, bare(numbers)),
            Data::F64(numbers) => Tensor::try_from_vec(shape, bare(numbers)),
            Data::I64(numbers) => Tensor::try_from_vec(shape, numbers),
        };
        tensor.map_err(|error| de::Error::custom(error.named("deserialize")))
    }
}
