package io.icebergfast.deletes;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.icebergfast.cache.Retained;
import io.icebergfast.vector.BytesVector;
import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.LongVector;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

final class DeleteWeightsTest {
  @ParameterizedTest
  @CsvSource({"1,1000", "200,10000000", "3000,1000000", "40000,1000000", "300000,1000000"})
  void positionsWeighWhatTheyRetain(int positions, int rows) throws Exception {
    Retained.assertWeight(
        () -> {
          PositionSet set = new PositionSet();
          new Random(rows).ints(positions, 0, rows).sorted().forEach(set::add);
          return set;
        });
  }

  @ParameterizedTest
  @CsvSource({"100,0", "50000,0", "5000,20", "300,20000"})
  void keysWeighWhatTheyRetain(int keys, int longestString) throws Exception {
    Type type = longestString == 0 ? Types.LongType.get() : Types.StringType.get();
    Supplier<DeletedKeys.OfFile> file =
        () -> {
          Random random = new Random(keys);
          FlatVector column = FlatVector.forValuesOf(type);
          for (int key = 0; key < keys; key++) {
            byte[] text =
                (key + "x".repeat((int) Math.pow(longestString, random.nextDouble())))
                    .getBytes(UTF_8);
            column.appendCopyOf(
                longestString == 0
                    ? LongVector.owning(new long[] {key})
                    : BytesVector.owning(text, new int[1], new int[] {text.length}),
                0);
          }
          column.trim();
          return new DeletedKeys.OfFile(new FlatVector[] {column});
        };
    Retained.assertWeight(file::get);
    Retained.assertWeight(
        () -> {
          DeletedKeys table = new DeletedKeys(List.of(type));
          table.add(file.get(), 1);
          return table;
        });
  }
}
