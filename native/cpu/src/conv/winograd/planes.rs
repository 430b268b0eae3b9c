//! Where transformed values lie.

use bytemuck::{cast_slice, cast_slice_mut};

use super::transforms::{LANES, Lanes, POINTS};
use crate::gemm::small::Block;

/// A matrix for each point. Their distance is a constant, so that a transform needs one address.
/// An odd number of cache lines apart, they don't compete for one set of the cache.
pub struct Planes<'a, const APART: usize> {
    vectors: &'a mut [Lanes],
    /// The vectors in a row.
    pub pitch: usize,
}

impl<'a, const APART: usize> Planes<'a, APART> {
    pub const LEN: usize = POINTS * APART;

    pub fn take(space: &mut &'a mut [Lanes], pitch: usize) -> Self {
        Self { vectors: space.split_off_mut(..Self::LEN).unwrap_or_default(), pitch }
    }

    /// By value, its fields stay in registers while a loop writes it.
    pub fn reborrow(&mut self) -> Planes<'_, APART> {
        Planes { vectors: self.vectors, pitch: self.pitch }
    }

    pub fn block(&self, point: usize) -> Block<'_, f32> {
        Block::rows(cast_slice(&self.vectors[point * APART..]), self.pitch * LANES)
    }

    pub fn plane(&mut self, point: usize) -> &mut [f32] {
        cast_slice_mut(&mut self.vectors[point * APART..][..APART])
    }

    /// Reads one vector of each plane.
    #[inline(always)]
    pub fn reader(&self, row: usize, vector: usize) -> impl Fn(usize) -> Lanes {
        let reach = &self.vectors[row * self.pitch + vector..][..=(POINTS - 1) * APART];
        #[inline(always)]
        move |point| reach[point * APART]
    }

    #[inline(always)]
    pub fn writer(&mut self, row: usize, vector: usize) -> impl FnMut(usize, Lanes) {
        let reach = &mut self.vectors[row * self.pitch + vector..][..=(POINTS - 1) * APART];
        #[inline(always)]
        move |point, value| reach[point * APART] = value
    }
}
