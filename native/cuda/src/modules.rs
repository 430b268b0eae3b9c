//! The modules of Tenon's own kernels, which the driver compiles when they are first used.

use std::sync::atomic::Ordering;

use once_cell::sync::OnceCell;
use tenon_backend::Result;

use crate::context::Context;
use crate::module::{self, Author, Functions};
use crate::signature::kernels_in;

macro_rules! modules {
    ($($variant:ident $file:literal,)*) => {
        /// A file in `kernels`.
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum Module { $($variant),* }

        static PTX: [&str; ALL.len()] = [$(concat!(include_str!(concat!("../ptx/", $file)), "\0")),*];
        const ALL: &[Module] = &[$(Module::$variant),*];
    };
}

modules! {
    Attention "attention.ptx",
    AttentionBackward "attention_backward.ptx",
    AttentionCache "attention_cache.ptx",
    Cast "cast.ptx",
    Chain "chain.ptx",
    Copy "copy.ptx",
    Float32 "float32.ptx",
    Float64 "float64.ptx",
    Index "index.ptx",
    Integer "integer.ptx",
    Layers "layers.ptx",
    Matmul "matmul.ptx",
    Random "random.ptx",
    ReduceF32 "reduce_f32.ptx",
    ReduceF64 "reduce_f64.ptx",
    ReduceI64 "reduce_i64.ptx",
    ReduceU64 "reduce_u64.ptx",
    RowsF32 "rows_f32.ptx",
    RowsF64 "rows_f64.ptx",
    Scan "scan.ptx",
    Sgemm "sgemm.ptx",
    Sort "sort.ptx",
    Thin "thin.ptx",
    Window "window.ptx",
    WmmaBf16 "wmma_bf16.ptx",
    WmmaF16 "wmma_f16.ptx",
    WmmaTf32 "wmma_tf32.ptx",
}

/// What most models need, the likeliest first.
const USUAL: &[Module] = {
    use Module::*;
    &[
        Float32,
        Copy,
        Cast,
        Index,
        ReduceF32,
        RowsF32,
        Attention,
        Matmul,
        Sgemm,
        Thin,
        Layers,
        AttentionCache,
        Integer,
        ReduceI64,
        Random,
        Sort,
        Scan,
    ]
};

impl Module {
    fn ptx(self) -> &'static str {
        PTX[self as usize]
    }

    pub fn runs_on(self, sm: u32) -> bool {
        let target = self.ptx().lines().find_map(|line| line.strip_prefix(".target sm_"));
        target.and_then(|oldest| oldest.parse().ok()).is_some_and(|oldest: u32| oldest <= sm)
    }
}

pub struct Modules {
    loaded: [OnceCell<Functions>; ALL.len()],
    threads: usize,
}

impl Modules {
    pub fn new(threads: usize) -> Self {
        Self { loaded: Default::default(), threads }
    }

    /// While one module compiles, the other threads each compile one that is likely to follow. All
    /// end before this returns, so that no thread is within the driver when the process exits.
    pub fn get(&self, context: &Context, module: Module) -> Result<&Functions> {
        if let Some(functions) = self.loaded[module as usize].get() {
            return Ok(functions);
        }
        let is_due =
            |other: &Module| *other != module && self.loaded[*other as usize].get().is_none();
        let others = Vec::from_iter(USUAL.iter().copied().filter(is_due).take(self.threads - 1));
        [module].iter().chain(&others).for_each(|each| log::debug!("loading the {each:?} kernels"));
        std::thread::scope(|scope| {
            for other in others {
                // One that fails is tried again when it is needed.
                let builder = std::thread::Builder::new().name("tenon-loader".into());
                let _ = builder.spawn_scoped(scope, move || drop(self.load(context, other)));
            }
            self.load(context, module)
        })
    }

    fn load(&self, context: &Context, module: Module) -> Result<&Functions> {
        let ptx = module.ptx();
        // SAFETY: the text ends in a NUL, and the signatures are read from it.
        let load =
            || unsafe { module::load(context, ptx.as_bytes(), kernels_in(ptx), Author::Tenon) };
        self.loaded[module as usize].get_or_try_init(load)
    }

    /// The names of all kernels for such a GPU, and whether each has run.
    pub fn census(&self, sm: u32) -> Vec<(String, bool)> {
        let of_module = |module: &Module| {
            let loaded = self.loaded[*module as usize].get();
            kernels_in(module.ptx()).into_iter().map(move |kernel| {
                let has_run =
                    loaded.is_some_and(|all| all[&kernel.name].has_run.load(Ordering::Relaxed));
                (kernel.name, has_run)
            })
        };
        ALL.iter().filter(|module| module.runs_on(sm)).flat_map(of_module).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_parameter_of_every_kernel_is_whole_words() {
        for ptx in PTX {
            let kernels = kernels_in(ptx);
            assert_eq!(kernels.len(), ptx.matches(".entry").count());
            assert!(kernels.iter().flat_map(|k| &k.parameters).all(|p| p.size % 8 == 0));
        }
    }
}
