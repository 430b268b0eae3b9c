//! Whole pages from the system.
//!
//! Linux allows a process about 65,000 mappings, and unmapping one of many neighbours splits theirs
//! in two. So there, small runs of pages are cut from large slabs, and freed without unmapping.
//! Larger ones are too, once many have a mapping of their own.

use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use memmap2::{MmapOptions, MmapRaw};

#[cfg(target_os = "linux")]
const HUGE_PAGE: usize = 2 << 20;
/// A quarter of what Linux allows.
#[cfg(target_os = "linux")]
const MANY_MAPPINGS: usize = 16_000;
/// It takes terabytes to reach Linux's limit with runs of this length.
#[cfg(target_os = "linux")]
const ALWAYS_MAPPED: usize = 64 << 20;

static OWN_MAPPINGS: AtomicUsize = AtomicUsize::new(0);

/// Initialised bytes that nothing else refers to.
pub struct Pages {
    start: NonNull<u8>,
    len: usize,
    /// `None` for a part of a slab.
    own: Option<MmapRaw>,
}

// SAFETY: it owns its bytes as a `Box` would, and any thread may give them back.
unsafe impl Send for Pages {}
// SAFETY: a shared reference gives only shared access to the bytes.
unsafe impl Sync for Pages {}

impl Pages {
    /// `len` is a multiple of [`page_size`]. `None` if the system refuses.
    pub fn new(len: usize) -> Option<Self> {
        #[cfg(target_os = "linux")]
        if len < HUGE_PAGE || len < ALWAYS_MAPPED && OWN_MAPPINGS.load(Relaxed) >= MANY_MAPPINGS {
            return Some(Self { start: slabs::take(len)?, len, own: None });
        }
        let map = map(len)?;
        // Only a hint, which kernels without transparent huge pages refuse.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        let start = NonNull::new(map.as_mut_ptr())?;
        OWN_MAPPINGS.fetch_add(1, Relaxed);
        Some(Self { start, len, own: Some(map) })
    }

    pub fn can_grow(&self) -> bool {
        cfg!(target_os = "linux") && self.own.is_some()
    }

    /// Has the system move the pages, and copy nothing. Returns false if it can't.
    #[cfg(target_os = "linux")]
    pub fn grow(&mut self, len: usize) -> bool {
        let Some(map) = &mut self.own else { return false };
        // SAFETY: the mapping is of no file, and the borrow is exclusive, so no pointer into it is
        // in use. New pages read as zeros.
        let outcome = unsafe { map.remap(len, memmap2::RemapOptions::new().may_move(true)) };
        (self.start, self.len) = (NonNull::new(map.as_mut_ptr()).unwrap_or(self.start), map.len());
        outcome.is_ok()
    }

    #[cfg(not(target_os = "linux"))]
    pub fn grow(&mut self, _len: usize) -> bool {
        false
    }

    pub fn address(&self) -> *mut u8 {
        self.start.as_ptr()
    }
}

fn map(len: usize) -> Option<MmapRaw> {
    MmapOptions::new().len(len).map_anon().ok().map(MmapRaw::from)
}

pub fn page_size() -> usize {
    #[cfg(unix)]
    // SAFETY: sysconf takes no pointer.
    return usize::try_from(unsafe { libc::sysconf(libc::_SC_PAGESIZE) }).unwrap_or(4096);
    #[cfg(not(unix))]
    4096
}

impl Deref for Pages {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        // SAFETY: these bytes are mapped and initialised, and are this value's alone until it drops.
        unsafe { std::slice::from_raw_parts(self.start.as_ptr(), self.len) }
    }
}

impl DerefMut for Pages {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: as for `deref`, and the borrow is exclusive.
        unsafe { std::slice::from_raw_parts_mut(self.start.as_ptr(), self.len) }
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        if self.own.take().is_some() {
            OWN_MAPPINGS.fetch_sub(1, Relaxed);
        } else {
            #[cfg(target_os = "linux")]
            // SAFETY: without a mapping of its own it came from `take`, and it is used no more.
            unsafe {
                slabs::give_back(self.start, self.len);
            }
        }
    }
}

#[cfg(target_os = "linux")]
mod slabs {
    use std::collections::{BTreeMap, BTreeSet};
    use std::ptr::NonNull;
    use std::sync::{Mutex, PoisonError};

