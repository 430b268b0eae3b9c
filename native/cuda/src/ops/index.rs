//! Reads and writes at indices.

use tenon_tensor::{DType, Result};

use crate::launch::{Argument, Module, Queue, Threads, moved_as, summed_as};
use crate::view::{View, Walk};

/// Sharing a line among more threads than a multiprocessor runs at once only repeats work.
const SCATTER_THREADS_PER_MULTIPROCESSOR: usize = 256;

impl Queue {
    pub fn gather(&self, axis: usize, source: &View, indices: &View, out: &View) -> Result<()> {
        let mut lines = source.clone();
        let chosen = [source.shape[axis] as isize, std::mem::take(&mut lines.strides[axis])];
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
        let mut lines = [out.clone(), indices.clone(), values.clone()];
        let [(size, stride), (count, index_stride), (_, value_stride)] =
            lines.each_mut().map(|view| view.remove_axis(axis));
        let lines = Walk::over(lines.each_ref());
        let room = self.device.context.multiprocessors * SCATTER_THREADS_PER_MULTIPROCESSOR;
        let owners = 1usize << (room / lines.len()).min(size).min(count / 16).max(1).ilog2();
        let name = match add {
            true => ["scatter_add", summed_as(out.dtype)],
            false => ["scatter", moved_as(out.dtype)],
        };
        let (chosen, updates) =
            ([size as isize, stride], [count as isize, index_stride, value_stride]);
        let arguments: [&dyn Argument; _] =
            [&lines, out, indices, values, &chosen, &updates, &owners];
        self.launch(Module::Index, name, Threads::Each(lines.len() * owners), &arguments)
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
