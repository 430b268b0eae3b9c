//! Softmax and norms, and their gradients.

use tenon_backend::Result;
use tenon_backend::kernel::Softmax;

use crate::argument::{Argument, WARP};
use crate::launch::{Module, Queue, Threads, computed_in};
use crate::view::View;

// The kernels have these too, in rows.cu.
const WIDEST: usize = 512;
const KEPT: usize = 8;

impl Queue {
    fn on_rows(&self, stem: &str, x: &View, out: &View, rest: &dyn Argument) -> Result<()> {
        let x = self.compact(x)?;
        let length = x.shape.last().copied().unwrap_or(1);
        let rows = x.len() / length;
        // As few threads as keep the row in registers, but enough for coalesced reads.
        let lanes = length.div_ceil(KEPT).max(length.div_ceil(2).min(WARP));
        let threads = Threads::Rows { tasks: rows, lanes: lanes.next_power_of_two().min(WIDEST) };
        self.launch(
            Module::Rows,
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

    /// The inputs are the rows, the weight, and the bias or the gradient.
    pub fn norm(
        &self,
        stem: &str,
        epsilon: f64,
        center: bool,
        inputs: [&View; 3],
        out: &View,
    ) -> Result<()> {
        let (weight, third) = (self.compact(inputs[1])?, self.compact(inputs[2])?);
        let rest = [weight.address(), third.address(), epsilon.to_bits(), center.into()];
        self.on_rows(stem, inputs[0], out, &rest)
    }
}
