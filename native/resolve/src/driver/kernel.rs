//! What the kernel shows of NVIDIA's hardware, whatever any library says.

use crate::machine::{Machine, list, read_text};
use crate::table::Os;
use crate::version::Version;

/// All false and empty on systems other than Linux.
#[derive(Clone, Debug, Default)]
pub(crate) struct Kernel {
    /// The version of the loaded `nvidia` module.
    pub module: Option<Version>,
    pub pci_gpus: usize,
    /// Whether a user would expect a GPU to work here. Java's `NvidiaHardware` says the same.
    pub has_hardware: bool,
    pub nouveau: bool,
    pub control_device: bool,
    pub uvm_device: bool,
    pub wsl: bool,
    pub container: bool,
}

impl Kernel {
    pub fn of(machine: &Machine) -> Self {
        if machine.os != Os::Linux {
            return Self::default();
        }
        let banner = ["/proc/driver/nvidia/version", "/sys/module/nvidia/version"];
        let module = banner.iter().find_map(|file| {
            let text = read_text(&machine.path(file))?;
            text.lines().next()?.split_whitespace().find_map(driver_version)
        });
        let bus = machine.path("/sys/bus/pci/devices");
        let is_gpu = |device: &&String| {
            let starts = |file, prefix| {
                read_text(&bus.join(device).join(file)).is_some_and(|it| it.starts_with(prefix))
            };
            starts("vendor", "0x10de") && starts("class", "0x03")
        };
        let pci_gpus = list(&bus).iter().filter(is_gpu).count();
        let wsl_driver = format!("{WSL_FOLDER}/libcuda.so.1");
        let signs = ["/dev/nvidia0", "/proc/driver/nvidia", "/sys/module/nvidia", &wsl_driver];
        Self {
            has_hardware: pci_gpus > 0 || signs.iter().any(|sign| machine.has(sign)),
            // A driver that runs as root makes the node even where there is no module behind it.
            control_device: module.is_some() && machine.has("/dev/nvidiactl"),
            module,
            pci_gpus,
            nouveau: machine.has("/sys/module/nouveau"),
            uvm_device: machine.has("/dev/nvidia-uvm"),
            wsl: machine.has("/dev/dxg") || machine.has(&wsl_driver),
            container: ["/.dockerenv", "/run/.containerenv", "/.singularity.d"]
                .iter()
                .any(|marker| machine.has(marker))
                || machine.variable("KUBERNETES_SERVICE_HOST").is_some(),
        }
    }
}

/// Where Windows puts its driver's Linux side.
pub(super) const WSL_FOLDER: &str = "/usr/lib/wsl/lib";

/// Reads a driver's version, such as `535.54.03`, and no other number.
pub(super) fn driver_version(text: &str) -> Option<Version> {
    Version::parse(text).filter(|version| matches!(version.parts(), [100..10_000, _, ..]))
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;
    use crate::testing::FakeMachine;

    #[test]
    fn hardware_is_seen_as_java_sees_it() {
        let cases = include_str!("../../../report/tests/shared/nvidia-hardware.txt");
        for case in cases.lines().skip(1) {
            let (fake, (wanted, files)) = (FakeMachine::new(), case.split_once(' ').unwrap());
            for (path, content) in files.split(' ').filter_map(|file| file.split_once('=')) {
                fake.file(&format!("/{path}"), content);
            }
            assert_eq!(Kernel::of(&fake.machine).has_hardware.to_string(), wanted, "{files}");
        }
    }
}

/// Whether the process has threads with the names that NVIDIA's driver gives its own.
pub(super) fn has_driver_threads(machine: &Machine) -> bool {
    let tasks = machine.path("/proc/self/task");
    let name = |task: &String| read_text(&tasks.join(task).join("comm"));
    let is_drivers = |name: String| name.starts_with("cuda-EvtHandlr") || name.starts_with("cuda0");
    list(&tasks).iter().filter_map(name).any(is_drivers)
}
