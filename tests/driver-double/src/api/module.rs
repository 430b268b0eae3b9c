//! Modules and launches.

use std::collections::HashMap;
use std::ffi::{CStr, c_char};
use std::sync::Arc;

use super::device::{MAX_BLOCK, MAX_GRID, MAX_SHARED, MAX_THREADS, most_shared, put_text};
use super::{Out, export, put};
use crate::driver::{Driver, Handle, Module, call, lock};
use crate::fault::{Code, Failure, Fault, Kind, Outcome, code};
use crate::image::{self, Image};
use crate::machine::Launch;
use crate::program::{Program, link};
use crate::ptx::{self, Space};
use crate::stream::Work;

const JIT_ERROR_LOG_BUFFER: u32 = 5;
const JIT_ERROR_LOG_BUFFER_SIZE: u32 = 6;
const MAX_DYNAMIC_SHARED: u32 = 8;
const MAX_PARAMETER_BYTES: usize = 4096;

/// The PTX of an image that this driver and GPU would accept.
fn admit(driver: &Driver, device: usize, image: Image) -> Outcome<String> {
    let (Image::Ptx(text) | Image::Cubin(text)) = &image;
    let (version, target) = ptx::header(text).ok_or(code::INVALID_IMAGE)?;
    let (newest, gpu) = (driver.pose.newest_ptx(), driver.pose.gpus[device]);
    match image {
        Image::Ptx(_) if version > newest => Err(code::UNSUPPORTED_PTX_VERSION.into()),
        Image::Ptx(_) if target > gpu => Err(code::INVALID_PTX.into()),
        // Machine code needs a driver of its toolkit's major version, and a GPU of its family.
        Image::Cubin(_) if version.0 > newest.0 => Err(code::INVALID_IMAGE.into()),
        Image::Cubin(_) if target > gpu || target / 10 != gpu / 10 => {
            Err(code::NO_BINARY_FOR_GPU.into())
        }
        Image::Ptx(text) | Image::Cubin(text) => Ok(text),
    }
}

/// # Safety
/// As for [`image::read`].
unsafe fn load(driver: &mut Driver, image: *const u8) -> Outcome<Handle> {
    let device = driver.current()?;
    if driver.free_memory(device) < driver.pose.module_bytes {
        return Err(code::OUT_OF_MEMORY.into());
    }
    let bad = |problem: String| Fault::new(Kind::BadPtx, problem);
    // SAFETY: as the caller promised.
    let image = unsafe { image::read(image) };
    let image = image.ok_or_else(|| bad("a cubin compiled without -lineinfo".into()))?;
    let text = admit(driver, device, image)?;
    let parsed = ptx::parse(&text).map_err(bad)?;
    let mut globals = HashMap::new();
    for variable in parsed.variables.iter().filter(|variable| variable.space == Space::Global) {
        let size = variable.size.max(variable.initial.len());
        let address = driver.memory.allocate(device, size);
        let bytes = driver.memory.write(device, address, size)?;
        bytes[..variable.initial.len()].copy_from_slice(&variable.initial);
        globals.insert(variable.name, address);
    }
    let mut functions = HashMap::new();
    for entry in parsed.functions.iter().filter(|function| function.is_entry) {
        let program = link(&parsed, entry, &globals).map_err(bad)?;
        let handle = driver.new_handle();
        driver.functions.insert(handle, (device, Arc::new(program)));
        functions.insert(entry.name.to_owned(), handle);
    }
    let handle = driver.new_handle();
    let globals = globals.into_values().collect();
    driver.modules.insert(handle, Module { device, functions, globals });
    Ok(handle)
}

fn program(driver: &Driver, function: Handle) -> Outcome<Arc<Program>> {
    let current = driver.current()?;
    match driver.functions.get(&function) {
        Some((device, program)) if *device == current => Ok(Arc::clone(program)),
        Some(_) => Err(Fault::new(Kind::MissingContext, "a kernel of another context").into()),
        None => Err(code::INVALID_HANDLE.into()),
    }
}

fn check_limits(launch: &Launch, allowance: Option<usize>) -> Outcome {
    let Launch { program, grid, block, .. } = launch;
    let fits =
        |extent: &[u32; 3], most: [u32; 3]| (0..3).all(|i| (1..=most[i]).contains(&extent[i]));
    let shared = program.shared_size + launch.dynamic_shared;
    let problem = if !fits(grid, MAX_GRID) {
        format!("a grid of {grid:?}")
    } else if !fits(block, MAX_BLOCK)
        || block.iter().product::<u32>() > program.max_threads.unwrap_or(MAX_THREADS)
    {
        format!("a block of {block:?}")
    } else if shared > allowance.map_or(MAX_SHARED, |bytes| program.shared_size + bytes) {
        format!("{shared} bytes of shared memory")
    } else if launch.parameters.len() > MAX_PARAMETER_BYTES {
        format!("{} bytes of parameters", launch.parameters.len())
    } else {
        return Ok(());
    };
    Err(Fault::new(Kind::LaunchLimit, format!("{problem}, for {}", program.name)).into())
}

