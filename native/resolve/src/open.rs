//! Opens a chosen set, and confirms that it is what the process now uses.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tenon_report::{Finding, Report, code};

use crate::candidate::{Candidate, Member, Want};
use crate::choose::{Choice, Demand, Situation, choose};
use crate::driver::{Gpu, Located, locate};
use crate::machine::Machine;
use crate::os::Mapped;
use crate::search::{Found, search};
use crate::settings::Limit;
use crate::settings::Settings;
use crate::table::Component;
use crate::unloadable;
use crate::version::{Release, Span, Version};
use crate::watch::{Unwatched, Watch};

/// The oldest toolkit that Tenon's own backend uses.
pub(crate) const BACKEND_LIMIT: Limit =
    Limit { allowed: Span::since(Release::new(11, 2)), source: "Tenon's backend" };

/// A toolkit library that is mapped for the life of the process.
#[derive(Clone, Debug)]
pub struct Library {
    candidate: Candidate,
    mapped: &'static Mapped,
}

impl Library {
    pub fn path(&self) -> &Path {
        self.candidate.path()
    }

    /// Its own version, if that can be told without calling it.
    pub fn version(&self) -> Option<&Version> {
        self.candidate.version.as_ref()
    }

    /// The CUDA release that it came with, if that is known.
    pub fn cuda(&self) -> Option<Release> {
        self.candidate.cuda.exact()
    }

    /// # Safety
    /// `F` must be the function pointer type of the symbol.
    pub unsafe fn symbol<F: Copy>(&self, name: &str) -> Result<F, Finding> {
        // SAFETY: the caller vouches for the type, and the library is never unloaded.
        unsafe { self.mapped.function(name) }.ok_or_else(|| {
            let summary = format!("{} has no {name}", self.path().display());
            Finding::error(code::SYMBOL_MISSING, summary)
                .evidence("found", self.candidate.describe())
                .fix(format!(
                    "install a newer {}, or name one in tenon.cuda.path",
                    self.candidate.component
                ))
        })
    }

    pub(crate) fn candidate(&self) -> &Candidate {
        &self.candidate
    }
}

/// Opens the copy of `component` that suits Tenon's backend, this driver and `gpu` (any of the
/// driver's, if none is given). It needs no driver. A failure can be mended and tried again.
pub fn open_component(
    settings: &Settings,
    component: Component,
    gpu: Option<&Gpu>,
) -> Result<Library, Report> {
    let mut attempt = Attempt::begin(settings, Machine::current, &mut Unwatched)?;
    let mut demand = attempt.demand(vec![Want::any(component, true)], Some(BACKEND_LIMIT));
    if let Some(gpu) = gpu {
        demand.sms = vec![gpu.sm];
    }
    let opened = attempt.open(&demand, &mut Unwatched)?;
    let library = opened.keep().into_iter().find(|it| it.candidate.component == component);
    Ok(library.expect("a set that opened has every required component"))
}

/// One look at the machine: its driver and its installs. Only one exists at a time, so that two
/// threads can't each load half of a different set.
pub(crate) struct Attempt {
    pub machine: Machine,
    pub driver: Located,
    pub found: Found,
    limit: Option<Limit>,
    _turn: MutexGuard<'static, ()>,
}

/// The mapped files of a set, which are unloaded again, last first, unless they are kept.
#[derive(Default)]
pub(crate) struct Opened {
    pub files: Vec<PathBuf>,
    handles: Vec<(Mapped, Option<Candidate>)>,
}

impl Opened {
    pub fn keep(mut self) -> Vec<Library> {
        let kept = self.handles.drain(..).map(|(mapped, candidate)| (mapped.keep(), candidate));
        kept.filter_map(|(mapped, candidate)| Some(Library { candidate: candidate?, mapped }))
            .collect()
    }
}

impl Drop for Opened {
    fn drop(&mut self) {
        while self.handles.pop().is_some() {}
    }
}

impl Attempt {
    /// Fails only on a setting that can't be honoured.
    pub fn begin(
        settings: &Settings,
        machine: impl FnOnce() -> Machine,
        watch: &mut dyn Watch,
    ) -> Result<Self, Finding> {
        let (attempt, mut refusals) = Self::begin_regardless(settings, machine, watch);
        refusals.pop().map_or(Ok(attempt), Err)
    }

