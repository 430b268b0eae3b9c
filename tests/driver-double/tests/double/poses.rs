//! Posing as other drivers and GPUs, and injected errors.

use cuda_double::api::*;

use crate::cu;
use crate::gpu::{Gpu, kernel, posing, result};

#[test]
fn a_driver_takes_no_ptx_newer_than_itself() {
    for (cuda, version, newest, next) in [
        ("11.4", 11040, "7.4", "7.5"),
        ("12.2", 12020, "8.2", "8.3"),
        ("12.9", 12090, "8.8", "9.0"),
    ] {
        let gpu = Gpu::new(&format!("cuda={cuda}"));
        assert_eq!(result(|out| cu!(code cuDriverGetVersion(out))), Ok(version));
        assert!(gpu.load(&kernel("").replace("7.0", newest)).is_ok());
        assert_eq!(gpu.load(&kernel("").replace("7.0", next)), Err(222));
    }
}

#[test]
fn gpus_have_the_capability_and_memory_asked_for() {
    let gpu = Gpu::new("gpus=52,120 memory=1");
    assert_eq!(result(|out| cu!(code cuDeviceGetCount(out))), Ok(2));
    assert_eq!(result(|out| cu!(code cuDeviceGetAttribute(out, 75, 1))), Ok(12));
    assert_eq!(gpu.load(&kernel("").replace("sm_50", "sm_60")), Err(218));
    let all = gpu.allocate(1 << 18);
    assert_eq!(result(|out| cu!(code cuMemAlloc_v2(out, 1))), Err(2));
    cu!(cuMemFree_v2(all));
    gpu.allocate(1 << 18);
}

#[test]
fn without_gpus_nothing_starts() {
    let _turn = posing("gpus=");
    assert_eq!(cu!(code cuInit(0)), 100);
    assert_eq!(result(|out| cu!(code cuDeviceGetCount(out))), Err(3));
}

#[test]
fn an_injected_error_sticks_only_if_the_real_one_would() {
    let _gpu = Gpu::new("fail=cuMemAlloc:2@2 fail=cuMemAlloc:214@4");
    let codes = [(); 5].map(|()| result(|out| cu!(code cuMemAlloc_v2(out, 4))).err());
    assert_eq!(codes, [None, Some(2), None, Some(214), Some(214)]);
}
