//! Elementwise kernels that run in one pass, with no array between one and the next.

use std::any::Any;
use std::sync::OnceLock;

use smallvec::SmallVec;

use crate::elementwise::{BinaryOp, UnaryOp};
use crate::reduction::ReduceOp;
use crate::{DType, Layout};

/// Each computes and rounds as the kernel of that name does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Link {
    /// The input with this number.
    Input(usize),
    /// One value throughout, in the low bytes of this word.
    Constant(u64),
    Unary(UnaryOp),
    /// As [`crate::kernel::Backward::Unary`].
    Slope(UnaryOp),
    Binary(BinaryOp),
    Where,
    Cast,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub link: Link,
    /// The numbers of earlier steps.
    pub operands: SmallVec<[usize; 3]>,
    pub dtype: DType,
}

/// As [`crate::Kernel::Reduce`], of a view of the chain's only result.
#[derive(Clone, Debug, PartialEq)]
pub struct Reduction {
    pub op: ReduceOp,
    pub axes: usize,
    pub layout: Layout,
}

/// The inputs and the results have one shape, which has elements.
#[derive(Debug)]
pub struct Chain {
    pub steps: Vec<Step>,
    /// The step that gives each result.
    pub results: Vec<usize>,
    pub reduction: Option<Reduction>,
    /// Where each step's value is kept while it is needed. No step shares its operands' slots.
    pub slots: Vec<usize>,
    /// What the backend has made of the chain, for its next run.
    pub compiled: OnceLock<Box<dyn Any + Send + Sync>>,
}

impl Chain {
    // The CUDA kernel has these too, in chain.cu.
    pub const MOST_INPUTS: usize = 8;
    pub const MOST_RESULTS: usize = 3;
    pub const MOST_STEPS: usize = 48;
    pub const MOST_SLOTS: usize = 8;

    /// `None` if it would pass one of the limits.
    pub fn new(
        steps: Vec<Step>,
        results: Vec<usize>,
        reduction: Option<Reduction>,
    ) -> Option<Self> {
        let inputs = steps.iter().filter(|step| matches!(step.link, Link::Input(_))).count();
        let fits = inputs <= Self::MOST_INPUTS
            && results.len() <= Self::MOST_RESULTS
            && steps.len() <= Self::MOST_STEPS;
        fits.then_some(())?;
        let mut last_uses: Vec<_> = (0..steps.len()).collect();
        for (number, step) in steps.iter().enumerate() {
            step.operands.iter().for_each(|&operand| last_uses[operand] = number);
        }
        let mut free_from = [0; Self::MOST_SLOTS];
        let place = |(number, last_use): (usize, usize)| {
            let slot = free_from.iter().position(|&from| from <= number)?;
            free_from[slot] = last_use + 1;
            Some(slot)
        };
        let slots = last_uses.into_iter().enumerate().map(place).collect::<Option<_>>()?;
        Some(Self { steps, results, reduction, slots, compiled: OnceLock::new() })
    }
}

impl PartialEq for Chain {
    fn eq(&self, other: &Self) -> bool {
        (&self.steps, &self.results, &self.reduction)
            == (&other.steps, &other.results, &other.reduction)
    }
}
