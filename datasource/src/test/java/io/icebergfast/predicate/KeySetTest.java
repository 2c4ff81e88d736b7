package io.icebergfast.predicate;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.icebergfast.vector.BytesVector;
import io.icebergfast.vector.LongVector;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.SerializationUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class KeySetTest {
  /** The widths give bitmaps and hash tables, in the middle of the longs and at both ends. */
  @ParameterizedTest
  @ValueSource(ints = {1, 6, 12, 23, 24, 40, 63})
  void membersAreTheKeysAndNothingElse(int bits) {
    Random random = new Random(bits);
    for (long base :
        List.of(0L, -100L, Long.MIN_VALUE, Long.MAX_VALUE - (1L << bits) + 1, Long.MAX_VALUE - 3)) {
      Set<Long> keys =
          random
              .longs(200)
              .map(value -> base + (value >>> (Long.SIZE - bits)))
              .boxed()
              .collect(Collectors.toSet());
      long[] probes =
          keys.stream()
              .flatMapToLong(
                  key -> LongStream.of(key, key - 1, key + 1, key + 64, -key, key ^ Long.MIN_VALUE))
              .toArray();
      boolean[] members = new boolean[probes.length];
      SerializationUtils.roundtrip(
              KeySet.of(LongVector.owning(keys.stream().mapToLong(key -> key).toArray())))
          .test(LongVector.owning(probes), members);
      for (int i = 0; i < probes.length; i++) {
        assertThat(members[i]).as("%d", probes[i]).isEqualTo(keys.contains(probes[i]));
      }
    }
  }

  @Test
  void stringsAreComparedWhole() {
    boolean[] members = new boolean[4];
    SerializationUtils.roundtrip(KeySet.of(strings("", "ab")))
        .test(strings("a", "ab", "abc", ""), members);
    assertThat(members).containsExactly(false, true, false, true);
  }

  private static BytesVector strings(String... values) {
    BytesVector vector = new BytesVector();
    Stream.of(values).forEach(value -> vector.append(value.getBytes(UTF_8)));
    return vector;
  }
}
