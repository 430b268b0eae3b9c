//! Tenon's own kernels: their modules, and how they are launched.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use once_cell::sync::OnceCell;
use smallvec::SmallVec;
use tenon_tensor::{DType, Result};

use crate::Device;
use crate::context::{Context, Current};
use crate::memory::Buffer;
use crate::module::{self, Author, Functions, Geometry};
use crate::signature::kernels_in;
use crate::view::View;

// The kernels have these too, in common.cuh.
pub const BLOCK: usize = 256;
pub const MAX_AXES: usize = 8;
pub const PACK: usize = 4;
pub const WARP: usize = 32;

/// Enough to fill a multiprocessor several times over. Grid-stride loops do the rest.
const BLOCKS_PER_MULTIPROCESSOR: usize = 32;

macro_rules! modules {
    ($($variant:ident $file:literal,)*) => {
        /// A file in `kernels`. The driver compiles each when it is first used.
        #[derive(Clone, Copy, Debug)]
        pub enum Module { $($variant),* }

        static PTX: [&str; MODULES] = [$(concat!(include_str!(concat!("../ptx/", $file)), "\0")),*];
        const MODULES: usize = [$($file),*].len();
    };
}

modules! {
    Cast "cast.ptx",
    Copy "copy.ptx",
    Float32 "float32.ptx",
    Float64 "float64.ptx",
    Index "index.ptx",
    Integer "integer.ptx",
    Matmul "matmul.ptx",
    Random "random.ptx",
    Reduce "reduce.ptx",
    Rows "rows.ptx",
    Scan "scan.ptx",
    Sgemm "sgemm.ptx",
    Window "window.ptx",
}

#[derive(Default)]
pub struct Modules([OnceCell<Functions>; MODULES]);

impl Modules {
    pub fn get(&self, context: &Context, module: Module) -> Result<&Functions> {
        self.0[module as usize].get_or_try_init(|| {
            log::debug!("loading the {module:?} kernels");
            let ptx = PTX[module as usize];
            // SAFETY: the text ends in a NUL, and the signatures are read from it.
            unsafe { module::load(context, ptx.as_bytes(), kernels_in(ptx), Author::Tenon) }
        })
    }

    /// The names of all kernels, and whether each has run.
    pub fn census(&self) -> Vec<(String, bool)> {
        let of_module = |(ptx, loaded): (&&str, &OnceCell<Functions>)| {
            let has_run = |name: &str| {
                loaded.get().is_some_and(|loaded| loaded[name].has_run.load(Ordering::Relaxed))
            };
            let names = kernels_in(ptx).into_iter().map(|kernel| kernel.name);
            names.map(|name| (name.clone(), has_run(&name))).collect::<Vec<_>>()
        };
        PTX.iter().zip(&self.0).flat_map(of_module).collect()
    }
}

pub type Words = SmallVec<[u64; 64]>;

/// A kernel's argument, or a field of one.
pub trait Argument {
    fn put(&self, words: &mut Words);
}

macro_rules! word_arguments {
    ($($of:ty),*) => {$(
        impl Argument for $of {
            fn put(&self, words: &mut Words) {
                words.push(*self as u64);
            }
        }
    )*};
}

word_arguments!(bool, i64, isize, u64, usize);

impl Argument for f64 {
    fn put(&self, words: &mut Words) {
        words.push(self.to_bits());
    }
}

impl<T: Argument, const N: usize> Argument for [T; N] {
    fn put(&self, words: &mut Words) {
        self.iter().for_each(|field| field.put(words));
    }
}

/// The type in which kernels compute a dtype's elements, as their names have it.
pub fn computed_in(dtype: DType) -> &'static str {
    match dtype {
        DType::F64 => "f64",
        DType::U64 => "u64",
        _ if dtype.is_float() => "f32",
        _ => "i64",
    }
}

/// The unsigned type of a dtype's size, as the names of kernels have it.
pub fn moved_as(dtype: DType) -> &'static str {
    ["u8", "u16", "u32", "u64"][dtype.size().ilog2() as usize]
}

/// As [`moved_as`], for arithmetic that wraps; but floats stay floats.
pub fn summed_as(dtype: DType) -> &'static str {
    if dtype.is_float() { computed_in(dtype) } else { moved_as(dtype) }
}

/// The threads of a launch.
#[derive(Clone, Copy)]
pub enum Threads {
    /// One for each of so many items.
    Each(usize),
    /// A row of `lanes` threads for each of so many tasks.
    Rows { tasks: usize, lanes: usize },
    /// Exactly so many blocks, for a kernel without a grid-stride loop.
    Blocks(u32),
}

/// A device, with its context current.
pub struct Queue {
    pub device: &'static Device,
    pub current: Current<'static>,
}

impl Queue {
    pub fn new(device: &'static Device) -> Result<Self> {
        Ok(Self { device, current: device.context.enter()? })
    }

    /// Compact storage that lives as long as the view and its clones.
    pub fn scratch(&self, dtype: DType, shape: &[usize]) -> Result<View> {
        let size = shape.iter().fold(dtype.size(), |size, &axis| size.saturating_mul(axis));
        View::owning(Arc::new(Buffer::new(self.device, size)?), dtype, shape)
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
            Threads::Blocks(blocks) => (blocks as usize, BLOCK, 1),
        };
        if blocks == 0 {
            return Ok(());
        }
        let name = [stem, if suffix.is_empty() { "" } else { "_" }, suffix].concat();
        let functions = self.device.modules.get(context, module)?;
        let function = functions.get(&name).unwrap_or_else(|| panic!("no kernel {name}"));
        let mut words = Words::new();
        arguments.iter().for_each(|argument| argument.put(&mut words));
        let (grid, block) = ([blocks as u32, 1, 1], [width as u32, height as u32, 1]);
        function.launch(&self.current, Geometry { grid, block, shared: 0 }, &words)
    }
}

#[cfg(test)]
mod tests {
    use std::fmt::Debug;

    use tenon_tensor::kernel::{BinaryOp, Softmax, UnaryOp};

    use super::*;

    fn assert_declared(name: &str, members: &[impl Debug]) {
        let header: String = include_str!("../kernels/table.cuh").split_whitespace().collect();
        let members: Vec<_> = members.iter().map(|member| format!("{member:?}")).collect();
        let wanted = format!("enum {name} {{ {} }};", members.join(", "));
        assert!(header.contains(&wanted.replace(' ', "")), "kernels/table.cuh needs: {wanted}");
    }

    #[test]
    fn the_kernels_have_the_codes_of_the_op_table() {
        assert_declared("DType", &DType::ALL);
        assert_declared("UnaryOp", UnaryOp::ALL);
        assert_declared("BinaryOp", BinaryOp::ALL);
        assert_declared("class Softmax", &[Softmax::Plain, Softmax::Log, Softmax::Masked]);
    }

    #[test]
    fn every_parameter_of_every_kernel_is_whole_words() {
        for ptx in PTX {
            let kernels = kernels_in(ptx);
            assert_eq!(kernels.len(), ptx.matches(".entry").count());
            assert!(kernels.iter().flat_map(|k| &k.parameters).all(|p| p.size % 8 == 0));
        }
    }
}
