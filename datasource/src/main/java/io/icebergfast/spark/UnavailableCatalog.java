package io.icebergfast.spark;

import io.icebergfast.config.Internal;
import java.util.Set;
import org.apache.spark.sql.connector.catalog.CatalogPlugin;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import scala.collection.JavaConverters;

/**
 * Takes the place of our catalogs where Iceberg is missing, to say so. They cannot: they extend
 * Iceberg's classes, so the JVM refuses them before any of their code has run.
 */
@Internal
public final class UnavailableCatalog implements CatalogPlugin {
  private static final String FAST_CATALOG = "io.icebergfast.spark.FastCatalog";
  private static final Set<String> OURS =
      Set.of(FAST_CATALOG, "io.icebergfast.spark.FastSessionCatalog");

  public static boolean isNeeded() {
    return !ClassPathCheck.canLoad(FAST_CATALOG, UnavailableCatalog.class.getClassLoader());
  }

  /** Names this class wherever a session's settings name one of our catalogs. */
  public static void replaceOurs(SQLConf conf) {
    JavaConverters.mapAsJavaMap(conf.getAllConfs())
        .forEach(
            (key, value) -> {
              if (key.startsWith("spark.sql.catalog.") && OURS.contains(value)) {
                conf.setConfString(key, UnavailableCatalog.class.getName());
              }
            });
  }

  @Override
  public void initialize(String name, CaseInsensitiveStringMap options) {
    throw new IllegalStateException(
        "Cannot use catalog %s. %s".formatted(name, ClassPathCheck.problem()));
  }

  @Override
  public String name() {
    return "unavailable";
  }
}
