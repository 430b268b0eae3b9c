//! NumPy's `x[..]`: integers, slices, an ellipsis, new axes, integer tensors and masks.

use std::ops::Range;

use super::axes::{joined, other_axes, resized, resolve_axis};
use super::gather;
use crate::kernel::BinaryOp;
use crate::{DType, MAX_RANK, Result, Scalar, Shape, Tensor, ensure};

/// One item of a subscript.
#[derive(Clone, Copy)]
pub enum Item<'a> {
    Integer(i64),
    Slice { start: Option<i64>, stop: Option<i64>, step: i64 },
    Ellipsis,
    NewAxis,
    Tensor(&'a Tensor),
}

impl Item<'_> {
    /// How many axes of the indexed tensor this uses up.
    fn span(&self) -> usize {
        match self {
            Self::Ellipsis | Self::NewAxis => 0,
            Self::Tensor(mask) if mask.dtype() == DType::Bool => mask.rank(),
            Self::Integer(_) | Self::Slice { .. } | Self::Tensor(_) => 1,
        }
    }

    fn picks_nothing(&self) -> bool {
        match self {
            Self::Tensor(mask) if mask.dtype() == DType::Bool => {
                gather::flat_nonzero(mask).is_ok_and(|positions| positions.is_empty())
            }
            Self::Tensor(indices) => indices.is_empty(),
            Self::Integer(_) | Self::Slice { .. } | Self::Ellipsis | Self::NewAxis => false,
        }
    }
}

/// A subscript with its slices and integers applied, and its tensors still to be gathered.
struct Selection {
    view: Tensor,
    /// The axes of `view` that tensors index.
    picked: Shape,
    /// Row-major positions within those axes, if any tensor indexes.
    positions: Option<Tensor>,
    /// Whether the tensors (and integers, which NumPy counts with them) are next to each other.
    adjacent: bool,
}

impl Selection {
    fn new(x: &Tensor, items: &[Item]) -> Result<Self> {
        let (used, rank) = (items.iter().map(Item::span).sum::<usize>(), x.rank());
        ensure!(used <= rank, "the index is for {used} axes, but the tensor has {rank}");
        let ellipses = items.iter().filter(|item| matches!(item, Item::Ellipsis)).count();
        ensure!(ellipses <= 1, "an index can have only one ellipsis");
        let picks = |item: &Item| matches!(item, Item::Integer(_) | Item::Tensor(_));
        let adjacent = items.split(|item| !picks(item)).filter(|run| !run.is_empty()).count() <= 1;
        let mut selection =
            Self { view: x.clone(), picked: Shape::new(), positions: None, adjacent };
        // `axis` is in the view, and `source` is that same axis in `x`, for messages.
        let (mut axis, mut source) = (0, 0);
        for item in items {
            let view = &selection.view;
            match *item {
                Item::Integer(index) => {
                    let size = x.shape()[source] as i64;
                    let valid = (-size..size).contains(&index);
                    ensure!(
                        valid,
                        "index {index} is out of range for axis {source} of size {size}"
                    );
                    selection.view = view.at(axis, index.rem_euclid(size) as usize)?;
                }
                Item::Slice { start, stop, step } => {
                    let (first, count) = slice_range(start, stop, step, x.shape()[source])?;
                    selection.view = view.slice(axis, first, count, step as isize);
                    axis += 1;
                }
                Item::Ellipsis => (axis, source) = (axis + rank - used, source + rank - used),
                Item::NewAxis => {
                    selection.view = view.with_new_axis(axis)?;
                    axis += 1;
                }
                Item::Tensor(index) => axis += selection.pick(index, axis, source, items)?,
            }
            source += item.span();
        }
        Ok(selection)
    }

