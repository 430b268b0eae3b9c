//! Cases for matrix products and the layers of neural networks.

use tenon_cuda::Device;
use tenon_tensor::DType::*;
use tenon_tensor::kernel::BinaryOp;
use tenon_tensor::ops::attention::{Causal, attention};
use tenon_tensor::ops::axes::Axes;
use tenon_tensor::ops::views::{flip, matrix_transpose};
use tenon_tensor::ops::{nn, products, windows};
use tenon_tensor::{Result, Tensor};

use crate::checker::Checker;
use crate::checker::Tolerance::{self, Exact};

/// Small integers, whose products add up exactly in any order.
pub const SMALL: [i64; 2] = [-4, 5];
/// The order of a sum decides the sign of a zero.
pub const EQUAL: Tolerance = Tolerance::Ulps { count: 0.0, floor: 0.0 };

/// `a @ b + bias` for factors with the same leading axes, by Tenon's kernels even beside cuBLAS.
pub fn own_product(
    device: &'static Device,
    [a, b]: [&Tensor; 2],
    bias: Option<&Tensor>,
) -> Result<Tensor> {
    if !a.backend().is(device) {
        let product = products::matmul(a, b)?;
        return bias.map_or(Ok(product.clone()), |bias| product.binary(BinaryOp::Add, bias));
    }
    let shape = [&a.shape()[..a.rank() - 1], &b.shape()[b.rank() - 1..]].concat();
    let inputs: Vec<_> = [a, b].into_iter().chain(bias).collect();
    let result = std::iter::once((a.dtype(), &shape[..]));
    let results = Tensor::custom("a test kernel", device, &inputs, result, |inputs, outputs| {
        device.own_matmul(inputs, &mut outputs[0])
    });
    Ok(results?.remove(0))
}

/// The same values, with the last two axes swapped in memory if `crossed`.
fn laid_out(x: &Tensor, crossed: bool) -> Result<Tensor> {
    if crossed { matrix_transpose(&matrix_transpose(x)?.copy()?) } else { Ok(x.clone()) }
}

pub fn products(check: &mut Checker) -> Result<()> {
    let device = check.device;
    let thin = [[1, 1, 70, 300], [2, 37, 3, 21], [1, 2, 2, 8200]];
    let tiled = [[2, 65, 67, 18], [1, 20, 24, 36]];
    // Large tiles are only used when there is one for each multiprocessor.
    let large = [device.multiprocessors().div_ceil(4), 132, 136, 24];
    for dtype in [F32, F64, I32, I64] {
        for [batch, m, n, k] in thin.into_iter().chain(tiled).chain((dtype == F32).then_some(large))
        {
            let a = check.samples.integers(dtype, &[batch, m, k], SMALL)?;
            let b = check.samples.integers(dtype, &[batch, k, n], SMALL)?;
            let bias = check.samples.integers(dtype, &[n], SMALL)?;
            let layouts = [[false, false], [true, true], [false, true], [true, false]];
            for [cross_a, cross_b] in layouts.into_iter().take(if dtype == F32 { 4 } else { 2 }) {
                let factors = |a, b| Ok([laid_out(&a, cross_a)?, laid_out(&b, cross_b)?]);
                check.compare("Tenon's matmul", EQUAL, [&a, &b, &bias], |[a, b, bias]| {
                    let factors: Result<_> = factors(a.clone(), b.clone());
                    own_product(device, factors?.each_ref(), cross_b.then_some(bias))
                })?;
                if dtype.is_float() && device.cublas()?.is_some() {
                    check.compare("cuBLAS's matmul", EQUAL, [&a, &b], |[a, b]| {
                        let [a, b] = factors(a.clone(), b.clone())?;
                        products::matmul(&a, &b)
                    })?;
                }
            }
        }
    }
    let x = check.samples.integers(F32, &[2, 3, 21, 22], SMALL)?;
    let bias = check.samples.integers(F32, &[21], SMALL)?;
    check.compare("matmul of views", EQUAL, [&x], |[x]| {
        products::matmul(&flip(x, Axes::ALL)?.narrow(3, 1, 21), &x.narrow(0, 1, 1).narrow(3, 1, 19))
    })?;
    check.compare("matmul of slices", EQUAL, [&x], |[x]| {
        products::matmul(&x.narrow(3, 1, 17), &x.narrow(2, 2, 17).narrow(3, 3, 19))
    })?;
    check.compare("linear", EQUAL, [&x, &bias], |[x, bias]| {
        nn::linear(x, &x.narrow(0, 0, 1).narrow(1, 2, 1).reshape(&[21, 22])?, Some(bias))
    })
}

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
        // The first query may see no key at all.
        let mask = check.samples.planted(&check.samples.edges(Bool)?.narrow(0, 0, 19), 7, 0.0)?;
        check.compare("attention", Tolerance::of_terms(4.0), [&x, &mask], |[x, mask]| {
            attention(x, &flip(x, Axes::one(1))?, x, Some(mask), Causal::UpperLeft, None)
        })?;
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
                windows::conv2d(x, weights, bias, &stride, &padding, &dilation, groups)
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
