//! Fourier transforms of rows, and the plans that are kept for them.

use std::sync::{Arc, Mutex, PoisonError};

use bytemuck::cast_slice_mut;
use tenon_backend::kernel::Fft;
use tenon_backend::memory::Reservation;
use tenon_backend::{Array, Output, Result};
use tenon_fft::{Plan, Problem};

use crate::cursor::Cursor;
use crate::simd::vectorized;
use crate::storage::{self, with_real};
use crate::{Cpu, arrays, threads};

const MOST_PLANS: usize = 32;
/// Kept plans are not counted against the memory limit, so they get this share of it at most.
const SHARE_OF_LIMIT: usize = 16;
const MOST_PLAN_BYTES: usize = 512 << 20;

/// The one used last is at the end.
static PLANS: Mutex<Vec<(Problem, Arc<dyn Plan>)>> = Mutex::new(Vec::new());

/// A new plan is counted for as long as its first use lasts.
fn plan(problem: Problem) -> Result<(Arc<dyn Plan>, Option<Reservation>)> {
    let plans = || PLANS.lock().unwrap_or_else(PoisonError::into_inner);
    let mut kept = plans();
    if let Some(place) = kept.iter().rposition(|(known, _)| *known == problem) {
        kept[place..].rotate_left(1);
        return Ok((kept[kept.len() - 1].1.clone(), None));
    }
    drop(kept);
    let counted = storage::reserve_for_library(problem.plan_bytes())?;
    let plan = problem.plan();
    let room = (Cpu::get().budget.limit() / SHARE_OF_LIMIT).min(MOST_PLAN_BYTES);
    if problem.plan_bytes() <= room {
        let mut kept = plans();
        kept.push((problem, plan.clone()));
        while kept.len() > MOST_PLANS
            || kept.iter().map(|(known, _)| known.plan_bytes()).sum::<usize>() > room
        {
            kept.remove(0);
        }
    }
    Ok((plan, Some(counted)))
}

pub fn fft(Fft { is_inverse, scale }: Fft, x: &Array, out: &mut Output) -> Result<()> {
    let (last, part) = (x.rank() - 1, out.dtype.real());
    let (from, to) = (x.shape()[last], out.layout.shape()[last]);
    let (len, is_real) = (from.max(to), x.dtype() != out.dtype);
    let (plan, _counted) = plan(Problem { len, is_inverse, is_real, is_double: part.size() == 8 })?;
    let x = &*arrays::with_contiguous_rows(&[x])?.remove(0);
    let rows = Cursor::new(&x.shape()[..last], [&x.layout().strides()[..last]]);
    let (source, width, row_bytes) =
        (storage::bytes(x.storage()), x.dtype().size(), to * out.dtype.size());
    let work = len.saturating_mul((len.ilog2() as usize + 2) * part.size() / 4) + 64;
    threads::for_chunks(storage::bytes_mut(out.storage), row_bytes, work, |first, chunk| {
        let mut scratch = storage::HostStorage::new(plan.scratch_bytes())?;
        for (number, row) in (first..).zip(chunk.chunks_exact_mut(row_bytes)) {
            let [start] = rows.offsets_at([x.layout().offset()], number);
            plan.run(&source[start * width..][..from * width], row, scratch.elements_mut());
            if scale != 1.0 {
                with_real!(part, T => vectorized(#[inline(always)] |_| {
                    cast_slice_mut::<u8, T>(row).iter_mut().for_each(|value| *value *= scale as T);
                }));
            }
        }
        Ok(())
    })
}
