package io.icebergfast.read;

import io.icebergfast.metrics.Metric;
import io.icebergfast.parquet.LeafReader;
import io.icebergfast.predicate.Condition;
import io.icebergfast.predicate.FunctionInverter;
import io.icebergfast.predicate.RowFilter;
import io.icebergfast.predicate.ValueSet;
import java.util.Set;
import java.util.function.Function;

/** Ends pruning: what is left of the condition becomes the filter on rows. */
record ConditionBinding(RowGroupState state) implements Step {
  private static final int MIN_PROBES = 16;
  // Enough to find both ends of a few ranges to the microsecond.
  private static final int MAX_PROBES = 400;

  /** A default within a struct is read through a column that the condition does not name. */
  @Override
  public Set<LeafReader> columns() {
    return withoutFunctions(state).columns();
  }

  @Override
  public void start() {
    state.metrics.countRowGroup(Metric.ROW_GROUPS_READ);
    // A probe costs Spark about as much as a row does.
    int probes = Math.min(MAX_PROBES, Math.max(MIN_PROBES, state.group.rowCount() / 16));
    state.filter = bind(state, leaf -> FunctionInverter.of(leaf, state.bounds(leaf), probes));
  }

  /** A filter on the same columns that is cheap to build. It is for estimates, and is never run. */
  static BoundFilter withoutFunctions(RowGroupState state) {
    return bind(state, leaf -> new Condition.Leaf(leaf.fieldId(), ValueSet.ALL, false));
  }

  private static BoundFilter bind(
      RowGroupState state, Function<Condition.Leaf, Condition> ofFunction) {
    Condition plain =
        state.condition.replace(leaf -> leaf.function() == null ? leaf : ofFunction.apply(leaf));
    return BoundFilter.of(
        state.columns,
        readers ->
            RowFilter.of(plain, id -> readers.values(state.context.spec().filterColumn(id))));
  }
}
