//! The self-test: what a port to a new platform or C library is most likely to get wrong.

use std::ffi::c_char;
use std::fmt::Write;
use std::panic::{catch_unwind, resume_unwind};

use super::{TENON_FOUND_ERROR, TENON_OK, answer};
use crate::failure::Result;

type Check = fn() -> Result<bool>;

const CHECKS: &[(&str, Check)] = &[("unwinding", unwinding)];

/// Checks that the library works on this machine's CPU.
///
/// Returns TENON_OK, or TENON_FOUND_ERROR if a result is wrong. The output has a line for each
/// check, for people to read.
///
/// # Safety
/// `output` is NULL or may be written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenon_self_test(output: *mut *mut c_char) -> i32 {
    // SAFETY: the caller makes the same promise.
    unsafe { answer(output, || run(CHECKS)) }
}

fn run(checks: &[(&str, Check)]) -> Result<(i32, String)> {
    let (mut status, mut text) = (TENON_OK, String::new());
    for (name, check) in checks {
        let passed = check()?;
        if !passed {
            status = TENON_FOUND_ERROR;
        }
        let _ = writeln!(text, "{name}: {}", if passed { "ok" } else { "WRONG" });
    }
    Ok((status, text))
}

/// `resume_unwind` skips the panic hook, so nothing is printed.
fn unwinding() -> Result<bool> {
    Ok(catch_unwind(|| resume_unwind(Box::new(7))).is_err_and(|payload| payload.is::<i32>()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_wrong_result_fails_the_whole() {
        let outcome = run(&[("first", || Ok(false)), ("second", || Ok(true))]).unwrap();
        assert_eq!(outcome, (TENON_FOUND_ERROR, "first: WRONG\nsecond: ok\n".into()));
    }
}
