//! Lets arithmetic on tensors be written as on paper: `(g * (1.0 - y * y)).get()`. The first error
//! passes through the rest.

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

use super::elementwise::select;
use crate::kernel::{BinaryOp, UnaryOp};
use crate::{Result, Scalar, Tensor};

#[derive(Clone)]
pub struct Formula(Result<Tensor>);

/// A tensor, or a number that takes the dtype of the tensor beside it.
pub enum Term {
    Tensor(Result<Tensor>),
    Number(f64),
}

pub fn of(x: &Tensor) -> Formula {
    Formula(Ok(x.clone()))
}

impl Formula {
    pub fn get(self) -> Result<Tensor> {
        self.0
    }

    /// Goes on with any op.
    pub fn then(self, op: impl FnOnce(&Tensor) -> Result<Tensor>) -> Self {
        Self(self.0.and_then(|x| op(&x)))
    }

    pub fn map(self, op: UnaryOp) -> Self {
        self.then(|x| x.unary(op))
    }

    pub fn with(self, op: BinaryOp, other: impl Into<Term>) -> Self {
        let other = other.into();
        self.then(|x| x.binary(op, &other.beside(x)?))
    }

    /// Compares, and leaves this for further use.
    pub fn is(&self, op: BinaryOp, other: impl Into<Term>) -> Self {
        self.clone().with(op, other)
    }

    /// A number of this dtype, on this device.
    pub fn number(&self, number: f64) -> Self {
        self.clone().then(|x| Term::Number(number).beside(x))
    }

    /// This where `condition` is false, and `other` where it is true.
    pub fn unless(self, condition: impl Into<Term>, other: impl Into<Term>) -> Self {
        let (condition, other) = (condition.into(), other.into());
        self.then(|x| select(&condition.beside(x)?, &other.beside(x)?, x))
    }
}

impl Term {
    fn beside(self, x: &Tensor) -> Result<Tensor> {
        match self {
            Self::Tensor(tensor) => tensor,
            Self::Number(number) => {
                Tensor::scalar(x.backend(), x.dtype().or_float64(), Scalar::Float(number))
            }
        }
    }
}

impl From<Result<Tensor>> for Formula {
    fn from(result: Result<Tensor>) -> Self {
        Self(result)
    }
}

impl From<f64> for Term {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<&Tensor> for Term {
    fn from(x: &Tensor) -> Self {
        Self::Tensor(Ok(x.clone()))
    }
}

impl From<Formula> for Term {
    fn from(formula: Formula) -> Self {
        Self::Tensor(formula.0)
    }
}

impl From<Result<Tensor>> for Term {
    fn from(result: Result<Tensor>) -> Self {
        Self::Tensor(result)
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $op:ident;)*) => {$(
        impl<T: Into<Term>> $trait<T> for Formula {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.with(BinaryOp::$op, other)
            }
        }

        impl<T: Into<Term>> $trait<T> for &Tensor {
            type Output = Formula;

            fn $method(self, other: T) -> Formula {
                of(self).with(BinaryOp::$op, other)
            }
        }

        impl $trait<Formula> for f64 {
            type Output = Formula;

            fn $method(self, other: Formula) -> Formula {
                other.then(|x| Term::Number(self).beside(x)?.binary(BinaryOp::$op, x))
            }
        }
    )*};
}

operators! {
    Add add Add;
    Sub sub Subtract;
    Mul mul Multiply;
    Div div Divide;
    BitAnd bitand LogicalAnd;
    BitOr bitor LogicalOr;
}

impl Neg for Formula {
    type Output = Self;

    fn neg(self) -> Self {
        self.map(UnaryOp::Negative)
    }
}

impl Not for Formula {
    type Output = Self;

    fn not(self) -> Self {
        self.map(UnaryOp::LogicalNot)
    }
}
