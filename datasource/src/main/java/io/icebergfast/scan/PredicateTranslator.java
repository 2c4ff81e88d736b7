package io.icebergfast.scan;

import io.icebergfast.config.Limits;
import io.icebergfast.predicate.Condition;
import io.icebergfast.predicate.ValueSet;
import io.icebergfast.vector.OrderedValues;
import java.math.BigDecimal;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.Schema;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.spark.sql.connector.expressions.Expression;
import org.apache.spark.sql.connector.expressions.Literal;
import org.apache.spark.sql.connector.expressions.NamedReference;
import org.apache.spark.sql.connector.expressions.UserDefinedScalarFunc;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** Translates Spark's predicates. What it cannot translate becomes TRUE. */
public final class PredicateTranslator {
  private static final Pattern TRANSFORM =
      Pattern.compile("iceberg\\.(year|month|day|hour|bucket|truncate)s?\\(.*");
  private static final Map<String, String> MIRRORED =
      Map.of("<", ">", "<=", ">=", ">", "<", ">=", "<=", "=", "=", "<>", "<>", "<=>", "<=>");

  /**
   * A condition that holds wherever the predicate does, and if it is {@code exact} nowhere else.
   */
  public record Translation(Condition condition, boolean exact) {}

  /** A column, or a partition transform of one. */
  private record Term(int fieldId, String transform, Type type) {}

  private final Schema schema;
  private boolean exact = true;

  private PredicateTranslator(Schema schema) {
    this.schema = schema;
  }

  public static Translation translate(Predicate predicate, Schema schema) {
    PredicateTranslator translator = new PredicateTranslator(schema);
    return new Translation(translator.whereIs(true, predicate), translator.exact);
  }

  /** The referenced column, if it is a primitive outside any list or map. */
  static @Nullable NestedField column(Schema schema, Expression reference) {
    if (!(reference instanceof NamedReference name)) {
      return null;
    }
    Type type = schema.asStruct();
    NestedField field = null;
    for (String part : name.fieldNames()) {
      field = type.isStructType() ? type.asStructType().field(part) : null;
      if (field == null) {
        return null;
      }
      type = field.type();
    }
    return switch (type.typeId()) {
      case BOOLEAN,
          INTEGER,
          LONG,
          FLOAT,
          DOUBLE,
          DATE,
          TIMESTAMP,
          STRING,
          UUID,
          FIXED,
          BINARY,
          DECIMAL ->
          field;
      default -> null;
    };
  }

  /** The rows for which a predicate is true, or is false; in the others it is null. */
  private Condition whereIs(boolean truth, Expression expression) {
    Condition condition =
        expression instanceof Predicate predicate ? translate(truth, predicate) : null;
    exact &= condition != null;
    return condition == null ? Condition.TRUE : condition;
  }

  private @Nullable Condition translate(boolean truth, Predicate predicate) {
    String name = predicate.name();
    Expression[] operands = predicate.children();
    return switch (name) {
      case "ALWAYS_TRUE", "ALWAYS_FALSE" ->
          name.equals("ALWAYS_TRUE") == truth ? Condition.TRUE : Condition.FALSE;
      case "NOT" -> whereIs(!truth, operands[0]);
      case "AND", "OR" ->
          Condition.join(
              name.equals("AND") == truth,
              operandsOf(predicate).stream().map(part -> whereIs(truth, part)).toList());
      default -> {
        if (operands.length == 2 && operands[0] instanceof Literal && MIRRORED.containsKey(name)) {
          yield leaf(truth, MIRRORED.get(name), operands[1], List.of(operands[0]));
        }
        yield operands.length == 0
            ? null
            : leaf(truth, name, operands[0], List.of(operands).subList(1, operands.length));
      }
    };
  }

  /** Refuses a predicate that is too deep for all that recurses over it. */
  static void checkDepth(Expression expression, int depth, Limits limits) {
    limits.checkExpression(depth);
    List<Expression> operands =
        expression instanceof Predicate junction && List.of("AND", "OR").contains(junction.name())
            ? operandsOf(junction)
            : List.of(expression.children());
    operands.forEach(operand -> checkDepth(operand, depth + 1, limits));
  }

