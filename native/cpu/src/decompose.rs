//! Runs a batch of decompositions, on a stack that has room for them.

use tenon_backend::kernel::Decomposition;
use tenon_backend::{Array, Error, Output, Result, memory};
use tenon_decompose::{Cholesky, Eigh, Lu, Meter, Qr, Svd, Vectors};

use crate::threads::{self, SharedSlice};
use crate::{Cpu, arrays, stack, storage};

/// faer takes about 80 KB, and the JVM guards about 100 KB at the end of a stack.
const ENOUGH_STACK: usize = 640 << 10;
const STACK_BYTES: usize = 8 << 20;
/// What the smallest matrix costs, as [`threads`] counts work.
const LEAST_WORK: usize = 2000;

/// Decomposes one matrix of each input into its part of each result.
type Solver = Box<dyn FnMut([&[f64]; 2], [&mut [f64]; 3]) -> Option<()>>;

/// For `m` x `n` matrices, whose results have `sizes` elements.
fn solver(
    kind: Decomposition,
    [m, n]: [usize; 2],
    sizes: [usize; 3],
    meter: Meter,
) -> Option<Solver> {
    Some(match kind {
        Decomposition::Solve | Decomposition::SolveUpper => {
            let lu = Lu::new(n, sizes[0] / n, meter)?;
            let mut lu = if kind == Decomposition::Solve { lu } else { lu.for_upper() };
            Box::new(move |[a, b], [x, ..]| lu.solve(a, b, x))
        }
        Decomposition::Determinant => {
            let mut lu = Lu::new(n, 0, meter)?;
            Box::new(move |[a, _], results| {
                results.into_iter().zip(lu.determinant(a)).for_each(|(out, value)| out[0] = value);
                Some(())
            })
        }
        Decomposition::Cholesky => {
            let mut cholesky = Cholesky::new(n, meter)?;
            Box::new(move |[a, _], [lower, ..]| cholesky.factor(a, lower))
        }
        Decomposition::Qr => {
            let mut qr = Qr::new(m, n, sizes[0] / m, meter)?;
            Box::new(move |[a, _], [q, r, _]| {
                qr.factor(a, q, r);
                Some(())
            })
        }
        Decomposition::Svd => {
            let is_full = [sizes[0] / m, sizes[2] / n] == [m, n];
            let mut svd =
                Svd::new(m, n, if is_full { Vectors::Full } else { Vectors::Thin }, meter)?;
            Box::new(move |[a, _], [u, s, vh]| svd.factor(a, u, s, vh))
        }
        Decomposition::SingularValues => {
            let mut svd = Svd::new(m, n, Vectors::No, meter)?;
            Box::new(move |[a, _], [s, ..]| svd.factor(a, &mut [], s, &mut []))
        }
        Decomposition::Eigh | Decomposition::EighValues => {
            let mut eigh = Eigh::new(n, kind == Decomposition::Eigh, meter)?;
            Box::new(move |[a, _], [values, vectors, _]| eigh.factor(a, values, vectors))
        }
    })
}

pub fn decompose(kind: Decomposition, inputs: &[&Array], outputs: &mut [Output]) -> Result<()> {
    let inputs: Vec<_> = inputs.iter().map(|x| arrays::contiguous(x)).collect::<Result<_>>()?;
    let (failed, results) = outputs.split_last_mut().expect("there is always the flag of failure");
    let (count, (_, m, n)) = (failed.layout.len(), arrays::matrix_shape(&inputs[0]));
    let sources: [&[f64]; 2] =
        [storage::run_of(&inputs[0])?, inputs.get(1).map_or(Ok(&[][..]), |b| storage::run_of(b))?];
    let sizes = std::array::from_fn(|i| results.get(i).map_or(0, |out| out.layout.len() / count));
    let mut targets = results.iter_mut().map(storage::target::<f64>);
    let results: [_; 3] =
        std::array::from_fn(|_| SharedSlice::new(targets.next().unwrap_or_default()));
    let flags = storage::target::<u8>(failed);
    let work = (m * n).saturating_mul(m.min(n)) + LEAST_WORK;
    let mut all = || {
        threads::for_chunks(flags, 1, work, |first, flags| {
            let (mut solve, _counted) =
                storage::metered(|meter| solver(kind, [m, n], sizes, meter))?;
            for (number, flag) in (first..).zip(flags) {
                let matrices =
                    sources.map(|all| &all[number * (all.len() / count)..][..all.len() / count]);
                // SAFETY: only this task has this flag, and so this number's part of each result.
                let parts =
                    [0, 1, 2].map(|i| unsafe { results[i].part(number * sizes[i], sizes[i]) });
                *flag = solve(matrices, parts).is_none().into();
            }
            Ok(())
        })
    };
    // A Java thread may have too little stack left for faer, and overflowing it ends the JVM.
    if stack::remaining().is_some_and(|bytes| bytes >= ENOUGH_STACK) {
        return all();
    }
    // Only a Java thread can collect garbage, so this one does that for the helper.
    match on_own_stack(&mut all) {
        Err(Error::OutOfMemory(_)) if memory::collect() => on_own_stack(&mut all),
        outcome => outcome,
    }
}

fn on_own_stack(work: impl FnOnce() -> Result<()> + Send) -> Result<()> {
    std::thread::scope(|scope| {
        let builder =
            std::thread::Builder::new().name("tenon-linalg".into()).stack_size(STACK_BYTES);
        let thread = builder.spawn_scoped(scope, work);
        let thread = thread.map_err(|_| Cpu::get().budget.refused(STACK_BYTES))?;
        thread.join().unwrap_or_else(|payload| std::panic::resume_unwind(payload))
    })
}
