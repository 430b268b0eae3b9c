package dev.tenon.oracle;

import static java.util.Objects.requireNonNull;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import dev.tenon.DType;
import dev.tenon.Device;
import dev.tenon.Order;
import dev.tenon.Tensor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/** Runs the steps of cases through the public API, by reflection. */
final class CaseRunner {
  private final ByteBuffer data;
  private final Device device;
  private final Overloads overloads = new Overloads();
  private final Set<Method> covered = new HashSet<>();

  private final List<@Nullable Object> results = new ArrayList<>();
  private @Nullable Method lastCalled;

  /** Whether subjects and gradients are run as fused functions. */
  private final boolean fuses;

  CaseRunner(ByteBuffer data, Device device, boolean fuses) {
    this.fuses = fuses;
    this.data = data;
    this.device = device;
  }

  /** The methods that were the subject of a case with an answer. */
  Set<Method> covered() {
    return covered;
  }

  /** Returns a checksum of the results, and throws if they are not as wanted. */
  long run(JsonObject recorded) throws ReflectiveOperationException {
    return run(recorded, fuses && !recorded.has("gradient") ? Fusing::invoke : Method::invoke);
  }

  /** As {@link #run(JsonObject)}, with the subject of the case called through {@code invoker}. */
  long run(JsonObject recorded, Invoker invoker) throws ReflectiveOperationException {
    JsonArray steps = recorded.getAsJsonArray("steps");
    int subject = recorded.get("subject").getAsInt();
    results.clear();
    for (int place = 0; place < steps.size(); place++) {
      JsonObject step = steps.get(place).getAsJsonObject();
      if (place == subject && recorded.has("refused")) {
        expectRefusal(step);
        return 0;
      }
      if (step.has("refused")) {
        expectRefusal(step);
        results.add(null);
        continue;
      }
      results.add(evaluate(step, place == subject ? invoker : Method::invoke));
      if (place == subject) {
        covered.add(lastCalled);
      }
    }
    CRC32 checksum = new CRC32();
    Judge judge = new Judge(data, checksum);
    if (recorded.has("gradient")) {
      differentiate(recorded, judge);
      return checksum.getValue();
    }
    for (JsonElement check : recorded.getAsJsonArray("checks")) {
      JsonObject want = check.getAsJsonObject();
      judge.check(requireNonNull(argument(want.get("of"))), want);
    }
    return checksum.getValue();
  }

  private void differentiate(JsonObject recorded, Judge judge) {
    JsonArray inputs = recorded.getAsJsonArray("by");
    List<Tensor> at = tensors(arguments(inputs));
    Gradients gradients = new Gradients(x -> runAgain(recorded, x));
    String kind = recorded.get("gradient").getAsString();
    if (kind.equals("differences")) {
      gradients.checkByDifferences(at);
      return;
    }
    UnaryOperator<List<Tensor>> ofKind =
        kind.equals("first") ? gradients::first : gradients::second;
    List<Tensor> found = fuses ? Fusing.apply(ofKind, at) : ofKind.apply(at);
    if (fuses && kind.equals("first")) {
      Gradients around = new Gradients(x -> Fusing.apply(traced -> runAgain(recorded, traced), x));
      judge.check(around.first(at), recorded.getAsJsonObject("wants"));
    }
    for (Tensor gradient : found) {
      if (!gradient.device().equals(device)) {
        throw new AssertionError("a gradient is on " + gradient.device());
      }
    }
    judge.check(found, recorded.getAsJsonObject("wants"));
  }

