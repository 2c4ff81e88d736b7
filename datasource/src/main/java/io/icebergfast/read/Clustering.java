package io.icebergfast.read;

import static java.util.Objects.requireNonNull;

import io.icebergfast.cache.ReadResources;
import io.icebergfast.metrics.Counters;
import io.icebergfast.metrics.Metric;
import io.icebergfast.parquet.Footer;
import io.icebergfast.parquet.LeafReader;
import io.icebergfast.parquet.ParquetFile;
import io.icebergfast.plan.PlannedFile;
import io.icebergfast.predicate.Bounds;
import io.icebergfast.vector.OrderedValues;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.types.Types.NestedField;

/** Whether a column's files or pages have distinct ranges, so that join keys could skip some. */
public final class Clustering {
  private static final int SAMPLE = 40;

  private record Span(Object lower, Object upper) {}

  private Clustering() {}

  /** Checks the files' bounds, and then the row groups and pages of the largest file. */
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
      OpenFile open = OpenFile.of(context, largest, file, footer, Deletes.NONE);
      List<ParquetColumns> groups =
          footer.rowGroups().stream()
              .map(group -> new ParquetColumns(context, open, group))
              .toList();
      return areApart(groups.stream().map(group -> group.bounds(path)).toList())
          || (!groups.isEmpty() && arePagesApart(groups.get(0), path));
    } catch (RuntimeException e) {
      // The scan will report a file that it cannot read, if it needs that file.
      return false;
    }
  }

  private static boolean arePagesApart(ParquetColumns group, NestedField path) {
    LeafReader column = group.stored(path);
    if (column == null
        || column.chunk().columnIndex() == null
        || column.chunk().offsetIndex() == null) {
      return false;
    }
    RowGroupIndexes indexes = new RowGroupIndexes(group);
    indexes.request(Set.of(column), Stream.of(column.chunk().columnIndex()));
    indexes.parsePageIndexes();
    Bounds ofPages = indexes.pageBounds(column);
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
