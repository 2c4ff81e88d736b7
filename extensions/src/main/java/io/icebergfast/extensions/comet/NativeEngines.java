package io.icebergfast.extensions.comet;

import io.icebergfast.extensions.catalyst.Plans;
import java.util.regex.Pattern;
import java.util.stream.StreamSupport;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.spark.source.SparkTable;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** How we stand to Comet and Gluten, which find Iceberg's scan by the name of its class. */
public final class NativeEngines {
  private static final Pattern COMET = Pattern.compile("(?i)org\\.apache\\.(spark\\.)?comet");
  private static final Pattern GLUTEN =
      Pattern.compile("(?i)org\\.apache\\.(spark\\.)?gluten|io\\.glutenproject");
  private static final String OUR_EXTENSION = "io.icebergfast.extensions.IcebergFastExtensions";

  private NativeEngines() {}

  /** Why reads are left to an engine that cannot run above our scan, or null. */
  public static @Nullable String reasonToStandDown(SparkSession spark) {
    String extensions = extensions(spark);
    String loaded =
        spark.conf().get("spark.plugins", "")
            + ","
            + spark.conf().get("spark.sql.extensions", "")
            + ","
            + extensions;
    if (GLUTEN.matcher(loaded).find()) {
      return "Gluten is loaded";
    } else if (!COMET.matcher(loaded).find()) {
      return null;
    } else if (!Comet.TESTED_RELEASE.equals(Comet.release())) {
      return "Comet is loaded, and its release is not "
          + Comet.TESTED_RELEASE
          + ", the one that iceberg-fast is tested with";
    }
    // Its rules must find the bridge in place.
    return extensions.contains(Comet.EXTENSION)
            && extensions.indexOf(Comet.EXTENSION) < extensions.indexOf(OUR_EXTENSION)
        ? "Comet's extension comes before that of iceberg-fast in spark.sql.extensions"
        : null;
  }

  /** Whether Comet's operators can run above our scans. */
  public static boolean worksWithComet(SparkSession spark) {
    return hasComet(spark)
        && reasonToStandDown(spark) == null
        && Comet.isSwitchedOn(spark.sessionState().conf());
  }

  /** Whether Comet's rules run, of whichever release and in whichever order. */
  public static boolean hasComet(SparkSession spark) {
    return extensions(spark).contains(Comet.EXTENSION);
  }

  /** Why Comet's own scan is to read some columns of a relation, or null. */
  public static @Nullable String reasonToLeaveToComet(
      SparkSession spark, DataSourceV2Relation relation, AttributeSet needed) {
    return !worksWithComet(spark)
        ? null
        : Plans.list(relation.output()).stream()
            .filter(
                column ->
                    needed.contains(column)
                        && !Comet.takes(new StructType().add(column.name(), column.dataType())))
            .map(
                column ->
                    "its bridge cannot take %s, of type %s"
                        .formatted(column.name(), column.dataType().sql()))
            .findFirst()
            .filter(reason -> !hasEqualityDeletes(relation))
            .orElse(null);
  }

  /**
   * Comet's scan is very slow with those. Or it leaves them to stock Iceberg, which now and then
   * misses one on a nested key.
   */
  private static boolean hasEqualityDeletes(DataSourceV2Relation relation) {
    return relation.table() instanceof SparkTable table
        && StreamSupport.stream(table.table().snapshots().spliterator(), false)
            .map(Snapshot::summary)
            .anyMatch(
                summary ->
                    summary != null
                        && NumberUtils.toLong(summary.get(SnapshotSummary.TOTAL_EQ_DELETES_PROP))
                            > 0);
  }

  /** Comet's plugin adds its extension only here, and not to the session's settings. */
  private static String extensions(SparkSession spark) {
    return spark.sparkContext().conf().get("spark.sql.extensions", "");
  }
}
