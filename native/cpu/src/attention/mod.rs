//! Attention that never holds more than a block of scores, by the online softmax of Milakov and
//! Gimelshein (2018), as FlashAttention uses it.
//!
//! A block of scores has a row for each key and a column for each query. So keys and values are
//! read where they lie, and the softmax runs down the columns, in whole vectors.

mod backward;
mod few;
mod forward;

use std::borrow::Cow;
use std::ops::Range;

use tenon_backend::kernel::Attention;
use tenon_backend::{Array, DType, Output, Result};

use crate::arrays;
use crate::cursor::{Cursor, step};
use crate::gemm::small::{Block, Small};
use crate::math::number;
use crate::storage::{self, with_real};
use crate::threads;
use crate::transpose::transpose;

/// The queries and the keys of a block. With them, `float32` scores take half of a small cache.
const QUERIES: usize = 64;
const KEYS: usize = 96;

pub fn forward(options: Attention, inputs: &[&Array], outputs: &mut [Output]) -> Result<()> {
    let (inputs, mask) = (arrays::with_contiguous_rows(&inputs[..3])?, inputs.get(3).copied());
    with_real!(inputs[0].dtype(), T => forward::run(&Heads::<T>::new(options, &inputs, mask), outputs))
}

pub fn backward(options: Attention, inputs: &[&Array], outputs: &mut [Output]) -> Result<()> {
    let (operands, mask) = (arrays::with_contiguous_rows(&inputs[..3])?, inputs.get(6).copied());
    let saved = inputs[3..6].iter().map(|x| arrays::contiguous(x)).collect::<Result<Vec<_>>>()?;
    with_real!(operands[0].dtype(), T => {
        let run = |input: usize| storage::run_of::<T>(&saved[input]);
        backward::run(&Heads::<T>::new(options, &operands, mask), [run(0)?, run(1)?, run(2)?], outputs)
    })
}

#[derive(Clone, Copy)]
enum Mask<'a, T> {
    None,
    Flags(Block<'a, u8>),
    Terms(Block<'a, T>),
}

/// One matrix of each input.
#[derive(Clone, Copy)]
struct Head<'a, T> {
    query: Block<'a, T>,
    key: Block<'a, T>,
    value: Block<'a, T>,
    mask: Mask<'a, T>,
    scale: T,
    diagonal: Option<i64>,
    queries: usize,
    keys: usize,
    /// The length of a query or a key, and that of a value.
    size: usize,
    width: usize,
}

struct Heads<'a, T> {
    first: Head<'a, T>,
    count: usize,
    walk: Cursor<4>,
    origins: [usize; 4],
}

fn matrix<T: bytemuck::Pod>(x: &Array) -> Block<'_, T> {
    let strides = [2, 1].map(|back| x.layout().strides()[x.rank() - back]);
    Block { elements: storage::whole(x), start: 0, strides }
}

impl<'a, T: Small> Heads<'a, T> {
    fn new(options: Attention, inputs: &'a [Cow<Array>], mask: Option<&'a Array>) -> Self {
        let all = [&*inputs[0], &*inputs[1], &*inputs[2], mask.unwrap_or(&inputs[0])];
        let (batch, queries, size) = arrays::matrix_shape(all[0]);
        let (_, keys, width) = arrays::matrix_shape(all[2]);
        let [query, key, value] = [0, 1, 2].map(|input| {
            let rows = matrix(all[input]);
            Block { strides: [rows.strides[0], 1], ..rows }
        });
        let mask = mask.map_or(Mask::None, |mask| match mask.dtype() == DType::Bool {
            true => Mask::Flags(matrix(mask)),
            false => Mask::Terms(matrix(mask)),
        });
        let (scale, diagonal) = (number(options.scale), options.diagonal);
        Self {
            first: Head { query, key, value, mask, scale, diagonal, queries, keys, size, width },
            count: batch.iter().product(),
            walk: Cursor::new(batch, all.map(|x| &x.layout().strides()[..batch.len()])),
            origins: all.map(|x| x.layout().offset()),
        }
    }

