package io.icebergfast.pushdown;

import java.util.BitSet;
import java.util.List;
import java.util.Map;

/**
 * What the extension has worked out about the operators above one scan.
 *
 * @param filters the parts of the filter that the hints put to use, as text
 * @param answered the files that an {@link AggregateScan} beside this scan covers, by their
 *     manifest. Unlike a hint it must be obeyed.
 */
public record Shortcuts(Hints hints, List<String> filters, Map<String, BitSet> answered) {
  public static final Shortcuts NONE = new Shortcuts(Hints.NONE, List.of(), Map.of());

  public Shortcuts with(Hints other) {
    return new Shortcuts(other, filters, answered);
  }
}
