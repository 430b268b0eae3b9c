//! Device memory. It comes from a pool, since the driver's allocator stalls the GPU.

use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError};

use tenon_backend::Result;
use tenon_backend::memory::{self, Budget, Reservation, Usage};

use crate::context::{Context, is_shortage};
use crate::driver::OUT_OF_MEMORY;
use crate::pool::{self, GRAIN, Pool};

/// The pool leaves a thirty-second of the GPU free, up to this, for modules, cuBLAS and the desktop.
const LARGEST_RESERVE: usize = 256 << 20;

pub struct Allocator {
    pub budget: Budget,
    pooling: bool,
    pool: Mutex<Pool>,
    /// What a new segment must leave free. Its lock is held while segments come and go, since one
    /// that is on its way back to the driver is neither in the pool nor free.
    reserve: Mutex<usize>,
    overdraft: Once,
}

/// Device memory, which goes back to its allocator on drop.
pub struct Block {
    allocator: &'static Allocator,
    context: &'static Context,
    /// Zero for an empty block.
    address: u64,
    pub size: usize,
    _counted: Reservation,
}

impl Allocator {
    pub fn new(device: &str, [total, limit]: [usize; 2], pooling: bool) -> Self {
        // A GPU fills hundreds of megabytes in less time than a collection takes.
        let budget = Budget::new(device, limit).collecting_every(limit / 4);
        let reserve = Mutex::new((total / 32).min(LARGEST_RESERVE));
        Self { budget, pooling, pool: Mutex::default(), reserve, overdraft: Once::new() }
    }

    pub fn usage(&self) -> Usage {
        let pooled = self.pool().free_bytes;
        Usage { held: self.budget.held(), pooled, limit: self.budget.limit() }
    }

    fn pool(&self) -> MutexGuard<'_, Pool> {
        self.pool.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn reserve(&self) -> MutexGuard<'_, usize> {
        self.reserve.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Gives `None` if the device is full even without the pool and forgotten tensors.
    fn obtain(&self, context: &Context, size: usize) -> Result<Option<u64>> {
        if !self.pooling {
            let first = ask_driver(context, size)?;
            return if first.is_none() && memory::collect() {
                ask_driver(context, size)
            } else {
                Ok(first)
            };
        }
        let size = size.next_multiple_of(GRAIN);
        if let Some(address) = self.pool().take(size) {
            return Ok(Some(address));
        }
        if let Some(address) = self.grow(context, size, &mut self.reserve())? {
            return Ok(Some(address));
        }
        memory::collect();
        // Work that needs some of the reserve keeps it, or each of its requests would come this far.
        let mut reserve = self.reserve();
        for mut smaller in [*reserve, *reserve / 2, *reserve / 4, 0] {
            if let Some(address) = self.grow(context, size, &mut smaller)? {
                *reserve = smaller;
                return Ok(Some(address));
            }
        }
        self.overdraw(context, size)
    }

    /// Finds `size` bytes that leave `reserve` of the GPU free. The caller holds the reserve's lock.
    fn grow(&self, context: &Context, size: usize, reserve: &mut usize) -> Result<Option<u64>> {
        if let Some(address) = self.pool().take(size) {
            return Ok(Some(address));
        }
        // On Windows the driver refuses nothing, but goes on in the computer's memory.
        let free = free_memory(context)?;
        for segment in [pool::segment_for(size), size] {
            let pool = self.pool();
            let beyond_limit = (pool.total_bytes + segment).saturating_sub(self.budget.limit());
            let lack = (segment + *reserve).saturating_sub(free).max(beyond_limit);
            if lack > 0 && lack > pool.idle_bytes(false) {
                continue;
            }
            // To keep evicting what is still in use, for the reserve's sake alone, is too dear.
            if lack > beyond_limit && segment <= free && lack > pool.idle_bytes(true) {
                *reserve /= 2;
            }
            drop(pool);
            if self.trim(context, lack)? >= lack {
                return self.add_segment(context, segment, size);
            }
        }
        Ok(self.pool().take_any(size))
    }

