//! Moves elements between the host's memory and a device.

use crate::{Backend, DType, Element, Kernel, Layout, Output, Result, Storage, Tensor};
use crate::{ensure, invalid};

impl Tensor {
    /// A tensor on `backend` whose row-major bytes `fill` writes, all of them. Any byte other than
    /// 0 counts as true in a `bool`.
    pub fn from_bytes<E: From<crate::Error>>(
        backend: &'static dyn Backend,
        dtype: DType,
        shape: &[usize],
        fill: impl FnOnce(&mut [u8]) -> std::result::Result<(), E>,
    ) -> std::result::Result<Self, E> {
        let mut tensor = Self::allocate(backend.host(), dtype, shape)?;
        let bytes = host_bytes_mut(tensor.storage_mut()?)?;
        fill(bytes)?;
        if dtype == DType::Bool {
            bytes.iter_mut().for_each(|byte| *byte = (*byte != 0).into());
        }
        Ok(if backend.is_host() { tensor } else { tensor.to_device(backend)? })
    }

    pub fn from_slice<T: Element>(
        backend: &'static dyn Backend,
        values: &[T],
        shape: &[usize],
    ) -> Result<Self> {
        let (have, want) = (values.len(), Layout::compact(shape)?.len());
        ensure!(have == want, "shape {shape:?} holds {want} elements, not {have}");
        Self::from_bytes(backend, T::DTYPE, shape, |bytes| {
            bytes.copy_from_slice(bytemuck::cast_slice(values));
            Ok(())
        })
    }

    /// A vector on `backend`, computed on the host.
    pub(crate) fn from_fn<T: Element>(
        backend: &'static dyn Backend,
        len: usize,
        element: impl Fn(usize) -> T,
    ) -> Result<Self> {
        Self::from_bytes(backend, T::DTYPE, &[len], |bytes| {
            let elements = bytemuck::cast_slice_mut(bytes).iter_mut().enumerate();
            elements.for_each(|(i, slot)| *slot = element(i));
            Ok(())
        })
    }

    /// The same tensor if it is on `backend`, else a copy there.
    pub fn to_device(&self, backend: &'static dyn Backend) -> Result<Self> {
        let source = self.backend();
        if source.is(backend) {
            return Ok(self.clone());
        }
        if !source.is_host() && !backend.is_host() {
            return self.to_device(source.host())?.to_device(backend);
        }
        let distinct = self.view(self.layout().without_repeats());
        let distinct = distinct.contiguous()?;
        let mut moved = Self::allocate(backend, self.dtype(), distinct.shape())?;
        if moved.is_empty() {
        } else if source.is_host() {
            backend.upload(distinct.host_bytes()?, moved.storage_mut()?)?;
        } else {
            let offset = distinct.layout().offset() * self.dtype().size();
            source.download(distinct.storage(), offset, host_bytes_mut(moved.storage_mut()?)?)?;
        }
        Ok(moved.broadcast(self.shape())?.into_owned())
    }

    /// This tensor as one row-major run in the host's memory, copied only if need be.
    pub fn to_host(&self) -> Result<Self> {
        Ok(self.to_device(self.backend().host())?.contiguous()?.into_owned())
    }

    /// The bytes of a tensor from [`Self::to_host`].
    pub fn host_bytes(&self) -> Result<&[u8]> {
        let bytes = self.storage().host().filter(|_| self.layout().is_contiguous());
        let bytes = bytes.ok_or_else(|| invalid!("the tensor is not contiguous on the host"))?;
        let size = self.dtype().size();
        let start = if self.is_empty() { 0 } else { self.layout().offset() * size };
        Ok(&bytes[start..start + self.len() * size])
    }

    /// The elements, converted, in row-major order.
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        let host = self.cast(T::DTYPE)?.to_host()?;
        let mut values = Vec::new();
        let len = host.len();
        values.try_reserve_exact(len).map_err(|_| invalid!("no memory for {len} elements"))?;
        values.extend_from_slice(bytemuck::cast_slice(host.host_bytes()?));
        Ok(values)
    }

    /// The only element, converted.
    pub fn item<T: Element>(&self) -> Result<T> {
        ensure!(self.len() == 1, "the tensor has {} elements, not one", self.len());
        Ok(self.to_vec()?[0])
    }
}

fn host_bytes_mut(storage: &mut dyn Storage) -> Result<&mut [u8]> {
    storage.host_mut().ok_or_else(|| invalid!("the host backend's storage is not in host memory"))
}

/// Runs a kernel that `device` lacks on the host, and moves the results back.
#[cold]
pub(crate) fn run_on_host(
    device: &'static dyn Backend,
    kernel: &Kernel,
    inputs: &[&Tensor],
    outputs: &mut [Output],
) -> Result<()> {
    let host = device.host();
    log::debug!("{} has no kernel for {kernel:?}: running it on {}", device.name(), host.name());
    let inputs: Vec<_> = inputs.iter().map(|input| input.to_device(host)).collect::<Result<_>>()?;
    let mut copies = Vec::new();
    for output in outputs.iter() {
        let mut copy = Tensor::allocate(host, DType::U8, &[output.storage.size()])?;
        if kernel.updates_output() {
            device.download(output.storage, 0, host_bytes_mut(copy.storage_mut()?)?)?;
        }
        copies.push(copy);
    }
    let mut stand_ins = Vec::new();
    for (copy, output) in copies.iter_mut().zip(outputs.iter()) {
        let (layout, dtype) = (output.layout, output.dtype);
        stand_ins.push(Output { storage: copy.storage_mut()?, layout, dtype });
    }
    host.run(kernel, &inputs.iter().collect::<Vec<_>>(), &mut stand_ins)?;
    for (copy, output) in copies.iter().zip(outputs).filter(|(copy, _)| !copy.is_empty()) {
        device.upload(copy.host_bytes()?, output.storage)?;
    }
    Ok(())
}
