//! The rules of decompositions. Those of `cholesky` and `eigh` are symmetric, as PyTorch's are.

use smallvec::smallvec;

use super::reductions::products_of_others;
use super::{Gradients, no_rule};
use crate::kernel::BinaryOp::Greater;
use crate::kernel::Decomposition;
use crate::kernel::UnaryOp::{Abs, IsFinite, LogicalNot};
use crate::ops::axes::Axes;
use crate::ops::complex::conj;
use crate::ops::creation::{eye, tril};
use crate::ops::formula::{Formula, of};
use crate::ops::products::matmul;
use crate::ops::reduce::holds;
use crate::ops::views::{matrix_shape, matrix_transpose as t};
use crate::ops::{linalg, reduce};
use crate::tensor::tape::Node;
use crate::{Bool, DType, Error, Result, Tensor, invalid};

pub fn decomposition(kind: Decomposition, node: &Node, g: &[Option<Tensor>]) -> Result<Gradients> {
    let (a, y) = (node.input(0), &node.outputs[..]);
    let given = |i: usize| g[i].clone().map_or_else(|| y[i].zeros_like(), Ok);
    let unknown =
        |op: &str| no_rule(&format!("{op} of a complex matrix"), "write it in ops that have one");
    let is_complex = a.dtype().is_complex();
    let gradient = match kind {
        Decomposition::Cholesky if is_complex => Err(unknown("cholesky")),
        Decomposition::Qr if is_complex => Err(unknown("qr")),
        Decomposition::Svd if is_complex => Err(unknown("svd")),
        Decomposition::Eigh if is_complex && g[1].is_some() => Err(unknown("an eigenvector")),
        Decomposition::Determinant if is_complex && g[1].is_some() => {
            Err(unknown("the sign from slogdet"))
        }
        Decomposition::Eig if g[1].is_some() => Err(no_rule("an eigenvector of eig", "use eigh")),
        Decomposition::Eig => eigenvalues(&y[1], &given(0)?),
        Decomposition::EigValues => eigenvalues(&linalg::eig(a)?[1], &given(0)?),
        Decomposition::Solve | Decomposition::SolveUpper => {
            let g = given(0)?;
            let right = if kind == Decomposition::SolveUpper && holds(&g.unary(IsFinite)?)? {
                linalg::solve_triangular(&t(a)?, &g, true)
            } else {
                divided(&t(a)?, &g)
            };
            let right = right.map_err(within("solve"))?;
            return node.each(|i| match i {
                0 => (-product(&[&right, &t(&y[0])?])).get(),
                _ => Ok(right.clone()),
            });
        }
        Decomposition::Determinant => determinant(a, &y[0], g[0].as_ref(), g[2].as_ref()),
        Decomposition::Cholesky => cholesky(&y[0], &given(0)?).map_err(within("cholesky")),
        Decomposition::Qr => qr(a, [&y[0], &y[1]], [&given(0)?, &given(1)?]),
        Decomposition::Svd => {
            svd([&y[0], &y[1], &y[2]], [g[0].as_ref(), g[2].as_ref()], &given(1)?)
        }
        Decomposition::SingularValues => {
            let [u, s, vh] = linalg::svd(a, false)?;
            svd([&conj(&u)?, &s, &conj(&vh)?], [None, None], &given(0)?)
        }
        Decomposition::Eigh => eigh(&y[0], &y[1], &given(0)?, g[1].as_ref()),
        Decomposition::EighValues => eigh(&y[0], &linalg::eigh(a)?[1], &given(0)?, None),
    };
    Ok(smallvec![Some(gradient?)])
}

fn within(op: &str) -> impl Fn(Error) -> Error {
    move |error| match error {
        Error::Invalid(text) => invalid!("{op} has no gradient here: {text}"),
        Error::OutOfMemory(_) | Error::Backend(_) => error,
    }
}

