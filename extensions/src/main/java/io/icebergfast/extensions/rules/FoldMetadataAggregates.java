package io.icebergfast.extensions.rules;

import io.icebergfast.extensions.catalyst.Nodes;
import io.icebergfast.extensions.catalyst.Plans;
import io.icebergfast.pushdown.AggregateSpec;
import io.icebergfast.pushdown.ScanRequest;
import io.icebergfast.scan.AggregateScan;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.jspecify.annotations.Nullable;

/**
 * For an ungrouped aggregate that must read rows, as for a SUM: puts constants in place of each
 * COUNT, MIN and MAX that manifests answer, so that their columns are not read.
 */
final class FoldMetadataAggregates {
  private FoldMetadataAggregates() {}

  /** Returns null where every column must still be read. */
  static @Nullable LogicalPlan of(Aggregate aggregate, FilteredRelation relation) {
    Map<Expression, AggregateSpec.Aggregate> calls =
        aggregate.groupingExpressions().isEmpty()
            ? callsOnOtherwiseUnreadColumns(aggregate, relation)
            : Map.of();
    ScanRequest filtered = calls.isEmpty() ? null : relation.requestForAggregate();
    if (filtered == null) {
      return null;
    }
    List<Expression> answered = List.copyOf(calls.keySet());
    AggregateScan scan =
        relation.answer(
            filtered.withAggregate(new AggregateSpec(List.of(), List.copyOf(calls.values()))),
            answered,
            true);
    if (scan == null || scan.answer().answered().isEmpty()) {
      return null;
    }
    scan.report();
    InternalRow values = scan.rows().get(0);
    List<NamedExpression> results = new ArrayList<>();
    for (NamedExpression result : Plans.list(aggregate.aggregateExpressions())) {
      results.add(
          (NamedExpression)
              Plans.replace(
                  (Expression) result,
                  part ->
                      calls.containsKey(part)
                          ? new Literal(
                              values.get(answered.indexOf(part), part.dataType()), part.dataType())
                          : null));
    }
    // The scan leaves out no file, but like one that does it must stay with this version.
    Map<String, BitSet> manifests = new HashMap<>();
    scan.answer().answered().keySet().forEach(path -> manifests.put(path, new BitSet()));
    LogicalPlan rest = relation.with(filtered.withAnsweredFiles(manifests));
    List<NamedExpression> kept =
        Plans.list(rest.output()).stream()
            .filter(
                column ->
                    results.stream()
                        .anyMatch(result -> ((Expression) result).references().contains(column)))
            .map(NamedExpression.class::cast)
            .toList();
    return Nodes.aggregate(List.of(), results, new Project(Plans.seq(kept), rest));
  }

  private static Map<Expression, AggregateSpec.Aggregate> callsOnOtherwiseUnreadColumns(
      Aggregate aggregate, FilteredRelation relation) {
    Map<Expression, AggregateSpec.Aggregate> calls = new LinkedHashMap<>();
    List<AttributeSet> read = new ArrayList<>();
    for (Expression part : Plans.expressions(aggregate)) {
      if (part instanceof AggregateExpression call) {
        AggregateSpec.Aggregate known = AggregateRewrite.ofColumn(call, relation);
        if (known != null
            && known.kind() != AggregateSpec.Kind.COUNT_ROWS
            && known.hasValuesAsBounds()) {
          calls.put(call, known);
        } else {
          read.add(relation.inlined(call).references());
        }
      }
    }
    calls
        .keySet()
        .removeIf(call -> read.stream().anyMatch(relation.inlined(call).references()::subsetOf));
    return read.isEmpty() ? Map.of() : calls;
  }
}
