package io.icebergfast.spark;

import static io.icebergfast.Format.fast;
import static io.icebergfast.Format.ids;
import static io.icebergfast.Format.isFast;
import static io.icebergfast.Format.spark;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.icebergfast.Format;
import io.icebergfast.testkit.Directories;
import io.icebergfast.testkit.Releases;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Table;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import scala.collection.JavaConverters;

/** The ways to name a table and its version, right and wrong. */
class FastSourceTest {
  private static final String NAME = "local.db.history";
  private static final List<Long> SNAPSHOTS = new ArrayList<>();
  private static Table table;

  /** Appends 1, 2 and 3 to main, tags the first, and appends 9 to a branch off the second. */
  @BeforeAll
  static void writeTable() {
    spark().conf().set("spark.sql.catalog.local", "org.apache.iceberg.spark.SparkCatalog");
    spark().conf().set("spark.sql.catalog.local.type", "hadoop");
    spark()
        .conf()
        .set("spark.sql.catalog.local.warehouse", Directories.temporary("local").toString());
    spark()
        .sql(
            "CREATE TABLE "
                + NAME
                + " (id BIGINT) USING iceberg TBLPROPERTIES ('write.wap.enabled' = 'true')");
    table = Format.table(NAME);
    for (int id = 1; id <= 3; id++) {
      spark().sql("INSERT INTO " + NAME + " VALUES (" + id + ")");
      SNAPSHOTS.add(table.currentSnapshot().snapshotId());
    }
    table
        .manageSnapshots()
        .createTag("first", SNAPSHOTS.get(0))
        .createBranch("audit", SNAPSHOTS.get(1))
        .commit();
    spark().sql("INSERT INTO " + NAME + ".branch_audit VALUES (9)");
  }

  private static String filled(String text) {
    return text.replace("NAME", NAME)
        .replace("FOLDER", table.location())
        .replace("JSON", ((HasTableOperations) table).operations().current().metadataFileLocation())
        .replace("FIRST", SNAPSHOTS.get(0).toString())
        .replace("SECOND", SNAPSHOTS.get(1).toString())
        .replace(
            "THEN",
            Instant.ofEpochMilli(table.snapshot(SNAPSHOTS.get(1)).timestampMillis()).toString());
  }

  private static Dataset<Row> load(String what, String options) {
    return fast(options == null ? new String[0] : filled(options).split(" ")).load(filled(what));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      NAME                   |                    | [1, 2, 3]
      ' NAME '               |                    | [1, 2, 3]
      `local`.`db`.`history` |                    | [1, 2, 3]
      FOLDER                 |                    | [1, 2, 3]
      FOLDER/                |                    | [1, 2, 3]
      JSON                   |                    | [1, 2, 3]
      NAME                   | versionAsOf=SECOND | [1, 2]
      JSON                   | versionAsOf=FIRST  | [1]
      NAME                   | timestampAsOf=THEN | [1, 2]
      NAME                   | versionAsOf=first  | [1]
      NAME.tag_first         |                    | [1]
      FOLDER#tag_first       |                    | [1]
      NAME                   | versionAsOf=audit  | [1, 2, 9]
      NAME                   | branch=audit       | [1, 2, 9]
      FOLDER                 | branch=audit       | [1, 2, 9]
      NAME.branch_audit      |                    | [1, 2, 9]
      NAME                   | start-snapshot-id=FIRST                        | [2, 3]
      NAME                   | start-snapshot-id=FIRST end-snapshot-id=SECOND | [2]
      NAME                   | vectorization-enabled=false batch-size=1       | [1, 2, 3]
      """)
  void readsTheVersionAskedFor(String what, String options, String expected) {
    Dataset<Row> rows = load(what, options);
    assertThat(ids(rows)).hasToString(expected);
    assertThat(isFast(rows)).isTrue();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      local.db.nothing      |                          | Cannot read local.db.nothing: there is no such Iceberg table
      lake.nowhere.t        |                          | Cannot read lake.nowhere.t: there is no such Iceberg table
      laek.db.logs          |                          | Cannot read laek.db.logs: it is in no configured Iceberg catalog
      logs                  |                          | A full name is catalog.namespace.table
      FOLDER/nothing        |                          | Cannot read FOLDER/nothing: there is no such Iceberg table
      FOLDER/v.metadata.json |                         | Cannot read FOLDER/v.metadata.json: there is no such Iceberg table
      nofs://bucket/t       |                          | has no file system for its scheme
      ' '                   |                          | Give load() its name, its folder or its metadata.json
      NAME                  | versionAsOf=42           | Cannot read NAME at version 42: Cannot find snapshot with ID 42
      NAME                  | versionAsOf=nothing      | snapshots and refs metadata tables list its versions
      NAME                  | timestampAsOf=2001-01-01 | Cannot read NAME as of 2001-01-01T00:00:00Z
      NAME                  | branch=nothing           | (does not exist): nothing
      NAME                  | start-snapshot-id=42     | snapshot 42 is not an ancestor
      NAME                  | start-snapshot-id=FIRST end-snapshot-id=42 | end snapshot
      NAME                  | fallback=never           | for fallback: write allow or error
      NAME                  | io.readahead=1m          | Did you mean io.read-ahead?
      NAME                  | batch-size=0             | Set batch-size above zero
      """)
  void badInputGetsOneClearError(String what, String options, String message) {
    assertThatThrownBy(() -> load(what, options).collectAsList())
        .hasMessageContaining(filled(message));
  }

