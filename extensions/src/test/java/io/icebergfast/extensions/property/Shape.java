package io.icebergfast.extensions.property;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;

/** The kinds of query. A new kind is one more constant, with its share of the draws. */
enum Shape {
  ROWS(7) {
    @Override
    Query draw(Dice dice, Version version) {
      return Query.exact(select(dice, version) + Filters.where(dice, version, 92));
    }
  },
  LIMIT(3) {
    @Override
    Query draw(Dice dice, Version version) {
      int rows = version.rows().size();
      return new Query(
          select(dice, version) + Filters.where(dice, version, 60),
          dice.oneOf(1, 10, dice.between(1, rows + 1), rows));
    }
  },
  AGGREGATES(2) {
    @Override
    Query draw(Dice dice, Version version) {
      List<String> functions =
          new ArrayList<>(dice.times(dice.oneOf(1, 1, 3), () -> aggregate(dice, version)));
      if (dice.percent(35)) {
        functions.add("sum(hash(" + version.key(dice).sql() + "))");
      }
      return Query.exact(
          "SELECT "
              + String.join(", ", functions)
              + " FROM "
              + Query.TABLE
              + Filters.where(dice, version, 45));
    }
  },
  GROUPS(3) {
    @Override
    Query draw(Dice dice, Version version) {
      List<String> keys = dice.times(dice.oneOf(1, 1, 1, 2), () -> key(dice, version));
      List<String> results = new ArrayList<>(keys);
      results.addAll(
          dice.times(
              dice.below(3),
              () ->
                  dice.percent(40)
                      ? "count(*)"
                      : dice.percent(15)
                          ? "count(DISTINCT " + key(dice, version) + ")"
                          : aggregate(dice, version)));
      results.set(0, keys.get(0) + " AS k");
      String groups =
          "SELECT "
              + String.join(", ", results)
              + " FROM "
              + Query.TABLE
              + Filters.where(dice, version, 35)
              + (keys.size() == 1 ? " GROUP BY 1" : " GROUP BY 1, 2");
      // This function returns every struct in the same buffer.
      return Query.exact(
          dice.percent(25)
              ? "SELECT *, from_csv(CAST(hash(k) AS STRING), 'h INT') FROM (" + groups + ")"
              : groups);
    }
  },
  /** Every table gets one of these, besides its drawn queries. */
  EXPRESSIONS(0) {
    @Override
    Query draw(Dice dice, Version version) {
      List<String> keys = dice.times(dice.below(4), () -> key(dice, version));
      List<String> results = new ArrayList<>(keys);
      results.addAll(dice.times(dice.between(2, 6), () -> computedAggregate(dice, version)));
      return Query.exact(
          "SELECT "
              + String.join(", ", results)
              + " FROM "
              + Query.TABLE
              + Filters.where(dice, version, 40)
              + (keys.isEmpty() ? "" : " GROUP BY " + "1, 2, 3".substring(0, 3 * keys.size() - 2)));
    }
  },
  TOP_N(3) {
    @Override
    Query draw(Dice dice, Version version) {
      List<Column> columns = dice.some(3, Column.primitives(version.schema()));
      String order =
          columns.stream()
              .map(
                  column ->
                      column.sql()
                          + dice.oneOf("", " DESC")
                          + dice.oneOf("", " NULLS FIRST", " NULLS LAST"))
              .collect(joining(", "));
      // Either the order is total, or tied rows look the same.
      String query =
          dice.percent(50)
              ? select(dice, version)
                  + Filters.where(dice, version, 50)
                  + " ORDER BY "
                  + order
                  + ", _file, _pos"
              : columns.stream()
                      .map(column -> column.sql() + plusZero(version, column))
                      .collect(joining(", ", "SELECT ", " FROM " + Query.TABLE))
                  + Filters.where(dice, version, 50)
                  + " ORDER BY "
                  + order;
      return Query.exact(
          query + " LIMIT " + dice.oneOf(1, 3, 10, 100) + dice.oneOf("", "", " OFFSET 5"));
    }
  },
  JOINS(2) {
    @Override
    Query draw(Dice dice, Version version) {
      String key = version.key(dice).sql();
      String large =
          "(SELECT %s AS k, _file, _pos FROM %s%s) l"
              .formatted(key, Query.TABLE, Filters.where(dice, version, 20));
      String small =
          "(SELECT %s AS k FROM %s%s) s"
              .formatted(key, Query.TABLE, Filters.where(dice, version, 95));
      String type = dice.oneOf("INNER", "INNER", "LEFT", "RIGHT", "FULL", "LEFT SEMI", "LEFT ANTI");
      boolean swapped = dice.percent(50);
      String counted =
          !type.startsWith("LEFT ")
              ? "count(s.k), sum(hash(_file, _pos))"
              : swapped ? "count(s.k)" : "sum(hash(_file, _pos))";
      return Query.exact(
          "SELECT count(*), %s FROM %s %s JOIN %s ON l.k %s s.k"
              .formatted(
                  counted,
                  swapped ? small : large,
                  type,
                  swapped ? large : small,
                  dice.percent(10) ? "<=>" : "="));
    }
  },
  /** Every table gets one of these too. */
  JOIN_CHAIN(0) {
    @Override
    boolean fits(Version version) {
      return !version.rows().isEmpty();
    }

    @Override
    Query draw(Dice dice, Version version) {
      return new KeyedQueries(dice, version).joinChain();
    }
  },
  /** And one of these. */
  LISTED_KEYS(0) {
    @Override
    boolean fits(Version version) {
      return !version.rows().isEmpty();
    }

    @Override
    Query draw(Dice dice, Version version) {
      return new KeyedQueries(dice, version).joinWithListedKeys();
    }
  },

