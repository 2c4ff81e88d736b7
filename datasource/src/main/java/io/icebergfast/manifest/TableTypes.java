package io.icebergfast.manifest;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Caffeine;
import io.icebergfast.io.CorruptFileException;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** The types for reading manifests: the scan's schema, and a dropped column's last type. */
public final class TableTypes {
  // The manifests of a table share a handful of schemas.
  final Map<AvroFile.SchemaKey, AvroType> avroSchemas =
      Caffeine.newBuilder()
          .maximumSize(64)
          .executor(Runnable::run)
          .<AvroFile.SchemaKey, AvroType>build()
          .asMap();

  private final TableMetadata metadata;
  private final Schema schema;
  private final Map<Integer, PartitionLayout> layouts = new ConcurrentHashMap<>();

  public TableTypes(TableMetadata metadata, Schema schema) {
    this.metadata = metadata;
    this.schema = schema;
  }

  TableMetadata metadata() {
    return metadata;
  }

  public Schema schema() {
    return schema;
  }

  /** The schema in which to find a field, or null if no schema ever had it. */
  private @Nullable Schema schemaWith(int fieldId) {
    if (schema.findField(fieldId) != null) {
      return schema;
    }
    return metadata.schemas().stream()
        .filter(old -> old.findField(fieldId) != null)
        .max(Comparator.comparingInt(Schema::schemaId))
        .orElse(null);
  }

  public @Nullable NestedField field(int fieldId) {
    Schema owner = schemaWith(fieldId);
    return owner == null ? null : owner.findField(fieldId);
  }

  /** The top-level field above a field, cut down to the path between them. */
  public NestedField pathTo(int fieldId) {
    return TypeUtil.select(requireNonNull(schemaWith(fieldId)), Set.of(fieldId)).columns().get(0);
  }

  public PartitionLayout layout(int specId) {
    return layouts.computeIfAbsent(
        specId,
        id -> {
          PartitionSpec spec = metadata.spec(id);
          if (spec == null) {
            throw new CorruptFileException(
                "it names partition spec " + id + ", which the table does not have");
          }
          return PartitionLayout.of(spec, this);
        });
  }

  /** Whether files may have been imported, with bounds copied from other writers' footers. */
  boolean hasImports() {
    return metadata.properties().containsKey(TableProperties.DEFAULT_NAME_MAPPING);
  }

  /**
   * What decoded metadata depends on besides its file. A dropped column's type follows from the
   * newest schema.
   */
  Object version() {
    return List.of(schema.schemaId(), metadata.currentSchemaId(), hasImports());
  }
}