  @ParameterizedTest
  @CsvSource({
    "NAME, snapshot-id=FIRST",
    "FOLDER, snapshot-id=FIRST",
    "NAME, tag=first",
    "FOLDER, tag=first"
  })
  void olderOptionsForTimeTravelWorkWhereTheyDoInStock(String what, String option) {
    if (Releases.sparkIsAtLeast("4.1")) {
      assertThatThrownBy(() -> load(what, option).collectAsList())
          .hasMessageContaining("versionAsOf");
    } else {
      assertThat(ids(load(what, option))).containsExactly(1L);
    }
  }

  @Test
  void aCachedDataFrameFollowsAnInsertIfStocksDoes() {
    String name = "lake.format.followed";
    spark().sql("CREATE TABLE " + name + " USING iceberg AS SELECT 1L AS id");
    Dataset<Row> ours = fast().load(name).cache();
    Dataset<Row> stocks = spark().read().format("iceberg").load(name).cache();
    assertThat(ids(ours)).isEqualTo(ids(stocks)).containsExactly(1L);
    spark().sql("INSERT INTO " + name + " VALUES (2)");
    assertThat(ids(ours.where("id > 0"))).isEqualTo(ids(stocks.where("id > 0")));
    spark().catalog().clearCache();
  }

  private static SparkSession sessionWithLocalCatalog() {
    Map<String, String> settings = JavaConverters.mapAsJavaMap(spark().conf().getAll());
    SparkSession session = Format.newSession();
    settings.forEach(
        (key, value) -> {
          if (key.startsWith("spark.sql.catalog.local")) {
            session.conf().set(key, value);
          }
        });
    return session;
  }

  @Test
  void aShortNameIsFoundInTheCurrentNamespace() {
    SparkSession session = sessionWithLocalCatalog();
    session.sql("USE local.db");
    assertThat(ids(session.read().format("iceberg-fast").load("history")))
        .containsExactly(1L, 2L, 3L);
  }

  @Test
  void theSessionCatalogServesItsIcebergTablesAndNoOthers() {
    SparkSession session = Format.newSession();
    session
        .conf()
        .set("spark.sql.catalog.spark_catalog", "org.apache.iceberg.spark.SparkSessionCatalog");
    session.conf().set("spark.sql.catalog.spark_catalog.type", "hadoop");
    session
        .conf()
        .set(
            "spark.sql.catalog.spark_catalog.warehouse",
            spark().conf().get("spark.sql.catalog.local.warehouse"));
    SparkSession.setActiveSession(session);
    assertThat(ids(session.read().format("iceberg-fast").load("db.history")))
        .containsExactly(1L, 2L, 3L);
    session.sql("CREATE TABLE default.plain (id BIGINT) USING parquet");
    assertThatThrownBy(() -> session.read().format("iceberg-fast").load("default.plain"))
        .hasMessageContaining("it is not an Iceberg table");
    session.sql("DROP TABLE default.plain");
  }

  @Test
  void tablesBucketedAlikeJoinWithoutAShuffle() {
    SparkSession session = sessionWithLocalCatalog();
    session.conf().set("spark.sql.iceberg.planning.preserve-data-grouping", "true");
    session.conf().set("spark.sql.autoBroadcastJoinThreshold", "-1");
    session.sql(
        "CREATE TABLE local.db.buckets USING iceberg PARTITIONED BY (bucket(2, id)) AS SELECT id FROM range(6)");
    DataFrameReader reader = session.read().format("iceberg-fast");
    Dataset<Row> joined =
        reader.load("local.db.buckets").join(reader.load("local.db.buckets"), "id");
    assertThat(ids(joined)).containsExactly(0L, 1L, 2L, 3L, 4L, 5L);
    assertThat(joined.queryExecution().executedPlan().toString())
        .contains("IcebergFastScan")
        .doesNotContain("Exchange");
  }

