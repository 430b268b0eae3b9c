//! AdamW's update in one pass. Composed, it takes thirteen.

use tenon_backend::kernel::AdamW;
use tenon_backend::{Array, Output, Result};

use crate::arrays;
use crate::math::{Real, number};
use crate::simd::widest;
use crate::storage::{self, with_real};
use crate::threads::{self, SharedSlice};

pub fn adam_w(factors: AdamW, inputs: &[&Array], outputs: &mut [Output]) -> Result<()> {
    let inputs = inputs.iter().map(|x| arrays::contiguous(x)).collect::<Result<Vec<_>>>()?;
    let [x, mean, square] = outputs else { unreachable!("the update has three results") };
    with_real!(x.dtype, T => {
        let run = |input: usize| storage::run_of::<T>(&inputs[input]);
        let targets = [mean, square].map(|out| SharedSlice::new(storage::target::<T>(out)));
        update(factors, [run(0)?, run(1)?, run(2)?, run(3)?], storage::target(x), &targets, T::sqrt)
    })
}

fn update<T: Real>(
    factors: AdamW,
    inputs: [&[T]; 4],
    out: &mut [T],
    [means, squares]: &[SharedSlice<T>; 2],
    sqrt: impl Fn(T) -> T + Sync,
) -> Result<()> {
    let AdamW { betas: [first, second], size, epsilon, shrink } = factors;
    let [first, second, new_first, new_second, size, epsilon, shrink] =
        [first, second, 1.0 - first, 1.0 - second, size, epsilon, shrink].map(number::<T>);
    threads::for_chunks(out, 1, 8, |start, out| {
        let count = out.len();
        // SAFETY: the chunks of `out` are disjoint, and these are the same parts of the others.
        let (means, squares) = unsafe { (means.part(start, count), squares.part(start, count)) };
        widest(
            #[inline(always)]
            |_| {
                let [x, g, mean, square] = inputs.map(|all| &all[start..][..count]);
                let (means, squares) = (&mut means[..count], &mut squares[..count]);
                for i in 0..count {
                    let mean = mean[i] * first + g[i] * new_first;
                    let square = square[i] * second + g[i] * new_second * g[i];
                    (means[i], squares[i]) = (mean, square);
                    out[i] = x[i] * shrink - mean / (sqrt(square) + epsilon) * size;
                }
            },
        );
        Ok(())
    })
}
