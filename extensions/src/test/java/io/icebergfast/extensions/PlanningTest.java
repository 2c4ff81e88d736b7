package io.icebergfast.extensions;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.icebergfast.spark.FastCatalog;
import io.icebergfast.testkit.Fault;
import io.icebergfast.testkit.Kind;
import io.icebergfast.testkit.Lake;
import io.icebergfast.testkit.Releases;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.iceberg.BlobMetadata;
import org.apache.iceberg.GenericBlobMetadata;
import org.apache.iceberg.GenericStatisticsFile;
import org.apache.iceberg.Table;
import org.apache.iceberg.puffin.StandardBlobTypes;
import org.apache.iceberg.spark.Spark3Util;
import org.apache.iceberg.spark.SparkCatalog;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.columnar.InMemoryRelation;
import org.apache.spark.sql.functions;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the driver makes of a table: tasks, estimates, and its end when it cannot go on. */
final class PlanningTest {
  private static final Lake LAKE = Lake.shared();
  private static final String TABLE = "lake.planning.t";

  private final SparkSession spark = Sessions.fresh();

  @BeforeAll
  static void createTable() throws Exception {
    SparkSession spark = Sessions.fresh();
    spark.sql("CREATE NAMESPACE lake.planning");
    spark.sql(
        """
        CREATE TABLE lake.planning.t TBLPROPERTIES ('write.metadata.metrics.column.unbounded' = 'counts') AS
        SELECT id, id % 10 AS digit, id % 10 AS unbounded, CAST(id % 10 AS STRING) AS text,
          CAST(id % 10 AS DECIMAL(30, 2)) AS wide, timestamp_seconds(id % 10) AS zoned,
          CAST(timestamp_seconds(id % 10) AS TIMESTAMP_NTZ) AS unzoned,
          IF(id % 10 = 0, double('-inf'), id % 10) AS endless, CAST(id % 10 AS DOUBLE) AS finite
        FROM range(0, 1000, 1, 5)
        """);
    Table table = Spark3Util.loadIcebergTable(spark, TABLE);
    long snapshot = table.currentSnapshot().snapshotId();
    List<BlobMetadata> counts =
        table.schema().columns().stream()
            .<BlobMetadata>map(
                column ->
                    new GenericBlobMetadata(
                        StandardBlobTypes.APACHE_DATASKETCHES_THETA_V1,
                        snapshot,
                        1,
                        List.of(column.fieldId()),
                        Map.of("ndv", column.name().equals("id") ? "1000" : "10")))
            .toList();
    table
        .updateStatistics()
        .setStatistics(
            new GenericStatisticsFile(snapshot, table.location() + "/unread.stats", 1, 1, counts))
        .commit();
  }

  @AfterEach
  void restore() {
    LAKE.clearFaults();
  }

  private String catalog(String name, Class<?> kind) {
    LAKE.sparkSettings(name).forEach(spark.conf()::set);
    spark.conf().set("spark.sql.catalog." + name, kind.getName());
    return name;
  }

  private int tasks(String query) {
    return spark
        .sql(query)
        .queryExecution()
        .sparkPlan()
        .collectLeaves()
        .head()
        .execute()
        .getNumPartitions();
  }

