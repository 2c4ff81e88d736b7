package io.icebergfast.parquet;

import static java.util.Objects.requireNonNull;

import io.icebergfast.io.CorruptFileException;
import io.icebergfast.io.Range;
import io.icebergfast.io.RangeBuffer;
import io.icebergfast.io.Slice;
import io.icebergfast.vector.BytesVector;
import io.icebergfast.vector.FlatVector;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.IntSupplier;
import java.util.zip.CRC32;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.PageType;
import org.jspecify.annotations.Nullable;

/**
 * Moves forward through the pages of one chunk. With an offset index it jumps; without one it hops
 * from header to header. Either way a page that holds no wanted row is not decompressed, unless the
 * column repeats and only its levels can say how many rows the page has.
 *
 * <p>A page that is too long for the column's share of memory is decoded in pieces of whole rows.
 * Any other page is one piece, which leaves out both ends if only a short stretch is wanted.
 */
public final class PageReader {
  private static final int MAX_SHARED_STRINGS = 4096;
  // Writers have understated a chunk's size, so it is held only against a page that is costly.
  private static final long HARMLESS_PAGE = 64 << 20;

  // Longer pieces would save no work, and leave the processor's cache.
  private static final int LONGEST_PIECE = 16 << 10;

  private final SchemaNode column;
  private final Chunk chunk;
  private final @Nullable TypeAdapter adapter;
  private final RangeBuffer.Cursor cursor;
  private final Page page;
  private final IntSupplier entryLimit;
  private final CRC32 checksum = new CRC32();
  private final Set<Long> decodedPages = new HashSet<>();
  private Runnable beforeOverwrite = () -> {};

  private @Nullable PageOffsets offsets;
  private @Nullable FlatVector dictionary;
  private boolean dictionaryPlanned;
  private long dataStart;
  private int pagesSeen;
  private BitSet wanted = new BitSet();

  // The current page: its rows, and its header if that has been read.
  private int pageFirstRow;
  private int pageEndRow;
  private long nextPage;
  private long entriesSeen;
  private boolean opened;
  private @Nullable PageHeader header;

  // The current piece.
  private int firstRow;
  private int endRow;
  private boolean decoded;

  PageReader(
      SchemaNode column,
      Chunk chunk,
      @Nullable TypeAdapter adapter,
      RangeBuffer buffer,
      ColumnBuffers buffers) {
    this.column = column;
    this.chunk = chunk;
    this.adapter = adapter;
    this.cursor = buffer.cursor(chunk.bytes().start(), chunk.bytes().end());
    this.page = buffers.page;
    this.entryLimit = buffers.entryLimit;
    this.dataStart = chunk.bytes().start();
  }

  public RangeBuffer.Cursor cursor() {
    return cursor;
  }

  public @Nullable PageOffsets offsets() {
    return offsets;
  }

  public void useOffsets(@Nullable PageOffsets index) {
    offsets = index;
  }

  public int pagesDecoded() {
    return decodedPages.size();
  }

  /** Without an offset index, the pages whose headers were read in the last pass. */
  public int pagesSeen() {
    return pagesSeen;
  }

  void beforeOverwrite(Runnable action) {
    beforeOverwrite = action;
  }

  /** The bytes that a pass over the rows reads. */
  public List<Range> rangesOf(BitSet rows) {
    if (offsets == null) {
      return List.of(new Range(dataStart, chunk.bytes().end()));
    }
    BitSet pages = offsets.pagesOf(rows);
    List<Range> ranges = new ArrayList<>();
    int known = chunk.dictionaryEncodedPages();
    if (dictionary == null
        && adapter != null
        && offsets.offsets()[0] > dataStart
        && (known < 0 || pages.nextSetBit(0) < known)) {
      ranges.add(new Range(dataStart, offsets.offsets()[0]));
    }
    for (int from = pages.nextSetBit(0); from >= 0; ) {
      int to = pages.nextClearBit(from);
      ranges.add(
          new Range(offsets.offsets()[from], offsets.offsets()[to - 1] + offsets.sizes()[to - 1]));
      from = pages.nextSetBit(to);
    }
    return ranges;
  }

