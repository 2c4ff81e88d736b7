package io.icebergfast.predicate;

import static org.assertj.core.api.Assertions.assertThat;

import io.icebergfast.vector.BytesVector;
import io.icebergfast.vector.LongVector;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class KeyRangesTest {
  private static final Type LONG = Types.LongType.get();

  @ParameterizedTest
  @ValueSource(ints = {1, 8, 20, 54, 64})
  void everyKeyIsCovered(int bits) {
    Random random = new Random(bits);
    for (long base : List.of(0L, Long.MIN_VALUE, Long.MAX_VALUE - 1)) {
      for (int count : List.of(1, 2, 500)) {
        long[] keys = random.longs(count).map(key -> base + (key >>> (Long.SIZE - bits))).toArray();
        BytesVector strings = new BytesVector();
        LongStream.of(keys).forEach(key -> strings.append(text(key)));
        ValueSet ofLongs = KeyRanges.of(LONG, LongVector.owning(keys));
        ValueSet ofStrings = KeyRanges.of(Types.StringType.get(), strings);
        assertThat(LongStream.of(keys))
            .allMatch(key -> ofLongs.contains(key) && ofStrings.contains(text(key)));
      }
    }
  }

  private static byte[] text(long key) {
    return ("é" + key).getBytes(StandardCharsets.UTF_8);
  }

  @Test
  void gapsBetweenClustersAreLeftOut() {
    long[] keys = LongStream.range(0, 3000).map(i -> i % 3 * 1_000_000 + i).toArray();
    assertThat(KeyRanges.of(LONG, LongVector.owning(keys)).boundaries())
        .containsExactly(0L, 2998L, 1_000_001L, 1_002_999L, 2_000_002L, 2_003_000L);
  }
}
