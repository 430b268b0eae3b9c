//! Explains the native libraries of a jar, which often holds a build for each platform.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::rc::Rc;

use serde_json::Value;

use crate::binary::Kind;
use crate::diagnose::{group_by, platform};
use crate::explainer::Outcome;
use crate::files::{Files, Library};
use crate::wording::{self, distinct, list};
use crate::{Explainer, Finding, Loaded, ReadError, Report, Severity, code, names};

pub(crate) fn explain(
    explainer: &Explainer<'_>,
    archive: &str,
    folder: &Path,
    extracted: &[PathBuf],
) -> Report {
    let (files, host) = (Files::default(), &explainer.host);
    let name = names::leaf(archive);
    let (mut libraries, mut unreadable) = (Vec::new(), Vec::new());
    for path in extracted {
        match files.open(path, host.arch) {
            Ok(library) if library.binary.kind == Kind::Library => libraries.push(library),
            Ok(_) => {}
            Err(error) => unreadable.push((path, error)),
        }
    }
    let distance = |library: &Rc<Library>| platform::distance(&library.binary, host);
    let nearest = libraries.iter().map(distance).min();
    let (chosen, others): (Vec<_>, Vec<_>) =
        libraries.into_iter().partition(|library| Some(distance(library)) == nearest);
    let as_loaded = |library: &Rc<Library>| Loaded {
        name: library.binary.soname.clone().unwrap_or_else(|| library.file_name()),
        path: library.path.clone(),
    };
    let companions: Vec<_> = chosen.iter().map(as_loaded).collect();

    let mut outcome = Outcome::default();
    let platforms =
        |of: &[Rc<Library>]| list(distinct(of.iter().map(|l| platform::of(&l.binary))), 12);
    let fits = chosen.iter().any(|library| platform::fits(&library.binary, host));
    if chosen.is_empty() && unreadable.is_empty() {
        let summary = format!("{name} holds no native library");
        let fix = "add the project's jar of native libraries; it often has a classifier such as linux-x86_64";
        outcome.findings.push(Finding::error(code::LIBRARY_NOT_FOUND, summary).fix(fix));
    } else if !chosen.is_empty() && !fits {
        let this = format!("{} {}", host.os(), host.arch);
        let is_near = chosen.iter().any(|library| library.binary.format == host.format);
        let severity = if is_near { Severity::Error } else { Severity::Warning };
        let summary = format!("{name} has no library for {this}, only for {}", platforms(&chosen));
        let finding = Finding::new(code::WRONG_PLATFORM, severity, summary);
        outcome
            .findings
            .push(finding.fix(format!("to run it here, use the project's jar for {this}")));
    }
    for library in &chosen {
        explainer.examine(&files, Rc::clone(library), &companions, &mut outcome);
    }
    for (path, error) in unreadable {
        let is_among_chosen = chosen.iter().any(|library| Some(library.folder()) == path.parent());
        let finding = platform::unreadable(path, &error);
        match (chosen.is_empty(), is_among_chosen, &*error) {
            // It may be for a system such as AIX, whose format isn't read here.
            (false, false, ReadError::UnknownFormat) => {}
            (false, false, _) => {
                outcome.findings.push(Finding { severity: Severity::Warning, ..finding })
            }
            _ => outcome.findings.push(finding),
        }
    }
    outcome.findings = condense(outcome.findings, name);
    if !others.is_empty() {
        let count = wording::libraries(others.len());
        let summary = format!("{name} also holds {count} for other systems, not examined");
        outcome
            .findings
            .push(Finding::info(code::NOT_JUDGED, summary).evidence("for", platforms(&others)));
    }
    rename(
        outcome.into_report(),
        &format!("{}{MAIN_SEPARATOR}", folder.display()),
        &format!("{archive}!/"),
    )
}

/// Keeps the report to a screen when many libraries have the same kind of finding.
fn condense(findings: Vec<Finding>, archive: &str) -> Vec<Finding> {
    let kinds = group_by(findings, |finding| (finding.code.clone(), finding.severity));
    let merge = |((code, _), mut same): ((String, Severity), Vec<Finding>)| {
        if code == code::NOT_JUDGED && same.len() > 1 {
            let rows = same.iter().flat_map(|finding| finding.evidence.clone());
            same[0].evidence = distinct(rows.filter(|row| !row.starts_with("assumed")));
            same[0].evidence.sort();
            same[0].evidence.truncate(8);
            same[0].summary = format!(
                "some of what the libraries in {archive} need cannot be judged from this host"
            );
            same.truncate(1);
        } else if same.len() > 4 {
            let rest = same.split_off(1);
            same[0].summary += &format!("; {} more like it in {archive}", rest.len());
            same[0]
                .evidence
                .extend(rest.iter().map(|finding| format!("also: {}", finding.summary)));
        }
        same
    };
    kinds.into_iter().flat_map(merge).collect()
}

/// Replaces the temporary folder by the archive's name, wherever the report has it.
fn rename(report: Report, folder: &str, archive: &str) -> Report {
    fn replace(value: &mut Value, change: &dyn Fn(&mut String)) {
        match value {
            Value::String(text) => change(text),
            Value::Array(items) => items.iter_mut().for_each(|item| replace(item, change)),
            Value::Object(fields) => fields.values_mut().for_each(|item| replace(item, change)),
            _ => {}
        }
    }
    let change = |text: &mut String| *text = text.replace(folder, archive);
    let mut report = report;
    for finding in &mut report.findings {
        let lines = finding.evidence.iter_mut().chain(&mut finding.fixes);
        lines.chain([&mut finding.summary]).for_each(change);
    }
    report.details.values_mut().for_each(|value| replace(value, &change));
    report
}
