//! The singular value decomposition.
//!
//! faer's divide and conquer, which it uses from 128 columns on, is silently wrong for many sparse
//! or rank-deficient matrices. So its result is checked, and QR iteration is the fallback.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::matmul::matmul_with_conj;
pub use faer::linalg::svd::ComputeSvdVectors as Vectors;
use faer::linalg::svd::{self, SvdParams};
use faer::prelude::{Reborrow, ReborrowMut};
use faer::{Accum, Auto, Conj, MatMut, MatRef, Par};

use crate::number::Number;
use crate::scaling::{even_exponent, scale, store, store_real};
use crate::space::{Dense, Meter, scratch};

/// A result is checked on this many vectors of random signs, which costs far less than in full.
const PROBES: usize = 4;

/// A wide matrix is transposed, so all of these are those of a tall one.
pub struct Svd<T> {
    is_wide: bool,
    has_vectors: Vectors,
    tall: Dense<T>,
    u: Dense<T>,
    s: Dense<T>,
    v: Dense<T>,
    /// Room for the check, unless divide and conquer is not used.
    probes: Option<[Dense<T>; 2]>,
    scratch: MemBuffer,
}

fn by_division<T: Number>() -> SvdParams {
    Auto::<T>::auto()
}

fn by_iteration<T: Number>() -> SvdParams {
    SvdParams { recursion_threshold: usize::MAX, ..by_division::<T>() }
}

impl<T: Number> Svd<T> {
    pub fn new(rows: usize, columns: usize, vectors: Vectors, meter: Meter) -> Option<Self> {
        let (m, n) = (rows.max(columns), rows.min(columns));
        let (left, right) = match vectors {
            Vectors::No => (0, 0),
            Vectors::Thin => (n, n),
            Vectors::Full => (m, n),
        };
        // Without vectors there is nothing to check the values against, and iteration costs little.
        let divides = right >= by_division::<T>().recursion_threshold;
        let needs = |params: SvdParams| {
            svd::svd_scratch::<T>(m, n, vectors, vectors, Par::Seq, params.into())
        };
        let first = if divides { by_division::<T>() } else { by_iteration::<T>() };
        Some(Self {
            is_wide: rows < columns,
            has_vectors: vectors,
            tall: Dense::new(m, n, meter)?,
            u: Dense::new(m, left, meter)?,
            s: Dense::new(n, 1, meter)?,
            v: Dense::new(n, right, meter)?,
            probes: match divides {
                true => Some([Dense::new(m, PROBES, meter)?, Dense::new(m, PROBES, meter)?]),
                false => None,
            },
            scratch: scratch(needs(first).or(needs(by_iteration::<T>())), meter)?,
        })
    }

    /// `u` and `vh` are empty if no vectors are wanted.
    pub fn factor(&mut self, a: &[T], u: &mut [T], s: &mut [f64], vh: &mut [T]) -> Option<()> {
        let ((m, n), power) = (self.tall.view().shape(), even_exponent(a.iter().copied()));
        let [down, across] = if self.is_wide { [1, m] } else { [n, 1] };
        self.tall.fill(|i, j| scale(a[i * down + j * across], -power));
        if !(self.probes.is_some() && self.run(by_division::<T>()) && self.is_right()) {
            self.run(by_iteration::<T>()).then_some(())?;
        }
        let (left, right) = if self.is_wide { (&self.v, &self.u) } else { (&self.u, &self.v) };
        store(left.view(), 0, u);
        store_real(self.s.view(), power, s);
        store(right.view().transpose(), 0, vh);
        // The factors of the transpose are the conjugates of the matrix's own.
        let conjugated = if self.is_wide { u } else { vh };
        conjugated.iter_mut().for_each(|value| *value = value.conjugate());
        Some(())
    }

    fn run(&mut self, params: SvdParams) -> bool {
        let [u, v] = [&mut self.u, &mut self.v].map(|vectors| {
            vectors.fill(|_, _| T::default());
            (self.has_vectors != Vectors::No).then(|| vectors.view_mut())
        });
        let s = self.s.view_mut().col_mut(0).as_diagonal_mut();
        let stack = MemStack::new(&mut self.scratch);
        svd::svd(self.tall.view(), s, u, v, Par::Seq, stack, params.into()).is_ok()
    }

    /// Whether the values descend, and the factors are orthonormal and multiply back.
    fn is_right(&mut self) -> bool {
        let Some([x, y]) = &mut self.probes else { return false };
        let (a, u, v) = (self.tall.view(), self.u.view(), self.v.view());
        let s = |i: usize| self.s.view()[(i, 0)].parts()[0];
        let (m, n) = a.shape();
        let allowed = 2.0 * m as f64 * f64::EPSILON * (PROBES as f64).sqrt();
        let signs = |i, j| T::from(sign(i * PROBES + j));
        let mut is_orthonormal = |q: MatRef<T>| {
            x.fill(signs);
            let (x, mut y) = (top(x, q.ncols()), top(y, q.nrows()));
            multiply(y.rb_mut(), q, x.rb());
            distance(x, (q.transpose(), Conj::Yes), y.rb()) <= allowed
        };
        let descends = (1..n).all(|i| s(i - 1) >= s(i) && s(i) >= 0.0);
        if !(descends && is_orthonormal(u) && is_orthonormal(v)) {
            return false;
        }
        // `a v x` must be `u s x`.
        x.fill(signs);
        multiply(top(y, n), v, top(x, n).rb());
        multiply(top(x, m), a, top(y, n).rb());
        y.fill(|i, j| if i < n { T::from(s(i)) * signs(i, j) } else { T::default() });
        distance(top(x, m), (u.subcols(0, n), Conj::No), top(y, n).rb()) <= allowed * s(0)
    }
}

fn top<T: Number>(matrix: &mut Dense<T>, rows: usize) -> MatMut<'_, T> {
    matrix.view_mut().subrows_mut(0, rows)
}

fn multiply<T: Number>(out: MatMut<T>, a: MatRef<T>, b: MatRef<T>) {
    matmul_with_conj(out, Accum::Replace, a, Conj::No, b, Conj::No, T::from(1.0), Par::Seq);
}

/// How far `a @ b` is from `wanted`, which is overwritten.
fn distance<T: Number>(mut wanted: MatMut<T>, (a, conj): (MatRef<T>, Conj), b: MatRef<T>) -> f64 {
    matmul_with_conj(wanted.rb_mut(), Accum::Add, a, conj, b, Conj::No, T::from(-1.0), Par::Seq);
    wanted.rb().norm_l2()
}

/// A fixed sequence of 1 and -1 with no pattern that a matrix would share.
pub fn sign(index: usize) -> f64 {
    let mixed = (index as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    if (mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93) >> 63 == 0 { 1.0 } else { -1.0 }
}
