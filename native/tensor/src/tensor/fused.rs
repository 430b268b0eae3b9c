//! The primitives that do in one kernel what ops can also compose. Each gives `None` where that is
//! needed: if the device lacks the kernel, or a tape is to see the steps.

use smallvec::SmallVec;
use tenon_backend::chain::{self, Chain, Link, Reduction};
use tenon_backend::kernel::{AdamW, Attention, Backward, BinaryOp, ReduceOp};
use tenon_backend::{DType, Kernel, Layout, Result};

use super::order::map;
use super::step::Step;
use super::trace::{Outputs, any_has_trace, record_all};
use super::{Tensor, launch};

pub(super) fn can_fuse(kernel: &Kernel, inputs: &[&Tensor]) -> bool {
    let arrays: SmallVec<[_; 4]> = inputs.iter().map(|x| &x.0.array).collect();
    !inputs.iter().any(|x| x.is_traced()) && inputs[0].backend().supports(kernel, &arrays)
}

/// The results have the first input's dtype.
fn run<const N: usize>(
    kernel: &Kernel,
    inputs: &[&Tensor],
    shapes: [&[usize]; N],
) -> Result<[Tensor; N]> {
    let results = shapes.into_iter().map(|shape| (inputs[0].dtype(), shape));
    let results = Tensor::with_outputs(inputs[0].backend(), results, |outputs| {
        launch(kernel, inputs, outputs)
    })?;
    Ok(std::array::from_fn(|i| results[i].clone()))
}

fn attend(options: Attention, inputs: &[&Tensor]) -> Result<Outputs> {
    if any_has_trace(inputs) {
        return record_all(Step::Attention(options), inputs, |inputs| attend(options, inputs));
    }
    let shapes =
        [inputs[2].shape()[inputs[2].rank() - 1], 2].map(|size| inputs[0].shape_ending_in(size));
    Ok(run(&Kernel::Attention(options), inputs, [&shapes[0], &shapes[1]])?.into_iter().collect())
}

impl Tensor {
    /// Whether [`Self::reduce`] may be given this op, which has no rule.
    pub(crate) fn has_reduction(&self, op: ReduceOp) -> bool {
        can_fuse(&Kernel::Reduce { op, axes: self.rank() }, &[self])
    }

    /// The sums of `a * b` along the last axis, in this dtype, with no array of the products. The
    /// two have one shape.
    pub(crate) fn sums_of_products([a, b]: [&Self; 2], dtype: DType) -> Option<Result<Self>> {
        /// Fewer products stay in the cache anyway.
        const LEAST: usize = 1 << 14;
        let total = Kernel::Reduce { op: ReduceOp::Sum, axes: 1 };
        let suits = a.len() >= LEAST && dtype.is_float() && !a.is_traced() && !b.is_traced();
        (suits && a.backend().chains(&total, &[dtype; 2], a.rank())).then_some(())?;
        let mut steps = Vec::new();
        let mut add = |link, operands: &[usize], dtype| {
            steps.push(chain::Step { link, operands: operands.into(), dtype });
            steps.len() - 1
        };
        let factors =
            [(0, a), (1, b)].map(|(input, x)| match add(Link::Input(input), &[], x.dtype()) {
                read if x.dtype() == dtype => read,
                read => add(Link::Cast, &[read], dtype),
            });
        let product = add(Link::Binary(BinaryOp::Multiply), &factors, dtype);
        let layout = Layout::compact(a.shape()).ok()?;
        let chain = Chain::new(
            steps,
            vec![product],
            Some(Reduction { op: ReduceOp::Sum, axes: 1, layout }),
        )?;
        Some(Self::compute(
            &Kernel::Chain(chain.into()),
            &[a, b],
            dtype,
            &a.shape()[..a.rank() - 1],
        ))
    }

    pub(crate) fn backward(
        kind: Backward,
        inputs: &[&Self],
        shape: &[usize],
    ) -> Option<Result<Self>> {
        let (kernel, dtype) = (Kernel::Backward(kind), inputs[0].dtype());
        can_fuse(&kernel, inputs).then(|| match matches!(kind, Backward::Unary(_)) {
            true => map(&kernel, inputs, dtype),
            false => Self::compute(&kernel, inputs, dtype, shape),
        })
    }

    /// It has a rule, but not for the mask.
    pub(crate) fn attention(options: Attention, inputs: &[&Self]) -> Option<Result<Self>> {
        let constants =
            inputs.iter().enumerate().map(|(i, &x)| if i < 3 { x.detached() } else { x });
        let is_fused =
            can_fuse(&Kernel::Attention(options), &constants.collect::<SmallVec<[_; 4]>>());
        is_fused.then(|| Ok(attend(options, inputs)?.remove(0)))
    }

    pub(crate) fn attention_backward(
        options: Attention,
        inputs: &[&Self],
    ) -> Option<Result<[Self; 3]>> {
        let kernel = Kernel::AttentionBackward(options);
        can_fuse(&kernel, inputs)
            .then(|| run(&kernel, inputs, [0, 1, 2].map(|i| inputs[i].shape())))
    }

    pub(crate) fn rotary(interleaved: bool, inputs: [&Self; 3]) -> Option<Result<Self>> {
        let (kernel, x) = (Kernel::Rotary { interleaved }, inputs[0]);
        can_fuse(&kernel, &inputs).then(|| Self::compute(&kernel, &inputs, x.dtype(), x.shape()))
    }

    pub(crate) fn adam_w(factors: AdamW, inputs: [&Self; 4]) -> Option<Result<[Self; 3]>> {
        let kernel = Kernel::AdamW(factors);
        can_fuse(&kernel, &inputs).then(|| run(&kernel, &inputs, [inputs[0].shape(); 3]))
    }
}
