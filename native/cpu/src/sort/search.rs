//! Binary search for many values. Several go down side by side and without a branch, so that one's
//! load overlaps the others'.

use std::hint::select_unpredictable;

use tenon_backend::{Array, Output, Result};

use super::keys::{Keys, Word};
use crate::storage::{self, HostStorage, with_word};
use crate::{arrays, threads};

const LANES: usize = 8;
/// The work of a search, for each value.
const WORK: usize = 40;

pub fn search(right: bool, sorted: &Array, values: &Array, out: &mut Output) -> Result<()> {
    let (sorted, values) = (arrays::contiguous(sorted)?, arrays::contiguous(values)?);
    with_word!(sorted.dtype().width(), W => {
        let keys = Keys::<W>::new(sorted.dtype(), false);
        let (sorted, values) = (storage::run_of::<W>(&sorted)?, storage::run_of::<W>(&values)?);
        let out = storage::target::<i64>(out);
        if values.len() < sorted.len() {
            return places(right, (sorted, |bits| keys.rank(bits)), (values, keys), out);
        }
        let mut ranks = HostStorage::new(size_of_val(sorted))?;
        let ranks = ranks.elements_mut::<W>();
        ranks.iter_mut().zip(sorted).for_each(|(rank, &bits)| *rank = keys.rank(bits));
        places(right, (ranks, |rank| rank), (values, keys), out)
    })
}

fn places<W: Word>(
    right: bool,
    (sorted, rank): (&[W], impl Fn(W) -> W + Sync),
    (values, keys): (&[W], Keys<W>),
    out: &mut [i64],
) -> Result<()> {
    threads::for_chunks(out, 1, WORK, |first, chunk| {
        for (slots, values) in chunk.chunks_mut(LANES).zip(values[first..].chunks(LANES)) {
            let wanted: [u64; LANES] =
                std::array::from_fn(|lane| keys.rank(values[lane.min(values.len() - 1)]).into());
            // What is less than its bound comes before a value.
            let bounds = wanted.map(|key| key.saturating_add(right.into()));
            // Each place is from its start to `size` beyond that.
            let (mut starts, mut size) = ([0; LANES], sorted.len());
            while size > 0 {
                let half = size.div_ceil(2);
                for (start, bound) in starts.iter_mut().zip(bounds) {
                    let key: u64 = rank(sorted[*start + half - 1]).into();
                    *start = select_unpredictable(key < bound, *start + half, *start);
                }
                size /= 2;
            }
            for ((slot, start), key) in slots.iter_mut().zip(starts).zip(wanted) {
                *slot = if right && key == u64::MAX { sorted.len() } else { start } as i64;
            }
        }
        Ok(())
    })
}
