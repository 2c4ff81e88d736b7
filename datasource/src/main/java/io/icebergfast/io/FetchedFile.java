package io.icebergfast.io;

import java.util.concurrent.CompletableFuture;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.SeekableInputStream;
import org.jspecify.annotations.Nullable;

/** A file for stock's ORC and Avro readers, with our retries, deadlines and check of its length. */
public final class FetchedFile implements InputFile {
  private static final int FIRST_BLOCK = 1 << 20;
  private static final int LARGEST_BLOCK = 8 << 20;

  // Avro reads no further than this where it wants only the header.
  private static final int READ_AHEAD_FROM = 128 << 10;

  private final RemoteFile file;
  private final Fetcher fetcher;
  private final boolean inOrder;
  // Iceberg's readers open a file twice.
  private byte @Nullable [] firstBlock;

  /** {@code inOrder} says that each block will be followed by the next. */
  public FetchedFile(RemoteFile file, Fetcher fetcher, boolean inOrder) {
    this.file = file;
    this.fetcher = fetcher;
    this.inOrder = inOrder;
  }

  @Override
  public long getLength() {
    return file.length();
  }

  @Override
  public String location() {
    return file.path();
  }

  @Override
  public boolean exists() {
    return true;
  }

  @Override
  public SeekableInputStream newStream() {
    return new Stream();
  }

  private final class Stream extends SeekableInputStream {
    private final byte[] one = new byte[1];
    private byte[] block = {};
    private long blockStart;
    private boolean blockIsLast;
    private long position;
    private @Nullable CompletableFuture<byte[]> nextBlock;

    @Override
    public long getPos() {
      return position;
    }

    @Override
    public void seek(long target) {
      position = target;
    }

    @Override
    public int read() {
      return read(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
    }

    @Override
    public int read(byte[] into, int offset, int length) {
      long blockEnd = blockStart + block.length;
      if (length > 0 && (position < blockStart || (position >= blockEnd && !blockIsLast))) {
        load(length, blockEnd);
      }
      int count = (int) Math.min(length, blockStart + block.length - position);
      if (length == 0 || count <= 0) {
        return length == 0 ? 0 : -1;
      }
      System.arraycopy(block, (int) (position - blockStart), into, offset, count);
      position += count;
      if (inOrder
          && nextBlock == null
          && !blockIsLast
          && position - blockStart >= Math.min(READ_AHEAD_FROM, block.length)) {
        nextBlock = fetch(blockStart + block.length, 2L * block.length);
      }
      return count;
    }

    private void load(int length, long blockEnd) {
      // To count the rows before a split, Avro hops from each of its blocks to the next.
      CompletableFuture<byte[]> ahead = nextBlock;
      if (ahead != null
          && (position == blockEnd
              || (position > blockEnd
                  && position < blockEnd + sizeAt(blockEnd, 2L * block.length)))) {
        block = fetcher.await(ahead);
        blockStart = blockEnd;
      } else {
        close();
        block =
            position == 0 && firstBlock != null
                ? firstBlock
                : fetcher.await(
                    fetch(
                        position, Math.max(length, position == blockEnd ? 2L * block.length : 0)));
        blockStart = position;
      }
      nextBlock = null;
      firstBlock = blockStart == 0 ? block : firstBlock;
      blockIsLast = blockStart >= file.length();
    }

    private long sizeAt(long from, long wanted) {
      return Math.min(file.length() - from, Math.min(LARGEST_BLOCK, Math.max(FIRST_BLOCK, wanted)));
    }

    private CompletableFuture<byte[]> fetch(long from, long wanted) {
      long size = sizeAt(from, wanted);
      // Avro would take an understated length for the end of its rows.
      return size <= 0
          ? fetcher.fetchRest(file, from)
          : fetcher.fetch(file, from, (int) size).bytes();
    }

    @Override
    public void close() {
      if (nextBlock != null) {
        nextBlock.cancel(false);
        nextBlock = null;
      }
    }
  }
}
