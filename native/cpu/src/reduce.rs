//! Reductions. Partial results are combined pairwise along every axis, at cuts that depend on the
//! shape alone.

use std::cmp::Reverse;
use std::ops::Range;

use bytemuck::cast_slice;
use tenon_tensor::kernel::ReduceOp;
use tenon_tensor::{DType, Element, Output, Result, Shape, Strides, Tensor};

use crate::cursor::Cursor;
use crate::lanes::{self, greater, lesser};
use crate::loops::with_integer;
use crate::reader::{BLOCK, Reader};
use crate::simd::vectorized;
use crate::storage::{self, HostStorage, with_real};
use crate::threads;

/// The inner loops of one op and type.
#[derive(Clone, Copy)]
struct Loops<A> {
    /// Reduces a slice that is not empty.
    fold: fn(&[A]) -> A,
    /// Combines the second slice into the first, element by element.
    merge: fn(&mut [A], &[A]),
    /// What is merged with a lone element, so that a sum of -0 is +0 as in NumPy.
    identity: Option<A>,
}

macro_rules! loops {
    ($T:ty, $identity:expr, $combine:expr) => {
        Loops::<$T> {
            fold: |values| {
                let identity = $identity.unwrap_or(values[0]);
                vectorized(
                    #[inline(always)]
                    |_| lanes::fold(values, identity, |x| x, $combine),
                )
            },
            merge: |totals, values| {
                vectorized(
                    #[inline(always)]
                    |_| {
                        for (total, &value) in totals.iter_mut().zip(values) {
                            *total = $combine(*total, value);
                        }
                    },
                )
            },
            identity: $identity,
        }
    };
}

pub fn reduce(op: ReduceOp, axes: usize, x: &Tensor, out: &mut Output) -> Result<()> {
    use ReduceOp::*;
    let is_float = x.dtype().is_float();
    match op {
        Sum if is_float => {
            with_real!(out.dtype, T => totals(loops!(T, Some(0.0), |a, b| a + b), axes, x, out))
        }
        Prod if is_float => {
            with_real!(out.dtype, T => totals(loops!(T, Some(1.0), |a, b| a * b), axes, x, out))
        }
        Sum => totals(loops!(u64, Some(0), u64::wrapping_add), axes, x, out),
        Prod => totals(loops!(u64, Some(1), u64::wrapping_mul), axes, x, out),
        _ if is_float => with_real!(x.dtype().widened(), T => extremes::<T>(op, axes, x, out)),
        _ => with_integer!(x.dtype(), T => extremes::<T>(op, axes, x, out)),
    }
}

fn extremes<T: Element>(op: ReduceOp, axes: usize, x: &Tensor, out: &mut Output) -> Result<()> {
    let (max, min) = (loops!(T, None, greater), loops!(T, None, lesser));
    match op {
        ReduceOp::Max => totals(max, axes, x, out),
        ReduceOp::Min => totals(min, axes, x, out),
        ReduceOp::ArgMax => positions::<T, true>(max.fold, x, out),
        _ => positions::<T, false>(min.fold, x, out),
    }
}

/// Elements that one task reduces at the least, where few outputs leave nothing else to share out.
const SEGMENT: usize = 1 << 16;

/// Reads the elements of each output either along the reduced axes, one output after another; or
/// across, many outputs at a time, where that is the way that they lie in memory.
#[derive(Clone)]
struct Source<'a> {
    reader: Reader<'a>,
    /// Walks the axes that `reader` doesn't.
    others: Cursor<1>,
    origin: usize,
    across: bool,
    outputs: usize,
    depth: usize,
}

impl<'a> Source<'a> {
    fn new(x: &'a Tensor, axes: usize, dtype: DType) -> Self {
        let (shape, strides, kept) = (x.shape(), x.layout().strides(), x.rank() - axes);
        let mut order: Shape = (kept..x.rank()).collect();
        order.sort_by_key(|&axis| Reverse(strides[axis].unsigned_abs()));
        let sizes: Shape = order.iter().map(|&axis| shape[axis]).collect();
        let reduced =
            Cursor::new(&sizes, [&order.iter().map(|&a| strides[a]).collect::<Strides>()]);
        let outer = Cursor::new(&shape[..kept], [&strides[..kept]]);
        let (outputs, depth) = (shape[..kept].iter().product(), sizes.iter().product());
        let nearer = outer.steps()[0].unsigned_abs() < reduced.steps()[0].unsigned_abs();
        let across = outputs >= 8 && (depth < 16 || (nearer && outer.run() >= 8));
        let (read, others) = if across { (outer, reduced) } else { (reduced, outer) };
        let origin = x.layout().offset();
        Self { reader: Reader::over(x, read, dtype), others, origin, across, outputs, depth }
    }