    /// Goes on without the part that a bad setting spoils, and says what is wrong with each.
    pub fn begin_regardless(
        settings: &Settings,
        machine: impl FnOnce() -> Machine,
        watch: &mut dyn Watch,
    ) -> (Self, Vec<Finding>) {
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let machine = machine();
        // First, since NVRTC and the runtime take whichever driver they find by name.
        let driver = locate(settings, &machine, watch);
        let mut refusals = Vec::new();
        if let (Some(_), None, Err(finding)) = (&settings.driver, &driver.identity, &driver.driver)
        {
            refusals.push(finding.clone());
        }
        let searched = settings.limit().and_then(|limit| Ok((search(settings, &machine)?, limit)));
        let (found, limit) = searched.unwrap_or_else(|finding| {
            refusals.push(finding);
            (Found::default(), None)
        });
        (Self { machine, driver, found, limit, _turn }, refusals)
    }

    pub fn demand(&self, wants: Vec<Want>, limit: Option<Limit>) -> Demand {
        let gpus = self.driver.driver.iter().flat_map(|driver| driver.gpus());
        Demand {
            wants,
            needs_machine_code: limit == Some(BACKEND_LIMIT),
            limits: self.limit.iter().cloned().chain(limit).collect(),
            driver: self.driver.identity.as_ref().map(|(_, cuda)| *cuda),
            sms: gpus.map(|gpu| gpu.sm).collect(),
            loaded: self.machine.loaded_libraries(),
        }
    }

    pub fn situation<'a>(&'a self, demand: &'a Demand) -> Situation<'a> {
        let choice = choose(&self.found.candidates, demand);
        Situation { choice, demand, searched: &self.found.searched, os: self.machine.os }
    }

    /// Opens the best set that has every required component.
    pub fn open(&mut self, demand: &Demand, watch: &mut dyn Watch) -> Result<Opened, Report> {
        self.open_best(demand, watch, false)
    }

    /// Marks each candidate that won't load, and chooses again without it.
    pub fn open_best(
        &mut self,
        demand: &Demand,
        watch: &mut dyn Watch,
        even_if_incomplete: bool,
    ) -> Result<Opened, Report> {
        loop {
            let situation = self.situation(demand);
            let missing = &situation.choice.missing;
            if !missing.is_empty() && !even_if_incomplete {
                let mut findings: Vec<_> = missing.iter().map(|it| situation.lack(it)).collect();
                findings.dedup();
                return Err(Report::new(findings));
            }
            let (failed, defect) = match open_set(&situation.choice, watch) {
                Ok(opened) => return Ok(opened),
                Err(failure) => *failure,
            };
            log::info!("passed over a CUDA library: {}", defect.summary);
            for candidate in self.found.candidates.iter_mut().filter(|it| it.main == failed) {
                candidate.defect = Some(defect.clone());
            }
        }
    }
}

fn open_set(choice: &Choice<'_>, watch: &mut dyn Watch) -> Result<Opened, Box<(Member, Finding)>> {
    let mut opened = Opened::default();
    for candidate in Component::LOAD_ORDER.iter().filter_map(|it| choice.set.get(it).copied()) {
        let blame = |finding| Box::new((candidate.main.clone(), finding));
        for file in candidate.files() {
            let mapped = unloadable::open(&file.path, watch);
            watch.leave();
            let is_main = *file == candidate.main;
            opened.handles.push((mapped.map_err(blame)?, is_main.then(|| candidate.clone())));
            opened.files.push(file.path.clone());
        }
        confirm(candidate).map_err(blame)?;
    }
    Ok(opened)
}

/// Only the paths of the mapped files show that, say, another cuBLASLt got in first.
fn confirm(candidate: &Candidate) -> Result<(), Finding> {
    let loaded = Machine::current().loaded_libraries();
    for file in candidate.files() {
        let answers = loaded.iter().find(|it| it.name.eq_ignore_ascii_case(&file.name));
        if let Some(other) = answers.filter(|it| it.path != file.real) {
            let (name, other, meant) = (&file.name, other.path.display(), file.path.display());
            let summary = format!("The process takes {name} from {other}, not from {meant}");
            return Err(Finding::error(code::MIXED_INSTALLS, summary)
                .fix("call Cuda.preload before any other library loads CUDA"));
        }
    }
    Ok(())
}
