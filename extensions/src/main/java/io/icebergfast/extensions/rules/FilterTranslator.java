package io.icebergfast.extensions.rules;

import static java.util.Objects.requireNonNull;

import io.icebergfast.config.Options;
import io.icebergfast.config.Settings;
import io.icebergfast.extensions.catalyst.Plans;
import io.icebergfast.predicate.Condition;
import io.icebergfast.predicate.ResidualFilter;
import io.icebergfast.pushdown.ScanFilter;
import io.icebergfast.scan.PredicateTranslator;
import io.icebergfast.scan.PredicateTranslator.Translation;
import io.icebergfast.vector.OrderedValues;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Like;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.expressions.OuterReference;
import org.apache.spark.sql.catalyst.expressions.StartsWith;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;
import scala.Option;

/** Translates a Catalyst filter to a condition to prune by, and residuals to run on rows. */
final class FilterTranslator {
  private static final String RESULT = "result";

  private final TableColumns table;
  private final boolean byFunctions;
  private final boolean byRows;
  private final List<Condition> conditions = new ArrayList<>();
  private final List<ResidualFilter> residuals = new ArrayList<>();
  private final List<ResidualFilter> inverted = new ArrayList<>();
  private final List<String> pushed = new ArrayList<>();
  private boolean exact = true;
  private boolean covered = true;
  private boolean partExact;

  FilterTranslator(@Nullable Expression filter, TableColumns table, Settings settings) {
    this.table = table;
    this.byFunctions = settings.get(Options.SKIP_BY_FUNCTIONS);
    this.byRows = settings.get(Options.ROW_TESTS);
    Stream.ofNullable(filter).flatMap(Plans::conjuncts).forEach(this::add);
  }

  ScanFilter filter() {
    return ScanFilter.of(Condition.and(conditions), exact, residuals).describedAs(pushed);
  }

  /** A top-N must know of each row whether it passes. Returns null if the scan cannot tell. */
  @Nullable ScanFilter filterForTopN() {
    List<ResidualFilter> all = Stream.concat(residuals.stream(), inverted.stream()).toList();
    return covered
        ? ScanFilter.of(Condition.and(conditions), exact, all).describedAs(pushed)
        : null;
  }

  private void add(Expression filter) {
    Translation plain = translate(filter, table.schema(), true);
    if (plain.exact()) {
      conditions.add(plain.condition());
      return;
    }
    partExact = true;
    Condition condition = byFunctions ? whereIs(true, filter) : unknown();
    CatalystResidual residual = byRows ? CatalystResidual.of(filter, table) : null;
    conditions.add(condition);
    exact &= partExact;
    covered &= residual != null;
    if (residual != null) {
      // The reader turns these into tests of the column, at far less than a call for each row.
      boolean invertible =
          partExact
              && !condition.leaves().isEmpty()
              && condition.leaves().stream().allMatch(this::isInvertible);
      (invertible ? inverted : residuals).add(residual);
    }
    if (condition.leaves().stream()
            .anyMatch(leaf -> leaf.function() == null || leaf.function().keepsOrder())
        && plain.condition().isTrue()) {
      pushed.add(Plans.text(filter));
    }
  }

  private boolean isInvertible(Condition.Leaf leaf) {
    return leaf.function() == null
        || (leaf.function().keepsOrder()
            && !OrderedValues.isBytes(table.schema().findType(leaf.fieldId())));
  }

  private Condition unknown() {
    partExact = false;
    return Condition.TRUE;
  }

  /** The rows for which a predicate is true, or is false; in the others it is null. */
  private Condition whereIs(boolean truth, Expression predicate) {
    if (predicate instanceof Not not) {
      return whereIs(!truth, not.child());
    } else if (predicate instanceof And || predicate instanceof Or) {
      return Condition.join(
          predicate instanceof And == truth,
          Plans.list(predicate.children()).stream().map(part -> whereIs(truth, part)).toList());
    }
    Translation plain = translate(predicate, table.schema(), truth);
    if (plain.exact()) {
      return plain.condition();
    }
    List<Expression> subjects =
        Plans.list(predicate.children()).stream().filter(part -> !part.foldable()).toList();
    Condition compared =
        subjects.size() == 1 ? throughFunction(subjects.get(0), predicate, truth) : null;
    if (compared != null) {
      return compared;
    }
    // Any function at all is known where its column has one value, as in an identity partition.
    Condition whole = throughFunction(predicate, predicate, truth);
    Condition prefix = truth && predicate instanceof Like like ? prefixOf(like) : Condition.TRUE;
    return Condition.and(List.of(prefix, whole == null ? unknown() : whole));
  }

  private Condition prefixOf(Like like) {
    String pattern =
        like.right() instanceof Literal literal && literal.value() != null
            ? literal.value().toString()
            : "";
    int end = StringUtils.indexOfAny(pattern, '%', '_', like.escapeChar());
    // LIKE reads invalid UTF-8 as U+FFFD, which only a prefix with that character could notice, and
    // none is pushed.
    return end <= 0
        ? Condition.TRUE
        : translate(
                new StartsWith(
                    like.left(),
                    new Literal(
                        UTF8String.fromString(pattern.substring(0, end)), DataTypes.StringType)),
                table.schema(),
                true)
            .condition();
  }

  /** Translates a test of a function's result as if that were a column, or returns null. */
  private @Nullable Condition throughFunction(
      Expression subject, Expression predicate, boolean truth) {
    ColumnFunction.Applied applied =
        TableColumns.isColumn(subject) ? null : ColumnFunction.of(subject, table);
    if (applied == null) {
      return null;
    }
    Attribute result = Plans.attribute(RESULT, subject.dataType(), true);
    Schema schema = new Schema(NestedField.optional(1, RESULT, applied.function().type()));
    Translation test =
        translate(
            Plans.replace(predicate, part -> part.equals(subject) ? result : null), schema, truth);
    int fieldId = applied.column().fieldId();
    String transform = applied.function().transform();
    if (!test.exact()) {
      return null;
    }
    partExact &= transform == null;
    return test.condition()
        .replace(
            leaf ->
                transform == null
                    ? new Condition.Leaf(
                        fieldId,
                        Condition.IDENTITY,
                        applied.function(),
                        leaf.values(),
                        leaf.matchesNull())
                    : new Condition.Leaf(fieldId, transform, leaf.values(), leaf.matchesNull()));
  }

  private Translation translate(Expression predicate, Schema schema, boolean truth) {
    // The table's spelling of each name, which a query need not have.
    Expression renamed =
        Plans.replace(
            truth ? predicate : new Not(predicate),
            part ->
                part instanceof AttributeReference column && table.field(column) != null
                    ? column.withName(requireNonNull(table.field(column)).name())
                    : null);
    Option<Predicate> pushable =
        predicate.deterministic()
                && !SubqueryExpression.hasSubquery(predicate)
                && !predicate.exists(part -> part instanceof OuterReference)
            ? Plans.pushable(renamed)
            : Option.empty();
    return pushable.isEmpty()
        ? new Translation(Condition.TRUE, false)
        : PredicateTranslator.translate(pushable.get(), schema);
  }
}
