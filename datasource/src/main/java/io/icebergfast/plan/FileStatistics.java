package io.icebergfast.plan;

import static java.util.Objects.requireNonNull;

import io.icebergfast.manifest.ColumnStats;
import io.icebergfast.manifest.Manifest;
import io.icebergfast.manifest.PartitionEvaluator;
import io.icebergfast.manifest.PartitionLayout;
import io.icebergfast.manifest.TableTypes;
import io.icebergfast.predicate.Bounds;
import io.icebergfast.predicate.ValueFunction;
import io.icebergfast.pushdown.AggregateSpec;
import io.icebergfast.vector.FlatVector;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.FileFormat;
import org.jspecify.annotations.Nullable;

/** The statistics in one manifest that are exact enough for an {@link AggregateSpec}. */
final class FileStatistics {
  /** Bounds of a group's column, or with no function the partition values that are the group's. */
  private record GroupBounds(Bounds bounds, @Nullable ValueFunction function) {}

  private final Manifest manifest;
  private final List<AggregateSpec.Aggregate> aggregates;
  private final boolean onlyRows;
  private final @Nullable ColumnStats[] columns;
  private final boolean[] constant;
  private final List<List<GroupBounds>> groups = new ArrayList<>();

  FileStatistics(TableTypes types, Manifest manifest, AggregateSpec spec) {
    PartitionLayout layout = types.layout(manifest.specId());
    this.manifest = manifest;
    this.aggregates = spec.aggregates();
    this.onlyRows =
        aggregates.stream()
            .allMatch(aggregate -> aggregate.kind() == AggregateSpec.Kind.COUNT_ROWS);
    this.columns = new ColumnStats[aggregates.size()];
    this.constant = new boolean[columns.length];
    for (int i = 0; i < columns.length; i++) {
      int identity = layout.identityOf(aggregates.get(i).fieldId());
      constant[i] = identity >= 0;
      columns[i] =
          constant[i]
              ? new ColumnStats(manifest.partitions().get(identity), null, 0)
              : manifest.columns().get(aggregates.get(i).fieldId());
    }
    spec.groups().forEach(group -> groups.add(boundsOf(group, layout)));
  }

  private List<GroupBounds> boundsOf(AggregateSpec.Group group, PartitionLayout layout) {
    List<GroupBounds> candidates = new ArrayList<>();
    // Partitions first: neighbouring files share them, and a function remembers its last answer.
    for (int i = 0; i < layout.fields().size(); i++) {
      PartitionLayout.Field field = layout.fields().get(i);
      Bounds source =
          field.sourceId() == group.fieldId()
              ? PartitionEvaluator.ofSource(field, manifest.partitions().get(i))
              : null;
      if (source != null) {
        candidates.add(new GroupBounds(source, group.function()));
      } else if (field.sourceId() == group.fieldId()
          && field.transform().equals(group.function().transform())) {
        candidates.add(new GroupBounds(manifest.partitions().get(i), null));
      }
    }
    Bounds own = manifest.bounds(group.fieldId(), layout);
    if (own != null) {
      candidates.add(new GroupBounds(own, group.function()));
    }
    return candidates;
  }

  /** The live rows, or -1 if deletes may have changed their number or another aggregate. */
  long liveRows(int file, List<PlannedDelete> deletes) {
    long live = PlannedDelete.liveRows(manifest.recordCounts()[file], deletes);
    return live <= 0 || onlyRows || deletes.isEmpty() ? live : -1;
  }

  boolean hasAggregates(int file) {
    for (int i = 0; !onlyRows && i < columns.length; i++) {
      AggregateSpec.Aggregate aggregate = aggregates.get(i);
      ColumnStats column = columns[i];
      boolean exact =
          switch (aggregate.kind()) {
            case COUNT_ROWS -> true;
            case COUNT -> nonNullCount(i, file) >= 0;
            case MIN, MAX ->
                column != null
                    && (column.bounds().has(file, Bounds.ONLY_NULLS)
                        || (column.bounds().has(file, Bounds.BOUNDED | Bounds.NO_NANS)
                            && (constant[i]
                                || (aggregate.hasValuesAsBounds()
                                    && manifest.formats()[file] == FileFormat.PARQUET))));
          };
      if (!exact) {
        return false;
      }
    }
    return true;
  }

  long nonNullCount(int aggregate, int file) {
    ColumnStats column = columns[aggregate];
    return column == null ? -1 : column.nonNullCount(file, manifest.recordCounts()[file]);
  }

  /** The vector that holds a file's MIN or MAX, or null if the file has only nulls. */
  @Nullable FlatVector extremes(int aggregate, int file) {
    Bounds bounds = requireNonNull(columns[aggregate]).bounds();
    return bounds.has(file, Bounds.ONLY_NULLS)
        ? null
        : aggregates.get(aggregate).kind() == AggregateSpec.Kind.MAX
            ? bounds.upper()
            : bounds.lower();
  }

  /** The one group of all a file's rows, with byte keys wrapped so that they compare, or null. */
  @Nullable List<@Nullable Object> groupOf(int file) {
    if (groups.isEmpty()) {
      return List.of();
    }
    List<@Nullable Object> keys = new ArrayList<>(groups.size());
    for (List<GroupBounds> group : groups) {
      ValueFunction.Image value = null;
      for (int i = 0; value == null && i < group.size(); i++) {
        GroupBounds known = group.get(i);
        value =
            known.function == null
                ? new ValueFunction.Image(
                    known.bounds.lower().valueAt(file), known.bounds.lower().valueAt(file))
                : known.bounds.constant(file, known.function);
      }
      if (value == null) {
        return null;
      }
      keys.add(value.least() instanceof byte[] bytes ? ByteBuffer.wrap(bytes) : value.least());
    }
    return keys;
  }
}
