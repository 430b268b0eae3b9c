//! Turns each [`Kernel`] into launches. Outputs are compact, except that of a copy.

mod attention;
mod blas;
mod chain;
mod elementwise;
mod generate;
mod index;
mod layers;
mod matmul;
mod reduce;
mod rows;
mod sort;
mod thin;
mod window;
mod wmma;

pub use chain::chains;
use smallvec::SmallVec;
use tenon_backend::kernel::{Backward, ReduceOp};
use tenon_backend::{Array, DType, Kernel, Layout, Output, Result};

use crate::argument::MAX_AXES;
use crate::buffer::Buffer;
use crate::launch::{Queue, Resources};
use crate::product::Product;
use crate::view::View;

pub fn supports(device: &'static Resources, kernel: &Kernel, inputs: &[&Array]) -> bool {
    use Kernel::*;
    let is_complex = inputs.iter().any(|x| x.dtype().is_complex());
    let fits = || inputs[0].rank() + usize::from(is_complex) <= MAX_AXES;
    let proved = |ask: &dyn Fn(&Queue) -> bool| Queue::new(device).is_ok_and(|queue| ask(&queue));
    match kernel {
        Unfold(_) | Fold(_) | AdamW(_) | Chain(_) => true,
        Backward(kind) => !matches!(kind, self::Backward::Unary(_)),
        Fill(_) | Range { .. } | Random(_) | Copy | Cast | Unary(_) | Where => true,
        Binary(_) => !is_complex,
        Scan { .. } | Softmax(_) | Norm { .. } | Nonzero | Conv2d { .. } | Pool2d { .. } => true,
        Reduce { op: ReduceOp::NanMax | ReduceOp::NanMin, .. } => false,
        Reduce { .. } | Matmul | Gather { .. } | Rotary { .. } => fits(),
        Sort { .. } | ArgSort { .. } | Scatter { .. } => fits() && proved(&Queue::can_sort),
        Attention(_) => {
            let width = inputs[2].shape()[inputs[2].rank() - 1];
            attention::suits(inputs) && proved(&|queue| queue.can_attend(width))
        }
        AttentionBackward(_) => attention::suits(inputs) && proved(&Queue::can_attend_backward),
        SearchSorted { .. } | Suppress { .. } | Fft(_) | Decompose(_) => false,
    }
}

/// Whether this input of the kernel may be a scalar that is not in memory.
fn takes_by_value(kernel: &Kernel, input: usize) -> bool {
    matches!(
        kernel,
        Kernel::Copy | Kernel::Cast | Kernel::Binary(_) | Kernel::Where | Kernel::Chain(_)
    ) || matches!(kernel, Kernel::Norm { .. }) && input > 0
}

impl Queue {
    /// A view of an array, which is in memory by the time that later work runs.
    pub fn view(&self, x: &Array) -> Result<View> {
        self.in_memory(Buffer::of(x.storage()), x.layout(), x.dtype())
    }

    /// As [`Self::view`], for what is about to be written.
    pub fn target(&self, buffer: &Buffer, layout: &Layout, dtype: DType) -> Result<View> {
        buffer.known().extent = None;
        self.in_memory(buffer, layout, dtype)
    }

    pub fn targets(&self, outputs: &[Output]) -> Result<SmallVec<[View; 1]>> {
        outputs
            .iter()
            .map(|out| self.target(Buffer::of(out.storage), out.layout, out.dtype))
            .collect()
    }

    fn in_memory(&self, buffer: &Buffer, layout: &Layout, dtype: DType) -> Result<View> {
        // Under the lock, so that another thread's work on it is queued after the write.
        let mut known = buffer.known();
        if let Some(bits) = known.scalar {
            self.fill(bits, &View::compact(buffer.block.clone(), dtype, &[])?)?;
            known.scalar = None;
        }
        Ok(View::of(buffer, layout, dtype))
    }

