//! Where each element of a tensor lies in its storage.

use smallvec::SmallVec;

use crate::{Result, ensure, invalid};

pub type Shape = SmallVec<[usize; 4]>;
pub type Strides = SmallVec<[isize; 4]>;

pub const MAX_RANK: usize = 64;

/// Leaves room to multiply any count or stride by an element size.
const MAX_ELEMENTS: usize = 1 << 59;

/// Element `i` is at `offset + sum(i[axis] * strides[axis])`, counted in elements.
///
/// A layout is made compact and then changed only by the methods here, none of which reaches an
/// offset below 0. An array checks the other end, so a view never points outside its storage.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Layout {
    shape: Shape,
    strides: Strides,
    offset: usize,
}

impl Clone for Layout {
    // `SmallVec::clone` goes element by element, which shows in the cost of a small op.
    #[inline]
    fn clone(&self) -> Self {
        let (shape, strides) = (Shape::from_slice(&self.shape), Strides::from_slice(&self.strides));
        Self { shape, strides, offset: self.offset }
    }
}

/// The number of elements in `shape`, or an error if no tensor can have it.
#[inline]
pub fn checked_len(shape: &[usize]) -> Result<usize> {
    let rank = shape.len();
    ensure!(rank <= MAX_RANK, "{rank} axes are more than the {MAX_RANK} that a tensor can have");
    let bound = shape.iter().try_fold(1usize, |len, &size| len.checked_mul(size.max(1)));
    ensure!(
        bound.is_some_and(|len| len <= MAX_ELEMENTS),
        "the size of shape {shape:?} overflows: a tensor has at most 2^59 elements"
    );
    Ok(shape.iter().product())
}

/// Sizes as a caller gives them, checked to be a shape.
pub fn to_shape(sizes: &[i64]) -> Result<Shape> {
    let rank = sizes.len();
    ensure!(rank <= MAX_RANK, "{rank} axes are more than the {MAX_RANK} that a tensor can have");
    ensure!(sizes.iter().all(|&size| size >= 0), "shape {sizes:?} has a negative size");
    Ok(sizes.iter().map(|&size| size as usize).collect())
}

impl Layout {
    /// Row-major, from the start of the storage.
    pub fn compact(shape: &[usize]) -> Result<Self> {
        checked_len(shape)?;
        let mut layout = Self::default();
        layout.make_compact(shape);
        Ok(layout)
    }

    /// Becomes the compact layout of a checked shape.
    #[inline]
    pub(crate) fn make_compact(&mut self, shape: &[usize]) {
        if self.shape.len() != shape.len() {
            self.shape.resize(shape.len(), 0);
            self.strides.resize(shape.len(), 0);
        }
        self.offset = 0;
        let (axes, mut step) = (self.shape.iter_mut().zip(&mut self.strides), 1);
        for ((size, stride), &given) in axes.zip(shape).rev() {
            (*size, *stride) = (given, step);
            step *= given.max(1) as isize;
        }
    }

    #[inline]
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    #[inline]
    pub fn strides(&self) -> &[isize] {
        &self.strides
    }

    #[inline]
    pub fn offset(&self) -> usize {
        self.offset
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.shape.contains(&0)
    }

    /// Whether the elements are one row-major run, starting at [`Self::offset`].
    #[inline]
    pub fn is_contiguous(&self) -> bool {
        let mut expected = 1;
        let in_order = self.shape.iter().zip(&self.strides).rev().all(|(&size, &stride)| {
            let fits = size == 1 || stride == expected;
            expected *= size as isize;
            fits
        });
        in_order || self.is_empty()
    }

    /// How many elements the storage must have.
    #[inline]
    pub(crate) fn reach(&self) -> usize {
        let axes = self.shape.iter().zip(&self.strides);
        let beyond = axes.map(|(size, &stride)| size.saturating_sub(1) * stride.max(0) as usize);
        if self.is_empty() { 0 } else { self.offset + 1 + beyond.sum::<usize>() }
    }

    /// Whether an axis only repeats one element.
    pub fn has_repeats(&self) -> bool {
        self.shape.iter().zip(&self.strides).any(|(&size, &stride)| size > 1 && stride == 0)
    }

    /// `order` must hold each axis once.
    pub fn permute(&self, order: &[usize]) -> Self {
        assert!(order.len() == self.shape.len() && (0..order.len()).all(|a| order.contains(&a)));
        Self {
            shape: order.iter().map(|&axis| self.shape[axis]).collect(),
            strides: order.iter().map(|&axis| self.strides[axis]).collect(),
            offset: self.offset,
        }
    }

