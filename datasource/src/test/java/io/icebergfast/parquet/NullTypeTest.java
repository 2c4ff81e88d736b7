package io.icebergfast.parquet;

import static org.assertj.core.api.Assertions.assertThat;

import io.icebergfast.Format;
import io.icebergfast.testkit.Directories;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.UnaryOperator;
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
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.LogicalType;
import org.apache.parquet.format.NullType;
import org.apache.parquet.format.Type;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Imported files in which pandas found only None, and so wrote Parquet's null type. */
class NullTypeTest {
  private static final int ROWS = Layout.GROUP_ROWS + 70;
  private static final List<Layout> LAYOUTS =
      List.of(Layout.DICTIONARY, Layout.DELTA, Layout.NO_STATISTICS_OR_INDEXES);
  // Each int32 gets the null type, as in Arrow's files.
  private static final MessageType SCHEMA =
      MessageTypeParser.parseMessageType(
          """
          message m {
            required int64 id;
            optional int32 text;
            optional int32 flag;
            optional int32 real;
            optional int32 price;
            optional int32 ts;
            optional int32 no_list;
            optional int32 no_map;
            optional int32 no_struct;
            optional group texts (LIST) { repeated group list { optional int32 element; } }
            optional group structs (LIST) { repeated group list { optional int32 element; } }
            optional group pairs (MAP) {
              repeated group key_value { required int64 key; optional int32 value; }
            }
            optional group s { optional int32 text; optional int64 n; }
          }
          """);

  private static Dataset<Row> inMemory;
  private static Dataset<Row> table;

  private static Group stored(long id) {
    Group row = new SimpleGroup(SCHEMA).append("id", id);
    if (id % 7 == 0) {
      return row;
    }
    Stream.of("texts", "structs", "pairs").forEach(row::addGroup);
    row.addGroup("s").add("n", id);
    for (long key = 0; key < id % 3; key++) {
      row.getGroup("texts", 0).addGroup(0);
      row.getGroup("pairs", 0).addGroup(0).add("key", key);
    }
    return row;
  }

  private static void markNullTypes(FileMetaData footer) {
    footer.schema.stream()
        .filter(column -> column.type == Type.INT32)
        .forEach(column -> column.setLogicalType(LogicalType.UNKNOWN(new NullType())));
  }

  @BeforeAll
  static void writeFiles() throws IOException {
    inMemory =
        Format.spark()
            .range(0, (long) ROWS * LAYOUTS.size(), 1, 1)
            .selectExpr("id", "string(NULL) AS text", "int(id % 3) AS size")
            .selectExpr(
                "id",
                "text",
                "boolean(NULL) AS flag",
                "double(NULL) AS real",
                "CAST(NULL AS DECIMAL(20, 2)) AS price",
                "timestamp(NULL) AS ts",
                "CAST(NULL AS ARRAY<STRING>) AS no_list",
                "CAST(NULL AS MAP<STRING, INT>) AS no_map",
                "CAST(NULL AS STRUCT<x: STRING>) AS no_struct",
                "if(id % 7 = 0, NULL, array_repeat(text, size)) AS texts",
                "if(id % 7 = 0, NULL, CAST(array() AS ARRAY<STRUCT<x: STRING>>)) AS structs",
                "if(id % 7 = 0, NULL, map_filter(map(0L, text, 1L, text), (k, v) -> k < size)) AS pairs",
                "if(id % 7 = 0, NULL, struct(text, id AS n)) AS s");
    Path folder = Directories.temporary("nulls");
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
      layout.write(
          folder.resolve(layout + ".parquet"),
          CompressionCodecName.SNAPPY,
          SCHEMA,
          LongStream.range(first, first + ROWS).mapToObj(NullTypeTest::stored).toList(),
          NullTypeTest::markNullTypes,
          append);
    }
    append.commit();
    table = Format.fast("batch-size=33").load(folder.toString());
  }

  private static void check(UnaryOperator<Dataset<Row>> query) {
    assertThat(Format.text(query.apply(table)))
        .isNotEmpty()
        .isEqualTo(Format.text(query.apply(inMemory)));
  }

  @ParameterizedTest
  @ValueSource(strings = {"*", "s.text", "structs.x", "no_struct.x"})
  void itReadsAsNullsOfAnyType(String column) {
    check(rows -> rows.selectExpr(column));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "text IS NULL AND id IN (3, 49, 50, 403, 875, 1343)",
        "text = 'a' OR real > 0 OR price = 1 OR no_struct.x IS NOT NULL OR id = 5",
        "s.text IS NULL AND s.n > 900"
      })
  void filtersSeeNulls(String where) {
    check(rows -> rows.where(where));
  }

  @Test
  void aggregatesAndTopNSeeNulls() {
    check(rows -> rows.selectExpr("count(*)", "count(text)", "min(ts)", "max(price)", "max(id)"));
    check(rows -> rows.orderBy(functions.desc("text"), functions.desc("id")).limit(3));
  }
}
