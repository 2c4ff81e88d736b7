package io.icebergfast.read;

import static java.util.Objects.requireNonNull;

import io.icebergfast.config.Options;
import io.icebergfast.io.Range;
import io.icebergfast.metrics.Metric;
import io.icebergfast.parquet.LeafReader;
import io.icebergfast.parquet.PageOffsets;
import io.icebergfast.predicate.Bounds;
import io.icebergfast.predicate.Condition;
import io.icebergfast.predicate.Verdict;
import java.util.BitSet;
import java.util.IdentityHashMap;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Drops the rows of the pages that the column index rules out. */
final class PagePruning implements Step {
  private final RowGroupState state;
  private final IdentityHashMap<Condition.Leaf, byte[]> pageVerdicts = new IdentityHashMap<>();

  PagePruning(RowGroupState state) {
    this.state = state;
  }

  @Override
  public boolean maySkipPages() {
    return !state.condition.isTrue();
  }

  @Override
  public Set<LeafReader> columns() {
    return state.condition.leaves().stream()
        .map(state::stored)
        .filter(Objects::nonNull)
        .collect(Collectors.toSet());
  }

  @Override
  public Stream<@Nullable Range> chooseIndexes() {
    return state.context.isOn(Options.SKIP_PAGES)
        ? columns().stream().map(column -> column.chunk().columnIndex())
        : Stream.empty();
  }

  @Override
  public void start() {
    state.indexes.parsePageIndexes();
    for (Condition.Leaf leaf : state.condition.leaves()) {
      Bounds bounds = state.indexes.pageBounds(state.stored(leaf));
      if (bounds != null) {
        pageVerdicts.put(leaf, bounds.evaluate(leaf));
      }
    }
    BitSet mayMatch = rowsWith(state.condition, Verdict.SOME);
    state.filter = ConditionBinding.withoutFunctions(state);
    state.metrics.begin(state.columnsToRead(), state.candidates);
    state.candidates.and(mayMatch);
    state.metrics.narrow(state.candidates, Metric.PAGES_SKIPPED_BY_BOUNDS);
    if (state.candidates.isEmpty()) {
      // Pages that match may all belong to another task's share.
      state.skip(mayMatch.isEmpty() ? Metric.ROW_GROUPS_SKIPPED_BY_BOUNDS : Metric.ROW_GROUPS_READ);
    } else {
      state.condition = state.condition.given(this::verdictOnCandidates);
    }
  }

  /** How many candidates the column index proves to match. */
  int provenMatches() {
    BitSet proven = rowsWith(state.condition, Verdict.ALL);
    proven.and(state.candidates);
    return proven.cardinality();
  }

  boolean hasMatchingPage(Condition.Leaf leaf) {
    byte[] verdicts = pageVerdicts.getOrDefault(leaf, new byte[0]);
    return IntStream.range(0, verdicts.length).anyMatch(page -> verdicts[page] == Verdict.ALL);
  }

  private BitSet rowsWith(Condition part, byte least) {
    BitSet rows = new BitSet();
    if (part instanceof Condition.Junction junction) {
      rows.set(0, state.group.rowCount(), junction.all());
      junction.parts().stream()
          .map(inner -> rowsWith(inner, least))
          .forEach(junction.all() ? rows::and : rows::or);
      return rows;
    }
    Condition.Leaf leaf = (Condition.Leaf) part;
    byte[] verdicts = pageVerdicts.get(leaf);
    if (verdicts == null) {
      rows.set(0, state.group.rowCount(), least == Verdict.SOME);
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
    return requireNonNull(requireNonNull(state.stored(leaf)).pages().offsets());
  }

  private int verdictOnCandidates(Condition.Leaf leaf) {
    byte[] verdicts = pageVerdicts.get(leaf);
    if (verdicts == null) {
      return Verdict.SOME;
    }
    return pagesOf(leaf).pagesOf(state.candidates).stream()
        .map(page -> verdicts[page])
        .reduce((left, right) -> left == right ? left : Verdict.SOME)
        .orElse(Verdict.SOME);
  }
}
