//! Matrix products through cuBLAS, where the resolver finds one that fits and it proves itself.

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::sync::{Mutex, PoisonError};

use cudarc::driver::sys::CUstream;
use tenon_linkage::code;
use tenon_resolve::{Component, Library, open_component};
use tenon_tensor::{Backend, DType, Element, Tensor};

use crate::driver::Shared;
use crate::launch::Queue;
use crate::ops::{Factor, Product};
use crate::view::View;

type Handle = *mut c_void;
type Create = unsafe extern "C" fn(*mut Handle) -> c_int;
type SetStream = unsafe extern "C" fn(Handle, CUstream) -> c_int;
#[rustfmt::skip]
type Gemm<T> = unsafe extern "C" fn(
    Handle, c_int, c_int, // whether each factor is transposed
    c_int, c_int, c_int, *const T, // m, n, k, alpha
    u64, c_int, i64, u64, c_int, i64, // each factor's address, leading dimension and batch stride
    *const T, u64, c_int, i64, c_int, // beta, the same for the result, and the number of batches
) -> c_int;

/// Some of cuBLAS's kernels count batches along an axis of the grid that has this limit.
const MOST_BATCHES: usize = 65535;

type Attempt<T> = Result<T, Box<dyn std::error::Error>>;

pub struct Cublas {
    library: Library,
    /// One call at a time, since calls share the handle's workspace.
    handle: Mutex<Shared<c_void>>,
    single: Gemm<f32>,
    double: Gemm<f64>,
}

fn succeeded(call: &str, status: c_int) -> Attempt<()> {
    if status == 0 { Ok(()) } else { Err(format!("{call} returned {status}").into()) }
}

/// Whether a column-major routine must transpose the factor to have its outer axis as rows, and
/// its leading dimension. `None` if neither axis is contiguous, or lines overlap.
fn column_major(factor: Factor, k: usize) -> Option<(bool, c_int)> {
    let outer = (factor.size, factor.outer_stride);
    let inner = (k, factor.inner_stride);
    let leading = |(length, step): (usize, isize), (lines, stride): (usize, isize)| {
        let stride = if lines == 1 { length as isize } else { stride };
        ((length == 1 || step == 1) && stride >= length as isize).then(|| stride.try_into().ok())?
    };
    leading(outer, inner).map(|ld| (false, ld)).or(leading(inner, outer).map(|ld| (true, ld)))
}

impl Cublas {
    fn open(queue: &Queue, library: Library) -> Attempt<Self> {
        let symbol_missing = |finding: tenon_linkage::Finding| finding.summary;
        let mut handle = null_mut();
        // SAFETY: the types are those of cuBLAS's header. The handle takes the current context,
        // which, like the stream, is never destroyed.
        let (single, double) = unsafe {
            let create: Create = library.symbol("cublasCreate_v2").map_err(symbol_missing)?;
            let set_stream: SetStream =
                library.symbol("cublasSetStream_v2").map_err(symbol_missing)?;
            let single = library.symbol("cublasSgemmStridedBatched").map_err(symbol_missing)?;
            let double = library.symbol("cublasDgemmStridedBatched").map_err(symbol_missing)?;
            succeeded("cublasCreate", create(&mut handle))?;
            succeeded("cublasSetStream", set_stream(handle, queue.current.stream()))?;
            (single, double)
        };
        let cublas = Self { library, handle: Mutex::new(Shared(handle)), single, double };
        cublas.prove::<f32>(queue)?;
        cublas.prove::<f64>(queue)?;
        Ok(cublas)
    }

