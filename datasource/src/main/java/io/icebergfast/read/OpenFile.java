package io.icebergfast.read;

import io.icebergfast.parquet.ParquetFile;
import io.icebergfast.plan.PlannedFile;

/** A Parquet data file whose footer has arrived. */
record OpenFile(PlannedFile data, ParquetFile parquet, FieldMatcher matcher, Deletes deletes) {}
