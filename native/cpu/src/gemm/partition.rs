//! How a batch of products is cut into blocks for the cache, and into pieces for the threads.

use std::ops::Range;

use super::dots::{GROUP, LONGEST_STEP};
use super::masked;
use super::tiles::{MOST_COLUMNS, ROWS};
use crate::{caches, threads};

/// The depth of a block of `b`, in bytes: a tile's rows of `a` then fit in the first-level cache.
const DEPTH_BYTES: usize = 2048;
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
/// Packing a block of `b` takes as long as multiplying it by so many rows.
const PACKING_ROWS: usize = 24;
/// Fetching a row of `a` takes as long as multiplying it by so many columns.
const FETCHING_COLUMNS: usize = 8;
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
    /// In place, as its contiguous rows take only a vector or two. Nothing is widened.
    Masked,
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

#[derive(Clone, Copy)]
pub struct Machine {
    pub threads: usize,
    /// The size of a block of `b`, which stays in the second-level cache beside the rows of `a`.
    pub block_bytes: usize,
}

impl Machine {
    #[inline]
    pub fn current() -> Self {
        Self { threads: threads::count(), block_bytes: caches::sizes().second / 2 }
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
        [columns, size]: [usize; 2],
        machine: Machine,
    ) -> Self {
        if method == Method::Dots {
            return Self::for_dots([m, k, n], count, size, machine);
        }
        if method == Method::Masked {
            return Self::for_masked([m, k, n], count, size, machine);
        }
        let streams = method == Method::Streamed;
        let deepest = even_part(k, DEPTH_BYTES / size, 4);
        let depth =
            if streams { (k / MOST_STRETCHES).min(deepest).max(LEAST_STRETCH) } else { deepest };
        let widest = (machine.block_bytes / (depth * size)).min(if streams {
            WIDEST_STREAMED
        } else {
            usize::MAX
        });
        let work =
            (count * m.max(LEAST_ROWS) * n.max(columns)).saturating_mul(k) * size / BYTES_PER_WORK;
        let tasks = threads::tasks_among(machine.threads, work + count * SETUP_WORK);
        let (threads, least) = (tasks.min(machine.threads), n.div_ceil(widest));
        let piece = |[down, across]: [usize; 2]| {
            [m.div_ceil(down).next_multiple_of(ROWS), n.div_ceil(across).next_multiple_of(columns)]
        };
        // Rows that are cut repeat the packing, and columns that are cut repeat the reading of `a`.
        let time = |&[height, width]: &[usize; 2]| {
            let rounds = (count * m.div_ceil(height) * n.div_ceil(width)).div_ceil(threads);
            rounds * (height.min(m) + PACKING_ROWS) * (width + FETCHING_COLUMNS)
        };
        let cuts = (least..least + threads).flat_map(|across| {
            (1..=3).map(move |rounds| [(rounds * threads / (count * across)).max(1), across])
        });
        let [height, width] = match threads {
            1 => piece([1, least]),
            _ => cuts.map(piece).min_by_key(time).expect("there is a thread"),
        };
        Self { depth, height, width, tasks }
    }

    /// Only the rows are cut. Each step of a row takes a whole vector, as does its result.
    fn for_masked([m, k, n]: [usize; 3], count: usize, size: usize, machine: Machine) -> Self {
        let work = (count * m).saturating_mul(k + 4) * (n * size).div_ceil(64) * 2;
        let tasks = threads::tasks_among(machine.threads, work + count * SETUP_WORK / 2);
        let height = m.div_ceil(tasks.div_ceil(count)).next_multiple_of(masked::ROWS);
        Self { depth: even_part(k, DEPTH_BYTES / size, 4), height, width: n, tasks }
    }

    /// Only the longer side is cut, so that each thread reads one run of the larger operand.
    fn for_dots([m, k, n]: [usize; 3], count: usize, size: usize, machine: Machine) -> Self {
        let (few, many) = (m.min(n), m.max(n));
        let work = (count * few.max(LEAST_ROWS) * many).saturating_mul(k) * size / BYTES_PER_WORK;
        let tasks = threads::tasks_among(machine.threads, work + count * SETUP_WORK);
        let cuts =
            tasks.div_ceil(count).next_multiple_of(tasks.min(machine.threads).div_ceil(count));
        // The results of a piece stay in the cache from their bias to their last sum.
        let most = (machine.block_bytes / (few * size)).max(1);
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

#[cfg(test)]
mod tests {
    use super::*;

    /// The rows and the columns of each piece of each task, as `multiply` deals them.
    fn tasks(size: [usize; 3], count: usize, cut: &Partition) -> Vec<Vec<[usize; 2]>> {
        let row =
            |height: usize| parts(0..size[2], cut.width).map(move |part| [height, part.len()]);
        let pieces = parts(0..size[0], cut.height).flat_map(|rows| row(rows.len()));
        let pieces = Vec::from_iter(pieces).repeat(count);
        pieces.chunks(pieces.len().div_ceil(cut.tasks)).map(<[_]>::to_vec).collect()
    }

    #[test]
    fn many_threads_get_a_fair_share_and_pack_little() {
        use Method::{Dots, Masked, Packed};
        let products = [
            ([1024; 3], 1, Packed),
            ([2048; 3], 1, Packed),
            ([3001, 777, 1531], 1, Packed),
            ([100_003, 384, 384], 1, Packed),
            ([1024, 384, 1536], 1, Packed),
            ([64, 576, 12_544], 8, Packed),
            ([127, 64, 129], 480, Packed),
            ([1, 4096, 4096], 1, Dots),
            ([200_000, 384, 1], 1, Dots),
            ([1_000_003, 3, 3], 1, Masked),
            ([4, 4, 4], 100_000, Masked),
        ];
        for (size, count, method) in products {
            for (threads, columns, cache) in
                [(2, 64, 1024), (16, 16, 512), (16, 64, 2048), (64, 64, 1024)]
            {
                let machine = Machine { threads, block_bytes: (cache << 10) / 2 };
                let cut = Partition::new(size, count, method, [columns, 4], machine);
                let case = format!("{count} of {size:?} on {threads} threads");
                let tasks = tasks(size, count, &cut);
                let work = tasks.iter().map(|task| task.iter().map(|[m, n]| m * n).sum());
                assert!(threads::imbalance(threads, work) < 1.25, "{case}");
                if method == Packed {
                    assert!(cut.height >= size[0].min(4 * PACKING_ROWS), "{case}");
                    assert!(cut.depth * (cut.width - columns) * 4 <= machine.block_bytes, "{case}");
                }
            }
        }
    }
}
