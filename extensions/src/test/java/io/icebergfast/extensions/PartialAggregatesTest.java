package io.icebergfast.extensions;

import static io.icebergfast.extensions.Queries.plan;
import static io.icebergfast.extensions.Queries.rows;
import static io.icebergfast.extensions.Queries.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.icebergfast.testkit.Directories;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.types.DataTypes;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The partial aggregate on columns gives the answers and the errors of Spark's own. */
class PartialAggregatesTest {
  private static final String NODE = "IcebergFastAggregate";
  private static final String SWITCH = "spark.icebergfast.plan.partial-aggregates";
  private static final Path WAREHOUSE = Directories.temporary("aggregates");

  private final SparkSession spark = Sessions.inWarehouse(Sessions.fresh(), WAREHOUSE);

  @BeforeAll
  static void write() {
    SparkSession spark = Sessions.inWarehouse(Sessions.fresh(), WAREHOUSE);
    spark.sql(
        """
        CREATE TABLE t USING iceberg PARTITIONED BY (part) AS SELECT
          id, int(id % 2) part, nullif(int(id % 7), 6) k, nullif('s' || id % 13, 's5') s, md5(string(id)) u,
          if(id % 5 = 0, NULL, (id % 64 - 32) / 4D) x, if(id % 3 = 0, -0D, if(id % 3 = 1, 0D, double('NaN'))) z,
          CAST(id / 100 AS DECIMAL(12, 2)) a, CAST(id % 11 / 100 AS DECIMAL(12, 2)) b,
          CAST(repeat('9', 30) AS DECIMAL(38, 0)) * (id % 5 - 1) w, CAST(repeat('9', 38) AS DECIMAL(38, 0)) huge,
          9223372036854775807 - id big, timestamp_seconds(1700000000 + id * 997) ts,
          if(id % 9 = 0, NULL, if(id % 4 = 0, map('k', 'only'), map('k', 'v' || id % 3, 'j', nullif(string(id % 5), '2')))) m,
          if(id % 8 = 0, NULL, named_struct('n', id % 10, 'maybe', nullif(id % 3, 2), 'in', map(1, named_struct('d', id % 4)))) st,
          array(id % 3, NULL) list, if(id = 9000, 2000000000, int(id % 4)) rare
        FROM range(0, 24000, 1, 1)
        """);
    spark.sql(
        "CREATE TABLE unique USING iceberg AS SELECT id, string(id) s FROM range(0, 150000, 1, 1)");
  }

  @BeforeEach
  void readEveryRow() {
    spark.conf().set("spark.icebergfast.plan.aggregates", false);
  }

  private List<String> bySpark(String sql) {
    spark.conf().set(SWITCH, false);
    try {
      Dataset<Row> query = spark.sql(sql);
      assertThat(plan(query)).doesNotContain(NODE);
      return rows(query);
    } finally {
      spark.conf().unset(SWITCH);
    }
  }

  private String assertVectorized(String sql) {
    Dataset<Row> query = spark.sql(sql);
    assertThat(plan(query)).contains(NODE);
    assertThat(rows(query)).isEqualTo(bySpark(sql));
    assertThat(plan(query)).contains(NODE);
    return plan(query);
  }

