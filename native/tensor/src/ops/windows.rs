//! Convolution and pooling. One dimension is two with a height of 1, and the batch axis is optional.

use super::assembly::{self, PadMode};
use super::axes::joined;
use super::nn::{check_vector, layer_dtype};
use super::transposed::Transposed;
use super::{gather, sorting};
use crate::kernel::{BinaryOp, PoolOp, Window};
use crate::tensor::step::Slide;
use crate::{DType, Result, Scalar, Tensor, checked_len, ensure, invalid};

/// Keeps every product of a window's numbers within a word.
const MAX_EXTENT: i64 = 1 << 30;

/// One value for each of `dims` dimensions, or one for all, as height and width.
fn pair(values: &[i64], dims: usize, least: i64, what: &str) -> Result<[usize; 2]> {
    let counted = values.len() == 1 || values.len() == dims;
    ensure!(
        counted,
        "the {what} must be one number or one for each of {dims} axes, not {values:?}"
    );
    let valid = values.iter().all(|value| (least..=MAX_EXTENT).contains(value));
    ensure!(valid, "the {what} must be from {least} to {MAX_EXTENT}, but is {values:?}");
    let height = if dims == 1 { least } else { values[0] };
    Ok([height as usize, values[values.len() - 1] as usize])
}

/// `x` as `[batch, channels, height, width]`.
fn images(x: &Tensor, dims: usize) -> Result<Tensor> {
    let spatial = ["length", "height, width"][dims - 1];
    let fits = x.rank() == dims + 1 || x.rank() == dims + 2;
    ensure!(fits, "the input must be [batch, channels, {spatial}], with or without the batch");
    let x = if x.rank() == dims + 1 { x.with_new_axis(0)? } else { x.clone() };
    if dims == 1 { x.with_new_axis(2) } else { Ok(x) }
}

/// Undoes [`images`] on a result, which then has the axes of `x`.
fn like(x: &Tensor, dims: usize, result: &Tensor) -> Result<Tensor> {
    let shape = result.shape();
    result.reshape(&joined(&shape[dims + 2 - x.rank()..2], &shape[4 - dims..]))
}

/// How many positions the window takes on one axis. `ceil` adds one that hangs over the end.
fn positions(images: &Tensor, window: &Window, axis: usize, ceil: bool) -> Result<usize> {
    let (size, stride) = (images.shape()[2 + axis], window.stride[axis]);
    let (padded, reach) =
        (size + 2 * window.padding[axis], window.dilation[axis] * (window.size[axis] - 1) + 1);
    ensure!(size > 0, "the input has an empty axis");
    let slack = if ceil { stride - 1 } else { 0 };
    ensure!(
        reach <= padded + slack,
        "a window of {reach} is larger than the padded input of {padded}"
    );
    let count = (padded + slack - reach) / stride + 1;
    Ok(count - usize::from(ceil && (count - 1) * stride >= size + window.padding[axis]))
}

fn conv(
    dims: usize,
    (x, weight, bias): (&Tensor, &Tensor, Option<&Tensor>),
    [stride, padding, dilation]: [&[i64]; 3],
    groups: i64,
    winograd: bool,
) -> Result<Tensor> {
    ensure!(weight.rank() == dims + 2, "the weight must have {} axes", dims + 2);
    let dtype = layer_dtype(x, &[Some(weight), bias]);
    let input = images(&*x.cast(dtype.widened())?, dims)?;
    let weight = images(&*weight.cast(dtype.widened())?, dims)?;
    let (channels, outputs, per_group) = (input.shape()[1], weight.shape()[0], weight.shape()[1]);
    let fits =
        groups > 0 && per_group > 0 && per_group.checked_mul(groups as usize) == Some(channels);
    ensure!(
        fits,
        "the input has {channels} channels, not {groups} groups of the weight's {per_group}"
    );
    let groups = groups as usize;
    ensure!(outputs.is_multiple_of(groups), "{outputs} filters don't divide into {groups} groups");
    check_vector(bias, outputs, "bias")?;
    let size = [weight.shape()[2] as i64, weight.shape()[3] as i64];
    let window = Window {
        size: pair(&size, 2, 1, "kernel size")?,
        stride: pair(stride, dims, 1, "stride")?,
        padding: pair(padding, dims, 0, "padding")?,
        dilation: pair(dilation, dims, 1, "dilation")?,
    };
    let size = [positions(&input, &window, 0, false)?, positions(&input, &window, 1, false)?];
    let bias = bias.map(|bias| bias.cast(dtype.widened())).transpose()?;
    like(x, dims, &input.conv2d(&weight, bias.as_deref(), window, groups, size, winograd)?)?
        .into_dtype(dtype)
}

pub fn conv1d(
    x: &Tensor,
    weight: &Tensor,
    bias: Option<&Tensor>,
    stride: &[i64],
    padding: &[i64],
    dilation: &[i64],
    groups: i64,
) -> Result<Tensor> {
    conv(1, (x, weight, bias), [stride, padding, dilation], groups, false)
}

#[expect(clippy::too_many_arguments, reason = "they are those of its row in the op table")]
pub fn conv2d(
    x: &Tensor,
    weight: &Tensor,
    bias: Option<&Tensor>,
    stride: &[i64],
    padding: &[i64],
    dilation: &[i64],
    groups: i64,
    winograd: bool,
) -> Result<Tensor> {
    conv(2, (x, weight, bias), [stride, padding, dilation], groups, winograd)
}

