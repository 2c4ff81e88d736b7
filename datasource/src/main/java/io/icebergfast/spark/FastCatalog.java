package io.icebergfast.spark;

import io.icebergfast.catalog.CatalogContext;
import io.icebergfast.catalog.MetastoreLoader;
import io.icebergfast.catalog.QueryContexts;
import io.icebergfast.catalog.TableCache;
import io.icebergfast.catalog.TableLoader;
import io.icebergfast.catalog.rest.RestLoader;
import io.icebergfast.config.Settings;
import io.icebergfast.config.Warnings;
import io.icebergfast.table.IcebergInternals;
import java.time.Clock;
import java.util.Map;
import java.util.TreeMap;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.spark.SparkCatalog;
import org.apache.iceberg.spark.SparkUtil;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.collection.JavaConverters;

/**
 * Stock's {@code SparkCatalog} with the same options, whose tables are cached within our limits and
 * for a bounded time, and whose reads of a REST catalog are paced and retried.
 */
public class FastCatalog extends SparkCatalog {
  private static final Logger LOG = LoggerFactory.getLogger(FastCatalog.class);

  private @Nullable TableCache tables;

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
            runtime.cache(),
            runtime.endpoints());
    TableLoader loader =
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
}
