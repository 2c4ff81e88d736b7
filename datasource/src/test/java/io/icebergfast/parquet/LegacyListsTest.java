package io.icebergfast.parquet;

import static org.assertj.core.api.Assertions.assertThat;

import io.icebergfast.Format;
import io.icebergfast.testkit.Directories;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.hadoop.HadoopTables;
import org.apache.iceberg.mapping.MappingUtil;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Imported files without field ids, with each layout of Parquet's compatibility rules. */
class LegacyListsTest {
  private static final int ROWS = Layout.GROUP_ROWS + 70;
  private static final List<Layout> LAYOUTS =
      List.of(Layout.DICTIONARY, Layout.DELTA, Layout.NO_STATISTICS_OR_INDEXES);
  private static final MessageType SCHEMA =
      MessageTypeParser.parseMessageType(
          """
          message m {
            required int64 id;
            repeated int64 bare;
            repeated group bare_structs { required int64 x; }
            optional group two_level (LIST) { repeated int64 array; }
            optional group avro (LIST) { repeated group array { required int64 x; } }
            optional group thrift (LIST) { repeated group thrift_tuple { required int64 x; } }
            optional group pairs (LIST) { repeated group element { required int64 x; optional int64 y; } }
            optional group hive (LIST) { repeated group bag { optional int64 array_element; } }
            optional group nested (LIST) { repeated group array (LIST) { repeated int64 array; } }
            optional group old_map (MAP) {
              repeated group map (MAP_KEY_VALUE) { required int64 key; optional int64 value; }
            }
          }
          """);

  private static Dataset<Row> inMemory;
  private static Dataset<Row> table;
  private static Dataset<Row> inPieces;

  /** Every seventh row has null lists, and the others have up to three elements. */
  private static Group stored(long id) {
    Group row = new SimpleGroup(SCHEMA).append("id", id);
    if (id % 7 == 0) {
      return row;
    }
    Stream.of("two_level", "avro", "thrift", "pairs", "hive", "nested", "old_map")
        .forEach(row::addGroup);
    for (long x = id; x < id + id % 4; x++) {
      row.add("bare", x);
      row.addGroup("bare_structs").add("x", x);
      row.getGroup("two_level", 0).add(0, x);
      row.getGroup("avro", 0).addGroup(0).add("x", x);
      row.getGroup("thrift", 0).addGroup(0).add("x", x);
      Group pair = row.getGroup("pairs", 0).addGroup(0).append("x", x);
      Group element = row.getGroup("hive", 0).addGroup(0);
      Group inner = row.getGroup("nested", 0).addGroup(0);
      Group entry = row.getGroup("old_map", 0).addGroup(0).append("key", x);
      if (x % 2 == 0) {
        pair.add("y", x);
        element.add(0, x);
        inner.append("array", x).append("array", -x);
        entry.add("value", x);
      }
    }
    return row;
  }

  @BeforeAll
  static void writeFiles() throws IOException {
    inMemory =
        Format.spark()
            .range(0, (long) ROWS * LAYOUTS.size(), 1, 1)
            .selectExpr(
                "id",
                "if(id % 7 = 0, NULL, slice(array(id, id + 1, id + 2), 1, int(id % 4))) AS xs")
            .selectExpr(
                "id",
                "coalesce(xs, array()) AS bare",
                "transform(coalesce(xs, array()), x -> struct(x AS x)) AS bare_structs",
                "xs AS two_level",
                "transform(xs, x -> struct(x AS x)) AS avro",
                "transform(xs, x -> struct(x AS x)) AS thrift",
                "transform(xs, x -> struct(x AS x, if(x % 2 = 0, x, NULL) AS y)) AS pairs",
                "transform(xs, x -> if(x % 2 = 0, x, NULL)) AS hive",
                "transform(xs, x -> if(x % 2 = 0, array(x, -x), array())) AS nested",
                "map_from_arrays(xs, transform(xs, x -> if(x % 2 = 0, x, NULL))) AS old_map");
    Path folder = Directories.temporary("lists");
    Table imported =
        new HadoopTables(Format.spark().sessionState().newHadoopConf())
            .create(SparkSchemaUtil.convert(inMemory.schema()), folder.toString());
    imported
        .updateProperties()
        .set(
            TableProperties.DEFAULT_NAME_MAPPING,
            NameMappingParser.toJson(MappingUtil.create(imported.schema())))
        .commit();
    AppendFiles append = imported.newAppend();
    for (Layout layout : LAYOUTS) {
      long first = (long) ROWS * LAYOUTS.indexOf(layout);
      List<Group> rows =
          LongStream.range(first, first + ROWS).mapToObj(LegacyListsTest::stored).toList();
      layout.write(
          folder.resolve(layout + ".parquet"), CompressionCodecName.SNAPPY, SCHEMA, rows, append);
    }
    append.commit();
    table = Format.fast("batch-size=33").load(folder.toString());
    inPieces = Format.fast("io.decode-memory=2k").load(folder.toString());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      true                                            | *
      id IN (3, 49, 50, 399, 403, 471, 875, 943, 1343) | *
      true                                            | pairs.y
      id > 460                                        | size(avro)
      """)
  void rowsAreThoseInMemory(String where, String column) {
    assertThat(Format.text(table.where(where).selectExpr(column)))
        .isNotEmpty()
        .isEqualTo(Format.text(inPieces.where(where).selectExpr(column)))
        .isEqualTo(Format.text(inMemory.where(where).selectExpr(column)));
  }
}
