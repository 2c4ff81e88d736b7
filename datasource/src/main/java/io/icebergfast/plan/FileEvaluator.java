package io.icebergfast.plan;

import static java.util.Objects.requireNonNull;

import io.icebergfast.config.Options;
import io.icebergfast.manifest.Manifest;
import io.icebergfast.manifest.ManifestList;
import io.icebergfast.manifest.PartitionEvaluator;
import io.icebergfast.manifest.PartitionLayout;
import io.icebergfast.metrics.Counters;
import io.icebergfast.metrics.Metric;
import io.icebergfast.predicate.Bounds;
import io.icebergfast.predicate.Condition;
import io.icebergfast.predicate.Verdict;
import io.icebergfast.table.PinnedTable;
import io.icebergfast.vector.FlatVector;
import java.util.IdentityHashMap;

/** Evaluates a condition on manifests and files, and counts what that skips. */
final class FileEvaluator {
  private final PinnedTable table;
  private final Condition condition;
  private final Counters counters;
  private final PartitionEvaluator partitionEvaluator;
  private final boolean byPartition;
  private final boolean byBounds;
  private final PartitionCount partitionsSkipped = new PartitionCount();

  FileEvaluator(PinnedTable table, Condition condition, Counters counters) {
    this.table = table;
    this.condition = condition;
    this.counters = counters;
    this.partitionEvaluator = new PartitionEvaluator(table.types());
    this.byPartition = table.settings().get(Options.SKIP_PARTITIONS);
    this.byBounds = table.settings().get(Options.SKIP_FILES);
  }

  byte[] manifests(ManifestList list) {
    return byPartition
        ? list.evaluate(condition, partitionEvaluator)
        : Verdict.filled(list.manifests().size(), Verdict.SOME);
  }

  byte[] files(Manifest manifest, boolean onlyAdded) {
    int size = manifest.size();
    PartitionLayout layout = table.types().layout(manifest.specId());
    IdentityHashMap<Condition.Leaf, byte[]> ofLeaf = new IdentityHashMap<>();
    for (Condition.Leaf leaf : condition.leaves()) {
      ofLeaf.put(
          leaf,
          byPartition
              ? partitionEvaluator.evaluate(leaf, manifest.specId(), manifest.partitions(), size)
              : Verdict.filled(size, Verdict.SOME));
    }
    byte[] ofPartition = condition.verdicts(size, leaf -> requireNonNull(ofLeaf.get(leaf)).clone());
    byte[] verdicts =
        condition.verdicts(
            size,
            leaf -> refine(leaf, requireNonNull(ofLeaf.get(leaf)), ofPartition, manifest, layout));
    FlatVector[] values = manifest.partitionValues();
    long skippedByPartition = 0;
    long skippedByBounds = 0;
    for (int file = 0; file < size; file++) {
      if (ofPartition[file] == Verdict.NONE) {
        partitionsSkipped.add(layout, values, file);
      }
      if (onlyAdded && !manifest.added().get(file)) {
        verdicts[file] = Verdict.NONE;
      } else if (ofPartition[file] == Verdict.NONE) {
        skippedByPartition++;
      } else if (verdicts[file] == Verdict.NONE) {
        skippedByBounds++;
      }
    }
    counters.add(Metric.FILES_SKIPPED_BY_PARTITION, skippedByPartition);
    counters.add(Metric.FILES_SKIPPED_BY_BOUNDS, skippedByBounds);

    return verdicts;
  }

  private byte[] refine(
      Condition.Leaf leaf,
      byte[] verdicts,
      byte[] ofPartition,
      Manifest manifest,
      PartitionLayout layout) {
    boolean applies =
        byBounds
            && leaf.transform().equals(Condition.IDENTITY)
            && layout.identityOf(leaf.fieldId()) < 0;
    Bounds bounds = applies ? manifest.bounds(leaf.fieldId(), layout) : null;
    for (int file = 0; bounds != null && file < verdicts.length; file++) {
      if (verdicts[file] == Verdict.SOME && ofPartition[file] == Verdict.SOME) {
        verdicts[file] = bounds.evaluate(leaf, file);
      }
    }
    return verdicts;
  }

  long partitionsSkipped() {
    return partitionsSkipped.size();
  }
}
