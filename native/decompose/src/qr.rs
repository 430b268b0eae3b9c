//! The QR decomposition, by Householder reflections.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::householder::{
    apply_block_householder_sequence_on_the_left_in_place_scratch as reflect_scratch,
    apply_block_householder_sequence_on_the_left_in_place_with_conj as reflect,
};
use faer::linalg::qr::no_pivoting::factor::{
    qr_in_place, qr_in_place_scratch, recommended_block_size,
};
use faer::prelude::default;
use faer::{Conj, Par};

use crate::number::Number;
use crate::scaling::{even_exponent, scale, store};
use crate::space::{Dense, Meter, scratch};

pub struct Qr<T> {
    factors: Dense<T>,
    coefficients: Dense<T>,
    q: Dense<T>,
    scratch: MemBuffer,
}

impl<T: Number> Qr<T> {
    /// For `m` x `n` matrices, and a `q` of so many columns.
    pub fn new(m: usize, n: usize, columns: usize, meter: Meter) -> Option<Self> {
        let block = recommended_block_size::<T>(m, n);
        let needs = qr_in_place_scratch::<T>(m, n, block, Par::Seq, default());
        Some(Self {
            factors: Dense::new(m, n, meter)?,
            coefficients: Dense::new(block, m.min(n), meter)?,
            q: Dense::new(m, columns, meter)?,
            scratch: scratch(needs.or(reflect_scratch::<T>(m, block, columns)), meter)?,
        })
    }

    pub fn factor(&mut self, a: &[T], q: &mut [T], r: &mut [T]) {
        let ((m, n), power) = (self.factors.view().shape(), even_exponent(a.iter().copied()));
        self.factors.fill(|i, j| scale(a[i * n + j], -power));
        self.coefficients.fill(|_, _| T::default());
        let stack = MemStack::new(&mut self.scratch);
        let (factors, coefficients) = (self.factors.view_mut(), self.coefficients.view_mut());
        qr_in_place(factors, coefficients, Par::Seq, stack, default());
        let factors = self.factors.view();
        for (i, row) in r.chunks_mut(n).enumerate() {
            for (j, slot) in row.iter_mut().enumerate() {
                *slot = if j < i { T::default() } else { scale(factors[(i, j)], power) };
            }
        }
        // The reflections lie below the diagonal, with an implied 1 on it.
        for j in 0..m.min(n) {
            let column = self.factors.column_mut(j);
            column[..j].fill(T::default());
            column[j] = T::from(1.0);
        }
        self.q.fill(|i, j| T::from(f64::from(i == j)));
        let (basis, coefficients) =
            (self.factors.view().subcols(0, m.min(n)), self.coefficients.view());
        reflect(basis, coefficients, Conj::No, self.q.view_mut(), Par::Seq, stack);
        store(self.q.view(), 0, q);
    }
}
