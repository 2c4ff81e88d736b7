package io.icebergfast.runtime;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.icebergfast.runtime.ClusterJob.Answer;
import io.icebergfast.testkit.ChildJvm;
import io.icebergfast.testkit.Delays;
import io.icebergfast.testkit.Directories;
import io.icebergfast.testkit.Kind;
import io.icebergfast.testkit.Lake;
import io.icebergfast.testkit.Pipe;
import io.icebergfast.testkit.Request;
import io.icebergfast.testkit.SampleTables;
import io.icebergfast.testkit.SparkHome;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.iceberg.spark.SparkCatalog;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.Timeout;
import software.amazon.awssdk.services.s3.S3Client;

/**
 * The finished jar under spark-submit, on two executor JVMs. Stock Iceberg gives the right rows.
 */
@Tag("slow")
@Timeout(value = 5, unit = TimeUnit.MINUTES, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ClusterTest {
  private static final Lake LAKE = Lake.shared();
  private static final int HOURS = 12;
  private static final String SMALL_JVM =
      "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Duser.timezone=UTC";
  private static final String A_TASK_PER_FILE = "SET `spark.icebergfast.plan.pack-files` = false";
  private static final String ALL_LOGS =
      "SELECT count(message), sum(hash(trace_id, attributes, labels['pod'])) FROM lake.cluster.logs";
  private static final List<String> QUERIES =
      List.of(
          ALL_LOGS,
          "SELECT * FROM lake.cluster.logs WHERE trace_id = '" + SampleTables.traceId(77) + "'",
          "SELECT ts, trace_id FROM lake.cluster.logs ORDER BY ts DESC LIMIT 20",
          "SELECT span_id FROM lake.cluster.logs WHERE level = 'WARN' ORDER BY span_id LIMIT 5",
          "SELECT count(*), max(span_id) FROM lake.cluster.logs WHERE date_format(ts, 'yyyy-MM-dd HH') = '2025-03-01 03'",
          "SELECT count(*), max(span_id) FROM lake.cluster.logs WHERE upper(service) = 'SERVICE-07'",
          "SELECT count(*), sum(attributes.bytes) FROM lake.cluster.logs WHERE labels['region'] = 'region-2'",
          "SELECT to_date(ts), count(*) FROM lake.cluster.logs GROUP BY 1 ORDER BY 1",
          "SELECT level, count(*) FROM lake.cluster.logs GROUP BY 1 ORDER BY 1",
          "SELECT count(*), sum(status) FROM lake.cluster.logs JOIN lake.cluster.positions ON status = id WHERE note = 'row 404'",
          "SELECT count(*), sum(hash(*)) FROM lake.cluster.positions",
          "SELECT id, points[1].y, _pos FROM lake.cluster.vectors WHERE id < 30 ORDER BY id",
          "SELECT level, count(DISTINCT host), sum(CAST(duration_ms AS DECIMAL(12, 2)) * 1.5), max(upper(message)) FROM lake.cluster.logs WHERE status > (SELECT avg(status) FROM lake.cluster.logs) GROUP BY 1 ORDER BY 1",
          "SELECT count(*) FROM lake.cluster.vectors",
          "SELECT count(*), sum(hash(*)) FROM lake.cluster.keys",
          "SELECT count(*) FROM (SELECT host FROM lake.cluster.logs LIMIT 7)");

  private static final Map<String, List<String>> STOCK_ROWS = new HashMap<>();
  private static SparkHome home;

  @BeforeAll
  static void writeTables() throws Exception {
    home =
        SparkHome.assemble(
            Directories.temporary("spark-home"),
            Files.readString(Path.of(System.getProperty("spark-home.jars"))));
    SparkSession spark = LocalSpark.session();
    spark.conf().set("spark.icebergfast.enabled", false);
    SampleTables.hourlyLogs(spark, "lake.cluster.logs", 24_000, HOURS);
    DeletedRows.byPosition(spark, "lake.cluster.positions", 2);
    DeletedRows.byPosition(spark, "lake.cluster.vectors", 3);
    DeletedRows.byKey(spark, "lake.cluster.keys");
    QUERIES.forEach(sql -> STOCK_ROWS.put(sql, LocalSpark.rows(spark.sql(sql))));
  }

  @Nested
  class WithJavaSerialization extends Cluster {
    WithJavaSerialization() {
      super("org.apache.spark.serializer.JavaSerializer");
    }
  }

  @Nested
  class WithKryo extends Cluster {
    WithKryo() {
      super("org.apache.spark.serializer.KryoSerializer");
    }
  }

  @TestInstance(TestInstance.Lifecycle.PER_CLASS)
  @TestMethodOrder(MethodOrderer.OrderAnnotation.class)
  abstract static class Cluster {
    private final String serializer;
    private ChildJvm driver;

    Cluster(String serializer) {
      this.serializer = serializer;
    }

    @BeforeAll
    void submit() throws Exception {
      Map<String, String> settings = new HashMap<>(LAKE.sparkSettings("lake"));
      settings.put("spark.sql.catalog.lake", "io.icebergfast.spark.FastCatalog");
      settings.put("spark.sql.extensions", LocalSpark.EXTENSIONS);
      settings.put("spark.icebergfast.fallback", "error");
      settings.put(
          "spark.icebergfast.cache.disk.dir", Directories.temporary("disk-cache").toString());
      settings.put("spark.serializer", serializer);
      settings.put("spark.sql.shuffle.partitions", "2");
      settings.put("spark.sql.session.timeZone", "UTC");
      settings.put("spark.ui.enabled", "false");
      settings.put("spark.driver.extraJavaOptions", SMALL_JVM);
      settings.put("spark.executor.extraJavaOptions", SMALL_JVM);
      // No job starts until both executors are there.
      settings.put("spark.cores.max", "2");
      settings.put("spark.scheduler.minRegisteredResourcesRatio", "1");
      settings.put("spark.scheduler.maxRegisteredResourcesWaitingTime", "2min");
      String jars =
          String.join(
              ",",
              jarOf(SparkCatalog.class),
              jarOf(S3Client.class),
              System.getProperty("runtime.jar"));
      String application = home.applicationJar(ClusterJob.class, Pipe.class).toString();
      driver =
          new ChildJvm(
              home.submit(
                  settings,
                  List.of(
                      "--master",
                      "local-cluster[2,1,1024]",
                      "--jars",
                      jars,
                      "--class",
                      ClusterJob.class.getName(),
                      application)),
              Path.of("target", "cluster-" + getClass().getSimpleName() + ".log"));
    }

    @AfterAll
    void stop() {
      driver.close();
    }

    @TestFactory
    @Order(1)
    Stream<DynamicTest> rowsAreStocksAtTheFirstAttempt() {
      return QUERIES.stream()
          .map(
              sql ->
                  DynamicTest.dynamicTest(
                      sql,
                      () -> {
                        Answer answer = ask(sql);
                        assertThat(answer.rows()).isNotEmpty().isEqualTo(STOCK_ROWS.get(sql));
                        assertThat(answer.plan()).contains(LocalSpark.FAST);
                        assertThat(answer.failures()).isEmpty();
                      }));
    }

    @Test
    @Order(2)
    void aSplitCarriesItsFilesAndLittleElse() {
      List<byte[]> splits = ask("SELECT level FROM lake.cluster.logs").splits();
      // Java describes each class once in a stream, for about 2.5 kB; a file adds its path and a
      // few numbers.
      assertThat(splits).isNotEmpty();
      assertThat(splits.stream().mapToInt(split -> split.length).sum())
          .isLessThan(3_000 * splits.size() + 400 * HOURS);
      assertThat(splits.stream().map(split -> new String(split, ISO_8859_1)))
          .allMatch(split -> split.contains(".parquet"))
          .noneMatch(split -> split.contains("FileIO") || split.contains("local-lake-secret"));
    }

    @Test
    @Order(3)
    void metricsComeBackFromTheExecutors() {
      ask(A_TASK_PER_FILE);
      Answer answer = ask(ALL_LOGS);
      assertThat(answer.executors()).hasSize(2);
      assertThat(
              ask("SELECT files_read, bytes_fetched > 0 FROM iceberg_fast_scans() ORDER BY scan_id DESC LIMIT 1")
                  .rows())
          .containsExactly("[" + HOURS + ",true]");
    }

    @Test
    @Order(4)
    void killingAnExecutorInMidScanLosesNothing() throws Exception {
      List<ProcessHandle> executors =
          driver.children().stream()
              .filter(child -> child.info().command().orElse("").endsWith("java"))
              .toList();
      assertThat(executors).hasSize(2);
      ask(A_TASK_PER_FILE);
      CompletableFuture<Answer> scan;
      LAKE.resetRequests();
      LAKE.delays(new Delays(Duration.ofMillis(700), 0, Duration.ZERO));
      try {
        scan = CompletableFuture.supplyAsync(() -> ask(ALL_LOGS));
        // With a file a task, four files show that some tasks are done and that two are running.
        LocalSpark.eventually(
            () ->
                assertThat(LAKE.requests(Kind.DATA_FILE).stream().map(Request::path).distinct())
                    .hasSizeGreaterThanOrEqualTo(4));
        assertThat(executors.get(0).destroyForcibly()).isTrue();
      } finally {
        LAKE.delays(Delays.NONE);
      }
      Answer answer = scan.get();
      assertThat(answer.failures())
          .isNotEmpty()
          .anyMatch(why -> why.contains("ExecutorLostFailure"));
      assertThat(answer.rows()).isEqualTo(STOCK_ROWS.get(ALL_LOGS));
    }

    private Answer ask(String sql) {
      Object reply = driver.ask(sql, Object.class);
      if (reply instanceof Answer answer) {
        return answer;
      }
      throw new AssertionError(sql + " failed: " + reply);
    }

    private static String jarOf(Class<?> type) throws URISyntaxException {
      return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI()).toString();
    }
  }
}
