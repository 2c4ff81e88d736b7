package io.icebergfast.read;

import static java.util.Objects.requireNonNull;

import io.icebergfast.parquet.LeafReader;
import io.icebergfast.predicate.ResidualFilter;
import io.icebergfast.predicate.RowFilter;
import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.LongVector;
import io.icebergfast.vector.Rows;
import io.icebergfast.vector.Vector;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.iceberg.types.Types.NestedField;

/** Runs the filters that cannot prune. */
final class ResidualEvaluator implements RowFilter {
  /** A filter, and whether its only input is a column that can be read again for fewer rows. */
  private record Bound(ResidualFilter test, boolean hasOneColumn) {}

  private final List<Bound> tests = new ArrayList<>();
  private final Map<NestedField, Function<Rows, Vector>> inputs = new HashMap<>();
  private final boolean onlyDictionaries;

  /** The scan's residual filters, or only those that can run on a dictionary. */
  static BoundFilter bind(ParquetColumns columns, boolean onlyDictionaries) {
    return BoundFilter.of(
        columns, readers -> new ResidualEvaluator(columns, readers, onlyDictionaries));
  }

  private ResidualEvaluator(ParquetColumns columns, Columns readers, boolean onlyDictionaries) {
    this.onlyDictionaries = onlyDictionaries;
    for (ResidualFilter test : columns.context().spec().request().filter().residuals()) {
      NestedField first = test.inputs().get(0);
      LeafReader only =
          test.inputs().size() == 1 && ResidualFilter.isPath(first) ? columns.stored(first) : null;
      if (!onlyDictionaries || (only != null && only.chunk().dictionaryEncodedPages() != 0)) {
        tests.add(new Bound(test, only != null));
        test.inputs()
            .forEach(input -> inputs.computeIfAbsent(input, field -> reader(field, readers)));
      }
    }
  }

  private static Function<Rows, Vector> reader(NestedField input, Columns columns) {
    if (ResidualFilter.isPath(input)) {
      return columns.values(input)::read;
    }
    ColumnReader reader = columns.reader(input);
    return rows -> reader.read(rows, rows.count());
  }

  @Override
  public void apply(Rows rows) {
    for (Bound bound : tests) {
      if (rows.count() > 0 && bound.hasOneColumn) {
        Vector[] vectors = read(bound, rows);
        if (!onlyDictionaries || ((FlatVector) vectors[0]).dictionary() != null) {
          keep(rows, List.of(bound.test.test(vectors, rows.count())));
        }
      }
    }
    // All on the same rows, because a column that repeats can be read only once.
    List<LongVector> verdicts = new ArrayList<>();
    for (Bound bound : tests) {
      if (rows.count() > 0 && !bound.hasOneColumn) {
        verdicts.add(bound.test.test(read(bound, rows), rows.count()));
      }
    }
    if (!verdicts.isEmpty()) {
      keep(rows, verdicts);
    }
  }

  private Vector[] read(Bound bound, Rows rows) {
    return bound.test.inputs().stream()
        .map(input -> requireNonNull(inputs.get(input)).apply(rows))
        .toArray(Vector[]::new);
  }

  private static void keep(Rows rows, List<LongVector> verdicts) {
    LongVector[] all = verdicts.toArray(LongVector[]::new);
    int[] numbers = rows.numbers();
    int kept = 0;
    for (int i = 0; i < rows.count(); i++) {
      int passes = 1;
      for (LongVector verdict : all) {
        passes &= verdict.isNullAt(i) ? 0 : verdict.getInt(i);
      }
      numbers[kept] = numbers[i];
      kept += passes;
    }
    rows.truncate(kept);
  }
}
