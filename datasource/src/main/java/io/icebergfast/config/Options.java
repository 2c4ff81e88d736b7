package io.icebergfast.config;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.Collections;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Function;

/** Every setting that there is. */
public final class Options {
  private static final Map<String, Setting<?>> BY_KEY = new LinkedHashMap<>();

  /** What to do with a read that the fast path does not cover. */
  public enum Fallback {
    ALLOW,
    ERROR
  }

  /** What to do when a verified query's rows differ from stock's. */
  public enum OnDifference {
    LOG,
    FAIL
  }

  public static final Setting<Boolean> ENABLED =
      flag("enabled", "Whether reads take the fast path at all.");
  public static final Setting<Fallback> FALLBACK =
      declare(
          "fallback",
          "allow",
          text -> Setting.parseChoice(text, Fallback.class),
          "`allow` hands what the fast path does not cover to stock Iceberg; `error` raises.");

  public static final Setting<Double> VERIFY_SHARE =
      declare(
          "verify.share",
          "0",
          Setting::parseShare,
          "The share of queries, from 0 to 1, whose rows are first compared with stock Iceberg's. Not an option of one read.");
  public static final Setting<OnDifference> ON_DIFFERENCE =
      declare(
          "verify.on-difference",
          "log",
          text -> Setting.parseChoice(text, OnDifference.class),
          "`log` logs a difference and goes on; `fail` stops the statement before it runs.");
  public static final Setting<String> REPORT_DIR =
      declare(
          "report.dir",
          "",
          Function.identity(),
          "A Hadoop path under which the application's report is written when it ends.");

  public static final Setting<Long> CACHE_MAX_WEIGHT =
      limit("cache.max-weight", "10%", "Memory for all cached metadata in a JVM.");
  private static final Map<CacheKind, Setting<Long>> KIND_MAX_WEIGHTS = declareKinds();
  public static final Setting<Boolean> DISK_CACHE =
      flag("cache.disk.enabled", "Whether the driver keeps metadata on disk.");
  public static final Setting<String> DISK_CACHE_DIR =
      declare(
          "cache.disk.dir",
          "",
          Function.identity(),
          "Where the disk cache makes its folder; if empty, `$XDG_CACHE_HOME` or else `~/.cache`.");
  public static final Setting<Long> DISK_CACHE_MAX_SIZE =
      limit("cache.disk.max-size", "512m", "Size of the disk cache.");

  public static final Setting<Boolean> PREFETCH =
      flag("catalog.prefetch", "Load a statement's tables, and then their manifests, all at once.");
  public static final Setting<Integer> CATALOG_CONCURRENCY =
      count("catalog.concurrency", 8, 1, "Catalog requests in flight.");
  public static final Setting<Integer> CATALOG_MAX_RETRIES =
      count("catalog.max-retries", 10, 0, "Retries of a catalog read.");

  public static final Setting<Integer> IO_CONCURRENCY =
      count(
          "io.concurrency",
          32,
          1,
          "Storage requests in flight for each task, and for each scan being planned.");
  public static final Setting<Integer> IO_MAX_RETRIES =
      count("io.max-retries", 10, 0, "Retries of a storage request that gets no further.");
  public static final Setting<Duration> REQUEST_TIMEOUT =
      declare(
          "io.request-timeout",
          "30s",
          Setting::parseTime,
          "How long a storage request may bring no byte before it is sent again.");
  public static final Setting<Boolean> HEDGE =
      flag("io.hedge", "Send a second request for one that straggles.");
  public static final Setting<Long> READ_AHEAD =
      limit(
          "io.read-ahead",
          "256m",
          "Bytes that a task fetches ahead. All tasks of a JVM share at most 10% of its heap.");
  public static final Setting<Long> DECODE_MEMORY =
      limit(
          "io.decode-memory",
          "32m",
          "Memory in which a task decodes Parquet pages and batches. All tasks of a JVM share at most an eighth of its heap.");
  // A round trip costs about as much as 1.5 MiB of transfer, so a smaller gap is cheaper to read.
  public static final Setting<Long> MERGE_GAP =
      bytes("io.merge-gap", "1m", "Largest gap that is read to join two ranges; `off` joins none.");
  public static final Setting<Long> MAX_REQUEST =
      limit("io.max-request", "32m", "Largest range in one request (at least 64 KiB).");
  public static final Setting<Long> WHOLE_FILE =
      bytes(
          "io.whole-file",
          "3m",
          "A file up to this size whose footer is not cached is fetched in one request.");
  public static final Setting<Boolean> LATE_FETCH =
      flag(
          "io.late-fetch",
          "Fetch a selective filter's columns first, and of the others only pages with surviving rows.");

