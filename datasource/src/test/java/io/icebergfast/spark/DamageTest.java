package io.icebergfast.spark;

import static io.icebergfast.Format.LAKE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.icebergfast.Format;
import io.icebergfast.testkit.Bucket;
import io.icebergfast.testkit.Directories;
import io.icebergfast.testkit.Kind;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Damaged files, and sound ones that pass a limit, through {@link FastCatalog}. */
class DamageTest {
  private static final SparkSession SPARK = Format.newSession();
  private static final String PARQUET = "jdbc.damage.positions";
  private static final String AVRO = "jdbc.damage.avro";
  private static final String VECTORS = "rest.damage.vectors";
  private static final List<Long> LIVE =
      LongStream.range(0, 300).filter(id -> id % 7 > 0).boxed().toList();

  enum Damage {
    MISSING,
    EMPTY,
    SHORT,
    CORRUPT
  }

  @BeforeAll
  static void writeTables() {
    SparkSession.setActiveSession(SPARK);
    for (String catalog : List.of("jdbc", "rest")) {
      LAKE.sparkSettings(catalog).forEach(SPARK.conf()::set);
      SPARK.conf().set("spark.sql.catalog." + catalog, FastCatalog.class.getName());
    }
    SPARK.conf().set("spark.sql.catalog.jdbc.type", "jdbc");
    SPARK
        .conf()
        .set(
            "spark.sql.catalog.jdbc.uri",
            "jdbc:sqlite:" + Directories.temporary("jdbc").resolve("catalog.db"));
    SPARK.conf().set("spark.sql.catalog.jdbc.warehouse", "s3://" + Bucket.NAME + "/jdbc");
    for (String table : List.of(PARQUET, AVRO, VECTORS)) {
      SPARK.sql("CREATE NAMESPACE IF NOT EXISTS " + table.substring(0, table.lastIndexOf('.')));
      SPARK.sql(
          """
          CREATE TABLE %s USING iceberg TBLPROPERTIES (
            'format-version' = '%d', 'write.format.default' = '%s', 'write.delete.mode' = 'merge-on-read')
          AS SELECT id, named_struct('half', id DIV 2) AS s FROM range(0, 300, 1, 1)
          """
              .formatted(
                  table, table.equals(VECTORS) ? 3 : 2, table.equals(AVRO) ? "avro" : "parquet"));
      SPARK.sql("DELETE FROM " + table + " WHERE id % 7 = 0");
    }
  }

  private static Dataset<Row> cold(String table, String... option) {
    FastRuntime.get().cache().clear();
    SparkSession.setActiveSession(SPARK);
    SPARK.conf().set("spark.icebergfast.fallback", table.equals(AVRO) ? "allow" : "error");
    var reader = SPARK.read().format("iceberg-fast");
    return (option.length == 0 ? reader : reader.option(option[0], option[1])).load(table);
  }

  static Stream<Arguments> damages() {
    return Stream.of(
            cases(
                PARQUET,
                Damage.values(),
                Kind.METADATA_JSON,
                Kind.MANIFEST_LIST,
                Kind.MANIFEST,
                Kind.DATA_FILE,
                Kind.DELETE_FILE),
            cases(VECTORS, Damage.values(), Kind.DELETE_FILE),
            cases(VECTORS, new Damage[] {Damage.MISSING}, Kind.MANIFEST_LIST, Kind.MANIFEST),
            cases(AVRO, new Damage[] {Damage.SHORT}, Kind.DATA_FILE, Kind.DELETE_FILE))
        .flatMap(cases -> cases);
  }

  private static Stream<Arguments> cases(String table, Damage[] damages, Kind... kinds) {
    return Stream.of(kinds)
        .flatMap(kind -> Stream.of(damages).map(damage -> Arguments.of(table, kind, damage)));
  }

  @ParameterizedTest
  @MethodSource("damages")
  void damageIsNamedQuicklyAndForgottenOnceMended(String table, Kind kind, Damage damage)
      throws IOException {
    LAKE.resetRequests();
    assertThat(Format.ids(cold(table))).isEqualTo(LIVE);
    String path = LAKE.requests(kind).get(0).path();
    Path file = LAKE.file(path);
    byte[] sound = Files.readAllBytes(file);
    long start = System.nanoTime();
    Throwable failure;
    try {
      switch (damage) {
        case MISSING -> Files.delete(file);
        case EMPTY -> Files.write(file, new byte[0]);
        case SHORT ->
            Files.write(
                file, Arrays.copyOf(sound, path.endsWith(".puffin") ? 40 : sound.length - 30));
        case CORRUPT -> Files.write(file, corrupt(sound, path));
      }
      failure = catchThrowable(() -> Format.ids(cold(table)));
    } finally {
      Files.write(file, sound);
    }

    assertThat(Duration.ofNanos(System.nanoTime() - start)).isLessThan(Duration.ofSeconds(10));
    assertThat(failure)
        .hasMessageContainingAll(
            "Cannot read s3:/" + path + " of ",
            table.substring(table.indexOf('.') + 1),
            "estore the file");
    // No cache is cleared, so none may have kept the failure.
    assertThat(Format.ids(SPARK.read().format("iceberg-fast").load(table))).isEqualTo(LIVE);
  }

  /** One bit of the first page or vector; of files that have no checksum, a run of bytes. */
  private static byte[] corrupt(byte[] sound, String path) {
    byte[] bytes = sound.clone();
    if (path.endsWith(".parquet") || path.endsWith(".puffin")) {
      bytes[60] ^= 1;
    } else {
      Arrays.fill(bytes, bytes.length - 80, bytes.length - 20, (byte) 0);
    }
    return bytes;
  }

  @ParameterizedTest
  @CsvSource({
    "limit.footer-size, 100, its footer takes",
    "limit.page-size, 2k, page takes",
    "limit.nesting-depth, 1, its schema is nested too deeply"
  })
  void aFileOverALimitIsRefusedWithItsSetting(String setting, String value, String finding) {
    assertThatThrownBy(() -> cold(VECTORS, setting, value).collectAsList())
        .hasMessageContainingAll(
            ".parquet of " + VECTORS, finding, "spark.icebergfast." + setting, "raise");
  }

  @Test
  void aFilterOverTheDepthLimitIsRefusedButAChainIsOneLevel() {
    Dataset<Row> table = cold(VECTORS, "limit.expression-depth", "3");

    assertThat(Format.ids(table.where("id = 1 OR id = 2 OR id < 0 OR id > 298 OR s.half = 2")))
        .containsExactly(1L, 2L, 4L, 5L, 299L);
    assertThatThrownBy(
            () -> table.where("id = 1 OR (id > 5 AND (id = 9 OR (id > 20 AND id < 30)))").collect())
        .hasMessageContainingAll("nested too deeply", "spark.icebergfast.limit.expression-depth");
  }
}
