package io.icebergfast.extensions;

import static io.icebergfast.extensions.Queries.FAST;
import static io.icebergfast.extensions.Queries.onlyScan;
import static io.icebergfast.extensions.Queries.rows;
import static io.icebergfast.extensions.Queries.withStock;
import static org.assertj.core.api.Assertions.assertThat;

import io.icebergfast.extensions.catalyst.Plans;
import io.icebergfast.metrics.Metric;
import io.icebergfast.report.ScanHistory;
import io.icebergfast.report.ScanRecord;
import io.icebergfast.spark.FastRuntime;
import io.icebergfast.testkit.Delays;
import io.icebergfast.testkit.Fault;
import io.icebergfast.testkit.Kind;
import io.icebergfast.testkit.Lake;
import io.icebergfast.testkit.Request;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.iceberg.metrics.ScanReport;
import org.apache.iceberg.rest.requests.ReportMetricsRequestParser;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.ui.SQLAppStatusStore;
import org.apache.spark.sql.execution.ui.SparkPlanGraphNode;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import scala.collection.JavaConverters;

/** The scan's counts, against the server's and as Spark passes them on. */
final class MetricsTest {
  private static final Lake LAKE = Lake.shared();
  private static final String TABLE = "lake.metrics.t";
  private static SparkSession spark;

  /**
   * Two commits of two partitions each. A file has ids in order, in several row groups of several
   * pages; its tags are the even numbers below 20, and its hashes have a bloom filter.
   */
  @BeforeAll
  static void createTable() {
    spark = Sessions.fresh();
    spark.sql("CREATE NAMESPACE lake.metrics");
    spark.sql(
        """
        CREATE TABLE lake.metrics.t (id BIGINT, p INT, tag INT, hash BIGINT) USING iceberg
        PARTITIONED BY (p) TBLPROPERTIES ('format-version' = '3', 'write.delete.mode' = 'merge-on-read',
          'write.parquet.row-group-size-bytes' = '8000', 'write.parquet.page-row-limit' = '100',
          'write.parquet.bloom-filter-enabled.column.hash' = 'true',
          'write.parquet.bloom-filter-max-bytes' = '4096')\
        """);
    for (int from : new int[] {0, 4000}) {
      spark.sql(
          "INSERT INTO %s SELECT id, id / 2000, id %% 10 * 2, xxhash64(id) FROM range(%d, %d, 1, 1)"
              .formatted(TABLE, from, from + 4000));
    }
    spark.sql("DELETE FROM " + TABLE + " WHERE id IN (7000, 7001, 7002)");
  }

  @BeforeEach
  void startCold() {
    FastRuntime.get().cache().clear();
    LAKE.resetRequests();
  }

  @AfterEach
  void mendTheLake() {
    LAKE.clearFaults();
    LAKE.delays(Delays.NONE);
  }

  @ParameterizedTest
  @CsvSource({"true, 3m", "id = 4321, 0", "tag = 4 AND p > 0, 0"})
  void requestsAndBytesAreTheServers(String filter, String wholeFile) {
    ScanRecord scan =
        onlyScan(spark.read().option("io.whole-file", wholeFile).table(TABLE).where(filter), "t");
    assertThat(scan.get(Metric.REQUESTS))
        .isPositive()
        .isEqualTo(requests(Kind.DATA_FILE, Kind.DELETE_FILE));
    assertThat(scan.get(Metric.BYTES_FETCHED))
        .isEqualTo(LAKE.bytes(Kind.DATA_FILE) + LAKE.bytes(Kind.DELETE_FILE));
    assertThat(scan.get(Metric.METADATA_REQUESTS))
        .isPositive()
        .isEqualTo(requests(Kind.MANIFEST_LIST, Kind.MANIFEST));
    assertThat(scan.get(Metric.METADATA_BYTES_FETCHED))
        .isEqualTo(LAKE.bytes(Kind.MANIFEST_LIST) + LAKE.bytes(Kind.MANIFEST));
  }

  @Test
  void retriesAreCountedAmongTheRequests() {
    LAKE.inject(Fault.cutBody().on(Kind.DATA_FILE).next(1));
    LAKE.inject(Fault.cutBody().on(Kind.MANIFEST).next(1));
    ScanRecord scan = scanWhere("p = 0");
    assertThat(scan.get(Metric.RETRIES)).isEqualTo(1);
    assertThat(scan.get(Metric.METADATA_RETRIES)).isEqualTo(1);
    assertThat(scan.get(Metric.REQUESTS)).isEqualTo(requests(Kind.DATA_FILE));
  }

  @Test
  void secondScanHitsTheCache() {
    ScanRecord cold = scanWhere("p = 0");
    ScanRecord warm = scanWhere("p = 0");
    assertThat(cold.get(Metric.METADATA_CACHE_HITS) + cold.get(Metric.CACHE_HITS)).isZero();
    assertThat(warm.get(Metric.METADATA_CACHE_HITS))
        .isPositive()
        .isEqualTo(cold.get(Metric.METADATA_CACHE_MISSES));
    assertThat(warm.get(Metric.CACHE_HITS)).isPositive();
    assertThat(warm.get(Metric.METADATA_REQUESTS) + warm.get(Metric.CACHE_MISSES)).isZero();
  }

