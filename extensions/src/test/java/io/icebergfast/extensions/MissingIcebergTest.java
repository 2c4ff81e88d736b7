package io.icebergfast.extensions;

import static org.assertj.core.api.Assertions.assertThat;

import io.icebergfast.spark.FastSource;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.SparkSessionExtensionsProvider;
import org.junit.jupiter.api.Test;

/** Spark only warns of an extension that fails to load, and without the remedy. */
final class MissingIcebergTest {
  @Test
  void withoutIcebergTheExtensionLoadsAndAddsNoOptimizerRule() throws Exception {
    ClassLoader before = Thread.currentThread().getContextClassLoader();
    ClassLoader sparkAlone =
        new ClassLoader(before) {
          @Override
          protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (name.startsWith("org.apache.iceberg.") || name.startsWith("io.icebergfast.")) {
              throw new ClassNotFoundException(name);
            }
            return super.loadClass(name, resolve);
          }
        };
    URL[] ours =
        Stream.of(IcebergFastExtensions.class, FastSource.class)
            .map(type -> type.getProtectionDomain().getCodeSource().getLocation())
            .toArray(URL[]::new);
    SparkSessionExtensions extensions = new SparkSessionExtensions();
    try (URLClassLoader loader = new URLClassLoader(ours, sparkAlone)) {
      Thread.currentThread().setContextClassLoader(loader);
      ((SparkSessionExtensionsProvider)
              loader
                  .loadClass(IcebergFastExtensions.class.getName())
                  .getConstructor()
                  .newInstance())
          .apply(extensions);
    } finally {
      Thread.currentThread().setContextClassLoader(before);
    }
    SparkSession spark = Sessions.fresh();
    assertThat(extensions.buildPreCBORules(spark).size()).isZero();
    new IcebergFastExtensions().apply(extensions);
    assertThat(extensions.buildPreCBORules(spark).size()).isPositive();
  }
}
