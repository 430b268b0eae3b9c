//! Products of a few rows with a large factor, whose speed is that of reading it.

use tenon_backend::{DType, Result};

use super::matmul::Case;
use crate::launch::{Queue, Threads};
use crate::modules::Module;
use crate::product::{Packing, Product};

// The kernels have these too, in thin.cu.
const GROUP: usize = 32;
const MOST_ROWS: usize = 8;

/// A shorter inner axis would leave most lanes idle.
const SHORTEST: usize = 64;
/// From this length on, the inner axis is shared among blocks if they are too few.
const LONG: usize = 1 << 14;

impl Queue {
    /// `None` if the product is not of this kind.
    pub fn thin_matmul(&self, original: &Product) -> Option<Result<()>> {
        let flipped = original.a.size > original.b.size;
        let product = &if flipped { original.transposed() } else { original.clone() };
        let Product { a, b, out, .. } = product;
        let blocks = product.batches.len() * b.size.div_ceil(GROUP);
        let fits = a.size <= MOST_ROWS && b.size >= GROUP && product.k >= SHORTEST;
        let fits = fits && blocks <= i32::MAX as usize;
        let packing = product.packing(1).filter(|_| fits && out.dtype == DType::F32)?;
        let rows = if a.size == 1 { "row" } else { "rows" };
        let name = format!("{rows}_{packing}_{}", b.view.dtype);
        let launch = |product: &Product, flipped: bool| {
            let product = &if flipped { product.transposed() } else { product.clone() };
            let blocks = Threads::Blocks(product.batches.len() * product.b.size.div_ceil(GROUP));
            let few_dtype = product.a.view.dtype as u64;
            self.launch(Module::Thin, [&name, ""], blocks, &[product, &few_dtype, &flipped])
        };
        let proof = || {
            let (size, dtypes) = ([a.size.min(3), 40, 328], [DType::F32, b.view.dtype]);
            let case = Case { size, dtypes, inward: [true, packing == Packing::In], base: 0.0 };
            self.check_product(&case, |product| launch(product, false))
        };
        let parts = original.parts(blocks).filter(|_| original.k >= LONG);
        self.is_proved(&name, proof).then(|| match parts {
            Some(parts) => self.sum_of_parts(original, parts, |split| launch(split, flipped)),
            None => launch(original, flipped),
        })
    }
}
