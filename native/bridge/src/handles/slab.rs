//! The slots behind the ids. An id is a slot's place and its generation.
//!
//! Each stripe of threads has one slab behind one lock, since an atomic instruction costs a small op
//! as much as its arithmetic does. A lock is held briefly, but for when a slab doubles.

use std::any::Any;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use tenon_tensor::memory::{Reservation, STRIPES};
use tenon_tensor::{Result, Spare, Tensor};

use super::{Guard, Lock};
use crate::devices;

const INDEX_BITS: u32 = 26;
const PLACE_BITS: u32 = INDEX_BITS + STRIPES.ilog2();
const _: () = assert!(STRIPES <= u32::BITS as usize, "a slot has one bit for each stripe");

/// About what a handle takes: its slot, and its tensor's layout and tiny storage.
const HANDLE_BYTES: usize = 384;
/// Handles count against the memory limit this many at a time. A slab's first ones are free.
const BATCH: usize = 256;
/// Enough for the temporaries of a scope.
const SPARES: usize = 32;
/// Enough for the weights of a model, whose slots are mostly neighbours.
pub const ALIASES: usize = 512;

#[derive(Clone)]
pub enum Value {
    Tensor(Tensor),
    Object(Arc<dyn Any + Send + Sync>),
}

pub struct Slot {
    /// Odd while the slot's id is live, so no id is 0.
    generation: u32,
    /// How many calls have borrowed the value. If its id goes stale, it stays until the last ends.
    pub borrowers: u32,
    /// A bit for each other stripe of threads that may have an alias of the value.
    pub aliased_by: u32,
    pub value: Option<Value>,
}

/// Another stripe's id, and this one's for the same value. Both are 0 in an empty one.
#[derive(Clone, Copy, Default)]
pub struct Alias {
    pub original: i64,
    pub own: i64,
}

pub struct Slab {
    slots: Vec<Slot>,
    vacant: Vec<u32>,
    /// One for each batch of live handles but the first.
    counted: Vec<Reservation>,
    pub spares: Vec<Spare>,
    /// None until there are slots.
    pub aliases: Vec<Alias>,
}

#[repr(align(128))]
struct Padded(Lock<Slab>);

static SLABS: [Padded; STRIPES] = [const {
    Padded(Lock::new(Slab {
        slots: Vec::new(),
        vacant: Vec::new(),
        counted: Vec::new(),
        spares: Vec::new(),
        aliases: Vec::new(),
    }))
}; STRIPES];

#[inline(always)]
pub fn lock(stripe: usize) -> Guard<'static, Slab> {
    SLABS[stripe % STRIPES].0.lock()
}

/// The stripe of the thread that made this id.
#[inline]
pub fn stripe_of(id: i64) -> usize {
    (id >> INDEX_BITS) as usize % STRIPES
}

#[inline]
fn index_of(id: i64) -> usize {
    id as usize % (1 << INDEX_BITS)
}

/// The next id that the same slot would have.
pub fn successor(id: i64) -> i64 {
    let generation = ((id >> PLACE_BITS) as u32).wrapping_add(2);
    (i64::from(generation) << PLACE_BITS) | (id % (1 << PLACE_BITS))
}

impl Slab {
    /// The slot of a live id of this slab.
    #[inline(always)]
    pub fn find(&mut self, id: i64) -> Option<&mut Slot> {
        let is_live = |slot: &&mut Slot| {
            i64::from(slot.generation) == id >> PLACE_BITS && slot.generation % 2 == 1
        };
        self.slots.get_mut(index_of(id)).filter(is_live)
    }

    /// The slot of an id that the caller has borrowed, which may have gone stale since.
    #[inline(always)]
    pub fn borrowed(&mut self, id: i64) -> &mut Slot {
        &mut self.slots[index_of(id)]
    }

    /// Makes a borrowed id stale, if it isn't yet, and gives its slot the id's [`successor`].
    pub fn renew(&mut self, id: i64) {
        self.borrowed(id).generation = (successor(id) >> PLACE_BITS) as u32;
    }

    /// How many more handles have been counted than there are.
    #[inline(always)]
    fn allowance(&self) -> usize {
        (BATCH * (self.counted.len() + 1) + self.vacant.len()).saturating_sub(self.slots.len())
    }

