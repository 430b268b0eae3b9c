//! Linear systems and determinants, by elimination with partial pivoting.

use faer::Par;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::lu::partial_pivoting::factor::{lu_in_place, lu_in_place_scratch};
use faer::linalg::triangular_solve::{
    solve_unit_lower_triangular_in_place, solve_upper_triangular_in_place,
};
use faer::prelude::{Reborrow, ReborrowMut, default};

use crate::number::Number;
use crate::scaling::{lossless_exponent, scale, store};
use crate::space::{Dense, Meter, scratch, vector};

/// The columns of a right side are taken this many at a time, to bound the working space.
const SOLVED_AT_ONCE: usize = 512;

pub struct Lu<T> {
    n: usize,
    /// Whether each matrix is upper triangular, and so is its own factor.
    is_upper: bool,
    factors: Dense<T>,
    solution: Dense<T>,
    /// The row of the matrix that each row of the factors is, and the reverse.
    order: [Vec<usize>; 2],
    /// The powers of two taken from each row, and then from each column, to bring it near 1.
    powers: [Vec<i32>; 2],
    scratch: MemBuffer,
}

impl<T: Number> Lu<T> {
    /// For `n` x `n` matrices, and right sides of so many columns.
    pub fn new(n: usize, columns: usize, meter: Meter) -> Option<Self> {
        Some(Self {
            n,
            is_upper: false,
            factors: Dense::new(n, n, meter)?,
            solution: Dense::new(n, columns.min(SOLVED_AT_ONCE), meter)?,
            order: [vector(n, meter)?, vector(n, meter)?],
            powers: [vector(n, meter)?, vector(n, meter)?],
            scratch: scratch(lu_in_place_scratch::<usize, T>(n, n, Par::Seq, default()), meter)?,
        })
    }

    /// For matrices with zeros below the diagonal.
    pub fn for_upper(mut self) -> Self {
        self.order[0].iter_mut().enumerate().for_each(|(i, row)| *row = i);
        Self { is_upper: true, ..self }
    }

    /// Returns how many rows were swapped, unless a pivot is zero.
    fn factor(&mut self, a: &[T]) -> Option<usize> {
        let Self { n, factors, order: [forward, backward], powers: [rows, columns], .. } = self;
        for (power, row) in rows.iter_mut().zip(a.chunks(*n)) {
            *power = lossless_exponent(row.iter().copied());
        }
        factors.fill(|i, j| scale(a[i * *n + j], -rows[i]));
        for (j, power) in columns.iter_mut().enumerate() {
            let column = factors.column_mut(j);
            *power = lossless_exponent(column.iter().copied());
            column.iter_mut().for_each(|value| *value = scale(*value, -*power));
        }
        let stack = MemStack::new(&mut self.scratch);
        let mut swaps = 0;
        if !self.is_upper {
            let (info, _) =
                lu_in_place(factors.view_mut(), forward, backward, Par::Seq, stack, default());
            swaps = info.transposition_count;
        }
        // faer divides by a zero pivot, so those after it are NaN.
        let lu = factors.view();
        (0..*n).all(|i| lu[(i, i)].size().is_normal()).then_some(swaps)
    }

    pub fn solve(&mut self, a: &[T], b: &[T], x: &mut [T]) -> Option<()> {
        self.factor(a)?;
        let ([order, _], [rows, columns], width) = (&self.order, &self.powers, b.len() / self.n);
        for start in (0..width).step_by(SOLVED_AT_ONCE) {
            let count = SOLVED_AT_ONCE.min(width - start);
            let side = |i: usize, j: usize| scale(b[order[i] * width + start + j], -rows[order[i]]);
            self.solution.fill_first(count, side);
            let (lu, mut solution) = (self.factors.view(), self.solution.view_mut());
            let mut solution = solution.rb_mut().subcols_mut(0, count);
            if !self.is_upper {
                solve_unit_lower_triangular_in_place(lu, solution.rb_mut(), Par::Seq);
            }
            solve_upper_triangular_in_place(lu, solution.rb_mut(), Par::Seq);
            for (i, row) in x.chunks_mut(width).enumerate() {
                store(solution.rb().subrows(i, 1), -columns[i], &mut row[start..start + count]);
            }
        }
        Some(())
    }

    /// The determinant, its sign, and the logarithm of its magnitude.
    pub fn determinant(&mut self, a: &[T]) -> (T, T, f64) {
        let Some(swaps) = self.factor(a) else {
            return (T::default(), T::default(), f64::NEG_INFINITY);
        };
        let mut mantissa = T::from(if swaps % 2 == 1 { -1.0 } else { 1.0 });
        let (lu, mut power) = (self.factors.view(), self.powers.iter().flatten().sum::<i32>());
        for i in 0..self.n {
            let product = mantissa * lu[(i, i)];
            let exponent = libm::frexp(product.size()).1;
            (mantissa, power) = (scale(product, -exponent), power + exponent);
        }
        // From 1 up, so that the logarithm of a determinant of 1 is exactly 0.
        let size = mantissa.modulus();
        let log = (2.0 * size).ln() + f64::from(power - 1) * std::f64::consts::LN_2;
        (scale(mantissa, power), mantissa.map_parts(|part| part / size), log)
    }
}
