//! Cases for the layers of neural networks.

use tenon_tensor::DType::*;
use tenon_tensor::kernel::UnaryOp;
use tenon_tensor::ops::assembly::concat;
use tenon_tensor::ops::attention::{Causal, attention, rotary};
use tenon_tensor::ops::axes::Axes;
use tenon_tensor::ops::views::flip;
use tenon_tensor::ops::{nn, training, windows};
use tenon_tensor::{Result, Tensor};

use crate::checker::Checker;
use crate::checker::Tolerance::{self, Exact};

/// Small integers, whose products add up exactly in any order.
pub const SMALL: [i64; 2] = [-4, 5];
/// The order of a sum decides the sign of a zero.
pub const EQUAL: Tolerance = Tolerance::Ulps { count: 0.0, floor: 0.0 };

pub fn rows(check: &mut Checker) -> Result<()> {
    let near_one = Tolerance::of_terms(1.0);
    for dtype in [F32, F64] {
        // Less than a warp, a warp, several warps, and more than registers hold.
        for shape in [[70, 1], [19, 5], [9, 130], [3, 700], [3, 4200]] {
            let (x, length) = (check.samples.ordinary(dtype, &shape)?, shape[1]);
            let weight = check.samples.ordinary(dtype, &[length])?;
            let bias = check.samples.ordinary(dtype, &[length])?;
            check.compare(
                "layerNorm",
                Tolerance::of_terms(4.0),
                [&x, &weight, &bias],
                |[x, w, b]| nn::layer_norm(x, Some(w), Some(b), 1e-5),
            )?;
            check.compare("rmsNorm", near_one, [&x, &weight], |[x, w]| {
                nn::rms_norm(x, Some(w), 1e-5)
            })?;
            let x = check.samples.planted(&x, length - 1, f64::NEG_INFINITY)?;
            let x = check.samples.planted(&x, length, f64::NAN)?;
            check.compare("softmax", Tolerance::of_terms(0.0), [&x], |[x]| nn::softmax(x, -1))?;
            check.compare("logSoftmax", near_one, [&x], |[x]| nn::log_softmax(x, -1))?;
        }
        let x = check.samples.ordinary(dtype, &[2, 19, 16])?;
        check.compare("softmax over columns", near_one, [&x], |[x]| nn::softmax(x, 1))?;
        let angles = check.samples.ordinary(dtype, &[19, 6])?;
        for interleaved in [false, true] {
            check.compare("rotary", Tolerance::of_terms(4.0), [&x, &angles], |[x, angles]| {
                rotary(x, angles, &flip(angles, Axes::ALL)?, interleaved)
            })?;
        }
        check.compare("AdamW", Tolerance::of_terms(4.0), [&x], |[x]| {
            let (g, square) = (flip(x, Axes::ALL)?, x.unary(UnaryOp::Exp)?);
            concat(&training::adam_w(x, &g, x, &square, 3, 0.1, 0.9, 0.99, 1e-8, 0.01)?, 0)
        })?;
        check.compare("AdamW in place", Tolerance::of_terms(4.0), [&x], |[x]| {
            let mut states = [[x.copy()?, x.copy()?, x.unary(UnaryOp::Exp)?.copy()?]];
            let options = [0.1, 0.9, 0.99, 1e-8, 0.01];
            training::adam_w_in_place(&mut states, &[flip(x, Axes::ALL)?], 3, options)?;
            concat(&states[0], 0)
        })?;
        // The first query may see no key at all.
        let mask = check.samples.planted(&check.samples.edges(Bool)?.narrow(0, 0, 19), 7, 0.0)?;
        check.compare("attention", Tolerance::of_terms(4.0), [&x, &mask], |[x, mask]| {
            attention(x, &flip(x, Axes::one(1))?, x, Some(mask), Causal::UpperLeft, None)
        })?;
    }
    Ok(())
}

/// Queries, keys, values, and a mask that hides a key which holds NaN.
pub fn attention_case(
    check: &mut Checker,
    [queries, keys, size, width]: [usize; 4],
) -> Result<[Tensor; 4]> {
    let mut holed = |length: usize| {
        let x = check.samples.ordinary(F32, &[1, keys, length])?;
        check.samples.planted(&x, 5 * length, f64::NAN)
    };
    let (key, value) = (holed(size)?, holed(width)?);
    let mask = check.samples.ordinary(F32, &[keys])?;
    let mask = check.samples.planted(&mask, 5, f64::NEG_INFINITY)?;
    Ok([check.samples.ordinary(F32, &[2, queries, size])?, key, value, mask])
}

pub fn attentions(check: &mut Checker) -> Result<()> {
    // Over a cache: in one chunk, in several, and for several teams of queries. Then in tiles.
    let cached = [[1, 9, 64, 64], [3, 300, 40, 24], [11, 260, 8, 12]];
    let tiled = [[70, 131, 18, 21], [9, 66, 16, 130]];
    let all = cached.into_iter().chain(tiled).map(|sizes| (sizes, F32));
    for (sizes, stored) in all.chain([(cached[0], F16), (cached[1], BF16), (tiled[1], F16)]) {
        let mut inputs = attention_case(check, sizes)?;
        for x in &mut inputs[1..3] {
            *x = x.clone().into_dtype(stored)?;
        }
        check.compare(
            "attention",
            Tolerance::of_terms(4.0),
            inputs.each_ref(),
            |[q, k, v, mask]| attention(q, k, v, Some(mask), Causal::LowerRight, None),
        )?;
    }
    Ok(())
}

pub fn windows(check: &mut Checker) -> Result<()> {
    for dtype in [F32, F64] {
        let x = check.samples.integers(dtype, &[2, 4, 9, 11], SMALL)?;
        // Unfolded, unfolded in groups, already a matrix, and depthwise.
        for (shape, stride, padding, dilation, groups) in [
            ([9, 4, 3, 3], [1, 1], [1, 1], [1, 1], 1),
            ([16, 2, 3, 2], [2, 1], [0, 2], [1, 2], 2),
            ([8, 4, 1, 1], [1, 1], [0, 0], [1, 1], 1),
            ([8, 1, 2, 3], [1, 2], [2, 1], [2, 1], 4),
        ] {
            let weights = check.samples.integers(dtype, &shape, SMALL)?;
            let bias = check.samples.integers(dtype, &shape[..1], SMALL)?;
            check.compare("conv2d", EQUAL, [&x, &weights, &bias], |[x, weights, bias]| {
                let bias = (groups != 1 || shape[2] != 1).then_some(bias);
                windows::conv2d(x, weights, bias, &stride, &padding, &dilation, groups, false)
            })?;
        }
        let x = check.samples.planted(&x, 100, f64::NAN)?;
        let (size, stride, padding) = ([3, 4], [2, 3], [1, 1]);
        for flag in [false, true] {
            check.compare("maxPool2d", Exact, [&x], |[x]| {
                windows::max_pool2d(x, &size, &stride, &padding, flag)
            })?;
            check.compare("avgPool2d", Tolerance::RELATIVE, [&x], |[x]| {
                windows::avg_pool2d(x, &size, &[2, 2], &padding, true, flag)
            })?;
        }
    }
    Ok(())
}
