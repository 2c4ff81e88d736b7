package io.icebergfast.read;

import static java.util.Objects.requireNonNull;

import io.icebergfast.config.Options;
import io.icebergfast.io.Range;
import io.icebergfast.io.Slice;
import io.icebergfast.metrics.Metric;
import io.icebergfast.parquet.BloomProbe;
import io.icebergfast.parquet.LeafReader;
import io.icebergfast.predicate.Condition;
import io.icebergfast.predicate.Verdict;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.IdentityHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Rules out the equality and IN tests whose values a bloom filter lacks. */
final class BloomFilterPruning implements Step {
  private final RowGroupState state;
  private final IdentityHashMap<Condition.Leaf, BloomProbe> probes = new IdentityHashMap<>();

  BloomFilterPruning(RowGroupState state) {
    this.state = state;
  }

  @Override
  public Stream<@Nullable Range> chooseIndexes() {
    for (Condition.Leaf leaf : state.condition.leaves()) {
      LeafReader column = state.stored(leaf);
      if (column != null
          && state.context.isOn(Options.SKIP_BY_BLOOM)
          && column.chunk().bloomFilter() != null
          && column.needsListedValue(leaf)) {
        probes.computeIfAbsent(
            leaf, unused -> BloomProbe.of(column.column(), column.type(), leaf.values()));
      }
    }
    return probes.keySet().stream().map(this::rangeOf);
  }

  private @Nullable Range rangeOf(Condition.Leaf leaf) {
    return requireNonNull(state.stored(leaf)).chunk().bloomFilter();
  }

  @Override
  public void start() {
    state.prune(Metric.ROW_GROUPS_SKIPPED_BY_BLOOM, this::evaluate);
  }

  private byte evaluate(Condition.Leaf leaf) {
    BloomProbe probe = probes.get(leaf);
    Slice filter = probe == null ? null : state.indexes.bytesOf(rangeOf(leaf));
    try {
      return probe == null || filter == null || probe.mayBeIn(filter) ? Verdict.SOME : Verdict.NONE;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
