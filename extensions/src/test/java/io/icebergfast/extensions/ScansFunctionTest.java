package io.icebergfast.extensions;

import static io.icebergfast.extensions.Queries.FAST;
import static io.icebergfast.extensions.Queries.rows;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.icebergfast.pushdown.ScanRequest.FilterMode;
import io.icebergfast.spark.FastTable;
import io.icebergfast.testkit.Releases;
import java.util.List;
import org.apache.iceberg.spark.source.SparkTable;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.junit.jupiter.api.Test;

/** {@code iceberg_fast_scans()}. */
final class ScansFunctionTest {
  private final SparkSession spark = Shop.session();

  @Test
  void listsThisSessionsScansWithTheirCountsAndQueries() {
    assertThat(rows(spark, "SELECT * FROM iceberg_fast_scans()")).isEmpty();
    rows(spark, "SELECT id FROM sales JOIN days USING (day) WHERE name = 'd2'");
    rows(spark, "SELECT count(*) FROM sales");
    List<Row> scans =
        spark.sql("SELECT * FROM iceberg_fast_scans() ORDER BY scan_id").collectAsList();
    assertThat(
            rows(
                spark,
                "SELECT table_name, files_read, rows_returned, fallback_reason FROM iceberg_fast_scans()"))
        .containsExactly("c.db.days|1|1|null", "c.db.sales|0|0|null", "c.db.sales|1|100|null");
    List<Long> queries = scans.stream().map(scan -> scan.<Long>getAs("query_id")).toList();
    assertThat(queries.get(0)).isEqualTo(queries.get(1)).isLessThan(queries.get(2));
    assertThat(scans.get(1).<Double>getAs("decode_time_ms")).isPositive();
    assertThat(scans.get(1).<String>getAs("description")).startsWith(FAST);
    assertThat(rows(Shop.session(), "SELECT * FROM iceberg_fast_scans()")).isEmpty();
  }

  @Test
  void givesTheReasonForAFallback() {
    assumeTrue(Releases.haveVariants());
    spark.conf().set("spark.icebergfast.fallback", "allow");
    rows(spark.table("loose"));
    rows(spark.table("orc"));
    assertThat(
            rows(
                spark,
                "SELECT table_name, fallback_reason, files_read_by_stock FROM iceberg_fast_scans()"))
        .containsExactly(
            "c.db.loose|column v is a variant|null",
            "c.db.orc|1 of the files to read is ORC or Avro|1");
  }

  @Test
  void keepsTheLastThousand() throws Exception {
    var catalog = spark.sessionState().catalogManager().catalog("c");
    rows(spark.table("sales"));
    // Scans built by hand, because a thousand queries would take a minute.
    SparkTable days =
        (SparkTable) ((TableCatalog) catalog).loadTable(Identifier.of(new String[] {"db"}, "days"));
    for (int i = 0; i < 1000; i++) {
      new FastTable(days, catalog, null, FilterMode.ALL, 0)
          .newScanBuilder(CaseInsensitiveStringMap.empty())
          .build()
          .reportDriverMetrics();
    }
    assertThat(rows(spark, "SELECT table_name, count(*) FROM iceberg_fast_scans() GROUP BY 1"))
        .containsExactly("c.db.days|1000");
  }

  @Test
  void takesNoArguments() {
    assertThatThrownBy(() -> spark.sql("SELECT * FROM iceberg_fast_scans(3)"))
        .hasMessageContaining("takes no arguments");
  }
}
