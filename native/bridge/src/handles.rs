//! The table of live tensors. Java holds ids, never pointers, so a stale id is only an error.
//!
//! An id is a slot's place and its generation. An op takes its own reference to each operand, so
//! closing one meanwhile is safe. No lock is shared by all threads.

use std::hash::{BuildHasher, RandomState};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use jni::sys::{jlong, jobject};
use tenon_tensor::Tensor;
use tenon_tensor::memory::{STRIPES, stripe};

use crate::convert::{FromJava, IntoJava, JavaType};
use crate::failure::{Failure, Result};

/// What Java's `Handle` passes for a null tensor. For a closed one it passes 0.
const NULL: i64 = -1;
const INDEX_BITS: u32 = 26;
const PLACE_BITS: u32 = INDEX_BITS + STRIPES.ilog2();
/// Slots in a shard's first segment. Each later one is twice the size, and none ever moves.
const FIRST_SEGMENT: usize = 64;
const SEGMENTS: usize = (INDEX_BITS - FIRST_SEGMENT.ilog2()) as usize;

struct Slot {
    /// Never 0, so no id is.
    generation: u32,
    tensor: Option<Tensor>,
    /// A bit for each other shard that may hold an alias of the tensor.
    hosts: u32,
}

/// An alias of another shard's tensor, with its id. Threads that share an operand would otherwise
/// contend for its slot and its count of references.
type Guest = Mutex<Option<(i64, Tensor)>>;
const GUESTS: usize = 16;
const _: () = assert!(STRIPES <= u32::BITS as usize);

struct Vacancies {
    freed: Vec<u32>,
    /// Slots from here on have never been used.
    fresh: u32,
}

#[repr(align(128))]
struct Shard {
    vacancies: Mutex<Vacancies>,
    segments: [OnceLock<Vec<Mutex<Slot>>>; SEGMENTS],
    guests: [Guest; GUESTS],
}

static SHARDS: [Shard; STRIPES] = [const {
    Shard {
        vacancies: Mutex::new(Vacancies { freed: Vec::new(), fresh: 0 }),
        segments: [const { OnceLock::new() }; SEGMENTS],
        guests: [const { Mutex::new(None) }; GUESTS],
    }
}; STRIPES];

/// No code under these locks leaves its data half changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The segment of a slot, and its place in that.
fn locate(index: u32) -> (usize, usize) {
    let shifted = index as usize + FIRST_SEGMENT;
    ((shifted / FIRST_SEGMENT).ilog2() as usize, shifted - (1 << shifted.ilog2()))
}

impl Slot {
    /// Drops the aliases of this slot's tensor. The slot's lock is always taken before a guest's.
    #[inline]
    fn recall(&mut self, id: i64) {
        while self.hosts != 0 {
            let host = &SHARDS[self.hosts.trailing_zeros() as usize];
            lock(host.guest(id)).take_if(|(guest, _)| *guest == id);
            self.hosts &= self.hosts - 1;
        }
    }
}

impl Shard {
    fn guest(&self, id: i64) -> &Guest {
        &self.guests[id as usize % GUESTS]
    }

    fn slot(&self, index: u32) -> Option<&Mutex<Slot>> {
        let (segment, place) = locate(index);
        self.segments.get(segment)?.get()?.get(place)
    }

    fn vacancy(&self) -> Option<u32> {
        let mut vacancies = lock(&self.vacancies);
        if let Some(index) = vacancies.freed.pop() {
            return Some(index);
        }
        if let (segment, 0) = locate(vacancies.fresh) {
            let (mut slots, size) = (Vec::new(), FIRST_SEGMENT << segment);
            slots.try_reserve_exact(size).ok()?;
            // Freeing must never allocate.
            vacancies.freed.try_reserve_exact(2 * size).ok()?;
            // A random start keeps an id that was smuggled in from another process stale here.
            let generation = RandomState::new().hash_one(segment) as u32 | 1;
            slots.resize_with(size, || Mutex::new(Slot { generation, tensor: None, hosts: 0 }));
            self.segments.get(segment)?.get_or_init(|| slots);
        }
        vacancies.fresh += 1;
        Some(vacancies.fresh - 1)
    }
}

#[inline]
fn shard_of(id: i64) -> usize {
    (id >> INDEX_BITS) as usize % STRIPES
}

