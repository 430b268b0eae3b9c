//! A kernel in the form that the machine runs: calls inlined, and names turned into slots.
//!
//! A slot holds 64 bits, of which each instruction reads as many as its type has.

mod convert;
mod decode;
mod float;
mod integer;
mod link;
mod mnemonic;
pub mod wmma;

pub use link::link;

use std::ops::Range;

use crate::ptx::{Space, Type};

/// An index into a thread's registers. Constants have slots too.
pub type Slot = u32;

/// The special registers, which take the first slots.
pub const SPECIALS: [&str; 13] = [
    "%tid.x",
    "%tid.y",
    "%tid.z",
    "%ntid.x",
    "%ntid.y",
    "%ntid.z",
    "%ctaid.x",
    "%ctaid.y",
    "%ctaid.z",
    "%nctaid.x",
    "%nctaid.y",
    "%nctaid.z",
    "%laneid",
];

pub type Function = Box<dyn Fn(u64, u64, u64) -> u64 + Send + Sync>;
pub type WideFunction = Box<dyn Fn([u64; 4]) -> [u64; 4] + Send + Sync>;

fn function(f: impl Fn(u64, u64, u64) -> u64 + Send + Sync + 'static) -> Option<Function> {
    Some(Box::new(f))
}

#[derive(Clone, Copy)]
pub struct Access {
    pub space: Space,
    pub element: Type,
    pub base: Slot,
    pub offset: u64,
    pub count: usize,
    pub slots: [Slot; 4],
}

#[derive(Clone, Copy, PartialEq)]
pub enum ShuffleMode {
    Up,
    Down,
    Butterfly,
    Index,
}

pub struct Shuffle {
    pub mode: ShuffleMode,
    pub result: Slot,
    pub in_range: Slot,
    pub value: Slot,
    pub lane: Slot,
    pub clamp: Slot,
    pub members: Slot,
}

pub enum Op {
    Move(Slot, Slot),
    Compute(Slot, [Slot; 3], Function),
    /// For the few instructions with more operands: results, then sources.
    ComputeWide([Slot; 4], [Slot; 4], WideFunction),
    Load(Access),
    Store(Access),
    /// The access's slots are the result and two operands; the function takes the old value first.
    Atomic(Access, Function),
    Branch(usize),
    Shuffle(Shuffle),
    Wmma(Box<wmma::Wmma>),
    Barrier,
    Trap,
    Exit,
}

pub struct Step {
    /// The step runs when this slot's lowest bit equals `wanted`.
    pub guard: Slot,
    pub wanted: bool,
    pub line: u32,
    pub op: Op,
}

#[derive(Default)]
pub struct Program {
    pub name: String,
    pub steps: Vec<Step>,
    /// A thread's registers before it starts.
    pub registers: Vec<u64>,
    pub parameters: Vec<Range<usize>>,
    pub shared_size: usize,
    pub local_size: usize,
    pub max_threads: Option<u32>,
}