/// From left to right.
fn product(factors: &[&Tensor]) -> Formula {
    factors[1..].iter().try_fold(factors[0].clone(), |left, right| matmul(&left, right)).into()
}

/// `inv(a) @ b`. A solver refuses a NaN, which a gradient must pass on.
fn divided(a: &Tensor, b: &Tensor) -> Result<Tensor> {
    if holds(&b.unary(IsFinite)?)? { linalg::solve(a, b) } else { matmul(&linalg::inv(a)?, b) }
}

fn row(vectors: &Tensor) -> Result<Tensor> {
    vectors.with_new_axis(vectors.rank() - 1)
}

fn column(vectors: &Tensor) -> Result<Tensor> {
    vectors.with_new_axis(vectors.rank())
}

/// The lower triangle, mirrored.
fn symmetric(x: &Tensor) -> Result<Tensor> {
    (&tril(x, 0)? + t(&tril(x, -1)?)).get()
}

fn skew(x: &Tensor) -> Result<Tensor> {
    (x - t(x)).get()
}

/// `values[j] - values[i]`, and 1 on the diagonal.
fn gaps(values: &Tensor) -> Formula {
    let size = values.shape()[values.rank() - 1];
    let diagonal = eye(values.backend(), DType::Bool, smallvec![size, size], 0);
    (Formula::from(row(values)) - column(values)).unless(diagonal, 1.0)
}

fn determinant(
    a: &Tensor,
    det: &Tensor,
    g: Option<&Tensor>,
    g_log: Option<&Tensor>,
) -> Result<Tensor> {
    let each = |numbers: &Tensor| column(&column(numbers)?);
    match (g, g_log) {
        (_, Some(g)) => (&t(&linalg::inv(a).map_err(within("slogdet"))?)? * each(g)).get(),
        (Some(g), _) if holds(det)? => (&t(&linalg::inv(a)?)? * (g * det).then(each)).get(),
        // A singular matrix has no inverse, but it has cofactors.
        (Some(g), _) => {
            let [u, s, vh] = linalg::svd(a, false)?;
            let sign = &linalg::det(u.detached())? * linalg::det(vh.detached());
            let (u, vh) = (conj(&u)?, conj(&vh)?);
            let scaled = (&u * row(&products_of_others(&s)?)).get()?;
            (product(&[&scaled, &vh]) * (g * sign).then(each)).get()
        }
        (None, None) => a.zeros_like(),
    }
}

fn cholesky(lower: &Tensor, g: &Tensor) -> Result<Tensor> {
    let upper = t(lower)?;
    let middle = (product(&[&upper, g]).then(symmetric) * 0.5).get()?;
    t(&divided(&upper, &t(&divided(&upper, &middle)?)?)?)
}

fn qr(a: &Tensor, [q, r]: [&Tensor; 2], [g_q, g_r]: [&Tensor; 2]) -> Result<Tensor> {
    let ((batch, m, n), k) = (matrix_shape(a)?, matrix_shape(r)?.1);
    if k > n {
        return Err(no_rule("qrComplete of a matrix with more rows than columns", "use qr"));
    }
    let last = batch.len() + 1;
    let [(square, _), (g_square, g_rest), (_, rest)] =
        [r, g_r, a].map(|x| (x.narrow(last, 0, k), x.narrow(last, k, n - k)));
    let g_q = if m < n { (g_q + product(&[&rest, &t(&g_rest)?])).get()? } else { g_q.clone() };
    let middle = (product(&[&square, &t(&g_square)?]) - product(&[&t(&g_q)?, q])).then(symmetric);
    let scaled = (&g_q + product(&[q, &middle.get()?])).get()?;
    let first = t(&divided(&square, &t(&scaled)?).map_err(within("qr"))?)?;
    Tensor::concat(&[first, matmul(q, &g_rest)?], last, DType::F64)
}

