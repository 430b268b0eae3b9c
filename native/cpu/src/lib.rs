//! The CPU backend: SIMD kernels, a thread pool and a buffer pool.
//!
//! No result depends on the number of threads: work is cut where the shape says, or where the cut
//! can't change the order of any arithmetic.

#![deny(clippy::wildcard_enum_match_arm, clippy::match_wildcard_for_single_variants)]

mod adam;
mod arrays;
mod attention;
mod backward;
mod buffers;
mod caches;
mod chain;
mod conv;
mod copy;
mod cursor;
mod decompose;
mod elementwise;
mod fft;
mod gather;
mod gemm;
mod generate;
mod lanes;
mod loops;
mod math;
mod matmul;
mod pages;
mod patches;
mod pooling;
mod reader;
mod reduce;
mod rotary;
mod rows;
mod scan;
mod simd;
mod sort;
mod stack;
mod storage;
mod suppress;
mod system;
mod threads;
mod transpose;

use std::sync::{Arc, LazyLock};

pub use simd::Level;
pub use storage::reserve_for_library;
use tenon_backend::kernel::Backward;
use tenon_backend::memory::{Budget, Usage};
use tenon_backend::{Array, Backend, DType, Kernel, Output, Result, Storage};

pub struct Cpu {
    budget: Budget,
}

/// The JVM's default heap takes the remaining quarter.
fn default_limit() -> usize {
    system::memory() / 4 * 3
}

static CPU: LazyLock<Cpu> = LazyLock::new(|| Cpu { budget: Budget::new("cpu", default_limit()) });

impl Cpu {
    /// The process's one CPU backend. Until it is configured, it uses the calling thread alone.
    #[inline]
    pub fn get() -> &'static Self {
        &CPU
    }

    pub fn threads(&self) -> usize {
        threads::count()
    }

    /// With no `memory_limit`, the limit is most of the machine's or the container's memory.
    pub fn configure(&self, thread_count: usize, memory_limit: Option<usize>) {
        threads::set_count(thread_count);
        self.budget.set_limit(memory_limit.unwrap_or_else(default_limit));
        let (level, limit) = (Level::current(), self.budget.limit());
        log::debug!("cpu: {thread_count} threads, {} kernels, {limit} bytes allowed", level.name());
    }
}

impl Backend for Cpu {
    fn name(&self) -> &str {
        "cpu"
    }

    fn host(&self) -> &'static dyn Backend {
        Self::get()
    }

    fn allocate(&'static self, bytes: usize) -> Result<Arc<dyn Storage>> {
        Ok(storage::HostStorage::shared(bytes)?)
    }

    fn upload(&self, from: &[u8], to: &mut dyn Storage) -> Result<()> {
        storage::bytes_mut(to)[..from.len()].copy_from_slice(from);
        Ok(())
    }

    fn download(&self, from: &dyn Storage, offset: usize, to: &mut [u8]) -> Result<()> {
        to.copy_from_slice(&storage::bytes(from)[offset..][..to.len()]);
        Ok(())
    }

    fn supports(&'static self, kernel: &Kernel, inputs: &[&Array]) -> bool {
        if let Kernel::Attention(_) = kernel {
            return !inputs[1].dtype().is_half();
        }
        if let Kernel::Binary(op) = *kernel {
            let dtype = inputs[0].dtype();
            return !dtype.is_complex() || loops::complex(op, dtype).is_some();
        }
        !matches!(*kernel, Kernel::Backward(kind) if !backward::supports(kind, inputs))
    }

    fn chains(&self, kernel: &Kernel, _dtypes: &[DType], _rank: usize) -> bool {
        use Kernel::{Binary, Cast, Reduce, Unary, Where};
        matches!(kernel, Unary(_) | Binary(_) | Where | Cast | Reduce { .. })
            || matches!(kernel, Kernel::Backward(Backward::Unary(_)))
    }

    fn run(
        &'static self,
        kernel: &Kernel,
        inputs: &[&Array],
        outputs: &mut [Output],
    ) -> Result<()> {
        let out = &mut outputs[0];
        match *kernel {
            Kernel::Fill(bits) => generate::fill(bits, out),
            Kernel::Range { start, step } => generate::range(start, step, out),
            Kernel::Random(random) => generate::random(random, out),
            Kernel::Copy => copy::copy(inputs[0], out),
            Kernel::Cast => {
                elementwise::map([inputs[0]], out, loops::cast(inputs[0].dtype(), out.dtype))
            }
            Kernel::Unary(op) => {
                elementwise::map([inputs[0]], out, loops::unary(op, inputs[0].dtype()))
            }
            Kernel::Binary(op) => {
                elementwise::map([inputs[0], inputs[1]], out, loops::binary(op, inputs[0].dtype()))
            }
            Kernel::Where => {
                elementwise::map([inputs[0], inputs[1], inputs[2]], out, loops::select(out.dtype))
            }
            Kernel::Chain(ref chain) => match &chain.reduction {
                Some(reduction) => reduce::reduce_chain(chain, reduction, inputs, out),
                None => chain::run(chain, inputs, outputs),
            },
            Kernel::Reduce { op, axes } => reduce::reduce(op, axes, inputs[0], out),
            Kernel::Scan { product, axis } => scan::scan(product, axis, inputs[0], out),
            Kernel::Matmul => matmul::matmul(inputs, out),
            Kernel::Softmax(kind) => rows::softmax(kind, inputs[0], out),
            Kernel::Norm { epsilon, center } => rows::norm(epsilon, center, inputs, out),
            Kernel::Gather { axis } => gather::gather(axis, inputs[0], inputs[1], out),
            Kernel::Scatter { axis, add } => gather::scatter(axis, add, inputs[0], inputs[1], out),
            Kernel::Sort { descending } => sort::sort(descending, inputs[0], out),
            Kernel::ArgSort { descending } => sort::argsort(descending, inputs[0], out),
            Kernel::SearchSorted { right } => sort::search(right, inputs[0], inputs[1], out),
            Kernel::Nonzero => gather::nonzero(inputs[0], out),
            Kernel::Conv2d { window, groups, winograd } => {
                conv::conv2d(window, groups, winograd, inputs, out)
            }
            Kernel::Pool2d { window, op } => pooling::pool2d(window, op, inputs[0], out),
            Kernel::Unfold(window) => patches::unfold(window, inputs[0], out),
            Kernel::Fold(window) => patches::fold(window, inputs[0], out),
            Kernel::Backward(kind) => backward::run(kind, inputs, out),
            Kernel::Attention(options) => attention::forward(options, inputs, outputs),
            Kernel::AttentionBackward(options) => attention::backward(options, inputs, outputs),
            Kernel::Rotary { interleaved } => rotary::rotary(interleaved, inputs, out),
            Kernel::AdamW(factors) => adam::adam_w(factors, inputs, outputs),
            Kernel::Suppress { threshold } => suppress::suppress(threshold, inputs[0], out),
            Kernel::Fft(options) => fft::fft(options, inputs[0], out),
            Kernel::Decompose(kind) => decompose::decompose(kind, inputs, outputs),
        }
    }

    unsafe fn copy_beside(&'static self, from: &Array, to: &Array) -> Result<bool> {
        // SAFETY: passed on from the caller.
        unsafe { copy::copy_beside(from, to) }
    }

    fn synchronize(&self) -> Result<()> {
        Ok(())
    }

    fn budget(&'static self) -> &'static Budget {
        &self.budget
    }

    fn usage(&self) -> Usage {
        Usage { held: self.budget.held(), pooled: buffers::pooled(), limit: self.budget.limit() }
    }
}