  /** Returns the results of a gradient's case, with other values for its inputs. */
  private List<Tensor> runAgain(JsonObject recorded, List<Tensor> values) {
    List<Integer> inputs = new ArrayList<>();
    recorded
        .getAsJsonArray("by")
        .forEach(it -> inputs.add(it.getAsJsonObject().get("step").getAsInt()));
    JsonArray steps = recorded.getAsJsonArray("steps");
    try {
      for (int place = 0; place < steps.size(); place++) {
        int input = inputs.indexOf(place);
        JsonObject step = steps.get(place).getAsJsonObject();
        results.set(place, input < 0 ? evaluate(step, Method::invoke) : values.get(input));
      }
    } catch (ReflectiveOperationException e) {
      throw e.getCause() instanceof IllegalArgumentException
          ? (IllegalArgumentException) e.getCause()
          : new IllegalStateException(String.valueOf(e.getCause()), e);
    }
    return tensors(arguments(recorded.getAsJsonArray("of")));
  }

  private static List<Tensor> tensors(@Nullable Object nested) {
    if (nested instanceof Tensor) {
      return List.of((Tensor) nested);
    }
    List<Tensor> all = new ArrayList<>();
    ((List<?>) requireNonNull(nested)).forEach(item -> all.addAll(tensors(item)));
    return all;
  }

  private void expectRefusal(JsonObject step) throws ReflectiveOperationException {
    try {
      throw new AssertionError("wanted a refusal, found " + evaluate(step, Method::invoke));
    } catch (InvocationTargetException e) {
      if (!(e.getCause() instanceof IllegalArgumentException)) {
        throw e;
      }
    }
  }

  private @Nullable Object evaluate(JsonObject step, Invoker invoker)
      throws ReflectiveOperationException {
    if (step.has("data")) {
      Elements elements = Elements.stored(step.getAsJsonObject("data"), data);
      String form = step.get("as").getAsString();
      return form.equals("tensor")
          ? elements.toTensor().to(device)
          : JavaForms.toForm(elements, form);
    }
    Object receiver = step.has("on") ? argument(step.get("on")) : null;
    Class<?> owner =
        receiver != null
            ? receiver.getClass()
            : Class.forName("dev.tenon." + step.get("class").getAsString());
    List<@Nullable Object> arguments = arguments(step.getAsJsonArray("args"));
    Method method = overloads.find(owner, step.get("call").getAsString(), arguments);
    lastCalled = method;
    Object result = invoker.invoke(method, receiver, Overloads.convert(method, arguments));
    if (receiver instanceof Tensor && result instanceof Tensor && !method.getName().equals("to")) {
      Device found = ((Tensor) result).device();
      if (!found.equals(((Tensor) receiver).device())) {
        throw new AssertionError(method.getName() + " moved its result to " + found);
      }
    }
    return result;
  }

  private List<@Nullable Object> arguments(JsonArray items) {
    List<@Nullable Object> values = new ArrayList<>();
    items.forEach(item -> values.add(argument(item)));
    return values;
  }

  private @Nullable Object argument(JsonElement json) {
    if (json.isJsonNull()) {
      return null;
    } else if (json.isJsonArray()) {
      return arguments(json.getAsJsonArray());
    } else if (json.isJsonObject()) {
      Map.Entry<String, JsonElement> only = json.getAsJsonObject().entrySet().iterator().next();
      return tagged(only.getKey(), only.getValue().getAsString());
    }
    JsonPrimitive value = json.getAsJsonPrimitive();
    if (value.isBoolean()) {
      return value.getAsBoolean();
    }
    return value.isNumber() ? value.getAsBigInteger() : value.getAsString();
  }

  private @Nullable Object tagged(String tag, String text) {
    switch (tag) {
      case "step":
        return results.get(Integer.parseInt(text));
      case "int":
        return Integer.valueOf(text);
      case "long":
        return Long.valueOf(text);
      case "float":
        return Float.valueOf(text);
      case "double":
        return Double.valueOf(text);
      case "dtype":
        return DType.valueOf(text);
      case "order":
        return Order.valueOf(text);
      case "device":
        return Boolean.parseBoolean(text) ? device : Device.cpu();
      default:
        throw new AssertionError("no value has the tag " + tag);
    }
  }

  /** Calls a method. */
  interface Invoker {
    @Nullable Object invoke(Method method, @Nullable Object receiver, @Nullable Object[] arguments)
        throws ReflectiveOperationException;
  }
}
