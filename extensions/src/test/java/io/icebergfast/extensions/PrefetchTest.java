package io.icebergfast.extensions;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.icebergfast.cache.CacheStats;
import io.icebergfast.metrics.Metric;
import io.icebergfast.report.ScanRecord;
import io.icebergfast.spark.FastCatalog;
import io.icebergfast.spark.FastRuntime;
import io.icebergfast.testkit.Delays;
import io.icebergfast.testkit.Directories;
import io.icebergfast.testkit.Fault;
import io.icebergfast.testkit.Kind;
import io.icebergfast.testkit.Lake;
import io.icebergfast.testkit.Releases;
import io.icebergfast.testkit.Request;
import java.lang.ref.Reference;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import org.apache.iceberg.spark.Spark3Util;
import org.apache.iceberg.spark.SparkCatalog;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Catalog calls and metadata requests, counted at the lake. */
final class PrefetchTest {
  private static final Lake LAKE = Lake.shared();
  private static final AtomicInteger CATALOGS = new AtomicInteger();
  private static final List<String> TABLES = IntStream.range(0, 8).mapToObj(i -> "t" + i).toList();
  private static final String EIGHT =
      """
      WITH a AS (SELECT id FROM t0), t7 AS (SELECT id FROM a UNION ALL SELECT id FROM t7)
      SELECT sum(id) FROM (SELECT id FROM t7 UNION ALL SELECT id FROM t1 UNION ALL SELECT id FROM t1 UNION ALL SELECT id FROM t2 VERSION AS OF 'main'
        UNION ALL SELECT id FROM inner_view) WHERE id <= (SELECT max(id) FROM t5) AND id IN (SELECT id FROM t6)
      """;

  private final SparkSession spark = session();

  /** These tests are about what comes before execution, so that is made as cheap as it can be. */
  private static SparkSession session() {
    SparkSession spark = Sessions.fresh();
    spark.conf().set("spark.sql.adaptive.enabled", false);
    spark.conf().set("spark.sql.codegen.wholeStage", false);
    spark.conf().set("spark.sql.shuffle.partitions", 1);
    return spark;
  }

  @BeforeAll
  static void createTables() {
    SparkSession spark = session();
    spark.sql("CREATE NAMESPACE lake.warm");
    spark.sql("USE lake.warm");
    TABLES.forEach(
        table ->
            spark.sql("CREATE TABLE lake.warm." + table + " AS SELECT id FROM range(0, 10, 1, 1)"));
    spark.sql(
        "CREATE VIEW lake.warm.stored AS WITH t0 AS (SELECT id FROM lake.warm.t3) SELECT * FROM t0 UNION ALL SELECT id FROM lake.warm.t4");
  }

  @AfterEach
  void restore() {
    LAKE.delays(Delays.NONE);
    LAKE.clearFaults();
  }

  /** Moves to a catalog that has connected, and has loaded nothing. */
  private String use(Class<?> kind, String... options) {
    String name = "fresh" + CATALOGS.incrementAndGet();
    LAKE.sparkSettings(name).forEach(spark.conf()::set);
    spark.conf().set("spark.sql.catalog." + name, kind.getName());
    for (int i = 0; i < options.length; i += 2) {
      spark.conf().set("spark.sql.catalog." + name + "." + options[i], options[i + 1]);
    }
    spark.sql("USE " + name + ".warm");
    LAKE.resetRequests();
    return name;
  }

  private static List<String> loads() {
    return LAKE.requests(Kind.CATALOG).stream()
        .map(Request::path)
        .filter(path -> path.contains("/tables/"))
        .map(path -> path.replaceAll(".*/", ""))
        .toList();
  }

  private static long metadataRequests() {
    return LAKE.requests().stream()
        .filter(request -> request.kind() != Kind.DATA_FILE && request.kind() != Kind.SCAN_REPORT)
        .count();
  }

  private List<String> eightTables(Class<?> kind, int inFlight, String... options) {
    String catalog = use(kind, options);
    spark.sql(
        "CREATE OR REPLACE TEMPORARY VIEW inner_view AS SELECT id FROM t3 UNION ALL SELECT id FROM t4");
    TABLES.forEach(
        table ->
            ((TableCatalog) spark.sessionState().catalogManager().catalog(catalog))
                .invalidateTable(Identifier.of(new String[] {"warm"}, table)));
    // Long enough for all the loads that should overlap to have begun.
    LAKE.delays(Delays.NONE.withCatalog(Duration.ofMillis(10 + 30L * inFlight)));
    LAKE.resetRequests();
    return Queries.rows(spark, EIGHT);
  }

