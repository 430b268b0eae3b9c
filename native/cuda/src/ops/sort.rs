//! Sorting along the last axis.

use tenon_backend::{DType, Element, Kernel, Result, bf16, f16};

use crate::argument::{Argument, BLOCK};
use crate::launch::{Queue, Threads};
use crate::modules::Module;
use crate::proof::small_integer;
use crate::view::{View, Walk, or_null};

// The kernels have these too, in sort.cu.
const TILE: usize = 1024;
const MERGED: usize = 8;

#[derive(Clone, Copy)]
pub enum Order {
    Values {
        descending: bool,
    },
    /// Of `int64` indices into an axis of this size, by the positions that they mean.
    Indices {
        axis_size: usize,
    },
}

fn infinity_bits(dtype: DType) -> u64 {
    let all = [
        (f16::DTYPE, f16::INFINITY.to_bits().into()),
        (bf16::DTYPE, bf16::INFINITY.to_bits().into()),
        (f32::DTYPE, f32::INFINITY.to_bits().into()),
        (f64::DTYPE, f64::INFINITY.to_bits()),
    ];
    all.into_iter().find(|(its, _)| *its == dtype).map_or(0, |(_, bits)| bits)
}

/// The kernels' `Runs`.
struct Runs {
    view: View,
    length: usize,
    run: usize,
}

impl Runs {
    fn argument(&self) -> [u64; 4] {
        let (address, is_entries) = (self.view.address(), self.view.dtype == DType::U64);
        let [entries, positions] = if is_entries { [address, 0] } else { [0, address] };
        [entries, positions, self.length as u64, self.run as u64]
    }
}

impl Queue {
    /// The first `keep` of each line's entries, as pairs of a key and a position; or if
    /// `positions` are given, those alone, in there.
    pub fn sorted(
        &self,
        x: &View,
        order: Order,
        keep: usize,
        positions: Option<&View>,
    ) -> Result<View> {
        let mut starts = x.clone();
        let (length, step) = starts.remove_axis(x.rank() - 1);
        let (lines, count) = (Walk::over([&starts]), starts.len());
        // What is left of lines of `length`, once each stretch of `span` has become a run.
        let runs = |length: usize, span: usize| -> Result<Runs> {
            let run = span.min(keep);
            let left = length / span * run + run.min(length % span);
            let view = match positions.filter(|_| length <= span) {
                Some(positions) => positions.clone(),
                None => self.scratch(DType::U64, &[count, left, 2])?,
            };
            Ok(Runs { view, length: left, run })
        };
        let key = match order {
            Order::Values { descending } => [infinity_bits(x.dtype), 0, descending.into()],
            Order::Indices { axis_size } => [0, axis_size as u64, 0],
        };
        let sort_tiles = |earlier: Option<&View>, length: usize| {
            let span = length.next_power_of_two().min(TILE);
            let (out, tiles) =
                (runs(length, span)?, (count * length.next_multiple_of(span)).div_ceil(TILE));
            let arguments: [&dyn Argument; _] = [
                &lines,
                &x.operand(step),
                &key,
                &or_null(earlier),
                &length,
                &span,
                &out.argument(),
            ];
            self.launch(Module::Sort, ["sort_tiles", ""], Threads::Each(tiles * BLOCK), &arguments)
                .map(|()| out)
        };
        let mut so_far = sort_tiles(None, length)?;
        while so_far.length > so_far.run {
            // A tile joins many short runs at once.
            so_far = if keep <= TILE / 4 {
                sort_tiles(Some(&so_far.view), so_far.length)?
            } else {
                let out = runs(so_far.length, 2 * so_far.run)?;
                let pairs = so_far.length.div_ceil(2 * so_far.run);
                let threads = Threads::Each(count * pairs * out.run.div_ceil(MERGED));
                let arguments: [&dyn Argument; _] = [&count, &so_far.argument(), &out.argument()];
                self.launch(Module::Sort, ["merge_runs", ""], threads, &arguments)?;
                out
            };
        }
        Ok(so_far.view)
    }

    pub fn argsort(&self, descending: bool, x: &View, out: &View) -> Result<()> {
        let keep = out.shape[out.rank() - 1];
        self.sorted(x, Order::Values { descending }, keep, Some(out)).map(drop)
    }

    pub fn sort(&self, descending: bool, x: &View, out: &View) -> Result<()> {
        let positions = self.scratch(DType::I64, &x.shape)?;
        self.argsort(descending, x, &positions)?;
        self.gather(x.rank() - 1, x, &positions, out)
    }

    pub fn can_sort(&self) -> bool {
        self.is_proved("its own sort", || {
            let shape = [TILE + 6];
            let x = self.sample((DType::F32, &shape), small_integer)?;
            let run = |x: &[View], out: &[View]| self.argsort(true, &x[0], &out[0]);
            self.check(
                &Kernel::ArgSort { descending: true },
                &[&x],
                &[(DType::I64, &shape)],
                0.0,
                run,
            )
        })
    }
}
