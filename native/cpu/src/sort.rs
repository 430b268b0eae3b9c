//! Sorting and searching, on unsigned keys that order as the values do.

use bytemuck::Pod;
use tenon_tensor::{DType, Kind, Output, Result, Tensor};

use crate::storage::{self, HostStorage, with_word};
use crate::threads;

/// Maps the bits of a dtype to keys of the same width.
#[derive(Clone, Copy)]
struct Keys {
    sign: u64,
    /// What is flipped in a value whose sign bit is clear, and in one whose sign bit is set.
    flips: [u64; 2],
    /// The bits of infinity; for an integer, more than any magnitude.
    infinity: u64,
    is_float: bool,
    /// Flipped last.
    direction: u64,
}

impl Keys {
    fn new(dtype: DType, descending: bool) -> Self {
        let sign = 1u64 << (8 * dtype.size() - 1);
        let all = sign | (sign - 1);
        let flips = match dtype.kind() {
            Kind::Bool | Kind::Unsigned => [0, 0],
            Kind::Signed => [sign, sign],
            Kind::Float => [sign, all],
        };
        let is_float = dtype.is_float();
        let infinity = tenon_tensor::Scalar::Float(f64::INFINITY).to_bits(dtype).ok();
        let infinity = infinity.filter(|_| is_float).unwrap_or(u64::MAX);
        Self { sign, flips, infinity, is_float, direction: if descending { all } else { 0 } }
    }

    /// A key from which [`Self::value`] gives the value back, but for the bits of a NaN.
    #[inline(always)]
    fn exact(self, bits: u64) -> u64 {
        let bits = if bits & !self.sign > self.infinity { self.sign - 1 } else { bits };
        bits ^ self.direction ^ if bits & self.sign == 0 { self.flips[0] } else { self.flips[1] }
    }

    #[inline(always)]
    fn value(self, key: u64) -> u64 {
        let key = key ^ self.direction;
        key ^ if key & self.sign == 0 { self.flips[1] } else { self.flips[0] }
    }

    /// A key that is the same for equal values: both zeros share one.
    #[inline(always)]
    fn rank(self, bits: u64) -> u64 {
        self.exact(if self.is_float && bits == self.sign { 0 } else { bits })
    }
}

/// The work of sorting, for each element.
const WORK: usize = 100;

pub fn sort(descending: bool, x: &Tensor, out: &mut Output) -> Result<()> {
    let (x, keys) = (x.contiguous()?, Keys::new(out.dtype, descending));
    let size = x.shape()[x.rank() - 1];
    with_word!(out.dtype.size(), W => {
        let source = storage::run_of::<W>(&x)?;
        threads::for_chunks(storage::target::<W>(out), size, size * WORK, |first, chunk| {
            for (out, row) in chunk.chunks_mut(size).zip(source[first * size..].chunks(size)) {
                out.iter_mut().zip(row).for_each(|(key, &x)| *key = keys.exact(x as _) as W);
                sort_keys(out)?;
                out.iter_mut().for_each(|key| *key = keys.value(*key as _) as W);
            }
            Ok(())
        })
    })
}

/// A long row is split around its median until each thread has a part.
fn sort_keys<K: Ord + Send>(keys: &mut [K]) -> Result<()> {
    let parts = threads::count().next_power_of_two();
    if keys.len() < 4096 * parts || parts == 1 {
        keys.sort_unstable();
        return Ok(());
    }
    let mut pieces = vec![keys];
    while pieces.len() < parts {
        let halve = |piece| {
            let piece: &mut [K] = piece;
            let (low, _, high) = piece.select_nth_unstable(piece.len() / 2);
            [low, high]
        };
        pieces = pieces.into_iter().flat_map(halve).collect();
    }
    threads::for_chunks(&mut pieces, 1, usize::MAX, |_, pieces| {
        pieces.iter_mut().for_each(|piece| piece.sort_unstable());
        Ok(())
    })
}

