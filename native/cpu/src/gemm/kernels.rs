//! The compiled loops for each dtype and SIMD level, and the choice among them.

#[cfg(target_arch = "aarch64")]
use std::arch::aarch64::{float32x4_t, float64x2_t, int32x4_t};
#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::{__m256, __m256d, __m256i, __m512, __m512d, __m512i};
use std::ops::Range;

use tenon_backend::{DType, Element, bf16, f16};

use super::dots::{self, Dots, LONGEST_STEP};
#[cfg(target_arch = "x86_64")]
use super::masked::Masked;
use super::masked::MaskedLoop;
use super::matrix::{Matrix, Rows};
use super::tiles::{self, ROWS, Tile};
use super::vectors::{Lane, Load, Pairs, Same, Vector};
use crate::Level;
use crate::simd::prefetch;

/// Needs what [`tiles::tile`] does.
pub type TileLoop<T> = unsafe fn(&Tile<T>);
/// Needs what [`dots::dots`] does.
pub type DotLoop<T> = unsafe fn(&Dots<T>);

/// The loops of one level that sum in `T`, and read packed panels of it.
pub struct Tiles<T> {
    pub columns: usize,
    /// For 1 to [`ROWS`] rows.
    pub by_rows: [TileLoop<T>; ROWS],
    /// As the last of those, but half as wide.
    pub narrow: TileLoop<T>,
}

/// The loops of one level that sum in `T`, and read one dtype where it lies.
pub struct Reader<T: 'static> {
    dtype: DType,
    /// Tiles whose `b` has that dtype, for 1 to [`ROWS`] rows.
    pub streamed: [TileLoop<T>; ROWS],
    /// For 1 row of `T` and up, with many of that dtype.
    dots: &'static [DotLoop<T>],
    /// As the first of those, for any depth.
    short_dots: DotLoop<T>,
    widen: unsafe fn(Rows, [usize; 2], *mut T, usize),
}

impl<T> Reader<T> {
    /// Converts a block with contiguous rows, and puts them `stride` apart.
    #[inline]
    pub fn widen(
        &self,
        from: &Matrix,
        [rows, columns]: [Range<usize>; 2],
        out: &mut [T],
        stride: usize,
    ) {
        let size = [rows.len(), columns.len()];
        assert!(from.dtype() == self.dtype && (size[0] - 1) * stride + size[1] <= out.len());
        // SAFETY: both blocks were just checked, and a reader is only given out for this CPU.
        unsafe { (self.widen)(from.block(rows, columns), size, out.as_mut_ptr(), stride) }
    }
}

/// # Safety
/// The CPU has `V`'s instructions. The block is readable as `S`, and writable at `to`.
#[inline(always)]
unsafe fn widen<V: Load<S>, S>(
    from: Rows,
    [rows, columns]: [usize; 2],
    to: *mut V::Lane,
    stride: usize,
) where
    [V::Lane; 1]: Load<S, Lane = V::Lane>,
{
    // Blocks are taken from top to bottom.
    let ahead = rows as isize * from.1;
    for row in 0..rows {
        // SAFETY: each vector ends within `columns`; the last one may overlap the one before it.
        unsafe {
            let (from, to) =
                (from.0.cast::<S>().offset(row as isize * from.1), to.add(row * stride));
            if columns < V::LANES {
                (0..columns).for_each(|at| [*to.add(at)] = Load::load(from.add(at)));
                continue;
            }
            for vector in 0..columns.div_ceil(V::LANES) {
                let at = (vector * V::LANES).min(columns - V::LANES);
                prefetch(from.add(at).wrapping_offset(ahead));
                to.add(at).cast::<V>().write_unaligned(V::load(from.add(at)));
            }
        }
    }
}

/// The loops that one CPU runs. They can be had only for a level that it supports.
#[derive(Clone, Copy)]
pub struct Kernels<T: 'static> {
    pub tiles: &'static Tiles<T>,
    /// Of one vector.
    pub lanes: usize,
    readers: &'static [Reader<T>],
    /// Dots of two narrow dtypes, which need neither widened first.
    narrow_dots: &'static [([DType; 2], &'static [DotLoop<T>])],
    /// From the narrowest up.
    masked: &'static [MaskedLoop<T>],
}

