package io.icebergfast.read;

import static java.util.Objects.requireNonNull;

import io.icebergfast.config.Options;
import io.icebergfast.io.Range;
import io.icebergfast.io.Slice;
import io.icebergfast.parquet.BloomProbe;
import io.icebergfast.parquet.LeafReader;
import io.icebergfast.parquet.PageOffsets;
import io.icebergfast.parquet.ParquetBounds;
import io.icebergfast.parquet.ParquetFile;
import io.icebergfast.parquet.RowGroup;
import io.icebergfast.plan.PlannedFile;
import io.icebergfast.predicate.Bounds;
import io.icebergfast.predicate.Condition;
import io.icebergfast.predicate.FunctionInverter;
import io.icebergfast.predicate.ValueSet;
import io.icebergfast.predicate.Verdict;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Narrows a row group to its candidate rows, and the filter to what is still in doubt there: by
 * chunk bounds, then by bloom filters and the column index, then by dictionaries.
 */
final class RowGroupPruner {
  private static final int LEAST_PROBES = 16;
  // Enough to find both ends of a few ranges to the microsecond.
  private static final int MOST_PROBES = 400;

  private final ReadContext context;
  private final ParquetFile file;
  private final RowGroup group;
  private final ParquetColumns columns;
  private final boolean withoutNans;
  private final IdentityHashMap<Condition.Leaf, BloomProbe> blooms = new IdentityHashMap<>();
  private final IdentityHashMap<Condition.Leaf, byte[]> pageVerdicts = new IdentityHashMap<>();
  private final Set<LeafReader> indexed = new LinkedHashSet<>();
  private Map<Range, CompletableFuture<Slice>> indexes = Map.of();
  private Condition condition;
  private @Nullable LeafReader ranked;
  private TopNPageOrder.@Nullable Pages rankedPages;

  RowGroupPruner(
      ReadContext context,
      ParquetFile file,
      PlannedFile data,
      RowGroup group,
      ParquetColumns columns) {
    this.context = context;
    this.file = file;
    this.group = group;
    this.columns = columns;
    this.withoutNans = data.withoutNans();
    this.condition = data.matchesAll() ? Condition.TRUE : context.spec().filter();
  }

  /** What is left of the filter. It is right only for the candidate rows. */
  Condition condition() {
    return condition;
  }

  /**
   * The condition as a reader can run it, keeping at least the same rows. Unless it is wanted
   * {@code toRun}, it only names the same columns.
   */
  Condition onRows(boolean toRun) {
    // A probe costs Spark about as much as a row does.
    int probes = Math.min(MOST_PROBES, Math.max(LEAST_PROBES, group.rowCount() / 16));
    return condition.replace(
        leaf ->
            leaf.function() == null
                ? leaf
                : toRun
                    ? FunctionInverter.of(leaf, bounds(leaf), probes)
                    : new Condition.Leaf(leaf.fieldId(), ValueSet.ALL, false));
  }

  private Bounds bounds(Condition.Leaf leaf) {
    return columns.bounds(context.spec().filterColumn(leaf.fieldId()));
  }

  private @Nullable LeafReader stored(Condition.Leaf leaf) {
    return columns.stored(context.spec().filterColumn(leaf.fieldId()));
  }

  private ParquetBounds statistics(LeafReader column) {
    return new ParquetBounds(column.column(), column.type(), withoutNans);
  }

  void applyChunkBounds() {
    condition =
        condition.given(
            leaf ->
                context.isOn(Options.SKIP_ROW_GROUPS) || stored(leaf) == null
                    ? bounds(leaf).evaluate(leaf, 0)
                    : Verdict.SOME);
  }

  /** Asks for the filter's indexes, and for the offset indexes of the other leaves. */
  void requestIndexes(Set<LeafReader> others, @Nullable LeafReader firstSortKey) {
    List<@Nullable Range> ranges = new ArrayList<>();
    ranked = context.isOn(Options.SKIP_PAGES) ? firstSortKey : null;
    ranges.add(ranked == null ? null : ranked.chunk().columnIndex());
    indexed.addAll(others);
    for (Condition.Leaf leaf : condition.leaves()) {
      LeafReader column = stored(leaf);
      if (column == null) {
        continue;
      }
      indexed.add(column);
      ranges.add(context.isOn(Options.SKIP_PAGES) ? column.chunk().columnIndex() : null);
      boolean hasBloom =
          context.isOn(Options.SKIP_BY_BLOOM)
              && leaf.function() == null
              && column.chunk().bloomFilter() != null
              && !mayMatchNull(leaf, column);
      BloomProbe probe =
          hasBloom ? BloomProbe.of(column.column(), column.type(), leaf.values()) : null;
      if (probe != null) {
        blooms.put(leaf, probe);
        ranges.add(column.chunk().bloomFilter());
      }
    }
    indexed.forEach(column -> ranges.add(column.chunk().offsetIndex()));
    indexes = file.indexes(ranges.stream().filter(Objects::nonNull).toList());
  }

  private static boolean mayMatchNull(Condition.Leaf leaf, LeafReader column) {
    return leaf.matchesNull() && column.chunk().nullCount() != 0;
  }

  boolean indexesArrived() {
    return indexes.values().stream().allMatch(CompletableFuture::isDone);
  }

  private @Nullable Slice index(@Nullable Range range) {
    CompletableFuture<Slice> bytes = range == null ? null : indexes.get(range);
    return bytes == null ? null : context.fetcher().await(bytes);
  }

