//! Batches of matrix products, for `matmul` and for convolution.
//!
//! A task packs a block of `b` into panels that stay in its second-level cache, and streams the
//! rows of `a` past them from where they lie. Tasks never split the depth, so they share nothing,
//! and the order of each sum is fixed.

mod pack;
mod tiles;

use std::ops::Range;

use bytemuck::cast_slice_mut;
pub use pack::SLACK;
use pack::pack;
use tenon_tensor::Result;
pub use tiles::Number;
use tiles::{Kernels, MOST_COLUMNS, ROWS, Tile};

use crate::cursor::step;
use crate::storage;
use crate::threads::{self, SharedSlice};

/// The depth of a block of `b`, and its size, in bytes.
const DEPTH_BYTES: usize = 2048;
const BLOCK_BYTES: usize = 256 << 10;

#[derive(Clone, Copy)]
pub struct Matrix<'a, T> {
    pub elements: &'a [T],
    pub start: usize,
    /// From row to row, and from column to column.
    pub strides: [isize; 2],
}

impl<'a, T> Matrix<'a, T> {
    fn offset(&self, row: usize, column: usize) -> usize {
        step(step(self.start, row, self.strides[0]), column, self.strides[1])
    }

    /// Checks that a block with contiguous rows lies within the elements, and points to it.
    fn block(&self, rows: Range<usize>, columns: Range<usize>) -> (*const T, isize) {
        let [first, last] = [rows.start, rows.end - 1].map(|row| self.offset(row, columns.start));
        assert!(self.elements[first.max(last)..].len() >= columns.len());
        (self.elements.as_ptr().wrapping_add(first), self.strides[0])
    }

    fn column(&self, column: usize, rows: Range<usize>) -> &'a [T] {
        &self.elements[self.offset(rows.start, column)..][..rows.len()]
    }
}

/// The patches of an image, as a matrix. Each row starts at an offset of its own, and goes on in
/// runs of `run` elements, each `pitch` after the last.
#[derive(Clone, Copy)]
pub struct Patches<'a, T> {
    /// With [`SLACK`] more after the last one that is needed.
    pub elements: &'a [T],
    pub rows: &'a [usize],
    pub run: usize,
    pub pitch: usize,
}

#[derive(Clone, Copy)]
pub enum Right<'a, T> {
    /// Its rows or its columns are contiguous.
    Stored(Matrix<'a, T>),
    Patches(Patches<'a, T>),
}

#[derive(Clone, Copy)]
pub enum Bias<'a, T> {
    None,
    Columns(&'a [T]),
    Rows(&'a [T]),
}

/// `a @ b + bias`, where the rows of `a` are contiguous.
pub struct Product<'a, T> {
    pub a: Matrix<'a, T>,
    pub b: Right<'a, T>,
    pub bias: Bias<'a, T>,
}

/// Shows product number `n` of a batch to a callback.
pub type Batch<'a, T> = &'a (dyn Fn(usize, &mut dyn FnMut(Product<T>)) + Sync);

/// How `b` is read.
#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    Packed,
    /// In place, as it is small, and has contiguous rows.
    InPlace,
    /// In place, a few contiguous rows at a time: `a` has too few rows to repay packing.
    Streamed,
    /// In place, by contiguous columns, for the same reason.
    Dots,
}

impl Method {
    pub fn for_stored<T>([m, k, n]: [usize; 3], strides: [isize; 2]) -> Self {
        match strides {
            [1, _] if m <= 2 => Self::Dots,
            [row, 1] if k * n.max(row.unsigned_abs()) * size_of::<T>() <= 16 << 10 => Self::InPlace,
            [_, 1] if m <= ROWS && n >= MOST_COLUMNS => Self::Streamed,
            _ => Self::Packed,
        }
    }
}

