//! Reads from a source without trusting the sizes that it states.

use std::io;

use tenon_tensor::{Backend, DType, Layout, Tensor, Width};

use crate::error::refuse;
use crate::signature::{self, Format};
use crate::{Error, Result};

/// Enough to tell the formats apart, and no more than the shortest valid file.
const HEAD_BYTES: usize = 10;

/// Where a size can't be checked first, this much is allocated on trust...
const TRUSTED_BYTES: usize = 1 << 20;

/// ...and beyond that, this many times what has arrived.
const TRUST_FACTOR: usize = 16;

/// What is known of a source's size.
#[derive(Clone, Copy, Debug)]
pub enum Extent {
    /// These bytes exist.
    Exact(u64),
    /// The size that an archive states for a member, which may be a lie.
    Claimed(u64),
    /// A stream, in which other data may follow.
    Unknown,
}

pub trait Source {
    fn extent(&self) -> Extent;

    /// Fills `to`, unless the source ends first, and returns the count. Only a source of
    /// [`Extent::Exact`] is ever asked for a position before the end of the last read.
    fn read_at(&self, position: u64, to: &mut [u8]) -> io::Result<usize>;
}

impl Source for &[u8] {
    fn extent(&self) -> Extent {
        Extent::Exact(self.len() as u64)
    }

    fn read_at(&self, position: u64, to: &mut [u8]) -> io::Result<usize> {
        let mut rest = &self[position.min(self.len() as u64) as usize..];
        io::Read::read(&mut rest, to)
    }
}

/// A source whose first bytes have been seen, and the host backend that its tensors go to.
pub struct Input<'a> {
    source: &'a dyn Source,
    pub(crate) host: &'static dyn Backend,
    head: Vec<u8>,
}

impl<'a> Input<'a> {
    pub fn open(source: &'a dyn Source, host: &'static dyn Backend) -> Result<Self> {
        let mut head = vec![0; HEAD_BYTES];
        let count = source.read_at(0, &mut head)?;
        head.truncate(count);
        Ok(Self { source, host, head })
    }

    pub(crate) fn format(&self) -> Option<Format> {
        Format::of(&self.head)
    }

    /// Fails, saying what the input is instead, unless it starts like `format`.
    pub(crate) fn expect(&self, format: Format) -> Result<()> {
        if self.format() == Some(format) { Ok(()) } else { Err(self.mistaken_for(format.noun())) }
    }

    pub(crate) fn mistaken_for(&self, wanted: &str) -> Error {
        let mut start = [0; signature::SAMPLE_BYTES];
        match self.read_at(0, &mut start) {
            Ok(count) => Error::File(format!("not {wanted}: {}", signature::tell(&start[..count]))),
            Err(error) => error.into(),
        }
    }

    pub(crate) fn size(&self) -> Option<u64> {
        match self.extent() {
            Extent::Exact(size) | Extent::Claimed(size) => Some(size),
            Extent::Unknown => None,
        }
    }

    /// Fails if the input is known to end before `end`.
    pub(crate) fn require(&self, end: u64) -> Result<()> {
        self.size().filter(|&size| size < end).map_or(Ok(()), |size| Err(too_short(size, end)))
    }

    /// Fills `to` from `position`, on the way to `end`.
    fn fill(&self, position: u64, to: &mut [u8], end: u64) -> Result<()> {
        match self.read_at(position, to)? {
            count if count == to.len() => Ok(()),
            0 if position > HEAD_BYTES as u64 => refuse!(
                "truncated, or its header is wrong: it should have {end} bytes, but has at most \
                 {position}"
            ),
            count => Err(too_short(position + count as u64, end)),
        }
    }

    pub(crate) fn array<const N: usize>(&self, position: u64) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        self.fill(position, &mut bytes, position + N as u64)?;
        Ok(bytes)
    }

    /// Bytes that count towards the memory limit, as a `uint8` tensor.
    pub(crate) fn bytes(&self, position: u64, count: usize) -> Result<Tensor> {
        self.tensor(position, DType::U8, &[count], false)
    }

    /// The row-major tensor at `position`.
    pub(crate) fn tensor(
        &self,
        position: u64,
        dtype: DType,
        shape: &[usize],
        big_endian: bool,
    ) -> Result<Tensor> {
        let size = byte_size(dtype, shape)?;
        let end = position.saturating_add(size);
        self.require(end)?;
        let prefix = self.prefix(position, size as usize, end)?;
        Tensor::from_bytes(self.host, dtype, shape, |bytes| {
            self.fill_after(prefix, position, bytes, end)?;
            if big_endian {
                swap_numbers(dtype, bytes);
            }
            Ok(())
        })
    }

    /// As many of the `size` bytes at `position` as must arrive before all are allocated.
    fn prefix(&self, position: u64, size: usize, end: u64) -> Result<Option<Tensor>> {
        if size <= TRUSTED_BYTES || matches!(self.extent(), Extent::Exact(_)) {
            return Ok(None);
        }
        let part = size / TRUST_FACTOR;
        let prefix = self.prefix(position, part, end)?;
        let fill = |bytes: &mut [u8]| self.fill_after(prefix, position, bytes, end);
        Tensor::from_bytes(self.host, DType::U8, &[part], fill).map(Some)
    }

    fn fill_after(&self, start: Option<Tensor>, at: u64, to: &mut [u8], end: u64) -> Result<()> {
        let (known, rest) = to.split_at_mut(start.as_ref().map_or(0, Tensor::len));
        if let Some(start) = start {
            known.copy_from_slice(start.host_bytes()?);
        }
        self.fill(at + known.len() as u64, rest, end)
    }
}

impl Source for Input<'_> {
    fn extent(&self) -> Extent {
        self.source.extent()
    }

    fn read_at(&self, position: u64, to: &mut [u8]) -> io::Result<usize> {
        let seen = self.head.as_slice().read_at(position, to)?;
        if seen == to.len() || self.head.len() < HEAD_BYTES {
            return Ok(seen);
        }
        Ok(seen + self.source.read_at(position + seen as u64, &mut to[seen..])?)
    }
}

/// The bytes in a tensor that a header describes, if there can be such a tensor.
pub(crate) fn byte_size(dtype: DType, shape: &[usize]) -> Result<u64> {
    match Layout::compact(shape) {
        Ok(layout) => Ok((layout.len() * dtype.size()) as u64),
        Err(cause) => refuse!("its header is wrong: {cause}"),
    }
}

fn too_short(size: u64, end: u64) -> Error {
    Error::File(format!(
        "truncated, or its header is wrong: it should have {end} bytes, but has {size}"
    ))
}

fn swap_numbers(dtype: DType, bytes: &mut [u8]) {
    // The parts of a complex number keep their order.
    match dtype.real().width() {
        Width::One => {}
        Width::Two => swap_bytes::<2>(bytes),
        Width::Four => swap_bytes::<4>(bytes),
        Width::Eight => swap_bytes::<8>(bytes),
        Width::Sixteen => swap_bytes::<16>(bytes),
    }
}

fn swap_bytes<const N: usize>(bytes: &mut [u8]) {
    bytes.as_chunks_mut::<N>().0.iter_mut().for_each(|element| element.reverse());
}
