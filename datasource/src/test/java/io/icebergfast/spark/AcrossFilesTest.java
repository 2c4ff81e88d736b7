package io.icebergfast.spark;

import static io.icebergfast.Format.LAKE;
import static io.icebergfast.Format.fast;
import static io.icebergfast.Format.spark;
import static io.icebergfast.Format.text;
import static io.icebergfast.testkit.Kind.DATA_FILE;
import static io.icebergfast.testkit.Kind.MANIFEST;
import static io.icebergfast.testkit.Kind.MANIFEST_LIST;
import static org.assertj.core.api.Assertions.assertThat;

import io.icebergfast.testkit.Delays;
import java.time.Duration;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What each optimisation saves among many files, and that the rows are the same without it. */
class AcrossFilesTest {
  private static final String TABLE = "lake.format.days";
  // A manifest a day, and 100 consecutive ids a file.
  private static final int DAYS = 4;
  private static final int FILES_A_DAY = 3;
  private static final int FILES = DAYS * FILES_A_DAY;

  private static Dataset<Row> inMemory;

  private static Dataset<Row> rows(int fromDay, int toDay) {
    return spark()
        .range(fromDay * 300L, toDay * 300L, 1, FILES_A_DAY)
        .selectExpr("id", "id div 300 AS day");
  }

  @BeforeAll
  static void writeTable() throws Exception {
    spark()
        .sql(
            "CREATE TABLE "
                + TABLE
                + " (id BIGINT, day BIGINT) USING iceberg PARTITIONED BY (day)");
    for (int day = 0; day < DAYS; day++) {
      rows(day, day + 1).writeTo(TABLE).option("distribution-mode", "none").append();
    }
    inMemory = rows(0, DAYS);
  }

  @AfterEach
  void calmTheLake() {
    LAKE.delays(Delays.NONE);
  }

  /** Runs a query cold, and checks its rows against those in memory. */
  private static Cost run(UnaryOperator<Dataset<Row>> query, String... options) {
    Cost cost = Cost.cold(query.apply(fast(options).load(TABLE)));
    assertThat(cost.rows()).isNotEmpty().isEqualTo(text(query.apply(inMemory)));
    return cost;
  }

  @Test
  void partitionsSkipManifestsAndFiles() {
    Cost on = run(rows -> rows.where("day = 2"), "skip.files=off");
    Cost off = run(rows -> rows.where("day = 2"), "skip.files=off", "skip.partitions=off");
    assertThat(on.requests(MANIFEST)).hasSize(1);
    assertThat(on.requests(DATA_FILE)).hasSize(FILES_A_DAY);
    assertThat(off.requests(MANIFEST)).hasSize(DAYS);
    assertThat(off.requests(DATA_FILE)).hasSize(FILES);
  }

  @Test
  void boundsSkipFiles() {
    assertThat(run(rows -> rows.where("id IN (150, 1150)")).requests(DATA_FILE)).hasSize(2);
    assertThat(run(rows -> rows.where("id IN (150, 1150)"), "skip.files=off").requests(DATA_FILE))
        .hasSize(FILES);
  }

  @Test
  void aLimitOpensOneManifestAndOneFile() {
    Cost on = Cost.cold(fast().load(TABLE).limit(10));
    Cost off = Cost.cold(fast("skip.limit=off").load(TABLE).limit(10));
    assertThat(on.rows()).hasSize(10).isEqualTo(off.rows()).isSubsetOf(text(inMemory));
    assertThat(on.requests(MANIFEST)).hasSize(1);
    assertThat(on.requests(DATA_FILE)).hasSize(1);
    assertThat(off.requests(MANIFEST)).hasSize(DAYS);
    assertThat(off.requests(DATA_FILE)).hasSizeGreaterThan(1);
  }

