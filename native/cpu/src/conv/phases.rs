//! A padded copy of an image, in which each tap of a window meets one element after another.

use std::ops::Range;

use tenon_backend::kernel::Window;
use tenon_backend::memory::Reservation;
use tenon_backend::{Element, Result, invalid};

use super::Convolution;
use crate::cursor::{copy_short, read_run};

/// One axis of the padded image, dealt into phases by position modulo the stride. Within a phase,
/// a tap of the window meets one element after another as the window moves.
struct Axis {
    size: usize,
    stride: usize,
    /// For each phase that some tap meets: its places that are within the image, and where in the
    /// image the first one is.
    insides: Vec<(Range<usize>, usize)>,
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
        let length = if reach > outputs.saturating_mul(count) {
            // Taps this far apart share nothing, so each has a phase of its own.
            phases.extend(shifts());
            taps.extend((0..count).map(|tap| (tap, 0)));
            outputs
        } else {
            phases.extend(shifts().map(|shift| shift % stride));
            phases.sort_unstable();
            phases.dedup();
            let phase = |shift: usize| phases.partition_point(|&phase| phase < shift % stride);
            taps.extend(shifts().map(|shift| (phase(shift), shift / stride)));
            outputs + reach
        };
        let mut insides = budget.with_capacity(phases.len())?;
        insides.extend(phases.iter().map(|&phase| {
            let place = |padded: usize| padded.saturating_sub(phase).div_ceil(stride).min(length);
            let first = place(padding);
            (first..place(padding + size), (first * stride + phase).saturating_sub(padding))
        }));
        Ok(Self { size, stride, insides, taps, length })
    }
}

/// One channel is dealt into a plane for each pair of phases.
pub struct Phases {
    down: Axis,
    across: Axis,
    /// The elements in one channel's planes.
    pub len: usize,
    _counted: Reservation,
}

impl Phases {
    pub fn of<T>(all: &Convolution<T>) -> Result<Self> {
        let window = &all.window;
        // An axis takes six words for each tap.
        let words = (window.size[0] + window.size[1]) * 6;
        let _counted = crate::Cpu::get().budget.reserve(words * size_of::<usize>())?;
        let axis = |axis: usize| Axis::new(window, axis, all.image[axis], all.results[axis]);
        let (down, across) = (axis(0)?, axis(1)?);
        let sizes = [down.length, across.length, down.insides.len(), across.insides.len()];
        let planes = all.batch * all.channels;
        let total = sizes.iter().try_fold(planes, |all, &size| all.checked_mul(size));
        let total = total
            .filter(|&total| total < 1 << 59)
            .ok_or_else(|| invalid!("the size of the padded input overflows"))?;
        Ok(Self { down, across, len: total / planes, _counted })
    }

    /// From one row of results to the next.
    pub fn pitch(&self) -> usize {
        self.across.length
    }

    /// Where each tap meets the first result's element.
    pub fn taps(&self) -> impl Iterator<Item = usize> {
        let (down, across) = (&self.down, &self.across);
        down.taps.iter().flat_map(move |&(y_phase, y)| {
            across.taps.iter().map(move |&(x_phase, x)| {
                let plane = y_phase * across.insides.len() + x_phase;
                (plane * down.length + y) * across.length + x
            })
        })
    }

    /// Copies a channel into its planes, whose padding it leaves as it is.
    #[inline(always)]
    pub fn deal<T: Element>(&self, channel: &[T], planes: &mut [T]) {
        let (down, across) = (&self.down, &self.across);
        let mut planes = planes.chunks_mut(down.length * across.length);
        for (ys, top) in &down.insides {
            for ((xs, left), plane) in across.insides.iter().zip(&mut planes) {
                for y in ys.clone().filter(|_| !xs.is_empty()) {
                    let start = (top + (y - ys.start) * down.stride) * across.size + left;
                    let line = &mut plane[y * across.length..][xs.clone()];
                    match across.stride {
                        1 => copy_short(&channel[start..][..line.len()], line),
                        stride => read_run(channel, start, stride as isize, line),
                    }
                }
            }
        }
    }
}
