package io.icebergfast.extensions;

import io.icebergfast.config.Options;
import io.icebergfast.config.Setting;
import io.icebergfast.config.Settings;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.internal.SQLConf$;

/** Declares our settings to Spark, so that {@code SET -v} lists them. */
final class SparkSettings {
  private SparkSettings() {}

  /** As text, because a bad value must fail only what would use it. Spark's list is the JVM's. */
  static synchronized void declare() {
    for (Setting<?> setting : Options.byKey().values()) {
      String key = Settings.SESSION_PREFIX + setting.key();
      if (!SQLConf$.MODULE$.containsConfigKey(key)) {
        SQLConf.buildConf(key)
            .doc(setting.help())
            .stringConf()
            .createWithDefaultString(setting.defaultText());
      }
    }
  }
}
