"""Random lives of a MutableTensor, beside an array that NumPy changes in the same ways."""

from collections.abc import Callable
from typing import Any

import numpy as np

from oracle import dtypes
from oracle.book import Book, exactly
from oracle.dtypes import STORED, Array, Shape
from oracle.inputs import Draw, Input, arrays_of
from oracle.program import Expr, Json, java_index, primitive


class Life:
    """Values are small integers, so that every dtype holds them and their sums exactly."""

    def __init__(self, draw: Draw, dtype: str, shape: Shape) -> None:
        self.draw, self.dtype = draw, dtype
        start = self.values(shape)
        self.array: Array = start.array.copy()
        self.mutable = start.mutableCopy()
        self.steps: list[Expr] = [self.mutable]
        self.snapshots: list[Input] = []
        self.checks: list[tuple[Expr, Json]] = [(start, exactly(start.array, dtype))]

    def values(self, shape: Shape) -> Input:
        return self.draw.given(self.draw.rng.integers(0, 3, shape), self.dtype)

    def fitting(self, shape: Shape) -> Input:
        """Now and then a view of an open snapshot, which may overlap the target."""
        for snapshot in self.snapshots[::-1]:
            sizes = snapshot.array.shape
            if len(sizes) == len(shape) and all(np.less_equal(shape, sizes)) and self.draw.chance():
                items = tuple(slice(size - n, None) for n, size in zip(shape, sizes, strict=True))
                view = snapshot.get([java_index(item) for item in items])
                return Input(view, snapshot.array[items], self.dtype, "snapshot")
        return self.values(shape)

    def subscript(self) -> tuple[Any, ...]:
        draw, items = self.draw, list[Any]()
        for size in self.array.shape[: draw.integer(0, self.array.ndim)]:
            kind = draw.integer(0, 4) if size else 1
            if kind == 0:
                items.append(draw.integer(-size, size - 1))
            elif kind <= 2:
                items.append(slice(draw.pick([None, 1, -2]), None, draw.pick([None, 2, -1])))
            elif kind == 3 or any(isinstance(item, Input) for item in items):
                items.append(draw.given(draw.rng.integers(-size, size, draw.pick([(1,), (4, 1)]))))
            else:
                items.append(draw.given(draw.rng.random(size) < 0.5))
        return tuple(items)

    def change(self, call: Expr, model: Callable[[Array], Any]) -> None:
        changed = self.array.copy()
        result = model(changed)
        self.array = changed if result is None else result
        self.steps.append(call)

    def get(self) -> None:
        items = self.subscript()
        found = self.mutable.get(list(map(java_index, items)))
        self.checks.append((found, exactly(self.array[arrays_of(items)], self.dtype)))

    def update(self) -> None:
        items, add = self.subscript(), self.draw.chance(0.4)
        index, shape = arrays_of(items), self.array[arrays_of(items)].shape
        values = self.fitting(shape if self.draw.chance() else self.draw.broadcastable(shape))
        java = list(map(java_index, items))
        if not add:
            self.change(
                self.mutable.set(values, java), lambda a: a.__setitem__(index, values.array)
            )
        elif self.array.max(initial=0) < 8 and values.array.max(initial=0) < 8:
            self.change(
                self.mutable.scatterAdd(values, java), lambda a: np.add.at(a, index, values.array)
            )

    def append(self) -> None:
        if self.array.ndim and self.array.size < 2000:
            axis = self.draw.pick([0, 0, self.draw.integer(0, self.array.ndim - 1)])
            before, after = self.array.shape[:axis], self.array.shape[axis + 1 :]
            count = self.draw.pick([0, 1, 1, 1, 3])
            is_row = count == 1 and self.draw.chance()
            values = self.fitting((*before, *after) if is_row else (*before, count, *after))
            added = values.array.reshape(*before, count, *after)
            self.change(self.mutable.append(values, axis), lambda a: np.concat([a, added], axis))

    def truncate(self) -> None:
        if self.array.ndim:
            axis = self.draw.integer(0, self.array.ndim - 1)
            size = max(0, self.array.shape[axis] - self.draw.integer(0, 2))
            self.change(self.mutable.truncate(axis, size), lambda a: a.take(np.arange(size), axis))

    def element(self) -> None:
        if self.array.size and not np.iscomplexobj(self.array):
            index = [self.draw.integer(-size, size - 1) for size in self.array.shape]
            old = self.array[tuple(index)]
            self.checks.append((self.mutable.getDouble(index), exactly(float(old))))
            self.checks.append((self.mutable.getLong(index), exactly(np.int64(old))))
            as_long = self.draw.chance()
            call = (
                self.mutable.setLong(index, 2)
                if as_long
                else self.mutable.setDouble(index, primitive("double", 2.0))
            )
            self.change(call, lambda a: a.__setitem__(tuple(index), 2))

    def snapshot(self) -> None:
        self.snapshots.append(Input(self.mutable.snapshot(), self.array, self.dtype, "snapshot"))

    def close(self) -> None:
        for snapshot in self.snapshots:
            self.checks.append((snapshot.copy(), exactly(snapshot.array, self.dtype)))
            self.steps.append(snapshot.close())
        self.snapshots.clear()

    def fail(self) -> None:
        shape = self.array.shape
        wide, beyond = self.values(tuple(n + 2 for n in shape or (0,))), shape[0] if shape else 0
        calls: list[Callable[[], Expr]] = [
            lambda: self.mutable.set(wide, []),
            lambda: self.mutable.set(self.values(()), [java_index(beyond)]),
            lambda: self.mutable.append(self.values((1, 1, *shape)), 0),
            lambda: self.mutable.truncate(0, beyond + 1),
            lambda: self.mutable.setLong([*shape, 0], 1),
        ]
        if all(shape):
            late = self.draw.given([0, beyond])
            calls.append(lambda: self.mutable.scatterAdd(self.values(()), [java_index(late)]))
        call = self.draw.pick(calls)()
        call.json["refused"] = True
        self.steps.append(call)


def lives(book: Book, draw: Draw) -> None:
    shapes: list[Shape] = [(), (0,), (5,), (30,), (0, 40), (4, 5), (3, 20), (2, 3, 4), (2, 0, 17)]
    for dtype, shape in [
        (dtype, shape) for dtype in [*STORED, *dtypes.WORKING] for shape in shapes
    ]:
        life = Life(draw, dtype, shape)
        events = [life.get, life.truncate, life.element, life.close, life.fail]
        events += [life.update, life.snapshot] * 2 + [life.append] * 4
        for _ in range(40):
            draw.pick(events)()
        life.snapshot()
        life.checks += [(each, exactly(each.array, dtype)) for each in life.snapshots]
        life.checks.append((life.mutable.shape(), exactly(np.array(life.array.shape, np.int64))))
        book.expect_all(life.mutable, life.checks, life.steps)


WRITERS = [lives]
