package io.icebergfast.extensions;

import static org.assertj.core.api.Assertions.assertThat;

import io.icebergfast.extensions.catalyst.Plans;
import io.icebergfast.testkit.Directories;
import java.nio.file.Path;
import java.util.List;
import org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.execution.SparkPlan;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A query over what manifests answer gives what it gives on the same rows in memory. */
final class MetadataAnswersTest {
  private static final Path WAREHOUSE = Directories.temporary("answers");
  private static final String VISITS =
      "SELECT * FROM VALUES (0, 'oslo,7', 5), (0, 'oslo,7', 8), (4, 'rome,2', 6), (9, 'bern,3', 1) AS v(shop, place, spent)";

  @BeforeAll
  static void createTable() {
    Sessions.inWarehouse(Sessions.fresh(), WAREHOUSE)
        .sql("CREATE TABLE stored USING iceberg PARTITIONED BY (shop, place) AS " + VISITS);
  }

  /** A session in which the view {@code visits} is the table. */
  private static SparkSession session(boolean jarAlone) {
    SparkSession spark =
        Sessions.inWarehouse(
            jarAlone
                ? Sessions.withExtensions(IcebergSparkSessionExtensions.class)
                : Sessions.fresh(),
            WAREHOUSE);
    (jarAlone ? spark.read().format("iceberg-fast").load("c.db.stored") : spark.table("stored"))
        .createOrReplaceTempView("visits");
    spark.sql(VISITS).createOrReplaceTempView("in_memory");
    return spark;
  }

  private static Dataset<Row> assertSameAsInMemory(SparkSession spark, String sql) {
    Dataset<Row> query = spark.sql(sql);
    assertThat(Queries.rows(query))
        .as(sql)
        .isNotEmpty()
        .isEqualTo(Queries.rows(spark, sql.replace("visits", "in_memory")));
    return query;
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT from_csv(place, 'town STRING, floor INT'), max(spent) FROM visits GROUP BY place",
        "SELECT shop * -2D, count(*) FROM visits GROUP BY 1",
        "SELECT 36 DIV (9 - shop) FROM (SELECT DISTINCT shop FROM visits ORDER BY shop LIMIT 2)",
        "SELECT count(*), max(spent) FROM visits WHERE shop = 77",
        "SELECT * FROM (SELECT count(*) FROM visits WHERE shop = 0) JOIN (SELECT count(*) FROM visits WHERE shop = 4)"
      })
  void sparkFinishesTheQuery(String sql) {
    assertThat(Queries.plan(assertSameAsInMemory(session(false), sql)))
        .contains("answered from metadata");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT count(*), max(spent) - min(spent), count(spent) * 2 FROM visits",
        "SELECT count(*) FROM visits UNION ALL SELECT count(*) FROM visits WHERE shop = 4",
        "SELECT max(spent) FROM visits HAVING count(*) > 1",
        "SELECT (SELECT count(*) FROM visits WHERE shop = 0), (SELECT count(*) FROM visits)"
      })
  void wholeTotalsNeedNoAggregate(String sql) {
    assertThat(assertSameAsInMemory(session(false), sql).queryExecution().executedPlan().toString())
        .contains("answered from metadata")
        .doesNotContain("Aggregate(", "Exchange");
  }

  @Test
  void sortByAKeyThatSharesItsBufferIsInOrder() {
    String sql =
        "SELECT place FROM visits GROUP BY place ORDER BY from_csv(place, 'town STRING, floor INT')";
    assertThat(session(false).sql(sql).collectAsList())
        .map(row -> row.getString(0))
        .containsExactly("bern,3", "oslo,7", "rome,2");
  }

  /** Python's functions get their column names from the physical plan. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void planShowsTheAnswerWithoutRenamingAColumn(boolean jarAlone) {
    Dataset<Row> query =
        assertSameAsInMemory(
            session(jarAlone), "SELECT shop, count(*) AS n FROM visits GROUP BY shop");
    SparkPlan plan = query.queryExecution().sparkPlan();
    assertThat(Plans.list(plan.output())).map(Attribute::name).containsExactly("shop", "n");
    assertThat(Plans.list(plan.collectLeaves().head().output()))
        .noneMatch(column -> column.name().contains(Queries.FAST));
    assertThat(Queries.plan(query)).contains(Queries.FAST, "answered from metadata");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void correlatedAggregateKeepsItsValueForNoRows(boolean jarAlone) {
    SparkSession spark = session(jarAlone);
    for (boolean guarded : List.of(true, false)) {
      // Spark 3.5 has no such guard.
      spark
          .conf()
          .set(
              "spark.sql.optimizer.decorrelateSubqueryPreventConstantHoldingForCountBug.enabled",
              guarded);
      for (String test :
          List.of(
              "(SELECT count(*) FROM visits WHERE shop = wanted) = 0",
              "(SELECT count(*) FROM visits WHERE wanted = 4) = 0",
              "(SELECT nvl(max(spent), -1) FROM visits WHERE wanted = 4) < 0",
              "(SELECT nvl(min(spent), 99) FROM visits WHERE shop = wanted) > 5",
              "(SELECT count(spent) FROM visits WHERE shop = wanted HAVING count(spent) != 1) >= 0")) {
        assertSameAsInMemory(spark, "SELECT * FROM VALUES 0, 4, 5 AS w(wanted) WHERE " + test);
      }
    }
  }

  @Test
  void theJarAloneAnswersAMaximumInASubqueryAsStockDoes() {
    SparkSession spark = session(true);
    String sql = "SELECT count(*) FROM range(20) WHERE id < (SELECT max(spent) FROM visits)";
    assertSameAsInMemory(spark, sql);
    assertThat(spark.sql(sql).queryExecution().executedPlan().toString())
        .contains("answered from metadata");
  }

  @Test
  void lateralCountKeepsItsZero() {
    assertSameAsInMemory(
        session(false),
        "SELECT * FROM VALUES 0, 5 AS w(wanted), LATERAL (SELECT count(*) FROM visits WHERE shop = wanted)");
  }
}
