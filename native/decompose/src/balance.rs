//! Balancing, which keeps a matrix's eigenvalues and makes them less sensitive to rounding. LAPACK
//! does it before it looks for them, and faer doesn't.

use faer::MatMut;

use crate::number::Number;
use crate::scaling::scale;
use crate::space::{Meter, vector};

/// A sweep that changes anything shrinks the matrix, so this only bounds a slow approach.
const MOST_SWEEPS: usize = 100;

/// Row `i` of an eigenvector of the balanced matrix, times `2^powers[i]`, is row `order[i]` of the
/// original's.
pub struct Balance {
    pub order: Vec<usize>,
    pub powers: Vec<i32>,
}

impl Balance {
    pub fn new(n: usize, meter: Meter) -> Option<Self> {
        Some(Self { order: vector(n, meter)?, powers: vector(n, meter)? })
    }

    /// Fills `balanced` from the elements of the original.
    pub fn apply<T: Number>(&mut self, a: impl Fn(usize, usize) -> T, mut balanced: MatMut<T>) {
        let core = self.isolate(|i, j| i == j || a(i, j).size() == 0.0);
        let n = self.order.len();
        for (j, i) in (0..n).flat_map(|j| (0..n).map(move |i| (j, i))) {
            balanced[(i, j)] = a(self.order[i], self.order[j]);
        }
        self.powers.fill(0);
        for _ in 0..MOST_SWEEPS {
            let mut has_changed = false;
            for i in core.clone() {
                // With the diagonal in both norms, a nearly triangular matrix isn't scaled without end.
                let column: f64 = core.clone().map(|k| balanced[(k, i)].size()).sum();
                let row: f64 = core.clone().map(|k| balanced[(i, k)].size()).sum();
                let power = (libm::frexp(row).1 - libm::frexp(column).1) / 2;
                if scale(column, power) + scale(row, -power) < 0.95 * (column + row) {
                    for k in (0..n).filter(|&k| k != i) {
                        balanced[(k, i)] = scale(balanced[(k, i)], power);
                        balanced[(i, k)] = scale(balanced[(i, k)], -power);
                    }
                    self.powers[i] += power;
                    has_changed = true;
                }
            }
            if !has_changed {
                break;
            }
        }
    }

    /// Moves to the ends each row or column that has nothing off the diagonal, whose eigenvalue is
    /// then exact. Returns the positions of the rest.
    fn isolate(&mut self, is_clear: impl Fn(usize, usize) -> bool) -> std::ops::Range<usize> {
        let order = &mut self.order;
        order.iter_mut().enumerate().for_each(|(i, place)| *place = i);
        let mut core = 0..order.len();
        loop {
            let rest = &order[core.clone()];
            let row = rest.iter().rposition(|&i| rest.iter().all(|&j| is_clear(i, j)));
            let column = || rest.iter().position(|&j| rest.iter().all(|&i| is_clear(i, j)));
            if let Some(row) = row {
                core.end -= 1;
                order.swap(core.start + row, core.end);
            } else if let Some(column) = column() {
                order.swap(core.start + column, core.start);
                core.start += 1;
            } else {
                return core;
            }
        }
    }
}