  @Test
  void eightTablesLoadAtOnceAndEachOnceAndARepeatReadsNoMetadata() {
    assertThat(eightTables(FastCatalog.class, 8)).containsExactly("315");
    assertThat(loads()).containsExactlyInAnyOrderElementsOf(TABLES);
    assertThat(LAKE.mostInFlight(Kind.CATALOG)).isEqualTo(8);
    assertThat(LAKE.requests(Kind.MANIFEST)).hasSize(8);
    LAKE.resetRequests();
    System.gc();
    assertThat(
            Queries.rows(
                spark, EIGHT.replace(" VERSION AS OF 'main'", "").replace("FROM t2", "FROM t0")))
        .containsExactly("315");
    assertThat(metadataRequests()).isZero();
  }

  @Test
  void stockCatalogIsPrefetchedToo() {
    assertThat(eightTables(SparkCatalog.class, 8)).containsExactly("315");
    assertThat(loads()).containsExactlyInAnyOrderElementsOf(TABLES);
    // Stock's cache makes tables wait for each other where their names collide in its map.
    assertThat(LAKE.mostInFlight(Kind.CATALOG)).isGreaterThan(3);
  }

  @ParameterizedTest
  @CsvSource({
    "cache-enabled,false,8",
    "fast.cache.tables.max-weight,off,8",
    "fast.cache.max-weight,off,8",
    "fast.cache.max-weight,2k,8",
    "fast.catalog.concurrency,3,3",
    "fast.catalog.prefetch,false,1"
  })
  void eachTableLoadsOnceWhateverIsSwitchedOff(String option, String value, int inFlight) {
    assumeTrue(
        Releases.sparkIsAtLeast("4.0") || option.startsWith("fast.catalog."),
        "Spark 3.5 prefetches only through the cache");
    assumeTrue(
        Releases.sparkIsAtLeast("4.1") || !option.equals("cache-enabled"),
        "stock refreshes such a table for each scan");
    assertThat(eightTables(FastCatalog.class, inFlight, option, value)).containsExactly("315");
    assertThat(LAKE.mostInFlight(Kind.CATALOG)).isEqualTo(inFlight);
    assertThat(loads()).containsExactlyInAnyOrderElementsOf(TABLES);
  }

  @Test
  void tablesOfAStoredViewLoadTogether() {
    String catalog = use(FastCatalog.class);
    spark.conf().set("spark.sql.catalog.lake", FastCatalog.class.getName());
    spark.sql("SHOW NAMESPACES IN lake");
    LAKE.delays(Delays.NONE.withCatalog(Duration.ofMillis(200)));
    LAKE.resetRequests();
    assertThat(Queries.rows(spark, "SELECT sum(id) FROM " + catalog + ".warm.stored"))
        .containsExactly("90");
    List<Request> inner =
        LAKE.requests(Kind.CATALOG).stream()
            .filter(request -> request.path().matches(".*/tables/t\\d"))
            .toList();
    assertThat(inner).hasSize(2);
    assertThat(inner.get(1).start()).isLessThan(inner.get(0).end());
  }

  @Test
  void failedPrefetchLeavesTheErrorToTheQuery() {
    use(FastCatalog.class);
    assertThatThrownBy(() -> spark.sql("SELECT * FROM t0, nowhere"))
        .hasMessageContaining("TABLE_OR_VIEW_NOT_FOUND");
    LAKE.inject(Fault.status(403).on(Kind.CATALOG));
    assertThatThrownBy(() -> spark.sql("SELECT * FROM t1, t2")).hasMessageContaining("Forbidden");
    LAKE.clearFaults();
    assertThat(Queries.rows(spark, "SELECT count(*) FROM t1, t2")).containsExactly("100");
  }

