//! A graph in the form in which it runs. Each buffer is freed after its last use, and so the
//! device's pool gives its memory to a later one.

use std::borrow::Cow;

use smallvec::{SmallVec, smallvec};

use super::chains;
use crate::tensor::capture::{Action, Buffer, Graph, Operand};
use crate::{Backend, DType, Kernel, Layout, Result, Tensor};

const BRIEF_BYTES: usize = 4 << 10;

pub type Results = SmallVec<[Tensor; 1]>;
type Slots = SmallVec<[Option<Tensor>; 4]>;

/// Where a run finds a tensor.
enum Source {
    Constant(Tensor),
    /// An input, or the tensor in a slot, as it is.
    Whole(Place),
    /// Another view of its storage, from its first element on.
    View(Place, Layout, DType),
}

#[derive(Clone, Copy)]
enum Place {
    Input(usize),
    Slot(usize),
}

struct Step {
    action: Action,
    device: &'static dyn Backend,
    inputs: SmallVec<[Source; 2]>,
    /// The buffer of each is its slot.
    outputs: SmallVec<[Operand; 1]>,
    /// For an update: what it starts from, or else only the number of elements.
    base: Option<(Option<Source>, usize)>,
    /// The slots that nothing later reads.
    frees: SmallVec<[usize; 2]>,
}

pub struct Plan {
    steps: Vec<Step>,
    results: Vec<Source>,
    slots: usize,
    /// For each input, the widest element that is read from it.
    widths: Vec<usize>,
    /// If all of it is one kernel on whole inputs that gives the one result: which those are.
    lone_kernel: Option<Vec<usize>>,
    is_brief: bool,
}

/// What the plan knows of each buffer, as far as it has been compiled.
struct Compiler<'a> {
    graph: &'a Graph,
    /// Where it is, and its tensor's own layout and dtype.
    homes: Vec<Option<(Place, Layout, DType)>>,
    widths: Vec<usize>,
}

impl Compiler<'_> {
    fn source(&mut self, x: &Operand) -> Option<Source> {
        if let Some(constant) = &self.graph.buffers[x.buffer].constant {
            return Some(Source::Constant(constant.reinterpret(x.layout.clone(), x.dtype)));
        }
        let (place, layout, dtype) = self.homes[x.buffer].as_ref()?;
        if let Place::Input(input) = *place {
            self.widths[input] = self.widths[input].max(x.dtype.size());
        }
        Some(match (layout, *dtype) == (&x.layout, x.dtype) {
            true => Source::Whole(*place),
            false => Source::View(*place, x.layout.clone(), x.dtype),
        })
    }
}

impl Plan {
    pub fn new(mut graph: Graph, inputs: &[Tensor], results: Vec<Operand>) -> Result<Self> {
        chains::without_dead_nodes(&mut graph, &results);
        chains::join(&mut graph, &results)?;
        let mut last_uses = vec![None; graph.buffers.len()];
        for (number, node) in graph.nodes.iter().enumerate() {
            let written = node.outputs.iter().map(|out| out.buffer);
            node.reads().chain(written).for_each(|buffer| last_uses[buffer] = Some(number));
        }
        results.iter().for_each(|result| last_uses[result.buffer] = None);
        let mut homes = vec![None; graph.buffers.len()];
        for (input, x) in inputs.iter().enumerate() {
            homes[input] = Some((Place::Input(input), x.layout().clone(), x.dtype()));
        }
        let mut compiler = Compiler { graph: &graph, homes, widths: vec![1; inputs.len()] };
        let (mut steps, mut slots, mut free) = (Vec::new(), 0, Vec::new());
        let written = "a buffer is written before it is read";
        for (number, node) in graph.nodes.iter().enumerate() {
            let inputs = node.inputs.iter().map(|x| compiler.source(x).expect(written)).collect();
            let (mut outputs, mut base) = (node.outputs.clone(), None);
            for out in &mut outputs {
                let mut layout = out.layout.clone();
                if let Action::Update(_, buffer) = node.action {
                    layout = Layout::compact(&[graph.buffers[buffer].bytes / out.dtype.size()])?;
                    let all = Operand { buffer, layout: layout.clone(), dtype: out.dtype };
                    base = Some((compiler.source(&all), layout.len()));
                }
                let slot = free.pop().unwrap_or(slots);
                slots = slots.max(slot + 1);
                compiler.homes[out.buffer] = Some((Place::Slot(slot), layout, out.dtype));
                out.buffer = slot;
            }
            let mut frees = SmallVec::new();
            for buffer in node.reads().chain(node.outputs.iter().map(|out| out.buffer)) {
                let ends = |home: &mut (Place, _, _)| {
                    matches!(home.0, Place::Slot(_)) && last_uses[buffer] == Some(number)
                };
                if let Some((Place::Slot(slot), ..)) = compiler.homes[buffer].take_if(ends) {
                    frees.push(slot);
                }
            }
            free.extend_from_slice(&frees);
            let any = node.outputs.first().unwrap_or_else(|| &node.inputs[0]);
            let (action, device) = (node.action.clone(), graph.buffers[any.buffer].device);
            steps.push(Step { action, device, inputs, outputs, base, frees });
        }
        let results = Vec::from_iter(results.iter().map(|y| compiler.source(y).expect(written)));
        let lone_kernel = match (&steps[..], &results[..]) {
            ([step], [Source::Whole(Place::Slot(_))]) if step.outputs.len() == 1 => {
                step.inputs.iter().map(Source::whole_input).collect()
            }
            _ => None,
        };
        let is_small = |buffer: &Buffer| buffer.device.is_host() && buffer.bytes <= BRIEF_BYTES;
        let is_brief = steps.len() == 1 && graph.buffers.iter().all(is_small);
        Ok(Self { steps, results, slots, widths: compiler.widths, lone_kernel, is_brief })
    }

