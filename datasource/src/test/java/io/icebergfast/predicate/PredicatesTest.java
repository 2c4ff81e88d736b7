package io.icebergfast.predicate;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.OrderedValues;
import io.icebergfast.vector.Rows;
import java.util.Arrays;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Random conditions over a small domain, each compared with a plain Java predicate. */
class PredicatesTest {
  private static final int DOMAIN = 12;
  private static final int COLUMNS = 2;
  private static final int TRIALS = 1000;

  private record SetModel(ValueSet set, IntPredicate contains) {}

  /** A row holds a number for each column, and -1 for null. */
  private record Model(Condition condition, Predicate<int[]> keeps) {}

  private final Random random = new Random(1);

  private static Type type(boolean strings) {
    return strings ? Types.StringType.get() : Types.LongType.get();
  }

  /** The strings are a, aa, b, bb and so on, so that some are prefixes of others. */
  private static Object value(boolean strings, int number) {
    return strings
        ? Character.toString('a' + number / 2).repeat(1 + number % 2).getBytes(UTF_8)
        : (Object) (number - 5L);
  }

  private SetModel set(boolean strings, int depth) {
    int first = random.nextInt(DOMAIN);
    int second = random.nextInt(DOMAIN);
    Object value = value(strings, first);
    if (depth == 0) {
      return switch (random.nextInt(3)) {
        case 0 -> new SetModel(ValueSet.atLeast(type(strings), value), n -> n >= first);
        case 1 -> new SetModel(ValueSet.above(type(strings), value), n -> n > first);
        default ->
            new SetModel(
                ValueSet.anyOf(type(strings), List.of(value, value(strings, second))),
                n -> n == first || n == second);
      };
    }
    SetModel left = set(strings, depth - 1);
    SetModel right = set(strings, depth - 1);
    return switch (random.nextInt(3)) {
      case 0 -> new SetModel(left.set.complement(), left.contains.negate());
      case 1 -> new SetModel(left.set.union(right.set), left.contains.or(right.contains));
      default -> new SetModel(left.set.intersect(right.set), left.contains.and(right.contains));
    };
  }

  private Model condition(boolean strings, int depth) {
    if (depth == 0) {
      int column = random.nextInt(COLUMNS);
      boolean nulls = random.nextBoolean();
      SetModel set = set(strings, random.nextInt(3));
      return new Model(
          new Condition.Leaf(column, set.set, nulls),
          row -> row[column] < 0 ? nulls : set.contains.test(row[column]));
    }
    Model left = condition(strings, depth - 1);
    Model right = condition(strings, random.nextInt(depth));
    List<Condition> parts = List.of(left.condition, right.condition);
    return random.nextBoolean()
        ? new Model(Condition.and(parts), left.keeps.and(right.keeps))
        : new Model(Condition.or(parts), left.keeps.or(right.keeps));
  }

  private List<int[]> rows(int count) {
    return Stream.generate(() -> random.ints(COLUMNS, -1, DOMAIN).toArray()).limit(count).toList();
  }

  private static FlatVector vector(boolean strings, IntStream numbers) {
    FlatVector vector = FlatVector.forValuesOf(type(strings));
    numbers.forEach(number -> vector.append(number < 0 ? null : value(strings, number)));
    return vector;
  }

  private static Bounds bounds(boolean strings, List<int[]> rows, int column) {
    IntSummaryStatistics values =
        rows.stream().mapToInt(row -> row[column]).filter(n -> n >= 0).summaryStatistics();
    boolean empty = values.getCount() == 0;
    int flags =
        Bounds.NO_NANS
            | (empty ? Bounds.NO_VALUES : Bounds.BOUNDED)
            | (values.getCount() == rows.size() ? Bounds.NO_NULLS : 0);
    return new Bounds(
        new byte[] {(byte) flags},
        vector(strings, IntStream.of(empty ? -1 : values.getMin())),
        vector(strings, IntStream.of(empty ? -1 : values.getMax())));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void setsHoldWhatTheirModelsHold(boolean strings) {
    for (int trial = 0; trial < TRIALS; trial++) {
      SetModel model = set(strings, trial % 4);
      for (int n = 0; n < DOMAIN; n++) {
        assertThat(model.set.contains(value(strings, n))).isEqualTo(model.contains.test(n));
      }
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void rowFiltersKeepWhatTheirModelsKeep(boolean strings) {
    for (int trial = 0; trial < TRIALS; trial++) {
      Model model = condition(strings, trial % 4);
      List<int[]> table = rows(30);
      Rows rows = new Rows();
      rows.addRange(0, table.size());
      IntFunction<RowFilter.Column> columns =
          column ->
              wanted ->
                  vector(
                      strings,
                      Arrays.stream(wanted.numbers(), 0, wanted.count())
                          .map(row -> table.get(row)[column]));
      RowFilter.of(model.condition, columns).apply(rows);
      assertThat(Arrays.copyOf(rows.numbers(), rows.count()))
          .isEqualTo(
              IntStream.range(0, table.size())
                  .filter(row -> model.keeps.test(table.get(row)))
                  .toArray());
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void verdictsOnBoundsAreNeverWrongAndAreExactForOneRow(boolean strings) {
    for (int trial = 0; trial < TRIALS; trial++) {
      Model model = condition(strings, trial % 4);
      List<int[]> table = rows(1 + random.nextInt(3));
      long kept = table.stream().filter(model.keeps).count();
      byte truth = kept == 0 ? Verdict.NONE : kept == table.size() ? Verdict.ALL : Verdict.SOME;
      byte verdict =
          model
              .condition
              .verdicts(1, leaf -> bounds(strings, table, leaf.fieldId()).evaluate(leaf))[0];
      Condition rest =
          model.condition.given(leaf -> bounds(strings, table, leaf.fieldId()).evaluate(leaf, 0));
      byte simplified = rest.isTrue() ? Verdict.ALL : rest.isFalse() ? Verdict.NONE : Verdict.SOME;
      assertThat(List.of(verdict, simplified))
          .isSubsetOf(truth, table.size() == 1 ? truth : Verdict.SOME);
    }
  }

  @Test
  void bothZerosAreEqualAndNanIsGreatest() {
    Type type = Types.DoubleType.get();
    assertThat(ValueSet.anyOf(type, List.of(OrderedValues.POSITIVE_ZERO)).members(2))
        .containsExactly(OrderedValues.NEGATIVE_ZERO, OrderedValues.POSITIVE_ZERO);
    assertThat(
            ValueSet.above(type, OrderedValues.NEGATIVE_ZERO).contains(OrderedValues.POSITIVE_ZERO))
        .isFalse();
    assertThat(ValueSet.above(type, OrderedValues.ofDouble(Double.POSITIVE_INFINITY)).containsNan())
        .isTrue();
  }
}
