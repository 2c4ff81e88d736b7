package io.icebergfast.extensions.vectorized;

import java.io.Serializable;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.spark.sql.internal.SQLConf;
import org.jspecify.annotations.Nullable;
import scala.collection.JavaConverters;

/**
 * A query's SQL settings, for expressions that are typed and compiled in a task. Spark compiles its
 * own on the driver, and does not send the settings to every task, as under {@code Dataset.rdd}.
 */
public final class QueryConf implements Serializable {
  private static final long serialVersionUID = 1;

  private final Map<String, String> settings = new HashMap<>();
  private transient @Nullable SQLConf conf;

  public QueryConf(SQLConf session) {
    settings.putAll(JavaConverters.mapAsJavaMap(session.getAllConfs()));
    settings
        .keySet()
        .removeIf(key -> !key.startsWith("spark.sql.") || key.startsWith("spark.sql.catalog"));
    // It computes a repeated part first, even one that AND or OR would have skipped.
    settings.put(SQLConf.SUBEXPRESSION_ELIMINATION_ENABLED().key(), "false");
  }

  public <T> T call(Supplier<T> work) {
    SQLConf current = conf;
    if (current == null) {
      current = new SQLConf();
      current.settings().putAll(settings);
      conf = current;
    }
    return SQLConf.withExistingConf(current, work::get);
  }
}
