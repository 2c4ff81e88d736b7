package io.icebergfast.cache;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.icebergfast.io.CorruptFileException;
import io.icebergfast.io.Slice;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** Reads what an {@link EntryWriter} wrote, and checks every length. */
public final class EntryReader {
  private final ByteBuffer buffer;

  EntryReader(Slice bytes) {
    this.buffer =
        ByteBuffer.wrap(bytes.array(), bytes.start(), bytes.length())
            .order(ByteOrder.LITTLE_ENDIAN);
  }

  public long number() {
    if (buffer.remaining() < Long.BYTES) {
      throw new CorruptFileException("it ends too soon");
    }
    return buffer.getLong();
  }

  public int integer() {
    long number = number();
    if (number != (int) number) {
      throw new CorruptFileException("it has " + number + " for an integer");
    }
    return (int) number;
  }

  public boolean flag() {
    return number() != 0;
  }

  private int count(int bytesEach) {
    long count = number();
    if (count < 0 || count > buffer.remaining() / bytesEach) {
      throw new CorruptFileException("an array runs past its end");
    }
    return (int) count;
  }

  public byte[] bytes() {
    byte[] values = new byte[count(1)];
    buffer.get(values);
    return values;
  }

  public String text() {
    return new String(bytes(), UTF_8);
  }

  public int[] ints() {
    int[] values = new int[count(Integer.BYTES)];
    buffer.asIntBuffer().get(values);
    buffer.position(buffer.position() + values.length * Integer.BYTES);
    return values;
  }

  public long[] longs() {
    long[] values = new long[count(Long.BYTES)];
    buffer.asLongBuffer().get(values);
    buffer.position(buffer.position() + values.length * Long.BYTES);
    return values;
  }

  public <T> List<T> list(Supplier<T> item) {
    List<T> items = new ArrayList<>();
    for (int left = count(Long.BYTES); left > 0; left--) {
      items.add(item.get());
    }
    return List.copyOf(items);
  }
}
