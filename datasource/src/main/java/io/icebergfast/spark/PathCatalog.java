package io.icebergfast.spark;

import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.inmemory.InMemoryCatalog;
import org.apache.iceberg.spark.SparkCatalog;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/** Loads tables by path. Stock Iceberg's catalog for that needs Hive's jars. */
final class PathCatalog extends SparkCatalog {
  @Override
  protected Catalog buildIcebergCatalog(String name, CaseInsensitiveStringMap options) {
    return new InMemoryCatalog();
  }
}
