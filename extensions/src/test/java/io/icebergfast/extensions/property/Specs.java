package io.icebergfast.extensions.property;

import java.util.List;
import java.util.UUID;
import org.apache.commons.lang3.StringUtils;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.Table;
import org.apache.iceberg.UpdatePartitionSpec;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.Term;

/** Draws changes of a table's partition spec. A field that version 1 removes becomes void. */
final class Specs {
  private Specs() {}

  /** Commits one change, and says what it was. */
  static String change(Dice dice, Table table) {
    List<PartitionField> live =
        table.spec().fields().stream().filter(field -> !field.transform().isVoid()).toList();
    List<Column> unused =
        Column.primitives(table.schema()).stream()
            .filter(column -> live.stream().noneMatch(field -> field.sourceId() == column.id()))
            .toList();
    UpdatePartitionSpec update = table.updateSpec();
    boolean removes = live.size() > 1 || (!live.isEmpty() && dice.percent(60));
    if (removes) {
      update.removeField(dice.pick(live).name());
    }
    if (!unused.isEmpty() && (!removes || dice.percent(60))) {
      update.addField(
          "p" + table.specs().size() + "_" + dice.below(1_000_000),
          transform(dice, dice.pick(unused)));
    }
    update.commit();
    return "partition by " + StringUtils.normalizeSpace(table.spec().toString());
  }

  private static Term transform(Dice dice, Column column) {
    String name = column.name();
    Term identity = Expressions.ref(name);
    Term bucket = Expressions.bucket(name, dice.between(2, 5));
    // Manifests answer most often for an identity partition.
    if (dice.percent(30)) {
      return identity;
    }
    return switch (column.type().typeId()) {
      case INTEGER, LONG, DECIMAL ->
          dice.oneOf(identity, bucket, Expressions.truncate(name, dice.oneOf(3, 50, 50_000)));
      case STRING, BINARY ->
          dice.oneOf(identity, bucket, Expressions.truncate(name, dice.oneOf(1, 2, 16)));
      case DATE ->
          dice.oneOf(
              identity,
              bucket,
              Expressions.year(name),
              Expressions.month(name),
              Expressions.day(name));
      case TIMESTAMP ->
          dice.oneOf(
              identity,
              bucket,
              Expressions.year(name),
              Expressions.month(name),
              Expressions.day(name),
              Expressions.hour(name));
      case UUID, FIXED -> dice.oneOf(identity, bucket);
      default -> identity;
    };
  }
}
