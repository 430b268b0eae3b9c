//! The product of two blocks that are in the cache, on the calling thread, with nothing packed.

#[cfg(target_arch = "aarch64")]
use std::arch::aarch64::{float32x4_t, float64x2_t};
#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::{__m256, __m256d, __m512, __m512d};

use super::dots::Dots;
use super::kernels::{DotLoop, Kernels};
use super::partition::parts;
use super::vectors::Vector;
use crate::cursor::step;
use crate::math::{Real, number};
use crate::simd::prefetch_far;

/// The columns of `b` and of `c` come in multiples of this, which is whole vectors at any level.
pub const UNIT: usize = 16;

/// A matrix within a slice. Its strides lead from row to row, and from column to column.
#[derive(Clone, Copy)]
pub struct Block<'a, T> {
    pub elements: &'a [T],
    pub start: usize,
    pub strides: [isize; 2],
}

impl<'a, T> Block<'a, T> {
    /// Rows that are `stride` apart, from the start of the slice.
    pub fn rows(elements: &'a [T], stride: usize) -> Self {
        Self { elements, start: 0, strides: [stride as isize, 1] }
    }

    pub fn skip_rows(self, count: usize) -> Self {
        Self { start: step(self.start, count, self.strides[0]), ..self }
    }

    pub fn transposed(self) -> Self {
        Self { strides: [self.strides[1], self.strides[0]], ..self }
    }

    /// The start of a contiguous row.
    #[inline(always)]
    pub fn row(&self, row: usize, len: usize) -> &'a [T] {
        &self.elements[step(self.start, row, self.strides[0])..][..len]
    }

    /// Checks that so many rows and columns lie within the slice, and points to the first.
    fn checked(&self, rows: usize, columns: usize) -> *const T {
        for row in [self.start, step(self.start, rows - 1, self.strides[0])] {
            assert!(row.max(step(row, columns - 1, self.strides[1])) < self.elements.len());
        }
        self.elements.as_ptr().wrapping_add(self.start)
    }
}

pub struct Operands<T> {
    size: [usize; 3],
    a: (*const T, [isize; 2]),
    b: (*const T, isize),
    c: (*mut T, usize),
    adds: bool,
}

/// Runs of memory that a product asks for while it works, one cache line in each step. Asked for all
/// at once, they would only make it wait.
#[derive(Clone, Copy)]
pub struct Fetch {
    next: *const u8,
    /// The lines that are left of this run, and those of a whole one.
    left: usize,
    lines: usize,
    /// The bytes from the end of one run to the start of the next.
    gap: isize,
}

impl Fetch {
    /// The first run is `len` elements from `start` on, which needn't be valid.
    pub fn runs<T>(start: *const T, len: usize, stride: usize) -> Self {
        let lines = (len * size_of::<T>()).div_ceil(64) + 1;
        let gap = (stride * size_of::<T>()) as isize - 64 * lines as isize;
        Self { next: start.cast(), left: lines, lines, gap }
    }

    /// How many steps of a product ask for one run.
    pub fn steps(&self) -> usize {
        self.lines
    }

    #[inline(always)]
    fn step(&mut self) {
        prefetch_far(self.next);
        (self.next, self.left) = (self.next.wrapping_add(64), self.left - 1);
        if self.left == 0 {
            (self.next, self.left) = (self.next.wrapping_offset(self.gap), self.lines);
        }
    }
}

/// Sets `c`, whose rows are `n` long, to `a @ b`, or adds that to it. `b` has contiguous rows.
pub fn product<T: Small>(size: [usize; 3], a: Block<T>, b: Block<T>, c: &mut [T], adds: bool) {
    // SAFETY: the operands are checked, and the loop is one for this CPU.
    unsafe {
        T::small_loop::<false>()(&Operands::new(size, a, b, c, adds), &mut Fetch::runs(&0, 0, 0))
    }
}

/// As [`product`]. It takes a step of `fetch` for each row of `b` and each six of `a`, or more.
pub fn fetching_product<T: Small>(
    size: [usize; 3],
    a: Block<T>,
    b: Block<T>,
    c: &mut [T],
    adds: bool,
    fetch: &mut Fetch,
) {
    // SAFETY: as above.
    unsafe { T::small_loop::<true>()(&Operands::new(size, a, b, c, adds), fetch) }
}

impl<T> Operands<T> {
    fn new(
        size @ [m, k, n]: [usize; 3],
        a: Block<T>,
        b: Block<T>,
        c: &mut [T],
        adds: bool,
    ) -> Self {
        assert!(n.is_multiple_of(UNIT) && b.strides[1] == 1 && m * n <= c.len());
        let (a, b) = ((a.checked(m, k), a.strides), (b.checked(k, n), b.strides[0]));
        Self { size, a, b, c: (c.as_mut_ptr(), n), adds }
    }
}

/// Sets `c`, whose rows are `n` long, to the dot product of each of `m` rows of `a` with each of `n`
/// rows of `b`, which is read once. Both have contiguous rows.
pub fn dots<T: Small>([m, k, n]: [usize; 3], a: Block<T>, b: Block<T>, c: &mut [T]) {
    /// So many rows ahead, `b` is asked of the memory.
    const AHEAD: isize = 16;
    assert!(a.strides[1] == 1 && b.strides[1] == 1);
    let (loops, many) = (T::dot_loops(k), (b.checked(n, k).cast(), b.strides[0]));
    for (rows, c) in parts(0..m, loops.len()).zip(c[..m * n].chunks_mut(loops.len() * n)) {
        c.fill(number(0.0));
        let few = (a.skip_rows(rows.start).checked(rows.len(), k).cast(), a.strides[0]);
        let (c, ahead) = ((c.as_mut_ptr(), [n as isize, 1]), AHEAD * b.strides[0]);
        // SAFETY: all three were just checked, and the loops are those for this CPU and depth.
        unsafe { loops[rows.len() - 1](&Dots { depth: k, few, many, count: n, c, ahead }) }
    }
}

