//! Finds, starts and judges the CUDA driver.

mod api;
mod diagnose;
mod find;
mod kernel;
mod locate;
mod results;
#[cfg(all(test, target_os = "linux", target_env = "gnu"))]
mod tests;

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use tenon_report::{Finding, Report, code};

pub use api::Gpu;
use diagnose::Scene;
pub(crate) use find::{DriverFile, is_driver_name, soname, usual_folders as usual_driver_folders};
pub(crate) use kernel::Kernel;
pub(crate) use locate::{Located, absence, locate};
pub use results::{is_sticky, result_name};

use crate::machine::Machine;
use crate::os::Mapped;
use crate::settings::Settings;
use crate::version::Release;
use crate::watch::{Unwatched, Watch};

/// What Tenon's own backend needs: driver 470, and Maxwell.
const OLDEST_DRIVER: Release = Release::new(11, 4);
const OLDEST_SM: u32 = 50;

/// The driver that the backend uses, for good.
static PINNED: Mutex<Option<&'static Driver>> = Mutex::new(None);

/// A driver that has started and has at least one GPU. It is never unloaded.
#[derive(Debug)]
pub struct Driver {
    file: DriverFile,
    cuda: Release,
    gpus: Vec<Gpu>,
    library: &'static Mapped,
}

/// Starts the driver for Tenon's own backend. A failure can be mended and tried again.
pub fn open_driver(settings: &Settings) -> Result<&'static Driver, Report> {
    // Now, and not in the first matrix product, which would have to do without cuBLAS.
    settings.check()?;
    let mut pinned = PINNED.lock().unwrap_or_else(PoisonError::into_inner);
    let machine = Machine::current();
    if let Some(driver) = *pinned {
        let named = settings.driver.as_ref().map(|it| find::named(it, machine.os)).transpose()?;
        return match named {
            Some(named) if named.real != driver.file.real => {
                Err(driver.cannot_become(&named).into())
            }
            _ => Ok(driver),
        };
    }
    let located = locate(settings, &machine, &mut Unwatched);
    let driver = located.driver?;
    for finding in located.passed_over {
        log::info!("passed over a driver: {}", finding.summary);
    }
    driver.check_age(&machine)?;
    *pinned = Some(driver);
    Ok(driver)
}

impl Driver {
    pub fn path(&self) -> &Path {
        &self.file.path
    }

    /// The newest CUDA release that this driver supports.
    pub fn cuda(&self) -> Release {
        self.cuda
    }

    pub fn gpus(&self) -> &[Gpu] {
        &self.gpus
    }

    /// # Safety
    /// `F` must be the function pointer type of the symbol.
    pub unsafe fn symbol<F: Copy>(&self, name: &str) -> Result<F, Finding> {
        // SAFETY: the caller vouches for the type, and the library is never unloaded.
        unsafe { self.library.function(name) }.ok_or_else(|| {
            let summary = format!("The driver {} lacks {name}", self.path().display());
            Finding::error(code::SYMBOL_MISSING, summary).fix("reinstall the NVIDIA driver")
        })
    }

    /// One GPU, if it exists and Tenon's kernels can run on it.
    pub fn gpu(&self, ordinal: u32) -> Result<&Gpu, Report> {
        let Some(gpu) = self.gpus.get(ordinal as usize) else {
            return Err(diagnose::no_such_gpu(&Machine::current(), ordinal, self.gpus.len()).into());
        };
        if gpu.sm < OLDEST_SM {
            let Gpu { name, sm, .. } = gpu;
            let summary = format!(
                "cuda:{ordinal} ({name}) is sm_{sm}, but Tenon needs sm_{OLDEST_SM} (Maxwell) or later"
            );
            let finding = Finding::error(code::GPU_UNSUPPORTED, summary);
            return Err(finding.fix("use a newer GPU, or Device.cpu()").into());
        }
        Ok(gpu)
    }

    /// What it means that the driver function `call` returned `result`.
    pub fn finding(&self, call: &str, result: u32) -> Finding {
        let machine = Machine::current();
        Scene { machine: &machine, kernel: &Kernel::of(&machine), file: &self.file }
            .result(call, result)
    }

    pub(crate) fn file(&self) -> &DriverFile {
        &self.file
    }

    /// What keeps each GPU from running Tenon's kernels. A context takes time and memory, so one is
    /// tried only on the first GPU and on those that admit a single process.
    pub(crate) fn gpu_faults(&self, machine: &Machine, watch: &mut dyn Watch) -> Vec<Finding> {
        // The process that asks may itself be the one that holds an exclusive GPU.
        let may_be_ours = machine.loaded.iter().any(|it| is_driver_name(&it.name));
        let fault = |gpu: &Gpu| {
            if let Err(mut report) = self.gpu(gpu.ordinal) {
                return report.findings.pop();
            }
            if gpu.ordinal > 0 && gpu.mode == "default" || may_be_ours && gpu.mode == "exclusive" {
                return None;
            }
            watch.enter(&self.file.real);
            let tried = api::try_context(self.library, gpu.ordinal);
            watch.leave();
            let Err(api::Failure::Returned(call, result)) = tried else { return None };
            let about = format!("cuda:{} {}, {} mode", gpu.ordinal, gpu.name, gpu.mode);
            Some(self.finding(call, result).evidence("gpu", about))
        };
        self.gpus.iter().filter_map(fault).collect()
    }

    pub(crate) fn check_age(&self, machine: &Machine) -> Result<(), Finding> {
        if self.cuda >= OLDEST_DRIVER {
            return Ok(());
        }
        let needed = OLDEST_DRIVER.driver_advice(machine.os);
        let summary = format!("Tenon needs {needed}, but this is {}", self.file.title(self.cuda));
        Err(Finding::error(code::DRIVER_TOO_OLD, summary)
            .evidence("driver", self.path().display())
            .fix("update the NVIDIA driver; no CUDA toolkit is needed"))
    }

    fn cannot_become(&self, named: &DriverFile) -> Finding {
        let (setting, named, used) = (find::SETTING, named.path.display(), self.path().display());
        let summary = format!("{setting} names {named}, but this process already uses {used}");
        Finding::error(code::MIXED_INSTALLS, summary)
            .fix(format!("set {setting} before the first use of a GPU"))
    }
}
