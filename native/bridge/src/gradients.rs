//! `GradNatives`: a recording, its record and each pass over that cross as the ids of handles.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tenon_tensor::grad::{self, Pass, Record, Recording, Request};
use tenon_tensor::ops::training;
use tenon_tensor::{Tensor, invalid};

use crate::failure::{Failure, Result};
use crate::ops::in_op;
use crate::{devices, handles};

crate::natives! {
    "start" = start(parameters: Vec<Tensor>) -> i64;
    "level" = level(tape: i64) -> i64;
    "traced" = traced(tape: i64) -> Vec<Tensor>;
    "stop" = stop(tape: i64, outputs: Vec<Tensor>) -> Vec<Tensor>;
    "pass" = pass(tape: i64, given: Vec<i32>, cotangents: Vec<Tensor>, is_last: bool, op: String) -> i64;
    "advance" = advance(pass: i64) -> Vec<i64>;
    "results" = results(pass: i64) -> Vec<Tensor>;
    "answer" = answer(pass: i64, given: Vec<i32>, gradients: Vec<Tensor>) -> ();
    "levels" = levels(tensors: Vec<Tensor>) -> Vec<i64>;
    "withRule" = with_rule(rule: i64, inputs: Vec<Tensor>, outputs: Vec<Tensor>, op: String) -> Vec<Tensor>;
    "adamWInPlace" = adam_w_in_place(state: Vec<i64>, gradients: Vec<Tensor>, step: i64, options: Vec<i64>) -> i32;
    "successor" = successor(id: i64) -> i64;
}

struct Tape {
    recording: Recording,
    /// Until Java has fetched them.
    traced: Mutex<Vec<Tensor>>,
    record: Mutex<Option<Arc<Record>>>,
}

/// Only the thread that made it has its id, so the lock may be held while memory is reserved.
struct Walk {
    pass: Pass,
    op: String,
    /// What the last advance gave, until Java has fetched it.
    results: Vec<Tensor>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn tape(id: i64) -> Result<Arc<Tape>> {
    handles::object(id, "the pullback")
}

fn walk(id: i64) -> Result<Arc<Mutex<Walk>>> {
    handles::object(id, "the backward pass")
}

fn start(parameters: Vec<Tensor>) -> Result<i64> {
    let (recording, traced) = Recording::start(devices::cpu(), &parameters)?;
    handles::insert_object(Tape { recording, traced: traced.into(), record: None.into() })
}

fn level(id: i64) -> Result<i64> {
    Ok(tape(id)?.recording.level())
}

fn traced(id: i64) -> Result<Vec<Tensor>> {
    Ok(std::mem::take(&mut lock(&tape(id)?.traced)))
}

fn stop(id: i64, outputs: Vec<Tensor>) -> Result<Vec<Tensor>> {
    let tape = tape(id)?;
    let record = tape.recording.stop(&outputs)?;
    *lock(&tape.record) = Some(Arc::new(record));
    Ok(outputs.iter().map(|y| y.current().clone()).collect())
}

/// `given` has a 1 for each place that one of the tensors takes.
fn placed(given: &[i32], tensors: Vec<Tensor>) -> Vec<Option<Tensor>> {
    let mut tensors = tensors.into_iter();
    given.iter().map(|&flag| if flag == 0 { None } else { tensors.next() }).collect()
}

fn pass(
    id: i64,
    given: Vec<i32>,
    cotangents: Vec<Tensor>,
    is_last: bool,
    op: String,
) -> Result<i64> {
    let (tape, cotangents) = (tape(id)?, placed(&given, cotangents));
    let record = if is_last { lock(&tape.record).take() } else { lock(&tape.record).clone() };
    let pass = match Arc::try_unwrap(record.ok_or_else(|| invalid!("{op}: nothing was recorded"))?)
    {
        Ok(record) => record.into_pass(&cotangents),
        Err(shared) => shared.pass(&cotangents),
    };
    let pass = pass.map_err(|error| in_op(error, &op, []))?;
    handles::insert_object(Mutex::new(Walk { pass, op, results: Vec::new() }))
}

/// Gives a rule's number and its request's flags; or at the end -1, and which parameters were reached.
fn advance(id: i64) -> Result<Vec<i64>> {
    let walk = walk(id)?;
    let Walk { pass, op, results } = &mut *lock(&walk);
    let (rule, flags, tensors) = match pass.advance().map_err(|error| in_op(error, op, []))? {
        Some(Request { rule, flags, tensors }) => (rule, flags, tensors),
        None => (-1, pass.reached(), pass.gradients()?),
    };
    *results = tensors;
    Ok([rule].into_iter().chain(flags.into_iter().map(i64::from)).collect())
}

fn results(id: i64) -> Result<Vec<Tensor>> {
    Ok(std::mem::take(&mut lock(&*walk(id)?).results))
}

fn answer(id: i64, given: Vec<i32>, gradients: Vec<Tensor>) -> Result<()> {
    let (walk, all) = (walk(id)?, placed(&given, gradients));
    let Walk { pass, op, .. } = &mut *lock(&walk);
    pass.answer(&all).map_err(|error| Failure::from(in_op(error, op, [])))
}

fn levels(tensors: Vec<Tensor>) -> Result<Vec<i64>> {
    Ok(grad::levels(&tensors))
}

fn with_rule(
    rule: i64,
    inputs: Vec<Tensor>,
    outputs: Vec<Tensor>,
    op: String,
) -> Result<Vec<Tensor>> {
    Ok(grad::with_rule(rule, &inputs, &outputs).map_err(|error| in_op(error, &op, []))?)
}

fn successor(id: i64) -> Result<i64> {
    Ok(handles::successor(id))
}

/// Gives 0 if the state is left as it was. The options are the bits of numbers.
fn adam_w_in_place(
    state: Vec<i64>,
    gradients: Vec<Tensor>,
    step: i64,
    options: Vec<i64>,
) -> Result<i32> {
    let options = std::array::from_fn(|i| f64::from_bits(options[i] as u64));
    let update = |tensors: &mut [Tensor]| {
        Ok(training::adam_w_in_place(tensors.as_chunks_mut().0, &gradients, step, options)?)
    };
    handles::overwrite(&state, update).map(i32::from)
}
