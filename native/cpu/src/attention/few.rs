//! Attention for so few queries that they would leave most of a vector empty, as when text is
//! generated. Here the scores have a row for each query.

use super::{Head, least, with_term};
use crate::gemm::small::{Block, Small, UNIT, dots, product};
use crate::math::{exp_flushed, number};
use crate::simd::{Isa, widest};
use crate::{lanes, rows};

const FEW: usize = 4;
/// Sums restart after this many keys, which keeps long ones accurate.
const STRETCH: usize = 256;

pub fn suits<T>(head: &Head<T>) -> bool {
    head.queries <= FEW && head.width.is_multiple_of(UNIT)
}

/// The elements of working space that either function here needs.
pub fn space<T>(head: &Head<T>) -> usize {
    head.keys * if suits(head) { head.queries } else { 1 }
}

/// What a query's gradient needs: its peak, and one over the total of its weights beneath that.
#[inline(always)]
pub fn summary<T: Small>(peak: T, total: T) -> [T; 2] {
    if total == number(0.0) { [total; 2] } else { [peak, number::<T>(1.0) / total] }
}

/// Fills a row of `weights` for each query from `first` on, and `totals` with their summaries.
#[inline(always)]
fn weigh<T: Small>(head: &Head<T>, first: usize, weights: &mut [T], totals: &mut [T], isa: Isa) {
    let count = totals.len() / 2;
    dots([count, head.size, head.keys], head.query.skip_rows(first), head.key, weights);
    for ((query, row), total) in
        (first..).zip(weights.chunks_exact_mut(head.keys)).zip(totals.chunks_exact_mut(2))
    {
        row.iter_mut().for_each(|score| *score = *score * head.scale);
        if head.is_masked() {
            for (key, score) in row.iter_mut().enumerate() {
                *score = with_term(*score, head.term(query, key));
            }
            row[head.reach(query)..].fill(least());
        }
        let peak = lanes::fold(row, least::<T>(), |x| x, |a, b| if a > b { a } else { b });
        let shift = if peak == least() { number(0.0) } else { peak };
        row.iter_mut().for_each(|x| *x = exp_flushed(*x - shift, isa));
        total.copy_from_slice(&summary(peak, number(rows::sum(row, |x| x))));
        let scale = total[1];
        row.iter_mut().for_each(|x| *x = *x * scale);
    }
}

pub fn attend<T: Small>(head: &Head<T>, weights: &mut [T], out: &mut [T], totals: &mut [T]) {
    weigh_at_best(head, 0, weights, totals);
    for first in (0..head.keys).step_by(STRETCH) {
        let size = [head.queries, STRETCH.min(head.keys - first), head.width];
        product(
            size,
            Block::rows(&weights[first..], head.keys),
            head.value.skip_rows(first),
            out,
            first > 0,
        );
    }
}

/// One query, without so much as reading the value of a hidden key.
pub fn attend_skipping<T: Small>(head: &Head<T>, query: usize, weights: &mut [T], out: &mut [T]) {
    weigh_at_best(head, query, weights, &mut [number(0.0); 2]);
    out.fill(number(0.0));
    for key in (0..head.reach(query)).filter(|&key| head.term(query, key) != least()) {
        let weight = weights[key];
        for (sum, &value) in out.iter_mut().zip(head.value.row(key, head.width)) {
            *sum = *sum + weight * value;
        }
    }
}

#[inline(never)]
fn weigh_at_best<T: Small>(head: &Head<T>, first: usize, weights: &mut [T], totals: &mut [T]) {
    widest(
        #[inline(always)]
        |isa| weigh(head, first, weights, totals, isa),
    );
}
