//! The op table: every op that Java can call, declared once.
//!
//! Java's `OpCode` is generated from it, and a test fails when that file is stale. A backend
//! matches on [`UnaryOp`] and [`BinaryOp`], so a row without a kernel doesn't compile.

use smallvec::{SmallVec, smallvec};

use crate::ops::*;
use crate::{Args, DType, Error, Kind, Result, Scalar, Tensor, invalid};

/// The dtype in which an elementwise op computes, given its promoted inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// Any dtype, as it is.
    Any,
    /// Any dtype but `bool`, which is refused.
    Number,
    /// Any dtype, with `bool` as `int8`.
    BoolAsInt8,
    /// `bool` and the integers.
    Bits,
    /// The integers, with `bool` as `int8`.
    Shift,
    /// The smallest float that holds each input.
    Float,
    /// A float, or `float64` for the rest.
    Quotient,
    /// Any dtype, and the result is `bool`.
    Test,
    /// Every input is taken as `bool`.
    Logic,
}

impl Rule {
    /// `None` if the op is not defined for these inputs.
    #[inline]
    pub fn computes_in(self, a: DType, b: DType) -> Option<DType> {
        let both = a.promote(b);
        match (self, both.kind()) {
            (Self::Number, Kind::Bool) | (Self::Bits | Self::Shift, Kind::Float) => None,
            (Self::BoolAsInt8 | Self::Shift, Kind::Bool) => Some(DType::I8),
            (Self::Float, kind) if kind != Kind::Float => {
                Some(a.smallest_float().promote(b.smallest_float()))
            }
            (Self::Quotient, _) => Some(both.or_float64()),
            (Self::Logic, _) => Some(DType::Bool),
            _ => Some(both),
        }
    }

    #[inline]
    pub fn gives(self, computed_in: DType) -> DType {
        if self == Self::Test { DType::Bool } else { computed_in }
    }
}

macro_rules! elementwise_ops {
    ($enum:ident { $($rule:ident: $($variant:ident $name:literal),+;)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $enum {
            $($($variant),+),*
        }

        impl $enum {
            /// In the order of their codes.
            pub const ALL: &[Self] = &[$($(Self::$variant),+),*];

            /// The name of the Java method.
            pub fn name(self) -> &'static str {
                match self {
                    $($(Self::$variant => $name),+),*
                }
            }

            #[inline]
            pub fn rule(self) -> Rule {
                match self {
                    $($(Self::$variant)|+ => Rule::$rule),*
                }
            }
        }
    };
}

elementwise_ops!(UnaryOp {
    Any: Abs "abs", Ceil "ceil", Floor "floor", Round "round", Trunc "trunc";
    Number: Negative "negative", Positive "positive", Sign "sign", Relu "relu";
    BoolAsInt8: Square "square";
    Bits: BitwiseInvert "bitwiseInvert";
    Float: Acos "acos", Acosh "acosh", Asin "asin", Asinh "asinh", Atan "atan", Atanh "atanh",
        Cos "cos", Cosh "cosh", Sin "sin", Sinh "sinh", Tan "tan", Tanh "tanh",
        Exp "exp", Expm1 "expm1", Log "log", Log1p "log1p", Log2 "log2", Log10 "log10",
        Sqrt "sqrt", Erf "erf", Sigmoid "sigmoid", Silu "silu", Gelu "gelu", GeluTanh "geluTanh";
    Quotient: Reciprocal "reciprocal";
    Test: IsFinite "isfinite", IsInf "isinf", IsNan "isnan", Signbit "signbit";
    Logic: LogicalNot "logicalNot";
});

elementwise_ops!(BinaryOp {
    Any: Add "add", Multiply "multiply", Maximum "maximum", Minimum "minimum";
    Number: Subtract "subtract";
    BoolAsInt8: FloorDivide "floorDivide", Remainder "remainder", Pow "pow";
    Bits: BitwiseAnd "bitwiseAnd", BitwiseOr "bitwiseOr", BitwiseXor "bitwiseXor";
    Shift: LeftShift "bitwiseLeftShift", RightShift "bitwiseRightShift";
    Float: Atan2 "atan2", Copysign "copysign", Hypot "hypot", LogAddExp "logaddexp",
        NextAfter "nextafter";
    Quotient: Divide "divide";
    Test: Equal "equal", NotEqual "notEqual", Less "less", LessEqual "lessEqual",
        Greater "greater", GreaterEqual "greaterEqual";
    Logic: LogicalAnd "logicalAnd", LogicalOr "logicalOr", LogicalXor "logicalXor";
});

/// An op that is not elementwise.
pub struct Op {
    pub name: &'static str,
    run: fn(&mut Args) -> Result<Results>,
}

/// A row gives the Java name, the function, and the [`Args`] method that reads each argument.
macro_rules! general_ops {
    ($($name:literal = $($function:ident)::+($($reader:ident),*);)*) => {
        /// In the order of their codes.
        pub static OPS: &[Op] = &[$(Op {
            name: $name,
            run: |args| Ok($($function)::+($(args.$reader()?),*)?.into_results()),
        }),*];
    };
}

