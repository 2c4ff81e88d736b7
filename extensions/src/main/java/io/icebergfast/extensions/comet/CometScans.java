package io.icebergfast.extensions.comet;

import io.icebergfast.extensions.catalyst.Plans;
import io.icebergfast.extensions.catalyst.Relations;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.trees.TreeNodeTag;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** The reads that are left to Comet's own scan. */
public final class CometScans {
  /** On a relation: why it is Comet's to read. */
  public static final TreeNodeTag<String> REASON = new TreeNodeTag<>("icebergFastLeftToComet");

  private CometScans() {}

  /** The relation with its reason, or null if it is ours to read. */
  public static @Nullable DataSourceV2Relation keep(
      DataSourceV2Relation relation, AttributeSet needed) {
    for (Attribute column : Plans.list(relation.output())) {
      if (needed.contains(column)
          && !Comet.takes(new StructType().add(column.name(), column.dataType()))) {
        // Other queries may share the relation, and need other columns.
        DataSourceV2Relation copy =
            Relations.copy(relation, relation.table(), relation.identifier(), relation.options());
        copy.setTagValue(
            REASON,
            "its bridge cannot take %s, of type %s"
                .formatted(column.name(), column.dataType().sql()));
        return copy;
      }
    }
    return null;
  }
}
