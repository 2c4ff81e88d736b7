package io.icebergfast.parquet;

import io.icebergfast.io.Range;
import java.util.List;
import java.util.Objects;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.CompressionCodec;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.PageEncodingStats;
import org.apache.parquet.format.PageType;
import org.apache.parquet.format.Statistics;
import org.jspecify.annotations.Nullable;

/**
 * What the footer says of one column in one row group.
 *
 * @param dictionaryEncodedPages how many data pages, which come first, use the dictionary; -1 if
 *     unknown
 * @param nullCount -1 if unknown
 * @param ordered whether this column's bounds, here and in its index, are in the order of its type
 */
public record Chunk(
    CompressionCodec codec,
    Range bytes,
    long dataOffset,
    long uncompressedSize,
    long valueCount,
    int dictionaryEncodedPages,
    boolean onlyDictionary,
    long nullCount,
    boolean ordered,
    byte @Nullable [] min,
    byte @Nullable [] max,
    @Nullable Range columnIndex,
    @Nullable Range offsetIndex,
    @Nullable Range bloomFilter) {
  // The Parquet library of Spark 3.5 does not know this field.
  private static final ColumnMetaData.@Nullable _Fields BLOOM_LENGTH =
      ColumnMetaData._Fields.findByName("bloom_filter_length");

  /** {@code landmarks} are the start offsets of all parts; a bloom filter ends at the next. */
  static Chunk of(ColumnChunk chunk, boolean ordered, TreeSet<Long> landmarks, long footerOffset) {
    ColumnMetaData meta = chunk.meta_data;
    Statistics statistics = meta.isSetStatistics() ? meta.statistics : new Statistics();
    // The older fields were compared as signed, which is right for numbers only.
    boolean numeric =
        switch (meta.type) {
          case BOOLEAN, INT32, INT64, FLOAT, DOUBLE -> true;
          default -> false;
        };
    boolean modern = ordered && statistics.isSetMin_value() && statistics.isSetMax_value();
    // Requests are planned from these, so they are kept within the file.
    long start = clamp(start(meta), footerOffset);
    long bloom = meta.bloom_filter_offset;
    Long afterBloom =
        BLOOM_LENGTH != null && meta.isSet(BLOOM_LENGTH)
            ? (Long) (bloom + (int) meta.getFieldValue(BLOOM_LENGTH))
            : landmarks.higher(bloom);
    return new Chunk(
        meta.codec,
        new Range(start, start + clamp(meta.total_compressed_size, footerOffset - start)),
        clamp(meta.data_page_offset, footerOffset),
        meta.total_uncompressed_size,
        meta.num_values,
        meta.isSetEncoding_stats() ? dataPages(meta, true) : -1,
        meta.isSetEncoding_stats()
            ? dataPages(meta, false) == 0
            : listsOnlyDictionary(meta.encodings),
        statistics.isSetNull_count() ? statistics.null_count : -1,
        ordered,
        modern ? statistics.getMin_value() : numeric ? statistics.getMin() : null,
        modern ? statistics.getMax_value() : numeric ? statistics.getMax() : null,
        range(chunk.column_index_offset, chunk.column_index_length),
        range(chunk.offset_index_offset, chunk.offset_index_length),
        afterBloom == null ? null : range(bloom, afterBloom - bloom));
  }

  private static long clamp(long value, long most) {
    return Math.max(0, Math.min(value, most));
  }

  static long start(ColumnMetaData meta) {
    long dictionary = meta.dictionary_page_offset;
    return dictionary > 0 && (dictionary < meta.data_page_offset || meta.data_page_offset == 0)
        ? dictionary
        : meta.data_page_offset;
  }

  private static @Nullable Range range(long offset, long length) {
    return offset > 0 && length > 0 ? new Range(offset, offset + length) : null;
  }

  static boolean usesDictionary(@Nullable Encoding encoding) {
    return encoding == Encoding.PLAIN_DICTIONARY || encoding == Encoding.RLE_DICTIONARY;
  }

  private static int dataPages(ColumnMetaData meta, boolean dictionaryEncoded) {
    int pages = 0;
    for (PageEncodingStats group : meta.encoding_stats) {
      if (group.page_type != PageType.DICTIONARY_PAGE
          && usesDictionary(group.encoding) == dictionaryEncoded) {
        pages += group.count;
      }
    }
    return pages;
  }

  /**
   * Without page counts only version 1's list is conclusive: version 2 lists PLAIN for the
   * dictionary itself.
   */
  private static boolean listsOnlyDictionary(List<Encoding> encodings) {
    return encodings.contains(Encoding.PLAIN_DICTIONARY)
        && encodings.stream()
            .allMatch(
                each ->
                    each == Encoding.PLAIN_DICTIONARY
                        || each == Encoding.RLE
                        || each == Encoding.BIT_PACKED);
  }

  /** The dictionary page, if it holds every value of the chunk. */
  public @Nullable Range completeDictionary() {
    return onlyDictionary && dataOffset > bytes.start()
        ? new Range(bytes.start(), dataOffset)
        : null;
  }

  long weight() {
    return 104
        + 32L * Stream.of(columnIndex, offsetIndex, bloomFilter).filter(Objects::nonNull).count()
        + (min == null ? 0 : 16 + min.length)
        + (max == null ? 0 : 16 + max.length);
  }
}
