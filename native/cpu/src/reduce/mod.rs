//! Reductions. Partial results are combined pairwise along every axis, at cuts that depend on the
//! shape alone.

mod dots;
#[cfg(target_arch = "x86_64")]
mod extremes;
mod lines;
mod positions;
mod source;

use std::ops::Range;

use lines::Reduced;
use source::{Block, JOINED, LINE, RUN, Source, Strengths};
use tenon_backend::chain::{Chain, Reduction};
use tenon_backend::kernel::ReduceOp;
use tenon_backend::{Array, DType, Element, Kind, Output, Result};

use crate::chain::Program;
use crate::elementwise;
use crate::lanes::{self, AHEAD, BATCH, Ordered};
use crate::loops::with_integer;
use crate::simd::{vectorized, widest};
use crate::storage::{self, with_real};

/// The inner loops of one op and type.
#[derive(Clone, Copy)]
struct Loops<A> {
    /// Reduces each line to one result.
    along: fn(Block<A>, &mut [A]),
    /// Combines each line into the totals, element by element.
    across: fn(Block<A>, &mut [A]),
    /// Where totals start, so that a sum of -0 is +0 as in NumPy.
    identity: A,
    /// A total that no further element can change, as true is for `any`.
    settled: Option<A>,
    strengths: Strengths,
}

const TOTALS: Strengths = Strengths { joins: true, ..Strengths::USUAL };

impl<A: Element> Loops<A> {
    fn fold(&self, values: &[A]) -> A {
        let mut total = [A::default()];
        (self.along)(Block::of(values), &mut total);
        total[0]
    }
}

macro_rules! loops {
    ($T:ty, $identity:expr, $combine:expr) => {
        loops!(vectorized: $T, $identity, $combine)
    };
    ($compiled:ident: $T:ty, $identity:expr, $combine:expr) => {
        Loops::<$T> {
            along: |block, totals| {
                $compiled(
                    #[inline(always)]
                    |_| lanes::fold_lines(move |number| block.line(number), $identity, totals, $combine),
                )
            },
            across: |block, totals| {
                $compiled(
                    #[inline(always)]
                    |_| combine_lines(block, totals, $combine),
                )
            },
            identity: $identity,
            settled: None,
            strengths: TOTALS,
        }
    };
}

#[inline(always)]
fn combine_lines<A: Copy>(block: Block<A>, totals: &mut [A], combine: impl Fn(A, A) -> A) {
    // The processor can't foresee short lines that are read side by side.
    let bytes = size_of_val(totals);
    let ahead = (bytes <= AHEAD / 2).then(|| AHEAD.div_ceil(bytes.max(64)));
    for first in (0..block.lines / 4).map(|four| 4 * four) {
        if let Some(ahead) = ahead {
            (0..4).for_each(|i| block.fetch(first + i + ahead));
        }
        let pairs = |i: usize| block.line(first + i).iter().zip(block.line(first + i + 1));
        for (total, ((&a, &b), (&c, &d))) in totals.iter_mut().zip(pairs(0).zip(pairs(2))) {
            *total = combine(*total, combine(combine(a, b), combine(c, d)));
        }
    }
    for number in block.lines / 4 * 4..block.lines {
        for (total, &value) in totals.iter_mut().zip(block.line(number)) {
            *total = combine(*total, value);
        }
    }
}

pub fn reduce(op: ReduceOp, axes: usize, x: &Array, out: &mut Output) -> Result<()> {
    of_any(op, axes, Reduced::Stored(x), out)
}

/// Sums in the same order as it would the result, stored in row-major order.
pub fn reduce_chain(
    chain: &Chain,
    reduction: &Reduction,
    inputs: &[&Array],
    out: &mut Output,
) -> Result<()> {
    let (Reduction { op, axes, layout }, dtype) = (reduction, chain.steps[chain.results[0]].dtype);
    if dots::suits(chain, reduction, inputs) {
        return with_real!(dtype, T => dots::run::<T>([inputs[0], inputs[1]], out));
    }
    let readable = inputs.iter().map(|x| elementwise::readable(x)).collect::<Result<Vec<_>>>()?;
    let inputs = Vec::from_iter(readable.iter().map(|x| &**x));
    let computed = Reduced::Computed(Program::of(chain, layout.len()), &inputs, layout, dtype);
    let joins = !matches!(op, ReduceOp::ArgMax | ReduceOp::ArgMin);
    if Source::new(computed, *axes, dtype, Strengths { joins, ..Strengths::USUAL }).has_runs {
        return of_any(*op, *axes, computed, out);
    }
    let mut stored = Array::allocate(out.storage.backend(), dtype, inputs[0].shape())?;
    crate::chain::run(chain, &inputs, &mut [storage::output(&mut stored)])?;
    reduce(*op, *axes, &stored.view(layout.clone()), out)
}

