//! What a device must provide, and the arrays that it is given.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering, fence};

use crate::memory::{Budget, Usage};
use crate::{DType, Kernel, Layout, MAX_RANK, Result, checked_len, invalid};

/// The least and the greatest of some integers, or bounds on those.
pub type Extent = [i128; 2];

/// Bytes on one device, aligned for any dtype. A backend downcasts to its own type through `Any`.
pub trait Storage: Any + Send + Sync {
    fn backend(&self) -> &'static dyn Backend;

    /// The size that was asked of [`Backend::allocate`].
    fn size(&self) -> usize;

    /// The bytes, if they are in the host's memory.
    fn host(&self) -> Option<&[u8]> {
        None
    }

    fn host_mut(&mut self) -> Option<&mut [u8]> {
        None
    }

    /// Bounds on all elements, if a device for which looking means waiting knows any.
    fn extent(&self, _dtype: DType) -> Option<Extent> {
        None
    }

    /// Tells such a device the bounds of what has just been uploaded.
    fn note_extent(&mut self, _dtype: DType, _extent: Extent) {}

    /// A word that starts as 0, for whoever traces a function to note its storage in.
    fn mark(&self) -> Option<&AtomicU64> {
        None
    }

    /// Becomes longer and keeps its bytes, if that takes no copy. Else it returns false.
    fn grow(&mut self, _bytes: usize) -> Result<bool> {
        Ok(false)
    }
}

/// As `Arc::get_mut`, without the atomic exchange that guards against weak references. Tenon makes
/// none to a tensor or to storage, and Clippy's configuration forbids them.
#[inline(always)]
pub fn unshared<T: ?Sized>(shared: &mut Arc<T>) -> Option<&mut T> {
    (Arc::strong_count(shared) == 1).then(|| {
        fence(Ordering::Acquire);
        // SAFETY: this is the one reference, and it is borrowed exclusively. The fence orders this
        // after whatever the others did before they were dropped.
        unsafe { &mut *Arc::as_ptr(shared).cast_mut() }
    })
}

/// What a kernel reads: elements of one dtype, at the places in shared storage that a layout gives.
#[derive(Clone)]
pub struct Array {
    storage: Arc<dyn Storage>,
    /// The storage's, which every op asks for several times.
    backend: &'static dyn Backend,
    layout: Layout,
    dtype: DType,
}

impl Array {
    /// A compact array with unspecified elements, to be written before it is shared.
    pub fn allocate(backend: &'static dyn Backend, dtype: DType, shape: &[usize]) -> Result<Self> {
        let layout = Layout::compact(shape)?;
        Ok(Self { storage: backend.allocate(layout.len() * dtype.size())?, backend, layout, dtype })
    }

    /// As [`Self::allocate`], but built in place, within its owner: moving an array shows in the cost
    /// of a small op.
    pub fn allocate_shared<T: From<Self> + AsMut<Self>>(
        backend: &'static dyn Backend,
        dtype: DType,
        shape: &[usize],
    ) -> Result<Arc<T>> {
        let storage = backend.allocate(checked_len(shape)? * dtype.size())?;
        let layout = Layout::default();
        let mut array = Arc::new(T::from(Self { storage, backend, layout, dtype }));
        unshared(&mut array).expect("it is new").as_mut().layout.make_compact(shape);
        Ok(array)
    }

    /// Becomes a compact array with unspecified elements, if that takes exactly its storage.
    #[inline]
    pub fn recast(&mut self, dtype: DType, shape: &[usize]) -> bool {
        let bytes = shape.iter().try_fold(dtype.size(), |bytes, &size| bytes.checked_mul(size));
        if shape.len() > MAX_RANK || bytes == Some(0) || bytes != Some(self.storage.size()) {
            return false;
        }
        self.dtype = dtype;
        self.layout.make_compact(shape);
        true
    }

