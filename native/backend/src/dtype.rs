//! Element types, and NumPy 2's rules for mixing them.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Bool,
    Signed,
    Unsigned,
    Float,
    Complex,
}

/// The bytes in one element. Code that only moves bits matches on this.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    One = 1,
    Two = 2,
    Four = 4,
    Eight = 8,
    Sixteen = 16,
}

macro_rules! dtypes {
    ($($code:literal $variant:ident $name:literal $kind:ident $width:ident $javadoc:literal;)*) => {
        /// An element type. The discriminants are the codes that Java and the CUDA kernels have.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum DType {
            $($variant = $code),*
        }

        impl DType {
            pub const ALL: [DType; [$($code),*].len()] = [$($variant),*];

            /// All but the complex ones.
            pub fn reals() -> impl Iterator<Item = Self> + Clone {
                Self::ALL.into_iter().filter(|dtype| !dtype.is_complex())
            }

            pub fn from_code(code: i64) -> Option<Self> {
                match code {
                    $($code => Some($variant),)*
                    _ => None,
                }
            }

            pub fn name(self) -> &'static str {
                match self {
                    $($variant => $name),*
                }
            }

            /// The comment of its constant in Java.
            pub fn javadoc(self) -> &'static str {
                match self {
                    $($variant => $javadoc),*
                }
            }

            #[inline]
            pub const fn kind(self) -> Kind {
                match self {
                    $($variant => Kind::$kind),*
                }
            }

            #[inline]
            pub const fn width(self) -> Width {
                match self {
                    $($variant => Width::$width),*
                }
            }
        }
    };
}

// The order is that of Java's enum, which is promised: a new row goes last, with the next code.
dtypes! {
    0 Bool "bool" Bool One "True or false, in one byte.";
    1 I8 "int8" Signed One "A signed 8-bit integer.";
    2 I16 "int16" Signed Two "A signed 16-bit integer.";
    3 I32 "int32" Signed Four "A signed 32-bit integer.";
    4 I64 "int64" Signed Eight "A signed 64-bit integer.";
    5 U8 "uint8" Unsigned One "An unsigned 8-bit integer.";
    6 U16 "uint16" Unsigned Two "An unsigned 16-bit integer.";
    7 U32 "uint32" Unsigned Four "An unsigned 32-bit integer.";
    8 U64 "uint64" Unsigned Eight "An unsigned 64-bit integer.";
    9 F16 "float16" Float Two "An IEEE 754 half-precision float, computed in {@link #FLOAT32}.";
    10 BF16 "bfloat16" Float Two "The upper half of a {@link #FLOAT32}, in which it is computed.";
    11 F32 "float32" Float Four "Java's {@code float}.";
    12 F64 "float64" Float Eight "Java's {@code double}.";
    13 C64 "complex64" Complex Eight "A complex number: two {@link #FLOAT32} parts, the real first.";
    14 C128 "complex128" Complex Sixteen "A complex number: two {@link #FLOAT64} parts, the real first.";
}

use DType::*;

impl DType {
    /// Bytes in one element.
    #[inline]
    pub const fn size(self) -> usize {
        self.width() as usize
    }

    /// Whether it is a real float.
    pub fn is_float(self) -> bool {
        match self.kind() {
            Kind::Float => true,
            Kind::Bool | Kind::Signed | Kind::Unsigned | Kind::Complex => false,
        }
    }

    #[inline]
    pub const fn is_complex(self) -> bool {
        matches!(self.kind(), Kind::Complex)
    }

    /// Whether it is a real or a complex float, and so can hold a NaN and have a gradient.
    pub fn is_inexact(self) -> bool {
        self.is_float() || self.is_complex()
    }

    /// The type of each part of a complex number; any other type stays.
    pub fn real(self) -> Self {
        match self {
            C64 => F32,
            C128 => F64,
            Bool | I8 | I16 | I32 | I64 | U8 | U16 | U32 | U64 | F16 | BF16 | F32 | F64 => self,
        }
    }

