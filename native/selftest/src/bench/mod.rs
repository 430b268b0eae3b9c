//! Rates of the main kernels, each beside what the device itself can do.

mod rate;
mod timing;

use std::cell::RefCell;

use rate::Rate;
use tenon_cuda::Device;
use tenon_tensor::DType::{F16, F32, U8};
use tenon_tensor::kernel::{BinaryOp, UnaryOp};
use tenon_tensor::ops::attention::{Causal, attention};
use tenon_tensor::ops::axes::Axes;
use tenon_tensor::ops::{nn, products, reduce, views};
use tenon_tensor::{Backend, Error, Result, Scalar, Tensor};
use timing::{Work, operands, rate_of, seconds};

use crate::products::own_product;

/// 256 MiB of float32, which is far beyond any GPU's cache.
const LONGEST_SIDE: usize = 8192;
const LONGEST_PRODUCT: usize = 4096;
/// Of the rate of the driver's own copy.
const STREAMING: Option<f64> = Some(0.85);
const BEYOND_32_BITS: usize = (1 << 31) + 1027;

pub struct Measured {
    pub rates: Vec<Rate>,
    /// What came out wrong on the way.
    pub fault: Option<String>,
}

pub fn measure(device: &'static Device) -> Result<Measured> {
    let [a, b] = operands(device, LONGEST_SIDE, |a, b| a.binary(BinaryOp::Add, b))?;
    let side = a.shape()[0];
    // Each rate counts the bytes that must be read and written. A plain copy is the driver's own.
    let copy = Rate::new("copy", side, rate_of(device, 8 * a.len(), &|| a.copy())?, "GB/s");
    let mut rates = vec![copy.clone()];
    rates.extend(bandwidths(device, [&a, &b], &copy)?);
    rates.extend(
        [changing_shapes(device, &a)?, over_cache(device, [&a, &b])?]
            .map(|it| it.beside(Some(&copy), None)),
    );
    rates.extend(latencies(device, &a)?);
    drop((a, b));
    rates.extend(arithmetic(device)?);
    let fits = side == LONGEST_SIDE && 5 * BEYOND_32_BITS / 2 < device.usage().limit;
    let (large, fault) = match fits.then(|| large(device, BEYOND_32_BITS)) {
        // Other processes may hold the memory.
        None | Some(Err(Error::OutOfMemory(_))) => large(device, side * side + 3)?,
        Some(outcome) => outcome?,
    };
    rates.push(large);
    Ok(Measured { rates, fault })
}

fn bandwidths(device: &'static Device, [a, b]: [&Tensor; 2], copy: &Rate) -> Result<Vec<Rate>> {
    let (side, row) = (a.shape()[0], b.narrow(0, 0, 1));
    let (vector, weight) = (row.reshape(&[side])?, views::matrix_transpose(&*a.cast(F16)?)?);
    // With the bytes that each moves for one element.
    let cases: [(_, usize, _, Work); _] = [
        ("add", 12, STREAMING, &|| a.binary(BinaryOp::Add, b)),
        ("gelu", 8, STREAMING, &|| a.unary(UnaryOp::Gelu)),
        ("sum", 4, STREAMING, &|| reduce::sum(a, Axes::ALL)),
        ("columns", 4, STREAMING, &|| reduce::sum(a, Axes::one(0))),
        ("oneRow", 2, STREAMING, &|| products::matmul(&row, &weight)),
        ("transpose", 8, None, &|| views::matrix_transpose(a)?.copy()),
        ("softmax", 8, None, &|| nn::softmax(a, -1)),
        ("layerNorm", 8, None, &|| nn::layer_norm(a, Some(&vector), Some(&vector), 1e-5)),
    ];
    let rate = |name, bytes: usize, work: Work| {
        rate_of(device, bytes * a.len(), work).map(|rate| Rate::new(name, side, rate, "GB/s"))
    };
    let mut rates = Vec::new();
    for (name, bytes, target, work) in cases {
        rates.push(rate(name, bytes, work)?.beside(Some(copy), target));
    }
    let on_host = a.to_host()?;
    rates.push(rate("upload", 4, &|| on_host.to_device(device))?);
    rates.push(rate("download", 4, &|| a.to_host())?);
    Ok(rates)
}

