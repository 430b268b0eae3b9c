//! Arrays as kernels see them: an address, sizes and strides.

use std::sync::Arc;

use tenon_backend::{DType, Layout, Result, Shape, Strides, merge_axes};

use crate::argument::{Argument, MAX_AXES, Words};
use crate::buffer::Buffer;
use crate::memory::Block;

/// As an argument, a view is the address of its first element. It keeps its memory from being
/// reused before the last launch on it is queued.
#[derive(Clone)]
pub struct View {
    block: Arc<Block>,
    /// Of the first element, in bytes.
    offset: usize,
    /// The bits of a scalar that is not in memory. Only an operand can be made of such a view.
    pub scalar: Option<u64>,
    pub dtype: DType,
    pub shape: Shape,
    pub strides: Strides,
}

impl View {
    fn new(block: Arc<Block>, layout: &Layout, dtype: DType) -> Self {
        let (shape, strides) =
            (Shape::from_slice(layout.shape()), Strides::from_slice(layout.strides()));
        Self { block, offset: layout.offset() * dtype.size(), scalar: None, dtype, shape, strides }
    }

    pub fn of(buffer: &Buffer, layout: &Layout, dtype: DType) -> Self {
        Self::new(buffer.block.clone(), layout, dtype)
    }

    /// Other elements of the same memory.
    pub fn as_layout(&self, layout: &Layout, dtype: DType) -> Self {
        Self::new(self.block.clone(), layout, dtype)
    }

    pub fn compact(block: Arc<Block>, dtype: DType, shape: &[usize]) -> Result<Self> {
        Ok(Self::new(block, &Layout::compact(shape)?, dtype))
    }

    pub fn block(&self) -> &Block {
        &self.block
    }

    /// Of the first element. It is good for as long as the view lives.
    pub fn address(&self) -> u64 {
        assert!(self.scalar.is_none());
        self.block.address(self.offset, self.len().min(1) * self.dtype.size())
    }

    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    pub fn is_compact(&self) -> bool {
        self.len() == 0 || merge_axes(&self.shape, [&self.strides]).1[0][..] == [1]
    }

    /// The same first element, with other axes.
    pub fn with_axes(&self, shape: &[usize], strides: &[isize]) -> Self {
        let (shape, strides) = (Shape::from_slice(shape), Strides::from_slice(strides));
        Self { shape, strides, ..self.clone() }
    }

    /// With a new last axis, over the two parts of a complex element, or twice over any other.
    pub fn pairs(&self) -> Self {
        let step = isize::from(self.dtype.is_complex());
        let strides = self.strides.iter().map(|stride| stride << step).chain([step]).collect();
        let shape = self.shape.iter().copied().chain([2]).collect();
        Self { shape, strides, dtype: self.dtype.real(), ..self.clone() }
    }

    /// A compact view under another shape.
    pub fn reshaped(&self, shape: &[usize]) -> Result<Self> {
        Ok(self.with_axes(shape, Layout::compact(shape)?.strides()))
    }

    /// Keeps `count` positions of the first axis, from `start`.
    pub fn narrowed(&self, start: usize, count: usize) -> Self {
        self.narrowed_along(0, start, count)
    }

    pub fn narrowed_along(&self, axis: usize, start: usize, count: usize) -> Self {
        let mut view = self.clone();
        let distance = start as isize * self.strides[axis] * self.dtype.size() as isize;
        view.offset = self.offset.wrapping_add_signed(distance);
        view.shape[axis] = count;
        view
    }

    /// Takes an axis out, and gives its size and stride.
    pub fn remove_axis(&mut self, axis: usize) -> (usize, isize) {
        (self.shape.remove(axis), self.strides.remove(axis))
    }

    /// The kernels' `Operand`.
    pub fn operand(&self, step: isize) -> [u64; 3] {
        match self.scalar {
            Some(bits) => [0, self.dtype as u64, bits],
            None => [self.address(), self.dtype as u64, step as u64],
        }
    }
}

impl Argument for View {
    fn put(&self, words: &mut Words) {
        words.push(self.address());
    }
}

/// The address of a view, or null.
pub fn or_null(view: Option<&View>) -> u64 {
    view.map_or(0, |view| view.address())
}

/// Axes that `N` operands step through together, the outermost first. There is at least one.
#[derive(Clone)]
pub struct Walk<const N: usize> {
    pub shape: Shape,
    pub strides: [Strides; N],
}

impl<const N: usize> Walk<N> {
    /// Over views that have the shape of the first, with as few axes as can be.
    pub fn over(views: [&View; N]) -> Self {
        let (shape, strides) = merge_axes(&views[0].shape, views.map(|view| &view.strides[..]));
        Self { shape, strides }
    }

    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// The size of the innermost axis, and each operand's stride along it.
    pub fn innermost(&self) -> (usize, [isize; N]) {
        let axis = self.shape.len() - 1;
        (self.shape[axis], self.strides.each_ref().map(|strides| strides[axis]))
    }

    /// Makes an axis count runs of `run` elements.
    pub fn group(&mut self, axis: usize, run: usize) {
        self.shape[axis] = self.shape[axis].div_ceil(run);
        self.strides.iter_mut().for_each(|strides| strides[axis] *= run as isize);
    }
}

impl<const N: usize> Argument for Walk<N> {
    fn put(&self, words: &mut Words) {
        let unused = MAX_AXES.checked_sub(self.shape.len()).expect("no more than MAX_AXES axes");
        let padding = || std::iter::repeat_n(0, unused);
        words.extend([self.len() as u64, self.shape.len() as u64]);
        words.extend(self.shape.iter().rev().map(|&size| size as u64).chain(padding()));
        for strides in &self.strides {
            words.extend(strides.iter().rev().map(|&stride| stride as u64).chain(padding()));
        }
    }
}
