//! The primitives that run one kernel. [`Kernel`] says what each takes and gives.

use smallvec::SmallVec;
use tenon_backend::kernel::{
    BinaryOp, Decomposition, PoolOp, Random, ReduceOp, Softmax, UnaryOp, Window,
};
use tenon_backend::{Array, Backend, DType, Kernel, Output, Result, Scalar, Shape};

use super::order::map;
use super::{Tensor, launch};

type Device = &'static dyn Backend;

fn generate(device: Device, kernel: &Kernel, dtype: DType, shape: &[usize]) -> Result<Tensor> {
    let mut result = Tensor::allocate(device, dtype, shape)?;
    result.write(kernel, &[], None)?;
    Ok(result)
}

fn with_bias<'a>(inputs: [&'a Tensor; 2], bias: Option<&'a Tensor>) -> SmallVec<[&'a Tensor; 3]> {
    inputs.into_iter().chain(bias).collect()
}

impl Tensor {
    pub fn full(device: Device, dtype: DType, shape: &[usize], value: Scalar) -> Result<Self> {
        generate(device, &Kernel::Fill(value.to_bits(dtype)?), dtype, shape)
    }

    pub fn range(
        device: Device,
        dtype: DType,
        count: usize,
        [start, step]: [Scalar; 2],
    ) -> Result<Self> {
        generate(device, &Kernel::Range { start, step }, dtype, &[count])
    }

    pub fn random(device: Device, dtype: DType, shape: &[usize], random: Random) -> Result<Self> {
        generate(device, &Kernel::Random(random), dtype, shape)
    }

    #[inline]
    pub fn map_unary(&self, op: UnaryOp) -> Result<Self> {
        map(&Kernel::Unary(op), &[self], op.rule().gives(self.dtype()))
    }

    #[inline]
    pub fn map_binary(&self, op: BinaryOp, other: &Self) -> Result<Self> {
        map(&Kernel::Binary(op), &[self, other], op.rule().gives(self.dtype()))
    }

    /// With this tensor as the condition.
    pub fn select(&self, yes: &Self, no: &Self) -> Result<Self> {
        map(&Kernel::Where, &[self, yes, no], yes.dtype())
    }

    /// Over the last `axes`. The result has `shape`, which may add axes of size 1 to the others.
    pub fn reduce(&self, op: ReduceOp, axes: usize, shape: &[usize]) -> Result<Self> {
        Self::compute(&Kernel::Reduce { op, axes }, &[self], op.gives(self.dtype()), shape)
    }

    pub fn scan(&self, product: bool, axis: usize) -> Result<Self> {
        Self::compute(&Kernel::Scan { product, axis }, &[self], self.dtype(), self.shape())
    }

    pub fn matmul(&self, other: &Self, bias: Option<&Self>) -> Result<Self> {
        let shape = self.shape_ending_in(other.shape()[other.rank() - 1]);
        let dtype = if self.dtype().size() == 1 { DType::I32 } else { self.dtype().widened() };
        Self::compute(&Kernel::Matmul, &with_bias([self, other], bias), dtype, &shape)
    }

    pub fn softmax(&self, kind: Softmax) -> Result<Self> {
        Self::compute(&Kernel::Softmax(kind), &[self], self.dtype(), self.shape())
    }

    pub fn norm(&self, weight: &Self, bias: &Self, epsilon: f64, center: bool) -> Result<Self> {
        let kernel = Kernel::Norm { epsilon, center };
        Self::compute(&kernel, &[self, weight, bias], self.dtype(), self.shape())
    }

    pub fn gather(&self, axis: usize, indices: &Self) -> Result<Self> {
        Self::compute(&Kernel::Gather { axis }, &[self, indices], self.dtype(), indices.shape())
    }

    pub fn scatter(&self, axis: usize, indices: &Self, values: &Self, add: bool) -> Result<Self> {
        let mut result = self.copy()?;
        if !values.is_empty() {
            result.write(&Kernel::Scatter { axis, add }, &[indices, values], None)?;
        }
        Ok(result)
    }

    pub fn sort(&self, descending: bool) -> Result<Self> {
        Self::compute(&Kernel::Sort { descending }, &[self], self.dtype(), self.shape())
    }

    /// The first `count` positions of each row.
    pub fn argsort(&self, descending: bool, count: usize) -> Result<Self> {
        let shape = self.shape_ending_in(count);
        Self::compute(&Kernel::ArgSort { descending }, &[self], DType::I64, &shape)
    }

    pub fn search_sorted(&self, values: &Self, right: bool) -> Result<Self> {
        Self::compute(&Kernel::SearchSorted { right }, &[self, values], DType::I64, values.shape())
    }

    /// `count` is the number of true elements.
    pub fn nonzero(&self, count: usize) -> Result<Self> {
        Self::compute(&Kernel::Nonzero, &[self], DType::I64, &[count])
    }

    /// `size` is the height and the width of the result.
    pub fn conv2d(
        &self,
        weight: &Self,
        bias: Option<&Self>,
        window: Window,
        groups: usize,
        size: [usize; 2],
    ) -> Result<Self> {
        let shape = [self.shape()[0], weight.shape()[0], size[0], size[1]];
        let kernel = Kernel::Conv2d { window, groups };
        Self::compute(&kernel, &with_bias([self, weight], bias), self.dtype(), &shape)
    }

    /// `size` is the height and the width of the result.
    pub fn pool2d(&self, window: Window, op: PoolOp, size: [usize; 2]) -> Result<Self> {
        let shape = [self.shape()[0], self.shape()[1], size[0], size[1]];
        Self::compute(&Kernel::Pool2d { window, op }, &[self], self.dtype(), &shape)
    }

    pub fn suppress(&self, threshold: f64) -> Result<Self> {
        Self::compute(&Kernel::Suppress { threshold }, &[self], DType::Bool, &self.shape()[..1])
    }

    /// Gives results of these shapes, and then the flags of failure.
    pub fn decompose(kind: Decomposition, inputs: &[&Self], shapes: &[Shape]) -> Result<Vec<Self>> {
        let flags = (DType::Bool, &inputs[0].shape()[..inputs[0].rank() - 2]);
        let results = shapes.iter().map(|shape| (DType::F64, &shape[..])).chain([flags]);
        Self::with_outputs(inputs[0].backend(), results, |outputs| {
            launch(&Kernel::Decompose(kind), inputs, outputs)
        })
    }

    /// Runs a kernel that is no [`Kernel`], such as a user's. It must write all of each output.
    pub fn custom<'a>(
        device: Device,
        inputs: &[&Self],
        results: impl Iterator<Item = (DType, &'a [usize])>,
        run: impl FnOnce(&[&Array], &mut [Output]) -> Result<()>,
    ) -> Result<Vec<Self>> {
        let arrays: Vec<_> = inputs.iter().map(|input| &*input.0).collect();
        Self::with_outputs(device, results, |outputs| run(&arrays, outputs))
    }

    fn with_outputs<'a>(
        device: Device,
        results: impl Iterator<Item = (DType, &'a [usize])>,
        write: impl FnOnce(&mut [Output]) -> Result<()>,
    ) -> Result<Vec<Self>> {
        let results = results.map(|(dtype, shape)| Self::allocate(device, dtype, shape));
        let mut results = results.collect::<Result<Vec<_>>>()?;
        write(&mut results.iter_mut().map(Self::output).collect::<Result<Vec<_>>>()?)?;
        Ok(results)
    }

    fn shape_ending_in(&self, size: usize) -> Shape {
        self.shape()[..self.rank() - 1].iter().copied().chain([size]).collect()
    }
}
