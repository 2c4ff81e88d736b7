package io.icebergfast.extensions.explain;

import io.icebergfast.config.Options;
import io.icebergfast.config.Settings;
import io.icebergfast.extensions.rules.SwapTables;
import io.icebergfast.report.Check;
import io.icebergfast.report.ScanHistory;
import io.icebergfast.spark.FastRuntime;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.WeakHashMap;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.SparkException;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SQLExecution;
import org.apache.spark.util.Utils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.Option;

/**
 * Compares the rows of a share of queries with stock's, before they run. It changes no plan:
 * planning is the last step at which Spark calls us before a write has touched anything.
 */
public final class VerifyQueries extends Rule<LogicalPlan> {
  private static final Logger LOG = LoggerFactory.getLogger(VerifyQueries.class);
  private static final int LONGEST_TEXT = 4_000;

  private final SparkSession spark;
  // Spark normalizes other plans during a statement, and plans it again if the first attempt
  // throws.
  private final Map<QueryExecution, Optional<RuntimeException>> seen =
      Collections.synchronizedMap(new WeakHashMap<>());

  public VerifyQueries(SparkSession spark) {
    this.spark = spark;
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    String id = spark.sparkContext().getLocalProperty(SQLExecution.EXECUTION_ID_KEY());
    // Without an id, the plan is only being looked at. A nested execution is part of a statement
    // that had its turn.
    QueryExecution running =
        id != null
                && id.equals(
                    spark.sparkContext().getLocalProperty(SQLExecution.EXECUTION_ROOT_ID_KEY()))
            ? SQLExecution.getQueryExecution(Long.parseLong(id))
            : null;
    // After a write, Spark plans what it has cached in a copy of the session.
    if (running == null
        || !spark.equals(running.sparkSession())
        || !mayBeOn()
        || FastRuntime.get().history().isWatching(spark)) {
      return plan;
    }
    Optional<RuntimeException> failure = seen.putIfAbsent(running, Optional.empty());
    if (failure == null) {
      try {
        (StatementReads.isPlainDelete(running.commandExecuted())
                ? List.<LogicalPlan>of()
                : StatementReads.of(running.commandExecuted()))
            .forEach(query -> consider(running, query, Long.parseLong(id)));
      } catch (RuntimeException e) {
        seen.put(running, Optional.of(e));
        throw e;
      }
    } else if (failure.isPresent()) {
      throw failure.get();
    }
    return plan;
  }

  private boolean mayBeOn() {
    return spark
        .sessionState()
        .conf()
        .getAllConfs()
        .keysIterator()
        .exists(key -> key.strip().toLowerCase(Locale.ROOT).endsWith(Options.VERIFY_SHARE.key()));
  }

  private void consider(QueryExecution running, LogicalPlan query, long id) {
    Map<String, Settings> tables =
        query.isStreaming() ? Map.of() : SwapTables.tablesIn(spark, query);
    Settings settings =
        tables.values().stream()
            .max(Comparator.comparingDouble(table -> table.get(Options.VERIFY_SHARE)))
            .orElse(null);
    if (settings == null
        || ThreadLocalRandom.current().nextDouble() >= settings.get(Options.VERIFY_SHARE)) {
      return;
    }
    ScanHistory history = FastRuntime.get().history();
    Check check =
        history.watch(
            spark, new ArrayList<>(), () -> check(query, List.copyOf(tables.keySet()), id));
    history.report(spark).add(settings, check);
    if (check.verdict() != Check.Outcome.DIFFERENT) {
      return;
    }
    String difference =
        String.format(
            Locale.ROOT,
            "iceberg-fast and stock Iceberg return different rows for query %d, which reads %s. Rows that only iceberg-fast returned: %,d. Rows that only stock Iceberg returned: %,d. EXPLAIN VERIFY shows some of them.",
            id,
            String.join(", ", check.tables()),
            check.rowsOnlyFast(),
            check.rowsOnlyStock());
    LOG.error("{} The query:\n{}", difference, text(running, query));
    if (settings.get(Options.ON_DIFFERENCE) == Options.OnDifference.FAIL) {
      throw new IllegalStateException(
          "%s The statement was not run. Set %s%s=false to run it with stock Iceberg, or %2$s%s=log to run it as it is."
              .formatted(
                  difference,
                  Settings.SESSION_PREFIX,
                  Options.ENABLED.key(),
                  Options.ON_DIFFERENCE.key()));
    }
  }

  private Check check(LogicalPlan query, List<String> tables, long id) {
    String obstacle = Determinism.whyNotTwice(query);
    if (obstacle != null) {
      return new Check(Check.Outcome.UNCHECKED, obstacle, tables, id, 0, 0);
    }
    try {
      Verification.Comparison found = differences(new Verification(spark, query));
      return found == null
          ? new Check(Check.Outcome.SAME, null, tables, id, 0, 0)
          : new Check(
              found.doubt() == null ? Check.Outcome.DIFFERENT : Check.Outcome.INCONCLUSIVE,
              found.doubt(),
              tables,
              id,
              found.differences().onlyFast().count(),
              found.differences().onlyStock().count());
    } catch (Exception e) {
      if (isCancellation(e)) {
        throw (CancellationException)
            new CancellationException(
                    "Query " + id + " was cancelled while its rows were verified.")
                .initCause(e);
      }
      // A message can hold a row's values.
      LOG.warn(
          "Cannot verify query {}, because a run failed with {}. EXPLAIN VERIFY shows the error.",
          id,
          ExceptionUtils.getRootCause(e).getClass().getName());
      return new Check(Check.Outcome.UNCHECKED, "a run failed", tables, id, 0, 0);
    }
  }

  private static Verification.@Nullable Comparison differences(Verification verification) {
    if (verification.checksumsAgree()) {
      return null;
    }
    try (Verification.Run fast = verification.runFast();
        Verification.Run stock = verification.runStock()) {
      Verification.Comparison comparison = verification.compare(fast, stock);
      return comparison.differences().isEmpty() ? null : comparison;
    }
  }

  /** On Spark 3.5, only its words tell a cancellation from a lost executor. */
  @SuppressWarnings("deprecation")
  private static boolean isCancellation(Exception failure) {
    Throwable cause = ExceptionUtils.getRootCause(failure);
    return cause instanceof InterruptedException
        || cause instanceof CancellationException
        || (cause instanceof SparkException job
            && (job.getErrorClass() == null
                ? String.valueOf(job.getMessage()).matches("(?s)Job \\d+ cancelled.*")
                : job.getErrorClass().equals("SPARK_JOB_CANCELLED")));
  }

  /** The statement as it was typed, or else the plan of a DataFrame. */
  private String text(QueryExecution running, LogicalPlan query) {
    Option<String> sql = running.logical().origin().sqlText();
    return StringUtils.abbreviate(
        Utils.redact(
            spark.sessionState().conf().stringRedactionPattern(),
            sql.isDefined() ? sql.get() : query.treeString()),
        LONGEST_TEXT);
  }
}
