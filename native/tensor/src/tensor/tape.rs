//! A flat list of the primitives that one function has applied to its parameters.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64};
use std::sync::{Mutex, MutexGuard, PoisonError};

use smallvec::SmallVec;
use tenon_backend::memory::{Budget, Reservation};
use tenon_backend::{DType, Error, Result, invalid};

use super::Tensor;
use super::step::Step;

/// The place of a tensor's cotangent, among those of one tape.
pub(crate) type Slot = usize;

/// Nodes count against the memory limit, this many at a time.
const BLOCK: usize = 256;
/// A node, its cotangent's place, and the views that it keeps alive.
const NODE_BYTES: usize = size_of::<Node>() + 256;

#[derive(Clone)]
pub(crate) struct Node {
    pub step: Step,
    pub inputs: SmallVec<[Operand; 2]>,
    /// Empty unless the step saves them.
    pub outputs: SmallVec<[Tensor; 1]>,
    /// One for each output.
    pub slots: std::ops::Range<Slot>,
}

#[derive(Clone)]
pub(crate) struct Operand {
    /// None for a constant.
    pub slot: Option<Slot>,
    pub dtype: DType,
    /// It knows nothing of this tape, so no references form a circle.
    pub saved: Option<Tensor>,
}

pub(crate) struct Log {
    pub budget: &'static Budget,
    pub nodes: Vec<Node>,
    pub slots: usize,
    counted: Vec<Reservation>,
    failure: Option<Error>,
}

impl Log {
    fn new(budget: &'static Budget, slots: usize) -> Self {
        Self { budget, nodes: Vec::new(), slots, counted: Vec::new(), failure: None }
    }

    pub fn try_clone(&self) -> Result<Self> {
        let mut copy = Self::new(self.budget, self.slots);
        copy.counted.push(self.budget.reserve_with(0, self.nodes.len() * size_of::<Node>())?);
        copy.nodes = self.budget.with_capacity(self.nodes.len())?;
        copy.nodes.extend_from_slice(&self.nodes);
        Ok(copy)
    }
}

pub(crate) struct Tape {
    /// Greater for each later tape, and so for one that is nested in another.
    pub level: i64,
    is_recording: AtomicBool,
    log: Mutex<Log>,
    budget: &'static Budget,
}

impl Tape {
    /// The first slots are the parameters'.
    pub fn new(budget: &'static Budget, parameters: usize) -> Self {
        static LEVELS: AtomicI64 = AtomicI64::new(0);
        let log = Mutex::new(Log::new(budget, parameters));
        Self { level: LEVELS.fetch_add(1, Relaxed), is_recording: true.into(), log, budget }
    }

    #[inline]
    pub fn is_recording(&self) -> bool {
        self.is_recording.load(Relaxed)
    }

    fn log(&self) -> MutexGuard<'_, Log> {
        // No code under the lock leaves the log half changed.
        self.log.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Gives the node its slots and returns the first, unless the tape has stopped. A view can't
    /// fail, so a lack of memory stops the tape, and [`Self::stop`] reports it.
    pub fn push(&self, mut node: Node) -> Option<Slot> {
        let mut log = self.log();
        while self.is_recording() && log.nodes.len() == log.counted.len() * BLOCK {
            // Reserving may collect garbage, which may drop a recording.
            drop(log);
            let counted = self.budget.reserve_with(0, BLOCK * NODE_BYTES);
            log = self.log();
            match counted {
                Ok(counted) if log.nodes.try_reserve(BLOCK).is_ok() => log.counted.push(counted),
                Ok(_) => self.fail_locked(&mut log, self.budget.refused(BLOCK * NODE_BYTES)),
                Err(error) => self.fail_locked(&mut log, error),
            }
        }
        if !self.is_recording() {
            return None;
        }
        let first = log.slots;
        log.slots += node.slots.len();
        node.slots = first..log.slots;
        log.nodes.push(node);
        Some(first)
    }

    pub fn fail(&self, error: Error) {
        self.fail_locked(&mut self.log(), error);
    }

    fn fail_locked(&self, log: &mut Log, error: Error) {
        self.is_recording.store(false, Relaxed);
        *log = Log { failure: Some(error), ..Log::new(self.budget, 0) };
    }

    /// Hands over what was recorded. The tape's tensors are plain values from here on.
    pub fn stop(&self) -> Result<Log> {
        let mut log = self.log();
        let was_recording = self.is_recording.swap(false, Relaxed);
        let mut log = std::mem::replace(&mut *log, Log::new(self.budget, 0));
        match log.failure.take() {
            Some(error) => Err(error),
            None if was_recording => Ok(log),
            None => Err(invalid!("the recording has ended")),
        }
    }
}
