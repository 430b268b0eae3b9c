//! Cuts a reduction into pieces for the threads, and reads each piece as blocks of lines.

use std::cmp::Reverse;
use std::ops::Range;

use bytemuck::{Pod, cast_slice};
use tenon_backend::{DType, Result, Shape, Strides};

use super::lines::{Lines, Reduced};
use crate::cursor::Cursor;
use crate::reader::space;
use crate::simd::prefetch;
use crate::storage::{self, HostStorage};
use crate::threads::{self, SharedSlice};

/// The longest line in a block.
pub const LINE: usize = 4096;
/// The elements in a block of several lines, at the most.
const BLOCK: usize = 4 * LINE;
/// Elements that one task reduces at the least, where few outputs leave nothing else to share out.
const SEGMENT: usize = 1 << 16;

/// A large reduction is cut into about this many pieces, whatever the number of threads.
const PIECES: usize = 512;

/// The depth of a piece that is read across, at the least.
const LEAST_DEPTH: usize = 256;

/// The most outputs that are read across at once: fewer where that leaves too few pieces.
fn group_across(outputs: usize, depth: usize) -> usize {
    (outputs.saturating_mul(depth.div_ceil(LEAST_DEPTH)) / (PIECES / 8)).clamp(LINE / 4, LINE)
}

/// How much of the depth goes into one piece, given the number of groups and the outputs in each.
fn segment_length(depth: usize, [groups, group]: [usize; 2], across: bool) -> usize {
    let least = SEGMENT.div_ceil(group).max(if across { LEAST_DEPTH } else { LINE });
    depth.div_ceil(PIECES.div_ceil(groups)).max(least).next_power_of_two()
}

/// Narrow lines that lie end to end are joined into ones of up to this many elements.
pub const JOINED: usize = 256;
/// So many lines are combined one after another, and their totals then pairwise.
pub const RUN: usize = BLOCK / JOINED;

/// What the loops of a reduction do well, which decides the way that it reads.
#[derive(Clone, Copy)]
pub struct Strengths {
    /// The shortest contiguous line that is worth reducing by itself.
    pub shortest: usize,
    /// Whether lines across may be joined.
    pub joins: bool,
}

impl Strengths {
    pub const USUAL: Self = Self { shortest: 16, joins: false };
}

type Partial<'f, 'a, R> = dyn Fn(&mut Source<'a>, Range<usize>, usize, &mut [R]) + Sync + 'f;

/// Contiguous lines of one length, a fixed distance apart.
#[derive(Clone, Copy)]
pub struct Block<'a, T> {
    values: &'a [T],
    stride: usize,
    pub lines: usize,
    pub width: usize,
}

impl<'a, T> Block<'a, T> {
    pub fn of(line: &'a [T]) -> Self {
        Self { values: line, stride: 0, lines: 1, width: line.len() }
    }

    /// Lines that lie end to end.
    pub fn rows(values: &'a [T], width: usize) -> Self {
        Self { values, stride: width, lines: values.len() / width, width }
    }

    #[inline(always)]
    pub fn line(&self, number: usize) -> &'a [T] {
        &self.values[number * self.stride..][..self.width]
    }

    /// Asks the memory for a line, which may be beyond the last.
    #[inline(always)]
    pub fn fetch(&self, number: usize) {
        let line = self.values.as_ptr().wrapping_add(number * self.stride);
        for at in 0..(self.width * size_of::<T>()).div_ceil(64) {
            prefetch(line.wrapping_byte_add(64 * at));
        }
    }

    /// All the elements of lines that lie end to end.
    pub fn flat(&self) -> &'a [T] {
        assert_eq!(self.stride, self.width);
        &self.values[..self.lines * self.width]
    }
}

