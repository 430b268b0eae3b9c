//! The primitives that run one kernel. [`Kernel`] says what each takes and gives.

use smallvec::SmallVec;
use tenon_backend::kernel::{BinaryOp, Decomposition, Random, ReduceOp, Softmax, UnaryOp};
use tenon_backend::{Array, Backend, DType, Kernel, Layout, Output, Result, Scalar, Shape};

use super::order::map;
use super::step::Step;
use super::trace::{any_has_trace, record, record_all};
use super::{Tensor, capture, launch};

type Device = &'static dyn Backend;

fn generate(device: Device, kernel: &Kernel, dtype: DType, shape: &[usize]) -> Result<Tensor> {
    let mut result = Tensor::allocate(device, dtype, shape)?;
    result.write(kernel, &[], None)?;
    Ok(result)
}

pub(super) fn with_bias<'a>(
    inputs: [&'a Tensor; 2],
    bias: Option<&'a Tensor>,
) -> SmallVec<[&'a Tensor; 3]> {
    inputs.into_iter().chain(bias).collect()
}

impl Tensor {
    pub fn full(device: Device, dtype: DType, shape: &[usize], value: Scalar) -> Result<Self> {
        if dtype.is_complex() {
            return Self::full_complex(device, dtype, shape, value);
        }
        generate(device, &Kernel::Fill(value.to_bits(dtype)?), dtype, shape)
    }

    pub fn range(
        device: Device,
        dtype: DType,
        count: usize,
        [start, step]: [Scalar; 2],
    ) -> Result<Self> {
        generate(device, &Kernel::Range { start, step }, dtype.real(), &[count])?.into_dtype(dtype)
    }

    pub fn random(device: Device, dtype: DType, shape: &[usize], random: Random) -> Result<Self> {
        generate(device, &Kernel::Random(random), dtype, shape)
    }

    pub fn map_unary(&self, op: UnaryOp) -> Result<Self> {
        if self.has_trace() {
            return record(Step::Unary(op), &[self], |x| x[0].map_unary(op));
        }
        map(&Kernel::Unary(op), &[self], op.rule().gives(self.dtype()))
    }

    pub fn map_binary(&self, op: BinaryOp, other: &Self) -> Result<Self> {
        if any_has_trace(&[self, other]) {
            return record(Step::Binary(op), &[self, other], |x| x[0].map_binary(op, x[1]));
        }
        map(&Kernel::Binary(op), &[self, other], op.rule().gives(self.dtype()))
    }

    /// With this tensor as the condition.
    pub fn select(&self, yes: &Self, no: &Self) -> Result<Self> {
        if any_has_trace(&[yes, no]) {
            return record(Step::Select, &[self, yes, no], |x| x[0].select(x[1], x[2]));
        }
        map(&Kernel::Where, &[self, yes, no], yes.dtype())
    }

    /// Over the last `axes`. The result has `shape`, which may add axes of size 1 to the others.
    pub fn reduce(&self, op: ReduceOp, axes: usize, shape: &[usize]) -> Result<Self> {
        if self.has_trace() {
            let step = Step::Reduce { op, axes, shape: self.shape().into() };
            return record(step, &[self], |x| x[0].reduce(op, axes, shape));
        }
        Self::compute(&Kernel::Reduce { op, axes }, &[self], op.gives(self.dtype()), shape)
    }

    pub fn scan(&self, product: bool, axis: usize) -> Result<Self> {
        if self.has_trace() {
            return record(Step::Scan { product, axis }, &[self], |x| x[0].scan(product, axis));
        }
        Self::compute(&Kernel::Scan { product, axis }, &[self], self.dtype(), self.shape())
    }

    pub fn matmul(&self, other: &Self, bias: Option<&Self>) -> Result<Self> {
        let inputs = with_bias([self, other], bias);
        if any_has_trace(&inputs) {
            let by_columns = [self, other]
                .map(|x| matches!(x.layout().strides(), [.., 1, across] if *across > 1));
            return record(Step::Matmul { by_columns }, &inputs, |x| {
                x[0].matmul(x[1], x.get(2).copied())
            });
        }
        let shape = self.shape_ending_in(other.shape()[other.rank() - 1]);
        let dtype = if self.dtype().size() == 1 { DType::I32 } else { self.dtype().widened() };
        Self::compute(&Kernel::Matmul, &inputs, dtype, &shape)
    }

    pub fn softmax(&self, kind: Softmax) -> Result<Self> {
        if self.has_trace() {
            return record(Step::Softmax(kind), &[self], |x| x[0].softmax(kind));
        }
        Self::compute(&Kernel::Softmax(kind), &[self], self.dtype(), self.shape())
    }

