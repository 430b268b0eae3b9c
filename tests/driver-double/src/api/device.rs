//! Start-up, devices, contexts and error texts.

use std::ffi::{c_char, c_void};

use super::{Out, export, put};
use crate::driver::{CONTEXT_STACK, Driver, FIRST_CONTEXT, Handle};
use crate::fault::{Code, Outcome, code};

pub(super) const MAX_THREADS: u32 = 1024;
pub(super) const MAX_BLOCK: [u32; 3] = [1024, 1024, 64];
pub(super) const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65535, 65535];
pub(super) const MAX_SHARED: usize = 48 << 10;

/// The shared memory that a block can have if its kernel asks, from the Programming Guide's table.
pub(super) fn most_shared(capability: u32) -> usize {
    let kibibytes = match capability {
        ..70 => 48,
        70..75 => 96,
        75 => 64,
        80 | 87 => 163,
        90..120 => 227,
        _ => 99,
    };
    kibibytes << 10
}

/// Copies as much of `text` as fits, with a closing NUL.
///
/// # Safety
/// `buffer` has room for `size` bytes.
pub(super) unsafe fn put_text(buffer: *mut u8, size: usize, text: &str) {
    if let Some(room) = size.checked_sub(1) {
        let length = text.len().min(room);
        // SAFETY: `length + 1` is at most `size`.
        unsafe {
            buffer.copy_from(text.as_ptr(), length);
            buffer.add(length).write(0);
        }
    }
}

fn check_context(driver: &Driver, context: Handle) -> Outcome {
    driver.require_init()?;
    match driver.contexts.get(&context.wrapping_sub(FIRST_CONTEXT)) {
        Some(found) if found.retained > 0 => Ok(()),
        _ => Err(code::INVALID_CONTEXT.into()),
    }
}

export! {
    fn cuInit(driver, flags: u32) {
        if flags != 0 {
            return Err(code::INVALID_VALUE.into());
        }
        driver.initialised = !driver.pose.gpus.is_empty();
        if driver.initialised { Ok(()) } else { Err(code::NO_DEVICE.into()) }
    }

    fn cuDriverGetVersion(driver, version: Out<u32>) {
        put(version, driver.pose.cuda.0 * 1000 + driver.pose.cuda.1 * 10)
    }

    // NVRTC 12.9 and later asks for the driver's private tables, and does without them.
    fn cuGetExportTable(_, table: Out<*const c_void>, _id: *const c_void) {
        put(table, std::ptr::null())?;
        Err(code::NOT_SUPPORTED.into())
    }

    fn cuGetErrorName(_, error: Code, text: Out<*const c_char>) {
        let name = code::name(error);
        put(text, name.map_or(std::ptr::null(), |name| name.as_ptr().cast()))?;
        name.map(drop).ok_or(code::INVALID_VALUE.into())
    }

    // Says what was caught, so that it reaches whatever exception the caller makes of the code.
    fn cuGetErrorString(driver, error: Code, text: Out<*const c_char>) {
        let fault = driver.faults.iter().rfind(|(code, _)| *code == error);
        let known = code::name(error).map(|_| c"as the driver double was told to answer");
        let found = fault.map(|(_, text)| text.as_c_str()).or(known);
        put(text, found.map_or(std::ptr::null(), |text| text.as_ptr()))?;
        found.map(drop).ok_or(code::INVALID_VALUE.into())
    }

    fn cuDeviceGetCount(driver, count: Out<i32>) {
        driver.require_init()?;
        put(count, driver.pose.gpus.len() as i32)
    }

    fn cuDeviceGet(driver, device: Out<i32>, ordinal: i32) {
        put(device, driver.device(ordinal)? as i32)
    }

    fn cuDeviceGetName(driver, name: *mut u8, size: i32, device: i32) {
        let text = format!("Driver double sm_{}", driver.pose.gpus[driver.device(device)?]);
        // SAFETY: the caller's buffer has `size` bytes.
        unsafe { put_text(name, size.max(0) as usize, &text) };
        Ok(())
    }

    fn cuDeviceTotalMem_v2(driver, size: Out<usize>, device: i32) {
        driver.device(device)?;
        put(size, driver.pose.memory)
    }

    fn cuDeviceGetAttribute(driver, value: Out<u32>, attribute: u32, device: i32) {
        let capability = driver.pose.gpus[driver.device(device)?];
        put(value, match attribute {
            1 => MAX_THREADS,
            2..=4 => MAX_BLOCK[attribute as usize - 2],
            5..=7 => MAX_GRID[attribute as usize - 5],
            8 => MAX_SHARED as u32,
            10 => 32, // threads in a warp
            16 => driver.pose.multiprocessors,
            17 | 18 | 20 => 0, // no watchdog, not integrated, the default compute mode
            39 => 1024, // threads on a multiprocessor
            75 => capability / 10,
            76 => capability % 10,
            97 => most_shared(capability) as u32,
            _ => return Err(code::INVALID_VALUE.into()),
        })
    }

    fn cuDevicePrimaryCtxRetain(driver, context: Out<Handle>, device: i32) {
        let device = driver.device(device)?;
        put(context, FIRST_CONTEXT + device)?;
        driver.contexts.entry(device).or_default().retained += 1;
        Ok(())
    }

    fn cuDevicePrimaryCtxRelease_v2(driver, device: i32) {
        let device = driver.device(device)?;
        check_context(driver, FIRST_CONTEXT + device)?;
        driver.contexts.entry(device).or_default().retained -= 1;
        Ok(())
    }

    fn cuCtxGetCurrent(driver, context: Out<Handle>) {
        driver.require_init()?;
        put(context, CONTEXT_STACK.with_borrow(|stack| stack.last().copied().unwrap_or(0)))
    }

    fn cuCtxSetCurrent(driver, context: Handle) {
        if context != 0 {
            check_context(driver, context)?;
        }
        CONTEXT_STACK.with_borrow_mut(|stack| {
            stack.pop();
            stack.extend((context != 0).then_some(context));
        });
        Ok(())
    }

    fn cuCtxPushCurrent_v2(driver, context: Handle) {
        check_context(driver, context)?;
        CONTEXT_STACK.with_borrow_mut(|stack| stack.push(context));
        Ok(())
    }

    fn cuCtxPopCurrent_v2(_, context: Out<Handle>) {
        let popped = CONTEXT_STACK.with_borrow_mut(Vec::pop).ok_or(code::INVALID_CONTEXT)?;
        if context.is_some() { put(context, popped) } else { Ok(()) }
    }

    fn cuCtxSynchronize(driver) {
        let device = driver.current()?;
        driver.finish_where(|_, stream| stream.device == device)
    }
}
