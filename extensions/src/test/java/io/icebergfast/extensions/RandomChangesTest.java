package io.icebergfast.extensions;

import static io.icebergfast.extensions.Queries.rows;
import static io.icebergfast.extensions.Queries.scans;
import static io.icebergfast.extensions.Queries.withStock;
import static org.assertj.core.api.Assertions.assertThat;

import io.icebergfast.metrics.Metric;
import io.icebergfast.testkit.Directories;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.parquet.GenericParquetWriter;
import org.apache.iceberg.deletes.EqualityDeleteWriter;
import org.apache.iceberg.parquet.Parquet;
import org.apache.iceberg.spark.Spark3Util;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Applies random statements to twin tables, with us and without, and reads both with stock Iceberg.
 * {@code -Dchanges=N} runs N more seeds. The column {@code u} names a row, and never changes.
 */
final class RandomChangesTest {
  private static final List<String> TWINS = List.of("ours", "stocks");
  private static final int ROWS = 3000;
  private static final int STATEMENTS = 4;
  private static final String MERGE = "MERGE INTO {t} t USING batch s ON ";
  private static final String UPDATE = " WHEN MATCHED THEN UPDATE SET v = s.v, p = s.p";
  private static final String INSERT =
      " WHEN NOT MATCHED THEN INSERT (u, k, p, v) VALUES (s.u, s.k, s.p, s.v)";
  private static final List<String> NARROWED =
      List.of(
          MERGE + "t.k = s.k" + UPDATE + INSERT,
          MERGE + "t.k = s.k" + UPDATE,
          MERGE + "t.k = s.k" + INSERT,
          MERGE + "t.k = s.k WHEN MATCHED AND s.p = 0 THEN DELETE" + UPDATE + INSERT,
          MERGE + "t.k = s.k AND t.p = s.p" + UPDATE + INSERT,
          MERGE + "t.k = s.k AND t.p != 1" + UPDATE + INSERT,
          "DELETE FROM {t} WHERE k IN (SELECT k FROM batch)",
          "UPDATE {t} t SET v = v || '!' WHERE EXISTS (SELECT 1 FROM batch s WHERE s.k = t.k)");
  private static final List<String> WHOLE =
      List.of(
          MERGE + "t.k <=> s.k" + UPDATE + INSERT,
          MERGE
              + "t.k = s.k"
              + UPDATE
              + INSERT
              + " WHEN NOT MATCHED BY SOURCE AND t.u % 50 = 0 THEN DELETE",
          "UPDATE {t} SET v = 'rest' WHERE u % 9 = 0 AND k NOT IN (SELECT k FROM batch WHERE k IS NOT NULL)",
          "DELETE FROM {t} WHERE u % 97 = 3 OR k IN (SELECT k FROM batch)",
          "UPDATE {t} SET p = 2 WHERE u BETWEEN 1000 AND 1100 AND p = 1");

  private final SparkSession spark = Sessions.withEmptyWarehouse();
  private final List<String> history = new ArrayList<>();

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void twinsStayAlike(int seed) throws Exception {
    Random random = new Random(seed * 7919L + 1);
    // Seeds take these in turn, so that any four have each mode in each version.
    String mode = seed % 2 == 0 ? "merge-on-read" : "copy-on-write";
    boolean lineage =
        (seed % 4 == 0 || seed % 4 == 3) && RowChangesTest.versionThatWeRead(mode, 3) == 3;
    String key = pick(random, List.of("int(%s)", "bigint(%s)", "'k' || lpad(%s, 5, '0')"));
    create(random, mode, lineage, key);
    long keys = 0;
    for (int step = 0; step < STATEMENTS; step++) {
      evolve(random, step, key);
      spark.conf().set("spark.sql.adaptive.enabled", random.nextInt(4) > 0);
      spark.conf().set("spark.sql.autoBroadcastJoinThreshold", pick(random, List.of("10k", "-1")));
      drawBatch(random, step, key);
      String sql =
          step % 3 == 2
              ? pick(random, WHOLE)
              : NARROWED.get((seed / 2 * 3 + step * 5 + seed % 2 * 4) % NARROWED.size());
      history.add(sql);
      List<List<String>> before = TWINS.stream().map(twin -> rowIds(twin, lineage)).toList();
      keys +=
          scans(spark, () -> spark.sql(sql.replace("{t}", "ours"))).stream()
              .filter(scan -> scan.table().equals("c.db.ours"))
              .mapToLong(scan -> scan.get(Metric.JOIN_KEYS))
              .sum();
      withStock(spark, () -> spark.sql(sql.replace("{t}", "stocks")));
      assertThat(read("SELECT * FROM ours"))
          .as("%s", history)
          .isEqualTo(read("SELECT * FROM stocks"));
      assertThat(keptIds("ours", before.get(0), lineage))
          .as("%s", history)
          .isEqualTo(keptIds("stocks", before.get(1), lineage));
    }
    assertThat(keys).as("the keys that reached the target in %s", history).isPositive();
  }

  @Tag("slow")
  @ParameterizedTest
  @MethodSource
  void twinsStayAlikeOnMoreSeeds(int seed) throws Exception {
    twinsStayAlike(seed);
  }

  static IntStream twinsStayAlikeOnMoreSeeds() {
    return IntStream.range(2, 2 + Integer.getInteger("changes", 4));
  }

