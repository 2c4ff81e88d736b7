package io.icebergfast.extensions;

import static org.assertj.core.api.Assertions.assertThat;

import io.icebergfast.extensions.catalyst.Plans;
import io.icebergfast.metrics.Metric;
import io.icebergfast.testkit.Directories;
import java.nio.file.Path;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A join's keys leave intact what Spark does to a plan after they were arranged for. */
final class JoinKeysTest {
  private static final Path WAREHOUSE = Directories.temporary("joins");
  private static final String BUCKETING = "spark.sql.sources.v2.bucketing.";

  private final SparkSession spark = Sessions.inWarehouse(Sessions.fresh(), WAREHOUSE);

  /** Of 1,200 parcels, depot 0 has 1,100 in eleven files, and depot 1 the rest. */
  @BeforeAll
  static void createTables() {
    SparkSession spark = Sessions.inWarehouse(Sessions.fresh(), WAREHOUSE);
    spark.sql(
        """
        CREATE TABLE parcels USING iceberg PARTITIONED BY (lane, depot) TBLPROPERTIES ('write.distribution-mode' = 'none') AS
        SELECT id, 7 AS lane, CAST(id DIV 1100 AS INT) AS depot FROM range(0, 1200, 1, 12)
        """);
    spark.sql(
        """
        CREATE TABLE depots USING iceberg PARTITIONED BY (lane, depot) AS
        SELECT * FROM VALUES (7, 0, 'open'), (7, 1, 'closed'), (7, 1, 'sold') AS d(lane, depot, state)
        """);
  }

  @ParameterizedTest
  @ValueSource(strings = {"1m", "-1"})
  void cteThatIsNotInlinedCanBeUsedTwice(String broadcastThreshold) {
    spark.conf().set("spark.sql.autoBroadcastJoinThreshold", broadcastThreshold);
    assertThat(
            Queries.rows(
                spark,
                """
                WITH drawn AS (SELECT id, rand() AS lot FROM parcels JOIN VALUES 17L, 1150L AS w(wanted) ON id = wanted)
                SELECT id FROM drawn WHERE lot < 2 UNION ALL SELECT -id FROM drawn WHERE lot > -1
                """))
        .containsExactlyInAnyOrder("17", "1150", "-17", "-1150");
  }

  @Test
  void planOfAChainGrowsLinearly() {
    int four = nodes(chain(4));
    int six = nodes(chain(6));
    Dataset<Row> eight = chain(8);
    assertThat(nodes(eight) - six).isEqualTo(six - four);
    assertThat(Queries.plan(eight)).contains("dynamicpruning");
    assertThat(Queries.rows(eight)).containsExactly("42");
  }

  private Dataset<Row> chain(int steps) {
    String sql = "SELECT id FROM parcels WHERE id < 50";
    for (int step = 0; step < steps; step++) {
      sql = "SELECT id FROM parcels WHERE id %% 100 != %d AND id IN (%s)".formatted(step, sql);
    }
    return spark.sql("SELECT count(*) FROM (" + sql + ")");
  }

  private static int nodes(Dataset<Row> query) {
    return Plans.nodes(query.queryExecution().optimizedPlan()).size();
  }

  private void joinByStoragePartitions(String feature) {
    spark.conf().set("spark.sql.autoBroadcastJoinThreshold", -1);
    spark.conf().set("spark.sql.requireAllClusterKeysForCoPartition", false);
    spark.conf().set("spark.sql.iceberg.planning.preserve-data-grouping", true);
    spark.conf().set("spark.sql.iceberg.read.adaptive-split-size.parallelism", 2);
    spark.conf().set(BUCKETING + "enabled", true);
    spark.conf().set(BUCKETING + "pushPartValues.enabled", true);
    spark.conf().set(BUCKETING + feature + ".enabled", true);
  }

  @ParameterizedTest
  @ValueSource(strings = {"partiallyClusteredDistribution", "allowJoinKeysSubsetOfPartitionKeys"})
  void storagePartitionedJoinKeepsItsPartitions(String feature) {
    joinByStoragePartitions(feature);
    String keys = feature.startsWith("partially") ? "lane, depot" : "depot";
    assertThat(
            Queries.rows(
                spark,
                "SELECT count(id), max(parcels.lane + depots.lane) FROM parcels JOIN depots USING (%s) WHERE state = 'open'"
                    .formatted(keys)))
        .containsExactly("1100|14");
  }

  @Test
  void sparksOwnPruningOnlyEmptiesTheSplitsOfAStoragePartitionedJoin() {
    joinByStoragePartitions("partiallyClusteredDistribution");
    spark.conf().set("spark.sql.optimizer.dynamicPartitionPruning.reuseBroadcastOnly", false);
    Dataset<Row> query =
        spark.sql(
            "SELECT count(id) FROM parcels JOIN depots USING (lane, depot) WHERE state = 'open'");
    assertThat(Queries.onlyScan(query, "parcels").get(Metric.FILES_READ)).isEqualTo(11);
    assertThat(Queries.rows(query)).containsExactly("1100");
    assertThat(Queries.plan(query)).doesNotContainPattern("hashpartitioning\\(lane#\\d+, depot");
  }
}
