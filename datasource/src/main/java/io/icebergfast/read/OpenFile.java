package io.icebergfast.read;

import io.icebergfast.parquet.Footer;
import io.icebergfast.parquet.ParquetFile;
import io.icebergfast.plan.PlannedFile;

/** A Parquet data file whose footer has arrived. */
record OpenFile(PlannedFile data, ParquetFile parquet, FieldMatcher matcher, Deletes deletes) {
  static OpenFile of(
      ReadContext context, PlannedFile data, ParquetFile parquet, Footer footer, Deletes deletes) {
    return new OpenFile(
        data, parquet, new FieldMatcher(footer.schema(), context.nameMapping()), deletes);
  }
}
