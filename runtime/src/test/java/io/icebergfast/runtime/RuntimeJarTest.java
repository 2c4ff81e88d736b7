package io.icebergfast.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import io.icebergfast.testkit.ChildJvm;
import io.icebergfast.testkit.Directories;
import io.icebergfast.testkit.Lake;
import io.icebergfast.testkit.Pipe;
import io.icebergfast.testkit.SparkSessions;
import java.io.File;
import java.io.IOException;
import java.io.Serializable;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;

class RuntimeJarTest {
  private static final String JAR = RuntimeJar.PATH;

  @Test
  void isSmallAndHoldsNothingButClassesAndTheirNotices() throws IOException {
    assertThat(Files.size(Path.of(JAR))).isLessThanOrEqualTo(5_000_000);
    assertThat(RuntimeJar.files())
        .filteredOn(name -> !name.endsWith(".class"))
        .containsExactly(
            "META-INF/LICENSE",
            "META-INF/MANIFEST.MF",
            "META-INF/NOTICE",
            "META-INF/services/org.apache.spark.sql.sources.DataSourceRegister",
            "io/icebergfast/config/build.properties");
  }

  @Test
  void everyClassIsInOurOwnPackages() throws IOException {
    assertThat(RuntimeJar.files())
        .filteredOn(name -> name.endsWith(".class"))
        .contains(
            "io/icebergfast/spark/FastSource.class",
            "io/icebergfast/extensions/IcebergFastExtensions.class",
            "io/icebergfast/shaded/caffeine/cache/Caffeine.class")
        .allMatch(name -> name.startsWith("io/icebergfast/"))
        .noneMatch(name -> name.contains("/testkit/"));
  }

  @Test
  void theFormatWorksWithOnlyStockIcebergConfigured() {
    // The jar takes the place of what is shaded into it.
    String classPath =
        Stream.concat(
                Stream.of(JAR),
                Arrays.stream(System.getProperty("java.class.path").split(File.pathSeparator))
                    .filter(
                        entry ->
                            !entry.matches(
                                ".*([/\\\\](datasource|extensions)[/\\\\]target|iceberg-fast-(datasource|extensions)|ben-manes|resilience4j).*")))
            .collect(Collectors.joining(File.pathSeparator));
    try (ChildJvm spark =
        new ChildJvm(
            ChildJvm.likeThisJvm(classPath, PlainSpark.class),
            Directories.temporary("plain-spark").resolve("spark.log"))) {
      Answer answer = spark.ask(new HashMap<>(Lake.shared().sparkSettings("lake")), Answer.class);
      assertThat(answer.sources())
          .singleElement()
          .asString()
          .contains(Path.of(JAR).getFileName().toString());
      assertThat(answer.plan()).contains("IcebergFastScan");
      assertThat(answer.rows()).containsExactly("[7,row 7]", "[42,row 42]");
    }
  }

  /** Where the child finds our classes, and what its query did. */
  record Answer(List<String> sources, String plan, List<String> rows) implements Serializable {}

  static final class PlainSpark {
    private PlainSpark() {}

    @SuppressWarnings("unchecked")
    public static void main(String[] arguments) throws IOException {
      Pipe parent = Pipe.toParent();
      try (SparkSession spark =
          SparkSessions.builder((Map<String, String>) parent.receive()).getOrCreate()) {
        spark.sql("CREATE NAMESPACE lake.db");
        spark.sql(
            "CREATE TABLE lake.db.t USING iceberg AS SELECT id, concat('row ', id) AS s FROM range(0, 100, 1, 1)");
        Dataset<Row> rows =
            spark
                .read()
                .format("iceberg-fast")
                .option("fallback", "error")
                .option("cache.disk.enabled", "false")
                .load("lake.db.t")
                .where("id IN (7, 42)");
        List<URL> sources =
            Collections.list(
                ClassLoader.getSystemResources("io/icebergfast/spark/FastSource.class"));
        parent.send(
            new Answer(
                sources.stream().map(URL::toString).toList(),
                rows.queryExecution().executedPlan().toString(),
                rows.collectAsList().stream().map(Row::toString).toList()));
      }
    }
  }
}
