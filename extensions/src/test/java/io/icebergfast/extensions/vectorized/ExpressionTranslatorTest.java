package io.icebergfast.extensions.vectorized;

import static org.assertj.core.api.Assertions.assertThat;

import io.icebergfast.expression.Batch;
import io.icebergfast.expression.ColumnPath;
import io.icebergfast.expression.DictionaryFunction;
import io.icebergfast.expression.FloatingCast;
import io.icebergfast.expression.RowFunction;
import io.icebergfast.expression.SparkValues;
import io.icebergfast.expression.VectorExpression;
import io.icebergfast.extensions.Sessions;
import io.icebergfast.extensions.catalyst.Plans;
import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.LongVector;
import io.icebergfast.vector.OrderedValues;
import io.icebergfast.vector.Vector;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnarBatchRow;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Compares each vectorized expression with Spark's evaluation of it, in both of Spark's modes. */
class ExpressionTranslatorTest {
  private static final StructType SCHEMA =
      StructType.fromDDL(
          "p BOOLEAN, q BOOLEAN, i INT, j INT, l BIGINT, m BIGINT, f FLOAT, x DOUBLE, y DOUBLE, a DECIMAL(12,2), b DECIMAL(9,4), c DECIMAL(18,0), w DECIMAL(38,10), v DECIMAL(22,2), s STRING, t STRING, d DATE, ts TIMESTAMP, ntz TIMESTAMP_NTZ");
  private static final List<String> ZONES =
      List.of(
          "America/New_York",
          "Australia/Lord_Howe",
          "America/Sao_Paulo",
          "Pacific/Apia",
          "Asia/Kathmandu",
          "UTC");
  private static final int ROWS = 150;
  private static final Object ERROR = "an error";
  private static final SparkSession SPARK = Sessions.fresh();
  private static final Dataset<Row> TABLE =
      SPARK.createDataFrame(
          JavaSparkContext.fromSparkContext(SPARK.sparkContext()).<Row>emptyRDD(), SCHEMA);

  static Stream<String> kernels() {
    return split(
        """
        i + j; i - j; i * j; l + m; l - m; l * m; -i; -l; l div m; i div j; l % m; i % j; pmod(l, abs(m)); pmod(i, 7)
        x + y; x - y; x * y; x / y; -x; i / j; try_add(l, m); try_divide(x, y); try_multiply(i, j)
        a + b; a - b; a * b; a / b; c + c * 2; c * a; c / 7; -a; -w; w + v; w - a; w * b; v * v; v / a; a * (1 - b) * (1 + b)
        bigint(i); int(l); smallint(i); tinyint(l); double(l); double(f); double(a); double(w); float(x); int(x); bigint(x); int(a); bigint(w)
        CAST(x AS DECIMAL(12,2)); CAST(x AS DECIMAL(38,6)); CAST(x AS DECIMAL(3,0)); CAST(i AS DECIMAL(5,2)); CAST(l AS DECIMAL(20,0))
        CAST(b AS DECIMAL(6,1)); CAST(a AS DECIMAL(18,8)); CAST(w AS DECIMAL(20,10)); CAST(v AS DECIMAL(30,2)); CAST(w AS DECIMAL(9,3)); try_cast(l AS INT)
        l = m; l < m; l <= m; l > m; l >= m; i != j; x = y; x < y; x >= y; f <= 0F; s = t; s < t; s >= t; a < b; w > 1.5; w = v; v * 2 <= a; p < q
        p AND q; p OR q; NOT p; (p AND i > 0) OR (q AND l < m); j != 0 AND i / j > 1; l IS NULL; s IS NOT NULL; (i + j) IS NULL
        i IN (1, 2, -1); l IN (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12); s IN ('a', '', 'ab'); a IN (0.01, -1.00); w IN (1E-10BD, 5); d NOT IN (DATE '2024-03-10', DATE '1970-01-01')
        if(p, l, m); if(p, x * 2, NULL); CASE WHEN i < j THEN a + b WHEN q THEN w END; if(j = 0, NULL, i div j); CASE WHEN p THEN s WHEN q THEN t END; CASE WHEN i > 0 THEN 'up' WHEN i < 0 THEN 'down' ELSE s END
        CASE WHEN p THEN w WHEN q THEN a ELSE 0 END; coalesce(x, y); coalesce(s, t, 'none'); coalesce(i, j + 1, i * j); if(p, if(q, i, j), coalesce(j, 0))
        length(s); octet_length(s); substring(s, 2, 3); substring(s, 0, 2); substring(s, -3, 2); substring(s, -30, 28); substring(s, 4); substring(s, 3, -1)
        startswith(s, 'a'); endswith(s, 'é'); contains(s, 'user 42'); contains(s, 'b'); contains(s, ''); s LIKE '%a%b%'; s LIKE 'a%b%a'; s LIKE '%89%01%'
        """);
  }

