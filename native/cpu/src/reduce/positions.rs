//! `argmax` and `argmin`: the vector loops find the extreme of a block, and only then is it looked for.

use std::ops::Range;

use tenon_backend::{Output, Result};

use super::Loops;
use super::lines::Reduced;
use super::source::{Block, LINE, Source, Strengths};
use crate::lanes::Ordered;
use crate::simd::vectorized;
use crate::storage;

/// Whether `value` takes the place of `best`: the first NaN does, and then nothing.
#[inline(always)]
#[allow(clippy::eq_op)] // Only NaN differs from itself.
fn beats<T: PartialOrd, const MAX: bool>(value: T, best: T) -> bool {
    (if MAX { value > best } else { value < best }) | ((value != value) & (best == best))
}

pub(super) fn positions<T: Ordered, const MAX: bool>(
    loops: Loops<T>,
    x: Reduced,
    out: &mut Output,
) -> Result<()> {
    let mut source =
        Source::new(x, 1, x.dtype().widened(), Strengths { joins: false, ..loops.strengths });
    let results = storage::target::<i64>(out);
    let mut later = source.partials(results, &|source, depths, first, found| {
        let outputs = first..first + found.len();
        if source.across {
            across::<T, MAX>(source, depths, outputs, found);
        } else if depths.len() <= LINE {
            along_short::<T, MAX>(loops, source, depths, outputs, found);
        } else {
            for (output, found) in outputs.zip(found) {
                let line = |start: usize| start..depths.end.min(start + LINE);
                let mut best = None;
                for start in depths.clone().step_by(LINE) {
                    let extreme = loops.fold(source.line(output, line(start)));
                    if best.is_none_or(|(value, _)| beats::<T, MAX>(extreme, value)) {
                        best = Some((extreme, start));
                    }
                    if Some(extreme) == loops.settled {
                        break;
                    }
                }
                let part = line(best.unwrap_or_default().1);
                let found = std::slice::from_mut(found);
                along_short::<T, MAX>(loops, source, part, output..output + 1, found);
            }
        }
    })?;
    let mut value_at = |output: usize, position: i64| {
        let (line, at) =
            if source.across { (position as usize, output) } else { (output, position as usize) };
        source.line::<T>(line, at..at + 1)[0]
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

fn along_short<T: Ordered, const MAX: bool>(
    loops: Loops<T>,
    source: &mut Source,
    depths: Range<usize>,
    mut outputs: Range<usize>,
    mut found: &mut [i64],
) {
    let mut extremes = vec![T::default(); found.len()];
    while !outputs.is_empty() {
        let block: Block<T> = source.block(&mut outputs, depths.clone());
        (loops.along)(block, &mut extremes[..block.lines]);
        let found = found.split_off_mut(..block.lines).unwrap_or_default();
        vectorized(
            #[inline(always)]
            |_| {
                for (number, (found, &best)) in found.iter_mut().zip(&extremes).enumerate() {
                    let (line, mut at) = (block.line(number), 0);
                    let is_best = |&value: &T| !beats::<T, MAX>(best, value);
                    for chunk in line.as_chunks::<16>().0 {
                        if chunk.iter().fold(false, |any, value| any | is_best(value)) {
                            break;
                        }
                        at += 16;
                    }
                    at += line[at..].iter().position(is_best).unwrap_or(0);
                    *found = (depths.start + at) as i64;
                }
            },
        );
    }
}

fn across<T: Ordered, const MAX: bool>(
    source: &mut Source,
    mut depths: Range<usize>,
    outputs: Range<usize>,
    found: &mut [i64],
) {
    let mut best = source.line::<T>(depths.start, outputs.clone()).to_vec();
    found.fill(depths.start as i64);
    // Within a stretch, a position fits in a narrow lane. 0 means that none has won.
    let mut winners = vec![0u32; found.len()];
    while !depths.is_empty() {
        let start = depths.start;
        let mut stretch = start..depths.end.min(start + (1 << 16));
        depths.start = stretch.end;
        while !stretch.is_empty() {
            let first = (stretch.start - start) as u32 + 1;
            let block: Block<T> = source.block(&mut stretch, outputs.clone());
            vectorized(
                #[inline(always)]
                |_| {
                    for (mark, line) in (first..).zip(0..block.lines) {
                        let slots = best.iter_mut().zip(&mut winners);
                        for ((best, winner), &value) in slots.zip(block.line(line)) {
                            // Arithmetic, since a branch would become masked stores, which are slow.
                            let wins = u32::from(beats::<T, MAX>(value, *best)).wrapping_neg();
                            *winner = (*winner).max(mark & wins);
                            *best = if MAX { best.greater(value) } else { best.lesser(value) };
                        }
                    }
                },
            );
        }
        for (found, winner) in found.iter_mut().zip(&mut winners) {
            if let Some(place) = std::mem::take(winner).checked_sub(1) {
                *found = (start + place as usize) as i64;
            }
        }
    }
}
