package io.icebergfast.extensions.rules;

import io.icebergfast.extensions.catalyst.WrappingParser;
import io.icebergfast.spark.FastRuntime;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.parser.ParserInterface;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/** Starts a statement's prefetch where the analyzer has no hook that is early enough. */
public final class PrefetchingParser extends WrappingParser {
  private final SparkSession spark;

  public PrefetchingParser(SparkSession spark, ParserInterface delegate) {
    super(delegate);
    this.spark = spark;
  }

  @Override
  public LogicalPlan parse(String sql, Parse below) throws ParseException {
    LogicalPlan plan = below.plan(sql);
    PrefetchTables.start(spark, FastRuntime.get().queries().parsersPrefetcher(spark), plan);
    return plan;
  }
}