    /// Whether a run takes microseconds at the most.
    pub fn is_brief(&self) -> bool {
        self.is_brief
    }

    pub fn steps(&self) -> usize {
        self.steps.len()
    }

    /// `None` if a guard fails.
    #[inline]
    pub fn run(&self, inputs: &[Tensor], streams: &[i64]) -> Result<Option<Results>> {
        // The layouts in the plan are those of compact inputs.
        let suits = |(x, width): (&Tensor, &usize)| {
            let bytes = (x.layout().offset() * x.dtype().size()) | x.storage_bytes();
            x.layout().is_contiguous() && bytes & (width - 1) == 0
        };
        if let Some(operands) = &self.lone_kernel
            && let [Step { action: Action::Launch(kernel), device, outputs, .. }] = &self.steps[..]
            && inputs.iter().zip(&self.widths).all(suits)
        {
            // The slots would take longer than a small chain does.
            let mut read = SmallVec::<[_; 4]>::new();
            operands.iter().for_each(|&input| read.push(inputs[input].detached()));
            return Tensor::relaunch(kernel, *device, &read, outputs).map(Some);
        }
        let mut inputs = Cow::Borrowed(inputs);
        for (input, width) in self.widths.iter().enumerate() {
            if !suits((&inputs[input], width)) {
                inputs.to_mut()[input] = inputs[input].copy()?;
            }
        }
        let mut slots: Slots = smallvec![None; self.slots];
        for step in &self.steps {
            let Some(results) = step.run(&inputs, &mut slots, streams)? else { return Ok(None) };
            step.outputs.iter().zip(results).for_each(|(out, y)| slots[out.buffer] = Some(y));
            step.frees.iter().for_each(|&slot| slots[slot] = None);
        }
        Ok(Some(self.results.iter().map(|y| y.get(&inputs, &slots).into_owned()).collect()))
    }
}

impl Source {
    fn whole_input(&self) -> Option<usize> {
        if let &Self::Whole(Place::Input(input)) = self { Some(input) } else { None }
    }

    #[inline]
    fn get<'a>(&'a self, inputs: &'a [Tensor], slots: &'a Slots) -> Cow<'a, Tensor> {
        let at = |place: &Place| match *place {
            Place::Input(input) => inputs[input].detached(),
            Place::Slot(slot) => slots[slot].as_ref().expect("a slot is freed after its last use"),
        };
        match self {
            Self::Constant(constant) => Cow::Borrowed(constant),
            Self::Whole(place) => Cow::Borrowed(at(place)),
            Self::View(place, layout, dtype) => {
                let start = at(place).layout().offset() * at(place).dtype().size() / dtype.size();
                Cow::Owned(at(place).reinterpret(layout.shifted(start), *dtype))
            }
        }
    }
}

impl Step {
    #[inline]
    fn run(
        &self,
        inputs: &[Tensor],
        slots: &mut Slots,
        streams: &[i64],
    ) -> Result<Option<Results>> {
        if let Action::Update(kernel, _) = &self.action {
            return self.update(kernel, inputs, slots).map(|y| Some([y].into()));
        }
        let held: SmallVec<[_; 4]> = self.inputs.iter().map(|x| x.get(inputs, slots)).collect();
        let operands: SmallVec<[_; 4]> = held.iter().map(|x| &**x).collect();
        let launch = |kernel| Tensor::relaunch(kernel, self.device, &operands, &self.outputs);
        Ok(match &self.action {
            Action::Launch(kernel) => Some(launch(kernel)?),
            &Action::Draw(mut random) => {
                random.stream = streams[random.stream as usize] as u64;
                Some(launch(&Kernel::Random(random))?)
            }
            Action::Move => Some([operands[0].to_device(self.device)?.into_row_major()?].into()),
            Action::Guard(test) => test(operands[0])?.then(Results::new),
            Action::Update(..) => unreachable!("that was seen to above"),
        })
    }

    /// In place, if nothing later reads what it starts from.
    fn update(&self, kernel: &Kernel, inputs: &[Tensor], slots: &mut Slots) -> Result<Tensor> {
        let operands =
            Vec::from_iter(self.inputs.iter().map(|x| x.get(inputs, slots).into_owned()));
        let (out, (source, len)) = (&self.outputs[0], self.base.as_ref().expect("it is an update"));
        let base = match source {
            Some(source) => source.get(inputs, slots).into_owned(),
            None => Tensor::reserved(self.device, out.dtype, &[*len])?,
        };
        self.frees.iter().for_each(|&slot| slots[slot] = None);
        base.rewrite(kernel, &Vec::from_iter(&operands), out)
    }
}
