package io.icebergfast.scan;

import io.icebergfast.plan.Split;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.read.HasPartitionKey;
import org.apache.spark.sql.connector.read.InputPartition;
import org.jspecify.annotations.Nullable;

/**
 * A split, with the keys that joins have given this run of the scan. Each executor fetches those
 * once.
 */
record FastInputPartition(Split split, @Nullable Broadcast<TaskKeys.Shipped> joinKeys)
    implements InputPartition, HasPartitionKey {
  TaskKeys keys() {
    return joinKeys == null ? TaskKeys.NONE : joinKeys.value().get();
  }

  @Override
  public String[] preferredLocations() {
    return split.hosts().toArray(String[]::new);
  }

  @Override
  public InternalRow partitionKey() {
    return split.partition();
  }
}
