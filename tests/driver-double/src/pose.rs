//! What the double pretends to be, and which calls it fails on purpose.
//!
//! A pose is a list of settings with spaces between them:
//!
//! | setting | meaning | default |
//! |---|---|---|
//! | `cuda=11.4` | the newest CUDA version that the driver supports | `13.2` |
//! | `gpus=75,86` | the compute capability of each GPU; empty for none | `75` |
//! | `memory=64` | MiB on each GPU | `4096` |
//! | `others=16` | MiB of that which other processes hold | `0` |
//! | `spill=on` | no allocation is refused, as on Windows | |
//! | `multiprocessors=2` | on each GPU | `2` |
//! | `fail=cuInit:803` | every call of that function gives that code | |
//! | `fail=cuLaunchKernel:700@3` | only its third call does | |
//! | `fail=cuLaunchKernel:0@3` | that call does nothing, and reports success | |
//! | `drop=wmma_` | launches of kernels whose names start so do nothing | |
//! | `idle=FILE` | while that file exists no queued work is done, so that real sizes can be counted | |
//! | `module=8` | MiB that must be free for a module to load | `0` |
//! | `compile=200` | milliseconds that a module takes to compile, side by side with others | `0` |
//! | `counts=FILE` | each `cuStreamSynchronize` writes there what has been counted | |

use std::path::PathBuf;
use std::time::Duration;

use crate::fault::Code;

pub const VARIABLE: &str = "DRIVER_DOUBLE";

struct Injection {
    function: String,
    code: Code,
    only_call: Option<u64>,
    calls: u64,
}

pub struct Pose {
    pub cuda: (u32, u32),
    pub gpus: Vec<u32>,
    pub memory: usize,
    pub multiprocessors: u32,
    pub others: usize,
    pub spills: bool,
    pub dropped: Vec<String>,
    pub idle: Option<PathBuf>,
    pub module_bytes: usize,
    pub compile_time: Duration,
    pub counts: Option<PathBuf>,
    injections: Vec<Injection>,
}

impl Default for Pose {
    fn default() -> Self {
        Self {
            cuda: (13, 2),
            gpus: vec![75],
            memory: 4096 << 20,
            multiprocessors: 2,
            others: 0,
            spills: false,
            dropped: Vec::new(),
            idle: None,
            module_bytes: 0,
            compile_time: Duration::ZERO,
            counts: None,
            injections: Vec::new(),
        }
    }
}

impl Pose {
    pub fn apply(&mut self, settings: &str) -> Result<(), String> {
        for setting in settings.split_whitespace() {
            self.apply_one(setting).ok_or_else(|| format!("bad setting `{setting}`"))?;
        }
        Ok(())
    }

    fn apply_one(&mut self, setting: &str) -> Option<()> {
        match setting.split_once('=')? {
            ("cuda", version) => {
                let (major, minor) = version.split_once('.')?;
                self.cuda = (major.parse().ok()?, minor.parse().ok()?);
            }
            ("gpus", list) => {
                let gpus = list.split_terminator(',').map(|sm| sm.parse().ok());
                self.gpus = gpus.collect::<Option<_>>()?;
            }
            ("memory", mebibytes) => self.memory = mebibytes.parse::<usize>().ok()? << 20,
            ("multiprocessors", count) => self.multiprocessors = count.parse().ok()?,
            ("others", mebibytes) => self.others = mebibytes.parse::<usize>().ok()? << 20,
            ("spill", "on") => self.spills = true,
            ("drop", start) => self.dropped.push(start.to_owned()),
            ("idle", file) => self.idle = Some(file.into()),
            ("module", mebibytes) => self.module_bytes = mebibytes.parse::<usize>().ok()? << 20,
            ("compile", millis) => self.compile_time = Duration::from_millis(millis.parse().ok()?),
            ("counts", file) => self.counts = Some(file.into()),
            ("fail", rule) => {
                let (function, result) = rule.split_once(':')?;
                let (code, only_call) = match result.split_once('@') {
                    Some((code, call)) => (code, Some(call.parse().ok()?)),
                    None => (result, None),
                };
                let (function, code) = (function.to_owned(), code.parse().ok()?);
                self.injections.push(Injection { function, code, only_call, calls: 0 });
            }
            _ => return None,
        }
        Some(())
    }

    /// Counts a call, and gives the code that it must fail with, if any.
    pub fn injected(&mut self, function: &str) -> Option<Code> {
        let function = function.trim_end_matches("_v2");
        let mut code = None;
        for injection in self.injections.iter_mut().filter(|i| i.function == function) {
            injection.calls += 1;
            if injection.only_call.is_none_or(|call| call == injection.calls) {
                code = Some(injection.code);
            }
        }
        code
    }

    /// The newest PTX that a driver of this CUDA version compiles.
    pub fn newest_ptx(&self) -> (u32, u32) {
        match self.cuda {
            (10, minor) => (6, 3 + minor),
            (12, 6) => (8, 5),
            (12, minor @ 7..) => (8, minor - 1),
            (major, minor) => (major.saturating_sub(4), minor),
        }
    }
}
