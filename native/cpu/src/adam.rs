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
        let inputs = inputs.iter().map(|x| storage::run_of::<T>(x)).collect::<Result<Vec<_>>>()?;
        let targets = [mean, square].map(|out| SharedSlice::new(storage::target::<T>(out)));
        update(factors, &inputs, storage::target(x), &targets, T::sqrt)
    })
}

fn update<T: Real>(
    factors: AdamW,
    inputs: &[&[T]],
    out: &mut [T],
    [means, squares]: &[SharedSlice<T>; 2],
    sqrt: impl Fn(T) -> T + Copy + Sync,
) -> Result<()> {
    let AdamW { betas: [first, second], size, epsilon, shrink, in_place } = factors;
    let [first, second, new_first, new_second, size, epsilon, shrink] =
        [first, second, 1.0 - first, 1.0 - second, size, epsilon, shrink].map(number::<T>);
    let next = move |x: T, g: T, mean: T, square: T| {
        let (mean, square) = (mean * first + g * new_first, square * second + g * new_second * g);
        (x * shrink - mean / (sqrt(square) + epsilon) * size, mean, square)
    };
    threads::for_chunks(out, 1, 8, |start, out| {
        let count = out.len();
        // SAFETY: the chunks of `out` are disjoint, and these are the same parts of the others.
        let (means, squares) = unsafe { (means.part(start, count), squares.part(start, count)) };
        widest(
            #[inline(always)]
            // Factors that were only borrowed might change with each store, and no loop would vectorise.
            move |_| {
                let input = |number: usize| &inputs[number][start..][..count];
                let (means, squares) = (&mut means[..count], &mut squares[..count]);
                if in_place {
                    let g = input(0);
                    for i in 0..count {
                        (out[i], means[i], squares[i]) = next(out[i], g[i], means[i], squares[i]);
                    }
                } else {
                    let (x, g, mean, square) = (input(0), input(1), input(2), input(3));
                    for i in 0..count {
                        (out[i], means[i], squares[i]) = next(x[i], g[i], mean[i], square[i]);
                    }
                }
            },
        );
        Ok(())
    })
}
