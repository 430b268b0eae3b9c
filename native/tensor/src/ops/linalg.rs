//! Batched decompositions and solvers. Like NumPy's, they compute in `float64` or `complex128`,
//! whatever the input.

use super::axes::{Axes, broadcast_shapes, joined};
use super::products::matmul;
use super::views::{adjoint, flip, matrix_shape};
use super::{creation, gather, reduce};
use crate::kernel::{BinaryOp, Decomposition, UnaryOp};
use crate::tensor::step::Step;
use crate::tensor::trace::record;
use crate::{DType, Result, Scalar, Shape, Tensor, ensure, invalid};

fn wide_dtype(x: &Tensor) -> DType {
    x.dtype().promote(DType::F64)
}

/// In double precision. No decomposition of a NaN or an infinity means anything, and some never end.
fn finite(x: &Tensor) -> Result<Tensor> {
    ensure!(reduce::holds(&x.unary(UnaryOp::IsFinite)?)?, "the input holds a NaN or an infinity");
    x.clone().into_dtype(wide_dtype(x))
}

fn square_shape(x: &Tensor) -> Result<(&[usize], usize)> {
    let (batch, rows, columns) = matrix_shape(x)?;
    ensure!(rows == columns, "the matrix must be square, but is {rows} x {columns}");
    Ok((batch, rows))
}

/// Runs the kernel; `shapes` are those of its results for one matrix. For matrices without
/// elements, results that have some are an identity matrix or 1.
fn decompose<const N: usize>(
    kind: Decomposition,
    inputs: &[&Tensor],
    shapes: [&[usize]; N],
) -> Result<[Tensor; N]> {
    let (device, batch) = (inputs[0].backend(), matrix_shape(inputs[0])?.0);
    let batched = shapes.map(|shape| joined(batch, shape));
    let results = if inputs[0].is_empty() {
        let identity = |result: usize| {
            let (shape, dtype) = (shapes[result], kind.gives(result, inputs[0].dtype()));
            let one = match shape.len() {
                2 => creation::eye(device, dtype, shape.into(), 0)?,
                _ => Tensor::scalar(device, dtype, Scalar::Int(1))?,
            };
            Ok(one.broadcast(&batched[result])?.into_owned())
        };
        (0..N).map(identity).collect::<Result<_>>()?
    } else {
        let mut results = Tensor::decompose(kind, inputs, &batched)?;
        let failed = gather::flat_nonzero(&results.remove(N))?;
        if !failed.is_empty() {
            return Err(failure(kind, failed.at(0, 0)?.item()?, batch));
        }
        results
    };
    results.try_into().map_err(|_| invalid!("a decomposition gave the wrong number of results"))
}

fn failure(kind: Decomposition, position: i64, batch: &[usize]) -> crate::Error {
    let which = match batch {
        [] => "the matrix".to_owned(),
        _ => format!("matrix {position} of the batch"),
    };
    match kind {
        Decomposition::Solve | Decomposition::SolveUpper => invalid!("{which} is singular"),
        Decomposition::Cholesky => invalid!("{which} is not positive definite"),
        Decomposition::Determinant
        | Decomposition::Qr
        | Decomposition::Svd
        | Decomposition::SingularValues
        | Decomposition::Eigh
        | Decomposition::EighValues
        | Decomposition::Eig
        | Decomposition::EigValues => invalid!("the decomposition of {which} did not converge"),
    }
}

/// Converts results back to the precision of `x`.
fn like<const N: usize>(x: &Tensor, mut results: [Tensor; N]) -> Result<[Tensor; N]> {
    for result in &mut results {
        let real = x.dtype().real().or_float64();
        let dtype = if result.dtype().is_complex() { real.promote(DType::C64) } else { real };
        *result = result.cast(dtype)?.into_owned();
    }
    Ok(results)
}

