package io.icebergfast.extensions;

import static org.assertj.core.api.Assertions.assertThat;

import io.icebergfast.report.ScanRecord;
import io.icebergfast.spark.FastRuntime;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** What the tests ask of a query. */
final class Queries {
  static final String FAST = "IcebergFastScan";

  private Queries() {}

  static List<String> rows(Dataset<Row> query) {
    return query.collectAsList().stream().map(row -> row.mkString("|")).sorted().toList();
  }

  static List<String> rows(SparkSession spark, String sql) {
    return rows(spark.sql(sql));
  }

  /** The physical plan; after the query has run, only the final one. */
  static String plan(Dataset<Row> query) {
    String plan = query.queryExecution().executedPlan().toString();
    int initial = plan.lastIndexOf("\n+- == Initial Plan ==");
    return initial < 0 ? plan : plan.substring(0, initial);
  }

  /** What an EXPLAIN returns. */
  static String text(SparkSession spark, String sql) {
    return spark.sql(sql).first().getString(0);
  }

  static long count(String text, String word) {
    return Pattern.compile(word, Pattern.LITERAL).matcher(text).results().count();
  }

  /** The scans that an action starts. */
  static List<ScanRecord> scans(SparkSession spark, Runnable action) {
    List<ScanRecord> scans = new ArrayList<>();
    FastRuntime.get()
        .history()
        .watch(
            spark,
            scans,
            () -> {
              action.run();
              return true;
            });
    return scans;
  }

  /** Runs a query, and returns its one scan of a table. */
  static ScanRecord onlyScan(Dataset<Row> query, String table) {
    List<ScanRecord> scans =
        scans(query.sparkSession(), query::collectAsList).stream()
            .filter(scan -> scan.table().endsWith("." + table))
            .toList();
    assertThat(scans).hasSize(1);
    return scans.get(0);
  }

  static <T> T withStock(SparkSession spark, Supplier<T> action) {
    spark.conf().set("spark.icebergfast.enabled", false);
    try {
      return action.get();
    } finally {
      spark.conf().unset("spark.icebergfast.enabled");
    }
  }
}
