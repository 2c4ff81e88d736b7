package io.icebergfast.io;

import static org.assertj.core.api.Assertions.assertThat;

import io.icebergfast.config.Settings;
import io.icebergfast.metrics.Counters;
import io.icebergfast.metrics.Metric;
import io.icebergfast.testkit.Directories;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.iceberg.hadoop.HadoopFileIO;
import org.junit.jupiter.api.Test;

final class HadoopStreamsTest {
  private static final AtomicInteger OPENED = new AtomicInteger();
  private static final AtomicInteger CLOSED = new AtomicInteger();

  /** Local files under the scheme {@code counted}. */
  public static final class CountingFileSystem extends RawLocalFileSystem {
    @Override
    public URI getUri() {
      return URI.create("counted:///");
    }

    @Override
    public FSDataInputStream open(org.apache.hadoop.fs.Path path, int bufferSize)
        throws IOException {
      OPENED.incrementAndGet();
      return new FSDataInputStream(super.open(path, bufferSize)) {
        @Override
        public void close() throws IOException {
          CLOSED.incrementAndGet();
          super.close();
        }
      };
    }
  }

  @Test
  void eachFileIsOpenedOnceAndFewStayOpen() throws IOException {
    Configuration conf = new Configuration();
    conf.set("fs.counted.impl", CountingFileSystem.class.getName());
    StorageClients clients = new StorageClients(new Pools());
    byte[] bytes = new byte[1000];
    new Random(1).nextBytes(bytes);
    Path folder = Directories.temporary("counted");
    try (Fetcher fetcher =
        new Fetcher(
            clients,
            "db.t",
            clients.serialize(new HadoopFileIO(conf), "c"),
            Settings.DEFAULTS,
            new Counters(),
            Metric.Side.TASK)) {
      for (int number = 0; number < 10; number++) {
        RemoteFile file =
            new RemoteFile(
                "counted://" + Files.write(folder.resolve("f" + number), bytes), bytes.length);
        for (Block block :
            IntStream.range(0, 20).mapToObj(i -> fetcher.fetch(file, i * 50L, 50)).toList()) {
          assertThat(fetcher.await(block.bytes()))
              .isEqualTo(Arrays.copyOfRange(bytes, (int) block.offset(), (int) block.end()));
        }
      }
      assertThat(OPENED).hasValue(10);
      assertThat(CLOSED).hasValue(6);
    }
    assertThat(CLOSED).hasValue(10);
  }
}
