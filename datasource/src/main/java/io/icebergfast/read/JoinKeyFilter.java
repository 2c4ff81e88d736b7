package io.icebergfast.read;

import io.icebergfast.predicate.KeySet;
import io.icebergfast.predicate.RowFilter;
import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.Rows;
import io.icebergfast.vector.Vector;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** One task's test of a column against a join's keys. It pauses while it removes few rows. */
public final class JoinKeyFilter {
  // A test costs far less than a fifth of what a row costs to decode and to probe the join with.
  private static final double LEAST_REMOVED = 0.2;
  private static final int SAMPLE_ROWS = 10_000;
  private static final int PAUSE_ROWS = 20 * SAMPLE_ROWS;

  /**
   * A join's keys for a column.
   *
   * @param exact whether every row must be tested, because an aggregate lies between the scan and
   *     the join, and must not see a part of a group
   */
  public record Keys(NestedField path, KeySet set, boolean exact) implements Serializable {}

  private final Keys keys;
  private @Nullable FlatVector dictionary;
  private boolean[] inDictionary = {};
  private boolean[] matches = {};
  private long sampled;
  private long removedOfSample;
  private double shareRemoved = 1;
  private long pause;
  private long removed;
  private long untested;

  public JoinKeyFilter(Keys keys) {
    this.keys = keys;
  }

  /** Tests the keys that have lately removed most first. */
  static RowFilter bind(List<JoinKeyFilter> filters, Columns columns) {
    record Bound(JoinKeyFilter filter, RowFilter.Column column) {}
    List<Bound> bound = new ArrayList<>();
    filters.forEach(filter -> bound.add(new Bound(filter, columns.values(filter.keys.path))));
    Comparator<Bound> order = Comparator.comparingDouble(each -> -each.filter.shareRemoved);
    return rows -> {
      bound.sort(order);
      for (int i = 0; i < bound.size() && rows.count() > 0; i++) {
        bound.get(i).filter.apply(rows, bound.get(i).column);
      }
    };
  }

  public int fieldId() {
    return FieldPaths.leafOf(keys.path).fieldId();
  }

  public long removed() {
    return removed;
  }

  /** The rows that passed during a pause. */
  public long untested() {
    return untested;
  }

  private void apply(Rows rows, RowFilter.Column column) {
    int count = rows.count();
    if (pause > 0) {
      pause -= count;
      untested += count;
      return;
    }
    FlatVector values = column.read(rows);
    test(values);
    int[] numbers = rows.numbers();
    int kept = 0;
    for (int i = 0; i < count; i++) {
      numbers[kept] = numbers[i];
      kept += (matches[i] ? 1 : 0) & (values.isNullAt(i) ? 0 : 1);
    }
    rows.truncate(kept);
    removed += count - kept;
    removedOfSample += count - kept;
    sampled += count;
    if (sampled >= SAMPLE_ROWS) {
      shareRemoved = (double) removedOfSample / (double) sampled;
      pause = shareRemoved < LEAST_REMOVED && !keys.exact ? PAUSE_ROWS : 0;
      sampled = 0;
      removedOfSample = 0;
    }
  }

  @SuppressWarnings("ReferenceEquality")
  private void test(FlatVector values) {
    int count = values.size();
    matches = matches.length < count ? new boolean[Vector.grown(matches.length, count)] : matches;
    FlatVector distinct = values.dictionary();
    if (distinct == null) {
      keys.set.test(values, matches);
      return;
    } else if (distinct != dictionary) {
      dictionary = distinct;
      inDictionary = new boolean[distinct.size()];
      keys.set.test(distinct, inDictionary);
    }
    int[] ids = values.ids();
    for (int i = 0; i < count; i++) {
      matches[i] = inDictionary[ids[i]];
    }
  }
}
