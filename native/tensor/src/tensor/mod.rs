//! The tensor, and the primitives that every op comes down to.
//!
//! Each public function of the modules here that gives a tensor is a primitive. Nothing outside can
//! make a raw view, write storage or launch a kernel. A primitive trusts the op above it to have
//! checked what [`Kernel`] asks of its inputs. Given a traced input, it notes itself on the tape.

pub(crate) mod capture;
mod complex;
mod compute;
mod fused;
mod in_place;
mod moves;
mod order;
mod spare;
pub(crate) mod step;
pub(crate) mod tape;
pub(crate) mod trace;
mod transfer;
mod views;
mod windows;

use std::sync::Arc;

pub(crate) use order::MemoryOrder;
use smallvec::SmallVec;
pub use spare::Spare;
use tenon_backend::{
    Array, Backend, DType, Error, Kernel, Layout, Output, Result, ensure, invalid, unshared,
};

/// An immutable view of shared storage. Cloning it copies no elements.
///
/// It is one pointer, since moving a larger value through each `Result` costs a small op more than
/// its arithmetic does.
#[derive(Clone)]
pub struct Tensor(Arc<Inner>);

#[derive(Clone)]
struct Inner {
    array: Array,
    trace: Option<Box<trace::Trace>>,
}

impl From<Array> for Inner {
    #[inline]
    fn from(array: Array) -> Self {
        Self { array, trace: None }
    }
}

impl AsMut<Array> for Inner {
    #[inline]
    fn as_mut(&mut self) -> &mut Array {
        &mut self.array
    }
}

impl Tensor {
    #[inline]
    pub fn dtype(&self) -> DType {
        self.0.array.dtype()
    }

    #[inline]
    pub fn layout(&self) -> &Layout {
        self.0.array.layout()
    }

    #[inline]
    pub fn shape(&self) -> &[usize] {
        self.0.array.shape()
    }

    #[inline]
    pub fn rank(&self) -> usize {
        self.0.array.rank()
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.0.array.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.array.is_empty()
    }

    #[inline]
    pub fn backend(&self) -> &'static dyn Backend {
        self.0.array.backend()
    }

    /// The dtype and the shape, for messages: `float32[2, 3]`.
    pub fn describe(&self) -> String {
        format!("{}{:?}", self.dtype(), self.shape())
    }

    /// As a clone, but with a count of references of its own, which other threads don't touch.
    pub fn alias(&self) -> Self {
        Self(Arc::new(Inner::clone(&self.0)))
    }

    /// The bytes of a tensor from [`Self::to_host`].
    pub fn host_bytes(&self) -> Result<&[u8]> {
        self.0.array.host_bytes()
    }

    /// The bytes of a new tensor on the host, for its maker to fill before anything shares it.
    pub fn draft_bytes(&mut self) -> Result<&mut [u8]> {
        let bytes = self.output()?.storage.host_mut();
        bytes.ok_or_else(|| invalid!("the tensor is not in the host's memory"))
    }

    #[inline(always)]
    fn allocate(backend: &'static dyn Backend, dtype: DType, shape: &[usize]) -> Result<Self> {
        match spare::take(backend, dtype, shape) {
            Some(spare) => Ok(spare),
            None => Array::allocate_shared(backend, dtype, shape).map(Self),
        }
    }

    /// It has no trace.
    fn view(&self, layout: Layout) -> Self {
        Self(Arc::new(self.0.array.view(layout).into()))
    }

    /// Runs a kernel on the device of its first input, into a new tensor.
    #[inline(always)]
    fn compute_inline(
        kernel: &Kernel,
        inputs: &[&Self],
        dtype: DType,
        shape: &[usize],
    ) -> Result<Self> {
        let mut result = Self::allocate(inputs[0].backend(), dtype, shape)?;
        launch_on(inputs[0].backend(), kernel, inputs, &mut [result.output()?])?;
        Ok(result)
    }

    #[inline(never)]
    fn compute(kernel: &Kernel, inputs: &[&Self], dtype: DType, shape: &[usize]) -> Result<Self> {
        Self::compute_inline(kernel, inputs, dtype, shape)
    }

    /// Runs a kernel into this unshared, compact tensor, or into a `window` cut from its layout.
    #[inline]
    fn write(&mut self, kernel: &Kernel, inputs: &[&Self], window: Option<&Layout>) -> Result<()> {
        if capture::is_active() && kernel.updates_output() {
            self.prepare_update(inputs, false)?;
        }
        let mut output = self.output()?;
        output.layout = window.unwrap_or(output.layout);
        launch(kernel, inputs, &mut [output])
    }

    #[inline]
    fn output(&mut self) -> Result<Output<'_>> {
        unshared(&mut self.0).and_then(|inner| inner.array.output()).ok_or_else(shared)
    }
}

fn shared() -> Error {
    invalid!("a shared tensor can't be written")
}

fn launch(kernel: &Kernel, inputs: &[&Tensor], outputs: &mut [Output]) -> Result<()> {
    launch_on(outputs[0].storage.backend(), kernel, inputs, outputs)
}

#[inline(always)]
fn launch_on(
    backend: &'static dyn Backend,
    kernel: &Kernel,
    inputs: &[&Tensor],
    outputs: &mut [Output],
) -> Result<()> {
    let mut arrays = SmallVec::<[&Array; 4]>::new();
    for input in inputs {
        ensure!(
            input.backend().is(backend),
            "the tensors are on different devices, {} and {}; move one with to(device)",
            backend.name(),
            input.backend().name()
        );
        arrays.push(&input.0.array);
    }
    if capture::is_active() {
        capture::note_launch(kernel, inputs, outputs)?;
    }
    if outputs.iter().all(|output| output.layout.is_empty()) {
        Ok(())
    } else if backend.supports(kernel, &arrays) {
        backend.run(kernel, &arrays, outputs)
    } else {
        capture::paused(|| transfer::run_on_host(backend, kernel, inputs, outputs))
    }
}
