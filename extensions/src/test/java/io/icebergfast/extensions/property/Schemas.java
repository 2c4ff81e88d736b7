package io.icebergfast.extensions.property;

import io.icebergfast.testkit.Releases;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.UpdateSchema;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** Draws a table's first schema, and the changes to it. */
final class Schemas {
  private final Dice dice;
  private int lastId;

  Schemas(Dice dice) {
    this.dice = dice;
  }

  Schema first(boolean withPayload) {
    List<NestedField> fields = new ArrayList<>(dice.times(2, () -> field(primitive())));
    fields.addAll(dice.times(dice.between(1, 5), () -> field(type(3))));
    if (withPayload) {
      fields.add(NestedField.required(++lastId, Rows.PAYLOAD, Types.BinaryType.get()));
    }
    return new Schema(fields);
  }

  private String name() {
    return dice.oneOf("c", "c", "c", "C", "c-") + ++lastId;
  }

  private NestedField field(Type type) {
    String name = name();
    return dice.percent(80)
        ? NestedField.optional(lastId, name, type)
        : NestedField.required(lastId, name, type);
  }

  private Type type(int depth) {
    if (depth == 0 || dice.percent(55)) {
      return primitive();
    } else if (dice.percent(50)) {
      return Types.StructType.of(dice.times(dice.between(1, 3), () -> field(type(depth - 1))));
    }
    Type inner = type(depth - 1);
    if (dice.percent(60)) {
      return dice.percent(70)
          ? Types.ListType.ofOptional(++lastId, inner)
          : Types.ListType.ofRequired(++lastId, inner);
    }
    Type key = Types.fromPrimitiveString(dice.oneOf("string", "int", "date"));
    lastId += 2;
    return dice.percent(70)
        ? Types.MapType.ofOptional(lastId - 1, lastId, key, inner)
        : Types.MapType.ofRequired(lastId - 1, lastId, key, inner);
  }

  private Type primitive() {
    String name =
        dice.oneOf(
            "boolean",
            "int",
            "int",
            "long",
            "float",
            "double",
            "date",
            "timestamp",
            "timestamptz",
            "string",
            "string",
            "uuid",
            "fixed[3]",
            "binary",
            "decimal",
            "decimal");
    return name.equals("decimal")
        ? Types.DecimalType.of(dice.oneOf(4, 9, 10, 18, 19, 38), dice.oneOf(0, 2, 4))
        : Types.fromPrimitiveString(name);
  }

  /** Commits one change to a field of any struct, and says what it was. */
  String change(Table table) {
    Schema schema = table.schema();
    Map<Integer, Integer> parents = TypeUtil.indexParents(schema.asStruct());
    NestedField field =
        dice.pick(
            new TreeMap<>(TypeUtil.indexById(schema.asStruct()))
                .values().stream()
                    .filter(each -> !each.name().equals("key") && !each.name().equals(Rows.PAYLOAD))
                    .toList());
    String name = schema.findColumnName(field.fieldId());
    Integer parentId = parents.get(field.fieldId());
    String parent = parentId == null ? null : schema.findColumnName(parentId);
    Type owner = parentId == null ? schema.asStruct() : schema.findType(parentId);
    UpdateSchema update = table.updateSchema();
    Type.PrimitiveType wider = wider(field.type());
    String change;
    if (wider != null && dice.percent(60)) {
      update.updateColumn(name, wider);
      change = "widen " + name + " to " + wider;
    } else if (!owner.isStructType()) {
      update.makeColumnOptional(name);
      change = "make " + name + " optional";
    } else if (dice.percent(25)) {
      String renamed = name();
      update.renameColumn(name, renamed).moveFirst(name);
      change = "rename " + name + " to " + renamed + " and move it first";
    } else if (dice.percent(50) && !isPartitionSource(table, field)) {
      boolean again =
          owner.asStructType().fields().size() < 3 || parent == null || dice.percent(50);
      update.deleteColumn(name);
      // A top-level primitive comes back as one, so that there is always something to filter by.
      change =
          "drop "
              + name
              + (again ? ", " + add(table, update, parent, field.name(), primitive()) : "");
    } else {
      boolean unknown =
          parent == null
              && TableUtil.formatVersion(table) >= 3
              && dice.percent(10)
              && Releases.haveUnknownType();
      change = add(table, update, parent, name(), unknown ? Types.UnknownType.get() : type(1));
    }
    update.commit();
    return change;
  }

  private String add(
      Table table, UpdateSchema update, @Nullable String parent, String name, Type type) {
    boolean defaults =
        TableUtil.formatVersion(table) >= 3
            && type.isPrimitiveType()
            && type.typeId() != Type.TypeID.UNKNOWN;
    Object value = defaults && dice.percent(75) ? Values.draw(dice, type, 5, 0) : null;
    if (value == null) {
      update.addColumn(parent, name, type);
    } else if (dice.percent(70)) {
      update.addColumn(parent, name, type, Expressions.lit(value));
    } else {
      update.addRequiredColumn(parent, name, type, Expressions.lit(value));
    }
    return "add %s%s %s default %s"
        .formatted(parent == null ? "" : parent + ".", name, type, Literals.sql(type, value));
  }

  private Type.@Nullable PrimitiveType wider(Type type) {
    if (type instanceof Types.DecimalType decimal && decimal.precision() < 38) {
      return Types.DecimalType.of(
          Math.min(38, decimal.precision() + dice.oneOf(1, 9, 20)), decimal.scale());
    }
    return switch (type.typeId()) {
      case INTEGER -> Types.LongType.get();
      case FLOAT -> Types.DoubleType.get();
      default -> null;
    };
  }

  /** Iceberg cannot write to a table that has dropped the source of an old spec. */
  private static boolean isPartitionSource(Table table, NestedField field) {
    Schema within = new Schema(field);
    return table.specs().values().stream()
        .flatMap(spec -> spec.fields().stream())
        .anyMatch(partition -> within.findField(partition.sourceId()) != null);
  }
}
