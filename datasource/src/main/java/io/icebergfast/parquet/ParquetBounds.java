package io.icebergfast.parquet;

import io.icebergfast.config.Limits;
import io.icebergfast.io.Slice;
import io.icebergfast.predicate.Bounds;
import io.icebergfast.vector.BytesVector;
import io.icebergfast.vector.FlatVector;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.parquet.format.ColumnIndex;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.SchemaElement;
import org.jspecify.annotations.Nullable;

/** The statistics of a column that does not repeat, as {@link Bounds}. */
public final class ParquetBounds {
  private final SchemaElement column;
  private final boolean required;
  private final Type type;
  private final TypeAdapter adapter;
  private final int typeFlags;

  /** Parquet counts no NaNs, so {@code withoutNans} is what the manifest knows. */
  public ParquetBounds(SchemaNode column, Type type, boolean withoutNans) {
    this.column = column.element();
    this.required = column.definition() == 0;
    this.type = type;
    this.adapter = TypeAdapter.of(this.column, type);
    this.typeFlags = withoutNans ? Bounds.NO_NANS : Bounds.flagsOf(type);
  }

  public Bounds ofChunk(Chunk chunk) {
    int flags = flags(chunk.nullCount(), chunk.valueCount());
    return bounds(
        new byte[] {(byte) flags},
        Collections.singletonList(chunk.min()),
        Collections.singletonList(chunk.max()));
  }

  /** Returns null for an index that does not match the offset index. */
  public @Nullable Bounds ofPages(Slice columnIndex, Chunk chunk, PageOffsets pages) {
    ColumnIndex index = Thrift.read(columnIndex.stream(), new ColumnIndex());
    int size = pages.size();
    if (index.null_pages.size() != size
        || index.min_values.size() != size
        || index.max_values.size() != size
        || (index.isSetNull_counts() && index.null_counts.size() != size)) {
      return null;
    }
    byte[] flags = new byte[size];
    List<byte @Nullable []> lower = new ArrayList<>();
    List<byte @Nullable []> upper = new ArrayList<>();
    for (int page = 0; page < size; page++) {
      // Writers with statistics off have marked pages as null, so the count has to agree.
      long nulls = index.isSetNull_counts() ? index.null_counts.get(page) : -1;
      boolean bounded = chunk.ordered() && !index.null_pages.get(page);
      flags[page] =
          (byte)
              flags(
                  index.null_pages.get(page) && nulls == 0 ? -1 : nulls,
                  pages.firstRows()[page + 1] - pages.firstRows()[page]);
      lower.add(bounded ? ByteBuffers.toByteArray(index.min_values.get(page)) : null);
      upper.add(bounded ? ByteBuffers.toByteArray(index.max_values.get(page)) : null);
    }
    return bounds(flags, lower, upper);
  }

  private int flags(long nulls, long rows) {
    return typeFlags
        | (required || nulls == 0 ? Bounds.NO_NULLS : nulls == rows ? Bounds.ONLY_NULLS : 0);
  }

  private Bounds bounds(
      byte[] flags, List<byte @Nullable []> lower, List<byte @Nullable []> upper) {
    FlatVector lowerValues = FlatVector.forValuesOf(type);
    FlatVector upperValues = FlatVector.forValuesOf(type);
    ValueDecoder decoder = new ValueDecoder(Limits.DEFAULTS);
    TypeAdapter.Scratch scratch = new TypeAdapter.Scratch();
    for (int row = 0; row < flags.length; row++) {
      Object least = decode(lower.get(row), decoder, scratch);
      Object greatest = decode(upper.get(row), decoder, scratch);
      lowerValues.fill(least, 1);
      upperValues.fill(greatest, 1);
      flags[row] = (byte) (flags[row] | (least != null && greatest != null ? Bounds.BOUNDED : 0));
    }
    return new Bounds(flags, lowerValues, upperValues).withoutInvalid(type);
  }

  private @Nullable Object decode(
      byte @Nullable [] bound, ValueDecoder decoder, TypeAdapter.Scratch scratch) {
    // INT96 has no agreed order, and unsigned numbers have had two.
    if (bound == null || adapter == TypeAdapter.INT96 || TypeAdapter.isUnsigned(column)) {
      return null;
    }
    int width = ValueDecoder.width(column);
    FlatVector stored;
    if (ValueDecoder.storesBytes(column) && adapter == TypeAdapter.SAME) {
      return bound;
    } else if (width < 0 && adapter != TypeAdapter.UUID_TEXT) {
      stored = new BytesVector();
      stored.append(bound);
    } else if (bound.length == width) {
      stored = decoder.decode(column, Encoding.PLAIN, Slice.of(bound), 1);
    } else {
      return null;
    }
    return adapter.apply(stored, scratch).valueAt(0);
  }
}
