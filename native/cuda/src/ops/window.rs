//! Convolution and pooling, and their gradients.

use tenon_backend::Result;
use tenon_backend::kernel::{PoolOp, Window};

use crate::argument::Argument;
use crate::launch::{Queue, Threads, computed_in};
use crate::modules::Module;
use crate::product::Product;
use crate::view::{View, or_null};

/// With fewer outputs in a group, a convolution runs directly and not as a matrix product.
const FEWEST_UNFOLDED: usize = 8;
/// As many images are unfolded at a time as fit into this many bytes, and at least one.
const WORKSPACE: usize = 64 << 20;

/// The kernels' `Window`.
fn slides(window: &Window, x: &View, out: &View) -> [[usize; 6]; 2] {
    let Window { size, stride, padding, dilation } = window;
    let positions = &out.shape[out.shape.len() - 2..];
    [0, 1].map(|a| [x.shape[2 + a], positions[a], size[a], stride[a], padding[a], dilation[a]])
}

/// The kernels' `Patches`, for `[channels, taps, images, rows, columns]`.
fn by_channel(patches: &View) -> [usize; 4] {
    let [channels, taps, images, rows, columns] = std::array::from_fn(|axis| patches.shape[axis]);
    let image = rows * columns;
    [channels, image, taps * images * image, images * image]
}

impl Queue {
    /// Launches a kernel with a thread for each of `count` windows.
    fn on_windows(
        &self,
        stem: &str,
        count: usize,
        slides: &[[usize; 6]; 2],
        [x, out]: [&View; 2],
        rest: &[&dyn Argument],
    ) -> Result<()> {
        let arguments = [&[&count as &dyn Argument, slides, out, x], rest].concat();
        self.launch(Module::Window, [stem, computed_in(x.dtype)], Threads::Each(count), &arguments)
    }

    pub fn pool(&self, window: &Window, op: PoolOp, x: &View, out: &View) -> Result<()> {
        let (slides, views) = (slides(window, x, out), [&self.compact(x)?, out]);
        match op {
            PoolOp::Max => self.on_windows("max_pool", out.len(), &slides, views, &[]),
            PoolOp::Average { count_padding } => {
                self.on_windows("average_pool", out.len(), &slides, views, &[&count_padding])
            }
        }
    }

    pub fn unfold(&self, window: &Window, x: &View, out: &View) -> Result<()> {
        let (count, views) = (out.len() / out.shape[1], [&self.compact(x)?, out]);
        self.on_windows("unfold", count, &slides(window, x, out), views, &[&by_channel(out)])
    }

    pub fn fold(&self, window: &Window, patches: &View, out: &View) -> Result<()> {
        let (slides, views) = (slides(window, out, patches), [&self.compact(patches)?, out]);
        self.on_windows("fold", out.len(), &slides, views, &[&by_channel(patches)])
    }

    pub fn max_pool_backward(
        &self,
        window: &Window,
        [x, y, g]: [&View; 3],
        out: &View,
    ) -> Result<()> {
        let (x, y, g) = (self.compact(x)?, self.compact(y)?, self.compact(g)?);
        self.on_windows(
            "max_pool_backward",
            out.len(),
            &slides(window, out, &g),
            [&g, out],
            &[&x, &y],
        )
    }

    pub fn average_pool_backward(
        &self,
        window: &Window,
        count_padding: bool,
        g: &View,
        out: &View,
    ) -> Result<()> {
        let (slides, views) = (slides(window, out, g), [&self.compact(g)?, out]);
        self.on_windows("average_pool_backward", out.len(), &slides, views, &[&count_padding])
    }

    pub fn convolve(
        &self,
        window: &Window,
        groups: usize,
        [x, weights]: [&View; 2],
        bias: Option<&View>,
        out: &View,
    ) -> Result<()> {
        let (x, weights) = (self.compact(x)?, self.compact(weights)?);
        let bias = bias.map(|bias| self.compact(bias)).transpose()?;
        let slides = slides(window, &x, out);
        let (inputs, outputs) = (weights.shape[1], weights.shape[0] / groups);
        if outputs < FEWEST_UNFOLDED || x.len() == 0 {
            let rest = [weights.address(), or_null(bias.as_ref())];
            let channels = [groups, inputs, outputs];
            return self.on_windows("convolve", out.len(), &slides, [&x, out], &[&rest, &channels]);
        }

        let (images, positions) = (x.shape[0], out.shape[2] * out.shape[3]);
        let k = inputs * window.size[0] * window.size[1];
        let is_unfolded = (window.size, window.stride, window.padding) == ([1; 2], [1; 2], [0; 2]);
        let image_bytes = (groups * k * x.dtype.size()).saturating_mul(positions);
        let at_once = if is_unfolded { images } else { (WORKSPACE / image_bytes).max(1) };
        for first in (0..images).step_by(at_once) {
            let count = at_once.min(images - first);
            let (x, shape) = (x.narrowed(first, count), [count, groups, k, positions]);
            let columns =
                if is_unfolded { x.reshaped(&shape)? } else { self.scratch(x.dtype, &shape)? };
            if !is_unfolded {
                let windows = count * x.shape[1] * positions;
                let channel = window.size[0] * window.size[1] * positions;
                let patches = [x.shape[1], x.shape[1] * channel, channel, positions];
                self.on_windows("unfold", windows, &slides, [&x, &columns], &[&patches])?;
            }
            let strides = [0, outputs * k, k, 1].map(|stride| stride as isize);
            let filters = weights.with_axes(&[count, groups, outputs, k], &strides);
            let shape = [count, groups, outputs, positions];
            let bias = bias.as_ref().map(|b| b.with_axes(&shape, &[0, outputs as isize, 1, 0]));
            let out = out.narrowed(first, count).reshaped(&shape)?;
            self.matmul(&Product::new(&filters, &columns, bias.as_ref(), &out))?;
        }
        Ok(())
    }
}
