//! What a tape notes of one primitive, and which of its tensors the gradient will need.

use tenon_backend::kernel::{
    Attention, BinaryOp, Decomposition, Fft, PoolOp, ReduceOp, Softmax, UnaryOp, Window,
};
use tenon_backend::{Backend, Layout, Shape};

/// A shape or a size in here is that of the first input.
#[derive(Clone)]
pub(crate) enum Step {
    /// A copy or a cast.
    Identity,
    Move(&'static dyn Backend),
    Permute(Shape),
    Slice(Slice),
    Broadcast(Shape),
    Reshape(Shape),
    Diagonal([usize; 2]),
    /// With the size of each part.
    Concat {
        axis: usize,
        sizes: Vec<usize>,
    },
    Update(Box<Layout>),
    Window(Box<(Layout, Shape)>),
    Pairs,
    Paired,
    Fft {
        options: Fft,
        size: usize,
    },
    Unary(UnaryOp),
    Binary(BinaryOp),
    Select,
    Reduce {
        op: ReduceOp,
        axes: usize,
        shape: Shape,
    },
    Scan {
        product: bool,
        axis: usize,
    },
    /// Whether each operand lies column by column, as its gradient then should.
    Matmul {
        by_columns: [bool; 2],
    },
    Softmax(Softmax),
    Norm {
        epsilon: f64,
        center: bool,
    },
    Gather {
        axis: usize,
        size: usize,
    },
    Scatter {
        axis: usize,
        add: bool,
    },
    Sort {
        descending: bool,
    },
    Conv {
        slide: Box<Slide>,
        groups: usize,
    },
    Pool {
        slide: Box<Slide>,
        op: PoolOp,
    },
    Attention(Attention),
    Unfold(Box<Slide>),
    Fold(Box<Slide>),
    Decompose(Decomposition),
    /// This and the next are whole ops, whose parts would give NaN where the op has a gradient.
    PseudoInverse,
    /// The result keeps the reduced axes.
    VectorNorm(f64),
    /// A function whose rule the caller has, under this number.
    Custom(i64),
    /// Something that has no rule, by name.
    Opaque(Box<str>),
}

#[derive(Clone, Copy)]
pub(crate) struct Slice {
    pub axis: usize,
    pub start: usize,
    pub step: isize,
    pub size: usize,
}

/// A window, the height and the width of the image, and how many positions it takes on each.
#[derive(Clone, Copy)]
pub(crate) struct Slide {
    pub window: Window,
    pub image: [usize; 2],
    pub positions: [usize; 2],
}

/// What the slope of an elementwise op is computed from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Basis {
    /// Nothing: it is zero wherever it exists.
    Flat,
    Constant,
    Inputs,
    Output,
}

pub(crate) fn unary_basis(op: UnaryOp) -> Basis {
    use UnaryOp::*;
    match op {
        Ceil | Floor | Round | Trunc | Sign | BitwiseInvert | IsFinite | IsInf | IsNan
        | Signbit | LogicalNot => Basis::Flat,
        Negative | Positive => Basis::Constant,
        Relu | Tan | Tanh | Exp | Sqrt | Sigmoid | Reciprocal => Basis::Output,
        Abs | Square | Acos | Acosh | Asin | Asinh | Atan | Atanh | Cos | Cosh | Sin | Sinh
        | Expm1 | Log | Log1p | Log2 | Log10 | Erf | Silu | Gelu | GeluTanh => Basis::Inputs,
    }
}

fn binary_basis(op: BinaryOp) -> Basis {
    use BinaryOp::*;
    match op {
        FloorDivide | BitwiseAnd | BitwiseOr | BitwiseXor | LeftShift | RightShift | Equal
        | NotEqual | Less | LessEqual | Greater | GreaterEqual | LogicalAnd | LogicalOr
        | LogicalXor => Basis::Flat,
        Add | Subtract => Basis::Constant,
        Multiply | Divide | Maximum | Minimum | Remainder | Pow | Atan2 | Copysign | Hypot
        | LogAddExp | NextAfter => Basis::Inputs,
    }
}

impl Step {
    /// Whether the gradient is zero, so that there is nothing to note.
    pub(super) fn is_flat(&self) -> bool {
        matches!(self, Self::Unary(op) if unary_basis(*op) == Basis::Flat)
            || matches!(self, Self::Binary(op) if binary_basis(*op) == Basis::Flat)
    }

    /// Whether the rule reads this input, given which inputs are to have a gradient.
    pub(super) fn saves_input(&self, input: usize, is_wanted: impl Fn(usize) -> bool) -> bool {
        match *self {
            Self::Unary(op) => unary_basis(op) == Basis::Inputs,
            Self::Binary(BinaryOp::Multiply) | Self::Matmul { .. } => {
                input < 2 && is_wanted(1 - input)
            }
            Self::Binary(BinaryOp::Divide) => input == 1 || is_wanted(1),
            Self::Binary(op) => binary_basis(op) == Basis::Inputs,
            Self::Conv { .. } => input == 1 || (input == 0 && is_wanted(1)),
            Self::Select => input == 0,
            Self::Gather { .. } | Self::Scatter { .. } => input == 1,
            Self::Reduce { op, .. } => op != ReduceOp::Sum,
            Self::Scan { product, .. } => product,
            Self::Pool { op, .. } => op == PoolOp::Max,
            Self::Norm { .. }
            | Self::Sort { .. }
            | Self::Attention(_)
            | Self::Decompose(_)
            | Self::PseudoInverse
            | Self::VectorNorm(_)
            | Self::Custom(_) => true,
            Self::Identity
            | Self::Move(_)
            | Self::Permute(_)
            | Self::Slice(_)
            | Self::Broadcast(_)
            | Self::Reshape(_)
            | Self::Diagonal(_)
            | Self::Concat { .. }
            | Self::Update(_)
            | Self::Window(_)
            | Self::Pairs
            | Self::Paired
            | Self::Fft { .. }
            | Self::Softmax(_)
            | Self::Unfold(_)
            | Self::Fold(_)
            | Self::Opaque(_) => false,
        }
    }

    #[expect(clippy::wildcard_enum_match_arm, reason = "a rule can't read what wasn't saved")]
    pub(super) fn saves_outputs(&self) -> bool {
        match *self {
            Self::Unary(op) => unary_basis(op) == Basis::Output,
            Self::Reduce { op, .. } => matches!(op, ReduceOp::Max | ReduceOp::Min),
            Self::Scan { product, .. } => product,
            Self::Pool { op, .. } => op == PoolOp::Max,
            Self::Softmax(_)
            | Self::Attention(_)
            | Self::Decompose(_)
            | Self::PseudoInverse
            | Self::VectorNorm(_)
            | Self::Custom(_) => true,
            _ => false,
        }
    }
}
