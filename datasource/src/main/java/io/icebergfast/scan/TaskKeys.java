package io.icebergfast.scan;

import io.icebergfast.predicate.Condition;
import io.icebergfast.read.JoinKeyFilter;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import org.apache.commons.lang3.SerializationUtils;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * What the tasks of one run of a scan know of its joins' keys.
 *
 * @param condition the keys that may skip row groups and pages, as one more filter
 * @param columns the path to each column of the condition, by its id
 * @param sets the keys that are only tested on rows
 */
record TaskKeys(
    Condition condition, Map<Integer, NestedField> columns, List<JoinKeyFilter.Keys> sets)
    implements Serializable {
  static final TaskKeys NONE = new TaskKeys(Condition.TRUE, Map.of(), List.of());

  /** The value of a broadcast. It holds bytes, because Kryo cannot write records. */
  static final class Shipped implements Serializable {
    private static final long serialVersionUID = 1;

    private final byte[] bytes;
    private transient @Nullable TaskKeys keys;

    Shipped(TaskKeys keys) {
      this.bytes = SerializationUtils.serialize(keys);
      this.keys = keys;
    }

    synchronized TaskKeys get() {
      if (keys == null) {
        // Called from this class, so that Java finds our classes where --jars has put them.
        try (ObjectInputStream in = new ObjectInputStream(new ByteArrayInputStream(bytes))) {
          keys = (TaskKeys) in.readObject();
        } catch (IOException | ClassNotFoundException e) {
          throw new IllegalStateException("Cannot read the join keys that the driver sent", e);
        }
      }
      return keys;
    }
  }
}