/// Calls `solver` with `b` as matrices: one with a single axis is a vector.
fn with_right_side(
    a: &Tensor,
    b: &Tensor,
    solver: impl FnOnce(&Tensor) -> Result<Tensor>,
) -> Result<Tensor> {
    let columns = if b.rank() == 1 { b.with_new_axis(1)? } else { b.clone() };
    let (wanted, found) = (matrix_shape(a)?.1, matrix_shape(&columns)?.1);
    ensure!(wanted == found, "the matrix has {wanted} rows, but the right side has {found}");
    let x = solver(&finite(&columns)?.into_dtype(wide_dtype(a).promote(b.dtype()))?)?;
    let x = if b.rank() == 1 { x.at(x.rank() - 1, 0)? } else { x };
    x.into_dtype(a.dtype().or_float64().promote(b.dtype().or_float64()))
}

pub fn solve(a: &Tensor, b: &Tensor) -> Result<Tensor> {
    solve_by(Decomposition::Solve, a, b)
}

/// Reads only that triangle of `a`.
pub fn solve_triangular(a: &Tensor, b: &Tensor, lower: bool) -> Result<Tensor> {
    square_shape(a)?;
    if !lower {
        return solve_by(Decomposition::SolveUpper, &creation::triu(a, 0)?, b);
    }
    // With the equations and the unknowns in reverse order, it is upper triangular.
    let rows = Axes::one(if b.rank() == 1 { -1 } else { -2 });
    ensure!(b.rank() > 0, "the right side needs at least one axis");
    let x = solve_triangular(&flip(a, Axes::of([-2, -1]))?, &flip(b, rows.clone())?, false)?;
    flip(&x, rows)?.copy()
}

fn solve_by(kind: Decomposition, a: &Tensor, b: &Tensor) -> Result<Tensor> {
    let (a_batch, n) = square_shape(a)?;
    with_right_side(a, b, |b| {
        let (b_batch, _, columns) = matrix_shape(b)?;
        let batch = broadcast_shapes(a_batch, b_batch)?;
        let (rank, b) = (batch.len(), b.broadcast(&joined(&batch, &[n, columns]))?);
        // Along an axis on which `a` repeats, the right sides become more columns of one system.
        let distinct = a.distinct();
        let own_batch = &distinct.shape()[..a_batch.len()];
        let a_batch = joined(&Shape::from_elem(1, rank - own_batch.len()), own_batch);
        let (own, shared): (Vec<_>, Vec<_>) =
            (0..rank).partition(|&axis| a_batch[axis] != 1 || batch[axis] == 0);
        let order = [&own[..], &[rank], &shared, &[rank + 1]].concat();
        let turned = b.permute(&order);
        let (systems, sides) = turned.shape().split_at(own.len());
        let width = sides[1..].iter().product();
        let a =
            finite(&*distinct.broadcast(&joined(own_batch, &[n, n]))?)?.into_dtype(b.dtype())?;
        let a = if systems.contains(&0) {
            a.broadcast(&joined(&batch, &[n, n]))?.into_owned()
        } else {
            a
        };
        let a = a.reshape(&joined(systems, &[n, n]))?;
        let b = turned.reshape(&joined(systems, &[n, width]))?;
        let [x] = decompose(kind, &[&a, &b], [&[n, width]])?;
        let mut back: Shape = (0..rank + 2).collect();
        back.sort_by_key(|&place| order[place]);
        Ok(x.reshape(turned.shape())?.permute(&back).contiguous()?.into_owned())
    })
}

pub fn inv(a: &Tensor) -> Result<Tensor> {
    let shape = Shape::from_elem(square_shape(a)?.1, 2);
    solve(a, &creation::eye(a.backend(), a.dtype(), shape, 0)?)
}