/// Reads along the reduced axes, so that a line holds elements of one output; or across them, where
/// that is how they lie in memory, so that a line holds one element of many outputs.
#[derive(Clone)]
pub struct Source<'a> {
    /// Walks a line.
    reader: Lines<'a>,
    /// Walks from line to line.
    others: Cursor<1>,
    origin: usize,
    /// The storage, if lines can be read from it as they are.
    in_place: Option<&'a [u8]>,
    /// The length of the last axis of a line's walk, and of the walk from line to line.
    runs: [usize; 2],
    gathered: Vec<u64>,
    /// Whether neighbours in a line are neighbours in memory.
    pub has_runs: bool,
    pub across: bool,
    /// How many lines across make a joined one: a power of two.
    pub joined: usize,
    pub outputs: usize,
    depth: usize,
}

impl<'a> Source<'a> {
    pub fn new(x: Reduced<'a>, axes: usize, dtype: DType, strengths: Strengths) -> Self {
        let (shape, strides) = (x.layout().shape(), x.layout().strides());
        let kept = shape.len() - axes;
        let mut order: Shape = (kept..shape.len()).collect();
        order.sort_by_key(|&axis| Reverse(strides[axis].unsigned_abs()));
        let sizes: Shape = order.iter().map(|&axis| shape[axis]).collect();
        let reduced =
            Cursor::new(&sizes, [&order.iter().map(|&a| strides[a]).collect::<Strides>()]);
        let outer = Cursor::new(&shape[..kept], [&strides[..kept]]);
        let (outputs, depth) = (shape[..kept].iter().product(), sizes.iter().product());
        let nearer = outer.steps()[0].unsigned_abs() < reduced.steps()[0].unsigned_abs();
        let is_table = [outer.run(), reduced.run()] == [outputs, depth]
            && [outer.steps(), reduced.steps()] == [[1], [outputs as isize]];
        let joins =
            strengths.joins && is_table && (2..JOINED / 4).contains(&outputs) && depth > RUN;
        let is_run = reduced.steps() == [1] && reduced.run() == depth;
        let is_short = depth < if is_run { strengths.shortest } else { Strengths::USUAL.shortest };
        let across = joins || outputs >= 8 && (is_short || (nearer && outer.run() >= 8));
        let (read, others) = if across { (outer, reduced) } else { (reduced, outer) };
        let in_place = x.dtype() == dtype && read.steps() == [1] && others.steps()[0] >= 0;
        Self {
            in_place: match x {
                Reduced::Stored(x) if in_place => Some(storage::bytes(x.storage())),
                Reduced::Stored(_) | Reduced::Computed(..) => None,
            },
            has_runs: read.steps() == [1],
            runs: [read.run(), others.run()],
            reader: x.lines(read, dtype),
            others,
            origin: x.layout().offset(),
            gathered: Vec::new(),
            across,
            joined: if joins { 1 << (JOINED / outputs).ilog2() } else { 1 },
            outputs,
            depth,
        }
    }

    /// Part of one line.
    #[inline]
    pub fn line<T: Pod>(&mut self, line: usize, part: Range<usize>) -> &[T] {
        let [origin] = self.others.offsets_at([self.origin], line);
        self.reader.seek(origin, part.start);
        cast_slice(self.reader.next(part.len()))
    }

