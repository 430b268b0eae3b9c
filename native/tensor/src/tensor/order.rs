//! Lets an op work in the order in which its operands lie in memory, as NumPy's do. The result of
//! transposed operands is then transposed too, and no read jumps about in memory.

use std::cmp::Reverse;

use smallvec::SmallVec;
use tenon_backend::{DType, Kernel, Result, Shape};

use super::Tensor;

/// The axes from the slowest in memory to the fastest, where that isn't their own order.
pub(crate) struct MemoryOrder(Shape);

impl MemoryOrder {
    /// The order that all of these share. Broadcast tensors have no say.
    #[inline]
    pub fn of<'a>(tensors: impl IntoIterator<Item = &'a Tensor>) -> Option<Self> {
        let mut shared: Option<Shape> = None;
        for x in tensors {
            if x.rank() < 2 || x.layout().is_contiguous() {
                return None;
            }
            if let Some(order) = Self::of_one(x) {
                let differs = shared.get_or_insert_with(|| order.clone()) != &order;
                if differs || order.is_sorted() {
                    return None;
                }
            }
        }
        shared.map(Self)
    }

    fn of_one(x: &Tensor) -> Option<Shape> {
        let (shape, strides) = (x.shape(), x.layout().strides());
        let mut long: Shape = (0..x.rank()).filter(|&axis| shape[axis] > 1).collect();
        if long.iter().any(|&axis| strides[axis] == 0) {
            return None;
        }
        long.sort_by_key(|&axis| Reverse(strides[axis].unsigned_abs()));
        let mut long = long.into_iter();
        (0..x.rank()).map(|axis| if shape[axis] > 1 { long.next() } else { Some(axis) }).collect()
    }

    pub fn apply(&self, x: &Tensor) -> Tensor {
        x.permute(&self.0)
    }

    /// Where [`Self::apply`] puts an axis.
    pub fn place(&self, axis: usize) -> usize {
        self.0.iter().position(|&other| other == axis).unwrap_or(axis)
    }

    pub fn undo(&self, x: &Tensor) -> Tensor {
        x.permute(&(0..x.rank()).map(|axis| self.place(axis)).collect::<Shape>())
    }
}

/// Runs an elementwise kernel on inputs of one shape.
#[inline(always)]
pub(super) fn map(kernel: &Kernel, inputs: &[&Tensor], dtype: DType) -> Result<Tensor> {
    if inputs[0].layout().is_contiguous() {
        return Tensor::compute_inline(kernel, inputs, dtype, inputs[0].shape());
    }
    map_in_order(kernel, inputs, dtype)
}

#[inline(never)]
fn map_in_order(kernel: &Kernel, inputs: &[&Tensor], dtype: DType) -> Result<Tensor> {
    let Some(order) = MemoryOrder::of(inputs.iter().copied()) else {
        return Tensor::compute(kernel, inputs, dtype, inputs[0].shape());
    };
    let turned: SmallVec<[_; 3]> = inputs.iter().map(|x| order.apply(x)).collect();
    let inputs: SmallVec<[_; 3]> = turned.iter().collect();
    Ok(order.undo(&Tensor::compute(kernel, &inputs, dtype, inputs[0].shape())?))
}
