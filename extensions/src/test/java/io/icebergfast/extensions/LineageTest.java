package io.icebergfast.extensions;

import static org.assertj.core.api.Assertions.assertThat;

import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** OpenLineage names an input by the catalog and the identifier in the optimized plan. */
final class LineageTest {
  private static DataSourceV2Relation input(SparkSession spark, String format, boolean enabled) {
    LogicalPlan plan =
        spark
            .read()
            .format(format)
            .option("enabled", enabled)
            .load("c.db.sales")
            .queryExecution()
            .optimizedPlan();
    return ((DataSourceV2ScanRelation) plan.collectLeaves().head()).relation();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void theFormatsInputIsNamedAsStocksIs(boolean enabled) {
    SparkSession spark = Shop.session();
    DataSourceV2Relation ours = input(spark, "iceberg-fast", enabled);
    DataSourceV2Relation stocks = input(spark, "iceberg", false);
    assertThat(ours.catalog().get()).isSameAs(stocks.catalog().get());
    assertThat(ours.identifier().get()).isEqualTo(stocks.identifier().get());
  }
}
