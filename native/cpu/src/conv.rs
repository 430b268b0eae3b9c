//! Convolution as a matrix product. The matrix of image patches is never stored: each block of it
//! is read from the image as the product packs it.

use std::ops::Range;

use tenon_tensor::kernel::Window;
use tenon_tensor::{Output, Result, Tensor};

use crate::cursor::read_run;
use crate::gemm::{self, Bias, Matrix, Method, Number, Product, Right};
use crate::storage::{self, with_real};

/// Which outputs along `axis` have element `tap` of their window inside an image of `size`, and
/// where in the image the first of those has it.
fn inside(window: &Window, axis: usize, tap: usize, size: usize) -> (Range<usize>, usize) {
    let (shift, padding, stride) =
        (tap * window.dilation[axis], window.padding[axis], window.stride[axis]);
    let first = padding.saturating_sub(shift).div_ceil(stride);
    let end = (size + padding).saturating_sub(shift).div_ceil(stride);
    (first..end.max(first), first * stride + shift - padding)
}

pub fn conv2d(window: Window, groups: usize, inputs: &[&Tensor], out: &mut Output) -> Result<()> {
    with_real!(out.dtype, T => typed::<T>(&window, groups, inputs, out))
}

fn typed<T: Number>(
    window: &Window,
    groups: usize,
    inputs: &[&Tensor],
    out: &mut Output,
) -> Result<()> {
    let inputs: Vec<_> = inputs.iter().map(|input| input.contiguous()).collect::<Result<_>>()?;
    let (images, weights) = (storage::run_of::<T>(&inputs[0])?, storage::run_of::<T>(&inputs[1])?);
    let bias = inputs.get(2).map(|bias| storage::run_of::<T>(bias)).transpose()?;
    let [channels, height, width] = [1, 2, 3].map(|axis| inputs[0].shape()[axis]);
    let [filters, out_height, out_width] = [1, 2, 3].map(|axis| out.layout.shape()[axis]);
    let (channels, filters, plane) = (channels / groups, filters / groups, height * width);
    let taps = window.size[0] * window.size[1];
    let depth = channels * taps;
    let product = |number: usize, run: &mut dyn FnMut(Product<T>)| {
        let (group, image) = (number % groups, &images[number * channels * plane..]);
        // Row `row` of the patches is one tap of one channel, at each position of the window.
        let patches = |row: usize, first: usize, mut line: &mut [T]| {
            let (channel, tap) = (&image[row / taps * plane..][..plane], row % taps);
            let (ys, top) = inside(window, 0, tap / window.size[1], height);
            let (xs, left) = inside(window, 1, tap % window.size[1], width);
            line.fill(T::default());
            let (mut y, mut x) = (first / out_width, first % out_width);
            while !line.is_empty() {
                let part = line.split_off_mut(..line.len().min(out_width - x)).unwrap_or_default();
                let (from, to) = (xs.start.max(x), xs.end.min(x + part.len()));
                if ys.contains(&y) && from < to {
                    let image_row = top + (y - ys.start) * window.stride[0];
                    let start = image_row * width + left + (from - xs.start) * window.stride[1];
                    read_run(
                        channel,
                        start,
                        window.stride[1] as isize,
                        &mut part[from - x..to - x],
                    );
                }
                (y, x) = (y + 1, 0);
            }
        };
        run(Product {
            a: Matrix {
                elements: weights,
                start: group * filters * depth,
                strides: [depth as isize, 1],
            },
            b: Right::Computed(&patches),
            bias: bias.map_or(Bias::None, |bias| Bias::Rows(&bias[group * filters..])),
        });
    };
    gemm::multiply(
        [filters, depth, out_height * out_width],
        Method::Packed,
        &product,
        storage::target(out),
    )
}
