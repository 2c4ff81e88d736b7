package io.icebergfast.read;

import io.icebergfast.parquet.SchemaNode;
import java.util.List;
import org.apache.iceberg.mapping.MappedField;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** Finds a table's fields in a file's schema: by id, else by the name mapping, else by position. */
final class FieldMatcher {
  private final SchemaNode root;
  private final boolean byId;
  private final @Nullable NameMapping mapping;

  FieldMatcher(SchemaNode root, @Nullable NameMapping mapping) {
    this.root = root;
    this.byId = root.hasIds();
    this.mapping = mapping;
  }

  SchemaNode root() {
    return root;
  }

  @SuppressWarnings("ReferenceEquality")
  @Nullable SchemaNode find(SchemaNode struct, NestedField field) {
    MappedField mapped = byId || mapping == null ? null : mapping.find(field.fieldId());
    List<SchemaNode> children = struct.children();
    for (int position = 0; position < children.size(); position++) {
      SchemaNode child = children.get(position);
      boolean matches;
      if (byId) {
        matches = child.hasId(field.fieldId());
      } else if (mapping != null) {
        matches = mapped != null && mapped.names().contains(child.name());
      } else {
        matches =
            struct == root ? position + 1 == field.fieldId() : child.name().equals(field.name());
      }
      if (matches) {
        return child;
      }
    }
    return null;
  }

  /** A list's element, by Parquet's backward-compatibility rules. */
  static SchemaNode elementOf(SchemaNode list, SchemaNode repeated) {
    boolean isItsOwnElement =
        repeated.children().size() != 1
            || repeated.children().get(0).isRepeated()
            || repeated.name().equals("array")
            || repeated.name().equals(list.name() + "_tuple");
    return isItsOwnElement ? repeated : repeated.children().get(0);
  }
}
