package io.icebergfast.extensions;

import io.icebergfast.extensions.catalyst.Plans;
import io.icebergfast.extensions.explain.ExplainAnalyze;
import io.icebergfast.extensions.explain.ExplainVerify;
import io.icebergfast.extensions.rules.PrefetchTables;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.SparkSession;

/** EXPLAIN and prefetch for DataFrames. Both ways to explain run the query. */
public final class IcebergFast {
  private IcebergFast() {}

  /** Says for each scan what it read and what it skipped. */
  public static String explainAnalyze(Dataset<?> query) {
    return ExplainAnalyze.run(query.sparkSession(), Plans.of(query));
  }

  /** Says whether iceberg-fast and stock Iceberg return the same rows, and how long each takes. */
  public static String explainVerify(Dataset<?> query) {
    return ExplainVerify.run(query.sparkSession(), Plans.of(query));
  }

  /**
   * Loads tables and their manifests into the caches, all at once, and waits for that. Call it at
   * the top of a job.
   *
   * @return the names that could not be warmed; reading such a table raises its error, if there is
   *     one
   */
  public static List<String> warm(SparkSession spark, List<String> tables) {
    return PrefetchTables.warm(spark, tables);
  }
}
