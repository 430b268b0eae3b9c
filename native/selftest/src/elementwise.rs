//! Cases for transfers, copies, casts, elementwise ops and generated tensors.

use tenon_tensor::DType::{self, *};
use tenon_tensor::fusion::{Fused, Trace};
use tenon_tensor::kernel::{BinaryOp, UnaryOp};
use tenon_tensor::ops::axes::Axes;
use tenon_tensor::ops::{assembly, creation, elementwise, random, views};
use tenon_tensor::{Backend, Result, Scalar, Shape, Tensor};

use crate::checker::Checker;
use crate::checker::Tolerance::{self, Exact};

/// One dtype of each size.
pub const SIZES: [DType; 4] = [U8, F16, F32, I64];

pub fn transfers(check: &mut Checker) -> Result<()> {
    // The longest goes through each half of the staging memory, and through the first one again.
    for length in [1usize, 9_000, 1_100_001] {
        let values: Vec<_> = (0..length as u64).collect();
        let x = Tensor::from_slice(check.device.host(), &values, &[length])?;
        check.compare("a round trip", Exact, [&x], |[x]| Ok(x.clone()))?;
        check.compare("a tail", Exact, [&x], |[x]| x.narrow(0, length / 3, length / 2).copy())?;
    }
    Ok(())
}

pub fn copies(check: &mut Checker) -> Result<()> {
    for dtype in SIZES.into_iter().chain([C64, C128]) {
        let x = check.samples.ordinary(dtype, &[2, 35, 67])?;
        for order in [[0, 2, 1], [2, 1, 0], [1, 0, 2], [1, 2, 0]] {
            check.compare("a permuted copy", Exact, [&x], |[x]| {
                views::permute_dims(x, &order)?.copy()
            })?;
        }
        check.compare("flip", Exact, [&x], |[x]| views::flip(x, Axes::of([0, 2]))?.copy())?;
        check.compare("concat", Exact, [&x], |[x]| {
            assembly::concat(&[x.narrow(2, 1, 5), x.clone()], 2)
        })?;
        check.compare("full", Exact, [&x], |[x]| {
            creation::full(x.backend(), dtype, Shape::from_slice(&[1027]), Scalar::Int(77))
        })?;
        let flags = check.samples.ordinary(Bool, &[35, 67])?;
        check.compare("where", Exact, [&flags, &x], |[flags, x]| {
            elementwise::select(flags, x, &x.narrow(2, 3, 1))
        })?;
    }
    let many_axes = check.samples.ordinary(F32, &[2; 10])?;
    let reversed: Vec<_> = (0..10).rev().collect();
    check.compare("a permuted copy", Exact, [&many_axes], |[x]| {
        views::permute_dims(x, &reversed)?.copy()
    })
}

pub fn casts(check: &mut Checker) -> Result<()> {
    for from in DType::reals() {
        let x = check.samples.mixed(from)?;
        for to in DType::reals() {
            check
                .compare(&format!("astype({to})"), Exact, [&x], |[x]| elementwise::astype(x, to))?;
        }
    }
    Ok(())
}

#[expect(clippy::wildcard_enum_match_arm, reason = "most ops share one tolerance")]
fn unary_tolerance(op: UnaryOp) -> Tolerance {
    use UnaryOp::*;
    match op {
        Abs | Ceil | Floor | Round | Trunc | Negative | Positive | Sign | Relu | Square | Sqrt => {
            Exact
        }
        Reciprocal => Exact,
        // Their tails are differences of numbers near one.
        Gelu | GeluTanh => Tolerance::of_terms(1.0),
        // The CPU's exponential may give zero for a subnormal number, which `x` then scales up.
        Silu => Tolerance::of_terms(1e-30),
        _ => Tolerance::RELATIVE,
    }
}

#[expect(clippy::wildcard_enum_match_arm, reason = "most ops share one tolerance")]
fn binary_tolerance(op: BinaryOp) -> Tolerance {
    use BinaryOp::*;
    match op {
        Pow | Atan2 | Hypot => Tolerance::RELATIVE,
        LogAddExp => Tolerance::of_terms(1.0),
        // Either zero is the greater of the two.
        Maximum | Minimum => Tolerance::Ulps { count: 0.0, floor: 0.0 },
        _ => Exact,
    }
}

