//! The toolkit's libraries: their names on each system, their companions, and what each needs.

use std::fmt;

use super::releases::{FIRST_WHEELS, RELEASES};
use crate::version::{Release, Span, Version};

/// A library of the toolkit, with the companions that always come with it. The order is that of
/// importance: the first component of a set decides which install the others should come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Component {
    Nvrtc,
    Cublas,
    Cudart,
    Cufft,
    Curand,
    Cusparse,
    Cusolver,
    NvJitLink,
    Cudnn,
}

use Component::*;

/// How a library's own version relates to the toolkit's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Numbering {
    Toolkit,
    /// It has its own, in this column of the releases' `libraries`.
    Own(usize),
    /// It is released apart, in one build for each major version of CUDA.
    Apart,
}

pub(crate) struct Spec {
    /// As users write it.
    pub key: &'static str,
    pub title: &'static str,
    /// Of `libSTEM.so.N` and `STEM64_N.dll`.
    pub stem: &'static str,
    /// Of the wheel `nvidia-WHEEL-cu12`.
    pub wheel: &'static str,
    pub numbering: Numbering,
    /// Each interface: its suffix on Linux and on Windows, and the releases that have it.
    pub abis: &'static [(&'static str, &'static str, Span)],
    /// What the stems of its companions start with.
    pub companion: Option<&'static str>,
    /// What some of its versions link to. For a given file, its own header decides.
    pub links_to: &'static [Component],
    /// What it opens while running, and so doesn't declare, from this major version of CUDA on.
    pub opens_late: &'static [(Component, u32)],
    /// The function that tells its version.
    pub property: Option<&'static str>,
}

const fn only(major: u32, minor: u32) -> Span {
    Span::exactly(Release::new(major, minor))
}

/// From a release to the end of a major version.
const fn span(major: u32, minor: u32, last_major: u32) -> Span {
    Span { first: Release::new(major, minor), last: Release::new(last_major, u32::MAX) }
}

/// In the order of [`Component`].
#[rustfmt::skip]
static SPECS: [Spec; 9] = [
    Spec {
        key: "nvrtc", title: "NVRTC", stem: "nvrtc", wheel: "cuda-nvrtc", numbering: Numbering::Toolkit,
        abis: &[
            ("10.0", "100_0", only(10, 0)), ("10.1", "101_0", only(10, 1)), ("10.2", "102_0", only(10, 2)),
            ("11.0", "110_0", only(11, 0)), ("11.1", "111_0", only(11, 1)), ("11.2", "112_0", span(11, 2, 11)),
            ("12", "120_0", span(12, 0, 12)), ("13", "130_0", span(13, 0, 13)),
        ],
        companion: Some("nvrtc-builtins"), links_to: &[], opens_late: &[],
        property: None,
    },
    Spec {
        key: "cublas", title: "cuBLAS", stem: "cublas", wheel: "cublas", numbering: Numbering::Own(0),
        abis: &[
            ("10.0", "100", only(10, 0)), ("10", "10", span(10, 1, 10)), ("11", "11", span(11, 0, 11)),
            ("12", "12", span(12, 0, 12)), ("13", "13", span(13, 0, 13)),
        ],
        companion: Some("cublasLt"), links_to: &[], opens_late: &[],
        property: Some("cublasGetProperty"),
    },
    Spec {
        key: "cudart", title: "CUDA runtime", stem: "cudart", wheel: "cuda-runtime", numbering: Numbering::Toolkit,
        abis: &[
            ("10.0", "100", only(10, 0)), ("10.1", "101", only(10, 1)), ("10.2", "102", only(10, 2)),
            ("11.0", "110", span(11, 0, 11)), ("12", "12", span(12, 0, 12)), ("13", "13", span(13, 0, 13)),
        ],
        companion: None, links_to: &[], opens_late: &[],
        property: None,
    },
    Spec {
        key: "cufft", title: "cuFFT", stem: "cufft", wheel: "cufft", numbering: Numbering::Own(1),
        abis: &[
            ("10.0", "100", only(10, 0)), ("10", "10", span(10, 1, 11)), ("11", "11", span(12, 0, 12)),
            ("12", "12", span(13, 0, 13)),
        ],
        companion: None, links_to: &[], opens_late: &[(NvJitLink, 12), (Nvrtc, 12)],
        property: Some("cufftGetProperty"),
    },
    Spec {
        key: "curand", title: "cuRAND", stem: "curand", wheel: "curand", numbering: Numbering::Own(2),
        abis: &[("10.0", "100", only(10, 0)), ("10", "10", span(10, 1, 13))],
        companion: None, links_to: &[], opens_late: &[],
        property: Some("curandGetProperty"),
    },
    Spec {
        key: "cusparse", title: "cuSPARSE", stem: "cusparse", wheel: "cusparse", numbering: Numbering::Own(3),
        abis: &[
            ("10.0", "100", only(10, 0)), ("10", "10", span(10, 1, 10)), ("11", "11", span(11, 0, 11)),
            ("12", "12", span(12, 0, 13)),
        ],
        companion: None, links_to: &[NvJitLink], opens_late: &[],
        property: Some("cusparseGetProperty"),
    },
    Spec {
        key: "cusolver", title: "cuSOLVER", stem: "cusolver", wheel: "cusolver", numbering: Numbering::Own(4),
        abis: &[
            ("10.0", "100", only(10, 0)),
            ("10", "10", Span { first: Release::new(10, 1), last: Release::new(11, 0) }),
            ("11", "11", span(11, 1, 12)), ("12", "12", span(13, 0, 13)),
        ],
        companion: None, links_to: &[Cublas, Cusparse, NvJitLink], opens_late: &[],
        property: Some("cusolverGetProperty"),
    },
    Spec {
        key: "nvjitlink", title: "nvJitLink", stem: "nvJitLink", wheel: "nvjitlink", numbering: Numbering::Toolkit,
        abis: &[("12", "120_0", span(12, 0, 12)), ("13", "130_0", span(13, 0, 13))],
        companion: None, links_to: &[], opens_late: &[],
        property: None,
    },
    Spec {
        key: "cudnn", title: "cuDNN", stem: "cudnn", wheel: "cudnn", numbering: Numbering::Apart,
        abis: &[("7", "7", span(10, 0, 10)), ("8", "8", span(10, 1, 12)), ("9", "9", span(11, 0, 13))],
        companion: Some("cudnn_"), links_to: &[Cublas], opens_late: &[(Cublas, 11), (Nvrtc, 11)],
        property: Some("cudnnGetProperty"),
    },
];

