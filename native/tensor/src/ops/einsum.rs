//! Einstein summation, as a chain of matrix products.

use std::collections::BTreeMap;

use super::axes::Axes;
use super::elementwise::common_dtype;
use super::{products, reduce};
use crate::kernel::BinaryOp;
use crate::{Result, Shape, Tensor, ensure, invalid};

const MOST_OPERANDS: usize = 1000;
const LONGEST_EQUATION: usize = 16_000;
/// With more operands than this, only the partners of the smallest are compared, not every pair.
const MOST_FOR_ALL_PAIRS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Label {
    /// An axis under the ellipsis, counted from its end: -1 is the last.
    Ellipsis(isize),
    Letter(char),
}

struct Operand {
    tensor: Tensor,
    labels: Vec<Label>,
}

/// The labels of one term. `hidden` says how many axes an ellipsis covers, given the letters.
fn parse(term: &str, hidden: impl Fn(usize) -> usize) -> Result<Vec<Label>> {
    let letters = |text: &str| -> Result<Vec<Label>> {
        let letter = |c: char| {
            ensure!(c.is_ascii_alphabetic(), "{term:?} may hold only letters and one \"...\"");
            Ok(Label::Letter(c))
        };
        text.chars().map(letter).collect()
    };
    let Some((before, after)) = term.split_once("...") else { return letters(term) };
    let hidden = hidden(before.len() + after.len()) as isize;
    Ok([letters(before)?, (-hidden..0).map(Label::Ellipsis).collect(), letters(after)?].concat())
}

pub fn einsum(equation: String, tensors: &[Tensor]) -> Result<Tensor> {
    let (count, length) = (tensors.len(), equation.len());
    ensure!(count <= MOST_OPERANDS, "takes at most {MOST_OPERANDS} operands, not {count}");
    ensure!(length <= LONGEST_EQUATION, "the equation is longer than {LONGEST_EQUATION} letters");
    let equation: String = equation.split_whitespace().collect();
    let (inputs, output) = match equation.split_once("->") {
        Some((inputs, output)) => (inputs, Some(output)),
        None => (equation.as_str(), None),
    };
    let terms = inputs.split(',').count();
    ensure!(terms == count, "{equation:?} has {terms} operands, but {count} tensors are given");
    let dtype = common_dtype(tensors)?;
    let mut operands = Vec::new();
    for (term, tensor) in inputs.split(',').zip(tensors) {
        let labels = parse(term, |letters| tensor.rank().saturating_sub(letters))?;
        ensure!(labels.len() == tensor.rank(), "{term:?} doesn't fit {}", tensor.describe());
        // A half type stays as it is until it is summed or multiplied, which gives `float32`.
        let stays = tensor.dtype().widened() == dtype.widened();
        let tensor =
            if stays { tensor.clone() } else { tensor.clone().into_dtype(dtype.widened())? };
        operands.push(Operand { tensor, labels });
    }
    let output = output_labels(output, &operands)?;
    operands.iter_mut().try_for_each(Operand::take_diagonals)?;
    let sizes = broadcast_labels(&mut operands)?;
    while operands.len() > 1 {
        let (i, j) = cheapest_pair(&operands, &output, &sizes);
        let (second, first) = (operands.remove(j), operands.remove(i));
        let needed =
            |label: Label| output.contains(&label) || operands.iter().any(|o| o.has(label));
        let product = first.times(second, needed)?;
        operands.push(product);
    }
    let result = operands.remove(0).sum_except(|label| output.contains(&label))?;
    result.tensor.permute(&result.axes_of(&output)).into_dtype(dtype)
}

/// Without an arrow: the ellipsis, then the letters that occur once, in alphabetical order.
fn output_labels(term: Option<&str>, operands: &[Operand]) -> Result<Vec<Label>> {
    let mut counts = BTreeMap::new();
    for &label in operands.iter().flat_map(|operand| &operand.labels) {
        *counts.entry(label).or_insert(0) += 1;
    }
    let is_hidden = |label: &Label| matches!(label, Label::Ellipsis(_));
    let Some(term) = term else {
        counts.retain(|label, count| *count == 1 || is_hidden(label));
        return Ok(counts.into_keys().collect());
    };
    let hidden = counts.keys().filter(|label| is_hidden(label)).count();
    ensure!(hidden == 0 || term.contains("..."), "the output {term:?} needs \"...\" too");
    let labels = parse(term, |_| hidden)?;
    // Removing each finds a repeated letter as well as an unknown one.
    let known = labels.iter().all(|label| counts.remove(label).is_some());
    ensure!(known, "each letter of the output {term:?} must stand there once, and in an input");
    Ok(labels)
}

/// Stretches axes of size 1 to the size that their label has elsewhere, and returns those sizes.
fn broadcast_labels(operands: &mut [Operand]) -> Result<BTreeMap<Label, usize>> {
    let mut sizes = BTreeMap::new();
    for operand in operands.iter() {
        for (&label, &size) in operand.labels.iter().zip(operand.tensor.shape()) {
            let known = sizes.entry(label).or_insert(size);
            if *known == 1 {
                *known = size;
            } else if size != 1 && size != *known {
                return Err(clash(label, *known, size));
            }
        }
    }
    for operand in operands {
        let shape: Shape = operand.labels.iter().map(|label| sizes[label]).collect();
        operand.tensor = operand.tensor.broadcast(&shape)?.into_owned();
    }
    Ok(sizes)
}

