package io.icebergfast.predicate;

import io.icebergfast.vector.OrderedValues;
import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/** A deterministic function of one column, through which that column's bounds can be pushed. */
public interface ValueFunction extends Serializable {
  /** The least and the greatest result, as values; both null where the result is null. */
  record Image(@Nullable Object least, @Nullable Object greatest) {
    boolean isConstant() {
      return least == null || greatest == null || OrderedValues.compare(least, greatest) == 0;
    }
  }

  /**
   * The results for all values from one to another, or for null if both are. Returns null where it
   * cannot tell, as when the function raises an error or may turn round in between.
   */
  @Nullable Image image(@Nullable Object lower, @Nullable Object upper);

  /** Whether it can have an image for a range of more than one value. */
  default boolean keepsOrder() {
    return true;
  }

  /** The name of the unordered partition transform that this function is, if any. */
  default @Nullable String transform() {
    return null;
  }
}
