//! Axes as callers write them, and broadcasting of shapes.

use smallvec::{SmallVec, smallvec};

use crate::{Result, Shape, ensure, invalid};

/// The axes of a reduction.
#[derive(Clone, Debug)]
pub struct Axes {
    /// `None` stands for all of them.
    pub listed: Option<SmallVec<[i64; 4]>>,
    pub keep_dims: bool,
}

impl Axes {
    pub const ALL: Self = Self { listed: None, keep_dims: false };

    pub fn one(axis: i64) -> Self {
        Self { listed: Some(smallvec![axis]), keep_dims: false }
    }

    pub fn of(axes: impl IntoIterator<Item = i64>) -> Self {
        Self { listed: Some(axes.into_iter().collect()), keep_dims: false }
    }

    pub fn kept(&self) -> Self {
        Self { keep_dims: true, ..self.clone() }
    }

    /// In ascending order.
    pub fn resolve(&self, rank: usize) -> Result<Shape> {
        let Some(listed) = &self.listed else { return Ok((0..rank).collect()) };
        let mut axes = resolve_axes(listed, rank)?;
        axes.sort_unstable();
        Ok(axes)
    }

    /// What reducing `shape` leaves.
    pub fn reduce(&self, shape: &[usize]) -> Result<Shape> {
        let axes = self.resolve(shape.len())?;
        let left = |(axis, &size): (usize, &usize)| {
            if axes.contains(&axis) { self.keep_dims.then_some(1) } else { Some(size) }
        };
        Ok(shape.iter().enumerate().filter_map(left).collect())
    }

    /// How many elements go into each result.
    pub fn count(&self, shape: &[usize]) -> Result<usize> {
        Ok(self.resolve(shape.len())?.iter().map(|&axis| shape[axis]).product())
    }
}

/// Counts a negative axis from the end.
pub fn resolve_axis(axis: i64, rank: usize) -> Result<usize> {
    let valid = -(rank as i64)..rank as i64;
    ensure!(valid.contains(&axis), "axis {axis} is out of range for rank {rank}");
    Ok(axis.rem_euclid(rank as i64) as usize)
}

/// Keeps the order, and refuses an axis that is given twice.
pub fn resolve_axes(axes: &[i64], rank: usize) -> Result<Shape> {
    let mut resolved = Shape::new();
    for &axis in axes {
        let axis = resolve_axis(axis, rank)?;
        ensure!(!resolved.contains(&axis), "axis {axis} is repeated in {axes:?}");
        resolved.push(axis);
    }
    Ok(resolved)
}

/// The axes below `rank` that are not in `axes`.
pub fn other_axes(axes: &[usize], rank: usize) -> Shape {
    (0..rank).filter(|axis| !axes.contains(axis)).collect()
}

/// `shape` with another size at `axis`.
pub fn resized(shape: &[usize], axis: usize, size: usize) -> Shape {
    let mut shape = Shape::from_slice(shape);
    shape[axis] = size;
    shape
}

pub fn joined(first: &[usize], second: &[usize]) -> Shape {
    first.iter().chain(second).copied().collect()
}

pub fn broadcast_shapes(a: &[usize], b: &[usize]) -> Result<Shape> {
    let (long, short) = if a.len() >= b.len() { (a, b) } else { (b, a) };
    let mut shape = Shape::from_slice(long);
    for (size, &other) in shape.iter_mut().rev().zip(short.iter().rev()) {
        if *size == 1 {
            *size = other;
        } else if other != 1 && other != *size {
            return Err(invalid!("shapes {a:?} and {b:?} do not broadcast together"));
        }
    }
    Ok(shape)
}

/// A count that the caller gave as `what`.
pub fn non_negative(value: i64, what: &str) -> Result<usize> {
    usize::try_from(value).map_err(|_| invalid!("{what} must not be negative, but is {value}"))
}
