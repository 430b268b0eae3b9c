//! What the kernel shows of NVIDIA's hardware, whatever any library says.

use crate::host::{Host, Os, list, read_text};
use crate::version::Version;

/// All false and empty on systems other than Linux.
#[derive(Clone, Debug, Default)]
pub(crate) struct Kernel {
    /// The version of the loaded `nvidia` module.
    pub module: Option<Version>,
    pub pci_gpus: usize,
    pub nouveau: bool,
    pub control_device: bool,
    pub uvm_device: bool,
    pub wsl: bool,
    pub container: bool,
}

impl Kernel {
    pub fn of(host: &Host) -> Self {
        if host.os != Os::Linux {
            return Self::default();
        }
        let banner = ["/proc/driver/nvidia/version", "/sys/module/nvidia/version"];
        let module = banner.iter().find_map(|file| {
            let text = read_text(&host.path(file))?;
            text.lines().next()?.split_whitespace().find_map(driver_version)
        });
        let bus = host.path("/sys/bus/pci/devices");
        let is_gpu = |device: &&String| {
            let starts = |file, prefix| {
                read_text(&bus.join(device).join(file)).is_some_and(|it| it.starts_with(prefix))
            };
            starts("vendor", "0x10de") && starts("class", "0x03")
        };
        Self {
            // A driver that runs as root makes the node even where there is no module behind it.
            control_device: module.is_some() && host.has("/dev/nvidiactl"),
            module,
            pci_gpus: list(&bus).iter().filter(is_gpu).count(),
            nouveau: host.has("/sys/module/nouveau"),
            uvm_device: host.has("/dev/nvidia-uvm"),
            wsl: host.has("/dev/dxg") || host.has(&format!("{WSL_FOLDER}/libcuda.so.1")),
            container: ["/.dockerenv", "/run/.containerenv", "/.singularity.d"]
                .iter()
                .any(|marker| host.has(marker))
                || host.variable("KUBERNETES_SERVICE_HOST").is_some(),
        }
    }

    pub fn has_hardware(&self) -> bool {
        self.pci_gpus > 0 || self.module.is_some()
    }
}

/// Where Windows puts its driver's Linux side.
pub(super) const WSL_FOLDER: &str = "/usr/lib/wsl/lib";

/// Reads a driver's version, such as `535.54.03`, and no other number.
pub(super) fn driver_version(text: &str) -> Option<Version> {
    Version::parse(text).filter(|version| matches!(version.parts(), [100..10_000, _, ..]))
}
