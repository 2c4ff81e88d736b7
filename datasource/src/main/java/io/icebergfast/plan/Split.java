package io.icebergfast.plan;

import io.icebergfast.io.RemoteFile;
import java.io.Serializable;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.iceberg.hadoop.HadoopInputFile;
import org.apache.iceberg.io.FileIO;
import org.apache.spark.sql.catalyst.InternalRow;

/** One task's slices, and the partition that they share in a storage-partitioned join. */
public record Split(List<FileSlice> slices, InternalRow partition, List<String> hosts)
    implements Serializable {
  /** With the hosts that store its first slice, if the file system has any. */
  public Split located(FileIO io) {
    FileSlice first = slices.get(0);
    RemoteFile file = first.data().file();
    return io.newInputFile(file.path(), file.length()) instanceof HadoopInputFile blocks
        ? new Split(
            slices,
            partition,
            List.of(blocks.getBlockLocations(first.fromByte(), first.byteCount())))
        : this;
  }

  /** The same splits with only these files, less those that have none left. */
  public static List<Split> retain(List<Split> splits, List<PlannedFile> files) {
    Set<String> paths = files.stream().map(data -> data.file().path()).collect(Collectors.toSet());
    return splits.stream()
        .map(split -> split.retain(paths))
        .filter(split -> !split.slices.isEmpty())
        .toList();
  }

  private Split retain(Set<String> paths) {
    List<FileSlice> kept =
        slices.stream().filter(slice -> paths.contains(slice.data().file().path())).toList();
    return new Split(kept, partition, hosts);
  }
}
