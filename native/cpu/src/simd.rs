//! Chooses the instruction set at run time, and compiles a loop once for each.

use std::sync::atomic::{AtomicU8, Ordering};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// What every CPU of the architecture has: SSE2, or NEON.
    Baseline = 1,
    /// With FMA and F16C.
    Avx2,
    Avx512,
}

static CURRENT: AtomicU8 = AtomicU8::new(0);

impl Level {
    pub(crate) const ALL: [Self; 3] = [Self::Baseline, Self::Avx2, Self::Avx512];

    pub fn name(self) -> &'static str {
        ["baseline", "avx2", "avx512"][self as usize - 1]
    }

    /// Never above what this CPU supports, which the `unsafe` calls of kernels rely on.
    #[inline]
    pub fn current() -> Self {
        match CURRENT.load(Ordering::Relaxed) {
            1 => Self::Baseline,
            2 => Self::Avx2,
            3 => Self::Avx512,
            _ => {
                CURRENT.store(Self::detect() as u8, Ordering::Relaxed);
                Self::detect()
            }
        }
    }

    /// Lets tests reach the lower levels. Returns whether this CPU has the level of that name.
    pub fn select(name: &str) -> bool {
        let level = Self::ALL.into_iter().find(|l| l.name() == name && *l <= Self::detect());
        level.inspect(|&level| CURRENT.store(level as u8, Ordering::Relaxed)).is_some()
    }

    #[cold]
    fn detect() -> Self {
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::is_x86_feature_detected as has;
            if has!("avx2") && has!("fma") && has!("f16c") {
                let wide =
                    has!("avx512f") && has!("avx512bw") && has!("avx512dq") && has!("avx512vl");
                return if wide { Self::Avx512 } else { Self::Avx2 };
            }
        }
        Self::Baseline
    }
}

/// What the code being compiled may use. It is a constant once [`vectorized`] has inlined its body.
#[derive(Clone, Copy)]
pub struct Isa {
    /// Without the instruction, a fused multiply-add is a slow library call.
    pub fma: bool,
}

/// Runs `body`, compiled for AVX2 where the CPU has it. Mark it and all that it calls
/// `#[inline(always)]`.
#[inline(always)]
pub fn vectorized<R>(body: impl FnOnce(Isa) -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx2,fma")]
        fn avx2<R>(body: impl FnOnce(Isa) -> R) -> R {
            body(Isa { fma: true })
        }
        if Level::current() >= Level::Avx2 {
            // SAFETY: the current level is one that this CPU was found to have.
            return unsafe { avx2(body) };
        }
    }
    body(Isa { fma: cfg!(target_arch = "aarch64") })
}

/// As [`vectorized`], for a loop that fills `out`. Only an argument tells the compiler that it
/// overlaps no input; else it tests for that, and runs scalar code when they merely lie close.
#[inline(always)]
pub fn vectorized_into<T>(out: &mut [T], body: impl FnOnce(&mut [T])) {
    #[inline(never)]
    fn baseline<T>(out: &mut [T], body: impl FnOnce(&mut [T])) {
        body(out);
    }
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx2,fma")]
        fn avx2<T>(out: &mut [T], body: impl FnOnce(&mut [T])) {
            body(out);
        }
        if Level::current() >= Level::Avx2 {
            // SAFETY: the current level is one that this CPU was found to have.
            return unsafe { avx2(out, body) };
        }
    }
    baseline(out, body);
}

/// As [`vectorized`], but also compiled for AVX-512. That repays its size only in loops that are
/// bound by arithmetic, not by memory.
#[inline(always)]
pub fn widest<R>(body: impl FnOnce(Isa) -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx2,fma,avx512f,avx512bw,avx512dq,avx512vl")]
        fn avx512<R>(body: impl FnOnce(Isa) -> R) -> R {
            body(Isa { fma: true })
        }
        if Level::current() == Level::Avx512 {
            // SAFETY: the current level is one that this CPU was found to have.
            return unsafe { avx512(body) };
        }
    }
    vectorized(body)
}

/// Asks for the cache line at `address`, which needn't be valid.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, and every x86-64 has SSE.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch never faults, and changes no register or memory.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
}

/// As [`prefetch`], into the second-level cache.
#[inline(always)]
pub fn prefetch_far<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, and every x86-64 has SSE.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch never faults, and changes no register or memory.
    unsafe {
        std::arch::asm!("prfm pldl2keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
}
