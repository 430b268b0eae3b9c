package dev.tenon;

import dev.tenon.internal.interop.Values;
import java.util.List;

/** The base of the classes that name the several tensors of one op. */
abstract class Results extends Values.Group implements AutoCloseable {
  final List<Tensor> tensors;
  private final List<String> names;

  /** The names are those of the methods that give the tensors. */
  Results(List<Tensor> tensors, String... names) {
    this.tensors = tensors;
    this.names = List.of(names);
  }

  /** Closes each of the tensors. */
  @Override
  public void close() {
    tensors.forEach(Tensor::close);
  }

  @Override
  public String toString() {
    return describe(this, names, tensors);
  }

  /** Puts each part below the last, with its rows still in line. */
  static String describe(Object result, List<String> names, List<?> parts) {
    StringBuilder text = new StringBuilder(result.getClass().getSimpleName());
    for (int i = 0; i < names.size(); i++) {
      String label = "\n  " + names.get(i) + ": ";
      String indent = "\n" + " ".repeat(label.length() - 1);
      text.append(label).append(String.valueOf(parts.get(i)).replaceAll("\n(?!\n)", indent));
    }
    return text.toString();
  }

  @Override
  protected final List<Tensor> members() {
    return tensors;
  }
}