    /// Gives the value back unless there is room for it, which [`make_room`] sees to.
    #[inline(always)]
    pub fn insert(&mut self, stripe: usize, value: Value) -> std::result::Result<i64, Value> {
        if self.allowance() == 0 {
            return Err(value);
        }
        let Some(index) = self.vacant.pop() else { return Err(value) };
        let slot = &mut self.slots[index as usize];
        slot.generation = slot.generation.wrapping_add(1);
        // A vacant slot has no value to drop.
        std::mem::forget(slot.value.replace(value));
        let place = (stripe as i64) << INDEX_BITS | i64::from(index);
        Ok(i64::from(slot.generation) << PLACE_BITS | place)
    }

    /// Adds a batch of vacant slots, unless the ids have run out.
    fn grow(&mut self) -> Result<bool> {
        let len = self.slots.len();
        if len == 1 << INDEX_BITS {
            return Ok(false);
        }
        if len == self.slots.capacity() {
            // With this much room, no list allocates when a handle is freed.
            let size = (2 * len).max(BATCH);
            widen(&mut self.spares, SPARES)?;
            widen(&mut self.aliases, ALIASES)?;
            self.aliases.resize(ALIASES, Alias::default());
            widen(&mut self.counted, size / BATCH + STRIPES)?;
            widen(&mut self.vacant, size)?;
            widen(&mut self.slots, size)?;
        }
        // A random start keeps an id that was smuggled in from another process stale here.
        let generation = RandomState::new().hash_one(len) as u32 & !1;
        let vacant = || Slot { generation, borrowers: 0, aliased_by: 0, value: None };
        self.slots.resize_with(len + BATCH, vacant);
        self.vacant.extend((len..len + BATCH).rev().map(|index| index as u32));
        Ok(true)
    }
}

fn widen<T>(list: &mut Vec<T>, capacity: usize) -> Result<()> {
    let mut wider = devices::cpu().budget().with_capacity(capacity)?;
    wider.append(list);
    *list = wider;
    Ok(())
}

/// Makes room for one more handle, which another thread may yet take. False if the ids have run out.
#[cold]
pub fn make_room(stripe: usize) -> Result<bool> {
    let mut slab = lock(stripe);
    if slab.allowance() == 0 {
        // Counting may prompt a collection, which frees handles.
        drop(slab);
        let batch = devices::cpu().budget().reserve_with(0, BATCH * HANDLE_BYTES)?;
        slab = lock(stripe);
        slab.counted.push(batch);
    }
    Ok(!slab.vacant.is_empty() || slab.grow()?)
}

/// Makes a live id stale. The caller sees to its aliases.
#[inline(always)]
pub fn close(mut slab: Guard<Slab>, id: i64) {
    let slot = slab.borrowed(id);
    slot.generation = slot.generation.wrapping_add(1);
    if slot.borrowers == 0 {
        vacate(slab, id);
    }
}

/// Ends a borrow, and gives the lock back.
#[inline(always)]
pub fn give_back(mut slab: Guard<'static, Slab>, id: i64) -> Guard<'static, Slab> {
    #[cold]
    fn last_of_closed(slab: Guard<Slab>, id: i64) -> Guard<'static, Slab> {
        vacate(slab, id);
        lock(stripe_of(id))
    }
    let slot = slab.borrowed(id);
    slot.borrowers -= 1;
    if slot.borrowers == 0 && slot.generation.is_multiple_of(2) {
        return last_of_closed(slab, id);
    }
    slab
}

/// The value is kept as a spare, or else dropped after the lock.
#[inline(always)]
fn vacate(mut slab: Guard<Slab>, id: i64) {
    slab.vacant.push(index_of(id) as u32);
    let has_surplus = slab.allowance() >= 2 * BATCH;
    let value = match slab.borrowed(id).value.take() {
        Some(Value::Tensor(tensor)) if slab.spares.len() < SPARES && !has_surplus => {
            match Spare::of(tensor) {
                Ok(spare) => return slab.spares.push(spare),
                Err(tensor) => Some(Value::Tensor(tensor)),
            }
        }
        other => other,
    };
    let batch = if has_surplus { slab.counted.pop() } else { None };
    drop(slab);
    drop((batch, value));
}

/// Frees the spares, whose bytes would count as held.
pub fn drop_spares() {
    // A spare is only memory, so it may go under the lock.
    (0..STRIPES).for_each(|stripe| lock(stripe).spares.clear());
}