    fn get(&self, number: usize) -> Head<'a, T> {
        let [query, key, value, start] = self.walk.offsets_at(self.origins, number);
        let mut head = self.first;
        (head.query.start, head.key.start, head.value.start) = (query, key, value);
        match &mut head.mask {
            Mask::None => {}
            Mask::Flags(flags) => flags.start = start,
            Mask::Terms(terms) => terms.start = start,
        }
        head
    }

    /// Calls `body` with runs of the numbers below `pieces`, each of which must allocate first.
    fn share(&self, pieces: usize, body: impl Fn(Range<usize>) -> Result<()> + Sync) -> Result<()> {
        let Head { queries, keys, size, width, .. } = self.first;
        let scores = (self.count * queries.max(8)).saturating_mul(keys);
        let tasks = threads::tasks_for(scores.saturating_mul(4 + (size + width) / 4));
        // Causal pieces differ in their work, so there are enough tasks to even that out.
        let share = pieces.div_ceil(if tasks > 1 { 4 * tasks } else { 1 });
        threads::for_each(pieces.div_ceil(share), &|task| {
            body(task * share..pieces.min((task + 1) * share))
        })
    }
}

#[inline(always)]
fn least<T: Small>() -> T {
    number(f64::NEG_INFINITY)
}

#[inline(always)]
fn all_finite<T: Small>(values: &[T]) -> bool {
    values.iter().fold(true, |all, &x| all & (x.abs() < number(f64::INFINITY)))
}

impl<T: Small> Head<'_, T> {
    fn is_masked(&self) -> bool {
        self.diagonal.is_some() || !matches!(self.mask, Mask::None)
    }

    /// How many keys a query may see by its position.
    #[inline(always)]
    fn reach(&self, query: usize) -> usize {
        let end = |diagonal: i64| (query as i64 + diagonal + 1).clamp(0, self.keys as i64) as usize;
        self.diagonal.map_or(self.keys, end)
    }

    /// What the mask adds to a score.
    #[inline(always)]
    fn term(&self, query: usize, key: usize) -> T {
        let place = |start, [down, across]: [isize; 2]| step(step(start, query, down), key, across);
        match self.mask {
            Mask::None => number(0.0),
            Mask::Flags(flags) if flags.elements[place(flags.start, flags.strides)] != 0 => {
                number(0.0)
            }
            Mask::Flags(_) => least(),
            Mask::Terms(terms) => terms.elements[place(terms.start, terms.strides)],
        }
    }

    /// Hides scores that have a row of `n` for each key. What a hidden one was has no effect.
    #[inline(always)]
    fn hide(&self, scores: &mut [T], n: usize, keys: Range<usize>, queries: Range<usize>) {
        let is_for_all = match self.mask {
            Mask::None if self.reach(queries.start) >= keys.end => return,
            Mask::None => true,
            Mask::Flags(flags) => flags.strides[0] == 0,
            Mask::Terms(terms) => terms.strides[0] == 0,
        };
        for (key, row) in keys.zip(scores.chunks_exact_mut(n)) {
            let row = &mut row[..queries.len()];
            if !is_for_all {
                for (query, score) in queries.clone().zip(&mut *row) {
                    *score = with_term(*score, self.term(query, key));
                }
            } else if self.term(0, key) != number(0.0) {
                let term = self.term(0, key);
                row.iter_mut().for_each(|score| *score = with_term(*score, term));
            }
            if let Some(diagonal) = self.diagonal {
                let early =
                    (key as i64 - diagonal - queries.start as i64).clamp(0, row.len() as i64);
                row[..early as usize].fill(least());
            }
        }
    }
}

#[inline(always)]
fn with_term<T: Small>(score: T, term: T) -> T {
    std::hint::select_unpredictable(term == least(), term, score + term)
}

/// Fills `out`, which has rows of `n`, with the transpose of some rows times `scale`, and zeros.
#[inline(always)]
fn transposed<T: Small>(from: Block<T>, size: [usize; 2], scale: T, out: &mut [T], n: usize) {
    let out = &mut out[..size[1] * n];
    if size[0] < n {
        out.fill(number(0.0));
    }
    transpose(from.elements, (from.start, from.strides[0]), size, out, n);
    if scale != number(1.0) {
        out.iter_mut().for_each(|x| *x = *x * scale);
    }
}

/// Cuts working space into parts of these lengths.
fn parts<T, const N: usize>(mut space: &mut [T], lengths: [usize; N]) -> [&mut [T]; N] {
    lengths.map(|len| space.split_off_mut(..len).expect("the space is their sum"))
}
