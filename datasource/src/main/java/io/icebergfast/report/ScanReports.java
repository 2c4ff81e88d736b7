package io.icebergfast.report;

import io.icebergfast.metrics.Counters;
import io.icebergfast.metrics.Metric;
import io.icebergfast.plan.PlannedDelete;
import io.icebergfast.plan.PlannedFile;
import io.icebergfast.plan.Planner;
import io.icebergfast.table.PinnedTable;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.apache.iceberg.EnvironmentContext;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.events.Listeners;
import org.apache.iceberg.events.ScanEvent;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.ExpressionUtil;
import org.apache.iceberg.metrics.DefaultMetricsContext;
import org.apache.iceberg.metrics.ImmutableScanReport;
import org.apache.iceberg.metrics.ScanMetrics;
import org.apache.iceberg.metrics.ScanMetricsResult;
import org.apache.iceberg.types.TypeUtil;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sends Iceberg's scan report, as its own planner would. */
public final class ScanReports {
  private static final Logger LOG = LoggerFactory.getLogger(ScanReports.class);

  private ScanReports() {}

  public static void send(
      Planner planner, Expression filter, Set<Integer> fieldIds, List<PlannedFile> files) {
    PinnedTable table = planner.table();
    Snapshot snapshot = table.snapshot();
    if (snapshot == null || planner.increment() != null) {
      return;
    }
    try {
      Schema schema = table.schema();

      Listeners.notifyAll(
          new ScanEvent(
              table.name(), snapshot.snapshotId(), filter, TypeUtil.select(schema, fieldIds)));
      table
          .table()
          .reporter()
          .report(
              ImmutableScanReport.builder()
                  .tableName(table.name())
                  .snapshotId(snapshot.snapshotId())
                  .schemaId(schema.schemaId())
                  .projectedFieldIds(fieldIds)
                  .projectedFieldNames(fieldIds.stream().map(schema::findColumnName).toList())
                  .filter(ExpressionUtil.sanitize(filter))
                  .scanMetrics(metrics(planner.counters(), files))
                  .metadata(EnvironmentContext.get())
                  .build());
    } catch (RuntimeException e) {
      LOG.warn("Cannot report a scan of {}; the query goes on.", table.name(), e);
    }
  }

  private static ScanMetricsResult metrics(Counters counters, List<PlannedFile> files) {
    ScanMetrics metrics = ScanMetrics.of(new DefaultMetricsContext());
    long scannedDeletes = counters.get(Metric.DELETE_MANIFESTS_READ);
    long skippedDeletes = counters.get(Metric.DELETE_MANIFESTS_SKIPPED);
    long scanned = counters.get(Metric.MANIFESTS_READ) - scannedDeletes;
    long skipped =
        counters.get(Metric.MANIFESTS_SKIPPED_BY_PARTITION)
            + counters.get(Metric.MANIFESTS_SKIPPED_BY_LIMIT)
            - skippedDeletes;
    metrics
        .totalPlanningDuration()
        .record(counters.get(Metric.PLANNING_TIME), TimeUnit.NANOSECONDS);
    metrics.totalDataManifests().increment(scanned + skipped);
    metrics.scannedDataManifests().increment(scanned);
    metrics.skippedDataManifests().increment(skipped);
    metrics.totalDeleteManifests().increment(scannedDeletes + skippedDeletes);
    metrics.skippedDeleteManifests().increment(skippedDeletes);
    metrics.scannedDeleteManifests().increment(scannedDeletes);
    metrics
        .resultDataFiles()
        .increment(
            counters.get(Metric.FILES_READ) + counters.get(Metric.FILES_ANSWERED_FROM_METADATA));
    metrics
        .skippedDataFiles()
        .increment(
            counters.get(Metric.FILES_SKIPPED_BY_PARTITION)
                + counters.get(Metric.FILES_SKIPPED_BY_BOUNDS)
                + counters.get(Metric.FILES_SKIPPED_BY_LIMIT)
                + counters.get(Metric.FILES_SKIPPED_BY_TOP_N));
    metrics.totalFileSizeInBytes().increment(counters.get(Metric.FILE_BYTES));
    countDeletes(files, metrics);
    return ScanMetricsResult.fromScanMetrics(metrics);
  }

  /** As in stock, a delete file is a result once for each data file, but indexed only once. */
  private static void countDeletes(List<PlannedFile> files, ScanMetrics metrics) {
    Set<PlannedDelete> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    for (PlannedFile file : files) {
      for (PlannedDelete deletes : file.deletes()) {
        metrics.resultDeleteFiles().increment();
        metrics
            .totalDeleteFileSizeInBytes()
            .increment(
                deletes instanceof PlannedDelete.DeletionVector vector
                    ? vector.length()
                    : deletes.file().length());
        if (seen.add(deletes)) {
          metrics.indexedDeleteFiles().increment();
          (deletes instanceof PlannedDelete.DeletionVector
                  ? metrics.dvs()
                  : deletes instanceof PlannedDelete.Positions
                      ? metrics.positionalDeleteFiles()
                      : metrics.equalityDeleteFiles())
              .increment();
        }
      }
    }
  }
}
