//! The innermost loops of a matrix product: a tile of the result, kept in vector registers.

use super::matrix::Rows;
use super::vectors::{Load, Vector};
use crate::simd::prefetch;

/// The most rows in a tile, at every SIMD level.
pub const ROWS: usize = 6;
/// The most columns in a tile, at any level.
pub const MOST_COLUMNS: usize = 64;

/// `c = start + a @ b`. Each operand's rows are contiguous, and its stride leads to the next one.
pub struct Tile<T> {
    pub depth: usize,
    pub a: (*const T, isize),
    /// Of the dtype that the kernel reads.
    pub b: Rows,
    /// May be `c` itself.
    pub start: (*const T, isize),
    pub c: (*mut T, isize),
    /// How many such tiles lie side by side, and how far apart their `b`s are, and their `start`s.
    pub count: usize,
    pub apart: [usize; 2],
}

/// With `STREAMS`, `b` comes from afar, and its next rows are asked for; else those of `a` are.
///
/// # Safety
/// The CPU has `V`'s instructions. In each tile, the operands are readable and `c` is writable, for
/// `R` rows and `W` vectors.
#[inline(always)]
pub unsafe fn tile<V: Load<B>, B, const R: usize, const W: usize, const STREAMS: bool>(
    tile: &Tile<V::Lane>,
) {
    let (mut first_b, mut start, mut c) = (tile.b.0.cast::<B>(), tile.start.0, tile.c.0);
    // With one row and nothing to widen, the processor runs far enough ahead, and asking slows it.
    let fetches_b = STREAMS && (R > 1 || size_of::<B>() < size_of::<V::Lane>());
    // Memory is fastest when asked for in order, so the next rows of `b` are fetched one by one.
    let (mut next_row, mut fetched) = (first_b.wrapping_offset(tile.depth as isize * tile.b.1), 0);
    for number in 0..tile.count {
        // SAFETY: every access is within the `R` rows, `W` vectors and depth that the caller vouches for.
        unsafe {
            let a: [_; R] = std::array::from_fn(|row| tile.a.0.offset(row as isize * tile.a.1));
            for row in 0..R as isize {
                prefetch(c.offset(row * tile.c.1).add(W * V::LANES - 1));
            }
            let zero = <V as Vector>::splat(Default::default());
            let mut sums = [[zero; W]; R];
            let mut b = first_b;
            // The next rows of `a` come from afar, so each tile asks for one of them.
            let later = tile.a.0.wrapping_offset((R + number % R) as isize * tile.a.1);
            // Not unrolled: the compiler would load for several steps at once, and spill the sums.
            for k in 0..tile.depth {
                if fetches_b {
                    let later = next_row.wrapping_add(fetched * W * V::LANES);
                    for line in 0..(W * V::LANES * size_of::<B>()).div_ceil(64) {
                        prefetch(later.wrapping_byte_add(64 * line));
                    }
                    fetched += 1;
                    if fetched == tile.count {
                        (next_row, fetched) = (next_row.wrapping_offset(tile.b.1), 0);
                    }
                } else if !STREAMS {
                    prefetch(later.wrapping_add(k));
                }
                let mut vectors = [zero; W];
                for (vector, slot) in vectors.iter_mut().enumerate() {
                    *slot = V::load(b.add(vector * V::LANES));
                }
                for row in 0..R {
                    let factor = V::splat(*a[row].add(k));
                    for vector in 0..W {
                        sums[row][vector] = sums[row][vector].add_product(factor, vectors[vector]);
                    }
                }
                b = b.wrapping_offset(tile.b.1);
            }
            for (row, sums) in (0..).zip(sums) {
                let (start, c) = (start.offset(row * tile.start.1), c.offset(row * tile.c.1));
                for (vector, sum) in sums.into_iter().enumerate() {
                    let start = start.cast::<V>().add(vector).read_unaligned();
                    c.cast::<V>().add(vector).write_unaligned(sum.add(start));
                }
            }
        }
        (first_b, start) = (first_b.wrapping_add(tile.apart[0]), start.wrapping_add(tile.apart[1]));
        c = c.wrapping_add(W * V::LANES);
    }
}
