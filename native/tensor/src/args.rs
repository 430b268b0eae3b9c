//! The arguments of a call through the op table: tensors, and everything else as 64-bit words.
//!
//! Java's `Call` writes them with methods of the same names, in the order of the op's row.

use smallvec::SmallVec;

use crate::ops::axes::Axes;
use crate::{Backend, DType, Result, Scalar, Shape, Tensor, ensure, invalid};

pub struct Args<'a> {
    tensors: &'a [Tensor],
    words: &'a [i64],
    devices: fn(i64) -> Option<&'static dyn Backend>,
}

fn drift() -> crate::Error {
    invalid!("the arguments don't match the op table, which is a bug in Tenon")
}

impl<'a> Args<'a> {
    /// `devices` looks up a device by the number that Java has for it.
    pub fn new(
        tensors: &'a [Tensor],
        words: &'a [i64],
        devices: fn(i64) -> Option<&'static dyn Backend>,
    ) -> Self {
        Self { tensors, words, devices }
    }

    pub(crate) fn operands(&self) -> &'a [Tensor] {
        self.tensors
    }

    pub(crate) fn tensor(&mut self) -> Result<&'a Tensor> {
        self.tensors.split_off_first().ok_or_else(drift)
    }

    pub(crate) fn optional(&mut self) -> Result<Option<&'a Tensor>> {
        self.flag()?.then(|| self.tensor()).transpose()
    }

    pub(crate) fn tensors(&mut self) -> Result<&'a [Tensor]> {
        let count = self.count()?;
        self.tensors.split_off(..count).ok_or_else(drift)
    }

    pub(crate) fn integer(&mut self) -> Result<i64> {
        self.words.split_off_first().copied().ok_or_else(drift)
    }

    pub(crate) fn integers(&mut self) -> Result<&'a [i64]> {
        let count = self.count()?;
        self.words.split_off(..count).ok_or_else(drift)
    }

    pub(crate) fn shape(&mut self) -> Result<Shape> {
        to_shape(self.integers()?)
    }

    pub(crate) fn real(&mut self) -> Result<f64> {
        Ok(f64::from_bits(self.integer()? as u64))
    }

    pub(crate) fn flag(&mut self) -> Result<bool> {
        Ok(self.integer()? != 0)
    }

    pub(crate) fn text(&mut self) -> Result<String> {
        let units: Vec<u16> = self.integers()?.iter().map(|&unit| unit as u16).collect();
        Ok(String::from_utf16_lossy(&units))
    }

    pub(crate) fn dtype(&mut self) -> Result<DType> {
        DType::from_code(self.integer()?).ok_or_else(drift)
    }

    pub(crate) fn device(&mut self) -> Result<&'static dyn Backend> {
        (self.devices)(self.integer()?).ok_or_else(drift)
    }

    pub(crate) fn scalar(&mut self) -> Result<Scalar> {
        Scalar::from_words(self.integer()?, self.integer()?)
    }

    pub(crate) fn axes(&mut self) -> Result<Axes> {
        let (keep_dims, all) = (self.flag()?, self.flag()?);
        let listed = SmallVec::from_slice(self.integers()?);
        Ok(Axes { listed: (!all).then_some(listed), keep_dims })
    }

    fn count(&mut self) -> Result<usize> {
        usize::try_from(self.integer()?).map_err(|_| drift())
    }

    pub(crate) fn finish(&self) -> Result<()> {
        if self.tensors.is_empty() && self.words.is_empty() { Ok(()) } else { Err(drift()) }
    }
}

impl Scalar {
    /// From the dtype code of `bool`, `int64` or `float64`, and the value's bits.
    pub fn from_words(dtype: i64, bits: i64) -> Result<Self> {
        match DType::from_code(dtype) {
            Some(DType::Bool) => Ok(Self::Bool(bits != 0)),
            Some(DType::I64) => Ok(Self::Int(bits)),
            Some(DType::F64) => Ok(Self::Float(f64::from_bits(bits as u64))),
            _ => Err(drift()),
        }
    }
}

/// Sizes as a caller gives them, checked to be a shape.
pub fn to_shape(sizes: &[i64]) -> Result<Shape> {
    ensure!(sizes.iter().all(|&size| size >= 0), "shape {sizes:?} has a negative size");
    Ok(sizes.iter().map(|&size| size as usize).collect())
}