    /// Compares a small product with that of Tenon's own kernel. The numbers are integers whose
    /// sums are exact in float32, but not in the shorter formats of tensor cores.
    fn prove<T: Element>(&self, queue: &Queue) -> Attempt<()> {
        let (batches, m, n, k) = (2, 24, 16, 40);
        let filled = |shape: [usize; 3], value: fn(i64) -> i64| {
            let values = (0..shape.iter().product::<usize>()).map(|i| T::from_i64(value(i as i64)));
            Tensor::from_slice(queue.device, &values.collect::<Vec<_>>(), &shape)
        };
        let a = filled([batches, m, k], |i| 4097 + i % 13)?;
        let b = filled([batches, n, k], |i| i % 7 - 3)?;
        let mut transposed = View::of(&b);
        transposed.shape.swap(1, 2);
        transposed.strides.swap(1, 2);
        let product = |out| Product::new(&View::of(&a), &transposed, None, &View::of(out));
        let (theirs, ours) = (filled([batches, m, n], |_| 0)?, filled([batches, m, n], |_| 0)?);
        self.gemm(&product(&theirs)).ok_or("it can't take a plain product")??;
        queue.own_matmul(&product(&ours))?;
        let agree = theirs.to_vec::<T>()? == ours.to_vec::<T>()?;
        if agree { Ok(()) } else { Err(format!("it gets a {} product wrong", T::DTYPE).into()) }
    }

    /// `None` if the product is not of a kind that cuBLAS takes. The bias is left out.
    fn gemm(&self, product: &Product) -> Option<Attempt<()>> {
        match product.out.dtype {
            DType::F32 => self.call(self.single, product),
            _ => self.call(self.double, product),
        }
    }

    /// cuBLAS is column-major, so it is asked for the transposed result, as `b' * a'`.
    fn call<T: Element>(&self, gemm: Gemm<T>, product: &Product) -> Option<Attempt<()>> {
        let Product { batches, a, b, k, out, .. } = product;
        let (count, [a_batch, b_batch, _]) = batches.innermost();
        if batches.shape.len() > 1 || count > MOST_BATCHES || a_batch < 0 || b_batch < 0 {
            return None;
        }
        let ((b_crosses, ldb), (a_crosses, lda)) = (column_major(*b, *k)?, column_major(*a, *k)?);
        let [m, n, k] = [a.size, b.size, *k].map(|size| c_int::try_from(size).ok());
        let (m, n, k, one, zero) = (m?, n?, k?, T::from_i64(1), T::from_i64(0));
        let handle = self.handle.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: the sizes and strides are those of live views. The two scalars are read before
        // the call returns, and with a beta of zero the result's old contents aren't read.
        #[rustfmt::skip]
        let status = unsafe {
            gemm(
                handle.0, b_crosses.into(), (!a_crosses).into(),
                n, m, k, &one,
                b.address, ldb, b_batch as i64, a.address, lda, a_batch as i64,
                &zero, out.address, n, i64::from(m) * i64::from(n), count as c_int,
            )
        };
        Some(succeeded("cublasGemmStridedBatched", status))
    }

    pub fn title(&self) -> String {
        let version = self.library.version().map(|v| format!(" {v}")).unwrap_or_default();
        format!("cuBLAS{version} ({})", self.library.path().display())
    }
}

impl Queue {
    /// Looks for cuBLAS on first use, since loading it takes long and much memory.
    pub fn cublas(&self) -> Option<&'static Cublas> {
        let device = self.device;
        let find = || {
            let name = device.name();
            let library = open_component(&device.settings, Component::Cublas, Some(device.gpu()));
            let library = library.inspect_err(|report| {
                let is_absent = report.find(code::COMPONENT_MISSING).is_some();
                let level = if is_absent { log::Level::Debug } else { log::Level::Warn };
                log::log!(level, "{name} multiplies matrices with Tenon's own kernel: {report}");
            });
            let library = library.ok()?;
            let path = library.path().to_owned();
            let cublas = Cublas::open(self, library).inspect_err(|problem| {
                log::warn!("{name} will not use {}: {problem}", path.display());
            });
            cublas.ok().inspect(|found| log::debug!("{name} multiplies with {}", found.title()))
        };
        device.cublas.get_or_init(find).as_ref()
    }

    /// Whether cuBLAS has queued the product, without its bias.
    pub fn cublas_matmul(&self, product: &Product) -> bool {
        let cublas = product.out.dtype.is_float().then(|| self.cublas()).flatten();
        let outcome = cublas.and_then(|cublas| cublas.gemm(product));
        // Tenon's own kernel then either runs, or reports what is wrong with the device.
        outcome.is_some_and(|done| done.inspect_err(|e| log::debug!("cuBLAS failed: {e}")).is_ok())
    }
}
