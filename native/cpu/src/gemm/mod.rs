//! Batches of matrix products, for `matmul` and for convolution.
//!
//! A task packs a block of `b` into panels that stay in its second-level cache, and streams the
//! rows of `a` past them from where they lie. Tasks never split the depth, so they share nothing,
//! and the order of each sum is fixed.
//!
//! An operand may be narrower than the sums: a half type for `float32`, or bytes for `int32`. It is
//! widened in registers, or a block at a time in the cache, and never as a whole.

mod dots;
mod kernels;
mod masked;
mod matrix;
mod pack;
mod partition;
mod piece;
pub mod small;
#[cfg(test)]
mod tests;
mod tiles;
mod vectors;

use bytemuck::cast_slice_mut;
use kernels::Kernels;
pub use kernels::Number;
pub use matrix::{Bias, Elements, Matrix, Patches, Product, Right};
pub use pack::{MOST_STORED, SLACK};
use partition::{Machine, Partition};
pub use partition::{Method, parts};
use piece::Piece;
use tenon_backend::Result;

use crate::buffers::Block;
use crate::threads::{self, SharedSlice};
use crate::{Level, storage};

/// Shows product number `n` of a batch to a callback. All of them have the same dtypes.
pub type Batch<'a, T> = &'a (dyn Fn(usize, &mut dyn FnMut(Product<T>)) + Sync);

/// How many columns of the result a tile holds.
pub fn tile_width<T: Number>() -> usize {
    Kernels::<T>::up_to(Level::current()).tiles.columns
}

/// Below this depth, [`Method::Dots`] takes one element at a time.
pub fn lanes<T: Number>() -> usize {
    Kernels::<T>::up_to(Level::current()).lanes
}

/// Whether [`Method::Masked`] can make a result of so many columns.
pub fn can_mask<T: Number>(columns: usize) -> bool {
    Kernels::<T>::up_to(Level::current()).masked(columns).is_some()
}

/// Fills `out`, a batch of compact `[m, n]` matrices. No size is 0.
pub fn multiply<T: Number>(
    size: [usize; 3],
    method: Method,
    batch: Batch<T>,
    out: &mut [T],
) -> Result<()> {
    multiply_with(Kernels::up_to(Level::current()), size, method, batch, out)
}

fn multiply_with<T: Number>(
    kernels: Kernels<T>,
    size @ [m, _, n]: [usize; 3],
    method: Method,
    batch: Batch<T>,
    out: &mut [T],
) -> Result<()> {
    let count = out.len() / (m * n);
    let Partition { depth, height, width, tasks } = Partition::new(
        size,
        count,
        method,
        [kernels.tiles.columns, size_of::<T>()],
        Machine::current(),
    );
    let (down, across) = (m.div_ceil(height), n.div_ceil(width));
    let (pieces, out) = (count * across * down, SharedSlice::new(out));
    let share = pieces.div_ceil(tasks);
    threads::for_each(pieces.div_ceil(share), &|task| {
        let mut space = Block::tiny(0);
        for piece in task * share..pieces.min((task + 1) * share) {
            let (number, row, column) =
                (piece / (across * down), piece / across % down, piece % across);
            let rows = row * height..m.min((row + 1) * height);
            let columns = column * width..n.min((column + 1) * width);
            let c = out.pointer(number * m * n, m * n);
            let piece = Piece { kernels, method, rows, columns, size, depth, c };
            let mut outcome = Ok(());
            batch(number, &mut |product| {
                // A task that is refused memory is run again, and each piece starts its sums anew.
                let bytes = piece.space(&product) * size_of::<T>();
                if space.len() < bytes {
                    match storage::scratch(bytes) {
                        Ok(larger) => space = larger,
                        Err(error) => return outcome = Err(error),
                    }
                }
                // SAFETY: `c` is a whole matrix, and no other piece has these rows and columns of it.
                unsafe { piece.run(&product, cast_slice_mut(&mut space)) }
            });
            outcome?;
        }
        Ok(())
    })
}
