package io.icebergfast.extensions.property;

import static org.assertj.core.api.Assertions.assertThat;

import io.icebergfast.extensions.Sessions;
import io.icebergfast.report.ScanRecord;
import io.icebergfast.spark.FastRuntime;
import io.icebergfast.testkit.Releases;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.common.DynMethods;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.optimizer.ConstantFolding;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.junit.jupiter.api.Test;

/**
 * Each seed is one table and its queries. {@code -Dseed=N} replays one, and {@code -Dminutes=N}
 * runs for that long, from that seed or else from a random one.
 */
class RandomTablesTest {
  private static final int TABLES = 24;
  private static final int QUERIES_PER_TABLE = 12;
  private static final int MOST_FAILURES = 10;

  private final SparkSession spark = Sessions.fresh();
  private final Catalog catalog = LocalCatalog.register(spark, "random");
  private final Totals totals = new Totals();
  private final DynMethods.StaticMethod ofRows =
      DynMethods.builder("ofRows")
          .impl("org.apache.spark.sql.classic.Dataset", spark.getClass(), LogicalPlan.class)
          .impl(Dataset.class, SparkSession.class, LogicalPlan.class)
          .buildStatic();
  private final List<Throwable> failures = new ArrayList<>();

  @Test
  void everyQueryReturnsWhatItDoesOverTheSameRowsInMemory() {
    Long chosen = Long.getLong("seed");
    String minutes = System.getProperty("minutes");
    long first =
        chosen != null ? chosen : minutes != null ? new SplittableRandom().nextInt(1 << 30) : 0;
    long tables = minutes != null ? Long.MAX_VALUE : chosen != null ? 1 : TABLES;
    double nanos = minutes == null ? Double.POSITIVE_INFINITY : Double.parseDouble(minutes) * 60e9;

    spark.conf().set("spark.sql.shuffle.partitions", 2);
    long start = System.nanoTime();
    for (long done = 0;
        done < tables
            && (double) (System.nanoTime() - start) < nanos
            && failures.size() < MOST_FAILURES;
        done++) {
      check(first + done);
    }
    System.out.printf(
        "From seed %d, in %d s: %s%n",
        first, Duration.ofNanos(System.nanoTime() - start).toSeconds(), totals);

    if (!failures.isEmpty()) {
      Throwable failure = failures.get(0);
      failures.stream().skip(1).forEach(failure::addSuppressed);
      throw (AssertionError) failure;
    }
    if (chosen == null && minutes == null) {
      totals.assertTelling();
    }
  }

  private void check(long seed) {
    Dice dice = new Dice(seed);
    TableIdentifier name = TableIdentifier.of("db", "t" + Long.toUnsignedString(seed));
    RandomTable table = new RandomTable(dice, catalog, name);
    String step = "writing the table";
    try {
      table.write();

      totals.countTable();
      for (int i = 0; i < QUERIES_PER_TABLE; i++) {
        int age =
            dice.percent(75) ? table.versions().size() - 1 : dice.below(table.versions().size());
        Version version = table.versions().get(age);
        Shape shape = Shape.any(dice.fork());
        Query query = shape.draw(dice.fork(), version);
        Reading reading = Reading.draw(dice.fork(), table);
        step =
            "%s\n  at version %d, %s"
                .formatted(StringUtils.abbreviate(query.on("t"), 2000), age, reading);
        int rows = check(query, reading.route(), reading.open(spark, table, version), version);
        if (shape == Shape.ROWS && query.sql().contains(" WHERE ")) {
          totals.countFilter(rows, version.rows().size());
        }
      }
    } catch (Exception | AssertionError e) {
      if (String.valueOf(e).contains("two deletion vectors") && !table.isValid()) {
        return;
      }
      failures.add(
          new AssertionError(
              "Replay with -Dseed=%d. Failed at %s\n%s\nThe table:\n%s"
                  .formatted(seed, step, e, table),
              e));
    } finally {
      catalog.dropTable(name);
    }
  }

  /** Returns the number of rows in the right answer. */
  private int check(Query query, Reading.Route route, String table, Version version) {
    ofRows.<Dataset<?>>invoke(spark, version.inMemory()).createOrReplaceTempView("in_memory");
    List<String> expected;
    try {
      expected = Answers.of(spark, query.unlimitedOn("in_memory"));
    } catch (Exception e) {
      // A function has overflowed on some row. Whether a reader meets that row depends on what it
      // skips.
      assertThat(String.valueOf(e))
          .containsPattern(
              "(?i)overflow|out_of_range|CAST_INVALID_INPUT|DateTimeException|INCONSISTENT_BEHAVIOR");
      totals.countUnanswerable();
      return 0;
    }
    List<ScanRecord> scans = new ArrayList<>();
    List<String> actual;
    try {
      actual =
          FastRuntime.get().history().watch(spark, scans, () -> Answers.of(spark, query.on(table)));
    } catch (RuntimeException e) {
      // Over rows in memory Spark evaluates lazily, but over any table it first folds constants.
      // And Spark 3.5 fails to offer any source some filters.
      String trace = ExceptionUtils.getStackTrace(e);
      if (!trace.contains(ConstantFolding.class.getName())
          && (Releases.sparkIsAtLeast("4.0") || !trace.contains("PushablePredicate"))) {
        throw e;
      }
      totals.countUnanswerable();
      return 0;
    }
    String fault = query.fault(expected, actual);
    if (fault != null) {
      throw new AssertionError(fault);
    }
    totals.countQuery(route, scans);
    return expected.size();
  }
}
