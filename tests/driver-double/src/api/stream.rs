//! Streams and events.

use super::{Out, export, put};
use crate::driver::Handle;
use crate::fault::code;
use crate::stream::Stream;

const NON_BLOCKING: u32 = 1;

export! {
    fn cuStreamCreate(driver, stream: Out<Handle>, flags: u32) {
        let created = Stream::new(driver.current()?, flags & NON_BLOCKING == 0);
        let handle = driver.new_handle();
        driver.streams.insert(handle, created);
        put(stream, handle)
    }

    fn cuStreamSynchronize(driver, stream: Handle) {
        let stream = driver.stream(stream)?;
        driver.run_until(stream, u64::MAX)?;
        driver.write_counts();
        Ok(())
    }

    fn cuStreamDestroy_v2(driver, stream: Handle) {
        let stream = driver.stream(stream)?;
        driver.run_until(stream, u64::MAX)?;
        driver.streams.remove(&stream);
        Ok(())
    }

    fn cuEventCreate(driver, event: Out<Handle>, _flags: u32) {
        driver.current()?;
        let handle = driver.new_handle();
        driver.events.insert(handle, None);
        put(event, handle)
    }

    fn cuEventRecord(driver, event: Handle, stream: Handle) {
        let stream = driver.stream(stream)?;
        let place = (stream, driver.streams[&stream].end());
        *driver.events.get_mut(&event).ok_or(code::INVALID_HANDLE)? = Some(place);
        Ok(())
    }

    fn cuEventSynchronize(driver, event: Handle) {
        driver.current()?;
        match *driver.events.get(&event).ok_or(code::INVALID_HANDLE)? {
            Some((stream, end)) => driver.run_until(stream, end),
            None => Ok(()),
        }
    }

    fn cuEventDestroy_v2(driver, event: Handle) {
        driver.current()?;
        driver.events.remove(&event).map(drop).ok_or(code::INVALID_HANDLE.into())
    }
}
