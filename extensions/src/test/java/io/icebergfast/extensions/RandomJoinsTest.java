package io.icebergfast.extensions;

import static io.icebergfast.extensions.Queries.rows;
import static io.icebergfast.extensions.Queries.scans;
import static org.assertj.core.api.Assertions.assertThat;

import io.icebergfast.metrics.Metric;
import io.icebergfast.report.ScanRecord;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;

/** Random trees of joins over tables of very different sizes, whose keys repeat and can be null. */
final class RandomJoinsTest {
  private static final List<Integer> SIZES = List.of(12, 60, 400, 3000);
  private static final List<String> TYPES =
      List.of(
          "INNER", "INNER", "INNER", "INNER", "LEFT", "RIGHT", "FULL", "LEFT SEMI", "LEFT ANTI");

  /**
   * A subquery with the columns of every table. The key {@code up} points at a smaller table's
   * {@code id}.
   */
  private record Input(String sql, int level) {}

  @Test
  void rowsAreThoseOfTheSameJoinsInMemory() {
    SparkSession spark = Sessions.withEmptyWarehouse();
    SparkSession memory = Sessions.fresh();
    memory.conf().set("spark.sql.codegen.wholeStage", false);
    for (int level = 0; level < SIZES.size(); level++) {
      int above = SIZES.get(Math.max(0, level - 1));
      Dataset<Row> rows =
          memory.sql(
              "SELECT nullif(id - id %% 10 div 9, 3) id, int(nullif(pmod(hash(id), %d), 5)) up, 'n' || id %% 3 name, pmod(hash(id, 1), 100) n FROM range(0, %d, 1, 2)"
                  .formatted(above + 2, SIZES.get(level)));
      rows.createOrReplaceTempView("t" + level);
      spark
          .createDataFrame(rows.collectAsList(), rows.schema())
          .writeTo("t" + level)
          .using("iceberg")
          .tableProperty("write.parquet.page-row-limit", "100")
          .createOrReplace();
    }
    int queries = Integer.getInteger("joins", 32);
    int narrowed = 0;
    for (int seed = 0; seed < queries; seed++) {
      Random random = new Random(seed * 7919L);
      spark.conf().set("spark.sql.adaptive.enabled", seed % 4 > 0);
      spark
          .conf()
          .set("spark.sql.autoBroadcastJoinThreshold", List.of("-1", "5k", "10m").get(seed % 3));
      Input tree = table(random, random.nextInt(2));
      for (int joins = 2 + random.nextInt(3); joins > 0; joins--) {
        tree = join(random, tree);
      }
      String sql = "SELECT count(*), sum(hash(id, up, name, n)) FROM " + tree.sql;
      List<String> actual = new ArrayList<>();
      SparkSession.setActiveSession(spark);
      List<ScanRecord> scans = scans(spark, () -> actual.addAll(rows(spark, sql)));
      assertThat(actual).as("seed %d: %s", seed, sql).isEqualTo(rows(memory, sql));
      narrowed += scans.stream().anyMatch(scan -> scan.get(Metric.JOIN_KEYS) > 0) ? 1 : 0;
    }
    assertThat(narrowed).isGreaterThanOrEqualTo(queries / 2);
  }

  private static Input table(Random random, int level) {
    String from =
        "t"
            + level
            + (random.nextInt(4) < 3 - level ? " WHERE n < " + (15 + random.nextInt(30)) : "");
    return new Input(
        random.nextInt(5) == 0
            ? "(SELECT max(id) id, up, min(name) name, count(*) n FROM " + from + " GROUP BY up)"
            : "(SELECT * FROM " + from + ")",
        level);
  }

  /** Joins the next larger table, or else a smaller one. */
  private static Input join(Random random, Input tree) {
    boolean larger = tree.level == 0 || (tree.level < SIZES.size() - 1 && random.nextInt(4) > 0);
    Input other = table(random, tree.level + (larger ? 1 : -1));
    Input small = larger ? tree : other;
    Input large = larger ? other : tree;
    String type = TYPES.get(random.nextInt(TYPES.size()));
    String condition =
        List.of(
                "l.up = s.id",
                "l.up = s.id",
                "l.up = s.id",
                "l.up <=> s.id",
                "l.up = s.id AND l.name = s.name",
                "l.up = s.id AND l.n > s.n")
            .get(random.nextInt(6));
    boolean smallFirst = random.nextInt(3) == 0;
    boolean oneSide = type.startsWith("LEFT ");
    String columns =
        !oneSide ? "l.id, l.up, s.name, nvl(l.n, 7) + nvl(s.n, 9) n" : smallFirst ? "s.*" : "l.*";
    List<String> sides = List.of(large.sql + " l", small.sql + " s");
    return new Input(
        "(SELECT %s FROM %s %s JOIN %s ON %s)"
            .formatted(
                columns,
                sides.get(smallFirst ? 1 : 0),
                type,
                sides.get(smallFirst ? 0 : 1),
                condition),
        oneSide && smallFirst ? small.level : large.level);
  }
}
