package io.icebergfast.scan;

import static java.util.Objects.requireNonNull;

import io.icebergfast.metrics.Metric;
import io.icebergfast.plan.MetadataAggregates;
import io.icebergfast.pushdown.AggregateSpec;
import io.icebergfast.pushdown.ScanRequest;
import io.icebergfast.vector.OrderedValues;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.connector.read.Statistics;
import org.jspecify.annotations.Nullable;

/**
 * The rows of an aggregate that the manifests answered: for each group its keys, and then its
 * aggregates. It is a batch, because a plan shows neither the description nor the metrics of a
 * local scan.
 */
public final class AggregateScan extends BaseScan {
  // Combining two parts shuffles every group twice, which one small file must not bring about.
  private static final double MIN_ANSWERED_SHARE = 0.05;

  private final MetadataAggregates.Answer answer;

  private AggregateScan(ScanSource source, ScanRequest request, MetadataAggregates.Answer answer) {
    super(source, request);
    this.answer = answer;
    long files = answer.answered().values().stream().mapToLong(BitSet::cardinality).sum();
    source.counters().add(Metric.FILES_ANSWERED_FROM_METADATA, files);
  }

  /** Null unless manifests answer for enough files, or under {@code allOrNothing} all. */
  public static @Nullable AggregateScan of(
      ScanSource source, ScanRequest request, List<String> names, boolean allOrNothing) {
    AggregateSpec spec = requireNonNull(request.aggregate());
    var answer = MetadataAggregates.answer(source.planner(), request, allOrNothing);
    boolean pays =
        spec.groups().isEmpty()
            ? !answer.answered().isEmpty()
            : answer.answeredShare() >= MIN_ANSWERED_SHARE;
    return answer.complete() || (!allOrNothing && pays)
        ? new AggregateScan(source, request.withColumns(spec.columns(names)), answer)
        : null;
  }

  public MetadataAggregates.Answer answer() {
    return answer;
  }

  public boolean fitsOneSplit() {
    return answer.rows().size() <= RowSplits.MAX_ROWS;
  }

  public List<InternalRow> rows() {
    return answer.rows().stream().map(this::toRow).toList();
  }

  private InternalRow toRow(@Nullable Object[] values) {
    @Nullable Object[] row = new Object[values.length];
    Arrays.setAll(row, i -> OrderedValues.toSpark(request.columns().get(i).type(), values[i]));
    return new GenericInternalRow(row);
  }

  @Override
  Set<Integer> fieldIds() {
    return Set.of();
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
  public Statistics estimateStatistics() {
    long rows = answer.rows().size();
    return new ScanStatistics(
        OptionalLong.of(rows * readSchema().defaultSize()), OptionalLong.of(rows), Map.of());
  }

  @Override
  public String description() {
    return super.description() + " answered from metadata";
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof AggregateScan that
        && source.identity().equals(that.source.identity())
        && description().equals(that.description())
        && request.columns().equals(that.request.columns())
        && Arrays.deepEquals(answer.rows().toArray(), that.answer.rows().toArray());
  }

  @Override
  public int hashCode() {
    return source.identity().hashCode();
  }
}
