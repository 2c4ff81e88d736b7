package io.icebergfast.read;

import io.icebergfast.io.CorruptFileException;
import io.icebergfast.io.RangeBuffer;
import io.icebergfast.io.UnsupportedFileException;
import io.icebergfast.parquet.LeafReader;
import io.icebergfast.parquet.ParquetBounds;
import io.icebergfast.parquet.RowGroup;
import io.icebergfast.parquet.SchemaNode;
import io.icebergfast.plan.PlannedFile;
import io.icebergfast.predicate.Bounds;
import io.icebergfast.predicate.RowFilter;
import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.OrderedValues;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** The readers of one row group. A leaf has one reader, however many fields and filters use it. */
final class ParquetColumns implements Columns {
  /** A reader, and a leaf below it whose levels show its shape. */
  private record Built(ColumnReader reader, @Nullable LeafReader guide) {}

  private final ReadContext context;
  private final PlannedFile data;
  private final FieldMatcher matcher;
  private final RowGroup group;
  private final RangeBuffer bytes;
  private final Map<Integer, LeafReader> leaves = new HashMap<>();
  private Set<LeafReader> used = new LinkedHashSet<>();

  ParquetColumns(
      ReadContext context,
      PlannedFile data,
      FieldMatcher matcher,
      RowGroup group,
      RangeBuffer bytes) {
    this.context = context;
    this.data = data;
    this.matcher = matcher;
    this.group = group;
    this.bytes = bytes;
  }

  /** The leaves that the readers made since the last call will read. */
  Set<LeafReader> takeUsed() {
    Set<LeafReader> taken = used;
    used = new LinkedHashSet<>();
    return taken;
  }

  @Override
  public ColumnReader reader(NestedField field) {
    return field(matcher.root(), field, NestedReaders.Scope.ROW).reader;
  }

  @Override
  public RowFilter.Column tested(NestedField path) {
    LeafReader stored = stored(path);
    if (stored == null) {
      return Columns.super.tested(path);
    }
    used.add(stored);
    return stored;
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
      return new ParquetBounds(stored.column(), stored.type(), data.withoutNans())
          .ofChunk(stored.chunk());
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
    List<SchemaNode> nodes = new ArrayList<>(List.of(matcher.root()));
    for (NestedField step = path; ; step = step.type().asStructType().fields().get(0)) {
      SchemaNode node = matcher.find(nodes.get(nodes.size() - 1), step);
      if (node != null) {
        nodes.add(node);
      }
      if (node == null || !step.type().isStructType()) {
        return nodes;
      }
    }
  }

  private boolean isConstant(NestedField field) {
    return data.layout().identityOf(field.fieldId()) >= 0
        || field.type().typeId() == Type.TypeID.UNKNOWN;
  }

  /** The value of a field that is not read from the file. */
  private @Nullable Object constant(NestedField field) {
    int identity = data.layout().identityOf(field.fieldId());
    if (identity >= 0) {
      return data.partition()[identity];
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

  private boolean holdsPartitionValue(NestedField field) {
    return field.type().isStructType()
        ? field.type().asStructType().fields().stream().anyMatch(this::holdsPartitionValue)
        : isConstant(field) && constant(field) != null;
  }

  private Built field(SchemaNode struct, NestedField field, NestedReaders.Scope scope) {
    SchemaNode node = isConstant(field) ? null : matcher.find(struct, field);
    if (node != null) {
      return value(node, field, scope, false);
    }
    if (field.isRequired()
        && !isConstant(field)
        && field.initialDefault() == null
        && !holdsPartitionValue(field)) {
      throw new UnsupportedFileException("it lacks the required column " + field.name());
    }
    return new Built(ColumnReader.constant(field.type(), constant(field)), null);
  }

  /**
   * {@code asElement} says that a repeated node stands for one of its occurrences, and not for
   * their list.
   */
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
      LeafReader leaf = leaf(field.fieldId(), node, type, scope.definition());
      used.add(leaf);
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
    LeafReader guide = guideOf(fields);
    if (guide == null && nullable) {
      guide = levelsOnly(node, field, scope);
    }
    List<ColumnReader> readers = fields.stream().map(Built::reader).toList();
    return new Built(
        NestedReaders.struct(
            field.type(), readers, scope, node.definition(), nullable ? guide : null),
        guide);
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
    LeafReader read = guideOf(children);
    LeafReader guide =
        read == null ? levelsOnly(repeated, field, NestedReaders.Scope.inside(repeated)) : read;
    return new Built(
        NestedReaders.repeated(
            field.type(), children.stream().map(Built::reader).toList(), scope, repeated, guide),
        guide);
  }

  private static @Nullable LeafReader guideOf(List<Built> children) {
    return children.stream()
        .map(Built::guide)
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
                    .thenComparingLong(leaf -> group.chunk(leaf).bytes().length()))
            .orElseThrow(
                () -> new CorruptFileException("its group " + node.name() + " has no column"));
    LeafReader leaf = leaf(field.fieldId(), cheapest, null, scope.definition());
    used.add(leaf);
    return leaf;
  }

  private LeafReader leaf(int fieldId, SchemaNode node, @Nullable Type type, int slotDefinition) {
    return leaves.computeIfAbsent(
        fieldId,
        id ->
            new LeafReader(
                node, group.chunk(node), type, slotDefinition, bytes, context.buffers(id, type)));
  }
}
