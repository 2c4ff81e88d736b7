package io.icebergfast.catalog;

import io.icebergfast.table.IcebergInternals;
import java.util.Arrays;
import java.util.Map;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** Estimates the heap that Iceberg's table metadata retains. */
final class TableWeights {
  // Object sizes on a 64-bit JVM with compressed pointers, checked against JOL in a test.
  private static final int TABLE = 500;
  private static final int STRING = 44;
  private static final int MAP_ENTRY = 34;
  private static final int SNAPSHOT = 330;
  private static final int LOG_ENTRY = 36;
  private static final int SCHEMA = 400;
  private static final int FIELD = 150;
  private static final int INDEXED_NAME = 165;
  private static final int SPEC_FIELD = 250;
  private static final int STATISTICS_BLOB = 400;

  private TableWeights() {}

  /** Builds the indexes that reads would otherwise add later, and counts them too. */
  static long of(TableMetadata metadata) {
    long weight =
        TABLE + of(metadata.properties()) + (long) LOG_ENTRY * metadata.snapshotLog().size();
    for (Schema schema : metadata.schemas()) {
      var unused = schema.findField(0);
      weight += SCHEMA;
      for (NestedField field : TypeUtil.indexById(schema.asStruct()).values()) {
        weight += FIELD + of(field.name()) + of(field.doc());
      }
    }
    Schema current = metadata.schema();
    var unused =
        Arrays.asList(
            current.findField("_"),
            current.caseInsensitiveFindField("_"),
            current.asStruct().field("_"),
            current.asStruct().field(0));
    for (String name : current.idToName().values()) {
      weight += INDEXED_NAME + name.length();
    }
    for (Snapshot snapshot : IcebergInternals.loadedSnapshots(metadata)) {
      weight += SNAPSHOT + of(snapshot.manifestListLocation()) + of(snapshot.summary());
    }
    weight +=
        metadata.previousFiles().stream().mapToLong(file -> LOG_ENTRY + of(file.file())).sum();
    weight +=
        metadata.specs().stream().mapToLong(spec -> SPEC_FIELD * (1L + spec.fields().size())).sum();
    return weight
        + metadata.statisticsFiles().stream()
            .mapToLong(file -> STATISTICS_BLOB * (1L + file.blobMetadata().size()))
            .sum();
  }

  // Jackson interns the keys.
  private static long of(@Nullable Map<String, String> map) {
    return map == null ? 0 : map.values().stream().mapToLong(value -> MAP_ENTRY + of(value)).sum();
  }

  private static long of(@Nullable String text) {
    return text == null ? 0 : STRING + text.length();
  }
}
