//! The primitives that slide a window over `[batch, channels, height, width]`. `positions` is how
//! many places it takes down and across.

use tenon_backend::kernel::{PoolOp, Window};
use tenon_backend::{Kernel, Result};

use super::Tensor;
use super::compute::with_bias;
use super::step::{Slide, Step};
use super::trace::{any_has_trace, record};

impl Tensor {
    pub fn conv2d(
        &self,
        weight: &Self,
        bias: Option<&Self>,
        window: Window,
        groups: usize,
        positions: [usize; 2],
        winograd: bool,
    ) -> Result<Self> {
        let inputs = with_bias([self, weight], bias);
        if any_has_trace(&inputs) {
            let step = Step::Conv { slide: self.slide(window, positions), groups };
            return record(step, &inputs, |x| {
                x[0].conv2d(x[1], x.get(2).copied(), window, groups, positions, winograd)
            });
        }
        let shape = [self.shape()[0], weight.shape()[0], positions[0], positions[1]];
        Self::compute(&Kernel::Conv2d { window, groups, winograd }, &inputs, self.dtype(), &shape)
    }

    pub fn pool2d(&self, window: Window, op: PoolOp, positions: [usize; 2]) -> Result<Self> {
        if self.has_trace() {
            let step = Step::Pool { slide: self.slide(window, positions), op };
            return record(step, &[self], |x| x[0].pool2d(window, op, positions));
        }
        let shape = [self.shape()[0], self.shape()[1], positions[0], positions[1]];
        Self::compute(&Kernel::Pool2d { window, op }, &[self], self.dtype(), &shape)
    }

    pub fn unfold(&self, window: Window, positions: [usize; 2]) -> Result<Self> {
        if self.has_trace() {
            let step = Step::Unfold(self.slide(window, positions));
            return record(step, &[self], |x| x[0].unfold(window, positions));
        }
        let taps = window.size[0] * window.size[1];
        let shape = [self.shape()[1], taps, self.shape()[0], positions[0], positions[1]];
        Self::compute(&Kernel::Unfold(window), &[self], self.dtype(), &shape)
    }

    /// Takes what [`Self::unfold`] gives, and gives images of this height and width.
    pub fn fold(&self, window: Window, image: [usize; 2]) -> Result<Self> {
        if self.has_trace() {
            let slide = Slide { window, image, positions: [self.shape()[3], self.shape()[4]] };
            return record(Step::Fold(Box::new(slide)), &[self], |x| x[0].fold(window, image));
        }
        let shape = [self.shape()[2], self.shape()[0], image[0], image[1]];
        Self::compute(&Kernel::Fold(window), &[self], self.dtype(), &shape)
    }

    fn slide(&self, window: Window, positions: [usize; 2]) -> Box<Slide> {
        Box::new(Slide { window, image: [self.shape()[2], self.shape()[3]], positions })
    }
}
