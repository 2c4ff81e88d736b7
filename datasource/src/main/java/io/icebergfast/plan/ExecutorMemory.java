package io.icebergfast.plan;

import java.util.Map;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.iceberg.TableProperties;
import org.apache.spark.SparkContext;

/**
 * A task holds a page and a dictionary of each column, however few rows it reads. So cutting a wide
 * row group among many tasks multiplies the memory that stock's one task would need.
 *
 * @param heap the bytes of one executor
 * @param grows whether executors are added as tasks queue
 */
record ExecutorMemory(long heap, int cores, int executors, boolean grows) {
  // Leaves room for dictionaries and fetched bytes, which can be as large again, and for the job.
  private static final double SHARE_OF_HEAP = 0.25;

  static ExecutorMemory of(SparkContext context) {
    return new ExecutorMemory(
        context.isLocal()
            ? Runtime.getRuntime().maxMemory()
            : (long) context.executorMemory() << 20,
        context.conf().getInt("spark.executor.cores", 1),
        context.isLocal() ? 1 : Math.max(1, context.getExecutorIds().size()),
        SplitPolicy.grows(context.conf()));
  }

  int tasksThatFit(int columns, Map<String, String> tableProperties) {
    // Files may be older than the property.
    long pageBytes =
        Math.max(
            TableProperties.PARQUET_PAGE_SIZE_BYTES_DEFAULT,
            NumberUtils.toLong(tableProperties.get(TableProperties.PARQUET_PAGE_SIZE_BYTES)));
    double each = Math.max(1, Math.floor(SHARE_OF_HEAP * heap / pageBytes / Math.max(1, columns)));
    if (grows) {
      // Spark asks for no more executors than the tasks fill, and does not spread those thinly.
      return each >= cores ? Integer.MAX_VALUE : (int) each;
    }
    return (int) (each * executors);
  }
}
