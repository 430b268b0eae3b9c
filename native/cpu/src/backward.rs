//! The gradients of activations, softmax, the norms and pooling, each in one kernel.

use tenon_backend::kernel::{Backward, Softmax, Window};
use tenon_backend::{Array, Output, Result};

use crate::math::{self, Real, number};
use crate::pooling::covered;
use crate::rows::{for_rows, sum};
use crate::storage::{self, with_real};
use crate::{arrays, elementwise, loops, threads};

pub fn supports(kind: Backward, inputs: &[&Array]) -> bool {
    match kind {
        Backward::Unary(op) => {
            inputs[0].dtype().is_float() && loops::slope(op, inputs[0].dtype()).is_some()
        }
        Backward::Softmax(_)
        | Backward::Norm { .. }
        | Backward::MaxPool(_)
        | Backward::AveragePool { .. } => true,
    }
}

pub fn run(kind: Backward, inputs: &[&Array], out: &mut Output) -> Result<()> {
    if let Backward::Unary(op) = kind {
        let each = loops::slope(op, out.dtype).expect("the kernel is supported");
        return elementwise::map([inputs[0], inputs[1]], out, each);
    }
    let inputs = inputs.iter().map(|x| arrays::contiguous(x)).collect::<Result<Vec<_>>>()?;
    let positions = inputs[inputs.len() - 1].shape();
    with_real!(out.dtype, T => {
        let run = |input: usize| storage::run_of::<T>(&inputs[input]);
        match kind {
            Backward::Softmax(kind) => softmax(kind, &inputs[0], run(1)?, out),
            Backward::Norm { epsilon, center } => norm(epsilon, center, &inputs[0], [run(1)?, run(2)?], out),
            Backward::MaxPool(window) => max_pool(&window, positions, [run(0)?, run(1)?, run(2)?], out),
            Backward::AveragePool { window, count_padding } => average_pool(&window, positions, count_padding, run(0)?, out),
            Backward::Unary(_) => unreachable!("that was seen to above"),
        }
    })
}

fn softmax<T: Real>(kind: Softmax, y: &Array, g: &[T], out: &mut Output) -> Result<()> {
    for_rows::<T>(
        y,
        out,
        4,
        #[inline(always)]
        |number, y, out, isa| {
            let g = &g[number * y.len()..][..y.len()];
            if kind == Softmax::Log {
                let total = math::number::<T>(sum(g, |g| g));
                for ((slot, &y), &g) in out.iter_mut().zip(y).zip(g) {
                    *slot = g - math::exp_flushed(y, isa) * total;
                }
                return;
            }
            for ((slot, &y), &g) in out.iter_mut().zip(y).zip(g) {
                *slot = y * g;
            }
            let total = math::number::<T>(sum(out, |x| x));
            for ((slot, &y), &g) in out.iter_mut().zip(y).zip(g) {
                *slot = y * (g - total);
            }
        },
    )
}

fn norm<T: Real>(
    epsilon: f64,
    center: bool,
    x: &Array,
    [weight, g]: [&[T]; 2],
    out: &mut Output,
) -> Result<()> {
    for_rows::<T>(
        x,
        out,
        6,
        #[inline(always)]
        |row, x, out, _| {
            let (g, count) = (&g[row * x.len()..][..x.len()], x.len() as f64);
            let mean = number::<T>(if center { sum(x, |x| x) / count } else { 0.0 });
            let scale =
                number::<T>((sum(x, |x| (x - mean) * (x - mean)) / count + epsilon).sqrt().recip());
            for (slot, (&g, &weight)) in out.iter_mut().zip(g.iter().zip(weight)) {
                *slot = g * weight;
            }
            let level = number::<T>(if center { sum(out, |x| x) / count } else { 0.0 });
            for (slot, &x) in out.iter_mut().zip(x) {
                *slot = *slot * ((x - mean) * scale);
            }
            let along = number::<T>(sum(out, |x| x) / count);
            for ((slot, &x), (&g, &weight)) in out.iter_mut().zip(x).zip(g.iter().zip(weight)) {
                *slot = (g * weight - level - (x - mean) * scale * along) * scale;
            }
        },
    )
}

