package io.icebergfast;

import static org.assertj.core.api.Assertions.assertThat;

import io.icebergfast.manifest.DiskEntryFuzzer;
import io.icebergfast.manifest.ManifestFuzzer;
import io.icebergfast.parquet.ParquetFuzzer;
import java.io.IOException;
import java.util.List;
import java.util.Random;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;

/** The fuzzers' targets, which throw at an internal error, on their seeds with one byte changed. */
class ChangedBytesTest {
  private static final int CHANGES = 2000;

  private static void check(List<byte[]> seeds, Predicate<byte[]> isRead) {
    Random random = new Random(1);
    int refused = 0;
    for (int i = 0; i < CHANGES; i++) {
      byte[] bytes = seeds.get(i % seeds.size()).clone();
      bytes[random.nextInt(bytes.length)] = (byte) random.nextInt();
      refused += isRead.test(bytes) ? 0 : 1;
    }
    assertThat(refused).isStrictlyBetween(0, CHANGES);
  }

  @Test
  void aParquetFileIsReadOrBlamed() throws IOException {
    check(ParquetFuzzer.seeds(), bytes -> ParquetFuzzer.rows(bytes) == 31);
  }

  @Test
  void aManifestIsReadOrBlamed() throws IOException {
    check(ManifestFuzzer.seeds(), bytes -> ManifestFuzzer.decode(bytes) != null);
  }

  @Test
  void aDiskEntryIsReadOrMissed() throws IOException {
    check(DiskEntryFuzzer.seeds(), DiskEntryFuzzer::decodes);
  }
}
