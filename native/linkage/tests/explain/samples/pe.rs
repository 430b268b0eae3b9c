//! 64-bit DLLs with one section.

use object::pe::{
    IMAGE_DIRECTORY_ENTRY_DELAY_IMPORT, IMAGE_DIRECTORY_ENTRY_EXPORT, IMAGE_DIRECTORY_ENTRY_IMPORT,
};

use super::{Area, record, words};

const SECTION_ADDRESS: usize = 0x1000;
const SECTION_OFFSET: usize = 0x200;

/// A library's name, and what is taken from it: names, or ordinals such as `#2`.
type Imports = (String, Vec<String>);

#[derive(Clone, Default)]
pub struct Dll {
    pub for_arm: bool,
    imports: Vec<Imports>,
    delayed: Vec<Imports>,
    exports: Vec<String>,
}

/// Gives the addresses of the library's name and of its list.
fn add_list(area: &mut Area, (library, names): &Imports) -> [usize; 2] {
    let entry = |name: &String| match name.strip_prefix('#') {
        Some(ordinal) => 1 << 63 | ordinal.parse::<u64>().unwrap(),
        // A name follows a hint of two bytes.
        None => area.add_text(&format!("\0\0{name}")) as u64,
    };
    let list: Vec<_> = names.iter().map(entry).chain([0]).flat_map(u64::to_le_bytes).collect();
    [area.add_text(library), area.add(&list)]
}

/// Gives the address and size of a table that ends with an entry of zeros.
fn add_imports(area: &mut Area, all: &[Imports], entry: fn([usize; 2]) -> Vec<u8>) -> [usize; 2] {
    let mut table: Vec<_> = all.iter().flat_map(|one| entry(add_list(area, one))).collect();
    table.resize(table.len() + entry([0; 2]).len(), 0);
    if all.is_empty() { [0; 2] } else { [area.add(&table), table.len()] }
}

impl Dll {
    pub fn imports(mut self, library: &str, procedures: &str) -> Self {
        self.imports.push((library.into(), words(procedures).collect()));
        self
    }

    pub fn delays(mut self, library: &str, procedures: &str) -> Self {
        self.delayed.push((library.into(), words(procedures).collect()));
        self
    }

    /// Ordinals count from 1. `f=other.g` is a forwarder.
    pub fn exports(mut self, procedures: &str) -> Self {
        self.exports.extend(words(procedures));
        self
    }

    /// Gives the table's address and size. What lies within it is a forwarder's text.
    fn add_exports(&self, area: &mut Area) -> [usize; 2] {
        const DIRECTORY: usize = 40;
        let body = area.add(&[0]);
        let start = area.add(&[0; DIRECTORY]);
        let (mut addresses, mut names, mut indices) = (Vec::new(), Vec::new(), Vec::new());
        for (index, export) in self.exports.iter().enumerate() {
            let (name, address) = match export.split_once('=') {
                Some((name, target)) => (name, area.add_text(target)),
                None => (&export[..], body),
            };
            addresses.extend(record![address => u32]);
            names.extend(record![area.add_text(name) => u32]);
            indices.extend(record![index => u16]);
        }
        let count = self.exports.len();
        let directory = record![0 => u128, 1 => u32, count => u32, count => u32,
            area.add(&addresses) => u32, area.add(&names) => u32, area.add(&indices) => u32];
        area.bytes[start - area.address..][..DIRECTORY].copy_from_slice(&directory);
        [start, area.end() - start]
    }

    pub fn bytes(&self) -> Vec<u8> {
        let mut area = Area::at(SECTION_ADDRESS);
        let mut directories = [[0; 2]; 16];
        directories[IMAGE_DIRECTORY_ENTRY_EXPORT] = self.add_exports(&mut area);
        directories[IMAGE_DIRECTORY_ENTRY_IMPORT] = add_imports(
            &mut area,
            &self.imports,
            |[name, list]| record![list => u32, 0 => u64, name => u32, list => u32],
        );
        directories[IMAGE_DIRECTORY_ENTRY_DELAY_IMPORT] = add_imports(
            &mut area,
            &self.delayed,
            |[name, list]| record![1 => u32, name => u32, 0 => u64, list => u32, 0 => u64, 0 => u32],
        );

        let (machine, size) = (if self.for_arm { 0xaa64 } else { 0x8664 }, area.bytes.len());
        let mut file = [&b"MZ"[..], &[0; 58], &record![64 => u32], b"PE\0\0"].concat();
        // One section, an optional header of 240 bytes, and the flags of a DLL.
        file.extend(
            record![machine => u16, 1 => u16, 0 => u32, 0 => u64, 240 => u16, 0x2022 => u16],
        );
        file.extend([&record![0x20b => u16][..], &[0; 106], &record![16 => u32]].concat());
        file.extend(directories.as_flattened().iter().flat_map(|&number| record![number => u32]));
        file.extend(b".data\0\0\0");
        file.extend(
            record![size => u32, SECTION_ADDRESS => u32, size => u32, SECTION_OFFSET => u32],
        );
        file.resize(SECTION_OFFSET, 0);
        [file, area.bytes].concat()
    }
}