    pub fn inputs(&self, kernel: &Kernel, inputs: &[&Array]) -> Result<SmallVec<[View; 3]>> {
        let view = |(number, x): (usize, &&Array)| {
            let buffer = Buffer::of(x.storage());
            let scalar = buffer.known().scalar.filter(|_| takes_by_value(kernel, number));
            if scalar.is_none() {
                return self.view(x);
            }
            let mut view = View::of(buffer, x.layout(), x.dtype());
            view.scalar = scalar;
            Ok(view)
        };
        inputs.iter().enumerate().map(view).collect()
    }

    pub fn run(&self, kernel: &Kernel, inputs: &[View], outputs: &[View]) -> Result<()> {
        let out = &outputs[0];
        if out.dtype.is_complex() {
            // These kernels only move elements or add them, which they can do part by part.
            return self.run(
                kernel,
                &Vec::from_iter(inputs.iter().map(View::pairs)),
                &[out.pairs()],
            );
        }
        match (kernel, inputs) {
            (Kernel::Fill(bits), []) => self.fill(*bits, out),
            (Kernel::Range { start, step }, []) => self.range(*start, *step, out),
            (Kernel::Random(random), []) => self.random(random, out),
            (Kernel::Copy, [x]) => self.copy(x, out),
            (Kernel::Cast, [x]) => self.cast(x, out),
            (Kernel::Unary(op), [x]) => self.unary(*op, x, out),
            (Kernel::Binary(op), [a, b]) => self.binary(*op, a, b, out),
            (Kernel::Where, [flags, a, b]) => self.select(flags, a, b, out),
            (Kernel::Chain(chain), _) => self.chain(chain, inputs, outputs),
            (Kernel::Reduce { op, axes }, [x]) => self.reduce(*op, x, *axes, out),
            (Kernel::Scan { product, axis }, [x]) => self.scan(*product, x, *axis, out),
            (Kernel::Matmul, [a, b, bias @ ..]) => {
                self.matmul(&Product::new(a, b, bias.first(), out))
            }
            (Kernel::Softmax(kind), [x]) => self.softmax(*kind, x, out),
            (Kernel::Norm { epsilon, center }, [x, weight, bias]) => {
                self.norm(*epsilon, *center, [x, weight, bias], out)
            }
            (Kernel::Gather { axis }, [source, indices]) => {
                self.gather(*axis, source, indices, out)
            }
            (Kernel::Scatter { axis, add }, [indices, values]) => {
                self.scatter(*axis, *add, indices, values, out)
            }
            (Kernel::Nonzero, [flags]) => self.nonzero(flags, out),
            (Kernel::Conv2d { window, groups, .. }, [x, weights, bias @ ..]) => {
                self.convolve(window, *groups, [x, weights], bias.first(), out)
            }
            (Kernel::Pool2d { window, op }, [x]) => self.pool(window, *op, x, out),
            (Kernel::Unfold(window), [x]) => self.unfold(window, x, out),
            (Kernel::Fold(window), [patches]) => self.fold(window, patches, out),
            (Kernel::Backward(Backward::Softmax(kind)), [y, g]) => {
                self.softmax_backward(*kind, y, g, out)
            }
            (Kernel::Backward(Backward::Norm { epsilon, center }), [x, weight, g]) => {
                self.norm_backward(*epsilon, *center, [x, weight, g], out)
            }
            (Kernel::Backward(Backward::MaxPool(window)), [x, y, g]) => {
                self.max_pool_backward(window, [x, y, g], out)
            }
            (Kernel::Backward(Backward::AveragePool { window, count_padding }), [g]) => {
                self.average_pool_backward(window, *count_padding, g, out)
            }
            (Kernel::Sort { descending }, [x]) => self.sort(*descending, x, out),
            (Kernel::ArgSort { descending }, [x]) => self.argsort(*descending, x, out),
            (Kernel::Attention(options), _) => self.attention(*options, inputs, outputs),
            (Kernel::AttentionBackward(options), _) => {
                self.attention_backward(*options, inputs, outputs)
            }
            (Kernel::Rotary { interleaved }, [x, cos, sin]) => {
                self.rotary(*interleaved, [x, cos, sin], out)
            }
            (Kernel::AdamW(factors), _) => self.adam_w(*factors, inputs, outputs),
            _ => unreachable!("{kernel:?} with {} inputs is not supported", inputs.len()),
        }
    }
}