    /// Along: `range` of the elements of output `line`. Across: element `line` of these outputs.
    #[inline]
    fn read<T: Element>(&mut self, line: usize, range: Range<usize>) -> &[T] {
        let [origin] = self.others.offsets_at([self.origin], line);
        self.reader.seek(origin, range.start);
        cast_slice(self.reader.next(range.len()))
    }

    /// Cuts the depth into segments, and calls `body` with a segment, the number of an output, and
    /// room for results from that output on. Gives `results` the first segment's, and returns the
    /// others', one segment after another.
    fn partials<R: bytemuck::Pod + Send>(
        &self,
        results: &mut [R],
        body: impl Fn(&mut Self, Range<usize>, usize, &mut [R]) + Sync,
    ) -> Result<HostStorage> {
        let (outputs, group) = (self.outputs, if self.across { 4 * BLOCK } else { 1 });
        let groups = outputs.div_ceil(group);
        let least = SEGMENT.div_ceil(outputs.min(group)).max(256);
        let length = self.depth.div_ceil(32usize.div_ceil(groups)).max(least).next_power_of_two();
        let segments = self.depth.div_ceil(length);
        let mut later = HostStorage::new((segments - 1) * size_of_val(results))?;
        let rows = [results, later.elements_mut()].map(threads::SharedSlice::new);
        let pieces = segments * groups;
        let share = pieces.div_ceil(threads::tasks_for(outputs.saturating_mul(self.depth + 16)));
        threads::for_each(pieces.div_ceil(share), &|task| {
            let mut source = self.clone();
            for piece in task * share..pieces.min((task + 1) * share) {
                let (segment, first) =
                    if segments == 1 { (0, piece) } else { (piece / groups, piece % groups) };
                let (first, start) = (first * group, segment.saturating_sub(1) * outputs);
                // SAFETY: each piece is one task's, and has these results to itself.
                let room =
                    unsafe { rows[segment.min(1)].part(start + first, group.min(outputs - first)) };
                body(
                    &mut source,
                    segment * length..self.depth.min((segment + 1) * length),
                    first,
                    room,
                );
            }
            Ok(())
        })?;
        Ok(later)
    }
}

/// Splits a range at a power of two, so that the halves are whole blocks.
fn halves(range: Range<usize>) -> [Range<usize>; 2] {
    let middle = range.start + range.len().next_power_of_two() / 2;
    [range.start..middle, middle..range.end]
}

fn totals<A: Element>(loops: Loops<A>, axes: usize, x: &Tensor, out: &mut Output) -> Result<()> {
    let source = Source::new(x, axes, out.dtype);
    let results = storage::target::<A>(out);
    let mut later = source.partials(results, |source, range, first, totals| {
        if source.across {
            total_across(loops, source, range, first, totals);
        } else {
            totals[0] = total_along(loops, source, range, first);
        }
    })?;
    let mut rows: Vec<_> = later.elements_mut().chunks_mut(source.outputs).collect();
    if !rows.is_empty() {
        rows.insert(0, results);
        merge_rows(loops, &mut rows);
    }
    Ok(())
}

/// Leaves the total in the first row.
fn merge_rows<A: Copy>(loops: Loops<A>, rows: &mut [&mut [A]]) {
    if rows.len() > 1 {
        let (first, second) = rows.split_at_mut(rows.len().div_ceil(2));
        merge_rows(loops, first);
        merge_rows(loops, second);
        (loops.merge)(first[0], second[0]);
    }
}

fn total_along<A: Element>(
    loops: Loops<A>,
    source: &mut Source,
    range: Range<usize>,
    output: usize,
) -> A {
    if range.len() <= 4 * BLOCK {
        return (loops.fold)(source.read(output, range));
    }
    (loops.fold)(&halves(range).map(|half| total_along(loops, source, half, output)))
}

