//! The tensor itself, and the one road from an op to a backend.

use std::borrow::Cow;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::layout::checked_len;
use crate::ops::order;
use crate::{Backend, DType, Kernel, Layout, Output, Result, Storage, ensure, invalid, transfer};

/// An immutable view of shared storage. Cloning it copies no elements.
///
/// It is one pointer, since moving a larger value through each `Result` costs a small op more than
/// its arithmetic does.
#[derive(Clone)]
pub struct Tensor(Arc<View>);

struct View {
    storage: Arc<dyn Storage>,
    layout: Layout,
    dtype: DType,
}

impl Tensor {
    /// A compact tensor with unspecified elements, to be written before it is shared.
    pub fn allocate(backend: &'static dyn Backend, dtype: DType, shape: &[usize]) -> Result<Self> {
        let storage = backend.allocate(checked_len(shape)? * dtype.size())?;
        let mut view = Arc::new(View { storage, layout: Layout::default(), dtype });
        // In place, for the same reason.
        Arc::get_mut(&mut view).expect("it is new").layout.make_compact(shape);
        Ok(Self(view))
    }

    #[inline]
    pub fn dtype(&self) -> DType {
        self.0.dtype
    }

    #[inline]
    pub fn layout(&self) -> &Layout {
        &self.0.layout
    }

    #[inline]
    pub fn shape(&self) -> &[usize] {
        self.layout().shape()
    }

    #[inline]
    pub fn rank(&self) -> usize {
        self.shape().len()
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.layout().len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.layout().is_empty()
    }

    #[inline]
    pub fn storage(&self) -> &dyn Storage {
        &*self.0.storage
    }

    /// The storage, unless another tensor shares it.
    #[inline]
    pub fn storage_mut(&mut self) -> Result<&mut dyn Storage> {
        Ok(self.output()?.storage)
    }