general_ops! {
    "full" = creation::full(device, dtype, shape, scalar);
    "scalarLike" = creation::scalar_beside(tensor, scalar);
    "arange" = creation::arange(device, dtype, scalar, scalar, scalar);
    "linspace" = creation::linspace(device, dtype, real, real, integer, flag);
    "eye" = creation::eye(device, dtype, shape, integer);
    "meshgrid" = creation::meshgrid(tensors, flag);
    "tril" = creation::tril(tensor, integer);
    "triu" = creation::triu(tensor, integer);
    "oneHot" = creation::one_hot(tensor, integer, dtype);

    "uniform" = random::uniform(device, integer, integer, dtype, shape);
    "normal" = random::normal(device, integer, integer, dtype, shape);
    "integers" = random::integers(device, integer, integer, dtype, shape, integer, integer);
    "permutation" = random::permutation(device, integer, integer, integer);

    "to" = Tensor::to_device(tensor, device);
    "copy" = Tensor::copy(tensor);
    "astype" = elementwise::astype(tensor, dtype);
    "where" = elementwise::select(tensor, tensor, tensor);
    "clip" = elementwise::clip(tensor, optional, optional);
    "clipNumbers" = elementwise::clip_numbers(tensor, scalar, scalar);
    "isClose" = elementwise::is_close(tensor, tensor, real, real);

    "reshape" = views::reshape(tensor, integers);
    "permuteDims" = views::permute_dims(tensor, integers);
    "matrixTranspose" = views::matrix_transpose(tensor);
    "moveaxis" = views::moveaxis(tensor, integers, integers);
    "expandDims" = views::expand_dims(tensor, integers);
    "squeeze" = views::squeeze(tensor, axes);
    "flip" = views::flip(tensor, axes);
    "broadcastTo" = views::broadcast_to(tensor, shape);
    "broadcastArrays" = views::broadcast_arrays(tensors);
    "diagonal" = views::diagonal(tensor, integer);
    "unstack" = views::unstack(tensor, integer);
    "split" = views::split(tensor, integer, integer);
    "splitAt" = views::split_at(tensor, integers, integer);

    "concat" = assembly::concat(tensors, integer);
    "stack" = assembly::stack(tensors, integer);
    "tile" = assembly::tile(tensor, shape);
    "repeat" = assembly::repeat(tensor, tensor, integer);
    "roll" = assembly::roll(tensor, integers, integers);
    "pad" = assembly::pad(tensor, integers, integer, scalar);

    "get" = subscript::get(tensor, integers, tensors);
    "slice" = subscript::slice(tensor, integer, integer, integer);
    "set" = subscript::set(tensor, integers, tensors, tensor);
    "scatterAdd" = subscript::scatter_add(tensor, integers, tensors, tensor);
    "take" = gather::take(tensor, tensor, integer);
    "takeAlongAxis" = gather::take_along_axis(tensor, tensor, integer);
    "nonzero" = gather::nonzero(tensor);

    "sum" = reduce::sum(tensor, axes);
    "prod" = reduce::prod(tensor, axes);
    "max" = reduce::max(tensor, axes);
    "min" = reduce::min(tensor, axes);
    "argmax" = reduce::argmax(tensor, axes);
    "argmin" = reduce::argmin(tensor, axes);
    "all" = reduce::all(tensor, axes);
    "any" = reduce::any(tensor, axes);
    "countNonzero" = reduce::count_nonzero(tensor, axes);
    "cumulativeSum" = reduce::cumulative_sum(tensor, integer, flag);
    "cumulativeProd" = reduce::cumulative_prod(tensor, integer, flag);
    "mean" = statistics::mean(tensor, axes);
    "var" = statistics::var(tensor, axes, real);
    "std" = statistics::std(tensor, axes, real);
    "logSumExp" = statistics::log_sum_exp(tensor, axes);
    "quantile" = statistics::quantile(tensor, real, axes);
    "diff" = statistics::diff(tensor, integer, integer);

    "sort" = sorting::sort(tensor, integer, flag);
    "argsort" = sorting::argsort(tensor, integer, flag);
    "topK" = sorting::top_k(tensor, integer, integer, flag);
    "searchsorted" = sorting::searchsorted(tensor, tensor, flag);
    "uniqueValues" = sorting::unique_values(tensor);
    "uniqueAll" = sorting::unique_all(tensor);
    "isin" = sorting::isin(tensor, tensor);

    "matmul" = products::matmul(tensor, tensor);
    "tensordot" = products::tensordot(tensor, tensor, integers, integers);
    "tensordotLast" = products::tensordot_last(tensor, tensor, integer);
    "vecdot" = products::vecdot(tensor, tensor, integer);
    "outer" = products::outer(tensor, tensor);
    "cross" = products::cross(tensor, tensor, integer);
    "einsum" = einsum::einsum(text, tensors);

    "solve" = linalg::solve(tensor, tensor);
    "inv" = linalg::inv(tensor);
    "det" = linalg::det(tensor);
    "slogdet" = linalg::slogdet(tensor);
    "cholesky" = linalg::cholesky(tensor);
    "qr" = linalg::qr(tensor, flag);
    "svd" = linalg::svd(tensor, flag);
    "svdvals" = linalg::svdvals(tensor);
    "eigh" = linalg::eigh(tensor);
    "lstsq" = linalg::lstsq(tensor, tensor, real);
    "pinv" = linalg::pinv(tensor, real);
    "matrixRank" = linalg::matrix_rank(tensor, real);
    "trace" = norms::trace(tensor, integer);
    "vectorNorm" = norms::vector_norm(tensor, axes, real);
    "matrixNorm" = norms::matrix_norm(tensor, real);
    "frobeniusNorm" = norms::frobenius_norm(tensor);
    "nuclearNorm" = norms::nuclear_norm(tensor);

    "softmax" = nn::softmax(tensor, integer);
    "logSoftmax" = nn::log_softmax(tensor, integer);
    "layerNorm" = nn::layer_norm(tensor, optional, optional, real);
    "rmsNorm" = nn::rms_norm(tensor, optional, real);
    "batchNorm" = nn::batch_norm(tensor, tensor, tensor, optional, optional, real);
    "linear" = nn::linear(tensor, tensor, optional);
    "embedding" = nn::embedding(tensor, tensor);
    "attention" = nn::attention(tensor, tensor, tensor, optional, flag, real);
    "crossEntropy" = nn::cross_entropy(tensor, tensor);
    "conv1d" = windows::conv1d(tensor, tensor, optional, integers, integers, integers, integer);
    "conv2d" = windows::conv2d(tensor, tensor, optional, integers, integers, integers, integer);
    "maxPool1d" = windows::max_pool1d(tensor, integers, integers, integers, flag);
    "maxPool2d" = windows::max_pool2d(tensor, integers, integers, integers, flag);
    "avgPool1d" = windows::avg_pool1d(tensor, integers, integers, integers, flag, flag);
    "avgPool2d" = windows::avg_pool2d(tensor, integers, integers, integers, flag, flag);
    "resize" = vision::resize(tensor, shape, integer, flag, flag);
    "nms" = vision::nms(tensor, tensor, real);
}