fn svd(
    [u, s, vh]: [&Tensor; 3],
    [g_u, g_vh]: [Option<&Tensor>; 2],
    g_s: &Tensor,
) -> Result<Tensor> {
    let (last, k) = (s.rank(), s.shape()[s.rank() - 1]);
    let (u, v) = (u.narrow(last, 0, k), t(vh)?.narrow(last, 0, k));
    let mut total = product(&[&(&u * row(g_s)).get()?, &t(&v)?]);
    if let Some(g_u) = g_u {
        total = total + of_vectors([&u, s, &v], g_u);
    }
    if let Some(g_vh) = g_vh {
        total = total + t(&of_vectors([&v, s, &u], &t(g_vh)?)?);
    }
    total.get()
}

/// The gradient of `u @ diag(s) @ v.T` that comes of `u`.
fn of_vectors([u, s, v]: [&Tensor; 3], g: &Tensor) -> Result<Tensor> {
    let ((_, rows, k), last) = (matrix_shape(u)?, s.rank());
    let extra = g.narrow(last, k, g.shape()[last] - k);
    if !extra.is_empty() && reduce::any(&extra, Axes::ALL)?.item::<Bool>()?.0 != 0 {
        return Err(no_rule("a vector of svd beyond the singular values", "use svdReduced"));
    }
    let g = g.narrow(last, 0, k);
    let along = matmul(&t(u)?, &g)?;
    let turn = (&skew(&along)? * row(s) / gaps(&(s * s).get()?)).get()?;
    let mut left = product(&[u, &turn]);
    if rows > k {
        left = left + (&g - matmul(u, &along)) / row(s);
    }
    matmul(&left.get()?, &t(v)?)
}

fn eigh(values: &Tensor, v: &Tensor, g_values: &Tensor, g_v: Option<&Tensor>) -> Result<Tensor> {
    let mut left = &conj(v)? * row(g_values);
    if let Some(g_v) = g_v {
        let turn = (product(&[&t(v)?, g_v]).then(skew) * 0.5 / gaps(values)).get()?;
        left = left + matmul(v, &turn);
    }
    matmul(&left.get()?, &t(v)?)
}

/// `v` are the eigenvectors, which must span the space.
fn eigenvalues(v: &Tensor, g: &Tensor) -> Result<Tensor> {
    // The error grows as the square of the greatest element of their inverse.
    let most = if v.dtype() == DType::C128 { 1e6 } else { 1e3 };
    let is_moderate =
        |inverse| holds(&of(&inverse).map(Abs).with(Greater, most).map(LogicalNot).get()?);
    if !linalg::inv(v.detached()).and_then(is_moderate)? {
        let what = "eig or eigvals of a matrix whose eigenvectors are nearly dependent";
        return Err(no_rule(what, "use trace or det, or eigvalsh of a symmetric matrix"));
    }
    let turned = t(v)?;
    divided(&turned, &(&turned * column(g)).get()?).map_err(within("eig"))
}

/// For a rank that a small step doesn't change. `p` is the pseudo-inverse of `a`.
pub fn pseudo_inverse(a: &Tensor, p: &Tensor, g: &Tensor) -> Result<Tensor> {
    let (_, m, n) = matrix_shape(a)?;
    if a.dtype().is_complex() {
        return Err(no_rule("pinv or lstsq of a complex matrix", "use solve"));
    } else if m < n {
        return t(&pseudo_inverse(&t(a)?, &t(p)?, &t(g)?)?);
    }
    // In this order, no factor has the longer side twice.
    let (pt, gt) = (t(p)?, t(g)?);
    let outside_columns = matmul(&gt, &matmul(p, &pt)?)?;
    let outside_rows = matmul(&pt, &matmul(p, &gt)?)?;
    (of(&outside_columns) - matmul(a, &matmul(p, &outside_columns)?) + &outside_rows
        - matmul(&outside_rows, &matmul(p, a)?)
        - matmul(&pt, &matmul(g, &pt)?))
    .get()
}
