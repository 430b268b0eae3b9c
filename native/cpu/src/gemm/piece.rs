//! The work of one task: some rows and columns of one result.

use std::ops::Range;

use super::dots::{Dots, GROUP};
use super::kernels::{Kernels, Number, TileLoop};
use super::masked::Strip;
use super::matrix::{Bias, Matrix, Product, Right};
use super::pack::{BAND, SLACK, pack};
use super::partition::{Method, parts};
use super::tiles::{MOST_COLUMNS, ROWS, Tile};

/// Dots take at most this many of their few rows at a time.
const BAND_ROWS: usize = 32;
/// So much of their many rows stays in the first-level cache, while each of the few meets it.
const SHARED_BYTES: usize = 8 << 10;
/// Dots ask for memory this far ahead, which also covers the wait at the start of each page.
const AHEAD_BYTES: usize = 8 << 10;

pub struct Piece<T: 'static> {
    pub kernels: Kernels<T>,
    pub method: Method,
    pub rows: Range<usize>,
    pub columns: Range<usize>,
    /// Of the whole product.
    pub size: [usize; 3],
    /// How much of `k` is summed at a time.
    pub depth: usize,
    /// The whole result, which is compact.
    pub c: *mut T,
}

impl<T: Number> Piece<T> {
    /// How many elements of working space [`Self::run`] needs.
    pub fn space(&self, product: &Product<T>) -> usize {
        match (self.method, product.b) {
            (Method::Dots, Right::Stored(b)) => {
                let [(few, rows), (many, _)] = self.sides(product.a, b);
                let shortest = (self.size[1] - 1) % self.depth + 1;
                let widens =
                    self.kernels.dots(few.dtype(), many.dtype(), shortest).0 != few.dtype();
                if widens { rows.len().min(BAND_ROWS) * self.depth } else { 0 }
            }
            (Method::Masked, _) => 0,
            _ => self.own_space() + self.tile_spaces(product).iter().sum::<usize>(),
        }
    }

    /// # Safety
    /// This piece's rows and columns of `c` are writable, and nothing else uses them meanwhile.
    pub unsafe fn run(&self, product: &Product<T>, space: &mut [T]) {
        // SAFETY: passed on from the caller.
        unsafe {
            match (self.method, product.b) {
                (Method::Dots, Right::Stored(b)) => self.by_dots(product, b, space),
                (Method::Masked, Right::Stored(b)) => self.by_masks(product, b),
                _ if self.own_space() > 0 => self.by_own_sums(product, space),
                _ => {
                    let first = self.rows.start * self.size[2] + self.columns.start;
                    self.by_tiles(product, space, (self.c.add(first), self.size[2]));
                }
            }
        }
    }

    /// # Safety
    /// As for [`Self::run`]. The row is one of this piece's, and no two such slices live at once.
    unsafe fn c_row<'a>(&self, row: usize) -> &'a mut [T] {
        // SAFETY: the caller vouches for these elements.
        unsafe {
            let first = self.c.add(row * self.size[2] + self.columns.start);
            std::slice::from_raw_parts_mut(first, self.columns.len())
        }
    }

    /// The room for sums that are kept apart. While `b` streams they are written again and again, and
    /// beside another thread's they would pass between the two caches each time.
    fn own_space(&self) -> usize {
        let is_needed = self.method == Method::Streamed && self.size[1] > self.depth;
        if is_needed {
            self.rows.len() * self.columns.len().next_multiple_of(MOST_COLUMNS)
        } else {
            0
        }
    }

    /// # Safety
    /// As for [`Self::run`].
    unsafe fn by_own_sums(&self, product: &Product<T>, space: &mut [T]) {
        let (sums, space) = space.split_at_mut(self.own_space());
        let pitch = sums.len() / self.rows.len();
        // SAFETY: `sums` has that many rows of at least this piece's columns.
        unsafe { self.by_tiles(product, space, (sums.as_mut_ptr(), pitch)) };
        for (row, sums) in self.rows.clone().zip(sums.chunks(pitch)) {
            // SAFETY: each slice is gone before the next is made.
            unsafe { self.c_row(row) }.copy_from_slice(&sums[..self.columns.len()]);
        }
    }

    /// The room for panels, for a tile at the edge and one of biases, and for rows that are widened.
    fn tile_spaces(&self, product: &Product<T>) -> [usize; 3] {
        let width = self.kernels.tiles.columns;
        let packed = match self.method {
            Method::Packed | Method::Dots | Method::Masked => self.columns.len(),
            Method::InPlace | Method::Streamed => self.columns.len() % width,
        };
        let widens = product.a.dtype() != T::DTYPE
            || matches!(product.b, Right::Stored(b) if b.dtype() != T::DTYPE);
        let spare = if widens { BAND.max(ROWS) * self.depth } else { 0 };
        [self.depth * packed.next_multiple_of(width) + SLACK, 2 * ROWS * width, spare]
    }

