package io.icebergfast.read;

import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/** What is fetched ahead and then decoded: a row group, or an ORC or Avro file. */
interface ReadUnit extends AutoCloseable {
  /** What a unit may do in one {@link #advance}, by its place in the task's queue. */
  enum Turn {
    /** It is next, so it may wait for bytes. */
    HEAD,
    /** The first unit is waiting, so this one may decode bytes that have arrived. */
    IDLE,
    /** It may only send requests and look at indexes. */
    BACKGROUND
  }

  /** Works and fetches within {@code allowance} bytes. Returns whether it can be read. */
  boolean advance(long allowance, Turn turn);

  /** The next batch, which may be empty, or null at the end. */
  @Nullable ColumnarBatch next();

  /** The bytes of the read-ahead budget that it holds. */
  long held();

  @Override
  void close();
}
