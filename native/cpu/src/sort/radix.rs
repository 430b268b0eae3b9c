//! Sorts by digits, which takes no branch that depends on the data.

use bytemuck::Pod;
use tenon_backend::Result;

#[cfg(target_arch = "x86_64")]
use super::network;
use crate::threads::{self, SharedSlice};

pub trait Key: Pod + Ord + Send + Sync {
    /// Whether keys with the same [`Self::lead`] can still differ.
    const HAS_MORE: bool = false;

    /// The bits that order keys first.
    fn lead(self) -> u64;
}

macro_rules! whole_keys {
    ($($T:ty),*) => {$(
        impl Key for $T {
            #[inline(always)]
            fn lead(self) -> u64 {
                self.into()
            }
        }
    )*};
}

whole_keys!(u8, u16, u32, u64);

impl<W: Pod + Ord + Send + Sync + Into<u64>> Key for [W; 2] {
    const HAS_MORE: bool = true;

    #[inline(always)]
    fn lead(self) -> u64 {
        self[0].into()
    }
}

/// Fewer keys don't repay the counting.
const COUNTED_FROM: usize = 128;
/// More bytes than this are first split, so that the later passes stay in the cache.
const CACHED_BYTES: usize = 192 << 10;
const SPLIT_BITS: u32 = 11;
const BATCH: usize = 8;

/// Sorts `keys`, overwriting `spare`, which is as long.
pub fn sort<K: Key>(keys: &mut [K], spare: &mut [K]) -> Result<()> {
    // Ordered data is common, and any other fails these two within a few keys.
    if keys.is_sorted() {
        return Ok(());
    }
    if keys.is_sorted_by(|a, b| a >= b) {
        keys.reverse();
    } else if sort_in_either(keys, spare)? {
        keys.copy_from_slice(spare);
    }
    Ok(())
}

/// Returns whether the sorted keys are in `spare`.
fn sort_in_either<K: Key>(keys: &mut [K], spare: &mut [K]) -> Result<bool> {
    #[cfg(target_arch = "x86_64")]
    if !K::HAS_MORE && network::has_width(size_of::<K>()) && size_of_val(keys) <= CACHED_BYTES {
        return Ok(by_networks(keys, spare));
    }
    let bits = if keys.len() < COUNTED_FROM { 0 } else { differing_bits(keys) };
    if bits == 0 {
        keys.sort_unstable();
        return Ok(false);
    }
    if size_of_val(keys) > CACHED_BYTES {
        return split(keys, spare, bits.saturating_sub(SPLIT_BITS)).map(|()| false);
    }
    // Four digits tell nearly all keys apart, and comparisons settle the rest.
    let low = bits.saturating_sub(32);
    let passes = (bits - low).div_ceil(8) as usize;
    let mut counts = [[0; 256]; 4];
    match passes {
        1 => count::<K, 1>(keys, low, &mut counts),
        2 => count::<K, 2>(keys, low, &mut counts),
        3 => count::<K, 3>(keys, low, &mut counts),
        _ => count::<K, 4>(keys, low, &mut counts),
    }
    let (mut from, mut to) = (keys, spare);
    for (shift, places) in (low..).step_by(8).zip(&mut counts[..passes]) {
        let mut total = 0;
        for place in places.iter_mut() {
            total += std::mem::replace(place, total);
        }
        let digit = |key: K| usize::from((key.lead() >> shift) as u8);
        deal(from, digit, places, |place, key| to[place] = key);
        (from, to) = (to, from);
    }
    if low > 0 || K::HAS_MORE {
        from.chunk_by_mut(|a, b| a.lead() >> low == b.lead() >> low).for_each(<[K]>::sort_unstable);
    }
    Ok(passes % 2 == 1)
}

/// How many of the last bits of their leads tell the keys apart. It stops reading once all do.
fn differing_bits<K: Key>(keys: &[K]) -> u32 {
    let (all, mut bits) = ((8 * size_of::<K>() as u32) >> u32::from(K::HAS_MORE), 0);
    for part in keys.chunks(1024) {
        let differing = part.iter().fold(0, |bits, key| bits | (key.lead() ^ keys[0].lead()));
        bits = bits.max(u64::BITS - differing.leading_zeros());
        if bits == all {
            break;
        }
    }
    bits
}

/// Deals the keys by their first digits until a network can take each bucket. Returns whether the
/// sorted keys are in `spare`.
#[cfg(target_arch = "x86_64")]
fn by_networks<K: Key>(keys: &mut [K], spare: &mut [K]) -> bool {
    /// A network's work for each key grows with their number, and its upkeep shows below this.
    const BUCKET: usize = 256;
    if size_of_val(keys) <= network::MOST_BYTES {
        if keys.len() > 1 {
            network::sort(bytemuck::cast_slice_mut(keys), size_of::<K>());
        }
        return false;
    }
    let bits = differing_bits(keys);
    let shift = bits.saturating_sub((keys.len() / BUCKET).ilog2().min(8));
    let (mask, mut ends) = ((1u32 << (bits - shift)) - 1, [0; 256]);
    let digit = |key: K| usize::from((key.lead() >> shift) as u8 & mask as u8);
    deal(keys, digit, &mut ends, |_, _| ());
    let mut total = 0;
    ends.iter_mut().for_each(|place| total += std::mem::replace(place, total));
    deal(keys, digit, &mut ends, |place, key| spare[place] = key);
    let starts = [0].into_iter().chain(ends);
    // With no bits left, the keys of a bucket are equal.
    for bucket in starts.zip(ends).map(|(start, end)| start..end).filter(|_| shift > 0) {
        if by_networks(&mut spare[bucket.clone()], &mut keys[bucket.clone()]) {
            spare[bucket.clone()].copy_from_slice(&keys[bucket]);
        }
    }
    true
}

