package io.icebergfast.read;

import static java.util.Objects.requireNonNull;

import io.icebergfast.config.Options;
import io.icebergfast.io.Range;
import io.icebergfast.io.RangeBuffer;
import io.icebergfast.io.RequestPlanner;
import io.icebergfast.metrics.Metric;
import io.icebergfast.parquet.LeafReader;
import io.icebergfast.predicate.Bounds;
import io.icebergfast.predicate.Condition;
import io.icebergfast.predicate.Verdict;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Rules out the tests that no value of a complete dictionary passes. */
final class DictionaryPruning implements Step {
  // With less than this to save, the dictionaries' own round trip does not pay.
  private static final long MIN_BYTES_TO_SAVE = 32 << 10;

  private final RowGroupState state;
  private final PagePruning pages;
  private final Map<RangeBuffer.Cursor, List<Range>> ranges = new HashMap<>();

  DictionaryPruning(RowGroupState state, PagePruning pages) {
    this.state = state;
    this.pages = pages;
  }

  @Override
  public void start() {
    List<Condition.Leaf> leaves =
        state.condition.leaves().stream().filter(this::mayRuleOut).toList();
    if (!leaves.isEmpty()
        && (state.bytes.holdsWholeFile()
            || LeafReaders.size(state.columnsToRead(), state.candidates) >= MIN_BYTES_TO_SAVE)) {
      for (Condition.Leaf leaf : leaves) {
        LeafReader column = requireNonNull(state.stored(leaf));
        ranges.put(
            column.pages().cursor(), List.of(requireNonNull(column.chunk().completeDictionary())));
      }
      state.bytes.plan(ranges, RequestPlanner.Pace.PARALLEL);
    }
  }

  @Override
  public boolean resume(long allowance, ReadUnit.Turn turn) {
    if (!ranges.isEmpty()) {
      state.bytes.fetchAhead(allowance);
      // Decoded dictionaries count as read ahead, so they wait for room.
      if (!(turn == ReadUnit.Turn.HEAD
          ? state.bytes.isIdle()
          : allowance > 0 && state.bytes.hasArrived())) {
        return false;
      }
      state.prune(
          Metric.ROW_GROUPS_SKIPPED_BY_DICTIONARY,
          leaf -> mayRuleOut(leaf) && !hasMatch(leaf) ? Verdict.NONE : Verdict.SOME);
    }
    return true;
  }

  private boolean mayRuleOut(Condition.Leaf leaf) {
    LeafReader column = state.stored(leaf);
    if (column == null
        || !state.context.isOn(Options.SKIP_BY_DICTIONARY)
        || column.chunk().completeDictionary() == null
        || !column.needsListedValue(leaf)) {
      return false;
    }
    // A bound or a whole page that matches shows the value to be there, and saves the round trip.
    Bounds bounds = state.bounds(leaf);
    boolean boundMatches =
        bounds.has(0, Bounds.BOUNDED)
            && (leaf.values().contains(bounds.lower(), 0)
                || leaf.values().contains(bounds.upper(), 0));
    return !boundMatches && !pages.hasMatchingPage(leaf);
  }

  private boolean hasMatch(Condition.Leaf leaf) {
    boolean[] matches = requireNonNull(state.stored(leaf)).dictionaryMatches(leaf);
    return IntStream.range(0, matches.length).anyMatch(id -> matches[id]);
  }
}
