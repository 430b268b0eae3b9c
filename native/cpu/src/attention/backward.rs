//! The gradients of attention. Each block of weights is computed again, from the saved summaries.

use std::ops::Range;

use tenon_backend::{Output, Result};

use super::{Head, Heads, KEYS, QUERIES, all_finite, parts, transposed};
use crate::gemm::small::{Block, Small, UNIT, dots, product};
use crate::math::{exp_flushed, number};
use crate::simd::{Isa, widest};
use crate::storage::{self, HostStorage};
use crate::threads::SharedSlice;
use crate::transpose::transpose;

/// A head is one piece, since all of its queries add to the gradient of each key.
pub fn run<T: Small>(heads: &Heads<T>, saved: [&[T]; 3], outputs: &mut [Output]) -> Result<()> {
    let [of_query, of_key, of_value] = outputs else { unreachable!("there are three gradients") };
    let targets =
        [of_query, of_key, of_value].map(|out| SharedSlice::new(storage::target::<T>(out)));
    let Head { queries, keys, size, width, .. } = heads.first;
    let [n, wide_size, wide_width] =
        [queries.min(QUERIES), size, width].map(|len| len.next_multiple_of(UNIT));
    let for_keys = [
        keys * wide_size,
        keys * wide_width,
        if heads.first.is_masked() { keys * size } else { 0 },
    ];
    let for_block =
        [size * n, width * n, wide_size * n, wide_width * n, KEYS * n, KEYS * n, size * n];
    heads.share(heads.count, |pieces| {
        let [long, short] = [for_keys.iter().sum::<usize>(), for_block.iter().sum()];
        let mut space = HostStorage::new((long + short) * size_of::<T>())?;
        for piece in pieces {
            let [long, short] = parts(space.elements_mut::<T>(), [long, short]);
            let [of_key, of_value, spare] = parts(long, for_keys);
            let head = heads.get(piece);
            let lengths = [queries * size, keys * size, keys * width];
            // SAFETY: each head has gradients of its own, and is in one task.
            let [of_query, key_out, value_out] =
                [0, 1, 2].map(|i| unsafe { targets[i].part(piece * lengths[i], lengths[i]) });
            let [out, totals, g] = [(0, width), (1, 2), (2, width)]
                .map(|(i, len)| &saved[i][piece * queries * len..][..queries * len]);
            of_key.fill(number(0.0));
            of_value.fill(number(0.0));
            let mut walk = Walk {
                head: &head,
                finite_key: finite_key(&head, spare),
                out,
                totals,
                g,
                of_key,
                of_value,
            };
            for (first, of_query) in (0..).step_by(QUERIES).zip(of_query.chunks_mut(QUERIES * size))
            {
                let (rows, space) = (first..queries.min(first + QUERIES), parts(short, for_block));
                widest(
                    #[inline(always)]
                    |isa| walk.block(rows, space, of_query, isa),
                );
            }
            copy_rows(Block::rows(of_key, wide_size), [keys, size], key_out, size);
            copy_rows(Block::rows(of_value, wide_width), [keys, width], value_out, width);
        }
        Ok(())
    })
}

/// Copies rows to `stride` apart, with zeros between.
fn copy_rows<T: Small>(from: Block<T>, [rows, len]: [usize; 2], out: &mut [T], stride: usize) {
    for (row, out) in out.chunks_exact_mut(stride).take(rows).enumerate() {
        out[..len].copy_from_slice(from.row(row, len));
        out[len..].fill(number(0.0));
    }
}

/// The keys, with zeros for what isn't finite if any may be hidden: zero times NaN is NaN.
fn finite_key<'a, T: Small>(head: &Head<'a, T>, spare: &'a mut [T]) -> Block<'a, T> {
    if !head.is_masked() || (0..head.keys).all(|key| all_finite(head.key.row(key, head.size))) {
        return head.key;
    }
    copy_rows(head.key, [head.keys, head.size], spare, head.size);
    spare.iter_mut().filter(|x| !all_finite(&[**x])).for_each(|x| *x = number(0.0));
    Block::rows(spare, head.size)
}

