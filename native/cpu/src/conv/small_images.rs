//! Convolutions whose results have so few pixels that they would leave much of a vector empty. Their
//! product is transposed: its rows are the pixels of all images, and its columns are filters.

use std::ops::Range;

use tenon_backend::Result;

use super::{Convolution, direct};
use crate::gemm::small::{self, Block, Fetch, UNIT};
use crate::gemm::{self, Patches, SLACK, parts};
use crate::simd::vectorized;
use crate::storage::HostStorage;
use crate::threads::{self, SharedSlice};
use crate::transpose::{transpose, transpose_into};

/// The filters and the terms whose weights are transposed at a time.
const GROUP: usize = 64;
const DEPTH: usize = 192;
/// The most pixels whose patches are stored at a time.
const BAND: usize = gemm::MOST_STORED;
/// Transposing weights takes as long as multiplying them by so many pixels.
const TRANSPOSING: usize = 8;

pub fn suits(all: &Convolution<f32>) -> bool {
    let area = all.results[0] * all.results[1];
    let (pixels, vectors) = (all.batch * area, gemm::tile_width::<f32>() / 2);
    let cost = (pixels + pixels.div_ceil(BAND) * TRANSPOSING) * all.filters.next_multiple_of(UNIT);
    let is_deep = all.weights.len() / all.filters >= GROUP;
    all.groups == 1 && is_deep && cost < all.batch * area.next_multiple_of(vectors) * all.filters
}

pub fn convolve(all: &Convolution<f32>, out: &mut [f32]) -> Result<()> {
    direct::with_patches(all, &mut |patches| share_out(all, patches, out))
}

fn share_out(all: &Convolution<f32>, patches: Patches<f32>, out: &mut [f32]) -> Result<()> {
    let (pixels, groups) = (out.len() / all.filters, all.filters.div_ceil(GROUP));
    let bands = pixels.div_ceil(BAND);
    let band = pixels.div_ceil(bands);
    let (pieces, out) = (pixels.div_ceil(band) * groups, SharedSlice::new(out));
    // A task's pieces mostly have one band, whose patches it then stores once.
    let work = (pixels * all.weights.len()) / 4;
    let share =
        pieces.div_ceil(threads::tasks_for(work).min(bands.next_multiple_of(threads::count())));
    let (depth, pitch) = (patches.rows.len(), band.next_multiple_of(UNIT));
    threads::for_each(pieces.div_ceil(share), &|task| {
        let mut space =
            HostStorage::new(((DEPTH + band) * GROUP + depth * pitch + SLACK) * size_of::<f32>())?;
        let (weights, space) = space.elements_mut().split_at_mut(DEPTH * GROUP);
        let (sums, stored) = space.split_at_mut(band * GROUP);
        for piece in task * share..pieces.min((task + 1) * share) {
            let (pixel, filter) = (piece / groups * band, piece % groups * GROUP);
            let (pixels, filters) =
                (pixel..pixels.min(pixel + band), filter..all.filters.min(filter + GROUP));
            if piece == task * share || filter == 0 {
                patches.store(pixels.clone(), stored, pitch);
            }
            multiply(all, Block::rows(stored, pitch), pixels.len(), &filters, weights, sums);
            // SAFETY: these pixels of these filters are this piece's alone.
            unsafe { write(all, sums, pixels, filters, out) };
        }
        Ok(())
    })
}

/// Gives `sums` a row for each pixel. `weights` is working space.
fn multiply(
    all: &Convolution<f32>,
    patches: Block<f32>,
    pixels: usize,
    filters: &Range<usize>,
    weights: &mut [f32],
    sums: &mut [f32],
) {
    let (depth, width) = (all.weights.len() / all.filters, filters.len().next_multiple_of(UNIT));
    if filters.len() < width {
        weights.fill(0.0);
    }
    for terms in parts(0..depth, DEPTH) {
        let start = filters.start * depth + terms.start;
        transpose(
            all.weights,
            (start, depth as isize),
            [filters.len(), terms.len()],
            weights,
            width,
        );
        let next = if terms.end < depth { start + DEPTH } else { filters.end * depth };
        let mut fetch =
            Fetch::runs(all.weights.as_ptr().wrapping_add(next), DEPTH.min(depth), depth);
        // Only so many pixels fetch, or weights far ahead would displace the next ones.
        let fetching = (6 * (GROUP * fetch.steps()).div_ceil(terms.len())).min(pixels);
        let (a, b) = (patches.skip_rows(terms.start).transposed(), Block::rows(weights, width));
        let (size, adds) = (|rows| [rows, terms.len(), width], terms.start > 0);
        small::fetching_product(size(fetching), a, b, sums, adds, &mut fetch);
        if fetching < pixels {
            small::product(
                size(pixels - fetching),
                a.skip_rows(fetching),
                b,
                &mut sums[fetching * width..],
                adds,
            );
        }
    }
    if let Some(bias) = all.bias {
        vectorized(
            #[inline(always)]
            |_| {
                for sums in sums.chunks_mut(width).take(pixels) {
                    sums.iter_mut()
                        .zip(&bias[filters.clone()])
                        .for_each(|(sum, bias)| *sum += bias);
                }
            },
        );
    }
}

/// # Safety
/// Nothing else uses these pixels of these filters.
unsafe fn write(
    all: &Convolution<f32>,
    sums: &[f32],
    pixels: Range<usize>,
    filters: Range<usize>,
    out: SharedSlice<f32>,
) {
    let (area, width) = (all.results[0] * all.results[1], filters.len().next_multiple_of(UNIT));
    for image in pixels.start / area..pixels.end.div_ceil(area) {
        let run = pixels.start.max(image * area)..pixels.end.min((image + 1) * area);
        let from = ((run.start - pixels.start) * width, width as isize);
        let start = (image * all.filters + filters.start) * area + run.start % area;
        // SAFETY: passed on from the caller.
        unsafe { transpose_into(sums, from, [run.len(), filters.len()], out, (start, area)) };
    }
}
