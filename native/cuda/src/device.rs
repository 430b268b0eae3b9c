//! One GPU as a backend.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use once_cell::sync::OnceCell;
use tenon_backend::memory::{Budget, Usage};
use tenon_backend::{Array, Backend, DType, Error, Kernel, Output, Result, Storage};
use tenon_report::{Finding, Report, code};
use tenon_resolve::{Driver, Gpu, Settings, open_driver};

use crate::buffer::{Buffer, Known};
use crate::context::{Context, Current};
use crate::launch::{Queue, Resources};
use crate::memory::{Allocator, Block};
use crate::module::{self, Author};
use crate::modules::Modules;
use crate::product::Product;
use crate::signature::kernels_in;
use crate::staging::{self, Staging};
use crate::{extent, ops};

/// How a device is set up when it is first opened.
#[derive(Clone, Copy)]
pub struct Options {
    /// Runs the kernels that the GPU lacks.
    pub host: &'static dyn Backend,
    /// The most that tensors may hold, if that is less than the GPU has.
    pub memory_limit: Option<usize>,
    /// Without the pool, each tensor is an allocation of its exact size, as memory checkers need.
    pub pool: bool,
    /// Lets products of `float32` round their factors to 11 bits, for tensor cores.
    pub tf32: bool,
    /// How many modules the driver may compile at once.
    pub threads: usize,
}

pub struct Device {
    pub(crate) resources: Resources,
    staging: OnceLock<Option<Mutex<Staging>>>,
}

static OPENED: Mutex<Vec<&'static Device>> = Mutex::new(Vec::new());

/// Opens a GPU, once for each process. A failure can be mended and tried again.
pub fn open(
    ordinal: u32,
    settings: &Settings,
    options: &Options,
) -> std::result::Result<&'static Device, Report> {
    let driver = open_driver(settings)?;
    let gpu = driver.gpu(ordinal)?;
    let mut opened = OPENED.lock().unwrap_or_else(PoisonError::into_inner);
    let device = match opened.iter().find(|device| device.gpu().ordinal == ordinal) {
        Some(device) => *device,
        None => {
            let device = Device::new(Context::open(driver, gpu)?, gpu, settings, options);
            opened.push(Box::leak(Box::new(device)));
            log::debug!("cuda:{ordinal} is {}, sm_{}", gpu.name, gpu.sm);
            opened[opened.len() - 1]
        }
    };
    drop(opened);
    device.check_usable().map_err(|error| {
        let report = if let Error::Backend(inner) = &error { inner.downcast_ref() } else { None };
        report
            .cloned()
            .unwrap_or_else(|| Report::from(Finding::error(code::UNKNOWN, error.to_string())))
    })?;
    Ok(device)
}

/// A GPU that [`open`] has been asked for.
pub fn opened(ordinal: u32) -> Option<&'static Device> {
    let opened = OPENED.lock().unwrap_or_else(PoisonError::into_inner);
    opened.iter().copied().find(|device| device.gpu().ordinal == ordinal)
}

impl Device {
    fn new(context: Context, gpu: &'static Gpu, settings: &Settings, options: &Options) -> Self {
        let name = format!("cuda:{}", gpu.ordinal);
        let memory = usize::try_from(gpu.memory).unwrap_or(usize::MAX);
        let limit = options.memory_limit.map_or(memory, |limit| limit.min(memory));
        let resources = Resources {
            allocator: Allocator::new(&name, [memory, limit], options.pool),
            name,
            gpu,
            settings: settings.clone(),
            context,
            modules: Modules::new(options.threads.max(1)),
            blas: Default::default(),
            verdicts: Default::default(),
            host: options.host,
            tf32: options.tf32,
        };
        Self { resources, staging: OnceLock::new() }
    }

