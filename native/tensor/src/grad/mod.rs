//! Gradients in reverse mode.
//!
//! A [`Recording`] traces its parameters while a function runs. Its [`Record`] is then walked
//! backwards by a [`Pass`]. The rules are written in ordinary ops, so a recording around this one
//! sees them, and a gradient can be differentiated again.

mod pass;
mod rules;
mod term;

use std::sync::Arc;

pub use pass::{Pass, Request};

use crate::ops::complex::conj;
use crate::tensor::step::Step;
use crate::tensor::tape::{Log, Slot, Tape};
use crate::tensor::trace::tapes_of;
use crate::{Backend, DType, Result, Shape, Tensor, ensure};

/// What a tensor's gradient must be like.
#[derive(Clone)]
struct Form {
    device: &'static dyn Backend,
    dtype: DType,
    shape: Shape,
}

impl Form {
    fn of(x: &Tensor) -> Self {
        Self { device: x.backend(), dtype: x.dtype(), shape: x.shape().into() }
    }

    /// Takes a gradient from the caller, as a cotangent. `what` names the tensor that it is for.
    fn accept(&self, gradient: &Tensor, what: impl Fn() -> String) -> Result<Tensor> {
        let (found, wanted) = (gradient.shape(), &self.shape[..]);
        ensure!(found == wanted, "{} has shape {wanted:?}, but was given {found:?}", what());
        let (found, wanted) = (gradient.backend(), self.device);
        let (is, was) = (wanted.name(), found.name());
        ensure!(found.is(wanted), "{} is on {is}, but was given a tensor on {was}", what());
        conj(&*gradient.current().cast(self.dtype)?)
    }
}

pub struct Recording {
    tape: Arc<Tape>,
    parameters: Vec<Form>,
}

/// What a function did between its parameters and its outputs.
pub struct Record {
    log: Log,
    parameters: Vec<Form>,
    outputs: Vec<(Option<Slot>, Form)>,
}

impl Recording {
    /// Also gives the parameters as the function must get them. They are floats.
    pub fn start(host: &'static dyn Backend, parameters: &[Tensor]) -> Result<(Self, Vec<Tensor>)> {
        for x in parameters {
            ensure!(x.dtype().is_inexact(), "only floats have a gradient, not {}", x.describe());
        }
        let tape = Arc::new(Tape::new(host.budget(), parameters.len()));
        let traced = parameters.iter().enumerate().map(|(slot, x)| x.traced(&tape, slot)).collect();
        Ok((Self { tape, parameters: parameters.iter().map(Form::of).collect() }, traced))
    }

    /// A number that no other recording has.
    pub fn level(&self) -> i64 {
        self.tape.level
    }

    /// From here on, the function's tensors are plain values, but to the recordings around this.
    pub fn stop(&self, outputs: &[Tensor]) -> Result<Record> {
        let outputs = outputs.iter().map(|y| (y.slot_on(&self.tape), Form::of(y))).collect();
        Ok(Record { log: self.tape.stop()?, parameters: self.parameters.clone(), outputs })
    }
}

impl Drop for Recording {
    /// A tensor that has escaped must not keep the saved ones alive.
    fn drop(&mut self) {
        drop(self.tape.stop());
    }
}

/// The levels of the recordings that trace any of these.
pub fn levels(tensors: &[Tensor]) -> Vec<i64> {
    tapes_of(&Vec::from_iter(tensors)).iter().map(|tape| tape.level).collect()
}

pub fn stop_gradient(x: &Tensor) -> Result<Tensor> {
    Ok(x.detached().clone())
}

/// Makes `outputs` depend on `inputs` by a rule that a [`Pass`] will ask its caller for.
pub fn with_rule(rule: i64, inputs: &[Tensor], outputs: &[Tensor]) -> Result<Vec<Tensor>> {
    ensure!(
        !outputs.iter().any(Tensor::is_traced),
        "the function uses a tensor that is being differentiated, but isn't among its arguments; \
         pass that tensor as an argument too"
    );
    let outputs = Vec::from_iter(outputs.iter().map(|y| y.detached().clone()));
    Tensor::results_of(&Step::Custom(rule), &Vec::from_iter(inputs), &outputs)
}
