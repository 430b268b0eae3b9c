//! Fourier transforms on rustfft and realfft, apart so that an edit elsewhere never recompiles them.
//!
//! Nothing public here is generic, since generic code is compiled in the crate that calls it.

use std::sync::Arc;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use num_complex::Complex;
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};
use rustfft::{Fft, FftNum, FftPlanner};

/// What a plan is for. `len` is at least 1, and for a real transform is that of the real side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Problem {
    pub len: usize,
    pub is_inverse: bool,
    pub is_real: bool,
    pub is_double: bool,
}

/// Transforms rows of one length, without scaling them. All slices are aligned for their floats.
pub trait Plan: Send + Sync {
    fn scratch_bytes(&self) -> usize;

    /// From one row to one row. A real transform has `len / 2 + 1` elements on its complex side.
    fn run(&self, row: &[u8], out: &mut [u8], scratch: &mut [u8]);
}

impl Problem {
    /// A bound on the memory that [`Self::plan`] takes, which it can't be refused.
    pub fn plan_bytes(self) -> usize {
        let smooth = [2, 3, 5, 7, 11].into_iter().fold(self.len, |mut rest, prime| {
            while rest.is_multiple_of(prime) {
                rest /= prime;
            }
            rest
        });
        // A large prime factor is done by convolution, over up to four times the length.
        let elements = self.len.saturating_mul(if smooth == 1 { 3 } else { 16 });
        elements.saturating_mul(if self.is_double { 16 } else { 8 }).saturating_add(16 << 10)
    }

    pub fn plan(self) -> Arc<dyn Plan> {
        if self.is_double { self.typed::<f64>() } else { self.typed::<f32>() }
    }

    /// A planner keeps every plan that it has made, so each is used once.
    fn typed<T: FftNum + Pod>(self) -> Arc<dyn Plan> {
        let len = self.len;
        Arc::new(match (self.is_real, self.is_inverse) {
            (false, false) => Typed::<T>::Complex(FftPlanner::new().plan_fft_forward(len)),
            (false, true) => Typed::Complex(FftPlanner::new().plan_fft_inverse(len)),
            (true, false) => Typed::FromReal(RealFftPlanner::new().plan_fft_forward(len)),
            (true, true) => Typed::ToReal(RealFftPlanner::new().plan_fft_inverse(len)),
        })
    }
}

enum Typed<T> {
    Complex(Arc<dyn Fft<T>>),
    FromReal(Arc<dyn RealToComplex<T>>),
    ToReal(Arc<dyn ComplexToReal<T>>),
}

impl<T: FftNum + Pod> Plan for Typed<T> {
    /// The real transforms overwrite their input, so a copy of it comes first in the scratch.
    fn scratch_bytes(&self) -> usize {
        let elements = match self {
            Self::Complex(fft) => fft.get_immutable_scratch_len(),
            Self::FromReal(fft) => fft.complex_len() + fft.get_scratch_len(),
            Self::ToReal(fft) => fft.complex_len() + fft.get_scratch_len(),
        };
        elements * size_of::<Complex<T>>()
    }

    fn run(&self, row: &[u8], out: &mut [u8], scratch: &mut [u8]) {
        let scratch = cast_slice_mut::<u8, Complex<T>>(scratch);
        let outcome = match self {
            Self::Complex(fft) => {
                fft.process_immutable_with_scratch(cast_slice(row), cast_slice_mut(out), scratch);
                Ok(())
            }
            Self::FromReal(fft) => {
                let (copy, scratch) = scratch.split_at_mut(fft.complex_len());
                let copy = &mut cast_slice_mut(copy)[..fft.len()];
                copy.copy_from_slice(cast_slice(row));
                fft.process_with_scratch(copy, cast_slice_mut(out), scratch)
            }
            Self::ToReal(fft) => {
                let (copy, scratch) = scratch.split_at_mut(fft.complex_len());
                copy.copy_from_slice(cast_slice(row));
                // No real signal has these parts. NumPy ignores them, where realfft would object.
                copy[0].im = T::zero();
                if fft.len().is_multiple_of(2) {
                    copy[fft.len() / 2].im = T::zero();
                }
                fft.process_with_scratch(copy, cast_slice_mut(out), scratch)
            }
        };
        outcome.expect("the rows have the lengths of the plan");
    }
}