fn total_across<A: Element>(
    loops: Loops<A>,
    source: &mut Source,
    mut range: Range<usize>,
    first: usize,
    totals: &mut [A],
) {
    let outputs = first..first + totals.len();
    if range.len() > 64 {
        let ([low, high], mut rest) = (halves(range), totals.to_vec());
        total_across(loops, source, low, first, totals);
        total_across(loops, source, high, first, &mut rest);
        return (loops.merge)(totals, &rest);
    }
    match loops.identity {
        Some(identity) => totals.fill(identity),
        None => totals.copy_from_slice(source.read(range.next().unwrap_or(0), outputs.clone())),
    }
    range.for_each(|line| (loops.merge)(totals, source.read(line, outputs.clone())));
}

/// Whether `value` takes the place of `best`: the first NaN does, and then nothing.
#[inline(always)]
#[allow(clippy::eq_op)] // Only NaN differs from itself.
fn beats<T: PartialOrd, const MAX: bool>(value: T, best: T) -> bool {
    (if MAX { value > best } else { value < best }) | ((value != value) & (best == best))
}

fn positions<T: Element, const MAX: bool>(
    fold: fn(&[T]) -> T,
    x: &Tensor,
    out: &mut Output,
) -> Result<()> {
    let mut source = Source::new(x, 1, x.dtype().widened());
    let results = storage::target::<i64>(out);
    let mut later = source.partials(results, |source, range, first, found| {
        if source.across {
            position_across::<T, MAX>(source, range, first, found);
        } else {
            found[0] = position_along::<T, MAX>(fold, source, range, first) as i64;
        }
    })?;
    let mut value_at = |output: usize, position: i64| {
        let (line, at) =
            if source.across { (position as usize, output) } else { (output, position as usize) };
        source.read::<T>(line, at..at + 1)[0]
    };
    for row in later.elements_mut::<i64>().chunks(results.len()) {
        for (output, (best, &position)) in results.iter_mut().zip(row).enumerate() {
            if beats::<T, MAX>(value_at(output, position), value_at(output, *best)) {
                *best = position;
            }
        }
    }
    Ok(())
}

/// Finds the best block with the vector loop, and then the element within it.
fn position_along<T: Element, const MAX: bool>(
    fold: fn(&[T]) -> T,
    source: &mut Source,
    range: Range<usize>,
    output: usize,
) -> usize {
    let block = |start: usize| start..range.end.min(start + BLOCK);
    let (mut best, mut start) = (fold(source.read(output, block(range.start))), range.start);
    for next in range.clone().step_by(BLOCK).skip(1) {
        let value = fold(source.read(output, block(next)));
        if beats::<T, MAX>(value, best) {
            (best, start) = (value, next);
        }
    }
    let values = source.read::<T>(output, block(start));
    vectorized(
        #[inline(always)]
        |_| {
            let is_best = |&value: &T| !beats::<T, MAX>(best, value);
            let holds_it =
                |chunk: &&[T; 32]| chunk.iter().fold(false, |any, value| any | is_best(value));
            let skipped =
                32 * values.as_chunks().0.iter().take_while(|chunk| !holds_it(chunk)).count();
            start + skipped + values[skipped..].iter().position(is_best).unwrap_or(0)
        },
    )
}

fn position_across<T: Element, const MAX: bool>(
    source: &mut Source,
    range: Range<usize>,
    first: usize,
    found: &mut [i64],
) {
    let outputs = first..first + found.len();
    let mut best = source.read::<T>(range.start, outputs.clone()).to_vec();
    found.fill(range.start as i64);
    for line in range.skip(1) {
        let values = source.read::<T>(line, outputs.clone());
        vectorized(
            #[inline(always)]
            |_| {
                for ((best, found), &value) in best.iter_mut().zip(found.iter_mut()).zip(values) {
                    // Arithmetic, since a branch would become masked stores, which are slow.
                    let wins = beats::<T, MAX>(value, *best);
                    *found += (line as i64 - *found) & -i64::from(wins);
                    *best = if MAX { greater(*best, value) } else { lesser(*best, value) };
                }
            },
        );
    }
}
