package io.icebergfast.pushdown;

import io.icebergfast.predicate.ValueFunction;
import io.icebergfast.vector.OrderedValues;
import java.io.Serializable;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.LongType;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** COUNT, MIN and MAX, grouped by functions of one column each. */
public record AggregateSpec(List<Group> groups, List<Aggregate> aggregates)
    implements Serializable {
  /** The functions that statistics can answer. */
  public enum Kind {
    COUNT_ROWS,
    COUNT,
    MIN,
    MAX
  }

  /** A grouping key, and the type of its values. */
  public record Group(int fieldId, ValueFunction function, Type type) implements Serializable {}

  /**
   * A function of a primitive column that does not repeat, and its result's type; {@code
   * COUNT_ROWS} ignores the column.
   */
  public record Aggregate(Kind kind, int fieldId, Type type) implements Serializable {
    public static final Aggregate COUNT_ROWS = new Aggregate(Kind.COUNT_ROWS, -1, LongType.get());

    /** Returns null without a column, as for an argument that is any other expression. */
    public static @Nullable Aggregate of(Kind kind, @Nullable NestedField column) {
      return column == null
          ? null
          : new Aggregate(
              kind, column.fieldId(), kind == Kind.COUNT ? LongType.get() : column.type());
    }

    public boolean counts() {
      return kind == Kind.COUNT_ROWS || kind == Kind.COUNT;
    }

    /** Bounds on strings and binaries may be truncated, and nothing records whether they were. */
    public boolean hasValuesAsBounds() {
      return !OrderedValues.isBytes(type) || type.typeId() == Type.TypeID.DECIMAL;
    }
  }

  /** The result's columns: the groups, and then the aggregates. */
  public List<NestedField> columns(List<String> names) {
    List<Type> types =
        Stream.concat(groups.stream().map(Group::type), aggregates.stream().map(Aggregate::type))
            .toList();
    return IntStream.range(0, types.size())
        .mapToObj(i -> NestedField.optional(i, names.get(i), types.get(i)))
        .toList();
  }

  public Stream<Integer> fieldIds() {
    return Stream.concat(
        groups.stream().map(Group::fieldId),
        aggregates.stream().filter(each -> each.kind != Kind.COUNT_ROWS).map(Aggregate::fieldId));
  }
}
