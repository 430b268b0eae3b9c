//! Scaling by powers of two, which is exact, to keep a decomposition within range.

use faer::MatRef;

use crate::number::Number;

/// `value * 2^power`, by a plain product wherever that power is a number.
#[inline]
pub fn scale<T: Number>(value: T, power: i32) -> T {
    value.map_parts(|part| match power {
        -1022..=1023 => part * f64::from_bits(((power + 1023) as u64) << 52),
        _ => libm::scalbn(part, power),
    })
}

/// The power of two of the greatest magnitude.
pub fn exponent<T: Number>(values: impl Iterator<Item = T>) -> i32 {
    let greatest = values.fold(0, |greatest, value| value.size().to_bits().max(greatest));
    libm::frexp(f64::from_bits(greatest)).1
}

/// An even power of two that brings these values near 1. faer squares entries, and silently loses
/// those whose squares underflow or overflow.
pub fn even_exponent<T: Number>(values: impl Iterator<Item = T>) -> i32 {
    exponent(values) & !1
}

/// As [`exponent`], but never so great that dividing by it would lose the least value. Elimination
/// squares nothing, and a least value can decide its result.
pub fn lossless_exponent<T: Number>(values: impl Iterator<Item = T> + Clone) -> i32 {
    let greatest = exponent(values.clone());
    if greatest <= 0 {
        return greatest;
    }
    let below_each = values.map(|value| value.size().to_bits().wrapping_sub(1));
    let least = f64::from_bits(below_each.fold(u64::MAX, u64::min).wrapping_add(1));
    greatest.min((libm::frexp(least).1 + 960).max(0))
}

/// Writes `matrix * 2^power` in row-major order.
pub fn store<T: Number>(matrix: MatRef<T>, power: i32, out: &mut [T]) {
    for (i, row) in out.chunks_mut(matrix.ncols().max(1)).enumerate() {
        for (j, slot) in row.iter_mut().enumerate() {
            *slot = scale(matrix[(i, j)], power);
        }
    }
}

/// Writes the real parts of the first column, times `2^power`.
pub fn store_real<T: Number>(column: MatRef<T>, power: i32, out: &mut [f64]) {
    for (i, slot) in out.iter_mut().enumerate() {
        *slot = scale(column[(i, 0)].parts()[0], power);
    }
}
