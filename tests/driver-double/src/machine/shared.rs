//! A block's shared memory, which knows who has touched each byte since the last barrier.

use std::ops::Range;

use crate::fault::{Checked, Fault, Kind};

/// In place of a thread's number.
const NOBODY: u16 = u16::MAX;
const SEVERAL: u16 = u16::MAX - 1;
/// Atomic updates act as one thread, since they don't race with each other.
pub const ATOMIC: u16 = u16::MAX - 2;

pub struct Shared {
    bytes: Vec<u8>,
    written: Vec<bool>,
    writers: Vec<u16>,
    readers: Vec<u16>,
}

fn touched_by_another(marks: &[u16], thread: u16) -> bool {
    marks.iter().fold(false, |found, &mark| found | (mark != NOBODY) & (mark != thread))
}

fn race(what: &str, range: &Range<usize>) -> Box<Fault> {
    let detail = format!("{what} shared byte {} with no barrier between", range.start);
    Fault::new(Kind::SharedRace, detail)
}

impl Shared {
    pub fn new(size: usize) -> Self {
        Self {
            bytes: vec![0; size],
            written: vec![false; size],
            writers: vec![NOBODY; size],
            readers: vec![NOBODY; size],
        }
    }

    pub fn begin_block(&mut self) {
        self.written.fill(false);
        self.pass_barrier();
    }

    pub fn pass_barrier(&mut self) {
        self.writers.fill(NOBODY);
        self.readers.fill(NOBODY);
    }

    pub fn read(&mut self, thread: u16, offset: u64, size: usize) -> Checked<&[u8]> {
        let range = within("shared", &self.bytes, offset, size)?;
        if touched_by_another(&self.writers[range.clone()], thread) {
            return Err(race("one thread writes and another reads", &range));
        }
        if self.written[range.clone()].contains(&false) {
            return Err(Fault::new(Kind::Uninitialised, format!("shared byte {}", range.start)));
        }
        for reader in &mut self.readers[range.clone()] {
            *reader = if *reader == NOBODY || *reader == thread { thread } else { SEVERAL };
        }
        Ok(&self.bytes[range])
    }

    pub fn write(&mut self, thread: u16, offset: u64, size: usize) -> Checked<&mut [u8]> {
        let range = within("shared", &self.bytes, offset, size)?;
        if touched_by_another(&self.writers[range.clone()], thread) {
            return Err(race("two threads write", &range));
        }
        if touched_by_another(&self.readers[range.clone()], thread) {
            return Err(race("one thread reads and another writes", &range));
        }
        self.writers[range.clone()].fill(thread);
        self.written[range.clone()].fill(true);
        Ok(&mut self.bytes[range])
    }
}

/// The place of an access in one of the small address spaces, whose addresses have 32 bits.
#[inline]
pub fn within(space: &str, bytes: &[u8], offset: u64, size: usize) -> Checked<Range<usize>> {
    let start = offset as u32 as usize;
    if start + size > bytes.len() {
        let detail = format!("{size} bytes at offset {start} of {} {space} bytes", bytes.len());
        return Err(Fault::new(Kind::OutOfBounds, detail));
    }
    Ok(start..start + size)
}
