//! The bytes of one member of a zip, inflated and checked.

use std::cell::RefCell;
use std::io::{self, BufReader, Read};

use crc32fast::Hasher;
use flate2::bufread::DeflateDecoder;
use rawzip::CompressionMethod;

use super::directory::Entry;
use crate::error::refuse;
use crate::{Extent, Result, Source};

/// No deflated data inflates to more than this many times its size.
const DEFLATE_RATIO: u64 = 1032;

const BUFFER_BYTES: u64 = 64 << 10;

/// Must be read from start to end, without gaps.
pub struct Member<'a> {
    entry: &'a Entry,
    reader: RefCell<Box<dyn Read + 'a>>,
    crc: RefCell<Hasher>,
}

impl<'a> Member<'a> {
    pub fn open(source: &'a dyn Source, entry: &'a Entry, start: u64) -> Result<Self> {
        let &Entry { size, packed_size, .. } = entry;
        let packed = Cursor { source, position: start }.take(packed_size);
        let reader: Box<dyn Read> = match entry.method {
            _ if entry.encrypted => refuse!("it is encrypted"),
            CompressionMethod::STORE if size == packed_size => Box::new(packed),
            CompressionMethod::DEFLATE if size / DEFLATE_RATIO <= packed_size => {
                let capacity = packed_size.min(BUFFER_BYTES) as usize;
                Box::new(DeflateDecoder::new(BufReader::with_capacity(capacity, packed)))
            }
            CompressionMethod::STORE | CompressionMethod::DEFLATE => refuse!(
                "it is damaged, or a zip bomb: {packed_size} bytes can't hold the {size} claimed"
            ),
            other => refuse!("it is compressed with {other}; Tenon reads stored and deflated"),
        };
        Ok(Self { entry, reader: RefCell::new(reader), crc: RefCell::default() })
    }

    /// Once the stated size has been read, checks that it was all, and unharmed.
    pub fn verify(&self) -> Result<()> {
        let Entry { size, crc, .. } = *self.entry;
        if self.read_at(size, &mut [0])? > 0 {
            refuse!("it is damaged, or a zip bomb: it inflates beyond the {size} bytes claimed");
        }
        if self.crc.take().finalize() != crc {
            refuse!("it is damaged: its CRC-32 checksum doesn't match");
        }
        Ok(())
    }
}

impl Source for Member<'_> {
    fn extent(&self) -> Extent {
        match self.entry.method {
            CompressionMethod::STORE => Extent::Exact(self.entry.size),
            _ => Extent::Claimed(self.entry.size),
        }
    }

    fn read_at(&self, _: u64, to: &mut [u8]) -> io::Result<usize> {
        let mut filled = 0;
        while filled < to.len() {
            match self.reader.borrow_mut().read(&mut to[filled..]) {
                Ok(0) => break,
                Ok(count) => {
                    self.crc.borrow_mut().update(&to[filled..filled + count]);
                    filled += count;
                }
                Err(error) => return Err(io::Error::other(format!("it is damaged: {error}"))),
            }
        }
        Ok(filled)
    }
}

struct Cursor<'a> {
    source: &'a dyn Source,
    position: u64,
}

impl Read for Cursor<'_> {
    fn read(&mut self, to: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read_at(self.position, to)?;
        self.position += count as u64;
        Ok(count)
    }
}
