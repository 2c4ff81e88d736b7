package io.icebergfast.extensions.functions;

import io.icebergfast.cache.CacheStats;
import io.icebergfast.cache.DiskCache;
import io.icebergfast.cache.MetadataCache;
import io.icebergfast.config.Settings;
import io.icebergfast.config.Sizes;
import io.icebergfast.extensions.rules.PrefetchTables;
import io.icebergfast.spark.FastRuntime;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;
import scala.collection.JavaConverters;

/** The table functions that show, fill and empty the driver's caches. */
public final class CacheFunctions {
  private static final StructType FIGURES =
      StructType.fromDDL(
          "catalog STRING, kind STRING, entries BIGINT, weight BIGINT, limit BIGINT, hits BIGINT, misses BIGINT, evictions BIGINT, rejections BIGINT,"
              + " load_time_ms DOUBLE, disk_hits BIGINT, disk_misses BIGINT, disk_entries BIGINT, disk_bytes BIGINT, disk_limit BIGINT, disk_folder STRING");

  private CacheFunctions() {}

  public static void register(SparkSessionExtensions extensions) {
    TableFunctions.register(
        extensions, "iceberg_fast_caches", () -> FIGURES, CacheFunctions::figures);
    TableFunctions.register(
        extensions,
        "iceberg_fast_clear_caches",
        () -> StructType.fromDDL("released_weight BIGINT"),
        spark -> {
          MetadataCache cache = FastRuntime.get().cache();
          long weight = cache.weight();
          cache.clear();
          // Opens the session's folder, in case no query has yet.
          var unused = cache.disk(settings(spark, ""));
          cache.clearDisks();
          return List.of(RowFactory.create(weight));
        });
    TableFunctions.register(
        extensions,
        "iceberg_fast_warm",
        () -> StructType.fromDDL("table_name STRING, warmed BOOLEAN"),
        CacheFunctions::warm);
  }

  private static List<Row> warm(SparkSession spark, List<Expression> arguments) {
    List<String> tables = arguments.stream().map(CacheFunctions::tableName).toList();
    List<String> failed = PrefetchTables.warm(spark, tables);
    return tables.stream().map(table -> RowFactory.create(table, !failed.contains(table))).toList();
  }

  private static String tableName(Expression argument) {
    if (argument.resolved()
        && argument.foldable()
        && argument.eval(null) instanceof UTF8String name) {
      return name.toString();
    }
    throw new IllegalArgumentException(
        "iceberg_fast_warm() takes the names of tables as strings, and not %s. Write iceberg_fast_warm('lake.db.a', 'lake.db.b')."
            .formatted(argument.sql()));
  }

  private static Settings settings(SparkSession spark, String catalog) {
    return Settings.resolveLeniently(
        JavaConverters.mapAsJavaMap(spark.conf().getAll()), catalog, Map.of());
  }

  private static List<Row> figures(SparkSession spark) {
    Map<String, Optional<DiskCache.Stats>> disks = new HashMap<>();
    List<Row> rows = new ArrayList<>();
    for (CacheStats kind : FastRuntime.get().cache().stats()) {
      Optional<DiskCache.Stats> disk =
          disks.computeIfAbsent(
              kind.catalog(),
              catalog ->
                  Optional.ofNullable(FastRuntime.get().cache().disk(settings(spark, catalog)))
                      .map(DiskCache::stats));
      rows.add(
          RowFactory.create(
              kind.catalog(),
              kind.kind().label(),
              kind.entries(),
              kind.weight(),
              limit(kind.limit()),
              kind.hits(),
              kind.misses(),
              kind.evictions(),
              kind.rejections(),
              kind.loadNanos() / 1e6,
              kind.diskHits(),
              kind.diskMisses(),
              disk.map(DiskCache.Stats::entries).orElse(null),
              disk.map(DiskCache.Stats::bytes).orElse(null),
              disk.map(figures -> limit(figures.limit())).orElse(null),
              disk.map(figures -> figures.folder().toString()).orElse(null)));
    }
    return rows;
  }

  private static @Nullable Long limit(long bytes) {
    return bytes == Sizes.UNLIMITED ? null : bytes;
  }
}
