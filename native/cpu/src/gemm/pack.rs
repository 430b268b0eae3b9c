//! Copies a block of the right operand into panels that a tile reads in order.

use std::ops::Range;

use super::kernels::{Kernels, Number};
use super::matrix::{Matrix, Patches, Right};
use super::partition::parts;
use crate::simd::vectorized;
use crate::transpose::transpose;

/// Elements are moved this many at a time, so a copy may read and write up to that much too far.
pub const SLACK: usize = 16;

/// The most columns of patches that are stored at once.
pub const MOST_STORED: usize = 102;
const _: () = assert!(super::tiles::MOST_COLUMNS <= MOST_STORED);

/// So many rows, or columns, go to a panel at once, and as many are asked for ahead.
pub const BAND: usize = 8;

/// Fills panels of a tile's width, each row after row. [`SLACK`] must follow them. Where the
/// columns of `b` are contiguous and of another dtype, [`BAND`] of them pass through `spare`.
pub fn pack<T: Number>(
    kernels: &Kernels<T>,
    b: Right<T>,
    [rows, columns]: [Range<usize>; 2],
    panels: &mut [T],
    spare: &mut [T],
) {
    let (depth, count, width) = (rows.len(), columns.len(), kernels.tiles.columns);
    if !count.is_multiple_of(width) {
        // Stale values might be subnormal, which slows some CPUs a hundredfold.
        panels[depth * (count / width * width)..][..depth * width].fill(T::default());
    }
    if let Right::Stored(b) = b
        && b.strides[1] == 1
    {
        let reader = kernels.reader(b.dtype());
        for band in parts(rows.clone(), BAND) {
            for part in parts(columns.clone(), width) {
                let at = (part.start - columns.start) * depth + (band.start - rows.start) * width;
                reader.widen(&b, [band.clone(), part], &mut panels[at..], width);
            }
        }
        return;
    }
    for part in parts(columns.clone(), width) {
        let panel = &mut panels[(part.start - columns.start) * depth..];
        match b {
            Right::Stored(b) => by_columns(kernels, b, [rows.clone(), part], panel, spare),
            Right::Patches(patches) => {
                Patches { rows: &patches.rows[rows.clone()], ..patches }.store(part, panel, width)
            }
        }
    }
}

fn by_columns<T: Number>(
    kernels: &Kernels<T>,
    b: Matrix,
    [rows, columns]: [Range<usize>; 2],
    panel: &mut [T],
    spare: &mut [T],
) {
    let (depth, width) = (rows.len(), kernels.tiles.columns);
    if let Some(elements) = b.elements.typed() {
        let from = (b.offset(rows.start, columns.start), b.strides[1]);
        return transpose(elements, from, [columns.len(), depth], panel, width);
    }
    let reader = kernels.reader(b.dtype());
    for band in parts(columns.clone(), BAND) {
        reader.widen(&b.transposed(), [band.clone(), rows.clone()], spare, depth);
        let to = &mut panel[band.start - columns.start..];
        transpose(spare, (0, depth as isize), [band.len(), depth], to, width);
    }
}

impl<T: Copy> Patches<'_, T> {
    /// Stores some columns, with their rows `pitch` apart and [`SLACK`] after the last. What a move
    /// writes too far is overwritten by the next, or is in none of the columns.
    pub fn store(&self, columns: Range<usize>, out: &mut [T], pitch: usize) {
        let mut moves = [(0, 0); MOST_STORED];
        let (mut count, mut column) = (0, columns.start);
        while column < columns.end {
            let (run, within) = (column / self.run, column % self.run);
            let start = run / self.runs * self.apart + run % self.runs * self.pitch;
            moves[count] = (start + within, column - columns.start);
            (count, column) = (count + 1, column + SLACK.min(self.run - within));
        }
        let (elements, rows, moves) = (self.elements, self.rows, &moves[..count]);
        vectorized(
            #[inline(always)]
            move |_| {
                for (i, &start) in rows.iter().enumerate() {
                    for &(from, to) in moves {
                        let values = &elements[start + from..][..SLACK];
                        out[i * pitch + to..][..SLACK].copy_from_slice(values);
                    }
                }
            },
        );
    }
}
