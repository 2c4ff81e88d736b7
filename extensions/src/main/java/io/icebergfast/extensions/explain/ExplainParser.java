package io.icebergfast.extensions.explain;

import io.icebergfast.extensions.catalyst.Plans;
import io.icebergfast.extensions.catalyst.WrappingParser;
import java.util.List;
import java.util.Locale;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.parser.ParserInterface;
import org.apache.spark.sql.catalyst.plans.logical.Command;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation$;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Union$;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.command.ExternalCommandExecutor;
import org.apache.spark.sql.internal.VariableSubstitution;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import scala.collection.immutable.Map$;

/** Adds EXPLAIN ANALYZE and EXPLAIN VERIFY to whatever the parser below it accepts. */
public final class ExplainParser extends WrappingParser {
  private static final String GAP = "(?:\\s|--[^\\n]*+|/\\*(?s:.*?)\\*/)";
  private static final Pattern EXPLAIN =
      Pattern.compile(GAP + "*+EXPLAIN" + GAP + "++(ANALYZE|VERIFY)\\b", Pattern.CASE_INSENSITIVE);

  // CALL and EXECUTE IMMEDIATE are no commands, and act while they are analyzed. Asking parseQuery
  // would not keep them out, because Iceberg's takes any statement.
  private static final Pattern HARMLESS_TO_ANALYZE =
      Pattern.compile(
          GAP
              + "*+(?:\\(|(?:SELECT|WITH|FROM|VALUES|TABLE|INSERT|MERGE|UPDATE|DELETE|CREATE|REPLACE)\\b)",
          Pattern.CASE_INSENSITIVE);

  private final SparkSession spark;

  public ExplainParser(SparkSession spark, ParserInterface delegate) {
    super(delegate);
    this.spark = spark;
  }

  @Override
  public LogicalPlan parse(String sql, Parse parse) throws ParseException {
    Matcher explain = EXPLAIN.matcher(sql);
    try {
      // The delegate goes first, because EXPLAIN ANALYZE TABLE t COMPUTE STATISTICS is Spark's.
      return parse.plan(sql);
    } catch (Exception e) {
      if (!(e instanceof AnalysisException) || !explain.lookingAt()) {
        throw e;
      }
    }
    // Blanks keep the positions in error messages right.
    String query = explain.group().replaceAll("[^\\n]", " ") + sql.substring(explain.end());
    String form = explain.group(1).toUpperCase(Locale.ROOT);
    LogicalPlan plan = parse.plan(query);
    if (!HARMLESS_TO_ANALYZE.matcher(new VariableSubstitution().substitute(query)).lookingAt()) {
      throw refusal(form);
    } else if (StatementReads.evolvesSchema(plan)) {
      throw new IllegalArgumentException(
          "EXPLAIN %s cannot take WITH SCHEMA EVOLUTION, which changes the table as soon as Spark analyzes the statement. Leave those words out."
              .formatted(form));
    }
    return command("EXPLAIN " + form, () -> explain(form, plan));
  }

  private String explain(String form, LogicalPlan statement) {
    long start = System.nanoTime();
    QueryExecution execution = Plans.execution(spark, statement);
    // Only analysis shows a write into IDENTIFIER(...).
    if (!execution.analyzed().exists(Command.class::isInstance)) {
      return explainQuery(form, execution, start);
    }
    List<LogicalPlan> reads = StatementReads.of(execution.analyzed());
    if (reads.isEmpty()) {
      throw refusal(form);
    }
    return reads.stream()
        .map(read -> explainQuery(form, Plans.execution(spark, read), System.nanoTime()) + "\n")
        .collect(
            Collectors.joining(
                "", "", "Only the statement's reads were run. Nothing was written.\n"));
  }

  private String explainQuery(String form, QueryExecution query, long start) {
    return form.equals("ANALYZE")
        ? ExplainAnalyze.run(spark, query, start)
        : ExplainVerify.run(spark, query.analyzed());
  }

  private static IllegalArgumentException refusal(String form) {
    return new IllegalArgumentException(
        "EXPLAIN %s runs a statement's reads, so it takes only a query, or an INSERT, CREATE TABLE AS, MERGE, UPDATE or DELETE that reads rows. Use plain EXPLAIN for anything else."
            .formatted(form));
  }

  /** A command that returns one text. Java cannot extend Catalyst's own. */
  private static LogicalPlan command(String name, Supplier<String> text) {
    LogicalPlan command =
        new ExternalCommandExecutor(
            (statement, options) -> new String[] {text.get()}, name, Map$.MODULE$.empty());
    // Its column gets a new id whenever it is asked for, so no projection can rename it. A union
    // takes the name that EXPLAIN uses from its empty first side.
    return Union$.MODULE$.apply(
        LocalRelation$.MODULE$.apply(new StructType().add("plan", DataTypes.StringType)), command);
  }
}
