//! The rules of elementwise ops. Half types are computed in `float32`.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, LN_2, LN_10, SQRT_2};

use super::Gradients;
use crate::kernel::Backward;
use crate::kernel::BinaryOp::{self, *};
use crate::kernel::UnaryOp::{self, *};
use crate::ops::complex::{complex, conj, real};
use crate::ops::formula::{Formula, of};
use crate::tensor::step::{Basis, unary_basis};
use crate::tensor::tape::Node;
use crate::{Result, Tensor};

pub fn unary(op: UnaryOp, node: &Node, g: &Tensor) -> Result<Tensor> {
    let basis = match unary_basis(op) {
        Basis::Inputs => node.input(0),
        Basis::Output => &node.outputs[0],
        Basis::Constant | Basis::Flat => return g.unary(op),
    };
    let (basis, g) = (basis.working_float()?, g.working_float()?);
    Tensor::backward(Backward::Unary(op), &[&basis, &g], g.shape())
        .unwrap_or_else(|| composed(op, &basis, &g).get())
}

/// One over the slope of an inverse function with branch cuts. The roots are made from parts, since
/// adding `1 + 0i` would lose the sign of a zero, which tells the side of a cut.
fn inverse_slope(op: UnaryOp, z: &Tensor) -> Result<Tensor> {
    let [re, im] = z.parts()?;
    let (x, y) = if op == Asinh { (im.unary(Negative)?, re) } else { (re, im) };
    let root = |re: Formula, im: &Tensor| complex(&re.get()?, im)?.unary(Sqrt);
    let below =
        if op == Acosh { root(&x - 1.0, &y) } else { root(1.0 - of(&x), &y.unary(Negative)?) }?;
    let product = &below * root(&x + 1.0, &y);
    if op == Acos { -product } else { product }.get()
}

/// `basis` is the input `x` or the output `y`, as [`unary_basis`] says.
fn composed(op: UnaryOp, basis: &Tensor, g: &Tensor) -> Formula {
    let (x, y) = (basis, basis);
    let at_x = |op| of(x).map(op);
    match op {
        Relu => of(g).unless(of(y).with(LessEqual, 0.0), 0.0),
        Tan => g * (1.0 + y * y),
        Tanh => g * (1.0 - y * y),
        Exp => g * y,
        Sqrt => g / (y * 2.0),
        Sigmoid => g * y * (1.0 - of(y)),
        Reciprocal => -(g * y * y),
        Abs => g * at_x(Sign).then(conj),
        Square => g * x * 2.0,
        Acos | Acosh | Asin | Asinh if x.dtype().is_complex() => g / inverse_slope(op, x),
        Acos => -(g / (1.0 - x * x).map(Sqrt)),
        Acosh => g / ((x - 1.0).map(Sqrt) * (x + 1.0).map(Sqrt)),
        Asin => g / (1.0 - x * x).map(Sqrt),
        Asinh => g / of(x).with(Hypot, 1.0),
        Atan => g / (1.0 + x * x),
        Atanh => g / (1.0 - x * x),
        Cos => -(g * at_x(Sin)),
        Cosh => g * at_x(Sinh),
        Sin => g * at_x(Cos),
        Sinh => g * at_x(Cosh),
        Expm1 => g * at_x(Exp),
        Log => g / x,
        Log1p => g / (x + 1.0),
        Log2 => g / (x * LN_2),
        Log10 => g / (x * LN_10),
        Erf => g * (-(x * x)).map(Exp) * FRAC_2_SQRT_PI,
        Silu => g * gated(of(x), of(x)),
        Gelu => {
            let density = (x * x * -0.5).map(Exp) * (FRAC_2_SQRT_PI * FRAC_1_SQRT_2 / 2.0);
            g * (((x * FRAC_1_SQRT_2).map(Erf) + 1.0) * 0.5 + x * density)
        }
        GeluTanh => {
            let cubic =
                |factor: f64| (x * x * (0.044715 * factor) + 1.0) * x * (SQRT_2 * FRAC_2_SQRT_PI);
            g * gated(cubic(1.0), cubic(3.0))
        }
        Negative | Positive | Ceil | Floor | Round | Trunc | Sign | BitwiseInvert | IsFinite
        | IsInf | IsNan | Signbit | LogicalNot => unreachable!("the slope of {op:?} is constant"),
    }
}

