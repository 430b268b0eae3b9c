//! Picks names out of one line of a log.

use super::{Clue, Trust, Wanted, file_in};
use crate::{Catalog, Finding, code, names, wording};

pub(super) struct Line<'a> {
    pub text: &'a str,
    pub catalog: &'a dyn Catalog,
}

impl<'a> Line<'a> {
    pub fn new(text: &'a str, catalog: &'a dyn Catalog) -> Self {
        Self { text: text[..text.floor_char_boundary(8192)].trim(), catalog }
    }

    pub fn has(&self, phrase: &str) -> bool {
        self.text.contains(phrase)
    }

    pub fn has_any(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.has(phrase))
    }

    /// The field that ends at `marker`. Fields are parted by a colon and a space.
    pub fn before(&self, marker: &str) -> Option<&'a str> {
        let field = self.text.split_once(marker)?.0.rsplit(": ").next()?.trim();
        let is_path = field.starts_with('/') || field.contains(":\\");
        let field = if is_path { field } else { field.rsplit(' ').next()? };
        (!field.is_empty()).then_some(field)
    }

    /// The word that follows `marker`, without quotes.
    pub fn after(&self, marker: &str) -> Option<&'a str> {
        let rest = self.text.split_once(marker)?.1.trim_start_matches([' ', '"', '\'', '`']);
        let word = rest.split([' ', ',', ')', '"', '\'']).next()?.trim_end_matches(':');
        (!word.is_empty()).then_some(word)
    }

    /// The library that the line is about.
    pub fn library(&self) -> &'a str {
        let bare =
            || self.text.split([' ', ':', '"', '\'']).find(|w| names::Parts::of(w).is_some());
        file_in(self.text).or_else(bare).map_or("a native library", names::leaf)
    }

    /// The library named just before `marker`, which may be a dependency of the one being loaded.
    pub fn culprit(&self, marker: &str) -> &'a str {
        let named = self.before(marker).map(names::leaf).filter(|name| name.contains('.'));
        named.filter(|name| !name.ends_with("Error")).unwrap_or_else(|| self.library())
    }

    /// `needer` needs `name`, and the loader didn't find it.
    pub fn missing(&self, needer: &str, name: &str) -> Clue<'static> {
        let title = wording::title(self.catalog, name);
        let summary = format!("{} needs {title}, which was not found", names::leaf(needer));
        let mut finding = Finding::error(code::DEPENDENCY_MISSING, summary);
        finding.fixes = wording::fixes_when_absent(self.catalog, name);
        let finding = finding.fix(format!("install {}, or put its folder on the system's search path; java.library.path does not help", names::leaf(name)));
        Clue {
            wanted: Some(Wanted::Dependency {
                name: name.into(),
                needer: names::leaf(needer).into(),
            }),
            ..stated(finding.fix(ON_THE_FILE))
        }
    }
}

pub(super) const ON_THE_FILE: &str =
    "run explain on the library's file, on that machine, to see all that is wrong";

pub(super) fn stated(finding: Finding) -> Clue<'static> {
    Clue::new(Trust::Stated, finding)
}

pub(super) fn guess(finding: Finding) -> Clue<'static> {
    Clue::new(Trust::Guess, finding)
}

pub(super) fn beyond_files(finding: Finding) -> Clue<'static> {
    Clue::new(Trust::BeyondFiles, finding)
}

/// `library` needs `symbol`, and the loader didn't find it.
pub(super) fn undefined(library: &str, symbol: &str) -> Clue<'static> {
    let summary =
        format!("{} needs the symbol {symbol}, which its dependencies lack", names::leaf(library));
    stated(
        Finding::error(code::SYMBOL_MISSING, summary)
            .fix(wording::fix::SAME_RELEASE)
            .fix(ON_THE_FILE),
    )
}

/// `library` is for another processor; `detail` says which, if the message does.
pub(super) fn wrong_processor(library: &str, detail: &str) -> Clue<'static> {
    let summary = format!("{library} is built for another processor than the JVM{detail}");
    stated(
        Finding::error(code::WRONG_PLATFORM, summary)
            .fix("use its build for the JVM's os.arch, or a JVM that matches it"),
    )
}
