//! The devices, under the numbers that Java's `Device` has: 0 for the CPU, then the open GPUs.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{PoisonError, RwLock};

use tenon_cpu::Cpu;
use tenon_tensor::Backend;

use crate::failure::{Failure, Result};

static GPUS: RwLock<Vec<(i64, &'static dyn Backend)>> = RwLock::new(Vec::new());
/// 0 if it is not set.
static MEMORY_SETTING: AtomicUsize = AtomicUsize::new(0);

pub fn cpu() -> &'static dyn Backend {
    Cpu::get()
}

pub fn configure(threads: usize, memory_limit: usize) {
    MEMORY_SETTING.store(memory_limit, Ordering::Relaxed);
    Cpu::get().configure(threads, memory_setting());
}

/// `tenon.memory.max`, which holds for each device.
pub fn memory_setting() -> Option<usize> {
    Some(MEMORY_SETTING.load(Ordering::Relaxed)).filter(|&limit| limit > 0)
}

pub fn register_cuda(ordinal: u32, backend: &'static dyn Backend) {
    let mut gpus = GPUS.write().unwrap_or_else(PoisonError::into_inner);
    if !gpus.iter().any(|(_, known)| known.is(backend)) {
        gpus.push((i64::from(ordinal) + 1, backend));
    }
}

fn find_gpu(matches: impl Fn(i64, &dyn Backend) -> bool) -> Option<(i64, &'static dyn Backend)> {
    let gpus = GPUS.read().unwrap_or_else(PoisonError::into_inner);
    gpus.iter().copied().find(|&(number, backend)| matches(number, backend))
}

pub fn by_number(number: i64) -> Option<&'static dyn Backend> {
    if number == 0 { Some(cpu()) } else { find_gpu(|own, _| own == number).map(|(_, gpu)| gpu) }
}

pub fn number_of(backend: &'static dyn Backend) -> Result<i64> {
    let number = if backend.is_host() {
        Some(0)
    } else {
        find_gpu(|_, own| backend.is(own)).map(|gpu| gpu.0)
    };
    number.ok_or_else(|| Failure::Internal(format!("{} was never opened", backend.name())))
}
