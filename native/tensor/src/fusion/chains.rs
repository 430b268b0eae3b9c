//! Drops the nodes that nothing needs, and joins elementwise ones into chains.
//!
//! From the last node back, each that can end a chain takes in the nodes that feed it, for as long
//! as the chain stays within its limits. The chain then runs where that node did.

use std::collections::BTreeSet;
use std::sync::Arc;

use smallvec::SmallVec;
use tenon_backend::chain::{Chain, Link, Reduction, Step};

use crate::kernel::{Backward, ReduceOp};
use crate::tensor::capture::{Action, Graph, Node, Operand};
use crate::{Kernel, Layout, Result};

impl Node {
    /// The buffers that it reads.
    pub(super) fn reads(&self) -> impl Iterator<Item = usize> {
        let base = if let Action::Update(_, base) = self.action { Some(base) } else { None };
        self.inputs.iter().map(|input| input.buffer).chain(base)
    }
}

pub fn without_dead_nodes(graph: &mut Graph, results: &[Operand]) {
    let mut is_needed = vec![false; graph.buffers.len()];
    results.iter().for_each(|result| is_needed[result.buffer] = true);
    graph.nodes.reverse();
    graph.nodes.retain(|node| {
        let stays = node.outputs.is_empty() || node.outputs.iter().any(|out| is_needed[out.buffer]);
        node.reads().for_each(|buffer| is_needed[buffer] |= stays);
        stays
    });
    graph.nodes.reverse();
}

/// A use of a buffer as a result of the function comes after every node.
const RESULT: usize = usize::MAX;

struct Planner<'a> {
    graph: &'a Graph,
    /// For each buffer, the node that writes it, and those that read it.
    writers: Vec<Option<usize>>,
    readers: Vec<BTreeSet<usize>>,
    /// For each buffer that is one constant of a real dtype, its bits.
    scalars: Vec<Option<u64>>,
}

pub fn join(graph: &mut Graph, results: &[Operand]) -> Result<()> {
    let mut planner = Planner::new(graph, results)?;
    let mut joined: Vec<_> = graph.nodes.iter().cloned().map(Some).collect();
    for last in (0..joined.len()).rev() {
        let Some((members, chain)) = joined[last].as_ref().and_then(|_| planner.grow(last)) else {
            continue;
        };
        for &member in &members {
            joined[member] = None;
            for buffer in graph.nodes[member].reads() {
                planner.readers[buffer].remove(&member);
                planner.readers[buffer].insert(last);
            }
            planner.writers[graph.nodes[member].outputs[0].buffer] = None;
        }
        joined[last] = Some(chain);
    }
    graph.nodes = joined.into_iter().flatten().collect();
    Ok(())
}

impl<'a> Planner<'a> {
    fn new(graph: &'a Graph, results: &[Operand]) -> Result<Self> {
        let count = graph.buffers.len();
        let (mut writers, mut readers) = (vec![None; count], vec![BTreeSet::new(); count]);
        let mut scalars = vec![None; count];
        results.iter().for_each(|result| _ = readers[result.buffer].insert(RESULT));
        for (number, node) in graph.nodes.iter().enumerate() {
            node.reads().for_each(|buffer| _ = readers[buffer].insert(number));
            node.outputs.iter().for_each(|out| writers[out.buffer] = Some(number));
            for Operand { buffer, dtype, .. } in &node.inputs {
                let is_one = graph.buffers[*buffer].bytes == dtype.size() && !dtype.is_complex();
                if let Some(constant) = graph.buffers[*buffer].constant.as_ref().filter(|_| is_one)
                {
                    let one = constant.reinterpret(Layout::default(), *dtype).to_host()?;
                    let bytes = one.host_bytes()?.iter().rev();
                    scalars[*buffer] =
                        Some(bytes.fold(0, |bits, &byte| bits << 8 | u64::from(byte)));
                }
            }
        }
        Ok(Self { graph, writers, readers, scalars })
    }

