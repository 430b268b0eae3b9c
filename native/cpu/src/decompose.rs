//! Runs a batch of decompositions, on a stack that has room for them.

use tenon_backend::kernel::Decomposition;
use tenon_backend::{Array, Error, Output, Result, memory};
use tenon_decompose::{Task, solver};

use crate::threads::{self, SharedSlice};
use crate::{Cpu, arrays, stack, storage};

/// faer takes about 80 KB, and the JVM guards about 100 KB at the end of a stack.
const ENOUGH_STACK: usize = 640 << 10;
const STACK_BYTES: usize = 8 << 20;
/// What the smallest matrix costs, as [`threads`] counts work.
const LEAST_WORK: usize = 2000;

/// `results` have the shapes that the op has chosen.
fn task(kind: Decomposition, [m, n]: [usize; 2], results: &[Output]) -> Task {
    let from_end = |result: usize, axis: usize| {
        let shape = results[result].layout.shape();
        shape[shape.len() - axis]
    };
    match kind {
        Decomposition::Solve => Task::Solve { columns: from_end(0, 1), is_upper: false },
        Decomposition::SolveUpper => Task::Solve { columns: from_end(0, 1), is_upper: true },
        Decomposition::Determinant => Task::Determinant,
        Decomposition::Cholesky => Task::Cholesky,
        Decomposition::Qr => Task::Qr { columns: from_end(0, 1) },
        Decomposition::Svd => Task::Svd { is_full: [from_end(0, 1), from_end(2, 2)] == [m, n] },
        Decomposition::SingularValues => Task::SingularValues,
        Decomposition::Eigh => Task::Eigh { has_vectors: true },
        Decomposition::EighValues => Task::Eigh { has_vectors: false },
        Decomposition::Eig => Task::Eig { has_vectors: true },
        Decomposition::EigValues => Task::Eig { has_vectors: false },
    }
}

pub fn decompose(kind: Decomposition, inputs: &[&Array], outputs: &mut [Output]) -> Result<()> {
    let inputs: Vec<_> = inputs.iter().map(|x| arrays::contiguous(x)).collect::<Result<_>>()?;
    let (failed, results) = outputs.split_last_mut().expect("there is always the flag of failure");
    let (count, (_, m, n)) = (failed.layout.len(), arrays::matrix_shape(&inputs[0]));
    let sources: [&[f64]; 2] =
        [storage::run_of(&inputs[0])?, inputs.get(1).map_or(Ok(&[][..]), |b| storage::run_of(b))?];
    let (task, is_complex) = (task(kind, [m, n], results), inputs[0].dtype().is_complex());
    let floats = |out: &Output| out.storage.size() / size_of::<f64>() / count;
    let sizes: [_; 3] = std::array::from_fn(|i| results.get(i).map_or(0, floats));
    let mut targets = results.iter_mut().map(storage::target::<f64>);
    let results: [_; 3] =
        std::array::from_fn(|_| SharedSlice::new(targets.next().unwrap_or_default()));
    let flags = storage::target::<u8>(failed);
    let work = (m * n).saturating_mul(m.min(n)) + LEAST_WORK;
    let mut all = || {
        threads::for_chunks(flags, 1, work, |first, flags| {
            let (mut solve, _counted) =
                storage::metered(|meter| solver(task, [m, n], is_complex, meter))?;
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
