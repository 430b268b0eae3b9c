//! Ops on complex numbers, composed from their parts so that they run on every device.

mod arithmetic;
mod functions;
mod inverses;
pub(crate) mod totals;

use super::axes::broadcast_shapes;
use super::formula::{Formula, of};
use crate::kernel::UnaryOp;
use crate::{DType, Error, Result, Tensor, invalid};

/// The real and the imaginary part, on their way through a function.
type Parts = [Formula; 2];

/// Parts that broadcast together, as one tensor.
fn joined([re, im]: Parts) -> Result<Tensor> {
    complex(&re.get()?, &im.get()?)
}

pub fn undefined(dtype: DType) -> Error {
    invalid!("not defined for {dtype}; take real(), imag() or abs() first")
}

/// From real parts. The dtype is the smallest complex one that holds both.
pub fn complex(re: &Tensor, im: &Tensor) -> Result<Tensor> {
    let (both, shape) = (re.dtype().promote(im.dtype()), broadcast_shapes(re.shape(), im.shape())?);
    Tensor::from_parts([&*re.broadcast(&shape)?, &*im.broadcast(&shape)?], both.promote(DType::C64))
}

pub fn real(x: &Tensor) -> Result<Tensor> {
    if x.dtype().is_complex() { x.parts().map(|[re, _]| re) } else { Ok(x.clone()) }
}

pub fn imag(x: &Tensor) -> Result<Tensor> {
    if x.dtype().is_complex() { x.parts().map(|[_, im]| im) } else { x.zeros_like() }
}

pub fn conj(x: &Tensor) -> Result<Tensor> {
    if !x.dtype().is_complex() {
        return Ok(x.clone());
    }
    let [re, im] = x.parts()?;
    complex(&re, &im.unary(UnaryOp::Negative)?)
}

impl Tensor {
    /// Applies a real op to each part of a complex tensor.
    pub(crate) fn map_parts(&self, op: impl Fn(&Self) -> Result<Self>) -> Result<Self> {
        let [re, im] = self.parts()?;
        complex(&op(&re)?, &op(&im)?)
    }

    /// The square of each magnitude, which is real.
    pub(crate) fn squared_size(&self) -> Result<Self> {
        if !self.dtype().is_complex() {
            return self.unary(UnaryOp::Square);
        }
        let [re, im] = self.parts()?;
        (of(&re).map(UnaryOp::Square) + im.unary(UnaryOp::Square)).get()
    }
}
