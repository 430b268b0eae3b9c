//! Decodes what Java's `Call` wrote: tensors, and everything else as 64-bit words.

use smallvec::SmallVec;
use tenon_tensor::ops::assembly::PadMode;
use tenon_tensor::ops::attention::Causal;
use tenon_tensor::ops::axes::Axes;
use tenon_tensor::ops::fft::{self, Norm};
use tenon_tensor::ops::losses::Reduction;
use tenon_tensor::ops::subscript::Item;
use tenon_tensor::ops::vision::ResizeMode;
use tenon_tensor::{
    Backend, DType, Error, Result, Scalar, Shape, Tensor, ensure, invalid, to_shape,
};

use crate::devices;
use crate::wire::{WireEnum, wire_enum};

/// Far more than any list of sizes, axes or indices needs, and few enough to copy without failing.
const LONGEST_LIST: usize = 2048;
const LONGEST_TEXT: usize = 1 << 16;

pub struct Arguments<'a> {
    pub tensors: &'a [Tensor],
    pub words: &'a [i64],
}

pub fn drift() -> Error {
    invalid!("the arguments don't match the op table, which is a bug in Tenon")
}

impl<'a> Arguments<'a> {
    fn read<T: Argument<'a>>(&mut self) -> Result<T::Value> {
        T::read(self)
    }

    fn word(&mut self) -> Result<i64> {
        self.words.split_off_first().copied().ok_or_else(drift)
    }

    fn count(&mut self, most: usize) -> Result<usize> {
        let count = usize::try_from(self.word()?).map_err(|_| drift())?;
        ensure!(
            count <= most,
            "an argument has {count} items, which is more than the limit of {most}"
        );
        Ok(count)
    }

    fn list(&mut self, most: usize) -> Result<&'a [i64]> {
        let count = self.count(most)?;
        self.words.split_off(..count).ok_or_else(drift)
    }

    fn optional<T: Argument<'a>>(&mut self) -> Result<Option<T::Value>> {
        self.read::<bool>()?.then(|| self.read::<T>()).transpose()
    }

    fn member<T: WireEnum>(&mut self) -> Result<T> {
        T::from_code(self.word()?).ok_or_else(drift)
    }

    fn transform(&mut self, is_single: bool) -> Result<fft::Options<'a>> {
        let (sizes, axes) = (self.list(LONGEST_LIST)?, self.list(LONGEST_LIST)?);
        Ok(fft::Options { sizes, axes, norm: self.member()?, is_single })
    }

    fn item(&mut self) -> Result<Item<'a>> {
        Ok(match self.member()? {
            IndexKind::Integer => Item::Integer(self.word()?),
            IndexKind::Slice => Item::Slice {
                start: self.optional::<i64>()?,
                stop: self.optional::<i64>()?,
                step: self.word()?,
            },
            IndexKind::Ellipsis => Item::Ellipsis,
            IndexKind::NewAxis => Item::NewAxis,
            IndexKind::Tensor => Item::Tensor(self.read::<&Tensor>()?),
        })
    }
}

