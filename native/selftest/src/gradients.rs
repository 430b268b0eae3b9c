//! Cases for the kernels that only gradients use.

use tenon_tensor::DType::*;
use tenon_tensor::grad::Recording;
use tenon_tensor::ops::attention::{Causal, attention};
use tenon_tensor::ops::axes::Axes;
use tenon_tensor::ops::views::flip;
use tenon_tensor::ops::{nn, windows};
use tenon_tensor::{Result, Tensor};

use crate::checker::{Checker, Tolerance};
use crate::layers::{EQUAL, SMALL, attention_case};

/// The gradient by `x`, with the mirrored result as the cotangent.
fn gradient(x: &Tensor, function: impl Fn(&Tensor) -> Result<Tensor>) -> Result<Tensor> {
    let (recording, traced) = Recording::start(x.backend().host(), std::slice::from_ref(x))?;
    let y = function(&traced[0])?;
    let cotangent = flip(y.detached(), Axes::ALL)?;
    let mut pass = recording.stop(&[y])?.into_pass(&[Some(cotangent)])?;
    pass.advance()?;
    Ok(pass.gradients()?.remove(0))
}

pub fn gradients(check: &mut Checker) -> Result<()> {
    let inputs = attention_case(check, [66, 70, 18, 67])?;
    for by in 0..3 {
        check.compare(
            "attention's gradient",
            Tolerance::of_terms(32.0),
            inputs.each_ref(),
            |inputs| {
                gradient(inputs[by], |traced| {
                    let [q, k, v] = [0, 1, 2].map(|i| if i == by { traced } else { inputs[i] });
                    attention(q, k, v, Some(inputs[3]), Causal::LowerRight, None)
                })
            },
        )?;
    }
    for dtype in [F32, F64] {
        // Less than a warp, several warps, and more than registers hold.
        for shape in [[19, 5], [3, 700], [2, 4200]] {
            let x = check.samples.ordinary(dtype, &shape)?;
            let weight = check.samples.ordinary(dtype, &shape[1..])?;
            let tolerance = Tolerance::of_terms(256.0);
            check.compare("layerNorm's gradient", tolerance, [&x, &weight], |[x, w]| {
                gradient(x, |x| nn::layer_norm(x, Some(w), None, 1e-5))
            })?;
            check.compare("softmax's gradient", Tolerance::of_terms(1.0), [&x], |[x]| {
                gradient(x, |x| nn::softmax(x, -1))
            })?;
            check.compare("logSoftmax's gradient", tolerance, [&x], |[x]| {
                gradient(x, |x| nn::log_softmax(x, -1))
            })?;
        }
        let x = check.samples.integers(dtype, &[2, 4, 9, 11], SMALL)?;
        let weight = check.samples.integers(dtype, &[6, 2, 3, 2], SMALL)?;
        let conv = |x: &Tensor, w: &Tensor| {
            windows::conv2d(x, w, None, &[2, 1], &[1, 2], &[1, 2], 2, false)
        };
        check.compare("conv2d's gradient of the image", EQUAL, [&x, &weight], |[x, w]| {
            gradient(x, |x| conv(x, w))
        })?;
        check.compare("conv2d's gradient of the weight", EQUAL, [&x, &weight], |[x, w]| {
            gradient(w, |w| conv(x, w))
        })?;
        check.compare("maxPool2d's gradient", EQUAL, [&x], |[x]| {
            gradient(x, |x| windows::max_pool2d(x, &[3, 4], &[2, 3], &[1, 1], true))
        })?;
        check.compare("avgPool2d's gradient", Tolerance::of_terms(4.0), [&x], |[x]| {
            gradient(x, |x| windows::avg_pool2d(x, &[3, 4], &[2, 3], &[1, 1], true, false))
        })?;
    }
    Ok(())
}
