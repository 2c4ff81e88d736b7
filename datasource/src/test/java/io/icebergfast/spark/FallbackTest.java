package io.icebergfast.spark;

import static io.icebergfast.Format.LAKE;
import static io.icebergfast.Format.fast;
import static io.icebergfast.Format.ids;
import static io.icebergfast.Format.isFast;
import static io.icebergfast.Format.spark;
import static io.icebergfast.Format.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.icebergfast.Format;
import io.icebergfast.report.ScanHistory;
import io.icebergfast.testkit.Releases;
import java.util.List;
import org.apache.iceberg.types.Types;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Everything that is left to stock Iceberg. */
class FallbackTest {
  private static String create(String name, String properties, String columns) {
    String table = "lake.format." + name;
    spark()
        .sql(
            "CREATE TABLE %s USING iceberg TBLPROPERTIES (%s) AS SELECT %s FROM range(1, 4, 1, 1)"
                .formatted(table, properties, columns));
    return table;
  }

  /** Checks the refusal, and returns the allowed read of the rows with {@code id > 1}. */
  private static Dataset<Row> fallsBack(String table, String reason) {
    assertThatThrownBy(() -> fast().load(table).collectAsList())
        .hasMessageContaining("Cannot read " + table + " on the fast path")
        .hasMessageContaining(reason)
        .hasMessageContaining("spark.icebergfast.fallback=allow");
    Dataset<Row> allowed = fast("fallback=allow").load(table).where("id > 1");
    assertThat(ids(allowed)).containsExactly(2L, 3L);
    List<ScanHistory.Entry> scans = FastRuntime.get().history().of(spark());
    assertThat(scans.get(scans.size() - 1).scan().fallback()).contains(reason);
    return allowed;
  }

  @ParameterizedTest
  @ValueSource(strings = {"orc", "avro"})
  void otherFormatsFallBackFileByFile(String format) throws Exception {
    String table = create(format, "'write.format.default' = '" + format + "'", "id");
    spark().range(0, 1).writeTo(table).option("write-format", "parquet").append();
    assertThat(isFast(fallsBack(table, "1 of the files to read is ORC or Avro"))).isTrue();
    assertThat(ids(fast("fallback=allow").load(table))).containsExactly(0L, 1L, 2L, 3L);
  }

  @Test
  void aVariantFallsBackOnlyWhenProjected() {
    assumeTrue(Releases.haveVariants());
    String table = create("variants", "'format-version' = '3'", "id, parse_json(string(id)) AS v");
    Dataset<Row> allowed = fallsBack(table, "column v is a variant");
    assertThat(isFast(allowed)).isFalse();
    assertThat(text(allowed.selectExpr("int(v) AS n"))).containsExactly("{\"n\":2}", "{\"n\":3}");
    assertThat(ids(fast().load(table).select("id"))).containsExactly(1L, 2L, 3L);
  }

  @Test
  void aGeospatialColumnFallsBackOnlyWhenProjected() {
    assumeTrue(Releases.sparkIsAtLeast("4.1") && Releases.icebergIsAtLeast("1.12"));
    String table = create("places", "'format-version' = '3'", "id");
    Format.table(table).updateSchema().addColumn("g", Types.GeometryType.crs84()).commit();
    spark().conf().set("spark.sql.geospatial.enabled", "true");
    assertThat(isFast(fallsBack(table, "column g is a geometry"))).isFalse();
    assertThat(ids(fast().load(table).select("id"))).containsExactly(1L, 2L, 3L);
  }

  @Test
  void anEncryptedTableFallsBack() {
    String table = create("encrypted", "'format-version' = '3'", "id");
    Format.table(table).updateProperties().set("encryption.key-id", "key").commit();
    assertThat(isFast(fallsBack(table, "the table is encrypted"))).isFalse();
  }

  @Test
  void aNewerFormatVersionFallsBack() {
    assertThat(isFast(fallsBack(create("v4", "'format-version' = '4'", "id"), "format version 4")))
        .isFalse();
  }

  @Test
  void serverSidePlanningFallsBack() {
    assumeTrue(Releases.icebergIsAtLeast("1.11"));
    create("planned", "'format-version' = '2'", "id");
    LAKE.sparkSettings("served").forEach(spark().conf()::set);
    spark().conf().set("spark.sql.catalog.served.scan-planning-mode", "server");
    assertThat(isFast(fallsBack("served.format.planned", "on its server"))).isFalse();
  }
}