/// By repeated squaring. A negative power is one of the inverse.
pub fn matrix_power(a: &Tensor, power: i64) -> Result<Tensor> {
    let n = square_shape(a)?.1;
    if power == 0 {
        let identity = creation::eye(a.backend(), a.dtype(), Shape::from_elem(n, 2), 0)?;
        return Ok(identity.broadcast(a.shape())?.into_owned());
    }
    let (base, dtype) = match power < 0 {
        true => (inv(&*a.cast(wide_dtype(a))?)?, a.dtype().or_float64()),
        false => (a.clone().into_dtype(a.dtype().widened())?, a.dtype()),
    };
    let (power, mut result) = (power.unsigned_abs(), base.clone());
    for bit in (0..power.ilog2()).rev() {
        result = matmul(&result, &result)?;
        if power >> bit & 1 == 1 {
            result = matmul(&result, &base)?;
        }
    }
    result.into_dtype(dtype)
}

fn determinants(a: &Tensor) -> Result<[Tensor; 3]> {
    let (batch, n) = square_shape(a)?;
    let mut results = decompose(Decomposition::Determinant, &[&finite(a)?], [&[], &[], &[]])?;
    if n == 0 {
        results[2] = Tensor::zeros(a.backend(), DType::F64, batch)?;
    }
    like(a, results)
}

pub fn det(a: &Tensor) -> Result<Tensor> {
    determinants(a).map(|[det, _, _]| det)
}

pub fn slogdet(a: &Tensor) -> Result<[Tensor; 2]> {
    determinants(a).map(|[_, sign, log]| [sign, log])
}

pub fn cholesky(a: &Tensor) -> Result<Tensor> {
    let n = square_shape(a)?.1;
    like(a, decompose(Decomposition::Cholesky, &[&finite(a)?], [&[n, n]])?).map(|[lower]| lower)
}

pub fn qr(a: &Tensor, complete: bool) -> Result<[Tensor; 2]> {
    let (_, m, n) = matrix_shape(a)?;
    let k = if complete { m } else { m.min(n) };
    like(a, decompose(Decomposition::Qr, &[&finite(a)?], [&[m, k], &[k, n]])?)
}

fn wide_svd(a: &Tensor, full: bool) -> Result<[Tensor; 3]> {
    let (_, m, n) = matrix_shape(a)?;
    let k = m.min(n);
    let (left, right) = if full { (m, n) } else { (k, k) };
    decompose(Decomposition::Svd, &[&finite(a)?], [&[m, left], &[k], &[right, n]])
}

pub fn svd(a: &Tensor, full: bool) -> Result<[Tensor; 3]> {
    like(a, wide_svd(a, full)?)
}

fn wide_svdvals(a: &Tensor) -> Result<[Tensor; 1]> {
    let (_, m, n) = matrix_shape(a)?;
    decompose(Decomposition::SingularValues, &[&finite(a)?], [&[m.min(n)]])
}

pub fn svdvals(a: &Tensor) -> Result<Tensor> {
    like(a, wide_svdvals(a)?).map(|[values]| values)
}

pub fn eigh(a: &Tensor) -> Result<[Tensor; 2]> {
    let n = square_shape(a)?.1;
    like(a, decompose(Decomposition::Eigh, &[&finite(a)?], [&[n], &[n, n]])?)
}

pub fn eigvalsh(a: &Tensor) -> Result<Tensor> {
    let n = square_shape(a)?.1;
    like(a, decompose(Decomposition::EighValues, &[&finite(a)?], [&[n]])?).map(|[values]| values)
}

/// They are complex whatever the input, as in the standard.
pub fn eig(a: &Tensor) -> Result<[Tensor; 2]> {
    let n = square_shape(a)?.1;
    like(a, decompose(Decomposition::Eig, &[&finite(a)?], [&[n], &[n, n]])?)
}

pub fn eigvals(a: &Tensor) -> Result<Tensor> {
    let n = square_shape(a)?.1;
    like(a, decompose(Decomposition::EigValues, &[&finite(a)?], [&[n]])?).map(|[values]| values)
}

