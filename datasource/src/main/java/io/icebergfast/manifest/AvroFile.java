package io.icebergfast.manifest;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import io.icebergfast.config.Limits;
import io.icebergfast.io.ByteReader;
import io.icebergfast.io.CorruptFileException;
import io.icebergfast.io.Slice;
import io.icebergfast.io.UnsupportedFileException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.zip.CRC32;
import java.util.zip.DataFormatException;
import java.util.zip.Inflater;
import org.apache.commons.compress.compressors.bzip2.BZip2CompressorInputStream;
import org.apache.commons.compress.compressors.xz.XZCompressorInputStream;
import org.xerial.snappy.Snappy;

/**
 * An Avro container in memory. Avro's own reader takes a file that was cut short for a complete
 * one, which would lose rows; here every block must be whole and end in the file's marker.
 */
public final class AvroFile {
  private static final byte[] MAGIC = {'O', 'b', 'j', 1};
  private static final int MARKER = 16;
  // Arrays are sized by the count. Even one entry, repeated, compresses less well than this.
  private static final int MOST_RECORDS_IN_A_BYTE = 64;
  // Avro's Java writer ends a block once it has this many bytes, or at the end of the file.
  private static final int FULL_BLOCK = 64_000;
  // The strongest level of xz takes 65 MiB to decompress.
  private static final int MOST_CODEC_KIB = 128 << 10;

  record SchemaKey(ByteBuffer json, boolean prefixed) {}

  private record RecordBlock(int count, Slice bytes) {}

  private final Limits limits;
  private final byte[] json;
  private final boolean fromIcebergJava;
  private final String codec;
  private final List<RecordBlock> blocks = new ArrayList<>();
  private int recordCount;
  private byte[] buffer = new byte[128 << 10];

  AvroFile(byte[] bytes, Limits limits) {
    this.limits = limits;
    ByteReader in = new ByteReader(Slice.of(bytes));
    if (!Arrays.equals(in.slice(MAGIC.length).copy(), MAGIC)) {
      throw new CorruptFileException("it is not an Avro file");
    }
    Map<String, byte[]> header = new HashMap<>();
    for (long left = AvroType.items(in);
        left > 0;
        left = left == 1 ? AvroType.items(in) : left - 1) {
      header.put(
          new String(in.slice(in.zigzagVarint()).copy(), UTF_8),
          in.slice(in.zigzagVarint()).copy());
    }
    json = header.getOrDefault("avro.schema", new byte[0]);
    if (json.length == 0) {
      throw new CorruptFileException("it has no Avro schema");
    }
    fromIcebergJava = header.containsKey("iceberg.schema");
    codec = new String(header.getOrDefault("avro.codec", "null".getBytes(UTF_8)), UTF_8);
    byte[] marker = in.slice(MARKER).copy();
    while (in.remaining() > 0) {
      long count = in.zigzagVarint();
      Slice block = in.slice(in.zigzagVarint());
      if (count < 0
          || count / MOST_RECORDS_IN_A_BYTE > block.length()
          || count > Integer.MAX_VALUE - recordCount) {
        throw new CorruptFileException("a block is too short for its records");
      }
      blocks.add(new RecordBlock((int) count, block));
      recordCount += (int) count;
      if (!Arrays.equals(in.slice(MARKER).copy(), marker)) {
        throw new CorruptFileException("a block does not end in the file's marker");
      }
    }
  }

  /** Throws if a file that Avro's own reader is about to read has been cut short. */
  public static void checkWhole(byte[] bytes, long recordedLength, Limits limits) {
    if (new AvroFile(bytes, limits).mayBeCut() && bytes.length < recordedLength) {
      throw new CorruptFileException(
          "it has %d of the %d bytes that its manifest records"
              .formatted(bytes.length, recordedLength));
    }
  }

  AvroType schema(boolean prefixed, TableTypes types) {
    return types.avroSchemas.computeIfAbsent(
        new SchemaKey(ByteBuffer.wrap(json), prefixed), key -> AvroType.parse(json, prefixed));
  }

  /** Iceberg's Java writer has put a length before fixed partition values, unlike Avro. */
  boolean mayPrefixFixed() {
    return fromIcebergJava;
  }

  int recordCount() {
    return recordCount;
  }

  /** Whether it ends as a file that was cut between two blocks would, and few others do. */
  boolean mayBeCut() {
    return blocks.isEmpty()
        || decompress(blocks.get(blocks.size() - 1).bytes).length() >= FULL_BLOCK;
  }

  /** Calls the reader once for each record, all of which it must consume. */
  void forEach(Consumer<ByteReader> reader) {
    for (RecordBlock block : blocks) {
      ByteReader in = new ByteReader(decompress(block.bytes));
      for (int i = 0; i < block.count; i++) {
        reader.accept(in);
      }
      if (in.remaining() > 0) {
        throw new CorruptFileException("a block is longer than its records");
      }
    }
  }

  private Slice decompress(Slice block) {
    try {
      return switch (codec) {
        case "null" -> block;
        case "deflate" -> inflate(block);
        case "snappy" -> unsnap(block);
        case "zstandard" -> drain(new ZstdInputStreamNoFinalizer(block.stream()));
        case "bzip2" -> drain(new BZip2CompressorInputStream(block.stream()));
        case "xz" -> drain(new XZCompressorInputStream(block.stream(), false, MOST_CODEC_KIB));
        default -> throw new UnsupportedFileException("it is compressed with " + codec);
      };
    } catch (IOException | DataFormatException e) {
      throw new CorruptFileException("a block cannot be decompressed", e);
    }
  }

  /** Snappy's blocks, alone among Avro's, end in a checksum. */
  private Slice unsnap(Slice block) throws IOException {
    byte[] compressed = block.part(0, block.length() - Integer.BYTES).copy();
    limits.checkPage("a block", Integer.toUnsignedLong(Snappy.uncompressedLength(compressed)));
    if (!Snappy.isValidCompressedBuffer(compressed)) {
      throw new CorruptFileException("a block cannot be decompressed");
    }
    byte[] bytes = Snappy.uncompress(compressed);
    CRC32 checksum = new CRC32();
    checksum.update(bytes);
    if ((int) checksum.getValue()
        != ByteBuffer.wrap(block.array()).getInt(block.end() - Integer.BYTES)) {
      throw new CorruptFileException("a block fails its checksum");
    }
    return Slice.of(bytes);
  }

  private Slice drain(InputStream stream) throws IOException {
    try (stream) {
      int length = 0;
      while ((length += stream.readNBytes(buffer, length, buffer.length - length))
          == buffer.length) {
        grow();
      }
      return new Slice(buffer, 0, length);
    }
  }

  private void grow() {
    limits.checkPage("a block", buffer.length + 1L);
    buffer = Arrays.copyOf(buffer, Math.multiplyExact(buffer.length, 2));
  }

  private Slice inflate(Slice block) throws DataFormatException {
    Inflater inflater = new Inflater(true);
    try {
      inflater.setInput(block.array(), block.start(), block.length());
      int length = 0;
      do {
        if (length == buffer.length) {
          grow();
        }
        length += inflater.inflate(buffer, length, buffer.length - length);
      } while (length == buffer.length && !inflater.finished());
      return new Slice(buffer, 0, length);
    } finally {
      inflater.end();
    }
  }
}