impl Component {
    /// Each before everything that may need it.
    pub(crate) const LOAD_ORDER: [Self; 9] =
        [Cudart, NvJitLink, Nvrtc, Cublas, Curand, Cufft, Cusparse, Cusolver, Cudnn];

    pub(crate) fn spec(self) -> &'static Spec {
        &SPECS[self as usize]
    }

    /// Its name in settings, flags and JSON, such as `nvrtc`.
    pub fn key(self) -> &'static str {
        self.spec().key
    }

    pub(crate) fn all() -> [Self; 9] {
        let mut all = Self::LOAD_ORDER;
        all.sort();
        all
    }

    /// Itself, and all that any version of it may bring along.
    pub(crate) fn with_needs(self) -> Vec<Self> {
        let late = self.spec().opens_late.iter().map(|(other, _)| other);
        let needs = self.spec().links_to.iter().chain(late).flat_map(|other| other.with_needs());
        needs.chain([self]).collect()
    }

    pub(crate) fn loads_before(self, other: Self) -> bool {
        let position = |component| Self::LOAD_ORDER.iter().position(|it| *it == component);
        position(self) < position(other)
    }

    /// The stems of the sub-libraries without which cuDNN aborts the process.
    pub(crate) fn sub_libraries(self, abi: &Version) -> Vec<String> {
        let parts = match (self, abi.parts()[0]) {
            (Cudnn, 8) => "ops_infer ops_train cnn_infer cnn_train adv_infer adv_train",
            (Cudnn, 9) => {
                "graph ops cnn adv heuristic engines_precompiled engines_runtime_compiled"
            }
            _ => "",
        };
        parts.split_whitespace().map(|part| format!("cudnn_{part}")).collect()
    }

    /// The releases that have this interface. One newer than the table is taken to continue it.
    pub(crate) fn releases_with(self, abi: &Version) -> Span {
        let spec = self.spec();
        if let Some((.., span)) = spec.abis.iter().find(|it| it.0 == abi.to_string()) {
            return *span;
        }
        let (newest, _, span) = spec.abis[spec.abis.len() - 1];
        let newest = Version::parse(newest).map_or(0, |version| version.parts()[0]);
        match (spec.numbering, abi.parts()[0].checked_sub(newest)) {
            (Numbering::Apart, _) => Span::ANY,
            (_, Some(steps)) => Span::major(span.last.major.saturating_add(steps)),
            // Before CUDA 10.1, every library bore the toolkit's version.
            (_, None) => abi.release().map_or(Span::major(abi.parts()[0]), Span::exactly),
        }
    }

    /// The releases that this version of the library may have come with. `beside` is the release
    /// of the install around it: an update can carry the next release's version.
    pub(crate) fn releases_of(self, version: &Version, beside: Option<Release>) -> Option<Span> {
        let column = match self.spec().numbering {
            Numbering::Toolkit => return version.release().map(Span::exactly),
            Numbering::Own(column) => column,
            Numbering::Apart => return None,
        };
        let own = version.parts().get(..3)?;
        let shipped = |index: usize| Version::parse(RELEASES[index].libraries[column]);
        let index =
            (0..RELEASES.len()).rfind(|&i| shipped(i).is_some_and(|it| it.parts() <= own))?;
        let (release, is_first) = (RELEASES[index].release, shipped(index)?.parts() == own);
        let previous = index.checked_sub(1).map(|index| RELEASES[index].release);
        let is_past_table = index + 1 == RELEASES.len() && !is_first;
        Some(match beside {
            Some(beside) if is_first && previous == Some(beside) => Span::exactly(beside),
            Some(beside) if is_past_table && beside >= release => Span::exactly(beside),
            _ if is_past_table => span(release.major, release.minor, release.major),
            _ => Span::exactly(release),
        })
    }

    /// Advice on installing this library, with this interface, for one of `releases`.
    pub(crate) fn how_to_get(self, abi: Option<&Version>, releases: Span) -> String {
        let newest = RELEASES[RELEASES.len() - 1].release.major.max(releases.first.major);
        // Without a bound, the last but one major version runs on the most machines.
        let usual = (newest - 1).max(releases.first.major);
        let major = if releases.last.major > newest { usual } else { releases.last.major };
        let product = abi.map_or(self.to_string(), |abi| format!("{self} {abi}"));
        if releases == Span::ANY && abi.is_some() {
            let wheel = self.spec().wheel;
            return format!(
                "install {product}, for the library's CUDA version (wheel: nvidia-{wheel}-cuNN)"
            );
        }

        let Some(wheel) = self.wheel(major).filter(|_| releases.last >= FIRST_WHEELS) else {
            return format!("install {product} from NVIDIA, for CUDA {releases}");
        };
        let Span { first, last } = releases;
        let pin = match (self.spec().numbering, abi) {
            (Numbering::Apart, Some(abi)) => format!("=={abi}.*"),
            (Numbering::Toolkit, _) if last.minor != u32::MAX => format!("=={last}.*"),
            (Numbering::Toolkit, _) if first.major == major && first.minor > 0 => {
                format!(">={first}")
            }
            _ => String::new(),
        };
        format!(
            "install {product} for CUDA {major}, from NVIDIA's toolkit or with: pip install \"{wheel}{pin}\""
        )
    }

    /// The wheel that holds this library for a major version of CUDA, if there is one.
    fn wheel(self, major: u32) -> Option<String> {
        let name = format!("nvidia-{}", self.spec().wheel);
        match major {
            ..11 => None,
            11 if self == NvJitLink => None,
            13.. if self != Cudnn => Some(name),
            _ => Some(format!("{name}-cu{major}")),
        }
    }
}

