//! The primitives that bring elements to a device.

use bytemuck::cast_slice;
use tenon_backend::kernel::ReduceOp;
use tenon_backend::{Backend, DType, Error, Extent, Kernel, Output, Result};

use super::step::Step;
use super::trace::record;
use super::{Tensor, capture};

/// The bounds of up to so many integers go with them to a GPU, in case they are indices.
const MOST_SURVEYED: usize = 1 << 24;

impl Tensor {
    /// A tensor on `backend` whose row-major bytes `fill` writes, all of them. Any byte other than
    /// 0 counts as true in a `bool`.
    pub fn from_bytes<E: From<Error>>(
        backend: &'static dyn Backend,
        dtype: DType,
        shape: &[usize],
        fill: impl FnOnce(&mut [u8]) -> std::result::Result<(), E>,
    ) -> std::result::Result<Self, E> {
        let mut tensor = Self::draft(backend, dtype, shape)?;
        let bytes = tensor.draft_bytes()?;
        fill(bytes)?;
        if dtype == DType::Bool {
            bytes.iter_mut().for_each(|byte| *byte = (*byte != 0).into());
        }
        Ok(if backend.is_host() { tensor } else { tensor.to_device(backend)? })
    }

    /// A tensor on the host with unspecified elements, to be filled through [`Self::draft_bytes`].
    pub fn draft(host: &'static dyn Backend, dtype: DType, shape: &[usize]) -> Result<Self> {
        Self::allocate(host.host(), dtype, shape)
    }

    /// Bounds on these integers that cost no wait for the device, if it has any.
    pub(crate) fn known_extent(&self) -> Option<Extent> {
        self.0.array.storage().extent(self.dtype()).filter(|_| !self.is_captured())
    }

    /// The least and the greatest of these integers, of which there must be one at least.
    pub(crate) fn extent(&self) -> Result<Extent> {
        if self.is_captured() {
            return self.observe(Self::extent);
        }
        let distinct = self.without_repeats();
        let extreme = |op| distinct.reduce(op, self.rank(), &[1]);
        let mut ends = [extreme(ReduceOp::Min)?, extreme(ReduceOp::Max)?];
        if !self.backend().is_host() {
            // One download is one wait.
            let both = Self::concat(&ends, 0, self.dtype())?.to_device(self.backend().host())?;
            ends = [0, 1].map(|end| both.slice(0, end, 1, 1));
        }
        let number = |end: &Self| -> Result<i128> {
            let word = cast_slice::<u8, i64>(end.cast(DType::I64)?.host_bytes()?)[0];
            Ok(if self.dtype() == DType::U64 { (word as u64).into() } else { word.into() })
        };
        Ok([number(&ends[0])?, number(&ends[1])?])
    }

    /// The same tensor if it is on `backend`, else a copy there.
    pub fn to_device(&self, backend: &'static dyn Backend) -> Result<Self> {
        let source = self.backend();
        if source.is(backend) {
            return Ok(self.clone());
        }
        if self.has_trace() {
            return record(Step::Move(source), &[self], |x| x[0].to_device(backend));
        }
        if !source.is_host() && !backend.is_host() {
            return self.to_device(source.host())?.to_device(backend);
        }
        let distinct = self.without_repeats();
        if self.is_captured() {
            let distinct = distinct.contiguous()?;
            let mut moved = capture::paused(|| distinct.to_device(backend))?;
            distinct.note_move(&mut moved)?;
            return Ok(moved.broadcast(self.shape())?.into_owned());
        }
        let distinct = distinct.contiguous()?;
        let mut moved = Self::allocate(backend, self.dtype(), distinct.shape())?;
        if moved.is_empty() {
            return moved.reshape(self.shape());
        }
        if source.is_host() {
            backend.upload(distinct.host_bytes()?, moved.output()?.storage)?;
            if self.dtype().is_integer() && distinct.len() <= MOST_SURVEYED {
                moved.output()?.storage.note_extent(self.dtype(), distinct.extent()?);
            }
        } else {
            let offset = distinct.layout().offset() * self.dtype().size();
            source.download(distinct.0.array.storage(), offset, moved.draft_bytes()?)?;
        }
        Ok(moved.broadcast(self.shape())?.into_owned())
    }
}

/// Runs a kernel that `device` lacks on the host, and moves the results back.
#[cold]
pub(super) fn run_on_host(
    device: &'static dyn Backend,
    kernel: &Kernel,
    inputs: &[&Tensor],
    outputs: &mut [Output],
) -> Result<()> {
    let host = device.host();
    log::debug!("{} has no kernel for {kernel:?}: running it on {}", device.name(), host.name());
    let inputs = inputs.iter().map(|input| input.detached().to_device(host));
    let inputs: Vec<_> = inputs.collect::<Result<_>>()?;
    let mut copies = Vec::new();
    for output in outputs.iter() {
        let mut copy = Tensor::allocate(host, DType::U8, &[output.storage.size()])?;
        if kernel.updates_output() {
            device.download(output.storage, 0, copy.draft_bytes()?)?;
        }
        copies.push(copy);
    }
    let mut stand_ins = Vec::new();
    for (copy, output) in copies.iter_mut().zip(outputs.iter()) {
        let (layout, dtype) = (output.layout, output.dtype);
        stand_ins.push(Output { storage: copy.output()?.storage, layout, dtype });
    }
    host.run(kernel, &inputs.iter().map(|x| &x.0.array).collect::<Vec<_>>(), &mut stand_ins)?;
    for (copy, output) in copies.iter().zip(outputs).filter(|(copy, _)| !copy.is_empty()) {
        device.upload(copy.host_bytes()?, output.storage)?;
    }
    Ok(())
}
