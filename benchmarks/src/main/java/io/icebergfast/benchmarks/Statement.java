package io.icebergfast.benchmarks;

import com.sun.management.ThreadMXBean;
import java.io.Serializable;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.List;
import java.util.function.ToIntFunction;
import javax.management.JMException;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanHelper;
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec;
import org.jspecify.annotations.Nullable;
import scala.collection.JavaConverters;

/** One run of a query, as it happens inside a contender's JVM. */
record Statement(
    String sql,
    String catalog,
    String namespace,
    List<String> tables,
    @Nullable String format,
    Comparison comparison)
    implements Serializable {

  /**
   * Connects to the catalog, a copy of {@code lake} if it has another name, and makes it current.
   */
  void useCatalog(SparkSession spark) {
    spark
        .conf()
        .getAll()
        .foreach(
            setting -> {
              String key = setting._1();
              if (key.equals(Contender.CATALOG) || key.startsWith(Contender.CATALOG + ".")) {
                spark
                    .conf()
                    .set(
                        "spark.sql.catalog." + catalog + key.substring(Contender.CATALOG.length()),
                        setting._2());
              }
              return key;
            });
    spark.sql("USE " + catalog + "." + namespace);
  }

  /** Hides each table behind a view of the same name, if the contender reads through a format. */
  void loadViews(SparkSession spark) {
    if (format != null) {
      for (String table : tables) {
        spark
            .read()
            .format(format)
            .load(catalog + "." + namespace + "." + table)
            .createOrReplaceTempView(table);
      }
    }
  }

  Measurement measure(SparkSession spark, boolean loadViews) {
    long allocatedBefore = allocatedBytes();
    long start = System.nanoTime();
    if (loadViews) {
      loadViews(spark);
    }
    Dataset<Row> query = spark.sql(sql);
    List<Row> rows = query.collectAsList();
    double seconds = (System.nanoTime() - start) / 1e9;
    long allocated = allocatedBytes() - allocatedBefore;
    return new Measurement(seconds, 0, 0, allocated, comparison.checksum(rows), sparkScans(query));
  }

  static long checksumOf(SparkSession spark, String table) {
    return Comparison.EXACT.checksum(
        spark.sql("SELECT count(*), sum(id), sum(amount) FROM " + table).collectAsList());
  }

  private static int sparkScans(Dataset<Row> query) {
    AdaptiveSparkPlanHelper plans = new AdaptiveSparkPlanHelper() {};
    SparkPlan plan = query.queryExecution().executedPlan();
    ToIntFunction<SparkPlan> scans =
        root -> plans.mapPlans(root, node -> node).count(node -> node instanceof BatchScanExec);
    return scans.applyAsInt(plan)
        + JavaConverters.seqAsJavaList(plans.subqueriesAll(plan)).stream().mapToInt(scans).sum();
  }

  private static long allocatedBytes() {
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    try {
      // Counts threads that have ended too, but only later updates of Java 17 have it.
      return (Long)
          ManagementFactory.getPlatformMBeanServer()
              .getAttribute(threads.getObjectName(), "TotalThreadAllocatedBytes");
    } catch (JMException absent) {
      return Arrays.stream(threads.getThreadAllocatedBytes(threads.getAllThreadIds())).sum();
    }
  }
}
