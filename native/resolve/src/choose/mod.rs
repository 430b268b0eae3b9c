//! Chooses one coherent set among the candidates. Pure: it reads no file and no environment, and
//! the order of its inputs never matters.

mod reasons;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use tenon_linkage::Loaded;

pub(crate) use reasons::Situation;

use crate::candidate::{Candidate, Want};
use crate::settings::Limit;
use crate::table::Component;
use crate::version::Release;

/// What is asked for, and what must be able to run it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Demand {
    pub wants: Vec<Want>,
    pub limits: Vec<Limit>,
    /// The newest CUDA that the driver supports. Without a driver, any release will do.
    pub driver: Option<Release>,
    /// The GPUs, at least one of which must be supported.
    pub sms: Vec<u32>,
    /// Whether a cuBLAS without machine code for any of them is ruled out. The driver would compile
    /// its kernels, with stalls of seconds.
    pub needs_machine_code: bool,
    /// The first library that the process has loaded under each name, by its real path.
    pub loaded: Vec<Loaded>,
}

/// Why a candidate isn't in the set. The later the variant, the nearer it came.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Loss {
    NotWanted,
    OtherAbi,
    Excluded(Limit),
    DriverTooOld,
    GpuUnsupported,
    GpuTooNew,
    Defective,
    /// The process has loaded another file under one of its names.
    Shadowed(Loaded),
    /// The rest of the set is of this major version.
    OtherMajor(u32),
    /// Nothing that fits meets this need of it.
    Unmet(Want),
    /// It doesn't suit this component of the set.
    Unsuited(Component),
    /// The chosen one knows the GPU, or writes PTX that the driver reads, and this one doesn't.
    FitsWorse,
    Outranked,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Choice<'a> {
    pub set: BTreeMap<Component, &'a Candidate>,
    /// Every other candidate.
    pub losers: Vec<(&'a Candidate, Loss)>,
    /// The required components that the set lacks.
    pub missing: Vec<Want>,
}

type Set<'a> = BTreeMap<Component, &'a Candidate>;

/// Builds a set around each usable candidate, and takes the best.
pub(crate) fn choose<'a>(candidates: &'a [Candidate], demand: &Demand) -> Choice<'a> {
    let usable: Vec<_> = candidates.iter().filter(|it| demand.objection(it).is_none()).collect();
    let anchors = usable.iter().filter(|it| demand.wants.iter().any(|want| want.accepts(it)));
    let sets = anchors.flat_map(|anchor| majors(anchor, &usable).map(move |major| (anchor, major)));
    let best = sets
        .map(|(anchor, major)| (demand.build(anchor, &of_major(&usable, major)), major))
        .filter(|(set, _)| !set.is_empty())
        .min_by_key(|(set, major)| demand.score(set, *major, &usable));
    let (set, major) = best.map_or((Set::new(), None), |(set, major)| (set, Some(major)));

    let is_chosen = |it: &Candidate| set.values().any(|chosen| std::ptr::eq(*chosen, it));
    let loss = |it| demand.objection(it).unwrap_or_else(|| demand.loss(it, &set, major, &usable));
    let mut losers: Vec<_> =
        candidates.iter().filter(|it| !is_chosen(it)).map(|it| (it, loss(it))).collect();
    losers.sort_by_key(|(it, _)| (it.component, standing(it)));
    Choice { missing: demand.missing(&set), set, losers }
}

/// The major versions that a set around `anchor` may have.
fn majors(anchor: &Candidate, usable: &[&Candidate]) -> impl Iterator<Item = u32> + use<> {
    let mut majors: Vec<_> = usable.iter().map(|it| it.cuda.first.major).collect();
    majors.retain(|major| anchor.cuda.has_major(*major));
    majors.sort_unstable();
    majors.dedup();
    majors.into_iter()
}

fn of_major<'a>(usable: &[&'a Candidate], major: u32) -> Vec<&'a Candidate> {
    usable.iter().copied().filter(|it| it.cuda.has_major(major)).collect()
}