    /// Keeps `count` positions of `axis`: `start`, `start + step` and so on, all within it.
    pub fn slice(&self, axis: usize, start: usize, count: usize, step: isize) -> Self {
        let mut sliced = self.clone();
        sliced.shape[axis] = count;
        if count > 0 {
            let last = start.wrapping_add_signed((count as isize - 1) * step);
            assert!(start.max(last) < self.shape[axis]);
            if !self.is_empty() {
                sliced.offset =
                    self.offset.wrapping_add_signed(start as isize * self.strides[axis]);
            }
        }
        if count > 1 {
            sliced.strides[axis] *= step;
        }
        sliced
    }

    pub fn broadcast(&self, shape: &[usize]) -> Result<Self> {
        checked_len(shape)?;
        let mismatch = || invalid!("shape {:?} does not broadcast to {shape:?}", self.shape());
        let added = shape.len().checked_sub(self.shape.len()).ok_or_else(mismatch)?;
        let mut strides = Strides::from_elem(0, shape.len());
        for (axis, &size) in self.shape.iter().enumerate() {
            if size == shape[added + axis] {
                strides[added + axis] = self.strides[axis];
            } else if size != 1 {
                return Err(mismatch());
            }
        }
        Ok(Self { shape: Shape::from_slice(shape), strides, offset: self.offset })
    }

    /// Replaces `axes` of a layout that has elements with one axis, over all the storage from their
    /// lowest element to their highest. Also returns where on it their first element is.
    pub fn spanning(&self, axes: std::ops::Range<usize>) -> (Self, usize) {
        let reaches = axes.clone().map(|axis| (self.shape[axis] as isize - 1) * self.strides[axis]);
        let below = reaches.clone().map(|reach| reach.min(0).unsigned_abs()).sum();
        let mut span = Self { offset: self.offset - below, ..self.clone() };
        span.shape.drain(axes.start + 1..axes.end);
        span.strides.drain(axes.start + 1..axes.end);
        span.shape[axes.start] = 1 + reaches.map(isize::unsigned_abs).sum::<usize>();
        span.strides[axes.start] = 1;
        (span, below)
    }

    /// In elements half as wide, with a new last axis for the two halves of each.
    pub(crate) fn halved(&self) -> Self {
        let strides = self.strides.iter().map(|stride| 2 * stride).chain([1]).collect();
        Self {
            shape: self.shape.iter().copied().chain([2]).collect(),
            strides,
            offset: 2 * self.offset,
        }
    }

    /// The reverse of [`Self::halved`], if each pair lies where a wider element could.
    pub(crate) fn doubled(&self) -> Option<Self> {
        let (outer, last) = (self.shape.len() - 1, self.strides[self.shape.len() - 1]);
        assert!(self.shape[outer] == 2);
        let is_even = |axis: usize| self.shape[axis] == 1 || self.strides[axis] % 2 == 0;
        let fits = last == 1 && self.offset.is_multiple_of(2) && (0..outer).all(is_even);
        fits.then(|| Self {
            shape: Shape::from_slice(&self.shape[..outer]),
            strides: self.strides[..outer].iter().map(|stride| stride / 2).collect(),
            offset: self.offset / 2,
        })
    }

    /// So many elements further into the storage, which must then be checked to reach that far.
    pub fn shifted(&self, distance: usize) -> Self {
        Self { offset: self.offset + distance, ..self.clone() }
    }

    /// Shrinks each axis that only repeats one element to size 1.
    pub fn without_repeats(&self) -> Self {
        let sizes = self.shape.iter().zip(&self.strides);
        let shape = sizes.map(|(&size, &stride)| if stride == 0 { size.min(1) } else { size });
        Self { shape: shape.collect(), ..self.clone() }
    }

    /// Replaces axes `a` and `b`, which have one size, with their diagonal as the last axis.
    pub fn diagonal(&self, a: usize, b: usize) -> Self {
        assert!(a != b && self.shape[a] == self.shape[b]);
        let others = (0..self.shape.len()).filter(|&axis| axis != a && axis != b);
        let (mut shape, mut strides): (Shape, Strides) =
            others.map(|axis| (self.shape[axis], self.strides[axis])).unzip();
        shape.push(self.shape[a]);
        strides.push(self.strides[a] + self.strides[b]);
        Self { shape, strides, offset: self.offset }
    }