  @Test
  void manifestsAnswerCountMinAndMax() {
    UnaryOperator<Dataset<Row>> query =
        rows -> rows.where("day > 0").selectExpr("count(*)", "min(id)", "max(id)");
    assertThat(run(query).requests(DATA_FILE)).isEmpty();
    assertThat(run(query, "plan.aggregates=off").requests(DATA_FILE)).hasSize(FILES - FILES_A_DAY);
  }

  @Test
  void smallFilesShareATask() {
    Cost on = run(rows -> rows);
    Cost off = run(rows -> rows, "plan.pack-files=off");
    assertThat(on.bytes(DATA_FILE)).isEqualTo(off.bytes(DATA_FILE));
    assertThat(fast().load(TABLE).rdd().getNumPartitions()).isLessThanOrEqualTo(2);
    assertThat(fast("plan.pack-files=off").load(TABLE).rdd().getNumPartitions()).isEqualTo(FILES);
  }

  @Test
  void aRowGroupIsSharedOnlyIfEachTaskHasRoomForItsPages() throws Exception {
    String table = "lake.format.large_pages";
    spark()
        .range(0, 200_000, 1, 1)
        .selectExpr("xxhash64(id) a", "xxhash64(id, 1) b")
        .writeTo(table)
        .tableProperty("write.parquet.page-size-bytes", "" + Runtime.getRuntime().maxMemory() / 12)
        .create();
    assertThat(fast().load(table).select("a").rdd().getNumPartitions()).isEqualTo(2);
    assertThat(fast().load(table).rdd().getNumPartitions()).isEqualTo(1);
  }

  @Test
  void aSmallFileComesInOneRequest() {
    String table = "lake.format.small";
    spark()
        .sql(
            "CREATE TABLE "
                + table
                + " USING iceberg AS SELECT xxhash64(id) AS h FROM range(0, 20000, 1, 1)");
    Cost on = Cost.cold(fast().load(table).selectExpr("bit_xor(h)"));
    Cost off = Cost.cold(fast("io.whole-file=off").load(table).selectExpr("bit_xor(h)"));
    assertThat(on.rows())
        .isEqualTo(off.rows())
        .isEqualTo(
            text(spark().sql("SELECT bit_xor(h) FROM (SELECT xxhash64(id) h FROM range(20000))")));
    assertThat(on.requests(DATA_FILE)).hasSize(1);
    assertThat(off.requests(DATA_FILE)).hasSize(2);
  }

  @Test
  void manifestsAndFilesAreFetchedConcurrently() {
    LAKE.delays(new Delays(Duration.ofMillis(60), 0, Duration.ZERO));
    Cost on = run(rows -> rows.where("day < 2"), "split-size=1000000000");
    Cost off = run(rows -> rows.where("day < 2"), "split-size=1000000000", "io.concurrency=1");
    assertThat(on.mostInFlight().get(MANIFEST)).isEqualTo(2);
    assertThat(on.mostInFlight().get(DATA_FILE)).isGreaterThan(2);
    assertThat(off.mostInFlight().values()).containsOnly(1);
  }

  @ParameterizedTest
  @CsvSource({
    "cache.footers.max-weight=off, 0, 0",
    "cache.manifests.max-weight=off, 0, " + DAYS,
    "cache.manifest-lists.max-weight=off, 1, 0",
    "cache.max-weight=off, 1, " + DAYS
  })
  void aSecondQueryFetchesOnlyTheMetadataWhoseCacheIsOff(String option, int lists, int manifests) {
    Cost first = run(rows -> rows);
    Cost second = Cost.of(fast(option).load(TABLE));
    assertThat(first.requests(MANIFEST_LIST)).hasSize(1);
    assertThat(first.requests(MANIFEST)).hasSize(DAYS);
    assertThat(second.rows()).isEqualTo(first.rows());
    assertThat(second.requests(MANIFEST_LIST)).hasSize(lists);
    assertThat(second.requests(MANIFEST)).hasSize(manifests);
  }
}
