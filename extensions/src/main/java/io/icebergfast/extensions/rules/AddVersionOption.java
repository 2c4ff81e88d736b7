package io.icebergfast.extensions.rules;

import io.icebergfast.extensions.catalyst.Plans;
import io.icebergfast.extensions.catalyst.Relations;
import java.util.HashMap;
import java.util.Map;
import org.apache.iceberg.IcebergBuild;
import org.apache.iceberg.spark.source.SparkTable;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/**
 * Iceberg 1.10 compares tables by name alone, so Spark would answer {@code VERSION AS OF} from a
 * cache of the current rows. This repeats the version as an option, which Spark does compare.
 */
public final class AddVersionOption extends Rule<LogicalPlan> {
  public static boolean isNeeded() {
    return IcebergBuild.version().startsWith("1.10.");
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    return Plans.mapRelations(plan, AddVersionOption::withVersion);
  }

  private static DataSourceV2Relation withVersion(DataSourceV2Relation relation) {
    // A branch in the name is compared already, and a write to it must still match.
    if (!(relation.table() instanceof SparkTable table)
        || (table.snapshotId() == null && table.branch() == null)
        || relation.identifier().isEmpty()
        || relation.identifier().get().name().endsWith("branch_" + table.branch())) {
      return relation;
    }
    Map<String, String> options = new HashMap<>(relation.options().asCaseSensitiveMap());
    if (table.branch() == null) {
      options.putIfAbsent("snapshot-id", String.valueOf(table.snapshotId()));
    } else {
      options.putIfAbsent("branch", table.branch());
    }
    return Relations.copy(
        relation, table, relation.identifier(), new CaseInsensitiveStringMap(options));
  }
}
