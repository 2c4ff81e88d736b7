package io.icebergfast.predicate;

import io.icebergfast.vector.LongVector;
import io.icebergfast.vector.Vector;
import java.io.Serializable;
import java.util.List;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/**
 * A filter that only Spark can evaluate. Spark still applies it above the scan, so a reader may run
 * it or not, as it pays. Reports show its {@code toString}.
 */
public interface ResidualFilter extends Serializable {
  /**
   * The columns that it takes: paths that stand for the primitive at their end, or other top-level
   * fields as they are.
   */
  List<NestedField> inputs();

  /** For each row, 1 if it passes or raises an error, which is Spark's to raise; else 0 or null. */
  LongVector test(Vector[] inputs, int rows);

  /** Whether an input is a path to a primitive. */
  static boolean isPath(NestedField input) {
    return input.type().isPrimitiveType()
        || (input.type() instanceof Types.StructType struct
            && struct.fields().size() == 1
            && isPath(struct.fields().get(0)));
  }
}
