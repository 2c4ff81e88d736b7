package io.icebergfast.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import io.icebergfast.config.Internal;
import io.icebergfast.config.Options;
import io.icebergfast.config.Settings;
import io.icebergfast.metrics.Metric;
import io.icebergfast.report.Headline;
import io.icebergfast.spark.FastSource;
import java.lang.reflect.Member;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructField;
import org.junit.jupiter.api.Test;

/**
 * All that users' programs may rely on. A release may add lines to the list, and never take one.
 */
final class PublicSurfaceTest {
  private static final Path PROMISED = Path.of("public-surface.txt");
  private static final Path FOUND = Path.of("target", "public-surface.txt");

  @Test
  void isTheCommittedList() throws Exception {
    List<String> surface = new ArrayList<>();
    surface.add("format " + new FastSource().shortName());
    for (String name : RuntimeJar.ownClasses()) {
      addClass(Class.forName(name, false, getClass().getClassLoader()), surface);
    }
    Options.byKey()
        .keySet()
        .forEach(key -> surface.add("setting " + Settings.SESSION_PREFIX + key));
    Stream.of(Metric.values())
        .forEach(metric -> surface.add("metric " + metric.key() + ": " + metric.description()));
    Stream.of(Headline.values())
        .forEach(
            headline -> surface.add("metric " + headline.key() + ": " + headline.description()));
    addSql(LocalSpark.session(), surface);
    surface.sort(null);
    Files.write(FOUND, surface);
    assertThat(surface)
        .as(
            "If lines were only added, and on purpose, copy runtime/%s to runtime/%s",
            FOUND, PROMISED)
        .containsExactlyElementsOf(Files.readAllLines(PROMISED));
  }

  private static boolean isForUsers(Class<?> type) {
    return Modifier.isPublic(type.getModifiers())
        && !type.isAnnotationPresent(Internal.class)
        && !type.getPackage().isAnnotationPresent(Internal.class)
        && (type.getEnclosingClass() == null || isForUsers(type.getEnclosingClass()));
  }

  private static void addClass(Class<?> type, List<String> surface) {
    if (isForUsers(type)) {
      surface.add("class " + type.getName() + " extends " + type.getSuperclass().getName());
      Stream.<Member[]>of(
              type.getDeclaredConstructors(), type.getDeclaredMethods(), type.getDeclaredFields())
          .flatMap(Stream::of)
          .filter(member -> !member.isSynthetic())
          .filter(member -> (member.getModifiers() & (Modifier.PUBLIC | Modifier.PROTECTED)) != 0)
          .forEach(member -> surface.add("member " + member));
    }
  }

  private static void addSql(SparkSession spark, List<String> surface) {
    List<String> statements =
        new ArrayList<>(List.of("EXPLAIN ANALYZE SELECT 1", "EXPLAIN VERIFY SELECT 1"));
    spark
        .sql("SHOW FUNCTIONS LIKE 'iceberg_fast*'")
        .collectAsList()
        .forEach(function -> statements.add("SELECT * FROM " + function.getString(0) + "()"));
    for (String statement : statements) {
      StructField[] columns = spark.sql(statement).schema().fields();
      for (StructField column : columns) {
        surface.add("sql " + statement + ": " + column.name() + " " + column.dataType().sql());
      }
    }
  }
}
