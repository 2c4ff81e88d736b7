package io.icebergfast.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import io.icebergfast.testkit.Directories;
import io.icebergfast.testkit.SparkHome;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.iceberg.spark.SparkCatalog;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** A job that knows nothing of iceberg-fast, under spark-submit with only settings added. */
@Tag("slow")
final class AdoptionTest {
  @Test
  @Timeout(value = 5, unit = TimeUnit.MINUTES)
  void plantedDifferenceStopsTheWriteAndIsReported() throws Exception {
    Path folder = Directories.temporary("adoption");
    Map<String, String> catalog =
        Map.of(
            "spark.sql.catalog.adopted", SparkCatalog.class.getName(),
            "spark.sql.catalog.adopted.type", "hadoop",
            "spark.sql.catalog.adopted.warehouse", folder.resolve("warehouse").toString());
    Map<String, String> settings = new HashMap<>(catalog);
    settings.put("spark.ui.enabled", "false");
    settings.put("spark.log.level", "INFO");
    settings.put("spark.driver.extraJavaOptions", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC");
    settings.put("spark.sql.extensions", LocalSpark.EXTENSIONS);
    settings.put("spark.icebergfast.cache.disk.enabled", "false");
    settings.put("spark.icebergfast.verify.share", "1");
    settings.put("spark.icebergfast.verify.on-difference", "fail");
    settings.put("spark.icebergfast.report.dir", folder.resolve("reports").toUri().toString());
    SparkHome home =
        SparkHome.assemble(
            folder.resolve("spark"),
            Files.readString(Path.of(System.getProperty("spark-home.jars"))));
    String jars =
        Path.of(SparkCatalog.class.getProtectionDomain().getCodeSource().getLocation().toURI())
            + ","
            + RuntimeJar.PATH;
    Path log = folder.resolve("log");
    Process job =
        home.submit(
                settings,
                List.of(
                    "--master",
                    "local[2]",
                    "--jars",
                    jars,
                    "--class",
                    Job.class.getName(),
                    home.applicationJar(Job.class).toString()))
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    try {
      assertThat(job.waitFor()).isNotZero();
    } finally {
      job.destroyForcibly();
    }

    assertThat(Files.readString(log))
        .contains(
            "Rows that only iceberg-fast returned: 1.",
            "WHERE reading > 100",
            "The statement was not run",
            "iceberg-fast report. Fast scans: 1,",
            "1 same, 1 different")
        .doesNotContain("SENSOR-7");
    SparkSession spark = LocalSpark.session().newSession();
    catalog.forEach(spark.conf()::set);
    assertThat(LocalSpark.rows(spark.sql("SELECT sensor FROM adopted.db.alerts")))
        .singleElement()
        .asString()
        .contains("SENSOR-6");
    Dataset<Row> report =
        spark.read().json(folder.resolve("reports").toString()).where("app_name = 'alerts'");
    assertThat(
            report.where("kind = 'checks'").select("verdict").as(Encoders.STRING()).collectAsList())
        .containsExactlyInAnyOrder("same", "different");
    assertThat(
            report
                .where("reader = 'fast' AND bytes_fetched > 0")
                .select("table")
                .first()
                .getString(0))
        .isEqualTo("adopted.db.readings");
  }

  /** Stock Iceberg misses the NaN in its last statement. It never stops its session. */
  public static final class Job {
    private Job() {}

    public static void main(String[] arguments) {
      SparkSession spark = SparkSession.builder().appName("alerts").getOrCreate();
      spark.sql(
          "CREATE TABLE adopted.db.readings USING iceberg AS SELECT upper('sensor-' || id) sensor, if(id = 6, 2.5D, double('NaN')) reading FROM range(6, 8, 1, 1)");
      spark.sql(
          "CREATE TABLE adopted.db.alerts USING iceberg AS SELECT * FROM adopted.db.readings WHERE reading < 3");
      spark.sql(
          "INSERT OVERWRITE adopted.db.alerts SELECT * FROM adopted.db.readings WHERE reading > 100");
    }
  }
}
