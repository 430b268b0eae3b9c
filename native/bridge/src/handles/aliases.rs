//! A stripe of threads keeps a handle of its own, an alias, to each value of another stripe that it
//! has lately used. Threads that share an operand would otherwise contend for its slab and its count
//! of references.
//!
//! No thread holds the locks of two slabs at once.

use super::slab::{self, ALIASES, Alias, Slab, Value};
use super::{Guard, insert_borrowed};
use crate::failure::Result;

/// The id under which that stripe's slab has the value, or else a stale one.
#[inline(always)]
pub fn resolve(slab: &Slab, stripe: usize, id: i64) -> i64 {
    if slab::stripe_of(id) == stripe {
        return id;
    }
    let entry = slab.aliases.get(id as usize % ALIASES);
    entry.filter(|entry| entry.original == id).map_or(0, |entry| entry.own)
}

/// A new reference to the value of a live id, for another stripe than its own.
pub fn share(stripe: usize, id: i64) -> Option<Value> {
    let mut slab = slab::lock(slab::stripe_of(id));
    let slot = slab.find(id)?;
    slot.aliased_by |= 1 << stripe;
    slot.value.as_ref().map(|value| match value {
        Value::Tensor(tensor) => Value::Tensor(tensor.alias()),
        Value::Object(object) => Value::Object(object.clone()),
    })
}

/// Makes an alias of what [`share`] gave, and returns its id, which the caller has then borrowed.
#[cold]
pub fn borrow_new(stripe: usize, id: i64, shared: Value) -> Result<i64> {
    let (mut slab, alias) = insert_borrowed(stripe, shared)?;
    let entry = Alias { original: id, own: alias };
    let displaced = std::mem::replace(&mut slab.aliases[id as usize % ALIASES], entry);
    close(slab, displaced);
    // Whoever closed the original, or began to fill it, meanwhile found no alias to evict.
    let is_known = |slot: &mut slab::Slot| slot.aliased_by & 1 << stripe != 0;
    if !slab::lock(slab::stripe_of(id)).find(id).is_some_and(is_known) {
        evict(id, 1 << stripe);
    }
    Ok(alias)
}

/// Closes the aliases of `id` in the stripes whose bits are set.
#[inline]
pub fn evict(id: i64, mut stripes: u32) {
    #[cold]
    fn evict_from(stripe: usize, id: i64) {
        let mut slab = slab::lock(stripe);
        let entry = slab.aliases.get_mut(id as usize % ALIASES).filter(|it| it.original == id);
        let evicted = entry.map(std::mem::take).unwrap_or_default();
        close(slab, evicted);
    }
    while stripes != 0 {
        evict_from(stripes.trailing_zeros() as usize, id);
        stripes &= stripes - 1;
    }
}

fn close(slab: Guard<Slab>, entry: Alias) {
    if entry.own != 0 {
        slab::close(slab, entry.own);
    }
}
