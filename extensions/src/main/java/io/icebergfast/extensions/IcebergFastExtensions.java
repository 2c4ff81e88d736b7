package io.icebergfast.extensions;

import io.icebergfast.spark.ClassPathCheck;
import io.icebergfast.spark.UnavailableCatalog;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.SparkSessionExtensionsProvider;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.runtime.BoxedUnit;

/**
 * Sends every batch read of an Iceberg table to the fast scan. Name it in {@code
 * spark.sql.extensions}, before or after Iceberg's own extension.
 */
public final class IcebergFastExtensions implements SparkSessionExtensionsProvider {
  private static final Logger LOG = LoggerFactory.getLogger(IcebergFastExtensions.class);

  @Override
  public BoxedUnit apply(SparkSessionExtensions extensions) {
    String problem = ClassPathCheck.problem();
    if (problem != null) {
      // Spark would log a failure as one warning among many, and without the remedy.
      LOG.warn("iceberg-fast is off, and reads are left to stock Iceberg. {}", problem);
      if (UnavailableCatalog.isNeeded()) {
        MissingIcebergHooks.inject(extensions);
      }
    } else {
      Hooks.inject(extensions);
    }
    return BoxedUnit.UNIT;
  }
}
