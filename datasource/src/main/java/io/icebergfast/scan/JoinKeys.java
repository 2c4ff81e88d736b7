package io.icebergfast.scan;

import io.icebergfast.expression.SparkValues;
import io.icebergfast.metrics.Counters;
import io.icebergfast.metrics.Metric;
import io.icebergfast.predicate.Condition;
import io.icebergfast.predicate.KeySet;
import io.icebergfast.read.JoinKeyFilter;
import io.icebergfast.vector.OrderedValues;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.spark.sql.connector.expressions.Expression;
import org.apache.spark.sql.connector.expressions.Literal;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.util.CollectionAccumulator;

/**
 * The keys that joins give a scan as it starts. Spark can copy a subquery, and so one scan, into
 * several joins. Each calls {@code filter}, and then {@code planInputPartitions} on the same
 * thread. Spark's API passes nothing from the first call to the second, so the thread is all that
 * pairs them.
 */
public final class JoinKeys {
  /**
   * A key subquery stops after one row more than this, so a longer list from one may have been cut.
   * On its way through Spark a key takes about 100 bytes of the driver's heap, so a list takes
   * 2.5%.
   */
  public static final int MAX_KEYS =
      (int) Math.min(2_000_000, Runtime.getRuntime().maxMemory() / 4096);

  // Sorting more takes the driver a good part of a second, so only their ranges are used to skip.
  private static final int MAX_KEYS_TO_SKIP_BY = 200_000;
  private static final int FEW_KEYS = 20_000;
  // With a key for every so many rows, most pages have one.
  private static final int ROWS_PER_KEY_TO_SKIP = 5_000;

  /** What a run of the scan is narrowed by. */
  record Offer(Condition condition, List<JoinKeyFilter.Keys> sets) {
    static final Offer NONE = new Offer(Condition.TRUE, List.of());
  }

  /** What one task's test of a column did. */
  record Outcome(int fieldId, long removed, long untested) implements Serializable {}

  final CollectionAccumulator<Outcome> outcomes = new CollectionAccumulator<>();
  private final FastScan scan;
  private final Set<Integer> mayBeCut = new HashSet<>();
  private final Map<Integer, BooleanSupplier> complete = new HashMap<>();
  private final Set<Integer> exact = new HashSet<>();
  private final Map<Thread, Offer> pending = new HashMap<>();
  // By column: the keys that came, and why none were asked for.
  private final Map<Integer, List<String>> received = new LinkedHashMap<>();
  private final Map<Integer, Integer> counts = new HashMap<>();
  private final Map<Integer, String> declined = new LinkedHashMap<>();

  JoinKeys(FastScan scan) {
    this.scan = scan;
  }

  /**
   * Notes that keys will come for a column, perhaps from a subquery that cuts its list.
   *
   * @param everyRow whether each row must be tested, or else none
   */
  public synchronized void expect(int fieldId, boolean everyRow) {
    mayBeCut.add(fieldId);
    if (everyRow) {
      exact.add(fieldId);
    }
  }

  /** Notes that the keys for a column may be used only if this holds once they have come. */
  public synchronized void require(int fieldId, BooleanSupplier isComplete) {
    complete.merge(fieldId, isComplete, (a, b) -> () -> a.getAsBoolean() && b.getAsBoolean());
  }

  /** Notes why a join on a column gives no keys. */
  public synchronized void decline(int fieldId, String reason) {
    declined.putIfAbsent(fieldId, "no keys, because " + reason);
  }

