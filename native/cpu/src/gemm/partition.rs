//! How a batch of products is cut into blocks for the cache, and into pieces for the threads.

use std::ops::Range;

use super::dots::{GROUP, LONGEST_STEP};
use super::tiles::{MOST_COLUMNS, ROWS};
use crate::threads;

/// The depth of a block of `b`, in bytes: a tile's rows of `a` then fit in the first-level cache.
const DEPTH_BYTES: usize = 2048;
/// The size of a block of `b`, which stays in the second-level cache.
const BLOCK_BYTES: usize = 256 << 10;
/// Streaming is fastest with few rows at a time, but each stretch adds a rounding to the result.
const MOST_STRETCHES: usize = 512;
const LEAST_STRETCH: usize = 8;
/// While `b` streams, a row of the result must stay in the first-level cache.
const WIDEST_STREAMED: usize = 4096;
/// A product of fewer rows takes as long as one of this many: it waits for `b` to come from memory.
const LEAST_ROWS: usize = 8;
/// The bytes that are multiplied and added in one unit of work, as [`threads`] counts it.
const BYTES_PER_WORK: usize = 16;
/// The work of setting up one product of a batch.
const SETUP_WORK: usize = 500;
/// Columns are cut for the threads only if each then gets this many tiles side by side.
const LEAST_TILES: usize = 4;
/// With this many pieces for each thread, an odd one out no longer matters.
const MANY_PIECES: usize = 8;
/// A `b` of this many bytes stays in the first-level cache, so packing it gains nothing.
const IN_PLACE_BYTES: usize = 16 << 10;
/// Dots restart their sums this often, which keeps long ones accurate.
const LONGEST_DOT: usize = 4096;

/// How `b` is read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Method {
    Packed,
    /// In place, as it is small, and has contiguous rows.
    InPlace,
    /// In place, a few contiguous rows at a time: `a` has too few rows to repay packing.
    Streamed,
    /// In place, by contiguous columns: it has few of them, or `a` has few rows.
    Dots,
}

impl Method {
    /// The best of the methods that use tiles.
    pub fn for_tiles<T>([m, k, n]: [usize; 3], strides: [isize; 2]) -> Self {
        match strides {
            [row, 1] if k * n.max(row.unsigned_abs()) * size_of::<T>() <= IN_PLACE_BYTES => {
                Self::InPlace
            }
            [_, 1] if m <= ROWS && n >= MOST_COLUMNS => Self::Streamed,
            _ => Self::Packed,
        }
    }
}

pub struct Partition {
    /// The rows of `b` in a block. It depends on the shape alone, as the order of each sum must.
    pub depth: usize,
    /// The rows and the columns of the result in a piece.
    pub height: usize,
    pub width: usize,
    pub tasks: usize,
}

impl Partition {
    /// For `count` products, tiles of `columns`, and elements of `size` bytes.
    pub fn new(
        [m, k, n]: [usize; 3],
        count: usize,
        method: Method,
        columns: usize,
        size: usize,
    ) -> Self {
        if method == Method::Dots {
            return Self::for_dots([m, k, n], count, size);
        }
        let streams = method == Method::Streamed;
        let deepest = even_part(k, DEPTH_BYTES / size, 4);
        let depth =
            if streams { (k / MOST_STRETCHES).min(deepest).max(LEAST_STRETCH) } else { deepest };
        let widest =
            (BLOCK_BYTES / (depth * size)).min(if streams { WIDEST_STREAMED } else { usize::MAX });
        let work =
            (count * m.max(LEAST_ROWS) * n.max(columns)).saturating_mul(k) * size / BYTES_PER_WORK;
        let tasks = threads::tasks_for(work + count * SETUP_WORK);
        // The cuts of a product come in multiples of the threads, so that all of them finish together.
        let cuts = tasks.min(threads::count()).div_ceil(count);
        let is_wide = n >= LEAST_TILES * cuts * columns;
        let across = n.div_ceil(widest).next_multiple_of(if is_wide { cuts } else { 1 });
        let width = n.div_ceil(across).next_multiple_of(columns);
        let across = n.div_ceil(width);
        let down =
            if across.is_multiple_of(cuts) || across >= MANY_PIECES * cuts { 1 } else { cuts };
        Self { depth, height: m.div_ceil(down).next_multiple_of(ROWS), width, tasks }
    }

    /// Only the longer side is cut, so that each thread reads one run of the larger operand.
    fn for_dots([m, k, n]: [usize; 3], count: usize, size: usize) -> Self {
        let (few, many) = (m.min(n), m.max(n));
        let work = (count * few.max(LEAST_ROWS) * many).saturating_mul(k) * size / BYTES_PER_WORK;
        let tasks = threads::tasks_for(work + count * SETUP_WORK);
        let cuts =
            tasks.div_ceil(count).next_multiple_of(tasks.min(threads::count()).div_ceil(count));
        // The results of a piece stay in the cache from their bias to their last sum.
        let most = (BLOCK_BYTES / (few * size)).max(1);
        let part = many.div_ceil(cuts).min(most).next_multiple_of(GROUP);
        let (height, width) = if m <= n { (m, part) } else { (part, n) };
        let tasks = tasks.max(cuts);
        Self { depth: even_part(k, LONGEST_DOT, LONGEST_STEP).min(k), height, width, tasks }
    }
}

/// Cuts a range into parts of `step`, of which the last may be shorter.
#[inline]
pub fn parts(whole: Range<usize>, step: usize) -> impl Iterator<Item = Range<usize>> {
    let mut rest = whole;
    std::iter::from_fn(move || {
        let part = rest.start..rest.end.min(rest.start + step);
        rest.start = part.end;
        (!part.is_empty()).then_some(part)
    })
}

/// The size of the fewest near-equal parts of `total`, each at most `most`, as a multiple of `unit`.
fn even_part(total: usize, most: usize, unit: usize) -> usize {
    total.div_ceil(total.div_ceil(most)).next_multiple_of(unit)
}
