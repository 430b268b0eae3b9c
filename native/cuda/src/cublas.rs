//! The calls of cuBLAS.

use std::ffi::{c_int, c_void};
use std::fmt;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Mutex, PoisonError};

use cudarc::driver::sys::CUstream;
use once_cell::sync::OnceCell;
use tenon_backend::{DType, Error, Result, ensure, invalid};
use tenon_resolve::{Library, Release};

use crate::context::Current;
use crate::driver::Shared;
use crate::product::{Factor, Product};

type Handle = *mut c_void;
type Create = unsafe extern "C" fn(*mut Handle) -> c_int;
type SetStream = unsafe extern "C" fn(Handle, CUstream) -> c_int;
type SetMathMode = unsafe extern "C" fn(Handle, c_int) -> c_int;
type CudartVersion = unsafe extern "C" fn() -> usize;
#[rustfmt::skip]
type Gemm = unsafe extern "C" fn(
    Handle, c_int, c_int, // whether each factor is transposed
    c_int, c_int, c_int, *const c_void, // m, n, k, alpha
    u64, c_int, c_int, i64, // a factor's address, type, leading dimension and batch stride
    u64, c_int, c_int, i64,
    *const c_void, u64, c_int, c_int, i64, // beta, and the same for the result
    c_int, c_int, c_int, // the number of batches, the compute type and the algorithm
) -> c_int;

const COMPUTE_32F: c_int = 68;
const COMPUTE_32F_PEDANTIC: c_int = 69;
const COMPUTE_64F: c_int = 70;
const COMPUTE_32F_FAST_TF32: c_int = 77;
const DEFAULT_ALGORITHM: c_int = -1;
const DISALLOW_REDUCED_PRECISION_REDUCTION: c_int = 16;
const ALLOC_FAILED: c_int = 3;

/// Some of cuBLAS's kernels count batches along an axis of the grid that has this limit.
const MOST_BATCHES: usize = 65535;
/// Beyond this many calls for one batch, each must have this much work, or one launch is faster.
const FEW_CALLS: usize = 64;
const WORK_OF_A_CALL: usize = 1 << 24;

/// A call that failed.
#[derive(Debug)]
pub struct Refusal(&'static str, c_int);

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} returned {}", self.0, self.1)
    }
}

impl std::error::Error for Refusal {}

pub fn lacks_memory(error: &Error) -> bool {
    matches!(error, Error::Backend(inner) if matches!(inner.downcast_ref(), Some(Refusal(_, ALLOC_FAILED))))
}

fn succeeded(call: &'static str, status: c_int) -> Result<()> {
    if status == 0 {
        Ok(())
    } else {
        Err(Error::Backend(std::sync::Arc::new(Refusal(call, status))))
    }
}

/// How far a device has got with cuBLAS.
#[derive(Default)]
pub struct Blas {
    pub found: OnceCell<Option<Cublas>>,
    pub starts: AtomicUsize,
    pub has_failed: AtomicBool,
}

pub struct Cublas {
    library: Library,
    /// One call at a time, since calls share the handle's workspace.
    handle: Mutex<Shared<c_void>>,
    gemm: Gemm,
    /// The compute type that keeps `float32` whole.
    exact: c_int,
}

/// cuBLAS's code for a dtype that it multiplies.
fn type_code(dtype: DType) -> Option<c_int> {
    let codes = [(DType::F32, 0), (DType::F64, 1), (DType::F16, 2), (DType::BF16, 14)];
    codes.into_iter().find(|(known, _)| *known == dtype).map(|(_, code)| code)
}

/// Whether a column-major routine must transpose the factor to have its outer axis as rows, and
/// its leading dimension. `None` if neither axis is contiguous, or lines overlap.
fn column_major(factor: &Factor, k: usize) -> Option<(bool, c_int)> {
    let outer = (factor.size, factor.outer_stride);
    let inner = (k, factor.inner_stride);
    let leading = |(length, step): (usize, isize), (lines, stride): (usize, isize)| {
        let stride = if lines == 1 { length as isize } else { stride };
        ((length == 1 || step == 1) && stride >= length as isize).then(|| stride.try_into().ok())?
    };
    leading(outer, inner).map(|ld| (false, ld)).or(leading(inner, outer).map(|ld| (true, ld)))
}

/// The axes of a batch: the size of each, and its strides in a, b and the result. The first is the
/// longest that one call can take, and calls are made for each position of the others.
fn batch_axes(product: &Product) -> Vec<(usize, [isize; 3])> {
    let Product { batches, a, b, .. } = product;
    let (mut axes, mut apart) = (vec![(1, [0; 3])], (a.size * b.size) as isize);
    for (axis, &size) in batches.shape.iter().enumerate().rev() {
        let strides = [batches.strides[0][axis], batches.strides[1][axis], apart];
        axes.push((size, strides));
        if (axes[0].0 + 1..=MOST_BATCHES).contains(&size) && strides.iter().all(|&step| step >= 0) {
            let last = axes.len() - 1;
            axes.swap(0, last);
        }
        apart *= size as isize;
    }
    axes
}

