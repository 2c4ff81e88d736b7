package io.icebergfast.predicate;

import static java.util.Objects.requireNonNull;

import java.io.Serializable;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * The rows for which a SQL predicate is true. There is no NOT: with nulls, the negation of "no row"
 * is not "every row", so negation is pushed into the leaves when a condition is built.
 */
public sealed interface Condition extends Serializable {
  // With a default method here, two threads could deadlock initialising this class and Junction.
  Condition TRUE = new Junction(true, List.of());
  Condition FALSE = new Junction(false, List.of());

  /** The transform of a leaf that tests a column as it is. */
  String IDENTITY = "identity";

  /**
   * A column, or a partition transform of it, is in a set, or is null where {@code matchesNull}.
   * Only the planner evaluates transforms. A leaf with a {@code function} tests that function's
   * result, and is evaluated only on bounds.
   */
  record Leaf(
      int fieldId,
      String transform,
      @Nullable ValueFunction function,
      ValueSet values,
      boolean matchesNull)
      implements Condition {
    public Leaf(int fieldId, String transform, ValueSet values, boolean matchesNull) {
      this(fieldId, transform, null, values, matchesNull);
    }

    public Leaf(int fieldId, ValueSet values, boolean matchesNull) {
      this(fieldId, IDENTITY, values, matchesNull);
    }

    /** The {@link Verdict} on all values from one to another, or on null if both are. */
    byte evaluate(@Nullable Object lower, @Nullable Object upper) {
      ValueFunction.Image image = requireNonNull(function).image(lower, upper);
      if (image == null) {
        return Verdict.SOME;
      } else if (image.least() == null || image.greatest() == null) {
        return matchesNull ? Verdict.ALL : Verdict.NONE;
      }
      return values.evaluate(image.least(), image.greatest());
    }

    @Override
    public Condition replace(Function<Leaf, Condition> replacement) {
      return folded(replacement.apply(this));
    }

    @Override
    public boolean isTrue() {
      return false;
    }

    @Override
    public boolean isFalse() {
      return false;
    }

    @Override
    public List<Leaf> leaves() {
      return List.of(this);
    }

    @Override
    public Condition given(ToIntFunction<Leaf> evaluator) {
      int verdict = evaluator.applyAsInt(this);
      return verdict == Verdict.SOME ? this : verdict == Verdict.ALL ? TRUE : FALSE;
    }

    @Override
    public byte[] verdicts(int size, Function<Leaf, byte[]> evaluator) {
      return evaluator.apply(this);
    }
  }

  /** AND where {@code all}, else OR. */
  record Junction(boolean all, List<Condition> parts) implements Condition {
    @Override
    public boolean isTrue() {
      return all && parts.isEmpty();
    }

    @Override
    public boolean isFalse() {
      return !all && parts.isEmpty();
    }

    @Override
    public List<Leaf> leaves() {
      return parts.stream().flatMap(part -> part.leaves().stream()).toList();
    }

    @Override
    public Condition replace(Function<Leaf, Condition> replacement) {
      return join(all, parts.stream().map(part -> part.replace(replacement)).toList());
    }

    @Override
    public Condition given(ToIntFunction<Leaf> evaluator) {
      return join(all, parts.stream().map(part -> part.given(evaluator)).toList());
    }

    @Override
    public byte[] verdicts(int size, Function<Leaf, byte[]> evaluator) {
      byte[] verdicts = Verdict.filled(size, all ? Verdict.ALL : Verdict.NONE);
      for (Condition part : parts) {
        byte[] ofPart = part.verdicts(size, evaluator);
        for (int i = 0; i < size; i++) {
          verdicts[i] =
              (byte) (all ? Math.min(verdicts[i], ofPart[i]) : Math.max(verdicts[i], ofPart[i]));
        }
      }
      return verdicts;
    }
  }

  static Condition and(List<Condition> parts) {
    return join(true, parts);
  }

  static Condition or(List<Condition> parts) {
    return join(false, parts);
  }

  /** Flattens, folds constants, and merges the leaves of each column into one. */
  static Condition join(boolean all, List<Condition> parts) {
    Map<Object, Condition> merged = new LinkedHashMap<>();
    for (Condition part : parts) {
      for (Condition member :
          part instanceof Junction inner && inner.all == all ? inner.parts : List.of(part)) {
        if (member instanceof Leaf leaf) {
          merged.merge(
              Arrays.asList(leaf.fieldId, leaf.transform, leaf.function),
              leaf,
              (known, unused) -> merge(all, (Leaf) known, leaf));
        } else {
          merged.put(member, member);
        }
      }
    }
    List<Condition> members =
        merged.values().stream()
            .map(Condition::folded)
            .filter(member -> !member.equals(all ? TRUE : FALSE))
            .toList();
    if (members.contains(all ? FALSE : TRUE)) {
      return all ? FALSE : TRUE;
    }
    return members.size() == 1 ? members.get(0) : new Junction(all, members);
  }

  private static Leaf merge(boolean all, Leaf left, Leaf right) {
    ValueSet values = all ? left.values.intersect(right.values) : left.values.union(right.values);
    boolean nulls =
        all ? left.matchesNull && right.matchesNull : left.matchesNull || right.matchesNull;
    return new Leaf(left.fieldId, left.transform, left.function, values, nulls);
  }

  private static Condition folded(Condition condition) {
    if (condition instanceof Leaf leaf
        && leaf.function == null
        && leaf.values.equals(leaf.matchesNull ? ValueSet.ALL : ValueSet.NONE)) {
      return leaf.matchesNull ? TRUE : FALSE;
    }
    return condition;
  }

  boolean isTrue();

  boolean isFalse();

  List<Leaf> leaves();

  Condition replace(Function<Leaf, Condition> replacement);

  /** What is left to test once each leaf has its {@link Verdict} over the rows in question. */
  Condition given(ToIntFunction<Leaf> evaluator);

  /** The {@link Verdict} for each row of a table of bounds, from a fresh array for each leaf. */
  byte[] verdicts(int size, Function<Leaf, byte[]> evaluator);
}
