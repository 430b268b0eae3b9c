//! Reductions and running totals. How they are split depends on the shape and strides alone, so
//! every GPU gives the same result.

use std::cmp::Reverse;

use tenon_backend::kernel::ReduceOp;
use tenon_backend::{DType, Kind, Result, Shape, Strides, merge_axes};

use crate::argument::{Argument, PACK, WARP};
use crate::launch::{Queue, Threads, computed_in, summed_as};
use crate::modules::Module;
use crate::view::{View, Walk, or_null};

/// The most elements that one thread takes from a chunk.
const RUN: usize = 64;
/// Enough threads to keep any GPU busy.
const PLENTY: usize = 1 << 16;

/// One pass over the last axis of a view.
struct Pass {
    lines: Walk<1>,
    /// The shape of the other axes.
    shape: Shape,
    step: isize,
    lanes: usize,
    chunks: usize,
    length: usize,
}

impl Pass {
    fn over(x: &View) -> Self {
        let mut others = x.clone();
        let (length, step) = others.remove_axis(x.rank() - 1);
        let lines = Walk::over([&others]);
        // Neighbouring threads must read neighbouring elements: of one line, or of the next lines.
        let (width, [across]) = lines.innermost();
        let along = width < WARP || step.abs() <= across.abs();
        let lanes = if along { length.div_ceil(8).next_power_of_two().min(WARP) } else { 1 };
        let chunks = length.div_ceil(lanes * RUN);
        Self { lines, shape: others.shape, step, lanes, chunks, length }
    }

    /// Room for each chunk's result, with the chunks as its last axis.
    fn partial(&self, queue: &Queue, dtype: DType) -> Result<View> {
        let mut partial = queue.scratch(dtype, &[&[self.chunks], &self.shape[..]].concat())?;
        partial.shape.rotate_left(1);
        partial.strides.rotate_left(1);
        Ok(partial)
    }

    fn launch(&self, queue: &Queue, stem: &str, x: &View, rest: &dyn Argument) -> Result<()> {
        let threads = Threads::Rows { tasks: self.lines.len() * self.chunks, lanes: self.lanes };
        let chunks = [self.chunks, self.lanes * RUN, self.length];
        let arguments: [&dyn Argument; _] = [&self.lines, &chunks, &x.operand(self.step), rest];
        let module = match computed_in(x.dtype) {
            "f32" => Module::ReduceF32,
            "f64" => Module::ReduceF64,
            "u64" => Module::ReduceU64,
            _ => Module::ReduceI64,
        };
        queue.launch(module, [stem, computed_in(x.dtype)], threads, &arguments)
    }
}

/// Orders the last `axes` axes as memory has them, and merges them. Gives how many are left.
fn merge_last(x: &View, axes: usize) -> (View, usize) {
    let kept = x.rank() - axes;
    let mut order: Shape = (kept..x.rank()).collect();
    order.sort_by_key(|&axis| Reverse(x.strides[axis].abs()));
    let (sizes, steps): (Shape, Strides) =
        order.iter().map(|&a| (x.shape[a], x.strides[a])).unzip();
    let (sizes, [steps]) = merge_axes(&sizes, [&steps]);
    let (shape, strides) = ([&x.shape[..kept], &sizes], [&x.strides[..kept], &steps]);
    (x.with_axes(&shape.concat(), &strides.concat()), sizes.len())
}

impl Queue {
    pub fn reduce(&self, op: ReduceOp, x: &View, axes: usize, out: &View) -> Result<()> {
        let (x, axes) = merge_last(x, axes);
        let stem = match op {
            ReduceOp::Sum => "sum",
            ReduceOp::Prod => "prod",
            ReduceOp::Max => "max",
            ReduceOp::Min => "min",
            ReduceOp::ArgMax => return self.find(true, &x, None, out),
            ReduceOp::ArgMin => return self.find(false, &x, None, out),
            ReduceOp::NanMax | ReduceOp::NanMin => unreachable!("{op:?} is not supported"),
        };
        let pass = Pass::over(&x);
        if pass.chunks == 1 && axes == 1 {
            return pass.launch(self, stem, &x, &out.operand(1));
        }
        let partial = pass.partial(self, out.dtype)?;
        pass.launch(self, stem, &x, &partial.operand(1))?;
        self.reduce(op, &partial, axes, out)
    }

    /// `earlier` has the positions that the elements of `x` came from, in the same layout.
    fn find(&self, greatest: bool, x: &View, earlier: Option<&View>, out: &View) -> Result<()> {
        let pass = Pass::over(x);
        let launch = |values: [u64; 3], positions: &View| {
            let rest = [values, [or_null(earlier), positions.address(), greatest.into()]];
            pass.launch(self, "find", x, &rest)
        };
        if pass.chunks == 1 {
            return launch([0; 3], out);
        }
        let values = pass.partial(self, x.dtype.widened())?;
        let positions = pass.partial(self, DType::I64)?;
        launch(values.operand(1), &positions)?;
        self.find(greatest, &values, Some(&positions), out)
    }

    /// `x` may be `out`.
    pub fn scan(&self, product: bool, x: &View, axis: usize, out: &View) -> Result<()> {
        let x = self.compact(x)?;
        let (outer, length) = (x.shape[..axis].iter().product::<usize>(), x.shape[axis]);
        let inner = x.len() / outer / length;
        let lanes =
            if inner == 1 { length.div_ceil(PACK).next_power_of_two().min(WARP) } else { 1 };
        let is_busy = outer * inner * lanes >= PLENTY;
        let chunk_length = length.min(if is_busy { 1 << 20 } else { lanes * RUN });
        let chunks = length.div_ceil(chunk_length);
        let lines = [outer, length, inner, chunks, chunk_length];
        let launch = |out, carries, totals| {
            let threads = Threads::Rows { tasks: outer * chunks * inner, lanes };
            let views = [Some(&x), out, carries, totals].map(or_null);
            self.launch(
                Module::Scan,
                ["scan", summed_as(x.dtype)],
                threads,
                &[&lines, &views, &product],
            )
        };
        if chunks == 1 {
            return launch(Some(out), None, None);
        }
        let wide = match x.dtype.kind() {
            Kind::Float | Kind::Complex => DType::F64,
            Kind::Bool | Kind::Signed | Kind::Unsigned => DType::U64,
        };
        let totals = self.scratch(wide, &[outer, chunks, inner])?;
        launch(None, None, Some(&totals))?;
        self.scan(product, &totals, 1, &totals)?;
        launch(Some(out), Some(&totals), None)
    }
}
