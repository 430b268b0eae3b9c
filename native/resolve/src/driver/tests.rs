use super::*;
use crate::testing::FakeMachine;

const LIBRARY: &str = "/usr/lib/libcuda.so.535.54.03";

fn diagnosis(fake: &FakeMachine, result: u32) -> Finding {
    let file = DriverFile::new(fake.library(LIBRARY), "test");
    Scene { machine: &fake.machine, kernel: &Kernel::of(&fake.machine), file: &file }
        .result("cuInit", result)
}

fn with_gpu(module: Option<&str>) -> FakeMachine {
    let fake = FakeMachine::new();
    fake.file("/sys/bus/pci/devices/0000:01:00.0/vendor", "0x10de\n");
    fake.file("/sys/bus/pci/devices/0000:01:00.0/class", "0x030200\n");
    if let Some(version) = module {
        let banner =
            format!("NVRM version: NVIDIA UNIX x86_64 Kernel Module  {version}  Tue Jun  6\n");
        fake.file("/proc/driver/nvidia/version", banner);
    }
    fake
}

#[test]
fn no_device_is_traced_to_its_cause() {
    assert_eq!(diagnosis(&FakeMachine::new(), 100).code, code::NO_DEVICE);
    assert_eq!(diagnosis(&with_gpu(None), 100).code, code::DRIVER_NOT_READY);

    let updated = diagnosis(&with_gpu(Some("530.30.02")), 100);
    assert_eq!(
        updated.summary,
        "The driver library is 535.54.03, but the kernel module is 530.30.02"
    );

    let container = with_gpu(Some("535.54.03"));
    container.file("/.dockerenv", "");
    assert_eq!(diagnosis(&container, 100).code, code::DEVICE_HIDDEN);

    let wsl = FakeMachine::new();
    wsl.file("/dev/dxg", "");
    assert!(diagnosis(&wsl, 100).summary.contains("hides WSL's own"));
}

#[test]
fn a_gpu_that_the_driver_doesnt_find_may_lack_a_mig_instance() {
    let fake = with_gpu(Some("535.54.03"));
    fake.file("/dev/nvidiactl", "");
    assert!(diagnosis(&fake, 100).fixes.iter().any(|fix| fix.contains("MIG")));
    assert_eq!(diagnosis(&fake, 721).code, code::CONTEXT_LOST);
}

#[test]
fn the_drivers_threads_are_known_by_name() {
    let fake = FakeMachine::new();
    fake.file("/proc/self/task/7/comm", "java\n");
    assert!(!kernel::has_driver_threads(&fake.machine));
    fake.file("/proc/self/task/8/comm", "cuda-EvtHandlr\n");
    assert!(kernel::has_driver_threads(&fake.machine));
}

#[test]
fn the_visible_devices_are_blamed_only_when_they_hide_something() {
    for (list, has_gpu, expected) in [
        ("", false, code::DEVICE_HIDDEN),
        ("-1,0", false, code::DEVICE_HIDDEN),
        ("NoDevFiles", false, code::DEVICE_HIDDEN),
        ("0", false, code::NO_DEVICE),
        ("3", false, code::NO_DEVICE),
        ("3", true, code::DEVICE_HIDDEN),
        ("0", true, code::NO_DEVICE),
    ] {
        let mut fake = if has_gpu { with_gpu(Some("535.54.03")) } else { FakeMachine::new() };
        fake.set("CUDA_VISIBLE_DEVICES", list);
        fake.file("/dev/nvidiactl", "");
        assert_eq!(diagnosis(&fake, 100).code, expected, "{list:?}, {has_gpu}");
    }
}

#[test]
fn each_result_has_its_code_and_keeps_its_number() {
    let fake = FakeMachine::new();
    for (result, expected) in [
        (36, code::DRIVER_TOO_OLD),
        (209, code::GPU_UNSUPPORTED),
        (221, code::COMPANION_MISSING),
        (222, code::PTX_TOO_NEW),
        (700, code::CONTEXT_LOST),
        (805, code::DRIVER_NOT_READY),
        (999, code::UNKNOWN),
        (u32::MAX, code::UNKNOWN),
    ] {
        let finding = diagnosis(&fake, result);
        assert_eq!(finding.code, expected);
        assert!(
            finding
                .evidence
                .last()
                .unwrap()
                .starts_with(&format!("system: cuInit returned {result}"))
        );
    }
    for (fake, has_module) in [(fake, false), (with_gpu(Some("535.54.03")), true)] {
        fake.file("/dev/nvidiactl", "");
        assert_eq!(diagnosis(&fake, 999).summary.contains("/dev/nvidia-uvm"), has_module);
    }
}

#[test]
fn a_missing_driver_gets_the_advice_that_suits_the_machine() {
    let advice = |fake: &FakeMachine| {
        let located = locate(&Settings::default(), &fake.machine, &mut Unwatched);
        located.driver.unwrap_err().fixes.remove(0)
    };
    let fake = with_gpu(Some("535.54.03"));
    assert!(advice(&fake).contains("libcuda1"));
    fake.file("/run/.containerenv", "");
    assert!(advice(&fake).contains("--gpus all"));
}

#[test]
fn only_a_ptx_compiler_of_the_drivers_version_counts() {
    let fake = FakeMachine::new();
    let file = DriverFile::new(fake.library(LIBRARY), "test");
    fake.library("/usr/lib/libnvidia-ptxjitcompiler.so.470.42.01");
    fake.link("/usr/lib/libnvidia-ptxjitcompiler.so.1", "libnvidia-ptxjitcompiler.so.470.42.01");
    assert!(file.lacks_ptx_compiler(&fake.machine));
    fake.library("/usr/lib64/libnvidia-ptxjitcompiler.so.535.54.03");
    assert!(!file.lacks_ptx_compiler(&fake.machine));
}

#[test]
fn ptx_is_checked_against_the_driver() {
    let fake = FakeMachine::new();
    let file = DriverFile::new(fake.library(LIBRARY), "test");
    let library = Mapped::open(Path::new("libc.so.6")).unwrap().keep();
    let driver = |major, minor| Driver {
        file: file.clone(),
        cuda: Release::new(major, minor),
        gpus: Vec::new(),
        library,
    };
    let ptx = |version| format!("//\n// Based on NVVM\n\n.version {version}\n.target sm_52\n");
    assert_eq!(driver(12, 2).check_ptx(&ptx("8.2"), None), Ok(()));
    assert_eq!(driver(14, 0).check_ptx(&ptx("10.0"), None), Ok(()));
    let finding = driver(12, 2).check_ptx(&ptx("8.4"), None).unwrap_err();
    assert_eq!(
        finding.summary,
        "The kernel is PTX 8.4, but driver 535.54.03 (CUDA 12.2) reads PTX up to 8.2"
    );
    assert_eq!(finding.fixes[1], "or install driver 550.54 or later");
}
