package io.icebergfast.scan;

import io.icebergfast.metrics.Metric;
import io.icebergfast.plan.PlannedFile;
import io.icebergfast.pushdown.ScanRequest;
import io.icebergfast.report.CountersAccumulator;
import io.icebergfast.report.MetricDeclaration;
import io.icebergfast.report.ScanRecord;
import io.icebergfast.report.ScanReports;
import io.icebergfast.report.TableLayout;
import java.util.List;
import java.util.Set;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.iceberg.types.Types;
import org.apache.spark.sql.connector.metric.CustomMetric;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;
import org.apache.spark.sql.connector.read.Batch;
import org.apache.spark.sql.connector.read.SupportsReportStatistics;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** A scan that reports what it did. Spark runs only one of two that are equal. */
public abstract class BaseScan implements Batch, SupportsReportStatistics {
  /** What its query does with a scan. A subquery that shares the scan may show less of that. */
  public record Usage(boolean joined, boolean prunesAnother, boolean asksForFile) {}

  final ScanSource source;
  final ScanRequest request;
  final CountersAccumulator taskCounters = new CountersAccumulator();
  // What the last planning found.
  List<PlannedFile> filesToRead = List.of();
  @Nullable String fallback;
  private final StructType readSchema;
  private final ScanRecord.Pushdown pushdown;
  private TableLayout.@Nullable FilterColumn narrowestColumn;
  private boolean reported;
  private Usage usage = new Usage(false, false, false);

  BaseScan(ScanSource source, ScanRequest request) {
    this.source = source;
    this.request = request;
    this.readSchema = (StructType) SparkSchemaUtil.convert(Types.StructType.of(request.columns()));
    this.pushdown = ScanRecord.Pushdown.of(source.table(), request);
  }

  public final synchronized void note(Usage seen) {
    usage =
        new Usage(
            usage.joined || seen.joined,
            usage.prunesAnother || seen.prunesAnother,
            usage.asksForFile || seen.asksForFile);
  }

  public final synchronized Usage usage() {
    return usage;
  }

  /** The leaf columns that are read from files. */
  abstract Set<Integer> fieldIds();

  /** The filter column that probably rejects most rows. */
  TableLayout.@Nullable FilterColumn narrowestColumn() {
    return null;
  }

  /** This scan's counts, which go on changing until its tasks end. */
  public final synchronized ScanRecord record() {
    return new ScanRecord(
        source.table().name(),
        source.version().snapshotId(),
        pushdown,
        fallback,
        TableLayout.of(source.table(), narrowestColumn),
        source.counters(),
        taskCounters::value);
  }

  /** Enters the scan in the history, and tells Iceberg's reporters, once. */
  public final synchronized void report() {
    if (!reported) {
      reported = true;
      // The guess looks at manifests again, some of which a LIMIT has spared.
      if (source.history().wantsAdvice(source.spark(), source.settings()) && !request.hasLimit()) {
        narrowestColumn = narrowestColumn();
      }
      source.history().add(source.spark(), source.settings(), record());
      ScanReports.send(source.planner(), request.filter().icebergFilter(), fieldIds(), filesToRead);
    }
  }

  /** Spark calls this when the scan is about to run. */
  @Override
  public final CustomTaskMetric[] reportDriverMetrics() {
    report();
    return MetricDeclaration.values(source.counters(), Metric.Side.DRIVER);
  }

  @Override
  public final CustomMetric[] supportedCustomMetrics() {
    return source.environment().get().metrics().get();
  }

  @Override
  public final StructType readSchema() {
    return readSchema;
  }

  @Override
  public final Batch toBatch() {
    return this;
  }

  @Override
  public String description() {
    return record().describe();
  }

  @Override
  public final String toString() {
    return description();
  }
}
