//! How much of this thread's stack is left.

/// `None` where the system doesn't say.
pub fn remaining() -> Option<usize> {
    thread_local!(static LOWEST: Option<usize> = lowest_address());
    let here = 0u8;
    (&raw const here).addr().checked_sub(LOWEST.with(|lowest| *lowest)?)
}

#[cfg(any(target_os = "linux", target_os = "android"))]
fn lowest_address() -> Option<usize> {
    // SAFETY: the attributes are read only if the first call has filled them, and then freed.
    unsafe {
        // A JVM may put its guard pages anywhere in the stack of a process's first thread.
        if libc::syscall(libc::SYS_gettid) == libc::getpid().into() {
            return None;
        }
        let mut attributes = std::mem::zeroed();
        if libc::pthread_getattr_np(libc::pthread_self(), &mut attributes) != 0 {
            return None;
        }
        let (mut lowest, mut size) = (std::ptr::null_mut(), 0);
        let status = libc::pthread_attr_getstack(&attributes, &mut lowest, &mut size);
        libc::pthread_attr_destroy(&mut attributes);
        (status == 0).then(|| lowest.addr())
    }
}

#[cfg(target_os = "macos")]
fn lowest_address() -> Option<usize> {
    // SAFETY: both calls only describe the running thread.
    unsafe {
        let thread = libc::pthread_self();
        libc::pthread_get_stackaddr_np(thread)
            .addr()
            .checked_sub(libc::pthread_get_stacksize_np(thread))
    }
}

#[cfg(windows)]
fn lowest_address() -> Option<usize> {
    let (mut lowest, mut highest) = (0, 0);
    // SAFETY: both pointers are to local numbers.
    unsafe {
        windows_sys::Win32::System::Threading::GetCurrentThreadStackLimits(
            &mut lowest,
            &mut highest,
        );
    }
    Some(lowest)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_new_thread_has_nearly_all_of_its_stack_left() {
        let thread = std::thread::Builder::new().stack_size(4 << 20).spawn(super::remaining);
        let left = thread.unwrap().join().unwrap().unwrap();
        assert!(left.abs_diff(4 << 20) < 256 << 10, "{left}");
    }
}
