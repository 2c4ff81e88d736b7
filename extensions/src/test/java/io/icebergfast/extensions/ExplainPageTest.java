package io.icebergfast.extensions;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

final class ExplainPageTest {
  @Test
  void pageNamesEveryMetricAndEveryOtherColumnOfAScan() throws IOException {
    String page = Files.readString(Path.of("../docs/explain.md"));
    String[] columns = Sessions.fresh().sql("SELECT * FROM iceberg_fast_scans()").columns();
    assertThat(columns).contains("files_read");
    assertThat(Arrays.stream(columns).filter(column -> !page.contains("`" + column + "`")))
        .as("columns that docs/explain.md omits")
        .isEmpty();
  }
}
