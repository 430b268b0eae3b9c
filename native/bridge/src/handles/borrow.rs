//! Runs an op of a few tensors with two turns at the table's lock, and no other atomic instruction.

use std::any::Any;
use std::mem::{ManuallyDrop, MaybeUninit};

use tenon_tensor::memory::stripe;
use tenon_tensor::{Spare, Tensor};

use super::slab::{self, Slab, Value};
use super::{Guard, aliases, insert_at, missing, missing_operand, wrong_kind};
use crate::failure::Result;

/// Four tensors and an object.
const MOST: usize = 5;

type Locked = Guard<'static, Slab>;

/// The borrowed slots of one stripe, none of which empties while this lives.
struct Loan {
    stripe: usize,
    ids: [i64; MOST],
    count: usize,
}

impl Loan {
    /// Borrows the value of `id`, and shows it to `read` under the lock. `None` if the id is stale.
    #[inline(always)]
    fn add<T>(
        &mut self,
        mut slab: Locked,
        id: i64,
        read: impl FnOnce(&Value) -> Option<T>,
    ) -> Result<Option<(Locked, T)>> {
        let mut own = aliases::resolve(&slab, self.stripe, id);
        if let Some(slot) = slab.find(own) {
            slot.borrowers += 1;
        } else {
            drop(slab);
            let Some(shared) = aliases::share(self.stripe, id) else { return Ok(None) };
            own = aliases::borrow_new(self.stripe, id, shared)?;
            slab = slab::lock(self.stripe);
        }
        self.ids[self.count] = own;
        self.count += 1;
        let seen = slab.borrowed(own).value.as_ref().and_then(read);
        Ok(seen.map(|seen| (slab, seen)))
    }

    #[inline(always)]
    fn end(&mut self) -> Locked {
        let mut slab = slab::lock(self.stripe);
        for &id in &self.ids[..std::mem::take(&mut self.count)] {
            slab = slab::give_back(slab, id);
        }
        slab
    }

    /// Borrows these tensors too, and ends with the id of what `body` makes of them, or 0.
    #[inline(always)]
    fn apply<'a, const N: usize>(
        &mut self,
        mut slab: Locked,
        ids: [i64; N],
        op: impl FnOnce() -> &'a str,
        body: impl FnOnce(&[Tensor; N]) -> Result<Option<Tensor>>,
    ) -> Result<i64> {
        let copy = |value: &Value| match value {
            // SAFETY: the copy is never dropped, and is last used by `body`, while the loan keeps
            // the original in its slot.
            Value::Tensor(tensor) => Some(MaybeUninit::new(unsafe { std::ptr::read(tensor) })),
            Value::Object(_) => None,
        };
        let mut found = [const { MaybeUninit::uninit() }; N];
        for (found, id) in found.iter_mut().zip(ids) {
            let Some(locked_and_tensor) = self.add(slab, id, copy)? else {
                return Err(missing_operand(id, op()));
            };
            (slab, *found) = locked_and_tensor;
        }
        let spare = slab.spares.pop();
        drop(slab);
        // SAFETY: the loop has filled each place.
        let tensors = unsafe { &*found.as_ptr().cast::<[Tensor; N]>() };
        let Some(result) = Spare::offer(spare, || body(tensors))? else { return Ok(0) };
        insert_at(self.stripe, Value::Tensor(result), || self.end())
    }
}

impl Drop for Loan {
    #[inline(always)]
    fn drop(&mut self) {
        #[cold]
        fn end_early(mut loan: ManuallyDrop<Loan>) {
            drop(loan.end());
        }
        if self.count > 0 {
            end_early(ManuallyDrop::new(Self { ..*self }));
        }
    }
}

/// Gives the id of what `body` makes of these tensors, or 0 if that is nothing. `op` gives its name,
/// for the message if a tensor is null or closed.
#[inline(always)]
pub fn apply<'a, const N: usize>(
    ids: [i64; N],
    op: impl FnOnce() -> &'a str,
    body: impl FnOnce(&[Tensor; N]) -> Result<Option<Tensor>>,
) -> Result<i64> {
    let mut loan = Loan { stripe: stripe(), ids: [0; MOST], count: 0 };
    loan.apply(slab::lock(loan.stripe), ids, op, body)
}

/// As [`apply`], with what [`super::object`] would give for the first id and its subject.
#[inline(always)]
pub fn apply_object<T: Any, const N: usize>(
    (id, subject): (i64, &str),
    ids: [i64; N],
    op: &str,
    body: impl FnOnce(&T, &[Tensor]) -> Result<Option<Tensor>>,
) -> Result<i64> {
    let mut loan = Loan { stripe: stripe(), ids: [0; MOST], count: 0 };
    let address = |value: &Value| match value {
        Value::Object(object) => Some(object.downcast_ref().map(std::ptr::from_ref::<T>)),
        Value::Tensor(_) => Some(None),
    };
    let found = loan.add(slab::lock(loan.stripe), id, address)?;
    let (slab, object) = found.ok_or_else(|| missing(id, subject))?;
    let object = object.ok_or_else(|| wrong_kind(subject))?;
    // SAFETY: the object lies behind an `Arc`, which the loan keeps in its slot until after `body`.
    loan.apply(slab, ids, || op, |tensors| body(unsafe { &*object }, tensors))
}
