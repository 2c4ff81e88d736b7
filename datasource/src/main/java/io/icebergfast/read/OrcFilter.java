package io.icebergfast.read;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.icebergfast.predicate.Condition;
import io.icebergfast.predicate.ValueSet;
import io.icebergfast.vector.OrderedValues;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * The filter by which ORC skips stripes and row groups. It keeps at least the rows that a condition
 * keeps, and leaves out whatever ORC compares otherwise than Spark does, such as NaN and -0.0.
 */
final class OrcFilter {
  // ORC multiplies a filter out, and gives up past 256 terms.
  private static final int MOST_BOUNDARIES = 8;
  private static final int MOST_MEMBERS = 1000;
  // From 1900 to 9999, calendars agree.
  private static final long FIRST_DAY = -25_567;
  private static final long LAST_DAY = 2_932_000;
  private static final long MICROS_PER_SECOND = 1_000_000;

  private OrcFilter() {}

  /** {@code constants} are the ids of the columns whose values do not come from the file. */
  static Expression of(Condition condition, Schema schema, Set<Integer> constants) {
    if (condition instanceof Condition.Junction junction) {
      return junction.parts().stream()
          .map(part -> of(part, schema, constants))
          .reduce(junction.all() ? Expressions::and : Expressions::or)
          .orElse(Expressions.alwaysTrue());
    }
    Condition.Leaf leaf = (Condition.Leaf) condition;
    int id = leaf.fieldId();
    NestedField field = schema.findField(id);
    if (field == null
        || leaf.function() != null
        || !leaf.transform().equals(Condition.IDENTITY)
        || constants.contains(id)
        || MetadataColumns.isMetadataColumn(id)
        || field.initialDefault() != null
        || !isComparable(field.type())
        // A nested column's statistics do not count the nulls of the structs above it.
        || (leaf.matchesNull() && schema.asStruct().field(id) == null)) {
      return Expressions.alwaysTrue();
    }
    String name = schema.findColumnName(id);
    Expression values = values(name, field.type(), leaf.values());
    return leaf.matchesNull()
        ? Expressions.or(Expressions.isNull(name), values)
        : values.op() == Expression.Operation.TRUE ? Expressions.notNull(name) : values;
  }

  private static boolean isComparable(Type type) {
    return switch (type.typeId()) {
      case INTEGER, LONG, DATE, TIMESTAMP, STRING -> true;
      case DECIMAL -> !OrderedValues.isBytes(type);
      default -> false;
    };
  }

  private static Expression values(String name, Type type, ValueSet values) {
    boolean integral = type.typeId() == Type.TypeID.INTEGER || type.typeId() == Type.TypeID.LONG;
    List<Object> members = integral ? values.members(MOST_MEMBERS) : null;
    if (members != null && !members.isEmpty()) {
      return Expressions.in(name, members);
    }
    // Pairs of a first value and an end, where null is no limit.
    List<@Nullable Object> edges = new ArrayList<>(values.boundaries());
    if (values.startsInside()) {
      edges.add(0, null);
    }
    if (edges.size() % 2 == 1) {
      edges.add(null);
    }
    if (edges.size() > MOST_BOUNDARIES) {
      edges.subList(1, edges.size() - 1).clear();
    }
    Expression any = Expressions.alwaysFalse();
    for (int i = 0; i < edges.size(); i += 2) {
      Object from = literal(type, edges.get(i), -1);
      Object to = literal(type, edges.get(i + 1), 1);
      any =
          Expressions.or(
              any,
              Expressions.and(
                  from == null
                      ? Expressions.alwaysTrue()
                      : Expressions.greaterThanOrEqual(name, from),
                  to == null ? Expressions.alwaysTrue() : Expressions.lessThan(name, to)));
    }
    return any;
  }

  /** A literal at or beyond an edge, on the side of {@code outward}; null if none is safe. */
  private static @Nullable Object literal(Type type, @Nullable Object edge, int outward) {
    if (edge == null) {
      return null;
    } else if (edge instanceof byte[] text) {
      return text(text, outward);
    }
    long value = (long) edge;
    return switch (type.typeId()) {
      case DECIMAL -> OrderedValues.toDecimal((Types.DecimalType) type, edge);
      // The literal passes through the JVM's time zone, which may lack a day.
      case DATE -> value < FIRST_DAY || value > LAST_DAY ? null : (Object) (value + outward);
      case TIMESTAMP -> {
        // Statistics may be rounded, and without a zone they may be in the writer's.
        long margin =
            ((Types.TimestampType) type).shouldAdjustToUTC()
                ? MICROS_PER_SECOND
                : OrderedValues.MICROS_PER_DAY;
        long day = value / OrderedValues.MICROS_PER_DAY;
        yield day < 2 || day > LAST_DAY ? null : (Object) (value + outward * margin);
      }
      default -> edge;
    };
  }

  /**
   * ORC orders strings by UTF-16, which agrees with Spark only against ASCII. And the statistics of
   * a CHAR column are padded with spaces, so an end must lie above that padding.
   */
  private static @Nullable String text(byte[] edge, int outward) {
    int plain = 0;
    while (plain < edge.length && edge[plain] >= ' ') {
      plain++;
    }
    String prefix = new String(edge, 0, plain, US_ASCII);
    if (outward < 0) {
      return prefix;
    }
    return plain < edge.length && edge[plain] < 0 ? null : prefix + "!";
  }
}
