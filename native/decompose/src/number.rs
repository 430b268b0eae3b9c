//! The two types of element: real and complex.

use bytemuck::Pod;
use faer::c64;
use faer::traits::ComplexField;

pub trait Number: ComplexField<Real = f64> + Pod + Default + From<f64> {
    /// The real and the imaginary part.
    fn parts(self) -> [f64; 2];

    fn map_parts(self, function: impl Fn(f64) -> f64) -> Self;

    fn conjugate(self) -> Self;

    fn modulus(self) -> f64;

    /// The magnitude of the greater part, which is cheap and can't overflow.
    #[inline]
    fn size(self) -> f64 {
        let [re, im] = self.parts();
        re.abs().max(im.abs())
    }
}

impl Number for f64 {
    fn parts(self) -> [f64; 2] {
        [self, 0.0]
    }

    fn map_parts(self, function: impl Fn(f64) -> f64) -> Self {
        function(self)
    }

    fn conjugate(self) -> Self {
        self
    }

    fn modulus(self) -> f64 {
        self.abs()
    }

    fn size(self) -> f64 {
        self.abs()
    }
}

impl Number for c64 {
    fn parts(self) -> [f64; 2] {
        [self.re, self.im]
    }

    fn map_parts(self, function: impl Fn(f64) -> f64) -> Self {
        Self::new(function(self.re), function(self.im))
    }

    fn conjugate(self) -> Self {
        self.conj()
    }

    fn modulus(self) -> f64 {
        self.re.hypot(self.im)
    }
}
