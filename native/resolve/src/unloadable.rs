//! Opens one file, or says why it won't load.

use std::path::Path;

use tenon_linkage::{Binary, Finding, code};

use crate::os::Mapped;
use crate::watch::Watch;

/// Leaves `watch` inside the file, for a caller that goes on to call it.
pub(crate) fn open(file: &Path, watch: &mut dyn Watch) -> Result<Mapped, Finding> {
    let path = file.display();
    if let Some(misdeed) = watch.misdeed(file) {
        return Err(Finding::error(code::UNKNOWN, format!("{path} {misdeed}"))
            .fix("reinstall it, or remove it: any program that uses it may meet the same end"));
    }
    // The loader blocks on a FIFO, and a truncated file ends the process with SIGBUS.
    if let Err(error) = Binary::read(file) {
        return Err(
            Finding::error(code::FILE_DAMAGED, format!("{path} {error}")).fix("reinstall it")
        );
    }
    watch.enter(file);
    Mapped::open(file).map_err(|text| {
        Finding::error(code::UNKNOWN, format!("{path} can't be loaded")).evidence("system", text)
    })
}
