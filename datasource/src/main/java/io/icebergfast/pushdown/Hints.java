package io.icebergfast.pushdown;

import io.icebergfast.predicate.Condition;
import io.icebergfast.predicate.ResidualFilter;
import java.io.Serializable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What is known of the operators above a scan. They all still run, so a reader that ignores a hint
 * only returns more rows.
 *
 * @param condition holds wherever the filter above does
 * @param exact whether the condition is the whole of that filter
 * @param tests the parts of the filter to run on rows; with a {@code topN}, all that the plain
 *     leaves of the condition do not cover
 * @param summary the aggregate above, if statistics can stand in for rows
 */
public record Hints(
    Condition condition,
    boolean exact,
    List<ResidualFilter> tests,
    @Nullable TopN topN,
    @Nullable AggregateSpec summary)
    implements Serializable {
  public static final Hints NONE = new Hints(Condition.TRUE, true, List.of(), null, null);

  public Hints with(TopN order) {
    return new Hints(condition, exact, tests, order, summary);
  }

  public Hints with(AggregateSpec aggregate) {
    return new Hints(condition, exact, tests, topN, aggregate);
  }
}
