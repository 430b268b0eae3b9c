//! Puts into words why a candidate lost, and why a component couldn't be had.

use tenon_report::{Finding, code};

use super::{Choice, Demand, Loss};
use crate::candidate::{Candidate, Want};
use crate::settings::PATH_SETTING;
use crate::table::Component;
use crate::table::Os;
use crate::version::{Release, Span};

/// How many copies a finding lists, so that it fits a screen.
const MOST_LISTED: usize = 4;

impl Loss {
    /// Completes "passed over: ".
    pub fn reason(&self, it: &Candidate) -> String {
        match self {
            Self::NotWanted => "not asked for".into(),
            Self::OtherAbi => "another version was asked for".into(),
            Self::Excluded(limit) if limit.allowed.intersect(it.cuda).is_some() => {
                format!("not known to be CUDA {}, which {} demands", limit.allowed, limit.source)
            }
            Self::Excluded(limit) => format!("{} demands CUDA {}", limit.source, limit.allowed),
            Self::DriverTooOld => "too new for the driver".into(),
            Self::GpuUnsupported => "too new for the GPU".into(),
            Self::GpuTooNew => "older than the GPU".into(),
            Self::Defective => {
                format!("unusable ({})", it.defect.as_ref().map_or("", |it| &it.code))
            }
            Self::Shadowed(loaded) => format!("{} is already loaded", loaded.path.display()),
            Self::OtherMajor(major) => format!("the set is of CUDA {major}"),
            Self::Unmet(need) => format!("no fitting {} for it", need.component),
            Self::Unsuited(user) => format!("does not suit the chosen {user}"),
            Self::FitsWorse => "the chosen one fits the driver or GPU better".into(),
            Self::Outranked => {
                "another comes first in the search, or keeps the set together".into()
            }
        }
    }

    /// Which of several losses best explains that a component is missing.
    fn nearness(&self) -> u8 {
        match self {
            Self::NotWanted | Self::OtherAbi | Self::Excluded(_) => 0,
            Self::DriverTooOld | Self::GpuUnsupported | Self::GpuTooNew => 1,
            Self::OtherMajor(_) => 2,
            _ => 3,
        }
    }
}

/// A choice, and what is needed to talk about it.
pub(crate) struct Situation<'a> {
    pub choice: Choice<'a>,
    pub demand: &'a Demand,
    pub searched: &'a str,
    pub os: Os,
}