/// Not by `export!`, since its time to compile passes without the driver's lock.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuModuleLoadDataEx(
    module: Out<Handle>,
    image: *const u8,
    count: u32,
    options: *const u32,
    values: *const *mut u8,
) -> Code {
    let compile_time = {
        let mut driver = lock();
        let [now, most] = driver.compiling;
        driver.compiling = [now + 1, most.max(now + 1)];
        driver.pose.compile_time
    };
    std::thread::sleep(compile_time);
    lock().compiling[0] -= 1;
    call("cuModuleLoadDataEx", |driver| {
        // SAFETY: the caller passes PTX or a cubin.
        let loaded = unsafe { load(driver, image) };
        let option = |wanted| {
            // SAFETY: the caller passes `count` options, and as many values.
            (0..count as usize)
                .find_map(|i| unsafe { (*options.add(i) == wanted).then(|| *values.add(i)) })
        };
        if let Err(Failure::Fault(fault)) = &loaded
            && let Some(log) = option(JIT_ERROR_LOG_BUFFER)
            && let Some(size) = option(JIT_ERROR_LOG_BUFFER_SIZE)
        {
            // SAFETY: the second option is the size of the first's buffer.
            unsafe { put_text(log, size.addr(), &fault.detail) };
        }
        put(module, loaded?)
    })
}

export! {
    fn cuModuleLoadData(driver, module: Out<Handle>, image: *const u8) {
        // SAFETY: the caller passes PTX or a cubin.
        put(module, unsafe { load(driver, image) }?)
    }

    fn cuModuleUnload(driver, module: Handle) {
        driver.current()?;
        let module = driver.modules.remove(&module).ok_or(code::INVALID_HANDLE)?;
        for handle in module.functions.values() {
            if driver.functions.remove(handle).is_some_and(|(_, p)| Arc::strong_count(&p) > 1) {
                let detail = "a module is unloaded while a launch of it is queued";
                return Err(Fault::new(Kind::MissingSync, detail).into());
            }
        }
        Ok(module.globals.iter().try_for_each(|&at| driver.memory.free(module.device, at))?)
    }

    fn cuModuleGetFunction(driver, function: Out<Handle>, module: Handle, name: *const c_char) {
        driver.current()?;
        // SAFETY: the caller passes a C string.
        let name = unsafe { CStr::from_ptr(name) }.to_string_lossy();
        let module = driver.modules.get(&module).ok_or(code::INVALID_HANDLE)?;
        put(function, *module.functions.get(&*name).ok_or(code::NOT_FOUND)?)
    }

    fn cuFuncGetAttribute(driver, value: Out<u32>, attribute: u32, function: Handle) {
        let program = program(driver, function)?;
        put(value, match attribute {
            0 => program.max_threads.unwrap_or(MAX_THREADS),
            1 => program.shared_size as u32,
            _ => return Err(code::INVALID_VALUE.into()),
        })
    }

    fn cuFuncSetAttribute(driver, function: Handle, attribute: u32, value: u32) {
        let total = program(driver, function)?.shared_size + value as usize;
        if attribute != MAX_DYNAMIC_SHARED || total > most_shared(driver.pose.gpus[driver.current()?]) {
            return Err(code::INVALID_VALUE.into());
        }
        driver.shared_allowances.insert(function, value as usize);
        Ok(())
    }

    fn cuLaunchKernel(
        driver,
        function: Handle,
        grid_x: u32,
        grid_y: u32,
        grid_z: u32,
        block_x: u32,
        block_y: u32,
        block_z: u32,
        shared: u32,
        stream: Handle,
        arguments: *const *const u8,
        extra: *const *const u8,
    ) {
        let program = program(driver, function)?;
        if !extra.is_null() || arguments.is_null() && !program.parameters.is_empty() {
            return Err(code::INVALID_VALUE.into());
        }
        let mut parameters = vec![0; program.parameters.last().map_or(0, |last| last.end)];
        for (index, place) in program.parameters.iter().enumerate() {
            // SAFETY: the caller passes a pointer to each parameter, of the size that it declares.
            let value = unsafe { std::slice::from_raw_parts(*arguments.add(index), place.len()) };
            parameters[place.clone()].copy_from_slice(value);
        }
        let (grid, block) = ([grid_x, grid_y, grid_z], [block_x, block_y, block_z]);
        let (dynamic_shared, salt) = (shared as usize, driver.calls["cuLaunchKernel"]);
        let launch = Launch { program, grid, block, dynamic_shared, parameters, salt };
        check_limits(&launch, driver.shared_allowances.get(&function).copied())?;
        if driver.pose.dropped.iter().any(|start| launch.program.name.starts_with(start)) {
            return Ok(());
        }
        driver.enqueue(stream, Work::Launch(launch))
    }
}