  @Test
  void theSessionsAuditBranchIsRead() {
    SparkSession session = sessionWithLocalCatalog();
    session.conf().set("spark.wap.branch", "audit");
    assertThat(ids(session.read().format("iceberg-fast").load(NAME))).containsExactly(1L, 2L, 9L);
  }

  @Test
  void settingsOfTheSessionAndOfTheCatalogReachTheRead() {
    SparkSession session = sessionWithLocalCatalog();
    session.sql("SET spark.icebergfast.enabled = 'Off'");
    assertThat(isFast(session.read().format("iceberg-fast").load(NAME))).isFalse();
    session.sql("SET spark.sql.catalog.local.fast.enabled = TRUE");
    assertThat(isFast(session.read().format("iceberg-fast").load(NAME))).isTrue();
    session.sql("SET `spark.icebergfast.cache.max-wieght` = 1g");
    assertThatThrownBy(() -> session.read().format("iceberg-fast").load(NAME).collectAsList())
        .hasMessageContaining("Did you mean spark.icebergfast.cache.max-weight?");
  }

  @Test
  void metadataTablesStreamsAndTablesSwitchedOffAreStocksAndNoFallbacks() {
    assertThat(fast().load(NAME + ".refs").collectAsList()).hasSize(3);
    assertThat(spark().readStream().format("iceberg-fast").load(NAME).columns())
        .containsExactly("id");
    Dataset<Row> off = fast("enabled=false").load(NAME);
    assertThat(ids(off)).containsExactly(1L, 2L, 3L);
    assertThat(isFast(off)).isFalse();
  }

  @Test
  void theFormatDoesNotWrite() {
    assertThatThrownBy(
            () -> spark().range(1).write().format("iceberg-fast").mode("append").save(NAME))
        .hasMessageContaining("does not support append");
    assertThatThrownBy(() -> spark().range(1).write().format("iceberg-fast").save("local.db.made"))
        .hasMessageContaining("iceberg-fast");
    assertThat(spark().catalog().tableExists("local.db.made")).isFalse();
  }

  @Test
  void insertAndRefreshReachACachedDataFrame() {
    assumeTrue(Releases.sparkIsAtLeast("4.1"));
    String name = "lake.format.cached";
    spark().sql("CREATE TABLE " + name + " USING iceberg AS SELECT 1L AS id");
    fast().load(name).cache().createOrReplaceTempView("cached");
    fast().load(name).where("id > 0").cache().createOrReplaceTempView("filtered");
    assertThat(ids(spark().table("cached"))).containsExactly(1L);
    assertThat(ids(spark().table("filtered"))).containsExactly(1L);

    spark().sql("INSERT INTO " + name + " VALUES (2)");
    assertThat(ids(spark().table("filtered"))).containsExactly(1L, 2L);
    assertThat(ids(spark().table("cached"))).containsExactly(1L, 2L);

    // A commit that Spark does not hear of.
    Format.table(name)
        .newDelete()
        .deleteFromRowFilter(org.apache.iceberg.expressions.Expressions.equal("id", 1L))
        .commit();
    assertThat(ids(spark().table("cached"))).containsExactly(1L, 2L);
    spark().sql("REFRESH TABLE " + name);
    assertThat(ids(spark().table("cached"))).containsExactly(2L);
    assertThat(ids(spark().table("filtered"))).containsExactly(2L);
    assertThat(spark().catalog().isCached("filtered")).isTrue();
    spark().catalog().clearCache();
  }

  @Test
  void aDamagedShortenedOrMissingFileIsNamed() throws IOException {
    String name = "lake.format.damaged";
    spark()
        .sql(
            "CREATE TABLE "
                + name
                + " USING iceberg AS SELECT xxhash64(id) AS h FROM range(0, 1000, 1, 1)");
    String location = spark().table(name + ".files").select("file_path").first().getString(0);
    Path file = Format.LAKE.file(location);
    byte[] bytes = Files.readAllBytes(file);
    bytes[bytes.length / 2] ^= 1;
    Files.write(file, bytes);
    assertThatThrownBy(() -> fast().load(name).collectAsList())
        .hasMessageContaining("Cannot read %s of %s: it is damaged", location, name);
    Files.write(file, Arrays.copyOf(bytes, 100));
    FastRuntime.get().cache().clear();
    assertThatThrownBy(() -> fast().load(name).collectAsList())
        .hasMessageContaining(
            "Cannot read %s of %s: the file has 100 bytes but its manifest says", location, name);
    Files.delete(file);
    assertThatThrownBy(() -> fast().load(name).collectAsList())
        .hasMessageContaining("Cannot read %s of %s: the file does not exist", location, name);
  }
}