/// A key above a position, so that equal values keep their order.
trait Entry: Pod + Ord + Send {
    fn new(key: u64, position: usize) -> Self;
    fn key(self) -> u64;
    fn position(self) -> i64;
}

impl Entry for u64 {
    fn new(key: u64, position: usize) -> Self {
        key << 32 | position as u64
    }

    fn key(self) -> u64 {
        self >> 32
    }

    fn position(self) -> i64 {
        (self as u32).into()
    }
}

impl Entry for [u64; 2] {
    fn new(key: u64, position: usize) -> Self {
        [key, position as u64]
    }

    fn key(self) -> u64 {
        self[0]
    }

    fn position(self) -> i64 {
        self[1] as i64
    }
}

pub fn argsort(descending: bool, x: &Tensor, out: &mut Output) -> Result<()> {
    let (x, keys) = (x.contiguous()?, Keys::new(x.dtype(), descending));
    let narrow = x.dtype().size() <= 4 && u32::try_from(x.shape()[x.rank() - 1]).is_ok();
    with_word!(x.dtype().size(), W => match narrow {
        true => first_positions::<W, u64>(keys, &x, out),
        false => first_positions::<W, [u64; 2]>(keys, &x, out),
    })
}

fn first_positions<W: Pod + Into<u64> + Sync, E: Entry>(
    keys: Keys,
    x: &Tensor,
    out: &mut Output,
) -> Result<()> {
    let (source, last) = (storage::run_of::<W>(x)?, x.rank() - 1);
    let (size, wanted) = (x.shape()[last], out.layout.shape()[last]);
    let capacity = size.min((2 * wanted).max(32));
    let work = size * 4 + capacity * WORK;
    threads::for_chunks(storage::target::<i64>(out), wanted, work, |first, chunk| {
        let mut space = HostStorage::new(capacity * size_of::<E>())?;
        let entries = space.elements_mut::<E>();
        for (out, row) in chunk.chunks_mut(wanted).zip(source[first * size..].chunks(size)) {
            let count = candidates(keys, row, wanted, entries);
            sort_keys(&mut entries[..count])?;
            out.iter_mut().zip(&*entries).for_each(|(slot, entry)| *slot = entry.position());
        }
        Ok(())
    })
}

/// Leaves the `wanted` first entries of a row among those that it puts in `entries`, and returns
/// how many those are. Whenever that fills up, the worse part goes, and the bar for others rises.
fn candidates<W: Pod + Into<u64>, E: Entry>(
    keys: Keys,
    row: &[W],
    wanted: usize,
    entries: &mut [E],
) -> usize {
    let mut count = entries.len();
    for (position, (entry, &x)) in entries.iter_mut().zip(row).enumerate() {
        *entry = E::new(keys.rank(x.into()), position);
    }
    let mut bar = 0;
    for (position, &x) in row.iter().enumerate().skip(count) {
        if count == entries.len() {
            (bar, count) = (entries.select_nth_unstable(wanted - 1).1.key(), wanted);
        }
        let key = keys.rank(x.into());
        if key < bar {
            entries[count] = E::new(key, position);
            count += 1;
        }
    }
    count
}

pub fn search(right: bool, sorted: &Tensor, values: &Tensor, out: &mut Output) -> Result<()> {
    let (sorted, values) = (sorted.contiguous()?, values.contiguous()?);
    let keys = Keys::new(sorted.dtype(), false);
    with_word!(sorted.dtype().size(), W => {
        let (sorted, values) = (storage::run_of::<W>(&sorted)?, storage::run_of::<W>(&values)?);
        threads::for_chunks(storage::target::<i64>(out), 1, 2 * WORK, |first, chunk| {
            for (slot, &value) in chunk.iter_mut().zip(&values[first..]) {
                let key = keys.rank(value as _);
                let before = |other: u64| (other < key) | (right & (other == key));
                *slot = sorted.partition_point(|&other| before(keys.rank(other as _))) as i64;
            }
            Ok(())
        })
    })
}
