//! The sizes of one core's data caches, from which blocks get theirs.

use std::sync::LazyLock;

/// In bytes.
#[derive(Clone, Copy, Debug)]
pub struct Caches {
    pub first: usize,
    pub second: usize,
}

#[inline]
pub fn sizes() -> Caches {
    static SIZES: LazyLock<Caches> = LazyLock::new(detect);
    *SIZES
}

/// A virtual machine may report nothing, or a cache that several cores share, so each has bounds.
#[cfg(target_arch = "x86_64")]
fn detect() -> Caches {
    let size = |level: u8| {
        let mut caches = raw_cpuid::CpuId::new().get_cache_parameters()?;
        let is_data = |cache: &raw_cpuid::CacheParameter| {
            cache.cache_type() != raw_cpuid::CacheType::Instruction
        };
        let cache = caches.find(|cache| cache.level() == level && is_data(cache))?;
        Some(cache.associativity() * cache.coherency_line_size() * cache.sets())
    };
    Caches {
        first: size(1).unwrap_or(0).clamp(32 << 10, 64 << 10),
        second: size(2).unwrap_or(512 << 10).clamp(256 << 10, 2 << 20),
    }
}

/// Only the kernel may ask an Arm core. Those of servers and of Macs have at least this much.
#[cfg(not(target_arch = "x86_64"))]
fn detect() -> Caches {
    Caches { first: 64 << 10, second: 1 << 20 }
}