fn of_any(op: ReduceOp, axes: usize, x: Reduced, out: &mut Output) -> Result<()> {
    use ReduceOp::*;
    match (op, x.dtype().kind()) {
        (_, Kind::Complex) => unreachable!("complex totals are composed"),
        (Sum, Kind::Float) => {
            with_real!(out.dtype, T => totals(loops!(widest: T, 0.0, |a, b| a + b), axes, x, out))
        }
        (Prod, Kind::Float) => {
            with_real!(out.dtype, T => totals(loops!(T, 1.0, |a, b| a * b), axes, x, out))
        }
        (Sum, Kind::Bool) if !Source::new(x, axes, DType::Bool, TOTALS).across => {
            counts(axes, x, out)
        }
        (Sum, Kind::Bool | Kind::Signed | Kind::Unsigned) => {
            totals(loops!(u64, 0, u64::wrapping_add), axes, x, out)
        }
        (Prod, Kind::Bool | Kind::Signed | Kind::Unsigned) => {
            totals(loops!(u64, 1, u64::wrapping_mul), axes, x, out)
        }
        (NanMax, _) => with_real!(out.dtype, T => {
            totals(loops!(T, T::NAN, |a: T, b: T| if (a > b) | b.is_nan() { a } else { b }), axes, x, out)
        }),
        (NanMin, _) => with_real!(out.dtype, T => {
            totals(loops!(T, T::NAN, |a: T, b: T| if (a < b) | b.is_nan() { a } else { b }), axes, x, out)
        }),
        (Max | Min | ArgMax | ArgMin, Kind::Float) => {
            with_real!(x.dtype().widened(), T => {
                let both = [loops!(widest: T, T::LEAST, T::greater), loops!(widest: T, T::GREATEST, T::lesser)];
                #[cfg(target_arch = "x86_64")]
                let both = extremes::with_vectors(both);
                extremes(both, op, axes, x, out)
            })
        }
        (Max | Min | ArgMax | ArgMin, Kind::Bool | Kind::Signed | Kind::Unsigned) => {
            with_integer!(x.dtype(), T => extremes(integer_extremes::<T>(), op, axes, x, out))
        }
    }
}

fn integer_extremes<T: Ordered>() -> [Loops<T>; 2] {
    [loops!(T, T::LEAST, T::greater), loops!(T, T::GREATEST, T::lesser)]
}

fn extremes<T: Ordered>(
    [max, min]: [Loops<T>; 2],
    op: ReduceOp,
    axes: usize,
    x: Reduced,
    out: &mut Output,
) -> Result<()> {
    let flag = |value: i64| (x.dtype() == DType::Bool).then(|| T::from_i64(value));
    let (max, min) = (Loops { settled: flag(1), ..max }, Loops { settled: flag(0), ..min });
    match op {
        ReduceOp::Max => totals(max, axes, x, out),
        ReduceOp::Min => totals(min, axes, x, out),
        ReduceOp::ArgMax => positions::positions::<T, true>(max, x, out),
        ReduceOp::ArgMin => positions::positions::<T, false>(min, x, out),
        ReduceOp::Sum | ReduceOp::Prod | ReduceOp::NanMax | ReduceOp::NanMin => {
            unreachable!("{op:?} has loops of its own")
        }
    }
}

/// Splits a range at a power of two, so that the halves are whole blocks.
fn halves(range: Range<usize>) -> [Range<usize>; 2] {
    let middle = range.start + range.len().next_power_of_two() / 2;
    [range.start..middle, middle..range.end]
}

fn totals<A: Element>(loops: Loops<A>, axes: usize, x: Reduced, out: &mut Output) -> Result<()> {
    let source = Source::new(x, axes, out.dtype, loops.strengths);
    let results = storage::target::<A>(out);
    let mut later = source.partials(results, &|source, depths, first, mut totals| {
        let mut outputs = first..first + totals.len();
        if source.across && depths.len() <= RUN {
            total_across(loops, source, depths, outputs, totals);
        } else if source.across {
            // Totals beside another thread's would pass between the two caches with each line.
            let mut own = totals.to_vec();
            total_across(loops, source, depths, outputs, &mut own);
            totals.copy_from_slice(&own);
        } else if depths.len() > LINE {
            for (output, total) in outputs.zip(totals) {
                *total = total_along(loops, source, depths.clone(), output);
            }
        } else {
            while !outputs.is_empty() {
                let block = source.block(&mut outputs, depths.clone());
                (loops.along)(block, totals.split_off_mut(..block.lines).unwrap_or_default());
            }
        }
    })?;
    let mut rows: Vec<_> = later.elements_mut().chunks_mut(source.outputs).collect();
    if !rows.is_empty() {
        rows.insert(0, results);
        merge_rows(loops, &mut rows);
    }
    Ok(())
}

