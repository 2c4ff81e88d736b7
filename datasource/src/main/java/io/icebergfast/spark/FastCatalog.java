package io.icebergfast.spark;

import io.github.resilience4j.core.functions.CheckedSupplier;
import io.icebergfast.catalog.CatalogContext;
import io.icebergfast.catalog.MetastoreLoader;
import io.icebergfast.catalog.QueryContexts;
import io.icebergfast.catalog.RetryPolicy;
import io.icebergfast.catalog.TableCache;
import io.icebergfast.catalog.TableLoader;
import io.icebergfast.catalog.rest.RestLoader;
import io.icebergfast.config.Settings;
import io.icebergfast.config.Warnings;
import io.icebergfast.table.IcebergInternals;
import java.time.Clock;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.spark.SparkCatalog;
import org.apache.iceberg.spark.SparkUtil;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.NoSuchNamespaceException;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.catalyst.analysis.NoSuchViewException;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.View;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.collection.JavaConverters;

/**
 * Stock's {@code SparkCatalog} with the same options, whose tables are cached within our limits and
 * for a bounded time, and whose reads of the catalog are paced and retried.
 */
public class FastCatalog extends SparkCatalog {
  private static final Logger LOG = LoggerFactory.getLogger(FastCatalog.class);

  private @Nullable TableCache tables;
  private @Nullable TableLoader loader;

  public FastCatalog() {}

  @Override
  protected Catalog buildIcebergCatalog(String name, CaseInsensitiveStringMap options) {
    String problem = ClassPathCheck.problem();
    if (problem != null) {
      LOG.warn("Catalog {} works as stock Iceberg's. {}", name, problem);
      return super.buildIcebergCatalog(name, options);
    }
    SparkSession spark = SparkSession.active();
    Map<String, String> stockOptions = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    stockOptions.putAll(options.asCaseSensitiveMap());
    stockOptions.put(CatalogProperties.APP_ID, spark.sparkContext().applicationId());
    stockOptions.put(CatalogProperties.USER, spark.sparkContext().sparkUser());
    SQLConf conf = spark.sessionState().conf();
    FastRuntime runtime = FastRuntime.get();
    CatalogContext context =
        new CatalogContext(
            name,
            stockOptions,
            // Writes and DDL load tables too. A fast read refuses a bad setting itself.
            () ->
                Settings.resolveLeniently(
                    JavaConverters.mapAsJavaMap(conf.getAllConfs()), name, Map.of()),
            Clock.systemUTC(),
            RetryPolicy.BACKOFF,
            runtime.cache(),
            runtime.endpoints());
    loader =
        RestLoader.isRest(stockOptions)
            ? new RestLoader(context, SparkUtil.hadoopConfCatalogOverrides(spark, name))
            : new MetastoreLoader(super.buildIcebergCatalog(name, options), context);
    tables = new TableCache(loader, context, QueryContexts::currentQuery);
    runtime.abandonedCatalogs.register(this, tables::releaseAll);
    return loader.catalog();
  }

  /** Every load comes through here first, so nothing is ever served from stock's cache. */
  @Override
  public Catalog icebergCatalog() {
    if (tables != null && !IcebergInternals.replaceCatalog(this, tables)) {
      Warnings.once(
          "Catalog "
              + name()
              + " keeps stock Iceberg's table cache, which this Iceberg release does not let us replace.");
    }
    return super.icebergCatalog();
  }

  @Override
  public org.apache.spark.sql.connector.catalog.Table loadTable(Identifier ident)
      throws NoSuchTableException {
    var unused = icebergCatalog();
    return super.loadTable(ident);
  }

  @Override
  public org.apache.spark.sql.connector.catalog.Table loadTable(Identifier ident, String version)
      throws NoSuchTableException {
    var unused = icebergCatalog();
    return super.loadTable(ident, version);
  }

  @Override
  public org.apache.spark.sql.connector.catalog.Table loadTable(Identifier ident, long micros)
      throws NoSuchTableException {
    var unused = icebergCatalog();
    return super.loadTable(ident, micros);
  }

  @Override
  public String[][] listNamespaces() {
    return read(super::listNamespaces);
  }

  @Override
  public String[][] listNamespaces(String[] namespace) throws NoSuchNamespaceException {
    return read(() -> super.listNamespaces(namespace));
  }

  @Override
  public Map<String, String> loadNamespaceMetadata(String[] namespace)
      throws NoSuchNamespaceException {
    return read(() -> super.loadNamespaceMetadata(namespace));
  }

  @Override
  public Identifier[] listViews(String... namespace) {
    return read(() -> super.listViews(namespace));
  }

  @Override
  public View loadView(Identifier ident) throws NoSuchViewException {
    return read(() -> super.loadView(ident));
  }

  /**
   * Retries a read that stock makes past the table cache. A checked exception passes through. Not
   * for namespaceExists and viewExists: older releases answer them by another of these reads, which
   * would wait for a second slot.
   */
  private <T> T read(CheckedSupplier<T> call) {
    Supplier<T> unchecked = call.unchecked();
    return loader == null ? unchecked.get() : loader.read(unchecked);
  }
}
