package io.icebergfast.extensions.explain;

import io.icebergfast.extensions.catalyst.Plans;
import io.icebergfast.extensions.comet.BridgeToComet;
import io.icebergfast.extensions.comet.Comet;
import io.icebergfast.extensions.comet.NativeEngines;
import io.icebergfast.extensions.vectorized.VectorAggregateExec;
import io.icebergfast.metrics.Counters;
import io.icebergfast.scan.FastScan;
import java.util.IdentityHashMap;
import java.util.List;
import org.apache.iceberg.spark.source.SparkTable;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation;

/** Which way each scan went where a native engine is loaded, and why. */
final class CometReport {
  private CometReport() {}

  static IdentityHashMap<Counters, String> ofFastScans(SparkSession spark, SparkPlan executed) {
    IdentityHashMap<Counters, String> notes = new IdentityHashMap<>();
    // A node comes before those below it, so the first note on a scan stays.
    for (SparkPlan node :
        NativeEngines.worksWithComet(spark) ? Plans.nodes(executed) : List.<SparkPlan>of()) {
      String note =
          Comet.isBridge(node)
              ? "its operators take the rows, which this scan skips and fetches faster than its own"
              : node instanceof VectorAggregateExec
                  ? "not used on the rows, because an aggregate with few groups is faster in the scan"
                  : node instanceof BatchScanExec
                      ? "not used, because "
                          + node.getTagValue(BridgeToComet.OBSTACLE)
                              .getOrElse(() -> "none of its operators lies above the scan")
                      : null;
      if (note != null
          && node.collectLeaves().head() instanceof BatchScanExec exec
          && exec.scan() instanceof FastScan scan) {
        notes.putIfAbsent(scan.record().driver(), note);
      }
    }
    return notes;
  }

  static String ofOtherScans(SparkSession spark, LogicalPlan optimized) {
    StringBuilder text = new StringBuilder();
    for (LogicalPlan node : Plans.nodes(optimized)) {
      if (node instanceof DataSourceV2ScanRelation scan
          && scan.relation().table() instanceof SparkTable) {
        String columns =
            NativeEngines.reasonToLeaveToComet(spark, scan.relation(), scan.outputSet());
        text.append(
            columns == null
                ? ""
                : "\nScan of %s, left to Comet\n  reason      %s\n"
                    .formatted(scan.name(), columns));
      }
    }
    String reason = NativeEngines.reasonToStandDown(spark);
    return reason == null
        ? text.toString()
        : text
            + "\n"
            + reason
            + ". Unless spark.icebergfast.enabled is set, reads are left to that engine.\n";
  }
}