  PARTITIONED_JOIN(4) {
    @Override
    boolean fits(Version version) {
      return !version.rows().isEmpty() && !version.groupingKey().isEmpty();
    }

    @Override
    Query draw(Dice dice, Version version) {
      return new KeyedQueries(dice, version).partitionedJoin();
    }
  },
  CTE_USED_TWICE(2) {
    @Override
    boolean fits(Version version) {
      return !version.rows().isEmpty();
    }

    @Override
    Query draw(Dice dice, Version version) {
      return new KeyedQueries(dice, version).cteUsedTwice();
    }
  },
  CORRELATED_COUNT(1) {
    @Override
    boolean fits(Version version) {
      return !version.rows().isEmpty();
    }

    @Override
    Query draw(Dice dice, Version version) {
      return new KeyedQueries(dice, version).correlatedCount();
    }
  },
  CORRELATED(1) {
    @Override
    boolean fits(Version version) {
      return !version.rows().isEmpty();
    }

    @Override
    Query draw(Dice dice, Version version) {
      return new KeyedQueries(dice, version).correlated();
    }
  };

  private final int weight;

  Shape(int weight) {
    this.weight = weight;
  }

  abstract Query draw(Dice dice, Version version);

  boolean fits(Version version) {
    return true;
  }

  static Shape any(Dice dice, Version version) {
    return dice.pick(
        Stream.of(values())
            .filter(shape -> shape.fits(version))
            .flatMap(shape -> Collections.nCopies(shape.weight, shape).stream())
            .toList());
  }

  private static String select(Dice dice, Version version) {
    Schema schema = version.withMetadata();
    Stream<String> columns =
        dice.percent(35)
            ? version.schema().columns().stream().map(field -> new Column(List.of(field)).sql())
            : dice.some(4, Column.all(schema)).stream()
                .map(column -> part(dice, column.sql(), column.type()));
    boolean bulky = schema.findField(Rows.PAYLOAD) != null && dice.percent(80);
    return columns.collect(
        joining(", ", bulky ? "SELECT " + Rows.PAYLOAD + ", " : "SELECT ", " FROM " + Query.TABLE));
  }

  /** A column, or something within its lists and maps, to which Spark prunes it. */
  private static String part(Dice dice, String sql, Type type) {
    if (type.isPrimitiveType() || dice.percent(30)) {
      return sql;
    } else if (type.isStructType()) {
      NestedField field = dice.pick(type.asStructType().fields());
      return part(dice, sql + ".`" + field.name() + "`", field.type());
    } else if (type.isMapType()) {
      return dice.percent(30)
          ? "map_keys(" + sql + ")"
          : part(dice, "get(map_values(" + sql + "), 0)", type.asMapType().valueType());
    }
    Type element = type.asListType().elementType();
    return element.isStructType() && dice.percent(60)
        ? sql + ".`" + dice.pick(element.asStructType().fields()).name() + "`"
        : part(dice, "get(" + sql + ", " + dice.below(2) + ")", element);
  }

  private static String key(Dice dice, Version version) {
    Column column = version.key(dice);
    if (dice.percent(15)) {
      // Zeros of both signs, which are one group.
      return "(hash(" + column.sql() + ") * 0D)";
    }
    return dice.percent(45)
        ? column.sql()
        : Functions.draw(dice, column.type()).apply(column.sql());
  }

  /** Either zero may be the least of -0.0 and 0.0, and adding zero makes them one. */
  static String plusZero(Version version, Column column) {
    return version.holdsBothZeros(column) ? " + 0" : "";
  }

  private static String aggregate(Dice dice, Version version) {
    Column column = dice.pick(Column.primitives(version.schema()));
    String plusZero = plusZero(version, column);
    return dice.oneOf(
        "count(*)",
        "count(" + column.sql() + ")",
        "min(" + column.sql() + ")" + plusZero,
        "max(" + column.sql() + ")" + plusZero);
  }

  /** An aggregate whose result does not depend on the order of the rows. */
  private static String computedAggregate(Dice dice, Version version) {
    Column column = dice.pick(Column.primitives(version.schema()));
    String value =
        dice.percent(30) ? column.sql() : Functions.draw(dice, column.type()).apply(column.sql());
    String test = Filters.where(dice, version, 100).replaceFirst(" WHERE ", "");
    String chosen = dice.percent(25) ? "CASE WHEN " + test + " THEN " + value + " END" : value;
    String call =
        switch (column.type().typeId()) {
          case INTEGER, LONG, FLOAT, DOUBLE, DECIMAL ->
              dice.oneOf(
                  "sum(try_cast(# AS DECIMAL(30, 2)))",
                  "avg(try_cast(# AS DECIMAL(15, 1)))",
                  "avg(try_cast(# AS INT))",
                  "sum(try_cast(# AS INT))",
                  "count(#)");
          default -> dice.oneOf("min(#)", "max(#)", "count(#)", "sum(hash(#) % 1000)");
        };
    return call.replace("#", chosen) + (dice.percent(25) ? " FILTER (WHERE " + test + ")" : "");
  }
}
