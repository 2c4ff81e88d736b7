package io.icebergfast.parquet;

import io.icebergfast.vector.FlatVector;
import java.util.function.IntSupplier;
import org.apache.iceberg.types.Type;

/** The memory in which one task decodes one column, for all its files and row groups. */
public final class ColumnBuffers {
  /**
   * What a decoded entry takes: 8 bytes of value, 4 each for two levels and two indexes, and slack.
   */
  public static final int ENTRY_BYTES = 32;

  final IntSupplier entryLimit;
  final Page page;
  final Levels levels = new Levels();
  final FlatVector vector;
  int[] indexes = {};

  /** {@code entryLimit} says how many entries of a page may be decoded at once. */
  public ColumnBuffers(Type type, Decompressor decompressor, IntSupplier entryLimit) {
    this.entryLimit = entryLimit;
    this.page = new Page(decompressor, type);
    this.vector = FlatVector.of(type);
  }
}
