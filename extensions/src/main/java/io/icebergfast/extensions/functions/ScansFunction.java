package io.icebergfast.extensions.functions;

import io.icebergfast.metrics.Metric;
import io.icebergfast.report.ScanHistory;
import io.icebergfast.report.ScanRecord;
import io.icebergfast.spark.FastRuntime;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** {@code iceberg_fast_scans()}: the session's recent scans, with their metrics. */
public final class ScansFunction {

  private ScansFunction() {}

  public static void register(SparkSessionExtensions extensions) {
    TableFunctions.register(
        extensions,
        "iceberg_fast_scans",
        ScansFunction::schema,
        spark -> FastRuntime.get().history().of(spark).stream().map(ScansFunction::row).toList());
  }

  private static StructType schema() {
    StructType schema =
        StructType.fromDDL(
            "scan_id BIGINT, query_id BIGINT, time TIMESTAMP, table_name STRING, snapshot_id BIGINT, fallback_reason STRING, description STRING");
    for (Metric metric : Metric.values()) {
      boolean isTime = metric.unit() == Metric.Unit.NANOS;
      schema =
          schema.add(
              metric.name().toLowerCase(Locale.ROOT) + (isTime ? "_ms" : ""),
              isTime ? DataTypes.DoubleType : DataTypes.LongType);
    }
    return schema;
  }

  private static Row row(ScanHistory.Entry entry) {
    ScanRecord scan = entry.scan();
    boolean counted = scan.pushdown() != null;
    List<@Nullable Object> values = new ArrayList<>();
    Collections.addAll(
        values,
        entry.id(),
        entry.queryId(),
        entry.time(),
        scan.table(),
        scan.snapshotId(),
        scan.fallback(),
        counted ? scan.describe() : null);
    for (Metric metric : Metric.values()) {
      Object value =
          metric.unit() == Metric.Unit.NANOS
              ? (Object) (scan.get(metric) / 1e6)
              : (Object) scan.get(metric);
      values.add(counted ? value : null);
    }
    return RowFactory.create(values.toArray());
  }
}
