//! Bounds on the integers that a kernel gives, from those on its inputs. With them, an index is
//! checked without waiting for the GPU.

use tenon_backend::kernel::{BinaryOp, Distribution, Random, ReduceOp};
use tenon_backend::{Array, DType, Extent, Kernel, Kind, Output, Scalar};

fn whole_range(dtype: DType) -> Option<Extent> {
    if dtype == DType::Bool { Some([0, 1]) } else { dtype.integer_range().map(Into::into) }
}

fn of(x: &Array) -> Option<Extent> {
    x.storage().extent(x.dtype()).or(whole_range(x.dtype()))
}

fn spanning(values: impl IntoIterator<Item = Option<i128>>) -> Option<Extent> {
    let widen =
        |[least, most]: Extent, value: Option<i128>| Some([least.min(value?), most.max(value?)]);
    values.into_iter().try_fold([i128::MAX, i128::MIN], widen)
}

fn union(a: Extent, b: Extent) -> Option<Extent> {
    spanning(a.into_iter().chain(b).map(Some))
}

#[expect(clippy::wildcard_enum_match_arm, reason = "no bounds are always right")]
fn of_binary(op: BinaryOp, a: Extent, b: Extent) -> Option<Extent> {
    // Each of these rises or falls steadily in either operand, so its extremes are at the corners.
    let corners = |f: fn(i128, i128) -> Option<i128>| {
        spanning(a.into_iter().flat_map(|x| b.map(|y| f(x, y))))
    };
    match op {
        BinaryOp::Add => corners(i128::checked_add),
        BinaryOp::Subtract => corners(i128::checked_sub),
        BinaryOp::Multiply => corners(i128::checked_mul),
        BinaryOp::Minimum => corners(|x, y| Some(x.min(y))),
        BinaryOp::Maximum => corners(|x, y| Some(x.max(y))),
        BinaryOp::FloorDivide if b[0] > 0 => corners(i128::checked_div_euclid),
        BinaryOp::Remainder if b[0] > 0 => Some([0, b[1] - 1]),
        _ => None,
    }
}

/// On all of the output's storage, once the kernel has run.
#[expect(clippy::wildcard_enum_match_arm, reason = "no bounds are always right")]
pub fn after(kernel: &Kernel, inputs: &[&Array], out: &Output) -> Option<Extent> {
    let [least, most] = whole_range(out.dtype)?;
    let count = out.layout.len() as i128;
    let last_axis = || inputs[0].shape().last().map_or(1, |&size| size as i128);
    let extent = match *kernel {
        Kernel::Fill(bits) => {
            let spare = 64 - 8 * out.dtype.size();
            let signed = i128::from((bits << spare) as i64 >> spare);
            [if out.dtype.kind() == Kind::Signed {
                signed
            } else {
                (bits << spare >> spare).into()
            }; 2]
        }
        Kernel::Range { start: Scalar::Int(start), step: Scalar::Int(step) } => {
            let [first, last] = [0, count - 1].map(|i| i128::from(start) + i * i128::from(step));
            // It is computed in `i64`, whatever the dtype.
            i64::try_from(last).ok().and(union([first; 2], [last; 2]))?
        }
        Kernel::Random(Random { distribution: Distribution::Below(bound @ 1..), .. }) => {
            [0, i128::from(bound) - 1]
        }
        Kernel::Copy if out.layout.len() * out.dtype.size() < out.storage.size() => {
            union(of(inputs[0])?, out.storage.extent(out.dtype)?)?
        }
        Kernel::Copy
        | Kernel::Cast
        | Kernel::Gather { .. }
        | Kernel::Sort { .. }
        | Kernel::Reduce { op: ReduceOp::Min | ReduceOp::Max, .. } => of(inputs[0])?,
        Kernel::Where => union(of(inputs[1])?, of(inputs[2])?)?,
        Kernel::Binary(op) => of_binary(op, of(inputs[0])?, of(inputs[1])?)?,
        Kernel::Reduce { op: ReduceOp::Sum, .. } => {
            of_binary(BinaryOp::Multiply, of(inputs[0])?, [inputs[0].len() as i128 / count; 2])?
        }
        Kernel::Reduce { op: ReduceOp::ArgMin | ReduceOp::ArgMax, .. } => {
            [0, inputs[0].len() as i128 / count - 1]
        }
        Kernel::ArgSort { .. } => [0, last_axis() - 1],
        Kernel::Nonzero => [0, inputs[0].len() as i128 - 1],
        _ => return None,
    };
    // Beyond the dtype, some have wrapped.
    (least <= extent[0] && extent[1] <= most).then_some(extent)
}
