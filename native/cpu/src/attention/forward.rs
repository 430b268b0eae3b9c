//! The result of attention, a block of queries at a time.

use std::ops::Range;

use tenon_backend::{Output, Result};

use super::{Head, Heads, KEYS, QUERIES, all_finite, few, least, parts, transposed};
use crate::gemm::small::{Block, Small, UNIT, product};
use crate::math::{exp_flushed, number};
use crate::simd::{Isa, widest};
use crate::storage::{self, HostStorage};
use crate::threads::SharedSlice;
use crate::transpose::transpose;

pub fn run<T: Small>(heads: &Heads<T>, outputs: &mut [Output]) -> Result<()> {
    let [out, totals] = outputs else { unreachable!("attention has two results") };
    let [out, totals] = [out, totals].map(|output| SharedSlice::new(storage::target::<T>(output)));
    let Head { queries, size, width, .. } = heads.first;
    let is_few = few::suits(&heads.first);
    let (blocks, n) = (queries.div_ceil(QUERIES), queries.min(QUERIES).next_multiple_of(UNIT));
    let lengths = if is_few { [0; 3] } else { [size * n, KEYS * n, width * n] };
    let for_rows = if is_few || heads.first.is_masked() { few::space(&heads.first) } else { 0 };
    heads.share(heads.count * blocks, |pieces| {
        let mut space =
            HostStorage::new((lengths.iter().sum::<usize>() + for_rows) * size_of::<T>())?;
        let (for_rows, for_blocks) = space.elements_mut::<T>().split_at_mut(for_rows);
        for piece in pieces {
            let (head, first) = (heads.get(piece / blocks), piece % blocks * QUERIES);
            let (rows, start) =
                (first..queries.min(first + QUERIES), piece / blocks * queries + first);
            // SAFETY: each piece has queries of its own, and is in one task.
            let (out, totals) = unsafe {
                (
                    out.part(start * width, rows.len() * width),
                    totals.part(start * 2, rows.len() * 2),
                )
            };
            if is_few {
                few::attend(&head, for_rows, out, totals);
            } else {
                let space = parts(for_blocks, lengths);
                widest(
                    #[inline(always)]
                    |isa| attend(&head, rows.clone(), space, out, totals, isa),
                );
            }
            if head.is_masked() && !all_finite(out) {
                // Zero times a hidden infinity may be the cause.
                for (query, out) in
                    rows.zip(out.chunks_exact_mut(width)).filter(|(_, out)| !all_finite(out))
                {
                    few::attend_skipping(&head, query, for_rows, out);
                }
            }
        }
        Ok(())
    })
}

#[inline(always)]
fn attend<T: Small>(
    head: &Head<T>,
    rows: Range<usize>,
    [queries, scores, sums]: [&mut [T]; 3],
    out: &mut [T],
    totals: &mut [T],
    isa: Isa,
) {
    let (n, reach) = (rows.len().next_multiple_of(UNIT), head.reach(rows.end - 1));
    transposed(head.query.skip_rows(rows.start), [rows.len(), head.size], head.scale, queries, n);
    let sums = &mut sums[..head.width * n];
    sums.fill(number(0.0));
    let (mut peaks, mut weights) = ([least::<T>(); QUERIES], [number::<T>(0.0); QUERIES]);
    for first in (0..reach).step_by(KEYS) {
        let keys = first..reach.min(first + KEYS);
        let scores = &mut scores[..keys.len() * n];
        product(
            [keys.len(), head.size, n],
            head.key.skip_rows(first),
            Block::rows(queries, n),
            scores,
            false,
        );
        head.hide(scores, n, keys.clone(), rows.clone());
        let mut fades = [number::<T>(0.0); QUERIES];
        let states = [&mut peaks[..n], &mut weights[..n], &mut fades[..n]];
        exponentiate(scores, states, isa);
        if first > 0 {
            for row in sums.chunks_exact_mut(n) {
                row.iter_mut().zip(&fades).for_each(|(sum, &fade)| *sum = *sum * fade);
            }
        }
        let values = head.value.skip_rows(first).transposed();
        product([head.width, keys.len(), n], values, Block::rows(scores, n), sums, true);
    }
    let mut scales = [number::<T>(0.0); QUERIES];
    for (i, total) in totals.chunks_exact_mut(2).enumerate() {
        total.copy_from_slice(&few::summary(peaks[i], weights[i]));
        scales[i] = total[1];
    }
    for row in sums.chunks_exact_mut(n) {
        row.iter_mut().zip(&scales).for_each(|(sum, &scale)| *sum = *sum * scale);
    }
    transpose(sums, (0, n as isize), [head.width, rows.len()], out, head.width);
}

/// Turns scores into weights beneath each column's new peak, and adds them to its total. `fades`
/// gets the factor by which that peak shrinks what came before.
#[inline(always)]
fn exponentiate<T: Small>(scores: &mut [T], [peaks, totals, fades]: [&mut [T]; 3], isa: Isa) {
    let n = peaks.len();
    let mut shifts = [least::<T>(); QUERIES];
    let shifts = &mut shifts[..n];
    shifts.copy_from_slice(peaks);
    for (unit, peaks) in shifts.as_chunks_mut::<UNIT>().0.iter_mut().enumerate() {
        let mut best = *peaks;
        for row in scores.chunks_exact(n) {
            let row = &row.as_chunks::<UNIT>().0[unit];
            // This may pass over a NaN, which then spoils the total instead.
            for lane in 0..UNIT {
                best[lane] = if row[lane] > best[lane] { row[lane] } else { best[lane] };
            }
        }
        *peaks = best;
    }
    for ((peak, shift), fade) in peaks.iter_mut().zip(&mut *shifts).zip(&mut *fades) {
        let old = std::mem::replace(peak, *shift);
        *shift = if *shift == least() { number(0.0) } else { *shift };
        *fade = exp_flushed(old - *shift, isa);
    }
    for (unit, &shifts) in shifts.as_chunks::<UNIT>().0.iter().enumerate() {
        let mut sums = [number::<T>(0.0); UNIT];
        for row in scores.chunks_exact_mut(n) {
            let row = &mut row.as_chunks_mut::<UNIT>().0[unit];
            for lane in 0..UNIT {
                row[lane] = exp_flushed(row[lane] - shifts[lane], isa);
                sums[lane] = sums[lane] + row[lane];
            }
        }
        for (column, sum) in (unit * UNIT..).zip(sums) {
            totals[column] = totals[column] * fades[column] + sum;
        }
    }
}
