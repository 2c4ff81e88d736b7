package io.icebergfast.extensions.explain;

import io.icebergfast.extensions.catalyst.Plans;
import io.icebergfast.extensions.comet.BridgeToComet;
import io.icebergfast.extensions.comet.Comet;
import io.icebergfast.extensions.comet.NativeEngines;
import io.icebergfast.metrics.Counters;
import io.icebergfast.scan.FastScan;
import java.util.IdentityHashMap;
import org.apache.iceberg.spark.source.SparkTable;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation;

/** Which way each scan went where a native engine is loaded, and why. */
final class CometReport {
  private CometReport() {}

  static IdentityHashMap<Counters, String> ofFastScans(SparkPlan executed) {
    IdentityHashMap<Counters, String> notes = new IdentityHashMap<>();
    for (SparkPlan node : Plans.nodes(executed)) {
      if (Comet.isBridge(node)
          && node.collectLeaves().head() instanceof BatchScanExec exec
          && exec.scan() instanceof FastScan scan) {
        notes.put(
            scan.record().driver(),
            "its operators take the rows, because this scan skips and fetches faster than its own");
      } else if (node instanceof BatchScanExec exec
          && exec.scan() instanceof FastScan scan
          && node.getTagValue(BridgeToComet.OBSTACLE).isDefined()) {
        notes.put(
            scan.record().driver(),
            "not used, because " + node.getTagValue(BridgeToComet.OBSTACLE).get());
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
