//! Products of many complex numbers, and of complex matrices. The tensors have elements.

use super::joined;
use crate::ops::axes::{self, resized};
use crate::ops::formula::of;
use crate::{Result, Tensor};

/// The products of the first and second position of `axis`, the third and fourth, and so on.
fn neighbours(z: &Tensor, axis: usize) -> Result<Tensor> {
    let count = z.shape()[axis] / 2;
    (&z.slice(axis, 0, count, 2) * &z.slice(axis, 1, count, 2)).get()
}

/// Along the last axis, which stays with size 1.
pub fn product(z: &Tensor) -> Result<Tensor> {
    let last = z.rank() - 1;
    match z.shape()[last] {
        1 => Ok(z.clone()),
        size if size % 2 == 0 => product(&neighbours(z, last)?),
        size => (&product(&neighbours(z, last)?)? * &z.narrow(last, size - 1, 1)).get(),
    }
}

/// Those at odd positions are the running products of [`neighbours`], so the work is linear.
pub fn running_product(z: &Tensor, axis: usize) -> Result<Tensor> {
    let size = z.shape()[axis];
    if size < 2 {
        return Ok(z.clone());
    }
    let (odd, rest) = (running_product(&neighbours(z, axis)?, axis)?, (size - 1) / 2);
    let even = (&odd.narrow(axis, 0, rest) * &z.slice(axis, 2, rest, 2)).get()?;
    [(1, odd), (2, even)].into_iter().try_fold(z.copy()?, |all, (start, values)| {
        let window = all.slice(axis, start, values.shape()[axis], 2);
        all.update(window, values)
    })
}

/// `[.., m, k]` times `[.., k, n]` as one real product, which reads the larger operand in place if
/// its rows are contiguous.
pub fn matmul(
    [a, b]: [&Tensor; 2],
    real_product: impl Fn(&Tensor, &Tensor) -> Result<Tensor>,
) -> Result<Tensor> {
    let interleaved = |z: &Tensor| {
        let last = z.rank() - 1;
        z.pairs()?.reshape(&resized(z.shape(), last, 2 * z.shape()[last]))
    };
    let separated = |x: &Tensor| {
        let last = x.rank() - 1;
        x.reshape(&axes::joined(&x.shape()[..last], &[x.shape()[last] / 2, 2]))?.paired()
    };
    if a.len() >= b.len() {
        // The real part of an element of `a` meets a row of `b`, and the other part `i` times it.
        let ([re, im], rows) = (b.parts()?, b.rank() - 2);
        let both = [b.clone(), joined([-of(&im), of(&re)])?];
        let both = [both[0].with_new_axis(rows + 1)?, both[1].with_new_axis(rows + 1)?];
        let both = Tensor::concat(&both, rows + 1, b.dtype())?;
        let both = both.reshape(&resized(b.shape(), rows, 2 * b.shape()[rows]))?;
        return separated(&real_product(&interleaved(a)?, &interleaved(&both)?)?);
    }
    let stacked = Tensor::concat(&a.parts()?, a.rank() - 2, a.dtype().real())?;
    let both = separated(&real_product(&stacked, &interleaved(b)?)?)?;
    let (rows, m) = (both.rank() - 2, a.shape()[a.rank() - 2]);
    let ([p, q], [r, s]) = (both.narrow(rows, 0, m).parts()?, both.narrow(rows, m, m).parts()?);
    joined([&p - &s, &q + &r])
}
