//! Counted host memory, and typed views of it for the kernels.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use bytemuck::Pod;
use tenon_backend::memory::{self, Reservation};
use tenon_backend::{Array, Backend, Output, Result, Storage};
use tenon_decompose::Meter;

use crate::Cpu;
use crate::buffers::{self, Block};

/// About what storage takes beside its block. A tensor's handle is counted where it is made.
const BOOKKEEPING: usize = 160;

pub struct HostStorage {
    block: Block,
    mark: AtomicU64,
    _counted: Reservation,
}

impl HostStorage {
    pub fn new(bytes: usize) -> Result<Self> {
        let counted = count(bytes)?;
        Ok(Self { block: scratch(bytes)?, mark: 0.into(), _counted: counted })
    }

    #[inline]
    pub fn shared(bytes: usize) -> Result<Arc<Self>> {
        if bytes > buffers::TINY {
            return Self::new(bytes).map(Arc::new);
        }
        Ok(Arc::new(Self {
            _counted: reserve(bytes, 0)?,
            mark: 0.into(),
            block: Block::tiny(bytes),
        }))
    }

    pub fn elements_mut<T: Pod>(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.block)
    }
}

#[inline(always)]
fn count(bytes: usize) -> Result<Reservation> {
    // Less than a thirty-second is left out, so that sizes which add up to the limit fit.
    let overhead = Block::footprint(bytes) - bytes + BOOKKEEPING;
    reserve(bytes, if overhead > bytes / 32 { overhead } else { 0 })
}

#[inline(always)]
fn reserve(bytes: usize, overhead: usize) -> Result<Reservation> {
    Cpu::get().budget.reserve_with(bytes, overhead).inspect_err(|_| buffers::shrink_to(0))
}

/// Counts the working memory of a library that can't be refused any, once the system has shown
/// that it would give that much.
pub fn reserve_for_library(bytes: usize) -> Result<Reservation> {
    let (counted, budget) = (reserve(bytes, 0)?, &Cpu::get().budget);
    buffers::make_room(budget.room());
    std::hint::black_box(budget.with_capacity::<u8>(bytes)?);
    Ok(counted)
}

/// Calls `make`, which allocates by itself, with a function that counts each allocation first.
pub fn metered<T>(make: impl Fn(Meter) -> Option<T>) -> Result<(T, Vec<Reservation>)> {
    let budget = &Cpu::get().budget;
    let attempt = || {
        let (mut counted, mut refusal, mut wanted) = (Vec::new(), None, 0);
        let made = make(&mut |bytes| {
            wanted = bytes;
            match reserve(bytes, 0) {
                Ok(reservation) => counted.push(reservation),
                Err(error) => refusal = Some(error),
            }
            buffers::make_room(budget.room());
            refusal.is_none()
        });
        made.map(|made| (made, counted))
            .ok_or_else(|| refusal.unwrap_or_else(|| budget.refused(wanted)))
    };
    attempt().or_else(|_| {
        memory::collect();
        buffers::shrink_to(0);
        attempt()
    })
}

/// Memory that isn't counted: for a kernel's working space, where no caller chooses its size.
#[inline]
pub fn scratch(bytes: usize) -> Result<Block> {
    let budget = &Cpu::get().budget;
    let attempt = || Block::new(bytes, || budget.room());
    attempt().or_else(|| memory::collect().then(attempt)?).ok_or_else(|| budget.refused(bytes))
}

impl Storage for HostStorage {
    fn backend(&self) -> &'static dyn Backend {
        Cpu::get()
    }

    fn size(&self) -> usize {
        self.block.len()
    }

    fn host(&self) -> Option<&[u8]> {
        Some(&self.block)
    }

    fn host_mut(&mut self) -> Option<&mut [u8]> {
        Some(&mut self.block)
    }

    fn mark(&self) -> Option<&AtomicU64> {
        Some(&self.mark)
    }

    fn grow(&mut self, bytes: usize) -> Result<bool> {
        if !self.block.can_grow() {
            return Ok(false);
        }
        let counted = count(bytes)?;
        let has_grown = self.block.grow(bytes, Cpu::get().budget.room());
        if has_grown {
            self._counted = counted;
        }
        Ok(has_grown)
    }
}

#[inline]
pub fn bytes(storage: &dyn Storage) -> &[u8] {
    storage.host().expect("a backend is given only its own storage")
}

#[inline]
pub fn bytes_mut(storage: &mut dyn Storage) -> &mut [u8] {
    storage.host_mut().expect("a backend is given only its own storage")
}

/// Where storage that others share may still be written, if it lies apart from its owner.
pub fn address(storage: &dyn Storage) -> Option<*mut u8> {
    (storage as &dyn std::any::Any).downcast_ref::<HostStorage>()?.block.address()
}

/// Lets a kernel write an array that it has just made.
pub fn output(new: &mut Array) -> Output<'_> {
    new.output().expect("nothing shares a new array")
}

/// All of an array's storage, which its layout indexes.
#[inline]
pub fn whole<T: Pod>(array: &Array) -> &[T] {
    bytemuck::cast_slice(bytes(array.storage()))
}

/// The elements of a contiguous array.
#[inline]
pub fn run_of<T: Pod>(array: &Array) -> Result<&[T]> {
    array.host_bytes().map(bytemuck::cast_slice)
}

#[inline]
pub fn target<'a, T: Pod>(output: &'a mut Output) -> &'a mut [T] {
    bytemuck::cast_slice_mut(bytes_mut(output.storage))
}

/// Evaluates `$body` with `$W` naming the unsigned integer of this [`tenon_backend::Width`].
macro_rules! with_word {
    ($width:expr, $W:ident => $body:expr) => {
        $crate::storage::with_word!(@arms $width, $W, $body, One u8, Two u16, Four u32, Eight u64)
    };
    (@arms $width:expr, $W:ident, $body:expr, $($variant:ident $ty:ty),*) => {
        match $width {
            $(tenon_backend::Width::$variant => { type $W = $ty; $body })*
            tenon_backend::Width::Sixteen => unreachable!("no real dtype is so wide"),
        }
    };
}
pub(crate) use with_word;

/// As [`with_word`], for code that only moves elements, and so takes those of any width.
macro_rules! with_bits {
    ($width:expr, $W:ident => $body:expr) => {
        if $width == tenon_backend::Width::Sixteen {
            type $W = [u64; 2];
            $body
        } else {
            $crate::storage::with_word!($width, $W => $body)
        }
    };
}
pub(crate) use with_bits;

/// Evaluates `$body` with `$T` naming a working float: `f32` or `f64`.
macro_rules! with_real {
    ($dtype:expr, $T:ident => $body:expr) => {{
        use tenon_backend::DType as D;
        match $dtype {
            D::F32 => {
                type $T = f32;
                $body
            }
            D::F64 => {
                type $T = f64;
                $body
            }
            D::Bool
            | D::I8
            | D::I16
            | D::I32
            | D::I64
            | D::U8
            | D::U16
            | D::U32
            | D::U64
            | D::F16
            | D::BF16
            | D::C64
            | D::C128 => unreachable!("the dtype is no working float"),
        }
    }};
}
pub(crate) use with_real;
