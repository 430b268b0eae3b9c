//! The operands of a product, as they lie in memory.

use std::ops::Range;

use tenon_backend::{Array, DType, Element};

use crate::cursor::step;
use crate::storage;

/// A slice whose type is known only at run time, so that one copy of the code reads every dtype.
#[derive(Clone, Copy)]
pub struct Elements<'a> {
    bytes: &'a [u8],
    dtype: DType,
}

impl<'a> Elements<'a> {
    /// All of an array's storage, which its layout indexes.
    pub fn of(x: &'a Array) -> Self {
        Self { bytes: storage::whole(x), dtype: x.dtype() }
    }

    /// The elements, if that is their type.
    pub fn typed<T: Element>(self) -> Option<&'a [T]> {
        (self.dtype == T::DTYPE).then(|| bytemuck::cast_slice(self.bytes))
    }
}

impl<'a, T: Element> From<&'a [T]> for Elements<'a> {
    fn from(elements: &'a [T]) -> Self {
        Self { bytes: bytemuck::cast_slice(elements), dtype: T::DTYPE }
    }
}

/// The first element of some contiguous rows, and how many elements apart they start.
pub type Rows = (*const u8, isize);

#[derive(Clone, Copy)]
pub struct Matrix<'a> {
    pub elements: Elements<'a>,
    pub start: usize,
    /// From row to row, and from column to column.
    pub strides: [isize; 2],
}

impl Matrix<'_> {
    pub fn dtype(&self) -> DType {
        self.elements.dtype
    }

    pub fn transposed(self) -> Self {
        Self { strides: [self.strides[1], self.strides[0]], ..self }
    }

    #[inline]
    pub fn offset(&self, row: usize, column: usize) -> usize {
        step(step(self.start, row, self.strides[0]), column, self.strides[1])
    }

    /// Checks that a block with any strides lies within the elements, and points to its first.
    #[inline]
    pub fn corner(&self, rows: Range<usize>, columns: Range<usize>) -> *const u8 {
        let (bytes, size) = (self.elements.bytes, self.dtype().size());
        for row in [rows.start, rows.end - 1] {
            let ends = [columns.start, columns.end - 1].map(|column| self.offset(row, column));
            assert!(ends[0].max(ends[1]).saturating_mul(size) < bytes.len());
        }
        bytes.as_ptr().wrapping_add(self.offset(rows.start, columns.start) * size)
    }

    /// Checks that a block with contiguous rows lies within the elements, and points to it.
    #[inline]
    pub fn block(&self, rows: Range<usize>, columns: Range<usize>) -> Rows {
        let (bytes, size) = (self.elements.bytes, self.dtype().size());
        let [first, last] = [rows.start, rows.end - 1].map(|row| self.offset(row, columns.start));
        let room = bytes[first.max(last).saturating_mul(size)..].len();
        assert!(self.strides[1] == 1 && room >= columns.len() * size);
        (bytes.as_ptr().wrapping_add(first * size), self.strides[0])
    }
}

/// The patches of an image, as a matrix. Each row starts at an offset of its own, and goes on in
/// runs of `run` elements, each `pitch` after the last. After so many `runs` comes the next image,
/// which starts `apart` after this one.
#[derive(Clone, Copy)]
pub struct Patches<'a, T> {
    /// With [`super::SLACK`] more after the last one that is needed.
    pub elements: &'a [T],
    pub rows: &'a [usize],
    pub run: usize,
    pub pitch: usize,
    pub runs: usize,
    pub apart: usize,
}

#[derive(Clone, Copy)]
pub enum Right<'a, T> {
    /// Its rows or its columns are contiguous.
    Stored(Matrix<'a>),
    Patches(Patches<'a, T>),
}

#[derive(Clone, Copy)]
pub enum Bias<'a, T> {
    None,
    Columns(&'a [T]),
    Rows(&'a [T]),
}

/// `a @ b + bias`, where the rows of `a` are contiguous, unless the method is masked.
pub struct Product<'a, T> {
    pub a: Matrix<'a>,
    pub b: Right<'a, T>,
    pub bias: Bias<'a, T>,
}
