package io.icebergfast.scan;

import static java.util.Objects.requireNonNull;

import io.icebergfast.config.Options;
import io.icebergfast.metrics.Counters;
import io.icebergfast.metrics.Metric;
import io.icebergfast.plan.MetadataAggregates;
import io.icebergfast.predicate.ValueFunction;
import io.icebergfast.pushdown.AggregateSpec;
import io.icebergfast.pushdown.AggregateSpec.Aggregate;
import io.icebergfast.pushdown.AggregateSpec.Kind;
import io.icebergfast.pushdown.ScanFilter;
import io.icebergfast.pushdown.ScanRequest;
import io.icebergfast.report.MetricDeclaration;
import io.icebergfast.report.ScanRecord;
import io.icebergfast.report.ScanReports;
import io.icebergfast.vector.OrderedValues;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.connector.expressions.Expression;
import org.apache.spark.sql.connector.expressions.aggregate.AggregateFunc;
import org.apache.spark.sql.connector.expressions.aggregate.Aggregation;
import org.apache.spark.sql.connector.expressions.aggregate.Count;
import org.apache.spark.sql.connector.expressions.aggregate.CountStar;
import org.apache.spark.sql.connector.expressions.aggregate.Max;
import org.apache.spark.sql.connector.expressions.aggregate.Min;
import org.apache.spark.sql.connector.metric.CustomMetric;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;
import org.apache.spark.sql.connector.read.Batch;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.connector.read.Statistics;
import org.apache.spark.sql.connector.read.SupportsReportStatistics;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * The rows of an aggregate that the manifests answered: for each group its keys, and then its
 * aggregates. It is a batch, because a plan shows neither the description nor the metrics of a
 * local scan.
 */
public final class AggregateScan implements Batch, SupportsReportStatistics {
  private static final double LEAST_SHARE = 0.05;

  private final ScanSource source;
  private final ScanRequest request;
  private final MetadataAggregates.Answer answer;
  private final List<Type> types;
  private final List<String> names;
  private final ScanRecord record;
  private final AtomicBoolean reported = new AtomicBoolean();

  private AggregateScan(
      ScanSource source,
      ScanRequest request,
      List<String> names,
      MetadataAggregates.Answer answer) {
    this.source = source;
    AggregateSpec summary = requireNonNull(request.aggregate());
    this.request = request;
    this.answer = answer;
    this.names = names;
    this.types =
        Stream.concat(
                summary.groups().stream().map(AggregateSpec.Group::type),
                summary.aggregates().stream().map(Aggregate::type))
            .toList();
    this.record =
        new ScanRecord(
            source.table().name(),
            source.version().snapshotId(),
            ScanRecord.Shape.of(source.table(), request, names),
            null,
            source.counters(),
            Counters::new);
    source
        .counters()
        .add(
            Metric.FILES_ANSWERED_FROM_METADATA,
            answer.answered().values().stream().mapToLong(BitSet::cardinality).sum());
  }

  static boolean isAllowed(ScanSource source) {
    return source.readConf().aggregatePushDownEnabled()
        && source.settings().get(Options.METADATA_AGGREGATES);
  }

  /**
   * Returns null unless the manifests answer for some files, or under {@code allOrNothing} for all.
   */
  public static @Nullable AggregateScan of(
      ScanSource source, ScanRequest request, List<String> names, boolean allOrNothing) {
    MetadataAggregates.Answer answer =
        MetadataAggregates.answer(source.planner(), request, allOrNothing);
    // Combining two parts shuffles every group twice, which a stray file of one row must not bring
    // about.
    boolean pays =
        requireNonNull(request.aggregate()).groups().isEmpty()
            ? !answer.answered().isEmpty()
            : answer.answeredShare() >= LEAST_SHARE;
    return answer.complete() || (!allOrNothing && pays)
        ? new AggregateScan(source, request, names, answer)
        : null;
  }

