package io.icebergfast.catalog;

import static java.util.Objects.requireNonNull;

import io.icebergfast.cache.DiskCache;
import io.icebergfast.cache.DiskCodec;
import io.icebergfast.cache.MetadataCache;
import io.icebergfast.cache.Weighted;
import io.icebergfast.config.CacheKind;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashSet;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.inmemory.InMemoryInputFile;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.RangeReadable;
import org.jspecify.annotations.Nullable;

/** The FileIO of one table load. It skips a known metadata file, or reads it from disk. */
@SuppressWarnings("serial") // It never outlives the load.
final class MetadataFiles implements FileIO {
  // Hadoop tables number their files, and the numbers recur when a table is made again.
  private static final Pattern UNIQUE =
      Pattern.compile(".*/\\d+-\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}[^/]*");
  // A false alarm costs one read of the file, so these are wide.
  private static final Pattern SECRET_NAME =
      Pattern.compile(
          "(?i)secret|passw|passphrase|pwd|token|credential|key|\\bsas\\b|auth(?!or\\b)|connection.?string|encryption");
  private static final Pattern SECRET_VALUE =
      Pattern.compile(
          "(?i)(secret|password|pwd|token|key|sig|signature)\\s*=|://[^/@\\s]*:[^/@\\s]*@|\\bbearer\\s|PRIVATE KEY");
  // Stock would try twenty times, for over a minute, to parse the same damaged bytes.
  private static final int ATTEMPTS = 3;
  private static final DiskCodec<Contents> CODEC =
      new DiskCodec<>((file, out) -> out.bytes(file.bytes), in -> new Contents(in.bytes()));

  private record Contents(byte[] bytes) implements Weighted {
    @Override
    public long weight() {
      return bytes.length;
    }
  }

  private final String table;
  private final @Nullable String known;
  private final @Nullable DiskCache disk;
  private final MetadataCache.View cache;
  private @Nullable FileIO wrapped;
  private int attempts;
  private @Nullable Contents fetched;
  private @Nullable Exception failure;

  MetadataFiles(String table, @Nullable String known, MetadataCache.View cache) {
    this.table = table;
    this.known = known;
    this.disk = cache.disk();
    this.cache = cache;
  }

  FileIO wrap(FileIO io) {
    wrapped = io;
    return this;
  }

  @Override
  public InputFile newInputFile(String path) {
    if (!path.contains("metadata.json")) {
      return requireNonNull(wrapped).newInputFile(path);
    } else if (path.equals(known)) {
      throw new TableLoader.Unchanged();
    } else if (++attempts > ATTEMPTS) {
      throw unreadable(path, failure == null ? "it is damaged or cut short" : failure.toString());
    }
    Contents contents = null;
    if (disk != null && attempts == 1 && UNIQUE.matcher(path).matches()) {
      contents = disk.read(keyOf(path), CODEC);
      cache.countDisk(CacheKind.TABLES, contents != null);
    }
    if (contents != null) {
      // The disk answers only those whom storage would.
      var unused = read(path, 1);
    } else {
      fetched = new Contents(read(path, Integer.MAX_VALUE));
      contents = fetched;
    }
    return new InMemoryInputFile(path, contents.bytes);
  }

  private byte[] read(String path, int most) {
    try (InputStream in = requireNonNull(wrapped).newInputFile(path).newStream()) {
      byte[] bytes = new byte[1];
      if (most == 1 && in instanceof RangeReadable ranges) {
        ranges.readFully(0, bytes);
      } else {
        bytes = in.readNBytes(most);
      }
      failure = null;
      return bytes;
    } catch (NotFoundException | FileNotFoundException e) {
      failure = e;
      throw unreadable(path, "the file does not exist");
    } catch (IOException | RuntimeException e) {
      failure = e;
      throw new IllegalStateException("Cannot read %s of %s: %s".formatted(path, table, e), e);
    }
  }

  /** The one kind of failure that stock does not retry. */
  private NotFoundException unreadable(String path, String cause) {
    return new NotFoundException(
        failure,
        "Cannot read %s of %s: %s. Check access to storage, restore the file, or register the table again from an earlier metadata file.",
        path,
        table,
        cause);
  }

  /** Caches the parsed file, and returns its path if that identifies this version. */
  @Nullable String accept(TableMetadata metadata) {
    String path = metadata.metadataFileLocation();
    if (path == null || !UNIQUE.matcher(path).matches()) {
      return null;
    }
    if (disk != null && fetched != null && !mayHoldSecret(metadata)) {
      disk.writeLater(keyOf(path), fetched, CODEC);
    }
    return path;
  }

  /** Users can write what they like into the properties of a table and of its snapshots. */
  private static boolean mayHoldSecret(TableMetadata metadata) {
    Set<String> names = new HashSet<>(metadata.properties().keySet());
    for (Snapshot snapshot : metadata.snapshots()) {
      names.addAll(snapshot.summary() == null ? Set.of() : snapshot.summary().keySet());
    }
    return !metadata.encryptionKeys().isEmpty()
        || names.stream().anyMatch(SECRET_NAME.asPredicate())
        || metadata.properties().values().stream().anyMatch(SECRET_VALUE.asPredicate());
  }

  private static String keyOf(String path) {
    return CacheKind.TABLES.label() + " " + path;
  }

  @Override
  public OutputFile newOutputFile(String path) {
    return requireNonNull(wrapped).newOutputFile(path);
  }

  @Override
  public void deleteFile(String path) {
    requireNonNull(wrapped).deleteFile(path);
  }
}
