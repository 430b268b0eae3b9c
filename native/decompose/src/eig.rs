//! The eigenvalues and eigenvectors of any square matrix.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::evd::{ComputeEigenvectors, evd_cplx, evd_real, evd_scratch};
use faer::prelude::default;
use faer::{MatMut, Par, c64};

use crate::balance::Balance;
use crate::inverse_iteration::InverseIteration;
use crate::number::Number;
use crate::scaling::{even_exponent, exponent, scale};
use crate::space::{Dense, Meter, scratch};

const MOST_UNBALANCED: i32 = 960;

pub struct Eig<T> {
    matrix: Dense<T>,
    balance: Balance,
    /// For a real matrix, the second column has the imaginary parts.
    values: Dense<T>,
    vectors: Dense<T>,
    fallback: InverseIteration,
    scratch: MemBuffer,
}

impl<T: Spectrum> Eig<T> {
    pub fn new(n: usize, has_vectors: bool, meter: Meter) -> Option<Self> {
        let wanted = if has_vectors { ComputeEigenvectors::Yes } else { ComputeEigenvectors::No };
        let needs = evd_scratch::<T>(n, ComputeEigenvectors::No, wanted, Par::Seq, default());
        Some(Self {
            matrix: Dense::new(n, n, meter)?,
            balance: Balance::new(n, meter)?,
            values: Dense::new(n, 2, meter)?,
            vectors: Dense::new(n, if has_vectors { n } else { 0 }, meter)?,
            fallback: InverseIteration::new(if has_vectors { n } else { 0 }, meter)?,
            scratch: scratch(needs, meter)?,
        })
    }

    /// `vectors` is empty if none are wanted.
    pub fn factor(&mut self, a: &[T], values: &mut [c64], vectors: &mut [c64]) -> Option<()> {
        // Balancing may raise the least elements, so before it they are lowered only as far as keeps
        // its sums finite.
        let (n, greatest) = (values.len(), even_exponent(a.iter().copied()));
        let before = greatest.min((greatest - MOST_UNBALANCED).max(0));
        self.balance.apply(|i, j| scale(a[i * n + j], -before), self.matrix.view_mut());
        let (mut balanced, places) = (self.matrix.view_mut(), (0..n * n).map(|i| (i % n, i / n)));
        let after = even_exponent(places.clone().map(|place| balanced[place]));
        places.for_each(|place| balanced[place] = scale(balanced[place], -after));
        let power = before + after;
        // faer doesn't report an iteration that fails to converge, but leaves those values unset.
        self.values.fill(|_, _| T::from(f64::NAN));
        T::decompose(self)?;
        for (j, value) in values.iter_mut().enumerate() {
            *value = T::value(self, j);
        }
        values.iter().all(|value| value.is_finite()).then_some(())?;
        if !vectors.is_empty() {
            (0..n).try_for_each(|j| self.store_vector(j, vectors))?;
        }
        values.iter_mut().for_each(|value| *value = scale(*value, power));
        Some(())
    }

    /// As LAPACK's, it has length 1, and its greatest element is real.
    fn store_vector(&mut self, j: usize, vectors: &mut [c64]) -> Option<()> {
        let n = self.balance.order.len();
        for i in 0..n {
            self.fallback.vector[i] = T::vector(self, i, j);
        }
        if !self.fallback.vector.iter().all(|element| element.is_finite()) {
            let value = T::value(self, j);
            self.fallback.solve(self.matrix.view(), value, j);
        }
        let (Balance { order, powers }, x) = (&self.balance, &self.fallback.vector);
        let present = (0..n).filter(|&i| x[i].size() != 0.0);
        let top = present.map(|i| exponent([x[i]].into_iter()) + powers[i]).max()?;
        let element = |i: usize| scale(x[i], powers[i] - top);
        let length = (0..n).map(|i| element(i).norm_sqr()).sum::<f64>().sqrt();
        let size = |&i: &usize| element(i).norm_sqr().to_bits();
        let greatest = (0..n).rev().max_by_key(size)?;
        let turn = element(greatest).conj() / element(greatest).modulus();
        for i in 0..n {
            // The sum turns -0 into 0.
            vectors[order[i] * n + j] = element(i) * turn / length + c64::default();
        }
        vectors[order[greatest] * n + j].im = 0.0;
        length.is_finite().then_some(())
    }
}

/// What differs between faer's real and complex decompositions.
pub trait Spectrum: Number {
    fn decompose(eig: &mut Eig<Self>) -> Option<()>;

    fn value(eig: &Eig<Self>, j: usize) -> c64;

    /// Element `i` of eigenvector `j`.
    fn vector(eig: &Eig<Self>, i: usize, j: usize) -> c64;
}

fn unless_empty<T: Number>(vectors: &mut Dense<T>) -> Option<MatMut<'_, T>> {
    Some(vectors.view_mut()).filter(|vectors| vectors.ncols() > 0)
}

impl Spectrum for f64 {
    fn decompose(eig: &mut Eig<Self>) -> Option<()> {
        let (re, im) = eig.values.view_mut().two_cols_mut(0, 1);
        let (re, im) = (re.as_diagonal_mut(), im.as_diagonal_mut());
        let (vectors, stack) = (unless_empty(&mut eig.vectors), MemStack::new(&mut eig.scratch));
        evd_real(eig.matrix.view(), re, im, None, vectors, Par::Seq, stack, default()).ok()
    }

    fn value(eig: &Eig<Self>, j: usize) -> c64 {
        c64::new(eig.values.view()[(j, 0)], eig.values.view()[(j, 1)])
    }

    /// A conjugate pair, whose first value is above the real axis, has its parts in two columns.
    fn vector(eig: &Eig<Self>, i: usize, j: usize) -> c64 {
        let (vectors, im) = (eig.vectors.view(), Self::value(eig, j).im);
        if im > 0.0 {
            c64::new(vectors[(i, j)], vectors[(i, j + 1)])
        } else if im < 0.0 {
            c64::new(vectors[(i, j - 1)], -vectors[(i, j)])
        } else {
            vectors[(i, j)].into()
        }
    }
}

impl Spectrum for c64 {
    fn decompose(eig: &mut Eig<Self>) -> Option<()> {
        let values = eig.values.view_mut().col_mut(0).as_diagonal_mut();
        let (vectors, stack) = (unless_empty(&mut eig.vectors), MemStack::new(&mut eig.scratch));
        evd_cplx(eig.matrix.view(), values, None, vectors, Par::Seq, stack, default()).ok()
    }

    fn value(eig: &Eig<Self>, j: usize) -> c64 {
        eig.values.view()[(j, 0)]
    }

    fn vector(eig: &Eig<Self>, i: usize, j: usize) -> c64 {
        eig.vectors.view()[(i, j)]
    }
}
