package io.icebergfast.extensions.rules;

import static java.util.Objects.requireNonNull;

import io.icebergfast.catalog.Prefetcher;
import io.icebergfast.config.Options;
import io.icebergfast.config.Settings;
import io.icebergfast.extensions.catalyst.Plans;
import io.icebergfast.plan.Planner;
import io.icebergfast.predicate.Condition;
import io.icebergfast.spark.FastRuntime;
import io.icebergfast.spark.FastTable;
import io.icebergfast.table.ReadVersion;
import io.icebergfast.table.StockTables;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BinaryOperator;
import org.apache.iceberg.spark.source.SparkTable;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.AnalysisContext;
import org.apache.spark.sql.catalyst.analysis.NoSuchViewException;
import org.apache.spark.sql.catalyst.analysis.RelationTimeTravel;
import org.apache.spark.sql.catalyst.analysis.UnresolvedRelation;
import org.apache.spark.sql.catalyst.catalog.TemporaryViewRelation;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.plans.logical.InsertIntoStatement;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.UnresolvedWith;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.connector.catalog.CatalogManager;
import org.apache.spark.sql.connector.catalog.CatalogPlugin;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.Option;

/**
 * Starts to load all the tables that a statement names, before Spark's analyzer loads the first. It
 * runs among the hints: after CTEs have their own nodes, and before any relation is resolved.
 */
public final class PrefetchTables extends Rule<LogicalPlan> {
  private static final Logger LOG = LoggerFactory.getLogger(PrefetchTables.class);
  // The option by which Spark marks the target of a write. Early releases of 3.5 have no name for
  // it.
  private static final String WRITE_PRIVILEGES = "__required_write_privileges__";

  /** How much of a table to fetch. */
  private enum Depth {
    TABLE,
    MANIFEST_LIST,
    MANIFESTS
  }

  private final SparkSession spark;

  public PrefetchTables(SparkSession spark) {
    this.spark = spark;
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    if (!plan.resolved()) {
      start(spark, FastRuntime.get().queries().prefetcher(spark), plan);
    }
    return plan;
  }

  static void start(SparkSession spark, Prefetcher prefetcher, LogicalPlan plan) {
    try {
      List<String> viewScope = Plans.list(AnalysisContext.get().catalogAndNamespace());
      new Walk(spark, prefetcher).statement(plan, viewScope, viewScope.isEmpty());
    } catch (Exception e) {
      LOG.debug("Cannot prefetch; the analyzer will meet the same fault", e);
    }
  }

  /** Loads tables with all their manifests, waits, and returns the names of those that failed. */
  public static List<String> warm(SparkSession spark, List<String> tables) {
    Walk walk = new Walk(spark, FastRuntime.get().queries().prefetcher(spark));
    Map<String, CompletableFuture<Boolean>> loads = new LinkedHashMap<>();
    for (String table : tables) {
      try {
        loads.put(
            table,
            walk.name(
                Plans.list(spark.sessionState().sqlParser().parseMultipartIdentifier(table)),
                List.of(),
                Depth.MANIFESTS));
      } catch (ParseException e) {
        throw new IllegalArgumentException(
            "Cannot warm '" + table + "': it is not a table's name. Write catalog.namespace.table.",
            e);
      }
    }
    return tables.stream().filter(table -> !requireNonNull(loads.get(table)).join()).toList();
  }

  /** A scope is the catalog and namespace of a view's names; an empty one is the session's own. */
  private record Walk(SparkSession spark, Prefetcher prefetcher, Set<List<String>> expanded) {
    Walk(SparkSession spark, Prefetcher prefetcher) {
      this(spark, prefetcher, ConcurrentHashMap.newKeySet());
    }

    void statement(LogicalPlan plan, List<String> scope, boolean seesTemporaryViews) {
      Map<List<String>, Depth> names = new LinkedHashMap<>();
      collect(plan, Set.of(), names);
      names.forEach(
          (name, depth) -> {
            Option<TemporaryViewRelation> view =
                seesTemporaryViews
                    ? spark.sessionState().catalog().getRawLocalOrGlobalTempView(Plans.seq(name))
                    : Option.empty();
            if (view.isEmpty()) {
              var unused = name(name, scope, depth);
            } else if (view.get().tableMeta().viewText().isDefined() && expanded.add(name)) {
              text(
                  view.get().tableMeta().viewText().get(),
                  Plans.list(view.get().tableMeta().viewCatalogAndNamespace()),
                  true);
            }
          });
    }

