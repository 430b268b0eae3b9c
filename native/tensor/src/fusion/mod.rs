//! Traces a function once for each set of shapes and dtypes, and runs its kernels again from then on.
//!
//! A [`Trace`] captures the kernels. Runs of elementwise ones become chains (`chains.rs`), and the
//! result is a plan (`plan.rs`), which [`Fused`] keeps.

mod chains;
mod plan;

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::sync::{Arc, PoisonError, RwLock};

use plan::Plan;
pub use plan::Results;

use crate::tensor::capture::Capture;
use crate::{Backend, DType, Result, Shape, Tensor};

/// The plans that one function keeps. The one that has gone unused for longest makes room.
pub const MOST_PLANS: usize = 64;
/// After so many runs in a row have met other values than the trace did, few more are tried.
const PATIENCE: u32 = 3;
const RETRY_EVERY: u32 = 16;

type Form = (&'static dyn Backend, DType, Shape);

struct Entry {
    inputs: Vec<Form>,
    /// None if the function must run itself.
    plan: Option<Plan>,
    /// The caller's own number for the source of each random draw.
    draws: Vec<i64>,
    last_use: AtomicU64,
    misses: AtomicU32,
}

impl Entry {
    #[inline]
    fn takes(&self, inputs: &[Tensor]) -> bool {
        let fits = |(x, (device, dtype, shape)): (&Tensor, &Form)| {
            x.shape().iter().eq(shape) && x.dtype() == *dtype && x.backend().is(*device)
        };
        inputs.len() == self.inputs.len() && inputs.iter().zip(&self.inputs).all(fits)
    }

    fn run(&self, inputs: &[Tensor], streams: &[i64]) -> Result<Option<Results>> {
        let Some(plan) = self.plan.as_ref().filter(|_| self.draws.len() == streams.len()) else {
            return Ok(None);
        };
        let misses = self.misses.load(Relaxed);
        let is_worth_trying = misses < PATIENCE || misses.is_multiple_of(RETRY_EVERY);
        let results = if is_worth_trying { plan.run(inputs, streams)? } else { None };
        if results.is_none() || misses > 0 {
            self.misses.store(if results.is_none() { misses.wrapping_add(1) } else { 0 }, Relaxed);
        }
        Ok(results)
    }
}

/// How a function is to be applied to some inputs.
#[derive(Debug, PartialEq)]
pub enum Way {
    /// It has not been traced for these.
    Trace,
    /// By calling it.
    Call,
    /// By [`Fused::run`], with a stream from each of these sources.
    Run(Vec<i64>),
    /// As `Run`, but the caller must see to a gradient.
    RunWithRule,
}

#[derive(Default)]
pub struct Fused {
    entries: RwLock<Vec<Arc<Entry>>>,
    /// Counts changes from one plan to another, so that threads on one plan write nothing.
    clock: AtomicU64,
}

impl Fused {
    #[inline]
    fn find<'a>(&self, entries: &'a [Arc<Entry>], inputs: &[Tensor]) -> Option<&'a Arc<Entry>> {
        let entry = entries.iter().find(|entry| entry.takes(inputs))?;
        if entry.last_use.load(Relaxed) != self.clock.load(Relaxed) {
            entry.last_use.store(self.clock.fetch_add(1, Relaxed) + 1, Relaxed);
        }
        Some(entry)
    }

    fn entry(&self, inputs: &[Tensor]) -> Option<Arc<Entry>> {
        self.find(&self.entries.read().unwrap_or_else(PoisonError::into_inner), inputs).cloned()
    }

    pub fn way(&self, inputs: &[Tensor]) -> Way {
        if inputs.iter().any(Tensor::is_captured) {
            return Way::Call;
        }
        let Some(entry) = self.entry(inputs) else { return Way::Trace };
        match (&entry.plan, inputs.iter().any(Tensor::is_traced)) {
            (Some(_), false) => Way::Run(entry.draws.clone()),
            // The gradient runs the function again, and would draw other numbers.
            (Some(_), true) if entry.draws.is_empty() => Way::RunWithRule,
            (Some(_), true) | (None, _) => Way::Call,
        }
    }

    /// `None` unless [`Self::way`] is to run with so many streams, and the values are such that each
    /// op would decide as it did in the trace.
    #[inline]
    pub fn run(&self, inputs: &[Tensor], streams: &[i64]) -> Result<Option<Results>> {
        if inputs.iter().any(|x| x.is_traced() || x.is_captured()) {
            return Ok(None);
        }
        let entries = self.entries.read().unwrap_or_else(PoisonError::into_inner);
        let Some(entry) = self.find(&entries, inputs) else { return Ok(None) };
        if entry.plan.as_ref().is_some_and(Plan::is_brief) {
            // It stays under the lock, which saves two atomic instructions.
            return entry.run(inputs, streams);
        }
        let entry = entry.clone();
        drop(entries);
        entry.run(inputs, streams)
    }

    /// Ends a trace and keeps its plan. There is none if a result has a gradient: the function has
    /// then used a tensor that is only good for this call, and must run itself from now on.
    pub fn learn(&self, trace: &Trace, results: &[Tensor], draws: Vec<i64>) -> Result<()> {
        let (graph, outputs) = trace.capture.stop(results);
        let can_repeat = !graph.is_partial && !results.iter().any(Tensor::is_traced);
        let plan = can_repeat.then(|| Plan::new(graph, &trace.inputs, outputs)).transpose()?;
        let form = |x: &Tensor| (x.backend(), x.dtype(), x.shape().into());
        let (inputs, misses) = (trace.inputs.iter().map(form).collect(), 0.into());
        let last_use = (self.clock.fetch_add(1, Relaxed) + 1).into();
        let mut entries = self.entries.write().unwrap_or_else(PoisonError::into_inner);
        entries.retain(|entry| !entry.takes(&trace.inputs));
        let oldest = (0..entries.len()).min_by_key(|&i| entries[i].last_use.load(Relaxed));
        if let Some(oldest) = oldest.filter(|_| entries.len() == MOST_PLANS) {
            entries.swap_remove(oldest);
        }
        entries.push(Arc::new(Entry { inputs, plan, draws, last_use, misses }));
        Ok(())
    }

    /// How many kernels and checks a run on these inputs takes, if there is a plan for them.
    pub fn steps(&self, inputs: &[Tensor]) -> Option<usize> {
        self.entry(inputs)?.plan.as_ref().map(Plan::steps)
    }
}

/// One run of a function, while its kernels are captured. Its results only serve to make the plan.
pub struct Trace {
    capture: Arc<Capture>,
    /// What the function must get. While they are held here, nothing writes them in place.
    pub inputs: Vec<Tensor>,
}

impl Trace {
    pub fn start(inputs: &[Tensor]) -> Result<Self> {
        Capture::start(inputs).map(|(capture, inputs)| Self { capture, inputs })
    }

    /// The function's random draws must use the streams from this one on.
    pub fn first_stream(&self) -> i64 {
        self.capture.first_stream() as i64
    }
}

impl Drop for Trace {
    fn drop(&mut self) {
        self.capture.stop(&[]);
    }
}
