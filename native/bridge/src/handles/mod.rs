//! The table of live tensors, and of other things that Java owns. Java holds ids, never pointers,
//! so a stale id is only an error.
//!
//! A call takes its own reference to each operand, so closing one meanwhile is safe. No lock is
//! shared by all threads, and none is held while memory is reserved.

mod aliases;
mod convert;
mod slab;
pub mod summary;

use std::any::Any;
use std::sync::Arc;

use slab::Value;
use spin::Yield;
use spin::mutex::{SpinMutex, SpinMutexGuard};
use tenon_tensor::memory::stripe;
use tenon_tensor::{DType, Tensor, heap};

use crate::failure::{Failure, Result};
use crate::{devices, headroom};

/// What Java's `Handle` passes for null. For something closed it passes 0.
const NULL: i64 = -1;

/// A small op takes six of these, each for a few instructions. Unlike the standard library's, it is
/// released by a plain store. No code under one leaves its data half changed.
type Lock<T> = SpinMutex<T, Yield>;
type Guard<'a, T> = SpinMutexGuard<'a, T, Yield>;

#[inline]
pub fn insert(tensor: Tensor) -> Result<i64> {
    insert_value(Value::Tensor(tensor))
}

pub fn insert_object(object: impl Any + Send + Sync) -> Result<i64> {
    insert_value(Value::Object(Arc::new(object)))
}

/// Inlined by force, so that a tensor reaches its slot in a register.
#[inline(always)]
fn insert_value(value: Value) -> Result<i64> {
    headroom::keep();
    if heap::is_short() {
        // A view has no storage that could have been refused.
        devices::cpu().budget().check_heap(size_of::<Value>())?;
    }
    slab::insert(value)?.ok_or_else(|| Failure::State("too many tensors are open".into()))
}

/// Gives the [`summary`] of the tensor; or 0 for anything else, and for a stale id.
#[inline]
pub fn remove(id: i64) -> i64 {
    let Some(mut slot) = slab::find(id) else { return 0 };
    let summary =
        if let Some(Value::Tensor(tensor)) = &slot.value { summary::of(tensor) } else { 0 };
    aliases::evict(id, &mut slot.aliased_by);
    slab::vacate(slot, id);
    summary
}

/// The operand of an op. `op` gives its name, for the message if the tensor is null or closed.
#[inline]
pub fn operand<'a>(id: i64, op: impl FnOnce() -> &'a str) -> Result<Tensor> {
    tensor(id).ok_or_else(|| match op() {
        "" => missing(id, "the tensor"),
        op => missing(id, &format!("{op}: a tensor")),
    })
}

pub fn operands(ids: &[i64], op: &str) -> Result<Vec<Tensor>> {
    let budget = devices::cpu().budget();
    let mut tensors = budget.with_capacity(ids.len())?;
    for &id in ids {
        // Another thread's tensor comes as a new alias.
        budget.check_heap(size_of::<Value>())?;
        tensors.push(operand(id, || op)?);
    }
    Ok(tensors)
}

fn tensor(id: i64) -> Option<Tensor> {
    let own = stripe();
    let is_own = slab::stripe_of(id) == own;
    if !is_own && let Some(alias) = aliases::get(own, id) {
        return Some(alias);
    }
    let slot = &mut *slab::find(id)?;
    let Some(Value::Tensor(tensor)) = &slot.value else { return None };
    if is_own {
        return Some(tensor.clone());
    }
    let alias = tensor.alias();
    aliases::insert(own, id, alias.clone(), &mut slot.aliased_by);
    Some(alias)
}

/// Something that [`insert_object`] was given. `subject` names it in the message if it is closed.
pub fn object<T: Any + Send + Sync>(id: i64, subject: &str) -> Result<Arc<T>> {
    let slot = slab::find(id).ok_or_else(|| missing(id, subject))?;
    let wrong = || Failure::Internal(format!("the handle of {subject} holds something else"));
    let Some(Value::Object(object)) = &slot.value else { return Err(wrong()) };
    object.clone().downcast().map_err(|_| wrong())
}

/// Calls `body` with the dtype and the bytes of a tensor that only its creator knows of. It runs
/// under the slot's lock, so it gets no tensor, with which it might reserve memory.
pub fn with_draft<T>(id: i64, body: impl FnOnce(DType, &mut [u8]) -> Result<T>) -> Result<T> {
    let slot = &mut *slab::find(id).ok_or_else(|| missing(id, "the tensor"))?;
    aliases::evict(id, &mut slot.aliased_by);
    let Some(Value::Tensor(tensor)) = &mut slot.value else {
        return Err(missing(id, "the tensor"));
    };
    body(tensor.dtype(), tensor.draft_bytes()?)
}

#[cold]
fn missing(id: i64, subject: &str) -> Failure {
    match id {
        NULL => Failure::Argument(format!("{subject} is null")),
        _ => Failure::State(format!("{subject} is closed")),
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicI64;
    use std::sync::atomic::Ordering::Relaxed;

    use super::*;

    #[test]
    fn threads_that_race_to_use_and_close_see_the_right_tensor_or_none() {
        let ids: [AtomicI64; 8] = Default::default();
        let work = |thread: usize| {
            for round in 0..2000 {
                let (mine, other) = ((round + thread) % ids.len(), round * 3 % ids.len());
                let tensor = Tensor::from_slice(devices::cpu(), &[mine as i64; 20], &[20]).unwrap();
                remove(ids[mine].swap(insert(tensor).unwrap(), Relaxed));
                match operand(ids[other].load(Relaxed), || "") {
                    Ok(tensor) => assert_eq!(tensor.to_vec::<i64>().unwrap(), [other as i64; 20]),
                    Err(failure) => assert!(matches!(failure, Failure::State(_))),
                }
            }
        };
        std::thread::scope(|scope| {
            (0..4).for_each(|thread| drop(scope.spawn(move || work(thread))))
        });
        for id in ids.map(AtomicI64::into_inner) {
            remove(id);
            assert!((0..tenon_tensor::memory::STRIPES).all(|it| aliases::get(it, id).is_none()));
        }
    }

    #[test]
    fn an_object_is_no_tensor_and_outlives_its_handle_only_in_a_call() {
        let id = insert_object(7u8).unwrap();
        assert!(operand(id, || "").is_err() && object::<u16>(id, "it").is_err());
        let in_use = object::<u8>(id, "it").unwrap();
        remove(id);
        assert!(matches!(object::<u8>(id, "it"), Err(Failure::State(_))));
        assert_eq!(Arc::into_inner(in_use), Some(7));
    }
}
