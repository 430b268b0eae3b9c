//! A user's kernel on a device, and the checks before its launch.

use std::sync::Arc;

use cudarc::driver::sys::CUfunction_attribute::{
    CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
};
use tenon_backend::{Array, Backend, DType, Output, Result, ensure, invalid};

use super::{Binary, Geometry};
use crate::Device;
use crate::context::Current;
use crate::launch::{Queue, Resources};
use crate::module::{self, Author, Function};
use crate::signature::{Class, Parameter};
use crate::view::View;

// The same on every GPU from Maxwell on.
const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65535, 65535];
const MAX_BLOCK: [u32; 3] = [1024, 1024, 64];
/// Any kernel may have this much shared memory without asking.
const PLAIN_SHARED: u32 = 48 << 10;
/// Enough for the widest vector load.
const ALIGNMENT: u64 = 16;

pub enum Argument {
    /// A pointer to the elements of the input with this number, in row-major order.
    Input(usize),
    /// A pointer to the output with this number, which starts as zeros.
    Output(usize),
    /// A value, in the low bytes of a word.
    Scalar(DType, u64),
}

impl Argument {
    fn fits(&self, parameter: Parameter) -> bool {
        let (is_float, size) = match self {
            Self::Scalar(dtype, _) => (dtype.is_float(), dtype.size()),
            Self::Input(_) | Self::Output(_) => (false, size_of::<u64>()),
        };
        let class = if is_float { Class::Float } else { Class::Integer };
        size == parameter.size && [class, Class::Bits].contains(&parameter.class)
    }

    fn describe(&self) -> String {
        match self {
            Self::Scalar(dtype, _) => format!("a scalar of type {dtype}"),
            Self::Input(_) | Self::Output(_) => "a tensor".into(),
        }
    }
}

fn describe(parameter: Parameter) -> String {
    match (parameter.class, parameter.size) {
        (Class::Integer, 8) => "a pointer or a 64-bit integer".into(),
        (Class::Integer, size) => format!("an integer of {} bits", size * 8),
        (Class::Float, size) => format!("a float of {} bits", size * 8),
        (Class::Bits, size) => format!("a value of {size} bytes"),
    }
}

pub struct UserKernel {
    device: &'static Device,
    name: Arc<str>,
    function: Function,
    max_threads: u32,
    /// The shared memory that a launch may ask for, beside the kernel's own.
    shared_room: u32,
}

impl UserKernel {
    /// The kernel stays loaded for as long as the process lives. `name` is for messages.
    pub fn load(device: &'static Device, binary: &Binary, name: &str) -> Result<Self> {
        let Resources { context, allocator, .. } = &device.resources;
        // SAFETY: a `Binary` is whole, and its signature was read from its own PTX.
        let loaded = allocator.with_room(context, || unsafe {
            module::load(context, &binary.image, vec![binary.signature.clone()], Author::User)
        })?;
        let function = loaded.into_values().next().expect("a function for the signature");
        let current = context.enter()?;
        let max_threads = function.attribute(&current, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?;
        let own_shared = function.attribute(&current, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?;
        let shared_room = context.most_shared.max(PLAIN_SHARED).saturating_sub(own_shared);
        if context.most_shared > PLAIN_SHARED {
            function.allow_shared(&current, shared_room)?;
        }
        Ok(Self { device, name: name.into(), function, max_threads, shared_room })
    }

    fn check_geometry(&self, Geometry { grid, block, shared }: Geometry) -> Result<()> {
        let within = |sizes: [u32; 3], most: [u32; 3]| (0..3).all(|axis| sizes[axis] <= most[axis]);
        ensure!(within(grid, MAX_GRID), "a grid of {grid:?} is beyond the limit of {MAX_GRID:?}");
        ensure!(!block.contains(&0), "a block of {block:?} has no threads");
        ensure!(
            within(block, MAX_BLOCK),
            "a block of {block:?} is beyond the limit of {MAX_BLOCK:?}"
        );
        let most = self.max_threads;
        ensure!(
            block.iter().product::<u32>() <= most,
            "a block of {block:?} has more than the {most} threads that this kernel can have"
        );
        let room = self.shared_room;
        ensure!(shared <= room, "{shared} bytes of shared memory are more than the {room} left");
        Ok(())
    }

    fn check_arguments(&self, arguments: &[Argument], inputs: &[&Array]) -> Result<()> {
        let (wanted, given) = (self.function.parameters.len(), arguments.len());
        ensure!(wanted == given, "it takes {wanted} arguments, but was given {given}");
        for (place, (argument, &parameter)) in
            (1..).zip(arguments.iter().zip(&self.function.parameters))
        {
            ensure!(
                argument.fits(parameter),
                "argument {place} is {}, but the kernel takes {}",
                argument.describe(),
                describe(parameter)
            );
            if let Argument::Input(number) = *argument {
                let backend = inputs[number].storage().backend();
                let (theirs, ours) = (backend.name(), self.device.name());
                ensure!(
                    backend.is(self.device),
                    "argument {place} is on {theirs}, but the kernel is on {ours}; move it with to(device)"
                );
            }
        }
        Ok(())
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn device(&self) -> &'static Device {
        self.device
    }

    /// Queues the kernel. An empty grid launches nothing.
    ///
    /// # Safety
    /// The kernel touches no memory but that of its arguments.
    pub unsafe fn launch(
        &self,
        geometry: Geometry,
        arguments: &[Argument],
        inputs: &[&Array],
        outputs: &mut [Output],
    ) -> Result<()> {
        let checked =
            self.check_arguments(arguments, inputs).and_then(|()| self.check_geometry(geometry));
        checked.map_err(|problem| invalid!("kernel {}: {problem}", self.name))?;
        let queue = Queue::new(&self.device.resources)?;
        let inputs = inputs.iter().map(|input| aligned(&queue, queue.view(input)?));
        let inputs = inputs.collect::<Result<Vec<_>>>()?;
        let outputs = queue.targets(outputs)?;
        outputs.iter().try_for_each(|output| clear(&queue.current, output))?;
        let word = |argument: &Argument| match *argument {
            Argument::Scalar(_, bits) => bits,
            Argument::Input(number) => inputs[number].address(),
            Argument::Output(number) => outputs[number].address(),
        };
        if !geometry.grid.contains(&0) {
            queue.device.context.note_user_kernel(self.name.clone());
            let words: Vec<_> = arguments.iter().map(word).collect();
            // SAFETY: the views keep their memory, and the caller vouches for the kernel.
            let launch = || unsafe { self.function.launch(&queue.current, geometry, &words) };
            queue.device.allocator.with_room(&queue.device.context, launch)?;
        }
        // Other kernels count on each bool being 0 or 1.
        let mut flags = outputs.iter().filter(|view| view.dtype == DType::Bool && view.len() > 0);
        flags.try_for_each(|flags| queue.cast(flags, flags))
    }
}

/// The view itself if it is compact and aligned, else a copy.
fn aligned(queue: &Queue, view: View) -> Result<View> {
    if view.len() == 0 || view.is_compact() && view.address().is_multiple_of(ALIGNMENT) {
        return Ok(view);
    }
    let copy = queue.scratch(view.dtype, &view.shape)?;
    queue.copy(&view, &copy)?;
    Ok(copy)
}

/// Zeroes a compact view.
fn clear(current: &Current, view: &View) -> Result<()> {
    let (start, size) = (view.address(), view.len() * view.dtype.size());
    if size > 0 {
        // SAFETY: the view is one run of that size.
        current.call(|api, stream| unsafe { api.cuMemsetD8Async(start, 0, size, stream) })?;
    }
    Ok(())
}