/// Earlier in the search, then newer. The path settles ties, so the order of a listing never does.
fn standing(it: &Candidate) -> impl Ord + '_ {
    (it.rank, Reverse((it.cuda.first, &it.abi, &it.version)), &it.main.path)
}

/// A need of `candidate` that nothing in `pool` can meet. Needs point one way, so this ends.
fn unmet<'a>(candidate: &'a Candidate, pool: &[&Candidate]) -> Option<&'a Want> {
    let is_met =
        |need| pool.iter().any(|it| candidate.is_served_by(need, it) && unmet(it, pool).is_none());
    candidate.needs.iter().find(|need| need.required && !is_met(need))
}

impl Demand {
    /// What rules a candidate out, whatever else is chosen.
    fn objection(&self, it: &Candidate) -> Option<Loss> {
        let mut named = self.wants.iter().filter(|want| want.component == it.component);
        // One build of cuDNN serves a whole major version.
        let allows = |limit: &&Limit| match it.component {
            Component::Cudnn => limit.allowed.intersect(it.cuda).is_some(),
            _ => limit.allowed.contains(it.cuda),
        };
        let oldest = it.cuda.first;
        let is_unknown = |sm: &u32| it.cuda.exact().is_some_and(|release| !release.knows_sm(*sm));
        let knows_no_gpu = !self.sms.is_empty() && self.sms.iter().all(is_unknown);
        if named.any(|want| !want.accepts(it)) {
            Some(Loss::OtherAbi)
        } else if let Some(limit) = self.limits.iter().find(|limit| !allows(limit)) {
            Some(Loss::Excluded(limit.clone()))
        } else if self.driver.is_some_and(|driver| driver < oldest.oldest_driver()) {
            Some(Loss::DriverTooOld)
        } else if self.sms.iter().max().is_some_and(|sm| *sm < oldest.oldest_sm()) {
            Some(Loss::GpuUnsupported)
        } else if self.needs_machine_code && it.component == Component::Cublas && knows_no_gpu {
            Some(Loss::GpuTooNew)
        } else if it.defect.is_some() {
            Some(Loss::Defective)
        } else {
            it.files().find_map(|file| {
                let same_name = |loaded: &&Loaded| loaded.name.eq_ignore_ascii_case(&file.name);
                let other = self.loaded.iter().find(same_name).filter(|it| it.path != file.real);
                other.cloned().map(Loss::Shadowed)
            })
        }
    }

    pub fn has_loaded(&self, it: &Candidate) -> bool {
        self.loaded.iter().any(|loaded| loaded.path == it.main.real)
    }

    /// Whether it would run, but worse than another might: through the driver's compiler for want
    /// of code for this GPU, or writing PTX that the driver can't read.
    fn fits_poorly(&self, it: &Candidate) -> bool {
        let Some(release) = it.cuda.exact() else { return false };
        let writes_new_ptx = it.component == Component::Nvrtc
            && self.driver.is_some_and(|driver| !driver.reads_ptx_of(release));
        !self.has_loaded(it) && (writes_new_ptx || !self.sms.iter().all(|sm| release.knows_sm(*sm)))
    }