    private void collect(LogicalPlan plan, Set<String> ctes, Map<List<String>, Depth> names) {
      Set<String> hidden = ctes;
      if (plan instanceof UnresolvedRelation relation) {
        boolean reads =
            !relation.isStreaming() && !relation.options().containsKey(WRITE_PRIVILEGES);
        add(relation, reads ? Depth.MANIFEST_LIST : Depth.TABLE, ctes, names);
      } else if (plan instanceof RelationTimeTravel travel) {
        add(travel.relation(), Depth.TABLE, ctes, names);
      } else if (plan instanceof InsertIntoStatement insert) {
        add(insert.table(), Depth.TABLE, ctes, names);
      } else if (plan instanceof UnresolvedWith with) {
        // Only text that has just been parsed still has these.
        hidden = new HashSet<>(ctes);
        for (var cte : Plans.list(with.cteRelations())) {
          collect(cte._2(), hidden, names);
          hidden.add(cte._1().toLowerCase(Locale.ROOT));
        }
      }
      for (LogicalPlan part : Plans.list(plan.children())) {
        if (!part.resolved()) {
          collect(part, hidden, names);
        }
      }
      for (LogicalPlan subquery : Plans.list(plan.subqueries())) {
        collect(subquery, hidden, names);
      }
    }

    private static void add(
        LogicalPlan plan, Depth depth, Set<String> ctes, Map<List<String>, Depth> names) {
      if (plan instanceof UnresolvedRelation relation) {
        List<String> name = Plans.list(relation.multipartIdentifier());
        if (name.size() > 1 || !ctes.contains(name.get(0).toLowerCase(Locale.ROOT))) {
          names.merge(name, depth, BinaryOperator.maxBy(Comparator.<Depth>naturalOrder()));
        }
      }
    }

    /** Resolves a name to its catalog as the analyzer will. */
    CompletableFuture<Boolean> name(List<String> parts, List<String> scope, Depth depth) {
      CatalogManager catalogs = spark.sessionState().catalogManager();
      boolean qualified = parts.size() > 1 && catalogs.isCatalogRegistered(parts.get(0));
      CatalogPlugin catalog =
          qualified
              ? catalogs.catalog(parts.get(0))
              : scope.isEmpty() ? catalogs.currentCatalog() : catalogs.catalog(scope.get(0));
      if (!prefetcher.isKeptBy(catalog)) {
        return CompletableFuture.completedFuture(false);
      }
      List<String> namespace =
          parts.size() > 1
              ? parts.subList(qualified ? 1 : 0, parts.size() - 1)
              : scope.isEmpty()
                  ? List.of(catalogs.currentNamespace())
                  : scope.subList(1, scope.size());
      Identifier name =
          Identifier.of(namespace.toArray(String[]::new), parts.get(parts.size() - 1));
      Settings settings = FastTable.settings(spark, catalog, CaseInsensitiveStringMap.empty());
      if (depth != Depth.MANIFESTS
          && !(settings.get(Options.PREFETCH) && settings.get(Options.ENABLED))) {
        return CompletableFuture.completedFuture(false);
      }
      boolean readsManifests = depth != Depth.TABLE && SwapTables.isEnabled(spark, settings);
      return prefetcher.table(
          (TableCatalog) catalog,
          name,
          settings,
          table ->
              readsManifests && ReadVersion.holdsRows(table)
                  ? manifests(catalog, table, settings, depth)
                  : CompletableFuture.completedFuture(true),
          () -> view(catalog, name));
    }

    private CompletableFuture<Boolean> manifests(
        CatalogPlugin catalog, SparkTable table, Settings settings, Depth depth) {
      ReadVersion version =
          StockTables.versionAsItIs(spark, table, CaseInsensitiveStringMap.empty());
      return prefetcher.metadata(
          version,
          /* afresh= */ true,
          counters ->
              new Planner(FastRuntime.get().pin(version, catalog, settings), null, counters)
                  .warm(
                      depth == Depth.MANIFESTS ? Condition.TRUE : Condition.FALSE,
                      Integer.MAX_VALUE));
    }

    private void view(CatalogPlugin catalog, Identifier name) {
      try {
        if (catalog instanceof org.apache.spark.sql.connector.catalog.ViewCatalog views) {
          org.apache.spark.sql.connector.catalog.View view = views.loadView(name);
          List<String> scope =
              new ArrayList<>(
                  List.of(Objects.requireNonNullElse(view.currentCatalog(), catalog.name())));
          scope.addAll(List.of(view.currentNamespace()));
          text(view.query(), scope, false);
        }
      } catch (NoSuchViewException e) {
        // The analyzer will say that it is neither.
      }
    }

    private void text(String query, List<String> scope, boolean seesTemporaryViews) {
      try {
        statement(spark.sessionState().sqlParser().parseQuery(query), scope, seesTemporaryViews);
      } catch (ParseException e) {
        LOG.debug("Cannot parse a view; the analyzer will say so", e);
      }
    }
  }
}
