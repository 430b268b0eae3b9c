//! Element types, and NumPy 2's rules for mixing them.

use std::fmt;

/// An element type. The discriminants are the codes that Java's `DType` passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DType {
    /// One byte, always 0 or 1.
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F16,
    BF16,
    F32,
    F64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Bool,
    Signed,
    Unsigned,
    Float,
}

use DType::*;

impl DType {
    pub const ALL: [DType; 13] = [Bool, I8, I16, I32, I64, U8, U16, U32, U64, F16, BF16, F32, F64];

    pub fn from_code(code: i64) -> Option<Self> {
        Self::ALL.get(usize::try_from(code).ok()?).copied()
    }

    pub fn name(self) -> &'static str {
        const NAMES: [&str; 13] = [
            "bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64",
            "float16", "bfloat16", "float32", "float64",
        ];
        NAMES[self as usize]
    }

    /// Bytes in one element.
    #[inline]
    pub const fn size(self) -> usize {
        match self {
            Bool | I8 | U8 => 1,
            I16 | U16 | F16 | BF16 => 2,
            I32 | U32 | F32 => 4,
            I64 | U64 | F64 => 8,
        }
    }

    #[inline]
    pub const fn kind(self) -> Kind {
        match self {
            Bool => Kind::Bool,
            I8 | I16 | I32 | I64 => Kind::Signed,
            U8 | U16 | U32 | U64 => Kind::Unsigned,
            F16 | BF16 | F32 | F64 => Kind::Float,
        }
    }

    pub fn is_float(self) -> bool {
        self.kind() == Kind::Float
    }

    pub fn is_integer(self) -> bool {
        matches!(self.kind(), Kind::Signed | Kind::Unsigned)
    }

    pub fn is_half(self) -> bool {
        matches!(self, F16 | BF16)
    }

    /// The least and greatest values of an integer type or of `bool`.
    pub fn integer_range(self) -> Option<(i128, i128)> {
        let bits = 8 * self.size();
        match self.kind() {
            Kind::Bool => Some((0, 1)),
            Kind::Signed => Some((-(1 << (bits - 1)), (1 << (bits - 1)) - 1)),
            Kind::Unsigned => Some((0, (1 << bits) - 1)),
            Kind::Float => None,
        }
    }

    /// The smallest type that holds both, as `numpy.promote_types` has it.
    #[inline]
    pub fn promote(self, other: Self) -> Self {
        if self == other {
            return self;
        }
        let (small, large) =
            if self.size() <= other.size() { (self, other) } else { (other, self) };
        match (small.kind(), large.kind()) {
            (Kind::Bool, _) => large,
            (_, Kind::Bool) => small,
            // Neither half type holds the other.
            (Kind::Float, Kind::Float) if large.is_half() => F32,
            (Kind::Float, Kind::Float) => large,
            (_, Kind::Float) if small.size() < large.size() => large,
            (_, Kind::Float) | (Kind::Float, _) => {
                small.smallest_float().promote(large.smallest_float())
            }
            (a, b) if a == b => large,
            (Kind::Unsigned, _) if small.size() < large.size() => large,
            _ => [I16, I32, I64].into_iter().find(|t| t.size() > large.size()).unwrap_or(F64),
        }
    }

    /// The type in which NumPy computes `exp` and its like.
    pub fn smallest_float(self) -> Self {
        match self {
            Bool | I8 | U8 => F16,
            I16 | U16 => F32,
            I32 | U32 | I64 | U64 => F64,
            float => float,
        }
    }

    /// This type if it is a float, else `float64`: the type of a quotient or a mean.
    pub fn or_float64(self) -> Self {
        if self.is_float() { self } else { F64 }
    }

    /// `float32` for the half types, which are only stored; any other type stays.
    pub fn widened(self) -> Self {
        if self.is_half() { F32 } else { self }
    }

    /// The type in which sums and products accumulate.
    pub fn accumulator(self) -> Self {
        match self.kind() {
            Kind::Bool | Kind::Signed => I64,
            Kind::Unsigned => U64,
            Kind::Float => self.widened(),
        }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn promotion_is_symmetric_and_absorbs_its_inputs() {
        for a in DType::ALL {
            for b in DType::ALL {
                let both = a.promote(b);
                assert_eq!(both, b.promote(a), "{a} {b}");
                assert_eq!(both, both.promote(a), "{a} {b}");
            }
        }
    }

    #[test]
    fn bfloat16_promotes_like_float16() {
        for (other, expected) in [(U8, BF16), (I16, F32), (I32, F64), (F16, F32), (F32, F32)] {
            assert_eq!(BF16.promote(other), expected, "{other}");
        }
    }
}
