package io.icebergfast.read;

import static java.util.Objects.requireNonNull;

import io.icebergfast.cache.ReadResources;
import io.icebergfast.io.Range;
import io.icebergfast.io.Slice;
import io.icebergfast.metrics.Counters;
import io.icebergfast.metrics.Metric;
import io.icebergfast.parquet.Footer;
import io.icebergfast.parquet.LeafReader;
import io.icebergfast.parquet.PageOffsets;
import io.icebergfast.parquet.ParquetBounds;
import io.icebergfast.parquet.ParquetFile;
import io.icebergfast.parquet.RowGroup;
import io.icebergfast.plan.PlannedFile;
import io.icebergfast.predicate.Bounds;
import io.icebergfast.vector.OrderedValues;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.types.Types.NestedField;

/**
 * Whether a column's bounds tell its files or pages apart, so that a list of keys could skip some.
 */
public final class Clustering {
  private static final int SAMPLE = 40;

  private record Span(Object lower, Object upper) {}

  private Clustering() {}

  /**
   * Asks the files first, and then the pages of the largest, whose footer a scan will need anyway.
   */
  public static boolean holds(
      ReadResources resources,
      ReadSpec spec,
      NestedField path,
      List<Bounds> ofFiles,
      PlannedFile largest,
      Counters counters) {
    if (areApart(ofFiles)) {
      return true;
    } else if (largest.format() != FileFormat.PARQUET) {
      return false;
    }
    try (ReadContext context = new ReadContext(resources, spec, counters, Metric.Side.DRIVER)) {
      ParquetFile file = new ParquetFile(largest.file(), context.fetcher(), context.cache(), 0);
      Footer footer = context.fetcher().await(file.footer());
      List<Bounds> ofGroups = new ArrayList<>();
      LeafReader first = null;
      for (RowGroup group : footer.rowGroups()) {
        ParquetColumns columns =
            new ParquetColumns(
                context,
                largest,
                new FieldMatcher(footer.schema(), context.nameMapping()),
                group,
                context.newBuffer(file));
        ofGroups.add(columns.bounds(path));
        first = first == null ? columns.stored(path) : first;
      }
      return areApart(ofGroups)
          || (first != null
              && arePagesApart(context, file, first, footer.rowGroups().get(0).rowCount()));
    } catch (RuntimeException e) {
      // The scan will report a file that it cannot read, if it needs that file.
      return false;
    }
  }

  private static boolean arePagesApart(
      ReadContext context, ParquetFile file, LeafReader column, int rows) {
    Range bounds = column.chunk().columnIndex();
    Range offsets = column.chunk().offsetIndex();
    if (bounds == null || offsets == null) {
      return false;
    }
    Map<Range, CompletableFuture<Slice>> indexes = file.indexes(List.of(bounds, offsets));
    PageOffsets pages =
        PageOffsets.parse(
            context.fetcher().await(requireNonNull(indexes.get(offsets))), column.chunk(), rows);
    Bounds ofPages =
        pages == null
            ? null
            : new ParquetBounds(column.column(), column.type(), true)
                .ofPages(
                    context.fetcher().await(requireNonNull(indexes.get(bounds))),
                    column.chunk(),
                    pages);
    return ofPages != null && areApart(List.of(ofPages));
  }

  /** At most half of the pairs in an even sample overlap. */
  private static boolean areApart(List<Bounds> tables) {
    long total = tables.stream().mapToLong(bounds -> bounds.flags().length).sum();
    long step = Math.max(1, total / SAMPLE);
    List<Span> spans = new ArrayList<>();
    long row = 0;
    for (Bounds bounds : tables) {
      for (; row < bounds.flags().length; row += step) {
        if (bounds.has((int) row, Bounds.BOUNDED)) {
          spans.add(
              new Span(
                  requireNonNull(bounds.lower().valueAt((int) row)),
                  requireNonNull(bounds.upper().valueAt((int) row))));
        }
      }
      row -= bounds.flags().length;
    }
    int overlaps = 0;
    for (int i = 0; i < spans.size(); i++) {
      for (int j = 0; j < i; j++) {
        overlaps += overlap(spans.get(i), spans.get(j)) ? 1 : 0;
      }
    }
    return spans.size() > 1 && 4 * overlaps <= spans.size() * (spans.size() - 1);
  }

  /** Neighbours in sorted data share an end, which does not count. */
  private static boolean overlap(Span left, Span right) {
    return (OrderedValues.compare(left.lower, right.upper) < 0
            && OrderedValues.compare(right.lower, left.upper) < 0)
        || (OrderedValues.compare(left.lower, right.lower) == 0
            && OrderedValues.compare(left.upper, right.upper) == 0);
  }
}
