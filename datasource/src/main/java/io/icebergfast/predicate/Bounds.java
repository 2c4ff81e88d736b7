package io.icebergfast.predicate;

import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.OrderedValues;
import org.apache.iceberg.types.Type;
import org.jspecify.annotations.Nullable;

/**
 * What is known of one column in each of many manifests, files, row groups or pages. Flags say only
 * what is certain, so no flags at all means "anything". Bounds exclude NaN, and need not be values.
 */
public record Bounds(byte[] flags, FlatVector lower, FlatVector upper) {
  public static final int NO_NULLS = 1;
  public static final int NO_NANS = 2;

  /** There is nothing but nulls and NaNs. */
  public static final int NO_VALUES = 4;

  public static final int HAS_LOWER = 8;
  public static final int HAS_UPPER = 16;

  public static final int ONLY_NULLS = NO_VALUES | NO_NANS;
  public static final int BOUNDED = HAS_LOWER | HAS_UPPER;

  /** The bounds of a column that has one value in each row of the table. */
  public static Bounds ofConstants(FlatVector values) {
    byte[] flags = new byte[values.size()];
    for (int row = 0; row < flags.length; row++) {
      // An exact NaN is simply the greatest value.
      flags[row] = (byte) (values.isNullAt(row) ? ONLY_NULLS : NO_NULLS | NO_NANS | BOUNDED);
    }
    return new Bounds(flags, values, values);
  }

  public boolean has(int row, int wanted) {
    return (flags[row] & wanted) == wanted;
  }

  /** Drops the bounds that no correct writer produces: NaN, or a lower above the upper. */
  public Bounds withoutInvalid(Type type) {
    boolean floating = OrderedValues.isFloating(type);
    for (int row = 0; row < flags.length; row++) {
      boolean nan =
          floating
              && (lower.getLong(row) == OrderedValues.NAN
                  || upper.getLong(row) == OrderedValues.NAN);
      if (nan || (has(row, BOUNDED) && lower.compare(row, upper, row) > 0)) {
        flags[row] = (byte) (flags[row] & ~BOUNDED);
      }
    }
    return this;
  }

  /** A {@link Verdict} for each row. Manifests, files, row groups and pages all use this. */
  public byte[] evaluate(Condition.Leaf leaf) {
    byte[] verdicts = new byte[flags.length];
    for (int row = 0; row < verdicts.length; row++) {
      verdicts[row] = evaluate(leaf, row);
    }
    return verdicts;
  }

  public byte evaluate(Condition.Leaf leaf, int row) {
    if (leaf.function() != null) {
      return evaluateFunction(leaf, row);
    }
    ValueSet values = leaf.values();
    boolean anyMatch = false;
    boolean anyMiss = false;
    if (!has(row, NO_VALUES)) {
      int lowest = has(row, HAS_LOWER) ? values.rank(lower, row) : 0;
      int highest = has(row, HAS_UPPER) ? values.rank(upper, row) : values.boundaryCount();
      if (lowest != highest) {
        return Verdict.SOME;
      }
      anyMatch = values.isInside(lowest);
      anyMiss = !anyMatch;
    }
    if (!has(row, NO_NULLS)) {
      anyMatch |= leaf.matchesNull();
      anyMiss |= !leaf.matchesNull();
    }
    if (!has(row, NO_NANS)) {
      boolean matchesNan = values.containsNan();
      anyMatch |= matchesNan;
      anyMiss |= !matchesNan;
    }
    return !anyMatch ? Verdict.NONE : anyMiss ? Verdict.SOME : Verdict.ALL;
  }

  private byte evaluateFunction(Condition.Leaf leaf, int row) {
    // A bit for each verdict that a part of the rows has.
    int seen =
        has(row, NO_VALUES)
            ? 0
            : 1
                << (has(row, BOUNDED)
                    ? leaf.evaluate(lower.valueAt(row), upper.valueAt(row))
                    : Verdict.SOME);
    seen |= has(row, NO_NULLS) ? 0 : 1 << leaf.evaluate(null, null);
    seen |= has(row, NO_NANS) ? 0 : 1 << leaf.evaluate(OrderedValues.NAN, OrderedValues.NAN);
    return seen <= 1 << Verdict.NONE
        ? Verdict.NONE
        : seen == 1 << Verdict.ALL ? Verdict.ALL : Verdict.SOME;
  }

  /** A function's one result over a row's values, or null if it may have several. */
  public ValueFunction.@Nullable Image constant(int row, ValueFunction function) {
    ValueFunction.Image image =
        has(row, ONLY_NULLS)
            ? function.image(null, null)
            : has(row, BOUNDED | NO_NULLS | NO_NANS)
                ? function.image(lower.valueAt(row), upper.valueAt(row))
                : null;
    return image != null && image.isConstant() ? image : null;
  }

  /** Whether a row here and a row of other bounds may have a value, a null or a NaN in common. */
  public boolean mayOverlap(int row, Bounds other, int otherRow) {
    if (!has(row, NO_NULLS) && !other.has(otherRow, NO_NULLS)) {
      return true;
    }
    // A NaN is flagged in a file's statistics but is a value in a partition, so any NaN may match.
    if (!has(row, NO_NANS) || !other.has(otherRow, NO_NANS)) {
      return true;
    }
    return !has(row, NO_VALUES)
        && !other.has(otherRow, NO_VALUES)
        && !isBelow(row, other, otherRow)
        && !other.isBelow(otherRow, this, row);
  }

  private boolean isBelow(int row, Bounds other, int otherRow) {
    return has(row, HAS_UPPER)
        && other.has(otherRow, HAS_LOWER)
        && upper.compare(row, other.lower, otherRow) < 0;
  }

  /** The flags that hold for a type whatever the statistics say. */
  public static int flagsOf(Type type) {
    return OrderedValues.isFloating(type) ? 0 : NO_NANS;
  }

  public long weight() {
    return 40L + flags.length + lower.weight() + (upper == lower ? 0 : upper.weight());
  }
}