/// Fills `out`, a batch of compact `[m, n]` matrices. No size is 0.
pub fn multiply<T: Number>(
    [m, k, n]: [usize; 3],
    method: Method,
    batch: Batch<T>,
    out: &mut [T],
) -> Result<()> {
    let (kernels, count, size) = (T::kernels(), out.len() / (m * n), size_of::<T>());
    let deepest = even_part(k, DEPTH_BYTES / size, 4);
    // Few rows at a time stream best, but each such stretch adds a rounding to the result.
    let depth = if method == Method::Streamed { (k / 512).min(deepest).max(8) } else { deepest };
    let widest = (BLOCK_BYTES / (depth * size)).min(if method == Method::Streamed {
        2048
    } else {
        usize::MAX
    });
    let work = (count * m.max(4) * n.max(kernels.columns)).saturating_mul(k) * size / 16;
    let tasks = threads::tasks_for(work + count * 500);
    // The cuts of a product come in multiples of the threads, so that all of them finish together.
    let cuts = tasks.min(threads::count()).div_ceil(count);
    let across =
        n.div_ceil(widest).next_multiple_of(if n >= 4 * cuts * kernels.columns { cuts } else { 1 });
    let width = n.div_ceil(across).next_multiple_of(kernels.columns);
    let across = n.div_ceil(width);
    let down = if across.is_multiple_of(cuts) || across >= 8 * cuts { 1 } else { cuts };
    let height = m.div_ceil(down).next_multiple_of(ROWS);
    let down = m.div_ceil(height);
    let (pieces, out) = (count * across * down, SharedSlice::new(out));
    let share = pieces.div_ceil(tasks);
    threads::for_each(pieces.div_ceil(share), &|task| {
        let mut space = storage::scratch((depth * width + SLACK + ROWS * kernels.columns) * size)?;
        for piece in task * share..pieces.min((task + 1) * share) {
            let (number, row, column) =
                (piece / (across * down), piece / across % down, piece % across);
            let rows = row * height..m.min((row + 1) * height);
            let columns = column * width..n.min((column + 1) * width);
            let c = out.pointer(number * m * n, m * n);
            let piece = Piece { kernels, method, rows, columns, k, depth, c, c_stride: n };
            // SAFETY: `c` is a whole matrix, and no other piece has these rows and columns of it.
            batch(number, &mut |product| unsafe {
                piece.run(&product, cast_slice_mut(&mut space))
            });
        }
        Ok(())
    })
}

/// The size of the fewest near-equal parts of `total`, each at most `most`, as a multiple of `unit`.
fn even_part(total: usize, most: usize, unit: usize) -> usize {
    total.div_ceil(total.div_ceil(most)).next_multiple_of(unit)
}

/// Some rows and columns of one result.
struct Piece<T: 'static> {
    kernels: &'static Kernels<T>,
    method: Method,
    rows: Range<usize>,
    columns: Range<usize>,
    k: usize,
    depth: usize,
    c: *mut T,
    c_stride: usize,
}

