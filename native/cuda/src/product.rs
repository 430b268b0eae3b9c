//! A batch of matrix products, as Tenon's kernels and cuBLAS take it.

use std::fmt;

use tenon_backend::Strides;

use crate::argument::{Argument, Words};
use crate::view::{View, Walk, or_null};

/// One side of a product. Its outer axis is the one that the result has too.
#[derive(Clone)]
pub struct Factor {
    pub view: View,
    pub size: usize,
    pub outer_stride: isize,
    pub inner_stride: isize,
}

/// The axis along which a factor lies in whole, aligned runs of 16 bytes.
#[derive(Clone, Copy, PartialEq)]
pub enum Packing {
    In,
    Out,
}

impl fmt::Display for Packing {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(if *self == Self::In { "in" } else { "out" })
    }
}

/// So many blocks keep any GPU busy. It is fixed, so that all GPUs add in the same order.
const PLENTY: usize = 256;
/// A part of the inner axis has at least this length, and is a multiple of that one.
const SHORTEST_PART: usize = 256;
const PART_UNIT: usize = 32;

/// The kernels' `Product`.
#[derive(Clone)]
pub struct Product {
    /// Over a, b and the bias.
    pub batches: Walk<3>,
    pub a: Factor,
    pub b: Factor,
    pub k: usize,
    /// Has the shape of `out`.
    pub bias: Option<View>,
    pub out: View,
}

impl Product {
    /// The axes of `bias` line up with the last ones of `out`.
    pub fn new(a: &View, b: &View, bias: Option<&View>, out: &View) -> Self {
        let rank = out.rank();
        let mut bias_strides = Strides::from_elem(0, rank);
        if let Some(bias) = bias {
            bias_strides[rank - bias.rank()..].copy_from_slice(&bias.strides);
        }
        let batch = |strides: &[isize]| out.with_axes(&out.shape[..rank - 2], &strides[..rank - 2]);
        let factor = |view: &View, outer: usize, inner: usize| Factor {
            view: view.clone(),
            size: view.shape[outer],
            outer_stride: view.strides[outer],
            inner_stride: view.strides[inner],
        };
        Self {
            batches: Walk::over([&batch(&a.strides), &batch(&b.strides), &batch(&bias_strides)]),
            a: factor(a, rank - 2, rank - 1),
            b: factor(b, rank - 1, rank - 2),
            k: a.shape[rank - 1],
            bias: bias.map(|bias| bias.with_axes(&out.shape, &bias_strides)),
            out: out.clone(),
        }
    }

    pub fn tiles(&self, side: usize) -> usize {
        self.batches.len() * self.a.size.div_ceil(side) * self.b.size.div_ceil(side)
    }

    /// Whether tiles would be mostly empty.
    pub fn is_thin(&self) -> bool {
        self.a.size.min(self.b.size) <= 4 || self.a.size * self.b.size < 256
    }

    /// That of factor `n`, if it has one.
    pub fn packing(&self, n: usize) -> Option<Packing> {
        let factor = [&self.a, &self.b][n];
        let run = 16 / factor.view.dtype.size();
        let whole = |stride: &isize| stride % run as isize == 0;
        let batches_align = self.batches.len() == 1 || self.batches.strides[n].iter().all(whole);
        match (factor.outer_stride, factor.inner_stride) {
            _ if !(batches_align && factor.view.address().is_multiple_of(16)) => None,
            (other, 1) if whole(&other) && self.k.is_multiple_of(run) => Some(Packing::In),
            (1, other) if whole(&other) && factor.size.is_multiple_of(run) => Some(Packing::Out),
            _ => None,
        }
    }

    /// `b' * a'`. Its kernel must write the result transposed.
    pub fn transposed(&self) -> Self {
        let mut product = Self { a: self.b.clone(), b: self.a.clone(), ..self.clone() };
        product.batches.strides.swap(0, 1);
        if let Some(strides) =
            product.bias.as_mut().and_then(|bias| bias.strides.last_chunk_mut::<2>())
        {
            strides.reverse();
        }
        product
    }

    /// Into how many parts to cut the inner axis, if a kernel's `blocks` would leave the GPU idle.
    pub fn parts(&self, blocks: usize) -> Option<usize> {
        let most = (PLENTY / blocks).min(self.k / SHORTEST_PART);
        (2..=most).rev().find(|parts| self.k.is_multiple_of(parts * PART_UNIT))
    }

    /// With those parts as a new, outermost axis of the batch, and without the bias.
    pub fn split(&self, parts: usize, out: &View) -> Self {
        let mut product = Self { k: self.k / parts, bias: None, out: out.clone(), ..self.clone() };
        product.batches.shape.insert(0, parts);
        for (strides, step) in
            product.batches.strides.iter_mut().zip([self.a.inner_stride, self.b.inner_stride, 0])
        {
            strides.insert(0, step * product.k as isize);
        }
        product
    }
}

impl Argument for Product {
    fn put(&self, words: &mut Words) {
        self.batches.put(words);
        [self.a.size, self.b.size, self.k].put(words);
        self.out.put(words);
        for Factor { view, outer_stride, inner_stride, .. } in [&self.a, &self.b] {
            [view.address(), *outer_stride as u64, *inner_stride as u64].put(words);
        }
        or_null(self.bias.as_ref()).put(words);
        let strides = self.bias.as_ref().and_then(|bias| bias.strides.last_chunk::<2>());
        strides.unwrap_or(&[0; 2]).put(words);
    }
}
