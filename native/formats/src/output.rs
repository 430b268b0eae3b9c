//! Writes a tensor's elements.

use std::io::Write;

use tenon_tensor::Tensor;

use crate::Result;

/// The most that is gathered from a view, or fetched from a device, at once.
const PIECE_BYTES: usize = 16 << 20;

pub fn byte_size(tensor: &Tensor) -> usize {
    tensor.len() * tensor.dtype().size()
}

/// Writes the elements in row-major order, without ever copying all of a large tensor.
pub fn write_elements(tensor: &Tensor, out: &mut dyn Write) -> Result<()> {
    let in_place = tensor.backend().is_host() && tensor.layout().is_contiguous();
    match tensor.shape().iter().position(|&size| size > 1) {
        Some(axis) if !in_place && byte_size(tensor) > PIECE_BYTES => {
            let size = tensor.shape()[axis];
            write_elements(&tensor.narrow(axis, 0, size / 2), out)?;
            write_elements(&tensor.narrow(axis, size / 2, size - size / 2), out)
        }
        _ => Ok(out.write_all(tensor.to_host()?.host_bytes()?)?),
    }
}
