//! The work of one task: some tiles of one group of filters.

use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use bytemuck::{cast_slice, cast_slice_mut};
use tenon_backend::Result;

use super::planes::Planes;
use super::transforms::{self, LANES, Lanes, POINTS, TAPS};
use crate::conv::Convolution;
use crate::gemm::parts;
use crate::gemm::small::{self, Fetch};
use crate::simd::widest;
use crate::storage;
use crate::threads::SharedSlice;
use crate::transpose::{transpose, transpose_into};

/// The filters of one piece.
pub const GROUP: usize = 64;
/// Up to this many channels, a group's weights are transformed once, and stay in the cache.
const MOST_KEPT: usize = 128;
/// With more, so many are summed at a time.
const DEPTH: usize = 64;
/// The tiles that are done together, if the weights are kept, and if they are transformed for each band.
const SHORT_BAND: usize = 24;
pub const LONG_BAND: usize = 102;
/// The channels whose weights are transposed at a time.
const CHUNK: usize = 8;

/// Those of a band's pixels and of its products; and those of weights.
type TilePlanes<'a> = Planes<'a, { (LONG_BAND * DEPTH / LANES) | 1 }>;
type WeightPlanes<'a> = Planes<'a, { (MOST_KEPT * GROUP / LANES) | 1 }>;
const _: () = assert!(GROUP <= DEPTH && SHORT_BAND * MOST_KEPT <= LONG_BAND * DEPTH);

pub struct Job<'a> {
    pub all: &'a Convolution<'a, f32>,
    /// The tiles down and across an image.
    pub grid: [usize; 2],
    pub pixels: &'a [Lanes],
    pub out: SharedSlice<'a, f32>,
    /// The transforms subtract, and so turn an infinity into NaN.
    pub is_finite: AtomicBool,
}

/// The weights of one tap, or the results of one pixel, for a group of filters.
type ByFilter = [Lanes; GROUP / LANES];

