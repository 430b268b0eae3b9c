//! The rule of each step: from `g`, the cotangent of its output, to the gradients of its inputs.
//! At ties, zeros and kinks they give what PyTorch gives.

mod complex;
mod elementwise;
mod layers;
mod linalg;
mod moves;
mod reductions;
mod windows;

use smallvec::{SmallVec, smallvec};

use super::term::Term;
use crate::tensor::step::Step;
use crate::tensor::tape::Node;
use crate::{Error, Result, Tensor, invalid};

/// One for each input, or for the first few.
type Gradients = SmallVec<[Option<Tensor>; 3]>;

impl Node {
    fn wants(&self, input: usize) -> bool {
        self.inputs.get(input).is_some_and(|input| input.slot.is_some())
    }

    fn input(&self, input: usize) -> &Tensor {
        self.inputs[input].saved.as_ref().expect("a step saves what its rule reads")
    }

    /// Computes the gradient of each input that wants one.
    fn each(&self, gradient: impl Fn(usize) -> Result<Tensor>) -> Result<Gradients> {
        (0..self.inputs.len()).map(|i| self.wants(i).then(|| gradient(i)).transpose()).collect()
    }
}

/// At least one output has a cotangent, and that has elements.
pub fn apply(
    node: &Node,
    mut cotangents: SmallVec<[Option<Tensor>; 1]>,
) -> Result<SmallVec<[Option<Term>; 3]>> {
    let whole = |all: Gradients| all.into_iter().map(|g| g.map(Term::Whole)).collect();
    if let Step::Decompose(kind) = node.step {
        return linalg::decomposition(kind, node, &cotangents).map(whole);
    }
    let g = cotangents.iter_mut().find_map(Option::take).expect("one output has a cotangent");
    let one = |gradient: Result<Tensor>| -> Result<Gradients> { Ok(smallvec![Some(gradient?)]) };
    let gradients = match node.step {
        Step::Identity => one(Ok(g)),
        Step::Move(device) => one(g.to_device(device)),
        Step::Permute(ref order) => one(Ok(moves::permute(order, &g))),
        Step::Slice(slice) => return Ok(smallvec![Some(moves::slice(slice, g))]),
        Step::Broadcast(ref shape) => one(moves::broadcast(shape, &g)),
        Step::Reshape(ref shape) => one(g.reshape(shape)),
        Step::Diagonal(axes) => one(moves::diagonal(axes, &g)),
        Step::Concat { axis, ref sizes } => Ok(moves::concat(node, axis, sizes, &g)),
        Step::Update(ref window) => moves::update(node, window, g),
        Step::Window(ref window) => one(moves::window(&window.0, &window.1, &g)),
        Step::Gather { axis, size } => {
            let indices = node.input(1).clone();
            return Ok(smallvec![Some(Term::Gathered { values: g, indices, axis, size })]);
        }
        Step::Scatter { axis, add } => moves::scatter(node, axis, add, &g),
        Step::Sort { descending } => one(moves::sort(node.input(0), descending, &g)),
        Step::Pairs => one(complex::pairs(&g)),
        Step::Paired => one(complex::paired(&g)),
        Step::Fft { options, size } => one(complex::fft(options, node.inputs[0].dtype, size, &g)),
        Step::Unary(op) => one(elementwise::unary(op, node, &g)),
        Step::Binary(op) => elementwise::binary(op, node, &g),
        Step::Select => elementwise::select(node, &g),
        Step::Reduce { op, axes, ref shape } => one(reductions::reduce(op, axes, shape, node, &g)),
        Step::Scan { product, axis } => one(reductions::scan(product, axis, node, &g)),
        Step::VectorNorm(order) => one(reductions::vector_norm(order, node, &g)),
        Step::Matmul { by_columns } => layers::matmul(by_columns, node, &g),
        Step::Softmax(kind) => one(layers::softmax(kind, &node.outputs[0], &g)),
        Step::Norm { epsilon, center } => layers::norm(epsilon, center, node, &g),
        Step::Attention(options) => layers::attention(options, node, &g),
        Step::Conv { ref slide, groups } => windows::conv(slide, groups, node, &g),
        Step::Pool { ref slide, op } => one(windows::pool(slide, op, node, &g)),
        Step::Unfold(ref slide) => one(g.fold(slide.window, slide.image)),
        Step::Fold(ref slide) => one(g.unfold(slide.window, slide.positions)),
        Step::PseudoInverse => one(linalg::pseudo_inverse(node.input(0), &node.outputs[0], &g)),
        Step::Opaque(ref name) => Err(no_rule(name, "give it one with Grad.withRule")),
        Step::Decompose(_) | Step::Custom(_) => unreachable!("these were seen to before"),
    };
    gradients.map(whole)
}

fn no_rule(op: &str, remedy: &str) -> Error {
    invalid!("{op} has no gradient; {remedy}, or call stopGradient on its input")
}
