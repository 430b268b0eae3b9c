//! Blocks of memory, and the pool that keeps large ones for reuse: page faults on fresh memory cost
//! more than most arithmetic does.

use std::collections::VecDeque;
use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use memmap2::MmapMut;

/// Smaller blocks come from the system's allocator, which has no lock for threads to meet at.
const POOLED_FROM: usize = 16 << 10;
const HUGE_PAGE: usize = 2 << 20;
/// A request that the pool can't serve evicts as much as it adds, down to this.
const SPARE: usize = 64 << 20;
const MOST_BLOCKS: usize = 256;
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
    Mapped(Option<MmapMut>),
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
    pub fn new(len: usize, room: impl FnOnce() -> usize) -> Option<Self> {
        let memory = if len < POOLED_FROM {
            Memory::Small(vec![0; len.div_ceil(8)])
        } else {
            Memory::Mapped(Some(take(size_class(len), room)?))
        };
        Some(Self { memory, len })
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

/// Eight sizes to each doubling, so that near sizes share blocks. Untouched pages cost nothing.
fn size_class(len: usize) -> usize {
    let step = if len < HUGE_PAGE { 4096 } else { HUGE_PAGE };
    len.next_multiple_of((len.next_power_of_two() / 16).max(step))
}

struct Pool {
    /// Oldest first.
    blocks: VecDeque<(MmapMut, Instant)>,
    bytes: usize,
    has_janitor: bool,
}

static POOL: Mutex<Pool> =
    Mutex::new(Pool { blocks: VecDeque::new(), bytes: 0, has_janitor: false });

fn pool() -> MutexGuard<'static, Pool> {
    POOL.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn pooled() -> usize {
    pool().bytes
}

impl Pool {
    /// Takes out the oldest blocks while `too_many` holds. Drop them after the lock: that is slow.
    #[must_use]
    fn evict_while(&mut self, too_many: impl Fn(&Self) -> bool) -> Vec<MmapMut> {
        let mut evicted = Vec::new();
        while too_many(self)
            && let Some((map, _)) = self.blocks.pop_front()
        {
            self.bytes -= map.len();
            evicted.push(map);
        }
        evicted
    }
}

pub fn shrink_to(bytes: usize) {
    let evicted = pool().evict_while(|pool| pool.bytes > bytes);
    drop(evicted);
}

fn take(size: usize, room: impl FnOnce() -> usize) -> Option<MmapMut> {
    let pooled = {
        let mut pool = pool();
        // The newest is the likeliest to be in a cache.
        if let Some(found) = pool.blocks.iter().rposition(|(map, _)| map.len() == size) {
            pool.bytes -= size;
            return pool.blocks.remove(found).map(|(map, _)| map);
        }
        pool.bytes
    };
    // So memory in use and pooled never adds up to much more than was in use at its peak.
    shrink_to(pooled.saturating_sub(size).max(SPARE).min(room()));
    let map = MmapMut::map_anon(size).or_else(|_| {
        shrink_to(0);
        MmapMut::map_anon(size)
    });
    #[cfg(target_os = "linux")]
    if let Ok(map) = &map
        && size >= HUGE_PAGE
    {
        // Only a hint, which kernels without transparent huge pages refuse.
        let _ = map.advise(memmap2::Advice::HugePage);
    }
    map.ok()
}

fn give_back(map: MmapMut) {
    let most = crate::Cpu::get().budget.limit() / 4;
    if map.len() > most {
        return;
    }
    let mut pool = pool();
    pool.bytes += map.len();
    pool.blocks.push_back((map, Instant::now()));
    let evicted = pool.evict_while(|pool| pool.bytes > most || pool.blocks.len() > MOST_BLOCKS);
    if !pool.has_janitor {
        pool.has_janitor =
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
        let is_idle = |(_, since): &(MmapMut, Instant)| since.elapsed() >= IDLE;
        let evicted = pool.evict_while(|pool| pool.blocks.front().is_some_and(is_idle));
        let done = pool.blocks.is_empty();
        pool.has_janitor = !done;
        drop(pool);
        if !evicted.is_empty() {
            log::trace!("cpu: gave {} idle buffers back to the system", evicted.len());
        }
        if done {
            return;
        }
    }
}
