//! Turns what a driver answered, and what the machine shows, into a finding.

use tenon_report::{Finding, code};

use super::find::{self, DriverFile, SETTING};
use super::kernel::{Kernel, WSL_FOLDER};
use super::results::{NO_DEVICE, STUB_LIBRARY, is_sticky, result_name};
use crate::machine::{Machine, real_path};
use crate::table::Os;

const VISIBLE_DEVICES: &str = "CUDA_VISIBLE_DEVICES";
const PASS_GPUS: &str = "start the container with its GPUs: docker run --gpus all, apptainer --nv, \
                         or an nvidia.com/gpu limit in Kubernetes";

/// The circumstances in which a driver is judged.
pub(super) struct Scene<'a> {
    pub machine: &'a Machine,
    pub kernel: &'a Kernel,
    pub file: &'a DriverFile,
}

impl Scene<'_> {
    pub fn result(&self, call: &str, result: u32) -> Finding {
        let name = result_name(result).map(|name| format!(" ({name})")).unwrap_or_default();
        let answer = format!("{call} returned {result}{name}");
        let finding = match result {
            STUB_LIBRARY => self.stub(),
            35 | 36 => Finding::error(code::DRIVER_TOO_OLD, format!("The driver is too old for {call}"))
                .fix("update the NVIDIA driver"),
            46 | 216 | 808 | 809 => Finding::error(
                code::DEVICE_BUSY,
                "The GPU is unavailable: another process holds it, or its compute mode forbids use",
            )
            .fix("end the process that holds it (nvidia-smi lists it), or pick another GPU with tenon.device")
            .fix("to let processes share it: nvidia-smi --compute-mode=DEFAULT, as root"),
            2 => Finding::error(code::DEVICE_BUSY, format!("The GPU has too little free memory for {call}"))
                .fix("end the processes that fill it (nvidia-smi lists them), or pick another GPU with tenon.device"),
            NO_DEVICE | 101 => self.no_device(),
            209 => Finding::error(code::GPU_UNSUPPORTED, "The kernel was compiled for another GPU")
                .fix("compile it for this GPU's architecture, or supply PTX"),
            221 => self.no_ptx_compiler(),
            222 => Finding::error(code::PTX_TOO_NEW, "The PTX is newer than the driver can compile")
                .fix("update the NVIDIA driver, or make the PTX with an older toolkit"),
            802 => Finding::error(
                code::DRIVER_NOT_READY,
                "The GPUs aren't ready: a machine with NVSwitch needs Fabric Manager running",
            )
            .fix("on the host, install the Fabric Manager of the driver's exact version, then run systemctl start nvidia-fabricmanager"),
            803 => self.module_mismatch(),
            804 => Finding::error(
                code::DRIVER_MISMATCH,
                format!(
                    "{} is newer than the kernel module, and this GPU allows no forward-compatibility driver",
                    self.file.path.display()
                ),
            )
            .fix("remove the cuda-compat package, or take its folder off the library path: GeForce GPUs can't use it")
            .fix("or update the host's driver; if it was just updated, reboot"),
            805..=807 => Finding::error(code::DRIVER_NOT_READY, "The MPS server does not answer")
                .fix("start nvidia-cuda-mps-control, or unset CUDA_MPS_PIPE_DIRECTORY"),
            999 if self.kernel.control_device && !self.kernel.uvm_device => Finding::error(
                code::DRIVER_NOT_READY,
                "The driver can't start without /dev/nvidia-uvm, which is absent",
            )
            .fix("on the host, run nvidia-modprobe -u -c 0; then restart any container"),
            _ if is_sticky(result) => Finding::error(
                code::CONTEXT_LOST,
                format!("The GPU can't be used again in this process: {answer}"),
            )
            .fix("restart the process; compute-sanitizer finds the kernel at fault"),
            _ => Finding::error(code::UNKNOWN, format!("The CUDA driver failed: {answer}")),
        };
        self.with_driver(finding).evidence("system", answer)
    }

    /// Adds which driver this is about.
    pub fn with_driver(&self, finding: Finding) -> Finding {
        let DriverFile { path, route, version, .. } = self.file;
        let version = version.as_ref().map(|it| format!("{it}, ")).unwrap_or_default();
        let finding = finding.evidence("driver", format!("{} ({version}{route})", path.display()));
        match &self.kernel.module {
            Some(module) => finding.evidence("kernel", format!("module {module}")),
            None => finding,
        }
    }

    pub fn stub(&self) -> Finding {
        let path = self.file.path.display();
        let summary =
            format!("{path} is the toolkit's stub, which is for linking and runs nothing");
        let finding = Finding::error(code::DRIVER_STUB, summary);
        if self.file.is_from_setting() {
            finding.fix(format!("set {SETTING} to the real driver, or unset it"))
        } else {
            finding.fix(format!("take its folder off the library path ({})", self.file.route))
        }
    }

    pub fn no_ptx_compiler(&self) -> Finding {
        let version = self.file.version.as_ref().map_or("1".into(), ToString::to_string);
        let name = match self.machine.os {
            Os::Windows => "nvptxJitCompiler64.dll".into(),
            _ => format!("libnvidia-ptxjitcompiler.so.{version}"),
        };
        let summary =
            format!("The driver lacks its PTX compiler, {name}, so it can't load kernels");
        Finding::error(code::COMPANION_MISSING, summary)
            .fix("install the whole driver (Debian: libnvidia-ptxjitcompiler1)")
            .fix("in a container, mount that file beside the driver library, or use the NVIDIA Container Toolkit")
    }

    /// Whether this is a driver for native Linux on a system where only Windows's can work.
    pub fn hides_wsl_driver(&self) -> bool {
        let windows_side = real_path(&self.machine.path(WSL_FOLDER));
        self.kernel.wsl && self.file.version.is_some() && !self.file.real.starts_with(windows_side)
    }

    pub fn linux_driver_in_wsl(&self) -> Finding {
        let summary = format!(
            "{} is a Linux driver, which hides WSL's own in {WSL_FOLDER}",
            self.file.path.display()
        );
        Finding::error(code::DRIVER_MISMATCH, summary)
            .fix("uninstall the Linux driver packages inside WSL: the Windows driver serves it")
    }

    fn module_mismatch(&self) -> Finding {
        let summary = match (&self.file.version, &self.kernel.module) {
            (Some(library), Some(module)) => {
                format!("The driver library is {library}, but the kernel module is {module}")
            }
            _ => "The driver library and the kernel module are of different versions".into(),
        };
        Finding::error(code::DRIVER_MISMATCH, summary)
            .fix("if the driver was just updated, reboot")
            .fix("in a container, remove the image's own driver or cuda-compat package, so that the host's is used")
    }

    fn no_device(&self) -> Finding {
        let kernel = self.kernel;
        let visible = self.machine.variable(VISIBLE_DEVICES);
        let hides_all = visible.as_deref().is_some_and(|list| {
            // The driver stops reading at the first entry that names no GPU.
            let first = list.split(',').next().unwrap_or_default().trim();
            let may_name_a_gpu = first.parse::<u32>().is_ok()
                || ["GPU-", "MIG-"].iter().any(|prefix| first.starts_with(prefix));
            !may_name_a_gpu || (first != "0" && kernel.control_device)
        });
        let differs = (self.file.version.as_ref().zip(kernel.module.as_ref()))
            .is_some_and(|(library, module)| library != module);
        if self.hides_wsl_driver() {
            self.linux_driver_in_wsl()
        } else if let (true, Some(list)) = (hides_all, &visible) {
            let summary = format!("{VISIBLE_DEVICES}=\"{list}\" hides every GPU from this process");
            Finding::error(code::DEVICE_HIDDEN, summary)
                .fix(format!(
                    "unset {VISIBLE_DEVICES}, or set it to a GPU that nvidia-smi -L lists"
                ))
                .fix("under a scheduler, ask for a GPU (Slurm: --gpus=1)")
        } else if kernel.module.is_some() && !kernel.control_device && kernel.container {
            let summary = "The host has an NVIDIA GPU, but this container was given none";
            Finding::error(code::DEVICE_HIDDEN, summary)
                .evidence("found", "no /dev/nvidiactl")
                .fix(PASS_GPUS)
        } else if differs {
            self.module_mismatch()
        } else if kernel.pci_gpus > 0 && kernel.module.is_none() {
            let summary =
                "This machine has an NVIDIA GPU, but the nvidia kernel module isn't loaded";
            let finding = Finding::error(code::DRIVER_NOT_READY, summary);
            if kernel.nouveau {
                finding.evidence("kernel", "nouveau is loaded").fix("blacklist nouveau and reboot")
            } else {
                finding
                    .fix("run modprobe nvidia as root; under Secure Boot the module must be signed")
            }
        } else {
            let finding = Finding::error(code::NO_DEVICE, "The NVIDIA driver is installed, but finds no GPU")
                .fix("check that nvidia-smi -L lists a GPU; without one, use Device.cpu() or Device.best()");
            let finding = match kernel.control_device {
                true => finding
                    .fix("if nvidia-smi shows MIG as enabled, create an instance, or turn MIG off"),
                false => finding,
            };
            match visible {
                Some(list) => finding.evidence("found", format!("{VISIBLE_DEVICES}=\"{list}\"")),
                None => finding,
            }
        }
    }
}

