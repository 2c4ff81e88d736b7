package io.icebergfast.extensions.property;

import static org.assertj.core.api.Assertions.assertThat;

import io.icebergfast.extensions.WithoutUs;
import io.icebergfast.report.ScanRecord;
import io.icebergfast.spark.FastRuntime;
import io.icebergfast.testkit.Releases;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.common.DynMethods;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.optimizer.ConstantFolding;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.QueryExecution;

/**
 * Writes the table of each seed, and compares its queries' answers with those over rows in memory.
 */
final class PropertyRun {
  private static final int QUERIES_PER_TABLE = 8;
  private static final List<Shape> ALWAYS =
      List.of(Shape.EXPRESSIONS, Shape.JOIN_CHAIN, Shape.LISTED_KEYS);
  private static final int MOST_FAILURES = 10;
  private static final String COMET = "spark.comet.enabled";

  private final SparkSession spark;
  private final Runnable beforeEachQuery;
  private final Catalog catalog;
  private final Totals totals = new Totals();
  private final DynMethods.StaticMethod ofRows;
  private final List<AssertionError> failures = new ArrayList<>();

  PropertyRun(SparkSession spark, Runnable beforeEachQuery) {
    this.spark = spark;
    this.beforeEachQuery = beforeEachQuery;
    this.catalog = LocalCatalog.register(spark, "random");
    this.ofRows =
        DynMethods.builder("ofRows")
            .impl("org.apache.spark.sql.classic.Dataset", spark.getClass(), LogicalPlan.class)
            .impl(Dataset.class, SparkSession.class, LogicalPlan.class)
            .buildStatic();
    spark.conf().set("spark.sql.shuffle.partitions", 2);
  }

  /** Checks these seeds in order, and throws if any failed. */
  Totals check(LongStream seeds) {
    long start = System.nanoTime();
    seeds.takeWhile(seed -> failures.size() < MOST_FAILURES).forEach(this::check);
    System.out.printf(
        "In %d s: %s%n", Duration.ofNanos(System.nanoTime() - start).toSeconds(), totals);
    if (!failures.isEmpty()) {
      AssertionError failure = failures.get(0);
      failures.stream().skip(1).forEach(failure::addSuppressed);
      throw failure;
    }
    return totals;
  }

  private void check(long seed) {
    Dice dice = new Dice(seed);
    TableIdentifier name = TableIdentifier.of("db", "t" + Long.toUnsignedString(seed));
    RandomTable table = new RandomTable(dice, catalog, name);
    String step = "writing the table";
    try {
      table.write();

      totals.countTable();
      for (int i = 0; i < QUERIES_PER_TABLE + ALWAYS.size(); i++) {
        int age =
            dice.percent(75) ? table.versions().size() - 1 : dice.below(table.versions().size());
        Version version = table.versions().get(age);
        Shape shape =
            i < QUERIES_PER_TABLE
                ? Shape.any(dice.fork(), version)
                : ALWAYS.get(i - QUERIES_PER_TABLE);
        if (!shape.fits(version)) {
          continue;
        }
        Query query = shape.draw(dice.fork(), version);
        Reading reading = Reading.draw(dice.fork(), table, shape);
        step =
            "%s\n  at version %d, %s"
                .formatted(StringUtils.abbreviate(query.on("t"), 2000), age, reading);
        beforeEachQuery.run();
        int rows = check(shape, query, reading, reading.open(spark, table, version), version);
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
  private int check(Shape shape, Query query, Reading reading, String table, Version version) {
    ofRows.<Dataset<?>>invoke(spark, version.inMemory()).createOrReplaceTempView("in_memory");
    List<String> expected;
    // Compiling takes longer than the query, and would not change the right answer.
    Reading.INTERPRETED.forEach(spark.conf()::set);
    spark.conf().set(COMET, false);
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
    } finally {
      spark.conf().unset(COMET);
    }
    List<ScanRecord> scans = new ArrayList<>();
    reading.session().forEach(spark.conf()::set);
    String sql = query.on(table);
    QueryExecution execution;
    List<String> actual;
    try {
      execution = spark.sql(sql).queryExecution();
      actual = FastRuntime.get().history().watch(spark, scans, () -> Answers.of(execution));
    } catch (Exception e) {
      // Over rows in memory Spark evaluates lazily, but over any table it first folds constants.
      // And Spark 3.5 fails to offer any source some filters.
      String trace = ExceptionUtils.getStackTrace(e);
      if (!WithoutUs.cometHasFault(
              spark, sql, () -> WithoutUs.failsLike(e, () -> Answers.of(spark, sql)))
          && !WithoutUs.sparkBreaksCte(spark, e, () -> Answers.of(spark, sql))
          && !trace.contains(ConstantFolding.class.getName())
          && (Releases.sparkIsAtLeast("4.0") || !trace.contains("PushablePredicate"))) {
        throw e;
      }
      totals.countUnanswerable();
      return 0;
    }
    String fault = query.fault(expected, actual);
    if (fault != null
        && !WithoutUs.cometHasFault(
            spark, sql, () -> fault.equals(query.fault(expected, Answers.of(spark, sql))))) {
      throw new AssertionError(fault);
    }
    totals.countQuery(reading.route(), scans, Feature.reachedBy(shape, execution, actual));
    return expected.size();
  }
}
