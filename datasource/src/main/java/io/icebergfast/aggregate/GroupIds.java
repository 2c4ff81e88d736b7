package io.icebergfast.aggregate;

import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.GroupHashTable;
import io.icebergfast.vector.LongVector;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Numbers the groups from zero. While every key has few values, a row's combination of their codes
 * is looked up in an array, and only a new combination is hashed.
 */
final class GroupIds {
  // The array stays within the processor's cache.
  private static final int MAX_COMBINATIONS = 1 << 16;

  /** Gives one key's values small codes: their dictionary's ids, or else numbers of its own. */
  private static final class Coder {
    private @Nullable GroupHashTable seen;
    private int[] numbers = {};
    // What the codes are relative to, and how many there can be.
    @Nullable Object source;
    int radix;
    int[] codes = numbers;

    /** Returns whether the column has codes. The last one is for null. */
    boolean encode(FlatVector column, boolean mayHash) {
      FlatVector dictionary = column.dictionary();
      if (dictionary != null) {
        source = dictionary;
        radix = dictionary.size() + 1;
        codes = column.ids();
        return true;
      } else if (!mayHash || !(column instanceof LongVector)) {
        return false;
      }
      seen = seen == null ? new GroupHashTable(new FlatVector[] {new LongVector()}, 0) : seen;
      numbers = numbers.length < column.size() ? new int[column.size()] : numbers;
      seen.addAll(new FlatVector[] {column}, numbers);
      source = seen;
      radix = 2 * Integer.highestOneBit(seen.size());
      codes = numbers;
      return true;
    }
  }

  private final FlatVector[] keys;
  private final GroupHashTable table;
  private final List<Coder> coders;
  // Hashing a key apart pays only beside other keys, and only while the combinations are few.
  private boolean mayHashApart;
  // For each combination of codes, its group plus one, or zero.
  private int[] groupOfCombination = {};
  private boolean stale;

  GroupIds(FlatVector[] like) {
    this.keys = Stream.of(like).map(FlatVector::newVector).toArray(FlatVector[]::new);
    this.table = new GroupHashTable(keys, 0);
    this.coders = Stream.generate(Coder::new).limit(like.length).toList();
    this.mayHashApart = like.length > 1;
  }

  /** The keys of each group. */
  FlatVector[] keys() {
    return keys;
  }

  int size() {
    return table.size();
  }

  void assign(FlatVector[] columns, int[] groups) {
    if (!encode(columns)) {
      table.addAll(columns, groups);
      return;
    }
    int count = columns[0].size();
    Arrays.fill(groups, 0, count, 0);
    for (int i = 0; i < columns.length; i++) {
      FlatVector column = columns[i];
      int[] codes = coders.get(i).codes;
      int radix = coders.get(i).radix;
      for (int row = 0; row < count; row++) {
        groups[row] = groups[row] * radix + (column.isNullAt(row) ? radix - 1 : codes[row]);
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
  private boolean encode(FlatVector[] columns) {
    long combinations = 1;
    for (int i = 0; i < columns.length; i++) {
      Coder coder = coders.get(i);
      Object source = coder.source;
      int radix = coder.radix;
      boolean encoded = coder.encode(columns[i], mayHashApart);
      stale |= coder.source != source || coder.radix != radix;
      combinations *= coder.radix;
      if (!encoded || combinations > MAX_COMBINATIONS) {
        mayHashApart = false;
        return false;
      }
    }
    if (stale) {
      groupOfCombination = new int[(int) combinations];
      stale = false;
    }
    return true;
  }

  long weight() {
    return table.weight() + 4L * groupOfCombination.length;
  }
}
