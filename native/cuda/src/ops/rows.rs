//! Softmax and norms, and their gradients.

use tenon_backend::kernel::Softmax;
use tenon_backend::{DType, Result};

use crate::argument::{Argument, PACK, WARP};
use crate::launch::{Queue, Threads, computed_in};
use crate::modules::Module;
use crate::view::View;

// The kernels have these too, in rows.cuh.
const WIDEST: usize = 512;
const KEPT: usize = 2;

impl Queue {
    fn on_rows(&self, stem: &str, x: &View, out: &View, rest: &dyn Argument) -> Result<()> {
        let x = self.compact(x)?;
        let length = x.shape.last().copied().unwrap_or(1);
        let rows = x.len() / length;
        // As few threads as keep the row in registers, but enough for coalesced reads.
        let packs = length.div_ceil(PACK);
        let lanes = packs.div_ceil(KEPT).max(packs.min(WARP));
        let threads = Threads::Rows { tasks: rows, lanes: lanes.next_power_of_two().min(WIDEST) };
        self.launch(
            if x.dtype == DType::F64 { Module::RowsF64 } else { Module::RowsF32 },
            [stem, computed_in(x.dtype)],
            threads,
            &[&rows, &length, out, &x, rest],
        )
    }

    pub fn softmax(&self, kind: Softmax, x: &View, out: &View) -> Result<()> {
        self.on_rows("softmax", x, out, &(kind as u64))
    }

    pub fn softmax_backward(&self, kind: Softmax, y: &View, g: &View, out: &View) -> Result<()> {
        let g = self.compact(g)?;
        self.on_rows("softmax_backward", y, out, &[g.address(), kind as u64])
    }

    pub fn norm(
        &self,
        epsilon: f64,
        center: bool,
        [x, weight, bias]: [&View; 3],
        out: &View,
    ) -> Result<()> {
        let [weight, bias] = [weight, bias].map(|vector| vector.operand(vector.strides[0]));
        self.on_rows("norm", x, out, &([weight, bias], [epsilon.to_bits(), center.into()]))
    }

    pub fn norm_backward(
        &self,
        epsilon: f64,
        center: bool,
        [x, weight, g]: [&View; 3],
        out: &View,
    ) -> Result<()> {
        let (weight, g) = (weight.operand(weight.strides[0]), self.compact(g)?);
        self.on_rows(
            "norm_backward",
            x,
            out,
            &[weight, [g.address(), epsilon.to_bits(), center.into()]],
        )
    }
}
