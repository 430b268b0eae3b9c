//! Sorting and searching.

mod keys;
#[cfg(target_arch = "x86_64")]
mod network;
mod radix;
mod search;

use keys::{Keys, Word};
pub use search::search;
use tenon_backend::{Array, Output, Result};

use crate::arrays;
use crate::simd::vectorized;
use crate::storage::{self, HostStorage, with_word};
use crate::threads;

/// The work of sorting, for each element.
const WORK: usize = 60;

pub fn sort(descending: bool, x: &Array, out: &mut Output) -> Result<()> {
    let x = arrays::contiguous(x)?;
    let size = x.shape()[x.rank() - 1];
    with_word!(out.dtype.width(), W => {
        let (source, keys) = (storage::run_of::<W>(&x)?, Keys::<W>::new(out.dtype, descending));
        threads::for_chunks(storage::target::<W>(out), size, size * WORK, |first, chunk| {
            let mut spare = HostStorage::new(size * size_of::<W>())?;
            for (out, row) in chunk.chunks_mut(size).zip(source[first * size..].chunks(size)) {
                // One long row is converted on all threads, each near the part that it then sorts.
                threads::for_chunks(out, 1, 1, |first, part| {
                    let slots = part.iter_mut().zip(&row[first..]);
                    vectorized(#[inline(always)] move |_| {
                        for (key, &x) in slots {
                            *key = keys.exact(x);
                        }
                    });
                    Ok(())
                })?;
                radix::sort(out, spare.elements_mut())?;
                threads::for_chunks(out, 1, 1, |_, part| {
                    vectorized(#[inline(always)] move |_| {
                        for key in part {
                            *key = keys.value(*key);
                        }
                    });
                    Ok(())
                })?;
            }
            Ok(())
        })
    })
}

/// A key above a position, so that equal values keep their order.
trait Entry: radix::Key {
    fn new(key: u64, position: usize) -> Self;
    fn key(self) -> u64;
    fn position(self) -> i64;
}

impl Entry for [u32; 2] {
    fn new(key: u64, position: usize) -> Self {
        [key as u32, position as u32]
    }

    fn key(self) -> u64 {
        self[0].into()
    }

    fn position(self) -> i64 {
        self[1].into()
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

pub fn argsort(descending: bool, x: &Array, out: &mut Output) -> Result<()> {
    let x = arrays::contiguous(x)?;
    let narrow = x.dtype().size() <= 4 && u32::try_from(x.shape()[x.rank() - 1]).is_ok();
    with_word!(x.dtype().width(), W => {
        let keys = Keys::<W>::new(x.dtype(), descending);
        match narrow {
            true => first_positions::<W, [u32; 2]>(keys, &x, out),
            false => first_positions::<W, [u64; 2]>(keys, &x, out),
        }
    })
}

fn first_positions<W: Word, E: Entry>(keys: Keys<W>, x: &Array, out: &mut Output) -> Result<()> {
    let (source, last) = (storage::run_of::<W>(x)?, x.rank() - 1);
    let (size, wanted) = (x.shape()[last], out.layout.shape()[last]);
    let lanes = (2 * wanted).next_multiple_of(32);
    let selects = 2 * lanes <= size;
    let capacity = if selects { lanes } else { size };
    let work = size * 4 + capacity * WORK;
    threads::for_chunks(storage::target::<i64>(out), wanted, work, |first, chunk| {
        let mut space = HostStorage::new(2 * capacity * size_of::<E>())?;
        let (entries, spare) = space.elements_mut::<E>().split_at_mut(capacity);
        for (out, row) in chunk.chunks_mut(wanted).zip(source[first * size..].chunks(size)) {
            let count = if selects {
                let bar = bound(keys, row, wanted, &mut bytemuck::cast_slice_mut(spare)[..lanes]);
                candidates(keys, row, wanted, bar, entries)
            } else {
                for (position, (entry, &x)) in entries.iter_mut().zip(row).enumerate() {
                    *entry = E::new(keys.rank(x).into(), position);
                }
                size
            };
            radix::sort(&mut entries[..count], &mut spare[..count])?;
            out.iter_mut().zip(&*entries).for_each(|(slot, entry)| *slot = entry.position());
        }
        Ok(())
    })
}

/// A key that at least `wanted` of a row's don't exceed, and seldom many more: the row is dealt into
/// lanes, and this is the least key of the `wanted`th best lane.
fn bound<W: Word>(keys: Keys<W>, row: &[W], wanted: usize, lanes: &mut [W]) -> W {
    lanes.fill(!W::default());
    let lanes = vectorized(
        #[inline(always)]
        move |_| {
            for chunk in row.chunks_exact(lanes.len()) {
                for (least, chunk) in
                    lanes.as_chunks_mut::<32>().0.iter_mut().zip(chunk.as_chunks::<32>().0)
                {
                    let (old, chunk) = (*least, *chunk);
                    for lane in 0..32 {
                        least[lane] = old[lane].min(keys.rank(chunk[lane]));
                    }
                }
            }
            lanes
        },
    );
    *lanes.select_nth_unstable(wanted - 1).1
}

/// Puts a row's keys up to `bar` in `entries`, and returns how many it put. Whenever that fills up,
/// all but the `wanted` first go, and the bar falls.
fn candidates<W: Word, E: Entry>(
    keys: Keys<W>,
    row: &[W],
    wanted: usize,
    mut bar: W,
    entries: &mut [E],
) -> usize {
    const CHUNK: usize = 16;
    let (mut count, mut start) = (0, 0);
    while start < row.len() {
        start += vectorized(
            #[inline(always)]
            |_| {
                let (keys, bar, mut skipped) = (keys, bar, 0);
                for chunk in row[start..].as_chunks::<CHUNK>().0 {
                    if chunk.iter().fold(false, |any, &x| any | (keys.rank(x) <= bar)) {
                        break;
                    }
                    skipped += CHUNK;
                }
                skipped
            },
        );
        for (position, &x) in row.iter().enumerate().skip(start).take(CHUNK) {
            entries[count] = E::new(keys.rank(x).into(), position);
            count += usize::from(keys.rank(x) <= bar);
            if count == entries.len() {
                count = wanted;
                // A later key must be less than the last one kept, since ties go to the earlier.
                let last = entries.select_nth_unstable(wanted - 1).1.key();
                let Some(below) = last.checked_sub(1) else { return count };
                bar = W::from_u64(below);
            }
        }
        start += CHUNK;
    }
    count
}