    #[inline]
    pub fn backend(&self) -> &'static dyn Backend {
        self.backend
    }

    #[inline]
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    #[inline]
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    #[inline]
    pub fn storage(&self) -> &dyn Storage {
        &*self.storage
    }

    #[inline]
    pub fn shape(&self) -> &[usize] {
        self.layout.shape()
    }

    #[inline]
    pub fn rank(&self) -> usize {
        self.shape().len()
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.layout.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.layout.is_empty()
    }

    /// Other elements of the same storage, within which `layout` must stay.
    #[inline]
    pub fn view(&self, layout: Layout) -> Self {
        self.reinterpret(layout, self.dtype)
    }

    /// The same bits under another dtype of the same size. Not every byte is a `bool`.
    pub fn bitcast(&self, dtype: DType) -> Self {
        assert!(dtype.size() == self.dtype.size() && dtype != DType::Bool);
        Self { dtype, ..self.clone() }
    }

    /// As [`Self::view`], under any dtype.
    #[inline]
    pub fn reinterpret(&self, layout: Layout, dtype: DType) -> Self {
        assert!(layout.reach() * dtype.size() <= self.storage.size());
        Self { storage: self.storage.clone(), backend: self.backend, layout, dtype }
    }

    /// Complex elements as real ones, with a new last axis for their two parts.
    pub fn pairs(&self) -> Self {
        assert!(self.dtype.is_complex());
        self.reinterpret(self.layout.halved(), self.dtype.real())
    }

    /// The reverse of [`Self::pairs`], if the parts lie as those of complex elements do.
    pub fn paired(&self) -> Option<Self> {
        let dtype = self.dtype.promote(DType::C64);
        assert!(dtype.real() == self.dtype);
        let fills = self.storage.size().is_multiple_of(dtype.size());
        let layout = self.layout.doubled().filter(|_| fills)?;
        Some(self.reinterpret(layout, dtype))
    }

    pub fn shares_storage(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.storage, &other.storage)
    }

    /// Becomes a larger compact array that starts with the same bytes, as [`Storage::grow`] does,
    /// unless another shares its storage.
    pub fn grow(&mut self, shape: &[usize]) -> Result<bool> {
        let layout = Layout::compact(shape)?;
        let Some(storage) = unshared(&mut self.storage) else { return Ok(false) };
        let has_grown = storage.grow(layout.len() * self.dtype.size())?;
        if has_grown {
            self.layout = layout;
        }
        Ok(has_grown)
    }

    /// Lets a kernel write this array, unless another shares its storage.
    #[inline]
    pub fn output(&mut self) -> Option<Output<'_>> {
        let storage = unshared(&mut self.storage)?;
        Some(Output { storage, layout: &self.layout, dtype: self.dtype })
    }

    /// The bytes of an array that is one row-major run in the host's memory.
    #[inline]
    pub fn host_bytes(&self) -> Result<&[u8]> {
        let bytes = self.storage.host().filter(|_| self.layout.is_contiguous());
        let bytes = bytes.ok_or_else(|| invalid!("the tensor is not contiguous on the host"))?;
        let size = self.dtype.size();
        let start = if self.is_empty() { 0 } else { self.layout.offset() * size };
        Ok(&bytes[start..start + self.len() * size])
    }
}

/// Where a kernel writes. The layout is compact at offset 0, unless [`Kernel::updates_output`].
pub struct Output<'a> {
    pub storage: &'a mut dyn Storage,
    pub layout: &'a Layout,
    pub dtype: DType,
}

/// A device. Any thread may call it.
///
/// Work may be asynchronous, but takes effect in the order of the calls; only
/// [`download`](Self::download) and [`synchronize`](Self::synchronize) must wait for it. Storage
/// may be dropped as soon as a call returns, so it must be reused in that same order.
pub trait Backend: Send + Sync {
    /// `cpu`, `cuda:0`.
    fn name(&self) -> &str;

    /// The backend whose storage is in the host's memory; for the CPU, itself.
    fn host(&self) -> &'static dyn Backend;

    /// Storage with unspecified contents and no other owner, counted in this device's budget.
    fn allocate(&'static self, bytes: usize) -> Result<Arc<dyn Storage>>;

    /// Fills the start of `to`. The bytes may be freed as soon as this returns.
    fn upload(&self, from: &[u8], to: &mut dyn Storage) -> Result<()>;

    /// Fills `to` with the bytes that start at `offset`.
    fn download(&self, from: &dyn Storage, offset: usize, to: &mut [u8]) -> Result<()>;

    /// Whether [`run`](Self::run) takes this call. If not, it goes through [`Self::host`].
    fn supports(&'static self, kernel: &Kernel, inputs: &[&Array]) -> bool;

    /// Whether a [`Kernel::Chain`] may hold this kernel, which it supports, or end in it. The dtypes
    /// are those of its inputs and then of its output.
    fn chains(&self, _kernel: &Kernel, _dtypes: &[DType], _rank: usize) -> bool {
        false
    }

    /// The arguments are checked, are on this device, and keep to what [`Kernel`] documents.
    /// Inputs may have any strides. At least one output has elements.
    fn run(&'static self, kernel: &Kernel, inputs: &[&Array], outputs: &mut [Output])
    -> Result<()>;

    /// As [`Kernel::Copy`], into storage that others may be reading. Returns false, and does
    /// nothing, where the backend can't.
    ///
    /// # Safety
    /// No other array has an element of `to`, and no other call writes that storage meanwhile.
    unsafe fn copy_beside(&'static self, _from: &Array, _to: &Array) -> Result<bool> {
        Ok(false)
    }

    /// Waits for all work so far, and reports its errors.
    fn synchronize(&self) -> Result<()>;

    fn budget(&'static self) -> &'static Budget;

    fn usage(&self) -> Usage;
}

impl dyn Backend {
    #[inline]
    pub fn is(&self, other: &dyn Backend) -> bool {
        std::ptr::addr_eq(self, other)
    }

    pub fn is_host(&self) -> bool {
        self.is(self.host())
    }
}
