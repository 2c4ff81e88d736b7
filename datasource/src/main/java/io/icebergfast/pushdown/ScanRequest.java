package io.icebergfast.pushdown;

import io.icebergfast.predicate.Condition;
import io.icebergfast.predicate.Verdict;
import java.io.Serializable;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * All that a scan was asked to do, by Spark's pushdown and by the extension's rules. Spark still
 * runs the limit, sort or aggregate above the scan, so a reader that ignores one only returns more
 * rows.
 *
 * @param columns the columns of a batch, metadata columns included
 * @param limit the most rows that one task need return
 * @param aggregate the aggregate above the scan, if statistics may replace the rows that it takes
 * @param answeredFiles the files that must be left out because another scan answers for them from
 *     metadata, as positions by the path of their manifest
 */
public record ScanRequest(
    FilterMode mode,
    List<NestedField> columns,
    ScanFilter filter,
    long limit,
    @Nullable TopN topN,
    @Nullable AggregateSpec aggregate,
    Map<String, BitSet> answeredFiles)
    implements Serializable {
  public static final long NO_LIMIT = Long.MAX_VALUE;
  public static final ScanRequest EMPTY = of(FilterMode.ALL);

  /**
   * Which filters Spark may drop because the scan applies them. A dropped filter lets a LIMIT or an
   * aggregate through, but hides from Spark that the small side of a join is selective.
   */
  public enum FilterMode {
    /** As {@link #PARTITIONS}, but through Spark's V1 filters, for a read that no rule has seen. */
    PARTITIONS_V1,
    /** Those that select whole partitions, as in stock Iceberg. */
    PARTITIONS,
    /** All that the scan evaluates exactly. */
    ALL
  }

  public static ScanRequest of(FilterMode mode) {
    return new ScanRequest(mode, List.of(), ScanFilter.NONE, NO_LIMIT, null, null, Map.of());
  }

  public ScanRequest withColumns(List<NestedField> columns) {
    return new ScanRequest(mode, columns, filter, limit, topN, aggregate, answeredFiles);
  }

  public ScanRequest withFilter(ScanFilter filter) {
    return new ScanRequest(mode, columns, filter, limit, topN, aggregate, answeredFiles);
  }

  public ScanRequest withLimit(long limit) {
    return new ScanRequest(mode, columns, filter, limit, topN, aggregate, answeredFiles);
  }

  public ScanRequest withTopN(TopN topN) {
    return new ScanRequest(mode, columns, filter, limit, topN, aggregate, answeredFiles);
  }

  public ScanRequest withAggregate(AggregateSpec aggregate) {
    return new ScanRequest(mode, columns, filter, limit, topN, aggregate, answeredFiles);
  }

  public ScanRequest withAnsweredFiles(Map<String, BitSet> answeredFiles) {
    return new ScanRequest(mode, columns, filter, limit, topN, aggregate, answeredFiles);
  }

  /** With one more condition, such as a join's keys. */
  public ScanRequest and(Condition condition) {
    return withFilter(filter.and(ScanFilter.of(condition, true, List.of())));
  }

  /** Only what decides the rows, so that two requests for the same rows are equal. */
  public ScanRequest canonical() {
    ScanFilter bare = ScanFilter.of(filter.condition(), filter.exact(), filter.residuals());
    return new ScanRequest(FilterMode.ALL, columns, bare, limit, topN, aggregate, answeredFiles);
  }

  /** Without what only the planner can use: answered files, and filters on partition transforms. */
  public ScanRequest forTasks() {
    Condition onRows =
        filter
            .condition()
            .given(
                leaf -> leaf.transform().equals(Condition.IDENTITY) ? Verdict.SOME : Verdict.ALL);
    return withFilter(ScanFilter.of(onRows, filter.exact(), filter.residuals()))
        .withAnsweredFiles(Map.of());
  }

  public boolean hasLimit() {
    return limit != NO_LIMIT;
  }

  /** Whether deleted rows are returned with a flag, and not removed. */
  public boolean flagsDeletes() {
    return columns.stream()
        .anyMatch(field -> field.fieldId() == MetadataColumns.IS_DELETED.fieldId());
  }
}
