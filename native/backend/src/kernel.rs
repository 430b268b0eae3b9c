//! The work that a backend is asked to do. Every op comes down to these.
//!
//! "Working float" means `float32` or `float64`: half types are widened before such a kernel.
//! Complex elements go only to `Copy`, `Where`, `Gather` and `Scatter`, and where a kernel says so.

use std::sync::Arc;

use crate::chain::Chain;
pub use crate::elementwise::{BinaryOp, Rule, UnaryOp};
pub use crate::reduction::ReduceOp;
use crate::{DType, Scalar};

#[derive(Clone, Debug, PartialEq)]
pub enum Kernel {
    /// No input. Every element becomes the low bytes of this word.
    Fill(u64),
    /// No input. Element `i` is `start + i * step`, computed in `i64` (wrapping) if both are
    /// integers and else in `f64` (not fused), then converted to the output's dtype.
    Range { start: Scalar, step: Scalar },
    /// No input. See [`Random`].
    Random(Random),
    /// One input of the output's shape and dtype. The output may be any window, without repeated
    /// elements, into storage whose other elements must stay.
    Copy,
    /// One input of the output's shape, converted as [`crate::Element`] says.
    Cast,
    /// One input of the output's shape, of a dtype that the op's [`Rule`] computes
    /// in. Half types are computed in `float32`, except for the sign ops and `nextafter`.
    Unary(UnaryOp),
    /// Two inputs of the output's shape, and of one dtype as for `Unary`. A backend may also
    /// support some ops for complex elements; the rest are composed there.
    Binary(BinaryOp),
    /// A `bool` condition, then the values for true and for false; all of the output's shape.
    Where,
    /// Only of kernels that [`crate::Backend::chains`].
    Chain(Arc<Chain>),
    /// One input, whose last `axes` axes (which hold at least one element) are reduced.
    Reduce { op: ReduceOp, axes: usize },
    /// One input of the output's shape and dtype, which is an accumulator type: the inclusive
    /// running sum, or product, along `axis`. `float32` runs in `float64`.
    Scan { product: bool, axis: usize },
    /// `[.., m, k]` and `[.., k, n]` with the same leading axes and `k > 0`, then maybe a bias
    /// `[n]`. The output and the bias are working floats, or `int32` or `int64` (wrapping). Each
    /// operand has that dtype too; or a half type for `float32`, or an 8-bit integer for `int32`.
    Matmul,
    /// One working float input, along its last axis. A row with no finite maximum gives NaN.
    Softmax(Softmax),
    /// Working float `[.., n]`, weight `[n]`, bias `[n]`: `d / sqrt(mean(d * d) + epsilon) *
    /// weight + bias` along the last axis, where `d` is `x - mean(x)` if `center`, else `x`.
    Norm { epsilon: f64, center: bool },
    /// A source, then `int64` indices of the output's shape. `out[i, j, k] = source[i, indices[i,
    /// j, k], k]` with `j` at `axis`; the other axes agree. Indices are in range, and may be
    /// negative to count from the end.
    Gather { axis: usize },
    /// Indices as for `Gather`, then values of their shape. `out[i, indices[i, j, k], k]` is set
    /// to, or increased by, `values[i, j, k]`, in order of `j`; a GPU may add
    /// thousands for one place in parts. Other elements stay. If `add`, the
    /// dtype is neither `bool` nor a half type. The output may be a window with no negative stride.
    Scatter { axis: usize, add: bool },
    /// One input, sorted along its last axis. NaN is the greatest value; the zeros are equal.
    Sort { descending: bool },
    /// As `Sort`, but stable, and gives `int64` positions: as many as the output's last axis holds.
    ArgSort { descending: bool },
    /// A sorted `[n]`, then values of that dtype: the `int64` place at which each would be put.
    SearchSorted { right: bool },
    /// One `bool` input: the `int64` row-major positions of its true elements, which just fit.
    Nonzero,
    /// Working float `[n, c, h, w]`, weights `[out, c / groups, kh, kw]`, maybe a bias `[out]`.
    /// With `winograd`, a backend may use that method.
    Conv2d { window: Window, groups: usize, winograd: bool },
    /// Working float `[n, c, h, w]`. A window may hang over the end of the padding.
    Pool2d { window: Window, op: PoolOp },
    /// Working float `[n, c, h, w]`. Gives `[c, taps, n, rows, columns]`: what each tap of the
    /// window meets at each of its positions, or 0 outside the image.
    Unfold(Window),
    /// The reverse of `Unfold`: adds each element to the place in the image that it stands for.
    Fold(Window),
    /// See [`Backward`].
    Backward(Backward),
    /// Working float queries `[.., q, d]`, keys `[.., k, d]` and values `[.., k, e]`, none empty,
    /// then maybe a mask `[.., q, k]` of `bool` or of their dtype; all with the same leading axes.
    /// Gives `[.., q, e]`, and a summary `[.., q, 2]` of each query's softmax for the next kernel.
    /// If a backend lacks the two, they are composed there. It may also support `float32` queries
    /// with keys and values of one half type.
    Attention(Attention),
    /// The queries, keys and values; the two results; the gradient of the first; then maybe the
    /// mask. Gives the gradients of the queries, the keys and the values.
    AttentionBackward(Attention),
    /// Working float `[.., d]`, then cosines and sines `[.., n]` with the same leading axes and
    /// `0 < 2n <= d`. Turns element `i` with `i + n`, or if `interleaved` with its neighbour. If a
    /// backend lacks it, it is composed there.
    Rotary { interleaved: bool },
    /// See [`AdamW`].
    AdamW(AdamW),
    /// Working float boxes `[n, 4]`, best first, as `x1, y1, x2, y2`. Gives `bool` `[n]`: whether
    /// no box that was kept before it overlaps it by more than `threshold`.
    Suppress { threshold: f64 },
    /// See [`Fft`].
    Fft(Fft),
    /// Finite `float64` or `complex128` matrices `[.., m, n]` with `m, n > 0`.
    Decompose(Decomposition),
}

