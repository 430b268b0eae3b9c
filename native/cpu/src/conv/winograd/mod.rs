//! 3 x 3 convolutions of many channels, by Winograd's method: a tile of 2 x 2 results takes 16
//! multiplications for each channel, where the direct way takes 36.
//! Its rounding errors mix the taps, so it runs only where a caller allows it.
//!
//! Pixels and weights are transformed into 16 points. At each point, the sum over the channels is a
//! matrix product, whose rows are tiles and whose columns are filters. So vectors run along channels
//! and filters, and even a 7 x 7 image fills them.

mod piece;
mod planes;
mod transforms;

use piece::{GROUP, Job, LONG_BAND};
use tenon_backend::Result;
use tenon_backend::kernel::Window;
use transforms::LANES;

use super::Convolution;
use crate::storage::HostStorage;
use crate::threads::{self, SharedSlice};
use crate::transpose::transpose;

/// With fewer channels, filters or tiles, the transforms cost more than the products save.
const LEAST_CHANNELS: usize = 32;
const LEAST_TILES: usize = 9;

/// Fills `out` and returns true, unless another method is faster, or a result is not finite.
pub fn convolve(all: &Convolution<f32>, out: &mut [f32]) -> Result<bool> {
    let grid = all.results.map(|size| size.div_ceil(2));
    let tiles = all.batch * grid[0] * grid[1];
    let is_plain =
        matches!(all.window, Window { size: [3, 3], stride: [1, 1], dilation: [1, 1], .. });
    let pays = all.channels.min(all.filters) >= LEAST_CHANNELS
        && tiles >= LEAST_TILES
        && all.results.iter().all(|&size| size > 2);
    if !is_plain || all.groups > 1 || !pays {
        return Ok(false);
    }
    let mut pixels = channels_last(all)?;
    let groups = all.filters.div_ceil(GROUP);
    let share = tiles_in_piece(threads::count(), tiles, groups);
    let (pixels, out) = (&*pixels.elements_mut(), SharedSlice::new(out));
    let job = Job { all, grid, pixels, out, is_finite: true.into() };
    threads::for_each(tiles.div_ceil(share) * groups, &|piece| {
        let (tile, filter) = (piece / groups * share, piece % groups * GROUP);
        job.piece(tile..tiles.min(tile + share), filter..all.filters.min(filter + GROUP))
    })?;
    Ok(job.is_finite.into_inner())
}

/// Each piece transforms its weights anew, so tiles are cut only to give each thread a fair share.
fn tiles_in_piece(threads: usize, tiles: usize, groups: usize) -> usize {
    /// Transforming a group's weights takes as long as so many tiles do.
    const WEIGHTS: usize = 10;
    let time =
        |share: &usize| (tiles.div_ceil(*share) * groups).div_ceil(threads) * (share + WEIGHTS);
    let least = tiles.div_ceil(8 * LONG_BAND);
    let shares = (least..least + threads).map(|cuts| tiles.div_ceil(cuts));
    shares.min_by_key(time).expect("there is a thread")
}

/// Each pixel's channels side by side, filled up with zeros to whole vectors.
fn channels_last(all: &Convolution<f32>) -> Result<HostStorage> {
    /// So many pixels stay in the first-level cache while their channels arrive.
    const RUN: usize = 64;
    let (area, pitch) = (all.image[0] * all.image[1], all.channels.next_multiple_of(LANES));
    let mut pixels = HostStorage::new(all.batch * area * pitch * size_of::<f32>())?;
    threads::for_chunks(pixels.elements_mut(), pitch, 4 * pitch, |mut pixel, mut chunk| {
        while !chunk.is_empty() {
            let count = (chunk.len() / pitch).min(area - pixel % area).min(RUN);
            let run: &mut [f32] = chunk.split_off_mut(..count * pitch).unwrap_or_default();
            if pitch > all.channels {
                run.fill(0.0);
            }
            let start = pixel / area * all.channels * area + pixel % area;
            transpose(all.images, (start, area as isize), [all.channels, count], run, pitch);
            pixel += count;
        }
        Ok(())
    })?;
    Ok(pixels)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gemm::parts;

    #[test]
    fn many_threads_get_a_fair_share_of_tiles() {
        for threads in [2, 16, 64] {
            for (tiles, groups) in
                [(784, 1), (12_544, 1), (8 * 196, 2), (32 * 49, 4), (64 * 16, 8), (3001, 3)]
            {
                let shares = parts(0..tiles, tiles_in_piece(threads, tiles, groups));
                let pieces = shares.flat_map(|share| std::iter::repeat_n(share.len(), groups));
                assert!(threads::imbalance(threads, pieces) < 1.15, "{threads} threads, {tiles}");
            }
        }
    }
}