pub fn ops(check: &mut Checker) -> Result<()> {
    for dtype in DType::reals() {
        let (x, edges) = (check.samples.mixed(dtype)?, check.samples.edges(dtype)?);
        let y = check.samples.ordinary(dtype, x.shape())?;
        let column = edges.reshape(&[edges.len(), 1])?;
        let exponents = check.samples.integers(dtype, &[9, 1], [0, 70])?;
        for &op in
            UnaryOp::ALL.iter().filter(|op| op.rule().computes_in(dtype, dtype) == Some(dtype))
        {
            check.compare(op.name(), unary_tolerance(op), [&x], |[x]| x.unary(op))?;
        }
        for &op in
            BinaryOp::ALL.iter().filter(|op| op.rule().computes_in(dtype, dtype) == Some(dtype))
        {
            let refuses_negatives = op == BinaryOp::Pow && dtype.is_integer();
            let every_pair = [&edges, if refuses_negatives { &exponents } else { &column }];
            for inputs in
                [every_pair, [&x, &y]].into_iter().take(if refuses_negatives { 1 } else { 2 })
            {
                check.compare(op.name(), binary_tolerance(op), inputs, |[a, b]| a.binary(op, b))?;
            }
        }
    }
    let x = check.samples.ordinary(F32, &[70, 70])?;
    check.compare("a transposed add", Exact, [&x], |[x]| {
        x.binary(BinaryOp::Add, &views::matrix_transpose(x)?)
    })?;
    check.compare("a misaligned add", Exact, [&x], |[x]| {
        x.narrow(1, 1, 68).binary(BinaryOp::Add, &x.narrow(1, 2, 68))
    })?;
    // More packs than the launch has threads, so that each goes round its loop again.
    let length = check.device.multiprocessors() * 33 * 1024 + 1;
    let long = check.samples.ordinary(F32, &[length])?;
    check.compare("negative", Exact, [&long], |[x]| x.unary(UnaryOp::Negative))
}

pub fn chains(check: &mut Checker) -> Result<()> {
    let function = |x: &[Tensor]| -> Result<Tensor> {
        let sum = x[0]
            .binary(BinaryOp::Multiply, &x[1])?
            .binary_scalar(BinaryOp::Add, Scalar::Float(0.3))?;
        let is_low = sum.binary(BinaryOp::Less, &x[0])?.unary(UnaryOp::LogicalNot)?;
        let flags = is_low.binary(BinaryOp::LogicalOr, &x[2])?;
        elementwise::select(&flags, &sum.unary(UnaryOp::Abs)?.into_dtype(F32)?, &x[1])
    };
    for dtype in [F16, BF16, F32] {
        let (x, row) =
            (check.samples.ordinary(dtype, &[35, 67])?, check.samples.ordinary(dtype, &[67])?);
        let flags = check.samples.ordinary(Bool, &[35, 1])?;
        check.compare("a fused chain", Exact, [&x, &row, &flags], |inputs| {
            let inputs = inputs.map(Tensor::clone);
            let (fused, trace) = (Fused::default(), Trace::start(&inputs)?);
            fused.learn(&trace, &[function(&trace.inputs)?], Vec::new())?;
            Ok(fused.run(&inputs, &[])?.expect("no op looks at values").remove(0))
        })?;
    }
    Ok(())
}

pub fn generators(check: &mut Checker) -> Result<()> {
    let anchor = check.samples.edges(U8)?;
    let shape = || Shape::from_slice(&[3, 343]);
    for dtype in [I16, I64, F16, F32, F64] {
        let whole = [-5, 2000, 3].map(Scalar::Int);
        for [start, stop, step] in [whole, [-1.1, 70.0, 0.1].map(Scalar::Float)] {
            check.compare("arange", Exact, [&anchor], |[x]| {
                creation::arange(x.backend(), dtype, start, stop, step)
            })?;
        }
    }
    let (seed, stream) = (-0x1234_5678_9ABC_DEF0, 1 << 40 | 7);
    for dtype in [F16, F32, F64] {
        check.compare("uniform", Exact, [&anchor], |[x]| {
            random::uniform(x.backend(), seed, stream, dtype, shape())
        })?;
        check.compare("normal", Tolerance::of_terms(4.0), [&anchor], |[x]| {
            random::normal(x.backend(), seed, stream, dtype, shape())
        })?;
    }
    for (low, high) in [(-3, 10), (i64::MIN, i64::MAX - 12345)] {
        check.compare("integers", Exact, [&anchor], |[x]| {
            random::integers(x.backend(), seed, stream, I64, shape(), low, high)
        })?;
    }
    Ok(())
}