    pub fn is_integer(self) -> bool {
        match self.kind() {
            Kind::Signed | Kind::Unsigned => true,
            Kind::Bool | Kind::Float | Kind::Complex => false,
        }
    }

    pub const fn is_half(self) -> bool {
        match self {
            F16 | BF16 => true,
            Bool | I8 | I16 | I32 | I64 | U8 | U16 | U32 | U64 | F32 | F64 | C64 | C128 => false,
        }
    }

    /// Whether its arithmetic has the precision and the range of `float32`.
    pub const fn computes_in_f32(self) -> bool {
        match self {
            F16 | BF16 | F32 | C64 => true,
            Bool | I8 | I16 | I32 | I64 | U8 | U16 | U32 | U64 | F64 | C128 => false,
        }
    }

    /// The least and greatest values of an integer type or of `bool`.
    pub fn integer_range(self) -> Option<(i128, i128)> {
        let bits = 8 * self.size();
        match self.kind() {
            Kind::Bool => Some((0, 1)),
            Kind::Signed => Some((-(1 << (bits - 1)), (1 << (bits - 1)) - 1)),
            Kind::Unsigned => Some((0, (1 << bits) - 1)),
            Kind::Float | Kind::Complex => None,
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
        let is_wider = small.size() < large.size();
        let as_floats = || small.smallest_float().promote(large.smallest_float());
        match (small.kind(), large.kind()) {
            (Kind::Complex, _) | (_, Kind::Complex) => {
                if small.real().promote(large.real()) == F32 { C64 } else { C128 }
            }
            (Kind::Bool, _) => large,
            (_, Kind::Bool) => small,
            // Neither half type holds the other.
            (Kind::Float, Kind::Float) if large.is_half() => F32,
            (Kind::Signed | Kind::Unsigned, Kind::Float) if !is_wider => as_floats(),
            (Kind::Signed | Kind::Unsigned | Kind::Float, Kind::Float) => large,
            (Kind::Float, Kind::Signed | Kind::Unsigned) => as_floats(),
            (Kind::Signed, Kind::Signed) | (Kind::Unsigned, Kind::Unsigned) => large,
            (Kind::Unsigned, Kind::Signed) if is_wider => large,
            (Kind::Unsigned, Kind::Signed) | (Kind::Signed, Kind::Unsigned) => {
                [I16, I32, I64].into_iter().find(|t| t.size() > large.size()).unwrap_or(F64)
            }
        }
    }

    /// The smallest type that holds all of these, unless there are none.
    pub fn promote_all(dtypes: impl Iterator<Item = Self> + Clone) -> Option<Self> {
        // Floats first, as in NumPy: `int8`, `uint8` and `float16` give `float16` in any order.
        let floats = dtypes.clone().filter(|dtype| dtype.is_inexact());
        floats.chain(dtypes).reduce(Self::promote)
    }

    /// The type in which NumPy computes `exp` and its like.
    pub fn smallest_float(self) -> Self {
        match self {
            Bool | I8 | U8 => F16,
            I16 | U16 => F32,
            I32 | U32 | I64 | U64 => F64,
            F16 | BF16 | F32 | F64 | C64 | C128 => self,
        }
    }

    /// This type if it is inexact, else `float64`: the type of a quotient or a mean.
    pub fn or_float64(self) -> Self {
        match self.kind() {
            Kind::Float | Kind::Complex => self,
            Kind::Bool | Kind::Signed | Kind::Unsigned => F64,
        }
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
            Kind::Float | Kind::Complex => self.widened(),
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
    fn a_list_promotes_alike_in_any_order() {
        for list in [[I8, U8, F16], [F16, U8, I8], [U8, F16, I8]] {
            assert_eq!(DType::promote_all(list.into_iter()), Some(F16));
        }
        assert_eq!(DType::promote_all([I8, U8].into_iter()), Some(I16));
    }

    #[test]
    fn bfloat16_promotes_like_float16() {
        for (other, expected) in [(U8, BF16), (I16, F32), (I32, F64), (F16, F32), (F32, F32)] {
            assert_eq!(BF16.promote(other), expected, "{other}");
        }
    }
}