impl<T: Number> Kernels<T> {
    /// The best that this CPU can run, up to `level`.
    pub fn up_to(level: Level) -> Self {
        // SAFETY: the current level is one that this CPU was found to have, as are those below it.
        unsafe { T::kernels(level.min(Level::current())) }
    }

    #[inline]
    pub fn reader(&self, dtype: DType) -> &'static Reader<T> {
        let reader = self.readers.iter().find(|reader| reader.dtype == dtype);
        reader.unwrap_or_else(|| unreachable!("a product in {} can't read {dtype}", T::DTYPE))
    }

    #[inline]
    pub fn masked(&self, columns: usize) -> Option<&'static MaskedLoop<T>> {
        self.masked.iter().find(|masked| columns <= masked.columns)
    }

    /// The dtype in which the few rows of dots must be given, and the loops for 1 row and up.
    #[inline]
    pub fn dots(&self, few: DType, many: DType, depth: usize) -> (DType, &'static [DotLoop<T>]) {
        if depth < self.lanes {
            return (T::DTYPE, std::slice::from_ref(&self.reader(many).short_dots));
        }
        match self.narrow_dots.iter().find(|(dtypes, _)| *dtypes == [few, many]) {
            Some((_, loops)) if depth >= LONGEST_STEP => (few, loops),
            _ => (T::DTYPE, self.reader(many).dots),
        }
    }
}

#[cfg(target_arch = "x86_64")]
impl<T> Kernels<T> {
    fn with<V: Masked<Lane = T>>(self) -> Self {
        Self { masked: V::LOOPS, ..self }
    }
}

pub trait Number: Lane {
    /// # Safety
    /// The CPU has that level.
    unsafe fn kernels(level: Level) -> Kernels<Self>;
}

