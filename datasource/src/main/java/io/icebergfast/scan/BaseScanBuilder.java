package io.icebergfast.scan;

import static java.util.Objects.requireNonNull;

import io.icebergfast.config.Options;
import io.icebergfast.pushdown.Shortcuts;
import io.icebergfast.pushdown.TopN;
import io.icebergfast.report.Fallbacks;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.iceberg.spark.source.SparkScanBuilder;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.spark.sql.connector.expressions.NullOrdering;
import org.apache.spark.sql.connector.expressions.SortDirection;
import org.apache.spark.sql.connector.expressions.SortOrder;
import org.apache.spark.sql.connector.expressions.aggregate.Aggregation;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.SupportsPushDownAggregates;
import org.apache.spark.sql.connector.read.SupportsPushDownLimit;
import org.apache.spark.sql.connector.read.SupportsPushDownRequiredColumns;
import org.apache.spark.sql.connector.read.SupportsPushDownTopN;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * Collects what Spark pushes down. Its subclasses take filters in the two forms that Spark offers.
 */
public abstract class BaseScanBuilder
    implements SupportsPushDownRequiredColumns,
        SupportsPushDownLimit,
        SupportsPushDownTopN,
        SupportsPushDownAggregates {
  private final ScanSource source;

  private final boolean claimsAll;
  private PushedFilters filters = PushedFilters.NONE;
  private @Nullable StructType requested;
  private long limit = Long.MAX_VALUE;
  private @Nullable Aggregation asked;
  private @Nullable AggregateScan answer;
  private boolean aggregated;
  private Shortcuts shortcuts;

  BaseScanBuilder(ScanSource source, boolean claimsAll, Shortcuts shortcuts) {
    this.source = source;
    this.shortcuts = shortcuts;

    // The projection comes after the filters and may still send the scan to stock, which filters no
    // rows.
    this.claimsAll = claimsAll && unsupportedColumn(source.table().schema()) == null;
  }

  final PushedFilters push(List<Predicate> predicates) {
    filters = PushedFilters.of(predicates, source, claimsAll);
    return filters;
  }

  final PushedFilters filters() {
    return filters;
  }

  @Override
  public final void pruneColumns(StructType schema) {
    requested = schema;
  }

  @Override
  public final boolean pushLimit(int rows) {
    if (!source.settings().get(Options.SKIP_BY_LIMIT) || aggregated) {
      return false;
    }
    limit = Math.min(limit, rows);
    return true;
  }

  @Override
  public final boolean pushTopN(SortOrder[] order, int rows) {
    List<TopN.Key> keys = new ArrayList<>();
    for (SortOrder key : order) {
      NestedField column = PredicateTranslator.column(source.table().schema(), key.expression());
      if (column == null) {
        break;
      }
      keys.add(
          new TopN.Key(
              column.fieldId(),
              column.type(),
              key.direction() == SortDirection.DESCENDING,
              key.nullOrdering() == NullOrdering.NULLS_FIRST));
    }
    if (aggregated
        || keys.isEmpty()
        || rows < 1
        || rows > TopN.MOST_ROWS
        || limit != Long.MAX_VALUE
        || !source.settings().get(Options.SKIP_BY_TOP_N)) {
      return false;
    }
    shortcuts =
        shortcuts.with(shortcuts.hints().with(new TopN(keys, keys.size() == order.length, rows)));
    return true;
  }

  @Override
  public final boolean isPartiallyPushed() {
    return true;
  }

  @Override
  public final boolean supportCompletePushDown(Aggregation aggregation) {
    // With a summary, the extension has already answered all that manifests can.
    if (shortcuts.hints().summary() == null && !aggregation.equals(asked)) {
      asked = aggregation;
      answer = AggregateScan.answer(source, filters, aggregation);
    }
    return answer != null;
  }

  @Override
  public final boolean pushAggregation(Aggregation aggregation) {
    aggregated = supportCompletePushDown(aggregation);
    return aggregated;
  }

  @Override
  public final Scan build() {
    if (aggregated) {
      return requireNonNull(answer);
    }
    Schema schema = source.table().schema();
    Schema projection = schema;
    List<NestedField> metadataColumns = new ArrayList<>();
    if (requested != null) {
      List<StructField> stored = new ArrayList<>();
      for (StructField field : requested.fields()) {
        if (schema.asStruct().field(field.name()) != null) {
          stored.add(field);
        } else {
          metadataColumns.add(MetadataColumns.metadataColumn(source.table().table(), field.name()));
        }
      }
      projection =
          SparkSchemaUtil.prune(schema, new StructType(stored.toArray(StructField[]::new)));
    }
    if (metadataColumns.contains(MetadataColumns.IS_DELETED)) {
      // Deleted rows are then returned, and would be missing from the leaders.
      shortcuts = Shortcuts.NONE;
    }
    String unsupported = unsupportedColumn(projection);
    return unsupported == null
        ? new FastScan(source, projection, metadataColumns, filters.with(shortcuts), limit)
        : stockScan(unsupported);
  }

  public static @Nullable String unsupportedColumn(Schema schema) {
    for (NestedField field : TypeUtil.indexById(schema.asStruct()).values()) {
      Type.TypeID type = field.type().typeId();
      if (type == Type.TypeID.VARIANT
          || type == Type.TypeID.GEOMETRY
          || type == Type.TypeID.GEOGRAPHY) {
        return "column %s is a %s".formatted(schema.findColumnName(field.fieldId()), field.type());
      }
    }
    return null;
  }

  private Scan stockScan(String reason) {
    Fallbacks.handOver(source.spark(), source.version(), source.settings(), reason);
    SparkScanBuilder stock =
        (SparkScanBuilder) source.version().stock().newScanBuilder(source.options());
    var unused = stock.pushPredicates(filters.offered().toArray(Predicate[]::new));
    if (requested != null) {
      stock.pruneColumns(requested);
    }
    return stock.build();
  }
}
