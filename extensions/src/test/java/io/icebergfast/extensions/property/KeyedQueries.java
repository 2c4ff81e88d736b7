package io.icebergfast.extensions.property;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.iceberg.types.Type;
import org.jspecify.annotations.Nullable;

/** Draws queries that look up a table's rows by a key. The table must have a row. */
final class KeyedQueries {
  private final Dice dice;
  private final Version version;
  private final Column key;
  private final Column second;

  KeyedQueries(Dice dice, Version version) {
    this.dice = dice;
    this.version = version;
    List<Column> grouping = version.groupingKey();
    this.key = grouping.isEmpty() || dice.percent(20) ? version.key(dice) : dice.pick(grouping);
    this.second = version.key(new Dice(version.rows().size()));
  }

  /** A self-join on all or some of the partition columns, often with few rows on one side. */
  Query partitionedJoin() {
    List<Column> all = version.groupingKey();
    List<Column> keys = dice.percent(70) ? all : List.of(dice.pick(all));
    // Spark 3.5 loses a scan's partitioning behind an alias.
    String side =
        all.stream()
            .map(column -> new Column(column.path().subList(0, 1)).sql())
            .distinct()
            .collect(joining(", ", "(SELECT ", ", _pos FROM " + Query.TABLE));
    Column picked = dice.percent(50) ? dice.pick(all) : key;
    String large = side + Filters.where(dice, version, 15) + ") l";
    String small =
        side
            + (dice.percent(70)
                ? " WHERE %s IN (%s, %s)".formatted(picked.sql(), present(picked), present(picked))
                : Filters.where(dice, version, 80))
            + ") s";
    boolean swapped = dice.percent(30);
    // Spark sees a partition column only if the query reads it.
    String columns = all.stream().map(column -> onBothSides(column, ", ")).collect(joining(", "));
    return Query.exact(
        "SELECT count(*), sum(hash(l._pos, s._pos, %s)) FROM %s %s JOIN %s ON %s"
            .formatted(
                columns,
                swapped ? small : large,
                dice.oneOf("INNER", "INNER", "INNER", "LEFT", "RIGHT", "FULL"),
                swapped ? large : small,
                keys.stream().map(column -> onBothSides(column, " = ")).collect(joining(" AND "))));
  }

  private static String onBothSides(Column column, String between) {
    return "l." + column.sql() + between + "s." + column.sql();
  }

  /** Spark does not inline a CTE that calls {@code rand()}, whose value decides nothing here. */
  Query cteUsedTwice() {
    boolean listed = dice.percent(75);
    // An inner join with the table's own keys, which repeat, would make billions of rows.
    String type = listed && dice.percent(70) ? "INNER" : "LEFT SEMI";
    String cte =
        "WITH x AS (SELECT l.k, _file, _pos, %s AS r FROM (SELECT %s AS k, _file, _pos FROM %s) l %s JOIN %s s ON l.k = s.k) "
            .formatted(
                dice.percent(65) ? "rand()" : "0.5D",
                key.sql(),
                Query.TABLE,
                type,
                listed ? listedKeys(key) : ownKeys());
    return Query.exact(
        cte
            + dice.oneOf(
                "SELECT k, _pos FROM x WHERE r >= 0 UNION ALL SELECT k, -_pos FROM x WHERE r < 1 AND _pos % 2 = 0",
                "SELECT count(*), sum(hash(a.k, b._pos)) FROM x a JOIN x b ON a._file = b._file AND a._pos = b._pos WHERE a.r + b.r >= 0"));
  }

  /** Looks up a few values of any column, which seldom clusters. */
  Query joinWithListedKeys() {
    Column column = anyColumn();
    return Query.exact(
        "SELECT /*+ BROADCAST(s) */ _file, _pos FROM (SELECT %s AS k, _file, _pos FROM %s) l JOIN %s s ON l.k = s.k"
            .formatted(column.sql(), Query.TABLE, listedKeys(column)));
  }

