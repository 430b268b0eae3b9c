//! What a reduction reads: a stored array, or a view of a chain's result that is computed as it goes.

use tenon_backend::{Array, DType, Layout};

use crate::chain::{Evaluator, Program};
use crate::cursor::Cursor;
use crate::loops::{self, Body};
use crate::reader::{Reader, space};

#[derive(Clone, Copy)]
pub enum Reduced<'a> {
    Stored(&'a Array),
    /// The layout's offsets are row-major positions in the result.
    Computed(&'a Program, &'a [&'a Array], &'a Layout, DType),
}

impl<'a> Reduced<'a> {
    pub fn layout(self) -> &'a Layout {
        match self {
            Self::Stored(x) => x.layout(),
            Self::Computed(_, _, layout, _) => layout,
        }
    }

    pub fn dtype(self) -> DType {
        match self {
            Self::Stored(x) => x.dtype(),
            Self::Computed(.., dtype) => dtype,
        }
    }

    /// Reads the elements that `cursor` walks, as `dtype`.
    pub fn lines(self, cursor: Cursor<1>, dtype: DType) -> Lines<'a> {
        match self {
            Self::Stored(x) => Lines::Stored(Reader::over(x, cursor, dtype)),
            Self::Computed(program, inputs, _, own) => Lines::Computed(Box::new(Computed {
                evaluator: Evaluator::new(program, inputs),
                cursor,
                widths: [own.size(), dtype.size()],
                convert: (own != dtype).then(|| loops::cast(own, dtype).body),
                unconverted: Vec::new(),
                line: Vec::new(),
            })),
        }
    }
}

#[derive(Clone)]
pub struct Computed<'a> {
    evaluator: Evaluator<'a>,
    /// Its step is 1.
    cursor: Cursor<1>,
    /// Of an element as it is computed, and as it is read.
    widths: [usize; 2],
    convert: Option<Body>,
    unconverted: Vec<u64>,
    line: Vec<u64>,
}

impl Computed<'_> {
    /// Fills `room` with the elements from this position on.
    fn fill(&mut self, position: usize, room: &mut [u8]) {
        let [own, read] = self.widths;
        let Some(convert) = self.convert else {
            return self.evaluator.run(position, &mut [(room, own)]);
        };
        let unconverted = space(&mut self.unconverted, room.len() / read * own);
        self.evaluator.run(position, &mut [(unconverted, own)]);
        convert(&[unconverted], room);
    }

    fn read_into(&mut self, mut room: &mut [u8]) {
        while !room.is_empty() {
            let count = self.cursor.run().min(room.len() / self.widths[1]);
            let part = room.split_off_mut(..count * self.widths[1]).unwrap_or_default();
            self.fill(self.cursor.offsets[0], part);
            self.cursor.advance(count);
        }
    }
}

/// Each method is as [`Reader`]'s.
#[derive(Clone)]
#[expect(clippy::large_enum_variant, reason = "a small reduction must not allocate")]
pub enum Lines<'a> {
    Stored(Reader<'a>),
    Computed(Box<Computed<'a>>),
}

impl Lines<'_> {
    #[inline]
    pub fn seek(&mut self, origin: usize, position: usize) {
        match self {
            Self::Stored(reader) => reader.seek(origin, position),
            Self::Computed(computed) => computed.cursor.seek([origin], position),
        }
    }

    #[inline]
    pub fn next(&mut self, count: usize) -> &[u8] {
        match self {
            Self::Stored(reader) => reader.next(count),
            Self::Computed(computed) => {
                let (mut line, len) =
                    (std::mem::take(&mut computed.line), count * computed.widths[1]);
                computed.read_into(space(&mut line, len));
                computed.line = line;
                space(&mut computed.line, len)
            }
        }
    }

    pub fn fill(&mut self, offset: usize, room: &mut [u8]) {
        match self {
            Self::Stored(reader) => reader.fill(offset, room),
            Self::Computed(computed) => computed.fill(offset, room),
        }
    }

    pub fn read_into(&mut self, count: usize, room: &mut [u8]) {
        match self {
            Self::Stored(reader) => reader.read_into(count, room),
            Self::Computed(computed) => computed.read_into(room),
        }
    }

    #[inline]
    pub fn offset_at(&self, origin: usize, position: usize) -> usize {
        match self {
            Self::Stored(reader) => reader.offset_at(origin, position),
            Self::Computed(computed) => computed.cursor.offsets_at([origin], position)[0],
        }
    }
}
