//! Ties a tensor to a tape, and notes each primitive on the tapes of its inputs.
//!
//! A tape is found through the operands, since a virtual thread may change its carrier between two
//! calls. Where gradients are nested, a tensor has one trace for each tape, the innermost on top.
//! A primitive takes the top one off its inputs and calls itself, so every tape sees it once.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};
use tenon_backend::{Result, invalid};

use super::step::Step;
use super::tape::{Node, Operand, Slot, Tape};
use super::{Inner, Tensor};

/// Each tape takes a few frames of the native stack.
const MOST_TAPES: usize = 16;

#[derive(Clone)]
pub(super) struct Trace {
    tape: Arc<Tape>,
    slot: Slot,
    /// The same array, with the traces of the outer tapes.
    below: Tensor,
}

pub(crate) type Outputs = SmallVec<[Tensor; 1]>;

impl Tensor {
    /// Whether a tape has seen this tensor. It may have stopped since.
    #[inline]
    pub(super) fn has_trace(&self) -> bool {
        self.0.trace.is_some()
    }

    /// Whether a gradient is being recorded through this tensor.
    #[inline]
    pub fn is_traced(&self) -> bool {
        self.has_trace() && self.current().has_trace()
    }

    /// The same values, as a constant to every tape.
    #[inline]
    pub fn detached(&self) -> &Self {
        self.traces().last().map_or(self, |trace| &trace.below)
    }

    /// Without the top traces of tapes that have stopped.
    pub fn current(&self) -> &Self {
        let stopped = self.traces().take_while(|trace| !trace.tape.is_recording());
        stopped.last().map_or(self, |trace| &trace.below)
    }

    fn traces(&self) -> impl Iterator<Item = &Trace> {
        std::iter::successors(self.0.trace.as_deref(), |trace| trace.below.0.trace.as_deref())
    }

    pub(crate) fn slot_on(&self, tape: &Arc<Tape>) -> Option<Slot> {
        self.traces().find(|trace| Arc::ptr_eq(&trace.tape, tape)).map(|trace| trace.slot)
    }

    /// The tape must be later than any that has seen this tensor.
    pub(crate) fn traced(&self, tape: &Arc<Tape>, slot: Slot) -> Self {
        let trace = Trace { tape: tape.clone(), slot, below: self.current().clone() };
        Self(Arc::new(Inner { array: self.0.array.clone(), trace: Some(Box::new(trace)) }))
    }

    /// The values of this tensor, with the gradient of `proxy`, which is of its shape and dtype.
    pub(crate) fn with_gradient_of(&self, proxy: &Self) -> Result<Self> {
        if !proxy.has_trace() {
            return Ok(self.detached().clone());
        }
        record(Step::Identity, &[proxy], |x| self.with_gradient_of(x[0]))
    }
}

/// The tapes that are recording any of these, with the innermost last.
pub(crate) fn tapes_of<'a>(tensors: &[&'a Tensor]) -> SmallVec<[&'a Arc<Tape>; 4]> {
    let traces = tensors.iter().flat_map(|x| x.traces());
    let mut tapes: SmallVec<[_; 4]> =
        traces.map(|trace| &trace.tape).filter(|tape| tape.is_recording()).collect();
    tapes.sort_unstable_by_key(|tape| tape.level);
    tapes.dedup_by_key(|tape| tape.level);
    tapes
}

#[inline]
pub(super) fn any_has_trace(tensors: &[&Tensor]) -> bool {
    tensors.iter().any(|x| x.has_trace())
}

/// Notes a step on the innermost tape. `run` must call the same primitive on what it is given.
#[cold]
pub(crate) fn record(
    step: Step,
    inputs: &[&Tensor],
    run: impl FnOnce(&[&Tensor]) -> Result<Tensor>,
) -> Result<Tensor> {
    Ok(record_all(step, inputs, |inputs| Ok(smallvec![run(inputs)?]))?.remove(0))
}

/// As [`record`], for a view.
#[cold]
pub(super) fn record_view(step: Step, x: &Tensor, run: impl FnOnce(&Tensor) -> Tensor) -> Tensor {
    let level = Level::of(&[x]);
    let output = run(level.inputs[0]);
    level.note(step, smallvec![output]).remove(0)
}

#[cold]
pub(crate) fn record_all(
    step: Step,
    inputs: &[&Tensor],
    run: impl FnOnce(&[&Tensor]) -> Result<Outputs>,
) -> Result<Outputs> {
    let level = Level::of(inputs);
    let outputs = run(&level.inputs)?;
    Ok(level.note(step, outputs))
}

/// The inputs of a primitive, as the innermost tape sees them.
struct Level<'a> {
    tape: Option<&'a Arc<Tape>>,
    inputs: SmallVec<[&'a Tensor; 3]>,
    slots: SmallVec<[Option<Slot>; 3]>,
}

impl<'a> Level<'a> {
    fn of(tensors: &[&'a Tensor]) -> Self {
        let mut tapes = tapes_of(tensors);
        if tapes.len() > MOST_TAPES {
            let error = || invalid!("more than {MOST_TAPES} gradients are nested");
            tapes.drain(..).for_each(|tape| tape.fail(error()));
        }
        let tape = tapes.pop();
        let peel = |&x: &&'a Tensor| {
            let level = tape.map_or(i64::MIN, |tape| tape.level);
            match x.traces().take_while(|trace| trace.tape.level >= level).last() {
                Some(trace) => (&trace.below, (trace.tape.level == level).then_some(trace.slot)),
                None => (x, None),
            }
        };
        let (inputs, slots) = tensors.iter().map(peel).unzip();
        Self { tape, inputs, slots }
    }

    fn note(self, step: Step, mut outputs: Outputs) -> Outputs {
        let has_slope = outputs.iter().any(|y| y.dtype().is_inexact()) && !step.is_flat();
        let Some(tape) = self.tape.filter(|_| has_slope) else { return outputs };
        let operand = |(input, &x): (usize, &&Tensor)| {
            let saves = step.saves_input(input, |other| self.slots[other].is_some());
            Operand { slot: self.slots[input], dtype: x.dtype(), saved: saves.then(|| x.clone()) }
        };
        let inputs = self.inputs.iter().enumerate().map(operand).collect();
        let saved = if step.saves_outputs() { outputs.clone() } else { Outputs::new() };
        let node = Node { step, inputs, outputs: saved, slots: 0..outputs.len() };
        if let Some(first) = tape.push(node) {
            for (slot, y) in (first..).zip(&mut outputs).filter(|(_, y)| y.dtype().is_inexact()) {
                *y = y.traced(tape, slot);
            }
        }
        outputs
    }
}
