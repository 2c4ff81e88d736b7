package io.icebergfast.deletes;

import static org.assertj.core.api.Assertions.assertThat;

import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.LongVector;
import io.icebergfast.vector.Rows;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

final class DeletedKeysTest {
  /** A step of one makes the keys dense. */
  @ParameterizedTest
  @ValueSource(longs = {1, 1_000_000, Long.MAX_VALUE / 3})
  void rowGoesIfALaterDeleteHasItsKey(long step) {
    DeletedKeys deleted = new DeletedKeys(List.of(Types.LongType.get()));
    deleted.add(new FlatVector[] {times(step, -2, 0)}, 2, 5);
    deleted.add(new FlatVector[] {times(step, 0, 2)}, 2, 7);
    deleted.seal();
    LongVector keys = times(step, -3, -2, -1, 0, 1, 2, 3);

    assertThat(survivors(deleted, keys, 4)).containsExactly(0, 2, 4, 6);
    assertThat(survivors(deleted, keys, 5)).containsExactly(0, 1, 2, 4, 6);
    assertThat(survivors(deleted, keys, 7)).hasSize(7);
    keys.setNull(3);
    assertThat(survivors(deleted, keys, 4)).containsExactly(0, 2, 3, 4, 6);
  }

  private static LongVector times(long step, long... values) {
    return LongVector.owning(LongStream.of(values).map(value -> value * step).toArray());
  }

  private static int[] survivors(DeletedKeys deleted, LongVector keys, long sequenceNumber) {
    Rows rows = new Rows();
    rows.addRange(0, keys.size());
    deleted.removeFrom(
        rows, new FlatVector[] {keys}, sequenceNumber, new int[keys.size()], new int[keys.size()]);
    return Arrays.copyOf(rows.numbers(), rows.count());
  }
}
