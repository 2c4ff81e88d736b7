package io.icebergfast.extensions.rules;

import io.icebergfast.config.Options;
import io.icebergfast.config.Settings;
import io.icebergfast.extensions.catalyst.ChangeTargets;
import io.icebergfast.extensions.catalyst.Plans;
import io.icebergfast.extensions.catalyst.Relations;
import io.icebergfast.pushdown.ScanRequest.FilterMode;
import io.icebergfast.scan.BaseScanBuilder;
import io.icebergfast.spark.FastTable;
import io.icebergfast.table.IcebergInternals;
import io.icebergfast.table.ReadVersion;
import io.icebergfast.table.StockTables;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.spark.SparkSQLProperties;
import org.apache.iceberg.spark.source.SparkTable;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.plans.logical.AppendData;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.RowLevelWrite;
import org.apache.spark.sql.catalyst.plans.logical.Subquery;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.connector.write.RowLevelOperationTable;
import org.apache.spark.sql.connector.write.SupportsDelta;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation;
import org.apache.spark.sql.execution.datasources.v2.V2ScanRelationPushDown$;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.jspecify.annotations.Nullable;
import scala.collection.JavaConverters;

/**
 * Lets our scan read the target of a MERGE, UPDATE or DELETE, so that the source's keys can narrow
 * it. Iceberg's own scan stays with the writer, which validates and commits as it would without us.
 * In any doubt the target is left to stock, which is no fallback.
 */
public final class SwapChangeTargets extends Rule<LogicalPlan> {
  private static final Set<Type.TypeID> ORDERED_OTHERWISE =
      Set.of(Type.TypeID.FLOAT, Type.TypeID.DOUBLE, Type.TypeID.UUID);

  private final SparkSession spark;

  public SwapChangeTargets(SparkSession spark) {
    this.spark = spark;
  }

  /**
   * Recognizes a source that is the table being changed. Before Spark 4.1 we would choose its
   * snapshot before stock chooses the target's, and a commit in between would go unvalidated.
   */
  static Predicate<DataSourceV2Relation> selfReadIn(LogicalPlan plan) {
    return relation ->
        !StockTables.PINNED_AT_LOAD
            && plan instanceof RowLevelWrite write
            && write.table() instanceof DataSourceV2Relation target
            && target.table() instanceof RowLevelOperationTable change
            && change.table() instanceof SparkTable changed
            && relation.table() instanceof SparkTable read
            && read.table().location().equals(changed.table().location());
  }

  /** Recognizes the read of a change's target where that is a plain table. */
  static Predicate<DataSourceV2Relation> plainReadIn(LogicalPlan plan) {
    if (plan instanceof Subquery && ChangeTargets.hasFileColumn(plan)) {
      // A copy-on-write change asks this way for the files to rewrite.
      return relation ->
          relation.table() instanceof SparkTable && ChangeTargets.hasFileColumn(relation);
    } else if (plan instanceof AppendData append
        && append.table() instanceof DataSourceV2Relation target
        && target.table() instanceof SparkTable
        && !target.output().isEmpty()) {
      // A MERGE that only inserts is an append of an anti join. Any other read of the same table
      // has attributes of its own.
      return relation -> target.outputSet().subsetOf(relation.outputSet());
    }
    return relation -> false;
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    // Where Spark has copied the target, the copies share one scan builder, in an order of Spark's.
    boolean readOnce = plan.collectLeaves().count(leaf -> deltaTarget(leaf) != null) == 1;
    return swap(plan, plainReadIn(plan), readOnce);
  }

  private static @Nullable SparkTable deltaTarget(LogicalPlan plan) {
    return plan instanceof DataSourceV2Relation relation
            && relation.table() instanceof RowLevelOperationTable change
            && change.operation() instanceof SupportsDelta
            && change.table() instanceof SparkTable stock
        ? stock
        : null;
  }

  private LogicalPlan swap(
      LogicalPlan plan, Predicate<DataSourceV2Relation> isPlainRead, boolean deltas) {
    LogicalPlan below = plan;
    while (below instanceof Project || below instanceof Filter) {
      below = below.children().head();
    }
    if (!(below instanceof DataSourceV2Relation relation)) {
      return plan.mapChildren(child -> swap(child, isPlainRead, deltas));
    } else if (isPlainRead.test(relation)
        && relation.table() instanceof SparkTable stock
        && isAllowed(relation, stock)) {
      ReadVersion version = StockTables.versionToRead(spark, stock, relation.options());
      return canRead(version) ? withOurTable(plan, version) : plan;
    }
    SparkTable stock = deltas ? deltaTarget(relation) : null;
    return stock != null && isAllowed(relation, stock)
        ? swapDeltaTarget(plan, relation, stock)
        : plan;
  }

