//! The primitives that only change the layout, and so share their input's storage.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use tenon_backend::{DType, Layout, Result};

use super::Tensor;
use super::step::{Slice, Step};
use super::trace::{record, record_view};

impl Tensor {
    /// `order` must hold each axis once.
    pub fn permute(&self, order: &[usize]) -> Self {
        if self.has_trace() {
            if order.is_sorted() {
                return self.clone();
            }
            return record_view(Step::Permute(order.into()), self, |x| x.permute(order));
        }
        self.view(self.layout().permute(order))
    }

    /// Keeps `count` positions of `axis`: `start`, `start + step` and so on, all within it.
    pub fn slice(&self, axis: usize, start: usize, count: usize, step: isize) -> Self {
        if self.has_trace() {
            let slice = Step::Slice(Slice { axis, start, step, size: self.shape()[axis] });
            return record_view(slice, self, |x| x.slice(axis, start, count, step));
        }
        self.view(self.layout().slice(axis, start, count, step))
    }

    #[inline]
    pub fn broadcast(&self, shape: &[usize]) -> Result<Cow<'_, Self>> {
        if self.shape().iter().eq(shape) {
            return Ok(Cow::Borrowed(self));
        }
        if self.has_trace() {
            let broadcast = |x: &[&Self]| Ok(x[0].broadcast(shape)?.into_owned());
            return record(Step::Broadcast(self.shape().into()), &[self], broadcast)
                .map(Cow::Owned);
        }
        Ok(Cow::Owned(self.view(self.layout().broadcast(shape)?)))
    }

    /// A view under `shape` where strides can give one, else a view of a copy.
    pub fn reshape(&self, shape: &[usize]) -> Result<Self> {
        if self.has_trace() {
            if self.shape() == shape {
                return Ok(self.clone());
            }
            return record(Step::Reshape(self.shape().into()), &[self], |x| x[0].reshape(shape));
        }
        match self.layout().reshape(shape)? {
            Some(layout) => Ok(self.view(layout)),
            None => self.copy()?.reshape(shape),
        }
    }

    /// Replaces axes `a` and `b`, which have one size, with their diagonal as the last axis.
    pub fn diagonal(&self, a: usize, b: usize) -> Self {
        if self.has_trace() {
            return record_view(Step::Diagonal([a, b]), self, |x| x.diagonal(a, b));
        }
        self.view(self.layout().diagonal(a, b))
    }

    /// The part of this tensor that [`Self::update`] would replace, given a window of this layout.
    pub(crate) fn window(&self, layout: &Layout) -> Self {
        assert!(self.is_from_start());
        if self.has_trace() {
            let step = Step::Window(Box::new((layout.clone(), self.shape().into())));
            return record_view(step, self, |x| x.window(layout));
        }
        self.view(layout.clone())
    }

    /// Replaces `axes` of a tensor that has elements with one axis, over all the storage from their
    /// lowest element to their highest. Also returns where on it their first element is. What lies
    /// between the elements has no gradient, so the tensor must not be traced.
    pub fn span(&self, axes: Range<usize>) -> (Self, usize) {
        assert!(!self.is_traced());
        let (layout, first) = self.layout().spanning(axes);
        (self.view(layout), first)
    }

    /// The same bits under another dtype of the same size. The tensor must not be traced.
    pub fn bitcast(&self, dtype: DType) -> Self {
        assert!(!self.is_traced());
        Self(Arc::new(self.0.array.bitcast(dtype).into()))
    }

    /// A view in which each broadcast axis has size 1.
    pub(super) fn without_repeats(&self) -> Self {
        self.view(self.layout().without_repeats())
    }
}