    /// Adds an index tensor at `axis`, and returns how many axes of the view it covers.
    fn pick(&mut self, index: &Tensor, axis: usize, source: usize, all: &[Item]) -> Result<usize> {
        let is_mask = index.dtype() == DType::Bool;
        if is_mask && index.rank() == 0 {
            self.view = self.view.with_new_axis(axis)?;
        }
        let span = if is_mask { index.rank().max(1) } else { 1 };
        let sizes = &self.view.shape()[axis..axis + span];
        let size = sizes.iter().product::<usize>();
        let positions = if is_mask {
            // As in NumPy, an empty axis of a mask matches any size.
            let found = index.shape();
            let fits = found.iter().zip(sizes).all(|(found, size)| found == size || *found == 0);
            ensure!(
                fits,
                "a mask of shape {found:?} doesn't match sizes {sizes:?} at axis {source}"
            );
            gather::flat_nonzero(index)?
        } else {
            match gather::checked_indices(index, source, size) {
                // As in NumPy, an array of indices that is broadcast to nothing needn't be in range.
                Err(_)
                    if index.dtype().is_integer()
                        && index.rank() > 0
                        && all.iter().any(Item::picks_nothing) =>
                {
                    index.cast(DType::I64)?.into_owned()
                }
                checked => checked?,
            }
        };
        self.positions = Some(match self.positions.take() {
            None => positions,
            // A negative outer position stays right: it counts from the end of the merged axes.
            Some(outer) => outer
                .binary_int(BinaryOp::Multiply, size as i64)?
                .binary(BinaryOp::Add, &positions.binary_int(BinaryOp::Remainder, size as i64)?)?,
        });
        self.picked.extend(axis..axis + span);
        Ok(span)
    }

    /// The view with the picked axes side by side, the shape in which they are one, and that axis.
    fn grouped(&self) -> (Tensor, Shape, usize) {
        let others = other_axes(&self.picked, self.view.rank());
        let (before, after) = others.split_at(if self.adjacent { self.picked[0] } else { 0 });
        let sizes = |axes: &[usize]| axes.iter().map(|&a| self.view.shape()[a]).collect::<Shape>();
        let merged = joined(&sizes(before), &[sizes(&self.picked).iter().product()]);
        let grouped = self.view.permute(&joined(&joined(before, &self.picked), after));
        (grouped, joined(&merged, &sizes(after)), before.len())
    }

    fn gather(self) -> Result<Tensor> {
        let Some(positions) = &self.positions else { return Ok(self.view) };
        let (grouped, merged, axis) = self.grouped();
        let is_sparse = !grouped.is_empty() && positions.len() < merged[axis] / 8;
        if !is_sparse || grouped.is_traced() || grouped.layout().reshape(&merged)?.is_some() {
            return gather::take_checked(&grouped.reshape(&merged)?, positions, axis);
        }
        // Merging the axes would copy all of the tensor, so follow their strides instead.
        let (span, offsets) = spanned(&grouped, axis..axis + self.picked.len(), positions)?;
        gather::take_checked(&span, &offsets, axis)
    }

    /// A view that holds all that is selected, and what that view is to become.
    fn updated(self, values: &Tensor, add: bool) -> Result<[Tensor; 2]> {
        let Some(positions) = &self.positions else {
            let values = values.broadcast(self.view.shape())?.into_owned();
            let new = if add { self.view.binary(BinaryOp::Add, &values)? } else { values };
            return Ok([self.view, new]);
        };
        let (grouped, merged, axis) = self.grouped();
        let values = for_picks(values, &merged, axis, positions)?;
        let new = gather::scatter(&grouped.reshape(&merged)?, axis, positions, &values, add)?;
        let new = new.reshape(grouped.shape())?;
        Ok([grouped, new])
    }
}

/// Replaces the `picked` axes with one over their storage, and finds row-major positions on it.
fn spanned(x: &Tensor, picked: Range<usize>, positions: &Tensor) -> Result<(Tensor, Tensor)> {
    let (span, first) = x.span(picked.clone());
    let mut offsets = Tensor::scalar(x.backend(), DType::I64, Scalar::Int(first as i64))?;
    let mut rest = positions.clone();
    for axis in picked.rev() {
        let (size, stride) = (x.shape()[axis] as i64, x.layout().strides()[axis] as i64);
        let steps =
            rest.binary_int(BinaryOp::Remainder, size)?.binary_int(BinaryOp::Multiply, stride)?;
        (offsets, rest) =
            (offsets.binary(BinaryOp::Add, &steps)?, rest.binary_int(BinaryOp::FloorDivide, size)?);
    }
    Ok((span, offsets))
}

/// Where an update in place writes, and what.
pub(crate) struct Target {
    /// All that is selected; or with `picks`, a view with no negative stride that holds it.
    pub view: Tensor,
    /// An axis of the view, and a vector of positions on it, none negative.
    pub picks: Option<(usize, Tensor)>,
    /// Of the view's shape, but for one position for each pick.
    pub values: Tensor,
}

