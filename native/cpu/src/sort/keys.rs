//! Maps the bits of a dtype to unsigned keys of the same width, which order as the values do.

use std::ops::{BitAnd, BitXor, Not};

use tenon_backend::{DType, Element, Kind, Scalar};

/// An unsigned integer.
pub trait Word:
    Element + Ord + Into<u64> + BitAnd<Output = Self> + BitXor<Output = Self> + Not<Output = Self>
{
}

impl Word for u8 {}
impl Word for u16 {}
impl Word for u32 {}
impl Word for u64 {}

#[derive(Clone, Copy)]
pub struct Keys<W> {
    sign: W,
    /// What is flipped in a value whose sign bit is clear, and in one whose sign bit is set.
    flips: [W; 2],
    /// The bits of infinity; for an integer, more than any magnitude.
    infinity: W,
    /// The bits of -0; for an integer, of 0.
    minus_zero: W,
    /// Flipped last.
    direction: W,
}

impl<W: Word> Keys<W> {
    pub fn new(dtype: DType, descending: bool) -> Self {
        let (zero, all) = (W::default(), !W::default());
        let sign = (1u64 << (8 * dtype.size() - 1)).cast::<W>();
        let flips = match dtype.kind() {
            Kind::Bool | Kind::Unsigned => [zero, zero],
            Kind::Signed => [sign, sign],
            Kind::Float => [sign, all],
            Kind::Complex => unreachable!("complex numbers have no order"),
        };
        let infinity =
            Scalar::Float(f64::INFINITY).to_bits(dtype).ok().filter(|_| dtype.is_float());
        Self {
            sign,
            flips,
            infinity: infinity.map_or(all, Element::cast),
            minus_zero: if dtype.is_float() { sign } else { zero },
            direction: if descending { all } else { zero },
        }
    }

    /// A key from which [`Self::value`] gives the value back, but for the bits of a NaN.
    #[inline(always)]
    pub fn exact(self, bits: W) -> W {
        let bits = if bits & !self.sign > self.infinity { !self.sign } else { bits };
        bits ^ self.direction ^ if bits < self.sign { self.flips[0] } else { self.flips[1] }
    }

    #[inline(always)]
    pub fn value(self, key: W) -> W {
        let key = key ^ self.direction;
        key ^ if key < self.sign { self.flips[1] } else { self.flips[0] }
    }

    /// A key that is the same for equal values: both zeros share one.
    #[inline(always)]
    pub fn rank(self, bits: W) -> W {
        self.exact(if bits == self.minus_zero { W::default() } else { bits })
    }
}
