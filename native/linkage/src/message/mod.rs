//! Reads the messages of loaders and JVMs. A clue claims no more than its line says.

mod any_system;
mod line;
mod linux;
mod macos;
mod windows;

use line::Line;

use crate::{Catalog, Finding, code, names, wording};

/// More findings than this would not fit a screen.
const MOST_CLUES: usize = 20;

/// How a clue stands to an examination of the files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Trust {
    /// The message has other causes too, and files that are sound rule this one out.
    Guess,
    /// The message is plain, but the files can say more.
    Stated,
    /// Files can't show this cause.
    BeyondFiles,
}

/// The library that a message says was not found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Wanted {
    /// The argument of `System.loadLibrary`.
    JavaLibrary(String),
    /// A name that was given to `dlopen`.
    Library(String),
    Dependency {
        name: String,
        needer: String,
    },
}

pub(crate) struct Clue<'a> {
    pub finding: Finding,
    pub trust: Trust,
    pub wanted: Option<Wanted>,
    pub line: &'a str,
}

impl Clue<'_> {
    fn new(trust: Trust, finding: Finding) -> Self {
        Self { finding, trust, wanted: None, line: "" }
    }
}

pub(crate) fn clues<'a>(catalog: &dyn Catalog, log: &'a str) -> Vec<Clue<'a>> {
    let mut clues: Vec<Clue<'a>> = Vec::new();
    for text in log.lines().filter(|text| !is_noise(text)) {
        let line = Line::new(text, catalog);
        let readers =
            [any_system::own_report, macos::read, windows::read, linux::read, any_system::read];
        let from_catalog = || Some(Clue::new(Trust::BeyondFiles, catalog.read_message(line.text)?));
        let Some(clue) = readers.iter().find_map(|read| read(&line)).or_else(from_catalog) else {
            continue;
        };
        if clues.iter().all(|known| known.finding.summary != clue.finding.summary) {
            clues.push(Clue { line: text, ..clue });
        }
        if clues.len() == MOST_CLUES {
            break;
        }
    }
    // Loaders try java.library.path and then their own copy, whose failure is the cause.
    let lines: Vec<_> = clues
        .iter()
        .filter(|c| !matches!(c.wanted, Some(Wanted::JavaLibrary(_))))
        .map(|c| c.line)
        .collect();
    clues.retain(|clue| match &clue.wanted {
        Some(Wanted::JavaLibrary(name)) => !lines.iter().any(|line| line.contains(name)),
        _ => true,
    });
    clues
}

/// A frame of a stack trace, or the system's words as one of Tenon's own reports quotes them.
fn is_noise(line: &str) -> bool {
    let line = line.trim_start();
    line.is_empty() || line.starts_with("at ") || line.starts_with("system    ")
}

/// The findings of the clues, or `UNKNOWN` if there are none.
pub(crate) fn conclude(clues: Vec<Clue<'_>>, log: &str) -> Vec<Finding> {
    let quote = |line| wording::shorten(without_exception(line), 500);
    if !clues.is_empty() {
        let quoted = |clue: Clue<'_>| match clue.line {
            line if line.contains(&clue.finding.summary) => clue.finding,
            line => clue.finding.evidence("system", wording::shorten(without_exception(line), 500)),
        };
        return clues.into_iter().map(quoted).collect();
    }
    let is_load_failure =
        |line: &&str| line.contains("UnsatisfiedLinkError") || line.contains("dlopen");
    let mut lines = log.lines().filter(|line| !is_noise(line));
    vec![match lines.clone().rfind(is_load_failure) {
        Some(line) => Finding::error(
            code::UNKNOWN,
            format!(
                "a library failed to load for a cause that is not known: {}",
                wording::shorten(quote(line), 200)
            ),
        )
        .evidence("system", quote(line))
        .fix("run explain on the library's file, on the machine where it failed"),
        None => {
            let finding =
                Finding::warning(code::UNKNOWN, "the text shows no failure to load a library");
            let finding =
                lines.next().into_iter().fold(finding, |f, line| f.evidence("system", quote(line)));
            finding.fix("give the whole stack trace, with each \"Caused by\", from the first failure of the process")
        }
    }]
}

/// What follows the name of a Java exception, if the line has one.
pub(crate) fn without_exception(line: &str) -> &str {
    let after = ["LinkError: ", "LoadError: "].iter().find_map(|marker| line.rsplit_once(marker));
    after.map_or(line, |(_, message)| message).trim()
}

/// The first absolute path of a library in a line, whatever its language.
pub(crate) fn file_in(line: &str) -> Option<&str> {
    let is_absolute = |path: &str| {
        matches!(path.as_bytes(), [b'/', ..] | [b'\\', b'\\', ..] | [_, b':', b'\\' | b'/', ..])
    };
    let message = without_exception(line);
    // The JVM starts its message with the file's path, and an extracted file can have any name.
    let leading = message.split_once(": ").map(|(path, _)| path).filter(|_| message != line.trim());
    let fields = message
        .split(": ")
        .chain(message.split(['"', '\'', '(', ')', ',']))
        .chain(message.split(' '));
    let mut libraries = fields
        .map(str::trim)
        .filter(|f| names::Parts::of(names::leaf(f)).is_some() && !f.contains(": "));
    leading.filter(|path| is_absolute(path)).or_else(|| libraries.find(|path| is_absolute(path)))
}