    /// Picks each component before those that it needs, keeping as near to `anchor` as it can.
    fn build<'a>(&self, anchor: &Candidate, pool: &[&'a Candidate]) -> Set<'a> {
        let mut set = Set::new();
        for component in Component::LOAD_ORDER.into_iter().rev() {
            let needs: Vec<_> = needs_on(component, &set).collect();
            let is_wanted = self.wants.iter().any(|want| want.component == component);
            let serves = |it: &Candidate, required| {
                let mut needs = needs.iter().filter(|(_, need)| need.required == required);
                needs.all(|(user, need)| user.is_served_by(need, it))
            };
            let is_demanded = is_wanted || needs.iter().any(|(_, need)| need.required);
            let pick = (pool.iter().copied())
                .filter(|it| it.component == component && unmet(it, pool).is_none())
                .filter(|it| {
                    serves(it, true) && (is_demanded || !needs.is_empty() && serves(it, false))
                })
                .min_by_key(|it| {
                    let distance =
                        (it.install != anchor.install, it.cuda.intersect(anchor.cuda).is_none());
                    (
                        !self.has_loaded(it),
                        !serves(it, false),
                        distance,
                        self.fits_poorly(it),
                        standing(it),
                    )
                });
            match pick {
                Some(pick) => drop(set.insert(component, pick)),
                // Two members need this one in ways that no single copy meets.
                None if needs.iter().any(|(_, need)| need.required) => return Set::new(),
                None => {}
            }
        }
        set
    }

    fn missing(&self, set: &Set<'_>) -> Vec<Want> {
        let lacks = |want: &&Want| want.required && !set.contains_key(&want.component);
        let mut missing: Vec<_> = self.wants.iter().filter(lacks).cloned().collect();
        missing.sort();
        missing.dedup();
        missing
    }

    /// Lower is better: complete; of the major version already in use; from one install; and then,
    /// component by component, present, fitting, with the others, and early in the search.
    fn score<'a>(&self, set: &Set<'a>, major: u32, usable: &[&Candidate]) -> impl Ord + use<'a> {
        let mut in_use = usable.iter().filter(|it| self.has_loaded(it));
        let departs = in_use.any(|it| !it.cuda.has_major(major));
        let wanted = |component: &Component| self.wants.iter().any(|it| it.component == *component);
        let is_required = |it: &&&Candidate| {
            let mut needs = self.wants.iter().chain(needs_on(it.component, set).map(|need| need.1));
            needs.any(|want| want.component == it.component && want.required)
        };
        let lead = set.iter().find(|(component, _)| wanted(component)).map(|(_, it)| *it);
        let is_foreign = |it: &Candidate| lead.is_some_and(|lead| it.is_foreign_to(lead));
        let all_required = self.wants.iter().all(|want| want.required);
        let is_mixed = all_required && set.values().filter(is_required).any(|it| is_foreign(it));

        // What was asked for weighs more than what merely comes along.
        let mut order = Component::all();
        order.sort_by_key(|component| !wanted(component));
        let merits = order.map(|component| {
            let pick = set.get(&component).copied();
            (pick.is_none(), pick.map(|it| (self.fits_poorly(it), is_foreign(it), standing(it))))
        });
        (self.missing(set).len(), departs, is_mixed, merits, Reverse(major))
    }

    /// Why a usable candidate lost.
    fn loss(
        &self,
        it: &Candidate,
        set: &Set<'_>,
        major: Option<u32>,
        usable: &[&Candidate],
    ) -> Loss {
        let is_wanted = self.wants.iter().any(|want| want.accepts(it));
        let unsuited =
            needs_on(it.component, set).find(|(user, need)| !user.is_served_by(need, it));
        let own_major = major.filter(|major| it.cuda.has_major(*major));
        let pool = of_major(usable, own_major.unwrap_or(it.cuda.first.major));
        match (set.get(&it.component), major) {
            (None, _) if !is_wanted && unsuited.is_none() => Loss::NotWanted,
            _ if unmet(it, &pool).is_some() => {
                unmet(it, &pool).cloned().map_or(Loss::Outranked, Loss::Unmet)
            }
            (Some(chosen), _) if self.fits_poorly(it) && !self.fits_poorly(chosen) => {
                Loss::FitsWorse
            }
            (Some(chosen), _) if chosen.rank < it.rank => Loss::Outranked,
            (_, Some(major)) if own_major.is_none() => Loss::OtherMajor(major),
            _ => unsuited.map_or(Loss::Outranked, |(user, _)| Loss::Unsuited(user.component)),
        }
    }
}

/// What the members of `set` need of `component`.
fn needs_on<'a>(
    component: Component,
    set: &Set<'a>,
) -> impl Iterator<Item = (&'a Candidate, &'a Want)> {
    let needs =
        set.values().copied().flat_map(|user| user.needs.iter().map(move |need| (user, need)));
    needs.filter(move |(_, need)| need.component == component)
}
