package io.icebergfast.extensions.catalyst;

import io.icebergfast.table.IcebergInternals;
import java.util.List;
import org.apache.iceberg.spark.ExtendedParser;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.catalyst.FunctionIdentifier;
import org.apache.spark.sql.catalyst.TableIdentifier;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.parser.ParserInterface;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;

/** A parser that has a say in whole statements, and leaves all else to the one below it. */
public abstract class WrappingParser implements ParameterParser, ExtendedParser {
  /** Parses a statement with the parser below. */
  public interface Parse {
    LogicalPlan plan(String sql) throws ParseException;
  }

  private final ParserInterface delegate;

  protected WrappingParser(ParserInterface delegate) {
    this.delegate = delegate;
  }

  @Override
  public abstract LogicalPlan parse(String sql, Parse below) throws ParseException;

  @Override
  public final ParserInterface delegate() {
    return delegate;
  }

  @Override
  public final LogicalPlan parsePlan(String sql) throws ParseException {
    return parse(sql, delegate::parsePlan);
  }

  /** Iceberg 1.10 asks only the outermost parser, so this looks for Iceberg's own below. */
  @Override
  public final List<RawOrderField> parseSortOrder(String order) throws AnalysisException {
    for (ParserInterface below = delegate;
        below != null;
        below = IcebergInternals.delegateOf(below, ParserInterface.class)) {
      if (below instanceof ExtendedParser iceberg) {
        return iceberg.parseSortOrder(order);
      }
    }
    throw new IllegalStateException(
        "Cannot parse the sort order without Iceberg's extension. Add IcebergSparkSessionExtensions to spark.sql.extensions.");
  }

  @Override
  public final LogicalPlan parseQuery(String sql) throws ParseException {
    return delegate.parseQuery(sql);
  }

  @Override
  public final Expression parseExpression(String sql) throws ParseException {
    return delegate.parseExpression(sql);
  }

  @Override
  public final TableIdentifier parseTableIdentifier(String sql) throws ParseException {
    return delegate.parseTableIdentifier(sql);
  }

  @Override
  public final FunctionIdentifier parseFunctionIdentifier(String sql) throws ParseException {
    return delegate.parseFunctionIdentifier(sql);
  }

  @Override
  public final scala.collection.immutable.List<String> parseMultipartIdentifier(String sql)
      throws ParseException {
    return delegate.parseMultipartIdentifier(sql).toList();
  }

  @Override
  public final StructType parseTableSchema(String sql) throws ParseException {
    return delegate.parseTableSchema(sql);
  }

  @Override
  public final DataType parseDataType(String sql) throws ParseException {
    return delegate.parseDataType(sql);
  }
}
