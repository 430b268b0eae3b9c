//! A small cache, for each stripe of threads, of the tensors that other stripes made.
//!
//! Threads that share an operand would otherwise contend for its slot and its count of references.
//! A slot's lock is always taken before an entry's.

use tenon_tensor::Tensor;
use tenon_tensor::memory::STRIPES;

use super::Lock;

const ENTRIES: usize = 16;
const _: () = assert!(STRIPES <= u32::BITS as usize, "a slot has one bit for each stripe");

/// An id, and an alias of its tensor.
type Entry = Lock<Option<(i64, Tensor)>>;

#[repr(align(128))]
struct Cache([Entry; ENTRIES]);

static CACHES: [Cache; STRIPES] = [const { Cache([const { Lock::new(None) }; ENTRIES]) }; STRIPES];

fn entry(stripe: usize, id: i64) -> &'static Entry {
    &CACHES[stripe].0[id as usize % ENTRIES]
}

#[inline]
pub fn get(stripe: usize, id: i64) -> Option<Tensor> {
    let entry = entry(stripe, id).lock();
    entry.as_ref().filter(|(cached, _)| *cached == id).map(|(_, alias)| alias.clone())
}

/// Caches an alias, and sets the stripe's bit in `aliased_by`.
pub fn insert(stripe: usize, id: i64, alias: Tensor, aliased_by: &mut u32) {
    *aliased_by |= 1 << stripe;
    *entry(stripe, id).lock() = Some((id, alias));
}

/// Drops the aliases of `id` in the stripes whose bits are set, and clears those.
#[inline]
pub fn evict(id: i64, aliased_by: &mut u32) {
    while *aliased_by != 0 {
        entry(aliased_by.trailing_zeros() as usize, id).lock().take_if(|(cached, _)| *cached == id);
        *aliased_by &= *aliased_by - 1;
    }
}