    /// Part of one line as so many of the longest lines, if it has that length and lies in one run.
    pub fn stretch<T: Pod>(
        &self,
        line: usize,
        part: Range<usize>,
        lines: usize,
    ) -> Option<Block<'a, T>> {
        let is_run =
            part.len() == lines * LINE && part.start % self.runs[0] + part.len() <= self.runs[0];
        let values = cast_slice(self.in_place.filter(|_| is_run)?);
        let [origin] = self.others.offsets_at([self.origin], line);
        let values = &values[self.reader.offset_at(origin, part.start)..];
        Some(Block { values, stride: LINE, lines, width: LINE })
    }

    /// Part of each of the first few of `lines`, which it takes from that range.
    pub fn block<T: Pod>(&mut self, lines: &mut Range<usize>, part: Range<usize>) -> Block<'_, T> {
        let (first, width) = (lines.start, part.len());
        let count = lines.len().min((BLOCK / width).next_multiple_of(4));
        if let Some(bytes) = self.in_place
            && part.start % self.runs[0] + width <= self.runs[0]
        {
            let count = count.min(self.runs[1] - first % self.runs[1]);
            lines.start += count;
            let [origin] = self.others.offsets_at([self.origin], first);
            let values = &cast_slice(bytes)[self.reader.offset_at(origin, part.start)..];
            return Block { values, stride: self.others.steps()[0] as usize, lines: count, width };
        }
        if self.has_runs
            && part.start == 0
            && [self.runs[0] as isize, self.others.steps()[0]] == [width as isize; 2]
        {
            // The lines lie end to end, so they are converted or computed as one.
            let count = count.min(self.runs[1] - first % self.runs[1]);
            lines.start += count;
            let [origin] = self.others.offsets_at([self.origin], first);
            let room = space(&mut self.gathered, count * width * size_of::<T>());
            self.reader.fill(origin, room);
            return Block { values: cast_slice(room), stride: width, lines: count, width };
        }
        lines.start += count;
        let mut gathered = std::mem::take(&mut self.gathered);
        let room = space(&mut gathered, count * width * size_of::<T>());
        for (line, room) in (first..).zip(room.chunks_mut(width * size_of::<T>())) {
            let [origin] = self.others.offsets_at([self.origin], line);
            self.reader.seek(origin, part.start);
            self.reader.read_into(width, room);
        }
        self.gathered = gathered;
        let values =
            cast_slice(&cast_slice::<u64, u8>(&self.gathered)[..count * width * size_of::<T>()]);
        Block { values, stride: width, lines: count, width }
    }

    /// Outputs are taken a group at a time. Returns the most in one, and a count of outputs whose
    /// multiples no group reaches across.
    fn grouping(&self) -> (usize, usize) {
        let span = if self.across && self.runs[0] >= 32 { self.runs[0] } else { self.outputs };
        let most = if self.across {
            group_across(self.outputs, self.depth)
        } else {
            (BLOCK / self.depth).max(1)
        };
        (span.div_ceil(span.div_ceil(most)), span)
    }

    /// Cuts the depth into segments, and calls `body` with a segment, the number of an output, and
    /// room for results from that output on. Gives `results` the first segment's, and returns the
    /// others', one segment after another.
    pub fn partials<R: Pod + Send>(
        &self,
        results: &mut [R],
        body: &Partial<'_, 'a, R>,
    ) -> Result<HostStorage> {
        let (outputs, (group, span)) = (self.outputs, self.grouping());
        let in_span = span.div_ceil(group);
        let groups = outputs / span * in_span;
        let length = segment_length(self.depth, [groups, group], self.across);
        let segments = self.depth.div_ceil(length);
        let mut later = HostStorage::new((segments - 1) * size_of_val(results))?;
        let rows = [results, later.elements_mut()].map(SharedSlice::new);
        let pieces = segments * groups;
        let share = pieces.div_ceil(threads::tasks_for(outputs.saturating_mul(self.depth + 16)));
        threads::for_each(pieces.div_ceil(share), &|task| {
            let mut source = self.clone();
            for piece in task * share..pieces.min((task + 1) * share) {
                let (segment, number) = (piece / groups, piece % groups);
                let within = number % in_span * group;
                let (first, count) = (number / in_span * span + within, group.min(span - within));
                let start = segment.saturating_sub(1) * outputs + first;
                // SAFETY: each piece is one task's, and has these results to itself.
                let room = unsafe { rows[segment.min(1)].part(start, count) };
                let depths = segment * length..self.depth.min((segment + 1) * length);
                body(&mut source, depths, first, room);
            }
            Ok(())
        })?;
        Ok(later)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_threads_get_a_fair_share_of_a_reduction_with_few_results() {
        for (depth, groups, across) in
            [(1 << 24, [1, 1], false), (50_000_017, [3, 1], false), (200_003, [1, 384], true)]
        {
            let length = segment_length(depth, groups, across);
            for threads in [2, 16, 64] {
                let segments = (0..depth).step_by(length).map(|first| length.min(depth - first));
                let pieces = segments.flat_map(|work| std::iter::repeat_n(work, groups[0]));
                assert!(threads::imbalance(threads, pieces) < 1.2, "{threads} threads, {depth}");
            }
        }
    }
}
