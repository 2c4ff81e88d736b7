"""The lake that notebooks/start runs, and a Spark session for it."""

import json
import os
from collections.abc import Mapping
from typing import Any
from urllib.request import ProxyHandler, build_opener

from pyspark.sql import SparkSession

EXTENSIONS = (
    "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions,"
    "io.icebergfast.extensions.IcebergFastExtensions"
)


def _ask(what: str) -> Any:  # noqa: ANN401
    address = os.environ.get("LOCAL_LAKE")
    if address is None:
        raise RuntimeError("The local lake is not running. Open the notebooks with notebooks/start.")
    with build_opener(ProxyHandler({})).open(f"{address}/{what}") as answer:
        return json.load(answer)


def catalog_options() -> dict[str, str]:
    """The options of an Iceberg catalog on the local lake."""
    return dict(_ask("catalog"))


def bytes_sent() -> int:
    """What the lake has sent since the last call."""
    return int(_ask("traffic")["bytes"])


def session(
    options: Mapping[str, str],
    name: str = "lake",
    catalog: str = "io.icebergfast.spark.FastCatalog",
    extensions: str = EXTENSIONS,
    more: Mapping[str, str] | None = None,
) -> SparkSession:
    """A local Spark with our jar and Iceberg's, and one catalog."""
    settings: dict[str, str | int | float | bool | None] = {
        "spark.jars": ",".join(_ask("jars")),
        "spark.sql.extensions": extensions,
        f"spark.sql.catalog.{name}": catalog,
        **{f"spark.sql.catalog.{name}.{key}": value for key, value in options.items()},
        "spark.driver.memory": "2g",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.shuffle.partitions": 4,
        "spark.ui.showConsoleProgress": "false",
        **(more or {}),
    }
    return SparkSession.builder.config(map=settings).getOrCreate()
