package io.icebergfast.spark;

import static java.util.Objects.requireNonNull;

import io.icebergfast.config.Internal;
import io.icebergfast.pushdown.ScanRequest.FilterMode;
import io.icebergfast.table.ReadVersion;
import io.icebergfast.table.StockTables;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import org.apache.hadoop.fs.UnsupportedFileSystemException;
import org.apache.iceberg.spark.PathIdentifier;
import org.apache.iceberg.spark.Spark3Util;
import org.apache.iceberg.spark.SparkSessionCatalog;
import org.apache.iceberg.spark.source.IcebergSource;
import org.apache.iceberg.spark.source.SparkTable;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.NoSuchFunctionException;
import org.apache.spark.sql.catalyst.analysis.NoSuchNamespaceException;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.connector.catalog.CatalogManager;
import org.apache.spark.sql.connector.catalog.CatalogPlugin;
import org.apache.spark.sql.connector.catalog.FunctionCatalog;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.connector.catalog.TableChange;
import org.apache.spark.sql.connector.catalog.functions.UnboundFunction;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.jspecify.annotations.Nullable;

/**
 * The read-only catalog through which the format loads tables. It answers to the name of the user's
 * catalog, so that writes and REFRESH TABLE reach our cached DataFrames, but returns our tables.
 */
@Internal
public final class ProxyCatalog implements TableCatalog, FunctionCatalog {
  private static final String CATALOGS = "spark.sql.catalog.";
  private static final String PREFIX = "iceberg_fast_";
  private static final String STOCK_DEFAULT = "default_iceberg";
  private static final String FOR_PATHS = "iceberg_fast";
  private static final String HIVE_CLIENT = "org.apache.hadoop.hive.metastore.IMetaStoreClient";

  // The options that choose a version, and how a path spells each.
  private static final Map<String, String> SELECTORS =
      Map.of(
          "branch",
          "branch_",
          "tag",
          "tag_",
          "snapshot-id",
          "snapshot_id_",
          "as-of-timestamp",
          "at_timestamp_");

  private interface Load {
    Table run() throws NoSuchTableException;
  }

  private @Nullable TableCatalog target;

  static Identifier identifierOf(CaseInsensitiveStringMap options) {
    String path = pathOf(options);
    if (!isLocation(path)) {
      return askStock(options, IcebergSource::extractIdentifier);
    }
    // Stock would start a Hive catalog to say the same.
    StockTables.refuseRemovedOptions(options);
    List<String> given = SELECTORS.keySet().stream().filter(options::containsKey).sorted().toList();
    if (given.size() > 1) {
      throw new IllegalArgumentException(
          "Cannot read %s under both %s. Give one of them."
              .formatted(path, String.join(" and ", given)));
    }
    return new PathIdentifier(
        given.isEmpty()
            ? path
            : path + "#" + SELECTORS.get(given.get(0)) + options.get(given.get(0)));
  }

  /** Makes sure of a proxy for the table that the options name, and returns its name. */
  static String register(CaseInsensitiveStringMap options) {
    String name =
        isLocation(pathOf(options))
            ? FOR_PATHS
            : PREFIX + askStock(options, IcebergSource::extractCatalog);
    SparkSession.active().conf().set(CATALOGS + name, ProxyCatalog.class.getName());
    return name;
  }

  static Table stockTable(CaseInsensitiveStringMap options) {
    return askStock(options, (stock, stripped) -> stock.getTable(null, null, stripped));
  }

  private static boolean isLocation(String path) {
    return path.contains("/");
  }

  private static String pathOf(CaseInsensitiveStringMap options) {
    String path = options.getOrDefault("path", "").strip();
    if (path.isEmpty()) {
      throw new IllegalArgumentException(
          "iceberg-fast reads one table. Give load() its name, its folder or its metadata.json.");
    }
    return path;
  }

  private static <T> T askStock(
      CaseInsensitiveStringMap options,
      BiFunction<IcebergSource, CaseInsensitiveStringMap, T> question) {
    String path = pathOf(options);
    Map<String, String> stripped = new HashMap<>(options);
    stripped.put("path", path);
    try {
      return question.apply(new IcebergSource(), new CaseInsensitiveStringMap(stripped));
    } catch (IllegalArgumentException | NoClassDefFoundError e) {
      if (!isLocation(path) && needsMissingHive(path)) {
        throw new org.apache.iceberg.exceptions.NoSuchTableException(
            e,
            "Cannot read %s: it is in no configured Iceberg catalog, and Hive's jars are not there to ask a metastore. "
                + "A full name is catalog.namespace.table, with the catalog set as spark.sql.catalog.NAME.",
            path);
      }
      throw e;
    }
  }

  /** Stock looks in a Hive metastore for a name that is in no Iceberg catalog. */
  private static boolean needsMissingHive(String name) {
    SparkSession spark = SparkSession.active();
    CatalogPlugin catalog = Spark3Util.catalogAndIdentifier("table name", spark, name).catalog();
    return catalog.name().equals(CatalogManager.SESSION_CATALOG_NAME())
        && !(catalog instanceof SparkSessionCatalog)
        && spark.conf().get(CATALOGS + STOCK_DEFAULT + ".type", "").equals("hive")
        && !ClassPathCheck.canLoad(HIVE_CLIENT, Thread.currentThread().getContextClassLoader());
  }

