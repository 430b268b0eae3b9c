//! Working space that is counted, and whose allocation can fail. faer's own would abort.

use faer::dyn_stack::{MemBuffer, StackReq};
use faer::{MatMut, MatRef};

use crate::number::Number;

/// Is told the bytes of each allocation before it is made, and says whether they may be taken.
pub type Meter<'a> = &'a mut dyn FnMut(usize) -> bool;

/// The real elements in a cache line.
const LINE: usize = 8;

pub fn vector<T: Clone + Default>(len: usize, meter: Meter) -> Option<Vec<T>> {
    meter(len.checked_mul(size_of::<T>())?).then_some(())?;
    let mut items = Vec::new();
    items.try_reserve_exact(len).ok()?;
    items.resize(len, T::default());
    Some(items)
}

pub fn scratch(needs: StackReq, meter: Meter) -> Option<MemBuffer> {
    meter(needs.size_bytes()).then(|| MemBuffer::try_new(needs).ok())?
}

/// A column-major matrix that starts on a cache line, as each column does unless they are short.
pub struct Dense<T> {
    elements: Vec<T>,
    start: usize,
    rows: usize,
    columns: usize,
    stride: usize,
}

impl<T: Number> Dense<T> {
    pub fn new(rows: usize, columns: usize, meter: Meter) -> Option<Self> {
        let stride = if rows < 4 * LINE { rows } else { rows.next_multiple_of(LINE) };
        let elements = vector::<T>(stride.checked_mul(columns)?.checked_add(LINE)?, meter)?;
        let start = elements.as_ptr().addr().wrapping_neg() / size_of::<T>() % LINE;
        Some(Self { elements, start, rows, columns, stride })
    }

    pub fn view(&self) -> MatRef<'_, T> {
        let Self { start, rows, columns, stride, .. } = *self;
        MatRef::from_column_major_slice_with_stride(&self.elements[start..], rows, columns, stride)
    }

    pub fn view_mut(&mut self) -> MatMut<'_, T> {
        let Self { start, rows, columns, stride, .. } = *self;
        let elements = &mut self.elements[start..];
        MatMut::from_column_major_slice_with_stride_mut(elements, rows, columns, stride)
    }

    pub fn column_mut(&mut self, column: usize) -> &mut [T] {
        &mut self.elements[self.start + column * self.stride..][..self.rows]
    }

    /// Sets each element of the first `columns` from its row and its column.
    pub fn fill_first(&mut self, columns: usize, element: impl Fn(usize, usize) -> T) {
        for j in 0..columns {
            self.column_mut(j).iter_mut().enumerate().for_each(|(i, slot)| *slot = element(i, j));
        }
    }

    pub fn fill(&mut self, element: impl Fn(usize, usize) -> T) {
        self.fill_first(self.columns, element);
    }
}
