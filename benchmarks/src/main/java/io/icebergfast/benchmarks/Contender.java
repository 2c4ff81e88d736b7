package io.icebergfast.benchmarks;

import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A way to set up Spark.
 *
 * @param jars what it adds to the class path
 * @param format the format that its tables are loaded through as views, or null for plain SQL
 */
record Contender(
    String name,
    List<Path> jars,
    @Nullable String format,
    Map<String, String> settings,
    List<String> jvmOptions) {
  static final String COMET = "comet";
  static final String BOTH = "both";
  static final String CATALOG = "spark.sql.catalog.lake";

  private static final String EXTENSIONS = "spark.sql.extensions";
  private static final String ICEBERG_EXTENSIONS =
      "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions";
  private static final String FAST_CATALOG = "io.icebergfast.spark.FastCatalog";
  private static final String FALLBACK = "spark.icebergfast.fallback";

  static Contender stock() {
    return new Contender(
        "stock", List.of(), null, Map.of(EXTENSIONS, ICEBERG_EXTENSIONS), List.of());
  }

  static Contender tuned() {
    String gibibyte = Long.toString(1L << 30);
    return new Contender(
        "tuned",
        List.of(),
        null,
        Map.of(
            EXTENSIONS,
            ICEBERG_EXTENSIONS,
            CATALOG + ".io.manifest.cache-enabled",
            "true",
            CATALOG + ".io.manifest.cache.max-total-bytes",
            gibibyte,
            CATALOG + ".io.manifest.cache.expiration-interval-ms",
            Long.toString(Duration.ofHours(1).toMillis()),
            CATALOG + ".s3.analytics-accelerator.enabled",
            "true",
            CATALOG + ".s3.crt.enabled",
            "false"),
        List.of("-Diceberg.worker.num-threads=16", "-Diceberg.worker.delete-num-threads=16"));
  }

  static Contender comet(Path jar) {
    return new Contender(
        COMET,
        List.of(jar),
        null,
        Map.of(
            EXTENSIONS,
            ICEBERG_EXTENSIONS,
            "spark.plugins",
            "org.apache.spark.CometPlugin",
            "spark.shuffle.manager",
            "org.apache.spark.sql.comet.execution.shuffle.CometShuffleManager",
            "spark.memory.offHeap.enabled",
            "true",
            "spark.memory.offHeap.size",
            "4g",
            "spark.comet.scan.icebergNative.enabled",
            "true",
            "spark.comet.scan.icebergNative.dataFileConcurrencyLimit",
            "8"),
        List.of());
  }

  /** Our jar, our extension and our catalog. */
  static Contender fast(Path jar) {
    return new Contender(
        "fast",
        List.of(jar),
        null,
        Map.of(
            EXTENSIONS,
            ICEBERG_EXTENSIONS + ",io.icebergfast.extensions.IcebergFastExtensions",
            CATALOG,
            FAST_CATALOG,
            FALLBACK,
            "error"),
        List.of());
  }

  /** Comet's settings and ours together. */
  static Contender both(Contender comet, Contender fast) {
    return new Contender(
            BOTH,
            Stream.concat(comet.jars.stream(), fast.jars.stream()).toList(),
            null,
            comet.settings,
            List.of())
        .with(fast.settings, List.of());
  }

  /** Our jar alone. */
  static Contender format(Path jar) {
    return new Contender(
        "format", List.of(jar), "iceberg-fast", Map.of(FALLBACK, "error"), List.of());
  }

  /** Comet takes minutes over equality deletes, and the format cannot be the target of a change. */
  boolean runs(Workload workload) {
    return !(name.equals(COMET) && workload.name().equals("upserts"))
        && (format == null || workload.queries().get(0).target() == null);
  }

  Contender with(Map<String, String> moreSettings, List<String> moreJvmOptions) {
    Map<String, String> merged = new HashMap<>(settings);
    merged.putAll(moreSettings);
    return new Contender(
        name,
        jars,
        format,
        merged,
        Stream.concat(jvmOptions.stream(), moreJvmOptions.stream()).toList());
  }
}