    /// The last resort. The driver may have more than it says is free.
    fn overdraw(&self, context: &Context, size: usize) -> Result<Option<u64>> {
        self.trim(context, usize::MAX)?;
        let free = free_memory(context)?;
        let address = self.add_segment(context, size, size)?;
        if address.is_some() && size > free {
            self.overdraft.call_once(|| {
                log::warn!(
                    "the driver gave {size} bytes where the GPU had {free} free, so tensors likely \
                     lie in the computer's memory now, and are slow"
                );
            });
        }
        Ok(address)
    }

    fn add_segment(&self, context: &Context, segment: usize, size: usize) -> Result<Option<u64>> {
        Ok(ask_driver(context, segment)?
            .inspect(|&address| self.pool().add(address, segment, size)))
    }

    /// Gives idle segments back to the driver, up to about `bytes`, and says how much that was.
    fn trim(&self, context: &Context, bytes: usize) -> Result<usize> {
        let evicted = self.pool().evict(bytes);
        if !evicted.is_empty() {
            free(context, evicted.iter().map(|(address, _)| *address))?;
        }
        Ok(evicted.iter().map(|(_, size)| size).sum())
    }

    /// Frees all that can be, for the driver's or cuBLAS's own needs.
    pub fn make_room(&self, context: &Context) -> Result<()> {
        memory::collect();
        let _reserve = self.reserve();
        self.trim(context, usize::MAX).map(drop)
    }

    /// Does `work` once more, with room made, if the driver had no memory for it.
    pub fn with_room<T>(&self, context: &Context, work: impl Fn() -> Result<T>) -> Result<T> {
        match work() {
            Err(error) if is_shortage(&error) => self.make_room(context).and_then(|()| work()),
            outcome => outcome,
        }
    }
}

fn free_memory(context: &Context) -> Result<usize> {
    let [mut free, mut total] = [0; 2];
    // SAFETY: the context is current, and the call writes two locals.
    context.enter()?.call(|api, _| unsafe { api.cuMemGetInfo_v2(&mut free, &mut total) })?;
    Ok(free)
}

fn ask_driver(context: &Context, size: usize) -> Result<Option<u64>> {
    let _current = context.enter()?;
    let mut address = 0;
    // SAFETY: the context is current, and the call writes one local.
    match unsafe { context.api.cuMemAlloc_v2(&mut address, size) } {
        Ok(()) => Ok(Some(address)),
        Err(failed) if failed.result == OUT_OF_MEMORY => Ok(None),
        Err(failed) => Err(context.error(failed)),
    }
}

fn free(context: &Context, blocks: impl IntoIterator<Item = u64>) -> Result<()> {
    let current = context.enter()?;
    // Queued work may still use the blocks, and `cuMemFree` doesn't promise to wait for it.
    current.synchronize()?;
    // SAFETY: each block came from `cuMemAlloc`, and no buffer has it any more.
    current.call(|api, _| blocks.into_iter().try_for_each(|at| unsafe { api.cuMemFree_v2(at) }))
}

impl Block {
    pub fn new(
        allocator: &'static Allocator,
        context: &'static Context,
        size: usize,
    ) -> Result<Arc<Self>> {
        let counted = allocator.budget.reserve(size)?;
        let address = if size == 0 { Some(0) } else { allocator.obtain(context, size)? };
        let Some(address) = address else {
            drop(counted);
            return Err(allocator.budget.refused(size));
        };
        Ok(Arc::new(Self { allocator, context, address, size, _counted: counted }))
    }

    /// The address of `len` bytes from `offset` on, which must lie within the block.
    pub fn address(&self, offset: usize, len: usize) -> u64 {
        assert!(len == 0 || offset <= self.size && len <= self.size - offset);
        self.address + offset as u64
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        if self.size > 0 && self.allocator.pooling {
            self.allocator.pool().give_back(self.address);
        } else if self.size > 0 {
            // Only a lost context fails here, and that is kept for the next call to report.
            let _ = free(self.context, [self.address]);
        }
    }
}
