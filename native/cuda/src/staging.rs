//! Copies between the host and a device, through pinned memory.
//!
//! Only pinned memory lets a copy run at the bus's speed, and be queued without waiting. There are
//! two halves, so that the CPU fills or drains one while the GPU works on the other.

use std::ptr::null_mut;

use cudarc::driver::sys::{CUevent_flags, CUevent_st};
use tenon_backend::Result;

use crate::context::Current;
use crate::driver::Shared;
use crate::memory::Block;

const HALF: usize = 4 << 20;
/// Up to this size, a download is quicker without a second copy.
const SMALL: usize = 64 << 10;

/// The start of the two halves, which are never freed.
struct Pinned(*mut u8);

// SAFETY: any thread may use pinned memory, and only the methods that take `&mut Staging` do.
unsafe impl Send for Pinned {}

pub struct Staging {
    pinned: Pinned,
    /// For each half, marks the end of the queued copies that use it.
    done: [Shared<CUevent_st>; 2],
    half: usize,
    /// Uploads take one stretch of the half after another, so that small ones never wait.
    used: usize,
}

impl Staging {
    /// Gives `None` if the system has no memory to pin.
    pub fn new(current: &Current) -> Option<Self> {
        let api = current.context.api;
        let (mut pinned, mut done) = (null_mut(), [null_mut(); 2]);
        let flags = CUevent_flags::CU_EVENT_DISABLE_TIMING as u32;
        // SAFETY: the context is current, and each call writes one local.
        let made = unsafe {
            (done.iter_mut().try_for_each(|event| api.cuEventCreate(event, flags)))
                .and_then(|()| api.cuMemHostAlloc(&mut pinned, 2 * HALF, 0))
        };
        made.inspect_err(|failed| log::info!("copies will use no pinned memory: {failed:?}"))
            .ok()?;
        Some(Self { pinned: Pinned(pinned.cast()), done: done.map(Shared), half: 0, used: 0 })
    }

    fn start_of(&self, half: usize) -> *mut u8 {
        self.pinned.0.wrapping_add(half * HALF)
    }

    /// Leaves this half to the copies queued so far, and waits until the other is free.
    fn switch(&mut self, current: &Current) -> Result<()> {
        let other = 1 - self.half;
        // SAFETY: the events are never destroyed. Waiting for one never recorded returns at once.
        current.call(|api, stream| unsafe {
            api.cuEventRecord(self.done[self.half].0, stream)?;
            api.cuEventSynchronize(self.done[other].0)
        })?;
        (self.half, self.used) = (other, 0);
        Ok(())
    }

    /// # Safety
    /// `to` has room for `from`.
    unsafe fn upload(&mut self, current: &Current, from: &[u8], to: u64) -> Result<()> {
        for (piece, to) in from.chunks(HALF).zip((to..).step_by(HALF)) {
            if self.used + piece.len() > HALF {
                self.switch(current)?;
            }
            let stretch = self.start_of(self.half).wrapping_add(self.used);
            self.used += piece.len().next_multiple_of(256);
            // SAFETY: the stretch lies within the half, no queued copy uses it, and it isn't
            // written again before `switch` has waited for this copy.
            current.call(|api, stream| unsafe {
                stretch.copy_from_nonoverlapping(piece.as_ptr(), piece.len());
                api.cuMemcpyHtoDAsync_v2(to, stretch.cast(), piece.len(), stream)
            })?;
        }
        Ok(())
    }

    /// # Safety
    /// `from` has the bytes to fill `to`.
    unsafe fn download(&mut self, current: &Current, from: u64, to: &mut [u8]) -> Result<()> {
        if to.len() <= HALF {
            let half = self.start_of(self.half);
            // SAFETY: it fits the half, whose uploads come earlier in the stream, and is read after
            // the wait.
            return current.call(|api, stream| unsafe {
                api.cuMemcpyDtoHAsync_v2(half.cast(), from, to.len(), stream)?;
                api.cuStreamSynchronize(stream).map(|()| half.copy_to(to.as_mut_ptr(), to.len()))
            });
        }
        let mut pieces = to.chunks_mut(HALF).zip((from..).step_by(HALF));
        let mut on_its_way: Option<&mut [u8]> = None;
        loop {
            let next = pieces.next();
            if let Some((piece, from)) = &next {
                let half = self.start_of(self.half).cast();
                self.used = HALF;
                // SAFETY: the piece fits the half. Uploads from it come earlier in the stream.
                current.call(|api, stream| unsafe {
                    api.cuMemcpyDtoHAsync_v2(half, *from, piece.len(), stream)
                })?;
            }
            self.switch(current)?;
            if let Some(piece) = on_its_way {
                // SAFETY: `switch` has waited for the copy of this piece into this half.
                unsafe { self.start_of(self.half).copy_to(piece.as_mut_ptr(), piece.len()) };
            }
            let Some((piece, _)) = next else { return Ok(()) };
            on_its_way = Some(piece);
        }
    }
}

/// Fills the start of `to`.
pub fn upload(
    current: &Current,
    staging: Option<&mut Staging>,
    from: &[u8],
    to: &Block,
) -> Result<()> {
    let to = to.address(0, from.len());
    match staging {
        // SAFETY: `address` checked the room.
        Some(staging) => unsafe { staging.upload(current, from, to) },
        // SAFETY: `from` outlives the copy, since the stream is waited for.
        None => current.call(|api, stream| unsafe {
            api.cuMemcpyHtoDAsync_v2(to, from.as_ptr().cast(), from.len(), stream)?;
            api.cuStreamSynchronize(stream)
        }),
    }
}

pub fn is_worth_staging(download: &[u8]) -> bool {
    download.len() > SMALL
}

/// Fills `to` with the bytes that start at `offset`.
pub fn download(
    current: &Current,
    staging: Option<&mut Staging>,
    (from, offset): (&Block, usize),
    to: &mut [u8],
) -> Result<()> {
    let from = from.address(offset, to.len());
    match staging {
        // SAFETY: `address` checked that the bytes are there.
        Some(staging) => unsafe { staging.download(current, from, to) },
        // SAFETY: `to` outlives the copy, since the stream is waited for.
        None => current.call(|api, stream| unsafe {
            api.cuMemcpyDtoHAsync_v2(to.as_mut_ptr().cast(), from, to.len(), stream)?;
            api.cuStreamSynchronize(stream)
        }),
    }
}
