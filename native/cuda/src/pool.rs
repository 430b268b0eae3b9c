//! The segments of memory that the driver has given, and which pieces of them are free.
//!
//! A request takes the smallest free piece that holds it, and leaves the rest of that piece free.
//! Freed pieces join their free neighbours. Sizes fall into bands that have segments of their own,
//! so that a small tensor that lives long doesn't keep a large segment from being reused or evicted.

use std::collections::{BTreeMap, BTreeSet};

/// Every piece starts and ends at a multiple of this.
pub const GRAIN: usize = 512;
const MIB: usize = 1 << 20;
/// The greatest size in each band but the last, and the size of its segments.
const BANDS: [(usize, usize); 2] = [(MIB, 2 * MIB), (16 * MIB, 32 * MIB)];

/// Beyond the bands, a request leaves a segment alone that is more than so many times its size.
const MOST_OVERSIZE: usize = 4;

/// A segment is stale once so many pieces of others have been freed since it was used.
const STALE: u64 = 4096;

fn band_of(size: usize) -> usize {
    BANDS.iter().take_while(|(greatest, _)| size > *greatest).count()
}

/// What to ask of the driver for a request that the pool can't serve, if memory is not short.
pub fn segment_for(size: usize) -> usize {
    match BANDS.get(band_of(size)) {
        Some(&(_, segment)) => segment,
        // A little more, so that requests which grow slowly don't each need a new one.
        None => size.next_multiple_of((size.next_power_of_two() / 8).min(128 * MIB)),
    }
}

#[derive(Clone, Copy)]
struct Piece {
    size: usize,
    segment: u64,
    is_free: bool,
}

struct Segment {
    size: usize,
    band: usize,
    /// When a piece of it was last freed.
    used_at: u64,
}

#[derive(Default)]
pub struct Pool {
    segments: BTreeMap<u64, Segment>,
    pieces: BTreeMap<u64, Piece>,
    /// The band, the size and the address of each free piece.
    free: BTreeSet<(usize, usize, u64)>,
    clock: u64,
    /// In all segments.
    pub total_bytes: usize,
    pub free_bytes: usize,
}

impl Pool {
    /// `size` is a multiple of [`GRAIN`], here and below.
    pub fn take(&mut self, size: usize) -> Option<u64> {
        let band = band_of(size);
        let largest = BANDS.get(band).map_or(size.saturating_mul(MOST_OVERSIZE), |it| it.1);
        self.take_from(band, size, largest)
    }

    /// As [`Self::take`], from any segment.
    pub fn take_any(&mut self, size: usize) -> Option<u64> {
        (0..=BANDS.len()).find_map(|band| self.take_from(band, size, usize::MAX))
    }

    fn take_from(&mut self, band: usize, size: usize, largest: usize) -> Option<u64> {
        let mut fitting = self.free.range((band, size, 0)..=(band, largest, u64::MAX));
        let &(.., address) =
            fitting.find(|(.., at)| self.segments[&self.pieces[at].segment].size <= largest)?;
        let piece = self.remove_free(address);
        self.cut(address, piece, size);
        Some(address)
    }

    /// Adds a new segment, whose first `taken` bytes are in use.
    pub fn add(&mut self, address: u64, size: usize, taken: usize) {
        self.segments.insert(address, Segment { size, band: band_of(taken), used_at: 0 });
        self.total_bytes += size;
        self.cut(address, Piece { size, segment: address, is_free: true }, taken);
    }

    fn cut(&mut self, address: u64, piece: Piece, size: usize) {
        self.pieces.insert(address, Piece { size, is_free: false, ..piece });
        if piece.size > size {
            self.insert_free(address + size as u64, Piece { size: piece.size - size, ..piece });
        }
    }

    pub fn give_back(&mut self, mut address: u64) {
        let mut piece = self.pieces.remove(&address).expect("the piece is in use");
        let segment = piece.segment;
        let joins = move |(&at, other): (&u64, &Piece)| {
            (other.is_free && other.segment == segment).then_some(at)
        };
        if let Some(after) = self.pieces.range(address..).next().and_then(joins) {
            piece.size += self.remove_free(after).size;
        }
        if let Some(before) = self.pieces.range(..address).next_back().and_then(joins) {
            (address, piece.size) = (before, piece.size + self.remove_free(before).size);
        }
        self.insert_free(address, piece);
        self.clock += 1;
        self.segments.entry(segment).and_modify(|segment| segment.used_at = self.clock);
    }