impl Cublas {
    pub fn open(current: &Current, library: Library, sm: u32) -> Result<Self> {
        let missing = |finding: tenon_report::Finding| invalid!("{}", finding.summary);
        let mut handle = null_mut();
        // SAFETY: the types are those of cuBLAS's header. The handle takes the current context,
        // which, like the stream, is never destroyed.
        let gemm = unsafe {
            let create: Create = library.symbol("cublasCreate_v2").map_err(missing)?;
            let set_stream: SetStream = library.symbol("cublasSetStream_v2").map_err(missing)?;
            let set_mode: SetMathMode = library.symbol("cublasSetMathMode").map_err(missing)?;
            let version: CudartVersion =
                library.symbol("cublasGetCudartVersion").map_err(missing)?;
            let gemm = library.symbol("cublasGemmStridedBatchedEx").map_err(missing)?;
            // Its files don't always tell the resolver.
            let release = Release::from_packed(version() as u32);
            ensure!(release.knows_sm(sm), "it is of CUDA {release}, which has no code for sm_{sm}");
            succeeded("cublasCreate", create(&mut handle))?;
            succeeded("cublasSetStream", set_stream(handle, current.stream()))?;
            succeeded("cublasSetMathMode", set_mode(handle, DISALLOW_REDUCED_PRECISION_REDUCTION))?;
            gemm
        };
        let is_forced = std::env::var_os("NVIDIA_TF32_OVERRIDE").is_some_and(|value| value != "0");
        let exact = if is_forced { COMPUTE_32F_PEDANTIC } else { COMPUTE_32F };
        Ok(Self { library, handle: Mutex::new(Shared(handle)), gemm, exact })
    }

    /// `None` if the product is not of a kind that cuBLAS takes. The bias is left out.
    pub fn gemm(&self, product: &Product, tf32: bool) -> Option<Result<()>> {
        let Product { a, b, k, out, .. } = product;
        let dtype = Some(a.view.dtype).filter(|dtype| *dtype == b.view.dtype)?;
        let (factor_type, out_type) = (type_code(dtype)?, type_code(out.dtype)?);
        let ((b_crosses, ldb), (a_crosses, lda)) = (column_major(b, *k)?, column_major(a, *k)?);
        let axes = batch_axes(product);
        let (&(count, [a_batch, b_batch, out_batch]), looped) = axes.split_first()?;
        let calls: usize = looped.iter().map(|(size, _)| size).product();
        if calls > FEW_CALLS && (out.len() / calls).saturating_mul(*k) < WORK_OF_A_CALL {
            return None;
        }
        let [m, n, k] = [a.size, b.size, *k].map(|size| c_int::try_from(size).ok());
        let (m, n, k) = (m?, n?, k?);
        let single = if tf32 { COMPUTE_32F_FAST_TF32 } else { self.exact };
        let (compute, one) = match dtype == DType::F64 {
            true => (COMPUTE_64F, 1f64.to_bits()),
            false => (if dtype.is_half() { COMPUTE_32F } else { single }, 1f32.to_bits().into()),
        };
        let handle = self.handle.lock().unwrap_or_else(PoisonError::into_inner);
        Some((0..calls).try_for_each(|mut call| {
            let views = [&a.view, &b.view, out];
            let mut at = views.map(|view| view.address());
            for (size, strides) in looped {
                let bytes =
                    |i: usize| (call % size * views[i].dtype.size()) as i64 * strides[i] as i64;
                at = [0, 1, 2].map(|i| at[i].wrapping_add_signed(bytes(i)));
                call /= size;
            }
            // cuBLAS is column-major, so it is asked for the transposed result, as `b' * a'`.
            // SAFETY: the sizes and strides are those of live views. The two scalars are read from
            // the low bytes of their words before the call returns, and with a beta of zero the
            // result's old contents aren't read.
            #[rustfmt::skip]
            let status = unsafe {
                (self.gemm)(
                    handle.0, b_crosses.into(), (!a_crosses).into(),
                    n, m, k, (&raw const one).cast(),
                    at[1], factor_type, ldb, b_batch as i64,
                    at[0], factor_type, lda, a_batch as i64,
                    std::ptr::from_ref(&0u64).cast(), at[2], out_type, n, out_batch as i64,
                    count as c_int, compute, DEFAULT_ALGORITHM,
                )
            };
            succeeded("cublasGemmStridedBatchedEx", status)
        }))
    }

    pub fn title(&self) -> String {
        let version = self.library.version().map(|v| format!(" {v}")).unwrap_or_default();
        format!("cuBLAS{version} ({})", self.library.path().display())
    }
}
