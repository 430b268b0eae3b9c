//! Turns each [`Kernel`] into launches. Outputs are compact, except that of a copy.

mod blas;
mod elementwise;
mod generate;
mod index;
mod matmul;
mod reduce;
mod rows;
mod window;

use tenon_backend::kernel::Backward;
use tenon_backend::{Array, Kernel, Result};

use crate::argument::MAX_AXES;
use crate::launch::Queue;
use crate::product::Product;
use crate::view::View;

pub fn supports(kernel: &Kernel, inputs: &[&Array]) -> bool {
    use Kernel::*;
    match kernel {
        Unfold(_) | Fold(_) => true,
        AdamW(_) | Rotary { .. } | Attention(_) | AttentionBackward(_) => false,
        Backward(kind) => !matches!(kind, self::Backward::Unary(_)),
        Fill(_) | Range { .. } | Random(_) | Copy | Cast | Unary(_) | Binary(_) | Where => true,
        Scan { .. } | Softmax(_) | Norm { .. } | Nonzero | Conv2d { .. } | Pool2d { .. } => true,
        Reduce { .. } | Matmul | Gather { .. } | Scatter { .. } => inputs[0].rank() <= MAX_AXES,
        Sort { .. } | ArgSort { .. } | SearchSorted { .. } | Suppress { .. } | Decompose(_) => {
            false
        }
    }
}

impl Queue {
    pub fn run(&self, kernel: &Kernel, inputs: &[View], out: &View) -> Result<()> {
        match (kernel, inputs) {
            (Kernel::Fill(bits), []) => self.fill(*bits, out),
            (Kernel::Range { start, step }, []) => self.range(*start, *step, out),
            (Kernel::Random(random), []) => self.random(random, out),
            (Kernel::Copy, [x]) => self.copy(x, out),
            (Kernel::Cast, [x]) => self.cast(x, out),
            (Kernel::Unary(op), [x]) => self.unary(*op, x, out),
            (Kernel::Binary(op), [a, b]) => self.binary(*op, a, b, out),
            (Kernel::Where, [flags, a, b]) => self.select(flags, a, b, out),
            (Kernel::Reduce { op, axes }, [x]) => self.reduce(*op, x, *axes, out),
            (Kernel::Scan { product, axis }, [x]) => self.scan(*product, x, *axis, out),
            (Kernel::Matmul, [a, b, bias @ ..]) => {
                self.matmul(&Product::new(a, b, bias.first(), out))
            }
            (Kernel::Softmax(kind), [x]) => self.softmax(*kind, x, out),
            (Kernel::Norm { epsilon, center }, [x, weight, bias]) => {
                self.norm("norm", *epsilon, *center, [x, weight, bias], out)
            }
            (Kernel::Gather { axis }, [source, indices]) => {
                self.gather(*axis, source, indices, out)
            }
            (Kernel::Scatter { axis, add }, [indices, values]) => {
                self.scatter(*axis, *add, indices, values, out)
            }
            (Kernel::Nonzero, [flags]) => self.nonzero(flags, out),
            (Kernel::Conv2d { window, groups }, [x, weights, bias @ ..]) => {
                self.convolve(window, *groups, [x, weights], bias.first(), out)
            }
            (Kernel::Pool2d { window, op }, [x]) => self.pool(window, *op, x, out),
            (Kernel::Unfold(window), [x]) => self.unfold(window, x, out),
            (Kernel::Fold(window), [patches]) => self.fold(window, patches, out),
            (Kernel::Backward(Backward::Softmax(kind)), [y, g]) => {
                self.softmax_backward(*kind, y, g, out)
            }
            (Kernel::Backward(Backward::Norm { epsilon, center }), [x, weight, g]) => {
                self.norm("norm_backward", *epsilon, *center, [x, weight, g], out)
            }
            (Kernel::Backward(Backward::MaxPool(window)), [x, y, g]) => {
                self.max_pool_backward(window, [x, y, g], out)
            }
            (Kernel::Backward(Backward::AveragePool { window, count_padding }), [g]) => {
                self.average_pool_backward(window, *count_padding, g, out)
            }
            _ => unreachable!("{kernel:?} with {} inputs is not supported", inputs.len()),
        }
    }
}
