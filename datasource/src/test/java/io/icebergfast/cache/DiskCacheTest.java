package io.icebergfast.cache;

import static org.assertj.core.api.Assertions.assertThat;

import io.icebergfast.config.Settings;
import io.icebergfast.io.Pools;
import io.icebergfast.testkit.Directories;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

final class DiskCacheTest {
  private record Text(String text) implements Weighted {
    @Override
    public long weight() {
      return text.length();
    }
  }

  private static final DiskCodec<Text> CODEC =
      new DiskCodec<>((value, out) -> out.text(value.text), in -> new Text(in.text()));
  private static final Text VALUE = new Text("v".repeat(1000));

  private final DiskFolder folder =
      new DiskFolder(Directories.temporary("disk").resolve("mine"), DiskFolder::hashed);
  private final DiskCache cache = new DiskCache(folder, 1 << 20, new Pools().waiting());

  private static void write(DiskCache cache, String key, Text value) {
    cache.writeLater(key, value, CODEC);
    cache.flush();
  }

  private void assertMissedAndDropped(byte[] contents) throws IOException {
    Files.write(folder.fileOf("key"), contents);
    assertThat(cache.read("key", CODEC)).isNull();
    assertThat(folder.fileOf("key")).doesNotExist();
  }

  @Test
  void anotherDriverReadsWhatThisOneWroteIntoItsPrivateFolder() throws IOException {
    write(cache, "key", VALUE);
    assertThat(new DiskCache(folder, 1 << 20, new Pools().waiting()).read("key", CODEC))
        .isEqualTo(VALUE);
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(folder.path())))
        .isEqualTo("rwx------");
  }

  @Test
  void keysThatShareANameNeverShareAValue() {
    DiskCache colliding =
        new DiskCache(
            new DiskFolder(folder.path(), key -> "0".repeat(64)), 1 << 20, new Pools().waiting());
    write(colliding, "first", VALUE);
    assertThat(colliding.read("second", CODEC)).isNull();
    assertThat(folder.path()).isEmptyDirectory();
  }

  @Test
  void entryOfAnotherVersionIsAMiss() throws IOException {
    EntryWriter newer =
        new EntryWriter(0)
            .number(DiskEntry.VERSION + 1)
            .text(DiskEntry.versioned("key"))
            .text("value");
    assertMissedAndDropped(newer.number(DiskEntry.checksum(newer.written())).written().copy());
  }

  @Test
  void entryThatOtherSourcesWroteIsAMiss() throws IOException {
    assertThat(DiskEntry.versioned("key")).matches("\\p{XDigit}{64} key");
    for (String key : List.of("key", "0".repeat(64) + " key")) {
      EntryWriter older = new EntryWriter(0).number(DiskEntry.VERSION).text(key).text("value");
      assertMissedAndDropped(older.number(DiskEntry.checksum(older.written())).written().copy());
    }
  }

  @Test
  void everyCutAndEveryFlippedByteIsAMiss() throws IOException {
    byte[] whole = DiskEntry.encode("key", new Text("value"), CODEC).copy();
    for (int at = 0; at < whole.length; at++) {
      assertMissedAndDropped(Arrays.copyOf(whole, at));
      byte[] flipped = whole.clone();
      flipped[at] ^= 4;
      assertMissedAndDropped(flipped);
    }
  }

  @Test
  void twoWritersOfOneKeyNeverShowAMixture() {
    List<Text> values = List.of(new Text("a".repeat(50_000)), new Text("b".repeat(90_000)));
    write(cache, "key", values.get(0));
    CompletableFuture<?> writers =
        CompletableFuture.allOf(
            values.stream()
                .map(
                    value ->
                        CompletableFuture.runAsync(
                            () -> {
                              DiskCache driver =
                                  new DiskCache(folder, 1 << 20, new Pools().waiting());
                              IntStream.range(0, 100).forEach(i -> write(driver, "key", value));
                            },
                            new Pools().waiting()))
                .toArray(CompletableFuture<?>[]::new));
    do {
      assertThat(cache.read("key", CODEC)).isIn(values);
    } while (!writers.isDone());
    writers.join();
    assertThat(cache.stats().entries()).isEqualTo(1);
  }

  @Test
  void leastRecentlyUsedEntriesGoAtTheLimit() throws IOException {
    DiskCache small = new DiskCache(folder, 2500, new Pools().waiting());
    for (String key : List.of("used", "unused")) {
      write(small, key, VALUE);
      Files.setLastModifiedTime(folder.fileOf(key), FileTime.fromMillis(key.length()));
    }
    Files.writeString(folder.path().resolve("notes.txt"), "not ours".repeat(1000));
    assertThat(small.read("used", CODEC)).isNotNull();
    write(small, "new", VALUE);
    assertThat(small.mayHave("unused")).isFalse();
    assertThat(small.mayHave("used") && small.mayHave("new")).isTrue();
    assertThat(folder.path().resolve("notes.txt")).exists();
  }

  @Test
  void folderThatCannotBeWrittenFailsNothing() throws IOException {
    Files.delete(folder.path());
    Files.writeString(folder.path(), "a file is in the way");
    write(cache, "key", VALUE);
    assertThat(cache.read("key", CODEC)).isNull();
    assertThat(
            new MetadataCache(new Pools())
                .disk(
                    new Settings(
                        Map.of("cache.disk.dir", folder.path().toString()), Map.of(), Map.of())))
        .isNull();
  }

  @Test
  void entriesThatOthersCouldHavePlantedAreDropped() throws IOException {
    write(cache, "key", VALUE);
    Files.setPosixFilePermissions(folder.path(), PosixFilePermissions.fromString("rwxrwxrwx"));
    assertThat(new DiskCache(folder, 1 << 20, new Pools().waiting()).read("key", CODEC)).isNull();
  }
}
