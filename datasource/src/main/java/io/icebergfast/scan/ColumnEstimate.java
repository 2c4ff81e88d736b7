package io.icebergfast.scan;

import io.icebergfast.plan.ColumnRange;
import io.icebergfast.pushdown.ScanRequest;
import io.icebergfast.vector.OrderedValues;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.UUID;
import org.apache.iceberg.BlobMetadata;
import org.apache.iceberg.StatisticsFile;
import org.apache.iceberg.puffin.StandardBlobTypes;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.spark.sql.connector.expressions.FieldReference;
import org.apache.spark.sql.connector.expressions.NamedReference;
import org.apache.spark.sql.connector.read.colstats.ColumnStatistics;
import org.jspecify.annotations.Nullable;

/**
 * What the cost-based optimizer is told of a column. Spark takes a number, date or timestamp that
 * has a distinct count but no range to be all null, expects no rows of an equality on it, and
 * broadcasts the result (SPARK-56485). So such a column has both or neither.
 */
record ColumnEstimate(OptionalLong distinctCount, Optional<Object> min, Optional<Object> max)
    implements ColumnStatistics {

  static Map<NamedReference, ColumnStatistics> of(
      ScanSource source, ScanRequest request, long rows) {
    Map<NamedReference, ColumnStatistics> estimates = new HashMap<>();
    // Ranges would take all the manifests that a LIMIT has just saved.
    if (!source.spark().sessionState().conf().cboEnabled()
        || !source.readConf().reportColumnStats()
        || request.hasLimit()) {
      return estimates;
    }
    Map<Integer, Long> counts = distinctCounts(source);
    counts.keySet().retainAll(request.columns().stream().map(NestedField::fieldId).toList());
    if (counts.isEmpty()) {
      return estimates;
    }
    Map<Integer, ColumnRange> ranges =
        source.planner().ranges(counts.keySet(), request.filter().condition());
    for (NestedField column : request.columns()) {
      Long count = counts.get(column.fieldId());
      ColumnEstimate estimate =
          count == null
              ? null
              : of(column.type(), Math.max(1, Math.min(count, rows)), ranges.get(column.fieldId()));
      if (estimate != null) {
        estimates.put(FieldReference.column(column.name()), estimate);
      }
    }
    return estimates;
  }

  private static @Nullable ColumnEstimate of(Type type, long count, @Nullable ColumnRange range) {
    return switch (type.typeId()) {
      case STRING, UUID, BINARY, FIXED ->
          new ColumnEstimate(OptionalLong.of(count), Optional.empty(), Optional.empty());
      // Not floats: their bounds leave NaN out, and Spark's estimates fail on NaN within a range.
      case BOOLEAN, INTEGER, LONG, DATE, DECIMAL -> ranged(type, count, range);
      // Spark's estimates throw a MatchError on a timestamp without a zone.
      case TIMESTAMP ->
          ((Types.TimestampType) type).shouldAdjustToUTC() ? ranged(type, count, range) : null;
      default -> null;
    };
  }

  private static @Nullable ColumnEstimate ranged(
      Type type, long count, @Nullable ColumnRange range) {
    if (range == null) {
      return null;
    }
    if (!(range.least() instanceof Long least && range.greatest() instanceof Long greatest)) {
      return between(type, count, range);
    }

    // The count is the whole table's, but pruning may have left a narrow range. This may overflow.
    long width = greatest - least + 1;
    return between(type, width > 0 ? Math.min(count, width) : count, range);
  }

  private static ColumnEstimate between(Type type, long count, ColumnRange range) {
    return new ColumnEstimate(
        OptionalLong.of(count),
        Optional.ofNullable(OrderedValues.toSpark(type, range.least())),
        Optional.ofNullable(OrderedValues.toSpark(type, range.greatest())));
  }

  private static Map<Integer, Long> distinctCounts(ScanSource source) {
    Map<Integer, Long> counts = new HashMap<>();
    for (StatisticsFile file : source.table().metadata().statisticsFiles()) {
      for (BlobMetadata blob : file.blobMetadata()) {
        String distinct = blob.properties().getOrDefault("ndv", "");
        if (Objects.equals(file.snapshotId(), source.version().snapshotId())
            && blob.type().equals(StandardBlobTypes.APACHE_DATASKETCHES_THETA_V1)
            && blob.fields().size() == 1
            && distinct.matches("\\d{1,18}")) {
          counts.put(blob.fields().get(0), Long.parseLong(distinct));
        }
      }
    }
    return counts;
  }
}