impl<T: Number> Piece<T> {
    /// # Safety
    /// This piece's rows and columns of `c` are writable, and nothing else uses them meanwhile.
    unsafe fn run(&self, product: &Product<T>, space: &mut [T]) {
        // SAFETY: the caller vouches for these elements, and no two of these slices live at once.
        let c_row = |row: usize| unsafe {
            let first = self.c.add(row * self.c_stride + self.columns.start);
            std::slice::from_raw_parts_mut(first, self.columns.len())
        };
        if let (Method::Dots, Right::Stored(b)) = (self.method, product.b) {
            return self.rows.clone().for_each(|row| self.dots(product, b, row, c_row(row)));
        }
        let width = self.kernels.columns;
        let (panels, edge) = space.split_at_mut(space.len() - ROWS * width);
        let in_place = match product.b {
            Right::Stored(b) if self.method != Method::Packed => Some(b),
            _ => None,
        };
        // A last, partial panel is always packed, since a tile reads whole ones.
        let unpacked = in_place.map_or(0, |_| self.columns.len() / width * width);
        let packed = self.columns.start + unpacked..self.columns.end;
        let zeros = [T::default(); MOST_COLUMNS];
        for first in (0..self.k).step_by(self.depth) {
            let depths = first..self.k.min(first + self.depth);
            pack(product.b, depths.clone(), packed.clone(), width, panels);
            for row in self.rows.clone().step_by(ROWS) {
                let rows = row..self.rows.end.min(row + ROWS);
                let a = product.a.block(rows.clone(), depths.clone());
                if let (0, Bias::Rows(bias)) = (first, product.bias) {
                    rows.clone().for_each(|row| c_row(row).fill(bias[row]));
                }
                let whole = self.columns.start + self.columns.len() / width * width;
                for columns in [self.columns.start..whole, whole..self.columns.end] {
                    if columns.is_empty() {
                        continue;
                    }
                    let (column, count) = (columns.start, columns.len().div_ceil(width));
                    let (b, b_apart) = match in_place {
                        Some(b) if column < packed.start => {
                            (b.block(depths.clone(), columns.clone()), width)
                        }
                        _ => {
                            let panels = &panels[(column - packed.start) * depths.len()..];
                            let apart = width * depths.len();
                            ((panels[..count * apart].as_ptr(), width as isize), apart)
                        }
                    };
                    let c =
                        (self.c.wrapping_add(row * self.c_stride + column), self.c_stride as isize);
                    let (start, start_apart) = match (first, product.bias) {
                        (0, Bias::None) => ((zeros.as_ptr(), 0), 0),
                        (0, Bias::Columns(bias)) => ((bias[columns.clone()].as_ptr(), 0), width),
                        _ => ((c.0.cast_const(), c.1), width),
                    };
                    let apart = [b_apart, start_apart];
                    let tile = Tile { depth: depths.len(), a, b, start, c, count, apart };
                    // SAFETY: `a`, `b` and the bias were checked above, and `c` is within this piece.
                    unsafe { self.tile(tile, rows.len(), columns.len(), edge) }
                }
            }
        }
    }

    /// Runs whole tiles; or one with too few columns, which goes through `edge`.
    ///
    /// # Safety
    /// As for [`Kernels::tiles`], but `start` and `c` need only have `columns`.
    #[inline(always)]
    unsafe fn tile(&self, tile: Tile<T>, rows: usize, columns: usize, edge: &mut [T]) {
        let (kernel, width) = (self.kernels.tiles[rows - 1], self.kernels.columns);
        // SAFETY: `edge` has room for a whole tile, and the caller vouches for the rest.
        unsafe {
            if columns >= width {
                return kernel(&tile);
            }
            let is_narrow = rows == ROWS && columns <= width / 2;
            let kernel = if is_narrow { self.kernels.narrow } else { kernel };
            let (edge, stride) = (edge[..rows * width].as_mut_ptr(), width as isize);
            for row in 0..rows as isize {
                edge.offset(row * stride)
                    .copy_from(tile.start.0.offset(row * tile.start.1), columns);
            }
            kernel(&Tile { start: (edge, stride), c: (edge, stride), ..tile });
            for row in 0..rows as isize {
                tile.c.0.offset(row * tile.c.1).copy_from(edge.offset(row * stride), columns);
            }
        }
    }

    fn dots(&self, product: &Product<T>, b: Matrix<T>, row: usize, out: &mut [T]) {
        /// Sums restart this often, which keeps long ones accurate.
        const STRETCH: usize = 8192;
        let a = &product.a.elements[product.a.offset(row, 0)..][..self.k];
        for (column, out) in self.columns.clone().step_by(4).zip(out.chunks_mut(4)) {
            for (i, slot) in out.iter_mut().enumerate() {
                *slot = match product.bias {
                    Bias::None => T::default(),
                    Bias::Columns(bias) => bias[column + i],
                    Bias::Rows(bias) => bias[row],
                };
            }
            for (first, a) in (0..).step_by(STRETCH).zip(a.chunks(STRETCH)) {
                let other =
                    |i: usize| b.column(column + i.min(out.len() - 1), first..first + a.len());
                // SAFETY: `Number::kernels` gives only what this CPU can run.
                let sums = unsafe { (self.kernels.dots)(a, std::array::from_fn(other)) };
                out.iter_mut().zip(sums).for_each(|(slot, sum)| *slot = slot.plus(sum));
            }
        }
    }
}
