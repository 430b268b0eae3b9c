//! Rotary embedding in one pass. Composed, it takes six.

use tenon_backend::{Array, Output, Result};

use crate::cursor::Cursor;
use crate::math::Real;
use crate::simd::vectorized;
use crate::storage::{self, with_real};
use crate::{arrays, threads};

pub fn rotary(interleaved: bool, inputs: &[&Array], out: &mut Output) -> Result<()> {
    let inputs = arrays::with_contiguous_rows(inputs)?;
    let inputs = [&*inputs[0], &*inputs[1], &*inputs[2]];
    with_real!(out.dtype, T => typed::<T>(interleaved, inputs, storage::target(out)))
}

fn typed<T: Real>(interleaved: bool, inputs: [&Array; 3], out: &mut [T]) -> Result<()> {
    let last = inputs[0].rank() - 1;
    let sizes @ [size, count, _] = inputs.map(|x| x.shape()[last]);
    let walk =
        Cursor::new(&inputs[0].shape()[..last], inputs.map(|x| &x.layout().strides()[..last]));
    let (origins, all) = (inputs.map(|x| x.layout().offset()), inputs.map(storage::whole::<T>));
    threads::for_chunks(out, size, 3 * size, |first, out| {
        for (row, out) in (first..).zip(out.chunks_exact_mut(size)) {
            let starts = walk.offsets_at(origins, row);
            let [x, cos, sin] = [0, 1, 2].map(|i| &all[i][starts[i]..][..sizes[i]]);
            out[2 * count..].copy_from_slice(&x[2 * count..]);
            vectorized(
                #[inline(always)]
                |_| turn(interleaved, [&x[..2 * count], cos, sin], &mut out[..2 * count]),
            );
        }
        Ok(())
    })
}

#[inline(always)]
fn turn<T: Real>(interleaved: bool, [x, cos, sin]: [&[T]; 3], out: &mut [T]) {
    let angles = cos.iter().zip(sin);
    let turned = |a: T, b: T, (&cos, &sin): (&T, &T)| [a * cos - b * sin, b * cos + a * sin];
    if interleaved {
        let pairs = x.as_chunks().0.iter().zip(out.as_chunks_mut().0);
        pairs.zip(angles).for_each(|((&[a, b], out), angle)| *out = turned(a, b, angle));
    } else {
        let ((a, b), (low, high)) = (x.split_at(cos.len()), out.split_at_mut(cos.len()));
        for (((&a, &b), (low, high)), angle) in
            a.iter().zip(b).zip(low.iter_mut().zip(high)).zip(angles)
        {
            [*low, *high] = turned(a, b, angle);
        }
    }
}
