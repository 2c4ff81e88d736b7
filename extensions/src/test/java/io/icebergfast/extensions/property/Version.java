package io.icebergfast.extensions.property;

import io.icebergfast.extensions.catalyst.Plans;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.jspecify.annotations.Nullable;

/**
 * What a read of a table must see at one time.
 *
 * @param snapshotId null for the present, which has the newest schema
 * @param groupingSources the columns that every one of its files is partitioned by
 */
record Version(
    @Nullable Long snapshotId,
    Schema schema,
    List<Struct> rows,
    Set<Integer> partitionSources,
    Set<Integer> groupingSources) {

  /** A primitive column, often one that the table has been partitioned by. */
  Column key(Dice dice) {
    List<Column> all = Column.primitives(schema);
    List<Column> partitioned =
        all.stream().filter(column -> partitionSources.contains(column.id())).toList();
    return dice.pick(partitioned.isEmpty() || dice.percent(40) ? all : partitioned);
  }

  /** The columns on which a join needs no shuffle. */
  List<Column> groupingKey() {
    return Column.primitives(schema).stream()
        .filter(column -> groupingSources.contains(column.id()))
        .toList();
  }

  /** If so, either of them may be the least, or the first in order. */
  boolean holdsBothZeros(Column column) {
    return column.isFloatingPoint()
        && rows.stream()
                .map(row -> String.valueOf(column.valueIn(row)))
                .filter(Set.of("0.0", "-0.0")::contains)
                .distinct()
                .count()
            == 2;
  }

  /** The table's columns, and then the metadata columns. */
  Schema withMetadata() {
    return new Schema(
        Stream.concat(schema.columns().stream(), StoredFile.METADATA_COLUMNS.stream()).toList());
  }

  /** The rows in memory, for Spark to answer a query from without any reader. */
  LocalRelation inMemory() {
    Schema columns = withMetadata();
    List<InternalRow> data = rows.stream().map(row -> row.toSpark(columns.asStruct())).toList();
    List<Attribute> attributes =
        Stream.of(SparkSchemaUtil.convert(columns).fields())
            .<Attribute>map(DataTypeUtils::toAttribute)
            .toList();
    // Its constructor differs between Spark's releases.
    LocalRelation empty =
        LocalRelation.fromExternalRows(Plans.seq(attributes), Plans.seq(List.of()));
    Object[] arguments =
        IntStream.range(0, empty.productArity()).mapToObj(empty::productElement).toArray();
    arguments[1] = Plans.seq(data);
    return (LocalRelation) empty.makeCopy(arguments);
  }
}
