package io.icebergfast.read;

import io.icebergfast.predicate.RowFilter;
import io.icebergfast.vector.FlatVector;
import org.apache.iceberg.types.Types.NestedField;

/** The columns of some consecutive rows of a file, by the table's field ids and types. */
interface Columns {
  /** A reader of a top-level field. */
  ColumnReader reader(NestedField field);

  /** The primitive column at the end of a {@link FieldPaths path}. */
  default RowFilter.Column values(NestedField path) {
    ColumnReader reader = reader(path);
    FlatVector scratch = FlatVector.forValuesOf(FieldPaths.leafOf(path).type());
    return rows -> FieldPaths.valuesOf(reader.read(rows, rows.count()), scratch);
  }
}
