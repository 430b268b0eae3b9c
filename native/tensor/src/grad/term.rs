//! What one use of a tensor adds to its gradient.
//!
//! A use of a part adds to that part alone, in place. So a loop over the rows of a tensor, or many
//! lookups in one table, cost what they read and not the whole each time.

use crate::kernel::BinaryOp;
use crate::ops::axes::resized;
use crate::ops::complex::real;
use crate::tensor::step::Slice;
use crate::{DType, Result, Tensor};

pub enum Term {
    Whole(Tensor),
    Sliced(Tensor, Slice),
    /// For the places that a gather along an axis of `size` read.
    Gathered {
        values: Tensor,
        indices: Tensor,
        axis: usize,
        size: usize,
    },
}

impl Term {
    /// A part has the dtype of its whole already.
    pub fn into_dtype(self, dtype: DType) -> Result<Self> {
        match self {
            Self::Whole(values) if values.dtype().is_complex() && !dtype.is_complex() => {
                real(&values)?.into_dtype(dtype).map(Self::Whole)
            }
            Self::Whole(values) => values.into_dtype(dtype).map(Self::Whole),
            Self::Sliced(..) | Self::Gathered { .. } => Ok(self),
        }
    }

    pub fn added_to(self, total: Option<Tensor>) -> Result<Tensor> {
        let zeros = |values: &Tensor, axis, size, dtype| {
            Tensor::zeros(values.backend(), dtype, &resized(values.shape(), axis, size))
        };
        match self {
            Self::Whole(values) => match total {
                Some(total) => total.binary(BinaryOp::Add, &values),
                None => Ok(values),
            },
            Self::Sliced(values, Slice { axis, start, step, size }) => {
                let is_first = total.is_none();
                let total = match total {
                    Some(total) => total.into_row_major()?,
                    None => zeros(&values, axis, size, values.dtype())?,
                };
                let window = total.slice(axis, start, values.shape()[axis], step);
                let new = if is_first { values } else { window.binary(BinaryOp::Add, &values)? };
                total.update(window, new)
            }
            Self::Gathered { values, indices, axis, size } => {
                let wide = values.dtype().widened();
                let total = match total {
                    Some(total) => total.into_dtype(wide)?,
                    None => zeros(&values, axis, size, wide)?,
                };
                total
                    .scatter(axis, &indices, &*values.cast(wide)?, true)?
                    .into_dtype(values.dtype())
            }
        }
    }
}
