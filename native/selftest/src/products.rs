//! Cases for matrix products.

use tenon_cuda::Device;
use tenon_tensor::DType::*;
use tenon_tensor::kernel::BinaryOp;
use tenon_tensor::ops::axes::Axes;
use tenon_tensor::ops::views::{flip, matrix_transpose};
use tenon_tensor::ops::{nn, products};
use tenon_tensor::{Result, Tensor};

use crate::checker::Checker;
use crate::layers::{EQUAL, SMALL};

/// `a @ b + bias` for factors with the same leading axes, by Tenon's kernels even beside cuBLAS.
pub fn own_product(
    device: &'static Device,
    [a, b]: [&Tensor; 2],
    bias: Option<&Tensor>,
    tf32: bool,
) -> Result<Tensor> {
    let dtype = a.dtype().widened();
    if !a.backend().is(device) {
        let product = products::matmul_as(a, b, dtype)?;
        return bias.map_or(Ok(product.clone()), |bias| product.binary(BinaryOp::Add, bias));
    }
    let shape = [&a.shape()[..a.rank() - 1], &b.shape()[b.rank() - 1..]].concat();
    let inputs: Vec<_> = [a, b].into_iter().chain(bias).collect();
    let result = std::iter::once((dtype, &shape[..]));
    let results = Tensor::custom("a test kernel", device, &inputs, result, |inputs, outputs| {
        device.own_matmul(inputs, outputs, tf32)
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
    // The last is summed in parts.
    let tiled = [[2, 65, 67, 18], [1, 20, 24, 36], [1, 17, 16, 512]];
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
                    own_product(device, factors?.each_ref(), cross_b.then_some(bias), false)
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

/// Those that read a factor in runs of 16 bytes: of a few rows, and on tensor cores.
pub fn narrow_products(check: &mut Checker) -> Result<()> {
    let device = check.device;
    for dtype in [F16, BF16, F32] {
        // One row, a few beyond one slab, a few columns, and rows that are not aligned.
        let thin = [[1, 72, 264], [5, 40, 1096], [48, 3, 64], [2, 37, 67]];
        // Tiles: across their edges, and in parts.
        for [m, n, k] in thin.into_iter().chain([[136, 40, 72], [16, 24, 512]]) {
            let a = check.samples.integers(if m < 8 { F32 } else { dtype }, &[2, m, k], SMALL)?;
            let b = check.samples.integers(dtype, &[2, k, n], SMALL)?;
            let bias = check.samples.integers(F32, &[n], SMALL)?;
            let layouts = [[false, false], [true, true], [false, true], [true, false]];
            for [cross_a, cross_b] in layouts.into_iter().take(if m == 136 { 4 } else { 2 }) {
                check.compare("Tenon's matmul", EQUAL, [&a, &b, &bias], |[a, b, bias]| {
                    own_product(
                        device,
                        [&laid_out(a, cross_a)?, &laid_out(b, cross_b)?],
                        Some(bias),
                        true,
                    )
                })?;
            }
            check.compare("matmul", EQUAL, [&a, &b], |[a, b]| products::matmul_as(a, b, F32))?;
        }
    }
    Ok(())
}
