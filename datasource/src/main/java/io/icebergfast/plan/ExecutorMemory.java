package io.icebergfast.plan;

import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.iceberg.TableProperties;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;

/**
 * A task holds a page and a dictionary of each column, however few rows it reads. So cutting a wide
 * row group among many tasks multiplies the memory that stock's one task would need.
 *
 * @param heap the bytes of one executor
 */
record ExecutorMemory(long heap, int executors, SparkConf conf) {
  // The rest is for dictionaries, for the compressed bytes, and for the job.
  private static final double SHARE_OF_HEAP = 0.25;

  static ExecutorMemory of(SparkContext context) {
    return context.isLocal()
        ? new ExecutorMemory(Runtime.getRuntime().maxMemory(), 1, context.conf())
        : new ExecutorMemory(
            (long) context.executorMemory() << 20,
            Math.max(1, context.getExecutorIds().size()),
            context.conf());
  }

  int tasksThatFit(int columns, Map<String, String> tableProperties) {
    // No less than the default, because files may be older than the properties.
    long columnBytes =
        Stream.of(TableProperties.PARQUET_PAGE_SIZE_BYTES, TableProperties.PARQUET_DICT_SIZE_BYTES)
            .mapToLong(key -> NumberUtils.toLong(tableProperties.get(key)))
            .reduce(TableProperties.PARQUET_PAGE_SIZE_BYTES_DEFAULT, Math::max);
    double each =
        Math.max(1, Math.floor(SHARE_OF_HEAP * heap / columnBytes / Math.max(1, columns)));
    if (SplitPolicy.grows(conf)) {
      // Spark asks for no more executors than the tasks fill, and does not spread those thinly.
      return each >= slotsOfAnExecutor() ? Integer.MAX_VALUE : (int) each;
    }
    return (int) (each * executors);
  }

  private int slotsOfAnExecutor() {
    // A standalone executor takes all the cores of its worker.
    int unset = conf.get("spark.master", "").startsWith("spark://") ? Integer.MAX_VALUE : 1;
    return conf.getInt("spark.executor.cores", unset) / conf.getInt("spark.task.cpus", 1);
  }
}