/// What one head saved, and the gradients of its keys and values so far, in rows of whole units.
struct Walk<'a, T> {
    head: &'a Head<'a, T>,
    finite_key: Block<'a, T>,
    out: &'a [T],
    totals: &'a [T],
    g: &'a [T],
    of_key: &'a mut [T],
    of_value: &'a mut [T],
}

impl<T: Small> Walk<'_, T> {
    #[inline(always)]
    fn block(&mut self, rows: Range<usize>, space: [&mut [T]; 7], of_query: &mut [T], isa: Isa) {
        let [query_columns, g_columns, query_rows, g_rows, weights, slopes, sums] = space;
        let (head, count, zero) = (self.head, rows.len(), number::<T>(0.0));
        let Head { size, width, scale, .. } = *head;
        let [n, wide_size, wide_width] = [count, size, width].map(|len| len.next_multiple_of(UNIT));
        let (query, g) =
            (head.query.skip_rows(rows.start), Block::rows(self.g, width).skip_rows(rows.start));
        transposed(query, [count, size], scale, query_columns, n);
        transposed(g, [count, width], number(1.0), g_columns, n);
        copy_rows(query, [count, size], query_rows, wide_size);
        copy_rows(g, [count, width], g_rows, wide_width);
        let [mut peaks, mut scales, mut levels] = [[zero; QUERIES]; 3];
        for (i, row) in rows.clone().enumerate() {
            (peaks[i], scales[i]) = (self.totals[2 * row], self.totals[2 * row + 1]);
            let out = Block::rows(self.out, width).skip_rows(row);
            dots([1, width, 1], g.skip_rows(i), out, &mut levels[i..]);
        }
        sums.fill(zero);
        let reach = head.reach(rows.end - 1);
        for first in (0..reach).step_by(KEYS) {
            let keys = KEYS.min(reach - first);
            let (weights, slopes) = (&mut weights[..keys * n], &mut slopes[..keys * n]);
            product(
                [keys, size, n],
                head.key.skip_rows(first),
                Block::rows(query_columns, n),
                weights,
                false,
            );
            product(
                [keys, width, n],
                head.value.skip_rows(first),
                Block::rows(g_columns, n),
                slopes,
                false,
            );
            head.hide(weights, n, first..first + keys, rows.clone());
            let (peaks, scales, levels) = (&peaks[..n], &scales[..n], &levels[..n]);
            for (weights, slopes) in weights.chunks_exact_mut(n).zip(slopes.chunks_exact_mut(n)) {
                for unit in 0..n / UNIT {
                    let [peaks, scales, levels] =
                        [peaks, scales, levels].map(|all| &all.as_chunks::<UNIT>().0[unit]);
                    let weights = &mut weights.as_chunks_mut::<UNIT>().0[unit];
                    let slopes = &mut slopes.as_chunks_mut::<UNIT>().0[unit];
                    let (mut new_weights, mut new_slopes) = (*weights, *slopes);
                    for lane in 0..UNIT {
                        let weight =
                            exp_flushed(new_weights[lane] - peaks[lane], isa) * scales[lane];
                        let slope = weight * (new_slopes[lane] - levels[lane]) * scale;
                        (new_weights[lane], new_slopes[lane]) =
                            (weight, if weight == zero { zero } else { slope });
                    }
                    (*weights, *slopes) = (new_weights, new_slopes);
                }
            }
            let (weights, slopes) = (Block::rows(weights, n), Block::rows(slopes, n));
            let (of_key, of_value) =
                (&mut self.of_key[first * wide_size..], &mut self.of_value[first * wide_width..]);
            product(
                [keys, count, wide_width],
                weights,
                Block::rows(g_rows, wide_width),
                of_value,
                true,
            );
            product(
                [keys, count, wide_size],
                slopes,
                Block::rows(query_rows, wide_size),
                of_key,
                true,
            );
            product(
                [size, keys, n],
                self.finite_key.skip_rows(first).transposed(),
                slopes,
                sums,
                true,
            );
        }
        transpose(sums, (0, n as isize), [size, count], of_query, size);
    }
}