impl Target {
    pub fn new(x: &Tensor, items: &[Item], values: &Tensor) -> Result<Self> {
        let selection = Selection::new(x, items)?;
        let Some(positions) = &selection.positions else {
            let values = values.broadcast(selection.view.shape())?.into_owned();
            return Ok(Self { view: selection.view, picks: None, values });
        };
        let (grouped, merged, axis) = selection.grouped();
        let mut values = for_picks(values, &merged, axis, positions)?;
        if values.is_empty() {
            return Ok(Self { view: grouped, picks: None, values });
        }
        let picked = axis..axis + selection.picked.len();
        let (mut view, offsets) = spanned(&grouped, picked, &positions.flattened()?)?;
        for axis in 0..view.rank() {
            let size = view.shape()[axis];
            if view.layout().strides()[axis] < 0 {
                [view, values] = [view, values].map(|x| x.slice(axis, size - 1, size, -1));
            }
        }
        Ok(Self { view, picks: Some((axis, offsets)), values })
    }
}

/// Broadcasts values to what `positions` pick from `axis` of `merged`, and flattens those.
fn for_picks(values: &Tensor, merged: &[usize], axis: usize, positions: &Tensor) -> Result<Tensor> {
    let selected = joined(&joined(&merged[..axis], positions.shape()), &merged[axis + 1..]);
    values.broadcast(&selected)?.reshape(&resized(merged, axis, positions.len()))
}

/// The first position and the count of Python's `start:stop:step`.
fn slice_range(
    start: Option<i64>,
    stop: Option<i64>,
    step: i64,
    size: usize,
) -> Result<(usize, usize)> {
    ensure!(step != 0, "the step of a slice must not be zero");
    let size = size as i64;
    let (low, high) = if step > 0 { (0, size) } else { (-1, size - 1) };
    let clamp = |bound: i64| if bound < 0 { bound + size } else { bound }.clamp(low, high);
    let (from, to) = if step > 0 { (low, high) } else { (high, low) };
    let (from, to) = (start.map_or(from, clamp), stop.map_or(to, clamp));
    let distance = ((to - from) * step.signum()).max(0) as u64;
    Ok((from.max(0) as usize, distance.div_ceil(step.unsigned_abs()) as usize))
}

pub fn get(x: &Tensor, items: Vec<Item>) -> Result<Tensor> {
    Selection::new(x, &items)?.gather()
}

pub fn slice(x: &Tensor, axis: i64, start: i64, stop: i64) -> Result<Tensor> {
    let axis = resolve_axis(axis, x.rank())?;
    let (first, count) = slice_range(Some(start), Some(stop), 1, x.shape()[axis])?;
    Ok(x.narrow(axis, first, count))
}

/// The view of one element, given a position on each axis.
pub fn element(x: &Tensor, index: &[i64]) -> Result<Tensor> {
    ensure!(index.len() <= MAX_RANK, "the index has {} positions", index.len());
    ensure!(index.len() == x.rank(), "the index {index:?} needs a position on each axis");
    Selection::new(x, &index.iter().copied().map(Item::Integer).collect::<Vec<_>>())?.gather()
}

/// Where a position is given twice, the last value wins.
pub fn set(x: &Tensor, items: Vec<Item>, values: &Tensor) -> Result<Tensor> {
    update(x, &items, values, false)
}

/// Where a position is given twice, both values are added.
pub fn scatter_add(x: &Tensor, items: Vec<Item>, values: &Tensor) -> Result<Tensor> {
    update(x, &items, values, true)
}

fn update(x: &Tensor, items: &[Item], values: &Tensor, add: bool) -> Result<Tensor> {
    let values = without_leading_ones(values.cast(x.dtype())?.into_owned())?;
    // The view is cut from a compact tensor, so that it is a window into a copy too.
    let whole = x.clone().into_row_major()?;
    let [window, new] = Selection::new(&whole, items)?.updated(&values, add)?;
    whole.update(window, new)
}

/// Leading axes of size 1 never matter to an assignment, even where they outnumber the target's.
pub(crate) fn without_leading_ones(mut values: Tensor) -> Result<Tensor> {
    while values.shape().first() == Some(&1) {
        values = values.at(0, 0)?;
    }
    Ok(values)
}
