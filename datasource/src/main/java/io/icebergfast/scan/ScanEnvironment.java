package io.icebergfast.scan;

import io.icebergfast.cache.ReadResources;
import io.icebergfast.report.ScanHistory;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.connector.metric.CustomMetric;

/**
 * What scans take from the JVM in which they run.
 *
 * @param metrics makes the declarations of our metrics for one scan
 * @param bytesByTask what the scans of each running task have fetched
 */
public record ScanEnvironment(
    ReadResources resources,
    ScanHistory history,
    Supplier<CustomMetric[]> metrics,
    Map<TaskContext, Long> bytesByTask) {}
