package io.icebergfast.spark;

import java.util.List;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.QueryPlanningTracker;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.types.DataType;
import org.jspecify.annotations.Nullable;
import scala.Option;

/** The little that the connector needs of Catalyst's internals. */
public final class Catalyst {
  private Catalyst() {}

  /** Identifies the query that this thread is analyzing or optimizing, if there is one. */
  public static @Nullable Object currentQuery() {
    Option<QueryPlanningTracker> tracker = QueryPlanningTracker.get();
    return tracker.isEmpty() ? null : tracker.get();
  }

  /** Does work on a pool's thread as if on the query's own. */
  public static <T> T onBehalfOf(SparkSession spark, @Nullable Object query, Supplier<T> work) {
    SparkSession.setActiveSession(spark);
    try {
      return QueryPlanningTracker.withTracker((QueryPlanningTracker) query, work::get);
    } finally {
      SparkSession.clearActiveSession();
    }
  }

  /**
   * Copies rows out of a batch. Some of Spark's functions would take a null in a columnar list for
   * a value, and in a scan of rows they meet ours before any copy of Spark's.
   */
  public static UnaryOperator<InternalRow> copier(List<NestedField> columns) {
    return UnsafeProjection.create(
            columns.stream()
                .map(column -> SparkSchemaUtil.convert(column.type()))
                .toArray(DataType[]::new))
        ::apply;
  }
}
