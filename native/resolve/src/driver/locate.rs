//! Tries each driver file in turn, until one starts.

use std::sync::{Mutex, PoisonError};

use tenon_report::{Finding, code};

use super::api::{self, Failure};
use super::diagnose::{self, Scene};
use super::find::{self, DriverFile};
use super::kernel::has_driver_threads;
use super::results::STUB_LIBRARY;
use super::{Driver, Kernel};
use crate::machine::Machine;
use crate::os::Mapped;
use crate::settings::Settings;
use crate::unloadable;
use crate::version::Release;
use crate::watch::Watch;

/// A driver that has started has threads, so it stays; one that failed is unloaded, so that the
/// next attempt starts it afresh, unless it has left threads too.
static STARTED: Mutex<Vec<&'static Driver>> = Mutex::new(Vec::new());

pub(crate) struct Located {
    pub driver: Result<&'static Driver, Finding>,
    /// The driver that the result is about, and the newest CUDA that it supports. A real driver
    /// tells this even when it has no GPU.
    pub identity: Option<(DriverFile, Release)>,
    /// Files that other libraries would load instead, and what is wrong with each.
    pub passed_over: Vec<Finding>,
}

impl Located {
    /// A driver starts without its PTX compiler, and fails at the first kernel.
    pub fn lacks_ptx_compiler(&self, machine: &Machine) -> Option<Finding> {
        let (file, _) =
            self.identity.as_ref().filter(|(file, _)| file.lacks_ptx_compiler(machine))?;
        let scene = Scene { machine, kernel: &Kernel::of(machine), file };
        Some(scene.with_driver(scene.no_ptx_compiler()))
    }
}

struct Refusal {
    finding: Finding,
    identity: Option<(DriverFile, Release)>,
}

pub(crate) fn locate(settings: &Settings, machine: &Machine, watch: &mut dyn Watch) -> Located {
    let kernel = Kernel::of(machine);
    let failed =
        |finding| Located { driver: Err(finding), identity: None, passed_over: Vec::new() };
    let files = match settings.driver.as_ref().map(|setting| find::named(setting, machine.os)) {
        Some(Ok(file)) => vec![file],
        Some(Err(finding)) => return failed(finding),
        None => find::search(machine),
    };

    let mut started = STARTED.lock().unwrap_or_else(PoisonError::into_inner);
    let mut refusals = Vec::new();
    for file in &files {
        let known = started.iter().copied().find(|driver| driver.file.real == file.real);
        let attempt =
            known.map_or_else(|| start(&Scene { machine, kernel: &kernel, file }, watch), Ok);
        watch.leave();
        match attempt {
            Ok(driver) => {
                started.extend(known.is_none().then_some(driver));
                let passed_over = refusals.into_iter().map(|it: Box<Refusal>| it.finding).collect();
                let identity = Some((file.clone(), driver.cuda));
                return Located { driver: Ok(driver), identity, passed_over };
            }
            Err(refusal) => refusals.push(refusal),
        }
    }
    if refusals.is_empty() {
        return failed(diagnose::missing(machine, &kernel));
    }

    // What a real driver says matters more than that a stub or a damaged file lies before it.
    let index = refusals.iter().position(|refusal| refusal.identity.is_some()).unwrap_or(0);
    let Refusal { mut finding, identity } = *refusals.remove(index);
    if finding.code == code::DRIVER_STUB && settings.driver.is_none() {
        finding = finding.fix(diagnose::how_to_get_a_driver(&kernel));
    }
    let passed_over = refusals.into_iter().take(index).map(|it| it.finding).collect();
    Located { driver: Err(finding), identity, passed_over }
}

fn start(scene: &Scene<'_>, watch: &mut dyn Watch) -> Result<&'static Driver, Box<Refusal>> {
    let file = scene.file;
    let refuse = |finding| Box::new(Refusal { finding, identity: None });
    if file.is_in_stubs() {
        return Err(refuse(scene.with_driver(scene.stub())));
    }
    let library =
        unloadable::open(&file.real, watch).map_err(|it| refuse(scene.with_driver(it)))?;
    let cuda = api::ceiling(&library).map_err(|failure| {
        refuse(match failure {
            // Stubs older than CUDA 11.1 answer -1 to everything.
            Failure::Returned(_, STUB_LIBRARY | u32::MAX) => scene.with_driver(scene.stub()),
            failure => explain(scene, failure),
        })
    })?;
    let gpus = match api::start(&library) {
        Ok(gpus) => gpus,
        Err(failure) => {
            if has_driver_threads(scene.machine) {
                library.keep();
            }
            let finding = explain(scene, failure);
            let identity = (finding.code != code::DRIVER_STUB).then(|| (file.clone(), cuda));
            return Err(Box::new(Refusal { finding, identity }));
        }
    };
    // The driver asks for its compiler by bare name, which fails for one that is off the path.
    if let Some(Ok(compiler)) = file.ptx_compiler_beside().map(|path| Mapped::open(&path)) {
        compiler.keep();
    }
    Ok(Box::leak(Box::new(Driver { file: file.clone(), cuda, gpus, library: library.keep() })))
}

pub(super) fn explain(scene: &Scene<'_>, failure: Failure) -> Finding {
    match failure {
        Failure::Returned(call, result) => scene.result(call, result),
        Failure::Absent(symbol) => {
            let path = scene.file.path.display();
            let summary = format!("{path} is not a CUDA driver: it has no {symbol}");
            scene.with_driver(Finding::error(code::SYMBOL_MISSING, summary)).fix(format!(
                "use the {} that NVIDIA's driver installs",
                find::soname(scene.machine.os)
            ))
        }
    }
}

/// The finding that this machine has no driver file at all, if that is so. Nothing is loaded.
pub(crate) fn absence(machine: &Machine) -> Option<Finding> {
    find::search(machine).is_empty().then(|| diagnose::missing(machine, &Kernel::of(machine)))
}