    pub fn norm(&self, weight: &Self, bias: &Self, epsilon: f64, center: bool) -> Result<Self> {
        if any_has_trace(&[self, weight, bias]) {
            return record(Step::Norm { epsilon, center }, &[self, weight, bias], |x| {
                x[0].norm(x[1], x[2], epsilon, center)
            });
        }
        let kernel = Kernel::Norm { epsilon, center };
        Self::compute(&kernel, &[self, weight, bias], self.dtype(), self.shape())
    }

    pub fn gather(&self, axis: usize, indices: &Self) -> Result<Self> {
        if self.has_trace() {
            let step = Step::Gather { axis, size: self.shape()[axis] };
            return record(step, &[self, indices], |x| x[0].gather(axis, x[1]));
        }
        Self::compute(&Kernel::Gather { axis }, &[self, indices], self.dtype(), indices.shape())
    }

    /// This tensor is copied only if something else shares it.
    pub fn scatter(
        mut self,
        axis: usize,
        indices: &Self,
        values: &Self,
        add: bool,
    ) -> Result<Self> {
        if any_has_trace(&[&self, values]) {
            return record(Step::Scatter { axis, add }, &[&self, indices, values], |x| {
                x[0].clone().scatter(axis, x[1], x[2], add)
            });
        }
        let is_compact = Layout::compact(self.shape())? == *self.layout();
        let mut result = if is_compact && self.is_own() { self } else { self.copy()? };
        if !values.is_empty() {
            result.write(&Kernel::Scatter { axis, add }, &[indices, values], None)?;
        }
        Ok(result)
    }

    pub fn sort(&self, descending: bool) -> Result<Self> {
        if self.has_trace() {
            return record(Step::Sort { descending }, &[self], |x| x[0].sort(descending));
        }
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

    pub fn suppress(&self, threshold: f64) -> Result<Self> {
        Self::compute(&Kernel::Suppress { threshold }, &[self], DType::Bool, &self.shape()[..1])
    }

    /// Gives results of these shapes, and then the flags of failure.
    pub fn decompose(kind: Decomposition, inputs: &[&Self], shapes: &[Shape]) -> Result<Vec<Self>> {
        if any_has_trace(inputs) {
            let run = |x: &[&Self]| Ok(Self::decompose(kind, x, shapes)?.into());
            return Ok(record_all(Step::Decompose(kind), inputs, run)?.into_vec());
        }
        let flags = (DType::Bool, &inputs[0].shape()[..inputs[0].rank() - 2]);
        let dtypes = (0..).map(|result| kind.gives(result, inputs[0].dtype()));
        let results = dtypes.zip(shapes.iter().map(|shape| &shape[..])).chain([flags]);
        Self::with_outputs(inputs[0].backend(), results, |outputs| {
            launch(&Kernel::Decompose(kind), inputs, outputs)
        })
    }

    /// Runs a kernel that is no [`Kernel`], such as a user's. It must write all of each output.
    /// It has no gradient, and `name` stands for it in the error that says so.
    pub fn custom<'a>(
        name: &str,
        device: Device,
        inputs: &[&Self],
        results: impl Iterator<Item = (DType, &'a [usize])>,
        run: impl FnOnce(&[&Array], &mut [Output]) -> Result<()>,
    ) -> Result<Vec<Self>> {
        if capture::is_active() {
            Self::note_opaque(inputs)?;
        }
        let arrays: Vec<_> = inputs.iter().map(|input| &input.0.array).collect();
        let outputs = Self::with_outputs(device, results, |outputs| run(&arrays, outputs))?;
        Self::results_of(&Step::Opaque(name.into()), inputs, &outputs)
    }

    /// Notes that `outputs`, which are constants so far, came of `inputs` in one step.
    pub(crate) fn results_of(step: &Step, inputs: &[&Self], outputs: &[Self]) -> Result<Vec<Self>> {
        if !any_has_trace(inputs) {
            return Ok(outputs.to_vec());
        }
        let run = |x: &[&Self]| Ok(Self::results_of(step, x, outputs)?.into());
        Ok(record_all(step.clone(), inputs, run)?.into_vec())
    }

    pub(super) fn with_outputs<'a>(
        device: Device,
        results: impl Iterator<Item = (DType, &'a [usize])>,
        write: impl FnOnce(&mut [Output]) -> Result<()>,
    ) -> Result<Vec<Self>> {
        let results = results.map(|(dtype, shape)| Self::allocate(device, dtype, shape));
        let mut results = results.collect::<Result<Vec<_>>>()?;
        write(&mut results.iter_mut().map(Self::output).collect::<Result<Vec<_>>>()?)?;
        Ok(results)
    }

    pub(super) fn shape_ending_in(&self, size: usize) -> Shape {
        self.shape()[..self.rank() - 1].iter().copied().chain([size]).collect()
    }
}
