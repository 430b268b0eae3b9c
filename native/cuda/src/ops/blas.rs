//! Matrix products through cuBLAS, where the resolver finds one that fits and it proves itself.

use std::sync::atomic::Ordering::Relaxed;

use tenon_backend::{DType, Result, invalid};
use tenon_report::code;
use tenon_resolve::{Component, Library, open_component};

use super::matmul::Case;
use crate::cublas::{Cublas, lacks_memory};
use crate::launch::Queue;
use crate::product::Product;

/// After so many products that found no memory to start cuBLAS, it is given up.
const MOST_STARTS: usize = 3;

impl Queue {
    /// Looks for cuBLAS on first use, since loading it takes long and much memory.
    pub fn cublas(&self) -> Option<&'static Cublas> {
        let (device, name) = (self.device, &self.device.name);
        let find = || {
            let library = open_component(&device.settings, Component::Cublas, Some(device.gpu));
            let library = library.inspect_err(|report| {
                let is_absent = report.find(code::COMPONENT_MISSING).is_some();
                let level = if is_absent { log::Level::Debug } else { log::Level::Warn };
                log::log!(level, "{name} multiplies matrices with Tenon's own kernel: {report}");
            });
            let Ok(library) = library else { return Ok(None) };
            let problem = match self.start(&library) {
                Ok(cublas) => {
                    log::debug!("{name} multiplies with {}", cublas.title());
                    return Ok(Some(cublas));
                }
                Err(problem) => problem,
            };
            let may_pass = lacks_memory(&problem) || self.is_no_verdict(&problem);
            if may_pass && device.blas.starts.fetch_add(1, Relaxed) + 1 < MOST_STARTS {
                return Err(());
            }
            log::warn!("{name} will not use {}: {problem}", library.path().display());
            Ok(None)
        };
        device.blas.found.get_or_try_init(find).ok()?.as_ref()
    }

    fn start(&self, library: &Library) -> Result<Cublas> {
        let open = || Cublas::open(&self.current, library.clone(), self.device.gpu.sm);
        // Which of its codes means a full GPU differs between versions.
        let cublas = open().or_else(|_| self.make_room().and_then(|()| open()))?;
        self.prove_cublas(&cublas, DType::F32)?;
        self.prove_cublas(&cublas, DType::F64)?;
        Ok(cublas)
    }

    fn prove_cublas(&self, cublas: &Cublas, dtype: DType) -> Result<()> {
        // The sums of `float32` are exact, but not in the shorter formats of tensor cores.
        let base = if dtype.is_half() { 0.0 } else { 4101.0 };
        let case = Case { size: [24, 16, 40], dtypes: [dtype; 2], inward: [true; 2], base };
        self.check_product(&case, |product| {
            self.gemm(cublas, product, false).unwrap_or_else(|| Err(invalid!("it took no product")))
        })
    }

    /// Its kernels load as they are first used, which takes memory.
    fn gemm(&self, cublas: &Cublas, product: &Product, tf32: bool) -> Option<Result<()>> {
        let outcome = cublas.gemm(product, tf32)?;
        // A lack of memory has several codes, so the first failure of any kind is tried again.
        let may_pass = |error| lacks_memory(error) || !self.device.blas.has_failed.load(Relaxed);
        if !outcome.as_ref().is_err_and(may_pass) || self.make_room().is_err() {
            return Some(outcome);
        }
        cublas.gemm(product, tf32)
    }

    /// Whether cuBLAS has queued the product, without its bias.
    pub fn cublas_matmul(&self, product: &Product) -> bool {
        let (dtype, device) = (product.a.view.dtype, self.device);
        let is_offered = dtype.is_float() && (dtype != DType::BF16 || device.gpu.sm >= 80);
        let cublas = (is_offered && dtype == product.b.view.dtype).then(|| self.cublas()).flatten();
        let cublas = cublas.filter(|cublas| {
            !dtype.is_half()
                || self
                    .is_proved(&format!("cuBLAS for {dtype}"), || self.prove_cublas(cublas, dtype))
        });
        let Some(outcome) = cublas.and_then(|it| self.gemm(it, product, device.tf32)) else {
            return false;
        };
        // Tenon's own kernel then either runs, or reports what is wrong with the device.
        if let Err(problem) = &outcome
            && !device.blas.has_failed.swap(true, Relaxed)
        {
            log::warn!("{} uses Tenon's own kernel where cuBLAS fails: {problem}", device.name);
        }
        outcome.is_ok()
    }
}
