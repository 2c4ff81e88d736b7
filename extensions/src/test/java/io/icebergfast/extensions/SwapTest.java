package io.icebergfast.extensions;

import static io.icebergfast.extensions.Queries.FAST;
import static io.icebergfast.extensions.Queries.plan;
import static io.icebergfast.extensions.Queries.rows;
import static io.icebergfast.extensions.Queries.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.icebergfast.spark.FastCatalog;
import io.icebergfast.testkit.Releases;
import java.util.List;
import org.apache.iceberg.spark.SparkCatalog;
import org.apache.iceberg.spark.SparkSessionCatalog;
import org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Which reads take the fast scan. */
final class SwapTest {
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void everyKindOfReadIsFastInEitherOrderOfExtensions(boolean oursFirst) {
    SparkSession spark =
        oursFirst
            ? Shop.sessionWith(IcebergFastExtensions.class, IcebergSparkSessionExtensions.class)
            : Shop.sessionWith(IcebergSparkSessionExtensions.class, IcebergFastExtensions.class);
    spark.conf().set("spark.sql.catalog.default_iceberg", SparkCatalog.class.getName());
    spark.conf().set("spark.sql.catalog.default_iceberg.type", "hadoop");
    spark.conf().set("spark.sql.catalog.default_iceberg.warehouse", Shop.WAREHOUSE.toString());
    Row first =
        spark
            .sql("SELECT snapshot_id, string(committed_at) FROM c.db.sales.snapshots ORDER BY 2")
            .first();
    spark.sql("CREATE TEMP VIEW temporary AS SELECT * FROM sales");
    String view = "lake.swap.view_" + oursFirst;
    spark.sql("CREATE NAMESPACE IF NOT EXISTS lake.swap");
    spark.sql("CREATE VIEW " + view + " AS SELECT * FROM c.db.sales");

    assertFast(spark.sql("SELECT * FROM sales"), 400);
    assertFast(spark.sql("SELECT * FROM temporary"), 400);
    assertFast(spark.sql("SELECT * FROM " + view), 400);
    assertFast(spark.sql("WITH s AS (SELECT * FROM sales) SELECT * FROM s"), 400);
    assertFast(spark.sql("SELECT (SELECT sum(id) FROM sales)"), 1);
    assertFast(spark.sql("SELECT * FROM range(9) WHERE id IN (SELECT day FROM sales)"), 4);
    assertFast(
        spark.sql("SELECT * FROM range(9) r WHERE EXISTS (SELECT 1 FROM days WHERE day = r.id)"),
        4);
    assertFast(
        spark.sql("SELECT * FROM range(9) WHERE id IN (SELECT day FROM days WHERE _file > '')"), 4);
    assertFast(spark.table("sales"), 400);
    assertFast(spark.read().format("iceberg").load("c.db.sales"), 400);
    assertFast(spark.read().format("iceberg").load(Shop.WAREHOUSE + "/db/sales"), 400);
    assertFast(spark.sql("SELECT * FROM sales VERSION AS OF " + first.get(0)), 200);
    assertFast(spark.sql("SELECT * FROM sales TIMESTAMP AS OF '" + first.get(1) + "'"), 200);
    assertFast(spark.sql("SELECT * FROM sales VERSION AS OF 'early'"), 200);
    assertFast(spark.sql("SELECT * FROM c.db.sales.tag_early"), 200);
    assertFast(spark.sql("SELECT * FROM c.db.sales.branch_side"), 200);
    assertFast(spark.read().option("branch", "side").table("sales"), 200);
    assertFast(spark.read().option("start-snapshot-id", first.getLong(0)).table("sales"), 200);

    String copy = "copy_" + oursFirst;
    spark.sql("CREATE TABLE " + copy + " (day INT, name STRING) USING iceberg");
    // Iceberg looks for its own parser below ours.
    spark.sql("ALTER TABLE " + copy + " WRITE LOCALLY ORDERED BY day");
    for (String write :
        List.of(
            "INSERT INTO %s SELECT * FROM days",
            "MERGE INTO %s t USING days s ON t.day = s.day WHEN MATCHED THEN UPDATE SET *")) {
      assertThat(text(spark, "EXPLAIN " + write.formatted(copy)))
          .contains(FAST + "(table=c.db.days");
    }
    spark.sql("INSERT INTO " + copy + " SELECT * FROM days");
    assertThat(
            rows(
                spark,
                "CALL c.system.rewrite_data_files(table => 'db.%s', strategy => 'sort', sort_order => 'name DESC')"
                    .formatted(copy)))
        .hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"append", "overwrite"})
  void writeToNoopReadsFast(String mode) {
    SparkSession spark = Shop.session();
    assertThat(
            Queries.scans(
                spark, () -> spark.table("sales").write().format("noop").mode(mode).save()))
        .singleElement()
        .satisfies(scan -> assertThat(scan.describe()).startsWith(FAST));
  }

  @ParameterizedTest
  @ValueSource(classes = {SparkCatalog.class, FastCatalog.class})
  void badSettingsFailOnlyFastReads(Class<?> catalog) {
    SparkSession spark = Sessions.fresh();
    spark.conf().set("spark.icebergfast.falback", "allow");
    spark.conf().set("spark.icebergfast.catalog.max-retries", "many");
    spark.conf().set("spark.sql.catalog.lake", catalog.getName());
    spark.conf().set("spark.sql.catalog.lake.fast.cache.max-weight", "99%");
    String table = "lake.swap.bad_settings_" + catalog.getSimpleName();
    spark.sql("CREATE NAMESPACE IF NOT EXISTS lake.swap");
    spark.sql("CREATE TABLE " + table + " (id INT) USING iceberg");
    spark.sql("INSERT INTO " + table + " VALUES (1), (2)");
    spark.sql("UPDATE " + table + " SET id = 3 WHERE id = 2");
    assertThatThrownBy(() -> rows(spark.table(table))).hasMessageContaining("spark.icebergfast.");

    assertThat(rows(spark.read().option("enabled", false).table(table))).containsExactly("1", "3");
    spark.conf().set("spark.icebergfast.enabled", false);
    assertThat(rows(spark.table(table))).containsExactly("1", "3");
    assertThat(rows(spark.read().format("iceberg-fast").load(table))).containsExactly("1", "3");
  }

  @Test
  void worksWithoutIcebergsExtension() {
    assertFast(Shop.sessionWith(IcebergFastExtensions.class).table("sales"), 400);
  }

  @Test
  void sessionCatalogIsFastAndItsOtherTablesAreLeftAlone() {
    SparkSession spark = Sessions.fresh();
    spark.conf().set("spark.sql.catalog.spark_catalog", SparkSessionCatalog.class.getName());
    spark.conf().set("spark.sql.catalog.spark_catalog.type", "hadoop");
    spark.conf().set("spark.sql.catalog.spark_catalog.warehouse", Shop.WAREHOUSE.toString());
    assertFast(spark.table("db.sales"), 400);
    spark.sql("CREATE TABLE default.not_iceberg (id INT) USING parquet");
    try {
      assertThat(plan(spark.table("default.not_iceberg"))).contains("FileScan parquet");
    } finally {
      spark.sql("DROP TABLE default.not_iceberg");
    }
  }

  @Test
  void theNarrowestSwitchWins() {
    SparkSession spark = Shop.session();
    assertThat(plan(spark.read().option("enabled", false).table("days"))).doesNotContain(FAST);
    if (Releases.sparkIsAtLeast("4.0")) {
      assertThat(plan(spark.sql("SELECT * FROM days WITH ('enabled' = 'false')")))
          .doesNotContain(FAST);
    }
    spark.sql("SET spark.icebergfast.enabled = false");
    assertThat(plan(spark.table("days"))).doesNotContain(FAST);
    assertThat(plan(spark.read().option("enabled", true).table("days"))).contains(FAST);
    spark.conf().set("spark.sql.catalog.c.fast.enabled", true);
    assertThat(plan(spark.table("days"))).contains(FAST);
    spark.sql("SET spark.icebergfast.enabled = true");
    spark.conf().set("spark.sql.catalog.c.fast.enabled", false);
    assertThat(plan(spark.table("days"))).doesNotContain(FAST);
    assertThat(rows(spark.table("orc"))).as("switched off, so no fallback").hasSize(3);
  }

  @ParameterizedTest
  @ValueSource(strings = {"org.apache.spark.CometPlugin", "org.apache.gluten.GlutenPlugin"})
  void nativeEngineKeepsStocksScanUnlessWeAreAskedFor(String plugin) {
    SparkSession spark = Shop.session();
    spark.sessionState().conf().setConfString("spark.plugins", plugin);
    assertThat(plan(spark.table("days"))).doesNotContain(FAST);
    spark.conf().set("spark.icebergfast.enabled", true);
    assertThat(plan(spark.table("days"))).contains(FAST);
  }

  @Test
  void fallbackErrorNamesTheTableTheCauseAndTheWayOut() {
    assumeTrue(Releases.haveVariants());
    SparkSession spark = Shop.session();
    assertThatThrownBy(() -> rows(spark.table("loose")))
        .hasMessageContainingAll("c.db.loose", "column v is a variant", "fallback=allow");
    assertThatThrownBy(() -> rows(spark.table("orc"))).hasMessageContainingAll("c.db.orc", "ORC");
  }

  private static void assertFast(Dataset<Row> query, int rowCount) {
    assertThat(plan(query)).contains(FAST);
    assertThat(query.collectAsList()).hasSize(rowCount);
  }
}