impl Situation<'_> {
    /// Why the set has nothing for `want`.
    pub fn lack(&self, want: &Want) -> Finding {
        let copies = self.copies(want.component);
        let nearest = copies.iter().rev().max_by_key(|(_, loss)| loss.nearness());
        let finding = nearest.and_then(|(it, loss)| self.obstacle(it, loss));
        finding.unwrap_or_else(|| self.absence(want, self.releases_for(want), None))
    }

    fn copies(&self, component: Component) -> Vec<&(&Candidate, Loss)> {
        self.choice.losers.iter().filter(|(it, _)| it.component == component).collect()
    }

    /// What stands in the way of a candidate that is otherwise the right one.
    fn obstacle(&self, it: &Candidate, loss: &Loss) -> Option<Finding> {
        let (title, oldest) = (it.title(), it.cuda.first);
        let another = self.how_to_get(&Want::any(it.component, true), self.runnable());
        let finding = match loss {
            Loss::NotWanted | Loss::OtherAbi | Loss::Excluded(_) => return None,
            Loss::Defective => return it.defect.clone(),
            Loss::DriverTooOld => {
                let (needed, driver) = (oldest.oldest_driver(), self.demand.driver?);
                let summary = format!(
                    "{title} is for CUDA {}, but the driver supports CUDA up to {driver}",
                    it.cuda
                );
                Finding::error(code::DRIVER_TOO_OLD, summary)
                    .fix(format!("install {}", needed.driver_advice(self.os)))
                    .fix(format!("or {another}"))
            }
            Loss::GpuUnsupported => {
                let (sm, needed) = (self.demand.sms.iter().max()?, oldest.oldest_sm());
                let summary =
                    format!("{title} needs a GPU of sm_{needed} or later, but this one is sm_{sm}");
                Finding::error(code::GPU_UNSUPPORTED, summary).fix(another)
            }
            Loss::GpuTooNew => {
                let summary = format!(
                    "{title} has no code for sm_{}, which is newer",
                    self.demand.sms.iter().max()?
                );
                Finding::error(code::GPU_UNSUPPORTED, summary)
                    .fix("install the cuBLAS of a later CUDA release")
                    .fix("or do nothing: Tenon's own kernels take its place")
            }
            Loss::Shadowed(loaded) => {
                let path = loaded.path.display();
                let summary =
                    format!("{title} can't be used: this process has already loaded {path}");
                Finding::error(code::MIXED_INSTALLS, summary)
                    .fix("call Cuda.preload before any other library loads CUDA, or use that install throughout")
            }
            Loss::Unmet(need) => return Some(self.unmet(it, need)),
            _ => {
                let other = self.choice.set.values().next()?;
                let (theirs, ours) = (other.cuda, it.cuda);
                let summary = format!(
                    "{title} (CUDA {ours}) can't be used with {} (CUDA {theirs})",
                    other.title()
                );
                Finding::error(code::MIXED_INSTALLS, summary)
                    .evidence("found", other.describe())
                    .fix(self.how_to_get(&Want::any(it.component, true), theirs))
            }
        };
        Some(finding.evidence("found", it.describe()))
    }

    fn unmet(&self, user: &Candidate, need: &Want) -> Finding {
        let first = if need.component == Component::NvJitLink {
            user.cuda.first
        } else {
            Release::new(user.cuda.first.major, 0)
        };
        let releases = Span { first, ..Span::major(first.major) };
        let chosen = self.choice.set.values().map(|it| (*it, &Loss::Outranked));
        let all = chosen.chain(self.choice.losers.iter().map(|(it, loss)| (*it, loss)));
        let Some((near, loss)) = all.into_iter().find(|(it, _)| need.accepts(it)) else {
            return self.absence(need, releases, Some(user));
        };
        if user.is_served_by(need, near) {
            let is_barred = !matches!(loss, Loss::Outranked);
            let obstacle = is_barred.then(|| self.obstacle(near, loss)).flatten();
            return obstacle.unwrap_or_else(|| self.absence(need, releases, Some(user)));
        }
        let (title, component) = (user.title(), need.component);
        let summary =
            format!("{title} needs {component} {first} or later, but found {}", near.title());
        Finding::error(code::MIXED_INSTALLS, summary)
            .evidence("found", user.describe())
            .evidence("found", near.describe())
            .fix(self.how_to_get(need, releases))
    }

    fn absence(&self, want: &Want, releases: Span, user: Option<&Candidate>) -> Finding {
        let component = want.component;
        let mut wanted = component.to_string();
        if let Some(abi) = &want.abi {
            wanted +=
                &format!(" {abi} ({})", component.file_name(component.spec().stem, abi, self.os));
        }
        let copies = self.copies(component);
        let mut summary = match (user, copies.first()) {
            (Some(user), _) => format!("{} needs {wanted}, which was not found", user.title()),
            (None, Some((it, Loss::Excluded(limit)))) => {
                let (allowed, source, title) = (limit.allowed, limit.source, it.title());
                format!(
                    "{source} demands {wanted} for CUDA {allowed}, but this machine has {title}"
                )
            }
            (None, Some((it, _))) => {
                format!("{wanted} is needed, but this machine has {}", it.title())
            }
            (None, None) => format!("{wanted} was not found"),
        };
        if self.searched == PATH_SETTING && copies.is_empty() {
            summary += &format!(" in {PATH_SETTING}");
        }
        let mut finding = Finding::error(code::COMPONENT_MISSING, summary);
        for (it, loss) in copies.iter().take(MOST_LISTED) {
            finding = finding.evidence("found", format!("{}: {}", it.describe(), loss.reason(it)));
        }
        finding
            .evidence("searched", self.searched)
            .fix(self.how_to_get(want, releases))
            .fix(format!("if it is installed elsewhere, add its folder to {PATH_SETTING}"))
    }

    /// The releases that the limits allow, and that the driver and a GPU can run.
    fn runnable(&self) -> Span {
        let sm = self.demand.sms.iter().max().copied();
        let newest = Release::newest_for(self.demand.driver, sm);
        let machine = newest.map(|last| Span { last, ..Span::ANY });
        let limits = self.demand.limits.iter().map(|limit| limit.allowed);
        limits.chain(machine).fold(Span::ANY, |all, next| all.intersect(next).unwrap_or(all))
    }

    fn releases_for(&self, want: &Want) -> Span {
        let named = self.demand.wants.iter().chain([want]).rev();
        let named = named.filter_map(|it| Some(it.component.releases_with(it.abi.as_ref()?)));
        let set = self.choice.set.values().map(|it| Span::major(it.cuda.first.major));
        let wishes = named.chain([self.runnable()]).chain(set.take(1));
        wishes.fold(Span::ANY, |all, next| all.intersect(next).unwrap_or(all))
    }

    fn how_to_get(&self, want: &Want, releases: Span) -> String {
        want.component.how_to_get(want.abi.as_ref(), releases)
    }
}