  /** Rewinds for a pass over some rows, which lie in the given {@link #rangesOf ranges}. */
  void rewind(BitSet rows, List<Range> ranges) {
    wanted = rows;
    cursor.seek(ranges.get(0).start());
    dictionaryPlanned = offsets != null && cursor.position() < offsets.offsets()[0];
    nextPage = dataStart;
    pageEndRow = 0;
    firstRow = 0;
    endRow = 0;
    entriesSeen = 0;
    pagesSeen = 0;
  }

  int firstRow() {
    return firstRow;
  }

  int endRow() {
    return endRow;
  }

  /** Makes the piece in which the row starts current. */
  void moveTo(int row) {
    while (row >= endRow) {
      if (row < pageEndRow) {
        choosePiece(row);
        continue;
      }
      if (offsets == null) {
        moveToNextPage();
        continue;
      }
      if (dictionaryPlanned) {
        dictionaryPlanned = false;
        var unused = dictionary();
      }
      int index = offsets.pageOf(row);
      cursor.seek(offsets.offsets()[index]);
      pageFirstRow = offsets.firstRows()[index];
      pageEndRow = offsets.firstRows()[index + 1];
      header = null;
      opened = false;
      choosePiece(row);
    }
  }

  private void choosePiece(int row) {
    int limit = entryLimit.getAsInt();
    double entriesPerRow = column.repetition() == 0 ? 1 : Math.max(1, entriesPerRow());
    decoded = false;
    if (row == pageEndRow || (pageEndRow - pageFirstRow) * entriesPerRow <= limit) {
      // Skipping a list's rows costs as much as decoding them.
      int stretch = column.repetition() == 0 ? wantedStretch(row) : 0;
      boolean isShort = stretch > 0 && stretch <= (pageEndRow - pageFirstRow) / 2;
      // The limit may have grown since the last piece of this page.
      firstRow = isShort ? row : Math.max(pageFirstRow, endRow);
      endRow = isShort ? row + stretch : pageEndRow;
      return;
    }
    // Pieces end at multiples of a power of two, so that the columns of a filter end together.
    int rows = (int) Math.max(1, Math.min(limit, LONGEST_PIECE) / entriesPerRow);
    firstRow = row;
    endRow = (int) Math.min(pageEndRow, (row | (Integer.highestOneBit(rows) - 1)) + 1L);
  }

  /** The rows from one that is wanted to the last such in its page, or zero. */
  private int wantedStretch(int row) {
    return wanted.get(row) ? wanted.previousSetBit(pageEndRow - 1) + 1 - row : 0;
  }

  private double entriesPerRow() {
    return offsets == null
        ? (double) Page.entryCount(requireNonNull(header)) / Math.max(1, pageEndRow - pageFirstRow)
        : (double) chunk.valueCount() / offsets.firstRows()[offsets.offsets().length];
  }

  /** Whether the last row of the current piece may go on in the next page, as version 1 allows. */
  boolean mayContinue() {
    return offsets == null && endRow == pageEndRow && entriesSeen < chunk.valueCount();
  }

  /** Moves to the first piece of the next page. */
  void moveToNextPage() {
    if (entriesSeen >= chunk.valueCount()) {
      throw new CorruptFileException(
          "column " + column.name() + " has fewer rows than its row group");
    }
    cursor.seek(nextPage);
    PageHeader next = readHeader();
    while (next.type != PageType.DATA_PAGE && next.type != PageType.DATA_PAGE_V2) {
      if (next.type == PageType.DICTIONARY_PAGE && dictionary == null && adapter != null) {
        dictionary = readDictionary(next, adapter);
      } else {
        cursor.seek(cursor.position() + next.compressed_page_size);
      }
      next = readHeader();
    }
    checkEntries(next);
    header = next;
    opened = false;
    nextPage = cursor.position() + next.compressed_page_size;
    entriesSeen += Page.entryCount(next);
    pagesSeen++;
    int rows = Page.entryCount(next);
    boolean decodesWhole = column.repetition() > 0 && rows <= entryLimit.getAsInt();
    if (column.repetition() > 0) {
      open();
      if (decodesWhole) {
        page.decodeAll();
      }
      rows = decodesWhole ? page.rowCount : page.countRows();
    }
    pageFirstRow = pageEndRow;
    pageEndRow += rows;
    if (pageEndRow < 0) {
      throw new CorruptFileException(
          "column " + column.name() + " has more rows than its row group");
    }
    if (decodesWhole) {
      firstRow = pageFirstRow;
      endRow = pageEndRow;
      decoded = true;
    } else {
      choosePiece(pageFirstRow);
    }
  }

