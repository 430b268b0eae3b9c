//! Chains of elementwise steps, which one kernel interprets.

use tenon_backend::chain::{Chain, Link};
use tenon_backend::kernel::{BinaryOp, UnaryOp};
use tenon_backend::{DType, Kernel, Result, bf16, f16};

use crate::argument::{Argument, MAX_AXES, PACK, Words};
use crate::launch::{Queue, Threads};
use crate::modules::Module;
use crate::view::{View, Walk};

/// The kernel's `Link`.
#[derive(Clone, Copy)]
enum Code {
    Load,
    Constant,
    Unary,
    Binary,
    Where,
    Cast,
    Store,
}

const OPERANDS: usize = Chain::MOST_RESULTS + Chain::MOST_INPUTS;

/// The kernel computes in `float32`, in which a `bool` is 0 or 1.
#[expect(clippy::wildcard_enum_match_arm, reason = "few kernels are elementwise")]
pub fn chains(kernel: &Kernel, dtypes: &[DType], rank: usize) -> bool {
    let fits = |dtype: &DType| dtype.widened() == DType::F32 || *dtype == DType::Bool;
    let is_known = match *kernel {
        Kernel::Unary(op) => dtypes[0] != DType::Bool || op == UnaryOp::LogicalNot,
        Kernel::Binary(op) => dtypes[0] != DType::Bool || on_flags(op).is_some(),
        Kernel::Where | Kernel::Cast => true,
        _ => false,
    };
    is_known && dtypes.iter().all(fits) && rank <= MAX_AXES
}

/// The op on floats that does what this one does on `bool`.
#[expect(clippy::wildcard_enum_match_arm, reason = "the rest are rare")]
fn on_flags(op: BinaryOp) -> Option<BinaryOp> {
    use BinaryOp::*;
    match op {
        LogicalAnd | BitwiseAnd => Some(Multiply),
        LogicalOr | BitwiseOr => Some(Add),
        LogicalXor | BitwiseXor => Some(NotEqual),
        _ => None,
    }
}

fn as_float32(bits: u64, dtype: DType) -> u32 {
    if dtype == DType::F16 {
        f16::from_bits(bits as u16).to_f32().to_bits()
    } else if dtype == DType::BF16 {
        bf16::from_bits(bits as u16).to_f32().to_bits()
    } else if dtype == DType::Bool {
        (bits as f32).to_bits()
    } else {
        bits as u32
    }
}

/// The kernel's `Program`, up to its arrays.
struct Steps(Vec<u64>);

impl Steps {
    fn new(chain: &Chain) -> Self {
        let mut words = Vec::new();
        for (number, step) in chain.steps.iter().enumerate() {
            let (code, detail) = match step.link {
                Link::Input(input) => (Code::Load, (Chain::MOST_RESULTS + input) as u64),
                Link::Constant(bits) => {
                    (Code::Constant, u64::from(as_float32(bits, step.dtype)) << 8)
                }
                Link::Unary(op) => (Code::Unary, op as u64),
                Link::Binary(op) => (Code::Binary, on_flags(op).unwrap_or(op) as u64),
                Link::Where => (Code::Where, 0),
                Link::Cast => (Code::Cast, 0),
                Link::Slope(_) => unreachable!("slopes are composed on a GPU"),
            };
            let slots = step.operands.iter().rev().chain([&number]);
            let slots = slots.fold(0, |all, &step| all << 4 | chain.slots[step] as u64);
            let word = |code: Code, detail: u64| {
                code as u64 | (step.dtype as u64) << 4 | slots << 8 | detail << 24
            };
            words.push(word(code, detail));
            let result = chain.results.iter().position(|&result| result == number);
            words.extend(result.map(|result| word(Code::Store, result as u64)));
        }
        Self(words)
    }
}

impl Argument for Steps {
    fn put(&self, words: &mut Words) {
        let all = self.0.iter().copied().chain(std::iter::repeat(0));
        words.push(self.0.len() as u64);
        words.extend(all.take(Chain::MOST_STEPS + Chain::MOST_RESULTS));
    }
}

impl Queue {
    pub fn chain(&self, chain: &Chain, inputs: &[View], outputs: &[View]) -> Result<()> {
        // No step uses the arrays to spare, so the first output stands in for them.
        let views: [&View; OPERANDS] = std::array::from_fn(|n| {
            let view = n.checked_sub(Chain::MOST_RESULTS).map_or(outputs.get(n), |n| inputs.get(n));
            view.unwrap_or(&outputs[0])
        });
        let mut walk = Walk::over(views);
        let (width, steps) = walk.innermost();
        walk.group(walk.shape.len() - 1, PACK);
        let arrays: [_; OPERANDS] = std::array::from_fn(|n| views[n].operand(steps[n]));
        let program = (Steps::new(chain), arrays);
        self.launch(
            Module::Chain,
            ["chain", ""],
            Threads::Each(walk.len()),
            &[&walk, &width, &program],
        )
    }
}
