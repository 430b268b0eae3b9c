//! Batched matrix products.

use tenon_tensor::kernel::{BinaryOp, ReduceOp};
use tenon_tensor::{DType, Result, Strides};

use crate::launch::{Argument, Module, PACK, Queue, Threads, WARP, Words, summed_as};
use crate::view::{View, Walk, or_null};

const TILE: usize = 64;
const LARGE_TILE: usize = 128;
/// How much of the inner axis a large tile takes at a time.
const LARGE_DEPTH: usize = 8;
/// The most products that one thread adds in sequence, where there are no tiles.
const RUN: usize = 256;

/// One side of a product. Its outer axis is the one that the result has too.
#[derive(Clone, Copy)]
pub struct Factor {
    pub address: u64,
    pub size: usize,
    pub outer_stride: isize,
    pub inner_stride: isize,
}

/// The kernels' `Product`.
pub struct Product {
    /// Over a, b and the bias.
    pub batches: Walk<3>,
    pub a: Factor,
    pub b: Factor,
    pub k: usize,
    /// Has the shape of `out`.
    bias: Option<View>,
    pub out: View,
}

impl Product {
    /// The axes of `bias` line up with the last ones of `out`. The views must outlive the product.
    pub fn new(a: &View, b: &View, bias: Option<&View>, out: &View) -> Self {
        let rank = out.rank();
        let mut bias_strides = Strides::from_elem(0, rank);
        if let Some(bias) = bias {
            bias_strides[rank - bias.rank()..].copy_from_slice(&bias.strides);
        }
        let batch = |strides: &[isize]| out.with_axes(&out.shape[..rank - 2], &strides[..rank - 2]);
        let factor = |view: &View, outer: usize, inner: usize| Factor {
            address: view.address,
            size: view.shape[outer],
            outer_stride: view.strides[outer],
            inner_stride: view.strides[inner],
        };
        Self {
            batches: Walk::over([&batch(&a.strides), &batch(&b.strides), &batch(&bias_strides)]),
            a: factor(a, rank - 2, rank - 1),
            b: factor(b, rank - 1, rank - 2),
            k: a.shape[rank - 1],
            bias: bias.map(|bias| bias.with_axes(&out.shape, &bias_strides)),
            out: out.clone(),
        }
    }

    fn tiles(&self, side: usize) -> usize {
        self.batches.len() * self.a.size.div_ceil(side) * self.b.size.div_ceil(side)
    }

    /// The axis along which factor `n` lies in whole, aligned packs of float32, if any.
    fn packing(&self, n: usize) -> Option<&'static str> {
        let factor = [self.a, self.b][n];
        let whole = |stride: &isize| stride % PACK as isize == 0;
        let batches_align = self.batches.len() == 1 || self.batches.strides[n].iter().all(whole);
        match (factor.outer_stride, factor.inner_stride) {
            _ if !(batches_align && factor.address.is_multiple_of(16)) => None,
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
            && self.out.address.is_multiple_of(16);
        let tiles = self.tiles(LARGE_TILE);
        let pays = tiles >= multiprocessors && self.a.size.min(self.b.size) > TILE;
        (fits && pays).then_some(())?;
        Some(format!("sgemm_{}_{}", self.packing(0)?, self.packing(1)?))
    }
}

impl Argument for Product {
    fn put(&self, words: &mut Words) {
        self.batches.put(words);
        [self.a.size, self.b.size, self.k].put(words);
        self.out.put(words);
        for Factor { address, outer_stride, inner_stride, .. } in [self.a, self.b] {
            [address, outer_stride as u64, inner_stride as u64].put(words);
        }
        or_null(self.bias.as_ref()).put(words);
        let strides = self.bias.as_ref().and_then(|bias| bias.strides.last_chunk::<2>());
        strides.unwrap_or(&[0; 2]).put(words);
    }
}

impl Queue {
    pub fn matmul(&self, product: &Product) -> Result<()> {
        if self.cublas_matmul(product) { self.add_bias(product) } else { self.own_matmul(product) }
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
        let (batches, bias) = (product.batches.clone(), product.bias.clone());
        launch(&Product { out: partial.clone(), batches, bias, ..*product })?;
        let by_chunk = partial.with_axes(&[out.len(), chunks], &[1, out.len() as isize]);
        self.reduce(ReduceOp::Sum, &by_chunk, 1, out)
    }
}
