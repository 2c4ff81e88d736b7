package io.icebergfast.testkit;

import java.util.Arrays;
import java.util.stream.Stream;
import org.apache.iceberg.IcebergBuild;

/** The releases of Spark and Iceberg that the tests are running on. */
public final class Releases {
  private Releases() {}

  public static boolean sparkIsAtLeast(String line) {
    return Arrays.compare(numbers(org.apache.spark.package$.MODULE$.SPARK_VERSION()), numbers(line))
        >= 0;
  }

  public static boolean icebergIsAtLeast(String line) {
    return Arrays.compare(numbers(IcebergBuild.version()), numbers(line)) >= 0;
  }

  /** Whether variants can be both written and read. */
  public static boolean haveVariants() {
    return sparkIsAtLeast("4.0");
  }

  /** Whether stock Iceberg can load a table with a column of the type {@code unknown}. */
  public static boolean haveUnknownType() {
    return sparkIsAtLeast("4.0") && icebergIsAtLeast("1.11");
  }

  private static int[] numbers(String version) {
    return Stream.of(version.split("\\.", -1)).limit(2).mapToInt(Integer::parseInt).toArray();
  }
}