/// The locked slot of a live id, with its shard and its index.
#[inline(always)]
fn find(id: i64) -> Option<(MutexGuard<'static, Slot>, &'static Shard, u32)> {
    let (shard, index) = (&SHARDS[shard_of(id)], id as u32 % (1 << INDEX_BITS));
    let slot = lock(shard.slot(index)?);
    (i64::from(slot.generation) == id >> PLACE_BITS && slot.tensor.is_some())
        .then_some((slot, shard, index))
}

#[inline]
pub fn insert(tensor: Tensor) -> Result<i64> {
    let number = stripe();
    let shard = &SHARDS[number];
    let found = shard.vacancy().and_then(|index| Some((index, shard.slot(index)?)));
    let (index, slot) = found.ok_or_else(|| Failure::State("too many tensors are open".into()))?;
    let mut slot = lock(slot);
    slot.tensor = Some(tensor);
    Ok(i64::from(slot.generation) << PLACE_BITS | (number as i64) << INDEX_BITS | i64::from(index))
}

/// Does nothing for a stale id.
#[inline]
pub fn remove(id: i64) {
    let Some((mut slot, shard, index)) = find(id) else { return };
    slot.generation = slot.generation.wrapping_add(1).max(1);
    slot.recall(id);
    let tensor = slot.tensor.take();
    drop(slot);
    lock(&shard.vacancies).freed.push(index);
    drop(tensor);
}

/// The operand of an op. `op` gives its name, for the message if the tensor is null or closed.
#[inline]
pub fn operand<'a>(id: i64, op: impl FnOnce() -> &'a str) -> Result<Tensor> {
    get(id).ok_or_else(|| missing(id, op()))
}

fn get(id: i64) -> Option<Tensor> {
    let own = stripe();
    if shard_of(id) == own {
        return find(id)?.0.tensor.clone();
    }
    let guest = SHARDS[own].guest(id);
    if let Some((_, alias)) = lock(guest).as_ref().filter(|(guest, _)| *guest == id) {
        return Some(alias.clone());
    }
    let (mut slot, ..) = find(id)?;
    let alias = slot.tensor.as_ref()?.alias();
    slot.hosts |= 1 << own;
    *lock(guest) = Some((id, alias.clone()));
    Some(alias)
}

/// Calls `body` with a tensor that only its creator knows of, and that it may therefore write.
pub fn with_draft<T>(id: i64, body: impl FnOnce(&mut Tensor) -> Result<T>) -> Result<T> {
    let (mut slot, ..) = find(id).ok_or_else(|| missing(id, ""))?;
    slot.recall(id);
    body(slot.tensor.as_mut().ok_or_else(|| missing(id, ""))?)
}

#[cold]
fn missing(id: i64, op: &str) -> Failure {
    let subject = if op.is_empty() { "the tensor".to_owned() } else { format!("{op}: a tensor") };
    match id {
        NULL => Failure::Argument(format!("{subject} is null")),
        _ => Failure::State(format!("{subject} is closed, by close() or with its scope")),
    }
}

impl JavaType for Tensor {
    type Raw = jlong;
    const SIGNATURE: &'static str = "J";
}

impl FromJava for Tensor {
    unsafe fn from_java(id: jlong) -> Result<Self> {
        operand(id, || "")
    }
}

impl IntoJava for Tensor {
    const ON_FAILURE: jlong = 0;

    #[inline]
    fn into_java(self) -> Result<jlong> {
        insert(self)
    }
}

impl JavaType for Vec<Tensor> {
    type Raw = jobject;
    const SIGNATURE: &'static str = "[J";
}

impl FromJava for Vec<Tensor> {
    unsafe fn from_java(raw: jobject) -> Result<Self> {
        // SAFETY: the signature is that of an array of ids.
        unsafe { Vec::<i64>::from_java(raw) }?.into_iter().map(|id| operand(id, || "")).collect()
    }
}

impl IntoJava for Vec<Tensor> {
    const ON_FAILURE: jobject = std::ptr::null_mut();

    fn into_java(self) -> Result<jobject> {
        let mut ids = Vec::new();
        let inserted =
            self.into_iter().try_for_each(|tensor| insert(tensor).map(|id| ids.push(id)));
        let array = inserted.and_then(|()| ids.clone().into_java());
        array.inspect_err(|_| ids.into_iter().for_each(remove))
    }
}
