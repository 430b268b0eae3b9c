//! The rules of views, and of the steps that only move elements.

use smallvec::smallvec;

use super::Gradients;
use crate::grad::term::Term;
use crate::kernel::BinaryOp::NotEqual;
use crate::ops::axes::{Axes, resized};
use crate::ops::formula::of;
use crate::ops::{creation, reduce};
use crate::tensor::step::Slice;
use crate::tensor::tape::Node;
use crate::{DType, Layout, Result, Shape, Tensor};

pub fn permute(order: &[usize], g: &Tensor) -> Tensor {
    let mut back: Shape = (0..order.len()).collect();
    back.sort_by_key(|&place| order[place]);
    g.permute(&back)
}

pub fn slice(slice: Slice, g: Tensor) -> Term {
    let Slice { axis, start, step, size } = slice;
    // All of an axis, forwards or backwards, is its own inverse.
    match g.shape()[axis] == size {
        true => Term::Whole(g.slice(axis, start, size, step)),
        false => Term::Sliced(g, slice),
    }
}

pub fn broadcast(shape: &[usize], g: &Tensor) -> Result<Tensor> {
    let added = g.rank() - shape.len();
    let is_spread =
        |&axis: &usize| g.shape()[axis] > 1 && (axis < added || shape[axis - added] == 1);
    let spread: Vec<_> = (0..g.rank()).filter(is_spread).map(|axis| axis as i64).collect();
    if spread.is_empty() {
        return g.reshape(shape);
    }
    reduce::wide_sum(g, &Axes::of(spread))?.reshape(shape)
}

pub fn diagonal([a, b]: [usize; 2], g: &Tensor) -> Result<Tensor> {
    let mut shape = Shape::from_slice(g.shape());
    let size = shape.remove(g.rank() - 1);
    shape.insert(a.min(b), size);
    shape.insert(a.max(b), size);
    let zeros = Tensor::zeros(g.backend(), g.dtype(), &shape)?;
    let window = zeros.diagonal(a, b);
    zeros.update(window, g.clone())
}

pub fn concat(node: &Node, axis: usize, sizes: &[usize], g: &Tensor) -> Gradients {
    let mut end = 0;
    let part = |(i, &size): (usize, &usize)| {
        end += size;
        node.wants(i).then(|| g.narrow(axis, end - size, size))
    };
    sizes.iter().enumerate().map(part).collect()
}

pub fn update(node: &Node, window: &Layout, g: Tensor) -> Result<Gradients> {
    let g = g.into_row_major()?;
    if !node.wants(0) {
        return Ok(smallvec![None, Some(g.window(window))]);
    }
    // With the window's part copied out, the rest can be reused in place.
    let values = node.wants(1).then(|| g.window(window).copy()).transpose()?;
    let replaced = g.window(window);
    let zeros = replaced.zeros_like()?;
    Ok(smallvec![Some(g.update(replaced, zeros)?), values])
}

pub fn window(window: &Layout, shape: &[usize], g: &Tensor) -> Result<Tensor> {
    let zeros = Tensor::zeros(g.backend(), g.dtype(), shape)?;
    let window = zeros.window(window);
    zeros.update(window, g.clone())
}

pub fn scatter(node: &Node, axis: usize, add: bool, g: &Tensor) -> Result<Gradients> {
    let indices = node.input(1);
    node.each(|input| match (input, add) {
        (0, true) => Ok(g.clone()),
        (0, false) => {
            let zero = Tensor::zeros(g.backend(), g.dtype(), &[])?;
            g.clone().scatter(axis, indices, &*zero.broadcast(indices.shape())?, false)
        }
        (_, true) => g.gather(axis, indices),
        (_, false) => {
            // Of the values for one place, only the last had an effect.
            let count = indices.shape()[axis];
            let upright = resized(&Shape::from_elem(1, g.rank()), axis, count);
            let turns = creation::positions(g.backend(), count)?.reshape(&upright)?;
            let turns = turns.broadcast(indices.shape())?;
            let last = Tensor::zeros(g.backend(), DType::I64, g.shape())?;
            let last = last.scatter(axis, indices, &turns, false)?.gather(axis, indices)?;
            of(&g.gather(axis, indices)?).unless(last.binary(NotEqual, &turns), 0.0).get()
        }
    })
}

pub fn sort(x: &Tensor, descending: bool, g: &Tensor) -> Result<Tensor> {
    let last = x.rank() - 1;
    let order = x.argsort(descending, x.shape()[last])?;
    Tensor::zeros(g.backend(), g.dtype(), g.shape())?.scatter(last, &order, g, false)
}
