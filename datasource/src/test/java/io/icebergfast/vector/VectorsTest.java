package io.icebergfast.vector;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Seeded comparisons of values, vectors and the hash table with the JDK's own. */
class VectorsTest {
  private final Random random = new Random(1);

  @Test
  void doublesKeepTheirOrderAndTheirValue() {
    double[] values =
        DoubleStream.concat(
                DoubleStream.of(0.0, -0.0, Double.NaN, Double.NEGATIVE_INFINITY),
                random.longs(100).mapToDouble(Double::longBitsToDouble))
            .toArray();
    for (double left : values) {
      assertThat(Double.compare(OrderedValues.toDouble(OrderedValues.ofDouble(left)), left))
          .isZero();
      for (double right : values) {
        assertThat(Long.compare(OrderedValues.ofDouble(left), OrderedValues.ofDouble(right)))
            .isEqualTo(Double.compare(left, right));
      }
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {9, 18, 19, 38})
  void decimalsKeepTheirOrderAndTheirValue(int precision) {
    Types.DecimalType type = Types.DecimalType.of(precision, 2);
    BigDecimal previous = new BigDecimal("0.00");
    for (int trial = 0; trial < 1000; trial++) {
      BigInteger digits = new BigInteger(1 + random.nextInt(3 * precision), random);
      BigDecimal next = new BigDecimal(random.nextBoolean() ? digits : digits.negate(), 2);
      Object ordered = OrderedValues.of(type, next);
      assertThat(OrderedValues.toDecimal(type, ordered)).isEqualTo(next);
      assertThat(Integer.signum(OrderedValues.compare(ordered, OrderedValues.of(type, previous))))
          .isEqualTo(next.compareTo(previous));
      previous = next;
    }
  }

  @Test
  void releasedStringsSurviveTheReuseOfTheirPage() {
    BytesVector page = new BytesVector();
    Stream.of("a", "bb", "ccc").forEach(text -> page.append(text.getBytes(UTF_8)));
    page.shareStrings();
    BytesVector batch = new BytesVector();
    batch.gather(page, new int[] {1, 2, 0}, 1, 3);
    assertThat(batch.getUTF8String(0)).hasToString("ccc");
    batch.release(page);
    Arrays.fill(page.data(), (byte) 0);
    assertThat(List.of(batch.string(0), batch.string(1))).containsExactly("ccc", "a");
  }

  /** One long without nulls has a path of its own. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void hashTableNumbersTuplesAsAMapDoes(boolean oneLong) {
    List<Type> types =
        oneLong
            ? List.of(Types.LongType.get())
            : List.of(Types.LongType.get(), Types.StringType.get());
    GroupHashTable table = new GroupHashTable(types, 0);
    Map<String, Integer> model = new HashMap<>();
    FlatVector[] added = columns(types);
    for (int row = 0; row < added[0].size(); row++) {
      model.putIfAbsent(tuple(added, row), model.size());
      assertThat(table.add(added, row)).isEqualTo(model.get(tuple(added, row)));
    }
    table.seal();
    FlatVector[] probes = columns(types);
    int[] rows = new int[probes[0].size()];
    int[] numbers = new int[rows.length];
    int[] present =
        IntStream.range(0, rows.length)
            .filter(row -> model.containsKey(tuple(probes, row)))
            .toArray();
    int found = table.findAll(probes, rows, numbers);
    assertThat(Arrays.copyOf(rows, found)).isNotEmpty().isEqualTo(present);
    for (int i = 0; i < found; i++) {
      assertThat(numbers[i]).isEqualTo(model.get(tuple(probes, rows[i])));
    }
  }

  private FlatVector[] columns(List<Type> types) {
    FlatVector[] columns = types.stream().map(FlatVector::forValuesOf).toArray(FlatVector[]::new);
    for (int row = 0; row < 2000; row++) {
      columns[0].append(
          columns.length > 1 && random.nextInt(9) == 0 ? null : random.nextLong(3000));
      if (columns.length > 1) {
        columns[1].append(random.nextBoolean() ? null : new byte[random.nextInt(2)]);
      }
    }
    return columns;
  }

  private static String tuple(FlatVector[] columns, int row) {
    return Arrays.deepToString(Arrays.stream(columns).map(column -> column.valueAt(row)).toArray());
  }
}
