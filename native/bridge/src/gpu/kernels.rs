//! Users' kernels.

use std::ops::Range;
use std::sync::{PoisonError, RwLock};

use tenon_cuda::user::{Argument, Binary, Compiler, Geometry, UserKernel};
use tenon_tensor::{DType, Shape, Tensor, to_shape};

use super::{opened, settings_from};
use crate::failure::{Failure, Result};
use crate::wire::{WireEnum, wire_enum};

#[derive(Clone, Copy, PartialEq)]
pub enum ArgumentKind {
    Input,
    Output,
    Scalar,
}

wire_enum!(ArgumentKind { 0 Input, 1 Output, 2 Scalar });

struct Loaded {
    ordinal: i32,
    binary: Vec<u8>,
    kernel: &'static UserKernel,
}

/// A kernel's number is its place here. None is ever unloaded, so each is loaded only once.
static LOADED: RwLock<Vec<Loaded>> = RwLock::new(Vec::new());

fn malformed() -> Failure {
    Failure::Internal("a malformed kernel or launch".into())
}

fn compiler(ordinal: i32, settings: &str) -> Result<Compiler> {
    Ok(Compiler::open(opened(ordinal)?, &settings_from(settings)?)?)
}

pub fn compiler_identity(ordinal: i32, settings: String) -> Result<String> {
    Ok(compiler(ordinal, &settings)?.identity())
}

pub fn compile(
    ordinal: i32,
    settings: String,
    source: String,
    name: String,
    options: String,
) -> Result<Vec<u8>> {
    let options: Vec<String> = serde_json::from_str(&options)?;
    Ok(compiler(ordinal, &settings)?.compile(&source, &name, &options)?.to_bytes())
}

pub fn from_ptx(ordinal: i32, ptx: String, name: String) -> Result<Vec<u8>> {
    Ok(Binary::from_ptx(opened(ordinal)?, &ptx, &name, None)?.to_bytes())
}

pub fn load(ordinal: i32, binary: Vec<u8>, name: String) -> Result<i32> {
    let is_same = |loaded: &Loaded| loaded.ordinal == ordinal && loaded.binary == binary;
    if let Some(number) =
        LOADED.read().unwrap_or_else(PoisonError::into_inner).iter().position(is_same)
    {
        return Ok(number as i32);
    }
    // SAFETY: Java passes on what `compile` or `from_ptx` gave, checking its digest if it was stored.
    let parsed = unsafe { Binary::from_bytes(&binary) }.ok_or_else(malformed)?;
    let kernel = Box::leak(Box::new(UserKernel::load(opened(ordinal)?, &parsed, &name)?));
    let mut loaded = LOADED.write().unwrap_or_else(PoisonError::into_inner);
    loaded.push(Loaded { ordinal, binary, kernel });
    Ok(loaded.len() as i32 - 1)
}

/// The dtype and the shape of each of a launch's outputs.
type Outputs = Vec<(DType, Shape)>;

/// Reads what `CudaLaunch` wrote for each argument.
fn arguments(mut inputs: Range<usize>, mut words: &[i64]) -> Result<(Vec<Argument>, Outputs)> {
    let dtype = |code| DType::from_code(code).ok_or_else(malformed);
    let (mut arguments, mut outputs) = (Vec::new(), Vec::new());
    while let Some(&code) = words.split_off_first() {
        let (argument, length) = match (ArgumentKind::from_code(code), words) {
            (Some(ArgumentKind::Input), _) => {
                (Argument::Input(inputs.next().ok_or_else(malformed)?), 0)
            }
            (Some(ArgumentKind::Output), &[code, rank, ref rest @ ..]) => {
                let shape = to_shape(rest.get(..rank as usize).ok_or_else(malformed)?)?;
                outputs.push((dtype(code)?, shape));
                (Argument::Output(outputs.len() - 1), 2 + rank as usize)
            }
            (Some(ArgumentKind::Scalar), &[code, bits, ..]) => {
                (Argument::Scalar(dtype(code)?, bits as u64), 2)
            }
            _ => return Err(malformed()),
        };
        arguments.push(argument);
        words = &words[length..];
    }
    Ok((arguments, outputs))
}

pub fn launch(kernel: i32, inputs: Vec<Tensor>, words: Vec<i64>) -> Result<Vec<Tensor>> {
    let loaded = LOADED.read().unwrap_or_else(PoisonError::into_inner);
    let kernel = loaded.get(kernel as usize).ok_or_else(malformed)?.kernel;
    drop(loaded);
    let (sizes, rest) = words.split_first_chunk::<7>().ok_or_else(malformed)?;
    if let Some(size) = sizes.iter().find(|&&size| u32::try_from(size).is_err()) {
        let problem = format!("{size} is out of range for a grid, a block or shared memory");
        return Err(Failure::Argument(problem));
    }
    let [x, y, z, width, height, depth, shared] = sizes.map(|size| size as u32);
    let geometry = Geometry { grid: [x, y, z], block: [width, height, depth], shared };
    let (arguments, outputs) = arguments(0..inputs.len(), rest)?;
    let outputs = outputs.iter().map(|(dtype, shape)| (*dtype, &shape[..]));
    let name = format!("the CUDA kernel {}", kernel.name());
    Ok(Tensor::custom(
        &name,
        kernel.device(),
        &Vec::from_iter(&inputs),
        outputs,
        |inputs, outputs| {
            // SAFETY: `CudaKernel` documents that a kernel must keep within its tensors. The host's
            // memory is out of its reach, and a fault on the device is reported as a lost context.
            unsafe { kernel.launch(geometry, &arguments, inputs, outputs) }
        },
    )?)
}
