//! Keeps the library mapped until the process ends, and marks its file as in use.
//!
//! The JVM unloads a library when its class loader is collected, but pool threads and thread-local
//! destructors outlive that, and would then run unmapped code.

use std::sync::Once;

/// Pins the library that holds this code. Later calls do nothing.
pub fn pin() {
    static PINNED: Once = Once::new();
    PINNED.call_once(system::pin);
}

#[cfg(unix)]
mod system {
    use std::ffi::{CStr, OsStr, c_void};
    use std::fs::File;
    use std::os::fd::IntoRawFd;
    use std::os::unix::ffi::OsStrExt;

    pub fn pin() {
        // SAFETY: `Dl_info` holds only pointers, for which zero is valid.
        let mut info: libc::Dl_info = unsafe { std::mem::zeroed() };
        // SAFETY: `dladdr` takes any address, and `info` is writable.
        let found = unsafe { libc::dladdr(pin as *const c_void, &raw mut info) } != 0;
        if !found || info.dli_fname.is_null() {
            return;
        }
        // SAFETY: the loader keeps this C string for as long as the library is mapped.
        let path = unsafe { CStr::from_ptr(info.dli_fname) };
        let flags = libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE;
        // SAFETY: the path is a C string, and with `RTLD_NOLOAD` no code runs. The handle is never
        // closed.
        unsafe { libc::dlopen(path.as_ptr(), flags) };
        if let Ok(file) = File::open(OsStr::from_bytes(path.to_bytes())) {
            lock_for_good(file.into_raw_fd());
        }
    }

    /// Takes a shared lock that the cache's pruner sees. It belongs to the descriptor, unlike those
    /// that Java can take, which the process loses when it closes any descriptor of the file.
    #[cfg(any(target_os = "linux", target_os = "android"))]
    fn lock_for_good(descriptor: i32) {
        // SAFETY: `flock` holds only integers; zero asks for the whole file.
        let mut lock: libc::flock = unsafe { std::mem::zeroed() };
        lock.l_type = libc::F_RDLCK as libc::c_short;
        // SAFETY: the descriptor is open, and this command reads one `flock`.
        unsafe { libc::fcntl(descriptor, libc::F_OFD_SETLK, &raw const lock) };
    }

    /// As on Linux, but here a BSD lock conflicts with those that Java takes.
    #[cfg(not(any(target_os = "linux", target_os = "android")))]
    fn lock_for_good(descriptor: i32) {
        // SAFETY: the descriptor is open.
        unsafe { libc::flock(descriptor, libc::LOCK_SH | libc::LOCK_NB) };
    }
}

#[cfg(windows)]
mod system {
    use std::ffi::c_void;

    const GET_MODULE_HANDLE_EX_FLAG_PIN: u32 = 1;
    const GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS: u32 = 4;

    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn GetModuleHandleExW(flags: u32, address: *const c_void, module: *mut *mut c_void) -> i32;
    }

    /// Windows itself keeps a mapped file from being written or deleted.
    pub fn pin() {
        let flags = GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS;
        let mut module = std::ptr::null_mut();
        // SAFETY: with `FROM_ADDRESS` the second argument is any address inside the module, and
        // `module` is writable.
        unsafe { GetModuleHandleExW(flags, pin as *const c_void, &raw mut module) };
    }
}
