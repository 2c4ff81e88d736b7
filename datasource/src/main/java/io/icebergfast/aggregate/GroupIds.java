package io.icebergfast.aggregate;

import static java.util.Objects.requireNonNull;

import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.GroupHashTable;
import java.util.Arrays;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Numbers the groups from zero. Where keys come from small dictionaries, their ids do so. */
final class GroupIds {
  // The table of combinations stays within the processor's cache.
  private static final int MAX_COMBINATIONS = 1 << 16;

  private final FlatVector[] keys;
  private final GroupHashTable table;
  private final @Nullable FlatVector[] dictionaries;
  // For each combination of those dictionaries' ids and null, its group plus one, or zero.
  private int[] groupOfCombination = {};

  GroupIds(FlatVector[] like) {
    this.keys = Stream.of(like).map(FlatVector::newVector).toArray(FlatVector[]::new);
    this.table = new GroupHashTable(keys, 0);
    this.dictionaries = new FlatVector[like.length];
  }

  /** The keys of each group. */
  FlatVector[] keys() {
    return keys;
  }

  int size() {
    return table.size();
  }

  void assign(FlatVector[] columns, int[] groups) {
    if (!useDictionaries(columns)) {
      table.addAll(columns, groups);
      return;
    }
    int count = columns[0].size();
    Arrays.fill(groups, 0, count, 0);
    for (FlatVector column : columns) {
      int[] ids = column.ids();
      int nullId = requireNonNull(column.dictionary()).size();
      for (int row = 0; row < count; row++) {
        groups[row] = groups[row] * (nullId + 1) + (column.isNullAt(row) ? nullId : ids[row]);
      }
    }
    int[] known = groupOfCombination;
    for (int row = 0; row < count; row++) {
      if (known[groups[row]] == 0) {
        known[groups[row]] = table.add(columns, row) + 1;
      }
      groups[row] = known[groups[row]] - 1;
    }
  }

  @SuppressWarnings("ReferenceEquality")
  private boolean useDictionaries(FlatVector[] columns) {
    long combinations = 1;
    boolean same = true;
    for (int i = 0; i < columns.length; i++) {
      FlatVector dictionary = columns[i].dictionary();
      if (dictionary == null || (combinations *= dictionary.size() + 1) > MAX_COMBINATIONS) {
        return false;
      }
      same &= dictionary == dictionaries[i];
    }
    if (!same) {
      Arrays.setAll(dictionaries, i -> columns[i].dictionary());
      groupOfCombination = new int[(int) combinations];
    }
    return true;
  }

  long weight() {
    return table.weight() + 4L * groupOfCombination.length;
  }
}
