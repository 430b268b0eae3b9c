//! Libraries that were built for the other C library.

use super::symbols::Unbound;
use crate::walk::Walk;
use crate::wording::fix;
use crate::{Binary, Finding, Libc, Severity, code};

/// `glibc` or `musl`, if the binary shows which it was linked with.
pub(super) fn linked_with(binary: &Binary) -> Option<&'static str> {
    binary.needed.iter().find_map(|needed| family(&needed.name))
}

fn family(name: &str) -> Option<&'static str> {
    if name == "libc.so.6" || name.starts_with("ld-linux") {
        Some("glibc")
    } else if name == "libc.so" || name.starts_with("libc.musl-") || name.starts_with("ld-musl-") {
        Some("musl")
    } else {
        None
    }
}

pub(super) fn of_host(libc: Option<Libc>) -> Option<&'static str> {
    match libc? {
        Libc::Glibc(..) => Some("glibc"),
        Libc::Musl => Some("musl"),
        Libc::Bionic => None,
    }
}

/// Returns the libraries that fail for this cause, and so need no other finding.
pub(super) fn check(
    walk: &Walk<'_>,
    unbound: &[Unbound],
    findings: &mut Vec<Finding>,
) -> Vec<usize> {
    let Some(host) = of_host(walk.host.libc) else { return Vec::new() };
    let mut hopeless = Vec::new();
    for node in walk.untrusted() {
        let library = &walk.nodes[node].library;
        let Some(other) = linked_with(&library.binary).filter(|other| *other != host) else {
            continue;
        };
        let gaps = walk.gaps.iter().filter(|gap| gap.needer == node && family(&gap.name).is_some());
        let imports = unbound.iter().filter(|symbol| symbol.needer == node).map(|s| &s.import);
        let imports =
            imports.filter(|i| i.version.as_ref().is_some_and(|v| v.starts_with("GLIBC_")));
        let missing = gaps.map(|gap| &gap.name).chain(imports.map(|import| &import.name));
        let missing = crate::wording::list(missing, 6);

        let predicate = format!("is built for {other}, but this system uses {host}");
        let mut finding = walk.finding(code::WRONG_LIBC, node, predicate);
        finding = finding.evidence("file", library.path.display());
        // musl takes a library that was built for glibc, if it has all the symbols.
        if missing.is_empty() {
            finding.severity = Severity::Warning;
        } else {
            finding = finding.evidence("missing", missing);
            hopeless.push(node);
        }
        findings.push(finding.fix(fix::LIBC));
    }
    hopeless
}