  @Test
  void eachSkipIsCountedUnderItsCause() {
    ScanRecord partition = scanWhere("p = 0");
    assertThat(partition.get(Metric.MANIFESTS_READ)).isEqualTo(1);
    assertThat(partition.get(Metric.MANIFESTS_SKIPPED_BY_PARTITION)).isEqualTo(2);
    assertThat(partition.get(Metric.PARTITIONS_READ)).isEqualTo(1);
    assertThat(partition.get(Metric.PARTITIONS_SKIPPED)).isEqualTo(1);
    assertThat(partition.get(Metric.FILES_SKIPPED_BY_PARTITION)).isPositive();
    long rowGroups = partition.get(Metric.ROW_GROUPS_READ);
    assertThat(rowGroups).isGreaterThan(1);

    ScanRecord bounds = scanWhere("id = 150");
    assertThat(bounds.get(Metric.FILES_READ)).isEqualTo(1);
    assertThat(bounds.get(Metric.FILES_SKIPPED_BY_BOUNDS)).isEqualTo(3);
    assertThat(bounds.get(Metric.ROW_GROUPS_READ)).isEqualTo(1);
    assertThat(bounds.get(Metric.ROW_GROUPS_SKIPPED_BY_BOUNDS)).isEqualTo(rowGroups - 1);
    assertThat(bounds.get(Metric.PAGES_READ)).isPositive();
    assertThat(bounds.get(Metric.PAGES_SKIPPED_BY_BOUNDS)).isPositive();

    // Dictionaries of row groups this small are tested only if the whole file has been fetched.
    FastRuntime.get().cache().clear();
    assertThat(scanWhere("p = 0 AND tag = 5").get(Metric.ROW_GROUPS_SKIPPED_BY_DICTIONARY))
        .isEqualTo(rowGroups);
    assertThat(scanWhere("p = 0 AND hash = 5").get(Metric.ROW_GROUPS_SKIPPED_BY_BLOOM))
        .isEqualTo(rowGroups);

    ScanRecord limit = onlyScan(spark.table(TABLE).limit(1), "t");
    assertThat(limit.get(Metric.FILES_READ)).isEqualTo(1);
    assertThat(limit.get(Metric.MANIFESTS_SKIPPED_BY_LIMIT)).isEqualTo(1);
    assertThat(limit.get(Metric.FILES_SKIPPED_BY_LIMIT)).isPositive();
    assertThat(limit.get(Metric.ROW_GROUPS_SKIPPED_BY_LIMIT)).isPositive();
  }

  @Test
  void decodedRowsAreFilteredDeletedOrReturned() {
    ScanRecord scan = scanWhere("tag < 4");
    assertThat(scan.get(Metric.ROWS_DECODED)).isEqualTo(8000);
    assertThat(scan.get(Metric.ROWS_RETURNED)).isEqualTo(1598);
    assertThat(scan.get(Metric.ROWS_DELETED)).isBetween(2L, 3L);
    assertThat(scan.get(Metric.ROWS_FILTERED) + scan.get(Metric.ROWS_DELETED)).isEqualTo(6402);
    assertThat(scan.get(Metric.FILE_BYTES))
        .isEqualTo(
            spark
                .sql("SELECT sum(file_size_in_bytes) FROM " + TABLE + ".data_files")
                .first()
                .getLong(0));
  }