/// A tolerance for each matrix of `a`, in `float64`: those of `each`, or else `number`.
fn tolerances(a: &Tensor, each: Option<&Tensor>, number: f64) -> Result<Tensor> {
    let Some(each) = each else {
        ensure!(number >= 0.0, "the tolerance {number} is negative");
        return Tensor::scalar(a.backend(), DType::F64, Scalar::Float(number));
    };
    let (batch, each) = (matrix_shape(a)?.0, each.detached().cast(DType::F64)?);
    ensure!(
        broadcast_shapes(batch, each.shape()).is_ok_and(|both| both[..] == *batch),
        "the tolerances must broadcast to the batch {batch:?}"
    );
    let are_valid = reduce::holds(&each.binary_float(BinaryOp::GreaterEqual, 0.0)?)?;
    ensure!(are_valid, "a tolerance is negative, or NaN");
    each.with_new_axis(each.rank())
}

/// Which singular values of `a` exceed its tolerance times the greatest.
fn significant(a: &Tensor, values: &Tensor, tolerances: &Tensor) -> Result<Tensor> {
    let (batch, m, n) = matrix_shape(a)?;
    let greatest = values.narrow(batch.len(), 0, m.min(n).min(1));
    values.binary(BinaryOp::Greater, &greatest.binary(BinaryOp::Multiply, tolerances)?)
}

fn longer_side(a: &Tensor) -> Result<f64> {
    matrix_shape(a).map(|(_, m, n)| m.max(n) as f64)
}

/// `v / s` and the adjoint of `u`: their product is the pseudo-inverse.
fn inverse_factors(a: &Tensor, tolerances: &Tensor) -> Result<[Tensor; 2]> {
    let [u, s, vh] = wide_svd(a, false)?;
    let divisors = s.or_number(&significant(a, &s, tolerances)?, f64::INFINITY)?;
    let scaled = vh.binary(BinaryOp::Divide, &divisors.with_new_axis(s.rank())?)?;
    Ok([adjoint(&scaled)?, adjoint(&u)?])
}

pub fn pinv(a: &Tensor, tolerance: Option<f64>, each: Option<&Tensor>) -> Result<Tensor> {
    if a.is_traced() {
        let wide = a.cast(wide_dtype(a))?;
        return record(Step::PseudoInverse, &[&wide], |a| pinv(a[0], tolerance, each))?
            .into_dtype(a.dtype());
    }
    // NumPy's default, unless rounding in a matrix of this size can pass it.
    let default = matrix_shape(a).map(|(_, m, n)| (m.min(n) as f64 * f64::EPSILON).max(1e-15))?;
    let [left, right] = inverse_factors(a, &tolerances(a, each, tolerance.unwrap_or(default))?)?;
    matmul(&left, &right)?.into_dtype(a.dtype().or_float64())
}

/// The least-squares solution of least norm.
pub fn lstsq(a: &Tensor, b: &Tensor, tolerance: Option<f64>) -> Result<Tensor> {
    with_right_side(a, b, |b| {
        let tolerance = tolerance.unwrap_or(longer_side(a)? * f64::EPSILON);
        let [left, right] = inverse_factors(a.detached(), &tolerances(a, None, tolerance)?)?;
        let x = matmul(&left, &matmul(&right, b)?)?;
        if !a.is_traced() {
            return Ok(x);
        }
        x.with_gradient_of(&matmul(&pinv(&*a.cast(wide_dtype(a))?, Some(tolerance), None)?, b)?)
    })
}

pub fn matrix_rank(a: &Tensor, tolerance: Option<f64>, each: Option<&Tensor>) -> Result<Tensor> {
    let [values] = wide_svdvals(a.detached())?;
    let epsilon = if a.dtype().computes_in_f32() { f32::EPSILON.into() } else { f64::EPSILON };
    let tolerances = tolerances(a, each, tolerance.unwrap_or(longer_side(a)? * epsilon))?;
    reduce::sum(&significant(a, &values, &tolerances)?, Axes::one(-1))
}