  /** The whole answer to what Spark offers a scan builder, or null. */
  static @Nullable AggregateScan answer(
      ScanSource source, ScanFilter filter, Aggregation aggregation) {
    // Spark groups a correlated subquery by its join keys, and later looks for that aggregate to
    // learn what a missing group yields, such as 0 for a COUNT. Pushdown would have removed it.
    if (aggregation.groupByExpressions().length > 0 && !OptimizerCalls.isForOutermostQuery()) {
      return null;
    }
    Schema schema = source.table().schema();
    List<AggregateSpec.Group> groups = new ArrayList<>();
    List<Aggregate> aggregates = new ArrayList<>();
    List<String> names = new ArrayList<>();
    // Anything but a bare column arrives without its time zone, and is left to the extension.
    for (Expression key : aggregation.groupByExpressions()) {
      NestedField column = PredicateTranslator.column(schema, key);
      if (column == null || OrderedValues.isFloating(column.type())) {
        return null;
      }
      groups.add(new AggregateSpec.Group(column.fieldId(), Itself.INSTANCE, column.type()));
      names.add(key.describe());
    }
    for (AggregateFunc function : aggregation.aggregateExpressions()) {
      Aggregate aggregate = translate(function, schema);
      if (aggregate == null) {
        return null;
      }
      aggregates.add(aggregate);
      names.add(function.describe());
    }
    ScanRequest request =
        ScanRequest.EMPTY.withFilter(filter).withAggregate(new AggregateSpec(groups, aggregates));
    return isAllowed(source) && !names.isEmpty() ? of(source, request, names, true) : null;
  }

  private enum Itself implements ValueFunction {
    INSTANCE;

    @Override
    public Image image(@Nullable Object lower, @Nullable Object upper) {
      return new Image(lower, upper);
    }

    @Override
    public boolean keepsOrder() {
      return true;
    }

    @Override
    public @Nullable String transform() {
      return null;
    }
  }

  private static @Nullable Aggregate translate(AggregateFunc function, Schema schema) {
    Expression[] arguments = function.children();
    NestedField column =
        arguments.length == 1 ? PredicateTranslator.column(schema, arguments[0]) : null;
    if (function instanceof CountStar) {
      return Aggregate.COUNT_ROWS;
    } else if (function instanceof Count count && !count.isDistinct()) {
      return Aggregate.of(Kind.COUNT, column);
    } else if (function instanceof Min || function instanceof Max) {
      return Aggregate.of(function instanceof Min ? Kind.MIN : Kind.MAX, column);
    }
    return null;
  }

  public MetadataAggregates.Answer answer() {
    return answer;
  }

  /** Whether one task takes all the rows. */
  public boolean fitsOneSplit() {
    return answer.rows().size() <= RowSplits.MOST_ROWS;
  }

  /** Enters the scan in the history, and tells Iceberg's reporters, once. */
  public void report() {
    if (!reported.getAndSet(true)) {
      source.history().add(source.spark(), record);
      ScanReports.send(source.planner(), request.filter().icebergFilter(), Set.of(), List.of());
    }
  }

  public InternalRow[] rows() {
    return answer.rows().stream()
        .map(
            keys ->
                new GenericInternalRow(
                    IntStream.range(0, keys.length)
                        .mapToObj(i -> OrderedValues.toSpark(types.get(i), keys[i]))
                        .toArray()))
        .toArray(InternalRow[]::new);
  }

  @Override
  public Batch toBatch() {
    return this;
  }

  @Override
  public InputPartition[] planInputPartitions() {
    return RowSplits.of(rows());
  }

  @Override
  public PartitionReaderFactory createReaderFactory() {
    return new RowSplits();
  }

  @Override
  public ColumnarSupportMode columnarSupportMode() {
    return ColumnarSupportMode.UNSUPPORTED;
  }

  @Override
  public CustomMetric[] supportedCustomMetrics() {
    return source.environment().get().metrics().get();
  }

  /** Spark calls this when the scan is about to run. */
  @Override
  public CustomTaskMetric[] reportDriverMetrics() {
    report();
    return MetricDeclaration.values(source.counters(), Metric.Side.DRIVER);
  }

  @Override
  public StructType readSchema() {
    StructType schema = new StructType();
    for (int i = 0; i < types.size(); i++) {
      schema = schema.add(names.get(i), SparkSchemaUtil.convert(types.get(i)));
    }
    return schema;
  }

  @Override
  public Statistics estimateStatistics() {
    long rows = answer.rows().size();
    return new ScanStatistics(
        OptionalLong.of(rows * readSchema().defaultSize()), OptionalLong.of(rows), Map.of());
  }

  @Override
  public String description() {
    return record.describe() + " answered from metadata";
  }

  /** Spark runs one of two equal batches for both. */
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof AggregateScan that
        && source.identity().equals(that.source.identity())
        && description().equals(that.description())
        && types.equals(that.types)
        && Arrays.deepEquals(answer.rows().toArray(), that.answer.rows().toArray());
  }

  @Override
  public int hashCode() {
    return source.identity().hashCode();
  }
}