    /// The segments that are wholly free.
    fn idle(&self) -> impl Iterator<Item = (&u64, &Segment)> {
        self.segments.iter().filter(|(address, segment)| {
            self.pieces[address].is_free && self.pieces[address].size == segment.size
        })
    }

    /// In idle segments; with `only_stale`, in those that the present work seems done with.
    pub fn idle_bytes(&self, only_stale: bool) -> usize {
        let counts = |segment: &&Segment| !only_stale || segment.used_at + STALE < self.clock;
        self.idle().map(|(_, segment)| segment).filter(counts).map(|segment| segment.size).sum()
    }

    /// Takes out idle segments, the longest unused first, until they add up to `bytes`. Gives the
    /// address and the size of each.
    pub fn evict(&mut self, bytes: usize) -> Vec<(u64, usize)> {
        let idle: BTreeSet<_> = self.idle().map(|(&address, it)| (it.used_at, address)).collect();
        let (mut evicted, before) = (Vec::new(), self.total_bytes);
        for (_, address) in idle {
            if before - self.total_bytes >= bytes {
                break;
            }
            let size = self.remove_free(address).size;
            self.segments.remove(&address);
            self.total_bytes -= size;
            evicted.push((address, size));
        }
        evicted
    }

    fn insert_free(&mut self, address: u64, piece: Piece) {
        self.pieces.insert(address, Piece { is_free: true, ..piece });
        self.free.insert((self.segments[&piece.segment].band, piece.size, address));
        self.free_bytes += piece.size;
    }

    fn remove_free(&mut self, address: u64) -> Piece {
        let piece = self.pieces.remove(&address).expect("the piece is free");
        self.free.remove(&(self.segments[&piece.segment].band, piece.size, address));
        self.free_bytes -= piece.size;
        piece
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_never_overlap_and_join_again() {
        let (mut pool, mut live, mut end) = (Pool::default(), BTreeMap::new(), 1 << 40);
        let mut state = 1u64;
        for _ in 0..20_000 {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
            let draw = (state >> 24) as usize;
            if draw % 100 < live.len() {
                let address = *live.keys().nth(draw / 100 % live.len()).unwrap();
                live.remove(&address);
                pool.give_back(address);
                continue;
            }
            let size = GRAIN * (1 + draw / 2000 % (1 << (draw / 100 % 20)));
            let address = pool.take(size).unwrap_or_else(|| {
                // The driver's segments may be neighbours, and must not join.
                let start = end;
                end += segment_for(size) as u64;
                pool.add(start, segment_for(size), size);
                start
            });
            let last = live.range(..address + size as u64).next_back();
            assert!(last.is_none_or(|(at, size)| at + *size as u64 <= address));
            live.insert(address, size);
            assert_eq!(pool.total_bytes - pool.free_bytes, live.values().sum::<usize>());
        }
        let (count, total) = (pool.segments.len(), pool.total_bytes);
        assert!(count < 100, "{count} segments");
        live.into_keys().for_each(|address| pool.give_back(address));
        let evicted = pool.evict(usize::MAX);
        assert_eq!((evicted.len(), evicted.iter().map(|it| it.1).sum()), (count, total));
    }

    #[test]
    fn the_longest_unused_go_first_and_one_in_use_stays() {
        let mut pool = Pool::default();
        let [a, b, c] = [1, 2, 3].map(|n| n << 32);
        [a, b, c].into_iter().for_each(|address| pool.add(address, 40 * MIB, 40 * MIB));
        [b, a].into_iter().for_each(|address| pool.give_back(address));
        assert_eq!((pool.take(GRAIN), pool.evict(0)), (None, vec![]));
        assert_eq!(pool.evict(1), [(b, 40 * MIB)]);
        assert_eq!(pool.take_any(GRAIN), Some(a));
        assert_eq!(pool.evict(usize::MAX), []);
    }
}
