//! Blocks of memory, and the pool that keeps large ones for reuse: page faults on fresh memory cost
//! more than most arithmetic does.

use std::collections::VecDeque;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tenon_backend::heap;
use tenon_backend::memory::stripe;

use crate::pages::{Pages, page_size};

/// Smaller blocks come from the system's allocator, which has no lock for threads to meet at.
/// A sanitizer watches only that allocator, so under one, all blocks do.
const POOLED_FROM: usize = if cfg!(sanitized) { usize::MAX } else { 16 << 10 };
/// A request that the pool can't serve evicts as much as it adds, down to this.
const SPARE: usize = 64 << 20;
const MOST_BLOCKS: usize = 256;
/// How often a thread tries the lock before it sleeps: for some dozen microseconds.
const PATIENCE: usize = 200;
/// A block that has been idle this long goes back to the system.
const IDLE: Duration = Duration::from_secs(5);

/// Initialised bytes with unspecified values, aligned to 8, and to a page if pooled.
pub struct Block {
    memory: Memory,
    len: usize,
}

#[repr(u64)] // An aligned tag keeps moves of it to whole words.
enum Memory {
    Tiny([u64; TINY / 8]),
    Small(Vec<u64>),
    /// `None` only while the block is dropped.
    Mapped(Option<Pages>),
}

/// Up to this many bytes lie within the block itself.
pub const TINY: usize = 64;

impl Block {
    #[inline(always)]
    pub fn tiny(len: usize) -> Self {
        Self { memory: Memory::Tiny([0; TINY / 8]), len }
    }

    /// `room` says how much may stay pooled beside this block. `None` if the system refuses.
    #[inline]
    pub fn new(len: usize, room: impl Fn() -> usize) -> Option<Self> {
        let memory = if len < POOLED_FROM {
            let mut words = heap::with_capacity(len.div_ceil(8))?;
            words.resize(len.div_ceil(8), 0);
            make_room(room());
            Memory::Small(words)
        } else {
            Memory::Mapped(Some(take(size_class(len), room)?))
        };
        Some(Self { memory, len })
    }

    pub fn can_grow(&self) -> bool {
        matches!(&self.memory, Memory::Mapped(Some(map)) if map.can_grow())
    }

    /// As [`Pages::grow`]. `room` is as for [`Self::new`].
    pub fn grow(&mut self, len: usize, room: usize) -> bool {
        let Memory::Mapped(Some(map)) = &mut self.memory else { return false };
        make_way(size_class(len).saturating_sub(map.len()), room);
        let has_grown = map.grow(size_class(len));
        if has_grown {
            self.len = len;
        }
        has_grown
    }

    /// A pointer that no borrow of the block limits; none for bytes that lie within the block.
    pub fn address(&self) -> Option<*mut u8> {
        match &self.memory {
            Memory::Tiny(_) => None,
            Memory::Small(words) => Some(words.as_ptr().cast_mut().cast()),
            Memory::Mapped(map) => map.as_ref().map(Pages::address),
        }
    }

    /// The memory that a block of this length takes.
    #[inline]
    pub fn footprint(len: usize) -> usize {
        if len < POOLED_FROM { len } else { size_class(len) }
    }
}

impl Deref for Block {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match &self.memory {
            Memory::Tiny(words) => &bytemuck::cast_slice(words)[..self.len],
            Memory::Small(words) => &bytemuck::cast_slice(words)[..self.len],
            Memory::Mapped(map) => map.as_ref().map_or(&[], |map| &map[..self.len]),
        }
    }
}

impl DerefMut for Block {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u8] {
        match &mut self.memory {
            Memory::Tiny(words) => &mut bytemuck::cast_slice_mut(words)[..self.len],
            Memory::Small(words) => &mut bytemuck::cast_slice_mut(words)[..self.len],
            Memory::Mapped(map) => map.as_mut().map_or(&mut [], |map| &mut map[..self.len]),
        }
    }
}

impl Drop for Block {
    #[inline]
    fn drop(&mut self) {
        if let Memory::Mapped(map) = &mut self.memory {
            map.take().into_iter().for_each(give_back);
        }
    }
}

/// Eight sizes to each doubling, so that near sizes share blocks.
fn size_class(len: usize) -> usize {
    let step = len.checked_next_power_of_two().unwrap_or(0) / 16;
    len.checked_next_multiple_of(step.max(page_size())).unwrap_or(len)
}

/// The bytes in the pool. They change only under its lock, but may be read without it.
static POOLED: AtomicUsize = AtomicUsize::new(0);