  @Test
  void scanHasStocksTasksUnlessFewRowsLeaveIt() {
    assertThat(tasks("SELECT id FROM " + TABLE)).isEqualTo(2);
    assertThat(tasks("SELECT id FROM " + TABLE + " LIMIT 999")).isEqualTo(1);
    assertThat(tasks("SELECT id FROM " + TABLE + " WHERE id < 300")).isEqualTo(1);
    spark.conf().set("spark.icebergfast.enabled", false);
    assertThat(tasks("SELECT id FROM " + TABLE)).isEqualTo(2);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT DISTINCT id FROM %1$s EXCEPT SELECT digit FROM %1$s",
        "SELECT id FROM %1$s INTERSECT SELECT digit FROM %1$s INTERSECT SELECT unbounded FROM %1$s",
        "WITH c AS (SELECT DISTINCT id FROM %1$s) SELECT * FROM c a LEFT SEMI JOIN c b ON a.id = b.id + 995",
        "SELECT (SELECT count(*) FROM (SELECT DISTINCT id FROM %1$s EXCEPT SELECT digit FROM %1$s))"
      })
  void stockPlansNoTableForItsSize(String statement) {
    String query = statement.formatted(TABLE);
    List<String> rows = Queries.rows(spark, query);
    LAKE.resetRequests();

    assertThat(Queries.rows(spark, query)).isEqualTo(rows);
    assertThat(LAKE.requests(Kind.MANIFEST)).isEmpty();
    spark.conf().set("spark.icebergfast.enabled", false);
    assertThat(Queries.rows(spark, query)).containsExactlyInAnyOrderElementsOf(rows);
  }

  @Test
  void cachedDifferenceIsFoundAndFollowsAWrite() {
    spark.sql("CREATE TABLE lake.planning.cached AS SELECT 1 AS id");
    String query = "SELECT DISTINCT id FROM lake.planning.cached EXCEPT SELECT 2";
    Dataset<Row> counted = spark.sql(query).groupBy(functions.lit(2024).as("year")).count().cache();
    Dataset<Row> cached = spark.sql(query).cache();
    try {
      assertThat(Queries.rows(spark, query)).containsExactly("1");
      spark.sql("INSERT INTO lake.planning.cached VALUES 2, 3");

      assertThat(Queries.rows(spark, query)).containsExactlyInAnyOrder("1", "3");
      assertThat(spark.sql(query).queryExecution().withCachedData())
          .isInstanceOf(InMemoryRelation.class);
      assertThat(counted.head().getLong(1)).isEqualTo(2);
    } finally {
      cached.unpersist();
      counted.unpersist();
    }
  }

  /** Below a join Spark keeps the filter, and without a range would expect no rows of it. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          a.digit = 3                     | 100
          a.digit IN (3, 4)               | 200
          a.text = '3'                    | 100
          a.wide = 3                      | 100
          a.zoned = timestamp_seconds(3)  | 100
          a.id >= 800                     | 200
          a.unbounded = 3                 | 1000
          a.endless < 3                   | 1000
          a.finite < double('NaN')        | 1000
          a.unzoned > TIMESTAMP_NTZ '1970-01-01 00:00:03' | 1000
          """)
  void costBasedOptimizerExpectsTheRowsOfAFilter(String condition, long rows) {
    spark.conf().set("spark.sql.cbo.enabled", true);
    String query = "SELECT * FROM %s a CROSS JOIN range(1) WHERE %s".formatted(TABLE, condition);
    assertThat(
            spark.sql(query).queryExecution().optimizedPlan().stats().rowCount().get().longValue())
        .isBetween(rows, rows + 1);
  }

  @ParameterizedTest
  @CsvSource({
    "stock, list",
    "stock, manifest",
    "stock, data",
    "fast, list",
    "fast, manifest",
    "fast, data"
  })
  void queryOfAReplacedTableSaysSoAndWorksTheNextTime(String kind, String missing)
      throws Exception {
    String name = kind + "_" + missing;
    catalog(name, kind.equals("fast") ? FastCatalog.class : SparkCatalog.class);
    String prefix = "spark.sql.catalog." + name;
    spark.conf().set(prefix + ".cache.expiration-interval-ms", -1);
    if (!missing.equals("data")) {
      String cache = missing.equals("list") ? "manifest-lists" : "manifests";
      spark.conf().set(prefix + ".fast.cache." + cache + ".max-weight", "off");
    }
    String written = "lake.planning." + name;
    String query = "SELECT * FROM " + name + ".planning." + name;
    spark.sql("CREATE TABLE " + written + " AS SELECT 1 AS id");
    assertThat(Queries.rows(spark, query)).containsExactly("1");
    Path folder = LAKE.file(Spark3Util.loadIcebergTable(spark, written).location());
    spark.sql("DROP TABLE " + written);
    try (Stream<Path> files = Files.walk(folder)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        Files.delete(file);
      }
    }
    spark.sql("CREATE TABLE " + written + " AS SELECT 2 AS id");

    var failure = assertThatThrownBy(() -> Queries.rows(spark, query));
    if (missing.equals("data")) {
      failure
          .hasMessageContaining(".parquet of ")
          .hasMessageContaining("does not exist. The table may have been replaced");
    } else {
      failure
          .hasMessageContainingAll(
              missing.equals("list") ? "/snap-" : "-m0.avro",
              "the table was replaced",
              "Run the query again")
          .hasMessageNotContainingAny("restore", "roll");
    }
    assertThat(Queries.rows(spark, query)).containsExactly("2");
  }

  @Test
  void planningStopsWhenItsGroupAndFutureJobsAreCancelled() throws Exception {
    assumeTrue(Releases.sparkIsAtLeast("4.0"));
    String query = "SELECT * FROM " + catalog("cancelled", SparkCatalog.class) + ".planning.t";
    spark.conf().set("spark.sql.catalog.cancelled.fast.cache.max-weight", "off");
    LAKE.resetRequests();
    LAKE.inject(Fault.status(503).on(Kind.MANIFEST));
    FutureTask<?> running =
        new FutureTask<>(
            () -> {
              spark.sparkContext().setJobGroup("planning", "", false);
              return spark.sql(query).collectAsList();
            });
    new Thread(running).start();
    while (LAKE.requests(Kind.MANIFEST).isEmpty() && !running.isDone()) {
      Thread.sleep(10);
    }
    // By name, so that this compiles with Spark 3.5.
    SparkContext.class
        .getMethod("cancelJobGroupAndFutureJobs", String.class)
        .invoke(spark.sparkContext(), "planning");

    assertThatThrownBy(() -> running.get(3, TimeUnit.SECONDS))
        .hasRootCauseInstanceOf(CancellationException.class)
        .hasMessageContaining("planning.t was cancelled");
  }
}