/// A module with the loops, compiled for some target features.
macro_rules! level {
    ($name:ident $(, $features:literal)?) => {
        mod $name {
            use super::*;

            $(#[target_feature(enable = $features)])?
            pub unsafe fn tile<V: Load<B>, B, const R: usize, const W: usize, const S: bool>(
                operands: &Tile<V::Lane>,
            ) {
                // SAFETY: passed on from the caller.
                unsafe { tiles::tile::<V, B, R, W, S>(operands) }
            }

            $(#[target_feature(enable = $features)])?
            pub unsafe fn dots<V: Load<A> + Load<B>, A, B, const R: usize>(operands: &Dots<V::Lane>) {
                // SAFETY: passed on from the caller.
                unsafe { dots::dots::<V, A, B, R>(operands) }
            }

            $(#[target_feature(enable = $features)])?
            pub unsafe fn widen<V: Load<S>, S>(from: Rows, size: [usize; 2], to: *mut V::Lane, stride: usize)
            where
                [V::Lane; 1]: Load<S, Lane = V::Lane>,
            {
                // SAFETY: passed on from the caller.
                unsafe { super::widen::<V, S>(from, size, to, stride) }
            }
        }
    };
}

level!(baseline);
#[cfg(target_arch = "x86_64")]
level!(avx2, "avx2,fma,f16c");
#[cfg(target_arch = "x86_64")]
level!(avx512, "avx512f,avx512bw");

/// The [`Kernels`] of a vector type. Its tiles are `$width` vectors wide, and its dots take each
/// number of `$rows` that the registers can hold.
macro_rules! kernels {
    ($level:ident, $V:ty, $width:literal, $rows:tt, [$($S:ty),*] $(, pairs $pair_rows:tt)?) => {{
        type V = $V;
        type T = <V as Vector>::Lane;
        const KERNELS: Kernels<T> = Kernels {
            tiles: &Tiles {
                columns: $width * V::LANES,
                by_rows: kernels!(@tiles $level, Same<T>, $width, false),
                narrow: $level::tile::<V, Same<T>, ROWS, { usize::div_ceil($width, 2) }, false>,
            },
            lanes: V::LANES,
            readers: &[
                kernels!(@reader $level, $width, $rows, T::DTYPE, Same<T>),
                $(kernels!(@reader $level, $width, $rows, <$S>::DTYPE, $S),)*
            ],
            narrow_dots: &[$(
                ([DType::I8, DType::I8], kernels!(@dots $level, Pairs<V>, i8, i8, $pair_rows)),
                ([DType::I8, DType::U8], kernels!(@dots $level, Pairs<V>, i8, u8, $pair_rows)),
                ([DType::U8, DType::I8], kernels!(@dots $level, Pairs<V>, u8, i8, $pair_rows)),
                ([DType::U8, DType::U8], kernels!(@dots $level, Pairs<V>, u8, u8, $pair_rows)),
            )?],
            masked: &[],
        };
        KERNELS
    }};
    (@reader $level:ident, $width:literal, $rows:tt, $dtype:expr, $S:ty) => {
        Reader {
            dtype: $dtype,
            streamed: kernels!(@tiles $level, $S, $width, true),
            dots: kernels!(@dots $level, V, Same<T>, $S, $rows),
            short_dots: baseline::dots::<[T; 1], Same<T>, $S, 1>,
            widen: $level::widen::<V, $S>,
        }
    };
    (@tiles $level:ident, $S:ty, $width:literal, $streams:literal) => {
        [
            $level::tile::<V, $S, 1, $width, $streams>,
            $level::tile::<V, $S, 2, $width, $streams>,
            $level::tile::<V, $S, 3, $width, $streams>,
            $level::tile::<V, $S, 4, $width, $streams>,
            $level::tile::<V, $S, 5, $width, $streams>,
            $level::tile::<V, $S, 6, $width, $streams>,
        ]
    };
    (@dots $level:ident, $V:ty, $A:ty, $B:ty, [$($rows:literal)*]) => {
        &[$($level::dots::<$V, $A, $B, $rows>),*]
    };
}

macro_rules! numbers {
    ($($T:ty: |$level:pat_param| $kernels:expr;)*) => {$(
        impl Number for $T {
            unsafe fn kernels($level: Level) -> Kernels<Self> {
                $kernels
            }
        }
    )*};
}

#[cfg(target_arch = "x86_64")]
numbers! {
    f32: |level| match level {
        Level::Avx512 => kernels!(avx512, __m512, 4, [1 2 3 4], [f16, bf16]).with::<__m512>(),
        Level::Avx2 => kernels!(avx2, __m256, 2, [1 2], [f16, bf16]).with::<__m256>(),
        Level::Baseline => kernels!(baseline, [f32; 4], 2, [1 2], [f16, bf16]),
    };
    f64: |level| match level {
        Level::Avx512 => kernels!(avx512, __m512d, 4, [1 2 3 4], []).with::<__m512d>(),
        Level::Avx2 => kernels!(avx2, __m256d, 2, [1 2], []).with::<__m256d>(),
        Level::Baseline => kernels!(baseline, [f64; 2], 2, [1 2], []),
    };
    i32: |level| match level {
        Level::Avx512 => kernels!(avx512, __m512i, 4, [1 2], [i8, u8], pairs [1 2 3 4]),
        Level::Avx2 => kernels!(avx2, __m256i, 2, [1 2], [i8, u8], pairs [1 2]),
        Level::Baseline => kernels!(baseline, [i32; 4], 1, [1], [i8, u8]),
    };
}

#[cfg(target_arch = "aarch64")]
numbers! {
    f32: |_| kernels!(baseline, float32x4_t, 4, [1 2 3 4], [f16, bf16]);
    f64: |_| kernels!(baseline, float64x2_t, 4, [1 2 3 4], []);
    i32: |_| kernels!(baseline, int32x4_t, 4, [1 2], [i8, u8], pairs [1 2 3 4]);
}

numbers! {
    i64: |_| kernels!(baseline, [i64; 2], 1, [1], []);
}
