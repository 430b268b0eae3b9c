//! The version resource of a DLL.

use std::collections::BTreeMap;

/// What a DLL says of its own version.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct VersionInfo {
    pub file_version: [u16; 4],
    /// Such as `FileDescription` and `ProductVersion`, in the first language that has each.
    pub strings: BTreeMap<String, String>,
}

impl VersionInfo {
    pub(super) fn parse(resource: &[u8]) -> Option<Self> {
        let words: Vec<u16> =
            resource.as_chunks().0.iter().map(|pair| u16::from_le_bytes(*pair)).collect();
        let root = blocks(&words).next().filter(|root| root.key == "VS_VERSION_INFO")?;
        let mut info = Self::default();
        if let [0x04bd, 0xfeef, _, _, minor, major, revision, build, ..] = *root.body {
            info.file_version = [major, minor, build, revision];
        }
        let children = root.body.get((root.value_size / 2).next_multiple_of(2)..)?;
        let string_files = blocks(children).filter(|child| child.key == "StringFileInfo");
        for entry in string_files.flat_map(|file| blocks(file.body)).flat_map(|t| blocks(t.body)) {
            info.strings.entry(entry.key).or_insert_with(|| until_nul(entry.body));
        }
        Some(info)
    }
}

/// A node of the resource: a key, then a value and child nodes.
struct Block<'a> {
    key: String,
    value_size: usize,
    body: &'a [u16],
}

fn blocks(mut words: &[u16]) -> impl Iterator<Item = Block<'_>> {
    std::iter::from_fn(move || {
        let length = usize::from(*words.first()?).div_ceil(2).min(words.len());
        let [_, value_size, _, rest @ ..] = &words[..length] else { return None };
        let key_length = rest.iter().position(|unit| *unit == 0)?;
        let body = words.get((4 + key_length).next_multiple_of(2)..length).unwrap_or_default();
        words = words.get(length.next_multiple_of(2)..).unwrap_or_default();
        Some(Block { key: until_nul(rest), value_size: (*value_size).into(), body })
    })
}

fn until_nul(units: &[u16]) -> String {
    String::from_utf16_lossy(units.split(|unit| *unit == 0).next().unwrap_or_default())
}
