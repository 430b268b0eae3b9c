package dev.tenon;

import java.util.Iterator;
import java.util.NoSuchElementException;

/** Walks a tensor's first axis. Only {@link #next} makes a view, so that its caller owns it. */
final class Rows implements Iterator<Tensor> {
  private final Tensor tensor;
  private final long size;
  private long position;

  Rows(Tensor tensor) {
    this.tensor = tensor;
    size = tensor.size(0);
  }

  @Override
  public boolean hasNext() {
    return position < size;
  }

  @Override
  public Tensor next() {
    if (!hasNext()) {
      throw new NoSuchElementException("the tensor has only " + size + " rows");
    }
    Tensor row = tensor.get(position);
    position++;
    return row;
  }
}
