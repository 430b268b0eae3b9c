//! Batched matrix products: the choice of a kernel, and the plain ones.

use std::cmp::Reverse;

use tenon_backend::kernel::{BinaryOp, ReduceOp};
use tenon_backend::{DType, Kernel, Result, Shape, Strides};

use crate::argument::{Argument, PACK, WARP};
use crate::launch::{Queue, Threads, summed_as};
use crate::modules::Module;
use crate::product::Product;
use crate::proof::{crossed, small_integer};
use crate::view::View;

const TILE: usize = 64;
const LARGE_TILE: usize = 128;
/// How much of the inner axis a large tile takes at a time.
const LARGE_DEPTH: usize = 8;
/// The most products that one thread adds in sequence, where there are no tiles.
const RUN: usize = 256;

/// A large factor is widened about so many elements at a time.
const PANEL: usize = 1 << 24;

/// A product by which a kernel proves itself.
pub struct Case {
    /// `m`, `n` and `k`.
    pub size: [usize; 3],
    pub dtypes: [DType; 2],
    /// Whether each factor lies along the inner axis.
    pub inward: [bool; 2],
    /// What is added to the left factor's small integers.
    pub base: f32,
}

impl Product {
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
        self.multiply(product, true, self.device.tf32)
    }

    /// Takes the first way that reads the factors as they are. Only if there is none are they widened.
    pub fn multiply(&self, product: &Product, asks_cublas: bool, tf32: bool) -> Result<()> {
        if asks_cublas && self.cublas_matmul(product) {
            return self.add_bias(product);
        }
        if let Some(done) = self.thin_matmul(product).or_else(|| self.wmma_matmul(product, tf32)) {
            return done;
        }
        let Product { a, b, bias, out, .. } = product;
        if a.view.dtype == out.dtype && b.view.dtype == out.dtype {
            return self.plain_matmul(product);
        }
        if product.is_thin() && out.dtype == DType::F32 {
            return self.dots(product);
        }
        let widened = |a: &View, b: &View, bias: Option<&View>, out: &View| {
            let (a, b) = (self.widened(a, out.dtype)?, self.widened(b, out.dtype)?);
            self.multiply(&Product::new(&a, &b, bias, out), asks_cublas, tf32)
        };
        let is_left = a.size > b.size;
        let (size, axis) = (a.size.max(b.size), out.rank() - 1 - usize::from(is_left));
        let panel = (PANEL / product.k.max(1)).max(1).next_multiple_of(LARGE_TILE);
        if size <= panel || [b, a][usize::from(is_left)].view.dtype == out.dtype {
            return widened(&a.view, &b.view, bias.as_ref(), out);
        }
        (0..size).step_by(panel).try_for_each(|start| {
            let part = |x: &View| x.narrowed_along(axis, start, panel.min(size - start));
            let (a, b) = (&a.view, &b.view);
            let (a, b) = if is_left { (part(a), b.clone()) } else { (a.clone(), part(b)) };
            let result = self.scratch(out.dtype, &part(out).shape)?;
            widened(&a, &b, bias.as_ref().map(part).as_ref(), &result)?;
            self.copy(&result, &part(out))
        })
    }

    /// A factor in `dtype`. It keeps its order in memory, and broadcast axes stay broadcast.
    pub fn widened(&self, x: &View, dtype: DType) -> Result<View> {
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

    /// Has `run` multiply each of some equal parts of the inner axis, as one batch, and adds them up.
    pub fn sum_of_parts(
        &self,
        product: &Product,
        parts: usize,
        run: impl FnOnce(&Product) -> Result<()>,
    ) -> Result<()> {
        let partial =
            self.scratch(product.out.dtype, &[&[parts], &product.out.shape[..]].concat())?;
        run(&product.split(parts, &partial))?;
        self.add_up(&partial, &product.out)?;
        self.add_bias(product)
    }

    /// Over the first axis of a compact view.
    fn add_up(&self, partial: &View, out: &View) -> Result<()> {
        let by_part = partial.with_axes(&[out.len(), partial.shape[0]], &[1, out.len() as isize]);
        self.reduce(ReduceOp::Sum, &by_part, 1, out)
    }

    fn plain_matmul(&self, product: &Product) -> Result<()> {
        if product.is_thin() || product.tiles(TILE).max(product.k) > i32::MAX as usize {
            return self.dots(product);
        }
        if let Some(name) = product.large_kernel(self.device.context.multiprocessors) {
            let blocks = Threads::Blocks(product.tiles(LARGE_TILE));
            self.launch(Module::Sgemm, [&name, ""], blocks, &[product])?;
            return self.add_bias(product);
        }
        let launch = |product: &Product| {
            let name = ["tiles", summed_as(product.out.dtype)];
            self.launch(Module::Matmul, name, Threads::Blocks(product.tiles(TILE)), &[product])
        };
        match product.parts(product.tiles(TILE)) {
            Some(parts) => self.sum_of_parts(product, parts, launch),
            None => launch(product),
        }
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
            let dtypes = [a, b].map(|factor| factor.view.dtype as u64);
            let arguments: [&dyn Argument; _] =
                [product, &chunks, &(lanes * RUN), &dtypes[0], &dtypes[1]];
            if a.view.dtype.is_half() || b.view.dtype.is_half() {
                self.launch(Module::Matmul, ["dots", "half"], threads, &arguments)
            } else {
                self.launch(
                    Module::Matmul,
                    ["dots", summed_as(out.dtype)],
                    threads,
                    &arguments[..3],
                )
            }
        };
        if chunks == 1 {
            return launch(product);
        }
        let partial = self.scratch(out.dtype, &[chunks, out.len()])?;
        launch(&Product { out: partial.clone(), ..product.clone() })?;
        self.add_up(&partial, out)
    }

    /// Fails unless `run` gets a batch of two such products exactly right.
    pub fn check_product(
        &self,
        case: &Case,
        run: impl FnOnce(&Product) -> Result<()>,
    ) -> Result<()> {
        let Case { size: [m, n, k], dtypes, inward, base } = *case;
        let a = self.sample((dtypes[0], &[2, m, k]), |i| base + small_integer(i))?;
        let b = self.sample((dtypes[1], &[2, k, n]), |i| small_integer(i + 1))?;
        let (a, b) =
            (if inward[0] { a } else { crossed(&a)? }, if inward[1] { crossed(&b)? } else { b });
        let run = |x: &[View], out: &[View]| run(&Product::new(&x[0], &x[1], None, &out[0]));
        self.check(&Kernel::Matmul, &[&a, &b], &[(dtypes[0].widened(), &[2, m, n])], 0.0, run)
    }
}