  synchronized void offer(Predicate[] lists) {
    List<Condition> conditions = new ArrayList<>();
    List<JoinKeyFilter.Keys> sets = new ArrayList<>();
    Counters counters = scan.source.counters();
    counters.reset(Metric.JOIN_KEYS);
    received.clear();
    for (Predicate list : lists) {
      Expression[] parts = list.children();
      NestedField column =
          list.name().equals("IN")
              ? PredicateTranslator.column(scan.source.table().schema(), parts[0])
              : null;
      if (column == null) {
        continue;
      }
      int id = column.fieldId();
      List<String> notes = received.computeIfAbsent(id, unused -> new ArrayList<>());
      if (parts.length - 1 > MAX_KEYS && mayBeCut.contains(id)) {
        notes.add(
            String.format(
                Locale.ROOT, "no keys, because the other side has over %,d rows", MAX_KEYS));
        continue;
      }
      if (mayBeCut.contains(id) && hasKeyLeftOut(parts)) {
        notes.add("no keys, because some are too long");
        continue;
      }
      if (!complete.getOrDefault(id, () -> true).getAsBoolean()) {
        notes.add("no keys, because the other side is too large to hold on the driver");
        continue;
      }
      KeyList keys = KeyList.of(column, parts);
      counters.add(Metric.JOIN_KEYS, keys.size());
      counts.merge(id, keys.size(), Math::min);
      boolean skips = maySkip(keys);
      boolean onRows =
          !skips && keys.size() <= MAX_KEYS && !OrderedValues.isFloating(column.type());
      conditions.add(
          skips
              ? keys.condition()
              : scan.isClustered(id) && !OrderedValues.isFloating(column.type())
                  ? keys.ranges()
                  : Condition.TRUE);
      if (onRows) {
        sets.add(
            new JoinKeyFilter.Keys(
                scan.source.table().types().pathTo(id),
                KeySet.of(keys.values()),
                exact.contains(id)));
      }
      notes.add(
          String.format(
              Locale.ROOT,
              "%,d keys%s",
              keys.size(),
              skips ? " in the filter" : onRows ? "" : ", too many to test"));
    }
    pending.put(Thread.currentThread(), new Offer(Condition.and(conditions), sets));
  }

  /** A key subquery gives a null for a string that is too long. */
  private static boolean hasKeyLeftOut(Expression[] list) {
    return Stream.of(list)
        .anyMatch(
            part ->
                part instanceof Literal<?> key
                    && key.value() == null
                    && SparkValues.isText(key.dataType()));
  }

  /** Whether the keys may leave pages without a match, which pays for fetching indexes. */
  private boolean maySkip(KeyList keys) {
    int id = keys.column().fieldId();
    long sparse = scan.estimates().fileRows() / ROWS_PER_KEY_TO_SKIP;
    return keys.size() == 0
        || (keys.size() <= MAX_KEYS_TO_SKIP_BY && scan.isPartitionSource(id))
        || (keys.size()
            <= Math.min(
                FEW_KEYS, scan.estimates().mostDistinctValues(id) / ROWS_PER_KEY_TO_SKIP / 4))
        || (keys.size() <= Math.max(FEW_KEYS, Math.min(MAX_KEYS_TO_SKIP_BY, sparse))
            && scan.isClustered(id));
  }

  /** The fewest keys that have come for each column. */
  synchronized Map<Integer, Integer> counts() {
    return Map.copyOf(counts);
  }

  synchronized Offer take() {
    return Objects.requireNonNullElse(pending.remove(Thread.currentThread()), Offer.NONE);
  }

  /**
   * A line for each column on which the scan is joined: what the keys did, or why there were none.
   */
  public synchronized List<String> describe() {
    Map<Integer, String> notes = new LinkedHashMap<>(declined);
    received.forEach((id, lists) -> notes.put(id, String.join(" and ", lists) + outcome(id)));
    return notes.entrySet().stream()
        .map(
            note ->
                scan.source.table().schema().findColumnName(note.getKey()) + ": " + note.getValue())
        .toList();
  }

  private String outcome(int fieldId) {
    List<Outcome> tasks =
        outcomes.value().stream().filter(task -> task.fieldId == fieldId).toList();
    long untested = tasks.stream().mapToLong(Outcome::untested).sum();
    return (tasks.isEmpty()
            ? ""
            : String.format(
                Locale.ROOT, " removed %,d rows", tasks.stream().mapToLong(Outcome::removed).sum()))
        + (untested == 0
            ? ""
            : String.format(
                Locale.ROOT, "; %,d rows were not tested, because they removed so few", untested));
  }
}