/// Counts true elements in narrow lanes: widening each to 64 bits would take most of the time.
fn counts(axes: usize, x: Reduced, out: &mut Output) -> Result<()> {
    let results = storage::target::<u64>(out);
    let mut later = Source::new(x, axes, DType::Bool, TOTALS).partials(
        results,
        &|source, depths, first, counts| {
            for (output, count) in (first..).zip(counts) {
                let lines = depths.clone().step_by(LINE).map(|start| {
                    let flags = source.line::<u8>(output, start..depths.end.min(start + LINE));
                    vectorized(
                        #[inline(always)]
                        |_| lanes::fold(flags, 0, u16::from, u16::wrapping_add),
                    )
                });
                *count = lines.map(u64::from).sum();
            }
        },
    )?;
    for row in later.elements_mut::<u64>().chunks(results.len()) {
        results.iter_mut().zip(row).for_each(|(count, more)| *count += more);
    }
    Ok(())
}

/// Leaves the total in the first row.
fn merge_rows<A: Copy>(loops: Loops<A>, rows: &mut [&mut [A]]) {
    if rows.len() > 1 {
        let (first, second) = rows.split_at_mut(rows.len().div_ceil(2));
        merge_rows(loops, first);
        merge_rows(loops, second);
        (loops.across)(Block::of(second[0]), first[0]);
    }
}

fn total_along<A: Element>(
    loops: Loops<A>,
    source: &mut Source,
    depths: Range<usize>,
    output: usize,
) -> A {
    if depths.len() <= LINE {
        return loops.fold(source.line(output, depths));
    }
    if let Some(block) =
        source.stretch(output, depths.clone(), BATCH).filter(|_| loops.settled.is_none())
    {
        // The same order as below, in fewer calls.
        let mut totals = [A::default(); BATCH];
        (loops.along)(block, &mut totals);
        let pairs = |values: &[A], sums: &mut [A]| (loops.along)(Block::rows(values, 2), sums);
        let (mut fours, mut twos) = ([A::default(); 4], [A::default(); 2]);
        pairs(&totals, &mut fours);
        pairs(&fours, &mut twos);
        return loops.fold(&twos);
    }
    let [low, high] = halves(depths);
    match total_along(loops, source, low, output) {
        total if Some(total) == loops.settled => total,
        total => loops.fold(&[total, total_along(loops, source, high, output)]),
    }
}

fn total_across<A: Element>(
    loops: Loops<A>,
    source: &mut Source,
    mut depths: Range<usize>,
    outputs: Range<usize>,
    totals: &mut [A],
) {
    if depths.len() > RUN * source.joined {
        let ([low, high], mut rest) = (halves(depths), totals.to_vec());
        total_across(loops, source, low, outputs.clone(), totals);
        total_across(loops, source, high, outputs, &mut rest);
        return (loops.across)(Block::of(&rest), totals);
    }
    if source.joined > 1 {
        let width = source.joined * totals.len();
        total_joined(loops, source.block(&mut depths, outputs), width, totals);
        return assert!(depths.is_empty(), "a run of joined lines is one block");
    }
    totals.fill(loops.identity);
    while !depths.is_empty() {
        (loops.across)(source.block(&mut depths, outputs.clone()), totals);
    }
}

/// Lines too narrow to fill the vectors are combined as fewer, wider ones, which are then halved.
fn total_joined<A: Element>(loops: Loops<A>, block: Block<A>, mut width: usize, totals: &mut [A]) {
    let values = block.flat();
    let (mut joined, rest) = ([loops.identity; JOINED], &values[values.len() / width * width..]);
    (loops.across)(Block::rows(values, width), &mut joined[..width]);
    (loops.across)(Block::of(rest), &mut joined[..rest.len()]);
    while width > totals.len() {
        width /= 2;
        let (low, high) = joined.split_at_mut(width);
        (loops.across)(Block::of(&high[..width]), low);
    }
    totals.copy_from_slice(&joined[..width]);
}
