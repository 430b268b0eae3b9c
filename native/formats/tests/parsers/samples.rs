//! Files made byte by byte, so that they can say anything.

use std::io::Write;

use flate2::Compression;
use flate2::write::DeflateEncoder;

pub fn npy_with(version: u8, header: &str, data: &[u8]) -> Vec<u8> {
    let length = (header.len() as u32).to_le_bytes();
    let length = &length[..if version == 1 { 2 } else { 4 }];
    [b"\x93NUMPY", &[version, 0][..], length, header.as_bytes(), data].concat()
}

pub fn npy(descr: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}, }}\n");
    npy_with(1, &header, data)
}

pub fn safetensors(header: &str, data: &[u8]) -> Vec<u8> {
    [&(header.len() as u64).to_le_bytes(), header.as_bytes(), data].concat()
}

pub fn described(name: &str, dtype: &str, shape: &str, start: u64, end: u64) -> String {
    format!(r#""{name}":{{"dtype":"{dtype}","shape":{shape},"data_offsets":[{start},{end}]}}"#)
}

#[derive(Clone)]
pub struct Member {
    pub name: String,
    pub flags: u16,
    pub method: u16,
    pub crc: u32,
    pub size: u64,
    pub packed: Vec<u8>,
    /// Where the directory says that it is, if not where it is.
    pub offset: Option<u64>,
}

pub fn stored(name: &str, bytes: &[u8]) -> Member {
    let (crc, size) = (crc32fast::hash(bytes), bytes.len() as u64);
    Member { name: name.into(), flags: 0, method: 0, crc, size, packed: bytes.into(), offset: None }
}

pub fn deflated(name: &str, bytes: &[u8]) -> Member {
    let mut encoder = DeflateEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).unwrap();
    Member { method: 8, packed: encoder.finish().unwrap(), ..stored(name, bytes) }
}

/// A zip whose directory gives every size and offset in zip64's field.
pub fn zip(members: &[Member]) -> Vec<u8> {
    let (mut file, mut directory) = (Vec::new(), Vec::new());
    for member in members {
        let Member { name, flags, method, crc, size, packed, offset } = member;
        let numbers = [*size, packed.len() as u64, offset.unwrap_or(file.len() as u64)];
        let extra = [&[1, 0, 24, 0], numbers.map(u64::to_le_bytes).as_flattened()].concat();
        let common = [
            [45, *flags, *method, 0, 0x21].map(u16::to_le_bytes).as_flattened(),
            [*crc, u32::MAX, u32::MAX].map(u32::to_le_bytes).as_flattened(),
            [name.len() as u16, extra.len() as u16].map(u16::to_le_bytes).as_flattened(),
        ]
        .concat();
        let name = name.as_bytes();
        file.extend([b"PK\x03\x04", &common[..], name, &extra, packed].concat());
        let record = [b"PK\x01\x02\x2d\0", &common[..], &[0; 10], &[0xff; 4], name, &extra];
        directory.extend(record.concat());
    }
    let count = members.len() as u16;
    let counts = [0, 0, count, count].map(u16::to_le_bytes);
    let place = [directory.len() as u32, file.len() as u32].map(u32::to_le_bytes);
    [&file[..], &directory, b"PK\x05\x06", counts.as_flattened(), place.as_flattened(), &[0, 0]]
        .concat()
}

/// Xorshift, so that a seed means the same everywhere and for good.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 >> 11) as usize % bound
    }

    pub fn bytes(&mut self, count: usize) -> Vec<u8> {
        (0..count).map(|_| self.below(256) as u8).collect()
    }
}
