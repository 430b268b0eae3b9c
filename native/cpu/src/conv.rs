//! Convolution as a matrix product. The matrix of image patches is never stored: each block of it
//! is read from a padded copy of the image as the product packs it.

use tenon_backend::kernel::Window;
use tenon_backend::{Array, Output, Result, invalid};

use crate::arrays;
use crate::cursor::read_run;
use crate::gemm::{self, Bias, Matrix, Method, Number, Patches, Product, Right};
use crate::storage::{self, HostStorage, with_real};
use crate::threads;

/// One axis of the padded image, dealt into phases by position modulo the stride. Within a phase,
/// a tap of the window meets one element after another as the window moves.
struct Axis {
    size: usize,
    stride: usize,
    padding: usize,
    /// Those that some tap meets.
    phases: Vec<usize>,
    /// For each tap, which of the phases it meets, and from where on.
    taps: Vec<(usize, usize)>,
    /// The length of a phase.
    length: usize,
}

impl Axis {
    fn new(window: &Window, axis: usize, size: usize, outputs: usize) -> Result<Self> {
        let (stride, padding, count) =
            (window.stride[axis], window.padding[axis], window.size[axis]);
        let shifts = || (0..count).map(|tap| tap * window.dilation[axis]);
        let reach = (count - 1) * window.dilation[axis] / stride;
        let budget = &crate::Cpu::get().budget;
        let (mut phases, mut taps) = (budget.with_capacity(count)?, budget.with_capacity(count)?);
        if reach > outputs.saturating_mul(count) {
            // Taps this far apart share nothing, so each has a phase of its own.
            phases.extend(shifts());
            taps.extend((0..count).map(|tap| (tap, 0)));
            return Ok(Self { size, stride, padding, length: outputs, phases, taps });
        }
        phases.extend(shifts().map(|shift| shift % stride));
        phases.sort_unstable();
        phases.dedup();
        let phase = |shift: usize| phases.partition_point(|&phase| phase < shift % stride);
        taps.extend(shifts().map(|shift| (phase(shift), shift / stride)));
        Ok(Self { size, stride, padding, length: outputs + reach, phases, taps })
    }

    /// The places of a phase that are within the image, and where in the image the first one is.
    fn inside(&self, phase: usize) -> (std::ops::Range<usize>, usize) {
        let place =
            |padded: usize| padded.saturating_sub(phase).div_ceil(self.stride).min(self.length);
        let first = place(self.padding);
        (
            first..place(self.padding + self.size),
            (first * self.stride + phase).saturating_sub(self.padding),
        )
    }
}

/// Fills one channel's planes: one for each pair of phases.
fn deal<T: Number>(channel: &[T], [down, across]: [&Axis; 2], planes: &mut [T]) {
    let mut planes = planes.chunks_mut(down.length * across.length);
    for (ys, top) in down.phases.iter().map(|&phase| down.inside(phase)) {
        for (&phase, plane) in across.phases.iter().zip(&mut planes) {
            let (xs, left) = across.inside(phase);
            plane.fill(T::default());
            for y in ys.clone().filter(|_| !xs.is_empty()) {
                let start = (top + (y - ys.start) * down.stride) * across.size + left;
                let line = &mut plane[y * across.length..][xs.clone()];
                read_run(channel, start, across.stride as isize, line);
            }
        }
    }
}

pub fn conv2d(window: Window, groups: usize, inputs: &[&Array], out: &mut Output) -> Result<()> {
    with_real!(out.dtype, T => typed::<T>(&window, groups, inputs, out))
}

fn typed<T: Number>(
    window: &Window,
    groups: usize,
    inputs: &[&Array],
    out: &mut Output,
) -> Result<()> {
    let inputs: Vec<_> =
        inputs.iter().map(|input| arrays::contiguous(input)).collect::<Result<_>>()?;
    let (images, weights) = (storage::run_of::<T>(&inputs[0])?, storage::run_of::<T>(&inputs[1])?);
    let bias = inputs.get(2).map(|bias| storage::run_of::<T>(bias)).transpose()?;
    let [batch, channels, height, width] = [0, 1, 2, 3].map(|axis| inputs[0].shape()[axis]);
    let [filters, out_height, out_width] = [1, 2, 3].map(|axis| out.layout.shape()[axis]);
    // An axis keeps three words for each tap.
    let _counted = crate::Cpu::get()
        .budget
        .reserve((window.size[0] + window.size[1]) * 3 * size_of::<usize>())?;
    let (down, across) =
        (Axis::new(window, 0, height, out_height)?, Axis::new(window, 1, width, out_width)?);

    let sizes = [down.length, across.length, down.phases.len(), across.phases.len()];
    let total = sizes.iter().try_fold(batch * channels, |all, &size| all.checked_mul(size));
    let total = total
        .filter(|&total| total < 1 << 59)
        .ok_or_else(|| invalid!("the size of the padded input overflows"))?;
    let (plane, padded) = (down.length * across.length, total / (batch * channels));
    let mut space = HostStorage::new((total + gemm::SLACK) * size_of::<T>())?;
    let (dealt, slack) = space.elements_mut::<T>().split_at_mut(total);
    slack.fill(T::default());
    threads::for_chunks(dealt, padded, 4 * padded, |first, chunk| {
        for (channel, planes) in
            images.chunks(height * width).skip(first).zip(chunk.chunks_mut(padded))
        {
            deal(channel, [&down, &across], planes);
        }
        Ok(())
    })?;

    let (channels, filters) = (channels / groups, filters / groups);
    let depth = channels * down.taps.len() * across.taps.len();
    let mut offsets = HostStorage::new(depth * size_of::<usize>())?;
    let mut slots = offsets.elements_mut().iter_mut();
    for channel in 0..channels {
        for &(y_phase, y) in &down.taps {
            for (&(x_phase, x), slot) in across.taps.iter().zip(&mut slots) {
                let phase = y_phase * across.phases.len() + x_phase;
                *slot = channel * padded + phase * plane + y * across.length + x;
            }
        }
    }
    let (dealt, rows) = (&*space.elements_mut::<T>(), &*offsets.elements_mut::<usize>());
    let product = |number: usize, run: &mut dyn FnMut(Product<T>)| {
        let (first, elements) = (number % groups * filters, &dealt[number * channels * padded..]);
        run(Product {
            a: Matrix {
                elements: weights.into(),
                start: first * depth,
                strides: [depth as isize, 1],
            },
            b: Right::Patches(Patches { elements, rows, run: out_width, pitch: across.length }),
            bias: bias.map_or(Bias::None, |bias| Bias::Rows(&bias[first..])),
        });
    };
    let size = [filters, depth, out_height * out_width];
    gemm::multiply(size, Method::Packed, &product, storage::target(out))
}
