//! Matrix decompositions on faer, apart so that an edit elsewhere never recompiles them. Nothing
//! public here is generic, since generic code is compiled in the crate that calls it.
//!
//! Each type holds the working space for matrices of one size, and serves a whole batch. Its `new`
//! returns `None` where a [`Meter`] or the system refuses that space, and nothing later allocates.
//!
//! Matrices are row-major, finite and not empty. Each decomposition writes its results, and returns
//! `None` where there are none. They need more stack than a Java thread may have left.

mod balance;
mod eig;
mod inverse_iteration;
mod lu;
mod number;
mod qr;
mod scaling;
mod space;
mod svd;
mod symmetric;

use bytemuck::{cast_slice, cast_slice_mut};
use eig::{Eig, Spectrum};
use lu::Lu;
use qr::Qr;
pub use space::Meter;
use svd::{Svd, Vectors};
use symmetric::{Cholesky, Eigh};

/// A decomposition, and what its [`Solver`] gives.
#[derive(Clone, Copy)]
pub enum Task {
    /// `x`, for a right side of so many columns.
    Solve { columns: usize, is_upper: bool },
    /// The determinant, its sign, and the real logarithm of its magnitude.
    Determinant,
    /// The lower factor.
    Cholesky,
    /// `q` of so many columns, and `r`.
    Qr { columns: usize },
    /// `u`, the real `s`, and `vh`.
    Svd { is_full: bool },
    /// The real `s`.
    SingularValues,
    /// Real values, and maybe vectors.
    Eigh { has_vectors: bool },
    /// Complex values, and maybe complex vectors.
    Eig { has_vectors: bool },
}

/// Decomposes one matrix of each input into its part of each result. A complex element is its two
/// parts in turn.
pub type Solver = Box<dyn FnMut([&[f64]; 2], [&mut [f64]; 3]) -> Option<()>>;

/// For matrices of this many rows and columns.
pub fn solver(task: Task, size: [usize; 2], is_complex: bool, meter: Meter) -> Option<Solver> {
    if is_complex { typed::<faer::c64>(task, size, meter) } else { typed::<f64>(task, size, meter) }
}

fn typed<T: Spectrum>(task: Task, [m, n]: [usize; 2], meter: Meter) -> Option<Solver> {
    Some(match task {
        Task::Solve { columns, is_upper } => {
            let lu = Lu::<T>::new(n, columns, meter)?;
            let mut lu = if is_upper { lu.for_upper() } else { lu };
            Box::new(move |[a, b], [x, ..]| {
                lu.solve(cast_slice(a), cast_slice(b), cast_slice_mut(x))
            })
        }
        Task::Determinant => {
            let mut lu = Lu::<T>::new(n, 0, meter)?;
            Box::new(move |[a, _], [det, sign, log]| {
                (cast_slice_mut(det)[0], cast_slice_mut(sign)[0], log[0]) =
                    lu.determinant(cast_slice(a));
                Some(())
            })
        }
        Task::Cholesky => {
            let mut cholesky = Cholesky::<T>::new(n, meter)?;
            Box::new(move |[a, _], [l, ..]| cholesky.factor(cast_slice(a), cast_slice_mut(l)))
        }
        Task::Qr { columns } => {
            let mut qr = Qr::<T>::new(m, n, columns, meter)?;
            Box::new(move |[a, _], [q, r, _]| {
                qr.factor(cast_slice(a), cast_slice_mut(q), cast_slice_mut(r));
                Some(())
            })
        }
        Task::Svd { is_full } => {
            let vectors = if is_full { Vectors::Full } else { Vectors::Thin };
            let mut svd = Svd::<T>::new(m, n, vectors, meter)?;
            Box::new(move |[a, _], [u, s, vh]| {
                svd.factor(cast_slice(a), cast_slice_mut(u), s, cast_slice_mut(vh))
            })
        }
        Task::SingularValues => {
            let mut svd = Svd::<T>::new(m, n, Vectors::No, meter)?;
            Box::new(move |[a, _], [s, ..]| svd.factor(cast_slice(a), &mut [], s, &mut []))
        }
        Task::Eigh { has_vectors } => {
            let mut eigh = Eigh::<T>::new(n, has_vectors, meter)?;
            Box::new(move |[a, _], [values, vectors, _]| {
                eigh.factor(cast_slice(a), values, cast_slice_mut(vectors))
            })
        }
        Task::Eig { has_vectors } => {
            let mut eig = Eig::<T>::new(n, has_vectors, meter)?;
            Box::new(move |[a, _], [values, vectors, _]| {
                eig.factor(cast_slice(a), cast_slice_mut(values), cast_slice_mut(vectors))
            })
        }
    })
}
