package io.icebergfast.extensions.joins;

import io.icebergfast.scan.FastScan;
import io.icebergfast.scan.JoinKeys;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GetStructField;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.IntegerType;
import org.apache.spark.sql.types.LongType;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import scala.Option;

/**
 * A column of a fast scan that a join's keys can narrow.
 *
 * @param reference the column as Spark's runtime filter names it, with the type of the keys
 */
record KeyColumn(
    KeyLineage.Place place, FastScan scan, JoinKeys keys, int fieldId, Expression reference) {
  /** Returns null unless the key is a column of a fast scan, or a widening cast of one. */
  static @Nullable KeyColumn of(KeyLineage.Place place) {
    Expression key = place.key();
    if (key instanceof Cast cast
        && cast.child().dataType() instanceof IntegerType
        && cast.dataType() instanceof LongType) {
      key = cast.child();
    }
    Deque<String> names = new ArrayDeque<>();
    Expression top = key;
    for (; top instanceof GetStructField field; top = field.child()) {
      names.addFirst(field.childSchema().fields()[field.ordinal()].name());
    }
    Option<Attribute> column = place.plan().output().find(top::semanticEquals);
    if (column.isEmpty()
        || !(((DataSourceV2ScanRelation) place.plan()).scan() instanceof FastScan scan)) {
      return null;
    }
    names.addFirst(column.get().name());
    Integer fieldId = scan.keyColumn(List.copyOf(names));
    JoinKeys keys = scan.joinKeys();
    return fieldId == null || keys == null
        ? null
        : new KeyColumn(
            place,
            scan,
            keys,
            fieldId,
            reference(column.get(), List.copyOf(names), place.key().dataType()));
  }

  /** Spark never evaluates this. It takes from it only the column's name, and how to read a key. */
  private static Expression reference(Attribute column, List<String> names, DataType keyType) {
    DataType type = keyType;
    for (int i = names.size() - 1; i > 0; i--) {
      type = new StructType().add(names.get(i), type);
    }
    Expression reference = column.withDataType(type);
    for (int i = 1; i < names.size(); i++) {
      reference = new GetStructField(reference, 0, Option.apply(names.get(i)));
    }
    return reference;
  }

  /** The dynamic filters that the column has already. */
  Stream<Expression> pruning() {
    return place.pruning().stream().filter(filter -> filter.exists(reference::semanticEquals));
  }
}