impl Kernel {
    /// Whether elements of the output's storage that the kernel doesn't write must be kept.
    pub fn updates_output(&self) -> bool {
        matches!(
            self,
            Self::Copy | Self::Scatter { .. } | Self::AdamW(AdamW { in_place: true, .. })
        )
    }
}

/// The gradient of another kernel's first input, in one pass. All are working floats, and the last
/// input is the gradient of that kernel's output. If a backend lacks one, it is composed there.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Backward {
    /// From the output of `relu`, `tanh` and `sigmoid`, and from the input of any other.
    Unary(UnaryOp),
    /// From the output.
    Softmax(Softmax),
    /// From the input and the weight.
    Norm { epsilon: f64, center: bool },
    /// From the input and the output. A window's first maximum takes all of its gradient.
    MaxPool(Window),
    /// From the gradient alone.
    AveragePool { window: Window, count_padding: bool },
}

/// A key that is masked, by false or by minus infinity, has no effect whatever it holds. A query
/// with no key gives zeros.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Attention {
    pub scale: f64,
    /// Query `i` sees the keys up to `i + diagonal`.
    pub diagonal: Option<i64>,
}

/// Takes a parameter `x`, its gradient, and the running means `m` of that and `v` of its square:
/// working floats of one shape. Gives `x * shrink - m / (sqrt(v) + epsilon) * size` from the new
/// means, and those. If a backend lacks it, it is composed there.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AdamW {
    /// The gradient is then the only input, and the outputs hold the other three at the start.
    pub in_place: bool,
    pub betas: [f64; 2],
    pub size: f64,
    pub epsilon: f64,
    pub shrink: f64,
}

/// The discrete Fourier transform of one input along its last axis, times `scale`. Both sides are
/// complex; or the signal is a working float of `n` elements, and its spectrum has `n / 2 + 1`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fft {
    pub is_inverse: bool,
    pub scale: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Softmax {
    Plain,
    Log,
    /// As `Plain`, but a row that is all minus infinity gives zeros.
    Masked,
}

/// Element `i` comes from the four words `w` of Philox-4x32-10, with `seed` as its key and the
/// counter `(block, stream)`; each `u64` goes in low word first, and `x[j] = w[2j] | w[2j+1] << 32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Random {
    pub seed: u64,
    pub stream: u64,
    pub distribution: Distribution,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Distribution {
    /// `float32`: block `i / 4`, `(w[i % 4] >> 8) / 2^24`.
    /// `float64`: block `i / 2`, `(x[i % 2] >> 11) / 2^53`.
    Uniform,
    /// `uint64`: block `i`, the high 64 bits of the 192-bit `(x[0] + x[1] * 2^64) * bound`.
    Below(u64),
}

/// How a window slides over height and width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub size: [usize; 2],
    pub stride: [usize; 2],
    /// Added on both sides.
    pub padding: [usize; 2],
    pub dilation: [usize; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PoolOp {
    /// Padding never wins, and NaN does.
    Max,
    /// The divisor counts the positions in the image, and those in the padding if asked to.
    Average { count_padding: bool },
}

/// With `k = min(m, n)`. Each has one last output: a `bool` for each matrix, true where it failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decomposition {
    /// Takes `b` `[.., n, r]` too, and gives `x` of that shape. Fails on a zero pivot.
    Solve,
    /// As `Solve`, for an upper triangular matrix.
    SolveUpper,
    /// The determinant, its sign, and the logarithm of its magnitude.
    Determinant,
    /// The lower factor. Fails unless the lower triangle is that of a positive definite matrix.
    Cholesky,
    /// `q` `[m, c]` and `r` `[c, n]`, where `c` is `k` or `m`.
    Qr,
    /// `u` `[m, k or m]`, descending `s` `[k]`, `vh` `[k or n, n]`. Fails if it doesn't converge.
    Svd,
    /// `s` alone.
    SingularValues,
    /// Ascending values `[n]` and vectors `[n, n]`, as columns, from the lower triangle.
    Eigh,
    /// Those values alone.
    EighValues,
    /// Complex values `[n]` and vectors `[n, n]`, as columns of length 1.
    Eig,
    /// Those values alone.
    EigValues,
}

impl Decomposition {
    /// The dtype of one of its results, for matrices of `dtype`.
    pub fn gives(self, result: usize, dtype: DType) -> DType {
        let real_result = match self {
            Self::Eig | Self::EigValues => return dtype.promote(DType::C64),
            Self::Solve | Self::SolveUpper | Self::Cholesky | Self::Qr => return dtype,
            Self::SingularValues | Self::Eigh | Self::EighValues => 0,
            Self::Svd => 1,
            Self::Determinant => 2,
        };
        if result == real_result { dtype.real() } else { dtype }
    }
}
