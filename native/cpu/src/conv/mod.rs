//! Convolution, by whichever method suits its shape.

mod depthwise;
mod direct;
mod phases;
mod small_images;
#[cfg(test)]
mod tests;
mod winograd;

use tenon_backend::kernel::Window;
use tenon_backend::{Array, DType, Element, Output, Result};

use crate::arrays;
use crate::storage::{self, with_real};

/// The compact operands of a convolution.
struct Convolution<'a, T> {
    window: Window,
    images: &'a [T],
    weights: &'a [T],
    bias: Option<&'a [T]>,
    batch: usize,
    groups: usize,
    /// Of all groups together.
    channels: usize,
    filters: usize,
    /// The height and the width of an image, and of a result.
    image: [usize; 2],
    results: [usize; 2],
}

impl<'a, T: Element> Convolution<'a, T> {
    fn new(window: Window, groups: usize, inputs: &[&'a Array], results: &[usize]) -> Result<Self> {
        let shape = inputs[0].shape();
        Ok(Self {
            window,
            images: storage::run_of(inputs[0])?,
            weights: storage::run_of(inputs[1])?,
            bias: inputs.get(2).map(|bias| storage::run_of(bias)).transpose()?,
            batch: shape[0],
            groups,
            channels: shape[1],
            filters: results[1],
            image: [shape[2], shape[3]],
            results: [results[2], results[3]],
        })
    }
}

pub fn conv2d(
    window: Window,
    groups: usize,
    may_transform: bool,
    inputs: &[&Array],
    out: &mut Output,
) -> Result<()> {
    let inputs: Vec<_> = inputs.iter().map(|x| arrays::contiguous(x)).collect::<Result<_>>()?;
    let (inputs, shape) = (Vec::from_iter(inputs.iter().map(|x| &**x)), out.layout.shape());
    if out.dtype == DType::F32 {
        let all = Convolution::new(window, groups, &inputs, shape)?;
        if may_transform && winograd::convolve(&all, storage::target(out))? {
            return Ok(());
        } else if small_images::suits(&all) {
            return small_images::convolve(&all, storage::target(out));
        }
    }
    with_real!(out.dtype, T => {
        let all = Convolution::<T>::new(window, groups, &inputs, shape)?;
        let out = storage::target(out);
        if depthwise::convolve(&all, out)? { Ok(()) } else { direct::convolve(&all, out) }
    })
}