    /// Its kernel, if its device can have that in a chain.
    fn kernel(&self, node: &'a Node) -> Option<&'a Kernel> {
        let (Action::Launch(kernel), [out]) = (&node.action, &node.outputs[..]) else {
            return None;
        };
        let dtypes: SmallVec<[_; 4]> = node.inputs.iter().chain([out]).map(|x| x.dtype).collect();
        let (device, rank) = (self.graph.buffers[out.buffer].device, out.layout.shape().len());
        (!out.layout.is_empty() && device.chains(kernel, &dtypes, rank)).then_some(kernel)
    }

    #[expect(clippy::wildcard_enum_match_arm, reason = "few kernels are elementwise")]
    fn link(&self, node: &'a Node) -> Option<Link> {
        match *self.kernel(node)? {
            Kernel::Unary(op) => Some(Link::Unary(op)),
            Kernel::Backward(Backward::Unary(op)) => Some(Link::Slope(op)),
            Kernel::Binary(op) => Some(Link::Binary(op)),
            Kernel::Where => Some(Link::Where),
            Kernel::Cast => Some(Link::Cast),
            _ => None,
        }
    }

    /// The nodes of the chain that ends in `last`, and the node that replaces them.
    fn grow(&self, last: usize) -> Option<(BTreeSet<usize>, Node)> {
        let writers =
            |node: usize| self.graph.nodes[node].reads().filter_map(|it| self.writers[it]);
        self.kernel(&self.graph.nodes[last])?;
        let (mut members, mut candidates) =
            (BTreeSet::from([last]), BTreeSet::from_iter(writers(last)));
        let mut best = self.build(&members);
        // The latest goes first, so that all its readers have been decided on.
        while let Some(candidate) = candidates.pop_last() {
            members.insert(candidate);
            match self.build(&members) {
                Some(longer) => {
                    best = Some(longer);
                    candidates.extend(writers(candidate));
                }
                None => _ = members.remove(&candidate),
            }
        }
        // Alone, a kernel is best as it is; but the host reads a constant faster in a chain.
        let device = self.graph.buffers[self.graph.nodes[last].outputs[0].buffer].device;
        best.filter(|_| members.len() > 1 || device.is_host()).map(|node| (members, node))
    }

    /// One node that does what all `members` do, if there can be one.
    fn build(&self, members: &BTreeSet<usize>) -> Option<Node> {
        let (last, mut elementwise) =
            (*members.last()?, members.iter().map(|&it| &self.graph.nodes[it]));
        let (root, mut reduction) = (&self.graph.nodes[last], None);
        if let Kernel::Reduce { op, axes } = *self.kernel(root)? {
            let Operand { buffer, layout, dtype } = &root.inputs[0];
            elementwise.next_back();
            let source = &elementwise.clone().next_back()?.outputs[0];
            let reads_all = layout.len() == source.layout.len() && !layout.has_repeats();
            let is_total = !matches!(op, ReduceOp::ArgMax | ReduceOp::ArgMin);
            (reads_all && is_total && (*buffer, *dtype) == (source.buffer, source.dtype))
                .then_some(())?;
            reduction = Some(Reduction { op, axes, layout: layout.clone() });
        }
        let mut builder = Builder::new(&elementwise.clone().next_back()?.outputs[0].layout);
        let (mut results, mut outputs) = (Vec::new(), SmallVec::new());
        for node in elementwise {
            let operands = node.inputs.iter().map(|x| builder.read(x, self.scalars[x.buffer]));
            let (operands, out) = (operands.collect::<Option<_>>()?, &node.outputs[0]);
            let step =
                builder.write(out, Step { link: self.link(node)?, operands, dtype: out.dtype })?;
            let readers = &self.readers[out.buffer];
            let first_other = readers.iter().find(|reader| !members.contains(reader));
            if first_other.is_some_and(|&reader| reader < last || reduction.is_some()) {
                return None;
            } else if first_other.is_some()
                || readers.contains(&last)
                    && reduction.is_some()
                    && root.inputs[0].buffer == out.buffer
            {
                results.push(step);
                outputs.push(Operand { layout: builder.layout.clone(), ..out.clone() });
            }
        }
        let outputs = if reduction.is_some() { root.outputs.clone() } else { outputs };
        let chain =
            Chain::new(builder.steps, results, reduction).filter(|_| !builder.inputs.is_empty())?;
        Some(Node {
            action: Action::Launch(Kernel::Chain(Arc::new(chain))),
            inputs: builder.inputs,
            outputs,
        })
    }
}

/// The steps of a chain so far, all on the shape of one compact layout.
struct Builder<'a> {
    layout: &'a Layout,
    steps: Vec<Step>,
    inputs: SmallVec<[Operand; 2]>,
    /// Each buffer that a step gives, and that step.
    computed: Vec<(usize, usize)>,
}

impl<'a> Builder<'a> {
    fn new(layout: &'a Layout) -> Self {
        Self { layout, steps: Vec::new(), inputs: SmallVec::new(), computed: Vec::new() }
    }

    /// The step that gives an operand, unless it reads a value of the chain in another order.
    fn read(&mut self, x: &Operand, scalar: Option<u64>) -> Option<usize> {
        if let Some(&(_, step)) = self.computed.iter().find(|(buffer, _)| *buffer == x.buffer) {
            let is_same = x.layout.is_contiguous() && x.layout.len() == self.layout.len();
            return (is_same && x.dtype == self.steps[step].dtype).then_some(step);
        }
        let link = if let Some(bits) = scalar {
            Link::Constant(bits)
        } else {
            let x = Operand { layout: x.layout.reshape(self.layout.shape()).ok()??, ..x.clone() };
            Link::Input(self.inputs.iter().position(|known| *known == x).unwrap_or_else(|| {
                self.inputs.push(x);
                self.inputs.len() - 1
            }))
        };
        let step = Step { link, operands: SmallVec::new(), dtype: x.dtype };
        // A constant is named again at each use, which frees its slot meanwhile.
        let known = self.steps.iter().position(|known| *known == step).filter(|_| scalar.is_none());
        Some(known.unwrap_or_else(|| {
            self.steps.push(step);
            self.steps.len() - 1
        }))
    }

    fn write(&mut self, out: &Operand, step: Step) -> Option<usize> {
        self.computed.push((out.buffer, self.steps.len()));
        self.steps.push(step);
        (out.layout.len() == self.layout.len()).then(|| self.steps.len() - 1)
    }
}
