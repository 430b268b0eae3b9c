//! `GpuNatives`: opening GPUs, their self-test, and users' kernels.

pub mod kernels;

use tenon_cuda::{Device, Options};
use tenon_report::Report;
use tenon_resolve::{Settings, open_driver};
use tenon_tensor::Tensor;

use crate::devices;
use crate::failure::{Failure, Result};

crate::natives! {
    "count" = count(settings: String) -> i32;
    "openDevice" = open(ordinal: i32, settings: String, pool: bool, tf32: bool) -> ();
    "selftest" = selftest(ordinal: i32, with_rates: bool) -> String;
    "compilerIdentity" = kernels::compiler_identity(ordinal: i32, settings: String) -> String;
    "compile" = kernels::compile(
        ordinal: i32, settings: String, source: String, name: String, options: String
    ) -> Vec<u8>;
    "fromPtx" = kernels::from_ptx(ordinal: i32, ptx: String, name: String) -> Vec<u8>;
    "loadKernel" = kernels::load(ordinal: i32, binary: Vec<u8>, name: String) -> i32;
    "launch" = kernels::launch(kernel: i32, inputs: Vec<Tensor>, words: Vec<i64>) -> Vec<Tensor>;
}

fn reported<T>(result: std::result::Result<T, Report>) -> Result<T> {
    result.map_err(|report| Failure::load(&report))
}

fn settings_from(json: &str) -> Result<Settings> {
    reported(Settings::from_json(json))
}

fn opened(ordinal: i32) -> Result<&'static Device> {
    let device = tenon_cuda::opened(ordinal as u32);
    device.ok_or_else(|| Failure::Internal(format!("cuda:{ordinal} has not been opened")))
}

fn count(settings: String) -> Result<i32> {
    Ok(reported(open_driver(&settings_from(&settings)?))?.gpus().len() as i32)
}

fn open(ordinal: i32, settings: String, pool: bool, tf32: bool) -> Result<()> {
    let (host, threads) = (devices::cpu(), tenon_cpu::Cpu::get().threads());
    let options = Options { host, memory_limit: devices::memory_setting(), pool, tf32, threads };
    let device = reported(tenon_cuda::open(ordinal as u32, &settings_from(&settings)?, &options))?;
    devices::register_cuda(ordinal as u32, device);
    Ok(())
}

fn selftest(ordinal: i32, with_rates: bool) -> Result<String> {
    Ok(tenon_selftest::run(opened(ordinal)?, with_rates)?.to_json())
}
