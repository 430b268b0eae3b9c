//! The rows of the op table that are not elementwise. Java's `Ops` is generated from them.

use tenon_tensor::ops::assembly::PadMode;
use tenon_tensor::ops::attention::Causal;
use tenon_tensor::ops::axes::Axes;
use tenon_tensor::ops::losses::Reduction;
use tenon_tensor::ops::subscript::Item;
use tenon_tensor::ops::vision::ResizeMode;
use tenon_tensor::ops::*;
use tenon_tensor::{DType, Result, Scalar, Shape, Tensor, grad};

use super::arguments::{
    Argument, Arguments, AxisList, Cuts, Device, ManyAxes, OneAxis, Sizes, TensorArray,
};
use super::results::{Outcome, Results};

pub struct Op {
    pub name: &'static str,
    /// Whether an operand may be complex.
    pub takes_complex: bool,
    pub run: fn(&mut Arguments) -> Result<Results>,
}

/// What Java's declaration of an op is made from.
#[cfg(test)]
pub struct Signature {
    pub code: i32,
    pub name: &'static str,
    /// The name of each, its Java type, and the method of `Call` that writes it.
    pub arguments: Vec<(&'static str, [&'static str; 2])>,
    pub gives_many: bool,
}

macro_rules! ops {
    ($($code:literal $name:literal $($complex:ident)? = $($function:ident)::+($($argument:ident: $type:ty),*) -> $result:ty;)*) => {
        #[inline]
        #[deny(unreachable_patterns, reason = "two rows have one code")]
        pub fn op(code: i32) -> Option<Op> {
            Some(match code {
                $($code => Op {
                    name: $name,
                    takes_complex: !stringify!($($complex)?).is_empty(),
                    run: |arguments| {
                        $(let $argument = <$type>::read(arguments)?;)*
                        let result: $result = $($function)::+($($argument),*)?;
                        Ok(result.into_results())
                    },
                },)*
                _ => return None,
            })
        }

        #[cfg(test)]
        pub fn signatures() -> Vec<Signature> {
            vec![$(Signature {
                code: $code,
                name: $name,
                arguments: vec![$((stringify!($argument), <$type>::JAVA)),*],
                gives_many: <$result>::IS_MANY,
            }),*]
        }
    };
}