/// The gradient of [`conv2d`] by its input, with the weight as `[channels, filters / groups, ..]`.
#[expect(clippy::too_many_arguments, reason = "they are those of its row in the op table")]
pub fn conv_transpose2d(
    x: &Tensor,
    weight: &Tensor,
    bias: Option<&Tensor>,
    stride: &[i64],
    padding: &[i64],
    dilation: &[i64],
    groups: i64,
    output_padding: &[i64],
) -> Result<Tensor> {
    let &[channels, per_group, height, width] = weight.shape() else {
        return Err(invalid!("the weight must have 4 axes"));
    };
    let dtype = layer_dtype(x, &[Some(weight), bias]);
    let input = images(&*x.cast(dtype.widened())?, 2)?;
    let found = input.shape()[1];
    ensure!(found == channels, "the input has {found} channels, but the weight is for {channels}");
    ensure!(channels > 0 && per_group > 0, "the weight has an empty axis");
    ensure!(
        groups > 0 && channels.is_multiple_of(groups as usize),
        "{channels} channels don't divide into {groups} groups"
    );
    let (groups, extra) = (groups as usize, pair(output_padding, 2, 0, "output padding")?);
    check_vector(bias, groups * per_group, "bias")?;
    let window = Window {
        size: pair(&[height as i64, width as i64], 2, 1, "kernel size")?,
        stride: pair(stride, 2, 1, "stride")?,
        padding: pair(padding, 2, 0, "padding")?,
        dilation: pair(dilation, 2, 1, "dilation")?,
    };
    let side = |axis: usize| {
        let (size, step, gap) =
            (input.shape()[2 + axis], window.stride[axis], window.dilation[axis]);
        ensure!(size > 0, "the input has an empty axis");
        ensure!(
            extra[axis] < step.max(gap),
            "the output padding {output_padding:?} must be less than the stride or the dilation"
        );
        let whole = (size - 1).saturating_mul(step);
        let whole = whole.saturating_add(gap * (window.size[axis] - 1) + 1 + extra[axis]);
        ensure!(whole > 2 * window.padding[axis], "the padding {padding:?} leaves no output");
        Ok(whole - 2 * window.padding[axis])
    };
    let image = [side(0)?, side(1)?];
    let shape = [input.shape()[0], groups * per_group, image[0], image[1]];
    let mut y = if checked_len(&shape)? == 0 {
        Tensor::zeros(x.backend(), input.dtype(), &shape)?
    } else {
        // Output padding of a stride or more gives the window places that no input stands for.
        let [down, across] = [0, 1].map(|axis| (extra[axis] / window.stride[axis]) as i64);
        let widths = [0, 0, 0, 0, 0, down, 0, across];
        let g = match down + across {
            0 => input,
            _ => assembly::pad(&input, &widths, PadMode::Constant, Scalar::Int(0))?,
        };
        let slide = Slide { window, image, positions: [g.shape()[2], g.shape()[3]] };
        Transposed { slide: &slide, groups, weight: &*weight.cast(g.dtype())?, g: &g }.of_input()?
    };
    if let Some(bias) = bias {
        y = y.binary(BinaryOp::Add, &bias.cast(y.dtype())?.reshape(&[shape[1], 1, 1])?)?;
    }
    like(x, 2, &y)?.into_dtype(dtype)
}

fn pool(
    dims: usize,
    x: &Tensor,
    [size, stride, padding]: [&[i64]; 3],
    ceil: bool,
    op: PoolOp,
) -> Result<Tensor> {
    if op == PoolOp::Max && matches!(x.dtype(), DType::I64 | DType::U64) {
        // No float holds these exactly, but one holds their ranks.
        let [values, _, ranks, _] = sorting::unique_all(x)?;
        let best = pool(dims, &*ranks.cast(DType::F64)?, [size, stride, padding], ceil, op)?;
        return gather::take_checked(&values, &*best.cast(DType::I64)?, 0);
    }
    let input = images(&*x.working_float()?, dims)?;
    let window = Window {
        size: pair(size, dims, 1, "window size")?,
        stride: pair(stride, dims, 1, "stride")?,
        padding: pair(padding, dims, 0, "padding")?,
        dilation: [1, 1],
    };
    let fits = (0..2).all(|axis| window.padding[axis] <= window.size[axis] / 2);
    ensure!(fits, "the padding {padding:?} must be at most half the window {size:?}");
    let (height, width) =
        (positions(&input, &window, 0, ceil)?, positions(&input, &window, 1, ceil)?);
    let dtype = if op == PoolOp::Max { x.dtype() } else { x.dtype().or_float64() };
    like(x, dims, &input.pool2d(window, op, [height, width])?)?.into_dtype(dtype)
}

macro_rules! for_dimensions {
    ($($dims:literal: $max_pool:ident, $avg_pool:ident;)*) => {$(
        pub fn $max_pool(
            x: &Tensor,
            size: &[i64],
            stride: &[i64],
            padding: &[i64],
            ceil: bool,
        ) -> Result<Tensor> {
            pool($dims, x, [size, stride, padding], ceil, PoolOp::Max)
        }

        pub fn $avg_pool(
            x: &Tensor,
            size: &[i64],
            stride: &[i64],
            padding: &[i64],
            ceil: bool,
            count_padding: bool,
        ) -> Result<Tensor> {
            pool($dims, x, [size, stride, padding], ceil, PoolOp::Average { count_padding })
        }
    )*};
}

for_dimensions! {
    1: max_pool1d, avg_pool1d;
    2: max_pool2d, avg_pool2d;
}
