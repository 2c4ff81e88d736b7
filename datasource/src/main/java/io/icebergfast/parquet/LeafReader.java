package io.icebergfast.parquet;

import static java.util.Objects.requireNonNull;

import io.icebergfast.io.Range;
import io.icebergfast.io.RangeBuffer;
import io.icebergfast.predicate.Condition;
import io.icebergfast.predicate.RowFilter;
import io.icebergfast.predicate.ValueSet;
import io.icebergfast.vector.BytesVector;
import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.Rows;
import java.util.Arrays;
import java.util.BitSet;
import java.util.IdentityHashMap;
import java.util.List;
import org.apache.iceberg.types.Type;
import org.jspecify.annotations.Nullable;

/**
 * Reads chosen rows of one leaf column into a vector. Batches move forward, but a column that does
 * not repeat can be read again for any rows of the current piece of a page; that is how a filter's
 * columns are narrowed to the rows that survive.
 */
public final class LeafReader implements RowFilter.Column {
  private final SchemaNode column;
  private final Chunk chunk;
  private final @Nullable Type type;
  private final int slotDefinition;
  private final ColumnBuffers buffers;
  private final PageReader pages;
  private final FlatVector vector;
  private final IdentityHashMap<Condition.Leaf, boolean[]> dictionaryMatches =
      new IdentityHashMap<>(1);
  private boolean keepsLevels;
  private @Nullable Rows lastRows;
  private long lastVersion;

  /**
   * Makes a reader. Without a {@code type} it reads levels only, to tell which structs are null.
   * Entries below {@code slotDefinition} stand for an empty or null list further up, and get no
   * slot.
   */
  public LeafReader(
      SchemaNode column,
      Chunk chunk,
      @Nullable Type type,
      int slotDefinition,
      RangeBuffer bytes,
      ColumnBuffers buffers) {
    this.column = column;
    this.chunk = chunk;
    this.type = type;
    this.slotDefinition = slotDefinition;
    this.buffers = buffers;
    this.vector = buffers.vector;
    this.pages =
        new PageReader(
            column,
            chunk,
            type == null ? null : TypeAdapter.of(column.element(), type),
            bytes,
            buffers);
    if (vector instanceof BytesVector borrower) {
      pages.beforeOverwrite(
          () -> {
            if (buffers.page.values instanceof BytesVector lender) {
              borrower.release(lender);
            }
          });
    }
  }

  public SchemaNode column() {
    return column;
  }

  public Chunk chunk() {
    return chunk;
  }

  public Type type() {
    return requireNonNull(type);
  }

  public boolean holdsBytes() {
    return vector instanceof BytesVector;
  }

  public PageReader pages() {
    return pages;
  }

  /** Makes every read fill the levels, and returns them. */
  public Levels keepLevels() {
    keepsLevels = true;
    return buffers.levels;
  }

  /** Starts a pass over some rows, and returns the bytes that it will read. */
  public List<Range> startPass(BitSet rows) {
    List<Range> ranges = pages.rangesOf(rows);
    pages.rewind(rows, ranges);
    lastRows = null;
    return ranges;
  }

  /** Moves on to the piece of a row, and returns the row at which that piece ends. */
  public int advanceTo(int row) {
    // The last batch is dead, and must not be copied to save it from the next page.
    vector.clear();
    lastRows = null;
    pages.moveTo(row);
    return pages.endRow();
  }

  /** Lets go of the dictionary, once no more rows will be read. */
  public void dropDictionary() {
    pages.dropDictionary();
    dictionaryMatches.clear();
  }

  @Override
  public long cost() {
    return chunk.uncompressedSize();
  }

  @Override
  @SuppressWarnings("ReferenceEquality")
  public FlatVector read(Rows rows) {
    if (rows == lastRows && rows.version() == lastVersion) {
      return vector;
    }
    vector.clear();
    buffers.levels.clear();
    int[] numbers = rows.numbers();
    for (int from = 0, to; from < rows.count(); from = to) {
      pages.moveTo(numbers[from]);
      to = rows.indexOfAtLeast(pages.endRow(), from);
      if (column.repetition() > 0) {
        readRepeated(rows, from, to);
      } else if (rows.isConsecutive(from, to)) {
        readEntries(numbers[from] - pages.firstRow(), numbers[to - 1] + 1 - pages.firstRow());
      } else {
        readScattered(numbers, from, to);
      }
    }
    lastRows = rows;
    lastVersion = rows.version();
    return vector;
  }

  private void readRepeated(Rows rows, int from, int to) {
    int[] numbers = rows.numbers();
    int[] rowStarts = pages.page().rowStarts;
    int firstRow = pages.firstRow();
    for (int start = from, end; start < to; start = end) {
      end = rows.isConsecutive(start, to) ? to : start + 1;
      while (end < to && numbers[end] == numbers[end - 1] + 1) {
        end++;
      }
      readEntries(rowStarts[numbers[start] - firstRow], rowStarts[numbers[end - 1] + 1 - firstRow]);
    }
    // A row's first entry says whether its struct is null, and a filter may read this page again.
    boolean wantsWholeRows = type != null || slotDefinition > 0;
    while (wantsWholeRows && numbers[to - 1] == pages.endRow() - 1 && pages.mayContinue()) {
      pages.moveToNextPage();
      readEntries(0, pages.page().rowStarts[0]);
    }
  }

