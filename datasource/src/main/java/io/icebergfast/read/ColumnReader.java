package io.icebergfast.read;

import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.RepeatedVector;
import io.icebergfast.vector.Rows;
import io.icebergfast.vector.StructVector;
import io.icebergfast.vector.Vector;
import java.util.List;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** Reads one field, at any depth, for the rows of a batch. */
interface ColumnReader {
  /** Returns {@code slots} values: one for each row, or for each element within a list. */
  Vector read(Rows rows, int slots);

  /** A constant field. A struct's value is the list of its fields' values. */
  static ColumnReader constant(Type type, @Nullable Object value) {
    Vector vector = Vector.of(type);
    if (value != null && vector instanceof FlatVector flat) {
      FlatVector dictionary = flat.newVector();
      dictionary.append(value);
      return (rows, slots) -> {
        if (flat.size() != slots) {
          flat.setConstant(dictionary, slots);
        }
        return flat;
      };
    }
    return (rows, slots) -> {
      if (vector.size() != slots) {
        fill(vector, type, value, slots);
      }
      return vector;
    };
  }

  private static void fill(Vector vector, Type type, @Nullable Object value, int count) {
    vector.clear();
    if (vector instanceof FlatVector flat) {
      flat.appendCopies(value, count);
      return;
    }
    for (int slot = 0; value == null && slot < count; slot++) {
      vector.setNull(slot);
    }
    if (vector instanceof RepeatedVector repeated) {
      var unused = repeated.extend(count);
      return;
    }
    ((StructVector) vector).extend(count);
    List<NestedField> fields = type.asStructType().fields();
    for (int i = 0; i < fields.size(); i++) {
      fill(
          vector.getChild(i),
          fields.get(i).type(),
          value instanceof List<?> values ? values.get(i) : null,
          count);
    }
  }
}
