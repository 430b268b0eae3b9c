//! The three transforms of Winograd's F(2x2, 3x3), each on many channels or filters at once. They
//! are those of Lavin and Gray, "Fast Algorithms for Convolutional Neural Networks" (2015).

use std::ops::{Add, Mul, Sub};

pub const POINTS: usize = 16;
pub const TAPS: usize = 9;
pub const LANES: usize = 16;

/// One value for each of some neighbouring channels or filters.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct Lanes(pub [f32; LANES]);

// SAFETY: it is an array of floats, and nothing else.
unsafe impl bytemuck::Zeroable for Lanes {}
// SAFETY: likewise.
unsafe impl bytemuck::Pod for Lanes {}

impl Lanes {
    pub const ZERO: Self = Self([0.0; LANES]);
    const HALF: Self = Self([0.5; LANES]);
}

macro_rules! arithmetic {
    ($($Trait:ident $method:ident),*) => {$(
        impl $Trait for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(mut self, other: Self) -> Self {
                for i in 0..LANES {
                    self.0[i] = self.0[i].$method(other.0[i]);
                }
                self
            }
        }
    )*};
}

arithmetic!(Add add, Sub sub, Mul mul);

/// Applies a transform of `N` values into `M` to each column of a square, and then to each row.
/// Both closures number a square's places row by row, and `write` gets them in that order.
#[inline(always)]
fn both_ways<const N: usize, const M: usize>(
    line: impl Fn([Lanes; N]) -> [Lanes; M],
    read: impl Fn(usize) -> Lanes,
    mut write: impl FnMut(usize, Lanes),
) {
    let (mut columns, mut values) = ([[Lanes::ZERO; M]; N], [Lanes::ZERO; N]);
    for (x, column) in columns.iter_mut().enumerate() {
        for (y, value) in values.iter_mut().enumerate() {
            *value = read(y * N + x);
        }
        *column = line(values);
    }
    for y in 0..M {
        for (value, column) in values.iter_mut().zip(&columns) {
            *value = column[y];
        }
        for (x, &value) in line(values).iter().enumerate() {
            write(y * M + x, value);
        }
    }
}

/// From 3 x 3 weights to 16 points.
#[inline(always)]
pub fn weights(read: impl Fn(usize) -> Lanes, write: impl FnMut(usize, Lanes)) {
    both_ways(
        #[inline(always)]
        |[a, b, c]| [a, (a + c + b) * Lanes::HALF, (a + c - b) * Lanes::HALF, c],
        read,
        write,
    );
}

/// From 4 x 4 pixels to 16 points.
#[inline(always)]
pub fn pixels(read: impl Fn(usize) -> Lanes, write: impl FnMut(usize, Lanes)) {
    both_ways(
        #[inline(always)]
        |[a, b, c, d]| [a - c, b + c, c - b, b - d],
        read,
        write,
    );
}

/// From the products at 16 points to 2 x 2 results.
#[inline(always)]
pub fn results(read: impl Fn(usize) -> Lanes, write: impl FnMut(usize, Lanes)) {
    both_ways(
        #[inline(always)]
        |[a, b, c, d]| [a + b + c, b - c - d],
        read,
        write,
    );
}
