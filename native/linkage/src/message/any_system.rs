//! The JVM's own messages, and Tenon's.

use super::line::{Line, beyond_files, stated};
use super::{Clue, Wanted, without_exception};
use crate::{Finding, code, names};

/// The first line of one of Tenon's reports is a diagnosis already.
pub(super) fn own_report(line: &Line<'_>) -> Option<Clue<'static>> {
    let (summary, code) = without_exception(line.text).strip_suffix(']')?.rsplit_once(" [")?;
    let is_failure = line.has("NativeLoadError: ") && code::ALL.contains(&code);
    is_failure.then(|| {
        beyond_files(Finding::error(code, summary).fix("follow the report below that line"))
    })
}

pub(super) fn read(line: &Line<'_>) -> Option<Clue<'static>> {
    let message = without_exception(line.text);
    if let Some(name) =
        line.before(" in java.library.path").filter(|name| line.has(&format!("no {name} in")))
    {
        return Some(not_on_java_library_path(line, name));
    }
    if let Some(path) = message.strip_prefix("Can't load library: ") {
        let summary = format!("the JVM found no library that it could load at {path}");
        let fix = "check that the path is right and that the file exists";
        return Some(stated(Finding::error(code::LIBRARY_NOT_FOUND, summary).fix(fix)));
    }
    if let Some(path) = message.strip_prefix("Expecting an absolute path of the library: ") {
        let summary = format!("System.load was given {path}, which is not an absolute path");
        let fix = "pass an absolute path, or pass a bare name to System.loadLibrary";
        return Some(beyond_files(Finding::error(code::LIBRARY_NOT_FOUND, summary).fix(fix)));
    }
    if line.has("Native Library ") && line.has("loaded in another classloader") {
        let summary = format!(
            "{} is already loaded by another class loader, and the JVM allows only one",
            line.library()
        );
        let fix =
            "load its jar in a class loader that all users share, or give each a copy of the file";
        return Some(beyond_files(Finding::error(code::ALREADY_LOADED, summary).fix(fix)));
    }
    let method = native_method(message).filter(|_| line.has("UnsatisfiedLinkError: "))?;
    let summary = format!("no loaded library implements the native method {method}");
    let finding = Finding::error(code::SYMBOL_MISSING, summary)
        .evidence("wanted", jni_symbol(method))
        .fix("load the library first, from the same class loader; look for an earlier failure that was caught")
        .fix("use the library and the jar of one release; relocating the class also changes the name");
    Some(beyond_files(finding))
}

fn not_on_java_library_path(line: &Line<'_>, name: &str) -> Clue<'static> {
    let mut finding = Finding::error(
        code::LIBRARY_NOT_FOUND,
        format!("the library {name} is in no folder of java.library.path"),
    );
    if let Some(parts) = names::Parts::of(name) {
        let bare = parts.stem.strip_prefix("lib").unwrap_or(parts.stem);
        finding = finding.fix(format!(
            "pass {bare} to System.loadLibrary, which adds the prefix and ending itself"
        ));
    }
    if let Some((_, folders)) = line.text.split_once("java.library.path: ") {
        finding = finding.evidence("searched", crate::wording::shorten(folders, 300));
    }
    let finding = finding.fix(
        "add the jar that holds it for that platform, or name its folder in -Djava.library.path",
    );
    Clue { wanted: Some(Wanted::JavaLibrary(name.into())), ..stated(finding) }
}

/// The method in `'int a.B.c(long)'`, or in the `a.B.c(J)I` of older JVMs.
fn native_method(message: &str) -> Option<&str> {
    let (start, _) = message.split_once('(')?;
    let method = match start.strip_prefix('\'') {
        Some(declaration) => declaration.split_once(' ')?.1,
        None => start,
    };
    let is_identifier = |part: &str| {
        !part.is_empty() && part.chars().all(|c| c.is_alphanumeric() || "_$".contains(c))
    };
    (method.contains('.') && method.split('.').all(is_identifier)).then_some(method)
}

fn jni_symbol(method: &str) -> String {
    let mangled = method.encode_utf16().map(|unit| match u8::try_from(unit) {
        Ok(b'.') => "_".into(),
        Ok(b'_') => "_1".into(),
        Ok(byte) if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("_0{unit:04x}"),
    });
    format!("Java_{}", mangled.collect::<String>())
}
