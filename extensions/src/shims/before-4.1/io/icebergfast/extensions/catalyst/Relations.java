package io.icebergfast.extensions.catalyst;

import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.connector.catalog.CatalogPlugin;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import scala.Option;

/** The relations of a plan, as they are before Spark 4.1. */
public final class Relations {
  private Relations() {}

  public static DataSourceV2Relation copy(
      DataSourceV2Relation relation,
      Table table,
      Option<Identifier> identifier,
      CaseInsensitiveStringMap options) {
    DataSourceV2Relation copy =
        relation.copy(table, relation.output(), relation.catalog(), identifier, options);
    copy.copyTagsFrom(relation);
    return copy;
  }

  public static DataSourceV2Relation inCatalog(
      DataSourceV2Relation relation, CatalogPlugin catalog) {
    DataSourceV2Relation copy =
        relation.copy(
            relation.table(),
            relation.output(),
            Option.apply(catalog),
            relation.identifier(),
            relation.options());
    copy.copyTagsFrom(relation);
    return copy;
  }

  /** A query's plan, with the tables that Spark would read if it ran now. */
  public static LogicalPlan current(QueryExecution query) {
    return query.analyzed();
  }
}
