//! Whether a file is a library for this process at all.

use std::io::ErrorKind;
use std::path::Path;

use super::copies::fault;
use super::libc;
use crate::files::Library;
use crate::wording::{fix, list};
use crate::{Binary, Finding, Host, ReadError, code, names};

fn os(binary: &Binary) -> &'static str {
    // Not every system marks its files, but each numbers its C library differently.
    let has_other_libc =
        |name: &str| name.strip_prefix("libc.so.").is_some_and(|number| !number.starts_with('6'));
    match binary.elf.other_os.or(binary.macho.other_os) {
        Some(marked) => marked,
        None if binary.elf.version_needs.iter().any(|need| need.version == "LIBC") => "Android",
        None if binary.needed.iter().any(|needed| has_other_libc(&needed.name)) => "another Unix",
        None => binary.format.os(),
    }
}

/// Such as `Linux aarch64`.
pub(crate) fn of(binary: &Binary) -> String {
    match binary.macho.slices.as_slice() {
        [] => format!("{} {}", os(binary), binary.arch),
        slices => format!("{} {}", os(binary), list(slices, 4)),
    }
}

pub(crate) fn fits(binary: &Binary, host: &Host) -> bool {
    // A library for Android need not be marked as one.
    let same_os = os(binary) == host.os() || os(binary) == host.format.os();
    same_os && (binary.format, binary.arch) == (host.format, host.arch)
}

/// How well a binary suits the host, for choosing among builds of one library. Less is better.
pub(crate) fn distance(binary: &Binary, host: &Host) -> u8 {
    match (libc::linked_with(binary), libc::of_host(host.libc)) {
        _ if !fits(binary, host) => 2,
        (Some(linked), Some(used)) if linked != used => 1,
        _ => 0,
    }
}

/// Says that a library is for another platform. A file of another format is being inspected, not
/// loaded, unless `was_loaded` says otherwise; for it this is only a warning.
pub(crate) fn mismatch(library: &Library, host: &Host, was_loaded: bool) -> Finding {
    let (name, built_for) = (library.file_name(), of(&library.binary));
    let this = format!("{} {}", host.os(), host.arch);
    let summary = format!("{name} is for {built_for}, but this process is {this}");
    if library.binary.format != host.format && !was_loaded {
        return Finding::warning(
            code::WRONG_PLATFORM,
            summary + ": it is judged by its files alone",
        );
    }
    let finding = Finding::error(code::WRONG_PLATFORM, summary)
        .evidence("file", library.path.display())
        .fix(format!("use its build for {this}"));
    match os(&library.binary) == host.os() {
        true => finding.fix(format!("or run a JVM built for {built_for}, if this machine can")),
        false => finding,
    }
}

/// Says why the file that was asked about can't be read.
pub(crate) fn unreadable(path: &Path, error: &ReadError) -> Finding {
    let described = format!("{} {}", path.display(), fault(path, error));
    match error {
        ReadError::Io(error) if error.kind() == ErrorKind::PermissionDenied => {
            Finding::error(code::BLOCKED_BY_POLICY, described)
                .fix("let this user read the file and enter its folders")
        }
        ReadError::Io(_) if path.is_symlink() => Finding::error(code::LIBRARY_NOT_FOUND, described)
            .fix("point the link at the library, or install it again"),
        ReadError::Io(error)
            if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
        {
            Finding::error(code::LIBRARY_NOT_FOUND, format!("{} does not exist", path.display()))
                .fix(format!("give the full path of {}", names::of_path(path)))
        }
        ReadError::Io(_) => Finding::error(code::UNKNOWN, described),
        ReadError::TooLarge => Finding::warning(code::NOT_JUDGED, described),
        _ => Finding::error(code::FILE_DAMAGED, described).fix(fix::COPY_AGAIN),
    }
}
