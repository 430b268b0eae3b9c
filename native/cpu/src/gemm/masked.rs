//! The loops for a result of few columns, which would fill only part of a tile.
//!
//! A row of `b` or of the result is one or two vectors, of which the last is masked. So these loops
//! need no packing, and read an `a` of any strides.

/// `c = start + a @ b`. The rows of all but `a` are contiguous, and a stride leads to the next.
#[cfg_attr(not(target_arch = "x86_64"), expect(dead_code, reason = "only x86-64 has the loops"))]
#[derive(Clone, Copy)]
pub struct Strip<T> {
    pub size: [usize; 3],
    pub a: (*const T, [isize; 2]),
    pub b: (*const T, isize),
    /// May be `c` itself.
    pub start: (*const T, isize),
    pub c: *mut T,
}

/// The most rows that a loop takes at once.
pub const ROWS: usize = 8;

pub struct MaskedLoop<T> {
    /// The most columns. It needs more than the previous loop's most.
    pub columns: usize,
    /// Needs the operands to be readable, and the compact `c` to be writable.
    pub run: unsafe fn(&Strip<T>),
}

#[cfg(target_arch = "x86_64")]
pub use x86::Masked;

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use super::{MaskedLoop, ROWS, Strip};
    use crate::gemm::vectors::Vector;

    /// # Safety
    /// Each method needs the vector's instructions. A masked lane is never touched.
    pub trait Masked: Vector {
        type Mask: Copy;
        const LOOPS: &'static [MaskedLoop<Self::Lane>];

        /// Takes from 1 to all of the lanes.
        unsafe fn first(lanes: usize) -> Self::Mask;
        unsafe fn load_masked(from: *const Self::Lane, mask: Self::Mask) -> Self;
        unsafe fn store_masked(self, to: *mut Self::Lane, mask: Self::Mask);
    }

    /// # Safety
    /// As for [`MaskedLoop::run`], with `R` rows from `first` on.
    #[inline(always)]
    unsafe fn rows<V: Masked, const R: usize, const W: usize>(
        strip: &Strip<V::Lane>,
        first: usize,
        mask: V::Mask,
    ) {
        let (Strip { size: [_, k, n], a: (a, [down, across]), b, start, c }, last) =
            (*strip, W - 1);
        // SAFETY: each access is within those rows and the depth, and the mask ends at `n` columns.
        unsafe {
            let load = |row: *const V::Lane, vector: usize| match row.add(vector * V::LANES) {
                from if vector == last => V::load_masked(from, mask),
                from => from.cast::<V>().read_unaligned(),
            };
            let zero = V::splat(Default::default());
            let mut sums = [[zero; W]; R];
            let (mut a, mut b_row) = (a.offset(first as isize * down), b.0);
            for _ in 0..k {
                let mut vectors = [zero; W];
                for (vector, slot) in vectors.iter_mut().enumerate() {
                    *slot = load(b_row, vector);
                }
                for (row, sums) in (0..).zip(&mut sums) {
                    let factor = V::splat(*a.offset(row * down));
                    for (sum, &vector) in sums.iter_mut().zip(&vectors) {
                        *sum = sum.add_product(factor, vector);
                    }
                }
                (a, b_row) = (a.wrapping_offset(across), b_row.wrapping_offset(b.1));
            }
            // All loads come first: one that overlaps a masked store would wait for it.
            for (row, sums) in (first..).zip(&mut sums) {
                for (vector, sum) in sums.iter_mut().enumerate() {
                    *sum = sum.add(load(start.0.offset(row as isize * start.1), vector));
                }
            }
            for (row, sums) in (first..).zip(sums) {
                for (vector, sum) in sums.into_iter().enumerate() {
                    match c.add(row * n + vector * V::LANES) {
                        to if vector == last => sum.store_masked(to, mask),
                        to => to.cast::<V>().write_unaligned(sum),
                    }
                }
            }
        }
    }

    /// # Safety
    /// As for [`MaskedLoop::run`], and the CPU has `V`'s instructions.
    #[inline(always)]
    unsafe fn strip<V: Masked, const W: usize>(strip: &Strip<V::Lane>) {
        let ([m, _, n], mut row) = (strip.size, 0);
        assert_eq!(n.div_ceil(V::LANES), W);
        // SAFETY: no call has more rows than are left, and the caller vouches for the rest.
        unsafe {
            let mask = V::first(n - (W - 1) * V::LANES);
            while row < m {
                let count = 1 << (m - row).min(ROWS / W).ilog2();
                match count {
                    1 => rows::<V, 1, W>(strip, row, mask),
                    2 => rows::<V, 2, W>(strip, row, mask),
                    ROWS if W == 1 => rows::<V, ROWS, W>(strip, row, mask),
                    _ => rows::<V, 4, W>(strip, row, mask),
                }
                row += count;
            }
        }
    }

    macro_rules! masked {
        ($($V:ty, $features:literal, $Mask:ty: |$lanes:ident| $first:expr,
            |$from:ident, $mask:ident| $load:expr, $store:ident;)*) => {$(
            impl Masked for $V {
                type Mask = $Mask;
                const LOOPS: &'static [MaskedLoop<Self::Lane>] = {
                    #[target_feature(enable = $features)]
                    unsafe fn run<const W: usize>(operands: &Strip<<$V as Vector>::Lane>) {
                        // SAFETY: passed on from the caller.
                        unsafe { strip::<$V, W>(operands) }
                    }
                    &[
                        MaskedLoop { columns: Self::LANES, run: run::<1> },
                        MaskedLoop { columns: 2 * Self::LANES, run: run::<2> },
                    ]
                };

                #[inline(always)]
                unsafe fn first($lanes: usize) -> $Mask {
                    $first
                }

                #[inline(always)]
                unsafe fn load_masked($from: *const Self::Lane, $mask: $Mask) -> Self {
                    // SAFETY: the caller vouches for the instructions, and the mask's lanes.
                    unsafe { $load }
                }

                #[inline(always)]
                unsafe fn store_masked(self, to: *mut Self::Lane, mask: $Mask) {
                    // SAFETY: as above.
                    unsafe { $store(to, mask, self) }
                }
            }
        )*};
    }

    /// A vector whose first bytes have all their bits set.
    #[inline(always)]
    fn ones(bytes: usize) -> __m256i {
        static HALVES: [[u8; 32]; 2] = [[0xff; 32], [0; 32]];
        bytemuck::pod_read_unaligned(&HALVES.as_flattened()[32 - bytes..][..32])
    }

    masked! {
        __m256, "avx2,fma", __m256i: |lanes| ones(4 * lanes),
            |from, mask| _mm256_maskload_ps(from, mask), _mm256_maskstore_ps;
        __m256d, "avx2,fma", __m256i: |lanes| ones(8 * lanes),
            |from, mask| _mm256_maskload_pd(from, mask), _mm256_maskstore_pd;
        __m512, "avx512f", u16: |lanes| u16::MAX >> (16 - lanes),
            |from, mask| _mm512_maskz_loadu_ps(mask, from), _mm512_mask_storeu_ps;
        __m512d, "avx512f", u8: |lanes| u8::MAX >> (8 - lanes),
            |from, mask| _mm512_maskz_loadu_pd(mask, from), _mm512_mask_storeu_pd;
    }
}