/// A type that a row of the op table can name.
pub trait Argument<'a> {
    /// What the op's function takes.
    type Value;
    /// The Java type, and the method of `Call` that writes it.
    #[cfg(test)]
    const JAVA: [&'static str; 2];

    fn read(from: &mut Arguments<'a>) -> Result<Self::Value>;
}

macro_rules! arguments {
    ($lifetime:lifetime; $($type:ty as $value:ty, $java:literal $writer:literal, |$from:ident| $read:expr;)*) => {$(
        impl<$lifetime> Argument<$lifetime> for $type {
            type Value = $value;
            #[cfg(test)]
            const JAVA: [&'static str; 2] = [$java, $writer];

            #[inline]
            fn read($from: &mut Arguments<$lifetime>) -> Result<Self::Value> {
                $read
            }
        }
    )*};
}

pub type Device = &'static dyn Backend;
/// Tensors that Java has as an array.
pub struct TensorArray;
/// Axes in an order that matters.
pub struct AxisList;
/// A shape that may have a size of -1.
pub struct Sizes;
/// Positions, as many as the caller likes.
pub struct Cuts;
/// The options of a Fourier transform over one axis.
pub struct OneAxis;
/// Those of one over any number.
pub struct ManyAxes;

arguments! {
    'a;
    i64 as Self, "long" "integer", |from| from.word();
    bool as Self, "boolean" "flag", |from| Ok(from.word()? != 0);
    f64 as Self, "double" "real", |from| Ok(f64::from_bits(from.word()? as u64));
    Option<f64> as Self, "@Nullable Double" "optionalReal", |from| from.optional::<f64>();
    Option<i64> as Self, "@Nullable Long" "optionalInteger", |from| from.optional::<i64>();
    Scalar as Self, "Scalar" "scalar", |from| to_scalar(from.word()?, from.word()?);
    DType as Self, "DType" "dtype", |from| DType::from_code(from.word()?).ok_or_else(drift);
    Device as Self, "Device" "device", |from| devices::by_number(from.word()?).ok_or_else(drift);
    PadMode as Self, "PadMode" "member", |from| from.member();
    Causal as Self, "Causal" "member", |from| from.member();
    Reduction as Self, "Reduction" "member", |from| from.member();
    ResizeMode as Self, "ResizeMode" "member", |from| from.member();
    OneAxis as fft::Options<'a>, "Transform" "transform", |from| from.transform(true);
    ManyAxes as fft::Options<'a>, "Transform" "transform", |from| from.transform(false);
    &'a [i64] as Self, "long[]" "integers", |from| from.list(LONGEST_LIST);
    Vec<f64> as Self, "double[]" "reals", |from| {
        Ok(from.list(LONGEST_LIST)?.iter().map(|&bits| f64::from_bits(bits as u64)).collect())
    };
    AxisList as &'a [i64], "int[]" "integers", |from| from.list(LONGEST_LIST);
    Sizes as &'a [i64], "long[]" "shape", |from| from.list(LONGEST_LIST);
    Cuts as &'a [i64], "long[]" "integers", |from| from.list(usize::MAX);
    Shape as Self, "long[]" "shape", |from| to_shape(from.list(usize::MAX)?);
    String as Self, "String" "text", |from| {
        let units = from.list(LONGEST_TEXT)?.iter().map(|&unit| unit as u16);
        Ok(String::from_utf16_lossy(&units.collect::<Vec<_>>()))
    };
    Axes as Self, "Axes" "axes", |from| {
        let listed = from.optional::<AxisList>()?.map(SmallVec::from_slice);
        Ok(Axes { listed, keep_dims: from.read::<bool>()? })
    };
    &'a Tensor as Self, "Tensor" "tensor", |from| from.tensors.split_off_first().ok_or_else(drift);
    Option<&'a Tensor> as Self, "@Nullable Tensor" "optional", |from| from.optional::<&Tensor>();
    TensorArray as &'a [Tensor], "Tensor[]" "tensors", |from| from.read::<&[Tensor]>();
    &'a [Tensor] as Self, "List<Tensor>" "tensors", |from| {
        let count = from.count(usize::MAX)?;
        from.tensors.split_off(..count).ok_or_else(drift)
    };
    Vec<Item<'a>> as Self, "Index[]" "indices", |from| {
        (0..from.count(LONGEST_LIST)?).map(|_| from.item()).collect()
    };
}

#[derive(Clone, Copy, PartialEq)]
pub enum IndexKind {
    Integer,
    Slice,
    Ellipsis,
    NewAxis,
    Tensor,
}

wire_enum!(IndexKind { 0 Integer, 1 Slice, 2 Ellipsis, 3 NewAxis, 4 Tensor });
wire_enum!(PadMode { 0 Constant, 1 Edge, 2 Reflect, 3 Symmetric, 4 Wrap });
wire_enum!(Causal { 0 No, 1 UpperLeft, 2 LowerRight });
wire_enum!(Reduction { 0 Mean, 1 Sum, 2 None });
wire_enum!(Norm { 0 Backward, 1 Ortho, 2 Forward });
wire_enum!(ResizeMode { 0 Nearest, 1 Linear, 2 Cubic });

/// From the code of `bool`, `int64` or `float64`, and the value's bits.
#[inline]
pub fn to_scalar(dtype: i64, bits: i64) -> Result<Scalar> {
    match DType::from_code(dtype) {
        Some(DType::Bool) => Ok(Scalar::Bool(bits != 0)),
        Some(DType::I64) => Ok(Scalar::Int(bits)),
        Some(DType::F64) => Ok(Scalar::Float(f64::from_bits(bits as u64))),
        _ => Err(drift()),
    }
}