    /// # Safety
    /// From `out` on, as many rows and columns as this piece has are writable, `pitch` apart.
    unsafe fn by_tiles(
        &self,
        product: &Product<T>,
        space: &mut [T],
        (out, pitch): (*mut T, usize),
    ) {
        let (kernels, k) = (&self.kernels, self.size[1]);
        let width = kernels.tiles.columns;
        let [panels, edge, _] = self.tile_spaces(product);
        let (panels, space) = space.split_at_mut(panels);
        let (edge, spare) = space.split_at_mut(edge);
        let (edge, biases) = edge.split_at_mut(ROWS * width);
        let in_place = match (self.method, product.b) {
            (Method::InPlace, Right::Stored(b)) if b.dtype() == T::DTYPE => {
                Some((b, &kernels.tiles.by_rows))
            }
            (Method::InPlace | Method::Streamed, Right::Stored(b)) => {
                Some((b, &kernels.reader(b.dtype()).streamed))
            }
            _ => None,
        };
        let whole = self.columns.start + self.columns.len() / width * width;
        // A last, partial panel is always packed, since a tile reads whole ones.
        let packed = if in_place.is_some() { whole } else { self.columns.start }..self.columns.end;
        let zeros = [T::default(); MOST_COLUMNS];
        for depths in parts(0..k, self.depth) {
            let (first, depth) = (depths.start, depths.len());
            if !packed.is_empty() {
                pack(kernels, product.b, [depths.clone(), packed.clone()], panels, spare);
            }
            for rows in parts(self.rows.clone(), ROWS) {
                let a = self.widened(&product.a, [rows.clone(), depths.clone()], spare);
                if let (0, Bias::Rows(bias)) = (first, product.bias) {
                    biases
                        .chunks_mut(width)
                        .zip(&bias[rows.clone()])
                        .for_each(|(row, &bias)| row.fill(bias));
                }
                for columns in [self.columns.start..whole, whole..self.columns.end] {
                    if columns.is_empty() {
                        continue;
                    }
                    let (column, count) = (columns.start, columns.len().div_ceil(width));
                    let (b, b_apart, loops) = match in_place {
                        Some((b, loops)) if column < packed.start => {
                            (b.block(depths.clone(), columns.clone()), width, loops)
                        }
                        _ => {
                            let apart = width * depth;
                            let panels =
                                &panels[(column - packed.start) * depth..][..count * apart];
                            (
                                (panels.as_ptr().cast(), width as isize),
                                apart,
                                &kernels.tiles.by_rows,
                            )
                        }
                    };
                    let at = (rows.start - self.rows.start) * pitch + column - self.columns.start;
                    let c = (out.wrapping_add(at), pitch as isize);
                    let (start, start_apart) = match (first, product.bias) {
                        (0, Bias::None) => ((zeros.as_ptr(), 0), 0),
                        (0, Bias::Columns(bias)) => ((bias[columns.clone()].as_ptr(), 0), width),
                        (0, Bias::Rows(_)) => ((biases.as_ptr(), width as isize), 0),
                        _ => ((c.0.cast_const(), c.1), width),
                    };
                    let apart = [b_apart, start_apart];
                    let tile = Tile { depth, a, b, start, c, count, apart };
                    // SAFETY: the tiles touch `rows`, `depths` and `count` panels of `width` columns.
                    // - `a`: `widened` checked its first and its last row, over `depths`.
                    // - `b` in place: checked likewise, `columns` is then whole panels, and the
                    //   loops are those for its dtype.
                    // - `b` packed: the slice was cut to `count` whole panels of this depth.
                    // - `start`: the zeros and the rows' biases fill a tile, and don't move from one
                    //   to the next; the columns' bias was cut to `columns`; else it is `c`.
                    // - `c`: these rows and columns are this piece's, which the caller vouches for.
                    // For a partial panel, `tile` touches only `columns` of `start` and of `c`.
                    unsafe { self.tile(loops, tile, [rows.len(), columns.len()], edge) }
                }
            }
        }
    }

    /// Points to a block of `T`: where it lies, or else to a conversion of it in `spare`.
    #[inline]
    fn widened(&self, x: &Matrix, block: [Range<usize>; 2], spare: &mut [T]) -> (*const T, isize) {
        let [rows, columns] = block;
        if x.dtype() == T::DTYPE {
            let (first, stride) = x.block(rows, columns);
            return (first.cast(), stride);
        }
        let stride = columns.len();
        self.kernels.reader(x.dtype()).widen(x, [rows, columns], spare, stride);
        (spare.as_ptr(), stride as isize)
    }

