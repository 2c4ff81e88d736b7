package io.icebergfast.read;

import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.StructVector;
import io.icebergfast.vector.Vector;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/** Works on paths: top-level fields that are cut down to the structs above one primitive column. */
public final class FieldPaths {
  private FieldPaths() {}

  public static NestedField leafOf(NestedField path) {
    return path.type().isStructType() ? leafOf(path.type().asStructType().fields().get(0)) : path;
  }

  /** The path with every step optional, as files may predate a key column or its drop. */
  public static NestedField optional(NestedField path) {
    Type type =
        path.type().isStructType()
            ? Types.StructType.of(optional(path.type().asStructType().fields().get(0)))
            : path.type();
    return NestedField.from(path).asOptional().ofType(type).build();
  }

  /** The values at the end of a path, null wherever a struct on the way is. */
  public static FlatVector valuesOf(Vector top, FlatVector scratch) {
    Vector leaf = top;
    boolean hasNullStruct = false;
    while (leaf instanceof StructVector) {
      hasNullStruct |= leaf.hasNull();
      leaf = leaf.getChild(0);
    }
    if (!hasNullStruct) {
      return (FlatVector) leaf;
    }
    scratch.clear();
    for (int row = 0; row < top.size(); row++) {
      Vector step = top;
      while (step instanceof StructVector && !step.isNullAt(row)) {
        step = step.getChild(0);
      }
      if (step.isNullAt(row)) {
        scratch.append(null);
      } else {
        scratch.appendCopyOf((FlatVector) leaf, row);
      }
    }
    return scratch;
  }

  /** The union of some fields, matched by id. */
  static List<NestedField> union(List<NestedField> fields) {
    Map<Integer, NestedField> byId = new LinkedHashMap<>();
    for (NestedField field : fields) {
      byId.merge(
          field.fieldId(),
          field,
          (known, more) ->
              !known.type().isStructType()
                  ? known
                  : NestedField.from(known)
                      .ofType(
                          Types.StructType.of(
                              union(
                                  Stream.of(known, more)
                                      .flatMap(each -> each.type().asStructType().fields().stream())
                                      .toList())))
                      .build());
    }
    // A dropped key column may have left its name to another.
    Set<String> names = new HashSet<>();
    return byId.values().stream()
        .map(
            field ->
                names.add(field.name())
                    ? field
                    : NestedField.from(field)
                        .withName(field.name() + "_" + field.fieldId())
                        .build())
        .toList();
  }
}
