//! Copies, casts and elementwise ops.

use smallvec::SmallVec;
use tenon_backend::kernel::{BinaryOp, UnaryOp};
use tenon_backend::{DType, Result};

use crate::argument::{Argument, BLOCK, MAX_AXES, PACK};
use crate::launch::{Queue, Threads, computed_in, moved_as};
use crate::modules::Module;
use crate::view::{View, Walk};

/// The side of the tiles in copy.cu.
const TILE: usize = 32;

fn module_for(dtype: DType) -> Module {
    match dtype {
        DType::C64 | DType::C128 => unreachable!("kernels see the parts of {dtype}"),
        DType::F64 => Module::Float64,
        DType::F16 | DType::BF16 | DType::F32 => Module::Float32,
        DType::Bool
        | DType::I8
        | DType::I16
        | DType::I32
        | DType::I64
        | DType::U8
        | DType::U16
        | DType::U32
        | DType::U64 => Module::Integer,
    }
}

impl Queue {
    /// Launches a kernel that takes a walk in packs, the views as operands, and then `extra`.
    fn on_packs<const N: usize>(
        &self,
        module: Module,
        name: [&str; 2],
        views: [&View; N],
        extra: &[&dyn Argument],
    ) -> Result<()> {
        let mut walk = Walk::over(views);
        if walk.shape.len() > MAX_AXES {
            let merged: [View; N] =
                std::array::from_fn(|n| views[n].with_axes(&walk.shape, &walk.strides[n]));
            return (0..walk.shape[0]).try_for_each(|position| {
                let slices = merged.each_ref().map(|view| view.narrowed(position, 1));
                self.on_packs(module, name, slices.each_ref(), extra)
            });
        }
        let (width, steps) = walk.innermost();
        walk.group(walk.shape.len() - 1, PACK);
        let operands: [_; N] = std::array::from_fn(|n| views[n].operand(steps[n]));
        let mut arguments = SmallVec::<[&dyn Argument; 4]>::from_slice(&[&walk, &width, &operands]);
        arguments.extend_from_slice(extra);
        self.launch(module, name, Threads::Each(walk.len()), &arguments)
    }

    pub fn fill(&self, bits: u64, out: &View) -> Result<()> {
        self.on_packs(Module::Copy, ["fill", moved_as(out.dtype)], [out], &[&bits])
    }

    pub fn copy(&self, x: &View, out: &View) -> Result<()> {
        if let Some(bits) = x.scalar {
            return self.fill(bits, out);
        }
        let walk = Walk::over([out, x]);
        let (width, steps) = walk.innermost();
        if walk.shape.len() == 1 && steps == [1, 1] {
            let size = width * out.dtype.size();
            // SAFETY: both views are one run of that size, and don't overlap.
            return self.current.call(|api, stream| unsafe {
                api.cuMemcpyDtoDAsync_v2(out.address(), x.address(), size, stream)
            });
        }
        let fills_tiles = |size: usize| size >= TILE / 2;
        let crosses = steps[0] == 1 && steps[1].abs() > 1 && fills_tiles(width);
        let along =
            (0..walk.shape.len()).find(|&a| walk.strides[1][a] == 1 && fills_tiles(walk.shape[a]));
        match along.filter(|_| crosses && walk.shape.len() <= MAX_AXES) {
            Some(axis) => self.transpose(walk, axis, x, out),
            None => self.on_packs(Module::Copy, ["copy", moved_as(out.dtype)], [out, x], &[]),
        }
    }

    /// The input is contiguous along `axis`, and the output along the innermost one.
    fn transpose(&self, mut walk: Walk<2>, axis: usize, x: &View, out: &View) -> Result<()> {
        let next = walk.shape.len() - 2;
        walk.shape.swap(axis, next);
        walk.strides.iter_mut().for_each(|strides| strides.swap(axis, next));
        let (width, [_, in_stride]) = walk.innermost();
        let (height, out_stride) = (walk.shape[next], walk.strides[0][next]);
        walk.group(next, TILE);
        walk.group(next + 1, TILE);
        let arguments: [&dyn Argument; _] =
            [&walk, &width, &height, out, &out_stride, x, &in_stride];
        let threads = Threads::Each(walk.len() * BLOCK);
        self.launch(Module::Copy, ["transpose", moved_as(out.dtype)], threads, &arguments)
    }

    /// The view itself if it is compact, else a copy.
    pub fn compact(&self, x: &View) -> Result<View> {
        if x.is_compact() {
            return x.reshaped(&x.shape);
        }
        let copy = self.scratch(x.dtype, &x.shape)?;
        self.copy(x, &copy)?;
        Ok(copy)
    }

    pub fn cast(&self, x: &View, out: &View) -> Result<()> {
        self.on_packs(Module::Cast, ["cast", computed_in(x.dtype)], [out, x], &[])
    }

    pub fn select(&self, flags: &View, a: &View, b: &View, out: &View) -> Result<()> {
        self.on_packs(Module::Copy, ["where", moved_as(out.dtype)], [out, flags, a, b], &[])
    }

    pub fn unary(&self, op: UnaryOp, x: &View, out: &View) -> Result<()> {
        use UnaryOp::*;
        let op = if op == BitwiseInvert && x.dtype == DType::Bool { LogicalNot } else { op };
        let has_own =
            x.dtype.widened() == DType::F32 && matches!(op, Relu | Exp | Tanh | Silu | Gelu);
        let name = [if has_own { op.name() } else { "unary" }, computed_in(x.dtype)];
        self.on_packs(module_for(x.dtype), name, [out, x], &[&(op as u64)])
    }

    /// `a` may be `out`.
    pub fn binary(&self, op: BinaryOp, a: &View, b: &View, out: &View) -> Result<()> {
        use BinaryOp::*;
        let has_own =
            a.dtype.widened() == DType::F32 && matches!(op, Add | Subtract | Multiply | Divide);
        let name = [if has_own { op.name() } else { "binary" }, computed_in(a.dtype)];
        self.on_packs(module_for(a.dtype), name, [out, a, b], &[&(op as u64)])
    }
}
