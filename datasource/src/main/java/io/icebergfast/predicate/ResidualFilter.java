package io.icebergfast.predicate;

import java.io.Serializable;
import java.util.List;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.spark.sql.catalyst.InternalRow;

/**
 * A filter that only Spark can evaluate. Spark still applies it above the scan, so a reader may run
 * it or not, as it pays.
 */
public interface ResidualFilter extends Serializable {
  /**
   * The columns of the row that it takes: paths that stand for the primitive at their end, or other
   * top-level fields as they are.
   */
  List<NestedField> inputs();

  /** True also where the test raises an error, which is Spark's to raise. */
  boolean keeps(InternalRow row);

  /** Whether an input is a path to a primitive. */
  static boolean isPath(NestedField input) {
    return input.type().isPrimitiveType()
        || (input.type() instanceof Types.StructType struct
            && struct.fields().size() == 1
            && isPath(struct.fields().get(0)));
  }
}