  @ParameterizedTest
  @ValueSource(strings = {"part = 1", "part = 7", "part = 1 AND k > id + 1"})
  void totalsOfOneSplitNeedNoShuffle(String filter) {
    assertThat(assertVectorized("SELECT count(*), sum(k), max(s) FROM t WHERE " + filter))
        .doesNotContain("Exchange");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT count(*), count(x), count(m), count(k, s), sum(k), sum(x), avg(k), avg(x), sum(a), avg(a), sum(w), avg(w) FROM t",
        "SELECT count(*), sum(k), avg(x), sum(a), avg(a), min(s), max(w) FROM t WHERE k > id + 1",
        "SELECT part, k, s, count(*), sum(x), sum(w), min(u), max(s), min(w), max(a * b * b), min(ts), max(z), max(x > 0) FROM t GROUP BY ALL",
        "SELECT s, sum(a * (1 - b)), sum(a * (1 - b) * (1 + b)), avg(a / (b + 1)), sum(w * 2), max(float(x)) FROM t WHERE k != 2 AND a > b GROUP BY s",
        "SELECT z, tinyint(k), w, a * b * b, hex(binary(s)), count(*) FROM t GROUP BY 1, 2, 3, 4, binary(s)",
        "SELECT id % 5000, sum(x) FILTER (WHERE k = 1), count(*) FILTER (WHERE s LIKE '%1'), max(u) FILTER (WHERE x > 100) FROM t GROUP BY 1",
        "SELECT m['j'], st.n, count(m['none']), max(element_at(m, 'k')), sum(st.in[1].d), count(st), count(st.in[2]) FROM t GROUP BY ALL",
        "SELECT date_trunc('week', ts), upper(s), sum(array_max(list)), max(string(st)), sum(aggregate(list, 0L, (n, e) -> n + nvl(e, k))) FROM t GROUP BY ALL",
        "SELECT DISTINCT k, substring(u, 1, 1) FROM t",
        "SELECT k, count(DISTINCT s), sum(a), max(u) FROM t GROUP BY k",
        "SELECT k, sum(x) FROM t WHERE a > (SELECT avg(a) FROM t) GROUP BY k",
        "SELECT sum(CASE WHEN k > 0 THEN id div k END), sum(id div k) FILTER (WHERE k > 0), count(k > 0 AND abs(9 div k) > 1) FROM t",
        "SELECT max(100 div (k - 3)), max(int(substring(s, 2))) FROM t WHERE k * k != 9 AND 100 div (k - 3) > 0",
        "SELECT count(*) FROM t WHERE b = 0 OR (w / 1000 / b > 1 AND w / 1000 / b < 5E28)",
        "SELECT sum(size(sequence(1, rare))) FROM t WHERE rare + k < 100",
        "SELECT get_json_object('[5, 6]', concat('$[', st.maybe, ']', repeat(' ', 0 * k))), count(*) FROM t GROUP BY 1",
        "SELECT sum(length(repeat(u, 200))), max(repeat(u, 200)) FROM t"
      })
  void answersAreSparks(String sql) {
    spark.conf().set("spark.sql.ansi.enabled", true);
    assertVectorized(sql);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "SELECT sum(big) FROM t | ARITHMETIC_OVERFLOW",
        "SELECT k, sum(huge) FROM t GROUP BY k | ARITHMETIC_OVERFLOW",
        "SELECT k, max(big + id * 2) FROM t GROUP BY k | ARITHMETIC_OVERFLOW",
        "SELECT sum(id div k) FROM t | DIVIDE_BY_ZERO",
        "SELECT sum(CAST(a AS DECIMAL(3, 1))) FROM t | NUMERIC_VALUE_OUT_OF_RANGE"
      })
  void overflowIsSparksErrorOrSparksValue(String sql, String error) {
    spark.conf().set("spark.sql.ansi.enabled", false);
    assertVectorized(sql);
    spark.conf().set("spark.sql.ansi.enabled", true);
    assertThatThrownBy(() -> bySpark(sql)).hasMessageContaining(error);
    assertThatThrownBy(() -> rows(spark, sql)).hasMessageContaining(error);
  }

  @Test
  void sessionSettingsReachTheTasksOfAnRdd() {
    spark.conf().set("spark.sql.adaptive.enabled", false);
    spark.conf().set("spark.sql.decimalOperations.allowPrecisionLoss", false);
    String sql =
        "SELECT part, sum(CAST(a AS DECIMAL(38, 10)) * CAST(b AS DECIMAL(38, 10))) FROM t GROUP BY part";
    Dataset<Row> query = spark.sql(sql);
    assertThat(plan(query)).contains(NODE);
    assertThat(rows(spark.createDataFrame(query.javaRDD().collect(), query.schema())))
        .isEqualTo(bySpark(sql));
  }

  @Test
  void thousandSumsAreOneNode() {
    assertThat(
            rows(
                spark,
                IntStream.range(0, 1000)
                    .mapToObj(i -> "sum(id + k + " + i + ")")
                    .collect(
                        Collectors.joining(
                            ", ", "SELECT part, ", " FROM t WHERE id = 15 GROUP BY part"))))
        .containsExactly(
            IntStream.range(16, 1016)
                .mapToObj(String::valueOf)
                .collect(Collectors.joining("|", "1|", "")));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void equalAggregatesShareAShuffleAndOthersDoNot(boolean adaptive) {
    spark.conf().set("spark.sql.adaptive.enabled", adaptive);
    String sums = "SELECT k, sum(id + %d) FROM t GROUP BY k";
    assertThat(assertVectorized((sums + " UNION ALL " + sums).formatted(1, 1)))
        .contains("ReusedExchange");
    assertThat(assertVectorized((sums + " UNION ALL " + sums).formatted(1, 2)))
        .doesNotContain("ReusedExchange");
  }

  @Test
  void planCanBeShownInEveryForm() {
    String sql = "SELECT k, sum(a) FROM t WHERE x > id GROUP BY k";
    assertThat(text(spark, "EXPLAIN " + sql))
        .containsPattern(
            NODE + " \\(keys=\\[k#\\d+], functions=\\[partial_sum\\(a#\\d+\\)], filters=.*x#");
    assertThat(text(spark, "EXPLAIN FORMATTED " + sql)).contains(NODE);
    spark.conf().set("spark.sql.adaptive.enabled", false);
    assertThat(spark.sql(sql).queryExecution().executedPlan().toJSON())
        .contains("VectorAggregateExec");
  }

  @Test
  void analyzeCountsRowsAndGroups() {
    assertThat(text(spark, "EXPLAIN ANALYZE SELECT k, sum(x) FROM t WHERE part = 0 GROUP BY k"))
        .contains("aggregate   on columns: rows in 12,000, groups out 7\n");
  }

  @Test
  void uniqueKeysPassThrough() {
    String sql =
        "SELECT count(*), sum(n), max(m) FROM (SELECT s, sum(id) n, max(s) m FROM unique GROUP BY s)";
    spark.conf().set("spark.sql.iceberg.read.adaptive-split-size.parallelism", 1);
    assertVectorized(sql);
    assertThat(text(spark, "EXPLAIN ANALYZE " + sql))
        .contains("50,000 rows with nearly unique keys passed straight through");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "SELECT k, stddev(x) FROM t GROUP BY k | it has no vectorized",
        "SELECT try_sum(big) FROM t | it has no vectorized",
        "SELECT list, count(*) FROM t GROUP BY list | list has the type ARRAY<BIGINT>",
        "SELECT sum(twice(id)) FROM t | is not a deterministic built-in function",
        "SELECT k, count(*) FROM t GROUP BY ROLLUP (k) | it has grouping sets"
      })
  void analyzeSaysWhyAnAggregateStaysSparks(String sql, String reason) {
    spark.udf().register("twice", (UDF1<Long, Long>) value -> 2 * value, DataTypes.LongType);
    assertThat(text(spark, "EXPLAIN ANALYZE " + sql))
        .contains("aggregate   left to Spark, because ", reason);
  }
}
