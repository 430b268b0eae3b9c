//! Finds an eigenvector from its eigenvalue, where faer's back substitution has overflowed. It does
//! for a long Jordan chain, such as that of a shift.

use faer::{MatRef, c64};

use crate::number::Number;
use crate::scaling::{exponent, scale};
use crate::space::{Meter, vector};
use crate::svd::sign;

pub struct InverseIteration {
    /// Row-major.
    upper: Vec<c64>,
    pub vector: Vec<c64>,
}

impl InverseIteration {
    pub fn new(n: usize, meter: Meter) -> Option<Self> {
        Some(Self { upper: vector(n.checked_mul(n)?, meter)?, vector: vector(n, meter)? })
    }

    /// The entries of `a` are of moderate size. Each `seed` starts from another vector, so that a
    /// repeated eigenvalue gets independent ones if it has them.
    pub fn solve<T: Number>(&mut self, a: MatRef<T>, value: c64, seed: usize) {
        let (n, upper, x) = (self.vector.len(), &mut self.upper, &mut self.vector);
        for (place, slot) in upper.iter_mut().enumerate() {
            let ([re, im], is_diagonal) = (a[(place / n, place % n)].parts(), place % (n + 1) == 0);
            *slot = c64::new(re, im) - if is_diagonal { value } else { c64::default() };
        }
        let least = scale(f64::EPSILON, exponent(upper.iter().copied()));
        for k in 0..n {
            let pivot =
                (k..n).rev().max_by_key(|&i| upper[i * n + k].size().to_bits()).unwrap_or(k);
            (k..n).for_each(|j| upper.swap(k * n + j, pivot * n + j));
            let (above, below) = upper.split_at_mut((k + 1) * n);
            let row = &mut above[k * n + k..];
            row[0] = if row[0].size() < least { least.into() } else { row[0] };
            // Such matrices are mostly zeros, so that this takes far less than cubic time.
            for other in below.chunks_mut(n).filter(|other| other[k].size() != 0.0) {
                let factor = other[k] / row[0];
                other[k..].iter_mut().zip(&*row).for_each(|(slot, entry)| *slot -= factor * entry);
            }
        }
        x.iter_mut().enumerate().for_each(|(i, slot)| *slot = sign(seed * n + i).into());
        for i in (0..n).rev() {
            let known: c64 = (i + 1..n).map(|j| upper[i * n + j] * x[j]).sum();
            x[i] = (x[i] - known) / upper[i * n + i];
            if x[i].size() > 1e100 {
                x.iter_mut().for_each(|element| *element = scale(*element, -332));
            }
        }
    }
}
