package io.icebergfast.extensions.catalyst;

import org.apache.iceberg.MetadataColumns;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.trees.TreeNodeTag;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation;

/** Marks our scans of the table that a MERGE, UPDATE or DELETE changes. */
public final class ChangeTargets {
  private static final TreeNodeTag<Boolean> TARGET =
      new TreeNodeTag<>("iceberg-fast.change-target");

  private ChangeTargets() {}

  public static DataSourceV2Relation mark(DataSourceV2Relation relation) {
    relation.setTagValue(TARGET, true);
    return relation;
  }

  /** Whether a plan, after pushdown, reads the target. */
  public static boolean isReadBy(LogicalPlan plan) {
    return plan.exists(
        node ->
            node instanceof DataSourceV2ScanRelation scan
                && scan.relation().getTagValue(TARGET).isDefined());
  }

  public static boolean hasFileColumn(LogicalPlan plan) {
    return plan.output().exists(column -> column.name().equals(MetadataColumns.FILE_PATH.name()));
  }
}
