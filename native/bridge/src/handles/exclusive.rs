//! Takes tensors out of their slots, to be written. Other threads find them closed meanwhile.

use tenon_tensor::{DType, Tensor};

use super::slab::{self, Value};
use super::{aliases, missing};
use crate::devices;
use crate::failure::{Failure, Result};

/// Each tensor goes back into its slot in the end.
struct Taken<'a> {
    ids: &'a [i64],
    tensors: Vec<Tensor>,
    /// Whether the slots then get new ids.
    renews: bool,
}

impl<'a> Taken<'a> {
    /// `None` if an op is using one of them.
    fn new(ids: &'a [i64]) -> Result<Option<Self>> {
        let tensors = devices::cpu().budget().with_capacity(ids.len())?;
        let mut taken = Self { ids, tensors, renews: false };
        for &id in ids {
            let mut slab = slab::lock(slab::stripe_of(id));
            let slot = slab.find(id).ok_or_else(|| missing(id, "the tensor"))?;
            let is_free =
                |value: &mut Value| slot.borrowers == 0 && matches!(value, Value::Tensor(_));
            let Some(Value::Tensor(tensor)) = slot.value.take_if(is_free) else { return Ok(None) };
            taken.tensors.push(tensor);
            slot.borrowers = 1;
            let aliased_by = std::mem::take(&mut slot.aliased_by);
            drop(slab);
            aliases::evict(id, aliased_by);
        }
        Ok(Some(taken))
    }
}

impl Drop for Taken<'_> {
    fn drop(&mut self) {
        for (&id, tensor) in self.ids.iter().zip(self.tensors.drain(..)) {
            let mut slab = slab::lock(slab::stripe_of(id));
            slab.borrowed(id).value = Some(Value::Tensor(tensor));
            if self.renews {
                slab.renew(id);
            }
            drop(slab::give_back(slab, id));
        }
    }
}

/// Calls `body` with the dtype and the bytes of a tensor that only its creator knows of.
pub fn with_draft<T>(id: i64, body: impl FnOnce(DType, &mut [u8]) -> Result<T>) -> Result<T> {
    let busy = || Failure::State("another thread is using the tensor that is being filled".into());
    let ids = [id];
    let mut taken = Taken::new(&ids)?.ok_or_else(busy)?;
    let tensor = &mut taken.tensors[0];
    body(tensor.dtype(), tensor.draft_bytes()?)
}

/// Lets `body` write these tensors, and returns whether it says that it did. Each id then gives way to
/// its [`slab::successor`], so that an op which comes late with the old one gets no other values.
pub fn overwrite(ids: &[i64], body: impl FnOnce(&mut [Tensor]) -> Result<bool>) -> Result<bool> {
    let Some(mut taken) = Taken::new(ids)? else { return Ok(false) };
    taken.renews = body(&mut taken.tensors)?;
    Ok(taken.renews)
}
