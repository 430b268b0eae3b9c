//! Ops that treat each element alone: promotion and broadcasting.

use super::axes::broadcast_shapes;
use crate::kernel::{BinaryOp, ReduceOp, Rule, UnaryOp};
use crate::{DType, Kind, Result, Scalar, Tensor, ensure, invalid};

/// Up to this many elements, the fixed costs of an op outweigh its loop.
const FEW: usize = 256;

impl Tensor {
    pub fn unary(&self, op: UnaryOp) -> Result<Self> {
        let dtype = computes_in(op.rule(), self.dtype(), self.dtype())?;
        if dtype.is_complex() {
            return self.complex_unary(op);
        }
        self.cast(dtype)?.map_unary(op)
    }

    pub fn binary(&self, op: BinaryOp, other: &Self) -> Result<Self> {
        let dtype = self.dtype();
        let is_plain = op != BinaryOp::Pow && !dtype.is_complex() && other.dtype() == dtype;
        if is_plain
            && op.rule().computes_in(dtype, dtype) == Some(dtype)
            && self.shape().iter().eq(other.shape())
        {
            return self.map_binary(op, other);
        }
        self.promoted_binary(op, other)
    }

    #[inline(never)]
    fn promoted_binary(&self, op: BinaryOp, other: &Self) -> Result<Self> {
        let dtype = computes_in(op.rule(), self.dtype(), other.dtype())?;
        if op.rule() == Rule::Test && dtype.is_float() && self.is_integer() && other.is_integer() {
            return compare_mixed_signs(op, self, other);
        }
        let shape = broadcast_shapes(self.shape(), other.shape())?;
        let (a, b) = (self.cast(dtype)?, other.cast(dtype)?);
        if op == BinaryOp::Pow
            && dtype.kind() == Kind::Signed
            && !shape.contains(&0)
            && b.known_extent().is_none_or(|[least, _]| least < 0)
        {
            let least = b.extreme::<i64>(ReduceOp::Min)?;
            ensure!(least >= 0, "an integer can't be raised to the negative power {least}");
        }
        let (a, b) = (a.broadcast(&shape)?, b.broadcast(&shape)?);
        if dtype.is_complex() { a.complex_binary(op, &b) } else { a.map_binary(op, &b) }
    }

    /// The number takes this tensor's dtype, unless it is of a higher kind.
    pub fn binary_scalar(&self, op: BinaryOp, number: Scalar) -> Result<Self> {
        let dtype = computes_in(op.rule(), self.dtype(), number.dtype_beside(self.dtype()))?;
        if op == BinaryOp::Pow && number.to::<f64>() == 2.0 {
            return self.cast(dtype)?.unary(UnaryOp::Square);
        }
        if op == BinaryOp::Pow
            && dtype.is_complex()
            && let Some(power) = self.complex_whole_power(number.to())
        {
            return power;
        }
        // A comparison with a number that the dtype can't hold still has an answer.
        let own = if op.rule() == Rule::Test && !number.fits(dtype) { DType::I64 } else { dtype };
        // A few copies of the number cost less than reading one through a broadcast view.
        let is_plain = self.backend().is_host() && !self.is_traced() && !self.is_captured();
        let is_small = self.len() <= FEW && self.layout().is_contiguous();
        let shape = if is_plain && is_small { self.shape() } else { &[] };
        self.binary(op, &Tensor::full(self.backend(), own, shape, number)?)
    }

    pub(crate) fn binary_float(&self, op: BinaryOp, number: f64) -> Result<Self> {
        self.binary_scalar(op, Scalar::Float(number))
    }

    pub(crate) fn binary_int(&self, op: BinaryOp, number: i64) -> Result<Self> {
        self.binary_scalar(op, Scalar::Int(number))
    }

    /// This tensor where `keep` is true, and `number` elsewhere.
    pub(crate) fn or_number(&self, keep: &Self, number: f64) -> Result<Self> {
        select(keep, self, &Tensor::scalar(self.backend(), self.dtype(), Scalar::Float(number))?)
    }

