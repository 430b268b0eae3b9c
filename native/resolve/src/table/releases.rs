//! The limits of each CUDA release, and the library versions that it first shipped with.

use std::ops::RangeInclusive;

use super::Os;
use crate::version::{Release, Span};

/// The first release that NVIDIA put on PyPI.
pub(super) const FIRST_WHEELS: Release = Release::new(11, 7);

/// One CUDA release.
pub(crate) struct Row {
    pub release: Release,
    /// The oldest driver that compiles this release's PTX, on Linux and on Windows.
    drivers: [&'static str; 2],
    pub ptx: Release,
    /// The GPUs that it compiles for, as in `sm_75`.
    pub sm: RangeInclusive<u32>,
    /// The versions of cuBLAS, cuFFT, cuRAND, cuSPARSE and cuSOLVER.
    pub libraries: [&'static str; 5],
}

const fn row(
    release: (u32, u32),
    drivers: [&'static str; 2],
    ptx: (u32, u32),
    sm: RangeInclusive<u32>,
    libraries: [&'static str; 5],
) -> Row {
    let (release, ptx) = (Release::new(release.0, release.1), Release::new(ptx.0, ptx.1));
    Row { release, drivers, ptx, sm, libraries }
}

/// Oldest first. There was no toolkit 12.7, but driver 565 reports that version.
#[rustfmt::skip]
pub(crate) static RELEASES: &[Row] = &[
    row((10, 0), ["410.48", "411.31"], (6, 3), 30..=75,  ["10.0.130", "10.0.130", "10.0.130", "10.0.130", "10.0.130"]),
    row((10, 1), ["418.39", "418.96"], (6, 4), 30..=75,  ["10.1.0",  "10.1.0",  "10.1.0",  "10.1.0", "10.1.0"]),
    row((10, 2), ["440.33", "441.22"], (6, 5), 30..=75,  ["10.2.2",  "10.1.2",  "10.1.2",  "10.3.1", "10.3.0"]),
    row((11, 0), ["450.51", "451.48"], (7, 0), 35..=80,  ["11.0.0",  "10.1.3",  "10.2.0",  "11.0.0", "10.4.0"]),
    row((11, 1), ["455.23", "456.38"], (7, 1), 35..=86,  ["11.2.1",  "10.3.0",  "10.2.2",  "11.2.0", "11.0.0"]),
    row((11, 2), ["460.27", "460.82"], (7, 2), 35..=86,  ["11.3.1",  "10.4.0",  "10.2.3",  "11.3.1", "11.0.2"]),
    row((11, 3), ["465.19", "465.89"], (7, 3), 35..=86,  ["11.4.2",  "10.4.2",  "10.2.4",  "11.5.0", "11.1.1"]),
    row((11, 4), ["470.42", "471.11"], (7, 4), 35..=87,  ["11.5.2",  "10.5.0",  "10.2.5",  "11.6.0", "11.2.0"]),
    row((11, 5), ["495.29", "496.04"], (7, 5), 35..=87,  ["11.7.3",  "10.6.0",  "10.2.6",  "11.7.0", "11.2.1"]),
    row((11, 6), ["510.39", "511.23"], (7, 6), 35..=87,  ["11.8.1",  "10.7.0",  "10.2.9",  "11.7.1", "11.3.2"]),
    row((11, 7), ["515.43", "516.01"], (7, 7), 35..=87,  ["11.10.1", "10.7.2",  "10.2.10", "11.7.3", "11.3.5"]),
    row((11, 8), ["520.61", "520.06"], (7, 8), 35..=90,  ["11.11.3", "10.9.0",  "10.3.0",  "11.7.5", "11.4.1"]),
    row((12, 0), ["525.60", "527.41"], (8, 0), 50..=90,  ["12.0.1",  "11.0.0",  "10.3.1",  "12.0.0", "11.4.2"]),
    row((12, 1), ["530.30", "531.14"], (8, 1), 50..=90,  ["12.1.0",  "11.0.2",  "10.3.2",  "12.0.2", "11.4.4"]),
    row((12, 2), ["535.54", "536.25"], (8, 2), 50..=90,  ["12.2.1",  "11.0.8",  "10.3.3",  "12.1.1", "11.5.0"]),
    row((12, 3), ["545.23", "545.84"], (8, 3), 50..=90,  ["12.3.2",  "11.0.11", "10.3.4",  "12.1.3", "11.5.3"]),
    row((12, 4), ["550.54", "551.61"], (8, 4), 50..=90,  ["12.4.2",  "11.2.0",  "10.3.5",  "12.3.0", "11.6.0"]),
    row((12, 5), ["555.42", "555.85"], (8, 5), 50..=90,  ["12.5.2",  "11.2.3",  "10.3.6",  "12.4.1", "11.6.2"]),
    row((12, 6), ["560.28", "560.76"], (8, 5), 50..=90,  ["12.6.0",  "11.2.6",  "10.3.7",  "12.5.2", "11.6.4"]),
    row((12, 8), ["570.26", "570.65"], (8, 7), 50..=120, ["12.8.3",  "11.3.3",  "10.3.9",  "12.5.7", "11.7.2"]),
    row((12, 9), ["575.51", "576.02"], (8, 8), 50..=121, ["12.9.0",  "11.4.0",  "10.3.10", "12.5.9", "11.7.4"]),
    row((13, 0), ["580.65", "580"],    (9, 0), 75..=121, ["13.0.0",  "12.0.0",  "10.4.0",  "12.6.2", "12.0.3"]),
    row((13, 1), ["590.44", "590"],    (9, 1), 75..=121, ["13.2.0",  "12.1.0",  "10.4.1",  "12.7.2", "12.0.7"]),
    row((13, 2), ["595.45", "595"],    (9, 2), 75..=121, ["13.3.0",  "12.2.0",  "10.4.2",  "12.7.9", "12.1.0"]),
];

impl Release {
    /// The last row that isn't newer than this release.
    fn nearest_row(self) -> &'static Row {
        RELEASES.iter().rfind(|row| row.release <= self).unwrap_or(&RELEASES[0])
    }

    fn row(self) -> Option<&'static Row> {
        RELEASES.iter().find(|row| row.release == self)
    }

    /// The newest PTX that this release writes, and that its driver compiles.
    pub(crate) fn ptx(self) -> Option<Release> {
        self.row().map(|row| row.ptx)
    }

    pub(crate) fn is_past_table(self) -> bool {
        RELEASES.last().is_some_and(|last| self > last.release)
    }

    /// Whether a driver for this release compiles this version of PTX. One that the table lacks
    /// is left to answer for itself.
    pub(crate) fn reads_ptx(self, ptx: Release) -> bool {
        self.ptx().is_none_or(|newest| ptx <= newest)
    }

    /// Whether a driver for this release compiles the PTX that `toolkit` writes.
    pub(crate) fn reads_ptx_of(self, toolkit: Release) -> bool {
        toolkit <= self || self.ptx().is_some_and(|newest| Some(newest) == toolkit.ptx())
    }

    /// The newest release that suits a driver and a GPU, if either sets a bound. A driver
    /// older than every wheel still runs those of its major version.
    pub(crate) fn newest_for(driver: Option<Release>, sm: Option<u32>) -> Option<Release> {
        let dropped = RELEASES.iter().position(|row| sm.is_some_and(|sm| sm < *row.sm.start()));
        let for_gpu = dropped.map(|index| RELEASES[index.saturating_sub(1)].release);
        let for_driver = driver.map(|driver| match driver {
            Release { major: 11, .. } if driver < FIRST_WHEELS => Span::major(11).last,
            _ if driver.is_past_table() => driver,
            _ => driver.nearest_row().release,
        });
        for_driver.into_iter().chain(for_gpu).min()
    }

    /// The first release whose driver compiles this version of PTX.
    pub(crate) fn introducing_ptx(ptx: Release) -> Option<Release> {
        RELEASES.iter().find(|row| row.ptx >= ptx).map(|row| row.release)
    }

    pub(crate) fn oldest_sm(self) -> u32 {
        *self.nearest_row().sm.start()
    }

    /// Whether it has machine code for this GPU. A release newer than the table is trusted to.
    pub fn knows_sm(self, sm: u32) -> bool {
        let row = self.nearest_row();

        sm >= *row.sm.start() && (self.is_past_table() || sm / 10 <= row.sm.end() / 10)
    }

    /// The oldest driver release that runs this one's libraries: since CUDA 11, any of its major.
    pub(crate) fn oldest_driver(self) -> Release {
        if self.major >= 11 { Release::new(self.major, 0) } else { self }
    }

    /// Names the drivers that support this release in full, as in `driver 550.54 or later`.
    pub(crate) fn driver_advice(self, os: Os) -> String {
        match self.row() {
            Some(row) => format!("driver {} or later", row.drivers[usize::from(os == Os::Windows)]),
            None => format!("a driver for CUDA {self} or later"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_shows_this_table() {
        let manual = include_str!("../../../../docs/cuda.md");
        for Row { release, drivers: [linux, windows], ptx, sm, .. } in RELEASES {
            let (oldest, newest) = (sm.start(), sm.end());
            let line =
                format!("| {release} | {linux} | {windows} | {ptx} | {oldest} to {newest} |");
            assert!(manual.contains(&line), "docs/cuda.md lacks {line}");
        }
    }
}
