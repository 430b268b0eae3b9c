//! Versions of files, CUDA releases, and ranges of releases.

use std::fmt;

use serde::{Serialize, Serializer};

/// A CUDA release, such as 12.4. PTX versions have the same form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Release {
    pub major: u32,
    pub minor: u32,
}

impl Release {
    pub const fn new(major: u32, minor: u32) -> Self {
        Self { major, minor }
    }

    /// From the form that `cuDriverGetVersion` gives, in which 12040 is 12.4.
    pub fn from_packed(packed: u32) -> Self {
        Self::new(packed / 1000, packed % 1000 / 10)
    }
}

impl fmt::Display for Release {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}.{}", self.major, self.minor)
    }
}

/// A dotted version, such as `12.4.127`. It prints as it was written, since drivers have
/// versions such as `535.54.03`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    parts: Vec<u32>,
    text: String,
}

impl Version {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let number = |part: &str| part.parse().ok().filter(|_| !part.starts_with('+'));
        let parts = text.split('.').map(number).collect::<Option<_>>()?;
        Some(Self { parts, text: text.to_owned() })
    }

    /// The version that `text` starts with.
    pub(crate) fn leading(text: &str) -> Option<Self> {
        let end = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len());
        Self::parse(text[..end].trim_end_matches('.'))
    }

    /// Its numbers, of which there is at least one.
    pub fn parts(&self) -> &[u32] {
        &self.parts
    }

    pub(crate) fn release(&self) -> Option<Release> {
        Some(Release::new(self.parts[0], *self.parts.get(1)?))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.text)
    }
}

/// The releases from `first` to `last`, both included. It says both what is allowed and what is
/// known of a file: `libcublas.so.12` belongs to some release from 12.0 on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Span {
    pub first: Release,
    pub last: Release,
}

impl Span {
    pub const ANY: Self = Self::since(Release::new(0, 0));

    pub const fn since(first: Release) -> Self {
        Self { first, last: Release::new(u32::MAX, u32::MAX) }
    }

    pub const fn exactly(release: Release) -> Self {
        Self { first: release, last: release }
    }

    pub const fn major(major: u32) -> Self {
        Self { first: Release::new(major, 0), last: Release::new(major, u32::MAX) }
    }

    /// Reads `12`, `12.4` or comparisons joined by commas, such as `>=11.8,<13`. A bare major
    /// version stands for all its releases, so `<=12` allows 12.9.
    pub fn parse(text: &str) -> Result<Self, String> {
        text.split(',').try_fold(Self::ANY, |span, clause| {
            span.intersect(Self::clause(clause.trim())?)
                .ok_or_else(|| "no version meets all of its conditions".to_owned())
        })
    }

    fn clause(clause: &str) -> Result<Self, String> {
        let number = clause.trim_start_matches(['<', '>', '=']);
        let malformed = || format!("\"{clause}\" is not of the form 12, 12.4 or >=11.8");
        let version = Version::parse(number.trim()).ok_or_else(malformed)?;
        let named = match *version.parts() {
            [major @ 1..1000] => Self::major(major),
            [major @ 1..1000, minor @ 0..1000] => Self::exactly(Release::new(major, minor)),
            _ => return Err(malformed()),
        };
        let (first, last) = (named.first, named.last);
        let before = match first.minor {
            0 => Release::new(first.major - 1, u32::MAX),
            minor => Release::new(first.major, minor - 1),
        };
        let after = match last.minor {
            u32::MAX => Release::new(last.major + 1, 0),
            minor => Release::new(last.major, minor + 1),
        };
        match &clause[..clause.len() - number.len()] {
            "" | "=" | "==" => Ok(named),
            ">=" => Ok(Self::since(first)),
            ">" => Ok(Self::since(after)),
            "<=" => Ok(Self { last, ..Self::ANY }),
            "<" => Ok(Self { last: before, ..Self::ANY }),
            _ => Err(malformed()),
        }
    }

    pub fn intersect(self, other: Self) -> Option<Self> {
        let both = Self { first: self.first.max(other.first), last: self.last.min(other.last) };
        (both.first <= both.last).then_some(both)
    }

    pub fn contains(self, other: Self) -> bool {
        self.first <= other.first && other.last <= self.last
    }

    pub fn has_major(self, major: u32) -> bool {
        (self.first.major..=self.last.major).contains(&major)
    }

    pub fn exact(self) -> Option<Release> {
        (self.first == self.last).then_some(self.first)
    }
}

impl fmt::Display for Span {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { first, last } = *self;
        let end = match last.minor {
            u32::MAX => format!("{}.x", last.major),
            _ => last.to_string(),
        };
        if *self == Self::ANY {
            out.write_str("of any version")
        } else if first == last {
            write!(out, "{first}")
        } else if *self == Self::major(first.major) {
            write!(out, "{}", first.major)
        } else if last.major == u32::MAX {
            write!(out, "{first} or later")
        } else if first.major == 0 {
            write!(out, "{end} or earlier")
        } else {
            write!(out, "{first} to {end}")
        }
    }
}

macro_rules! serialize_as_text {
    ($($name:ty),*) => {$(
        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }
    )*};
}

serialize_as_text!(Release, Version, Span);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_mean_what_they_say() {
        for (text, meaning) in [
            ("12", "12"),
            ("12.4", "12.4"),
            ("==12.4", "12.4"),
            (">=11.8,<13", "11.8 to 12.x"),
            (" >= 11.8 , < 12.4 ", "11.8 to 12.3"),
            (">12", "13.0 or later"),
            (">12.4", "12.5 or later"),
            ("<=12", "12.x or earlier"),
            ("<12.0", "11.x or earlier"),
        ] {
            assert_eq!(Span::parse(text).unwrap().to_string(), meaning, "{text}");
        }
    }

    #[test]
    fn malformed_and_empty_ranges_are_refused() {
        for text in ["", "twelve", "12,", "=>12", "12.4.1", "<0", "+12", ">13,<12", "4294967295"] {
            assert!(Span::parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn versions_compare_by_number_and_print_as_written() {
        let version = |text| Version::leading(text).unwrap();
        assert!(version("11.10.1") > version("11.9.2"));
        assert_eq!(version("535.54.03  Tue").to_string(), "535.54.03");
        assert_eq!(version("12.4.127.dist-info").parts(), [12, 4, 127]);
        assert_eq!(Version::leading("x12"), None);
    }
}
