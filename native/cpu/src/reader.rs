//! Presents any strided array as contiguous blocks, so that a loop is written for slices alone.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};
use tenon_backend::{Array, DType, Width};

use crate::cursor::{Cursor, read_run};
use crate::loops::{self, Body};
use crate::storage::{self, with_bits};

/// Elements in a block: a few of them fit in the first-level cache together.
pub const BLOCK: usize = 1024;

#[derive(Clone)]
pub struct Reader<'a> {
    bytes: &'a [u8],
    width: Width,
    cursor: Cursor<1>,
    /// The loop that converts, and the width that it gives.
    conversion: Option<(Body, usize)>,
    gathered: Vec<u64>,
    converted: Vec<u64>,
    /// If all elements are one and the same: its offset, and how many copies `gathered` holds.
    repeated: (usize, usize),
}

impl<'a> Reader<'a> {
    /// Reads along `axes` of an array that is not empty, as `dtype`. Call [`Self::seek`] first.
    pub fn new(array: &'a Array, axes: Range<usize>, dtype: DType) -> Self {
        let strides = &array.layout().strides()[axes.clone()];
        Self::over(array, Cursor::new(&array.shape()[axes], [strides]), dtype)
    }

    pub fn over(array: &'a Array, cursor: Cursor<1>, dtype: DType) -> Self {
        let own = array.dtype();
        Self {
            bytes: storage::bytes(array.storage()),
            width: own.width(),
            cursor,
            conversion: (own != dtype).then(|| (loops::cast(own, dtype).body, dtype.size())),
            gathered: Vec::new(),
            converted: Vec::new(),
            repeated: (0, 0),
        }
    }

    /// Reads a whole array from a row-major position on.
    pub fn from(array: &'a Array, dtype: DType, position: usize) -> Self {
        let mut reader = Self::new(array, 0..array.rank(), dtype);
        reader.seek(array.layout().offset(), position);
        reader
    }

    #[inline]
    pub fn seek(&mut self, origin: usize, position: usize) {
        self.cursor.seek([origin], position);
    }

    /// The longest block that suits this reader next. It may be asked for any length.
    #[inline]
    pub fn preferred(&self) -> usize {
        let run = self.cursor.run();
        match self.cursor.steps() {
            [1] if run >= 64 && self.conversion.is_none() => run,
            _ => BLOCK,
        }
    }

    /// The next `count` elements, copied only if they are not contiguous or need converting.
    #[inline]
    pub fn next(&mut self, count: usize) -> &[u8] {
        let ([offset], len) = (self.cursor.offsets, count * self.width as usize);
        let block = if count <= self.cursor.run() && self.cursor.steps() == [1] {
            self.cursor.advance(count);
            &self.bytes[offset * self.width as usize..][..len]
        } else {
            self.gather(count);
            &cast_slice(&self.gathered)[..len]
        };
        let Some((convert, width)) = self.conversion else { return block };
        let converted = space(&mut self.converted, count * width);
        convert(&[block], converted);
        converted
    }

    /// As [`Self::next`], but into the caller's room.
    pub fn read_into(&mut self, count: usize, room: &mut [u8]) {
        match self.conversion.take() {
            None => copy_runs(self.bytes, self.width, &mut self.cursor, room),
            Some((convert, width)) => {
                convert(&[self.next(count)], room);
                self.conversion = Some((convert, width));
            }
        }
    }

    /// Fills `room` with the elements that lie side by side from `offset` on, wherever the walk is.
    pub fn fill(&self, offset: usize, room: &mut [u8]) {
        let (own, from) = (self.width as usize, &self.bytes[offset * self.width as usize..]);
        match self.conversion {
            None => room.copy_from_slice(&from[..room.len()]),
            Some((convert, width)) => convert(&[&from[..room.len() / width * own]], room),
        }
    }

    /// Where a position is, without going there.
    #[inline]
    pub fn offset_at(&self, origin: usize, position: usize) -> usize {
        self.cursor.offsets_at([origin], position)[0]
    }

    fn gather(&mut self, count: usize) {
        let ([offset], [stride]) = (self.cursor.offsets, self.cursor.steps());
        let repeats = stride == 0 && count <= self.cursor.run();
        if repeats && self.repeated.0 == offset && self.repeated.1 >= count {
            return self.cursor.advance(count);
        }
        self.repeated = (offset, if repeats { count } else { 0 });
        let room = space(&mut self.gathered, count * self.width as usize);
        copy_runs(self.bytes, self.width, &mut self.cursor, room);
    }
}

/// Fills `room` with the cursor's next elements.
fn copy_runs(bytes: &[u8], width: Width, cursor: &mut Cursor<1>, room: &mut [u8]) {
    let [stride] = cursor.steps();
    with_bits!(width, W => {
        let (source, mut out) = (cast_slice::<u8, W>(bytes), cast_slice_mut::<u8, W>(room));
        cursor.for_runs(out.len(), |[start], run| {
            read_run(source, start, stride, out.split_off_mut(..run).unwrap_or_default());
        });
    })
}

/// The first `len` bytes of `words`, which grows to hold them. Callers keep `len` to a few blocks.
#[inline]
pub fn space(words: &mut Vec<u64>, len: usize) -> &mut [u8] {
    if words.len() * 8 < len {
        words.resize(len.div_ceil(8), 0);
    }
    &mut cast_slice_mut(words)[..len]
}
