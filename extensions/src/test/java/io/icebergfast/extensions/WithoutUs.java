package io.icebergfast.extensions;

import io.icebergfast.extensions.comet.NativeEngines;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.SparkSession;

/** Tells whether a fault is Comet's or Spark's own. */
public final class WithoutUs {
  private static final Map<String, String> COMETS_SCAN =
      Map.of("spark.icebergfast.enabled", "false");
  // Where its own scan refuses a table, none of its operators would run.
  private static final Map<String, String> COMETS_BRIDGE =
      Map.of(
          "spark.icebergfast.enabled",
          "false",
          "spark.comet.scan.icebergNative.enabled",
          "false",
          "spark.comet.sparkToColumnar.enabled",
          "true",
          "spark.comet.sparkToColumnar.supportedOperatorList",
          "BatchScan");

  private WithoutUs() {}

  /** Whether Comet is loaded, and the fault shows with iceberg-fast switched off too. */
  public static boolean cometHasFault(SparkSession spark, String query, BooleanSupplier hasFault) {
    if (!NativeEngines.worksWithComet(spark)) {
      return false;
    }
    for (Map<String, String> settings : List.of(COMETS_SCAN, COMETS_BRIDGE)) {
      settings.forEach(spark.conf()::set);
      try {
        if (hasFault.getAsBoolean()) {
          System.out.printf(
              "Without iceberg-fast too, Comet has this wrong %s: %s%n",
              settings.equals(COMETS_SCAN) ? "as it is" : "above its own bridge",
              StringUtils.abbreviate(query, 300));
          return true;
        }
      } finally {
        settings.keySet().forEach(spark.conf()::unset);
      }
    }
    return false;
  }

  /** Whether Spark's dynamic pruning broke a CTE that is not inlined, and does so for stock too. */
  public static boolean sparkBreaksCte(SparkSession spark, Exception failure, Supplier<?> query) {
    if (!isBrokenCte(failure)) {
      return false;
    }
    spark.conf().set("spark.icebergfast.enabled", false);
    try {
      var unused = query.get();
      return false;
    } catch (Exception e) {
      return isBrokenCte(e);
    } finally {
      spark.conf().unset("spark.icebergfast.enabled");
    }
  }

  private static boolean isBrokenCte(Exception failure) {
    return String.valueOf(failure).contains("ReplaceCTERefWithRepartition");
  }

  /** Whether an action fails as another has. */
  public static boolean failsLike(Exception failure, Supplier<?> action) {
    try {
      var unused = action.get();
      return false;
    } catch (Exception e) {
      return ExceptionUtils.getRootCause(e).getClass()
          == ExceptionUtils.getRootCause(failure).getClass();
    }
  }
}