  static Stream<String> timeKernels() {
    return split(
        """
        year(d); quarter(d); month(d); day(d); dayofweek(d); weekday(d); dayofyear(d); weekofyear(d); trunc(d, 'MM'); trunc(d, 'week')
        date(ts); date(ntz); hour(ts); minute(ts); second(ts); hour(ntz); year(ts); month(ntz)
        date_trunc('minute', ts); date_trunc('HOUR', ts); date_trunc('day', ts); date_trunc('week', ts); date_trunc('MM', ts); date_trunc('year', ts)
        """);
  }

  private static Stream<String> split(String list) {
    return Pattern.compile("; |\n").splitAsStream(list);
  }

  @ParameterizedTest
  @MethodSource("kernels")
  void kernelAgreesWithSpark(String sql) {
    check(sql, true, "UTC", true);
    check(sql, false, "UTC", true);
  }

  @ParameterizedTest
  @MethodSource("timeKernels")
  void timeKernelAgreesWithSparkInEveryZone(String sql) {
    ZONES.forEach(zone -> check(sql, true, zone, true));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "upper(s)",
        "s LIKE '_b%'",
        "s LIKE '%é%a%'",
        "x IN (0, double('NaN'))",
        "i IN (1, NULL)",
        "l <=> m",
        "f + f",
        "a % b",
        "abs(l) + m",
        "size(array(i, j)) + array_max(array(i, j))",
        "if(j = 0, 0, abs(i div j))",
        "date_trunc('never', ts)",
        "make_dt_interval(i % 1000)",
        "binary(s)"
      })
  void otherFunctionsRunThroughSparksCode(String sql) {
    check(sql, true, "UTC", false);
    check(sql, false, "UTC", false);
  }

  @Test
  void doublesAtAndBesideTiesRoundAsTheirTextDoes() {
    Random random = new Random(1);
    for (int scale = 0; scale <= 8; scale++) {
      LongVector doubles = new LongVector();
      for (int i = 0; i < 10_000; i++) {
        long tie = random.nextLong((long) Math.pow(10, 1 + random.nextInt(13))) * 10 + 5;
        double nearest = BigDecimal.valueOf(tie, scale + 1).doubleValue();
        DoubleStream.of(nearest, -Math.nextUp(nearest), Math.nextDown(nearest))
            .forEach(value -> doubles.appendLong(OrderedValues.ofDouble(value)));
      }
      FlatVector rounded =
          new FloatingCast(
                  FloatingCast.Kind.DOUBLE_TO_DECIMAL,
                  new ColumnPath(0, List.of()),
                  (long) Math.pow(10, scale))
              .evaluate(Batch.of(new Vector[] {doubles}, doubles.size()));
      for (int i = 0; i < doubles.size(); i++) {
        assertThat(BigDecimal.valueOf(rounded.getLong(i), scale))
            .isEqualTo(
                BigDecimal.valueOf(doubles.getDouble(i)).setScale(scale, RoundingMode.HALF_UP));
      }
    }
  }

  @Test
  void functionOfADictionaryColumnRunsOnceForEachValue() {
    AtomicInteger calls = new AtomicInteger();
    RowFunction counted =
        new RowFunction(
            DataTypes.LongType,
            () ->
                row ->
                    new GenericInternalRow(
                        new Object[] {row.getLong(0) + 0L * calls.incrementAndGet()}));
    VectorExpression function = new DictionaryFunction(new ColumnPath(0, List.of()), counted, 100);
    LongVector dictionary = LongVector.owning(new long[] {7, 8});
    for (int batch = 0; batch < 3; batch++) {
      LongVector column = new LongVector();
      column.appendIds(dictionary, new int[] {1, 0, 1, 1}, 0, 4);
      FlatVector result = function.evaluate(Batch.of(new Vector[] {column}, 4));
      assertThat(result.dictionary()).isNotNull();
      assertThat(IntStream.range(0, 4).mapToLong(result::getLong)).containsExactly(8L, 7L, 8L, 8L);
    }
    // The two values, and null.
    assertThat(calls).hasValue(3);
  }

  private static void check(String sql, boolean ansi, String zone, boolean hasKernel) {
    SparkSession.setActiveSession(SPARK);
    SPARK.conf().set("spark.sql.ansi.enabled", ansi);
    SPARK.conf().set("spark.sql.session.timeZone", zone);
    StructType inputs =
        new StructType(
            Stream.of(SCHEMA.fields())
                .filter(field -> sql.matches(".*\\b" + field.name() + "\\b.*"))
                .toArray(StructField[]::new));
    Expression expression = bound(sql, inputs);
    Random random = new Random(sql.hashCode());

    List<InternalRow> ordinary = draw(inputs, random, false);
    VectorExpression kernel = translator(0).translate(expression);
    if (hasKernel) {
      assertThat(kernel).isNotInstanceOf(RowFunction.class);
      assertAgrees(kernel, expression, inputs, ordinary, random, false);
    }

    List<InternalRow> answerable = new ArrayList<>(ordinary);
    for (InternalRow row :
        Stream.of(draw(inputs, random, true), draw(inputs, random, true))
            .flatMap(List::stream)
            .toList()) {
      Object expected = bySpark(expression, row);
      Object actual =
          attempt(
              () ->
                  valueAt(
                      kernel.evaluate(batch(inputs, List.of(row), random, false)),
                      0,
                      expression.dataType()));
      // A kernel may give up on any row, but may answer only as Spark does.
      assertThat(actual).as("%s of %s", sql, row).isIn(ERROR, expected);
      if (!ERROR.equals(expected)) {
        answerable.add(row);
      }
    }
    Collections.shuffle(answerable, random);
    for (boolean encoded : List.of(false, true)) {
      assertAgrees(
          translator(10_000).whole(expression), expression, inputs, answerable, random, encoded);
      assertAgrees(
          translator(10_000).whole(expression), expression, inputs, ordinary, random, encoded);
    }
  }

  private static void assertAgrees(
      VectorExpression actual,
      Expression expression,
      StructType inputs,
      List<InternalRow> rows,
      Random random,
      boolean encoded) {
    Batch batch = batch(inputs, rows, random, encoded);
    FlatVector values = actual.evaluate(batch);
    assertThat(values.size()).isEqualTo(rows.size());
    for (int i = 0; i < rows.size(); i++) {
      assertThat(valueAt(values, i, expression.dataType()))
          .as("%s of %s", expression, rows.get(i))
          .isEqualTo(bySpark(expression, rows.get(i)));
    }
  }

  private static Expression bound(String sql, StructType inputs) {
    Project project = (Project) TABLE.selectExpr(sql).queryExecution().optimizedPlan();
    return Plans.replace(
        ((Alias) project.projectList().head()).child(),
        part ->
            part instanceof Attribute column
                ? new BoundReference(inputs.fieldIndex(column.name()), column.dataType(), true)
                : null);
  }

  private static List<InternalRow> draw(StructType inputs, Random random, boolean extreme) {
    BoundaryValues values = new BoundaryValues(random);
    return Stream.<InternalRow>generate(
            () ->
                new GenericInternalRow(
                    Stream.of(inputs.fields())
                        .map(field -> values.draw(field.dataType(), extreme))
                        .toArray()))
        .limit(ROWS)
        .toList();
  }

  /** The rows, flat, or as ids that are scattered among the slots of other rows. */
  private static Batch batch(
      StructType inputs, List<InternalRow> rows, Random random, boolean encoded) {
    Vector[] columns = new Vector[inputs.size()];
    int[] ids =
        IntStream.range(0, 2 * rows.size())
            .map(slot -> slot % 2 == 0 ? random.nextInt(rows.size()) : slot / 2)
            .toArray();
    for (int i = 0; i < columns.length; i++) {
      DataType type = inputs.fields()[i].dataType();
      FlatVector flat = SparkValues.newVector(type);
      FlatVector dictionary = flat.newVector();
      for (InternalRow row : rows) {
        SparkValues.append(new GenericInternalRow(new Object[] {row.get(i, type)}), type, flat);
      }
      dictionary.appendRange(flat, 0, flat.size());
      FlatVector column = flat.newVector();
      column.appendIds(dictionary, ids, 0, ids.length);
      IntStream.range(0, ids.length)
          .filter(slot -> flat.isNullAt(ids[slot]))
          .forEach(column::setNull);
      columns[i] = encoded ? column : flat;
    }
    return new Batch(
        columns,
        encoded ? IntStream.range(0, rows.size()).map(row -> 2 * row + 1).toArray() : null,
        rows.size());
  }

  private static Object bySpark(Expression expression, InternalRow row) {
    return attempt(() -> text(expression.eval(row)));
  }

  private static Object valueAt(FlatVector values, int row, DataType type) {
    ColumnarBatchRow view = new ColumnarBatchRow(new Vector[] {values});
    view.rowId = row;
    return text(new BoundReference(0, type, true).eval(view));
  }

  /** Tells -0.0 from 0.0, scales apart, and invalid UTF-8 from its replacement. */
  private static String text(@Nullable Object value) {
    Object plain = value instanceof UTF8String string ? string.getBytes() : value;
    return plain instanceof byte[] bytes ? HexFormat.of().formatHex(bytes) : String.valueOf(plain);
  }

  private static Object attempt(Supplier<Object> action) {
    try {
      return action.get();
    } catch (Exception e) {
      return ERROR;
    }
  }

  private static ExpressionTranslator translator(int maxDictionarySize) {
    return new ExpressionTranslator(maxDictionarySize, new QueryConf(SQLConf.get()));
  }
}
