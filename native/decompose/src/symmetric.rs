//! Decompositions of a symmetric matrix, of which only the lower triangle is read.

use faer::Par;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::evd::{ComputeEigenvectors, self_adjoint_evd, self_adjoint_evd_scratch};
use faer::prelude::default;

use crate::scaling::{even_exponent, scale, store};
use crate::space::{Dense, Meter, scratch, vector};

pub struct Cholesky {
    factor: Dense,
    powers: Vec<i32>,
    scratch: MemBuffer,
}

impl Cholesky {
    pub fn new(n: usize, meter: Meter) -> Option<Self> {
        Some(Self {
            factor: Dense::new(n, n, meter)?,
            powers: vector(n, meter)?,
            scratch: scratch(cholesky_in_place_scratch::<f64>(n, Par::Seq, default()), meter)?,
        })
    }

    pub fn factor(&mut self, a: &[f64], lower: &mut [f64]) -> Option<()> {
        let (n, powers) = (self.powers.len(), &mut self.powers);
        // Row `i` and column `i` are both divided by about the root of their diagonal entry.
        (0..n).for_each(|i| powers[i] = libm::frexp(a[i * n + i]).1 / 2);
        let scaled = |i: usize, j: usize| scale(a[i * n + j], -powers[i] - powers[j]);
        self.factor.fill(|i, j| if j <= i { scaled(i, j) } else { 0.0 });
        let stack = MemStack::new(&mut self.scratch);
        cholesky_in_place(self.factor.view_mut(), default(), Par::Seq, stack, default()).ok()?;
        for (i, row) in lower.chunks_mut(n).enumerate() {
            let (left, right) = row.split_at_mut(i + 1);
            store(self.factor.view().submatrix(i, 0, 1, i + 1), powers[i], left);
            right.fill(0.0);
        }
        Some(())
    }
}

pub struct Eigh {
    matrix: Dense,
    values: Dense,
    vectors: Dense,
    scratch: MemBuffer,
}

impl Eigh {
    pub fn new(n: usize, has_vectors: bool, meter: Meter) -> Option<Self> {
        let wanted = if has_vectors { ComputeEigenvectors::Yes } else { ComputeEigenvectors::No };
        let needs = self_adjoint_evd_scratch::<f64>(n, wanted, Par::Seq, default());
        Some(Self {
            matrix: Dense::new(n, n, meter)?,
            values: Dense::new(n, 1, meter)?,
            vectors: Dense::new(n, if has_vectors { n } else { 0 }, meter)?,
            scratch: scratch(needs, meter)?,
        })
    }

    /// `vectors` is empty if none are wanted.
    pub fn factor(&mut self, a: &[f64], values: &mut [f64], vectors: &mut [f64]) -> Option<()> {
        let n = values.len();
        let power = even_exponent((0..n).flat_map(|i| &a[i * n..][..=i]).copied());
        self.matrix.fill(|i, j| if j <= i { scale(a[i * n + j], -power) } else { 0.0 });
        self.vectors.fill(|_, _| 0.0);
        let (s, u) = (self.values.view_mut().col_mut(0).as_diagonal_mut(), self.vectors.view_mut());
        let stack = MemStack::new(&mut self.scratch);
        let u = (!vectors.is_empty()).then_some(u);
        self_adjoint_evd(self.matrix.view(), s, u, Par::Seq, stack, default()).ok()?;
        store(self.values.view(), power, values);
        store(self.vectors.view(), 0, vectors);
        Some(())
    }
}
