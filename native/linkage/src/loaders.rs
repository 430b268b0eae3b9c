//! The Java libraries that load native code, from `data/loaders.json`. Java reads that table too.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

/// One row of the table. `docs/contributing.md` describes the fields.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Loader {
    pub name: String,
    pub packages: Vec<String>,
    libraries: Vec<String>,
    pub extraction: Option<Extraction>,
    platforms: Option<String>,
    #[serde(default)]
    pub when_absent: Vec<String>,
    #[serde(default)]
    pub optional: bool,
    #[serde(default)]
    pub shares_libraries: bool,
    #[serde(default)]
    pub system_specific: Vec<String>,
    #[serde(default)]
    pub is_operating_system: bool,
    #[serde(default)]
    pub aliases: BTreeMap<String, String>,
    pub messages: Vec<Rule>,
    // Only the agent needs these.
    #[serde(default, rename = "attempts")]
    _attempts: Vec<String>,
    #[serde(default, rename = "main")]
    _main: String,
}

/// Where a loader unpacks its library.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Extraction {
    /// System properties, or environment variables if in capitals. The first that is set counts.
    pub settings: Vec<String>,
    /// The default folder below the user's home, if the default isn't `java.io.tmpdir`.
    pub home: Option<String>,
    /// Only Java needs the class that unpacks.
    #[serde(rename = "by")]
    _by: String,
}

/// A message of a loader, and what it shows.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Rule {
    pub says: Vec<String>,
    #[serde(default)]
    pub generic: bool,
    #[serde(default)]
    pub own: bool,
    #[serde(default)]
    pub when: Vec<String>,
    #[serde(default)]
    pub unless: Vec<String>,
    #[serde(default)]
    pub symptom: bool,
    #[serde(default)]
    pub harmless: bool,
    pub code: String,
    pub summary: String,
    #[serde(default)]
    pub fixes: Vec<String>,
}

pub(crate) static LOADERS: LazyLock<Vec<Loader>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../data/loaders.json")).expect("a test reads it")
});

impl Loader {
    /// The loader whose library a path or a message names.
    pub fn of_library(text: &str) -> Option<&'static Self> {
        LOADERS.iter().find(|loader| loader.is_library_in(text))
    }

    /// The loader whose class a frame or a message names.
    pub fn of_class(text: &str) -> Option<&'static Self> {
        LOADERS.iter().find(|loader| loader.packages.iter().any(|package| text.contains(package)))
    }

    pub fn is_library_in(&self, text: &str) -> bool {
        self.libraries.iter().any(|mark| match mark.strip_suffix('#') {
            Some(start) => {
                text.split(start).skip(1).any(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
            }
            None => text.contains(mark),
        })
    }

    /// How to get its build for a platform.
    pub fn fix_platform(&self, classifier: Option<&str>) -> Option<String> {
        let classifier = classifier.map_or("for this platform".into(), |it| format!("for {it}"));
        Some(self.platforms.as_ref()?.replace("{classifier}", &classifier))
    }
}

pub(crate) const GOOD_FOLDER: &str =
    "a writable folder with room, on a file system that is not noexec";

/// How to make a loader unpack elsewhere. Shading puts `prefix` before its packages, and so before
/// a property that is named after them.
pub(crate) fn fix_extraction(loader: Option<&Loader>, prefix: &str) -> String {
    let known = loader.and_then(|loader| Some((loader, loader.extraction.as_ref()?)));
    let Some((loader, Extraction { settings, home, .. })) =
        known.filter(|it| !it.1.settings.is_empty())
    else {
        return format!("set -Djava.io.tmpdir to {GOOD_FOLDER}");
    };
    let setting = match &settings[0] {
        name if !name.contains(char::is_lowercase) => format!("the environment variable {name}"),
        name if loader.packages.iter().any(|it| name.starts_with(it)) => {
            format!("-D{prefix}{name}")
        }
        name => format!("-D{name}"),
    };
    match home {
        Some(home) => format!(
            "set {setting} to {GOOD_FOLDER}; java.io.tmpdir has no effect while {} can use ~/{home}",
            loader.name
        ),
        None => format!("set {setting} to {GOOD_FOLDER}; its default is java.io.tmpdir"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use tenon_report::code;

    #[test]
    fn each_rule_has_a_known_code_and_a_fix() {
        for loader in LOADERS.iter() {
            for rule in &loader.messages {
                assert!(code::ALL.contains(&rule.code.as_str()), "{}", rule.code);
                assert!(rule.says.iter().all(|it| crate::log::may_tell_of_failure(it)), "{rule:?}");
                assert!(!rule.fixes.is_empty() || !loader.when_absent.is_empty(), "{rule:?}");
            }
        }
    }

    #[test]
    fn each_loader_has_a_sample() {
        let samples = include_str!("../tests/explain/loaders.txt");
        for loader in LOADERS.iter() {
            assert!(samples.contains(&format!("\n## {}\n", loader.name)), "{}", loader.name);
        }
    }
}
