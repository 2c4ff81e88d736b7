package io.icebergfast.scan;

import io.icebergfast.plan.Split;
import io.icebergfast.predicate.Condition;
import java.util.Map;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.read.HasPartitionKey;
import org.apache.spark.sql.connector.read.InputPartition;

/**
 * A split, with the keys that joins have given this run of the scan.
 *
 * @param joinColumns the path to each column of the join filter, by its id
 */
record FastInputPartition(Split split, Condition joinFilter, Map<Integer, NestedField> joinColumns)
    implements InputPartition, HasPartitionKey {
  @Override
  public String[] preferredLocations() {
    return split.hosts().toArray(String[]::new);
  }

  @Override
  public InternalRow partitionKey() {
    return split.partition();
  }
}
