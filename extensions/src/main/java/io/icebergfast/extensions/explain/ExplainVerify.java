package io.icebergfast.extensions.explain;

import io.icebergfast.extensions.rules.MarkSampledScans;
import io.icebergfast.report.ScanRecord;
import io.icebergfast.spark.FastRuntime;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.jspecify.annotations.Nullable;

/** EXPLAIN VERIFY: runs a query with and without us, and compares the rows. */
public final class ExplainVerify {
  private ExplainVerify() {}

  public static String run(SparkSession spark, LogicalPlan query) {
    List<ScanRecord> scans = new ArrayList<>();
    return FastRuntime.get()
        .history()
        .watch(spark, scans, () -> run(new Verification(spark, query), scans));
  }

  private static String run(Verification verification, List<ScanRecord> scans) {
    // Ours goes first, so that it is not the one to gain from a warm JVM.
    try (Verification.Run fast = verification.runFast()) {
      String coverage = coverage(scans);
      String head = "iceberg-fast   " + fast.summary() + "\nstock Iceberg  ";
      Verification.Run stock;
      try {
        stock = verification.runStock();
      } catch (Exception e) {
        return head
            + "failed: "
            + String.valueOf(e.getMessage()).lines().findFirst().orElse("")
            + "\nVerdict: NOT COMPARED, because stock Iceberg cannot run the query.\n";
      }
      try (stock) {
        Verification.Comparison comparison = verification.compare(fast, stock);
        return head
            + stock.summary()
            + "\n"
            + verdict(comparison.differences(), comparison.doubt())
            + coverage;
      }
    }
  }

  private static String verdict(RowDifferences differences, @Nullable String doubt) {
    if (differences.isEmpty()) {
      return "Verdict: SAME rows as stock Iceberg"
          + (differences.rounded()
              ? ", but for the rounding of floating-point sums, which depends on their order.\n"
              : ".\n")
          + (doubt == null
              ? ""
              : "Note: the query has no single answer, because "
                  + doubt
                  + ". Another run may differ.\n");
    }
    return (doubt == null
            ? "Verdict: DIFFERENT rows from stock Iceberg.\n"
            : "Verdict: INCONCLUSIVE. The rows differ, but the query has no single answer, because "
                + doubt
                + ".\n")
        + differences.describe();
  }

  private static String coverage(List<ScanRecord> scans) {
    if (scans.isEmpty()) {
      return "Note: no scan ran through iceberg-fast, so this says nothing about it.\n";
    }
    return scans.stream()
        .filter(scan -> scan.fallback() != null || scan.isSampled())
        .map(
            scan ->
                "Note: "
                    + scan.table()
                    + (scan.isSampled()
                        ? " was left to stock Iceberg, because " + MarkSampledScans.REASON
                        : " fell back to stock Iceberg, because " + scan.fallback())
                    + ".\n")
        .distinct()
        .collect(Collectors.joining());
  }
}