/// Results whose sizes never repeat, a few of which are alive at a time, as in a server.
fn changing_shapes(device: &'static Device, a: &Tensor) -> Result<Rate> {
    const STEPS: usize = 16;
    let (side, state) = (a.shape()[0], RefCell::new((0, [const { None }; 4])));
    let work = || {
        let (turn, alive) = &mut *state.borrow_mut();
        *turn += 1;
        for step in 0..STEPS {
            // Each two steps add up to half the matrix.
            let rows = 1 + (*turn * STEPS + step / 2) * 7919 % (side / 2 - 1);
            let rows = if step % 2 == 0 { rows } else { side / 2 - rows };
            alive[step % 4] = Some(a.narrow(0, 0, rows).unary(UnaryOp::Relu)?);
        }
        Ok(a.clone())
    };
    Ok(Rate::new("shapes", side, rate_of(device, 8 * a.len() * STEPS / 4, &work)?, "GB/s"))
}

/// One token of 32 query heads and 8 key heads of 128.
fn over_cache(device: &'static Device, caches: [&Tensor; 2]) -> Result<Rate> {
    let tokens = caches[0].len() / (8 * 128);
    let [keys, values] = caches.map(|x| x.reshape(&[8, tokens, 128]));
    let (keys, values) = (keys?, values?);
    let query = keys.reshape(&[8 * tokens, 1, 128])?.narrow(0, 0, 32);
    let work = || attention(&query, &keys, &values, None, Causal::No, None);
    let rate = rate_of(device, 8 * keys.len(), &work)?;
    Ok(Rate::new("attentionCache", tokens, rate, "GB/s").counting("tokens"))
}

fn latencies(device: &'static Device, a: &Tensor) -> Result<[Rate; 2]> {
    let tiny = a.narrow(0, 0, 1).narrow(1, 0, 16);
    let add = || tiny.binary(BinaryOp::Add, &tiny);
    let micros = |name, work: Work| -> Result<Rate> {
        Ok(Rate::new(name, 16, seconds(device, work)? * 1e6, "us").counting("elements"))
    };
    Ok([micros("launch", &add)?, micros("roundTrip", &|| add()?.to_host())?])
}

fn arithmetic(device: &'static Device) -> Result<Vec<Rate>> {
    let own = |a: &Tensor, b: &Tensor| own_product(device, [a, b], None, false);
    let [a, b] = operands(device, LONGEST_PRODUCT, own)?;
    let (side, mut rates) = (a.shape()[0], Vec::new());
    let rate = |name, operations: usize, work: Work| {
        rate_of(device, operations, work).map(|rate| Rate::new(name, side, rate, "GFLOP/s"))
    };
    for (dtype, [theirs, ours], target) in
        [(F32, ["cuBLAS", "gemm"], 0.7), (F16, ["cuBLASHalf", "gemmHalf"], 0.5)]
    {
        let (a, b, operations) = (a.cast(dtype)?, b.cast(dtype)?, 2 * side.pow(3));
        let cublas = device
            .cublas()?
            .map(|_| rate(theirs, operations, &|| products::matmul_as(&a, &b, F32)));
        let cublas = cublas.transpose()?;
        let own = rate(ours, operations, &|| own(&a, &b))?.beside(cublas.as_ref(), Some(target));
        rates.extend(cublas.into_iter().chain([own]));
    }
    // A head of 128 for each 128 columns, of which a causal query sees half the keys.
    let heads = a.reshape(&[side / 128, side, 128])?;
    let work = || attention(&heads, &heads, &heads, None, Causal::UpperLeft, None);
    rates.push(rate("attention", 2 * side.pow(3), &work)?.counting("tokens"));
    Ok(rates)
}

/// Adds so many bytes, and checks their sum and the last of them.
fn large(device: &'static Device, count: usize) -> Result<(Rate, Option<String>)> {
    let x = Tensor::range(device, U8, count, [Scalar::Int(0), Scalar::Int(1)])?;
    let add = || x.binary_scalar(BinaryOp::Add, Scalar::Int(1));
    let rate = Rate::new("large", count, rate_of(device, 2 * count, &add)?, "GB/s");
    let (sums, rest) = (add()?, count as u64 % 256);
    let found =
        [reduce::sum(&sums, Axes::ALL)?.item::<u64>()?, sums.narrow(0, count - 1, 1).item()?];
    let wanted = [count as u64 / 256 * (255 * 128) + rest * (rest + 1) / 2, rest];
    let fault = format!("the sum and the last of {count} bytes are {found:?}, not {wanted:?}");
    Ok((rate.counting("elements"), (found != wanted).then_some(fault)))
}
