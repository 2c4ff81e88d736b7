"""Writes the tables and files beside this script, which OtherWritersTest reads.

Run it in datasource/, to which the tables' paths are relative, after
`conda install -c conda-forge pyiceberg pyarrow sqlalchemy`.
"""

import gzip
import shutil
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any
from uuid import UUID

import pyarrow as pa
import pyarrow.orc as orc
import pyarrow.parquet as pq
from pyiceberg.catalog.memory import InMemoryCatalog
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat
from pyiceberg.table import Table
from pyiceberg.transforms import BucketTransform, HourTransform
from pyiceberg.typedef import Record
from pyiceberg.types import LongType, StringType

HERE = Path("src/test/resources/other-writers")
MOMENT = datetime(2020, 2, 29, 12, 30, 0, 250000, UTC)

# Each is a file of the table `imported`, with the same three rows.
LAYOUTS: dict[str, dict[str, Any]] = {
    "plain": {"compression": "none", "use_dictionary": False, "write_statistics": False},
    "int96": {"compression": "snappy", "use_deprecated_int96_timestamps": True},
    "millis": {"compression": "gzip", "coerce_timestamps": "ms", "use_compliant_nested_type": False},
    "row-groups": {"compression": "lz4", "row_group_size": 1, "store_decimal_as_integer": True},
    "tiny-pages": {
        "compression": "zstd",
        "data_page_size": 1,
        "write_batch_size": 1,
        "write_page_index": True,
        "write_page_checksum": True,
    },
    "delta": {
        "data_page_version": "2.0",
        "use_dictionary": False,
        "column_encoding": {"id": "DELTA_BINARY_PACKED", "word": "DELTA_BYTE_ARRAY", "flag": "RLE"},
    },
    "split": {
        "use_dictionary": False,
        "column_encoding": {"ratio": "BYTE_STREAM_SPLIT", "word": "DELTA_LENGTH_BYTE_ARRAY"},
    },
}


def keep_last_metadata(table: Table, name: str) -> None:
    text = Path(table.metadata_location).read_bytes()
    for file in Path(table.location()).glob("metadata/*.json"):
        file.unlink()
    Path(table.location(), "metadata", name).write_bytes(gzip.compress(text) if ".gz" in name else text)


def commit(table: Table, paths: list[Path], partition: Record) -> None:
    """Adds files without column metrics. PyIceberg's add_files refuses INT96 and buckets."""
    with table.transaction() as change, change.update_snapshot().fast_append() as append:
        for path in paths:
            entry = DataFile.from_args(
                content=DataFileContent.DATA,
                file_path=str(path),
                file_format=FileFormat.PARQUET,
                partition=partition,
                record_count=pq.read_metadata(path).num_rows,
                file_size_in_bytes=path.stat().st_size,
            )
            entry.spec_id = table.spec().spec_id
            append.append_data_file(entry)


def evolved(catalog: InMemoryCatalog) -> None:
    rows = pa.table(
        {
            "id": pa.array([1, 2, 3], pa.int32()),
            "place": ["a b/c=%", None, None],
            "at": [MOMENT, None, None],
            "local": [datetime(1969, 12, 31, 23, 59, 59), None, None],
            "day": [date(1600, 1, 1), None, None],
            "price": pa.array([Decimal("-12345678901234567890.12"), None, None], pa.decimal128(30, 2)),
            "raw": [b"raw", b"", None],
            "code": pa.array([b"ab", None, None], pa.binary(2)),
            "uid": pa.array([UUID(int=255).bytes, None, None], pa.uuid()),
            "box": [{"sides": [1, None]}, {"sides": []}, None],
        }
    )
    table = catalog.create_table("db.evolved", rows.schema, str(HERE / "evolved"))
    with table.update_spec() as spec:
        spec.add_identity("place")
    table.append(rows)
    table.delete("id = 3")
    with table.update_schema() as schema:
        schema.rename_column("raw", "bytes").update_column("id", LongType())
    with table.update_schema() as schema:
        schema.add_column("raw", StringType())
    with table.update_spec() as spec:
        spec.add_field("id", BucketTransform(4)).add_field("at", HourTransform())
    path = HERE / "evolved" / "data" / "late.parquet"
    write_with_ids(
        path, (1, "id", [4]), (3, "at", [MOMENT]), (table.schema().find_field("raw").field_id, "raw", ["new"])
    )
    bucket = BucketTransform(4).transform(LongType())(4)
    commit(table, [path], Record(None, bucket, int(MOMENT.timestamp()) // 3600))
    keep_last_metadata(table, "v1.gz.metadata.json")


def imported(catalog: InMemoryCatalog) -> None:
    rows = pa.table(
        {
            "id": pa.array([-1, 2, 3], pa.int16()),
            "word": ["prefix", None, "préfixe"],
            "flag": [True, None, False],
            "ratio": [1.5, None, float("nan")],
            "price": pa.array([Decimal("-1.25"), None, Decimal("99.99")], pa.decimal128(4, 2)),
            "at": [MOMENT, None, datetime(1960, 1, 1, tzinfo=UTC)],
            "items": [[1, None], None, []],
            "tags": pa.array([[("k", 1)], None, []], pa.map_(pa.string(), pa.int32())),
        }
    )
    table = catalog.create_table(
        "db.imported", rows.schema, str(HERE / "imported"), properties={"format-version": "1"}
    )
    with table.transaction() as change:
        change.set_properties({"schema.name-mapping.default": table.schema().name_mapping.model_dump_json()})
    paths = [HERE / "imported" / f"{name}.parquet" for name in LAYOUTS]
    for path in paths:
        pq.write_table(rows, path, store_schema=False, **LAYOUTS[path.stem])
    commit(table, paths, Record())
    keep_last_metadata(table, "v1.metadata.json")


def write_with_ids(path: Path, *columns: tuple[int, str, list[Any]]) -> None:
    schema = pa.schema(
        pa.field(name, pa.array(values).type, metadata={"PARQUET:field_id": str(field_id)})
        for field_id, name, values in columns
    )
    pq.write_table(pa.table([values for _, _, values in columns], schema=schema), path, store_schema=False)


def loose_files() -> None:
    """PyIceberg commits no delete files, so the test commits these."""
    folder = HERE / "loose"
    folder.mkdir()
    data = folder / "data.parquet"
    write_with_ids(data, (1, "id", [10, 11, 12, 13, 14]), (2, "word", ["a", "b", None, "d", "e"]))
    write_with_ids(
        folder / "positions.parquet", (2147483546, "file_path", [str(data)] * 2), (2147483545, "pos", [0, 4])
    )
    write_with_ids(folder / "keys.parquet", (2, "word", [None, "b"]))
    orc.write_table(pa.table({"id": [20, 21], "word": ["b", "o"]}), folder / "data.orc")


if __name__ == "__main__":
    for old in ("evolved", "imported", "loose"):
        shutil.rmtree(HERE / old, ignore_errors=True)
    lake = InMemoryCatalog("lake", warehouse=str(HERE))
    lake.create_namespace("db")
    evolved(lake)
    imported(lake)
    loose_files()
