"""Uses iceberg-fast from a Spark Connect client, which can send nothing but SQL and DataFrames."""

import sys
import tempfile

from pyspark.sql import SparkSession


def main(jars: str, warehouse: str) -> None:
    settings: dict[str, str | int | float | bool | None] = {
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.jars": jars,
        "spark.driver.extraClassPath": jars.replace(",", ":"),
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        "spark.sql.extensions": "io.icebergfast.extensions.IcebergFastExtensions",
        "spark.sql.catalog.shop": "io.icebergfast.spark.FastCatalog",
        "spark.sql.catalog.shop.type": "hadoop",
        "spark.sql.catalog.shop.warehouse": warehouse,
        "spark.icebergfast.fallback": "error",
        "spark.icebergfast.cache.disk.enabled": "false",
    }
    spark = SparkSession.builder.config(map=settings).remote("local[2]").getOrCreate()
    assert "connect" in type(spark).__module__
    spark.sql("""
        CREATE TABLE shop.db.t USING iceberg
        AS SELECT id, if(id = 7, double('NaN'), 1D) d FROM range(0, 100, 1, 2)
    """)

    warmed = spark.sql("SELECT * FROM iceberg_fast_warm('shop.db.t', 'shop.db.nowhere')").collect()
    assert [row.warmed for row in warmed] == [True, False], warmed
    assert [row.id for row in spark.table("shop.db.t").where("id = 60").collect()] == [60]
    scan = spark.sql("SELECT * FROM iceberg_fast_scans()").collect()[-1]
    assert (scan.files_read, scan.metadata_cache_misses) == (1, 0), scan

    assert spark.read.format("iceberg-fast").load("shop.db.t").count() == 100
    assert "SAME" in spark.sql("EXPLAIN VERIFY SELECT sum(id) FROM shop.db.t").collect()[0].plan
    assert spark.sql("SET -v").where("key = 'spark.icebergfast.fallback'").collect()[0].value == "error"

    # Stock Iceberg misses the NaN.
    spark.conf.set("spark.icebergfast.verify.share", "1")
    spark.conf.set("spark.icebergfast.verify.on-difference", "fail")
    try:
        spark.table("shop.db.t").where("d > 100").writeTo("shop.db.t").append()
    except Exception as failure:
        assert "different rows" in str(failure), failure
    else:
        raise AssertionError("The write was not stopped.")
    spark.stop()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], folder)