    use memmap2::{Advice, MmapRaw};

    const SLAB_BYTES: usize = 16 << 20;
    /// This many of the longest parts still have offsets that fit 32 bits.
    const LEAST_PARTS: usize = 32;

    /// Holds parts of one length.
    struct Slab {
        map: MmapRaw,
        /// The offsets of its free parts. It has room for all, so freeing never allocates.
        free: Vec<u32>,
    }

    struct Slabs {
        by_address: BTreeMap<usize, Slab>,
        /// The length of the parts, and the address, of each slab that has a free one.
        open: BTreeSet<(usize, usize)>,
    }

    static SLABS: Mutex<Slabs> =
        Mutex::new(Slabs { by_address: BTreeMap::new(), open: BTreeSet::new() });

    pub fn take(len: usize) -> Option<NonNull<u8>> {
        let slabs = &mut *SLABS.lock().unwrap_or_else(PoisonError::into_inner);
        let address = match slabs.open.range((len, 0)..(len + 1, 0)).next() {
            Some(&(_, address)) => address,
            None => {
                let count = if len < super::HUGE_PAGE { SLAB_BYTES / len } else { LEAST_PARTS };
                let (map, mut free) = (super::map(count * len)?, Vec::new());
                // A huge page would keep the free parts around a used one resident.
                let _ = map.advise(Advice::NoHugePage);
                free.try_reserve_exact(count).ok()?;
                free.extend((0..count).rev().map(|part| (part * len) as u32));
                let address = map.as_ptr().addr();
                slabs.by_address.insert(address, Slab { map, free });
                slabs.open.insert((len, address));
                address
            }
        };
        let slab = slabs.by_address.get_mut(&address)?;
        let offset = slab.free.pop()?;
        if slab.free.is_empty() {
            slabs.open.remove(&(len, address));
        }
        NonNull::new(slab.map.as_mut_ptr().wrapping_add(offset as usize))
    }

    /// # Safety
    /// `start` came from `take(len)`, and nothing uses its bytes any more.
    pub unsafe fn give_back(start: NonNull<u8>, len: usize) {
        // SAFETY: the part is whole pages of a slab, which stays mapped while a part is out. They
        // read as zeros from here on.
        unsafe { libc::madvise(start.as_ptr().cast(), len, libc::MADV_DONTNEED) };
        let slabs = &mut *SLABS.lock().unwrap_or_else(PoisonError::into_inner);
        let Some((&address, slab)) = slabs.by_address.range_mut(..=start.addr().get()).next_back()
        else {
            return;
        };
        slab.free.push((start.addr().get() - address) as u32);
        if slab.free.len() * len == slab.map.len() {
            slabs.open.remove(&(len, address));
            slabs.by_address.remove(&address);
        } else {
            slabs.open.insert((len, address));
        }
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn freeing_every_other_run_adds_no_mappings_and_spares_its_neighbours() {
        let mappings = || std::fs::read_to_string("/proc/self/maps").unwrap().lines().count();
        let (before, len) = (mappings(), 4 * page_size());
        let mut all: Vec<_> = (0..6000).map(|_| Pages::new(len)).collect();
        all.iter_mut().flatten().enumerate().for_each(|(i, pages)| pages.fill(i as u8));
        all.iter_mut().step_by(2).for_each(|pages| *pages = None);
        assert!(mappings() < before + 200, "{} mappings, from {before}", mappings());
        let mut again: Vec<_> = (0..3000).map(|_| Pages::new(len).unwrap()).collect();
        again.iter_mut().for_each(|pages| pages.fill(0));
        for (i, pages) in all.iter().enumerate().skip(1).step_by(2) {
            assert!(pages.as_ref().unwrap().iter().all(|byte| *byte == i as u8));
        }
    }

    #[test]
    fn large_runs_share_mappings_once_many_have_their_own() {
        OWN_MAPPINGS.fetch_add(MANY_MAPPINGS, Relaxed);
        let runs = [HUGE_PAGE, ALWAYS_MAPPED].map(|len| Pages::new(len).unwrap());
        OWN_MAPPINGS.fetch_sub(MANY_MAPPINGS, Relaxed);
        assert_eq!(runs.each_ref().map(|run| run.own.is_some()), [false, true]);
        assert_eq!(runs[0][HUGE_PAGE - 1], 0);
    }
}