struct Idle {
    pages: Pages,
    since: Instant,
    /// That of the thread that freed it, whose cache may still hold it.
    stripe: usize,
}

struct Pool {
    /// Oldest first.
    blocks: VecDeque<Idle>,
    is_tidied: bool,
}

static POOL: Mutex<Pool> = Mutex::new(Pool { blocks: VecDeque::new(), is_tidied: false });

fn pool() -> MutexGuard<'static, Pool> {
    // All threads of an op come at once for their working space. Sleeping would outlast a short op.
    for _ in 0..PATIENCE {
        match POOL.try_lock() {
            Ok(pool) => return pool,
            Err(_) => (0..8).for_each(|_| std::hint::spin_loop()),
        }
    }
    POOL.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn pooled() -> usize {
    POOLED.load(Relaxed)
}

impl Pool {
    /// Takes out the oldest blocks while `too_many` holds. Drop them after the lock: that is slow.
    #[must_use]
    fn evict_while(&mut self, too_many: impl Fn(&Self) -> bool) -> Vec<Pages> {
        let mut evicted = Vec::new();
        while too_many(self)
            && let Some(Idle { pages: map, .. }) = self.blocks.pop_front()
        {
            POOLED.fetch_sub(map.len(), Relaxed);
            evicted.push(map);
        }
        evicted
    }
}

/// As [`shrink_to`], but takes no lock if the pool is that small already.
#[inline]
pub fn make_room(bytes: usize) {
    if pooled() > bytes {
        shrink_to(bytes);
    }
}

pub fn shrink_to(bytes: usize) {
    let evicted = pool().evict_while(|_| pooled() > bytes);
    drop(evicted);
}

fn take(size: usize, room: impl FnOnce() -> usize) -> Option<Pages> {
    if heap::faults::strikes() {
        return None;
    }
    {
        let (stripe, mut pool) = (stripe(), pool());
        // The newest is the likeliest to be in a cache, but another core's would have to move.
        let fits = |idle: &Idle| idle.pages.len() == size;
        let own = pool.blocks.iter().rposition(|idle| fits(idle) && idle.stripe == stripe);
        if let Some(found) = own.or_else(|| pool.blocks.iter().rposition(fits)) {
            POOLED.fetch_sub(size, Relaxed);
            return pool.blocks.remove(found).map(|idle| idle.pages);
        }
    }
    make_way(size, room());
    Pages::new(size).or_else(|| {
        shrink_to(0);
        Pages::new(size)
    })
}

/// So memory in use and pooled never adds up to much more than was in use at its peak.
fn make_way(new_bytes: usize, room: usize) {
    shrink_to(pooled().saturating_sub(new_bytes).max(SPARE).min(room));
    trim_heap_in_time(new_bytes);
}

/// glibc keeps the memory of freed small blocks, which pages of their own can't reuse. So it is told
/// to give that back whenever such pages have grown by a sixteenth of the limit.
fn trim_heap_in_time(grown: usize) {
    static GROWTH: AtomicUsize = AtomicUsize::new(0);
    if GROWTH.fetch_add(grown, Relaxed) + grown >= crate::Cpu::get().budget.limit() / 16 {
        GROWTH.store(0, Relaxed);
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        // SAFETY: it takes no pointer, and touches only memory that is free.
        unsafe {
            libc::malloc_trim(0);
        }
    }
}

fn give_back(map: Pages) {
    let most = crate::Cpu::get().budget.limit() / 4;
    if map.len() > most {
        return;
    }
    let idle = Idle { pages: map, since: Instant::now(), stripe: stripe() };
    let mut pool = pool();
    POOLED.fetch_add(idle.pages.len(), Relaxed);
    pool.blocks.push_back(idle);
    let evicted = pool.evict_while(|pool| pooled() > most || pool.blocks.len() > MOST_BLOCKS);
    if !pool.is_tidied {
        pool.is_tidied =
            std::thread::Builder::new().name("tenon-janitor".into()).spawn(tidy).is_ok();
    }
    drop(pool);
    drop(evicted);
}

/// Returns idle blocks to the system, and ends when none is left.
fn tidy() {
    loop {
        std::thread::sleep(IDLE / 2);
        let mut pool = pool();
        let is_idle = |idle: &Idle| idle.since.elapsed() >= IDLE;
        let evicted = pool.evict_while(|pool| pool.blocks.front().is_some_and(is_idle));
        let done = pool.blocks.is_empty();
        pool.is_tidied = !done;
        drop(pool);
        if !evicted.is_empty() {
            log::trace!("cpu: gave {} idle buffers back to the system", evicted.len());
        }
        if done {
            return;
        }
    }
}