  private static String pick(Random random, List<String> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  private void onBoth(String sql) {
    history.add(sql);
    TWINS.forEach(twin -> withStock(spark, () -> spark.sql(sql.replace("{t}", twin))));
  }

  private void create(Random random, String mode, boolean lineage, String key) {
    onBoth(
        """
        CREATE TABLE {t} USING iceberg TBLPROPERTIES ('format-version' = '%d', 'write.delete.mode' = '%2$s',
          'write.update.mode' = '%2$s', 'write.merge.mode' = '%2$s', 'write.parquet.page-row-limit' = '100')
        AS %3$s
        """
            .formatted(lineage ? 3 : 2, mode, layout(random, key, 0)));
    if (random.nextInt(3) > 0) {
      onBoth(
          "ALTER TABLE {t} ADD PARTITION FIELD "
              + pick(random, List.of("p", "bucket(3, k)", "truncate(500, u)")));
    }
    onBoth("INSERT INTO {t} " + layout(random, key, ROWS / 2));
  }

  /**
   * Half of the rows, with keys that are in order, scattered or each there twice, and a few null.
   */
  private static String layout(Random random, String key, int first) {
    String number = pick(random, List.of("id", "id", "id * 7 % " + ROWS, "id - id % 2"));
    return "SELECT id u, IF(id %% 400 = 7, NULL, %s) k, int(nullif(id %% 4, 3)) p, 'v' || id v FROM range(%d, %d, 1, 3)"
        .formatted(key.formatted(number), first, first + ROWS / 2);
  }

  private void evolve(Random random, int step, String key) throws Exception {
    switch (random.nextInt(5)) {
      case 0 -> onBoth("ALTER TABLE {t} ADD COLUMN added" + step + " DOUBLE");
      case 1 ->
          onBoth(
              key.startsWith("int")
                  ? "ALTER TABLE {t} ALTER COLUMN k TYPE BIGINT"
                  : "ALTER TABLE {t} ALTER COLUMN v FIRST");
      case 2 -> deleteByEquality(random.nextInt(30));
      default -> {}
    }
  }

  private void deleteByEquality(int first) throws Exception {
    history.add("equality deletes from " + first);
    for (String twin : TWINS) {
      Table table = Spark3Util.loadIcebergTable(spark, "c.db." + twin);
      Schema name = table.schema().select("u");
      EqualityDeleteWriter<GenericRecord> writer =
          Parquet.writeDeletes(
                  table.io().newOutputFile(table.location() + "/" + UUID.randomUUID() + ".parquet"))
              .withSpec(table.specs().get(0))
              .rowSchema(name)
              .equalityFieldIds(name.findField("u").fieldId())
              .createWriterFunc(GenericParquetWriter::create)
              .buildEqualityWriter();
      try (writer) {
        for (long u = first; u < ROWS; u += 30) {
          GenericRecord row = GenericRecord.create(name);
          row.set(0, u);
          writer.write(row);
        }
      }
      table.newRowDelta().addDeletes(writer.toDeleteFile()).commit();
      spark.sql("REFRESH TABLE " + twin);
    }
  }

  /** Distinct keys: two clusters, some that are new, and a null. */
  private void drawBatch(Random random, int step, String key) {
    int near = random.nextInt(ROWS / 2);
    int far = ROWS / 2 + random.nextInt(ROWS / 2);
    String sql =
        "SELECT id + %d u, IF(id = %d, NULL, %s) k, int(id %% 3) p, 'step %d' v FROM range(0, %d, 1, 2) WHERE id BETWEEN %d AND %d OR id BETWEEN %d AND %d OR id > %d"
            .formatted(
                (step + 1) * 10 * ROWS,
                near,
                key.formatted("id"),
                step,
                ROWS + 5 * step + 5,
                near,
                near + 40,
                far,
                far + 40,
                ROWS);
    Dataset<Row> rows = spark.sql(sql);
    int kind = random.nextInt(4);
    history.add("batch of kind " + kind + ": " + sql);
    switch (kind) {
      case 0 ->
          spark
              .createDataFrame(rows.collectAsList(), rows.schema())
              .createOrReplaceTempView("batch");
      case 1 -> spark.createDataFrame(rows.rdd(), rows.schema()).createOrReplaceTempView("batch");
      case 2 -> {
        String folder = Directories.temporary("batch").resolve("rows").toString();
        rows.write().parquet(folder);
        spark.read().parquet(folder).createOrReplaceTempView("batch");
      }
      default -> {
        spark.sql("CREATE TABLE batch" + step + " USING iceberg AS " + sql);
        // Spark 4.1 cannot plan some changes whose source is a view of a table's DataFrame.
        spark.sql("CREATE OR REPLACE TEMPORARY VIEW batch AS SELECT * FROM batch" + step);
      }
    }
  }

  private List<String> read(String sql) {
    return withStock(spark, () -> rows(spark, sql));
  }

  private List<String> rowIds(String twin, boolean lineage) {
    return lineage ? read("SELECT u, _row_id FROM " + twin) : List.of();
  }

  /** The rows whose id is as it was. */
  private List<String> keptIds(String twin, List<String> before, boolean lineage) {
    Set<String> known = Set.copyOf(before);
    return rowIds(twin, lineage).stream()
        .filter(known::contains)
        .map(row -> row.substring(0, row.indexOf('|')))
        .toList();
  }
}