fn clash(label: Label, first: usize, second: usize) -> crate::Error {
    match label {
        Label::Letter(letter) => invalid!("'{letter}' has the sizes {first} and {second}"),
        Label::Ellipsis(_) => invalid!("\"...\" covers an axis of sizes {first} and {second}"),
    }
}

/// The two operands, in order, whose product is smallest.
fn cheapest_pair(
    operands: &[Operand],
    output: &[Label],
    sizes: &BTreeMap<Label, usize>,
) -> (usize, usize) {
    let mut uses = BTreeMap::new();
    for &label in operands.iter().flat_map(|operand| &operand.labels).chain(output) {
        *uses.entry(label).or_insert(0) += 1;
    }
    let product_size = |&(i, j): &(usize, usize)| {
        let (a, b) = (&operands[i], &operands[j]);
        let labels = a.labels.iter().chain(b.labels.iter().filter(|label| !a.has(**label)));
        let kept =
            labels.filter(|&&it| uses[&it] > usize::from(a.has(it)) + usize::from(b.has(it)));
        kept.fold(1usize, |total, label| total.saturating_mul(sizes[label]))
    };
    let all = 0..operands.len();
    let cheapest = if operands.len() > MOST_FOR_ALL_PAIRS {
        let smallest = all.clone().min_by_key(|&i| operands[i].tensor.len()).unwrap_or(0);
        let partners = all.filter(|&i| i != smallest);
        partners.map(|i| (i.min(smallest), i.max(smallest))).min_by_key(product_size)
    } else {
        all.flat_map(|j| (0..j).map(move |i| (i, j))).min_by_key(product_size)
    };
    cheapest.unwrap_or((0, 1))
}

impl Operand {
    fn has(&self, label: Label) -> bool {
        self.labels.contains(&label)
    }

    fn axes_of(&self, labels: &[Label]) -> Shape {
        labels.iter().filter_map(|label| self.labels.iter().position(|own| own == label)).collect()
    }

    /// Leaves each label on one axis only.
    fn take_diagonals(&mut self) -> Result<()> {
        loop {
            let mut pairs = (1..self.labels.len()).flat_map(|j| (0..j).map(move |i| (i, j)));
            let Some((i, j)) = pairs.find(|&(i, j)| self.labels[i] == self.labels[j]) else {
                return Ok(());
            };
            let (label, shape) = (self.labels.remove(j), self.tensor.shape());
            if shape[i] != shape[j] {
                return Err(clash(label, shape[i], shape[j]));
            }
            self.tensor = self.tensor.diagonal(i, j);
            self.labels.remove(i);
            self.labels.push(label);
        }
    }

    fn sum_except(self, keep: impl Fn(Label) -> bool) -> Result<Self> {
        let (labels, summed): (Vec<_>, Vec<_>) =
            self.labels.iter().partition(|&&label| keep(label));
        if summed.is_empty() {
            return Ok(self);
        }
        let axes = Axes::of(self.axes_of(&summed).iter().map(|&axis| axis as i64));
        let sum = reduce::wide_sum(&self.tensor, &axes)?;
        Ok(Self { tensor: sum.into_dtype(self.tensor.dtype().widened())?, labels })
    }

    /// The product, summed over the labels that aren't `needed` later.
    fn times(self, other: Self, needed: impl Fn(Label) -> bool) -> Result<Self> {
        let a = self.sum_except(|label| needed(label) || other.has(label))?;
        let b = other.sum_except(|label| needed(label) || a.has(label))?;
        let (shared, rows): (Vec<Label>, Vec<_>) = a.labels.iter().partition(|&&l| b.has(l));
        let (batch, summed): (Vec<Label>, Vec<_>) = shared.iter().partition(|&&l| needed(l));
        let columns: Vec<_> = b.labels.iter().copied().filter(|&label| !a.has(label)).collect();
        let labels = [&batch[..], &rows, &columns].concat();
        let dtype = a.tensor.dtype().widened();
        let tensor = if summed.is_empty() {
            a.spread_over(&labels)?
                .cast(dtype)?
                .binary(BinaryOp::Multiply, &b.spread_over(&labels)?)?
        } else {
            let (batch, summed) =
                ([&a, &b].map(|x| x.axes_of(&batch)), [&a, &b].map(|x| x.axes_of(&summed)));
            products::contract(
                [&a.tensor, &b.tensor],
                [&batch[0], &batch[1]],
                [&summed[0], &summed[1]],
                dtype,
            )?
        };
        Ok(Self { tensor, labels })
    }

    /// A view with one axis for each of `labels`, of size 1 where this operand lacks it.
    fn spread_over(&self, labels: &[Label]) -> Result<Tensor> {
        let size = |label| self.axes_of(&[label]).first().map_or(1, |&a| self.tensor.shape()[a]);
        let shape: Shape = labels.iter().copied().map(size).collect();
        self.tensor.permute(&self.axes_of(labels)).reshape(&shape)
    }
}
