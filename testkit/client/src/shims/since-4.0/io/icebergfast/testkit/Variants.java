package io.icebergfast.testkit;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HexFormat;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.IntStream;
import org.apache.spark.types.variant.Variant;
import org.apache.spark.unsafe.types.VariantVal;
import org.jspecify.annotations.Nullable;

/** Spark's variants as maps, lists and primitives, with a tag for each type that JSON lacks. */
public final class Variants {
  private Variants() {}

  public static @Nullable Object plain(Object value) {
    VariantVal variant = (VariantVal) value;
    return open(new Variant(variant.getValue(), variant.getMetadata()));
  }

  private static @Nullable Object open(Variant variant) {
    // Spark carries times and nanosecond timestamps in a variant, but cannot open them.
    byte[] bytes = variant.getValue();
    String unopened = Map.of(17 << 2, "$time", 19 << 2, "$timestamp_ns").get((int) bytes[0]);
    if (unopened != null) {
      return Map.of(unopened, ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).getLong(1));
    }
    return switch (variant.getType()) {
      case OBJECT -> {
        Map<String, @Nullable Object> fields = new TreeMap<>();
        IntStream.range(0, variant.objectSize())
            .mapToObj(variant::getFieldAtIndex)
            .forEach(field -> fields.put(field.key, open(field.value)));
        yield fields;
      }
      case ARRAY ->
          IntStream.range(0, variant.arraySize())
              .mapToObj(i -> open(variant.getElementAtIndex(i)))
              .toList();
      case NULL -> null;
      case BOOLEAN -> variant.getBoolean();
      case LONG -> variant.getLong();
      case STRING -> variant.getString();
      case DOUBLE -> Map.of("$double", Double.toString(variant.getDouble()));
      case FLOAT -> Map.of("$float", Double.toString(variant.getFloat()));
      case DECIMAL -> Map.of("$decimal", variant.getDecimal().toPlainString());
      case DATE -> Map.of("$date", variant.getLong());
      case TIMESTAMP -> Map.of("$timestamptz", variant.getLong());
      case TIMESTAMP_NTZ -> Map.of("$timestamp", variant.getLong());
      case BINARY -> Map.of("$binary", HexFormat.of().formatHex(variant.getBinary()));
      case UUID -> Map.of("$uuid", variant.getUuid().toString());
    };
  }
}
