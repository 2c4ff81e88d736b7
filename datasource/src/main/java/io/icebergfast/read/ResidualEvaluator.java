package io.icebergfast.read;

import static java.util.Objects.requireNonNull;

import io.icebergfast.parquet.LeafReader;
import io.icebergfast.predicate.ResidualFilter;
import io.icebergfast.predicate.RowFilter;
import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.Rows;
import io.icebergfast.vector.Vector;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.vectorized.ColumnarBatchRow;
import org.jspecify.annotations.Nullable;

/** Runs the filters that only Spark can evaluate, on a dictionary where there is one. */
final class ResidualEvaluator implements RowFilter {
  private static final byte KEPT = 1;
  private static final byte DROPPED = 2;

  /** A filter with its inputs. {@code verdicts} caches its result for each dictionary value. */
  private static final class Bound {
    final ResidualFilter test;
    final @Nullable LeafReader only;
    final Vector[] vectors;
    final ColumnarBatchRow row;
    byte[] verdicts = {};

    Bound(ResidualFilter test, @Nullable LeafReader only) {
      this.test = test;
      this.only = only;
      this.vectors = new Vector[test.inputs().size()];
      this.row = new ColumnarBatchRow(vectors);
    }
  }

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
        tests.add(new Bound(test, only));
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
    List<Bound> rest = new ArrayList<>();
    for (Bound bound : tests) {
      if (rows.count() > 0 && !applyToDictionary(bound, rows) && !onlyDictionaries) {
        rest.add(bound);
      }
    }
    if (rows.count() == 0 || rest.isEmpty()) {
      return;
    }
    // All on the same rows, because a column that repeats can be read only once.
    for (Bound bound : rest) {
      Arrays.setAll(
          bound.vectors, i -> requireNonNull(inputs.get(bound.test.inputs().get(i))).apply(rows));
    }
    int kept = 0;
    for (int i = 0; i < rows.count(); i++) {
      boolean keeps = true;
      for (int test = 0; keeps && test < rest.size(); test++) {
        keeps = keeps(rest.get(test), i);
      }
      rows.numbers()[kept] = rows.numbers()[i];
      kept += keeps ? 1 : 0;
    }
    rows.truncate(kept);
  }

  private static boolean keeps(Bound bound, int slot) {
    bound.row.rowId = slot;
    return bound.test.keeps(bound.row);
  }

  private static boolean applyToDictionary(Bound bound, Rows rows) {
    int[] ids = bound.only == null ? null : bound.only.dictionaryIds(rows);
    if (bound.only == null || ids == null) {
      return false;
    }
    FlatVector dictionary = bound.only.pages().dictionary();
    bound.vectors[0] = dictionary;
    if (bound.verdicts.length == 0) {
      bound.verdicts = new byte[dictionary.size() + 1];
      bound.verdicts[0] = bound.test.keeps(new GenericInternalRow(1)) ? KEPT : DROPPED;
    }
    byte[] verdicts = bound.verdicts;
    int[] numbers = rows.numbers();
    int kept = 0;
    for (int i = 0; i < rows.count(); i++) {
      int slot = ids[i] + 1;
      if (verdicts[slot] == 0) {
        verdicts[slot] = keeps(bound, ids[i]) ? KEPT : DROPPED;
      }
      numbers[kept] = numbers[i];
      kept += verdicts[slot] & KEPT;
    }
    rows.truncate(kept);
    return true;
  }
}
