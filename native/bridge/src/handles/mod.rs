//! The table of live tensors, and of other things that Java owns. Java holds ids, never pointers,
//! so a stale id is only an error.
//!
//! A call borrows each operand or takes its own reference to it, so closing one meanwhile is safe.
//! No lock is shared by all threads, and none is held while memory is reserved.

mod aliases;
mod borrow;
mod convert;
mod exclusive;
mod slab;
pub mod summary;
#[cfg(test)]
mod tests;

use std::any::Any;
use std::sync::Arc;

pub use borrow::{apply, apply_object};
pub use exclusive::{overwrite, with_draft};
use slab::{Slab, Value};
pub use slab::{drop_spares, successor};
use spin::Yield;
use spin::mutex::{SpinMutex, SpinMutexGuard};
use tenon_tensor::memory::stripe;
use tenon_tensor::{Tensor, heap};

use crate::failure::{Failure, Result};
use crate::{devices, headroom};

/// What Java's `Handle` passes for null. For something closed it passes 0.
const NULL: i64 = -1;

/// Unlike the standard library's, it is released by a plain store. No code under one leaves its data
/// half changed.
type Lock<T> = SpinMutex<T, Yield>;
type Guard<'a, T> = SpinMutexGuard<'a, T, Yield>;

#[inline]
pub fn insert(tensor: Tensor) -> Result<i64> {
    insert_value(Value::Tensor(tensor))
}

pub fn insert_object(object: impl Any + Send + Sync) -> Result<i64> {
    insert_value(Value::Object(Arc::new(object)))
}

#[inline(always)]
fn insert_value(value: Value) -> Result<i64> {
    let stripe = stripe();
    insert_at(stripe, value, || slab::lock(stripe))
}

/// `lock` gives that stripe's slab. Inlined by force, so that a tensor reaches its slot in a register.
#[inline(always)]
fn insert_at(
    stripe: usize,
    value: Value,
    lock: impl FnOnce() -> Guard<'static, Slab>,
) -> Result<i64> {
    #[cold]
    fn insert_with_room(stripe: usize, value: Value) -> Result<i64> {
        let (slab, id) = insert_borrowed(stripe, value)?;
        drop(slab::give_back(slab, id));
        Ok(id)
    }
    headroom::keep();
    if heap::is_short() {
        // A view has no storage that could have been refused.
        devices::cpu().budget().check_heap(size_of::<Value>())?;
    }
    let inserted = lock().insert(stripe, value);
    inserted.or_else(|value| insert_with_room(stripe, value))
}

/// Makes room if it must. The slab is still locked.
fn insert_borrowed(stripe: usize, mut value: Value) -> Result<(Guard<'static, Slab>, i64)> {
    while slab::make_room(stripe)? {
        let mut slab = slab::lock(stripe);
        match slab.insert(stripe, value) {
            Ok(id) => {
                slab.borrowed(id).borrowers = 1;
                return Ok((slab, id));
            }
            Err(refused) => value = refused,
        }
    }
    Err(Failure::State("too many tensors are open".into()))
}

/// Gives the [`summary`] of the tensor; or 0 for anything else, and for a stale id.
#[inline]
pub fn remove(id: i64) -> i64 {
    let mut slab = slab::lock(slab::stripe_of(id));
    let Some(slot) = slab.find(id) else { return 0 };
    let summary =
        if let Some(Value::Tensor(tensor)) = &slot.value { summary::of(tensor) } else { 0 };
    let aliased_by = std::mem::take(&mut slot.aliased_by);
    slab::close(slab, id);
    aliases::evict(id, aliased_by);
    summary
}

/// The operand of an op. `op` gives its name, for the message if the tensor is null or closed.
#[inline]
pub fn operand<'a>(id: i64, op: impl FnOnce() -> &'a str) -> Result<Tensor> {
    tensor(id).ok_or_else(|| missing_operand(id, op()))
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
    match value(id)? {
        Value::Tensor(tensor) => Some(tensor),
        Value::Object(_) => None,
    }
}

/// Something that [`insert_object`] was given. `subject` names it in the message if it is closed.
pub fn object<T: Any + Send + Sync>(id: i64, subject: &str) -> Result<Arc<T>> {
    match value(id).ok_or_else(|| missing(id, subject))? {
        Value::Object(object) => object.downcast().map_err(|_| wrong_kind(subject)),
        Value::Tensor(_) => Err(wrong_kind(subject)),
    }
}

/// A reference of the caller's own.
#[inline(always)]
fn value(id: i64) -> Option<Value> {
    #[cold]
    fn of_other_stripe(stripe: usize, id: i64) -> Option<Value> {
        let shared = aliases::share(stripe, id)?;
        // With no memory for an alias, the value can still be read.
        if let Ok(alias) = aliases::borrow_new(stripe, id, shared.clone()) {
            drop(slab::give_back(slab::lock(stripe), alias));
        }
        Some(shared)
    }
    let stripe = stripe();
    let mut slab = slab::lock(stripe);
    let own = aliases::resolve(&slab, stripe, id);
    if let Some(slot) = slab.find(own) {
        return slot.value.clone();
    }
    drop(slab);
    of_other_stripe(stripe, id)
}

#[cold]
fn wrong_kind(subject: &str) -> Failure {
    Failure::Internal(format!("the handle of {subject} holds something else"))
}

#[cold]
fn missing_operand(id: i64, op: &str) -> Failure {
    match op {
        "" => missing(id, "the tensor"),
        op => missing(id, &format!("{op}: a tensor")),
    }
}

#[cold]
fn missing(id: i64, subject: &str) -> Failure {
    match id {
        NULL => Failure::Argument(format!("{subject} is null")),
        _ => Failure::State(format!("{subject} is closed")),
    }
}