    /// The same elements in the same order under `shape`, or `None` if strides can't say that.
    pub fn reshape(&self, shape: &[usize]) -> Result<Option<Self>> {
        let mut reshaped = Self::compact(shape)?;
        let (have, want) = (self.len(), reshaped.len());
        ensure!(have == want, "shape {shape:?} holds {want} elements, not {have}");
        reshaped.offset = self.offset;
        if self.is_contiguous() {
            return Ok(Some(reshaped));
        }
        // Each new axis must fall within one of the runs that the old axes merge into.
        let (mut runs, [mut run_strides]) = merge_axes(&self.shape, [&self.strides]);
        let (mut left, mut stride) = (1, 0);
        for axis in (0..shape.len()).rev().filter(|&axis| shape[axis] > 1) {
            if left == 1 {
                (left, stride) = (runs.pop().unwrap_or(1), run_strides.pop().unwrap_or(0));
            }
            if !left.is_multiple_of(shape[axis]) {
                return Ok(None);
            }
            reshaped.strides[axis] = stride;
            left /= shape[axis];
            stride *= shape[axis] as isize;
        }
        Ok(Some(reshaped))
    }
}

/// Describes the same row-major walk over `N` operands with as few axes as possible: axes of size
/// 1 go, and neighbours that every operand steps through evenly become one. At least one is left.
pub fn merge_axes<const N: usize>(
    shape: &[usize],
    strides: [&[isize]; N],
) -> (Shape, [Strides; N]) {
    let mut sizes = Shape::new();
    let mut merged: [Strides; N] = std::array::from_fn(|_| Strides::new());
    for (axis, &size) in shape.iter().enumerate().filter(|(_, size)| **size != 1) {
        let continues = |(outer, inner): (&Strides, &[isize])| {
            outer.last() == Some(&(inner[axis] * size as isize))
        };
        let joins = merged.iter().zip(strides).all(continues);
        let outer = if joins { sizes.pop().unwrap_or(1) } else { 1 };
        sizes.push(outer * size);
        for (operand, source) in merged.iter_mut().zip(strides) {
            operand.truncate(sizes.len() - 1);
            operand.push(source[axis]);
        }
    }
    if sizes.is_empty() {
        sizes.push(1);
        merged.iter_mut().for_each(|operand| operand.push(1));
    }
    (sizes, merged)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn positions(layout: &Layout) -> Vec<isize> {
        let axes = layout.shape.iter().zip(&layout.strides);
        axes.fold(vec![layout.offset as isize], |outer, (&size, &stride)| {
            let row = |start| (0..size as isize).map(move |i| start + i * stride);
            outer.into_iter().flat_map(row).collect()
        })
    }

    fn views() -> impl Strategy<Value = Layout> {
        let axis = (1..5usize, prop::sample::select(vec![1isize, 1, -1, 2]));
        let order = Just(vec![0, 1, 2, 3]).prop_shuffle();
        (prop::array::uniform4(axis), order).prop_map(|(axes, order)| {
            let mut layout = Layout::compact(&axes.map(|(size, _)| size)).unwrap();
            for (axis, (size, step)) in axes.into_iter().enumerate() {
                let start = if step < 0 { size - 1 } else { 0 };
                layout = layout.slice(axis, start, size.div_ceil(step.unsigned_abs()), step);
            }
            layout.permute(&order)
        })
    }

    proptest! {
        #[test]
        fn merging_keeps_the_walk(view in views()) {
            let (shape, [strides]) = merge_axes(&view.shape, [&view.strides]);
            let merged = Layout { shape, strides, offset: view.offset };
            prop_assert_eq!(positions(&merged), positions(&view));
        }

        #[test]
        fn a_reshaped_view_keeps_the_walk(view in views(), first in 1..7usize) {
            let first = if view.len().is_multiple_of(first) { first } else { view.shape[0] };
            if let Some(reshaped) = view.reshape(&[first, 1, view.len() / first]).unwrap() {
                prop_assert_eq!(positions(&reshaped), positions(&view));
            }
            let same = view.reshape(&view.shape).unwrap().expect("its own shape needs no copy");
            prop_assert_eq!(positions(&same), positions(&view));
        }
    }

    #[test]
    fn an_empty_shape_can_overflow_too() {
        assert!(Layout::compact(&[0, 1 << 40, 1 << 40]).is_err());
    }
}
