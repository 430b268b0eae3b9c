package dev.tenon.formats;

import com.esotericsoftware.kryo.Kryo;
import com.esotericsoftware.kryo.SerializerFactory.FieldSerializerFactory;
import com.esotericsoftware.kryo.io.Input;
import com.esotericsoftware.kryo.io.Output;
import com.esotericsoftware.kryo.serializers.JavaSerializer;
import dev.tenon.Tensor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.objenesis.strategy.StdInstantiatorStrategy;

/**
 * Writes a tensor in several ways, or reads them. Each run starts by making one tensor, so the
 * writer's handle is as likely as it can be to name the reader's own tensor.
 */
final class OtherJvm {
  private enum Way {
    JAVA,
    KRYO_THROUGH_JAVA,
    KRYO_FIELDS,
    KRYO_TRANSIENT_FIELDS
  }

  private OtherJvm() {}

  public static void main(String[] arguments) throws Exception {
    boolean writing = arguments[0].equals("write");
    Tensor own = Tensor.of(writing ? new int[] {4, 2} : new int[] {7, 7});
    for (Way way : Way.values()) {
      Path file = Path.of(arguments[1], way.name());
      if (writing) {
        Files.write(file, write(way, own));
      } else {
        System.out.println(way + " " + use(read(way, Files.readAllBytes(file))));
      }
    }
    if (!writing) {
      System.out.println("its own tensor is " + Arrays.toString(own.toIntArray()));
    }
  }

  private static String use(Tensor copy) {
    try (copy) {
      return "gives " + Arrays.toString(copy.toIntArray());
    } catch (IllegalStateException e) {
      return "is refused";
    }
  }

  private static byte[] write(Way way, Tensor tensor) throws IOException {
    if (way == Way.JAVA) {
      return SerializationTest.serialize(tensor);
    }
    Output out = new Output(1024, -1);
    kryo(way).writeObject(out, tensor);
    return out.toBytes();
  }

  private static Tensor read(Way way, byte[] bytes) throws Exception {
    return way == Way.JAVA
        ? (Tensor) SerializationTest.deserialize(bytes)
        : kryo(way).readObject(new Input(bytes), Tensor.class);
  }

  /** As lenient as Spark's: any class, no constructor needed, and cycles allowed. */
  private static Kryo kryo(Way way) {
    Kryo kryo = new Kryo();
    kryo.setRegistrationRequired(false);
    kryo.setReferences(true);
    kryo.setInstantiatorStrategy(new StdInstantiatorStrategy());
    FieldSerializerFactory fields = new FieldSerializerFactory();
    fields.getConfig().setSerializeTransient(way == Way.KRYO_TRANSIENT_FIELDS);
    kryo.setDefaultSerializer(fields);
    if (way == Way.KRYO_THROUGH_JAVA) {
      kryo.register(Tensor.class, new JavaSerializer());
    }
    return kryo;
  }
}
