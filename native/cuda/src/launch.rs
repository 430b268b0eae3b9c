//! How Tenon's own kernels are launched.

use std::collections::HashMap;
use std::sync::Mutex;

use tenon_backend::{Backend, DType, Kind, Result, Width};
use tenon_resolve::{Gpu, Settings};

use crate::argument::{Argument, BLOCK, WARP, Words};
use crate::context::{Context, Current};
use crate::cublas::Blas;
use crate::memory::{Allocator, Block};
use crate::module::Geometry;
use crate::modules::{Module, Modules};
use crate::view::View;

/// Enough to fill a multiprocessor several times over. Grid-stride loops do the rest.
const BLOCKS_PER_MULTIPROCESSOR: usize = 32;

/// The type in which kernels compute a dtype's elements, as their names have it.
pub fn computed_in(dtype: DType) -> &'static str {
    match dtype {
        DType::F64 => "f64",
        DType::U64 => "u64",
        DType::C64 | DType::C128 => unreachable!("kernels see the parts of {dtype}"),
        DType::F16 | DType::BF16 | DType::F32 => "f32",
        DType::Bool
        | DType::I8
        | DType::I16
        | DType::I32
        | DType::I64
        | DType::U8
        | DType::U16
        | DType::U32 => "i64",
    }
}

/// The unsigned type of a dtype's size, as the names of kernels have it.
pub fn moved_as(dtype: DType) -> &'static str {
    match dtype.width() {
        Width::One => "u8",
        Width::Two => "u16",
        Width::Four => "u32",
        Width::Eight => "u64",
        Width::Sixteen => unreachable!("kernels see the parts of {dtype}"),
    }
}

/// As [`moved_as`], for arithmetic that wraps; but floats stay floats.
pub fn summed_as(dtype: DType) -> &'static str {
    match dtype.kind() {
        Kind::Float | Kind::Complex => computed_in(dtype),
        Kind::Bool | Kind::Signed | Kind::Unsigned => moved_as(dtype),
    }
}

/// The threads of a launch.
#[derive(Clone, Copy)]
pub enum Threads {
    /// One for each of so many items.
    Each(usize),
    /// A row of `lanes` threads for each of so many tasks.
    Rows { tasks: usize, lanes: usize },
    /// Exactly so many blocks, for a kernel without a grid-stride loop. A grid has up to `i32::MAX`.
    Blocks(usize),
}

/// All that an open GPU has. It lives as long as the process.
pub struct Resources {
    pub name: String,
    pub gpu: &'static Gpu,
    /// Where to look for cuBLAS.
    pub settings: Settings,
    pub context: Context,
    pub allocator: Allocator,
    pub modules: Modules,
    pub blas: Blas,
    /// Whether each kernel that must prove itself has, by name.
    pub verdicts: Mutex<HashMap<String, bool>>,
    /// Runs the kernels that the GPU lacks, and judges the proofs.
    pub host: &'static dyn Backend,
    pub tf32: bool,
}

/// A device, with its context current.
pub struct Queue {
    pub device: &'static Resources,
    pub current: Current<'static>,
}

impl Queue {
    pub fn new(device: &'static Resources) -> Result<Self> {
        Ok(Self { device, current: device.context.enter()? })
    }

    /// Compact memory that lives as long as the view and its clones.
    pub fn scratch(&self, dtype: DType, shape: &[usize]) -> Result<View> {
        let size = shape.iter().fold(dtype.size(), |size, &axis| size.saturating_mul(axis));
        View::compact(Block::new(&self.device.allocator, &self.device.context, size)?, dtype, shape)
    }

    /// Launches the kernel `{stem}_{suffix}`, or `stem` if the suffix is empty.
    pub fn launch(
        &self,
        module: Module,
        [stem, suffix]: [&str; 2],
        threads: Threads,
        arguments: &[&dyn Argument],
    ) -> Result<()> {
        let context = &self.device.context;
        let most = context.multiprocessors * BLOCKS_PER_MULTIPROCESSOR;
        let (blocks, width, height) = match threads {
            Threads::Each(items) => (items.div_ceil(BLOCK).min(most), BLOCK, 1),
            Threads::Rows { tasks, lanes } => {
                let height = if lanes > WARP { 1 } else { BLOCK / lanes };
                (tasks.div_ceil(height).min(most), lanes, height)
            }
            Threads::Blocks(blocks) => (blocks, BLOCK, 1),
        };
        if blocks == 0 {
            return Ok(());
        }
        let name = [stem, if suffix.is_empty() { "" } else { "_" }, suffix].concat();
        let mut words = Words::new();
        arguments.iter().for_each(|argument| argument.put(&mut words));
        let (grid, block) = ([blocks as u32, 1, 1], [width as u32, height as u32, 1]);
        self.device.allocator.with_room(context, || {
            let functions = self.device.modules.get(context, module)?;
            let function = functions.get(&name).unwrap_or_else(|| panic!("no kernel {name}"));
            // SAFETY: the addresses come from views, which keep their memory. Tenon's kernels stay
            // within the sizes and strides that come with them, and ops have checked all indices.
            // The driver double checks each access of each kernel.
            unsafe { function.launch(&self.current, Geometry { grid, block, shared: 0 }, &words) }
        })
    }

    pub fn make_room(&self) -> Result<()> {
        self.device.allocator.make_room(&self.device.context)
    }
}
