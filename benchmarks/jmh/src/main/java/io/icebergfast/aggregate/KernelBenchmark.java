package io.icebergfast.aggregate;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.icebergfast.expression.Batch;
import io.icebergfast.expression.CalendarFunction;
import io.icebergfast.expression.ColumnPath;
import io.icebergfast.expression.Comparison;
import io.icebergfast.expression.Conditional;
import io.icebergfast.expression.Constant;
import io.icebergfast.expression.DoubleArithmetic;
import io.icebergfast.expression.FloatingCast;
import io.icebergfast.expression.IntegerArithmetic;
import io.icebergfast.expression.LocalTimestamp;
import io.icebergfast.expression.StringLength;
import io.icebergfast.expression.StringMatch;
import io.icebergfast.expression.TimePart;
import io.icebergfast.expression.VectorExpression;
import io.icebergfast.vector.BytesVector;
import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.LongVector;
import io.icebergfast.vector.OrderedValues;
import io.icebergfast.vector.Vector;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.spark.sql.types.DataTypes;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/** An operation is one row of a batch, in a vectorized expression or a partial aggregate. */
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@OperationsPerInvocation(KernelBenchmark.ROWS)
@Fork(1)
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 3, time = 1)
@SuppressWarnings("NullAway.Init") // JMH sets the fields.
public class KernelBenchmark {
  static final int ROWS = 5_000;

  /** One expression over random columns. */
  @State(Scope.Thread)
  public static class Kernels {
    @Param({
      "add",
      "multiply",
      "double",
      "toDecimal",
      "less",
      "case",
      "length",
      "contains",
      "hour",
      "year"
    })
    public String expression;

    VectorExpression kernel;
    Vector[] columns;

    @Setup
    public void create() {
      Random random = new Random(1);
      BytesVector text = new BytesVector();
      random
          .longs(ROWS)
          .forEach(
              value ->
                  text.append(
                      "Handled request %x of user %d on the usual route"
                          .formatted(value, value % 100_000)
                          .getBytes(UTF_8)));
      columns =
          new Vector[] {
            LongVector.owning(random.longs(ROWS, 0, 4_000).toArray()),
            LongVector.owning(random.longs(ROWS, 0, 4_000).toArray()),
            LongVector.owning(
                random.doubles(ROWS, 0, 1_000).mapToLong(OrderedValues::ofDouble).toArray()),
            LongVector.owning(random.longs(ROWS, 0, OrderedValues.MICROS_PER_DAY).toArray()),
            text
          };
      VectorExpression less = new Comparison(Comparison.Operator.LESS, column(0), column(1));
      kernel =
          switch (expression) {
            case "add" ->
                new IntegerArithmetic(
                    IntegerArithmetic.Operator.ADD, column(0), column(1), Integer.MAX_VALUE);
            case "multiply" ->
                new IntegerArithmetic(
                    IntegerArithmetic.Operator.MULTIPLY, column(0), column(1), Long.MAX_VALUE);
            case "double" ->
                new DoubleArithmetic(DoubleArithmetic.Operator.MULTIPLY, column(2), column(2));
            case "toDecimal" ->
                new FloatingCast(FloatingCast.Kind.DOUBLE_TO_DECIMAL, column(2), 100);
            case "less" -> less;
            case "case" ->
                new Conditional(
                    List.of(
                        new Conditional.Branch(less, column(0)),
                        new Conditional.Branch(null, Constant.of(0))),
                    false);
            case "length" -> new StringLength(column(4), false);
            case "contains" ->
                new StringMatch(
                    column(4), List.of(new byte[0], "user 42".getBytes(UTF_8), new byte[0]));
            case "hour" ->
                new TimePart(
                    TimePart.Part.HOUR, new LocalTimestamp(column(3), ZoneId.of("Europe/Paris")));
            case "year" ->
                new CalendarFunction(
                    column(0), column(0), 1, day -> LocalDate.ofEpochDay(day).getYear());
            default -> throw new IllegalArgumentException("There is no expression " + expression);
          };
    }

    private static VectorExpression column(int ordinal) {
      return new ColumnPath(ordinal, List.of());
    }
  }

  /** A sum of decimals by a key that has no dictionary. */
  @State(Scope.Thread)
  public static class Groups {
    @Param({"4", "10000", "1000000"})
    public int groups;

    final int[] numbers = new int[ROWS];
    FlatVector[][] batches;
    GroupIds ids;
    GroupStates states;
    int next;

    @Setup
    public void create() {
      Random random = new Random(1);
      batches =
          Stream.generate(
                  () ->
                      new FlatVector[] {LongVector.owning(random.longs(ROWS, 0, groups).toArray())})
              .limit(1 + 2L * groups / ROWS)
              .toArray(FlatVector[][]::new);
      ids = new GroupIds(batches[0]);
      states =
          new GroupStates(
              List.of(
                  new AggregateBuffer(
                      AggregateBuffer.Kind.DECIMAL_SUM,
                      0,
                      DataTypes.createDecimalType(22, 2),
                      false)),
              1);
    }
  }

  @Benchmark
  public FlatVector kernel(Kernels state) {
    return state.kernel.evaluate(Batch.of(state.columns, ROWS));
  }

  @Benchmark
  public GroupStates aggregate(Groups state) {
    FlatVector[] batch = state.batches[state.next];
    state.next = (state.next + 1) % state.batches.length;
    state.ids.assign(batch, state.numbers);
    state.states.reserve(state.ids.size());
    state.states.add(batch, state.numbers, ROWS);
    return state.states;
  }
}