/// There is no GPU `ordinal` among the `count` that the driver shows.
pub(super) fn no_such_gpu(machine: &Machine, ordinal: u32, count: usize) -> Finding {
    let shown = format!("There is no cuda:{ordinal}: the driver shows {count} GPU(s)");
    let fix = format!("use an ordinal below {count}");
    match machine.variable(VISIBLE_DEVICES) {
        Some(list) if Kernel::of(machine).pci_gpus > ordinal as usize => {
            let summary = format!("{shown}, since {VISIBLE_DEVICES}=\"{list}\" hides the others");
            Finding::error(code::DEVICE_HIDDEN, summary)
                .fix(format!("{fix}: the visible GPUs are numbered from 0"))
        }
        _ => Finding::error(code::NO_DEVICE, shown).fix(fix),
    }
}

/// No file has the driver's name.
pub(super) fn missing(machine: &Machine, kernel: &Kernel) -> Finding {
    if machine.os == Os::Other {
        let summary = "There is no NVIDIA driver for this operating system";
        return Finding::error(code::DRIVER_MISSING, summary)
            .fix("use Device.cpu() or Device.best()");
    }
    let variable = machine.path_variable();
    let unset = if machine.paths_in(variable).is_empty() { " (unset)" } else { "" };
    let searched = match machine.os {
        Os::Windows => format!("System32, {variable}{unset}"),
        _ => format!("{variable}{unset}, ld.so.cache, the system's and containers' folders"),
    };
    let summary =
        format!("No NVIDIA driver is installed: {} was not found", find::soname(machine.os));
    let mut finding = Finding::error(code::DRIVER_MISSING, summary).evidence("searched", searched);
    if kernel.pci_gpus > 0 {
        finding =
            finding.evidence("found", format!("{} NVIDIA GPU(s) on the PCI bus", kernel.pci_gpus));
    }
    finding.fix(how_to_get_a_driver(kernel))
}

pub(super) fn how_to_get_a_driver(kernel: &Kernel) -> &'static str {
    if kernel.wsl {
        "install NVIDIA's driver in Windows, and none inside WSL"
    } else if kernel.container && kernel.has_hardware {
        PASS_GPUS
    } else if kernel.module.is_some() {
        "install the driver's CUDA library (Debian: libcuda1; Ubuntu: libnvidia-compute-*)"
    } else {
        "to use an NVIDIA GPU, install its driver, 470 or later; no CUDA toolkit is needed"
    }
}
