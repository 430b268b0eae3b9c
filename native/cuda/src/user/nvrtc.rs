//! Compiles CUDA C++ with the NVRTC that the resolver chooses.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr::{null, null_mut};

use tenon_backend::{Result, ensure, invalid};
use tenon_report::{Finding, code};
use tenon_resolve::{Component, Library, Settings, open_component};

use super::binary::{Binary, signature_of};
use crate::Device;
use crate::compiling::contained;
use crate::context::failure;

type Handle = *mut c_void;
type Text = *const c_char;

const INVALID_OPTION: c_int = 5;
const COMPILATION: c_int = 6;

/// Calls an NVRTC function, whose parameters have the types given, and gives its status.
macro_rules! nvrtc {
    ($library:expr, $name:expr, $($argument:expr => $of:ty),*) => {{
        let function = $library.symbol::<unsafe extern "C" fn($($of),*) -> c_int>($name);
        function.map(|function| function($($argument),*)).map_err(failure)
    }};
}

fn c_text(text: &str, what: &str) -> Result<CString> {
    CString::new(text).map_err(|_| invalid!("{what} has a NUL character"))
}

/// NVRTC, for one device.
pub struct Compiler {
    device: &'static Device,
    library: Library,
}

impl Compiler {
    pub fn open(device: &'static Device, settings: &Settings) -> Result<Self> {
        let library = open_component(settings, Component::Nvrtc, Some(device.gpu()));
        Ok(Self { device, library: library.map_err(failure)? })
    }

    /// All that decides what a source compiles to, besides the options.
    pub fn identity(&self) -> String {
        let path = self.library.path();
        let version = self.library.version().map(ToString::to_string).unwrap_or_default();
        let size = path.metadata().map_or(0, |file| file.len());
        let (sm, driver) = (self.device.gpu().sm, self.device.resources.context.driver.cuda());
        format!("NVRTC {version} {} {size}, sm_{sm}, driver for CUDA {driver}", path.display())
    }

    fn failed(&self, problem: String) -> Finding {
        Finding::error(code::UNKNOWN, format!("NVRTC failed: {problem}"))
            .evidence("nvrtc", self.library.path().display())
    }

    fn check(&self, call: &str, status: Result<c_int>) -> Result<()> {
        match status? {
            0 => Ok(()),
            status => Err(failure(self.failed(format!("{call} returned {status}")))),
        }
    }

    /// The newest architecture that NVRTC knows and the GPU runs.
    fn architecture(&self) -> Result<u32> {
        let (counting, listing) = ("nvrtcGetNumSupportedArchs", "nvrtcGetSupportedArchs");
        let mut count = 0;
        // SAFETY: the call writes one number.
        self.check(counting, unsafe { nvrtc!(self.library, counting, &mut count => *mut c_int) })?;
        let mut known = vec![0u32; count.max(0) as usize];
        // SAFETY: the call writes as many numbers as the first one counted.
        self.check(listing, unsafe {
            nvrtc!(self.library, listing, known.as_mut_ptr() => *mut u32)
        })?;
        let gpu = self.device.gpu();
        known.into_iter().filter(|&sm| sm <= gpu.sm).max().ok_or_else(|| {
            let path = self.library.path().display();
            let summary = format!("{path} no longer compiles for {} (sm_{})", gpu.name, gpu.sm);
            failure(Finding::error(code::GPU_UNSUPPORTED, summary).fix("use NVRTC 12 or 11"))
        })
    }

    /// Compiles the kernel that the C++ expression `name` stands for, such as `scale<float>`.
    ///
    /// The result is machine code where NVRTC knows the GPU, which any driver of the same major
    /// version loads. PTX needs a driver as new as NVRTC itself.
    pub fn compile(&self, source: &str, name: &str, options: &[String]) -> Result<Binary> {
        let architecture = self.architecture()?;
        let is_exact = architecture == self.device.gpu().sm;
        let target = format!("-arch={}_{architecture}", if is_exact { "sm" } else { "compute" });
        let chooses_gpu = |o: &&String| o.starts_with("-arch") || o.starts_with("--gpu-arch");
        let chosen = options.iter().find(chooses_gpu);
        // Some instructions, such as Hopper's `wgmma`, need the target for this very GPU.
        let own = format!("=sm_{}a", self.device.gpu().sm);
        if let Some(option) =
            options.iter().filter(chooses_gpu).find(|o| !is_exact || !o.ends_with(&own))
        {
            return Err(invalid!("the device decides the architecture, so leave out {option}"));
        }
        // Line numbers don't change the machine code, and let NVIDIA's tools point at the source.
        let defaults = chosen.is_none().then_some(&target[..]).into_iter().chain(["-lineinfo"]);
        let all = defaults.chain(options.iter().map(String::as_str));
        let options = all.map(|option| c_text(option, "an option")).collect::<Result<Vec<_>>>()?;
        let (source, expression) = (c_text(source, "the source")?, c_text(name, "the name")?);
        contained(|| {
            let program = Program::new(self, &source)?;
            let entry = program.compile(&expression, &options)?;
            let ptx = String::from_utf8_lossy(&program.output("PTX")?).into_owned();
            if !is_exact {
                return Binary::from_ptx(self.device, &ptx, &entry, Some(&self.library));
            }
            let image = program.output("CUBIN")?;
            ensure!(!image.is_empty(), "these options make NVRTC give no machine code");
            Ok(Binary { signature: signature_of(&ptx, &entry)?, image })
        })
    }
}

