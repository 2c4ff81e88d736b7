package io.icebergfast.parquet;

import io.icebergfast.io.Slice;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.parquet.format.OffsetIndex;
import org.apache.parquet.format.PageLocation;
import org.jspecify.annotations.Nullable;

/** A chunk's offset index: where each data page lies, and which rows it holds. */
public record PageOffsets(long[] offsets, int[] sizes, int[] firstRows) {
  /** Returns null for an index that does not describe its chunk, as some old writers left. */
  public static @Nullable PageOffsets parse(Slice bytes, Chunk chunk, int rowCount) {
    List<PageLocation> pages = Thrift.read(bytes.stream(), new OffsetIndex()).page_locations;
    PageOffsets index =
        new PageOffsets(new long[pages.size()], new int[pages.size()], new int[pages.size() + 1]);
    long end = chunk.bytes().start();
    long previousRow = 0;
    for (int i = 0; i < pages.size(); i++) {
      PageLocation page = pages.get(i);
      if (page.offset < end
          || page.offset > chunk.bytes().end()
          || page.compressed_page_size <= 0
          || page.first_row_index < previousRow
          || page.first_row_index > (i == 0 ? 0 : rowCount)) {
        return null;
      }
      index.offsets[i] = page.offset;
      index.sizes[i] = page.compressed_page_size;
      index.firstRows[i] = (int) page.first_row_index;
      end = page.offset + page.compressed_page_size;
      previousRow = page.first_row_index;
    }
    index.firstRows[pages.size()] = rowCount;
    boolean rowsSpanPages =
        IntStream.range(0, pages.size())
            .anyMatch(i -> index.firstRows[i] == index.firstRows[i + 1]);
    return pages.isEmpty() || end > chunk.bytes().end() || rowsSpanPages ? null : index;
  }

  public int size() {
    return offsets.length;
  }

  int pageOf(int row) {
    int found = Arrays.binarySearch(firstRows, 0, size(), row);
    return found < 0 ? -found - 2 : found;
  }

  /** The pages that hold any of the rows. */
  public BitSet pagesOf(BitSet rows) {
    BitSet pages = new BitSet();
    for (int row = rows.nextSetBit(0); row >= 0; ) {
      int page = pageOf(row);
      pages.set(page);
      row = rows.nextSetBit(firstRows[page + 1]);
    }
    return pages;
  }
}