  @Test
  void timesShowWhereTheDelayIs() {
    Duration delay = Duration.ofMillis(100);
    LAKE.delays(new Delays(delay, 0, delay));
    Dataset<Row> query = Sessions.fresh().sql("SELECT * FROM " + TABLE);
    ScanRecord scan = onlyScan(query, "t");
    // The prefetch sends the request a little before Spark begins to wait for it.
    assertThat(scan.get(Metric.CATALOG_TIME)).isGreaterThan(delay.toNanos() / 2);
    assertThat(scan.get(Metric.PLANNING_TIME)).isGreaterThan(2 * delay.toNanos());
    assertThat(scan.get(Metric.NETWORK_WAIT_TIME)).isGreaterThan(delay.toNanos() / 2);
    assertThat(scan.get(Metric.DECODE_TIME)).isPositive();
    assertThat(scan.get(Metric.SPLITS)).isEqualTo(query.rdd().getNumPartitions());
    assertThat(scan.get(Metric.MOST_IN_FLIGHT)).isBetween(2L, (long) LAKE.mostInFlight());
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void everyMetricReachesListenersAndTheSparkUi(boolean extension) throws TimeoutException {
    SparkSession session = extension ? spark : Sessions.withExtensions();
    Dataset<Row> read = session.read().format("iceberg-fast").load(TABLE).where("tag < 4");
    ScanRecord scan = onlyScan(read, "t");
    SparkPlan leaf = read.queryExecution().executedPlan().collectLeaves().head();
    List<ScanHistory.Entry> history = FastRuntime.get().history().of(session);
    long query = history.get(history.size() - 1).queryId();
    session.sparkContext().listenerBus().waitUntilEmpty();
    SQLAppStatusStore store = session.sharedState().statusStore();
    Map<Object, String> values = JavaConverters.mapAsJavaMap(store.executionMetrics(query));
    Map<String, String> shown = new HashMap<>();
    for (SparkPlanGraphNode node : Plans.list(store.planGraph(query).allNodes())) {
      if (node.desc().contains(FAST)) {
        Plans.list(node.metrics())
            .forEach(metric -> shown.put(metric.name(), values.get(metric.accumulatorId())));
      }
    }
    for (Metric metric : Metric.values()) {
      // An accumulator adds up the tasks' values, even where each is a peak.
      long peaks = metric.unit() == Metric.Unit.PEAK ? scan.get(Metric.SPLITS) : 1;
      assertThat(leaf.metrics().apply(metric.key()).value())
          .as(metric.key())
          .isBetween(scan.get(metric), peaks * scan.get(metric));
      assertThat(shown).containsEntry(metric.description(), metric.unit().format(scan.get(metric)));
    }
    assertThat(shown)
        .containsEntry("FILES READ", "4")
        .containsEntry("ROWS DECODED", "8,000")
        .containsEntry("BYTES FETCHED", shown.get("bytes fetched"))
        .containsEntry("SIZE OF THOSE FILES", shown.get("size of the files read"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT * FROM lake.metrics.t",
        "SELECT /*+ COALESCE(1) */ * FROM lake.metrics.t",
        "SELECT * FROM lake.metrics.t WHERE id % 2 = 0 AND p = 0 LIMIT 1",
        "SELECT /*+ MERGE(a) */ a.tag, b.hash FROM lake.metrics.t a JOIN lake.metrics.t b USING (p, id)"
      })
  void inputBytesOfTheTasksAreTheServers(String sql) throws TimeoutException {
    AtomicLong bytes = new AtomicLong();
    SparkListener listener =
        new SparkListener() {
          @Override
          public void onTaskEnd(SparkListenerTaskEnd task) {
            bytes.addAndGet(task.taskMetrics().inputMetrics().bytesRead());
          }
        };
    spark.sparkContext().listenerBus().waitUntilEmpty();
    spark.sparkContext().addSparkListener(listener);
    // The join then reads both its sides in one task.
    spark.conf().set("spark.sql.iceberg.planning.preserve-data-grouping", sql.contains("JOIN"));
    spark.conf().set("spark.sql.requireAllClusterKeysForCoPartition", false);
    try {
      rows(spark, sql);
      spark.sparkContext().listenerBus().waitUntilEmpty();
    } finally {
      spark.conf().unset("spark.sql.iceberg.planning.preserve-data-grouping");
      spark.sparkContext().removeSparkListener(listener);
    }
    assertThat(bytes.get())
        .isPositive()
        .isEqualTo(LAKE.bytes(Kind.DATA_FILE) + LAKE.bytes(Kind.DELETE_FILE));
  }

  @Test
  void catalogReceivesTheScanReportThatStockSends() throws InterruptedException {
    // No other test has this filter, so no late report is taken for ours.
    String sql = "SELECT id FROM " + TABLE + " WHERE p = 3 AND hash <= 1000000000000";
    rows(spark, sql);
    ScanReport ours = awaitReport();
    withStock(spark, () -> rows(spark, sql));
    ScanReport stocks = awaitReport();
    assertThat(essence(ours)).isEqualTo(essence(stocks));
  }

  private static List<Object> essence(ScanReport report) {
    var metrics = report.scanMetrics();
    return List.of(
        report.tableName(),
        report.snapshotId(),
        report.schemaId(),
        report.filter().toString(),
        report.projectedFieldNames().stream().sorted().toList(),
        metrics.resultDataFiles(),
        metrics.resultDeleteFiles(),
        metrics.totalFileSizeInBytes(),
        metrics.totalDeleteFileSizeInBytes(),
        metrics.totalDataManifests(),
        metrics.scannedDataManifests(),
        metrics.skippedDataManifests(),
        metrics.totalDeleteManifests(),
        metrics.dvs(),
        metrics.equalityDeleteFiles(),
        report.metadata().keySet());
  }

  private static ScanReport awaitReport() throws InterruptedException {
    for (int attempt = 0; attempt < 500; attempt++) {
      for (Request request : LAKE.requests(Kind.SCAN_REPORT)) {
        if (request.body().contains("scan-report") && request.body().contains("\"lt-eq\"")) {
          LAKE.resetRequests();
          return (ScanReport) ReportMetricsRequestParser.fromJson(request.body()).report();
        }
      }
      Thread.sleep(20);
    }
    throw new AssertionError("The catalog received no scan report.");
  }

  private static ScanRecord scanWhere(String filter) {
    return onlyScan(spark.sql("SELECT * FROM " + TABLE + " WHERE " + filter), "t");
  }

  private static long requests(Kind... kinds) {
    return Arrays.stream(kinds).mapToLong(kind -> LAKE.requests(kind).size()).sum();
  }
}
