//! A number that has no dtype until it meets a tensor.

use std::fmt;

use crate::{DType, Element, Kind, Result, ensure, with_element};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    Bool(bool),
    Int(i64),
    Float(f64),
}

impl Scalar {
    /// The dtype that this number takes beside a tensor: the tensor's, unless of a higher kind.
    pub fn dtype_beside(self, tensor: DType) -> DType {
        match (self, tensor.kind()) {
            (Self::Bool(_), _) => tensor,
            (Self::Int(_), Kind::Signed | Kind::Unsigned | Kind::Float | Kind::Complex) => tensor,
            (Self::Int(_), Kind::Bool) => DType::I64,
            (Self::Float(_), _) => tensor.or_float64(),
        }
    }

    /// Whether `dtype` holds this number, but for rounding.
    pub fn fits(self, dtype: DType) -> bool {
        let Some((least, greatest)) = dtype.integer_range().filter(|_| dtype.is_integer()) else {
            return true;
        };
        match self {
            Self::Bool(_) => true,
            Self::Int(value) => (least..=greatest).contains(&value.into()),
            Self::Float(value) => !value.is_nan() && (least..=greatest).contains(&(value as i128)),
        }
    }

    pub fn to<T: Element>(self) -> T {
        match self {
            Self::Bool(value) => T::from_i64(value.into()),
            Self::Int(value) => T::from_i64(value),
            Self::Float(value) => T::from_f64(value),
        }
    }

    /// One element of a real `dtype`, in the low bytes of a word.
    pub fn to_bits(self, dtype: DType) -> Result<u64> {
        ensure!(self.fits(dtype), "{self} is out of range for {dtype}");
        let mut bytes = [0; 8];
        with_element!(dtype, T => {
            bytes[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&self.to::<T>()));
        });
        Ok(u64::from_le_bytes(bytes))
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Bool(value) => write!(f, "{value}"),
            Self::Int(value) => write!(f, "{value}"),
            Self::Float(value) => write!(f, "{value:?}"),
        }
    }
}
