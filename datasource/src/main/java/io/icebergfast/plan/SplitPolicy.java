package io.icebergfast.plan;

import io.icebergfast.config.Options;
import io.icebergfast.table.PinnedTable;
import java.util.Map;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.spark.SparkReadConf;
import org.apache.spark.sql.SparkSession;

/**
 * How large splits are, by stock Iceberg's options.
 *
 * @param slots how many tasks run at once
 * @param targetBytes the most work in one split
 * @param openCost what a file counts as besides its bytes
 * @param wholeFileBytes whether work is all of a file's bytes, as in stock, or only those to be
 *     read
 * @param adaptive whether splits shrink so that they fill the slots in even waves
 */
public record SplitPolicy(
    int slots,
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

  public static SplitPolicy of(SparkSession spark, SparkReadConf conf, PinnedTable table) {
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
        conf.splitSize(),
        chosen ? conf.splitOpenFileCost() : OPEN_COST,
        chosen,
        conf.splitSizeOption() == null && conf.adaptiveSplitSizeEnabled(),
        table.settings().get(Options.PACK_FILES));
  }

  private static int slots(SparkSession spark, SparkReadConf conf) {
    String chosen = spark.conf().get(PARALLELISM, "").strip();
    if (chosen.matches("[1-9]\\d{0,8}")) {
      return Integer.parseInt(chosen);
    } else if (!chosen.isEmpty()) {
      throw new IllegalArgumentException(
          "Cannot plan splits for '%s' tasks. Set %s to a whole number above zero."
              .formatted(chosen, PARALLELISM));
    }
    // A cluster that grows with its backlog has few slots yet, so stock's guess is better there.
    boolean grows =
        !spark.sparkContext().isLocal()
            && spark.sparkContext().conf().getBoolean("spark.dynamicAllocation.enabled", false);
    return grows ? conf.parallelism() : spark.sparkContext().defaultParallelism();
  }
}