    fn is_integer(&self) -> bool {
        self.dtype().is_integer()
    }
}

#[inline]
fn computes_in(rule: Rule, a: DType, b: DType) -> Result<DType> {
    rule.computes_in(a, b).ok_or_else(|| invalid!("not defined for {}", a.promote(b)))
}

/// `uint64` and a signed type promote to `float64`, which can't tell large integers apart.
#[cold]
fn compare_mixed_signs(op: BinaryOp, a: &Tensor, b: &Tensor) -> Result<Tensor> {
    let signed = if a.dtype() == DType::U64 { b } else { a };
    let by_sign = a.cast(DType::F64)?.binary(op, b)?;
    let by_bits = a.cast(DType::U64)?.binary(op, &*b.cast(DType::U64)?)?;
    select(&signed.binary_int(BinaryOp::Less, 0)?, &by_sign, &by_bits)
}

pub fn astype(x: &Tensor, dtype: DType) -> Result<Tensor> {
    Ok(x.cast(dtype)?.into_owned())
}

/// `where`, which Rust reserves.
pub fn select(condition: &Tensor, yes: &Tensor, no: &Tensor) -> Result<Tensor> {
    let dtype = yes.dtype().promote(no.dtype());
    let shape = broadcast_shapes(&broadcast_shapes(condition.shape(), yes.shape())?, no.shape())?;
    let (condition, yes, no) = (condition.cast(DType::Bool)?, yes.cast(dtype)?, no.cast(dtype)?);
    condition.broadcast(&shape)?.select(&*yes.broadcast(&shape)?, &*no.broadcast(&shape)?)
}

/// As [`select`], with a number for the true elements if `number_first`, and else for the false.
pub fn select_number(
    condition: &Tensor,
    values: &Tensor,
    number: Scalar,
    number_first: bool,
) -> Result<Tensor> {
    let number = Tensor::scalar(values.backend(), number.dtype_beside(values.dtype()), number)?;
    let [yes, no] = if number_first { [&number, values] } else { [values, &number] };
    select(condition, yes, no)
}

/// Integers give `int64`, and floats `float64`.
pub fn select_numbers(condition: &Tensor, yes: Scalar, no: Scalar) -> Result<Tensor> {
    let yes = Tensor::scalar(condition.backend(), yes.dtype_beside(DType::I64), yes)?;
    select_number(condition, &yes, no, false)
}

/// To so many places after the point, or before it if that is negative, with ties to even.
pub fn round(x: &Tensor, decimals: i64) -> Result<Tensor> {
    use BinaryOp::*;
    if x.dtype().is_complex() {
        return x.map_parts(|part| round(part, decimals));
    } else if decimals == 0 || decimals > 0 && !x.dtype().is_float() {
        return x.unary(UnaryOp::Round);
    } else if !x.dtype().is_float() {
        return round_integers(x, decimals.unsigned_abs());
    }
    // Parsing gives the nearest float on every system, as `powi` doesn't.
    let power = format!("1e{}", decimals.unsigned_abs()).parse().expect("it is a number");
    let (wide, [there, back]) =
        (x.working_float()?, if decimals > 0 { [Multiply, Divide] } else { [Divide, Multiply] });
    let whole = wide.binary_float(there, power)?.unary(UnaryOp::Round)?;
    let rounded = whole.binary_float(back, power)?;
    // What is not finite once scaled has no such places; and zero stays, whatever the power.
    let rounded = select(&whole.binary_float(Equal, 0.0)?, &whole, &rounded)?;
    let mended = select(&whole.unary(UnaryOp::IsFinite)?, &rounded, wide.detached())?;
    mended.into_dtype(x.dtype())
}

