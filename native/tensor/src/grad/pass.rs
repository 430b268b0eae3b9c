//! The walk from the outputs back to the parameters.
//!
//! It pauses where the caller has the rule, and so never calls back. Each node is dropped as it is
//! passed, which frees what it saved.

use smallvec::SmallVec;

use super::term::Term;
use super::{Form, Record, rules};
use crate::ops::complex::conj;
use crate::tensor::step::Step;
use crate::tensor::tape::{Log, Node, Slot};
use crate::{Result, Tensor, ensure, invalid};

pub struct Pass {
    log: Log,
    parameters: Vec<Form>,
    cotangents: Vec<Option<Tensor>>,
    /// The node whose rule the caller was asked for.
    waiting: Option<Node>,
}

/// Asks the caller to apply a rule of its own, and to give the result to [`Pass::answer`].
pub struct Request {
    pub rule: i64,
    /// For each input, whether it needs a gradient; then for each output, whether it has a cotangent.
    pub flags: Vec<bool>,
    /// The inputs, the outputs, and a cotangent or zeros for each output.
    pub tensors: Vec<Tensor>,
}

impl Record {
    /// A pass that leaves this record as it is, for another.
    pub fn pass(&self, cotangents: &[Option<Tensor>]) -> Result<Pass> {
        let (log, parameters) = (self.log.try_clone()?, self.parameters.clone());
        Self { log, parameters, outputs: self.outputs.clone() }.into_pass(cotangents)
    }

    /// Takes a cotangent for each output. None is safer than zeros, which an infinite slope spoils.
    pub fn into_pass(self, cotangents: &[Option<Tensor>]) -> Result<Pass> {
        let (found, wanted) = (cotangents.len(), self.outputs.len());
        ensure!(found == wanted, "needs {wanted} cotangents, not {found}");
        let mut table = self.log.budget.with_capacity(self.log.slots)?;
        table.resize(self.log.slots, None);
        let Self { log, parameters, outputs } = self;
        let mut pass = Pass { log, parameters, cotangents: table, waiting: None };
        for (i, ((slot, form), cotangent)) in outputs.iter().zip(cotangents).enumerate() {
            if let (Some(slot), Some(cotangent)) = (*slot, cotangent) {
                let cotangent =
                    form.accept(cotangent, || format!("result {} of {wanted}", i + 1))?;
                pass.add(slot, Term::Whole(cotangent))?;
            }
        }
        Ok(pass)
    }
}

impl Pass {
    fn add(&mut self, slot: Slot, term: Term) -> Result<()> {
        self.cotangents[slot] = Some(term.added_to(self.cotangents[slot].take())?);
        Ok(())
    }

    /// Goes on to the next rule of the caller's, or else to the end.
    pub fn advance(&mut self) -> Result<Option<Request>> {
        while let Some(node) = self.log.nodes.pop() {
            // An empty result depends on nothing.
            let taken = |slot: Slot| self.cotangents[slot].take().filter(|g| !g.is_empty());
            let cotangents: SmallVec<[_; 1]> = node.slots.clone().map(taken).collect();
            if cotangents.iter().all(Option::is_none) {
                continue;
            }
            if let Step::Custom(rule) = node.step {
                let request = request(rule, &node, &cotangents)?;
                self.waiting = Some(node);
                return Ok(Some(request));
            }
            let terms = rules::apply(&node, cotangents)?;
            for (input, term) in node.inputs.iter().zip(terms) {
                if let (Some(slot), Some(term)) = (input.slot, term) {
                    self.add(slot, term.into_dtype(input.dtype)?)?;
                }
            }
        }
        Ok(None)
    }

    /// Takes the gradient of each input of the last request, where none stands for zeros.
    pub fn answer(&mut self, gradients: &[Option<Tensor>]) -> Result<()> {
        let node = self.waiting.take().ok_or_else(|| invalid!("no rule was asked for"))?;
        for (i, (input, gradient)) in node.inputs.iter().zip(gradients).enumerate() {
            if let (Some(slot), Some(x), Some(gradient)) = (input.slot, &input.saved, gradient) {
                let what = || format!("argument {} of {} of a rule", i + 1, node.inputs.len());
                self.add(slot, Term::Whole(Form::of(x).accept(gradient, what)?))?;
            }
        }
        Ok(())
    }

    /// Whether any gradient came to each parameter, once [`Self::advance`] has reached the end.
    pub fn reached(&self) -> Vec<bool> {
        self.cotangents[..self.parameters.len()].iter().map(Option::is_some).collect()
    }

    /// Those of the parameters, once [`Self::advance`] has reached the end.
    pub fn gradients(&mut self) -> Result<Vec<Tensor>> {
        let gradient = |(form, found): (&Form, &mut Option<Tensor>)| {
            let zeros = || Tensor::zeros(form.device, form.dtype, &form.shape);
            found.take().as_ref().map_or_else(zeros, conj)
        };
        self.parameters.iter().zip(&mut self.cotangents).map(gradient).collect()
    }
}

fn request(rule: i64, node: &Node, cotangents: &[Option<Tensor>]) -> Result<Request> {
    let inputs = node.inputs.iter().filter_map(|input| input.saved.clone());
    let mut tensors: Vec<_> = inputs.chain(node.outputs.iter().cloned()).collect();
    for (y, cotangent) in node.outputs.iter().zip(cotangents) {
        tensors.push(cotangent.as_ref().map_or_else(|| y.zeros_like(), conj)?);
    }
    let wanted = node.inputs.iter().map(|input| input.slot.is_some());
    let flags = wanted.chain(cotangents.iter().map(Option::is_some)).collect();
    Ok(Request { rule, flags, tensors })
}
