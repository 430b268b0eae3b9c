//! Copies between any two layouts.

use bytemuck::{Pod, cast_slice_mut};
use tenon_backend::{Array, Layout, Output, Result, Shape, Strides};

use crate::cursor::{Cursor, read_run, step};
use crate::storage::{self, with_bits};
use crate::threads::{self, SharedSlice};
use crate::transpose::transpose;

/// The side of a tile that is transposed in the cache, and then written out a row at a time.
const TILE: usize = 64;
/// So many rows stay in the cache while each of a few columns is copied.
const STRETCH: usize = 512;

/// The axis along which the source is contiguous, if a long way off the last one.
fn contiguous_axis(shape: &[usize], strides: &[isize]) -> Option<usize> {
    let last = shape.len() - 1;
    let axis = strides.iter().position(|&stride| stride == 1)?;
    (strides[last].unsigned_abs() >= 8 && shape[axis] >= 8 && shape[last] >= 4).then_some(axis)
}

/// Whether reading in row-major order would miss the cache at each element, so that a copy pays.
pub fn reads_across_rows(x: &Array) -> bool {
    if x.len() < 1 << 14 || x.layout().strides().contains(&0) {
        return false;
    }
    let cursor = Cursor::new(x.shape(), [x.layout().strides()]);
    let (shape, [strides]) = cursor.axes();
    contiguous_axis(shape, strides).is_some()
}

pub fn copy(x: &Array, out: &mut Output) -> Result<()> {
    let window = out.layout;
    with_bits!(out.dtype.width(), W => typed::<W>(x, SharedSlice::new(storage::target(out)), window))
}

/// # Safety
/// As for [`tenon_backend::Backend::copy_beside`].
pub unsafe fn copy_beside(x: &Array, to: &Array) -> Result<bool> {
    let Some(start) = storage::address(to.storage()) else { return Ok(false) };
    with_bits!(to.dtype().width(), W => {
        // SAFETY: the storage is this long, aligned for any dtype, and alive while `to` is. The copy
        // touches only the window's elements, which the caller has to itself. A kernel on another
        // thread may hold a slice of all the storage meanwhile. Rust's aliasing rules forbid even
        // that, but it loads nothing from the window, so no access races with these stores.
        let target = unsafe { SharedSlice::from_raw(start.cast::<W>(), to.storage().size() / size_of::<W>()) };
        typed(x, target, to.layout())?;
    });
    Ok(true)
}

fn typed<W: Pod + Send + Sync>(x: &Array, target: SharedSlice<W>, window: &Layout) -> Result<()> {
    let walk = Cursor::new(x.shape(), [x.layout().strides(), window.strides()]);
    let (source, origins) = (storage::whole::<W>(x), [x.layout().offset(), window.offset()]);
    let (shape, [strides, _]) = walk.axes();
    match contiguous_axis(shape, strides).filter(|_| walk.steps()[1] == 1) {
        Some(axis) => by_tiles(source, target, &walk, origins, axis),
        None => by_runs(source, target, &walk, origins, x.len()),
    }
}

fn by_runs<W: Pod + Send + Sync>(
    source: &[W],
    target: SharedSlice<W>,
    walk: &Cursor<2>,
    origins: [usize; 2],
    len: usize,
) -> Result<()> {
    let (shape, strides) = walk.axes();
    let last = shape.len() - 1;
    // A short last axis is no run worth its upkeep: go down the one before, once for each column.
    let (walk, columns, apart) = if last > 0 && shape[last] < 8 && shape[last - 1] >= 16 {
        let outer = Cursor::new(&shape[..last], strides.each_ref().map(|all| &all[..last]));
        (outer, shape[last], walk.steps())
    } else {
        (walk.clone(), 1, [0, 0])
    };
    let ([from_step, to_step], len) = (walk.steps(), len / columns);
    let work = if walk.steps() == [1, 1] { size_of::<W>().div_ceil(4) } else { 4 * columns };
    let share = len.div_ceil(threads::tasks_for(len.saturating_mul(work)));
    threads::for_each(len.div_ceil(share), &|task| {
        let mut cursor = walk.clone().at(origins, task * share);
        cursor.for_runs(share.min(len - task * share), |[from, to], run| {
            if to_step == 1 && columns == 1 {
                // SAFETY: the window repeats no element, and each position is in one task's share.
                return read_run(source, from, from_step, unsafe { target.part(to, run) });
            }
            for (first, column) in
                (0..run).step_by(STRETCH).flat_map(|i| (0..columns).map(move |c| (i, c)))
            {
                let from = step(step(from, first, from_step), column, apart[0]);
                let to = step(step(to, first, to_step), column, apart[1]);
                let last = STRETCH.min(run - first) - 1;
                assert!(from.max(step(from, last, from_step)) < source.len());
                let (start, _) =
                    (target.pointer(to, 1), target.pointer(step(to, last, to_step), 1));
                for i in 0..=last {
                    // SAFETY: both ends were checked, and as above no other task has these places.
                    unsafe {
                        *start.offset(i as isize * to_step) =
                            *source.get_unchecked(step(from, i, from_step));
                    }
                }
            }
        });
        Ok(())
    })
}

/// The source is contiguous along `axis`, and the target along the last.
fn by_tiles<W: Pod + Send + Sync>(
    source: &[W],
    target: SharedSlice<W>,
    walk: &Cursor<2>,
    origins: [usize; 2],
    axis: usize,
) -> Result<()> {
    let (shape, strides) = walk.axes();
    let last = shape.len() - 1;
    let (height, width) = (shape[axis], shape[last]);
    let (from_stride, to_stride) = (strides[0][last], strides[1][axis]);
    let others = || (0..last).filter(|&other| other != axis);
    let outer: Shape = others().map(|other| shape[other]).collect();
    let outer_strides = strides.each_ref().map(|all| others().map(|a| all[a]).collect::<Strides>());
    let planes = Cursor::new(&outer, [&outer_strides[0], &outer_strides[1]]);
    let (down, across) = (height.div_ceil(TILE), width.div_ceil(TILE));
    let tiles = outer.iter().product::<usize>() * down * across;
    let share = tiles.div_ceil(threads::tasks_for(shape.iter().product::<usize>() * 3));
    threads::for_each(tiles.div_ceil(share), &|task| {
        let mut block = storage::scratch(TILE.min(height) * TILE * size_of::<W>())?;
        let tile = cast_slice_mut::<u8, W>(&mut block);
        for number in task * share..tiles.min((task + 1) * share) {
            let plane = planes.offsets_at(origins, number / (down * across));
            let (row, column) = (number / across % down * TILE, number % across * TILE);
            let (rows, columns) = (TILE.min(height - row), TILE.min(width - column));
            let from = step(plane[0] + row, column, from_stride);
            transpose(source, (from, from_stride), [columns, rows], tile, TILE);
            for (i, line) in tile.chunks(TILE).take(rows).enumerate() {
                let to = step(plane[1] + column, row + i, to_stride);
                // SAFETY: the window repeats no element, and each tile is in one task's share.
                unsafe { target.part(to, columns) }.copy_from_slice(&line[..columns]);
            }
        }
        Ok(())
    })
}
