package io.icebergfast.spark;

import io.icebergfast.config.BuildInfo;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The versions that this jar supports. Only major and minor numbers are compared. */
record Versions(
    String release, String spark, String scala, String oldestIceberg, String newestIceberg) {
  static final Versions BUILT =
      new Versions(
          BuildInfo.get("release"),
          BuildInfo.get("spark"),
          BuildInfo.get("scala"),
          BuildInfo.get("oldest-iceberg"),
          BuildInfo.get("newest-iceberg"));
  private static final Pattern LINE = Pattern.compile("(\\d{1,4})\\.(\\d{1,3})");
  private static final Pattern ICEBERG_JAR =
      Pattern.compile("iceberg-spark-runtime-(\\d\\.\\d+_\\d\\.\\d+)[^/]*$");
  private static final List<String> PLATFORMS = List.of("3.5_2.12", "4.0_2.13", "4.1_2.13");

  /** The Maven coordinates of the Iceberg jar to use. */
  String icebergRuntime() {
    return "org.apache.iceberg:iceberg-spark-runtime-%s:%s".formatted(platform(), newestIceberg);
  }

  private String platform() {
    return spark + "_" + scala;
  }

  /** One sentence that names the right jar, or null if this one is. */
  @Nullable String mismatchWithSpark(String sparkVersion, String scalaVersion) {
    String running = lineOf(sparkVersion) + "_" + lineOf(scalaVersion);
    if (running.equals(platform())) {
      return null;
    }
    return "This iceberg-fast jar is for Spark %s with Scala %s, but this is Spark %s with Scala %s: %s."
        .formatted(
            spark,
            scala,
            sparkVersion,
            scalaVersion,
            PLATFORMS.contains(running)
                ? "use iceberg-fast-spark-%s-%s.jar".formatted(running, release)
                : "there are jars only for Spark and Scala " + String.join(", ", PLATFORMS));
  }

  /** The same for Iceberg, from its version, which a custom build may lack, and its jar's path. */
  @Nullable String mismatchWithIceberg(String version, String jar) {
    Matcher name = ICEBERG_JAR.matcher(jar);
    if (name.find() && !name.group(1).equals(platform())) {
      return "Iceberg's jar is for Spark and Scala %s, but these are %s: use %s."
          .formatted(name.group(1), platform(), icebergRuntime());
    }
    int rank = rank(version);
    return rank < 0 || (rank >= rank(oldestIceberg) && rank <= rank(newestIceberg))
        ? null
        : "iceberg-fast %s works with Iceberg %s to %s on Spark %s, but this is Iceberg %s: use %s."
            .formatted(
                release,
                lineOf(oldestIceberg),
                lineOf(newestIceberg),
                spark,
                version,
                icebergRuntime());
  }

  private static String lineOf(String version) {
    Matcher line = LINE.matcher(version);
    return line.lookingAt() ? line.group() : version;
  }

  private static int rank(String version) {
    Matcher line = LINE.matcher(version);
    return line.lookingAt()
        ? Integer.parseInt(line.group(1)) * 1000 + Integer.parseInt(line.group(2))
        : -1;
  }
}