pub type Results = SmallVec<[Tensor; 1]>;

trait IntoResults {
    fn into_results(self) -> Results;
}

impl IntoResults for Tensor {
    fn into_results(self) -> Results {
        smallvec![self]
    }
}

impl IntoResults for Vec<Tensor> {
    fn into_results(self) -> Results {
        Results::from_vec(self)
    }
}

impl<const N: usize> IntoResults for [Tensor; N] {
    fn into_results(self) -> Results {
        self.into_iter().collect()
    }
}

/// Runs the op with this code in [`OPS`].
pub fn call(code: usize, mut args: Args) -> Result<Results> {
    let (op, operands) = (row(OPS, code)?, args.operands());
    let results = (op.run)(&mut args).and_then(|results| args.finish().map(|()| results));
    results.map_err(|error| in_op(error, op.name, operands.iter().map(Tensor::describe)))
}

#[inline]
pub fn call_unary(code: usize, x: &Tensor) -> Result<Tensor> {
    let op = *row(UnaryOp::ALL, code)?;
    x.unary(op).map_err(|error| in_op(error, op.name(), [x.describe()]))
}

#[inline]
pub fn call_binary(code: usize, a: &Tensor, b: &Tensor) -> Result<Tensor> {
    let op = *row(BinaryOp::ALL, code)?;
    a.binary(op, b).map_err(|error| in_op(error, op.name(), [a.describe(), b.describe()]))
}

#[inline]
pub fn call_binary_scalar(code: usize, a: &Tensor, b: Scalar) -> Result<Tensor> {
    let op = *row(BinaryOp::ALL, code)?;
    a.binary_scalar(op, b).map_err(|error| in_op(error, op.name(), [a.describe(), b.to_string()]))
}

#[inline]
fn row<T>(table: &[T], code: usize) -> Result<&T> {
    table.get(code).ok_or_else(|| invalid!("no op has the code {code}"))
}

/// Names the op and its first few operands in front of a caller's mistake.
#[cold]
pub fn in_op(error: Error, op: &str, operands: impl IntoIterator<Item = String>) -> Error {
    const SHOWN: usize = 6;
    let Error::Invalid(text) = error else { return error };
    let mut operands: Vec<_> = operands.into_iter().take(SHOWN + 1).collect();
    if let Some(extra) = operands.get_mut(SHOWN) {
        *extra = "..".into();
    }
    if operands.is_empty() {
        invalid!("{op}: {text}")
    } else {
        invalid!("{op}({}): {text}", operands.join(", "))
    }
}
