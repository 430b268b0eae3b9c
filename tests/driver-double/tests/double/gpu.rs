//! Safe calls into the double.

use std::ffi::{CStr, CString};
use std::mem::MaybeUninit;
use std::sync::{Mutex, MutexGuard, PoisonError};

use cuda_double::api::*;

/// Makes a driver call that must succeed, or with `code`, gives its result code.
#[macro_export]
macro_rules! cu {
    (code $call:expr) => {{
        // SAFETY: every test passes pointers that are valid for the call.
        #[allow(clippy::macro_metavars_in_unsafe)]
        unsafe {
            $call
        }
    }};
    ($call:expr) => {
        assert_eq!($crate::cu!(code $call), 0, "{:?}", $crate::gpu::last_fault())
    };
}

/// The value that a call puts into its out parameter.
pub fn result<T>(call: impl FnOnce(Out<T>) -> u32) -> Result<T, u32> {
    let mut value = MaybeUninit::uninit();
    match call(Some(&mut value)) {
        // SAFETY: a call that succeeds has written its result.
        0 => Ok(unsafe { value.assume_init() }),
        code => Err(code),
    }
}

pub fn last_fault() -> Option<String> {
    let text = driverDoubleLastFault();
    (!text.is_null()).then(|| cu!(code CStr::from_ptr(text)).to_string_lossy().into_owned())
}

#[track_caller]
pub fn assert_caught(kind: &str) {
    let fault = last_fault().expect("a fault");
    assert!(fault.contains(&format!("caught {kind}:")), "{fault}");
}

/// Resets the double, and keeps other tests from it.
pub fn posing(pose: &str) -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let pose = CString::new(pose).unwrap();
    cu!(code driverDoublePose(pose.as_ptr(), true));
    turn
}

pub fn enter(device: i32) {
    let context = result(|out| cu!(code cuDevicePrimaryCtxRetain(out, device))).unwrap();
    cu!(cuCtxSetCurrent(context));
}

/// A kernel `k` around `body`, with its one pointer in `%rd0`, the thread's number in `%r0`, the
/// address of the thread's own word in `%rd1`, and that of its word of `tile` in `%r1`.
pub fn kernel(body: &str) -> String {
    format!(
        ".version 7.0\n.target sm_50\n.address_size 64
        .visible .entry k(.param .u64 data) {{
          .reg .b32 %r<9>; .reg .b64 %rd<9>; .reg .pred %p<2>;
          .shared .align 4 .b8 tile[256];
          ld.param.u64 %rd0, [data]; mov.u32 %r0, %tid.x;
          mad.wide.u32 %rd1, %r0, 4, %rd0;
          mov.u32 %r1, tile; mad.lo.u32 %r1, %r0, 4, %r1;
          {body}
          ret;
        }}"
    )
}

pub struct Gpu {
    pub stream: usize,
    _turn: MutexGuard<'static, ()>,
}

impl Gpu {
    pub fn new(pose: &str) -> Self {
        let _turn = posing(pose);
        cu!(cuInit(0));
        enter(0);
        Self { stream: result(|out| cu!(code cuStreamCreate(out, 1))).unwrap(), _turn }
    }

    pub fn allocate(&self, words: usize) -> u64 {
        result(|out| cu!(code cuMemAlloc_v2(out, words * 4))).unwrap()
    }

    pub fn upload(&self, words: &[u32]) -> u64 {
        let address = self.allocate(words.len());
        cu!(cuMemcpyHtoD_v2(address, words.as_ptr().cast(), words.len() * 4));
        address
    }

    pub fn download(&self, address: u64, count: usize) -> Vec<u32> {
        let mut words = vec![0u32; count];
        cu!(cuMemcpyDtoH_v2(words.as_mut_ptr().cast(), address, count * 4));
        words
    }

    pub fn load(&self, ptx: &str) -> Result<usize, u32> {
        let ptx = CString::new(ptx).unwrap();
        let module = result(|out| cu!(code cuModuleLoadData(out, ptx.as_ptr().cast())))?;
        result(|out| cu!(code cuModuleGetFunction(out, module, c"k".as_ptr())))
    }

    pub fn launch(&self, body: &str, grid: [u32; 3], threads: u32, shared: u32, data: u64) -> u32 {
        let function = self.load(&kernel(body)).unwrap_or_else(|_| panic!("{:?}", last_fault()));
        let arguments = [(&raw const data).cast::<u8>()];
        let ([x, y, z], all, none) = (grid, arguments.as_ptr(), std::ptr::null());
        cu!(code cuLaunchKernel(function, x, y, z, threads, 1, 1, shared, self.stream, all, none))
    }

    /// Runs one block, and gives the code of the wait for it.
    pub fn run(&self, body: &str, threads: u32, data: u64) -> u32 {
        assert_eq!(self.launch(body, [1; 3], threads, 0, data), 0);
        cu!(code cuStreamSynchronize(self.stream))
    }
}
