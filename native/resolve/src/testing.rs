//! A made-up Linux machine in a temporary folder.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::machine::{Machine, file_name, real_path};
use crate::table::Os;

pub(crate) struct FakeMachine {
    pub machine: Machine,
    _folder: TempDir,
}

impl FakeMachine {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = real_path(folder.path());
        let machine =
            Machine { os: Os::Linux, root, variables: Default::default(), loaded: Vec::new() };
        Self { machine, _folder: folder }
    }

    pub fn file(&self, path: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let file = self.machine.path(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(&file, content).unwrap();
        file
    }

    /// An ELF file with no code, whose soname is its name.
    pub fn library(&self, path: &str) -> PathBuf {
        self.library_as(path, file_name(Path::new(path)), "libc.so.6")
    }

    pub fn library_as(&self, path: &str, soname: &str, needs: &str) -> PathBuf {
        self.file(path, codeless_elf(soname, needs.as_bytes()))
    }

    pub fn link(&self, path: &str, target: &str) {
        let link = self.machine.path(path);
        fs::create_dir_all(link.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(target, link).unwrap();
    }

    /// Sets a variable, in which `@` stands for the machine's root.
    pub fn set(&mut self, name: &str, value: &str) {
        self.machine.variables.insert(name.into(), self.expand(value).into());
    }

    pub fn expand(&self, text: &str) -> String {
        text.replace('@', self.machine.root.to_str().unwrap())
    }
}

/// A 64-bit little-endian shared object with a name and one dependency, which the loader takes.
fn codeless_elf(soname: &str, needed: &[u8]) -> Vec<u8> {
    const HEADER: u64 = 64;
    const SEGMENT: u64 = 56;
    const SYMBOL: u64 = 24;
    const DYNAMIC_SIZE: u64 = 8 * 16;
    const DYNAMIC: u64 = HEADER + 3 * SEGMENT;
    const SYMBOLS: u64 = DYNAMIC + DYNAMIC_SIZE;
    const HASH: u64 = SYMBOLS + SYMBOL;
    const STRINGS: u64 = HASH + 16;
    const READ_WRITE: u32 = 6;
    let machine: u16 = if cfg!(target_arch = "aarch64") { 183 } else { 62 };
    let strings = [b"\0", soname.as_bytes(), b"\0", needed, b"\0"].concat();

    let mut out = b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0".to_vec();
    macro_rules! put {
        ($kind:ty: $($value:expr),*) => { $(out.extend(<$kind>::to_le_bytes($value));)* };
    }
    put!(u16: 3, machine); // ET_DYN
    put!(u32: 1);
    put!(u64: 0, HEADER, 0); // no entry point, the segments, no sections
    put!(u32: 0);
    put!(u16: HEADER as u16, SEGMENT as u16, 3, 0, 0, 0);
    for (kind, start, size, alignment) in [
        (libc::PT_LOAD, 0, STRINGS + strings.len() as u64, 1 << 16),
        (libc::PT_DYNAMIC, DYNAMIC, DYNAMIC_SIZE, 8),
        // Without this one, the loader would make every thread's stack executable.
        (libc::PT_GNU_STACK, 0, 0, 16),
    ] {
        put!(u32: kind, READ_WRITE);
        put!(u64: start, start, start, size, size, alignment);
    }
    put!(u64: 14, 1); // DT_SONAME
    put!(u64: 1, soname.len() as u64 + 2); // DT_NEEDED
    put!(u64: 4, HASH, 5, STRINGS, 6, SYMBOLS); // DT_HASH, DT_STRTAB, DT_SYMTAB
    put!(u64: 10, strings.len() as u64, 11, SYMBOL, 0, 0); // DT_STRSZ, DT_SYMENT, DT_NULL
    put!(u64: 0, 0, 0); // the null symbol
    put!(u32: 1, 1, 0, 0); // a hash table of one empty bucket
    out.extend(strings);
    out
}
