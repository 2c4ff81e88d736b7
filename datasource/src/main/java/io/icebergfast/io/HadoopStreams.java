package io.icebergfast.io;

import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FilterFileSystem;
import org.apache.hadoop.util.functional.FutureIO;
import org.apache.iceberg.hadoop.HadoopInputFile;
import org.apache.iceberg.io.SeekableInputStream;
import org.jspecify.annotations.Nullable;

/**
 * One reader's files in Hadoop's file systems. An open usually costs a request, so the ranges of a
 * file share one stream.
 */
final class HadoopStreams implements AutoCloseable {
  // A stream may hold a connection, and megabytes of buffer.
  private static final int MOST_IDLE = 4;
  // A positioned read returns when it is complete, and deadlines need to see progress.
  private static final int LONGEST_READ = 8 << 20;

  private static final class SharedFile {
    int readers;
    private @Nullable FSDataInputStream stream;

    synchronized FSDataInputStream open(HadoopInputFile file) throws IOException {
      if (stream == null && file.getFileSystem() instanceof FilterFileSystem wrapper) {
        // Its openFile may pass by a subclass's open.
        stream = wrapper.open(file.getPath());
      } else if (stream == null) {
        // Without the policy, S3A and its kin would ask for all the rest of the file.
        stream =
            FutureIO.awaitFuture(
                file.getFileSystem()
                    .openFile(file.getPath())
                    .opt("fs.option.openfile.length", String.valueOf(file.getLength()))
                    .opt("fs.option.openfile.read.policy", "random")
                    .opt("fs.s3a.experimental.input.fadvise", "random")
                    .build());
      }
      return stream;
    }

    synchronized void close() {
      org.apache.hadoop.io.IOUtils.closeStream(stream);
    }
  }

  private final Map<Object, SharedFile> files =
      new LinkedHashMap<>(16, 0.75f, /* accessOrder= */ true);
  private int mostIdle = MOST_IDLE;

  /** A stream for one range of a file whose length is known. */
  SeekableInputStream newStream(HadoopInputFile file) {
    // S3A serves a stream's reads one at a time, and opens a file of known length without a
    // request.
    boolean shares =
        !file.getFileSystem().getClass().getName().equals("org.apache.hadoop.fs.s3a.S3AFileSystem");
    Object key = shares ? file.location() : new Object();
    SharedFile shared = acquire(key);
    return new SeekableInputStream() {
      private long position;

      @Override
      public long getPos() {
        return position;
      }

      @Override
      public void seek(long target) {
        position = target;
      }

      @Override
      public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
      }

      @Override
      public int read(byte[] into, int offset, int length) throws IOException {
        boolean failed = true;
        try {
          FSDataInputStream in = shared.open(file);
          int count = Math.min(length, LONGEST_READ);
          if (shares) {
            in.readFully(position, into, offset, count);
          } else {
            in.seek(position);
            count = in.read(into, offset, length);
          }
          position += Math.max(0, count);
          failed = false;
          return count;
        } finally {
          if (failed) {
            // A retry gets a new stream.
            forget(key, shared);
          }
        }
      }

      @Override
      public void close() {
        if (!shares) {
          forget(key, shared);
        }
        release(key, shared);
      }
    };
  }

  private synchronized SharedFile acquire(Object key) {
    SharedFile shared = files.computeIfAbsent(key, unused -> new SharedFile());
    shared.readers++;
    return shared;
  }

  /** Gives later requests a new stream, because this file's may hang. Its last reader closes it. */
  synchronized void abandon(String path) {
    files.computeIfPresent(path, (key, file) -> file.readers > 0 ? null : file);
  }

  private synchronized void forget(Object key, SharedFile shared) {
    files.remove(key, shared);
  }

  private void release(Object key, SharedFile shared) {
    boolean unused;
    synchronized (this) {
      unused = --shared.readers == 0 && !shared.equals(files.get(key));
    }
    if (unused) {
      shared.close();
    }
    closeIdle();
  }

  private void closeIdle() {
    List<SharedFile> surplus;
    synchronized (this) {
      List<SharedFile> idle = files.values().stream().filter(file -> file.readers == 0).toList();
      surplus = idle.subList(0, Math.max(0, idle.size() - mostIdle));
      files.values().removeAll(surplus);
    }
    surplus.forEach(SharedFile::close);
  }

  /** Closes each stream as soon as no request uses it. */
  @Override
  public void close() {
    synchronized (this) {
      mostIdle = 0;
    }
    closeIdle();
  }
}
