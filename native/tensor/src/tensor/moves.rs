//! The primitives that move or convert elements, and compute nothing from them.

use std::borrow::Cow;

use tenon_backend::{DType, Kernel, Result, Shape};

use super::order::map;
use super::step::Step;
use super::trace::record;
use super::{Tensor, capture};

impl Tensor {
    /// The same elements in compact storage of their own.
    pub fn copy(&self) -> Result<Self> {
        if self.has_trace() {
            return record(Step::Identity, &[self], |x| x[0].copy());
        }
        Self::compute(&Kernel::Copy, &[self], self.dtype(), self.shape())
    }

    /// This tensor if its elements are one row-major run, else a copy.
    pub fn contiguous(&self) -> Result<Cow<'_, Self>> {
        Ok(if self.layout().is_contiguous() {
            Cow::Borrowed(self)
        } else {
            Cow::Owned(self.copy()?)
        })
    }

    /// As [`Self::contiguous`], but broadcast axes stay broadcast. It pays where an element is read
    /// many times.
    pub fn without_gaps(&self) -> Result<Self> {
        if self.has_trace() {
            return record(Step::Identity, &[self], |x| x[0].without_gaps());
        }
        Ok(self.without_repeats().contiguous()?.broadcast(self.shape())?.into_owned())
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

    fn convert(&self, dtype: DType) -> Result<Self> {
        if self.has_trace() {
            return record(Step::Identity, &[self], |x| x[0].convert(dtype));
        }
        let converted = match dtype.is_complex() || self.dtype().is_complex() {
            true => self.without_repeats().convert_complex(dtype)?,
            false => map(&Kernel::Cast, &[&self.without_repeats()], dtype)?,
        };
        Ok(converted.broadcast(self.shape())?.into_owned())
    }

    /// Joins tensors that differ in shape only on `axis`, converting them to `dtype` one by one.
    pub fn concat(parts: &[Self], axis: usize, dtype: DType) -> Result<Self> {
        if parts.iter().any(Self::has_trace) {
            let sizes = parts.iter().map(|part| part.shape()[axis]).collect();
            return record(Step::Concat { axis, sizes }, &Vec::from_iter(parts), |parts| {
                Self::concat(&Vec::from_iter(parts.iter().copied().cloned()), axis, dtype)
            });
        }
        let mut shape = Shape::from_slice(parts[0].shape());
        shape[axis] = parts.iter().fold(0, |total, part| part.shape()[axis].saturating_add(total));
        let mut result = Self::allocate(parts[0].backend(), dtype, &shape)?;
        if capture::is_active() {
            result.prepare_update(&Vec::from_iter(parts), true)?;
        }
        let mut start = 0;
        for part in parts {
            let window = result.layout().slice(axis, start, part.shape()[axis], 1);
            result.write(&Kernel::Copy, &[&*part.cast(dtype)?], Some(&window))?;
            start += part.shape()[axis];
        }
        Ok(result)
    }

    /// This tensor with `values` in place of the elements of `window`, which has their shape.
    ///
    /// The tensor is contiguous from the start of its storage, and the window is a view of it that
    /// repeats no element. It is copied only if something else shares it.
    pub fn update(mut self, window: Self, mut values: Self) -> Result<Self> {
        assert!(self.is_from_start() && window.0.array.shares_storage(&self.0.array));
        assert!(self.is_empty() || !window.layout().has_repeats());
        let layout = window.layout().clone();
        drop(window);
        if self.has_trace() || values.has_trace() {
            return record(Step::Update(Box::new(layout.clone())), &[&self, &values], |x| {
                x[0].clone().update(x[0].view(layout), x[1].clone())
            });
        }
        let is_whole = layout.len() == self.len() && layout.is_contiguous();
        if is_whole && values.is_own() && values.backend().is(self.backend()) {
            return values.reshape(self.shape());
        }
        if !self.is_own() {
            self = self.copy()?;
        }
        self.write(&Kernel::Copy, &[&values], Some(&layout))?;
        Ok(self)
    }

    /// Whether the elements are one row-major run from the start of the storage.
    pub(crate) fn is_from_start(&self) -> bool {
        self.layout().is_contiguous() && self.layout().offset() == 0
    }

    /// Whether this is all of its storage, in order, and nothing else has that.
    pub(super) fn is_own(&mut self) -> bool {
        let bytes = self.len() * self.dtype().size();
        self.layout().is_contiguous() && self.output().is_ok_and(|it| it.storage.size() == bytes)
    }
}
