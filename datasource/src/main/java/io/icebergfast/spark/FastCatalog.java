package io.icebergfast.spark;

import io.icebergfast.catalog.CatalogContext;
import io.icebergfast.catalog.TableCache;
import io.icebergfast.catalog.rest.RestLoader;
import io.icebergfast.config.Settings;
import java.lang.ref.Cleaner;
import java.time.Clock;
import java.util.Map;
import java.util.TreeMap;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.common.DynFields;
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
  // Stock's initialize is final, and wraps whatever it is given in its own cache.
  private static final DynFields.UnboundField<Catalog> STOCK_CACHE =
      DynFields.builder().hiddenImpl(SparkCatalog.class, "icebergCatalog").build();

  // Spark never closes a session's catalogs.
  private static final Cleaner ABANDONED = Cleaner.create();

  private final Clock clock;
  private @Nullable TableCache tables;

  public FastCatalog() {
    this(Clock.systemUTC());
  }

  FastCatalog(Clock clock) {
    this.clock = clock;
  }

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
    CatalogContext context =
        new CatalogContext(
            name,
            stockOptions,
            // Writes and DDL load tables too. A fast read refuses a bad setting itself.
            () ->
                Settings.resolveLeniently(
                    JavaConverters.mapAsJavaMap(conf.getAllConfs()), name, Map.of()),
            clock);
    Catalog catalog =
        RestLoader.isRest(stockOptions)
            ? RestLoader.connect(context, SparkUtil.hadoopConfCatalogOverrides(spark, name))
            : super.buildIcebergCatalog(name, options);
    tables = new TableCache(catalog, context, Catalyst::currentQuery);
    ABANDONED.register(this, tables::releaseAll);
    return catalog;
  }

  /** Every load comes through here first, so nothing is ever served from stock's cache. */
  @Override
  public Catalog icebergCatalog() {
    if (tables != null) {
      STOCK_CACHE.set(this, tables);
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
