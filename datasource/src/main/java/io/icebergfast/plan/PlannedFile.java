package io.icebergfast.plan;

import io.icebergfast.io.RemoteFile;
import io.icebergfast.manifest.PartitionLayout;
import java.io.Serializable;
import java.util.List;
import org.apache.iceberg.FileFormat;
import org.jspecify.annotations.Nullable;

/**
 * A data file that a scan reads.
 *
 * @param rowGroupSize the bytes of a full row group or stripe; 0 if the manifest does not say
 * @param firstRowId -1 if there is none
 * @param partition the partition tuple, as ordered values
 * @param matchesAll whether the manifest proves that the filter keeps every row
 * @param withoutNans whether the manifest proves that no column whose bounds matter holds a NaN
 * @param best under a top-N, a rank that none of its rows comes before
 * @param readShare the estimated share of its bytes that the scan fetches
 */
public record PlannedFile(
    RemoteFile file,
    FileFormat format,
    long recordCount,
    long rowGroupSize,
    long sequenceNumber,
    long firstRowId,
    PartitionLayout layout,
    @Nullable Object[] partition,
    boolean matchesAll,
    boolean withoutNans,
    List<PlannedDelete> deletes,
    @Nullable Object best,
    double readShare)
    implements Serializable {}