  /** Three or four uses of the table, joined one after another on keys that are not unique. */
  Query joinChain() {
    StringBuilder from = new StringBuilder(joinInput(0));
    List<String> visible = new ArrayList<>(List.of("t0"));
    for (int i = 1, count = dice.between(3, 4); i < count; i++) {
      String type =
          dice.oneOf(
              "INNER",
              "INNER",
              "INNER",
              "INNER",
              "LEFT",
              "RIGHT",
              "FULL",
              "LEFT SEMI",
              "LEFT ANTI");
      String other = dice.pick(visible);
      String own = "t" + i;
      String condition =
          dice.oneOf(
              "#.k = @.k",
              "#.k = @.k",
              "#.k <=> @.k",
              "#.k = @.k AND #.j = @.j",
              "#.j = @.j",
              "#.k = @.k AND #.n <= @.n");
      // The position keeps keys that repeat from multiplying the rows.
      from.append(
          " %s JOIN %s ON %s AND #.n %% 7 = @.n %% 7"
              .formatted(type, joinInput(i), condition)
              .replace("#.", own + ".")
              .replace("@.", other + "."));
      if (!type.startsWith("LEFT ")) {
        visible.add(own);
      }
    }
    return Query.exact(
        visible.stream()
            .map(name -> name + ".k, " + name + ".n")
            .collect(joining(", ", "SELECT count(*), sum(hash(", ")) FROM " + from)));
  }

  private String joinInput(int number) {
    String filter =
        dice.percent(30)
            ? " WHERE %s IN (%s, %s)".formatted(key.sql(), present(key), present(key))
            : Filters.where(dice, version, 50);
    boolean grouped = dice.percent(25);
    return "(SELECT %s AS k, %s AS j, %s AS n FROM %s%s%s) t%d"
        .formatted(
            key.sql(),
            second.type().typeId() == Type.TypeID.INTEGER && dice.percent(50)
                ? "bigint(" + second.sql() + ")"
                : second.sql(),
            grouped ? "count(*)" : "_pos",
            Query.TABLE,
            (filter.isEmpty()
                    ? " WHERE "
                    : " WHERE (" + filter.substring(" WHERE ".length()) + ") AND ")
                + "_pos < 20",
            grouped ? " GROUP BY 1, 2" : "",
            number);
  }

  Query correlatedCount() {
    String count = lookUp(dice.oneOf("count(*)", "count(*)", "count(v)"), anyColumn(), "");
    return Query.exact(
        dice.percent(75)
            ? "SELECT k, %s FROM %s o".formatted(count, keys())
            : "SELECT k, 0 FROM %s o WHERE %s = 0".formatted(keys(), count));
  }

  Query correlated() {
    Column value = anyColumn();
    String extreme = dice.oneOf("min(v)", "max(v)") + Shape.plusZero(version, value);
    String subquery =
        switch (dice.below(5)) {
          case 0, 1 -> lookUp(extreme, value, "");
          case 2 -> lookUp("nvl2(" + extreme + ", 1, -1)", value, "");
          case 3 -> lookUp("count(*) - 1", value, " HAVING count(*) < 20");
          default -> "if(EXISTS " + lookUp("1", value, "") + ", 1, -1)";
        };
    return Query.exact("SELECT k, %s FROM %s o".formatted(subquery, keys()));
  }

  /** A subquery over the rows whose key is {@code o.k}. */
  private String lookUp(String result, Column value, String having) {
    // Spark itself loses a count's zero when it can see that the subquery has no row at all.
    String filter =
        dice.percent(25)
            ? "%s OR %s <=> %s"
                .formatted(Filters.where(dice, version, 100), key.sql(), present(key))
            : "";
    return "(SELECT %s FROM (SELECT %s AS k, %s AS v FROM %s%s) i WHERE i.k = o.k%s)"
        .formatted(result, key.sql(), value.sql(), Query.TABLE, filter, having);
  }

  /** A relation of one column, {@code k}. */
  private String keys() {
    return dice.percent(75) ? listedKeys(key) : ownKeys();
  }

  private String ownKeys() {
    return "(SELECT %s AS k FROM %s%s)"
        .formatted(key.sql(), Query.TABLE, Filters.where(dice, version, 100));
  }

  /** Some keys that the table has, and some that it lacks. */
  private String listedKeys(Column column) {
    List<String> keys = new ArrayList<>(dice.times(dice.between(1, 3), () -> present(column)));
    keys.add(literal(column, Values.draw(dice, column.type(), 100_000, 10)));
    keys.add(literal(column, null));
    return keys.stream().collect(joining("), (", "(SELECT * FROM VALUES (", ") AS listed(k))"));
  }

  private Column anyColumn() {
    return dice.pick(Column.primitives(version.schema()));
  }

  private String present(Column column) {
    return literal(column, column.valueIn(dice.pick(version.rows())));
  }

  private static String literal(Column column, @Nullable Object value) {
    return "CAST(%s AS %s)"
        .formatted(
            Literals.sql(column.type(), value), SparkSchemaUtil.convert(column.type()).sql());
  }
}
