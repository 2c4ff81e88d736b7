package io.icebergfast.parquet;

import io.icebergfast.cache.Weighted;
import io.icebergfast.config.Limits;
import io.icebergfast.io.Block;
import io.icebergfast.io.CorruptFileException;
import io.icebergfast.io.Slice;
import io.icebergfast.io.UnsupportedFileException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.TreeSet;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.FileMetaData;

/**
 * A file's footer in compact form.
 *
 * @param indexes the page indexes and bloom filters that happened to arrive with it
 */
public record Footer(SchemaNode schema, List<RowGroup> rowGroups, Block indexes, long weight)
    implements Weighted {
  // Parquet interns the names.
  private static final int SCHEMA_NODE_WEIGHT = 120;

  /** Parses the footer at the given offset, out of a block that holds the end of the file. */
  static Footer parse(Slice bytes, long footerOffset, long tailOffset, byte[] tail, Limits limits) {
    FileMetaData file = Thrift.read(bytes.stream(), new FileMetaData());
    if (file.isSetEncryption_algorithm()) {
      throw new UnsupportedFileException("it has encrypted columns");
    }
    SchemaNode schema = SchemaNode.parse(file.schema, limits);
    long leaves = schema.leaves().count();
    for (var group : file.row_groups) {
      if ((group.num_rows > 0 && group.columns.size() != leaves)
          || !group.columns.stream().allMatch(ColumnChunk::isSetMeta_data)) {
        throw new CorruptFileException("a row group does not have the columns of its schema");
      }
    }
    TreeSet<Long> landmarks = landmarks(file, footerOffset);
    List<RowGroup> rowGroups = new ArrayList<>();
    long firstRow = 0;
    long weight = (long) SCHEMA_NODE_WEIGHT * file.schema.size();
    long dataEnd = 0;
    for (var group : file.row_groups) {
      List<Chunk> chunks = new ArrayList<>();
      for (ColumnChunk column : group.columns) {
        boolean ordered =
            chunks.size() < file.getColumn_ordersSize()
                && file.column_orders.get(chunks.size()).isSetTYPE_ORDER();
        Chunk chunk = Chunk.of(column, ordered, landmarks, footerOffset);
        chunks.add(chunk);
        weight += chunk.weight();
        dataEnd = Math.max(dataEnd, chunk.bytes().end());
      }
      if (group.num_rows > Integer.MAX_VALUE) {
        throw new UnsupportedFileException("one of its row groups has more than 2^31 rows");
      }
      // Neither a negative count nor an inflated one may pass for the rows that there are.
      if (group.num_rows < 0
          || chunks.stream().anyMatch(chunk -> chunk.valueCount() < group.num_rows)) {
        throw new CorruptFileException("a row group's row count disagrees with its columns");
      }
      limits.checkPage("the bitmap of a row group's rows", group.num_rows / Byte.SIZE);
      if (group.num_rows > 0) {
        rowGroups.add(new RowGroup(firstRow, (int) group.num_rows, List.copyOf(chunks)));
        firstRow += group.num_rows;
      }
    }
    long from = Math.max(tailOffset, Math.min(dataEnd, footerOffset));
    Block indexes =
        Block.of(
            from,
            Arrays.copyOfRange(
                tail,
                (int) (from - tailOffset),
                (int) (Math.max(from, footerOffset) - tailOffset)));
    return new Footer(schema, List.copyOf(rowGroups), indexes, weight + indexes.length());
  }

  /** Older writers do not record a bloom filter's length, so it runs to whatever starts next. */
  private static TreeSet<Long> landmarks(FileMetaData file, long footerOffset) {
    TreeSet<Long> offsets = new TreeSet<>();
    List<ColumnChunk> columns =
        file.row_groups.stream().flatMap(group -> group.columns.stream()).toList();
    if (columns.stream().anyMatch(column -> column.meta_data.isSetBloom_filter_offset())) {
      offsets.add(footerOffset);
      for (ColumnChunk column : columns) {
        offsets.addAll(
            List.of(
                Chunk.start(column.meta_data),
                column.meta_data.bloom_filter_offset,
                column.column_index_offset,
                column.offset_index_offset));
      }
    }
    return offsets;
  }
}
