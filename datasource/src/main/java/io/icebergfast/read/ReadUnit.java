package io.icebergfast.read;

import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/**
 * The unit that is fetched ahead and then decoded: a row group, or a whole file that stock reads.
 */
interface ReadUnit extends AutoCloseable {
  /** How far a part may go in one {@link #advance}. */
  enum Turn {
    /** It is next, so it may wait for bytes. */
    HEAD,
    /**
     * The head is waiting, so this one may use the thread and the buffers on bytes that have
     * arrived.
     */
    IDLE,
    /** It may only send requests and look at indexes. */
    BACKGROUND
  }

  /**
   * Takes the steps that its bytes allow, holding up to {@code allowance} bytes. Returns whether it
   * can be read.
   */
  boolean advance(long allowance, Turn turn);

  /** The next batch, which may be empty, or null at the end. */
  @Nullable ColumnarBatch next();

  /** The bytes of the read-ahead budget that it holds. */
  long held();

  @Override
  void close();
}