// A row has a code, the Java name, `complex` if it takes such operands, and the function with its
// arguments. A new row goes where it belongs, and takes the next free code.
ops! {
    0 "full" = creation::full(device: Device, dtype: DType, shape: Shape, value: Scalar) -> Tensor;
    1 "scalarLike" complex = creation::scalar_beside(x: &Tensor, value: Scalar) -> Tensor;
    2 "arange" = creation::arange(
        device: Device, dtype: DType, start: Scalar, stop: Scalar, step: Scalar
    ) -> Tensor;
    3 "linspace" = creation::linspace(
        device: Device, dtype: DType, start: f64, stop: f64, count: i64, endpoint: bool
    ) -> Tensor;
    4 "eye" = creation::eye(device: Device, dtype: DType, shape: Shape, offset: i64) -> Tensor;
    123 "diag" complex = creation::diag(x: &Tensor, offset: i64) -> Tensor;
    5 "meshgrid" complex = creation::meshgrid(vectors: TensorArray, cartesian: bool) -> Vec<Tensor>;
    6 "tril" complex = creation::tril(x: &Tensor, offset: i64) -> Tensor;
    7 "triu" complex = creation::triu(x: &Tensor, offset: i64) -> Tensor;
    8 "oneHot" = creation::one_hot(labels: &Tensor, classes: i64, dtype: DType) -> Tensor;

    9 "uniform" = random::uniform(
        device: Device, seed: i64, stream: i64, dtype: DType, shape: Shape
    ) -> Tensor;
    10 "normal" = random::normal(
        device: Device, seed: i64, stream: i64, dtype: DType, shape: Shape
    ) -> Tensor;
    11 "integers" = random::integers(
        device: Device, seed: i64, stream: i64, dtype: DType, shape: Shape, low: i64, high: i64
    ) -> Tensor;
    12 "permutation" = random::permutation(
        device: Device, seed: i64, stream: i64, count: i64
    ) -> Tensor;

    13 "to" complex = Tensor::to_device(x: &Tensor, device: Device) -> Tensor;
    14 "copy" complex = Tensor::copy(x: &Tensor) -> Tensor;
    15 "astype" complex = elementwise::astype(x: &Tensor, dtype: DType) -> Tensor;
    16 "where" complex = elementwise::select(
        condition: &Tensor, yes: &Tensor, no: &Tensor
    ) -> Tensor;
    124 "whereNumber" complex = elementwise::select_number(
        condition: &Tensor, values: &Tensor, number: Scalar, number_first: bool
    ) -> Tensor;
    125 "whereNumbers" complex = elementwise::select_numbers(
        condition: &Tensor, yes: Scalar, no: Scalar
    ) -> Tensor;
    126 "roundTo" complex = elementwise::round(x: &Tensor, decimals: i64) -> Tensor;
    17 "clip" = elementwise::clip(x: &Tensor, min: Option<&Tensor>, max: Option<&Tensor>) -> Tensor;
    18 "clipNumbers" = elementwise::clip_numbers(x: &Tensor, min: Scalar, max: Scalar) -> Tensor;
    19 "isClose" complex = elementwise::is_close(
        a: &Tensor, b: &Tensor, relative: f64, absolute: f64
    ) -> Tensor;

    149 "complex" = complex::complex(re: &Tensor, im: &Tensor) -> Tensor;
    150 "real" complex = complex::real(x: &Tensor) -> Tensor;
    151 "imag" complex = complex::imag(x: &Tensor) -> Tensor;
    152 "conj" complex = complex::conj(x: &Tensor) -> Tensor;

    20 "reshape" complex = views::reshape(x: &Tensor, sizes: Sizes) -> Tensor;
    21 "permuteDims" complex = views::permute_dims(x: &Tensor, order: AxisList) -> Tensor;
    22 "matrixTranspose" complex = views::matrix_transpose(x: &Tensor) -> Tensor;
    127 "transpose" complex = views::transpose(x: &Tensor) -> Tensor;
    23 "moveaxis" complex = views::moveaxis(
        x: &Tensor, source: AxisList, destination: AxisList
    ) -> Tensor;
    24 "expandDims" complex = views::expand_dims(x: &Tensor, axes: AxisList) -> Tensor;
    25 "squeeze" complex = views::squeeze(x: &Tensor, axes: Axes) -> Tensor;
    26 "flip" complex = views::flip(x: &Tensor, axes: Axes) -> Tensor;
    27 "broadcastTo" complex = views::broadcast_to(x: &Tensor, shape: Shape) -> Tensor;
    28 "broadcastArrays" complex = views::broadcast_arrays(tensors: TensorArray) -> Vec<Tensor>;
    29 "diagonal" complex = views::diagonal(x: &Tensor, offset: i64) -> Tensor;
    30 "unstack" complex = views::unstack(x: &Tensor, axis: i64) -> Vec<Tensor>;
    31 "split" complex = views::split(x: &Tensor, count: i64, axis: i64) -> Vec<Tensor>;
    128 "splitBySize" complex = views::split_by_size(
        x: &Tensor, size: i64, axis: i64
    ) -> Vec<Tensor>;
    32 "splitAt" complex = views::split_at(x: &Tensor, cuts: Cuts, axis: i64) -> Vec<Tensor>;

    33 "concat" complex = assembly::concat(parts: &[Tensor], axis: i64) -> Tensor;
    34 "stack" complex = assembly::stack(parts: &[Tensor], axis: i64) -> Tensor;
    35 "tile" complex = assembly::tile(x: &Tensor, counts: Shape) -> Tensor;
    36 "repeat" complex = assembly::repeat(x: &Tensor, counts: &Tensor, axis: i64) -> Tensor;
    37 "roll" complex = assembly::roll(x: &Tensor, shifts: &[i64], axes: AxisList) -> Tensor;
    38 "pad" complex = assembly::pad(
        x: &Tensor, widths: &[i64], mode: PadMode, value: Scalar
    ) -> Tensor;

    39 "get" complex = subscript::get(x: &Tensor, items: Vec<Item>) -> Tensor;
    40 "slice" complex = subscript::slice(x: &Tensor, axis: i64, start: i64, stop: i64) -> Tensor;
    41 "set" complex = subscript::set(x: &Tensor, items: Vec<Item>, values: &Tensor) -> Tensor;
    42 "scatterAdd" complex = subscript::scatter_add(
        x: &Tensor, items: Vec<Item>, values: &Tensor
    ) -> Tensor;
    43 "take" complex = gather::take(x: &Tensor, indices: &Tensor, axis: i64) -> Tensor;
    44 "takeAlongAxis" complex = gather::take_along_axis(
        x: &Tensor, indices: &Tensor, axis: i64
    ) -> Tensor;
    45 "nonzero" complex = gather::nonzero(x: &Tensor) -> Vec<Tensor>;

    46 "sum" complex = reduce::sum(x: &Tensor, axes: Axes) -> Tensor;
    47 "prod" complex = reduce::prod(x: &Tensor, axes: Axes) -> Tensor;
    48 "max" = reduce::max(x: &Tensor, axes: Axes) -> Tensor;
    49 "min" = reduce::min(x: &Tensor, axes: Axes) -> Tensor;
    50 "argmax" = reduce::argmax(x: &Tensor, axes: Axes) -> Tensor;
    51 "argmin" = reduce::argmin(x: &Tensor, axes: Axes) -> Tensor;
    52 "all" complex = reduce::all(x: &Tensor, axes: Axes) -> Tensor;
    53 "any" complex = reduce::any(x: &Tensor, axes: Axes) -> Tensor;
    54 "countNonzero" complex = reduce::count_nonzero(x: &Tensor, axes: Axes) -> Tensor;
    55 "cumulativeSum" complex = reduce::cumulative_sum(
        x: &Tensor, axis: i64, include_initial: bool
    ) -> Tensor;
    56 "cumulativeProd" complex = reduce::cumulative_prod(
        x: &Tensor, axis: i64, include_initial: bool
    ) -> Tensor;
    57 "mean" complex = statistics::mean(x: &Tensor, axes: Axes) -> Tensor;
    58 "var" complex = statistics::var(x: &Tensor, axes: Axes, correction: f64) -> Tensor;
    59 "std" complex = statistics::std(x: &Tensor, axes: Axes, correction: f64) -> Tensor;
    60 "logSumExp" = statistics::log_sum_exp(x: &Tensor, axes: Axes) -> Tensor;
    61 "quantile" = quantiles::quantile(x: &Tensor, q: Vec<f64>, stacked: bool, axes: Axes) -> Tensor;
    62 "diff" complex = statistics::diff(x: &Tensor, axis: i64, order: i64) -> Tensor;
    129 "cov" complex = statistics::cov(x: &Tensor, axis: i64, correction: f64) -> Tensor;
    130 "corrcoef" complex = statistics::corrcoef(x: &Tensor, axis: i64) -> Tensor;

    131 "nansum" complex = missing::sum(x: &Tensor, axes: Axes) -> Tensor;
    132 "nanmean" complex = missing::mean(x: &Tensor, axes: Axes) -> Tensor;
    133 "nanvar" complex = missing::var(x: &Tensor, axes: Axes, correction: f64) -> Tensor;
    134 "nanstd" complex = missing::std(x: &Tensor, axes: Axes, correction: f64) -> Tensor;
    135 "nanmax" = missing::max(x: &Tensor, axes: Axes) -> Tensor;
    136 "nanmin" = missing::min(x: &Tensor, axes: Axes) -> Tensor;
    137 "nanquantile" = quantiles::nan_quantile(
        x: &Tensor, q: Vec<f64>, stacked: bool, axes: Axes
    ) -> Tensor;
    138 "nanToNum" complex = missing::nan_to_num(
        x: &Tensor, nan: f64, high: Option<f64>, low: Option<f64>
    ) -> Tensor;

    139 "bincount" = bins::bincount(
        x: &Tensor, weights: Option<&Tensor>, least_length: i64
    ) -> Tensor;
    140 "histogram" = bins::histogram(
        x: &Tensor, count: i64, low: Option<f64>, high: Option<f64>
    ) -> [Tensor; 2];
    141 "histogramByEdges" = bins::histogram_by_edges(x: &Tensor, edges: &Tensor) -> [Tensor; 2];
    142 "interp" = bins::interp(
        x: &Tensor, knots: &Tensor, heights: &Tensor, left: Option<f64>, right: Option<f64>
    ) -> Tensor;

    63 "sort" = sorting::sort(x: &Tensor, axis: i64, descending: bool) -> Tensor;
    64 "argsort" = sorting::argsort(x: &Tensor, axis: i64, descending: bool) -> Tensor;
    65 "topK" = sorting::top_k(x: &Tensor, k: i64, axis: i64, largest: bool) -> [Tensor; 2];
    66 "searchsorted" = sorting::searchsorted(
        sorted: &Tensor, values: &Tensor, right: bool
    ) -> Tensor;
    67 "uniqueValues" complex = sorting::unique_values(x: &Tensor) -> Tensor;
    68 "uniqueAll" complex = sorting::unique_all(x: &Tensor) -> [Tensor; 4];
    69 "isin" complex = sorting::isin(x: &Tensor, members: &Tensor) -> Tensor;

    70 "matmul" complex = products::matmul(a: &Tensor, b: &Tensor) -> Tensor;
    111 "matmulAs" complex = products::matmul_as(a: &Tensor, b: &Tensor, dtype: DType) -> Tensor;
    71 "tensordot" complex = products::tensordot(
        a: &Tensor, b: &Tensor, a_axes: AxisList, b_axes: AxisList
    ) -> Tensor;
    72 "tensordotLast" complex = products::tensordot_last(
        a: &Tensor, b: &Tensor, count: i64
    ) -> Tensor;
    73 "vecdot" complex = products::vecdot(a: &Tensor, b: &Tensor, axis: i64) -> Tensor;
    74 "outer" complex = products::outer(a: &Tensor, b: &Tensor) -> Tensor;
    75 "cross" complex = products::cross(a: &Tensor, b: &Tensor, axis: i64) -> Tensor;
    76 "einsum" complex = einsum::einsum(equation: String, tensors: TensorArray) -> Tensor;

    77 "solve" complex = linalg::solve(a: &Tensor, b: &Tensor) -> Tensor;
    143 "solveTriangular" complex = linalg::solve_triangular(
        a: &Tensor, b: &Tensor, lower: bool
    ) -> Tensor;
    144 "matrixPower" complex = linalg::matrix_power(a: &Tensor, power: i64) -> Tensor;
    78 "inv" complex = linalg::inv(a: &Tensor) -> Tensor;
    79 "det" complex = linalg::det(a: &Tensor) -> Tensor;
    80 "slogdet" complex = linalg::slogdet(a: &Tensor) -> [Tensor; 2];
    81 "cholesky" complex = linalg::cholesky(a: &Tensor) -> Tensor;
    82 "qr" complex = linalg::qr(a: &Tensor, complete: bool) -> [Tensor; 2];
    83 "svd" complex = linalg::svd(a: &Tensor, full: bool) -> [Tensor; 3];
    84 "svdvals" complex = linalg::svdvals(a: &Tensor) -> Tensor;
    85 "eigh" complex = linalg::eigh(a: &Tensor) -> [Tensor; 2];
    145 "eigvalsh" complex = linalg::eigvalsh(a: &Tensor) -> Tensor;
    153 "eig" complex = linalg::eig(a: &Tensor) -> [Tensor; 2];
    154 "eigvals" complex = linalg::eigvals(a: &Tensor) -> Tensor;
    86 "lstsq" complex = linalg::lstsq(a: &Tensor, b: &Tensor, tolerance: Option<f64>) -> Tensor;
    87 "pinv" complex = linalg::pinv(
        a: &Tensor, tolerance: Option<f64>, each: Option<&Tensor>
    ) -> Tensor;
    88 "matrixRank" complex = linalg::matrix_rank(
        a: &Tensor, tolerance: Option<f64>, each: Option<&Tensor>
    ) -> Tensor;
    89 "trace" complex = norms::trace(x: &Tensor, offset: i64) -> Tensor;
    90 "vectorNorm" complex = norms::vector_norm(x: &Tensor, axes: Axes, order: f64) -> Tensor;
    91 "matrixNorm" complex = norms::matrix_norm(x: &Tensor, order: f64) -> Tensor;
    92 "frobeniusNorm" complex = norms::frobenius_norm(x: &Tensor) -> Tensor;
    93 "nuclearNorm" complex = norms::nuclear_norm(x: &Tensor) -> Tensor;

    155 "fft" complex = fft::fft(x: &Tensor, options: OneAxis) -> Tensor;
    156 "ifft" complex = fft::ifft(x: &Tensor, options: OneAxis) -> Tensor;
    157 "fftn" complex = fft::fft(x: &Tensor, options: ManyAxes) -> Tensor;
    158 "ifftn" complex = fft::ifft(x: &Tensor, options: ManyAxes) -> Tensor;
    159 "rfft" complex = fft::rfft(x: &Tensor, options: OneAxis) -> Tensor;
    160 "irfft" complex = fft::irfft(x: &Tensor, options: OneAxis) -> Tensor;
    161 "rfftn" complex = fft::rfft(x: &Tensor, options: ManyAxes) -> Tensor;
    162 "irfftn" complex = fft::irfft(x: &Tensor, options: ManyAxes) -> Tensor;
    163 "hfft" complex = fft::hfft(x: &Tensor, options: OneAxis) -> Tensor;
    164 "ihfft" complex = fft::ihfft(x: &Tensor, options: OneAxis) -> Tensor;
    165 "fftfreq" = fft::fftfreq(device: Device, dtype: DType, length: i64, spacing: f64) -> Tensor;
    166 "rfftfreq" = fft::rfftfreq(
        device: Device, dtype: DType, length: i64, spacing: f64
    ) -> Tensor;
    167 "fftshift" complex = fft::fftshift(x: &Tensor, axes: Axes) -> Tensor;
    168 "ifftshift" complex = fft::ifftshift(x: &Tensor, axes: Axes) -> Tensor;

    94 "softmax" = nn::softmax(x: &Tensor, axis: i64) -> Tensor;
    95 "logSoftmax" = nn::log_softmax(x: &Tensor, axis: i64) -> Tensor;
    96 "layerNorm" = nn::layer_norm(
        x: &Tensor, weight: Option<&Tensor>, bias: Option<&Tensor>, epsilon: f64
    ) -> Tensor;
    97 "rmsNorm" = nn::rms_norm(x: &Tensor, weight: Option<&Tensor>, epsilon: f64) -> Tensor;
    146 "groupNorm" = nn::group_norm(
        x: &Tensor, groups: i64, weight: Option<&Tensor>, bias: Option<&Tensor>, epsilon: f64
    ) -> Tensor;
    147 "normalize" = nn::normalize(x: &Tensor, axis: i64, order: f64, epsilon: f64) -> Tensor;
    98 "batchNorm" = nn::batch_norm(
        x: &Tensor, mean: &Tensor, variance: &Tensor, weight: Option<&Tensor>,
        bias: Option<&Tensor>, epsilon: f64
    ) -> Tensor;
    99 "linear" = nn::linear(x: &Tensor, weight: &Tensor, bias: Option<&Tensor>) -> Tensor;
    100 "embedding" = nn::embedding(ids: &Tensor, table: &Tensor) -> Tensor;
    101 "attention" = attention::attention(
        query: &Tensor, key: &Tensor, value: &Tensor, mask: Option<&Tensor>, causal: Causal,
        scale: Option<f64>
    ) -> Tensor;
    122 "rotary" = attention::rotary(
        x: &Tensor, cos: &Tensor, sin: &Tensor, interleaved: bool
    ) -> Tensor;
    103 "conv1d" = windows::conv1d(
        x: &Tensor, weight: &Tensor, bias: Option<&Tensor>, stride: &[i64], padding: &[i64],
        dilation: &[i64], groups: i64
    ) -> Tensor;
    104 "conv2d" = windows::conv2d(
        x: &Tensor, weight: &Tensor, bias: Option<&Tensor>, stride: &[i64], padding: &[i64],
        dilation: &[i64], groups: i64, winograd: bool
    ) -> Tensor;
    148 "convTranspose2d" = windows::conv_transpose2d(
        x: &Tensor, weight: &Tensor, bias: Option<&Tensor>, stride: &[i64], padding: &[i64],
        dilation: &[i64], groups: i64, output_padding: &[i64]
    ) -> Tensor;
    105 "maxPool1d" = windows::max_pool1d(
        x: &Tensor, size: &[i64], stride: &[i64], padding: &[i64], ceil: bool
    ) -> Tensor;
    106 "maxPool2d" = windows::max_pool2d(
        x: &Tensor, size: &[i64], stride: &[i64], padding: &[i64], ceil: bool
    ) -> Tensor;
    107 "avgPool1d" = windows::avg_pool1d(
        x: &Tensor, size: &[i64], stride: &[i64], padding: &[i64], ceil: bool, count_padding: bool
    ) -> Tensor;
    108 "avgPool2d" = windows::avg_pool2d(
        x: &Tensor, size: &[i64], stride: &[i64], padding: &[i64], ceil: bool, count_padding: bool
    ) -> Tensor;
    109 "resize" = vision::resize(
        x: &Tensor, sizes: Shape, mode: ResizeMode, align_corners: bool, antialias: bool
    ) -> Tensor;
    110 "nms" = vision::nms(boxes: &Tensor, scores: &Tensor, threshold: f64) -> Tensor;

    102 "crossEntropy" = losses::cross_entropy(
        logits: &Tensor, targets: &Tensor, weights: Option<&Tensor>, ignored: Option<i64>,
        smoothing: f64, reduction: Reduction
    ) -> Tensor;
    112 "nllLoss" = losses::nll(
        logs: &Tensor, labels: &Tensor, weights: Option<&Tensor>, ignored: Option<i64>,
        smoothing: f64, reduction: Reduction
    ) -> Tensor;
    113 "mseLoss" = losses::mse(x: &Tensor, targets: &Tensor, reduction: Reduction) -> Tensor;
    114 "l1Loss" = losses::l1(x: &Tensor, targets: &Tensor, reduction: Reduction) -> Tensor;
    115 "huberLoss" = losses::huber(
        x: &Tensor, targets: &Tensor, delta: f64, reduction: Reduction
    ) -> Tensor;
    116 "binaryCrossEntropyWithLogits" = losses::binary_cross_entropy_with_logits(
        logits: &Tensor, targets: &Tensor, reduction: Reduction
    ) -> Tensor;

    117 "stopGradient" complex = grad::stop_gradient(x: &Tensor) -> Tensor;
    118 "dropout" = training::dropout(
        x: &Tensor, probability: f64, seed: i64, stream: i64
    ) -> Tensor;
    119 "batchNormTraining" = training::batch_norm(
        x: &Tensor, mean: &Tensor, variance: &Tensor, weight: Option<&Tensor>,
        bias: Option<&Tensor>, momentum: f64, epsilon: f64
    ) -> [Tensor; 3];
    121 "adamW" = training::adam_w(
        parameter: &Tensor, gradient: &Tensor, mean: &Tensor, square: &Tensor, step: i64,
        rate: f64, beta1: f64, beta2: f64, epsilon: f64, decay: f64
    ) -> [Tensor; 3];
}