struct Program<'a> {
    compiler: &'a Compiler,
    handle: Handle,
}

impl<'a> Program<'a> {
    fn new(compiler: &'a Compiler, source: &CStr) -> Result<Self> {
        let (call, mut handle) = ("nvrtcCreateProgram", null_mut());
        // SAFETY: the texts are C strings, which NVRTC copies, and there are no headers.
        let status = unsafe {
            nvrtc!(compiler.library, call, &mut handle => *mut Handle, source.as_ptr() => Text,
                c"kernel.cu".as_ptr() => Text, 0 => c_int, null() => *const Text, null() => *const Text)
        };
        compiler.check(call, status)?;
        Ok(Self { compiler, handle })
    }

    /// Gives the kernel's name in the compiled code.
    fn compile(&self, name: &CStr, options: &[CString]) -> Result<String> {
        let Self { compiler, handle } = *self;
        let (naming, lowering) = ("nvrtcAddNameExpression", "nvrtcGetLoweredName");
        let options: Vec<Text> = options.iter().map(|option| option.as_ptr()).collect();
        // SAFETY: the program is live, and the texts are C strings.
        let status = unsafe {
            let named = nvrtc!(compiler.library, naming, handle => Handle, name.as_ptr() => Text);
            compiler.check(naming, named)?;
            nvrtc!(compiler.library, "nvrtcCompileProgram", handle => Handle,
                options.len() as c_int => c_int, options.as_ptr() => *const Text)?
        };
        let log = self.output("ProgramLog")?;
        let log = String::from_utf8_lossy(&log);
        let log = log.trim_end_matches(['\0', '\n']);
        match status {
            0 if log.is_empty() => {}
            0 => log::warn!("NVRTC, on the kernel {}:\n{log}", name.to_string_lossy()),
            INVALID_OPTION | COMPILATION => {
                return Err(invalid!("the kernel does not compile:\n{log}"));
            }
            _ => {
                let finding = compiler.failed(format!("nvrtcCompileProgram returned {status}"));
                return Err(failure(finding.evidence("log", log)));
            }
        }
        let mut lowered = null();
        // SAFETY: on success, the call gives a C string that lives as long as the program.
        unsafe {
            let status = nvrtc!(compiler.library, lowering, handle => Handle, name.as_ptr() => Text,
                &mut lowered => *mut Text);
            compiler.check(lowering, status)?;
            Ok(CStr::from_ptr(lowered).to_string_lossy().into_owned())
        }
    }

    /// What `nvrtcGet{what}` gives.
    fn output(&self, what: &str) -> Result<Vec<u8>> {
        let Self { compiler, handle } = *self;
        let (sizing, getting) = (format!("nvrtcGet{what}Size"), format!("nvrtcGet{what}"));
        let mut size = 0;
        // SAFETY: the program is live, and the call writes one number.
        let status =
            unsafe { nvrtc!(compiler.library, &sizing, handle => Handle, &mut size => *mut usize) };
        compiler.check(&sizing, status)?;
        let mut bytes = vec![0; size];
        if size > 0 {
            // SAFETY: the call writes as many bytes as the first one counted.
            let status = unsafe {
                nvrtc!(compiler.library, &getting, handle => Handle, bytes.as_mut_ptr() => *mut u8)
            };
            compiler.check(&getting, status)?;
        }
        Ok(bytes)
    }
}

impl Drop for Program<'_> {
    fn drop(&mut self) {
        let library = &self.compiler.library;
        // SAFETY: the program is live, and is not used again.
        let _ = unsafe { nvrtc!(library, "nvrtcDestroyProgram", &mut self.handle => *mut Handle) };
    }
}