/// The slope of `x * sigmoid(u)`, given `u` and `x` times its slope.
fn gated(u: Formula, stretch: Formula) -> Formula {
    u.map(Sigmoid).then(|gate| (gate * (stretch * (1.0 - of(gate)) + 1.0)).get())
}

pub fn binary(op: BinaryOp, node: &Node, g: &Tensor) -> Result<Gradients> {
    if op == Add || op == Subtract {
        return node.each(|i| if op == Add || i == 0 { Ok(g.clone()) } else { g.unary(Negative) });
    }
    let wide = |i: usize| node.inputs[i].saved.as_ref().map(Tensor::working_float).transpose();
    let (saved, g) = ([wide(0)?, wide(1)?], &*g.working_float()?);
    let input = |i: usize| saved[i].as_deref().expect("a step saves what its rule reads");
    node.each(|i| {
        match (op, i) {
            (Multiply, _) => g * input(1 - i),
            (Divide, 0) => g / input(1),
            _ => of_both(op, i, [input(0), input(1)], g),
        }
        .get()
    })
}

/// The gradient of input `i`, where that takes both inputs.
fn of_both(op: BinaryOp, i: usize, [a, b]: [&Tensor; 2], g: &Tensor) -> Formula {
    let (own, other) = if i == 0 { (a, b) } else { (b, a) };
    let is_zero = |x: &Tensor| of(x).with(Equal, 0.0);
    let shared =
        |loses| of(g).unless(a.binary(Equal, b), g * 0.5).unless(own.binary(loses, other), 0.0);
    match op {
        Divide => -(g * (a / b / b)),
        Maximum => shared(Less),
        Minimum => shared(Greater),
        Remainder if i == 0 => of(g),
        Remainder => -(g * a.binary(FloorDivide, b)),
        Pow if i == 0 => {
            (g * b * of(a).with(Pow, (b - 1.0).unless(is_zero(b), 0.0))).unless(is_zero(b), 0.0)
        }
        Pow => {
            let is_flat = is_zero(a).with(LogicalAnd, of(b).then(real).with(GreaterEqual, 0.0));
            g * a.binary(Pow, b) * of(a).unless(is_flat, 1.0).map(Log)
        }
        Atan2 => {
            let scaled = Formula::from(a.binary(Hypot, b)).then(|radius| {
                let radius = of(radius).unless(is_zero(radius), f64::INFINITY).get()?;
                (g * (other / &radius / &radius)).get()
            });
            if i == 0 { scaled } else { -scaled }
        }
        Copysign if i == 0 => {
            let slope = of(a).map(Sign);
            g * slope.then(|sign| of(sign).unless(b.unary(Signbit), -of(sign)).get())
        }
        NextAfter if i == 0 => of(g).unless(a.binary(Equal, b), 0.0),
        Copysign | NextAfter => g.zeros_like().into(),
        Hypot => g * (own / a.binary(Hypot, b)),
        LogAddExp => g * (own - other).map(Sigmoid),
        Add | Subtract | Multiply | FloorDivide | BitwiseAnd | BitwiseOr | BitwiseXor
        | LeftShift | RightShift | Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual
        | LogicalAnd | LogicalOr | LogicalXor => unreachable!("the slope of {op:?} takes less"),
    }
}

pub fn select(node: &Node, g: &Tensor) -> Result<Gradients> {
    let (condition, zeros) = (node.input(0), g.zeros_like()?);
    node.each(|i| if i == 1 { condition.select(g, &zeros) } else { condition.select(&zeros, g) })
}
