package io.icebergfast.manifest;

import io.icebergfast.cache.DiskCodec;
import io.icebergfast.cache.EntryReader;
import io.icebergfast.cache.EntryWriter;
import io.icebergfast.io.CorruptFileException;
import io.icebergfast.predicate.Bounds;
import io.icebergfast.vector.BytesVector;
import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.LongVector;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.iceberg.FileFormat;

/** Manifests and manifest lists in the disk cache: the same arrays as in memory. */
final class ManifestCodecs {
  static final DiskCodec<Manifest> MANIFEST =
      new DiskCodec<>(ManifestCodecs::write, ManifestCodecs::readManifest);
  static final DiskCodec<ManifestList> LIST =
      new DiskCodec<>(ManifestCodecs::write, ManifestCodecs::readList);

  // A file's place here is stored, so it must not depend on Iceberg's release.
  private static final List<FileFormat> FORMATS =
      List.of(FileFormat.PARQUET, FileFormat.ORC, FileFormat.AVRO, FileFormat.PUFFIN);

  private ManifestCodecs() {}

  private static void write(Manifest manifest, EntryWriter out) {
    byte[] formats = new byte[manifest.size()];
    for (int file = 0; file < formats.length; file++) {
      formats[file] = (byte) FORMATS.indexOf(manifest.formats()[file]);
    }
    out.bytes(formats).number(manifest.specId());
    write(manifest.paths(), out);
    out.longs(manifest.recordCounts())
        .longs(manifest.fileSizes())
        .longs(manifest.rowGroupSizes())
        .longs(manifest.sequenceNumbers())
        .longs(manifest.firstRowIds())
        .longs(manifest.added().toLongArray())
        .list(manifest.partitions(), values -> write(values, out))
        .list(
            manifest.columns().entrySet(),
            column -> write(column.getValue(), out.number(column.getKey())));
    Manifest.Deletes deletes = manifest.deletes();
    out.flag(deletes != null);
    if (deletes != null) {
      out.list(deletes.equalityIds(), ids -> out.list(ids, id -> out.number(id)));
      write(deletes.referencedFiles(), out);
      out.longs(deletes.contentOffsets()).longs(deletes.contentSizes());
    }
  }

  private static Manifest readManifest(EntryReader in) {
    byte[] codes = in.bytes();
    FileFormat[] formats = new FileFormat[codes.length];
    for (int file = 0; file < formats.length; file++) {
      formats[file] = FORMATS.get(checkIndex(codes[file], FORMATS.size()));
    }
    return new Manifest(
        in.integer(),
        formats.length,
        readPaths(in),
        formats,
        in.longs(),
        in.longs(),
        in.longs(),
        in.longs(),
        in.longs(),
        BitSet.valueOf(in.longs()),
        in.list(() -> readBounds(in)),
        readMap(in, () -> readStats(in)),
        in.flag()
            ? new Manifest.Deletes(
                in.list(() -> in.list(in::integer)), readPaths(in), in.longs(), in.longs())
            : null);
  }

  private static void write(ManifestList list, EntryWriter out) {
    out.list(
            list.manifests(),
            ref ->
                out.text(ref.path())
                    .number(ref.length())
                    .number(ref.specId())
                    .flag(ref.deletes())
                    .number(ref.snapshotId())
                    .number(ref.sequenceNumber())
                    .number(ref.firstRowId())
                    .number(ref.liveFiles()))
        .list(
            list.summaries().entrySet(),
            spec -> out.number(spec.getKey()).list(spec.getValue(), bounds -> write(bounds, out)));
  }

  private static ManifestList readList(EntryReader in) {
    return new ManifestList(
        in.list(
            () ->
                new ManifestRef(
                    in.text(),
                    in.number(),
                    in.integer(),
                    in.flag(),
                    in.number(),
                    in.number(),
                    in.number(),
                    in.number())),
        readMap(in, () -> in.list(() -> readBounds(in))));
  }

  private static <T> Map<Integer, T> readMap(EntryReader in, Supplier<T> value) {
    return in.list(() -> Map.entry(in.integer(), value.get())).stream()
        .collect(
            Collectors.toMap(
                Map.Entry::getKey,
                Map.Entry::getValue,
                (first, second) -> {
                  throw new CorruptFileException("it has an id twice");
                }));
  }

  private static void write(ColumnStats stats, EntryWriter out) {
    write(stats.bounds(), out);
    long[] counts = stats.nonNullCounts();
    out.longs(counts == null ? new long[0] : counts).number(stats.bytes());
  }

  private static ColumnStats readStats(EntryReader in) {
    Bounds bounds = readBounds(in);
    long[] counts = in.longs();
    return new ColumnStats(bounds, counts.length == 0 ? null : counts, in.number());
  }

  @SuppressWarnings("ReferenceEquality")
  private static void write(Bounds bounds, EntryWriter out) {
    write(bounds.lower(), out.bytes(bounds.flags()));
    out.flag(bounds.upper() == bounds.lower());
    if (bounds.upper() != bounds.lower()) {
      write(bounds.upper(), out);
    }
  }

  private static Bounds readBounds(EntryReader in) {
    byte[] flags = in.bytes();
    FlatVector lower = readValues(in);
    return new Bounds(flags, lower, in.flag() ? lower : readValues(in));
  }

  private static void write(FlatVector values, EntryWriter out) {
    out.flag(values instanceof BytesVector);
    if (values instanceof BytesVector slices) {
      out.bytes(slices.data())
          .ints(slices.starts(), values.size())
          .ints(slices.lengths(), values.size());
    } else {
      out.longs(Arrays.copyOf(((LongVector) values).values(), values.size()));
    }
    int[] nulls =
        IntStream.range(0, values.hasNull() ? values.size() : 0).filter(values::isNullAt).toArray();
    out.ints(nulls, nulls.length);
  }

  private static int checkIndex(int index, int size) {
    if (index < 0 || index >= size) {
      throw new CorruptFileException("it has the index " + index + " among " + size);
    }
    return index;
  }

  private static BytesVector readPaths(EntryReader in) {
    if (readValues(in) instanceof BytesVector paths) {
      return paths;
    }
    throw new CorruptFileException("its paths are numbers");
  }

  private static FlatVector readValues(EntryReader in) {
    FlatVector values =
        in.flag()
            ? BytesVector.owning(in.bytes(), in.ints(), in.ints())
            : LongVector.owning(in.longs());
    for (int row : in.ints()) {
      values.setNull(checkIndex(row, values.size()));
    }
    return values;
  }
}
