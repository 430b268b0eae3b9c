//! The messages of dyld.

use super::Clue;
use super::line::{Line, beyond_files, stated, undefined, wrong_processor};
use crate::{Finding, code, names};

pub(super) fn read(line: &Line<'_>) -> Option<Clue<'static>> {
    let library = line.library();
    let blocks = [
        "not valid for use in process",
        "disallowed by system policy",
        "code signature invalid",
        "missing code signature",
        "no cdhash",
    ];
    if line.has_any(&blocks) {
        let summary =
            format!("macOS refused {library} for its signature, or because it is quarantined");
        let finding = Finding::error(code::BLOCKED_BY_POLICY, summary)
            .fix("if it was downloaded and you trust it: xattr -d com.apple.quarantine FILE")
            .fix(
                "else sign it, by the same team as a hardened JVM: codesign --force --sign ID FILE",
            );
        return Some(beyond_files(finding));
    }
    if line.has("which is newer than running OS") {
        let version = line.after("built for macOS ").unwrap_or("of a later version");
        let summary = format!("{library} is built for macOS {version}, and that system is older");
        return Some(beyond_files(
            Finding::error(code::OS_TOO_OLD, summary).fix("update macOS, or use an older build"),
        ));
    }
    if line.has_any(&[
        "incompatible architecture",
        "missing compatible architecture",
        "but wrong architecture",
    ]) {
        let sides = line.after("(have ").zip(line.after("need "));
        let detail = sides.map(|(have, need)| format!(": it is {have}, not {need}"));
        return Some(wrong_processor(library, &detail.unwrap_or_default()));
    }
    if let Some(name) = line.after("Library not loaded: ") {
        let needer = if library == names::leaf(name) { "a native library" } else { library };
        return Some(line.missing(needer, name));
    }
    if let Some(symbol) = line.after("Symbol not found: ").or_else(|| {
        line.after("symbol not found in flat namespace").map(|s| s.trim_start_matches('('))
    }) {
        return Some(undefined(library, symbol));
    }
    line.has("not a mach-o file").then(|| {
        let summary =
            format!("{library} is not a macOS library: it is damaged, or for another system");
        stated(Finding::error(code::FILE_DAMAGED, summary).fix(crate::wording::fix::COPY_AGAIN))
    })
}
