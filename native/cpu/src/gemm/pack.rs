//! Copies a block of the right operand into panels that a tile reads in order.

use std::ops::Range;

use super::{Matrix, Number, Patches, Right};
use crate::simd::{prefetch, vectorized};
use crate::transpose::transpose;

/// Elements are moved this many at a time, so a copy may read and write up to that much too far.
pub const SLACK: usize = 16;

/// Fills panels of `width` columns, each row after row. [`SLACK`] must follow them.
pub fn pack<T: Number>(
    b: Right<T>,
    rows: Range<usize>,
    columns: Range<usize>,
    width: usize,
    panels: &mut [T],
) {
    let (depth, count) = (rows.len(), columns.len());
    if !count.is_multiple_of(width) {
        // Stale values might be subnormal, which slows some CPUs a hundredfold.
        panels[depth * (count / width * width)..][..depth * width].fill(T::default());
    }
    if let Right::Stored(b) = b
        && b.strides[1] == 1
    {
        return if count > 0 {
            by_rows(b, rows, columns, width, panels)
        };
    }
    for column in columns.clone().step_by(width) {
        let panel = &mut panels[(column - columns.start) * depth..];
        let columns = column..columns.end.min(column + width);
        match b {
            Right::Stored(b) => {
                let from = (b.offset(rows.start, column), b.strides[1]);
                transpose(b.elements, from, [columns.len(), depth], panel, width);
            }
            Right::Patches(patches) => of_patches(patches, rows.clone(), columns, width, panel),
        }
    }
}

fn by_rows<T: Number>(
    b: Matrix<T>,
    rows: Range<usize>,
    columns: Range<usize>,
    width: usize,
    panels: &mut [T],
) {
    /// So many rows go to a panel at once, and as many are asked for ahead.
    const GROUP: usize = 8;
    let (depth, line) = (rows.len(), 64 / size_of::<T>());
    vectorized(
        #[inline(always)]
        |_| {
            for first in (0..depth).step_by(GROUP) {
                for column in (0..columns.len()).step_by(width) {
                    let count = width.min(columns.len() - column);
                    for i in first..depth.min(first + GROUP) {
                        let values =
                            &b.elements[b.offset(rows.start + i, columns.start + column)..];
                        prefetch(values.as_ptr().wrapping_offset(GROUP as isize * b.strides[0]));
                        let slots = &mut panels[column * depth + i * width..];
                        // With the usual size a constant, the copy is a few moves and not a call.
                        if count == line {
                            let line = 64 / size_of::<T>();
                            slots[..line].copy_from_slice(&values[..line]);
                        } else {
                            slots[..count].copy_from_slice(&values[..count]);
                        }
                    }
                }
            }
        },
    );
}

/// What a move writes too far is overwritten by the next, or is in no column of the result.
fn of_patches<T: Number>(
    patches: Patches<T>,
    rows: Range<usize>,
    columns: Range<usize>,
    width: usize,
    panel: &mut [T],
) {
    let mut moves = [(0, 0); super::MOST_COLUMNS];
    let (mut count, mut column) = (0, columns.start);
    while column < columns.end {
        let (run, within) = (column / patches.run, column % patches.run);
        moves[count] = (run * patches.pitch + within, column - columns.start);
        (count, column) = (count + 1, column + SLACK.min(patches.run - within));
    }
    vectorized(
        #[inline(always)]
        |_| {
            let (elements, moves) = (patches.elements, &moves[..count]);
            for (i, &start) in patches.rows[rows].iter().enumerate() {
                for &(from, to) in moves {
                    let values = &elements[start + from..][..SLACK];
                    panel[i * width + to..][..SLACK].copy_from_slice(values);
                }
            }
        },
    );
}
