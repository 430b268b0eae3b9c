//! The rules of reductions and running totals.

use crate::kernel::BinaryOp::{Equal, LogicalOr, Pow};
use crate::kernel::ReduceOp;
use crate::kernel::UnaryOp::{Abs, IsNan, Sign};
use crate::ops::axes::{Axes, joined, resized};
use crate::ops::formula::of;
use crate::ops::{reduce, views};
use crate::tensor::tape::Node;
use crate::{Bool, Result, Scalar, Shape, Tensor};

/// The last `axes` of `shape` were reduced.
pub fn reduce(
    op: ReduceOp,
    axes: usize,
    shape: &[usize],
    node: &Node,
    g: &Tensor,
) -> Result<Tensor> {
    let kept = joined(&shape[..shape.len() - axes], &Shape::from_elem(1, axes));
    let (g, reduced) = (g.reshape(&kept)?, Axes::of(-(axes as i64)..0).kept());
    match op {
        ReduceOp::Sum => Ok(g.broadcast(shape)?.into_owned()),
        ReduceOp::Prod => {
            let rows = reduce::merged_last(&*node.input(0).working_float()?, &reduced)?;
            (&g * products_of_others(&rows)?.reshape(shape)).get()
        }
        // Ties share the gradient evenly.
        ReduceOp::Max | ReduceOp::Min => {
            let (x, best) = (node.input(0).detached(), node.outputs[0].detached().reshape(&kept)?);
            let wins = of(x).with(Equal, &best).with(LogicalOr, x.unary(IsNan)).get()?;
            let share = (&g / reduce::sum(&wins, reduced)?.into_dtype(g.dtype())).get()?;
            share.or_number(&wins, 0.0)
        }
        ReduceOp::ArgMax | ReduceOp::ArgMin => unreachable!("a position has no gradient"),
        ReduceOp::NanMax | ReduceOp::NanMin => unreachable!("these are composed when traced"),
    }
}

/// For each element, the product of the rest of its row. It divides by nothing, so zeros are safe.
pub fn products_of_others(rows: &Tensor) -> Result<Tensor> {
    let last = rows.rank() - 1;
    let after = flipped(&products_before(&flipped(rows, last)?, last)?, last)?;
    (&products_before(rows, last)? * &after).get()
}

fn products_before(x: &Tensor, axis: usize) -> Result<Tensor> {
    Ok(reduce::cumulative_prod(x, axis as i64, true)?.narrow(axis, 0, x.shape()[axis]))
}

fn flipped(x: &Tensor, axis: usize) -> Result<Tensor> {
    views::flip(x, Axes::one(axis as i64))
}

pub fn scan(product: bool, axis: usize, node: &Node, g: &Tensor) -> Result<Tensor> {
    let from_end = |g: &Tensor| flipped(&flipped(g, axis)?.scan(false, axis)?, axis);
    if !product {
        return from_end(g);
    }
    let (x, y) = (node.input(0), &node.outputs[0]);
    if reduce::all(y, Axes::ALL)?.item::<Bool>()?.0 != 0 {
        return ((g * y).then(from_end) / x).get();
    }
    // With a zero, solve `total[i] = g[i] + x[i + 1] * total[i + 1]` in doubling steps.
    let size = x.shape()[axis];
    let later = |x: &Tensor, by: usize| {
        let end =
            Tensor::full(x.backend(), x.dtype(), &resized(x.shape(), axis, by), Scalar::Int(0))?;
        Tensor::concat(&[x.narrow(axis, by, size - by), end], axis, x.dtype())
    };
    let (mut total, mut factor, mut reach) = (g.clone(), later(x, 1)?, 1);
    while reach < size {
        total = (&total + &factor * later(&total, reach)).get()?;
        factor = (&factor * later(&factor, reach)).get()?;
        reach *= 2;
    }
    (&total * products_before(x, axis)).get()
}

/// The order is finite. A zero has no slope, and neither has any element of a zero norm.
pub fn vector_norm(order: f64, node: &Node, g: &Tensor) -> Result<Tensor> {
    let (x, norm) = (node.input(0), &node.outputs[0]);
    let is_null = of(norm).with(Equal, 0.0).get()?;
    let (g, norm) = (of(g).unless(&is_null, 0.0), of(norm).unless(&is_null, 1.0));
    if order == 2.0 {
        return (x / norm * g).get();
    }
    let size = (of(x).map(Abs) / norm).unless(of(x).with(Equal, 0.0), 1.0);
    (size.with(Pow, order - 1.0) * x.unary(Sign) * g).get()
}
