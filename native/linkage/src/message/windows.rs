//! The messages of Windows, which never name the dependency or procedure at fault.

use super::Clue;
use super::line::{Line, ON_THE_FILE, beyond_files, guess, stated, wrong_processor};
use crate::{Finding, code};

pub(super) fn read(line: &Line<'_>) -> Option<Clue<'static>> {
    let library = line.library();
    let has_error = |number| line.after("LoadLibrary failed with error ") == Some(number);
    let about = |code, predicate: &str| Finding::error(code, format!("{library} {predicate}"));
    if line.has("Can't find dependent libraries") {
        let predicate = "needs a DLL that was not found; the message does not say which";
        return Some(stated(about(code::DEPENDENCY_MISSING, predicate).fix(ON_THE_FILE)));
    }
    if line.has("The specified module could not be found") || has_error("126") {
        let predicate = "or a DLL that it needs was not found; the message does not say which";
        return Some(guess(about(code::DEPENDENCY_MISSING, predicate).fix(ON_THE_FILE)));
    }
    if line.has("The specified procedure could not be found") || has_error("127") {
        let predicate =
            "needs a procedure that one of its DLLs lacks; the message does not say which";
        let fix = "look for an older copy of one of its DLLs earlier on PATH";
        return Some(stated(about(code::SYMBOL_MISSING, predicate).fix(ON_THE_FILE).fix(fix)));
    }
    if let Some((_, sides)) =
        line.text.split_once(": Can't load ").filter(|_| line.has(".dll on a"))
    {
        return Some(wrong_processor(library, &format!(": {sides}")));
    }
    if line.has("is not a valid Win32 application") || has_error("193") {
        let predicate = "or a DLL that it needs is for another processor, or is damaged";
        return Some(guess(about(code::WRONG_PLATFORM, predicate).fix(ON_THE_FILE)));
    }
    let blocks = [
        "Application Control policy has blocked",
        "blocked by group policy",
        "contains a virus",
        "Device Guard",
        ".dll: Access is denied",
    ];
    line.has_any(&blocks).then(|| {
        let fix = "ask for the file to be allowed, or load it from a folder that the policy trusts";
        beyond_files(
            about(
                code::BLOCKED_BY_POLICY,
                "was blocked by a Windows policy, its permissions or a virus scanner",
            )
            .fix(fix),
        )
    })
}
