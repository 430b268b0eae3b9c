//! Runs one computation on the CPU and on the GPU, and compares the results.

use tenon_cuda::Device;
use tenon_tensor::{Backend, DType, Result, Tensor};

use crate::samples::Samples;

/// How far a float may be from the CPU's. Integers must always be equal, and NaN must meet NaN.
#[derive(Clone, Copy)]
pub enum Tolerance {
    /// The sign of a zero included.
    Exact,
    /// So many units in the last place of the expected value, or of `floor` if that is greater.
    Ulps { count: f64, floor: f64 },
}

impl Tolerance {
    /// For functions that CUDA's maths library and the CPU's approximate in their own ways.
    pub const RELATIVE: Self = Self::Ulps { count: 8.0, floor: 0.0 };

    /// For sums of terms of about this size, which cancel.
    pub const fn of_terms(size: f64) -> Self {
        Self::Ulps { count: 16.0, floor: size }
    }

    fn allows(self, dtype: DType, expected: f64, found: f64) -> bool {
        if expected.is_nan() || found.is_nan() {
            return expected.is_nan() && found.is_nan();
        }
        let Self::Ulps { count, floor } = self else {
            return expected.to_bits() == found.to_bits();
        };
        // Half types are computed in float32, so only their last rounding can differ.
        let (count, epsilon, least_normal) = match dtype {
            DType::F16 => (1.0, 2f64.powi(-10), 2f64.powi(-14)),
            DType::BF16 => (1.0, 2f64.powi(-7), f32::MIN_POSITIVE.into()),
            DType::F32 | DType::C64 => (count, f32::EPSILON.into(), f32::MIN_POSITIVE.into()),
            DType::F64 | DType::C128 => (count, f64::EPSILON, f64::MIN_POSITIVE),
            DType::Bool
            | DType::I8
            | DType::I16
            | DType::I32
            | DType::I64
            | DType::U8
            | DType::U16
            | DType::U32
            | DType::U64 => return expected == found,
        };
        let bound = count * epsilon * expected.abs().max(floor).max(least_normal);
        expected == found || (expected.is_finite() && (expected - found).abs() <= bound)
    }
}

pub struct Checker {
    pub device: &'static Device,
    pub samples: Samples,
    pub cases: usize,
    pub failures: Vec<String>,
}

/// The first place at which two tensors on the host differ, and the two values.
fn difference(expected: &Tensor, found: &Tensor, tolerance: Tolerance) -> Result<Option<String>> {
    if expected.describe() != found.describe() {
        return Ok(Some(format!("{}, not {}", found.describe(), expected.describe())));
    }
    if expected.host_bytes()? == found.host_bytes()? {
        return Ok(None);
    }
    let dtype = expected.dtype();
    if dtype.is_complex() {
        return difference(&expected.pairs()?, &found.pairs()?, tolerance);
    }
    let (wanted, got) = (expected.to_vec::<f64>()?, found.to_vec::<f64>()?);
    let place = if dtype.is_float() {
        wanted.iter().zip(&got).position(|(&a, &b)| !tolerance.allows(dtype, a, b))
    } else {
        let mut bytes = expected.host_bytes()?.iter().zip(found.host_bytes()?);
        bytes.position(|(a, b)| a != b).map(|byte| byte / dtype.size())
    };
    Ok(place.map(|at| format!("element {at} is {:?}, not {:?}", got[at], wanted[at])))
}

impl Checker {
    pub fn new(device: &'static Device) -> Self {
        Self { device, samples: Samples::new(device.host()), cases: 0, failures: Vec::new() }
    }

    /// `inputs` are on the host. Views that `compute` takes of them are taken on each device.
    pub fn compare<const N: usize>(
        &mut self,
        title: &str,
        tolerance: Tolerance,
        inputs: [&Tensor; N],
        compute: impl Fn([&Tensor; N]) -> Result<Tensor>,
    ) -> Result<()> {
        self.compare_slices(title, tolerance, &inputs, &|x| compute(std::array::from_fn(|n| x[n])))
    }

    fn compare_slices(
        &mut self,
        title: &str,
        tolerance: Tolerance,
        inputs: &[&Tensor],
        compute: &dyn Fn(&[&Tensor]) -> Result<Tensor>,
    ) -> Result<()> {
        let expected = compute(inputs)?.to_host()?;
        let moved = inputs.iter().map(|x| x.to_device(self.device)).collect::<Result<Vec<_>>>()?;
        let found = compute(&moved.iter().collect::<Vec<_>>())?.to_host()?;
        self.cases += 1;
        if let Some(difference) = difference(&expected, &found, tolerance)? {
            let inputs: Vec<_> = inputs.iter().map(|input| input.describe()).collect();
            let failure = format!("{title} of {}: {difference}", inputs.join(", "));
            log::debug!("{failure}");
            self.failures.push(failure);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_tolerance_lets_a_wrong_special_value_pass() {
        let (loose, infinity) = (Tolerance::of_terms(1.0), f64::INFINITY);
        for (expected, found) in [(infinity, 1.0), (1.0, infinity), (1.0, f64::NAN), (1.0, 1.001)] {
            assert!(!loose.allows(DType::F32, expected, found), "{expected} {found}");
        }
        assert!(loose.allows(DType::F32, 0.0, 1e-6) && !loose.allows(DType::F64, 0.0, 1e-6));
        assert!(!Tolerance::Exact.allows(DType::F32, 0.0, -0.0));
    }
}
