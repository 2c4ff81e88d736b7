package io.icebergfast.extensions.property;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.HotSpotDiagnosticMXBean;
import io.icebergfast.extensions.Sessions;
import io.icebergfast.metrics.Metric;
import io.icebergfast.report.ScanRecord;
import io.icebergfast.spark.FastRuntime;
import io.icebergfast.testkit.Directories;
import io.icebergfast.testkit.Fault;
import io.icebergfast.testkit.Kind;
import io.icebergfast.testkit.Lake;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Runs in a JVM of its own, as a user's job does: with hedging, the disk cache and the optimising
 * compiler. Nothing here switches them on, so each test also shows that they are the defaults.
 */
@Tag("our-defaults")
class OurDefaultsTest {
  private static final int TABLES = 16;
  private static final int FIRST_SEED = RandomTablesTest.FIRST_SEED + RandomTablesTest.TABLES;

  private final SparkSession spark = Sessions.fresh();

  @BeforeEach
  void keepOutOfTheHomeFolder() {
    spark.conf().set("spark.icebergfast.cache.disk.dir", Directories.temporary("disk").toString());
  }

  @AfterEach
  void clearFaults() {
    Lake.shared().clearFaults();
  }

  @Test
  void theOptimisingCompilerIsOn() {
    HotSpotDiagnosticMXBean vm = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
    assertThat(vm.getVMOption("TieredStopAtLevel").getValue()).isEqualTo("4");
  }

  @Test
  void furtherRandomTablesAreReadRightFromTheDiskCache() {
    Totals totals =
        new PropertyRun(spark, OurDefaultsTest::leaveMetadataOnDiskOnly)
            .check(LongStream.range(FIRST_SEED, FIRST_SEED + TABLES));

    assertThat(totals.diskHits()).isGreaterThan(TABLES);
  }

  @Test
  void stragglersAreHedgedAndEachRowIsReadOnce() {
    String rows =
        "(SELECT id, id % 16 AS p, md5(CAST(id AS STRING)) AS s FROM range(0, 100000, 1, 1))";
    spark.sql("CREATE NAMESPACE lake.defaults");
    spark.sql(
        "CREATE TABLE lake.defaults.t USING iceberg PARTITIONED BY (p) AS SELECT * FROM " + rows);
    List<ScanRecord> scans = new ArrayList<>();

    for (String query :
        List.of(
            "SELECT count(*), sum(hash(id, s)) FROM %s",
            "SELECT p, max(s), sum(id) FROM %s WHERE s LIKE 'a%%' GROUP BY p",
            "SELECT id, s FROM %s ORDER BY s LIMIT 10",
            "SELECT id, s FROM %s WHERE id %% 1000 = 7")) {
      List<String> expected = Answers.of(spark, query.formatted(rows));
      leaveMetadataOnDiskOnly();
      Lake.shared().inject(Fault.stall(Duration.ofSeconds(3)).on(Kind.DATA_FILE).next(1));
      assertThat(
              FastRuntime.get()
                  .history()
                  .watch(spark, scans, () -> Answers.of(spark, query.formatted("lake.defaults.t"))))
          .containsExactlyInAnyOrderElementsOf(expected);
    }

    assertThat(scans.stream().mapToLong(scan -> scan.get(Metric.HEDGES)).sum()).isPositive();
    assertThat(scans.stream().mapToLong(scan -> scan.get(Metric.METADATA_DISK_HITS)).sum())
        .isPositive();
  }

  private static void leaveMetadataOnDiskOnly() {
    FastRuntime.get().cache().flushDisks();
    FastRuntime.get().cache().clear();
  }
}
