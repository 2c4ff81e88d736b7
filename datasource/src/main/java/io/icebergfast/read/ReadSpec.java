package io.icebergfast.read;

import static java.util.Objects.requireNonNull;

import io.icebergfast.cache.CacheScope;
import io.icebergfast.config.Settings;
import io.icebergfast.io.SerializedFileIO;
import io.icebergfast.predicate.Condition;
import io.icebergfast.pushdown.ScanRequest;
import java.io.Serializable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * What every task of a scan reads.
 *
 * @param filterColumns the path to each column that the filter tests or a top-N sorts on, by the
 *     column's id
 * @param nameMapping the table's name mapping as JSON, for files without field ids
 */
public record ReadSpec(
    String table,
    SerializedFileIO storage,
    CacheScope scope,
    ScanRequest request,
    Map<Integer, NestedField> filterColumns,
    int batchSize,
    @Nullable String nameMapping)
    implements Serializable {

  public Settings settings() {
    return scope.settings();
  }

  public Condition filter() {
    return request.filter().condition();
  }

  /** A read of every row of some columns, such as those of a delete file. */
  public ReadSpec ofColumns(List<NestedField> columns) {
    ScanRequest all = ScanRequest.EMPTY.withColumns(columns);
    return new ReadSpec(table, storage, scope, all, Map.of(), batchSize, null);
  }

  /** With a join's keys as one more filter; {@code columns} are the paths to theirs. */
  public ReadSpec narrowed(Condition keys, Map<Integer, NestedField> columns) {
    Map<Integer, NestedField> paths = new HashMap<>(filterColumns);
    paths.putAll(columns);
    return new ReadSpec(table, storage, scope, request.and(keys), paths, batchSize, nameMapping);
  }

  NestedField filterColumn(int fieldId) {
    return requireNonNull(filterColumns.get(fieldId));
  }
}
