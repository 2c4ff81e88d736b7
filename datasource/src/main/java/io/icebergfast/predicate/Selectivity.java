package io.icebergfast.predicate;

import io.icebergfast.vector.OrderedValues;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;

/**
 * Guesses the share of rows that a condition keeps, as if values were spread evenly and
 * independently.
 */
public final class Selectivity {
  private static final double UNKNOWN = 0.3;
  private static final double ONE_STRING = 0.1;
  private static final int MOST_FILES = 100;

  private Selectivity() {}

  /** {@code bounds} gives a column's bounds in some files. Files that it rules out do not count. */
  public static double of(Condition condition, Schema schema, IntFunction<List<Bounds>> bounds) {
    if (condition instanceof Condition.Junction junction) {
      DoubleStream parts = junction.parts().stream().mapToDouble(part -> of(part, schema, bounds));
      return junction.all() ? parts.reduce(1, (a, b) -> a * b) : Math.min(1, parts.sum());
    }
    Condition.Leaf leaf = (Condition.Leaf) condition;
    if (leaf.values().equals(ValueSet.ALL)) {
      return 1;
    } else if (!leaf.transform().equals(Condition.IDENTITY) || leaf.function() != null) {
      return UNKNOWN;
    }
    boolean floating = OrderedValues.isFloating(schema.findType(leaf.fieldId()));
    return bounds.apply(leaf.fieldId()).stream()
        .flatMapToDouble(
            files ->
                IntStream.range(0, files.flags().length)
                    .filter(file -> files.evaluate(leaf, file) != Verdict.NONE)
                    .limit(MOST_FILES)
                    .mapToDouble(file -> inFile(leaf, floating, files, file)))
        .average()
        .orElse(UNKNOWN);
  }

  private static double inFile(Condition.Leaf leaf, boolean floating, Bounds files, int file) {
    List<Object> flips = leaf.values().boundaries();
    if (files.evaluate(leaf, file) == Verdict.ALL) {
      return 1;
    } else if (flips.isEmpty()
        || flips.get(0) instanceof byte[]
        || !files.has(file, Bounds.BOUNDED)) {
      double listed =
          flips.size() % 2 == 1
              ? UNKNOWN
              : Math.min(0.5, ONE_STRING * Math.max(1, flips.size() / 2));
      return leaf.values().startsInside() ? 1 - listed : listed;
    }
    long from = files.lower().getLong(file);
    long last = files.upper().getLong(file);
    double whole = number(last, floating) - number(from, floating) + (floating ? 0 : 1);
    boolean inside = leaf.values().contains(from);
    double kept = 0;
    for (Object flip : flips) {
      if ((long) flip > from && (long) flip <= last) {
        kept += inside ? number((long) flip, floating) - number(from, floating) : 0;
        from = (long) flip;
        inside = !inside;
      }
    }
    kept += inside ? number(last, floating) - number(from, floating) + (floating ? 0 : 1) : 0;
    return Double.isFinite(kept / whole) ? kept / whole : UNKNOWN;
  }

  private static double number(long ordered, boolean floating) {
    return floating ? OrderedValues.toDouble(ordered) : (double) ordered;
  }
}