  /** Flattens a chain of ANDs or ORs without recursion, since it may be long. */
  private static List<Expression> operandsOf(Predicate junction) {
    List<Expression> operands = new ArrayList<>();
    Deque<Expression> pending = new ArrayDeque<>(List.of(junction));
    while (!pending.isEmpty()) {
      Expression next = pending.pop();
      if (next instanceof Predicate inner && inner.name().equals(junction.name())) {
        pending.push(inner.children()[1]);
        pending.push(inner.children()[0]);
      } else {
        operands.add(next);
      }
    }
    return operands;
  }

  private @Nullable Condition leaf(
      boolean truth, String operator, Expression subject, List<Expression> literals) {
    Term term = term(subject);
    if (term == null) {
      return null;
    }
    List<Object> constants = new ArrayList<>();
    for (Expression operand : literals) {
      if (!(operand instanceof Literal<?> literal)
          || (literal.value() != null && !isUsable(literal, term.type))) {
        return null;
      }
      if (literal.value() != null) {
        constants.add(OrderedValues.of(term.type, literal.value()));
      }
    }
    boolean hasNull = constants.size() < literals.size();
    // Only the planner can evaluate a transform, so Spark has to check it.
    exact &= term.transform.equals(Condition.IDENTITY);
    if (operator.equals("IS_NULL") || operator.equals("IS_NOT_NULL") || operator.equals("<=>")) {
      boolean wanted = truth != operator.equals("IS_NOT_NULL");
      ValueSet equal = ValueSet.anyOf(term.type, constants);
      return new Condition.Leaf(
          term.fieldId,
          term.transform,
          wanted ? equal : equal.complement(),
          wanted == constants.isEmpty());
    }
    if (operator.equals("IN") && !truth && (hasNull || constants.isEmpty())) {
      // Whether null is NOT IN an empty list depends on a setting.
      return hasNull ? Condition.FALSE : null;
    }
    ValueSet values =
        operator.equals("IN")
            ? ValueSet.anyOf(term.type, constants)
            : constants.size() == 1 ? compared(operator, term.type, constants.get(0)) : null;
    if (values == null) {
      return hasNull && MIRRORED.containsKey(operator) ? Condition.FALSE : null;
    }
    return new Condition.Leaf(
        term.fieldId, term.transform, truth ? values : values.complement(), false);
  }

  private static @Nullable ValueSet compared(String operator, Type type, Object value) {
    return switch (operator) {
      case "=" -> ValueSet.anyOf(type, List.of(value));
      case "<>" -> ValueSet.anyOf(type, List.of(value)).complement();
      case ">=" -> ValueSet.atLeast(type, value);
      case "<" -> ValueSet.atLeast(type, value).complement();
      case ">" -> ValueSet.above(type, value);
      case "<=" -> ValueSet.above(type, value).complement();
      case "STARTS_WITH" -> ValueSet.startingWith((byte[]) value);
      default -> null;
    };
  }

  /**
   * A literal of another type or collation compares by other rules, and invalid UTF-8 is mangled in
   * metadata.
   */
  private static boolean isUsable(Literal<?> literal, Type type) {
    if (type instanceof Types.DecimalType decimal && literal.dataType() instanceof DecimalType) {
      BigDecimal value = ((Decimal) literal.value()).toJavaBigDecimal();
      return value.scale() <= decimal.scale()
          && value.setScale(decimal.scale()).precision() <= decimal.precision();
    }
    return literal.dataType().equals(SparkSchemaUtil.convert(type))
        && !(literal.value() instanceof UTF8String text && text.toString().contains("\uFFFD"));
  }

  private @Nullable Term term(Expression subject) {
    if (!(subject instanceof UserDefinedScalarFunc function)) {
      NestedField field = column(schema, subject);
      return field == null ? null : new Term(field.fieldId(), Condition.IDENTITY, field.type());
    }
    Matcher name = TRANSFORM.matcher(function.canonicalName());
    Expression[] arguments = function.children();
    NestedField source = name.matches() ? column(schema, arguments[arguments.length - 1]) : null;
    if (source == null
        || (arguments.length == 2 && !(arguments[0] instanceof Literal))
        || source.type().typeId() == Type.TypeID.UUID) {
      return null;
    }
    String transform =
        name.group(1)
            + (arguments.length == 2 ? "[" + ((Literal<?>) arguments[0]).value() + "]" : "");
    Type type =
        switch (name.group(1)) {
          case "truncate" -> source.type();
          case "day" -> Types.DateType.get();
          default -> Types.IntegerType.get();
        };
    return new Term(source.fieldId(), transform, type);
  }
}
