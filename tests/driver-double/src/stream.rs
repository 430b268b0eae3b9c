//! Queued work. It runs as late as it may, so that a missing wait shows.

use std::collections::VecDeque;

use crate::fault::{Checked, Fault, Kind};
use crate::machine::Launch;
use crate::memory::{Memory, same_allocation};

/// What the host finds in the destination of a copy that it hasn't waited for. As any float: NaN.
const POISON: u8 = 0xFF;

/// Host memory that the caller has promised to keep until the copy has run.
pub struct HostBytes {
    address: usize,
    size: usize,
}

impl HostBytes {
    /// # Safety
    /// The bytes stay allocated for as long as this value lives.
    pub unsafe fn new(start: *const u8, size: usize) -> Self {
        Self { address: start.expose_provenance(), size }
    }

    pub fn bytes(&mut self) -> &mut [u8] {
        let start = std::ptr::with_exposed_provenance_mut(self.address);
        // SAFETY: the caller of `new` vouched for the range.
        unsafe { std::slice::from_raw_parts_mut(start, self.size) }
    }

    fn lies_in(&self, start: usize, size: usize) -> bool {
        (start..start + size).contains(&self.address)
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.lies_in(other.address, other.size) || other.lies_in(self.address, self.size)
    }
}

fn check_unchanged(pinned: Option<HostBytes>, queued: &[u8]) -> Checked<()> {
    if pinned.is_some_and(|mut source| source.bytes() != queued) {
        let detail = "the host changed pinned memory while a copy from it was queued";
        return Err(Fault::new(Kind::MissingSync, detail));
    }
    Ok(())
}

pub enum Work {
    Launch(Launch),
    /// `pinned` is the source, where the real driver would read it only when the copy runs.
    Upload {
        to: u64,
        bytes: Vec<u8>,
        pinned: Option<HostBytes>,
    },
    Download {
        to: HostBytes,
        from: u64,
    },
    Copy {
        to: u64,
        from: u64,
        size: usize,
    },
    Fill {
        to: u64,
        value: u8,
        size: usize,
    },
}

impl Work {
    pub fn run(self, device: usize, memory: &mut Memory) -> Checked<()> {
        match self {
            Self::Launch(launch) => launch.run(device, memory)?,
            Self::Upload { to, bytes, pinned } => {
                check_unchanged(pinned, &bytes)?;
                memory.write(device, to, bytes.len())?.copy_from_slice(&bytes);
            }
            Self::Download { mut to, from } => {
                let to = to.bytes();
                to.copy_from_slice(memory.read(device, from, to.len())?);
            }
            Self::Copy { to, from, size } => {
                let bytes = memory.read(device, from, size)?.to_vec();
                memory.write(device, to, size)?.copy_from_slice(&bytes);
            }
            Self::Fill { to, value, size } => memory.write(device, to, size)?.fill(value),
        }
        Ok(())
    }

    pub fn may_write(&self, address: u64) -> bool {
        match self {
            Self::Launch(launch) => (launch.parameters.as_chunks().0.iter())
                .any(|&word| same_allocation(u64::from_le_bytes(word), address)),
            Self::Upload { to, .. } | Self::Copy { to, .. } | Self::Fill { to, .. } => {
                same_allocation(*to, address)
            }
            Self::Download { .. } => false,
        }
    }

    pub fn uses_host(&self, start: usize, size: usize) -> bool {
        match self {
            Self::Upload { pinned: Some(host), .. } | Self::Download { to: host, .. } => {
                host.lies_in(start, size)
            }
            _ => false,
        }
    }
}

pub struct Stream {
    pub device: usize,
    /// Whether the default stream waits for this one.
    pub blocking: bool,
    pub queue: VecDeque<Work>,
    /// How much work has left the queue.
    pub finished: u64,
}

impl Stream {
    pub fn new(device: usize, blocking: bool) -> Self {
        Self { device, blocking, queue: VecDeque::new(), finished: 0 }
    }

    /// Poisons the destination of a download that is about to be queued. This stream's uploads from
    /// there come first, so they get their last check now.
    pub fn poison(&mut self, destination: &mut HostBytes) -> Checked<()> {
        for work in &mut self.queue {
            if let Work::Upload { bytes, pinned, .. } = work {
                check_unchanged(pinned.take_if(|source| source.overlaps(destination)), bytes)?;
            }
        }
        destination.bytes().fill(POISON);
        Ok(())
    }

    /// The value that `finished` will have once all that is queued now has run.
    pub fn end(&self) -> u64 {
        self.finished + self.queue.len() as u64
    }
}