  private LogicalPlan swapDeltaTarget(
      LogicalPlan read, DataSourceV2Relation relation, SparkTable stock) {
    ReadVersion version = StockTables.versionAsItIs(spark, stock, relation.options());
    if (!canRead(version)
        || keepsEveryVector(stock.table())
        || writesWithoutShuffle(stock.table())
        || stockMaySkipMore(read, version)) {
      return read;
    }
    // This gives the writer its scan: the snapshot and the filter by which it looks for conflicts.
    LogicalPlan byStock = V2ScanRelationPushDown$.MODULE$.apply(read);
    Long snapshotId =
        IcebergInternals.snapshotOf(
            ((DataSourceV2ScanRelation) byStock.collectLeaves().head()).scan());
    return snapshotId != null && snapshotId.equals(version.snapshotId())
        ? withOurTable(read, version)
        : byStock;
  }

  private boolean isAllowed(DataSourceV2Relation relation, SparkTable stock) {
    if (relation.catalog().isEmpty()
        || !ReadVersion.holdsRows(stock)
        || MarkSampledScans.isMarked(relation)) {
      return false;
    }
    Settings settings;
    try {
      settings =
          Settings.resolve(
              JavaConverters.mapAsJavaMap(conf().getAllConfs()),
              relation.catalog().get().name(),
              relation.options());
    } catch (IllegalArgumentException badSetting) {
      // It fails the next read, but never a write that stock can do.
      return false;
    }
    return SwapTables.isEnabled(spark, settings) && settings.get(Options.SKIP_IN_ROW_CHANGES);
  }

  private static boolean canRead(ReadVersion version) {
    return version.obstacle() == null
        && BaseScanBuilder.unsupportedColumn(version.schema()) == null
        && version
            .stock()
            .table()
            .properties()
            .getOrDefault(
                TableProperties.DEFAULT_FILE_FORMAT, TableProperties.DEFAULT_FILE_FORMAT_DEFAULT)
            .equalsIgnoreCase("parquet");
  }

  /**
   * Our splits can be finer than stock's, so two tasks may each write a file's deletes. Iceberg
   * 1.10 commits both deletion vectors, and can then no longer read the table.
   */
  private static boolean keepsEveryVector(Table table) {
    return !IcebergInternals.HAS_FORMAT_REGISTRY && TableUtil.formatVersion(table) >= 3;
  }

  /** Without a shuffle, finer splits would make more delete files. */
  private boolean writesWithoutShuffle(Table table) {
    return Stream.of(
            spark.conf().get(SparkSQLProperties.DISTRIBUTION_MODE, ""),
            table.properties().get(TableProperties.DELETE_DISTRIBUTION_MODE),
            table.properties().get(TableProperties.UPDATE_DISTRIBUTION_MODE),
            table.properties().get(TableProperties.MERGE_DISTRIBUTION_MODE))
        .anyMatch(TableProperties.WRITE_DISTRIBUTION_MODE_NONE::equalsIgnoreCase);
  }

  /**
   * The writer knows the earlier deletes only of the files that stock plans. Stock skips some that
   * we read: those with NaN or -0.0, and those with bounds that another writer has ordered
   * otherwise.
   */
  private boolean stockMaySkipMore(LogicalPlan read, ReadVersion version) {
    List<String> tested =
        Stream.iterate(read, node -> node.children().nonEmpty(), node -> node.children().head())
            .flatMap(
                node ->
                    node instanceof Filter filter
                        ? Plans.conjuncts(filter.condition())
                        : Stream.<Expression>empty())
            .filter(part -> !(part instanceof IsNotNull))
            .flatMap(part -> Plans.list(part.references().toSeq()).stream())
            .map(Attribute::name)
            .toList();
    return !tested.isEmpty()
        && (version.stock().table().properties().containsKey(TableProperties.DEFAULT_NAME_MAPPING)
            || TypeUtil.find(
                    conf().caseSensitiveAnalysis()
                        ? version.schema().select(tested)
                        : version.schema().caseInsensitiveSelect(tested),
                    type -> ORDERED_OTHERWISE.contains(type.typeId()))
                != null);
  }

  private static LogicalPlan withOurTable(LogicalPlan read, ReadVersion version) {
    if (!(read instanceof DataSourceV2Relation relation)) {
      return read.mapChildren(child -> withOurTable(child, version));
    }
    // Without an identifier, the scan never moves on from a snapshot that has expired.
    FastTable table =
        new FastTable(version.stock(), relation.catalog().get(), null, FilterMode.PARTITIONS, 0)
            .at(version);
    // An ORC or Avro file among the Parquet ones is found too late to leave the target to stock.
    Map<String, String> options = new HashMap<>(relation.options().asCaseSensitiveMap());
    options.put(Options.FALLBACK.key(), "allow");
    return ChangeTargets.mark(
        Relations.copy(
            relation, table, relation.identifier(), new CaseInsensitiveStringMap(options)));
  }
}
