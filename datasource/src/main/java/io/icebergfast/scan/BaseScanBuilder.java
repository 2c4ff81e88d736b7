package io.icebergfast.scan;

import static java.util.Objects.requireNonNull;

import io.icebergfast.config.Limits;
import io.icebergfast.config.Options;
import io.icebergfast.predicate.Condition;
import io.icebergfast.pushdown.AggregateSpec;
import io.icebergfast.pushdown.ScanFilter;
import io.icebergfast.pushdown.ScanRequest;
import io.icebergfast.pushdown.ScanRequest.FilterMode;
import io.icebergfast.pushdown.TopN;
import io.icebergfast.pushdown.TopN.SortColumn;
import io.icebergfast.report.Fallbacks;
import io.icebergfast.report.PredicateText;
import io.icebergfast.table.PinnedTable;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.ExpressionUtil;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.iceberg.spark.SparkV2Filters;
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

/** Adds Spark's pushdown to a request. Subclasses take filters in Spark's two forms. */
public abstract class BaseScanBuilder
    implements SupportsPushDownRequiredColumns,
        SupportsPushDownLimit,
        SupportsPushDownTopN,
        SupportsPushDownAggregates {
  private final ScanSource source;
  private ScanRequest request;
  // Kept apart from the request until build(), which may have to drop what the rules have added.
  private ScanFilter filter = ScanFilter.NONE;
  private List<Predicate> offered = List.of();
  private final List<Predicate> pushed = new ArrayList<>();
  private @Nullable StructType requested;
  private @Nullable Aggregation asked;
  private @Nullable AggregateScan answer;
  private boolean aggregated;

  BaseScanBuilder(ScanSource source, ScanRequest request) {
    this.source = source;
    this.request = request;
  }

  /** Returns the predicates that Spark must still check. */
  final List<Predicate> push(List<Predicate> predicates) {
    PinnedTable table = source.table();
    // The projection comes later and may still send the scan to stock, which filters no rows.
    boolean appliesAll =
        request.mode() == FilterMode.ALL && unsupportedColumn(table.schema()) == null;
    List<Condition> conditions = new ArrayList<>();
    List<Predicate> leftToSpark = new ArrayList<>();
    Expression icebergFilter = Expressions.alwaysTrue();
    Limits limits = Limits.of(table.settings());
    offered = predicates;
    pushed.clear();
    for (Predicate predicate : predicates) {
      PredicateTranslator.checkDepth(predicate, 0, limits);
      var translation = PredicateTranslator.translate(predicate, table.schema());
      conditions.add(translation.condition());
      if (translation.exact() || !translation.condition().isTrue()) {
        pushed.add(predicate);
      }
      boolean applied = appliesAll;
      try {
        Expression expression = SparkV2Filters.convert(predicate);
        if (expression != null) {
          boolean caseSensitive = source.readConf().caseSensitive();
          applied =
              applied || ExpressionUtil.selectsPartitions(expression, table.table(), caseSensitive);
          icebergFilter = Expressions.and(icebergFilter, expression);
        }
      } catch (RuntimeException e) {
        // Stock Iceberg would not push this predicate.
      }
      if (!applied || !translation.exact()) {
        leftToSpark.add(predicate);
      }
    }
    // Exact, because Spark offers a top-N or an aggregate only if no filter is left to it.
    filter =
        new ScanFilter(
            Condition.and(conditions),
            true,
            List.of(),
            PredicateText.of(pushed),
            PredicateText.of(leftToSpark),
            icebergFilter);
    return leftToSpark;
  }

  /** The predicates that narrow the scan. */
  final List<Predicate> pushed() {
    return pushed;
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
    request = request.withLimit(Math.min(request.limit(), rows));
    return true;
  }

  @Override
  public final boolean pushTopN(SortOrder[] order, int rows) {
    TopN topN = TopN.of(Stream.of(order).map(this::sortColumn).toList(), rows, source.settings());
    if (topN == null || aggregated || request.hasLimit()) {
      return false;
    }
    request = request.withTopN(topN);
    return true;
  }

  private @Nullable SortColumn sortColumn(SortOrder order) {
    return SortColumn.of(
        PredicateTranslator.column(source.table().schema(), order.expression()),
        order.direction() == SortDirection.DESCENDING,
        order.nullOrdering() == NullOrdering.NULLS_FIRST);
  }

  @Override
  public final boolean isPartiallyPushed() {
    return true;
  }

  @Override
  public final boolean supportCompletePushDown(Aggregation aggregation) {
    return canAnswer(aggregation) && AggregateTranslator.isOutermostQuery();
  }

  private boolean canAnswer(Aggregation aggregation) {
    // A rule that asked for an aggregate has already taken what manifests can answer.
    if (request.aggregate() == null && !aggregation.equals(asked)) {
      asked = aggregation;
      answer = answer(aggregation);
    }
    return answer != null;
  }

  private @Nullable AggregateScan answer(Aggregation aggregation) {
    AggregateSpec spec = AggregateTranslator.translate(aggregation, source.table().schema());
    if (spec == null
        || !source.readConf().aggregatePushDownEnabled()
        || !source.settings().get(Options.METADATA_AGGREGATES)) {
      return null;
    }
    List<String> names =
        Stream.of(aggregation.groupByExpressions(), aggregation.aggregateExpressions())
            .flatMap(Stream::of)
            .map(result -> result.describe())
            .toList();
    return AggregateScan.of(
        source, ScanRequest.EMPTY.withFilter(filter).withAggregate(spec), names, true);
  }

  @Override
  public final boolean pushAggregation(Aggregation aggregation) {
    aggregated = canAnswer(aggregation);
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
      // Deleted rows are then returned, but neither statistics nor a top-N would count them.
      request = ScanRequest.of(request.mode()).withLimit(request.limit());
    }
    String unsupported = unsupportedColumn(projection);
    if (unsupported != null) {
      return stockScan(unsupported);
    }
    List<NestedField> columns =
        Stream.concat(projection.columns().stream(), metadataColumns.stream()).toList();
    return new FastScan(
        source, projection, request.withColumns(columns).withFilter(filter.and(request.filter())));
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
    Fallbacks.handOver(
        source.history(), source.spark(), source.version(), source.settings(), reason);
    SparkScanBuilder stock =
        (SparkScanBuilder) source.version().stock().newScanBuilder(source.options());
    var unused = stock.pushPredicates(offered.toArray(Predicate[]::new));
    if (requested != null) {
      stock.pruneColumns(requested);
    }
    return stock.build();
  }
}
