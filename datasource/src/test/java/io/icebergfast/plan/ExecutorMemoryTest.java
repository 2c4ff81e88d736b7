package io.icebergfast.plan;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.apache.spark.SparkConf;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ExecutorMemoryTest {
  private static final long HEAP = 1 << 30;

  @ParameterizedTest
  @CsvSource({
    // columns, a table property and its value, executors, tasks
    "16, page-size-bytes, 1048576, 1, 16",
    "16, page-size-bytes, 4096, 10, 160",
    "16, page-size-bytes, no number, 1, 16",
    "16, page-size-bytes, 8388608, 1, 2",
    "4, dict-size-bytes, 33554432, 1, 2",
    "1000, page-size-bytes, 1048576, 10, 10",
    "0, page-size-bytes, 1048576, 1, 256"
  })
  void pagesTakeAQuarterOfTheHeap(int columns, String key, String value, int executors, int tasks) {
    ExecutorMemory memory = new ExecutorMemory(HEAP, executors, new SparkConf(false));
    assertThat(memory.tasksThatFit(columns, Map.of("write.parquet." + key, value)))
        .isEqualTo(tasks);
  }

  @ParameterizedTest
  @CsvSource({
    // master, a setting and its value, columns, tasks
    "yarn, spark.executor.cores, 4, 64, 2147483647",
    "yarn, spark.executor.cores, 4, 100, 2",
    "yarn, spark.task.cpus, 1, 1000, 2147483647",
    "spark://master:7077, spark.task.cpus, 1, 100, 2"
  })
  void clusterThatGrowsIsLimitedOnlyIfOneExecutorCannotFillItsSlots(
      String master, String key, String value, int columns, int tasks) {
    SparkConf conf =
        new SparkConf(false)
            .setMaster(master)
            .set("spark.dynamicAllocation.enabled", "true")
            .set(key, value);
    assertThat(new ExecutorMemory(HEAP, 10, conf).tasksThatFit(columns, Map.of())).isEqualTo(tasks);
  }
}
