//! The arguments of Tenon's own kernels, which are all whole words.

use smallvec::SmallVec;

// The kernels have these too, in common.cuh.
pub const BLOCK: usize = 256;
pub const MAX_AXES: usize = 8;
pub const PACK: usize = 4;
pub const WARP: usize = 32;

pub type Words = SmallVec<[u64; 64]>;

/// A kernel's argument, or a field of one.
pub trait Argument {
    fn put(&self, words: &mut Words);
}

macro_rules! word_arguments {
    ($($of:ty),*) => {$(
        impl Argument for $of {
            fn put(&self, words: &mut Words) {
                words.push(*self as u64);
            }
        }
    )*};
}

word_arguments!(bool, i64, isize, u64, usize);

impl Argument for f64 {
    fn put(&self, words: &mut Words) {
        words.push(self.to_bits());
    }
}

impl<T: Argument, const N: usize> Argument for [T; N] {
    fn put(&self, words: &mut Words) {
        self.iter().for_each(|field| field.put(words));
    }
}

impl<A: Argument, B: Argument> Argument for (A, B) {
    fn put(&self, words: &mut Words) {
        self.0.put(words);
        self.1.put(words);
    }
}
