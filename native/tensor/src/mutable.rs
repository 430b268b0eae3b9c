//! A tensor that changes in place.
//!
//! Its elements are a corner of a compact buffer, which has room to grow along the axes that were
//! appended to. A snapshot is a view of that buffer. While one is open, an append writes beyond
//! what any snapshot sees, and any other change first moves to a new buffer.

use crate::kernel::BinaryOp;
use crate::ops::axes::{joined, non_negative, resized, resolve_axis};
use crate::ops::subscript::{self, Item, Target};
use crate::ops::{gather, sorting};
use crate::{Backend, DType, Error, Kind, Layout, Result, Shape, Tensor, ensure, invalid};

pub struct MutableTensor {
    buffer: Tensor,
    shape: Shape,
    /// The greatest size of each axis in a snapshot of this buffer.
    seen: Shape,
}

fn constant(x: &Tensor) -> Result<&Tensor> {
    ensure!(
        !x.is_traced(),
        "a MutableTensor has no gradient, but this tensor is being differentiated; \
         use the ops of Tensor, or call stopGradient on it"
    );
    ensure!(!x.is_captured(), "a fused function can't write a MutableTensor");
    Ok(x.detached())
}

fn corner(buffer: &Layout, shape: &[usize]) -> Layout {
    let narrow = |layout: Layout, (axis, &size): (usize, &usize)| layout.slice(axis, 0, size, 1);
    let shorter = shape.iter().enumerate().filter(|&(axis, &size)| size < buffer.shape()[axis]);
    shorter.fold(buffer.clone(), narrow)
}

impl MutableTensor {
    pub fn copy_of(x: &Tensor) -> Result<Self> {
        let (buffer, shape) = (constant(x)?.copy()?, Shape::from_slice(x.shape()));
        Ok(Self { buffer, seen: Shape::from_elem(0, shape.len()), shape })
    }

    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    pub fn dtype(&self) -> DType {
        self.buffer.dtype()
    }