    /// Runs whole tiles; or one of a packed panel with too few columns, which goes through `edge`.
    ///
    /// # Safety
    /// As for a [`TileLoop`], but `start` and `c` need only have `columns`.
    #[inline(always)]
    unsafe fn tile(
        &self,
        loops: &[TileLoop<T>; ROWS],
        tile: Tile<T>,
        [rows, columns]: [usize; 2],
        edge: &mut [T],
    ) {
        let (kernel, width) = (loops[rows - 1], self.kernels.tiles.columns);
        // SAFETY: `edge` has room for a whole tile, and the caller vouches for the rest.
        unsafe {
            if columns >= width {
                return kernel(&tile);
            }
            let is_narrow = rows == ROWS && columns <= width / 2;
            let kernel = if is_narrow { self.kernels.tiles.narrow } else { kernel };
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

    /// # Safety
    /// As for [`Self::run`].
    unsafe fn by_masks(&self, product: &Product<T>, b: Matrix) {
        let ([_, k, n], a, zeros) = (self.size, &product.a, [T::default(); MOST_COLUMNS]);
        let masked = self.kernels.masked(n).expect("a loop takes so many columns");
        assert!([a.dtype(), b.dtype()] == [T::DTYPE; 2] && self.columns.len() == n);
        let c = self.c.wrapping_add(self.rows.start * n);
        let sums = (c.cast_const(), n as isize);
        let mut start = match product.bias {
            Bias::None => (zeros[..n].as_ptr(), 0),
            Bias::Columns(bias) => (bias[..n].as_ptr(), 0),
            Bias::Rows(bias) => {
                // SAFETY: each slice is gone before the next is made.
                self.rows.clone().for_each(|row| unsafe { self.c_row(row) }.fill(bias[row]));
                sums
            }
        };
        for depths in parts(0..k, self.depth) {
            let (size, b) = ([self.rows.len(), depths.len(), n], b.block(depths.clone(), 0..n));
            let a = (a.corner(self.rows.clone(), depths).cast(), a.strides);
            // SAFETY: both blocks were checked, and are of `T`. `start` was cut to a row, or is `c`,
            // whose rows are this piece's. The kernels are those for this CPU.
            unsafe { (masked.run)(&Strip { size, a, b: (b.0.cast(), b.1), start, c }) };
            start = sums;
        }
    }

    /// The operand with the few rows and that with the many, and this piece's rows of each.
    fn sides<'a>(&self, a: Matrix<'a>, b: Matrix<'a>) -> [(Matrix<'a>, Range<usize>); 2] {
        let (a, b) = ((a, self.rows.clone()), (b.transposed(), self.columns.clone()));
        if self.size[0] <= self.size[2] { [a, b] } else { [b, a] }
    }

    /// # Safety
    /// As for [`Self::run`].
    unsafe fn by_dots(&self, product: &Product<T>, b: Matrix, spare: &mut [T]) {
        let [m, k, n] = self.size;
        if self.columns.len() == n && matches!(product.bias, Bias::None) {
            // SAFETY: whole rows lie end to end, and the caller vouches for them.
            unsafe { self.c.add(self.rows.start * n).write_bytes(0, self.rows.len() * n) };
        } else {
            for row in self.rows.clone() {
                // SAFETY: each slice is gone before the next is made.
                let c = unsafe { self.c_row(row) };
                match product.bias {
                    Bias::None => c.fill(T::default()),
                    Bias::Columns(bias) => c.copy_from_slice(&bias[self.columns.clone()]),
                    Bias::Rows(bias) => c.fill(bias[row]),
                }
            }
        }
        let [(few, few_rows), (many, many_rows)] = self.sides(product.a, b);
        let strides = if m <= n { [n, 1] } else { [1, n] };
        for depths in parts(0..k, self.depth) {
            let depth = depths.len();
            let (read_as, loops) = self.kernels.dots(few.dtype(), many.dtype(), depth);
            let group_bytes = GROUP * depth * many.dtype().size();
            let ahead = (AHEAD_BYTES.div_ceil(group_bytes) * GROUP) as isize * many.strides[0];
            for band in parts(few_rows.clone(), BAND_ROWS) {
                let block = [band.clone(), depths.clone()];
                let (first, stride) = if read_as == T::DTYPE {
                    let (first, stride) = self.widened(&few, block, spare);
                    (first.cast(), stride)
                } else {
                    few.block(band.clone(), depths.clone())
                };
                let passes = band.len().div_ceil(loops.len());
                let at_once = match passes {
                    1 => many_rows.len(),
                    _ => SHARED_BYTES.div_ceil(group_bytes) * GROUP,
                };
                for others in parts(many_rows.clone(), at_once) {
                    for rows in parts(band.clone(), band.len().div_ceil(passes)) {
                        let skipped =
                            ((rows.start - band.start) * read_as.size()) as isize * stride;
                        let c = rows.start * strides[0] + others.start * strides[1];
                        let dots = Dots {
                            depth,
                            few: (first.wrapping_offset(skipped), stride),
                            many: many.block(others.clone(), depths.clone()),
                            count: others.len(),
                            c: (self.c.wrapping_add(c), strides.map(|stride| stride as isize)),
                            ahead,
                        };
                        // SAFETY: both blocks were checked, and have the dtypes that these loops
                        // read. The depth is at least their step. These results are this piece's.
                        unsafe { loops[rows.len() - 1](&dots) }
                    }
                }
            }
        }
    }
}
