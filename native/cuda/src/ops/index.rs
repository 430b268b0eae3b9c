//! Reads and writes at indices.

use tenon_backend::{DType, Result};

use crate::argument::Argument;
use crate::launch::{Module, Queue, Threads, moved_as, summed_as};
use crate::view::{View, Walk, or_null};

// The kernels have these too, in index.cu.
const DIGITS: usize = 16;
const CHUNK: usize = 128;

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
        let (count, threads) = (indices.len(), Threads::Each(indices.len()));
        if count == 0 {
            return Ok(());
        }
        let (lines, chosen) = lines_along(out, axis);
        let walk = Walk::over([&lines.with_axes(&indices.shape, &lines.strides), indices]);
        let targets = self.scratch(DType::I64, &[count])?;
        self.launch(Module::Index, ["targets", ""], threads, &[&walk, &targets, indices, &chosen])?;
        let axes = out.shape.iter().zip(&out.strides);
        let reach =
            1 + axes.map(|(size, stride)| (size - 1) * stride.unsigned_abs()).sum::<usize>();
        let (order, values) = (self.stable_order(&targets, reach)?, self.compact(values)?);
        let name = match add {
            true => ["scatter_add", summed_as(out.dtype)],
            false => ["scatter", moved_as(out.dtype)],
        };
        self.launch(Module::Index, name, threads, &[&count, &targets, &order, out, &values])
    }

    /// The positions that sort a vector of `int64` keys from 0 up to `bound`.
    fn stable_order(&self, keys: &View, bound: usize) -> Result<View> {
        let count = keys.len();
        let ends = self.scratch(DType::I64, &[DIGITS * count.div_ceil(CHUNK)])?;
        let by_digit = |order: Option<&View>, place: u32| {
            let (shift, threads) = (u64::from(place * DIGITS.ilog2()), Threads::Each(ends.len()));
            let launch = |sorted| {
                let arguments: [&dyn Argument; _] =
                    [&count, &shift, keys, &or_null(order), &ends, &or_null(sorted)];
                self.launch(Module::Index, ["sort_by_digit", ""], threads, &arguments)
            };
            let sorted = self.scratch(DType::I64, &[count])?;
            launch(None)?;
            self.scan(false, &ends, 0, &ends)?;
            launch(Some(&sorted))?;
            Ok(sorted)
        };
        let highest = (bound - 1).checked_ilog(DIGITS).unwrap_or(0);
        (1..=highest).try_fold(by_digit(None, 0)?, |order, place| by_digit(Some(&order), place))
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
