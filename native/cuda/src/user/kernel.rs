//! A user's kernel on a device, and the checks before its launch.

use std::sync::Arc;

use cudarc::driver::sys::CUfunction_attribute::{
    CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
};
use tenon_tensor::{Backend, DType, Result, Shape, Tensor, ensure, invalid};

use super::{Binary, Geometry};
use crate::Device;
use crate::context::Current;
use crate::launch::Queue;
use crate::module::{self, Author, Function};
use crate::signature::{Class, Parameter};
use crate::view::View;

// The same on every GPU from Maxwell on.
const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65535, 65535];
const MAX_BLOCK: [u32; 3] = [1024, 1024, 64];
const MAX_SHARED: u32 = 48 << 10;
/// Enough for the widest vector load.
const ALIGNMENT: u64 = 16;

pub enum Argument {
    /// A pointer to the tensor's elements, in row-major order.
    Input(Tensor),
    /// A pointer to a new tensor, which starts as zeros.
    Output(DType, Shape),
    /// A value, in the low bytes of a word.
    Scalar(DType, u64),
}

impl Argument {
    fn fits(&self, parameter: Parameter) -> bool {
        let (is_float, size) = match self {
            Self::Scalar(dtype, _) => (dtype.is_float(), dtype.size()),
            _ => (false, size_of::<u64>()),
        };
        let class = if is_float { Class::Float } else { Class::Integer };
        size == parameter.size && [class, Class::Bits].contains(&parameter.class)
    }

    fn describe(&self) -> String {
        match self {
            Self::Scalar(dtype, _) => format!("a scalar of type {dtype}"),
            _ => "a tensor".into(),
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
    own_shared: u32,
}

impl UserKernel {
    /// The kernel stays loaded for as long as the process lives. `name` is for messages.
    pub fn load(device: &'static Device, binary: &Binary, name: &str) -> Result<Self> {
        let signatures = vec![binary.signature.clone()];
        // SAFETY: a `Binary` is whole, and its signature was read from its own PTX.
        let loaded =
            unsafe { module::load(&device.context, &binary.image, signatures, Author::User) }?;
        let function = loaded.into_values().next().expect("a function for the signature");
        let current = device.context.enter()?;
        let max_threads = function.attribute(&current, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?;
        let own_shared = function.attribute(&current, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?;
        Ok(Self { device, name: name.into(), function, max_threads, own_shared })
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
        let room = MAX_SHARED.saturating_sub(self.own_shared);
        ensure!(shared <= room, "{shared} bytes of shared memory are more than the {room} left");
        Ok(())
    }

    fn check_arguments(&self, arguments: &[Argument]) -> Result<()> {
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
            if let Argument::Input(tensor) = argument {
                let (theirs, ours) = (tensor.backend().name(), self.device.name());
                ensure!(
                    tensor.backend().is(self.device),
                    "argument {place} is on {theirs}, but the kernel is on {ours}; move it with to(device)"
                );
            }
        }
        Ok(())
    }

    /// Queues the kernel, and gives its outputs in order. An empty grid launches nothing.
    pub fn launch(&self, geometry: Geometry, arguments: &[Argument]) -> Result<Vec<Tensor>> {
        let checked = self.check_arguments(arguments).and_then(|()| self.check_geometry(geometry));
        checked.map_err(|problem| invalid!("kernel {}: {problem}", self.name))?;
        let queue = Queue::new(self.device)?;
        let (mut words, mut copies, mut outputs) = (Vec::new(), Vec::new(), Vec::new());
        for argument in arguments {
            words.push(match argument {
                Argument::Scalar(_, bits) => *bits,
                Argument::Input(tensor) => match View::of(tensor) {
                    view if view.is_compact() && view.address.is_multiple_of(ALIGNMENT) => {
                        view.address
                    }
                    _ => View::of(push(&mut copies, tensor.copy()?)).address,
                },
                Argument::Output(dtype, shape) => {
                    let output = push(&mut outputs, Tensor::allocate(self.device, *dtype, shape)?);
                    clear(&queue.current, &View::of(output))?
                }
            });
        }
        if !geometry.grid.contains(&0) {
            self.device.context.note_user_kernel(self.name.clone());
            self.function.launch(&queue.current, geometry, &words)?;
        }
        // Other kernels count on each bool being 0 or 1.
        for flags in
            outputs.iter().filter(|t| t.dtype() == DType::Bool && !t.is_empty()).map(View::of)
        {
            queue.cast(&flags, &flags)?;
        }
        Ok(outputs)
    }
}

fn push(tensors: &mut Vec<Tensor>, tensor: Tensor) -> &Tensor {
    tensors.push(tensor);
    &tensors[tensors.len() - 1]
}

/// Zeroes a compact view, and gives its address.
fn clear(current: &Current, view: &View) -> Result<u64> {
    let (start, size) = (view.address, view.len() * view.dtype.size());
    if size > 0 {
        // SAFETY: the view is one run of that size.
        current.call(|api, stream| unsafe { api.cuMemsetD8Async(start, 0, size, stream) })?;
    }
    Ok(start)
}
