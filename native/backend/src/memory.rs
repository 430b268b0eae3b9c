//! Counts the bytes in a device's tensors, keeps them under a limit, and prompts the garbage
//! collector, which can't see them.

use std::cell::Cell;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicIsize, AtomicUsize};

use crate::error::Cause;
use crate::{Error, Result, Shortage, heap};

/// Growth since the last collection that prompts the next; or half of what that left, if more.
const COLLECTION_STEP: usize = 256 << 20;

/// How often one request collects before it is refused.
const MOST_COLLECTIONS: usize = 8;

/// Small tensors are counted per group of threads, which share no cache line, until this much has
/// added up. The limit can be passed by that much for each group.
const BATCH: isize = 32 << 10;
pub const STRIPES: usize = 32;

/// Thousands of threads can each try to reserve this much without overflowing the count.
const MAX_LIMIT: usize = 1 << 50;

/// Frees forgotten tensors, and returns whether it tried. It may decline, to limit its rate, unless
/// the argument is `None`; else that is the growth in bytes since the last collection.
pub type Collector = fn(Option<usize>) -> bool;

static COLLECTOR: OnceLock<Collector> = OnceLock::new();

/// The collector drops storage, on this thread and others: hold no lock while reserving.
pub fn set_collector(collector: Collector) {
    COLLECTOR.get_or_init(|| collector);
}

/// Frees forgotten tensors now, as when a device turns out to be full before its limit.
pub fn collect() -> bool {
    COLLECTOR.get().is_some_and(|collector| collector(None))
}

/// A number below [`STRIPES`] that stays with this thread, and differs between neighbours.
#[inline]
pub fn stripe() -> usize {
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    thread_local!(static STRIPE: Cell<usize> = const { Cell::new(STRIPES) });
    STRIPE.with(|stripe| {
        if stripe.get() == STRIPES {
            stripe.set(NEXT.fetch_add(1, Relaxed) % STRIPES);
        }
        stripe.get()
    })
}

/// Bytes on one device.
#[derive(Clone, Copy, Debug)]
pub struct Usage {
    /// In live tensors.
    pub held: usize,
    /// Free, and kept for reuse.
    pub pooled: usize,
    pub limit: usize,
}

#[derive(Default)]
#[repr(align(128))]
struct Counter(AtomicIsize);

fn sum(counters: &[Counter]) -> isize {
    counters.iter().map(|counter| counter.0.load(Relaxed)).sum()
}

pub struct Budget {
    device: String,
    limit: AtomicUsize,
    total: Counter,
    unbatched: [Counter; STRIPES],
    /// The part of the count that is not elements.
    overhead: [Counter; STRIPES],
    /// What the last collection left. Freeing doesn't lower it, or a loop that closes its tensors
    /// would prompt a collection each time round.
    baseline: AtomicUsize,
    step: usize,
}

/// Counted bytes, given back on drop.
pub struct Reservation {
    budget: &'static Budget,
    /// With the overhead.
    bytes: usize,
    overhead: usize,
}

impl Budget {
    pub fn new(device: impl Into<String>, limit: usize) -> Self {
        Self {
            device: device.into(),
            limit: AtomicUsize::new(limit.min(MAX_LIMIT)),
            total: Counter::default(),
            unbatched: Default::default(),
            overhead: Default::default(),
            baseline: AtomicUsize::new(0),
            step: COLLECTION_STEP,
        }
    }

    /// Lets more than the usual growth pass between collections.
    pub fn collecting_every(self, bytes: usize) -> Self {
        Self { step: bytes.max(COLLECTION_STEP), ..self }
    }

    pub fn limit(&self) -> usize {
        self.limit.load(Relaxed)
    }

    pub fn set_limit(&self, limit: usize) {
        self.limit.store(limit.min(MAX_LIMIT), Relaxed);
    }

    /// The bytes of elements.
    pub fn held(&self) -> usize {
        self.taken().saturating_sub(sum(&self.overhead).max(0) as usize)
    }

    /// What counts against the limit.
    fn taken(&self) -> usize {
        (sum(&self.unbatched) + self.total.0.load(Relaxed)).max(0) as usize
    }

    /// About how much more the limit allows.
    #[inline]
    pub fn room(&self) -> usize {
        self.limit().saturating_sub(self.total.0.load(Relaxed).max(0) as usize)
    }

    /// Counts `bytes`, collecting garbage first when it is time or when they don't fit.
    #[inline]
    pub fn reserve(&'static self, bytes: usize) -> Result<Reservation> {
        self.reserve_with(bytes, 0)
    }

