package io.icebergfast.scan;

import static java.util.Objects.requireNonNull;

import io.icebergfast.predicate.Condition;
import io.icebergfast.predicate.ValueSet;
import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.GroupHashTable;
import io.icebergfast.vector.OrderedValues;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.spark.sql.connector.expressions.Expression;
import org.apache.spark.sql.connector.expressions.Literal;

/** The distinct keys that one join has given for a column, without null. */
record KeyList(NestedField column, FlatVector values) {
  /** {@code literals} starts with the column. A key may have a wider type than the column has. */
  static KeyList of(NestedField column, Expression[] literals) {
    FlatVector all = FlatVector.forValuesOf(column.type());
    for (int i = 1; i < literals.length; i++) {
      Object value = ((Literal<?>) literals[i]).value();
      if (value != null) {
        all.append(OrderedValues.of(column.type(), value));
      }
    }
    FlatVector distinct = all.newVector();
    new GroupHashTable(new FlatVector[] {distinct}, all.size())
        .addAll(new FlatVector[] {all}, new int[all.size()]);
    return new KeyList(column, distinct);
  }

  int size() {
    return values.size();
  }

  /** Holds for exactly these keys. */
  Condition condition() {
    List<Object> keys =
        IntStream.range(0, size()).mapToObj(i -> requireNonNull(values.valueAt(i))).toList();
    return leaf(keys.stream().filter(this::fitsColumn).toList(), UnaryOperator.identity());
  }

  /** Holds from the least key to the greatest. */
  Condition range() {
    int least = 0;
    int greatest = 0;
    for (int i = 1; i < size(); i++) {
      least = values.compare(i, values, least) < 0 ? i : least;
      greatest = values.compare(i, values, greatest) > 0 ? i : greatest;
    }
    List<Object> ends =
        List.of(requireNonNull(values.valueAt(least)), requireNonNull(values.valueAt(greatest)));
    return ends.stream().allMatch(this::fitsColumn) ? leaf(ends, ValueSet::hull) : Condition.TRUE;
  }

  private boolean fitsColumn(Object key) {
    return column.type().typeId() != Type.TypeID.INTEGER || (long) key == (int) (long) key;
  }

  private Condition leaf(List<Object> keys, UnaryOperator<ValueSet> change) {
    return Condition.and(
        List.of(
            new Condition.Leaf(
                column.fieldId(), change.apply(ValueSet.anyOf(column.type(), keys)), false)));
  }
}
