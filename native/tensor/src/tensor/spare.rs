//! Lets a small result take the place of a freed tensor. Allocating, counting and freeing one takes
//! longer than computing it.

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::sync::atomic::Ordering::Relaxed;

use tenon_backend::{Array, Backend, DType, unshared};

use super::Tensor;

/// Beyond this, the work outweighs the allocation, and the bytes would be missed.
const LARGEST: usize = 1 << 10;

/// A small tensor in the host's memory that nothing else refers to.
pub struct Spare(Tensor);

thread_local! {
    /// Empty outside [`Spare::offer`], so it needs no destructor.
    static OFFERED: Cell<Option<ManuallyDrop<Spare>>> = const { Cell::new(None) };
}

impl Spare {
    /// Gives the tensor back if it isn't one.
    #[inline]
    pub fn of(mut tensor: Tensor) -> Result<Self, Tensor> {
        let inner = unshared(&mut tensor.0).filter(|inner| inner.trace.is_none());
        let is_spare = inner.and_then(|inner| inner.array.output()).is_some_and(|output| {
            let storage = output.storage;
            storage.host().is_some_and(|bytes| bytes.len() <= LARGEST)
                && storage.mark().is_none_or(|mark| mark.load(Relaxed) == 0)
        });
        if is_spare { Ok(Self(tensor)) } else { Err(tensor) }
    }

    /// Runs `body`, in which the first new tensor of the spare's size takes its place.
    #[inline(always)]
    pub fn offer<T>(spare: Option<Self>, body: impl FnOnce() -> T) -> T {
        struct Withdraw;
        impl Drop for Withdraw {
            #[inline(always)]
            fn drop(&mut self) {
                drop(exchange(None));
            }
        }
        drop(exchange(spare));
        let _withdraw = Withdraw;
        body()
    }
}

#[inline(always)]
fn exchange(spare: Option<Spare>) -> Option<Spare> {
    OFFERED.replace(spare.map(ManuallyDrop::new)).map(ManuallyDrop::into_inner)
}

/// The spare that is on offer, as a compact tensor with unspecified elements, if it has that size.
#[inline(always)]
pub(super) fn take(backend: &'static dyn Backend, dtype: DType, shape: &[usize]) -> Option<Tensor> {
    let mut spare = exchange(None)?;
    let fits = |array: &mut Array| array.backend().is(backend) && array.recast(dtype, shape);
    if unshared(&mut spare.0.0).is_some_and(|inner| fits(&mut inner.array)) {
        return Some(spare.0);
    }
    exchange(Some(spare));
    None
}
