package io.icebergfast.extensions.property;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import io.icebergfast.config.Options;
import io.icebergfast.extensions.rules.PushDownOperators;
import io.icebergfast.testkit.Releases;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.SparkSession;

/**
 * One way to read a table.
 *
 * @param session holds the same keys in every draw, so that none lingers from the last
 */
record Reading(Route route, Map<String, String> session, Map<String, String> options) {
  private static final String OURS = "spark.icebergfast.";
  private static final Set<String> NOT_DRAWN =
      Set.of(Options.ENABLED.key(), Options.DISK_CACHE.key(), Options.SKIP_IN_ROW_CHANGES.key());

  private static final Map<String, String> SPARKS_DEFAULTS = execution(true, true);

  static final Map<String, String> INTERPRETED = execution(false, false);

  /** How the query reaches the fast scan. */
  enum Route {
    /** By the table's name, so that the extension swaps the table and claims every filter. */
    SQL,
    FORMAT,
    /** As with the jar alone: Spark's older filters, of which stock's share is claimed. */
    FORMAT_WITHOUT_EXTENSION
  }

  static Reading draw(Dice dice, RandomTable table, Shape shape) {
    Route route =
        dice.oneOf(
            Route.SQL,
            Route.SQL,
            Route.SQL,
            Route.FORMAT,
            Route.FORMAT_WITHOUT_EXTENSION,
            Route.FORMAT_WITHOUT_EXTENSION);
    Map<String, String> session = new TreeMap<>();
    // Any switch that Options declares is drawn. Off, it leaves more to the stages after it.
    int offPercent = dice.oneOf(0, 20, 50);
    Dice switches = dice.fork();
    Options.byKey()
        .forEach(
            (key, setting) -> {
              if (setting.defaultText().equals("true") && !NOT_DRAWN.contains(key)) {
                session.put(OURS + key, String.valueOf(!switches.percent(offPercent)));
              }
            });
    session.put(OURS + Options.WHOLE_FILE.key(), dice.oneOf("off", "off", "3m"));
    session.put(OURS + Options.MERGE_GAP.key(), dice.oneOf("off", "100", "1m"));
    session.put(OURS + Options.MAX_REQUEST.key(), dice.oneOf("64k", "8m"));
    session.put(OURS + Options.READ_AHEAD.key(), dice.oneOf("off", "4k", "128m", "128m"));
    session.put(OURS + Options.IO_CONCURRENCY.key(), dice.oneOf("1", "32"));
    session.put(OURS + Options.CACHE_MAX_WEIGHT.key(), dice.percent(10) ? "off" : "10%");
    session.put(
        "spark.sql.optimizer.excludedRules",
        route == Route.FORMAT_WITHOUT_EXTENSION
            ? "io.icebergfast.extensions.rules.SwapTables," + PushDownOperators.class.getName()
            : "");
    session.put("spark.sql.datetime.java8API.enabled", dice.oneOf("true", "false"));
    session.put("spark.sql.session.timeZone", dice.pick(Functions.ZONES));
    session.put("spark.sql.ansi.enabled", dice.oneOf("true", "false", "false"));
    session.putAll(joins(dice.fork(), shape));
    session.putAll(
        dice.percent(70)
            ? SPARKS_DEFAULTS
            : dice.oneOf(INTERPRETED, INTERPRETED, execution(true, false), execution(false, true)));
    // Off, it lets our rules see a correlated aggregate as they do on Spark 3.5, which ignores it.
    session.put(
        "spark.sql.optimizer.decorrelateSubqueryPreventConstantHoldingForCountBug.enabled",
        dice.oneOf("true", "false", "false"));

    Map<String, String> options = new TreeMap<>();
    options.put("batch-size", dice.oneOf("1", "3", "17", "100", "5000", "5000"));
    options.put("vectorization-enabled", String.valueOf(dice.percent(92)));
    if (dice.percent(30)) {
      options.put("split-size", String.valueOf(1024 + table.bytes() / dice.between(2, 7)));
      options.put("file-open-cost", "0");
    }
    return new Reading(route, session, options);
  }

  private static Map<String, String> execution(boolean adapts, boolean compiles) {
    return Map.of(
        "spark.sql.adaptive.enabled", String.valueOf(adapts),
        "spark.sql.codegen.wholeStage", String.valueOf(compiles),
        "spark.sql.codegen.factoryMode", compiles ? "FALLBACK" : "NO_CODEGEN");
  }

  private static Map<String, String> joins(Dice dice, Shape shape) {
    boolean partitioned = shape == Shape.PARTITIONED_JOIN;
    Map<String, Object> session = new TreeMap<>();
    session.put(
        "spark.sql.autoBroadcastJoinThreshold", partitioned || dice.percent(35) ? "-1" : "10m");
    session.put("spark.sql.optimizer.dynamicPartitionPruning.reuseBroadcastOnly", dice.percent(70));
    session.put("spark.sql.iceberg.planning.preserve-data-grouping", partitioned);
    session.put("spark.sql.iceberg.read.adaptive-split-size.parallelism", dice.oneOf(2, 2, 8));
    session.put("spark.sql.requireAllClusterKeysForCoPartition", !partitioned);
    String bucketing = "spark.sql.sources.v2.bucketing.";
    session.put(bucketing + "enabled", true);
    session.put(bucketing + "pushPartValues.enabled", true);
    for (String key :
        List.of(
            "partiallyClusteredDistribution",
            "allowCompatibleTransforms",
            "allowJoinKeysSubsetOfPartitionKeys")) {
      session.put(bucketing + key + ".enabled", partitioned && dice.percent(50));
    }
    return session.entrySet().stream()
        .collect(toMap(Map.Entry::getKey, setting -> setting.getValue().toString()));
  }

  /** Applies the settings, and returns what stands for the table in a FROM clause. */
  String open(SparkSession spark, RandomTable table, Version version) {
    session.forEach(spark.conf()::set);
    Long snapshotId = version.snapshotId();
    // Before Spark 4.0, SQL cannot give a read options.
    if (route == Route.SQL && Releases.sparkIsAtLeast("4.0")) {
      return table.name()
          + (snapshotId == null ? "" : " VERSION AS OF " + snapshotId)
          + options.entrySet().stream()
              .map(option -> "'%s' = '%s'".formatted(option.getKey(), option.getValue()))
              .collect(joining(", ", " WITH (", ")"));
    }
    DataFrameReader reader =
        spark.read().format(route == Route.SQL ? "iceberg" : "iceberg-fast").options(options);
    (snapshotId == null ? reader : reader.option("versionAsOf", snapshotId))
        .load(table.name())
        .selectExpr(
            Stream.concat(
                    Stream.of("*"), StoredFile.METADATA_COLUMNS.stream().map(NestedField::name))
                .toArray(String[]::new))
        .createOrReplaceTempView("by_format");
    return "by_format";
  }
}