#[inline(always)]
fn count<K: Key, const PASSES: usize>(keys: &[K], low: u32, counts: &mut [[usize; 256]; 4]) {
    in_batches(keys, |batch| {
        for key in batch {
            let digits = ((key.lead() >> low) as u32).to_le_bytes();
            (0..PASSES).for_each(|pass| counts[pass][usize::from(digits[pass])] += 1);
        }
    });
}

/// Calls `put` with each key and the next of the places for its digit.
#[inline(always)]
fn deal<K: Key, const N: usize>(
    keys: &[K],
    digit: impl Fn(K) -> usize,
    places: &mut [usize; N],
    mut put: impl FnMut(usize, K),
) {
    in_batches(
        keys,
        #[inline(always)]
        |batch| {
            let mut found = [0; BATCH];
            for (found, &key) in found.iter_mut().zip(batch) {
                *found = places[digit(key)];
                places[digit(key)] = *found + 1;
            }
            found.into_iter().zip(batch).for_each(|(place, &key)| put(place, key));
        },
    );
}

/// Some CPUs start no read until the addresses of all earlier writes are known, so a batch of keys
/// is read before anything that depends on them is written.
#[inline(always)]
fn in_batches<K: Key>(keys: &[K], mut body: impl FnMut(&[K])) {
    let (batches, rest) = keys.as_chunks::<BATCH>();
    for &batch in batches {
        body(&batch);
    }
    rest.chunks(1).for_each(body);
}

/// Deals the keys into buckets by their digit above `shift`, and sorts each bucket back into `keys`.
fn split<K: Key>(keys: &mut [K], spare: &mut [K], shift: u32) -> Result<()> {
    const BUCKETS: usize = 1 << SPLIT_BITS;
    let bucket = move |key: K| (key.lead() >> shift) as usize % BUCKETS;
    let share = keys.len().div_ceil(threads::count()).max(8 * BUCKETS);
    // Nothing here may run out of memory: a second run would find the keys half moved. So each
    // part's counts are a small allocation, which can't fail.
    let mut parts: Vec<_> = keys.chunks(share).map(|part| (part, Box::new([0; BUCKETS]))).collect();
    threads::for_chunks(&mut parts, 1, share * 8, |_, parts| {
        for (part, counts) in parts {
            deal(part, bucket, counts, |_, _| ());
        }
        Ok(())
    })?;
    let mut starts = vec![0; BUCKETS + 1];
    for number in 0..BUCKETS {
        let place = |total, (_, counts): &mut (_, Box<[usize; BUCKETS]>)| {
            total + std::mem::replace(&mut counts[number], total)
        };
        starts[number + 1] = parts.iter_mut().fold(starts[number], place);
    }
    let dealt = SharedSlice::new(spare);
    threads::for_chunks(&mut parts, 1, share * 8, |_, parts| {
        for (part, places) in parts {
            // SAFETY: each part has places of its own in each bucket, as many as it counted.
            deal(part, bucket, places, |place, key| unsafe { dealt.pointer(place, 1).write(key) });
        }
        Ok(())
    })?;
    let sorted = SharedSlice::new(keys);
    threads::for_each(BUCKETS, &|number| {
        let (start, len) = (starts[number], starts[number + 1] - starts[number]);
        // SAFETY: buckets are disjoint, and each is one task's.
        let (bucket, home) = unsafe { (dealt.part(start, len), sorted.part(start, len)) };
        if !sort_in_either(bucket, home)? {
            home.copy_from_slice(bucket);
        }
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check<K: Key + std::fmt::Debug>(make: impl Fn(u64) -> K) {
        let mixed = |i: u64| (i.wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ i >> 3).rotate_left(i as u32);
        let spreads: [&dyn Fn(u64) -> u64; 7] = [
            &|i| i / 3,
            &|i| (1 << 20) - i / 3,
            &mixed,
            &|i| mixed(i) % 3,
            &|i| mixed(i) >> (i % 64),
            &|i| (mixed(i) % 2) << 63 | (mixed(i + 1) % 100_000),
            &|_| 7,
        ];
        for (spread, len) in spreads
            .iter()
            .flat_map(|s| [0, 2, 17, 127, 128, 1031, 2048, 4096, 5000, 250_000].map(|n| (s, n)))
        {
            let mut keys: Vec<K> = (0..len).map(|i| make(spread(i))).collect();
            let (mut wanted, mut spare) = (keys.clone(), keys.clone());
            wanted.sort_unstable();
            sort(&mut keys, &mut spare).unwrap();
            assert!(keys == wanted, "{len} keys");
        }
    }

    #[test]
    fn agrees_with_a_comparison_sort_on_skewed_and_tied_keys() {
        threads::set_count(4);
        check(|bits| bits as u8);
        check(|bits| bits as u32);
        check(|bits| bits);
        check(|bits| [bits >> 8, bits % 256]);
    }
}