    pub fn gpu(&self) -> &'static Gpu {
        self.resources.gpu
    }

    pub fn driver(&self) -> &'static Driver {
        self.resources.context.driver
    }

    pub fn multiprocessors(&self) -> usize {
        self.resources.context.multiprocessors
    }

    /// The names of all of Tenon's kernels, and whether each has run.
    pub fn kernels(&self) -> Vec<(String, bool)> {
        self.resources.modules.census(self.gpu().sm)
    }

    /// The kernels that have failed their proof, and so are not used.
    pub fn disproved(&self) -> Vec<String> {
        let verdicts = self.resources.verdicts();
        verdicts.iter().filter(|(_, passed)| !**passed).map(|(name, _)| name.clone()).collect()
    }

    /// The version and the path of the cuBLAS that takes products, if any does.
    pub fn cublas(&'static self) -> Result<Option<String>> {
        Ok(Queue::new(&self.resources)?.cublas().map(|cublas| cublas.title()))
    }

    /// Runs [`Kernel::Matmul`] on Tenon's own kernels, even beside cuBLAS.
    pub fn own_matmul(
        &'static self,
        inputs: &[&Array],
        outputs: &[Output],
        tf32: bool,
    ) -> Result<()> {
        let queue = Queue::new(&self.resources)?;
        let (views, out) = (queue.inputs(&Kernel::Matmul, inputs)?, queue.targets(outputs)?);
        queue.multiply(&Product::new(&views[0], &views[1], views.get(2), &out[0]), false, tf32)
    }

    /// Containers often lack the driver's PTX compiler. That must show while another device can
    /// still be chosen, and not in the first op.
    fn check_usable(&self) -> Result<()> {
        static COMPILES: OnceCell<()> = OnceCell::new();
        const PTX: &str =
            ".version 7.0\n.target sm_50\n.address_size 64\n.visible .entry probe() { ret; }\0";
        drop(self.resources.context.enter()?);
        // A driver that loads lazily may compile nothing until it is asked for a kernel.
        // SAFETY: the text ends in a NUL, and the signature is read from it.
        let load = || unsafe {
            module::load(&self.resources.context, PTX.as_bytes(), kernels_in(PTX), Author::Tenon)
                .map(drop)
        };
        COMPILES.get_or_try_init(load).copied()
    }

    fn staging(&self, current: &Current) -> Option<std::sync::MutexGuard<'_, Staging>> {
        let staging = self.staging.get_or_init(|| Staging::new(current).map(Mutex::new));
        Some(staging.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Backend for Device {
    fn name(&self) -> &str {
        &self.resources.name
    }

    fn host(&self) -> &'static dyn Backend {
        self.resources.host
    }

    fn allocate(&'static self, bytes: usize) -> Result<Arc<dyn Storage>> {
        let Resources { allocator, context, .. } = &self.resources;
        Ok(Arc::new(Buffer::new(self, Block::new(allocator, context, bytes)?)))
    }

    fn upload(&self, from: &[u8], to: &mut dyn Storage) -> Result<()> {
        let current = self.resources.context.enter()?;
        if from.is_empty() {
            return Ok(());
        }
        let buffer = Buffer::of(to);
        *buffer.known() = Known::default();
        staging::upload(&current, self.staging(&current).as_deref_mut(), from, &buffer.block)
    }

    fn download(&self, from: &dyn Storage, offset: usize, to: &mut [u8]) -> Result<()> {
        let current = self.resources.context.enter()?;
        if to.is_empty() {
            return Ok(());
        }
        let buffer = Buffer::of(from);
        if let Some(bits) = buffer.known().scalar {
            to.copy_from_slice(&bits.to_le_bytes()[offset..][..to.len()]);
            return Ok(());
        }
        let mut staging = staging::is_worth_staging(to).then(|| self.staging(&current)).flatten();
        staging::download(&current, staging.as_deref_mut(), (&buffer.block, offset), to)
    }

    fn supports(&'static self, kernel: &Kernel, inputs: &[&Array]) -> bool {
        ops::supports(&self.resources, kernel, inputs)
    }

    fn chains(&self, kernel: &Kernel, dtypes: &[DType], rank: usize) -> bool {
        ops::chains(kernel, dtypes, rank)
    }

    fn run(
        &'static self,
        kernel: &Kernel,
        inputs: &[&Array],
        outputs: &mut [Output],
    ) -> Result<()> {
        let (queue, out) = (Queue::new(&self.resources)?, &outputs[0]);
        let (buffer, extent) = (Buffer::of(out.storage), extent::after(kernel, inputs, out));
        if let Kernel::Fill(bits) = *kernel
            && out.storage.size() == out.dtype.size()
        {
            buffer.known().scalar = Some(bits);
        } else {
            queue.run(kernel, &queue.inputs(kernel, inputs)?, &queue.targets(outputs)?)?;
        }
        buffer.known().extent = extent.map(|extent| (out.dtype, extent));
        Ok(())
    }

    unsafe fn copy_beside(&'static self, from: &Array, to: &Array) -> Result<bool> {
        let queue = Queue::new(&self.resources)?;
        let to = queue.target(Buffer::of(to.storage()), to.layout(), to.dtype())?;
        queue.run(&Kernel::Copy, &[queue.view(from)?], &[to])?;
        Ok(true)
    }

    fn synchronize(&self) -> Result<()> {
        self.resources.context.enter()?.synchronize()
    }

    fn budget(&'static self) -> &'static Budget {
        &self.resources.allocator.budget
    }

    fn usage(&self) -> Usage {
        self.resources.allocator.usage()
    }
}
