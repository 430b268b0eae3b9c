//! Products on tensor cores.

use tenon_backend::{DType, Result};

use super::matmul::Case;
use crate::launch::{Queue, Threads};
use crate::modules::Module;
use crate::product::{Packing, Product};

// The kernels have this too, in wmma.cuh.
const TILE: usize = 128;

impl Queue {
    /// `None` if the product, or the GPU, is not of the kind. `tf32` lets `float32` be rounded.
    pub fn wmma_matmul(&self, product: &Product, tf32: bool) -> Option<Result<()>> {
        let dtype = Some(product.a.view.dtype).filter(|dtype| *dtype == product.b.view.dtype)?;
        let single = tf32.then_some((DType::F32, Module::WmmaTf32));
        let halves = [(DType::F16, Module::WmmaF16), (DType::BF16, Module::WmmaBf16)];
        let (_, module) = halves.into_iter().chain(single).find(|(its, _)| *its == dtype)?;
        let (tiles, [a, b]) = (product.tiles(TILE), [product.packing(0)?, product.packing(1)?]);
        let fits = !product.is_thin() && tiles.max(product.k) <= i32::MAX as usize;
        if !fits || !module.runs_on(self.device.gpu.sm) {
            return None;
        }
        let name = format!("wmma_{a}_{b}_{dtype}");
        let launch = |product: &Product| {
            self.launch(module, [&name, ""], Threads::Blocks(product.tiles(TILE)), &[product])
        };
        let proof = || {
            let inward = [a, b].map(|packing| packing == Packing::In);
            let case = Case { size: [88, 104, 72], dtypes: [dtype; 2], inward, base: 0.0 };
            self.check_product(&case, launch)
        };
        self.is_proved(&name, proof).then(|| match product.parts(tiles) {
            Some(parts) => self.sum_of_parts(product, parts, launch),
            None => launch(product),
        })
    }
}
