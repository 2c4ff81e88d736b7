package io.icebergfast.extensions.property;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** A field outside any list or map, with the structs above it. */
record Column(List<NestedField> path) {
  /** All such fields, structs included. */
  static List<Column> all(Schema schema) {
    return below(List.of(), schema.asStruct()).toList();
  }

  /** Those that can be compared, partitioned by, or be a key. */
  static List<Column> primitives(Schema schema) {
    return all(schema).stream()
        .filter(
            column ->
                column.type().isPrimitiveType() && column.type().typeId() != Type.TypeID.UNKNOWN)
        .toList();
  }

  private static Stream<Column> below(List<NestedField> above, Types.StructType struct) {
    return struct.fields().stream()
        .flatMap(
            field -> {
              List<NestedField> path = Stream.concat(above.stream(), Stream.of(field)).toList();
              return Stream.concat(
                  Stream.of(new Column(path)),
                  field.type().isStructType()
                      ? below(path, field.type().asStructType())
                      : Stream.empty());
            });
  }

  int id() {
    return path.get(path.size() - 1).fieldId();
  }

  Type type() {
    return path.get(path.size() - 1).type();
  }

  boolean isFloatingPoint() {
    return type().typeId() == Type.TypeID.FLOAT || type().typeId() == Type.TypeID.DOUBLE;
  }

  /** As Iceberg's API takes it. */
  String name() {
    return path.stream().map(NestedField::name).collect(joining("."));
  }

  String sql() {
    return path.stream().map(field -> "`" + field.name() + "`").collect(joining("."));
  }

  @Nullable Object valueIn(Struct row) {
    Object value = row;
    for (NestedField step : path) {
      value = value == null ? null : ((Struct) value).get(step);
    }
    return value;
  }
}
