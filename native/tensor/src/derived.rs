//! Shorthands that many ops use, made of primitives alone.

use std::borrow::Cow;

use tenon_backend::kernel::ReduceOp;
use tenon_backend::{Backend, DType, Element, Layout, Result, Scalar, Shape, ensure};

use crate::Tensor;

impl Tensor {
    pub fn zeros(device: &'static dyn Backend, dtype: DType, shape: &[usize]) -> Result<Self> {
        Self::full(device, dtype, shape, Scalar::Int(0))
    }

    pub fn scalar(device: &'static dyn Backend, dtype: DType, value: Scalar) -> Result<Self> {
        Self::full(device, dtype, &[], value)
    }

    /// A view of `count` positions of `axis`, from `start`. They must lie within it.
    pub fn narrow(&self, axis: usize, start: usize, count: usize) -> Self {
        self.slice(axis, start, count, 1)
    }

    pub(crate) fn swap_axes(&self, a: usize, b: usize) -> Self {
        let mut order: Shape = (0..self.rank()).collect();
        order.swap(a, b);
        self.permute(&order)
    }

    /// Moves these distinct axes to the end.
    pub(crate) fn with_last(&self, axes: &[usize]) -> Self {
        let mut order: Shape = (0..self.rank()).filter(|axis| !axes.contains(axis)).collect();
        order.extend_from_slice(axes);
        self.permute(&order)
    }

    pub(crate) fn flattened(&self) -> Result<Self> {
        self.reshape(&[self.len()])
    }

    pub(crate) fn with_new_axis(&self, axis: usize) -> Result<Self> {
        let mut shape = Shape::from_slice(self.shape());
        shape.insert(axis, 1);
        self.reshape(&shape)
    }

    /// The tensor at one position of `axis`, without that axis.
    pub(crate) fn at(&self, axis: usize, position: usize) -> Result<Self> {
        let mut shape = Shape::from_slice(self.shape());
        shape.remove(axis);
        self.narrow(axis, position, 1).reshape(&shape)
    }

    /// A view in which each broadcast axis has size 1, to spare work on repeats. A traced tensor
    /// stays whole, since each of its repeats has a gradient of its own.
    pub(crate) fn distinct(&self) -> Self {
        if self.is_traced() {
            return self.clone();
        }
        let strides = self.layout().strides();
        let repeating =
            (0..self.rank()).filter(|&axis| strides[axis] == 0 && self.shape()[axis] > 1);
        repeating.fold(self.clone(), |x, axis| x.narrow(axis, 0, 1))
    }

    /// Zeros of this shape and dtype, as a broadcast.
    pub(crate) fn zeros_like(&self) -> Result<Self> {
        Ok(Self::zeros(self.backend(), self.dtype(), &[])?.broadcast(self.shape())?.into_owned())
    }

    /// This tensor in the form that [`Self::update`] takes.
    pub(crate) fn into_row_major(self) -> Result<Self> {
        if self.is_from_start() { Ok(self) } else { self.copy() }
    }

    pub fn into_dtype(self, dtype: DType) -> Result<Self> {
        if dtype == self.dtype() { Ok(self) } else { Ok(self.cast(dtype)?.into_owned()) }
    }

    /// As `float32` or `float64`; integers become the latter.
    pub(crate) fn working_float(&self) -> Result<Cow<'_, Self>> {
        self.cast(self.dtype().or_float64().widened())
    }

    /// The least or the greatest of all elements, of which there must be one at least.
    pub(crate) fn extreme<T: Element>(&self, op: ReduceOp) -> Result<T> {
        self.detached().distinct().reduce(op, self.rank(), &[])?.item()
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

    /// Comes before elements leave the library.
    pub fn ensure_readable(&self) -> Result<()> {
        ensure!(
            !self.is_captured(),
            "a fused function can't read a tensor that depends on its inputs, since it runs only \
             once for all their values; return the tensor and read it then, or choose with where"
        );
        Ok(())
    }

    /// This tensor as one row-major run in the host's memory, copied only if need be.
    pub fn to_host(&self) -> Result<Self> {
        self.ensure_readable()?;
        Ok(self.detached().to_device(self.backend().host())?.contiguous()?.into_owned())
    }

    /// The elements, converted, in row-major order. A fused function checks them on each run.
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        if self.is_captured() {
            let dtype = T::DTYPE;
            let bytes =
                self.observe(move |x| Ok(x.cast(dtype)?.to_host()?.host_bytes()?.to_vec()))?;
            return Ok(bytes.chunks(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect());
        }
        let host = self.detached().cast(T::DTYPE)?.to_host()?;
        let mut values = host.backend().budget().with_capacity(host.len())?;
        values.extend_from_slice(bytemuck::cast_slice(host.host_bytes()?));
        Ok(values)
    }

    /// The only element, converted.
    pub fn item<T: Element>(&self) -> Result<T> {
        ensure!(self.len() == 1, "the tensor has {} elements, not one", self.len());
        Ok(self.to_vec()?[0])
    }
}
