//! Batched matrix products.

use std::cmp::Reverse;

use tenon_backend::kernel::{BinaryOp, ReduceOp};
use tenon_backend::{DType, Result, Shape, Strides};

use crate::argument::{PACK, WARP};
use crate::launch::{Module, Queue, Threads, summed_as};
use crate::product::Product;
use crate::view::View;

const TILE: usize = 64;
const LARGE_TILE: usize = 128;
/// How much of the inner axis a large tile takes at a time.
const LARGE_DEPTH: usize = 8;
/// The most products that one thread adds in sequence, where there are no tiles.
const RUN: usize = 256;

impl Product {
    fn tiles(&self, side: usize) -> usize {
        self.batches.len() * self.a.size.div_ceil(side) * self.b.size.div_ceil(side)
    }

    /// The axis along which factor `n` lies in whole, aligned packs of float32, if any.
    fn packing(&self, n: usize) -> Option<&'static str> {
        let factor = [&self.a, &self.b][n];
        let whole = |stride: &isize| stride % PACK as isize == 0;
        let batches_align = self.batches.len() == 1 || self.batches.strides[n].iter().all(whole);
        match (factor.outer_stride, factor.inner_stride) {
            _ if !(batches_align && factor.view.address().is_multiple_of(16)) => None,
            (other, 1) if whole(&other) => Some("in"),
            (1, other) if whole(&other) && factor.size.is_multiple_of(PACK) => Some("out"),
            _ => None,
        }
    }

    /// The kernel with large tiles that takes this product, if they are full enough to pay.
    fn large_kernel(&self, multiprocessors: usize) -> Option<String> {
        let fits = self.out.dtype == DType::F32
            && self.k.is_multiple_of(LARGE_DEPTH)
            && self.b.size.is_multiple_of(PACK)
            && self.out.address().is_multiple_of(16);
        let tiles = self.tiles(LARGE_TILE);
        let pays = tiles >= multiprocessors && self.a.size.min(self.b.size) > TILE;
        (fits && pays).then_some(())?;
        Some(format!("sgemm_{}_{}", self.packing(0)?, self.packing(1)?))
    }
}

impl Queue {
    pub fn matmul(&self, product: &Product) -> Result<()> {
        let Product { a, b, bias, out, .. } = product;
        if a.view.dtype != out.dtype || b.view.dtype != out.dtype {
            let (a, b) = (self.widened(&a.view, out.dtype)?, self.widened(&b.view, out.dtype)?);
            return self.matmul(&Product::new(&a, &b, bias.as_ref(), out));
        }
        if self.cublas_matmul(product) { self.add_bias(product) } else { self.own_matmul(product) }
    }

    /// A factor in `dtype`, since the kernels read no other. It keeps its order in memory, and
    /// broadcast axes stay broadcast.
    fn widened(&self, x: &View, dtype: DType) -> Result<View> {
        if x.dtype == dtype {
            return Ok(x.clone());
        }
        let mut axes: Shape = (0..x.rank()).filter(|&axis| x.strides[axis] != 0).collect();
        axes.sort_by_key(|&axis| Reverse(x.strides[axis].unsigned_abs()));
        let (shape, strides): (Shape, Strides) =
            axes.iter().map(|&axis| (x.shape[axis], x.strides[axis])).unzip();
        let wide = self.scratch(dtype, &shape)?;
        self.cast(&x.with_axes(&shape, &strides), &wide)?;
        let mut strides = Strides::from_elem(0, x.rank());
        axes.iter().zip(&wide.strides).for_each(|(&axis, &stride)| strides[axis] = stride);
        Ok(wide.with_axes(&x.shape, &strides))
    }

    fn add_bias(&self, Product { bias, out, .. }: &Product) -> Result<()> {
        bias.as_ref().map_or(Ok(()), |bias| self.binary(BinaryOp::Add, out, bias, out))
    }

    pub fn own_matmul(&self, product: &Product) -> Result<()> {
        let (m, n) = (product.a.size, product.b.size);
        let is_thin = m.min(n) <= 4 || m * n < 256;
        if is_thin || product.tiles(TILE).max(product.k) > i32::MAX as usize {
            return self.dots(product);
        }
        let blocks = |side| Threads::Blocks(product.tiles(side) as u32);
        if let Some(name) = product.large_kernel(self.device.context.multiprocessors) {
            self.launch(Module::Sgemm, [&name, ""], blocks(LARGE_TILE), &[product])?;
            return self.add_bias(product);
        }
        self.launch(
            Module::Matmul,
            ["tiles", summed_as(product.out.dtype)],
            blocks(TILE),
            &[product],
        )
    }

    fn dots(&self, product: &Product) -> Result<()> {
        let Product { a, b, k, out, .. } = product;
        // Neighbouring threads must read neighbouring elements of the larger factor.
        let larger = if a.size > b.size { a } else { b };
        let along = larger.size < WARP || larger.inner_stride.abs() <= larger.outer_stride.abs();
        let lanes = if along { k.div_ceil(8).next_power_of_two().min(WARP) } else { 1 };
        let chunks = k.div_ceil(lanes * RUN);
        let launch = |product: &Product| {
            let threads = Threads::Rows { tasks: chunks * out.len(), lanes };
            let name = ["dots", summed_as(out.dtype)];
            self.launch(Module::Matmul, name, threads, &[product, &chunks, &(lanes * RUN)])
        };
        if chunks == 1 {
            return launch(product);
        }
        let partial = self.scratch(out.dtype, &[chunks, out.len()])?;
        launch(&Product { out: partial.clone(), ..product.clone() })?;
        let by_chunk = partial.with_axes(&[out.len(), chunks], &[1, out.len() as isize]);
        self.reduce(ReduceOp::Sum, &by_chunk, 1, out)
    }
}
