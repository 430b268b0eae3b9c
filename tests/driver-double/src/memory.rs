//! Device memory, with every access checked.
//!
//! An address is an allocation's number above an offset. Numbers are never reused, so a stale or
//! stray pointer can't land in another allocation.

use std::ops::Range;

use crate::fault::{Checked, Fault, Kind};

pub const OFFSET_BITS: u32 = 36;
/// Where shared and local memory appear among generic addresses.
pub const SHARED_WINDOW: u64 = 1 << OFFSET_BITS;
pub const LOCAL_WINDOW: u64 = 2 << OFFSET_BITS;
const FIRST_NUMBER: u64 = 16;

struct Allocation {
    device: usize,
    bytes: Vec<u8>,
    written: Vec<bool>,
}

#[derive(Default)]
pub struct Memory {
    allocations: Vec<Option<Box<Allocation>>>,
    used: Vec<usize>,
    /// The most that any device has had allocated.
    pub peak: usize,
    /// All bytes read and written, each time anew: there is no cache.
    pub traffic: u64,
}

pub fn same_allocation(a: u64, b: u64) -> bool {
    a >> OFFSET_BITS == b >> OFFSET_BITS
}

fn split(address: u64) -> (usize, usize) {
    let number = (address >> OFFSET_BITS).wrapping_sub(FIRST_NUMBER);
    (number as usize, (address & ((1 << OFFSET_BITS) - 1)) as usize)
}

impl Memory {
    pub fn used(&self, device: usize) -> usize {
        self.used.get(device).copied().unwrap_or(0)
    }

    pub fn allocate(&mut self, device: usize, size: usize) -> u64 {
        self.used.resize(self.used.len().max(device + 1), 0);
        self.used[device] += size;
        self.peak = self.peak.max(self.used[device]);
        let allocation = Allocation { device, bytes: vec![0; size], written: vec![false; size] };
        self.allocations.push(Some(Box::new(allocation)));
        (self.allocations.len() as u64 - 1 + FIRST_NUMBER) << OFFSET_BITS
    }

    pub fn free(&mut self, device: usize, address: u64) -> Checked<()> {
        let (allocation, range) = self.locate(device, address, 0)?;
        if range.start != 0 {
            return Err(Fault::new(Kind::OutOfBounds, "freed from the middle of an allocation"));
        }
        let size = allocation.bytes.len();
        self.used[device] -= size;
        self.allocations[split(address).0] = None;
        Ok(())
    }

    #[inline]
    fn locate(
        &mut self,
        device: usize,
        address: u64,
        size: usize,
    ) -> Checked<(&mut Allocation, Range<usize>)> {
        let (number, offset) = split(address);
        match self.allocations.get_mut(number) {
            None => Err(Fault::new(Kind::OutOfBounds, format!("{address:#x} was never allocated"))),
            Some(None) => Err(Fault::new(Kind::UseAfterFree, format!("{address:#x} was freed"))),
            Some(Some(found)) if found.device != device => Err(Fault::new(
                Kind::WrongDevice,
                format!("{address:#x} is on device {}, not {device}", found.device),
            )),
            Some(Some(found)) if offset.saturating_add(size) > found.bytes.len() => {
                let length = found.bytes.len();
                let detail = format!("{size} bytes at offset {offset} of {length}");
                Err(Fault::new(Kind::OutOfBounds, detail))
            }
            Some(Some(found)) => Ok((found, offset..offset + size)),
        }
    }

    pub fn check(&mut self, device: usize, address: u64, size: usize) -> Checked<()> {
        self.locate(device, address, size).map(drop)
    }

    #[inline]
    pub fn read(&mut self, device: usize, address: u64, size: usize) -> Checked<&[u8]> {
        self.traffic += size as u64;
        let (allocation, range) = self.locate(device, address, size)?;
        if let Some(gap) = allocation.written[range.clone()].iter().position(|written| !written) {
            let detail = format!("byte {} of {}", range.start + gap, allocation.bytes.len());
            return Err(Fault::new(Kind::Uninitialised, detail));
        }
        Ok(&allocation.bytes[range])
    }

    #[inline]
    pub fn write(&mut self, device: usize, address: u64, size: usize) -> Checked<&mut [u8]> {
        self.traffic += size as u64;
        let (allocation, range) = self.locate(device, address, size)?;
        allocation.written[range.clone()].fill(true);
        Ok(&mut allocation.bytes[range])
    }
}
