package io.icebergfast.read;

import io.icebergfast.io.CorruptFileException;
import io.icebergfast.io.UnsupportedFileException;
import io.icebergfast.parquet.LeafReader;
import io.icebergfast.parquet.SchemaNode;
import io.icebergfast.predicate.RowFilter;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** Builds the readers for one use of a row group, and lists the leaves that they read. */
final class ParquetReaders implements Columns {
  /** A reader, and a leaf below it whose levels show its shape. */
  private record Built(ColumnReader reader, @Nullable LeafReader shapeLeaf) {}

  private final ParquetColumns columns;
  private final Set<LeafReader> leaves = new LinkedHashSet<>();

  ParquetReaders(ParquetColumns columns) {
    this.columns = columns;
  }

  Set<LeafReader> leaves() {
    return leaves;
  }

  @Override
  public ColumnReader reader(NestedField field) {
    return field(columns.file().matcher().root(), field, NestedReaders.Scope.ROW).reader;
  }

  @Override
  public RowFilter.Column values(NestedField path) {
    LeafReader stored = columns.stored(path);
    if (stored == null) {
      return Columns.super.values(path);
    }
    leaves.add(stored);
    return stored;
  }

  private Built field(SchemaNode struct, NestedField field, NestedReaders.Scope scope) {
    SchemaNode node =
        columns.isConstant(field) ? null : columns.file().matcher().find(struct, field);
    if (node != null) {
      return value(node, field, scope, false);
    }
    if (field.isRequired()
        && !columns.isConstant(field)
        && field.initialDefault() == null
        && !columns.holdsPartitionValue(field)) {
      throw new UnsupportedFileException("it lacks the required column " + field.name());
    }
    return new Built(ColumnReader.constant(field.type(), columns.constant(field)), null);
  }

  /** With {@code asElement}, a repeated node is read as one element and not as a list. */
  private Built value(
      SchemaNode node, NestedField field, NestedReaders.Scope scope, boolean asElement) {
    Type type = field.type();
    boolean bareList = node.isRepeated() && !asElement;
    if (type.isListType() && bareList) {
      return repeated(field, node, List.of(node), scope);
    }
    SchemaNode inner =
        node.children().size() == 1 && node.children().get(0).isRepeated()
            ? node.children().get(0)
            : null;
    if (type.isListType() && inner != null) {
      return repeated(field, inner, List.of(FieldMatcher.elementOf(node, inner)), scope);
    } else if (type.isMapType() && inner != null && !bareList && !inner.isLeaf()) {
      return repeated(field, inner, inner.children(), scope);
    } else if (type.isStructType() && !node.isLeaf() && !bareList) {
      return struct(node, field, scope);
    } else if (type.typeId() == Type.TypeID.UNKNOWN || (node.hasNullType() && !bareList)) {
      return new Built(ColumnReader.constant(type, null), null);
    } else if (type.isPrimitiveType() && node.isLeaf() && !bareList) {
      LeafReader leaf = columns.leaf(field.fieldId(), node, type, scope.definition());
      leaves.add(leaf);
      return new Built((rows, slots) -> leaf.read(rows), leaf);
    }
    throw new UnsupportedFileException(
        "its column %s does not have the shape of a %s".formatted(node.name(), type));
  }

  private Built struct(SchemaNode node, NestedField field, NestedReaders.Scope scope) {
    List<Built> fields =
        field.type().asStructType().fields().stream()
            .map(child -> field(node, child, scope))
            .toList();
    boolean nullable = node.definition() > scope.definition();
    LeafReader shapeLeaf = shapeLeafOf(fields);
    if (shapeLeaf == null && nullable) {
      shapeLeaf = levelsOnly(node, field, scope);
    }
    List<ColumnReader> readers = fields.stream().map(Built::reader).toList();
    return new Built(
        NestedReaders.struct(
            field.type(), readers, scope, node.definition(), nullable ? shapeLeaf : null),
        shapeLeaf);
  }

  @SuppressWarnings("ReferenceEquality")
  private Built repeated(
      NestedField field, SchemaNode repeated, List<SchemaNode> nodes, NestedReaders.Scope scope) {
    List<NestedField> parts = field.type().asNestedType().fields();
    List<Built> children = new ArrayList<>();
    for (int i = 0; i < parts.size(); i++) {
      children.add(
          i < nodes.size()
              ? value(
                  nodes.get(i),
                  parts.get(i),
                  NestedReaders.Scope.inside(repeated),
                  nodes.get(i) == repeated)
              : new Built(ColumnReader.constant(parts.get(i).type(), null), null));
    }
    LeafReader read = shapeLeafOf(children);
    LeafReader shapeLeaf =
        read == null ? levelsOnly(repeated, field, NestedReaders.Scope.inside(repeated)) : read;
    return new Built(
        NestedReaders.repeated(
            field.type(),
            children.stream().map(Built::reader).toList(),
            scope,
            repeated,
            shapeLeaf),
        shapeLeaf);
  }

  private static @Nullable LeafReader shapeLeafOf(List<Built> children) {
    return children.stream()
        .map(Built::shapeLeaf)
        .filter(Objects::nonNull)
        .min(Comparator.comparingInt(leaf -> leaf.column().repetition()))
        .orElse(null);
  }

  /** For a nested field of which no leaf is wanted: the levels of its cheapest. */
  private LeafReader levelsOnly(SchemaNode node, NestedField field, NestedReaders.Scope scope) {
    SchemaNode cheapest =
        node.leaves()
            .min(
                Comparator.comparingInt(SchemaNode::repetition)
                    .thenComparingLong(leaf -> columns.group().chunk(leaf).bytes().length()))
            .orElseThrow(
                () -> new CorruptFileException("its group " + node.name() + " has no column"));
    LeafReader leaf = columns.leaf(field.fieldId(), cheapest, null, scope.definition());
    leaves.add(leaf);
    return leaf;
  }
}