fn round_integers(x: &Tensor, places: u64) -> Result<Tensor> {
    use BinaryOp::*;
    ensure!(x.dtype() != DType::Bool, "not defined for bool");
    let wide = x.cast(x.dtype().accumulator())?;
    if places > 18 + u64::from(wide.dtype() == DType::U64) {
        return Tensor::zeros(x.backend(), x.dtype(), x.shape());
    }
    let half =
        Tensor::scalar(x.backend(), wide.dtype(), Scalar::Int(5 * 10i64.pow(places as u32 - 1)))?;
    let unit = half.binary(Add, &half)?;
    let (units, rest) = (wide.binary(FloorDivide, &unit)?, wide.binary(Remainder, &unit)?);
    // An odd number of units tips a tie upward.
    let is_up = rest.binary(Add, &units.binary_int(BitwiseAnd, 1)?)?.binary(Greater, &half)?;
    units.binary(Add, &is_up)?.binary(Multiply, &unit)?.into_dtype(x.dtype())
}

pub fn clip(x: &Tensor, min: Option<&Tensor>, max: Option<&Tensor>) -> Result<Tensor> {
    let raised = min.map_or(Ok(x.clone()), |min| bounded(x, BinaryOp::Maximum, min))?;
    max.map_or(Ok(raised.clone()), |max| bounded(&raised, BinaryOp::Minimum, max))
}

/// As the maximum or the minimum, but at a tie all of the gradient is that of `x`.
fn bounded(x: &Tensor, op: BinaryOp, bound: &Tensor) -> Result<Tensor> {
    let values = x.detached().binary(op, bound.detached())?;
    if !x.is_traced() && !bound.is_traced() {
        return Ok(values);
    }
    values.with_gradient_of(&select(&values.binary(BinaryOp::Equal, x)?, x, bound)?)
}

pub fn clip_numbers(x: &Tensor, min: Scalar, max: Scalar) -> Result<Tensor> {
    let mut clipped = x.cast(min.dtype_beside(x.dtype()))?.into_owned();
    if clipped.is_traced() {
        let bound = |number| Tensor::scalar(x.backend(), x.dtype(), number);
        return clip(x, Some(&bound(min)?), Some(&bound(max)?));
    }
    let (least, greatest) = clipped.dtype().integer_range().unwrap_or((i128::MIN, i128::MAX));
    // An integer bound beyond the dtype's own does nothing, so it needn't fit.
    if !matches!(min, Scalar::Int(min) if i128::from(min) <= least) {
        clipped = clipped.binary_scalar(BinaryOp::Maximum, min)?;
    }
    if !matches!(max, Scalar::Int(max) if i128::from(max) >= greatest) {
        clipped = clipped.binary_scalar(BinaryOp::Minimum, max)?;
    }
    Ok(clipped)
}

/// `|a - b| <= absolute + relative * |b|`; infinities are close to themselves, NaN to nothing.
pub fn is_close(a: &Tensor, b: &Tensor, relative: f64, absolute: f64) -> Result<Tensor> {
    use BinaryOp::*;
    ensure!(
        relative >= 0.0 && absolute >= 0.0,
        "tolerances {relative} and {absolute} must be >= 0"
    );
    let dtype = a.dtype().promote(b.dtype()).or_float64().widened();
    let (a, b) = (a.detached().cast(dtype)?, b.detached().cast(dtype)?);
    let allowed = b.unary(UnaryOp::Abs)?.binary_float(Multiply, relative)?;
    let allowed = allowed.binary_float(Add, absolute)?;
    let near = a.binary(Subtract, &b)?.unary(UnaryOp::Abs)?.binary(LessEqual, &allowed)?;
    near.binary(LogicalAnd, &b.unary(UnaryOp::IsFinite)?)?.binary(LogicalOr, &a.binary(Equal, &b)?)
}

/// The dtype that holds all of `tensors`, of which there must be one at least.
pub fn common_dtype(tensors: &[Tensor]) -> Result<DType> {
    let dtype = DType::promote_all(tensors.iter().map(Tensor::dtype));
    dtype.ok_or_else(|| invalid!("needs at least one tensor"))
}