  /** The current piece, decoded. */
  Page page() {
    if (!decoded) {
      decodePiece();
      decoded = true;
    }
    if (page.hasUncheckedIds) {
      page.checkIds(dictionary().size());
    }
    return page;
  }

  private void decodePiece() {
    boolean unchecked = !opened && offsets != null;
    if (!opened) {
      open();
    } else if (!page.valuesOutlastPiece()) {
      beforeOverwrite.run();
    }
    boolean whole = firstRow == pageFirstRow && endRow == pageEndRow;
    if (whole) {
      page.decodeAll();
    }
    if (unchecked) {
      int rows = whole && column.repetition() > 0 ? page.rowCount : page.countRows();
      if (rows != pageEndRow - pageFirstRow || !page.startsWithRow()) {
        throw new CorruptFileException(
            "a page of column " + column.name() + " disagrees with its offset index");
      }
    }
    if (!whole) {
      page.decodeRows(firstRow - pageFirstRow, endRow - pageFirstRow);
    }
  }

  private void open() {
    beforeOverwrite.run();
    PageHeader current = header == null ? readHeader() : header;
    decodedPages.add(cursor.position());
    checkEntries(current);
    Slice body = readBody(current);
    // Reading the dictionary later would reuse the cursor's buffer, which later pieces still need.
    boolean awaitsDictionary =
        dictionary == null && adapter != null && Chunk.usesDictionary(Page.encoding(current));
    page.open(
        current, awaitsDictionary ? Slice.of(body.copy()) : body, chunk.codec(), column, adapter);
    opened = true;
  }

  /** The chunk's dictionary, as values. */
  public FlatVector dictionary() {
    if (dictionary == null) {
      long resume = cursor.position();
      cursor.seek(chunk.bytes().start());
      PageHeader first = readHeader();
      if (first.type != PageType.DICTIONARY_PAGE) {
        throw new CorruptFileException("column " + column.name() + " lacks its dictionary");
      }
      dictionary = readDictionary(first, requireNonNull(adapter));
      cursor.seek(Math.max(resume, cursor.position()));
    }
    return dictionary;
  }

  /** The bytes of heap that the dictionary takes, if it has been read. */
  public long dictionaryWeight() {
    return dictionary == null ? 0 : dictionary.weight();
  }

  void dropDictionary() {
    dictionary = null;
  }

  private FlatVector readDictionary(PageHeader dictionaryHeader, TypeAdapter toValues) {
    FlatVector values =
        page.decodeDictionary(
            dictionaryHeader, readBody(dictionaryHeader), chunk.codec(), column, toValues);
    // A shared string takes the memory of about four decoded entries.
    int mostShared = Math.min(MAX_SHARED_STRINGS, entryLimit.getAsInt() / 4);
    // With fewer repeats, making each string once saves less than finding it again costs.
    if (values instanceof BytesVector strings
        && values.size() <= Math.min(mostShared, chunk.valueCount() / 16)) {
      strings.shareStrings();
    }
    dataStart = cursor.position();
    return values;
  }

  private PageHeader readHeader() {
    PageHeader next = Thrift.read(cursor, new PageHeader());
    if (next.compressed_page_size < 0 || next.uncompressed_page_size < 0) {
      throw new CorruptFileException("a page has a negative size");
    }
    page.limits.checkPage("a page", next.compressed_page_size);
    page.limits.checkPage("a page", next.uncompressed_page_size);
    if (next.uncompressed_page_size > Math.max(chunk.uncompressedSize(), HARMLESS_PAGE)) {
      throw new CorruptFileException("a page is larger than its column");
    }
    return next;
  }

  private void checkEntries(PageHeader of) {
    if (Page.entryCount(of) < 0 || Page.entryCount(of) > chunk.valueCount()) {
      throw new CorruptFileException("a page has more values than its column");
    }
  }

  private Slice readBody(PageHeader of) {
    Slice body = cursor.slice(of.compressed_page_size);
    if (of.isSetCrc()) {
      checksum.reset();
      checksum.update(body.array(), body.start(), body.length());
      if ((int) checksum.getValue() != of.crc) {
        throw new CorruptFileException("a page of column " + column.name() + " fails its checksum");
      }
    }
    return body;
  }
}
