//! Cases for indexing, sorting, reductions and cumulative ops.

use tenon_tensor::DType::{self, *};
use tenon_tensor::kernel::BinaryOp;
use tenon_tensor::ops::axes::Axes;
use tenon_tensor::ops::{gather, reduce, sorting, subscript, views};
use tenon_tensor::{Backend, Result, Scalar, Tensor};

use crate::checker::Checker;
use crate::checker::Tolerance::{self, Exact};
use crate::elementwise::SIZES;
use crate::layers::{EQUAL, SMALL};

pub fn indexing(check: &mut Checker) -> Result<()> {
    for dtype in SIZES {
        let x = check.samples.ordinary(dtype, &[5, 33, 7])?;
        let indices = check.samples.integers(I64, &[2, 9], [-5, 5])?;
        for axis in 0..3 {
            check.compare("take", Exact, [&x, &indices], |[x, indices]| {
                gather::take(&views::flip(x, Axes::one(1))?, indices, axis)
            })?;
        }
    }
    // Many updates meet in one place, where their order decides the result.
    let crowded = [U8, I16, I32, I64, F32, F64].map(|dtype| (dtype, 40, 300));
    // So many that their sort has runs to merge.
    for (dtype, size, count) in crowded.into_iter().chain([1, 17, 4097].map(|n| (F32, n, 2100))) {
        let x = check.samples.ordinary(dtype, &[size])?;
        let indices = check.samples.integers(I64, &[count], [-(size as i64), size as i64])?;
        let values = check.samples.ordinary(dtype, &[count])?;
        for (title, adds) in [("set", false), ("scatterAdd", true)] {
            check.compare(title, Exact, [&x, &indices, &values], |[x, indices, values]| {
                let update = if adds { subscript::scatter_add } else { subscript::set };
                update(x, vec![subscript::Item::Tensor(indices)], values)
            })?;
        }
    }
    // So many for one place that they are summed in parts.
    for dtype in [U8, I16, I32, I64, F32, F64] {
        let (x, values) = (
            check.samples.integers(dtype, &[2], SMALL)?,
            check.samples.integers(dtype, &[8200], SMALL)?,
        );
        let ones = check.samples.integers(I64, &[8200], [1, 2])?;
        let indices = check.samples.planted(&ones, 9, 0.0)?;
        check.compare("scatterAdd", EQUAL, [&x, &indices, &values], |[x, indices, values]| {
            subscript::scatter_add(x, vec![subscript::Item::Tensor(indices)], values)
        })?;
    }
    let mask = check.samples.ordinary(Bool, &[50, 47])?;
    check.compare("nonzero", Exact, [&mask], |[mask]| {
        Ok(gather::nonzero(&views::matrix_transpose(mask)?)?.swap_remove(1))
    })
}

pub fn sorts(check: &mut Checker) -> Result<()> {
    for dtype in DType::reals() {
        let x = check.samples.mixed(dtype)?;
        for descending in [false, true] {
            check.compare("argsort", Exact, [&x], |[x]| sorting::argsort(x, 0, descending))?;
        }
    }
    // Many lines in a tile, and lines of three tiles.
    for (shape, axis) in [([5, 300], 0), ([2, 2100], 1)] {
        let x = check.samples.integers(F32, &shape, [-99, 100])?;
        check.compare("sort", Exact, [&x], |[x]| sorting::sort(x, axis, false))?;
        for k in [3, 40, 300, 1500].into_iter().filter(|&k| k < shape[axis as usize] as i64) {
            check.compare("topK", Exact, [&x], |[x]| {
                sorting::top_k(x, k, axis, true).map(|[_, at]| at)
            })?;
        }
    }
    Ok(())
}

type Reduction = (&'static str, fn(&Tensor, Axes) -> Result<Tensor>);

const EXTREMES: [Reduction; 4] = [
    ("max", reduce::max),
    ("min", reduce::min),
    ("argmax", reduce::argmax),
    ("argmin", reduce::argmin),
];

/// Mostly ones, and a few of -1 and 2, so that products neither overflow nor round.
fn factors(check: &mut Checker, dtype: DType, shape: &[usize]) -> Result<Tensor> {
    let draws = check.samples.integers(I64, shape, [0, 600])?.to_vec::<i64>()?;
    let factor = |draw: &i64| [2, -1, -1].get(*draw as usize).copied().unwrap_or(1i64);
    let values: Vec<_> = draws.iter().map(factor).collect();
    Tensor::from_slice(check.device.host(), &values, shape)?.into_dtype(dtype)
}

pub fn reductions(check: &mut Checker) -> Result<()> {
    // Rows in one chunk and in several; columns likewise; and axes that don't merge.
    let cases: [(&[usize], &[i64]); _] =
        [(&[9, 3], &[1]), (&[2, 2600], &[1]), (&[70, 37], &[0]), (&[3, 4, 150], &[0, 2])];
    for dtype in [Bool, I8, U16, I32, I64, U64, F16, BF16, F32, F64] {
        for (shape, axes) in cases {
            let over = || Axes::of(axes.iter().copied());
            // Few distinct values make ties, and sums that are exact in any order.
            let x = check.samples.integers(dtype, shape, [-9, 10])?;
            let extremes = &EXTREMES[..if axes.len() == 1 { 4 } else { 2 }];
            for (title, reduce) in extremes.iter().chain([&("sum", reduce::sum as _)]) {
                check.compare(title, Exact, [&x], |[x]| reduce(x, over()))?;
            }
            let x = factors(check, dtype, shape)?;
            check.compare("prod", Exact, [&x], |[x]| reduce::prod(x, over()))?;
        }
    }
    for dtype in [F32, F64] {
        let x = check.samples.ordinary(dtype, &[3, 4099])?;
        let x = check.samples.planted(&x, 3000, f64::NAN)?;
        let x = check.samples.planted(&x, 4000, f64::NAN)?;
        let x = check.samples.planted(&x, 9000, f64::INFINITY)?;
        for (title, reduce) in EXTREMES {
            check.compare(title, Exact, [&x], |[x]| reduce(x, Axes::one(1)))?;
            check.compare(title, Exact, [&x], |[x]| {
                reduce(&views::flip(x, Axes::ALL)?, Axes::ALL)
            })?;
        }
    }
    // A running float32 sum would be off by thousands of units in the last place here.
    let tenths = check.samples.integers(F32, &[300_001], [1, 2])?;
    check.compare("a long sum", Tolerance::RELATIVE, [&tenths], |[x]| {
        let terms = x.binary_scalar(BinaryOp::Multiply, Scalar::Float(0.1))?;
        // The CPU's own rounding must not count against the GPU.
        let terms = if x.backend().is_host() { terms.into_dtype(F64)? } else { terms };
        reduce::sum(&terms, Axes::ALL)?.into_dtype(F32)
    })
}

pub fn scans(check: &mut Checker) -> Result<()> {
    let cases: [(&[usize], i64); _] =
        [(&[70, 5], 1), (&[2, 4100], 1), (&[2, 131, 3], 1), (&[9, 33], 0)];
    for dtype in [I32, U64, F32, F64] {
        for (shape, axis) in cases {
            let x = check.samples.integers(dtype, shape, [-9, 10])?;
            check.compare("cumulativeSum", Exact, [&x], |[x]| {
                reduce::cumulative_sum(&views::flip(x, Axes::one(0))?, axis, false)
            })?;
            let x = factors(check, dtype, shape)?;
            check.compare("cumulativeProd", Exact, [&x], |[x]| {
                reduce::cumulative_prod(x, axis, false)
            })?;
        }
    }
    Ok(())
}