  void applyBloomFilters() throws IOException {
    Set<Condition.Leaf> absent = Collections.newSetFromMap(new IdentityHashMap<>());
    for (Map.Entry<Condition.Leaf, BloomProbe> probe : blooms.entrySet()) {
      Slice filter = index(requireNonNull(stored(probe.getKey())).chunk().bloomFilter());
      if (filter != null && !probe.getValue().mayBeIn(filter)) {
        absent.add(probe.getKey());
      }
    }
    condition = condition.given(leaf -> absent.contains(leaf) ? Verdict.NONE : Verdict.SOME);
  }

  /**
   * Gives the readers their offset indexes, and returns the rows of the pages that may match, or
   * null for all.
   */
  @Nullable BitSet applyPageIndexes() {
    for (LeafReader column : indexed) {
      Slice offsets = index(column.chunk().offsetIndex());
      column
          .pages()
          .useOffsets(
              offsets == null
                  ? null
                  : PageOffsets.parse(offsets, column.chunk(), group.rowCount()));
    }
    for (Condition.Leaf leaf : condition.leaves()) {
      TopNPageOrder.Pages pages = boundsOfPages(stored(leaf));
      if (pages != null) {
        pageVerdicts.put(leaf, pages.bounds().evaluate(leaf));
      }
    }
    rankedPages = boundsOfPages(ranked);
    indexes = Map.of();
    return condition.isTrue() ? null : rowsWith(condition, Verdict.SOME);
  }

  private TopNPageOrder.@Nullable Pages boundsOfPages(@Nullable LeafReader column) {
    PageOffsets pages = column == null ? null : column.pages().offsets();
    Slice index = column == null ? null : index(column.chunk().columnIndex());
    Bounds bounds =
        column == null || pages == null || index == null
            ? null
            : statistics(column).ofPages(index, column.chunk(), pages);
    return pages == null || bounds == null
        ? null
        : new TopNPageOrder.Pages(bounds, pages.firstRows());
  }

  TopNPageOrder.@Nullable Pages boundsOfRankedPages() {
    return rankedPages;
  }

  /** The rows that the column index proves to match. */
  BitSet certainRows() {
    return rowsWith(condition, Verdict.ALL);
  }

  private BitSet rowsWith(Condition part, byte least) {
    BitSet rows = new BitSet();
    if (part instanceof Condition.Junction junction) {
      rows.set(0, group.rowCount(), junction.all());
      junction.parts().stream()
          .map(inner -> rowsWith(inner, least))
          .forEach(junction.all() ? rows::and : rows::or);
      return rows;
    }
    Condition.Leaf leaf = (Condition.Leaf) part;
    byte[] verdicts = pageVerdicts.get(leaf);
    if (verdicts == null) {
      rows.set(0, group.rowCount(), least == Verdict.SOME);
      return rows;
    }
    int[] firstRows = pagesOf(leaf).firstRows();
    for (int page = 0; page < verdicts.length; page++) {
      if (verdicts[page] >= least) {
        rows.set(firstRows[page], firstRows[page + 1]);
      }
    }
    return rows;
  }

  private PageOffsets pagesOf(Condition.Leaf leaf) {
    return requireNonNull(requireNonNull(stored(leaf)).pages().offsets());
  }

  /** Drops the tests that all the pages of these rows settle alike. */
  void narrowTo(BitSet rows) {
    condition =
        condition.given(
            leaf -> {
              byte[] verdicts = pageVerdicts.get(leaf);
              int[] distinct =
                  verdicts == null
                      ? new int[0]
                      : pagesOf(leaf).pagesOf(rows).stream()
                          .map(page -> verdicts[page])
                          .distinct()
                          .toArray();
              return distinct.length == 1 ? distinct[0] : Verdict.SOME;
            });
  }

  /** The readers whose dictionaries could rule the row group out. */
  Set<LeafReader> tellingDictionaries() {
    return condition.leaves().stream()
        .filter(this::isInDoubt)
        .map(leaf -> requireNonNull(stored(leaf)))
        .collect(Collectors.toCollection(LinkedHashSet::new));
  }

  private boolean isInDoubt(Condition.Leaf leaf) {
    LeafReader column = stored(leaf);
    if (column == null
        || !context.isOn(Options.SKIP_BY_DICTIONARY)
        || leaf.function() != null
        || column.chunk().completeDictionary() == null
        || mayMatchNull(leaf, column)) {
      return false;
    }
    // A bound or a whole page that matches shows the value to be there, and saves the round trip.
    Bounds bounds = statistics(column).ofChunk(column.chunk());
    boolean boundMatches =
        bounds.has(0, Bounds.BOUNDED)
            && (leaf.values().contains(bounds.lower(), 0)
                || leaf.values().contains(bounds.upper(), 0));
    byte[] verdicts = pageVerdicts.getOrDefault(leaf, new byte[0]);
    return !boundMatches
        && IntStream.range(0, verdicts.length).noneMatch(page -> verdicts[page] == Verdict.ALL);
  }

  void applyDictionaries() {
    condition =
        condition.given(
            leaf -> {
              if (!isInDoubt(leaf)) {
                return Verdict.SOME;
              }
              boolean[] matches = requireNonNull(stored(leaf)).dictionaryMatches(leaf);
              return IntStream.range(0, matches.length).anyMatch(id -> matches[id])
                  ? Verdict.SOME
                  : Verdict.NONE;
            });
  }
}
