package io.icebergfast.parquet;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.icebergfast.config.Limits;
import io.icebergfast.io.CorruptFileException;
import io.icebergfast.io.Slice;
import java.io.IOException;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.apache.iceberg.types.Types;
import org.apache.parquet.format.CompressionCodec;
import org.apache.parquet.format.DictionaryPageHeader;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.Type;
import org.junit.jupiter.api.Test;

class DamagedPagesTest {
  private static int decodeDecimals(int count, BigInteger value) throws IOException {
    byte[] bytes = value.toByteArray();
    SchemaElement column =
        new SchemaElement("c").setType(Type.FIXED_LEN_BYTE_ARRAY).setType_length(bytes.length);
    return new Page(new Decompressor(Limits.DEFAULTS), Types.DecimalType.of(20, 2))
        .decodeDictionary(
            new PageHeader()
                .setDictionary_page_header(new DictionaryPageHeader(count, Encoding.PLAIN)),
            Slice.of(bytes),
            CompressionCodec.UNCOMPRESSED,
            new SchemaNode(column, List.of(), 0, 0, 0),
            TypeAdapter.WIDE_DECIMAL)
        .size();
  }

  @Test
  void aDecimalBeyondItsPrecisionIsDamage() throws IOException {
    for (String sign : List.of("", "-")) {
      assertThat(decodeDecimals(1, new BigInteger(sign + "9".repeat(20)))).isOne();
      assertThatThrownBy(() -> decodeDecimals(1, new BigInteger(sign + "1" + "0".repeat(20))))
          .hasMessageContaining("more digits");
    }
  }

  @Test
  void anInflatedCountTakesNoMemory() {
    assertThatThrownBy(() -> decodeDecimals(Integer.MAX_VALUE, BigInteger.ONE))
        .hasMessageContaining("limit.page-size");
  }

  @Test
  void aFooterWithAnImpossibleLengthOrEndlessNestingIsRefused() {
    byte[] hugeList = HexFormat.of().parseHex("150229fcffffffff07");
    byte[] negativeText = HexFormat.of().parseHex("f8ffffffff0f00");
    byte[] nested = new byte[1 << 20];
    Arrays.fill(nested, (byte) 0x1c);

    for (byte[] footer : List.of(hugeList, negativeText, nested)) {
      assertThatThrownBy(() -> Thrift.read(Slice.of(footer).stream(), new FileMetaData()))
          .isInstanceOf(CorruptFileException.class)
          .hasMessage("a FileMetaData cannot be parsed");
    }
  }
}
