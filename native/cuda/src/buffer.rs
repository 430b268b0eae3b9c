//! The storage of a tensor, and what the host knows of its elements without asking the GPU.

use std::any::Any;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tenon_backend::{Backend, DType, Extent, Storage};

use crate::memory::Block;

pub struct Buffer {
    backend: &'static dyn Backend,
    /// Views share it, so that none can outlive the memory.
    pub block: Arc<Block>,
    known: Mutex<Known>,
    mark: AtomicU64,
}

#[derive(Default)]
pub struct Known {
    /// The bits of the only element, while they have not been written. Most scalars never are:
    /// they travel among a launch's arguments.
    pub scalar: Option<u64>,
    /// Bounds on all elements, as this dtype. Indices within them go unchecked, so every write must
    /// replace or clear them.
    pub extent: Option<(DType, Extent)>,
}

impl Buffer {
    pub fn new(backend: &'static dyn Backend, block: Arc<Block>) -> Self {
        Self { backend, block, known: Mutex::default(), mark: 0.into() }
    }

    pub fn of(storage: &dyn Storage) -> &Self {
        (storage as &dyn Any).downcast_ref().expect("a backend is only given its own storage")
    }

    pub fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Storage for Buffer {
    fn backend(&self) -> &'static dyn Backend {
        self.backend
    }

    fn size(&self) -> usize {
        self.block.size
    }

    fn extent(&self, dtype: DType) -> Option<Extent> {
        self.known().extent.filter(|(own, _)| *own == dtype).map(|(_, extent)| extent)
    }

    fn mark(&self) -> Option<&AtomicU64> {
        Some(&self.mark)
    }

    fn note_extent(&mut self, dtype: DType, extent: Extent) {
        self.known().extent = Some((dtype, extent));
    }
}