impl fmt::Display for Component {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.spec().title)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn releases(component: Component, version: &str, beside: Option<(u32, u32)>) -> String {
        let beside = beside.map(|(major, minor)| Release::new(major, minor));
        component.releases_of(&Version::parse(version).unwrap(), beside).unwrap().to_string()
    }

    #[test]
    fn each_component_has_its_own_spec() {
        for component in Component::all() {
            assert_eq!(component.key(), format!("{component:?}").to_lowercase());
            let needs = component.with_needs();
            assert!(needs.iter().all(|it| *it == component || it.loads_before(component)));
        }
    }

    #[test]
    fn a_library_version_tells_its_toolkit() {
        assert_eq!(releases(Cublas, "11.3.0.106", None), "11.1");
        assert_eq!(releases(Cublas, "13.1.0.3", None), "13.0");
        assert_eq!(releases(Cusparse, "12.3.1.170", None), "12.4");
        assert_eq!(releases(Curand, "10.3.5.147", None), "12.4");
        assert_eq!(releases(Cusparse, "11.6.0.109", Some((11, 3))), "11.3");
        assert_eq!(releases(Cublas, "13.9.0.1", None), "13.2 to 13.x");
        assert_eq!(releases(Curand, "10.5.0.1", Some((14, 0))), "14.0");
    }

    #[test]
    fn the_two_tables_agree() {
        for (row, component) in RELEASES.iter().flat_map(|row| Component::all().map(|c| (row, c))) {
            let Numbering::Own(column) = component.spec().numbering else { continue };
            let version = row.libraries[column];
            assert_eq!(releases(component, version, None), row.release.to_string());
            let file = format!("lib{}.so.{version}", component.spec().stem);
            let abi = crate::table::Name::parse(&file).unwrap().abi;
            assert!(component.releases_with(&abi).contains(Span::exactly(row.release)), "{file}");
        }
    }
}
