package io.icebergfast.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import io.icebergfast.testkit.ChildJvm;
import io.icebergfast.testkit.Directories;
import io.icebergfast.testkit.Pipe;
import io.icebergfast.testkit.SparkSessions;
import java.io.File;
import java.io.IOException;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A Spark that has our jar, and not Iceberg's. */
@Tag("slow")
final class WithoutIcebergTest {
  @Test
  void catalogsAndTheFormatNameTheMissingJarWhileOtherQueriesRun() {
    String classPath =
        Stream.concat(
                Stream.of(RuntimeJar.PATH),
                Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                    .filter(entry -> !entry.contains("iceberg-spark-runtime")))
            .collect(Collectors.joining(File.pathSeparator));
    try (ChildJvm spark =
        new ChildJvm(
            ChildJvm.likeThisJvm(classPath, Job.class),
            Directories.temporary("without-iceberg").resolve("spark.log"))) {
      String remedy = "iceberg-fast needs Iceberg's Spark runtime";
      assertThat(spark.receive(String.class)).isEqualTo("[one: int]");
      assertThat(spark.receive(String.class)).contains("catalog early", remedy, "--packages");
      assertThat(spark.receive(String.class)).contains("catalog late", remedy);
      assertThat(spark.receive(String.class)).contains(remedy);
      assertThat(spark.receive(String.class)).contains("PARSE_SYNTAX_ERROR");
      assertThat(spark.receive(String.class)).contains("catalog spark_catalog", remedy);
    }
  }

  static final class Job {
    private Job() {}

    public static void main(String[] arguments) throws IOException {
      Pipe parent = Pipe.toParent();
      String catalog = "io.icebergfast.spark.FastCatalog";
      try (SparkSession spark =
          SparkSessions.builder(
                  Map.of(
                      "spark.sql.extensions",
                      "io.icebergfast.extensions.IcebergFastExtensions",
                      "spark.sql.catalog.early",
                      catalog))
              .getOrCreate()) {
        parent.send(outcome(() -> spark.sql("SELECT 1 AS one")));
        parent.send(outcome(() -> spark.sql("SELECT * FROM early.db.t")));
        spark.conf().set("spark.sql.catalog.late", catalog);
        parent.send(outcome(() -> spark.table("late.db.t")));
        parent.send(outcome(() -> spark.read().format("iceberg-fast").load("early.db.t")));
        parent.send(outcome(() -> spark.sql("SELEKT 1")));
        SparkSession other = spark.newSession();
        other
            .conf()
            .set("spark.sql.catalog.spark_catalog", "io.icebergfast.spark.FastSessionCatalog");
        parent.send(outcome(() -> other.table("db.t")));
      }
    }

    private static String outcome(Supplier<Object> query) {
      try {
        return query.get().toString();
      } catch (Exception | LinkageError e) {
        return e.toString();
      }
    }
  }
}
