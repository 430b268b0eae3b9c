//! The kernels that are the likeliest to go wrong on some GPU, and cuBLAS, must first give the
//! CPU's result in a small case. One that doesn't is never used on that device.

use std::collections::HashMap;
use std::sync::{MutexGuard, PoisonError};

use bytemuck::{cast_slice, cast_slice_mut};
use tenon_backend::{Array, DType, Error, Kernel, Layout, Result, ensure};

use crate::context::is_shortage;
use crate::launch::{Queue, Resources};
use crate::staging;
use crate::view::View;

impl Resources {
    pub fn verdicts(&self) -> MutexGuard<'_, HashMap<String, bool>> {
        self.verdicts.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Small whole numbers with no short period, whose products add up exactly in any order.
pub fn small_integer(i: usize) -> f32 {
    ((i * i / 5 + i / 7 + i / 331) % 9) as f32 - 4.0
}

/// The dtype and the shape of a result.
pub type Form<'a> = (DType, &'a [usize]);

impl Queue {
    /// Runs `proof` the first time that it is asked about `name`. Its error says what is wrong.
    pub fn is_proved(&self, name: &str, proof: impl FnOnce() -> Result<()>) -> bool {
        if let Some(&verdict) = self.device.verdicts().get(name) {
            return verdict;
        }
        let outcome = proof();
        if outcome.as_ref().is_err_and(|error| self.is_no_verdict(error)) {
            return false;
        }
        // Another thread may have run the proof meanwhile. One failure is enough.
        let mut verdicts = self.device.verdicts();
        let verdict = verdicts.entry(name.to_owned()).or_insert(true);
        let had_passed = std::mem::replace(verdict, *verdict && outcome.is_ok());
        drop(verdicts);
        if let (Err(error), true) = (&outcome, had_passed) {
            let device = &self.device.name;
            log::warn!("{device} will not use {name}, and takes a slower way: {error}");
        }
        had_passed && outcome.is_ok()
    }

    /// Whether the GPU was full or is lost, which says nothing of what was being proved.
    pub fn is_no_verdict(&self, error: &Error) -> bool {
        matches!(error, Error::OutOfMemory(_))
            || is_shortage(error)
            || self.device.context.is_lost()
    }

    /// A compact array on the host.
    pub fn sample(&self, (dtype, shape): Form, value: impl Fn(usize) -> f32) -> Result<Array> {
        let mut values = Array::allocate(self.device.host, DType::F32, shape)?;
        let output = values.output().expect("nothing shares a new array");
        let slots = cast_slice_mut::<u8, f32>(output.storage.host_mut().expect("it is the host"));
        slots.iter_mut().enumerate().for_each(|(i, slot)| *slot = value(i));
        self.converted(&values, dtype)
    }

    fn converted(&self, x: &Array, dtype: DType) -> Result<Array> {
        if x.dtype() == dtype {
            return Ok(x.clone());
        }
        Ok(self.on_host(&Kernel::Cast, &[x], &[(dtype, x.shape())])?.remove(0))
    }

    pub fn on_host(
        &self,
        kernel: &Kernel,
        inputs: &[&Array],
        forms: &[Form],
    ) -> Result<Vec<Array>> {
        let host = self.device.host;
        let results = forms.iter().map(|&(dtype, shape)| Array::allocate(host, dtype, shape));
        let mut results = results.collect::<Result<Vec<_>>>()?;
        host.run(
            kernel,
            inputs,
            &mut Vec::from_iter(results.iter_mut().filter_map(Array::output)),
        )?;
        Ok(results)
    }

    fn uploaded(&self, x: &Array) -> Result<View> {
        let bytes = x.storage().host().expect("it is on the host");
        let whole = self.scratch(DType::U8, &[bytes.len()])?;
        staging::upload(&self.current, None, bytes, whole.block())?;
        Ok(whole.as_layout(x.layout(), x.dtype()))
    }

    /// Fails unless `run`, given the inputs and the outputs, does what the CPU's kernel does.
    pub fn check(
        &self,
        kernel: &Kernel,
        inputs: &[&Array],
        forms: &[Form],
        tolerance: f64,
        run: impl FnOnce(&[View], &[View]) -> Result<()>,
    ) -> Result<()> {
        // What the pool hands out may hold the right result from an earlier proof.
        let blank = |&form: &Form| self.sample(form, |_| 99.0);
        let mut found = forms.iter().map(blank).collect::<Result<Vec<_>>>()?;
        let views = inputs.iter().copied().chain(&found).map(|x| self.uploaded(x));
        let views = views.collect::<Result<Vec<_>>>()?;
        let (given, results) = views.split_at(inputs.len());
        run(given, results)?;
        let wanted = self.on_host(kernel, inputs, forms)?;
        for ((found, view), wanted) in found.iter_mut().zip(results).zip(wanted) {
            let bytes = found.output().and_then(|it| it.storage.host_mut()).expect("it is new");
            staging::download(&self.current, None, (view.block(), 0), bytes)?;
            let (a, b) = (self.converted(found, DType::F64)?, self.converted(&wanted, DType::F64)?);
            let pairs = cast_slice::<u8, f64>(a.host_bytes()?)
                .iter()
                .zip(cast_slice::<u8, f64>(b.host_bytes()?));
            for (found, wanted) in pairs {
                ensure!(
                    (found - wanted).abs() <= tolerance,
                    "it gave {found} for {wanted} in a test"
                );
            }
        }
        Ok(())
    }
}

/// A compact array's storage under the same shape, with the last two axes swapped in memory.
pub fn crossed(x: &Array) -> Result<Array> {
    let (mut shape, last) = (x.shape().to_vec(), x.rank() - 1);
    let mut order = Vec::from_iter(0..x.rank());
    shape.swap(last - 1, last);
    order.swap(last - 1, last);
    Ok(x.view(Layout::compact(&shape)?.permute(&order)))
}