    /// As [`Self::reserve`], for elements that take `overhead` more bytes than their own.
    #[inline(always)]
    pub fn reserve_with(&'static self, bytes: usize, overhead: usize) -> Result<Reservation> {
        self.check_heap(bytes)?;
        if bytes > self.limit() {
            return Err(self.shortage(bytes, Cause::Limit));
        }
        let total = self.add((bytes + overhead) as isize);
        self.add_overhead(overhead as isize);
        let reservation = Reservation { budget: self, bytes: bytes + overhead, overhead };
        if total.is_some_and(|total| !self.make_room(total)) {
            drop(reservation);
            return Err(self.shortage(if bytes > 0 { bytes } else { overhead }, Cause::Limit));
        }
        Ok(reservation)
    }

    /// Fails while the system refuses even small blocks, unless a collection mends that.
    #[inline]
    pub fn check_heap(&self, wanted: usize) -> Result<()> {
        if heap::is_short() && (!collect() || heap::is_short()) {
            return Err(self.refused(wanted));
        }
        Ok(())
    }

    /// An empty vector with room for as many items as a caller chose. It is not counted.
    pub fn with_capacity<T>(&self, count: usize) -> Result<Vec<T>> {
        heap::with_capacity(count).ok_or_else(|| self.refused(count.saturating_mul(size_of::<T>())))
    }

    /// The error for when the system or the device refuses `wanted` bytes that the limit allows.
    pub fn refused(&self, wanted: usize) -> Error {
        self.shortage(wanted, Cause::Refused)
    }

    /// Returns the new total, unless the change was small enough to stay in this thread's stripe.
    #[inline]
    fn add(&self, mut change: isize) -> Option<usize> {
        if change.abs() < BATCH {
            let stripe = &self.unbatched[stripe()].0;
            if (stripe.fetch_add(change, Relaxed) + change).abs() < BATCH {
                return None;
            }
            change = stripe.swap(0, Relaxed);
        }
        Some((self.total.0.fetch_add(change, Relaxed) + change).max(0) as usize)
    }

    #[inline]
    fn add_overhead(&self, change: isize) {
        if change != 0 {
            self.overhead[stripe()].0.fetch_add(change, Relaxed);
        }
    }

    fn make_room(&self, total: usize) -> bool {
        let collect = |request| {
            let has_collected = COLLECTOR.get().is_some_and(|collector| collector(request));
            if has_collected {
                self.baseline.store(self.taken(), Relaxed);
            }
            has_collected
        };
        if total <= self.limit() {
            let baseline = self.baseline.load(Relaxed);
            let growth = total.saturating_sub(baseline);
            if growth > self.step.max(baseline / 2) {
                collect(Some(growth));
            }
            return true;
        }
        // Other threads may fill what a collection frees, so collect until the count stands still.
        let mut before = self.taken();
        for round in 0..MOST_COLLECTIONS {
            let (has_collected, after) = (collect(None), self.taken());
            if after <= self.limit() || !has_collected || after == before && round > 0 {
                return after <= self.limit();
            }
            before = after;
        }
        false
    }

    #[cold]
    fn shortage(&self, wanted: usize, cause: Cause) -> Error {
        let (device, held, allowed) = (self.device.clone(), self.taken(), self.limit());
        Error::OutOfMemory(Box::new(Shortage { device, wanted, held, allowed, cause }))
    }
}

impl Drop for Reservation {
    #[inline]
    fn drop(&mut self) {
        self.budget.add(-(self.bytes as isize));
        self.budget.add_overhead(-(self.overhead as isize));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn budget(limit: usize) -> &'static Budget {
        Box::leak(Box::new(Budget::new("test", limit)))
    }

    #[test]
    fn small_reservations_add_up_to_the_limit() {
        let budget = budget(1 << 20);
        let held: Vec<_> = (0..100_000).map_while(|_| budget.reserve(100).ok()).collect();
        assert_eq!(budget.held(), held.len() * 100);
        assert!(budget.held().abs_diff(1 << 20) <= BATCH as usize + 100, "{}", budget.held());
        std::thread::spawn(move || drop(held)).join().unwrap();
        assert_eq!(budget.held(), 0);
    }

    #[test]
    fn overhead_counts_against_the_limit_but_is_not_held() {
        let budget = budget(3 << 20);
        let first = budget.reserve_with(1 << 20, 1 << 20).unwrap();
        assert_eq!((budget.held(), budget.room()), (1 << 20, 1 << 20));
        assert!(budget.reserve(3 << 19).is_err());
        drop(first);
        assert_eq!((budget.held(), budget.room()), (0, 3 << 20));
    }

    #[test]
    fn a_refusal_names_the_three_sizes_and_holds_nothing() {
        let budget = budget(3 << 20);
        let _first = budget.reserve(2 << 20).unwrap();
        let error = budget.reserve(3 << 19).err().unwrap().to_string();
        let sizes = "wanted 1572864 bytes (1.5 MiB), held 2097152 bytes (2.0 MiB), allowed 3145728";
        assert!(error.contains(sizes), "{error}");
        assert_eq!(budget.held(), 2 << 20);
    }
}
