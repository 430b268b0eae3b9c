//! Transposes a block that fits in the cache.

use bytemuck::Pod;

use crate::cursor::step;
use crate::threads::SharedSlice;

/// Sets `out[c * out_stride + r]` to `source[start + r * stride + c]`, for each row and column.
pub fn transpose<T: Pod>(
    source: &[T],
    from: (usize, isize),
    size: [usize; 2],
    out: &mut [T],
    out_stride: usize,
) {
    // SAFETY: all of `out` is the caller's.
    unsafe { transpose_into(source, from, size, SharedSlice::new(out), (0, out_stride)) }
}

/// As [`transpose`], into a slice that other tasks write too, from a start of its own.
///
/// # Safety
/// Nothing else uses the elements that this sets.
pub unsafe fn transpose_into<T: Pod>(
    source: &[T],
    (start, stride): (usize, isize),
    [rows, columns]: [usize; 2],
    out: SharedSlice<T>,
    (out_start, out_stride): (usize, usize),
) {
    if rows == 0 || columns == 0 {
        return;
    }
    let ends = [start, step(start, rows - 1, stride)];
    assert!(ends.iter().all(|&row| row <= source.len() && columns <= source.len() - row));
    let from = source.as_ptr().wrapping_add(start);
    let to = out.pointer(out_start, (columns - 1) * out_stride + rows);
    // SAFETY: the first and last rows, and so all between, were checked to be within the slices.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        if x86::by_vectors(from, stride, [rows, columns], to, out_stride) {
            return;
        }
        for first in (0..rows).step_by(8) {
            for column in 0..columns {
                for row in first..rows.min(first + 8) {
                    *to.add(column * out_stride + row) =
                        *from.offset(row as isize * stride).add(column);
                }
            }
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use crate::Level;

    /// Transposes with vector instructions, if they suit the block, and returns whether it did.
    ///
    /// # Safety
    /// The block is readable at `from`, and its transpose is writable at `to`.
    #[inline]
    pub unsafe fn by_vectors<T>(
        from: *const T,
        stride: isize,
        size: [usize; 2],
        to: *mut T,
        out_stride: usize,
    ) -> bool {
        let ([height, width], level) = (size.map(|n| n * size_of::<T>()), Level::current());
        if !matches!(size_of::<T>(), 4 | 8) || level < Level::Avx2 || height < 32 || width < 16 {
            return false;
        }
        // SAFETY: the CPU has the instructions, a step fits the block, and the caller answers for
        // the pointers.
        unsafe {
            match size_of::<T>() {
                4 if level == Level::Avx512 && height >= 64 && width >= 32 => {
                    avx512(from.cast(), stride, size, to.cast(), out_stride);
                }
                4 => avx2::<f32>(from.cast(), stride, size, to.cast(), out_stride),
                _ => avx2::<f64>(from.cast(), stride, size, to.cast(), out_stride),
            }
        }
        true
    }

    /// Where steps of this length start. The last may overlap the one before it.
    #[inline(always)]
    fn steps(total: usize, length: usize) -> impl Iterator<Item = usize> {
        (0..total.div_ceil(length)).map(move |number| (number * length).min(total - length))
    }

    /// Each step takes half a vector from each of `side` rows, and gives `side / 2` whole ones.
    #[target_feature(enable = "avx2")]
    unsafe fn avx2<T>(
        from: *const T,
        stride: isize,
        size: [usize; 2],
        to: *mut T,
        out_stride: usize,
    ) {
        let side = 32 / size_of::<T>();
        let half = side / 2;
        for row in steps(size[0], side) {
            for column in steps(size[1], half) {
                // SAFETY: these rows and columns are within the block.
                unsafe {
                    let (from, to) = (
                        from.offset(row as isize * stride).add(column),
                        to.add(column * out_stride + row),
                    );
                    let at = |i: usize| from.offset(i as isize * stride).cast();
                    let load = |i: usize| _mm256_loadu2_m128(at(i + half), at(i));
                    let store =
                        |i: usize, vector| _mm256_storeu_pd(to.add(i * out_stride).cast(), vector);
                    let store_pair = |i: usize, a, b| {
                        let (a, b) = (_mm256_castps_pd(a), _mm256_castps_pd(b));
                        store(i, _mm256_unpacklo_pd(a, b));
                        store(i + 1, _mm256_unpackhi_pd(a, b));
                    };
                    let (a, b) = (load(0), load(1));
                    if side == 4 {
                        store_pair(0, a, b);
                    } else {
                        let (c, d) = (load(2), load(3));
                        store_pair(0, _mm256_unpacklo_ps(a, b), _mm256_unpacklo_ps(c, d));
                        store_pair(2, _mm256_unpackhi_ps(a, b), _mm256_unpackhi_ps(c, d));
                    }
                }
            }
        }
    }

    /// Each step takes half a vector from each of 16 rows, and gives 8 whole ones.
    #[target_feature(enable = "avx512f,avx512dq")]
    unsafe fn avx512(
        from: *const f32,
        stride: isize,
        size: [usize; 2],
        to: *mut f32,
        out_stride: usize,
    ) {
        let [low, high] = [
            _mm512_setr_epi64(0, 1, 8, 9, 4, 5, 12, 13),
            _mm512_setr_epi64(2, 3, 10, 11, 6, 7, 14, 15),
        ];
        for row in steps(size[0], 16) {
            for column in steps(size[1], 8) {
                // SAFETY: these rows and columns are within the block.
                unsafe {
                    let (from, to) = (
                        from.offset(row as isize * stride).add(column),
                        to.add(column * out_stride + row),
                    );
                    let half = |i: isize| _mm256_loadu_ps(from.offset(i * stride));
                    let load =
                        |i| _mm512_insertf32x8::<1>(_mm512_castps256_ps512(half(i)), half(i + 8));
                    // Transposes four rows within each 16 bytes.
                    let quarters = |i: isize| {
                        let (a, b, c, d) = (load(i), load(i + 1), load(i + 2), load(i + 3));
                        let (ab, cd) = (
                            _mm512_castps_pd(_mm512_unpacklo_ps(a, b)),
                            _mm512_castps_pd(_mm512_unpacklo_ps(c, d)),
                        );
                        let (ba, dc) = (
                            _mm512_castps_pd(_mm512_unpackhi_ps(a, b)),
                            _mm512_castps_pd(_mm512_unpackhi_ps(c, d)),
                        );
                        [
                            _mm512_unpacklo_pd(ab, cd),
                            _mm512_unpackhi_pd(ab, cd),
                            _mm512_unpacklo_pd(ba, dc),
                            _mm512_unpackhi_pd(ba, dc),
                        ]
                    };
                    let (upper, lower) = (quarters(0), quarters(4));
                    for i in 0..4 {
                        for (column, places) in [(i, low), (i + 4, high)] {
                            let vector = _mm512_permutex2var_pd(upper[i], places, lower[i]);
                            _mm512_storeu_pd(to.add(column * out_stride).cast(), vector);
                        }
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check<T: Pod + PartialEq + std::fmt::Debug + From<u16>>() {
        let source = Vec::from_iter((1..=2000).map(T::from));
        for (rows, columns) in (1..36).flat_map(|rows| (1..20).map(move |columns| (rows, columns)))
        {
            for from in [(3, 23), (1900, -41)] {
                let (stride, zero) = (rows + 2, T::from(0));
                let mut out = vec![zero; columns * stride];
                transpose(&source, from, [rows, columns], &mut out, stride);
                let wanted = (0..out.len()).map(|i| match (i % stride, i / stride) {
                    (row, column) if row < rows => source[step(from.0, row, from.1) + column],
                    _ => zero,
                });
                assert_eq!(out, Vec::from_iter(wanted), "{rows} x {columns}");
            }
        }
    }

    #[test]
    fn each_size_is_transposed_and_nothing_beside_it_is_written() {
        check::<u16>();
        check::<u32>();
        check::<u64>();
    }
}
