package io.icebergfast.parquet;

import com.github.luben.zstd.ZstdDecompressCtx;
import com.github.luben.zstd.ZstdException;
import io.airlift.compress.MalformedInputException;
import io.airlift.compress.lz4.Lz4Decompressor;
import io.icebergfast.config.Limits;
import io.icebergfast.io.CorruptFileException;
import io.icebergfast.io.Slice;
import io.icebergfast.io.UnsupportedFileException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.zip.GZIPInputStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.format.CompressionCodec;
import org.apache.parquet.hadoop.CodecFactory;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.jspecify.annotations.Nullable;
import org.xerial.snappy.Snappy;

/** One task's codecs: the libraries that Spark ships, called from array to array. */
public final class Decompressor implements AutoCloseable {
  final Limits limits;
  private final Lz4Decompressor lz4 = new Lz4Decompressor();
  private @Nullable ZstdDecompressCtx zstd;
  private @Nullable CodecFactory hadoopCodecs;

  public Decompressor(Limits limits) {
    this.limits = limits;
  }

  void decompress(CompressionCodec codec, Slice in, byte[] out, int length) {
    int written;
    try {
      written = run(codec, in, out, length);
    } catch (IOException | ZstdException | MalformedInputException e) {
      throw new CorruptFileException("a page cannot be decompressed with " + codec, e);
    }
    if (written != length) {
      throw new CorruptFileException(
          "a page of %,d bytes decompresses to %,d".formatted(length, written));
    }
  }

  private int run(CompressionCodec codec, Slice in, byte[] out, int length) throws IOException {
    return switch (codec) {
      case ZSTD -> zstd().decompressByteArray(out, 0, length, in.array(), in.start(), in.length());
      case SNAPPY -> {
        // The native call writes as much as the input says, without a check.
        int declared = Snappy.uncompressedLength(in.array(), in.start(), in.length());
        yield declared == length
            ? Snappy.uncompress(in.array(), in.start(), in.length(), out, 0)
            : declared;
      }
      case GZIP -> {
        try (InputStream gzip = new GZIPInputStream(in.stream(), 64 << 10)) {
          yield gzip.readNBytes(out, 0, length);
        }
      }
      case LZ4_RAW -> rawLz4(in, out, 0, length);
      case LZ4 -> hadoopLz4(in, out, length);
      default -> throughHadoop(codec, in, out, length);
    };
  }

  private ZstdDecompressCtx zstd() {
    if (zstd == null) {
      zstd = new ZstdDecompressCtx();
    }
    return zstd;
  }

  private int rawLz4(Slice in, byte[] out, int at, int most) {
    return lz4.decompress(in.array(), in.start(), in.length(), out, at, most);
  }

  /** Hadoop frames LZ4 blocks with their lengths, but some writers store bare blocks. */
  private int hadoopLz4(Slice in, byte[] out, int length) {
    ByteBuffer frames = ByteBuffer.wrap(in.array(), in.start(), in.length());
    int written = 0;
    try {
      while (written < length) {
        for (int frameEnd = Math.addExact(written, frames.getInt()); written < frameEnd; ) {
          int size = frames.getInt();
          written +=
              rawLz4(
                  new Slice(in.array(), frames.position(), size), out, written, length - written);
          frames.position(frames.position() + size);
        }
      }
      return written;
    } catch (RuntimeException notFramed) {
      return rawLz4(in, out, 0, length);
    }
  }

  /** Brotli and LZO, which work where the cluster has added Hadoop's codecs for them. */
  private int throughHadoop(CompressionCodec codec, Slice in, byte[] out, int length)
      throws IOException {
    if (hadoopCodecs == null) {
      hadoopCodecs = new CodecFactory(new Configuration(), 0);
    }
    CodecFactory.BytesDecompressor decompressor;
    try {
      decompressor = hadoopCodecs.getDecompressor(CompressionCodecName.fromParquet(codec));
    } catch (RuntimeException e) {
      throw new UnsupportedFileException(
          "it is compressed with " + codec + ", whose codec is not on the class path", e);
    }
    try {
      return decompressor
          .decompress(BytesInput.from(in.array(), in.start(), in.length()), length)
          .toInputStream()
          .readNBytes(out, 0, length);
    } catch (RuntimeException e) {
      throw new IOException(e);
    }
  }

  @Override
  public void close() {
    if (zstd != null) {
      zstd.close();
    }
    if (hadoopCodecs != null) {
      hadoopCodecs.release();
    }
  }
}