  @Test
  void dataFramesFetchTheirManifestsAtOnce() {
    use(FastCatalog.class);
    Dataset<Row> union =
        spark
            .table("t0")
            .union(spark.read().format("iceberg-fast").load("t1"))
            .union(spark.table("t2"));
    LAKE.delays(new Delays(Duration.ofMillis(200), 0, Duration.ZERO));
    List<ScanRecord> scans = Queries.scans(spark, union::collectAsList);
    assertThat(LAKE.requests(Kind.MANIFEST)).hasSize(3);
    assertThat(LAKE.mostInFlight(Kind.MANIFEST)).isGreaterThan(1);
    assertThat(scans).hasSize(3).allMatch(scan -> scan.get(Metric.METADATA_REQUESTS) > 0);
  }

  @Test
  void metricsShowTheTablesAskedForAndWarmed() {
    use(FastCatalog.class);
    List<ScanRecord> scans =
        Queries.scans(
            spark, () -> Queries.rows(spark, "SELECT * FROM t0 UNION ALL SELECT * FROM t1"));
    assertThat(scans)
        .allMatch(
            scan -> scan.get(Metric.TABLES_ASKED_FOR) == 2 && scan.get(Metric.TABLES_WARMED) == 2);
    assertThat(scans.stream().mapToLong(scan -> scan.get(Metric.METADATA_REQUESTS)).sum())
        .isEqualTo(4);
  }

  @Test
  void warmedTablesCostNoMetadata() {
    use(FastCatalog.class);
    assertThat(IcebergFast.warm(spark, List.of("t0", "t0", "warm.t1", "nowhere", "warm.nowhere")))
        .containsExactly("nowhere", "warm.nowhere");
    LAKE.resetRequests();
    assertThat(spark.table("t0").join(spark.table("t1"), "id").count()).isEqualTo(10);
    assertThat(metadataRequests()).isZero();
  }

  @Test
  void tablesAreWarmedFromSql() {
    use(FastCatalog.class);
    assertThat(Queries.rows(spark, "SELECT * FROM iceberg_fast_warm('t0', 'warm.t1', 'nowhere')"))
        .containsExactly("nowhere|false", "t0|true", "warm.t1|true");
    LAKE.resetRequests();
    assertThat(spark.table("t0").join(spark.table("t1"), "id").count()).isEqualTo(10);
    assertThat(metadataRequests()).isZero();
    assertThatThrownBy(() -> spark.sql("SELECT * FROM iceberg_fast_warm(1)"))
        .hasMessageContaining("takes the names of tables as strings");
  }

  @Test
  void commitCostsOnlyItsNewManifest() {
    use(FastCatalog.class);
    spark.sql("CREATE TABLE growing AS SELECT id FROM range(0, 10, 1, 1)");
    spark.sql("INSERT INTO growing VALUES (10)");
    assertThat(Queries.rows(spark, "SELECT sum(id) FROM growing")).containsExactly("55");
    spark.sql("INSERT INTO growing VALUES (11)");
    LAKE.resetRequests();
    assertThat(Queries.rows(spark, "SELECT sum(id) FROM growing")).containsExactly("66");
    assertThat(LAKE.requests(Kind.MANIFEST)).hasSize(1);
  }

  @Test
  void staleVersionWhoseFilesWereExpiredIsLoadedAgainOnce() throws Exception {
    use(FastCatalog.class, "fast.catalog.prefetch", "false");
    spark.sql("CREATE TABLE lake.warm.expiring AS SELECT id FROM range(0, 10, 1, 1)");
    assertThat(spark.table("expiring").columns()).containsExactly("id");
    overwriteAndExpire("lake.warm.expiring");
    LAKE.resetRequests();
    assertThat(Queries.rows(spark, "SELECT * FROM expiring a JOIN expiring b USING (id)"))
        .containsExactly("77");
    assertThat(loads()).containsExactly("expiring");
  }

  private void overwriteAndExpire(String table) throws Exception {
    spark.sql("INSERT OVERWRITE " + table + " VALUES (77)");
    // A second commit drops the manifest that still names the old file.
    spark.sql("INSERT OVERWRITE " + table + " VALUES (77)");
    Spark3Util.loadIcebergTable(spark, table)
        .expireSnapshots()
        .expireOlderThan(Long.MAX_VALUE)
        .commit();
  }

