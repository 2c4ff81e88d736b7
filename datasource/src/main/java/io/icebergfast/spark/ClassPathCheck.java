package io.icebergfast.spark;

import io.icebergfast.config.Internal;
import java.security.CodeSource;
import org.apache.iceberg.IcebergBuild;
import org.apache.iceberg.spark.SparkReadOptions;
import org.jspecify.annotations.Nullable;

/** Finds a missing or mismatched jar before the JVM does, and says which to use. */
@Internal
public final class ClassPathCheck {
  private static final String ICEBERG = "org.apache.iceberg.spark.SparkReadOptions";

  private ClassPathCheck() {}

  /** What is wrong with the class path, or null. */
  public static @Nullable String problem() {
    String mismatch =
        Versions.BUILT.mismatchWithSpark(
            org.apache.spark.package$.MODULE$.SPARK_VERSION(),
            scala.util.Properties.versionNumberString());
    if (mismatch != null) {
      return mismatch;
    } else if (canLoad(ICEBERG, ClassPathCheck.class.getClassLoader())) {
      return problemWithIceberg();
    } else if (canLoad(ICEBERG, Thread.currentThread().getContextClassLoader())) {
      return "iceberg-fast cannot see Iceberg, because Iceberg's jar was added later than its own. "
          + "Add both in the same way: with --jars or --packages, or in Spark's jars folder.";
    }
    return "iceberg-fast needs Iceberg's Spark runtime, which is not on the class path. "
        + "Add it with --packages %s, and for S3 or Glue org.apache.iceberg:iceberg-aws-bundle:%s too."
            .formatted(Versions.BUILT.icebergRuntime(), Versions.BUILT.newestIceberg());
  }

  private static @Nullable String problemWithIceberg() {
    CodeSource jar = SparkReadOptions.class.getProtectionDomain().getCodeSource();
    return Versions.BUILT.mismatchWithIceberg(
        IcebergBuild.version(), jar == null ? "" : String.valueOf(jar.getLocation()));
  }

  static void require() {
    String problem = problem();
    if (problem != null) {
      throw new IllegalStateException(problem);
    }
  }

  static boolean canLoad(String className, @Nullable ClassLoader loader) {
    try {
      Class.forName(className, false, loader);
      return true;
    } catch (ClassNotFoundException | LinkageError e) {
      return false;
    }
  }
}