  static final Setting<Long> MAX_FOOTER =
      limit("limit.footer-size", "256m", "Largest Parquet footer, page index or bloom filter.");
  static final Setting<Long> MAX_PAGE =
      limit("limit.page-size", "1g", "Largest Parquet page or manifest block, once decoded.");
  static final Setting<Integer> MAX_NESTING =
      count("limit.nesting-depth", 500, 1, "Most levels in a Parquet schema.");
  static final Setting<Integer> MAX_EXPRESSION =
      count(
          "limit.expression-depth",
          200,
          1,
          "Most levels in a filter. A chain of ANDs, or of ORs, is one level.");

  public static final Setting<Boolean> SKIP_PARTITIONS =
      flag("skip.partitions", "Skip manifests and files by partition.");
  public static final Setting<Boolean> SKIP_FILES =
      flag("skip.files", "Skip files by their column bounds.");
  public static final Setting<Boolean> SKIP_ROW_GROUPS =
      flag("skip.row-groups", "Skip row groups by their column bounds.");
  public static final Setting<Boolean> SKIP_BY_BLOOM =
      flag("skip.bloom", "Skip row groups by their bloom filters.");
  public static final Setting<Boolean> SKIP_BY_DICTIONARY =
      flag("skip.dictionary", "Skip row groups by their dictionaries.");
  public static final Setting<Boolean> SKIP_PAGES =
      flag("skip.pages", "Skip pages by the column index.");
  public static final Setting<Boolean> SKIP_BY_LIMIT =
      flag("skip.limit", "Stop planning and reading once a LIMIT has its rows.");
  public static final Setting<Boolean> SKIP_BY_TOP_N =
      flag(
          "skip.top-n",
          "Under ORDER BY with a LIMIT, skip what cannot beat the rows found so far.");
  public static final Setting<Boolean> SKIP_BY_FUNCTIONS =
      flag("skip.functions", "Skip by filters on a function of a column.");
  public static final Setting<Boolean> SKIP_BY_JOIN_KEYS =
      flag(
          "skip.join-keys",
          "Skip data and drop rows by the keys of a join's other side, beyond the partitions that Spark prunes.");
  public static final Setting<Boolean> SKIP_IN_ROW_CHANGES =
      flag(
          "skip.row-changes",
          "Read the target of a MERGE, UPDATE or DELETE, and narrow it by the source's keys.");
  public static final Setting<Boolean> ROW_TESTS =
      flag(
          "io.row-tests",
          "Run filters that cannot prune on dictionaries, and before the other columns are fetched.");
  public static final Setting<Boolean> METADATA_AGGREGATES =
      flag(
          "plan.aggregates",
          "Answer COUNT, MIN and MAX from the statistics of files and row groups.");
  public static final Setting<Boolean> PARTIAL_AGGREGATES =
      flag(
          "plan.partial-aggregates",
          "Run the filters, expressions and partial aggregate above a scan on its columns.");
  public static final Setting<Boolean> PACK_FILES =
      flag("plan.pack-files", "Give several small files to one task.");

  private Options() {}

  static Setting<Long> maxWeight(CacheKind kind) {
    return requireNonNull(KIND_MAX_WEIGHTS.get(kind));
  }

  public static Map<String, Setting<?>> byKey() {
    return Collections.unmodifiableMap(BY_KEY);
  }

  private static <T> Setting<T> declare(
      String key, String unset, Function<String, T> parser, String help) {
    Setting<T> setting = new Setting<>(key, unset, parser, help);
    BY_KEY.put(key, setting);
    return setting;
  }

  private static Setting<Boolean> flag(String key, String help) {
    return declare(key, "true", Setting::parseFlag, help);
  }

  private static Setting<Integer> count(String key, int unset, int least, String help) {
    return declare(key, String.valueOf(unset), text -> Setting.parseCount(text, least), help);
  }

  private static Setting<Long> bytes(String key, String unset, String help) {
    return declare(key, unset, Sizes::parseBytes, help);
  }

  private static Setting<Long> limit(String key, String unset, String help) {
    return declare(key, unset, Sizes::parseLimit, help);
  }

  private static Map<CacheKind, Setting<Long>> declareKinds() {
    Map<CacheKind, Setting<Long>> limits = new EnumMap<>(CacheKind.class);
    for (CacheKind kind : CacheKind.values()) {
      String help = "Memory for cached " + kind.label().replace('-', ' ') + ".";
      limits.put(kind, limit("cache." + kind.label() + ".max-weight", "unlimited", help));
    }
    return limits;
  }
}
