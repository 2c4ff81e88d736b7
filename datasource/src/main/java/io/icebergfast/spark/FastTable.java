package io.icebergfast.spark;

import io.icebergfast.catalog.Prefetcher;
import io.icebergfast.config.Internal;
import io.icebergfast.config.Options;
import io.icebergfast.config.Settings;
import io.icebergfast.io.UnreadableFileException;
import io.icebergfast.metrics.Counters;
import io.icebergfast.metrics.Metric;
import io.icebergfast.pushdown.ScanRequest;
import io.icebergfast.pushdown.ScanRequest.FilterMode;
import io.icebergfast.report.Fallbacks;
import io.icebergfast.scan.AggregateScan;
import io.icebergfast.scan.BaseScanBuilder;
import io.icebergfast.scan.FastScanBuilder;
import io.icebergfast.scan.PredicateScanBuilder;
import io.icebergfast.scan.ScanSource;
import io.icebergfast.table.ReadVersion;
import io.icebergfast.table.StockTables;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.iceberg.spark.SparkReadConf;
import org.apache.iceberg.spark.source.SparkTable;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.CatalogPlugin;
import org.apache.spark.sql.connector.catalog.Column;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.MetadataColumn;
import org.apache.spark.sql.connector.catalog.SupportsMetadataColumns;
import org.apache.spark.sql.connector.catalog.SupportsRead;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.jspecify.annotations.Nullable;
import scala.collection.JavaConverters;

/**
 * Stock's table, with our scan.
 *
 * @param catalogNanos how long it took to load, which is no part of its identity
 * @param chosen the version that the extension chose for this plan; without one, each scan chooses
 */
@Internal
public record FastTable(
    SparkTable stock,
    CatalogPlugin catalog,
    @Nullable Identifier identifier,
    ScanRequest request,
    long catalogNanos,
    @Nullable ReadVersion chosen)
    implements StockBacked, SupportsRead, SupportsMetadataColumns {

  public FastTable(
      SparkTable stock,
      CatalogPlugin catalog,
      @Nullable Identifier identifier,
      FilterMode mode,
      long catalogNanos) {
    this(stock, catalog, identifier, ScanRequest.of(mode), catalogNanos, null);
  }

  public FastTable with(ScanRequest other) {
    return new FastTable(stock, catalog, identifier, other, catalogNanos, chosen);
  }

  public FastTable at(ReadVersion version) {
    return new FastTable(version.stock(), catalog, identifier, request, catalogNanos, version);
  }

  public ReadVersion versionToRead(CaseInsensitiveStringMap options) {
    return chosen != null
        ? chosen
        : StockTables.versionToRead(SparkSession.active(), stock, options);
  }

  /** Whether manifests may answer part of an aggregate. The rest cannot then fall back. */
  public boolean allowsAggregates(CaseInsensitiveStringMap options) {
    SparkSession spark = SparkSession.active();
    return chosen != null
        && settings(spark, catalog, options).get(Options.METADATA_AGGREGATES)
        && new SparkReadConf(spark, stock.table(), options).aggregatePushDownEnabled()
        && BaseScanBuilder.unsupportedColumn(chosen.schema()) == null;
  }

  /** What manifests answer of a request's aggregate, or null if nothing. */
  public @Nullable AggregateScan answer(
      CaseInsensitiveStringMap options,
      ScanRequest asked,
      List<String> names,
      boolean allOrNothing) {
    SparkSession spark = SparkSession.active();
    ScanSource source = source(versionToRead(options), settings(spark, catalog, options), options);
    AggregateScan scan = null;
    try {
      scan = AggregateScan.of(source, asked, names, allOrNothing);
    } catch (UnreadableFileException e) {
      // A scan can move on from an expired version.
      if (!e.isMissing()) {
        throw e;
      }
    }
    if (scan == null) {
      prefetcher().handOn(stock, source.counters());
    }
    return scan;
  }

  /** The settings of a read of a table in a catalog. */
  public static Settings settings(
      SparkSession spark, CatalogPlugin catalog, CaseInsensitiveStringMap options) {
    return Settings.resolve(
        JavaConverters.mapAsJavaMap(spark.sessionState().conf().getAllConfs()),
        catalog.name(),
        options);
  }

  @Override
  public ScanBuilder newScanBuilder(CaseInsensitiveStringMap options) {
    SparkSession spark = SparkSession.active();
    Settings settings = settings(spark, catalog, options);
    if (!settings.get(Options.ENABLED)) {
      return stock.newScanBuilder(options);
    }
    ReadVersion version = versionToRead(options);
    try {
      return builder(version, settings, options);
    } catch (UnreadableFileException e) {
      ReadVersion current =
          e.isMissing() && request.answeredFiles().isEmpty()
              ? prefetcher().expiredVersions().successor(catalog, identifier, version, options)
              : null;
      if (current == null) {
        throw e;
      }
      return builder(current, settings, options);
    }
  }

  private static Prefetcher prefetcher() {
    return FastRuntime.get().queries().prefetcher(SparkSession.active());
  }

  private ScanSource source(
      ReadVersion version, Settings settings, CaseInsensitiveStringMap options) {
    SparkSession spark = SparkSession.active();
    FastRuntime.get().closeClientsWith(spark.sparkContext());
    Counters counters = prefetcher().countersFor(version.stock());
    counters.add(Metric.CATALOG_TIME, version.claimCatalogNanos(catalogNanos));
    return ScanSource.of(
        FastRuntime::scanEnvironment,
        spark,
        version,
        prefetcher()
            .expiredVersions()
            .watch(catalog, identifier, version, FastRuntime.get().pin(version, catalog, settings)),
        options,
        counters);
  }

  private ScanBuilder builder(
      ReadVersion version, Settings settings, CaseInsensitiveStringMap options) {
    SparkSession spark = SparkSession.active();
    String obstacle = version.obstacle();
    if (obstacle != null && !request.answeredFiles().isEmpty()) {
      throw new IllegalStateException(
          "Cannot read "
              + name()
              + ": while the query was planned, "
              + obstacle
              + ". Run it again.");
    } else if (obstacle != null) {
      Fallbacks.handOver(FastRuntime.get().history(), spark, version, settings, obstacle);
      return version.stock().newScanBuilder(options);
    }
    ScanSource source = source(version, settings, options);
    // Now, while the scan can still move to a version whose files are there.
    long start = System.nanoTime();
    var unused = source.planner().lists();
    source.counters().add(Metric.PLANNING_TIME, System.nanoTime() - start);
    return request.mode() == FilterMode.PARTITIONS_V1
        ? new FastScanBuilder(source, request)
        : new PredicateScanBuilder(source, request);
  }

  @Override
  public String name() {
    return stock.name();
  }

  @Override
  public Column[] columns() {
    return stock.columns();
  }

  @Override
  public MetadataColumn[] metadataColumns() {
    return stock.metadataColumns();
  }

  @Override
  public Transform[] partitioning() {
    return stock.partitioning();
  }

  @Override
  public Map<String, String> properties() {
    return stock.properties();
  }

  @Override
  public Set<TableCapability> capabilities() {
    return Set.of(TableCapability.BATCH_READ);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof FastTable that
        && stock.equals(that.stock)
        && Objects.equals(stock.snapshotId(), that.stock.snapshotId())
        && Objects.equals(stock.branch(), that.stock.branch())
        && request.equals(that.request);
  }

  @Override
  public int hashCode() {
    return Objects.hash(stock, request.mode());
  }

  @Override
  public String toString() {
    return name();
  }
}
