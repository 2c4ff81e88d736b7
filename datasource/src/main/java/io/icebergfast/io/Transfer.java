package io.icebergfast.io;

import java.io.EOFException;
import java.io.IOException;
import java.util.Arrays;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.apache.iceberg.hadoop.HadoopInputFile;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.RangeReadable;
import org.apache.iceberg.io.SeekableInputStream;
import org.jspecify.annotations.Nullable;

/** Bytes on their way into one array. After a failure, {@link #read} goes on where it stopped. */
final class Transfer {
  /** The length of a range that runs to the file's real end. */
  static final int TO_END = -1;

  private static final int STEP = 64 << 10;
  // An abort costs the connection, and a new one takes longer than this many bytes do.
  private static final int WORTH_AN_ABORT = 256 << 10;

  private final RemoteFile file;
  private final long offset;
  private final int length;
  private final CountDownLatch aborted = new CountDownLatch(1);
  private volatile byte[] bytes = {};
  private volatile int done;
  private volatile boolean fillsInOrder;
  private @Nullable Thread interruptible;

  Transfer(RemoteFile file, long offset, int length) {
    this.file = file;
    this.offset = offset;
    this.length = length;
  }

  /** Makes one request for what is still missing. */
  byte[] read(FileIO io, HadoopStreams hadoop) throws IOException {
    if (bytes.length == 0) {
      bytes = new byte[length == TO_END ? STEP : length];
    }
    boolean knowsLength = length != TO_END && file.length() >= 0;
    InputFile input =
        knowsLength ? io.newInputFile(file.path(), file.length()) : io.newInputFile(file.path());
    try (SeekableInputStream in =
        knowsLength && input instanceof HadoopInputFile stored
            ? hadoop.newStream(stored)
            : input.newStream()) {
      if (length != TO_END && in instanceof RangeReadable ranges) {
        fillsInOrder = in.getClass().getName().equals("org.apache.iceberg.aws.s3.S3InputStream");
        readRange(ranges);
      } else {
        readStream(in);
      }
    } catch (RuntimeException e) {
      // The SDK reports a wrong checksum like this, after it has handed over the bytes.
      if (SdkFailure.of(e).spoilsBytes()) {
        done = 0;
        bytes = new byte[0];
      }
      // S3 has no empty range: it refuses one that starts at the end, even of an empty object.
      if (length != TO_END || SdkFailure.of(e).status() != FailureKind.RANGE_NOT_SATISFIABLE) {
        throw e;
      }
    }
    return length == TO_END ? Arrays.copyOf(bytes, done) : bytes;
  }

  private void readRange(RangeReadable in) throws IOException {
    try {
      // The S3 client aborts its connection when it is interrupted; others take it badly.
      allowInterrupt(fillsInOrder && length - done > WORTH_AN_ABORT);
      checkNotAborted();
      in.readFully(offset + done, bytes, done, length - done);
    } catch (IOException | RuntimeException e) {
      done = Math.min(progress(), length - 1);
      throw e;
    } finally {
      allowInterrupt(false);
    }
  }

  private void readStream(SeekableInputStream in) throws IOException {
    in.seek(offset + done);
    for (int at = done; at != length; done = at) {
      checkNotAborted();
      if (at == bytes.length) {
        bytes = Arrays.copyOf(bytes, Math.multiplyExact(at, 2));
      }
      int count =
          in.read(
              bytes,
              at,
              length == TO_END ? Math.min(bytes.length - at, WORTH_AN_ABORT) : length - at);
      if (count < 0 && length == TO_END) {
        return;
      } else if (count < 0) {
        throw new EOFException("the file ends before byte " + (offset + length));
      }
      at += count;
    }
  }

  /**
   * At least this many bytes have arrived. {@code readFully} does not say, but the array began as
   * zeros, so all is there up to its last other byte.
   */
  int progress() {
    int known = done;
    byte[] array = bytes;
    int end = fillsInOrder ? array.length : known;
    while (end > known && array[end - 1] == 0) {
      end--;
    }
    return end;
  }

  /**
   * How many timeouts may pass without a sign: one for each 8 MiB, if the client shows no progress.
   */
  int silences() {
    return fillsInOrder ? 1 : 1 + Math.max(0, length - 1) / (8 << 20);
  }

  /** How many bytes there are to move, as far as is known. */
  int size() {
    return length == TO_END ? done : length;
  }

  private synchronized void allowInterrupt(boolean allowed) {
    if (interruptible != null) {
      var unused = Thread.interrupted();
    }
    interruptible = allowed ? Thread.currentThread() : null;
  }

  synchronized void abort() {
    aborted.countDown();
    if (interruptible != null) {
      interruptible.interrupt();
    }
  }

  void checkNotAborted() {
    if (aborted.getCount() == 0) {
      throw new CancellationException();
    }
  }

  /** Waits before a retry, and no longer than until an abort. */
  void pause(long millis) throws InterruptedException {
    var unused = aborted.await(millis, TimeUnit.MILLISECONDS);
  }
}
