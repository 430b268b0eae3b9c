//! Reads and writes at indices.

use tenon_backend::{DType, Layout, Result, Strides};

use super::sort::Order;
use crate::argument::Argument;
use crate::launch::{Queue, Threads, moved_as, summed_as};
use crate::modules::Module;
use crate::view::{View, Walk, or_null};

// The kernels have this too, in index.cu.
const STRETCH: usize = 4096;

/// The first element of each line along `axis`, and the kernels' `Axis`.
fn lines_along(x: &View, axis: usize) -> (View, [isize; 2]) {
    let mut starts = x.clone();
    let chosen = [x.shape[axis] as isize, std::mem::take(&mut starts.strides[axis])];
    (starts, chosen)
}

impl Queue {
    pub fn gather(&self, axis: usize, source: &View, indices: &View, out: &View) -> Result<()> {
        let (lines, chosen) = lines_along(source, axis);
        let walk = Walk::over([out, &lines, indices]);
        let (name, threads) = (["gather", moved_as(out.dtype)], Threads::Each(walk.len()));
        self.launch(Module::Index, name, threads, &[&walk, out, source, indices, &chosen])
    }

    pub fn scatter(
        &self,
        axis: usize,
        add: bool,
        indices: &View,
        values: &View,
        out: &View,
    ) -> Result<()> {
        if indices.len() == 0 {
            return Ok(());
        }
        let (rank, length) = (out.rank(), indices.shape[axis]);
        // Lines of indices that a broadcast repeats are sorted once.
        let mut distinct = indices.clone();
        let repeated = (0..rank).filter(|&other| other != axis && indices.strides[other] == 0);
        repeated.for_each(|other| distinct.shape[other] = 1);
        distinct.shape[axis..].rotate_left(1);
        distinct.strides[axis..].rotate_left(1);
        let order = Order::Indices { axis_size: out.shape[axis] };
        let entries = self.sorted(&distinct, order, length, None)?;
        let mut by_line = Strides::from_slice(Layout::compact(&distinct.shape)?.strides());
        by_line
            .iter_mut()
            .zip(&distinct.shape)
            .filter(|(_, size)| **size == 1)
            .for_each(|(stride, _)| *stride = 0);
        by_line[axis..].rotate_right(1);

        let mut stretches = indices.shape.clone();
        stretches[axis] = if add && length > 2 * STRETCH { length / STRETCH } else { 0 };
        let sums = self.scratch(out.dtype, &stretches)?;
        let launch = |name: [&str; 2], shape: &[usize]| {
            let starts = [
                &out.strides,
                &values.strides,
                &by_line,
                &sums.strides,
                &Strides::from_elem(0, rank),
            ];
            let mut starts = starts.map(|strides| out.with_axes(shape, strides));
            starts
                .iter_mut()
                .enumerate()
                .for_each(|(n, view)| view.strides[axis] = (n == 4).into());
            let (walk, some_sums) =
                (Walk::over(starts.each_ref()), Some(&sums).filter(|it| it.len() > 0));
            let arguments: [&dyn Argument; _] = [
                &walk,
                &length,
                out,
                &out.strides[axis],
                values,
                &values.strides[axis],
                &entries,
                &or_null(some_sums),
                &sums.strides[axis],
            ];
            self.launch(Module::Index, name, Threads::Each(walk.len()), &arguments)
        };
        if !add {
            return launch(["scatter", moved_as(out.dtype)], &indices.shape);
        }
        if sums.len() > 0 {
            launch(["sum_stretches", summed_as(out.dtype)], &stretches)?;
        }
        launch(["scatter_add", summed_as(out.dtype)], &indices.shape)
    }

    pub fn nonzero(&self, flags: &View, out: &View) -> Result<()> {
        let count = flags.len();
        let totals = self.scratch(DType::I64, &flags.shape)?;
        self.cast(flags, &totals)?;
        let totals = totals.reshaped(&[count])?;
        self.scan(false, &totals, 0, &totals)?;
        self.launch(Module::Index, ["nonzero", ""], Threads::Each(count), &[&count, out, &totals])
    }
}
