//! What the name of a library tells.

use std::path::Path;

/// The last part of a path from any system.
pub(crate) fn leaf(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

pub(crate) fn of_path(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

/// A library's file name, in the parts that say which library it is and which version.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Parts<'a> {
    pub stem: &'a str,
    pub extension: &'static str,
    pub has_version: bool,
}

impl<'a> Parts<'a> {
    /// Knows `libssl.so.1.1`, `libpython3.so`, `libssl.3.dylib`, `libssl-3.dll` and `cudnn64_8.dll`.
    pub fn of(name: &'a str) -> Option<Self> {
        let lower = name.to_ascii_lowercase();
        let (end, extension) = [".dll", ".dylib", ".jnilib", ".so"]
            .into_iter()
            .find_map(|extension| Some((lower.strip_suffix(extension)?.len(), extension)))
            .or_else(|| {
                let end = name.find(".so.")?;
                name[end + 4..].starts_with(|c: char| c.is_ascii_digit()).then_some((end, ".so"))
            })?;
        let mut stem = &name[..end];
        while let Some((rest, number)) = stem.rsplit_once(['.', '-', '_'])
            && !number.is_empty()
            && number.bytes().all(|byte| byte.is_ascii_digit())
        {
            stem = rest;
        }
        Some(Self { stem, extension, has_version: stem.len() + extension.len() < name.len() })
    }
}

/// Whether two names are of one library, whatever their versions.
pub(crate) fn are_related(a: &str, b: &str) -> bool {
    Parts::of(a).zip(Parts::of(b)).is_some_and(|(a, b)| {
        a.extension == b.extension
            && (a.stem == b.stem || a.extension == ".dll" && a.stem.eq_ignore_ascii_case(b.stem))
    })
}

pub(crate) fn has_version(name: &str) -> bool {
    Parts::of(name).is_some_and(|parts| parts.has_version)
}

/// The numbers in a version such as `GLIBC_2.2.5`, for sorting.
pub(crate) fn numbers(text: &str) -> Vec<u32> {
    text.split(|c: char| !c.is_ascii_digit()).filter_map(|part| part.parse().ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn relates_versions_of_one_library() {
        for (a, b) in [
            ("libssl.so.1.1", "libssl.so.3"),
            ("libssl.so", "libssl.so.3"),
            ("libz.so", "libz-1.2.so"),
            ("libssl.1.1.dylib", "libssl.3.dylib"),
            ("nvrtc64_110_0.dll", "NVRTC64_112_0.DLL"),
        ] {
            assert!(are_related(a, b), "{a} {b}");
        }
    }

    #[test]
    fn keeps_other_libraries_apart() {
        for (a, b) in [
            ("libcublas.so.11", "libcublasLt.so.11"),
            ("libnvrtc.so.12", "libnvrtc.alt.so.12"),
            ("libnvrtc.so.12", "libnvrtc-builtins.so.12.4"),
            ("libssl.so.3", "libssl3.so"),
            ("libssl.so.3", "libssl.so.bak"),
            ("libssl.so.3", "libssl.3.dylib"),
            ("cudart32_110.dll", "cudart64_110.dll"),
            ("codec1.dll", "codec2.dll"),
        ] {
            assert!(!are_related(a, b), "{a} {b}");
        }
    }
}
