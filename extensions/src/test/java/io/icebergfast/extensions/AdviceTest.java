package io.icebergfast.extensions;

import static io.icebergfast.extensions.Queries.rows;
import static io.icebergfast.extensions.Queries.text;
import static org.assertj.core.api.Assertions.assertThat;

import io.icebergfast.metrics.Metric;
import io.icebergfast.spark.FastRuntime;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;

/** Each kind of advice is followed to the letter, and the same query then fetches less. */
final class AdviceTest {
  private static final String SMALL_PAGES =
      "TBLPROPERTIES ('write.parquet.page-row-limit' = '100' %s)";

  private final SparkSession spark = Sessions.withEmptyWarehouse();

  private void create(String table, String partitions, String properties, int rows, int files) {
    spark.sql(
        ("CREATE TABLE %s USING iceberg %s "
                + SMALL_PAGES.replace("%s", properties)
                + " AS SELECT id, timestamp_seconds(id * 10) ts, id * 7919 %% 997 `span id`, xxhash64(id) hash, if(id %% 3 = 0, 'INFO', 'WARN') level, md5(string(id)) note FROM range(0, %d, 1, %d)")
            .formatted(table, partitions, rows, files));
  }

  private List<String> advice(String query) {
    return text(spark, "EXPLAIN ANALYZE " + query)
        .lines()
        .dropWhile(line -> !line.startsWith("Advice for"))
        .toList();
  }

  private long bytes(String query) {
    FastRuntime.get().cache().clear();
    return Queries.scans(spark, () -> rows(spark, query)).stream()
        .mapToLong(scan -> scan.get(Metric.BYTES_FETCHED))
        .sum();
  }

  /** Returns the advice. */
  private String follow(String query, double mostOfTheBytes) {
    List<String> answer = rows(spark, query);
    long before = bytes(query);
    List<String> advice = advice(query);
    assertThat(advice).as(text(spark, "EXPLAIN ANALYZE " + query)).hasSizeGreaterThan(2);
    advice.stream().skip(2).forEach(spark::sql);
    assertThat((double) bytes(query))
        .as(advice.toString())
        .isLessThan(mostOfTheBytes * (double) before);
    assertThat(rows(spark, query)).isEqualTo(answer);
    return String.join("\n", advice);
  }

  /** The files of these tests are so small that one request would fetch each whole. */
  private void fetchOnlyWhatIsNeeded() {
    spark.conf().set("spark.icebergfast.io.whole-file", "off");
    spark.conf().set("spark.icebergfast.io.merge-gap", "off");
  }

  @Test
  void scatteredColumnIsNamedAndNotThePartitionColumnOrACommonValue() {
    fetchOnlyWhatIsNeeded();
    create("`it's`", "PARTITIONED BY (days(ts))", "", 40_000, 1);
    String query =
        "SELECT note FROM `it's` WHERE ts < timestamp_seconds(250000) AND level = 'WARN' AND `span id` = 123";
    assertThat(follow(query, 0.5))
        .contains("The values of span id are scattered", "Sort the files");
    assertThat(advice(query)).isEmpty();
    assertThat(advice("SELECT * FROM `it's` WHERE level = 'WARN'")).isEmpty();
    assertThat(advice("SELECT * FROM `it's` WHERE hash = 1 OR note = 'a'")).isEmpty();
    assertThat(advice("SELECT * FROM `it's` WHERE level = 'WARN' AND upper(note) LIKE '%ABC%'"))
        .isEmpty();
  }

  @Test
  void lookupInManyRowGroupsGetsABloomFilter() {
    fetchOnlyWhatIsNeeded();
    create(
        "t",
        "PARTITIONED BY (days(ts))",
        ", 'write.parquet.bloom-filter-max-bytes' = '16384'",
        60_000,
        1);
    assertThat(follow("SELECT note FROM t WHERE note = md5('4242')", 0.7))
        .contains("bloom-filter-enabled.column.note");
  }

  @Test
  void columnWithoutBoundsGetsThem() {
    create(
        "t",
        "PARTITIONED BY (days(ts))",
        ", 'write.metadata.metrics.column.id' = 'none'",
        60_000,
        1);
    assertThat(follow("SELECT note FROM t WHERE id = 4242", 0.3)).contains("no bounds for id");
  }

  @Test
  void tinyFilesAreCompacted() {
    create("t", "", "", 200, 20);
    assertThat(follow("SELECT * FROM t", 0.5)).contains("The 20 files average", "Compact them");
  }

  @Test
  void partitionsOfOneTinyFileAreGivenUpUnlessTheQueryUsesThem() {
    create("t", "PARTITIONED BY (truncate(10, id))", "", 240, 1);
    assertThat(advice("SELECT * FROM t WHERE id < 220")).isEmpty();
    assertThat(follow("SELECT * FROM t", 0.5)).contains("Drop the partition field id_trunc");
  }

  @Test
  void deleteFilesAreCountedAndCompacted() throws Exception {
    create("t", "", "", 100, 2);
    EqualityDeletes.ofFirstIds(spark, "c.db.t", 40);
    assertThat(text(spark, "EXPLAIN ANALYZE TABLE t")).containsPattern("deletes +40 delete files");
    assertThat(follow("SELECT * FROM t", 0.5)).contains("40 delete files to 2 data files");
  }

  @Test
  void joinIsAdvisedOnItsLargeSide() {
    fetchOnlyWhatIsNeeded();
    create("large", "", "", 60_000, 1);
    create("small", "", "", 600, 1);
    assertThat(
            follow(
                "SELECT l.note FROM large l JOIN small s ON l.`span id` = s.id WHERE s.note LIKE '%abc%'",
                0.5))
        .contains("Advice for c.db.large", "The values of span id")
        .doesNotContain("LIKE");
  }
}
