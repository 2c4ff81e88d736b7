package io.icebergfast.scan;

import io.icebergfast.metrics.Counters;
import io.icebergfast.metrics.Metric;
import io.icebergfast.predicate.Condition;
import io.icebergfast.vector.OrderedValues;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.spark.sql.connector.expressions.Expression;
import org.apache.spark.sql.connector.expressions.Literal;
import org.apache.spark.sql.connector.expressions.filter.AlwaysFalse;
import org.apache.spark.sql.connector.expressions.filter.And;
import org.apache.spark.sql.connector.expressions.filter.Predicate;

/**
 * The keys that joins give a scan as it starts. Spark can copy a subquery, and so one scan, into
 * several joins. Each calls {@code filter}, and then {@code planInputPartitions} on the same
 * thread. Spark's API passes nothing from the first call to the second, so the thread is all that
 * pairs them.
 */
public final class JoinKeys {
  /**
   * A key subquery stops after one row more than this, so a longer list from one may have been cut.
   */
  public static final int MAX_SUBQUERY_KEYS = 20_000;

  // Sorting more takes the driver a good part of a second, so their range is used instead.
  private static final int MAX_KEYS = 200_000;
  // Keys travel with each split: 16 MB in all.
  private static final int MAX_KEYS_SENT = 2_000_000;

  private final Set<Integer> fromSubqueries = new HashSet<>();
  private final Map<Thread, Condition> pending = new HashMap<>();

  void expectSubquery(int fieldId) {
    fromSubqueries.add(fieldId);
  }

  void offer(Predicate[] lists, Schema schema, Counters counters) {
    List<Condition> conditions = new ArrayList<>();
    counters.reset(Metric.JOIN_KEYS);
    for (Predicate list : lists) {
      Expression[] parts = list.children();
      NestedField column = parts.length == 0 ? null : PredicateTranslator.column(schema, parts[0]);
      if (column == null
          || (parts.length - 1 > MAX_SUBQUERY_KEYS && fromSubqueries.contains(column.fieldId()))) {
        continue;
      }
      counters.add(Metric.JOIN_KEYS, parts.length - 1);
      conditions.add(
          PredicateTranslator.translate(
                  parts.length > MAX_KEYS ? range(parts, column) : list, schema)
              .condition());
    }
    pending.put(Thread.currentThread(), Condition.and(conditions));
  }

  private static Predicate range(Expression[] parts, NestedField column) {
    Comparator<Expression> order =
        Comparator.comparing(
            key -> OrderedValues.of(column.type(), ((Literal<?>) key).value()),
            OrderedValues::compare);
    List<Expression> keys =
        Arrays.stream(parts).skip(1).filter(key -> ((Literal<?>) key).value() != null).toList();
    return keys.isEmpty()
        ? new AlwaysFalse()
        : new And(
            new Predicate(">=", new Expression[] {parts[0], Collections.min(keys, order)}),
            new Predicate("<=", new Expression[] {parts[0], Collections.max(keys, order)}));
  }

  Condition take() {
    return Objects.requireNonNullElse(pending.remove(Thread.currentThread()), Condition.TRUE);
  }

  /** The keys as tasks get them: whole, or where that is too much to send, their range. */
  static Condition forTasks(Condition keys, int splits) {
    return keys.replace(
        leaf ->
            (long) leaf.values().boundaryCount() * splits <= MAX_KEYS_SENT
                ? leaf
                : new Condition.Leaf(leaf.fieldId(), leaf.values().hull(), leaf.matchesNull()));
  }
}
