//! The rules of ops, on the CPU and without a JVM. The oracle holds their values to NumPy's.

mod arithmetic;
mod fusion;
mod indexing;
mod layers;
mod primitives;

use tenon_cpu::Cpu;
use tenon_tensor::{DType, Element, Result, Tensor};

fn of<T: Element>(values: &[T], shape: &[usize]) -> Tensor {
    Tensor::from_slice(Cpu::get(), values, shape).unwrap()
}

/// `0, 1, 2, ..` in this shape.
fn counting(dtype: DType, shape: &[usize]) -> Tensor {
    of(&Vec::from_iter(0..shape.iter().product::<usize>() as i64), shape).into_dtype(dtype).unwrap()
}

#[track_caller]
fn check(found: Result<Tensor>, description: &str, values: &[f64]) {
    let found = found.unwrap();
    assert_eq!(found.describe(), description);
    let found = found.to_vec::<f64>().unwrap();
    let is_near = |(a, b): (&f64, &f64)| a == b || (a - b).abs() <= 1e-6 * b.abs().clamp(1.0, 1e9);
    let agree = found.len() == values.len() && found.iter().zip(values).all(is_near);
    assert!(agree, "{found:?} is not {values:?}");
}

#[track_caller]
fn refused<T>(found: Result<T>, cause: &str) {
    let message = found.err().expect("it must be refused").to_string();
    assert!(message.contains(cause), "{message}");
}
