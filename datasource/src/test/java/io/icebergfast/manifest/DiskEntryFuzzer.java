package io.icebergfast.manifest;

import io.icebergfast.cache.DiskEntry;
import io.icebergfast.cache.Weighted;
import io.icebergfast.io.Slice;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.CRC32C;

/** Decodes bytes as an entry of the disk cache, with the checksum that gets them past the door. */
public final class DiskEntryFuzzer {
  private DiskEntryFuzzer() {}

  public static void fuzzerTestOneInput(byte[] body) {
    var unused = decodes(body);
  }

  public static boolean decodes(byte[] body) {
    CRC32C checksum = new CRC32C();
    checksum.update(body);
    ByteBuffer signed =
        ByteBuffer.allocate(body.length + Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    Slice entry = Slice.of(signed.put(body).putLong(checksum.getValue()).array());
    Weighted value = DiskEntry.parse(entry, "manifest", ManifestCodecs.MANIFEST);
    value = value == null ? DiskEntry.parse(entry, "list", ManifestCodecs.LIST) : value;
    return value != null && value.weight() > 0;
  }

  public static List<byte[]> seeds() throws IOException {
    List<byte[]> seeds = new ArrayList<>();
    for (byte[] file : ManifestFuzzer.seeds().subList(0, 3)) {
      Weighted value = ManifestFuzzer.decode(file);
      Slice entry =
          value instanceof Manifest manifest
              ? DiskEntry.encode("manifest", manifest, ManifestCodecs.MANIFEST)
              : DiskEntry.encode("list", (ManifestList) value, ManifestCodecs.LIST);
      seeds.add(entry.part(0, entry.length() - Long.BYTES).copy());
    }
    return seeds;
  }
}