  private void readEntries(int from, int to) {
    Page page = pages.page();
    if (keepsLevels) {
      Levels levels = buffers.levels;
      int at = levels.extend(to - from);
      if (page.allPresent) {
        Arrays.fill(levels.definitions(), at, at + to - from, column.definition());
      } else {
        System.arraycopy(page.definitions, from, levels.definitions(), at, to - from);
      }
      if (column.repetition() > 0) {
        System.arraycopy(page.repetitions, from, levels.repetitions(), at, to - from);
      }
    }
    if (type == null || from == to) {
      return;
    }
    if (page.allPresent && page.dictionaryEncoded) {
      vector.appendIds(pages.dictionary(), page.ids, from, to);
    } else if (page.allPresent) {
      vector.appendRange(page.values, from, to);
    } else {
      int[] entries = indexes(to - from);
      int slots = 0;
      for (int entry = from; entry < to; entry++) {
        entries[slots] = entry;
        slots += page.definitions[entry] >= slotDefinition ? 1 : 0;
      }
      appendEntries(page, entries, slots);
    }
  }

  private void readScattered(int[] numbers, int from, int to) {
    Page page = pages.page();
    int[] entries = indexes(to - from);
    int firstRow = pages.firstRow();
    for (int i = from; i < to; i++) {
      entries[i - from] = numbers[i] - firstRow;
    }
    if (keepsLevels) {
      int at = buffers.levels.extend(to - from);
      int[] definitions = buffers.levels.definitions();
      for (int i = 0; i < to - from; i++) {
        definitions[at + i] = page.allPresent ? column.definition() : page.definitions[entries[i]];
      }
    }
    if (type != null) {
      appendEntries(page, entries, to - from);
    }
  }

  /** Appends a slot for each entry, and uses up the array. */
  private void appendEntries(Page page, int[] entries, int count) {
    if (page.valueCount == 0) {
      vector.appendCopies(null, count);
      return;
    }
    if (!page.allPresent) {
      int present = column.definition();
      int at = vector.size();
      for (int i = 0; i < count; i++) {
        if (page.definitions[entries[i]] != present) {
          vector.setNull(at + i);
        }
        entries[i] = page.valueIndexes[entries[i]];
      }
    }
    if (page.dictionaryEncoded) {
      int[] ids = page.ids;
      for (int i = 0; i < count; i++) {
        entries[i] = ids[entries[i]];
      }
      vector.appendIds(pages.dictionary(), entries, 0, count);
    } else {
      vector.gather(page.values, entries, 0, count);
    }
  }

  private int[] indexes(int count) {
    buffers.indexes = Page.reserve(buffers.indexes, count);
    return buffers.indexes;
  }

  /** Tests rows of the current piece. */
  @Override
  public void test(Condition.Leaf leaf, Rows rows, boolean[] matches) {
    Page page = pages.page();
    if (leaf.function() == null && !leaf.matchesNull() && leaf.values().equals(ValueSet.ALL)) {
      testPresence(page, rows, matches);
      return;
    } else if (!page.dictionaryEncoded || page.valueCount == 0) {
      RowFilter.Column.super.test(leaf, rows, matches);
      return;
    }
    boolean[] ofId = dictionaryMatches(leaf);
    int[] numbers = rows.numbers();
    int[] ids = page.ids;
    int firstRow = pages.firstRow();
    int count = rows.count();
    if (page.allPresent) {
      for (int i = 0; i < count; i++) {
        matches[i] = ofId[ids[numbers[i] - firstRow]];
      }
      return;
    }
    for (int i = 0; i < count; i++) {
      int entry = numbers[i] - firstRow;
      matches[i] =
          page.definitions[entry] == column.definition()
              ? ofId[ids[page.valueIndexes[entry]]]
              : leaf.matchesNull();
    }
  }

  /** Spark adds IS NOT NULL for every key of a join, and the levels alone answer it. */
  private void testPresence(Page page, Rows rows, boolean[] matches) {
    if (page.allPresent) {
      Arrays.fill(matches, 0, rows.count(), true);
      return;
    }
    int[] numbers = rows.numbers();
    int[] definitions = page.definitions;
    int firstRow = pages.firstRow();
    int present = column.definition();
    for (int i = 0; i < rows.count(); i++) {
      matches[i] = definitions[numbers[i] - firstRow] == present;
    }
  }

  /** Whether a row can match only by holding one of the leaf's values, and not by being null. */
  public boolean needsListedValue(Condition.Leaf leaf) {
    return leaf.function() == null && (!leaf.matchesNull() || chunk.nullCount() == 0);
  }

  /** For each value of the dictionary, whether it matches. */
  public boolean[] dictionaryMatches(Condition.Leaf leaf) {
    boolean[] matches = dictionaryMatches.get(leaf);
    if (matches == null) {
      matches = new boolean[pages.dictionary().size()];
      leaf.values().test(pages.dictionary(), matches);
      dictionaryMatches.put(leaf, matches);
    }
    return matches;
  }
}
