//! Allocation and copies.

use super::{Out, export, put};
use crate::driver::{Driver, Handle};
use crate::fault::{Fault, Kind, Outcome, code};
use crate::stream::{HostBytes, Work};

fn finish_default_stream(driver: &mut Driver) -> Outcome {
    let device = driver.current()?;
    driver.finish_where(|_, stream| stream.device == device && stream.blocking)
}

/// # Safety
/// `from` has `size` bytes, and if it is pinned, keeps them until the copy has run.
unsafe fn upload(driver: &mut Driver, to: u64, from: *const u8, size: usize) -> Outcome<Work> {
    driver.memory.check(driver.current()?, to, size)?;
    let is_pinned = (driver.pinned.range(..=from.addr()).next_back())
        .is_some_and(|(start, block)| from.addr() < start + size_of_val(&**block));
    // SAFETY: as the caller promised. Pageable memory is copied here and now, as a driver does.
    unsafe {
        let bytes = std::slice::from_raw_parts(from, size).to_vec();
        Ok(Work::Upload { to, bytes, pinned: is_pinned.then(|| HostBytes::new(from, size)) })
    }
}

export! {
    fn cuMemGetInfo_v2(driver, free: Out<usize>, total: Out<usize>) {
        put(free, driver.free_memory(driver.current()?))?;
        put(total, driver.pose.memory)
    }

    fn cuMemAlloc_v2(driver, address: Out<u64>, size: usize) {
        let device = driver.current()?;
        if size == 0 {
            return Err(code::INVALID_VALUE.into());
        }
        if size > driver.free_memory(device) && !driver.pose.spills {
            return Err(code::OUT_OF_MEMORY.into());
        }
        put(address, driver.memory.allocate(device, size))
    }

    fn cuMemFree_v2(driver, address: u64) {
        Ok(driver.memory.free(driver.current()?, address)?)
    }

    fn cuMemHostAlloc(driver, pointer: Out<*mut u8>, size: usize, _flags: u32) {
        driver.current()?;
        let mut block = vec![u128::MAX; size.div_ceil(16).max(1)].into_boxed_slice();
        let start = block.as_mut_ptr().cast::<u8>();
        driver.pinned.insert(start.addr(), block);
        put(pointer, start)
    }

    fn cuMemFreeHost(driver, pointer: *mut u8) {
        driver.current()?;
        let size = size_of_val(&**driver.pinned.get(&pointer.addr()).ok_or(code::INVALID_VALUE)?);
        if driver.queued().any(|work| work.uses_host(pointer.addr(), size)) {
            let detail = "pinned memory is freed while a copy of it is queued";
            return Err(Fault::new(Kind::MissingSync, detail).into());
        }
        driver.pinned.remove(&pointer.addr());
        Ok(())
    }

    fn cuMemcpyHtoD_v2(driver, to: u64, from: *const u8, size: usize) {
        // SAFETY: the caller passes `size` bytes, and the copy runs before this returns.
        let work = unsafe { upload(driver, to, from, size) }?;
        driver.enqueue(0, work)?;
        finish_default_stream(driver)
    }

    fn cuMemcpyHtoDAsync_v2(driver, to: u64, from: *const u8, size: usize, stream: Handle) {
        // SAFETY: the caller passes `size` bytes, and `cuMemFreeHost` refuses while they are queued.
        let work = unsafe { upload(driver, to, from, size) }?;
        driver.enqueue(stream, work)
    }

    fn cuMemcpyDtoH_v2(driver, to: *mut u8, from: u64, size: usize) {
        finish_default_stream(driver)?;
        if driver.queued().any(|work| work.may_write(from)) {
            let detail = "the host reads memory that queued work on another stream may write";
            return Err(Fault::new(Kind::MissingSync, detail).into());
        }
        // SAFETY: the caller passes room for `size` bytes, and the copy runs at once.
        let to = unsafe { HostBytes::new(to, size) };
        Ok(Work::Download { to, from }.run(driver.current()?, &mut driver.memory)?)
    }

    fn cuMemcpyDtoHAsync_v2(driver, to: *mut u8, from: u64, size: usize, stream: Handle) {
        driver.memory.check(driver.current()?, from, size)?;
        // SAFETY: the caller keeps the destination until the stream has run the copy.
        let mut to = unsafe { HostBytes::new(to, size) };
        let own = driver.stream(stream)?;
        driver.streams.get_mut(&own).ok_or(code::INVALID_HANDLE)?.poison(&mut to)?;
        driver.enqueue(stream, Work::Download { to, from })
    }

    fn cuMemcpyDtoDAsync_v2(driver, to: u64, from: u64, size: usize, stream: Handle) {
        driver.enqueue(stream, Work::Copy { to, from, size })
    }

    fn cuMemsetD8Async(driver, to: u64, value: u8, size: usize, stream: Handle) {
        driver.enqueue(stream, Work::Fill { to, value, size })
    }
}