/// Calls `body` with the number of each plane of the result, and that plane, zeroed.
fn for_planes<T: Real>(
    work: usize,
    out: &mut Output,
    body: impl Fn(usize, &mut [T]) + Sync,
) -> Result<()> {
    let area = out.layout.shape()[2] * out.layout.shape()[3];
    threads::for_chunks(
        storage::target::<T>(out),
        area,
        work.saturating_add(area),
        |first, chunk| {
            for (plane, out) in (first..).zip(chunk.chunks_exact_mut(area)) {
                out.fill(number(0.0));
                body(plane, out);
            }
            Ok(())
        },
    )
}

fn work(window: &Window, pooled: &[usize]) -> usize {
    (pooled[2] * pooled[3]).saturating_mul(20 + 4 * window.size[0] * window.size[1])
}

fn max_pool<T: Real>(
    window: &Window,
    pooled: &[usize],
    [x, y, g]: [&[T]; 3],
    out: &mut Output,
) -> Result<()> {
    let ([height, width], [down, across]) =
        ([2, 3].map(|axis| out.layout.shape()[axis]), [pooled[2], pooled[3]]);
    for_planes::<T>(work(window, pooled), out, |plane, out| {
        let x = &x[plane * out.len()..][..out.len()];
        for row in 0..down {
            let (ys, first) = (covered(window, 0, row, height).0, (plane * down + row) * across);
            for (column, (&best, &g)) in y[first..][..across].iter().zip(&g[first..]).enumerate() {
                let xs = covered(window, 1, column, width).0;
                let corner = ys.start * width + xs.start;
                // With the usual sizes constant, the search is unrolled.
                let place = corner
                    + match [ys.len(), xs.len()] {
                        [2, 2] => winner(&x[corner..], [2, 2], width, best),
                        [3, 3] => winner(&x[corner..], [3, 3], width, best),
                        size => winner(&x[corner..], size, width, best),
                    };
                out[place] = out[place] + g;
            }
        }
    })
}

/// The offset of the first element of a window that is `best`, or NaN.
#[inline(always)]
fn winner<T: Real>(x: &[T], [rows, columns]: [usize; 2], width: usize, best: T) -> usize {
    let mut found = 0;
    // Backwards, so that the first wins; a branch would be mispredicted.
    for row in (0..rows).rev() {
        for (column, &value) in x[row * width..][..columns].iter().enumerate().rev() {
            let wins = (value == best) | is_nan(value);
            found = std::hint::select_unpredictable(wins, row * width + column, found);
        }
    }
    found
}

#[inline(always)]
fn is_nan<T: Real>(x: T) -> bool {
    x.partial_cmp(&x).is_none()
}

fn average_pool<T: Real>(
    window: &Window,
    pooled: &[usize],
    count_padding: bool,
    g: &[T],
    out: &mut Output,
) -> Result<()> {
    let ([height, width], [down, across]) =
        ([2, 3].map(|axis| out.layout.shape()[axis]), [pooled[2], pooled[3]]);
    for_planes::<T>(work(window, pooled), out, |plane, out| {
        for (row, g) in g[plane * down * across..].chunks(across).take(down).enumerate() {
            let (ys, padded_height) = covered(window, 0, row, height);
            for (column, &g) in g.iter().enumerate() {
                let (xs, padded_width) = covered(window, 1, column, width);
                let count =
                    if count_padding { padded_height * padded_width } else { ys.len() * xs.len() };
                let share = g / number(count as f64);
                for y in ys.clone() {
                    out[y * width..][xs.clone()].iter_mut().for_each(|slot| *slot = *slot + share);
                }
            }
        }
    })
}
