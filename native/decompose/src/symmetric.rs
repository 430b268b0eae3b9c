//! Decompositions of a symmetric or Hermitian matrix, of which only the lower triangle is read.

use std::cmp::Ordering;

use faer::Par;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::evd::{ComputeEigenvectors, self_adjoint_evd, self_adjoint_evd_scratch};
use faer::prelude::default;

use crate::number::Number;
use crate::scaling::{even_exponent, scale, store, store_real};
use crate::space::{Dense, Meter, scratch, vector};

/// An element of the lower triangle, with zeros above it. The diagonal is real, whatever it holds.
fn lower_part<T: Number>(a: &[T], n: usize, i: usize, j: usize) -> T {
    match j.cmp(&i) {
        Ordering::Less => a[i * n + j],
        Ordering::Equal => T::from(a[i * n + j].parts()[0]),
        Ordering::Greater => T::default(),
    }
}

pub struct Cholesky<T> {
    factor: Dense<T>,
    powers: Vec<i32>,
    scratch: MemBuffer,
}

impl<T: Number> Cholesky<T> {
    pub fn new(n: usize, meter: Meter) -> Option<Self> {
        Some(Self {
            factor: Dense::new(n, n, meter)?,
            powers: vector(n, meter)?,
            scratch: scratch(cholesky_in_place_scratch::<T>(n, Par::Seq, default()), meter)?,
        })
    }

    pub fn factor(&mut self, a: &[T], lower: &mut [T]) -> Option<()> {
        let (n, powers) = (self.powers.len(), &mut self.powers);
        // Row `i` and column `i` are both divided by about the root of their diagonal entry.
        (0..n).for_each(|i| powers[i] = libm::frexp(a[i * n + i].parts()[0]).1 / 2);
        self.factor.fill(|i, j| scale(lower_part(a, n, i, j), -powers[i] - powers[j]));
        let stack = MemStack::new(&mut self.scratch);
        cholesky_in_place(self.factor.view_mut(), default(), Par::Seq, stack, default()).ok()?;
        for (i, row) in lower.chunks_mut(n).enumerate() {
            let (left, right) = row.split_at_mut(i + 1);
            store(self.factor.view().submatrix(i, 0, 1, i + 1), powers[i], left);
            right.fill(T::default());
        }
        Some(())
    }
}

pub struct Eigh<T> {
    matrix: Dense<T>,
    values: Dense<T>,
    vectors: Dense<T>,
    scratch: MemBuffer,
}

impl<T: Number> Eigh<T> {
    pub fn new(n: usize, has_vectors: bool, meter: Meter) -> Option<Self> {
        let wanted = if has_vectors { ComputeEigenvectors::Yes } else { ComputeEigenvectors::No };
        let needs = self_adjoint_evd_scratch::<T>(n, wanted, Par::Seq, default());
        Some(Self {
            matrix: Dense::new(n, n, meter)?,
            values: Dense::new(n, 1, meter)?,
            vectors: Dense::new(n, if has_vectors { n } else { 0 }, meter)?,
            scratch: scratch(needs, meter)?,
        })
    }

    /// `vectors` is empty if none are wanted.
    pub fn factor(&mut self, a: &[T], values: &mut [f64], vectors: &mut [T]) -> Option<()> {
        let n = values.len();
        let power = even_exponent((0..n).flat_map(|i| &a[i * n..][..=i]).copied());
        self.matrix.fill(|i, j| scale(lower_part(a, n, i, j), -power));
        self.vectors.fill(|_, _| T::default());
        let (s, u) = (self.values.view_mut().col_mut(0).as_diagonal_mut(), self.vectors.view_mut());
        let stack = MemStack::new(&mut self.scratch);
        let u = (!vectors.is_empty()).then_some(u);
        self_adjoint_evd(self.matrix.view(), s, u, Par::Seq, stack, default()).ok()?;
        store_real(self.values.view(), power, values);
        store(self.vectors.view(), 0, vectors);
        Some(())
    }
}
