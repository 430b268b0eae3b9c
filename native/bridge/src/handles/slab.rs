//! The slots behind the ids. An id is a slot's place and its generation.

use std::any::Any;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, OnceLock};

use tenon_tensor::memory::{Reservation, STRIPES, stripe};
use tenon_tensor::{Result, Tensor};

use super::{Guard, Lock};
use crate::devices;

const INDEX_BITS: u32 = 26;
const PLACE_BITS: u32 = INDEX_BITS + STRIPES.ilog2();
/// Slots in a shard's first segment. Each later one is twice the size, and none ever moves.
const FIRST_SEGMENT: usize = 64;
const SEGMENTS: usize = (INDEX_BITS - FIRST_SEGMENT.ilog2()) as usize;

/// About what a handle takes: its slot, and its tensor's layout and tiny storage.
const HANDLE_BYTES: usize = 384;
/// Handles count against the memory limit this many at a time. A shard's first ones are free.
const BATCH: usize = 256;

pub enum Value {
    Tensor(Tensor),
    Object(Arc<dyn Any + Send + Sync>),
}

pub struct Slot {
    /// Never 0, so no id is.
    generation: u32,
    pub value: Option<Value>,
    /// A bit for each other stripe of threads that may have cached an alias of the tensor.
    pub aliased_by: u32,
}

struct Vacancies {
    freed: Vec<u32>,
    /// Slots from here on have never been used.
    fresh: u32,
    /// One for each batch of live handles but the first.
    counted: Vec<Reservation>,
}

impl Vacancies {
    /// How many more handles have been counted than there are.
    fn spare(&self) -> usize {
        (BATCH * (self.counted.len() + 1) + self.freed.len()).saturating_sub(self.fresh as usize)
    }
}

#[repr(align(128))]
struct Shard {
    vacancies: Lock<Vacancies>,
    segments: [OnceLock<Vec<Lock<Slot>>>; SEGMENTS],
}

static SHARDS: [Shard; STRIPES] = [const {
    Shard {
        vacancies: Lock::new(Vacancies { freed: Vec::new(), fresh: 0, counted: Vec::new() }),
        segments: [const { OnceLock::new() }; SEGMENTS],
    }
}; STRIPES];

/// The segment of a slot, and its place in that.
fn locate(index: u32) -> (usize, usize) {
    let shifted = index as usize + FIRST_SEGMENT;
    ((shifted / FIRST_SEGMENT).ilog2() as usize, shifted - (1 << shifted.ilog2()))
}

impl Shard {
    fn slot(&self, index: u32) -> Option<&Lock<Slot>> {
        let (segment, place) = locate(index);
        self.segments.get(segment)?.get()?.get(place)
    }

    /// `None` if the ids have run out.
    #[inline]
    fn vacancy(&self) -> Result<Option<u32>> {
        let mut vacancies = self.vacancies.lock();
        if vacancies.spare() == 0 {
            // Counting may prompt a collection, which frees handles.
            drop(vacancies);
            let batch = devices::cpu().budget().reserve_with(0, BATCH * HANDLE_BYTES)?;
            vacancies = self.vacancies.lock();
            vacancies.counted.push(batch);
        }
        if let Some(index) = vacancies.freed.pop() {
            return Ok(Some(index));
        }
        if let (segment, 0) = locate(vacancies.fresh) {
            if segment == SEGMENTS {
                return Ok(None);
            }
            self.grow(&mut vacancies, segment)?;
        }
        vacancies.fresh += 1;
        Ok(Some(vacancies.fresh - 1))
    }

    /// Adds a segment to a shard that has no free slot.
    #[cold]
    fn grow(&self, vacancies: &mut Vacancies, segment: usize) -> Result<()> {
        let (budget, size) = (devices::cpu().budget(), FIRST_SEGMENT << segment);
        let mut slots = budget.with_capacity(size)?;
        // With this much room, neither list allocates later.
        vacancies.freed = budget.with_capacity(2 * size)?;
        let mut counted = budget.with_capacity(4 * size / BATCH + STRIPES)?;
        counted.append(&mut vacancies.counted);
        vacancies.counted = counted;
        // A random start keeps an id that was smuggled in from another process stale here.
        let generation = RandomState::new().hash_one(segment) as u32 | 1;
        slots.resize_with(size, || Lock::new(Slot { generation, value: None, aliased_by: 0 }));
        self.segments[segment].get_or_init(|| slots);
        Ok(())
    }
}

/// The stripe of the thread that made this id.
#[inline]
pub fn stripe_of(id: i64) -> usize {
    (id >> INDEX_BITS) as usize % STRIPES
}

fn index_of(id: i64) -> u32 {
    id as u32 % (1 << INDEX_BITS)
}

/// The locked slot of a live id.
#[inline(always)]
pub fn find(id: i64) -> Option<Guard<'static, Slot>> {
    let slot = SHARDS[stripe_of(id)].slot(index_of(id))?.lock();
    (i64::from(slot.generation) == id >> PLACE_BITS && slot.value.is_some()).then_some(slot)
}

/// `None` if the ids have run out.
#[inline(always)]
pub fn insert(value: Value) -> Result<Option<i64>> {
    let number = stripe();
    let shard = &SHARDS[number];
    Ok(shard.vacancy()?.and_then(|index| {
        let mut slot = shard.slot(index)?.lock();
        slot.value = Some(value);
        Some(
            i64::from(slot.generation) << PLACE_BITS
                | (number as i64) << INDEX_BITS
                | i64::from(index),
        )
    }))
}

/// Makes `id`, whose slot this is, stale. Its value is dropped after all locks.
#[inline(always)]
pub fn vacate(mut slot: Guard<Slot>, id: i64) {
    slot.generation = slot.generation.wrapping_add(1).max(1);
    let value = slot.value.take();
    drop(slot);
    let mut vacancies = SHARDS[stripe_of(id)].vacancies.lock();
    vacancies.freed.push(index_of(id));
    let batch = if vacancies.spare() >= 2 * BATCH { vacancies.counted.pop() } else { None };
    drop(vacancies);
    drop((batch, value));
}
