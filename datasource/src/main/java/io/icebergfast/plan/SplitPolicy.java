package io.icebergfast.plan;

import io.icebergfast.config.Options;
import io.icebergfast.table.PinnedTable;
import java.util.Map;
import java.util.OptionalInt;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.spark.SparkReadConf;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.SparkSession;

/**
 * How large splits are, by stock Iceberg's options.
 *
 * @param slots how many tasks run at once
 * @param tasksThatFit how many of this scan the heap has room for, which limits only added tasks
 * @param targetBytes the most work in one split
 * @param openCost what a file counts as besides its bytes
 * @param wholeFileBytes whether work is all of a file's bytes, as in stock, or only those to be
 *     read
 * @param adaptive whether splits shrink so that they fill the slots in even waves
 */
public record SplitPolicy(
    int slots,
    int tasksThatFit,
    long targetBytes,
    long openCost,
    boolean wholeFileBytes,
    boolean adaptive,
    boolean packsFiles) {
  // A request costs a core about as much as decoding 128 KiB; waiting costs it nothing.
  private static final long OPEN_COST = 128 << 10;
  // Read here, because Iceberg 1.10 does not know it.
  private static final String PARALLELISM =
      "spark.sql.iceberg.read.adaptive-split-size.parallelism";

  /** {@code columns} is the number of leaf columns that the scan reads. */
  public static SplitPolicy of(
      SparkSession spark, SparkReadConf conf, PinnedTable table, int columns) {
    if (conf.splitSize() <= 0 || conf.splitOpenFileCost() < 0) {
      throw new IllegalArgumentException(
          "Cannot plan splits of %,d bytes with an open cost of %,d. Set split-size above zero, and file-open-cost to zero or more."
              .formatted(conf.splitSize(), conf.splitOpenFileCost()));
    }
    Map<String, String> properties = table.metadata().properties();
    // A size that the user chose must give the splits that it gives in stock.
    boolean chosen =
        conf.splitSizeOption() != null
            || conf.splitOpenFileCostOption() != null
            || properties.containsKey(TableProperties.SPLIT_SIZE)
            || properties.containsKey(TableProperties.SPLIT_OPEN_FILE_COST);
    return new SplitPolicy(
        slots(spark, conf),
        ExecutorMemory.of(spark.sparkContext()).tasksThatFit(columns, properties),
        conf.splitSize(),
        chosen ? conf.splitOpenFileCost() : OPEN_COST,
        chosen,
        isAdaptive(conf),
        table.settings().get(Options.PACK_FILES));
  }

  static boolean isAdaptive(SparkReadConf conf) {
    return conf.splitSizeOption() == null && conf.adaptiveSplitSizeEnabled();
  }

  /** Whether executors are added as tasks queue, so that those there now say nothing. */
  static boolean grows(SparkConf conf) {
    return conf.getBoolean("spark.dynamicAllocation.enabled", false)
        && !conf.get("spark.master", "").matches("local(\\[.*)?");
  }

  private static int slots(SparkSession spark, SparkReadConf conf) {
    SparkContext context = spark.sparkContext();
    return chosenParallelism(spark)
        .orElseGet(() -> grows(context.conf()) ? conf.parallelism() : context.defaultParallelism());
  }

  static OptionalInt chosenParallelism(SparkSession spark) {
    String chosen = spark.conf().get(PARALLELISM, "").strip();
    if (chosen.matches("[1-9]\\d{0,8}")) {
      return OptionalInt.of(Integer.parseInt(chosen));
    } else if (!chosen.isEmpty()) {
      throw new IllegalArgumentException(
          "Cannot plan splits for '%s' tasks. Set %s to a whole number above zero."
              .formatted(chosen, PARALLELISM));
    }
    return OptionalInt.empty();
  }
}
