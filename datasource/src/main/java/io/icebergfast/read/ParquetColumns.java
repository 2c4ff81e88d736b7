package io.icebergfast.read;

import io.icebergfast.io.RangeBuffer;
import io.icebergfast.parquet.LeafReader;
import io.icebergfast.parquet.ParquetBounds;
import io.icebergfast.parquet.RowGroup;
import io.icebergfast.parquet.SchemaNode;
import io.icebergfast.predicate.Bounds;
import io.icebergfast.pushdown.TopN;
import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.OrderedValues;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** The columns of one row group. A leaf has one reader, however many fields and filters use it. */
record ParquetColumns(
    ReadContext context,
    OpenFile file,
    RowGroup group,
    RangeBuffer bytes,
    Map<Integer, LeafReader> leaves) {
  ParquetColumns(ReadContext context, OpenFile file, RowGroup group) {
    this(context, file, group, context.newBuffer(file.parquet()), new HashMap<>());
  }

  ParquetBounds statistics(LeafReader leaf) {
    return new ParquetBounds(leaf.column(), leaf.type(), file.data().withoutNans());
  }

  /** A rank in the first sort column that no row comes before. */
  @Nullable Object bestRank(TopN order) {
    return order.first().best(bounds(context.spec().filterColumn(order.first().fieldId())), 0);
  }

  /** The reader of the column at the end of a path, if its values come from the file. */
  @Nullable LeafReader stored(NestedField path) {
    NestedField leaf = FieldPaths.leafOf(path);
    List<SchemaNode> nodes = nodesOf(path);
    SchemaNode node = nodes.get(nodes.size() - 1);
    boolean stored =
        nodes.size() == depth(path) + 1
            && node.isLeaf()
            && !node.hasNullType()
            && node.repetition() == 0
            && !isConstant(leaf);
    return stored ? leaf(leaf.fieldId(), node, leaf.type(), 0) : null;
  }

  /** What the footer, or a constant, says of the column at the end of a path. */
  Bounds bounds(NestedField path) {
    LeafReader stored = stored(path);
    NestedField leaf = FieldPaths.leafOf(path);
    if (stored != null) {
      return statistics(stored).ofChunk(stored.chunk());
    }
    List<SchemaNode> nodes = nodesOf(path);
    int found = nodes.size() - 1;
    FlatVector value = FlatVector.forValuesOf(leaf.type());
    if (nodes.get(found).hasNullType() && !isConstant(leaf)) {
      value.append(null);
      return Bounds.ofConstants(value);
    }
    value.append(constant(leaf));
    // A default within a struct holds only where that struct is not null.
    boolean varies =
        !isConstant(leaf) && (found == depth(path) || (!value.isNullAt(0) && depth(path) > 1));
    return varies
        ? new Bounds(new byte[] {(byte) Bounds.flagsOf(leaf.type())}, value, value)
        : Bounds.ofConstants(value);
  }

  private static int depth(NestedField path) {
    return path.type().isStructType() ? 1 + depth(path.type().asStructType().fields().get(0)) : 1;
  }

  /** The root, and then as many steps of a path as the file has. */
  private List<SchemaNode> nodesOf(NestedField path) {
    List<SchemaNode> nodes = new ArrayList<>(List.of(file.matcher().root()));
    for (NestedField step = path; ; step = step.type().asStructType().fields().get(0)) {
      SchemaNode node = file.matcher().find(nodes.get(nodes.size() - 1), step);
      if (node != null) {
        nodes.add(node);
      }
      if (node == null || !step.type().isStructType()) {
        return nodes;
      }
    }
  }

  boolean isConstant(NestedField field) {
    return file.data().layout().identityOf(field.fieldId()) >= 0
        || field.type().typeId() == Type.TypeID.UNKNOWN;
  }

  /** The value of a field that is not read from the file. */
  @Nullable Object constant(NestedField field) {
    int identity = file.data().layout().identityOf(field.fieldId());
    if (identity >= 0) {
      return file.data().partition()[identity];
    }
    if (field.type().isStructType()) {
      // A struct that the file lacks is there if it must be, or if a partition value is within it.
      List<NestedField> fields = field.type().asStructType().fields();
      List<@Nullable Object> values = new ArrayList<>();
      fields.forEach(child -> values.add(constant(child)));
      return field.isRequired() || holdsPartitionValue(field) ? values : null;
    }
    return field.initialDefault() == null
        ? null
        : OrderedValues.of(field.type(), field.initialDefault());
  }

  boolean holdsPartitionValue(NestedField field) {
    return field.type().isStructType()
        ? field.type().asStructType().fields().stream().anyMatch(this::holdsPartitionValue)
        : isConstant(field) && constant(field) != null;
  }

  LeafReader leaf(int fieldId, SchemaNode node, @Nullable Type type, int slotDefinition) {
    return leaves.computeIfAbsent(
        fieldId,
        id ->
            new LeafReader(
                node, group.chunk(node), type, slotDefinition, bytes, context.buffers(id, type)));
  }
}
