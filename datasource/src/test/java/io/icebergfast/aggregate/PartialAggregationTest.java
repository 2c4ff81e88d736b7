package io.icebergfast.aggregate;

import static org.assertj.core.api.Assertions.assertThat;

import io.icebergfast.expression.ColumnPath;
import io.icebergfast.vector.LongVector;
import io.icebergfast.vector.OrderedValues;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.spark.SparkConf;
import org.apache.spark.memory.TaskMemoryManager;
import org.apache.spark.memory.UnifiedMemoryManager;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.junit.jupiter.api.Test;

class PartialAggregationTest {
  private static final int BATCH = 5_000;
  private static final long MEMORY = 4 << 20;

  private final TaskMemoryManager manager =
      new TaskMemoryManager(new UnifiedMemoryManager(new SparkConf(), MEMORY, 0, 1), 0);
  private final AtomicLong passedThrough = new AtomicLong();
  private final Map<Long, Long> sums = new HashMap<>();
  private long rowsOut;

  /** Sums the row numbers by a key of them, and merges the output as a final aggregate would. */
  private void run(int rows, LongUnaryOperator keyOfRow) {
    Iterator<ColumnarBatch> source =
        IntStream.range(0, rows / BATCH)
            .mapToObj(
                batch -> LongStream.range((long) batch * BATCH, (batch + 1L) * BATCH).toArray())
            .map(
                numbers ->
                    new ColumnarBatch(
                        new ColumnVector[] {
                          LongVector.owning(LongStream.of(numbers).map(keyOfRow).toArray()),
                          LongVector.owning(numbers)
                        },
                        BATCH))
            .iterator();
    PartialAggregation.Plan plan =
        new PartialAggregation.Plan(
            List.of(),
            List.of(new ColumnPath(0, List.of())),
            List.of(new ColumnPath(1, List.of())),
            List.of(
                new AggregateBuffer(AggregateBuffer.Kind.EXACT_SUM, 0, DataTypes.LongType, true)),
            1_024);
    new PartialAggregation(
            source,
            plan,
            new TaskMemory(manager),
            new PartialAggregation.Metrics(
                in -> {}, passedThrough::addAndGet, out -> rowsOut += out))
        .forEachRemaining(
            batch -> {
              // The shuffle that takes the batch needs memory too.
              assertThat(manager.getMemoryConsumptionForThisTask()).isLessThanOrEqualTo(MEMORY / 2);
              batch
                  .rowIterator()
                  .forEachRemaining(row -> sums.merge(row.getLong(0), row.getLong(1), Long::sum));
            });
    Map<Long, Long> expected = new HashMap<>();
    LongStream.range(0, rows)
        .forEach(row -> expected.merge(keyOfRow.applyAsLong(row), row, Long::sum));
    assertThat(sums.equals(expected)).isTrue();
    assertThat(manager.getMemoryConsumptionForThisTask()).isZero();
  }

  @Test
  void groupsThatFitComeOutOnce() {
    run(200_000, row -> OrderedValues.ofDouble((double) (row % 20_000)));
    assertThat(rowsOut).isEqualTo(20_000);
  }

  @Test
  void fullTableIsFlushedAndHashingGoesOn() {
    run(600_000, row -> row / 3);
    assertThat(rowsOut).isBetween(200_001L, 200_100L);
    assertThat(passedThrough).hasValue(0);
  }

  @Test
  void uniqueKeysPassThroughUntilKeysRepeatAgain() {
    run(2_000_000, row -> row < 100_000 ? row : 0);
    assertThat(passedThrough.get()).isPositive();
    assertThat(rowsOut).isLessThan(1_600_000);
  }

  @Test
  void flushedTableGivesWayToTheShuffle() {

    TaskMemory table = new TaskMemory(manager);
    TaskMemory shuffle = new TaskMemory(manager);
    assertThat(table.growTo(MEMORY)).isTrue();
    assertThat(shuffle.growTo(MEMORY)).isFalse();
    table.flushTo(MEMORY / 2);
    assertThat(shuffle.growTo(MEMORY)).isTrue();
  }
}