    pub fn backend(&self) -> &'static dyn Backend {
        self.buffer.backend()
    }

    pub fn describe(&self) -> String {
        format!("{}{:?}", self.dtype(), self.shape())
    }

    /// It must be dropped before the next change.
    fn view(&self) -> Tensor {
        self.buffer.window(&corner(self.buffer.layout(), &self.shape))
    }

    pub fn snapshot(&mut self) -> Tensor {
        let is_shared = self.buffer.is_shared();
        for (seen, &size) in self.seen.iter_mut().zip(&self.shape) {
            *seen = if is_shared { size.max(*seen) } else { size };
        }
        self.view()
    }

    /// A copy, so that no later change has to make one.
    pub fn get(&self, items: Vec<Item>) -> Result<Tensor> {
        let picks = items.iter().any(|item| matches!(item, Item::Tensor(_)));
        let selected = subscript::get(&self.view(), items)?;
        if picks { Ok(selected) } else { selected.copy() }
    }

    /// Shows `read` the view of one element.
    pub fn element<T>(&self, index: &[i64], read: impl FnOnce(&Tensor) -> Result<T>) -> Result<T> {
        read(&subscript::element(&self.view(), index)?)
    }

    /// Converted, and checked to be on this device.
    fn accepted(&self, values: &Tensor) -> Result<Tensor> {
        let (ours, theirs) = (self.backend().name(), values.backend().name());
        ensure!(
            values.backend().is(self.backend()),
            "the tensors are on different devices, {ours} and {theirs}; move one with to(device)"
        );
        let values = constant(values)?.cast(self.dtype())?;
        // A copy from gaps may need memory halfway, and a failure then would leave half a change.
        if values.layout().is_contiguous() {
            Ok(values.into_owned())
        } else {
            values.without_gaps()
        }
    }

    /// The usual call in a loop, without the views of the general one. Returns false, and does
    /// nothing, unless `values` are just one position of the first axis, as they are to lie there.
    #[inline]
    fn wrote_row(&mut self, position: usize, values: &Tensor) -> bool {
        let is_row = self.shape[1..] == *values.shape()
            && self.buffer.shape()[1..] == *values.shape()
            && values.dtype() == self.dtype();
        is_row
            && !values.is_traced()
            && !values.is_captured()
            && self.buffer.copy_run(position * values.len(), values)
    }

    /// Sets what `items` select, or adds to it.
    pub fn update(&mut self, items: &[Item], values: &Tensor, add: bool) -> Result<()> {
        if let ([Item::Integer(position)], false) = (items, add)
            && self.shape.first().is_some_and(|&size| (*position as usize) < size)
            && self.wrote_row(*position as usize, values)
        {
            return Ok(());
        }
        let values = subscript::without_leading_ones(self.accepted(values)?)?;
        // First, since a new buffer may have other strides. A failure after it changes no element.
        if self.buffer.is_shared() {
            self.buffer = self.moved(&self.capacity())?;
        }
        let Target { view, picks, mut values } = Target::new(&self.view(), items, &values)?;
        if values.is_empty() {
            return Ok(());
        }
        let Some((axis, mut positions)) = picks else {
            if add {
                values = view.binary(BinaryOp::Add, &values)?.into_row_major()?;
            }
            let window = view.layout().clone();
            drop(view);
            return self.buffer.copy_into(&window, &values);
        };
        // The kernel adds neither booleans nor half types, so those sums are made apart.
        let adds_apart = add && (self.dtype().is_half() || self.dtype().kind() == Kind::Bool);
        if adds_apart {
            let [distinct, _, inverse, _] = sorting::unique_all(&positions)?;
            let old = gather::take_checked(&view, &distinct, axis)?;
            (values, positions) = (gather::scatter(&old, axis, &inverse, &values, true)?, distinct);
        }
        let upright = resized(&Shape::from_elem(1, view.rank()), axis, positions.len());
        let indices = positions.reshape(&upright)?.broadcast(values.shape())?.into_owned();
        let window = view.layout().clone();
        drop(view);
        self.buffer.scatter_into(&window, (axis, &indices), &values, add && !adds_apart)
    }

    /// That of the buffer, without the room that a cut has left far beyond the elements.
    fn capacity(&self) -> Shape {
        let sizes = self.buffer.shape().iter().zip(&self.shape);
        sizes.map(|(&capacity, &size)| capacity.min(size.saturating_mul(2))).collect()
    }

    /// A new buffer with these elements.
    fn moved(&self, capacity: &[usize]) -> Result<Tensor> {
        let mut buffer = Tensor::reserved(self.backend(), self.dtype(), capacity)?;
        buffer.copy_into(&corner(buffer.layout(), &self.shape), &self.view())?;
        Ok(buffer)
    }

    /// `values` have this shape on the other axes. Without `axis`, they are one position of it.
    pub fn append(&mut self, values: &Tensor, axis: i64) -> Result<()> {
        let axis = resolve_axis(axis, self.shape.len())?;
        if axis == 0
            && self.shape[0] < self.buffer.shape()[0]
            && self.wrote_row(self.shape[0], values)
        {
            self.shape[0] += 1;
            return Ok(());
        }
        let others = joined(&self.shape[..axis], &self.shape[axis + 1..]);
        let mut values = self.accepted(values)?;
        if values.shape() == &others[..] {
            values = values.with_new_axis(axis)?;
        }
        let fits = values.rank() == self.shape.len()
            && resized(values.shape(), axis, self.shape[axis]) == self.shape;
        ensure!(fits, "the values must have the sizes {others:?} on the axes other than {axis}");
        let (start, count) = (self.shape[axis], values.shape()[axis]);
        let end = start.checked_add(count).ok_or_else(|| invalid!("the size overflows"))?;
        let shape = resized(&self.shape, axis, end);
        let window = |buffer: &Tensor| corner(buffer.layout(), &shape).slice(axis, start, count, 1);

        if axis == 0 && end > self.buffer.shape()[0] {
            // If this fails, so that the buffer stays as it is, a move is tried below.
            let doubled = resized(self.buffer.shape(), 0, end.max(start.saturating_mul(2)));
            let _ = self.buffer.grow(&doubled);
        }
        let is_done = if end > self.buffer.shape()[axis] {
            false
        } else if values.is_empty() {
            true
        } else if !self.buffer.is_shared() {
            self.buffer.copy_into(&window(&self.buffer), &values)?;
            true
        } else {
            // SAFETY: the only views that leave this type are snapshots, and whatever is cut from
            // them. None reaches `seen` on this axis, where the window starts or beyond.
            start >= self.seen[axis]
                && unsafe { self.buffer.copy_beside(window(&self.buffer), &values) }?
        };
        if !is_done {
            let with_room = |spare: usize| {
                self.moved(&resized(&self.capacity(), axis, end.max(start.saturating_add(spare))))
            };
            let mut buffer = match with_room(start) {
                Err(Error::OutOfMemory(_)) => with_room(start / 8),
                other => other,
            }?;
            buffer.copy_into(&window(&buffer), &values)?;
            self.buffer = buffer;
            self.seen.fill(0);
        }
        self.shape = shape;
        Ok(())
    }

    /// Keeps the first `size` positions of an axis, and the room that the rest took.
    pub fn truncate(&mut self, axis: i64, size: i64) -> Result<()> {
        let (axis, size) = (resolve_axis(axis, self.shape.len())?, non_negative(size, "the size")?);
        let had = self.shape[axis];
        ensure!(size <= had, "can't cut axis {axis} of size {had} back to {size}");
        self.shape[axis] = size;
        Ok(())
    }
}
