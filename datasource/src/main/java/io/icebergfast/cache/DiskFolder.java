package io.icebergfast.cache;

import io.icebergfast.io.Slice;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.codec.digest.DigestUtils;

/** The files of the disk cache. {@code namer} gives each key 64 hex digits. */
record DiskFolder(Path path, UnaryOperator<String> namer) {
  private static final Pattern OURS = Pattern.compile("[0-9a-f]{64}\\.entry|writing-\\d+\\.tmp");
  private static final Duration ABANDONED_AFTER = Duration.ofHours(1);

  record Listed(Path file, long size, FileTime lastUse) {}

  /** This user's own folder within the one that was configured. */
  static Path within(String configured) {
    String home = System.getProperty("user.home");
    String cacheHome = System.getenv().getOrDefault("XDG_CACHE_HOME", "");
    String parent =
        !configured.isEmpty() ? configured : !cacheHome.isEmpty() ? cacheHome : "~/.cache";
    return Path.of(
            parent
                .replaceFirst("^file:(//)?", "")
                .replaceFirst("^~(?=/|$)", Matcher.quoteReplacement(home)))
        .resolve("iceberg-fast-" + System.getProperty("user.name").replaceAll("[^\\w.-]", "_"))
        .toAbsolutePath();
  }

  static String hashed(String key) {
    return DigestUtils.sha256Hex(DiskEntry.versioned(key));
  }

  Path fileOf(String key) {
    return path.resolve(namer.apply(key) + ".entry");
  }

  /** Refuses a folder that others can write to, since entries decide what a query reads. */
  void makePrivate() throws IOException {
    Files.createDirectories(path);
    if (!path.getFileSystem().supportedFileAttributeViews().contains("posix")) {
      return;
    }
    // A user id need not have a name, so a new file is what tells who we are.
    Path probe = Files.createTempFile(path, "writing-", ".tmp");
    try {
      if (Files.isSymbolicLink(path) || !Files.getOwner(path).equals(Files.getOwner(probe))) {
        throw new IOException("it is a link, or belongs to another user");
      }
    } finally {
      Files.deleteIfExists(probe);
    }
    Set<PosixFilePermission> before = Files.getPosixFilePermissions(path);
    Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rwx------"));
    if (before.contains(PosixFilePermission.GROUP_WRITE)
        || before.contains(PosixFilePermission.OTHERS_WRITE)) {
      trimTo(0);
    }
  }

  void write(String key, Slice entry) throws IOException {
    if (!Files.isDirectory(path)) {
      makePrivate();
    }
    Path temporary = Files.createTempFile(path, "writing-", ".tmp");
    try {
      try (OutputStream out = Files.newOutputStream(temporary)) {
        out.write(entry.array(), entry.start(), entry.length());
      }
      Files.move(temporary, fileOf(key), StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(temporary);
    }
  }

  /** The entries, and what killed drivers left half written, from the most recently used. */
  List<Listed> list() throws IOException {
    List<Listed> files = new ArrayList<>();
    try (DirectoryStream<Path> names =
        Files.newDirectoryStream(
            path, file -> OURS.matcher(file.getFileName().toString()).matches())) {
      for (Path file : names) {
        try {
          BasicFileAttributes attributes = Files.readAttributes(file, BasicFileAttributes.class);
          if (file.toString().endsWith(".entry")
              || attributes
                  .lastModifiedTime()
                  .toInstant()
                  .isBefore(Instant.now().minus(ABANDONED_AFTER))) {
            files.add(new Listed(file, attributes.size(), attributes.lastModifiedTime()));
          }
        } catch (NoSuchFileException e) {
          // Another driver has just removed or renamed it.
        }
      }
    } catch (NoSuchFileException e) {
      // The user has removed the folder, and the next write makes it again.
    }
    files.sort(Comparator.comparing(Listed::lastUse).reversed());
    return files;
  }

  void trimTo(long limit) throws IOException {
    long total = 0;
    for (Listed listed : list()) {
      total += Math.max(1, listed.size);
      if (total > limit) {
        Files.deleteIfExists(listed.file);
      }
    }
  }
}