  private static boolean namesVersion(Identifier ident) {
    return ident instanceof PathIdentifier path
        ? path.location().contains("#")
        : SELECTORS.values().stream().anyMatch(ident.name()::startsWith);
  }

  @Override
  public void initialize(String name, CaseInsensitiveStringMap options) {
    if (name.equals(FOR_PATHS)) {
      target = new PathCatalog();
      target.initialize(
          STOCK_DEFAULT, new CaseInsensitiveStringMap(Map.of("cache-enabled", "false")));
      return;
    }
    CatalogPlugin catalog =
        SparkSession.active()
            .sessionState()
            .catalogManager()
            .catalog(name.substring(PREFIX.length()));
    if (!(catalog instanceof TableCatalog tables)) {
      throw new IllegalArgumentException(
          "Catalog " + catalog.name() + " holds no tables. Name a table of an Iceberg catalog.");
    }
    target = tables;
  }

  /** The catalog that really holds the tables. */
  public TableCatalog target() {
    return requireNonNull(target);
  }

  @Override
  public String name() {
    return target().name();
  }

  @Override
  public Table loadTable(Identifier ident) {
    return load(ident, "", () -> onAuditBranch(target().loadTable(ident)));
  }

  @Override
  public Table loadTable(Identifier ident, String version) {
    return load(ident, " at version " + version, () -> target().loadTable(ident, version));
  }

  @Override
  public Table loadTable(Identifier ident, long micros) {
    return load(
        ident,
        " as of "
            + Instant.EPOCH.plusNanos(micros % 1_000_000 * 1000).plusSeconds(micros / 1_000_000),
        () -> target().loadTable(ident, micros));
  }

  private static Table onAuditBranch(Table loaded) {
    return loaded instanceof SparkTable table && ReadVersion.holdsRows(table)
        ? StockTables.onAuditBranch(table)
        : loaded;
  }

  private Table load(Identifier ident, String version, Load load) {
    String what =
        (ident instanceof PathIdentifier path ? path.location() : name() + "." + ident) + version;
    long start = System.nanoTime();
    Table loaded;
    try {
      loaded = load.run();
      // Before Spark 4.1, only this finds out that a snapshot does not exist.
      var unused = loaded.columns();
    } catch (NoSuchTableException
        | org.apache.iceberg.exceptions.NoSuchTableException
        | org.apache.iceberg.exceptions.NotFoundException e) {
      if (e instanceof org.apache.iceberg.exceptions.NotFoundException badFile
          && !(ident instanceof PathIdentifier)) {
        // The catalog knows the table, and the message names its missing or damaged metadata file.
        throw badFile;
      }
      String wayOut =
          ident instanceof PathIdentifier
              ? "Give the folder of a Hadoop table, or a metadata.json; a table that a catalog keeps is loaded by its name."
              : "Check the name with SHOW TABLES; a full name is catalog.namespace.table.";
      throw new org.apache.iceberg.exceptions.NoSuchTableException(
          e, "Cannot read %s: there is no such Iceberg table. %s", what, wayOut);
    } catch (IllegalArgumentException | org.apache.iceberg.exceptions.ValidationException e) {
      String wayOut =
          !version.isEmpty() || namesVersion(ident)
              ? " The table's snapshots and refs metadata tables list its versions."
              : "";
      throw new IllegalArgumentException(
          "Cannot read %s: %s.%s".formatted(what, e.getMessage(), wayOut), e);
    } catch (UncheckedIOException e) {
      if (ident instanceof PathIdentifier
          && e.getCause() instanceof UnsupportedFileSystemException) {
        throw new IllegalArgumentException(
            "Cannot read %s: a path is opened through Hadoop, which has no file system for its scheme. Add one, or load the table by its name in a catalog."
                .formatted(what),
            e);
      }
      throw e;
    }
    if (!(loaded instanceof SparkTable)
        && !loaded.getClass().getName().startsWith("org.apache.iceberg.")) {
      throw new IllegalArgumentException(
          "Cannot read " + what + ": it is not an Iceberg table. Read it with spark.table.");
    }
    return loaded instanceof SparkTable table && ReadVersion.holdsRows(table)
        ? new FastTable(table, target(), ident, FilterMode.PARTITIONS_V1, System.nanoTime() - start)
        : loaded;
  }

  @Override
  public Identifier[] listTables(String[] namespace) throws NoSuchNamespaceException {
    return target().listTables(namespace);
  }

  /** Spark resolves the transforms of a storage-partitioned join in the table's catalog. */
  @Override
  public UnboundFunction loadFunction(Identifier ident) throws NoSuchFunctionException {
    if (target() instanceof FunctionCatalog functions) {
      return functions.loadFunction(ident);
    }
    throw new NoSuchFunctionException(ident);
  }

  @Override
  public Identifier[] listFunctions(String[] namespace) throws NoSuchNamespaceException {
    return target() instanceof FunctionCatalog functions
        ? functions.listFunctions(namespace)
        : new Identifier[0];
  }

  @Override
  public Table createTable(
      Identifier ident,
      StructType schema,
      Transform[] partitioning,
      Map<String, String> properties) {
    throw FastSource.readOnly();
  }

  @Override
  public Table alterTable(Identifier ident, TableChange... changes) {
    throw FastSource.readOnly();
  }

  @Override
  public boolean dropTable(Identifier ident) {
    throw FastSource.readOnly();
  }

  @Override
  public void renameTable(Identifier from, Identifier to) {
    throw FastSource.readOnly();
  }
}
