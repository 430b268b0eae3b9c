//! `FusedNatives`: a fused function's plans, and each trace of it, cross as the ids of handles.

use std::sync::Arc;

use smallvec::SmallVec;
use tenon_tensor::Tensor;
use tenon_tensor::fusion::{Fused, Trace, Way};

use crate::failure::Result;
use crate::handles::{self, apply_object, operands};

crate::natives! {
    "create" = create() -> i64;
    "runForOne" = run_for_one(id: i64, count: i32, a: i64, b: i64, c: i64, d: i64) -> i64;
    "run" = run(id: i64, inputs: Vec<i64>, streams: Vec<i64>) -> Option<Vec<Tensor>>;
    "way" = way(id: i64, inputs: Vec<i64>) -> Vec<i64>;
    "start" = start(inputs: Vec<i64>) -> i64;
    "traced" = traced(trace: i64) -> Vec<Tensor>;
    "firstStream" = first_stream(trace: i64) -> i64;
    "learn" = learn(id: i64, trace: i64, results: Vec<i64>, draws: Vec<i64>) -> ();
}

const OP: &str = "apply";
const SUBJECT: &str = "the fused function";

#[inline]
fn fused(id: i64) -> Result<Arc<Fused>> {
    handles::object(id, SUBJECT)
}

fn trace(id: i64) -> Result<Arc<Trace>> {
    handles::object(id, "the trace")
}

fn create() -> Result<i64> {
    handles::insert_object(Fused::default())
}

/// For a function with one result and no draws. It makes no Java array, which would take longer
/// than a small chain does. Gives 0 where [`run`] gives null.
fn run_for_one(id: i64, count: i32, a: i64, b: i64, c: i64, d: i64) -> Result<i64> {
    fn run(fused: &Fused, inputs: &[Tensor]) -> Result<Option<Tensor>> {
        let results = fused.run(inputs, &[])?.filter(|results| results.len() == 1);
        Ok(results.and_then(|mut results| results.pop()))
    }
    let fused = (id, SUBJECT);
    match count {
        1 => apply_object(fused, [a], OP, run),
        2 => apply_object(fused, [a, b], OP, run),
        3 => apply_object(fused, [a, b, c], OP, run),
        4 => apply_object(fused, [a, b, c, d], OP, run),
        _ => Ok(0),
    }
}

fn run(id: i64, inputs: Vec<i64>, streams: Vec<i64>) -> Result<Option<Vec<Tensor>>> {
    Ok(fused(id)?.run(&operands(&inputs, OP)?, &streams)?.map(SmallVec::into_vec))
}

/// The code of the way, and then the source of each draw.
fn way(id: i64, inputs: Vec<i64>) -> Result<Vec<i64>> {
    Ok(match fused(id)?.way(&operands(&inputs, OP)?) {
        Way::Trace => vec![0],
        Way::Call => vec![1],
        Way::RunWithRule => vec![2],
        Way::Run(draws) => [vec![3], draws].concat(),
    })
}

fn start(inputs: Vec<i64>) -> Result<i64> {
    handles::insert_object(Trace::start(&operands(&inputs, OP)?)?)
}

fn traced(id: i64) -> Result<Vec<Tensor>> {
    Ok(trace(id)?.inputs.clone())
}

fn first_stream(id: i64) -> Result<i64> {
    Ok(trace(id)?.first_stream())
}

fn learn(id: i64, trace_id: i64, results: Vec<i64>, draws: Vec<i64>) -> Result<()> {
    Ok(fused(id)?.learn(&*trace(trace_id)?, &operands(&results, OP)?, draws)?)
}
