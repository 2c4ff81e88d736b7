package io.icebergfast.scan;

import static java.util.Objects.requireNonNull;

import io.icebergfast.predicate.Condition;
import io.icebergfast.predicate.KeyRanges;
import io.icebergfast.predicate.ValueSet;
import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.GroupHashTable;
import io.icebergfast.vector.LongVector;
import io.icebergfast.vector.OrderedValues;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.spark.sql.connector.expressions.Expression;
import org.apache.spark.sql.connector.expressions.Literal;

/** The distinct keys that one join has given for a column, without those that no row can have. */
record KeyList(NestedField column, FlatVector values) {
  /** {@code literals} starts with the column. A key may have a wider type than the column has. */
  static KeyList of(NestedField column, Expression[] literals) {
    FlatVector all = FlatVector.forValuesOf(column.type());
    for (int i = 1; i < literals.length; i++) {
      Object value = ((Literal<?>) literals[i]).value();
      Object key = value == null ? null : OrderedValues.of(column.type(), value);
      if (key != null && fits(column, key)) {
        all.append(key);
      }
    }
    return new KeyList(
        column, all instanceof LongVector numbers ? distinct(numbers) : distinctByHash(all));
  }

  /** Keys mostly come in runs, which sort far faster than a large hash table fills. */
  private static FlatVector distinct(LongVector all) {
    long[] keys = all.values();
    Arrays.sort(keys, 0, all.size());
    int count = 0;
    for (int i = 0; i < all.size(); i++) {
      if (count == 0 || keys[i] != keys[count - 1]) {
        keys[count++] = keys[i];
      }
    }
    return LongVector.owning(Arrays.copyOf(keys, count));
  }

  private static FlatVector distinctByHash(FlatVector all) {
    FlatVector distinct = all.newVector();
    new GroupHashTable(new FlatVector[] {distinct}, all.size())
        .addAll(new FlatVector[] {all}, new int[all.size()]);
    return distinct;
  }

  int size() {
    return values.size();
  }

  /** Holds for exactly these keys. */
  Condition condition() {
    return leaf(
        ValueSet.anyOf(
            column.type(),
            IntStream.range(0, size()).mapToObj(i -> requireNonNull(values.valueAt(i))).toList()));
  }

  /** Holds from the least to the greatest key of each cluster. */
  Condition ranges() {
    return leaf(KeyRanges.of(column.type(), values));
  }

  private static boolean fits(NestedField column, Object key) {
    return column.type().typeId() != Type.TypeID.INTEGER || (long) key == (int) (long) key;
  }

  private Condition leaf(ValueSet keys) {
    return Condition.and(List.of(new Condition.Leaf(column.fieldId(), keys, false)));
  }
}