impl Job<'_> {
    pub fn piece(&self, tiles: Range<usize>, filters: Range<usize>) -> Result<()> {
        let (channels, width) = (self.all.channels, filters.len().div_ceil(LANES));
        let is_kept = channels <= MOST_KEPT;
        let depth = if is_kept { channels } else { DEPTH };
        let band = if is_kept {
            SHORT_BAND
        } else {
            tiles.len().div_ceil(tiles.len().div_ceil(LONG_BAND))
        };
        let spare = (CHUNK * TAPS).max(4 * LONG_BAND) * size_of::<ByFilter>();
        let mut space = storage::scratch(
            (WeightPlanes::LEN + 2 * TilePlanes::LEN) * size_of::<Lanes>() + spare,
        )?;
        let mut space = cast_slice_mut::<u8, Lanes>(&mut space);
        let mut weights = WeightPlanes::take(&mut space, width);
        let mut pixels = TilePlanes::take(&mut space, depth.div_ceil(LANES));
        let mut products = TilePlanes::take(&mut space, width);
        let spare = space.as_chunks_mut().0;
        for band in parts(tiles.clone(), band) {
            for block in parts(0..channels, depth) {
                if !is_kept || band.start == tiles.start {
                    self.transform_weights(&filters, &block, &mut weights, spare);
                }
                self.transform_pixels(&band, &block, &mut pixels);
                let next = match (block.end < channels, band.end < tiles.end) {
                    (true, _) => filters.start * channels + block.end,
                    (false, true) => filters.start * channels,
                    (false, false) => filters.end * channels,
                };
                let next = self.all.weights.as_ptr().wrapping_add(next * TAPS);
                let mut fetch = Fetch::runs(next, depth * TAPS, channels * TAPS);
                let steps = block.len() * band.len().div_ceil(6);
                let fetching = if is_kept { 0 } else { (GROUP * fetch.steps()).div_ceil(steps) };
                for point in 0..POINTS {
                    let (size, adds) = ([band.len(), block.len(), width * LANES], block.start > 0);
                    let (a, b, c) =
                        (pixels.block(point), weights.block(point), products.plane(point));
                    match point < fetching {
                        true => small::fetching_product(size, a, b, c, adds, &mut fetch),
                        false => small::product(size, a, b, c, adds),
                    }
                }
            }
            self.write_results(&band, &filters, &products, spare);
        }
        Ok(())
    }

    fn transform_weights(
        &self,
        filters: &Range<usize>,
        channels: &Range<usize>,
        planes: &mut WeightPlanes,
        spare: &mut [ByFilter],
    ) {
        let (stride, taps) = (self.all.channels * TAPS, &mut spare[..CHUNK * TAPS]);
        if !filters.len().is_multiple_of(LANES) {
            taps.fill([Lanes::ZERO; _]);
        }
        for chunk in parts(channels.clone(), CHUNK) {
            let from = (filters.start * stride + chunk.start * TAPS, stride as isize);
            let size = [filters.len(), chunk.len() * TAPS];
            transpose(self.all.weights, from, size, cast_slice_mut(taps.as_flattened_mut()), GROUP);
            let rows = chunk.start - channels.start..chunk.end - channels.start;
            let (taps, mut planes) = (taps.as_chunks::<TAPS>().0, planes.reborrow());
            widest(
                #[inline(always)]
                move |_| {
                    for (row, taps) in rows.zip(taps) {
                        #[expect(clippy::needless_range_loop, reason = "it indexes each tap")]
                        for vector in 0..planes.pitch.min(GROUP / LANES) {
                            transforms::weights(
                                #[inline(always)]
                                |tap| taps[tap][vector],
                                planes.writer(row, vector),
                            );
                        }
                    }
                },
            );
        }
    }

    /// The image of a tile, and the row and the column of its first result.
    #[inline(always)]
    fn locate(&self, tile: usize) -> [usize; 3] {
        let (row, column) = (tile / self.grid[1], tile % self.grid[1]);
        [row / self.grid[0], 2 * (row % self.grid[0]), 2 * column]
    }

    fn transform_pixels(
        &self,
        tiles: &Range<usize>,
        channels: &Range<usize>,
        planes: &mut TilePlanes,
    ) {
        static PADDING: [Lanes; MOST_KEPT / LANES] = [Lanes::ZERO; _];
        let ([height, width], [above, beside]) = (self.all.image, self.all.window.padding);
        let [pitch, count] = [self.all.channels, channels.len()].map(|n| n.div_ceil(LANES));
        let (pixels, mut planes) = (&self.pixels[channels.start / LANES..], planes.reborrow());
        widest(
            #[inline(always)]
            move |_| {
                for (row, tile) in tiles.clone().enumerate() {
                    let [image, top, left] = self.locate(tile);
                    let mut sources = [PADDING[..count].as_ptr(); POINTS];
                    for (place, source) in sources.iter_mut().enumerate() {
                        let y = (top + place / 4).wrapping_sub(above);
                        let x = (left + place % 4).wrapping_sub(beside);
                        if y < height && x < width {
                            let pixel = (image * height + y) * width + x;
                            *source = pixels[pixel * pitch..][..count].as_ptr();
                        }
                    }
                    for vector in 0..count {
                        transforms::pixels(
                            // SAFETY: each source was cut to `count` vectors.
                            #[inline(always)]
                            |place| unsafe { *sources[place].add(vector) },
                            planes.writer(row, vector),
                        );
                    }
                }
            },
        );
    }

    /// Each strip of tiles within one row goes through `spare`, pixel by pixel, to be transposed.
    fn write_results(
        &self,
        tiles: &Range<usize>,
        filters: &Range<usize>,
        products: &TilePlanes,
        spare: &mut [ByFilter],
    ) {
        let ([height, width], mut bias) = (self.all.results, [Lanes::ZERO; GROUP / LANES]);
        if let Some(all) = self.all.bias {
            cast_slice_mut(&mut bias)[..filters.len()].copy_from_slice(&all[filters.clone()]);
        }
        let mut first = tiles.start;
        while first < tiles.end {
            let [image, top, left] = self.locate(first);
            let count = (tiles.end - first).min(self.grid[1] - left / 2);
            let (rows, columns) = ((height - top).min(2), (width - left).min(2 * count));
            let (skipped, results) = (first - tiles.start, &mut *spare);
            let is_finite = widest(
                #[inline(always)]
                move |_| {
                    let mut poison = Lanes::ZERO;
                    for tile in 0..count {
                        for (vector, &bias) in bias.iter().enumerate().take(products.pitch) {
                            transforms::results(
                                products.reader(skipped + tile, vector),
                                #[inline(always)]
                                |place, value| {
                                    let (y, x) = (place / 2, 2 * tile + place % 2);
                                    poison = poison + value * Lanes::ZERO;
                                    if x < columns {
                                        results[y * columns + x][vector] = value + bias;
                                    }
                                },
                            );
                        }
                    }
                    poison == Lanes::ZERO
                },
            );
            if !is_finite {
                self.is_finite.store(false, Relaxed);
            }
            // Whole rows follow each other in the result too.
            let (runs, run) = if columns == width { (1, rows * width) } else { (rows, columns) };
            for row in 0..runs {
                let start = ((image * self.all.filters + filters.start) * height + top + row)
                    * width
                    + left;
                let (results, from) =
                    (cast_slice(spare.as_flattened()), (row * columns * GROUP, GROUP as isize));
                // SAFETY: these pixels of these filters are this piece's alone.
                unsafe {
                    transpose_into(
                        results,
                        from,
                        [run, filters.len()],
                        self.out,
                        (start, height * width),
                    )
                };
            }
            first += count;
        }
    }
}
