//! Inputs for the checks, on the host, and the same in every run.

use tenon_tensor::ops::assembly::concat;
use tenon_tensor::ops::random;
use tenon_tensor::{Backend, DType, Element, Kind, Result, Shape, Tensor};

/// Where functions change their behaviour, and what lies just beyond each integer type.
#[rustfmt::skip]
const FLOAT_EDGES: &[f64] = &[
    0.0, -0.0, 1.0, -1.0, 0.5, -0.5, 2.0, -2.5, 1.5, 0.1, -0.999, 3.0, -7.0, 20.25, -100.0, 300.0, 6.0,
    1e-5, -1e-20, 1e-40, 7e4, -3e9, 1e19, 1e30, -1e300, f64::INFINITY, f64::NEG_INFINITY,
    f64::NAN, -f64::NAN,
];
#[rustfmt::skip]
const INTEGER_EDGES: &[i64] = &[
    0, 1, -1, 2, 3, -3, 7, 8, 16, 31, 32, 63, 64, 127, -128, 1000, 32767, -32768, (1 << 24) + 1,
    i32::MAX as i64, i32::MIN as i64, (1 << 53) + 1, i64::MAX, i64::MIN,
];

pub struct Samples {
    host: &'static dyn Backend,
    stream: i64,
}

impl Samples {
    pub fn new(host: &'static dyn Backend) -> Self {
        Self { host, stream: 0 }
    }

    fn vector<T: Element>(&self, values: &[T], dtype: DType) -> Result<Tensor> {
        Tensor::from_slice(self.host, values, &[values.len()])?.into_dtype(dtype)
    }

    pub fn edges(&self, dtype: DType) -> Result<Tensor> {
        match dtype.is_float() {
            true => self.vector(FLOAT_EDGES, dtype),
            false => self.vector(INTEGER_EDGES, dtype),
        }
    }

    /// From `low` up to `high`. Sums and products of a few small ones are exact in any order.
    pub fn integers(
        &mut self,
        dtype: DType,
        shape: &[usize],
        [low, high]: [i64; 2],
    ) -> Result<Tensor> {
        self.stream += 1;
        let shape = Shape::from_slice(shape);
        random::integers(self.host, 1, self.stream, DType::I64, shape, low, high)?.into_dtype(dtype)
    }

    /// Normally distributed floats, or integers of any size.
    pub fn ordinary(&mut self, dtype: DType, shape: &[usize]) -> Result<Tensor> {
        match dtype.kind() {
            Kind::Bool => self.integers(dtype, shape, [0, 2]),
            Kind::Signed | Kind::Unsigned => self.integers(dtype, shape, [i64::MIN, i64::MAX]),
            Kind::Complex => {
                let pairs = [shape, &[2]].concat();
                self.ordinary(dtype.real(), &pairs)?.paired()
            }
            Kind::Float => {
                self.stream += 1;
                random::normal(self.host, 1, self.stream, dtype, Shape::from_slice(shape))
            }
        }
    }

    /// The edges, then ordinary values. The length is no multiple of a pack's.
    pub fn mixed(&mut self, dtype: DType) -> Result<Tensor> {
        concat(&[self.edges(dtype)?, self.ordinary(dtype, &[130])?], 0)
    }

    /// A copy of `x` with one element replaced.
    pub fn planted(&self, x: &Tensor, place: usize, value: f64) -> Result<Tensor> {
        let mut values = x.to_vec::<f64>()?;
        values[place] = value;
        self.vector(&values, x.dtype())?.reshape(x.shape())
    }
}