  /** The cache hides that the manifest list is gone, so the query finds out when it is too late. */
  @ParameterizedTest
  @CsvSource({"task,unlimited,.parquet", "planner,off,.avro"})
  void queryThatMissesAFileFailsAndTheNextSeesTheNewVersion(
      String table, String manifests, String missed) throws Exception {
    use(
        FastCatalog.class,
        "cache.expiration-interval-ms",
        "-1",
        "fast.cache.manifests.max-weight",
        manifests);
    spark.sql("CREATE TABLE lake.warm." + table + " AS SELECT id FROM range(0, 1, 1, 1)");
    assertThat(Queries.rows(spark, "SELECT * FROM " + table)).containsExactly("0");
    overwriteAndExpire("lake.warm." + table);
    LAKE.resetRequests();
    assertThatThrownBy(() -> Queries.rows(spark, "SELECT * FROM " + table))
        .hasStackTraceContaining(missed + " of ")
        .hasStackTraceContaining("does not exist");
    for (int again = 0; again < 2; again++) {
      assertThat(Queries.rows(spark, "SELECT * FROM " + table)).containsExactly("77");
    }
    assertThat(loads()).containsExactly(table);
  }

  @Test
  void scanOfADataFrameReportsItsOwnTablesTimeInTheCatalogOnce() {
    use(FastCatalog.class);
    Duration delay = Duration.ofMillis(100);
    LAKE.delays(Delays.NONE.withCatalog(delay));
    Dataset<Row> table = spark.table("t0");
    assertThat(Queries.onlyScan(table.where("id > 1"), "t0").get(Metric.CATALOG_TIME))
        .isGreaterThan(delay.toNanos());
    assertThat(Queries.onlyScan(table.where("id > 2"), "t0").get(Metric.CATALOG_TIME)).isZero();
  }

  @Test
  void catalogThatIsGoneLeavesNoTableInTheCache() throws Exception {
    FastCatalog catalog = new FastCatalog();
    catalog.initialize("abandoned", new CaseInsensitiveStringMap(LAKE.catalogProperties()));
    catalog.loadTable(Identifier.of(new String[] {"warm"}, "t0"));
    LongSupplier entries =
        () ->
            FastRuntime.get().cache().stats().stream()
                .filter(kind -> kind.catalog().equals("abandoned"))
                .mapToLong(CacheStats::entries)
                .sum();
    try {
      assertThat(entries.getAsLong()).isOne();
    } finally {
      Reference.reachabilityFence(catalog);
    }
    catalog = null;
    for (int wait = 0; wait < 20 && entries.getAsLong() > 0; wait++) {
      System.gc();
      Thread.sleep(20);
    }
    assertThat(entries.getAsLong()).isZero();
  }

  @Test
  void cachesFunctionShowsEachKindAndOneCallEmptiesThem() {
    String catalog =
        use(
            FastCatalog.class,
            "fast.cache.manifests.max-weight",
            "1 MB",
            "fast.cache.disk.enabled",
            "true");
    spark.conf().set("spark.icebergfast.cache.disk.dir", Directories.temporary("disk").toString());
    String figures =
        "SELECT kind, entries, weight > 0, `limit` = 1048576, misses, disk_hits FROM iceberg_fast_caches() WHERE catalog = '"
            + catalog
            + "'";
    spark.sql("SELECT * FROM t0").collectAsList();
    assertThat(Queries.rows(spark, figures))
        .containsExactly(
            "footers|1|true|false|1|0",
            "manifest-lists|1|true|false|1|0",
            "manifests|1|true|true|1|0",
            "tables|1|true|false|1|0");
    FastRuntime.get().cache().flushDisks();
    FastRuntime.get().cache().clear();
    assertThat(Queries.onlyScan(spark.sql("SELECT * FROM t0"), "t0").get(Metric.METADATA_DISK_HITS))
        .isEqualTo(2);
    assertThat(spark.sql("SELECT * FROM iceberg_fast_clear_caches()").first().getLong(0))
        .isPositive();
    assertThat(
            Queries.rows(
                spark,
                "SELECT sum(weight), max(disk_entries) FROM iceberg_fast_caches() WHERE catalog = '"
                    + catalog
                    + "'"))
        .containsExactly("0|0");
  }

  @Test
  void badLimitIsRefusedByTheFirstRead() {
    use(FastCatalog.class, "fast.cache.max-weight", "1000GB");
    assertThatThrownBy(() -> spark.table("t0").collectAsList())
        .hasMessageContaining("fast.cache.max-weight");
  }
}
