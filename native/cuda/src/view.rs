//! Tensors as kernels see them: an address, sizes and strides.

use std::sync::Arc;

use tenon_tensor::{DType, Layout, Result, Shape, Storage, Strides, Tensor, merge_axes};

use crate::launch::{Argument, MAX_AXES, Words};
use crate::memory::address_of;

/// As an argument, a view is the address of its first element.
#[derive(Clone)]
pub struct View {
    pub address: u64,
    pub dtype: DType,
    pub shape: Shape,
    pub strides: Strides,
    /// Scratch storage, which must not be reused before the last launch on it is queued.
    _owned: Option<Arc<dyn Storage>>,
}

impl View {
    pub fn new(storage: &dyn Storage, layout: &Layout, dtype: DType) -> Self {
        Self {
            address: address_of(storage) + (layout.offset() * dtype.size()) as u64,
            dtype,
            shape: Shape::from_slice(layout.shape()),
            strides: Strides::from_slice(layout.strides()),
            _owned: None,
        }
    }

    pub fn of(tensor: &Tensor) -> Self {
        Self::new(tensor.storage(), tensor.layout(), tensor.dtype())
    }

    pub fn owning(storage: Arc<dyn Storage>, dtype: DType, shape: &[usize]) -> Result<Self> {
        let view = Self::new(&*storage, &Layout::compact(shape)?, dtype);
        Ok(Self { _owned: Some(storage), ..view })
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

    /// A compact view under another shape.
    pub fn reshaped(&self, shape: &[usize]) -> Result<Self> {
        Ok(self.with_axes(shape, Layout::compact(shape)?.strides()))
    }

    /// Keeps `count` positions of the first axis, from `start`.
    pub fn narrowed(&self, start: usize, count: usize) -> Self {
        let mut view = self.clone();
        let distance = start as isize * self.strides[0] * self.dtype.size() as isize;
        view.address = self.address.wrapping_add_signed(distance as i64);
        view.shape[0] = count;
        view
    }

    /// Takes an axis out, and gives its size and stride.
    pub fn remove_axis(&mut self, axis: usize) -> (usize, isize) {
        (self.shape.remove(axis), self.strides.remove(axis))
    }

    /// The kernels' `Operand`.
    pub fn operand(&self, step: isize) -> [u64; 3] {
        [self.address, self.dtype as u64, step as u64]
    }
}

impl Argument for View {
    fn put(&self, words: &mut Words) {
        words.push(self.address);
    }
}

/// The address of a view, or null.
pub fn or_null(view: Option<&View>) -> u64 {
    view.map_or(0, |view| view.address)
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
