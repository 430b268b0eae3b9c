//! Walks the elements of strided operands in row-major order, a run of the last axis at a time.

use tenon_backend::{Shape, Strides, merge_axes};

#[derive(Clone)]
pub struct Cursor<const N: usize> {
    shape: Shape,
    strides: [Strides; N],
    index: Shape,
    /// Where each operand's current element is.
    pub offsets: [usize; N],
}

impl<const N: usize> Cursor<N> {
    /// `shape` must not be empty. Call [`Self::seek`] first.
    pub fn new(shape: &[usize], strides: [&[isize]; N]) -> Self {
        let (shape, strides) = merge_axes(shape, strides);
        Self { index: Shape::from_elem(0, shape.len()), shape, strides, offsets: [0; N] }
    }

    /// The axes after merging: at least one.
    pub fn axes(&self) -> (&[usize], &[Strides; N]) {
        (&self.shape, &self.strides)
    }

    /// Goes to a row-major position, in operands whose first elements are at `origins`.
    #[inline]
    pub fn seek(&mut self, origins: [usize; N], mut position: usize) {
        self.offsets = origins;
        for axis in (0..self.shape.len()).rev() {
            let size = self.shape[axis];
            let index;
            (position, index) =
                if position < size { (0, position) } else { (position / size, position % size) };
            self.index[axis] = index;
            self.shift(axis, index as isize);
        }
    }

    pub fn at(mut self, origins: [usize; N], position: usize) -> Self {
        self.seek(origins, position);
        self
    }

    /// Where a row-major position is, without going there.
    #[inline]
    pub fn offsets_at(&self, mut offsets: [usize; N], mut position: usize) -> [usize; N] {
        for (axis, &size) in self.shape.iter().enumerate().rev() {
            let index = if axis == 0 { position } else { position % size };
            position = if axis == 0 { 0 } else { position / size };
            for (offset, strides) in offsets.iter_mut().zip(&self.strides) {
                *offset = step(*offset, index, strides[axis]);
            }
        }
        offsets
    }

    /// The elements left on the last axis.
    #[inline]
    pub fn run(&self) -> usize {
        let last = self.shape.len() - 1;
        self.shape[last] - self.index[last]
    }

    /// Each operand's stride along a run.
    #[inline]
    pub fn steps(&self) -> [isize; N] {
        std::array::from_fn(|operand| self.strides[operand][self.shape.len() - 1])
    }

    /// Moves on by at most [`Self::run`] elements. After the last comes the first.
    #[inline]
    pub fn advance(&mut self, mut count: usize) {
        for axis in (0..self.shape.len()).rev() {
            let index = self.index[axis];
            if index + count < self.shape[axis] {
                self.index[axis] = index + count;
                return self.shift(axis, count as isize);
            }
            self.index[axis] = 0;
            self.shift(axis, -(index as isize));
            count = 1;
        }
    }

    /// Calls `body` with the offsets and the length of each run within the next `count` elements.
    #[inline(always)]
    pub fn for_runs(&mut self, mut count: usize, mut body: impl FnMut([usize; N], usize)) {
        while count > 0 {
            let run = self.run().min(count);
            body(self.offsets, run);
            self.advance(run);
            count -= run;
        }
    }

    #[inline]
    fn shift(&mut self, axis: usize, by: isize) {
        for (offset, strides) in self.offsets.iter_mut().zip(&self.strides) {
            *offset = offset.wrapping_add_signed(by * strides[axis]);
        }
    }
}

/// The offset `count` steps on from `start`.
#[inline(always)]
pub fn step(start: usize, count: usize, stride: isize) -> usize {
    start.wrapping_add_signed(count as isize * stride)
}

/// Fills `out` from `source`, from `start` on in steps of `stride`.
#[inline(always)]
pub fn read_run<T: Copy>(source: &[T], start: usize, stride: isize, out: &mut [T]) {
    match stride {
        1 if out.len() > 4 => out.copy_from_slice(&source[start..][..out.len()]),
        0 => out.fill(source[start]),
        2 if out.len() > 8 => {
            let (last, rest) = (out.len() - 1, source[start..].as_chunks::<2>().0);
            out[..last].iter_mut().zip(&rest[..last]).for_each(|(slot, pair)| *slot = pair[0]);
            out[last] = source[start + 2 * last];
        }
        -1 => {
            let run = source[start + 1 - out.len()..=start].iter().rev();
            out.iter_mut().zip(run).for_each(|(slot, &value)| *slot = value);
        }
        _ => {
            out.iter_mut().enumerate().for_each(|(i, slot)| *slot = source[step(start, i, stride)])
        }
    }
}

/// As `copy_from_slice`. A short slice goes as two parts that may overlap, which is faster than a call.
#[inline(always)]
pub fn copy_short<T: Copy>(from: &[T], to: &mut [T]) {
    #[inline(always)]
    fn ends<T: Copy, const N: usize>(from: &[T], to: &mut [T]) {
        let last = to.len() - N;
        to[..N].copy_from_slice(&from[..N]);
        to[last..].copy_from_slice(&from[last..][..N]);
    }
    match to.len() {
        0..4 => to.iter_mut().zip(from).for_each(|(slot, &value)| *slot = value),
        4..8 => ends::<T, 4>(from, to),
        8..16 => ends::<T, 8>(from, to),
        _ => to.copy_from_slice(from),
    }
}