    #[inline]
    pub fn backend(&self) -> &'static dyn Backend {
        self.storage().backend()
    }

    /// The dtype and the shape, for messages: `float32[2, 3]`.
    pub fn describe(&self) -> String {
        format!("{}{:?}", self.dtype(), self.shape())
    }

    /// `layout` must have been derived from this tensor's own.
    pub(crate) fn view(&self, layout: Layout) -> Self {
        Self(Arc::new(View { storage: self.0.storage.clone(), layout, dtype: self.dtype() }))
    }

    /// As a clone, but with a count of references of its own, which other threads don't touch.
    pub fn alias(&self) -> Self {
        self.view(self.layout().clone())
    }

    /// The same bits under another dtype of the same size.
    pub(crate) fn reinterpret(&self, dtype: DType) -> Self {
        assert!(dtype.size() == self.dtype().size() && dtype != DType::Bool);
        Self(Arc::new(View {
            storage: self.0.storage.clone(),
            layout: self.layout().clone(),
            dtype,
        }))
    }

    /// The same elements in compact storage of their own.
    pub fn copy(&self) -> Result<Self> {
        self.compute(&Kernel::Copy, &[self], self.dtype(), self.shape())
    }

    /// This contiguous tensor if nothing else has its storage, else a copy.
    pub(crate) fn into_unshared(mut self) -> Result<Self> {
        let is_own =
            Arc::get_mut(&mut self.0).is_some_and(|view| Arc::get_mut(&mut view.storage).is_some());
        if is_own { Ok(self) } else { self.copy() }
    }

    /// This tensor if its elements are one row-major run, else a copy.
    pub fn contiguous(&self) -> Result<Cow<'_, Self>> {
        Ok(if self.layout().is_contiguous() {
            Cow::Borrowed(self)
        } else {
            Cow::Owned(self.copy()?)
        })
    }

    /// A view in which each broadcast axis has size 1.
    pub(crate) fn distinct(&self) -> Self {
        self.view(self.layout().without_repeats())
    }

    /// As [`Self::contiguous`], but broadcast axes stay broadcast. It pays where an element is read
    /// many times.
    pub fn without_gaps(&self) -> Result<Self> {
        Ok(self.distinct().contiguous()?.broadcast(self.shape())?.into_owned())
    }

    /// This tensor if it has that dtype, else a conversion in which broadcast axes stay broadcast.
    #[inline]
    pub fn cast(&self, dtype: DType) -> Result<Cow<'_, Self>> {
        if dtype == self.dtype() {
            Ok(Cow::Borrowed(self))
        } else {
            self.convert(dtype).map(Cow::Owned)
        }
    }

    pub fn into_dtype(self, dtype: DType) -> Result<Self> {
        if dtype == self.dtype() { Ok(self) } else { self.convert(dtype) }
    }

    fn convert(&self, dtype: DType) -> Result<Self> {
        let converted = order::map(&Kernel::Cast, &[&self.distinct()], dtype)?;
        Ok(converted.broadcast(self.shape())?.into_owned())
    }

    #[inline]
    pub fn broadcast(&self, shape: &[usize]) -> Result<Cow<'_, Self>> {
        if self.shape().iter().eq(shape) {
            return Ok(Cow::Borrowed(self));
        }
        Ok(Cow::Owned(self.view(self.layout().broadcast(shape)?)))
    }

    /// A view under `shape` where strides can give one, else a copy.
    pub fn with_shape(&self, shape: &[usize]) -> Result<Self> {
        match self.layout().reshape(shape)? {
            Some(layout) => Ok(self.view(layout)),
            None => self.copy()?.with_shape(shape),
        }
    }

    /// A view of `count` positions of `axis`, from `start`. They must lie within it.
    pub fn narrow(&self, axis: usize, start: usize, count: usize) -> Self {
        self.view(self.layout().slice(axis, start, count, 1))
    }

    /// Runs a kernel on this tensor's device, into a new tensor.
    pub(crate) fn compute(
        &self,
        kernel: &Kernel,
        inputs: &[&Self],
        dtype: DType,
        shape: &[usize],
    ) -> Result<Self> {
        let mut result = Self::allocate(self.backend(), dtype, shape)?;
        result.write(kernel, inputs, None)?;
        Ok(result)
    }

    /// Runs a kernel into this unshared, compact tensor, or into a `window` cut from its layout.
    #[inline]
    pub(crate) fn write(
        &mut self,
        kernel: &Kernel,
        inputs: &[&Self],
        window: Option<&Layout>,
    ) -> Result<()> {
        let mut output = self.output()?;
        output.layout = window.unwrap_or(output.layout);
        launch(kernel, inputs, &mut [output])
    }

    /// Runs a kernel that has several outputs.
    pub(crate) fn write_all(outputs: &mut [Self], kernel: &Kernel, inputs: &[&Self]) -> Result<()> {
        let outputs: Result<SmallVec<[_; 4]>> = outputs.iter_mut().map(Self::output).collect();
        launch(kernel, inputs, &mut outputs?)
    }

    #[inline]
    fn output(&mut self) -> Result<Output<'_>> {
        let shared = || invalid!("a shared tensor can't be written");
        let View { storage, layout, dtype } = Arc::get_mut(&mut self.0).ok_or_else(shared)?;
        Ok(Output { storage: Arc::get_mut(storage).ok_or_else(shared)?, layout, dtype: *dtype })
    }
}

#[inline]
fn launch(kernel: &Kernel, inputs: &[&Tensor], outputs: &mut [Output]) -> Result<()> {
    let backend = outputs[0].storage.backend();
    for other in inputs.iter().map(|input| input.backend()) {
        ensure!(
            other.is(backend),
            "the tensors are on different devices, {} and {}; move one with to(device)",
            backend.name(),
            other.name()
        );
    }
    if outputs.iter().all(|output| output.layout.is_empty()) {
        Ok(())
    } else if backend.supports(kernel, inputs) {
        backend.run(kernel, inputs, outputs)
    } else {
        transfer::run_on_host(backend, kernel, inputs, outputs)
    }
}