pub trait Small: Real {
    /// For one row of this type and up.
    fn dot_loops(depth: usize) -> &'static [DotLoop<Self>];

    /// Needs the operands to be readable, and `c` writable.
    fn small_loop<const FETCHES: bool>() -> unsafe fn(&Operands<Self>, &mut Fetch);
}

/// # Safety
/// The CPU has `V`'s instructions, and the tile at `row` and `column` is within the operands.
#[inline(always)]
unsafe fn tile<V: Vector, const R: usize, const W: usize, const FETCHES: bool>(
    all: &Operands<V::Lane>,
    fetch: &mut Fetch,
    row: usize,
    column: usize,
) {
    // SAFETY: each access is within `R` rows, `W` vectors and the depth, as the caller vouches.
    unsafe {
        let zero = V::splat(Default::default());
        let (mut sums, [down, across]) = ([[zero; W]; R], all.a.1);
        let (mut a, mut b) = (all.a.0.offset(row as isize * down), all.b.0.add(column));
        for _ in 0..all.size[1] {
            if FETCHES {
                fetch.step();
            }
            let mut vectors = [zero; W];
            for (vector, slot) in vectors.iter_mut().enumerate() {
                *slot = b.cast::<V>().add(vector).read_unaligned();
            }
            for (row, sums) in sums.iter_mut().enumerate() {
                let factor = V::splat(*a.offset(row as isize * down));
                for (sum, &vector) in sums.iter_mut().zip(&vectors) {
                    *sum = sum.add_product(factor, vector);
                }
            }
            (a, b) = (a.wrapping_offset(across), b.wrapping_offset(all.b.1));
        }
        for (row, sums) in (row..).zip(sums) {
            let c = all.c.0.add(row * all.c.1 + column).cast::<V>();
            for (vector, sum) in sums.into_iter().enumerate() {
                let c = c.add(vector);
                c.write_unaligned(if all.adds { sum.add(c.read_unaligned()) } else { sum });
            }
        }
    }
}

/// Does as many panels of `W` vectors as fit from `column` on, and returns where they end.
///
/// # Safety
/// As for [`Small::small_loop`], and the CPU has `V`'s instructions.
#[inline(always)]
unsafe fn panels<V: Vector, const W: usize, const FETCHES: bool>(
    all: &Operands<V::Lane>,
    fetch: &mut Fetch,
    mut column: usize,
) -> usize {
    let [m, _, n] = all.size;
    while column + W * V::LANES <= n {
        let mut row = 0;
        while row < m {
            // Seven or eight rows go as two tiles of about one size.
            let rows = if matches!(m - row, 5 | 7 | 8) { 4 } else { (m - row).min(6) };
            // SAFETY: each tile has at most the rows that are left.
            unsafe {
                match rows {
                    1 => tile::<V, 1, W, FETCHES>(all, fetch, row, column),
                    2 => tile::<V, 2, W, FETCHES>(all, fetch, row, column),
                    3 => tile::<V, 3, W, FETCHES>(all, fetch, row, column),
                    4 => tile::<V, 4, W, FETCHES>(all, fetch, row, column),
                    _ => tile::<V, 6, W, FETCHES>(all, fetch, row, column),
                }
            }
            row += rows;
        }
        column += W * V::LANES;
    }
    column
}

/// The loop of a vector type, with panels of these widths, compiled with `$attribute`s.
macro_rules! small_loop {
    ($V:ty, [$($width:literal),*] $(, #[$attribute:meta])?) => {{
        $(#[$attribute])?
        unsafe fn run<const FETCHES: bool>(all: &Operands<<$V as Vector>::Lane>, fetch: &mut Fetch) {
            let mut column = 0;
            // SAFETY: passed on from the caller.
            unsafe { $(column = panels::<$V, $width, FETCHES>(all, fetch, column);)* }
            debug_assert_eq!(column, all.size[2]);
        }
        run::<FETCHES>
    }};
}

macro_rules! small {
    ($($T:ty: $baseline:ty, $avx2:ty, $avx512:ty, $neon:ty;)*) => {$(
        impl Small for $T {
            fn dot_loops(depth: usize) -> &'static [DotLoop<Self>] {
                let dtype = <Self as tenon_backend::Element>::DTYPE;
                Kernels::up_to(crate::Level::current()).dots(dtype, dtype, depth).1
            }

            #[cfg(target_arch = "x86_64")]
            fn small_loop<const FETCHES: bool>() -> unsafe fn(&Operands<Self>, &mut Fetch) {
                match crate::Level::current() {
                    crate::Level::Avx512 => small_loop!($avx512, [4, 2, 1], #[target_feature(enable = "avx512f")]),
                    crate::Level::Avx2 => small_loop!($avx2, [2], #[target_feature(enable = "avx2,fma")]),
                    crate::Level::Baseline => small_loop!($baseline, [2]),
                }
            }

            #[cfg(target_arch = "aarch64")]
            fn small_loop<const FETCHES: bool>() -> unsafe fn(&Operands<Self>, &mut Fetch) {
                small_loop!($neon, [4])
            }
        }
    )*};
}

small! {
    f32: [f32; 4], __m256, __m512, float32x4_t;
    f64: [f64; 2], __m256d, __m512d, float64x2_t;
}
